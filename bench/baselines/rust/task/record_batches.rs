//! The operations on record batches. Both arrow-rs's library and tamis's include this file, and
//! supply the functions that it imports from `crate`.

use std::hash::{DefaultHasher, Hash, Hasher};

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int32Type, Int64Type};
use arrow_array::{Array, BooleanArray, RecordBatch};
use task::arrow_rs::import_array;
use task::{Request, Sink, Task};

use crate::{BatchCoalescer, filter_record_batch, take_record_batch};

const TARGET_BATCH_SIZE: usize = 8192;

fn hash_rows(rows: impl IntoIterator<Item: Hash>, hasher: &mut DefaultHasher) {
    rows.into_iter().for_each(|row| row.hash(hasher));
}

/// Depends on the rows of `array`, not on their layout.
fn hash_array(array: &dyn Array, hasher: &mut DefaultHasher) {
    if let Some(numbers) = array.as_primitive_opt::<Int32Type>() {
        hash_rows(numbers, hasher);
    } else if let Some(numbers) = array.as_primitive_opt::<Int64Type>() {
        hash_rows(numbers, hasher);
    } else if let Some(numbers) = array.as_primitive_opt::<Decimal128Type>() {
        hash_rows(numbers, hasher);
    } else if let Some(booleans) = array.as_boolean_opt() {
        hash_rows(booleans, hasher);
    } else if let Some(strings) = array.as_binary_opt::<i32>() {
        hash_rows(strings, hasher);
    } else if let Some(views) = array.as_binary_view_opt() {
        hash_rows(views, hasher);
    } else if let Some(dictionary) = array.as_dictionary_opt::<Int32Type>() {
        let values = dictionary.values().as_binary::<i32>();
        let get_value = |key: Option<usize>| Some(values.value(key?));
        hash_rows(dictionary.keys_iter().map(get_value), hasher);
    } else if let Some(lists) = array.as_list_opt::<i32>() {
        let items = lists.values().as_primitive::<Int32Type>().values();
        let get_list = |(row, &[begin, end]): (usize, &[i32; 2])| {
            lists
                .is_valid(row)
                .then(|| &items[begin as usize..end as usize])
        };
        hash_rows(
            lists.offsets().array_windows().enumerate().map(get_list),
            hasher,
        );
    } else {
        hash_rows((0..array.len()).map(|row| array.is_valid(row)), hasher);
        for field in array.as_struct().columns() {
            hash_array(field, hasher);
        }
    }
}

fn emit_batch(sink: &Sink, batch: RecordBatch) {
    let mut hasher = DefaultHasher::new();
    for column in batch.columns() {
        hash_array(column, &mut hasher);
    }
    sink.emit_number(hasher.finish() as usize);
}

fn coalesce_batch(
    coalescer: &mut BatchCoalescer,
    (batch, mask, is_last): &(RecordBatch, BooleanArray, bool),
) -> Vec<RecordBatch> {
    coalescer
        .push_batch_with_filter(batch.clone(), mask)
        .unwrap();
    if *is_last {
        coalescer.finish_buffered_batch().unwrap();
    }
    std::iter::from_fn(|| coalescer.next_completed_batch()).collect()
}

pub fn prepare_batches(request: &Request, operation: &str) -> Option<Box<Task>> {
    if !["filter_record_batch", "take_record_batch", "coalesce"].contains(&operation) {
        return None;
    }
    // Every batch has the same columns.
    let batch = RecordBatch::from(import_array(&request.batches()[0].first).as_struct());
    let selectors = request
        .batches()
        .iter()
        .map(|batch| import_array(&batch.second));
    let masks = selectors.clone().map(|mask| mask.as_boolean().clone());
    let last_index = request.batches().len() - 1;
    Some(match operation {
        "filter_record_batch" => Task::new(
            masks,
            move |mask| filter_record_batch(&batch, mask).unwrap(),
            emit_batch,
        ),
        "take_record_batch" => Task::new(
            selectors,
            move |indices| take_record_batch(&batch, indices).unwrap(),
            emit_batch,
        ),
        _ => Task::with_state(
            BatchCoalescer::new(batch.schema(), TARGET_BATCH_SIZE),
            masks
                .enumerate()
                .map(|(index, mask)| (batch.clone(), mask, index == last_index)),
            coalesce_batch,
            |sink, _, batches| {
                batches
                    .into_iter()
                    .for_each(|batch| emit_batch(sink, batch))
            },
        ),
    })
}
