//! Adjacent filters and projections, rewritten as expressions of the lowest one's input.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_expr::expressions::{Column, cast};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::{FilterExec, batch_filter};
use datafusion::physical_plan::projection::ProjectionExec;

use crate::exec::Plan;
use crate::expression::Expr;

pub struct Pipeline {
    pub input: Plan,
    /// From the highest to the lowest.
    pub nodes: Vec<Plan>,
    /// In the order of evaluation.
    pub predicates: Vec<Expr>,
    /// The highest node's output.
    pub columns: Vec<Expr>,
}

impl Pipeline {
    /// Returns `None` unless the first `node_count` nodes from `top` are filters and projections.
    pub fn try_new(top: &Plan, node_count: usize) -> Option<Self> {
        if node_count == 0 {
            let schema = top.schema();
            let fields = schema.fields().iter().enumerate();
            let columns = fields.map(|(i, field)| Arc::new(Column::new(field.name(), i)) as Expr);
            let (input, columns) = (top.clone(), columns.collect());
            return Some(Self { input, nodes: Vec::new(), predicates: Vec::new(), columns });
        }
        let mut pipeline;
        if let Some(filter) = top.downcast_ref::<FilterExec>()
            && filter.fetch().is_none()
        {
            pipeline = Self::try_new(filter.input(), node_count - 1)?;
            pipeline.predicates.push(pipeline.resolve_columns(filter.predicate())?);
            if let Some(indices) = filter.projection() {
                pipeline.columns = indices.iter().map(|&i| pipeline.columns[i].clone()).collect();
            }
        } else {
            let projection = top.downcast_ref::<ProjectionExec>()?;
            pipeline = Self::try_new(projection.input(), node_count - 1)?;
            let columns = projection.expr().iter().map(|item| pipeline.resolve_columns(&item.expr));
            pipeline.columns = columns.collect::<Option<_>>()?;
        }
        pipeline.nodes.insert(0, top.clone());
        Some(pipeline)
    }

    /// The same pipeline on `input`, whose columns it first casts to the types of its own input.
    pub fn try_replace_input(self, input: &Plan) -> Option<Self> {
        let mut casts = Self::try_new(input, 0)?;
        for (column, field) in casts.columns.iter_mut().zip(self.input.schema().fields()) {
            *column = cast(column.clone(), &input.schema(), field.data_type().clone()).ok()?;
        }
        let resolve_all = |exprs: &[Expr]| -> Option<Vec<Expr>> {
            exprs.iter().map(|expr| casts.resolve_columns(expr)).collect()
        };
        let (predicates, columns) = (resolve_all(&self.predicates)?, resolve_all(&self.columns)?);
        Some(Self { input: input.clone(), nodes: self.nodes, predicates, columns })
    }

    /// Rewrites an expression of the pipeline's output as one of its input.
    pub fn resolve_columns(&self, expr: &Expr) -> Option<Expr> {
        if self.nodes.is_empty() && self.columns.iter().all(|column| column.is::<Column>()) {
            return Some(expr.clone());
        }
        let resolved = expr.clone().transform_up(|node| {
            Ok(match node.downcast_ref::<Column>().and_then(|c| self.columns.get(c.index())) {
                Some(definition) => Transformed::yes(definition.clone()),
                None => Transformed::no(node),
            })
        });
        Some(resolved.ok()?.data)
    }
}

/// Filters `batch` with DataFusion's own kernels.
pub fn apply_stock_predicates(predicates: &[Expr], batch: RecordBatch) -> Result<RecordBatch> {
    predicates.iter().try_fold(batch, |batch, predicate| batch_filter(&batch, predicate))
}
