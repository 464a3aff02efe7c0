//! Compares what outputs share, report and retain with arrow-rs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeSet;

use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_data::ArrayData;
use arrow_schema::DataType;
use fastrand::Rng;
use tamis::SumOptions;

use crate::inputs::*;

const ROW_COUNT: usize = 1000;
/// Allowed for each array in a tree: reference counts, data types, headers and padding.
const OVERHEAD_BYTES: usize = 512;

thread_local! {
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

struct CountingAllocator;

// SAFETY: it delegates to System.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get().wrapping_add(layout.size()));
        // SAFETY: both functions have the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get().wrapping_sub(layout.size()));
        // SAFETY: both functions have the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Returns the result of `make_output`, and the bytes that it left allocated.
fn measure_retained(make_output: impl FnOnce() -> ArrayRef) -> (ArrayRef, usize) {
    let before = ALLOCATED_BYTES.get();
    let output = make_output();
    (output, ALLOCATED_BYTES.get().wrapping_sub(before))
}

fn count_arrays(data: &ArrayData) -> usize {
    1 + data.child_data().iter().map(count_arrays).sum::<usize>()
}

#[track_caller]
fn assert_reported(output: &dyn Array, retained: usize, case: &str) {
    let reported = output.get_array_memory_size();
    let overhead = OVERHEAD_BYTES * count_arrays(&output.to_data());
    assert!(
        retained.abs_diff(reported) <= overhead,
        "{case}: {retained} bytes, reports {reported}"
    );
}

/// Adds the address of each nonempty allocation of `data`.
fn collect_allocations(data: &ArrayData, addresses: &mut BTreeSet<usize>) {
    let buffers = data.buffers().iter().chain(data.nulls().map(|nulls| nulls.buffer()));
    let buffers = buffers.filter(|buffer| buffer.capacity() != 0);
    addresses.extend(buffers.map(|buffer| buffer.data_ptr().addr().get()));
    data.child_data().iter().for_each(|child| collect_allocations(child, addresses));
}

fn find_shared(input: &dyn Array, output: &dyn Array) -> BTreeSet<usize> {
    let [input, output] = [input, output].map(|array| {
        let mut addresses = BTreeSet::new();
        collect_allocations(&array.to_data(), &mut addresses);
        addresses
    });
    &input & &output
}

fn has_empty_child(data: &ArrayData) -> bool {
    data.child_data().iter().any(|child| child.is_empty() || has_empty_child(child))
}

/// Whether list views inside a list or a dense union have more items than their child.
fn has_nested_overlap(data: &ArrayData, is_nested: bool) -> bool {
    use DataType::*;
    let item_count: i64 = match data.data_type() {
        ListView(_) => {
            data.buffer::<i32>(1)[..data.len()].iter().map(|&size| i64::from(size)).sum()
        }
        LargeListView(_) => data.buffer::<i64>(1)[..data.len()].iter().sum(),
        _ => 0,
    };
    let is_child_nested = is_nested
        || matches!(
            data.data_type(),
            List(_)
                | LargeList(_)
                | Map(..)
                | FixedSizeList(..)
                | Union(_, arrow_schema::UnionMode::Dense)
        );
    data.child_data().iter().any(|child| {
        is_nested && item_count > child.len() as i64 || has_nested_overlap(child, is_child_nested)
    })
}

/// Checks an output's rows, what it shares with `input`, and the memory that it reports.
#[track_caller]
pub fn assert_same_output(input: &dyn Array, actual: &ArrayRef, expected: &ArrayRef, case: &str) {
    assert_same_rows(actual, expected, case);
    // arrow-rs copies each of these lists, and tamis shares their child.
    if has_nested_overlap(&actual.to_data(), false) {
        return;
    }
    let [actual_shared, expected_shared] =
        [actual, expected].map(|output| find_shared(input, output));
    // arrow-rs retains a dictionary or view data for a list that has no items left.
    if has_empty_child(&actual.to_data()) {
        assert!(actual_shared.is_subset(&expected_shared), "{case}");
    } else {
        assert_eq!(actual_shared, expected_shared, "{case}");
    }
    let [size, limit] = [actual, expected].map(|output| output.get_array_memory_size());
    assert!(size <= limit, "{case}: reports {size} bytes, arrow-rs {limit}");
}

#[test]
fn output_reports_what_it_retains() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let data_type = generate_type(rng, 2);
        let mask = generate_mask(rng, ROW_COUNT);
        let indices = generate_indices(rng, 100, ROW_COUNT);
        for is_take in [false, true] {
            let (output, retained) = measure_retained(|| {
                let values = generate_array(rng, &data_type, ROW_COUNT);
                match is_take {
                    false => tamis::arrow::filter(&values, &mask).unwrap(),
                    true => tamis::arrow::take(&values, &indices, None).unwrap(),
                }
            });
            let limit =
                output.get_array_memory_size() + OVERHEAD_BYTES * count_arrays(&output.to_data());
            assert!(retained <= limit, "seed {seed}, {data_type}: {retained} bytes, limit {limit}");
        }
    }
}

