//! The operations of `bench/kernels/aggregates.cc`, on any accumulator of arrow-rs arrays.

use std::iter::once;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, UInt64Array};

use crate::arrow_rs::import_array;
use crate::{Request, Sink, Task};

/// Several aggregates of one column.
pub trait Accumulators {
    fn update(&mut self, values: &[ArrayRef], ids: &[usize], group_count: usize);
    /// `None` emits all groups.
    fn emit_results(&mut self, group_count: Option<usize>) -> Vec<ArrayRef>;
    /// Moves the partial state of all groups to `target`.
    fn transfer_state(&mut self, target: &mut Self, ids: &[usize]);
}

/// The names of the functions of `operation`, unless it is not one of these operations.
pub fn get_functions(operation: &str) -> Option<Vec<&str>> {
    let names = operation.strip_prefix("aggregate ")?.split(", ");
    names.map(|name| name.split(' ').next()).collect()
}

pub fn get_ids(ids: &UInt64Array) -> &[usize] {
    // SAFETY: every u64 is a usize on the 64-bit machines that this runs on.
    unsafe { ids.values().align_to().1 }
}

/// `plan` takes a batch of the values, and returns the function that creates accumulators.
pub fn prepare_aggregates<A: Accumulators, Create: Fn() -> A + 'static>(
    request: &Request,
    plan: impl FnOnce(&ArrayRef) -> Create,
) -> Box<Task> {
    let import_batch = |batch: &crate::Batch| {
        let ids = import_array(&batch.second);
        (
            [import_array(&batch.first)],
            ids.as_primitive::<UInt64Type>().clone(),
        )
    };
    let batches: Vec<_> = request.batches().iter().map(import_batch).collect();
    let create = plan(&batches[0].0[0]);
    let group_count = request.group_count;
    let emits = request.operation().ends_with("and emit");
    let has_two_phases = request.operation().ends_with("in two phases");
    let step = move |batches: &Vec<([ArrayRef; 1], UInt64Array)>| {
        let (mut totals, mut results) = (create(), Vec::new());
        let mut partial = has_two_phases.then(|| (create(), Vec::from_iter(0..group_count)));
        for (values, ids) in batches {
            let ids = get_ids(ids);
            if let Some((partial, mapping)) = &mut partial {
                partial.update(values, ids, group_count);
                partial.transfer_state(&mut totals, mapping);
            } else if emits {
                totals.update(values, ids, ids[ids.len() - 1] + 1);
                results.extend(totals.emit_results(Some(ids[ids.len() - 1])));
            } else {
                totals.update(values, ids, group_count);
            }
        }
        results.extend(totals.emit_results(None));
        results
    };
    let emit = |sink: &Sink, results: Vec<ArrayRef>| {
        for result in results {
            crate::arrow_rs::emit_array(sink, result);
        }
    };
    Task::new(once(batches), step, emit)
}
