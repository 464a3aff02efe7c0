//! The accumulators that DataFusion creates for `max`, with and without groups.

use std::iter::once;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, UInt64Array};
use arrow_schema::{Field, Schema};
use datafusion_expr_common::groups_accumulator::EmitTo;
use datafusion_functions_aggregate::min_max::max_udaf;
use datafusion_physical_expr::aggregate::AggregateExprBuilder;
use datafusion_physical_expr::expressions::col;
use task::arrow_rs::{emit_array, import_array};
use task::{Request, Task};

type Batches = Vec<([ArrayRef; 1], UInt64Array)>;

pub fn prepare_task(request: &Request) -> Option<Box<Task>> {
    let is_grouped = match request.operation() {
        "max by ids" => true,
        "max ungrouped" => false,
        _ => return None,
    };
    let batches: Batches = (request.batches().iter())
        .map(|batch| {
            let ids = import_array(&batch.second);
            let ids = ids.as_primitive::<UInt64Type>().clone();
            ([import_array(&batch.first)], ids)
        })
        .collect();
    let field = Field::new("value", batches[0].0[0].data_type().clone(), true);
    let schema = Arc::new(Schema::new(vec![field]));
    let max = AggregateExprBuilder::new(max_udaf(), vec![col("value", &schema).unwrap()]);
    let max = max.schema(schema).alias("max").build().unwrap();
    let group_count = request.group_count;
    let step = move |batches: &Batches| {
        if !is_grouped {
            let mut accumulator = max.create_accumulator().unwrap();
            for (values, _) in batches {
                accumulator.update_batch(values).unwrap();
            }
            return accumulator.evaluate().unwrap().to_array().unwrap();
        }
        let mut maxima = max.create_groups_accumulator().unwrap();
        for (values, ids) in batches {
            // SAFETY: every u64 is a usize on the 64-bit machines that this runs on.
            let (_, ids, _) = unsafe { ids.values().align_to::<usize>() };
            maxima.update_batch(values, ids, None, group_count).unwrap();
        }
        maxima.evaluate(EmitTo::All).unwrap()
    };
    Some(Task::new(once(batches), step, emit_array))
}
