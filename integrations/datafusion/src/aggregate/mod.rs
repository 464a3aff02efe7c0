//! Plans an aggregate as a tamis group-by that computes DataFusion's partial states.
//!
//! The states that leave a partial aggregate have DataFusion's format, so any final aggregate can
//! merge them, on any executor. They are also exact: see `overflow`.

mod checked_sum;
mod function;
mod output;
mod overflow;
mod stock_final;
mod stream;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::logical_expr::Aggregate as LogicalAggregate;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, GroupClusteringMode};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use tamis::Aggregate;
use tamis::arrow::{GroupBy, GroupByOptions};

use self::function::{Function, FunctionKind};
use crate::convert::convert_error;
use crate::exec::{Plan, TamisExec};
use crate::expression::{
    Expr, Program, StockColumns, has_same_order, is_float, is_fusable, is_storage_cast,
    remove_casts,
};
use crate::float_order::{Zeros, encode_floats};
use crate::pipeline::Pipeline;

#[derive(Debug)]
pub struct Aggregation {
    node: AggregateExec,
    predicates: Vec<Expr>,
    /// Its results are the keys, and then the argument of each state that has one.
    program: Program,
    key_count: usize,
    /// The keys and then the states, as a partial aggregate emits them.
    state_schema: SchemaRef,
    states: Vec<State>,
    functions: Vec<Function>,
    /// The keys and then each function's argument, for rows that bypass the group-by. It is `None`
    /// in a final aggregate, whose input rows are already states.
    stock_columns: Option<StockColumns>,
}

/// How the kernels compute one field of `state_schema`.
#[derive(Debug)]
struct State {
    aggregate: Aggregate,
    /// The column of `program` that it reads, and its type.
    argument: Option<(u32, DataType)>,
}

impl Aggregation {
    pub fn try_new(node: &AggregateExec, pipeline: &Pipeline) -> Option<Self> {
        if !is_replaceable(node, pipeline) {
            return None;
        }
        let schema = pipeline.input.schema();
        let (state_schema, functions) = plan_functions(node)?;
        let keys = node.group_expr().expr().iter().map(|(key, _)| pipeline.resolve_columns(key));
        let keys = keys.collect::<Option<Vec<_>>>()?;
        let key_count = keys.len();
        if !state_schema.fields()[..key_count].iter().all(|key| is_key_type(key.data_type())) {
            return None;
        }
        // Without keys or a filter, only sums gain: by their fused arithmetic or overflow check.
        let has_sum = |f: &Function| matches!(f.kind, FunctionKind::Sum | FunctionKind::Average);
        if keys.is_empty() && pipeline.predicates.is_empty() && !functions.iter().any(has_sum) {
            return None;
        }

        let reads_states = is_final_mode(node);
        let mut state_plans = Vec::new();
        let mut stock_columns = keys.clone();
        for function in &functions {
            if reads_states {
                state_plans.extend(function.plan_merge(pipeline, &node.input_schema())?);
            } else {
                let (states, argument) = function.plan_update(pipeline)?;
                state_plans.extend(states);
                stock_columns.push(argument);
            }
        }
        // Converting the groups is cheaper than converting the rows.
        let get_source = |expr: &Expr| remove_casts(expr, &schema, is_storage_cast).clone();
        for (_, argument) in &mut state_plans {
            *argument = argument.as_ref().map(get_source);
        }
        let keys = keys.iter().map(|key| encode_floats(&get_source(key), Zeros::Equal, &schema));
        let arguments = state_plans.iter().filter_map(|(_, argument)| argument.clone());
        let results = Vec::from_iter(keys.chain(arguments));
        if !pipeline.nodes.is_empty() && !results.iter().all(|expr| is_fusable(expr, &schema)) {
            return None;
        }
        let program = Program::compile(pipeline, &results)?;
        let mut argument_columns = program.results[key_count..].iter();
        let mut states = Vec::new();
        for (make_aggregate, argument) in state_plans {
            let argument = match argument {
                Some(expr) => Some((*argument_columns.next()?, expr.data_type(&schema).ok()?)),
                None => None,
            };
            let aggregate = make_aggregate(argument.as_ref().map_or(0, |(column, _)| *column));
            states.push(State { aggregate, argument });
        }
        let stock_columns = StockColumns::try_new(stock_columns, &schema)?;
        let aggregation = Self {
            node: node.clone(),
            predicates: pipeline.predicates.clone(),
            program,
            key_count,
            state_schema,
            states,
            functions,
            stock_columns: (!reads_states).then_some(stock_columns),
        };
        // The kernels check the types and their limits, and the output checks its conversions.
        let table = aggregation.create_table().ok()?;
        aggregation.finish_states(&table, 0..0).ok()?;
        Some(aggregation)
    }

