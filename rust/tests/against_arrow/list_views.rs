//! List views that overlap must not need quadratic memory.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::{DataType, Field};
use arrow_select::concat::concat;
use tamis::arrow::{BatchCoalescer, filter, take, take_chunked};

use crate::coalesce::drain_batches;
use crate::inputs::*;

const ROW_COUNT: usize = 200;
const LIST_SIZE: usize = 1000;
/// A copy of each list of one source would need 800 kB.
const MAX_BYTE_COUNT: usize = 100_000;

fn make_sliding_windows(wrapper_index: usize, first_value: i32) -> ArrayRef {
    let items = Int32Array::from_iter_values((first_value..).take(ROW_COUNT + LIST_SIZE));
    let lists = ListViewArray::new(
        Arc::new(Field::new_list_field(DataType::Int32, true)),
        (0..ROW_COUNT as i32).collect(),
        vec![LIST_SIZE as i32; ROW_COUNT].into(),
        Arc::new(items),
        None,
    );
    wrap_array(wrapper_index, Arc::new(lists))
}

/// Checks the size of `output`, and compares it with the concatenation of `expected`.
fn assert_linear_output(output: &ArrayRef, expected: &[ArrayRef]) {
    let (byte_count, case) = (output.get_buffer_memory_size(), output.data_type().to_string());
    assert!(byte_count < MAX_BYTE_COUNT, "{byte_count} bytes of {case}");
    let expected = concat(&Vec::from_iter(expected.iter().map(Arc::as_ref))).unwrap();
    assert_same_rows(output, &expected, &case);
}

#[test]
fn take_and_filter_keep_each_child_once() {
    for wrapper_index in 0..WRAPPER_COUNT {
        let sources = [0, 5000].map(|first_value| make_sliding_windows(wrapper_index, first_value));
        let indices = UInt32Array::from_iter_values(0..2 * ROW_COUNT as u32);
        assert_linear_output(
            &take_chunked(&[&sources[0], &sources[1]], &indices).unwrap(),
            &sources,
        );

        let (indices, expected) =
            (indices.slice(0, ROW_COUNT - 1), [sources[0].slice(0, ROW_COUNT - 1)]);
        assert_linear_output(&take(&sources[0], &indices, None).unwrap(), &expected);
        let mask = (0..ROW_COUNT).map(|row| row + 1 < ROW_COUNT).collect();
        assert_linear_output(&filter(&sources[0], &mask).unwrap(), &expected);

        let slices = Vec::from_iter((0..ROW_COUNT).map(|row| sources[0].slice(row, 1)));
        let chunks = Vec::from_iter(slices.iter().map(Arc::as_ref));
        assert_linear_output(&take_chunked(&chunks, &indices).unwrap(), &expected);
    }
}

#[test]
fn coalescer_keeps_each_child_once() {
    for wrapper_index in 0..WRAPPER_COUNT {
        let sources = [0, 5000].map(|first_value| make_sliding_windows(wrapper_index, first_value));
        let batches = sources.clone().map(|source| make_batch(vec![source], ROW_COUNT));
        for push_size in [ROW_COUNT, 1] {
            let mut coalescer = BatchCoalescer::new(batches[0].schema(), 2 * ROW_COUNT);
            for batch in &batches {
                for start in (0..ROW_COUNT).step_by(push_size) {
                    coalescer.push_batch(batch.slice(start, push_size)).unwrap();
                }
            }
            assert_linear_output(drain_batches(&mut coalescer)[0].column(0), &sources);
        }
    }
}
