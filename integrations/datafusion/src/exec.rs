//! The plan node.

use std::fmt::{self, Formatter};
use std::iter;
use std::sync::{Arc, OnceLock};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::execution_plan::CardinalityEffect;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, MetricType, MetricsSet,
    RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    ChildrenPropertiesMode, DisplayAs, DisplayFormatType, ExecutionPlan,
    InputDistributionRequirements, PlanProperties, ReplaceChildrenOptions, StatisticsArgs,
    StatisticsContext,
};
use futures::TryStreamExt;

use crate::aggregate::Aggregation;
use crate::expression::Expr;
use crate::narrow_scan::try_narrow_scan;
use crate::pipeline::Pipeline;
use crate::projection::Projection;

pub type Plan = Arc<dyn ExecutionPlan>;

/// Fusing a projection copies its expressions, so their size is exponential in this limit.
const MAX_PIPELINE_NODES: usize = 3;

/// The metric that counts the input rows that the kernels processed.
pub const TAMIS_ROWS: &str = "tamis_rows";

/// Runs one filter, projection or aggregate, and the filters and projections below it, on the tamis
/// kernels. It has the schema, partitioning, ordering and statistics of the highest of those.
#[derive(Debug)]
pub struct TamisExec {
    /// From the highest to the lowest. They are never executed.
    replaced_nodes: Vec<Plan>,
    input: Plan,
    operator: Operator,
    /// The input and the operator that run. All partitions share one scan.
    execution: OnceLock<(Plan, Operator)>,
    metrics: ExecutionPlanMetricsSet,
}

#[derive(Clone, Debug)]
enum Operator {
    Aggregation(Arc<Aggregation>),
    Projection(Arc<Projection>),
}

impl TamisExec {
    /// The nodes that it replaces, from the highest to the lowest.
    pub fn replaced_nodes(&self) -> &[Arc<dyn ExecutionPlan>] {
        &self.replaced_nodes
    }

    /// Fuses `top` with as many nodes as possible.
    pub(crate) fn try_replace(top: &Plan) -> Option<Self> {
        if let Some(aggregate) = top.downcast_ref::<AggregateExec>() {
            return (0..=MAX_PIPELINE_NODES).rev().find_map(|node_count| {
                let pipeline = Pipeline::try_new(aggregate.input(), node_count)?;
                let operator =
                    Operator::Aggregation(Aggregation::try_new(aggregate, &pipeline)?.into());
                let nodes = iter::once(top.clone()).chain(pipeline.nodes).collect();
                Some(Self::new(nodes, pipeline.input, operator))
            });
        }
        (1..=MAX_PIPELINE_NODES).rev().find_map(|node_count| {
            let pipeline = Pipeline::try_new(top, node_count)?;
            let operator = Operator::Projection(Projection::try_new(&pipeline)?.into());
            Some(Self::new(pipeline.nodes, pipeline.input, operator))
        })
    }

    fn new(replaced_nodes: Vec<Plan>, input: Plan, operator: Operator) -> Self {
        let (execution, metrics) = Default::default();
        Self { replaced_nodes, input, operator, execution, metrics }
    }

    /// Plans an aggregate again, on a faster scan.
    fn try_narrow_input(&self, context: &TaskContext) -> Option<(Plan, Operator)> {
        let aggregate = self.get_top().downcast_ref::<AggregateExec>()?;
        let cache = context.runtime_env().cache_manager.get_file_metadata_cache();
        let scan = try_narrow_scan(&self.input, cache.as_ref())?;
        let pipeline = Pipeline::try_new(aggregate.input(), self.replaced_nodes.len() - 1)?;
        let aggregation = Aggregation::try_new(aggregate, &pipeline.try_replace_input(&scan)?)?;
        Some((scan, Operator::Aggregation(aggregation.into())))
    }

    fn get_top(&self) -> &Plan {
        &self.replaced_nodes[0]
    }
}

impl DisplayAs for TamisExec {
    fn fmt_as(&self, format: DisplayFormatType, formatter: &mut Formatter) -> fmt::Result {
        let is_tree = format == DisplayFormatType::TreeRender;
        for (index, node) in self.replaced_nodes.iter().enumerate() {
            formatter.write_str(match (is_tree, index) {
                (true, 0) => "",
                (true, _) => "\n",
                (false, 0) => "Tamis",
                (false, _) => " <- ",
            })?;
            node.fmt_as(format, formatter)?;
        }
        Ok(())
    }
}

