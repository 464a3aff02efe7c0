//! Runs queries, and inspects their plans.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNode;
use datafusion::datasource::MemTable;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use datafusion::physical_plan::{ExecutionPlan, collect};
use datafusion::prelude::SessionContext;
use tamis_datafusion::TamisExec;

pub type Plan = Arc<dyn ExecutionPlan>;

pub async fn create_plan(session: &SessionContext, sql: &str) -> Result<Plan> {
    session.sql(sql).await?.create_physical_plan().await
}

pub async fn run_query(session: &SessionContext, sql: &str) -> Result<(Plan, Vec<RecordBatch>)> {
    let plan = create_plan(session, sql).await?;
    Ok((plan.clone(), collect(plan, session.task_ctx()).await?))
}

pub fn has_tamis_node(plan: &Plan) -> bool {
    plan.exists(|node| Ok(node.is::<TamisExec>())).unwrap()
}

/// The total of a metric in all tamis nodes.
pub fn sum_metric(plan: &Plan, name: &str) -> usize {
    let metrics = plan.metrics().filter(|_| plan.is::<TamisExec>()).unwrap_or_default();
    let values = metrics.iter().map(|metric| metric.value()).filter(|value| value.name() == name);
    let children = plan.children().into_iter().map(|child| sum_metric(child, name));
    values.map(|value| value.as_usize()).chain(children).sum()
}

pub fn make_batch<'a>(columns: impl IntoIterator<Item = (&'a str, ArrayRef)>) -> RecordBatch {
    let columns = columns.into_iter().map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

/// Row groups and pages that are small enough for a short file to be pruned.
pub fn make_writer_properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_max_row_group_row_count(Some(100))
        .set_write_batch_size(25)
        .set_data_page_row_count_limit(25)
}

pub fn write_parquet(path: &Path, batches: &[RecordBatch], options: ArrowWriterOptions) {
    let file = File::create(path).unwrap();
    let mut writer = ArrowWriter::try_new_with_options(file, batches[0].schema(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.close().unwrap();
}

/// Registers the table `t`.
pub fn register_partitions(session: &SessionContext, partitions: Vec<Vec<RecordBatch>>) {
    let table = MemTable::try_new(partitions[0][0].schema(), partitions).unwrap();
    session.register_table("t", Arc::new(table)).unwrap();
}
