//! The accumulator behind DataFusion's grouped `sum`.

mod aggregates;
mod keys;
mod min_max;

use std::iter::once;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type, UInt64Type};
use arrow_array::{ArrayRef, ArrowNativeTypeOp, ArrowPrimitiveType, UInt64Array};
use datafusion_expr_common::groups_accumulator::{EmitTo, GroupsAccumulator};
use datafusion_functions_aggregate_common::aggregate::groups_accumulator::prim_op::PrimitiveGroupsAccumulator;
use task::arrow_rs::{emit_array, import_array};
use task::{Request, Task};

type Batches = Vec<([ArrayRef; 1], UInt64Array)>;

fn sum_batches<T: ArrowPrimitiveType + Send>(batches: &Batches, group_count: usize) -> ArrayRef {
    let add = |total: &mut T::Native, value| *total = total.add_wrapping(value);
    let mut sums = PrimitiveGroupsAccumulator::<T, _>::new(batches[0].0[0].data_type(), add);
    for (values, ids) in batches {
        // SAFETY: every u64 is a usize on the 64-bit machines that this runs on.
        let (_, ids, _) = unsafe { ids.values().align_to::<usize>() };
        sums.update_batch(values, ids, None, group_count).unwrap();
    }
    sums.evaluate(EmitTo::All).unwrap()
}

#[unsafe(no_mangle)]
extern "C" fn prepare_task(request: &Request) -> Option<Box<Task>> {
    if request.operation() == "keys to ids" {
        return Some(keys::prepare_task(request));
    }
    if request.operation().starts_with("max ") {
        return min_max::prepare_task(request);
    }
    if let Some(task) = aggregates::prepare_task(request) {
        return Some(task);
    }
    if request.operation() != "sum to an array" {
        return None;
    }
    let batches: Batches = (request.batches().iter())
        .map(|batch| {
            let ids = import_array(&batch.second)
                .as_primitive::<UInt64Type>()
                .clone();
            ([import_array(&batch.first)], ids)
        })
        .collect();
    let sum = match batches[0].0[0].data_type() {
        data_type if *data_type == Float64Type::DATA_TYPE => sum_batches::<Float64Type>,
        data_type if *data_type == Int64Type::DATA_TYPE => sum_batches::<Int64Type>,
        _ => sum_batches::<Decimal128Type>,
    };
    let group_count = request.group_count;
    let step = move |batches: &Batches| sum(batches, group_count);
    Some(Task::new(once(batches), step, emit_array))
}