impl ExecutionPlan for TamisExec {
    fn name(&self) -> &str {
        match self.operator {
            Operator::Aggregation(_) => "TamisAggregateExec",
            Operator::Projection(_) if self.get_top().is::<FilterExec>() => "TamisFilterExec",
            Operator::Projection(_) => "TamisProjectionExec",
        }
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.get_top().properties()
    }

    /// An aggregate whose requirement names columns fuses no node, so they are those of `input`.
    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        self.get_top().input_distribution_requirements()
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        self.get_top().maintains_input_order()
    }

    fn cardinality_effect(&self) -> CardinalityEffect {
        CardinalityEffect::LowerEqual
    }

    fn statistics_from_inputs(
        &self,
        _input_statistics: &[Arc<Statistics>],
        arguments: &StatisticsArgs,
    ) -> Result<Arc<Statistics>> {
        StatisticsContext::new().compute(self.get_top().as_ref(), arguments)
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Expr) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        for node in &self.replaced_nodes {
            if node.apply_expressions(visit)? == TreeNodeRecursion::Stop {
                return Ok(TreeNodeRecursion::Stop);
            }
        }
        Ok(TreeNodeRecursion::Continue)
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn replace_children(
        self: Arc<Self>,
        children: Vec<Plan>,
        options: ReplaceChildrenOptions,
    ) -> Result<Plan> {
        let [input] = <[Plan; 1]>::try_from(children).map_err(|children| {
            internal_datafusion_err!("{} needs 1 child, got {}", self.name(), children.len())
        })?;
        let mut nodes = self.replaced_nodes.clone();
        let mut top = input.clone();
        for node in nodes.iter_mut().rev() {
            top = node.clone().replace_children(vec![top], options)?;
            *node = top.clone();
        }
        Ok(match options.children_properties {
            ChildrenPropertiesMode::Keep => {
                Arc::new(Self::new(nodes, input, self.operator.clone()))
            }
            // The new input may be sorted or unbounded, for example.
            ChildrenPropertiesMode::Recompute => match Self::try_replace(&top) {
                Some(replacement) => Arc::new(replacement),
                None => top,
            },
        })
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        self.replace_children(
            children,
            ReplaceChildrenOptions::new(ChildrenPropertiesMode::Recompute),
        )
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let (source, operator) = self.execution.get_or_init(|| {
            let clone_planned_nodes = || (self.input.clone(), self.operator.clone());
            self.try_narrow_input(&context).unwrap_or_else(clone_planned_nodes)
        });
        let input = source.execute(partition, context.clone())?;
        let metrics = Metrics::new(&self.metrics, partition);
        if !Arc::ptr_eq(source, &self.input) {
            MetricBuilder::new(&self.metrics).counter("decimal64_scan_count", partition).add(1);
        }
        let baseline = metrics.baseline.clone();
        let batches = match operator.clone() {
            Operator::Aggregation(aggregation) => aggregation.execute(input, context, metrics)?,
            Operator::Projection(projection) => {
                projection.execute(input, context.session_config().batch_size(), metrics)
            }
        };
        let batches = batches.map_ok(move |batch| batch.record_output(&baseline));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}

/// The metrics of one partition.
#[derive(Clone)]
pub struct Metrics {
    pub set: ExecutionPlanMetricsSet,
    pub partition: usize,
    pub baseline: BaselineMetrics,
    pub tamis_rows: Count,
    /// The input rows that were left to DataFusion's kernels.
    pub stock_rows: Count,
}

impl Metrics {
    fn new(set: &ExecutionPlanMetricsSet, partition: usize) -> Self {
        let add_counter =
            |name| MetricBuilder::new(set).with_type(MetricType::Summary).counter(name, partition);
        Self {
            set: set.clone(),
            partition,
            baseline: BaselineMetrics::new(set, partition),
            tamis_rows: add_counter(TAMIS_ROWS),
            stock_rows: add_counter("stock_rows"),
        }
    }
}