/// Where arrow-rs allocates exactly, the reports are equal.
#[test]
fn flat_output_reports_the_same_size_as_arrow_rs() {
    let rng = &mut Rng::with_seed(1);
    for data_type in [DataType::Int8, DataType::Float64, DataType::Utf8, DataType::BinaryView] {
        let values = generate_array(rng, &data_type, ROW_COUNT);
        let values = make_array(values.into_data().into_builder().nulls(None).build().unwrap());
        for density in [0.0, 0.01, 0.5, 0.99, 1.0] {
            let mask = BooleanArray::from(generate_bits(rng, ROW_COUNT, density));
            let predicate = arrow_select::filter::FilterBuilder::new(&mask).optimize().build();
            assert_eq!(
                tamis::arrow::filter(&values, &mask).unwrap().get_array_memory_size(),
                predicate.filter(&values).unwrap().get_array_memory_size(),
                "{data_type} at density {density}"
            );
        }
    }
}

#[test]
fn empty_slice_is_not_retained() {
    let (_, retained) = measure_retained(|| {
        let values = Int32Array::from_iter_values(0..ROW_COUNT as _).slice(0, 0);
        tamis::arrow::filter(&values, &BooleanArray::new_null(0)).unwrap()
    });
    assert!(retained < OVERHEAD_BYTES, "{retained} bytes");
}

#[test]
fn coalescer_reports_what_it_retains() {
    let rng = &mut Rng::with_seed(2);
    for data_type in list_flat_types() {
        let schema = make_batch(vec![new_empty_array(&data_type)], 0).schema();
        let before = ALLOCATED_BYTES.get();
        let mut coalescer = tamis::arrow::BatchCoalescer::new(schema.clone(), 4 * ROW_COUNT);
        for density in [0.01, 0.9, 0.2] {
            let batch = make_batch(vec![generate_array(rng, &data_type, ROW_COUNT)], ROW_COUNT);
            let mask = generate_bits(rng, ROW_COUNT, density).into();
            coalescer.push_batch_with_filter(batch, &mask).unwrap();
        }
        let (retained, reported) = (ALLOCATED_BYTES.get().wrapping_sub(before), coalescer.size());
        assert!(
            retained.abs_diff(reported) <= OVERHEAD_BYTES,
            "{data_type}: {retained}, {reported}"
        );
    }
}

#[test]
fn grouped_sum_reports_what_it_retains() {
    let (sums, retained) = measure_retained(|| {
        let ids = Int32Array::from_iter_values(0..ROW_COUNT as _);
        let options = SumOptions { counts: true, ..Default::default() };
        let output = tamis::arrow::grouped_sum(&ids, &ids, ROW_COUNT, options).unwrap();
        output.as_struct()["sum"].clone()
    });
    assert_reported(&sums, retained, "sums");
}