    fn is_partial(&self) -> bool {
        *self.node.mode() == AggregateMode::Partial
    }

    fn is_input_sorted(&self) -> bool {
        is_input_sorted(&self.node)
    }

    fn list_aggregates(&self) -> Vec<Aggregate> {
        self.states.iter().map(|state| state.aggregate).collect()
    }

    fn create_table(&self) -> Result<GroupBy> {
        // A random seed keeps chosen keys from colliding. It changes no result.
        let options = GroupByOptions { seed: RandomState::new().hash_one(0), ..Default::default() };
        let keys = &self.program.results[..self.key_count];
        GroupBy::with_expressions(&self.program.expressions, keys, &self.list_aggregates(), options)
            .map_err(convert_error)
    }
}

pub fn is_final(plan: &Plan) -> bool {
    plan.downcast_ref::<AggregateExec>().is_some_and(is_final_mode)
}

fn is_final_mode(node: &AggregateExec) -> bool {
    matches!(node.mode(), AggregateMode::Final | AggregateMode::FinalPartitioned)
}

fn is_input_sorted(node: &AggregateExec) -> bool {
    *node.group_clustering_mode() != GroupClusteringMode::None
}

fn is_replaceable(node: &AggregateExec, pipeline: &Pipeline) -> bool {
    let is_mode_supported = match node.mode() {
        AggregateMode::Partial | AggregateMode::Single => true,
        AggregateMode::SinglePartitioned => pipeline.nodes.is_empty(),
        AggregateMode::Final | AggregateMode::FinalPartitioned => {
            pipeline.nodes.is_empty() && has_exact_states(node.input())
        }
        AggregateMode::PartialReduce => false,
    };
    // A final aggregate has its grouping sets as one more key.
    let has_grouping_sets = !node.group_expr().is_single()
        || (node.group_expr().expr().iter())
            .any(|(_, name)| name == LogicalAggregate::INTERNAL_GROUPING_ID);
    // In the other cases DataFusion streams its results, or skips some of the input.
    is_mode_supported
        && !has_grouping_sets
        && (*node.mode() == AggregateMode::Partial || !is_input_sorted(node))
        && node.limit_options().is_none()
        && node.dynamic_expressions_produced().is_empty()
        && !node.input().boundedness().is_unbounded()
        && node.input().output_partitioning().partition_count() > 0
}

/// Whether every row of `plan` comes from a tamis partial aggregate. DataFusion's partial sums can
/// wrap, and a checked sum of those could overflow although the true total fits.
fn has_exact_states(plan: &Plan) -> bool {
    if plan.is::<RepartitionExec>() || plan.is::<CoalescePartitionsExec>() {
        return has_exact_states(plan.children()[0]);
    }
    // Such an executor has replaced its partial aggregate if the final one is replaceable, unless
    // the partial one exceeds the limit on operations.
    #[cfg(feature = "ballista")]
    if crate::ballista::reads_only_tamis_executors(plan) {
        return true;
    }
    plan.downcast_ref::<TamisExec>()
        .and_then(|exec| exec.replaced_nodes()[0].downcast_ref::<AggregateExec>())
        .is_some_and(|node| *node.mode() == AggregateMode::Partial)
}

fn is_key_type(data_type: &DataType) -> bool {
    match data_type {
        // Narrower indices could overflow within one output batch.
        DataType::Dictionary(indices, _) if indices.primitive_width() < Some(4) => false,
        _ => has_same_order(data_type) || is_float(data_type),
    }
}

/// Returns the schema of the partial states, and the functions.
fn plan_functions(node: &AggregateExec) -> Option<(SchemaRef, Vec<Function>)> {
    let mut fields = node.schema().fields()[..node.group_expr().expr().len()].to_vec();
    let mut functions = Vec::new();
    for (stock, filter) in node.aggr_expr().iter().zip(node.filter_expr()) {
        let first_column = fields.len();
        fields.extend(stock.state_fields().ok()?);
        functions.push(Function::try_new(stock, filter.clone(), first_column..fields.len())?);
    }
    let schema = match node.mode() {
        AggregateMode::Partial => node.schema(),
        _ if is_final_mode(node) => node.input().schema(),
        _ => Arc::new(Schema::new(fields)),
    };
    Some((schema, functions))
}
