//! The `GroupValues` behind DataFusion's hash aggregation.

use std::collections::HashMap;
use std::hint::black_box;
use std::iter::once;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use datafusion_expr_common::groups_accumulator::EmitTo;
use datafusion_physical_plan::aggregates::group_values::new_group_values;
use datafusion_physical_plan::aggregates::order::GroupClustering;
use task::arrow_rs::import_array;
use task::{Request, Task};

fn group_batches(batches: &[RecordBatch], mut consume_ids: impl FnMut(&[usize])) {
    let mut groups = new_group_values(batches[0].schema(), &GroupClustering::None).unwrap();
    let mut ids = Vec::new();
    for batch in batches {
        groups.intern(batch.columns(), &mut ids).unwrap();
        consume_ids(&ids);
    }
    black_box(groups.emit(EmitTo::All).unwrap());
}

/// As `compute_grouping_digest` of `bench/harness/keys.h`.
fn compute_digest(batches: &[RecordBatch]) -> usize {
    let mut ids = Vec::new();
    group_batches(batches, |batch_ids| ids.extend_from_slice(batch_ids));
    let mut first_rows = HashMap::new();
    (ids.iter().enumerate())
        .map(|(row, id)| (row + 1) * *first_rows.entry(id).or_insert(row))
        .fold(0, usize::wrapping_add)
}

pub fn prepare_task(request: &Request) -> Box<Task> {
    let batches: Vec<RecordBatch> = (request.batches().iter())
        .map(|batch| import_array(&batch.first).as_struct().into())
        .collect();
    Task::with_state(
        batches,
        once(()),
        |batches, ()| group_batches(batches, |ids| _ = black_box(ids)),
        |sink, batches, ()| sink.emit_number(compute_digest(batches)),
    )
}
