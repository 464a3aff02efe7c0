use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::*;
use arrow_cmp::make_comparator;
use arrow_schema::{DataType, Field, SortOptions, TimeUnit};
use arrow_select::take::take;
use fastrand::Rng;
use tamis::arrow::Accumulator;
use tamis::{Aggregate, ErrorKind, Groups};

use crate::inputs::*;

const GROUP_COUNT: usize = 5;

fn make_accumulator(data_type: &DataType, list: &[Aggregate]) -> tamis::Result<Accumulator> {
    Accumulator::new(vec![Field::new("values", data_type.clone(), true)].into(), list)
}

/// The valid rows of each group that `mask` selects.
fn list_rows(values: &dyn Array, ids: &[usize], mask: &BooleanArray) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); GROUP_COUNT];
    let nulls = values.logical_nulls();
    for (row, is_selected) in mask.iter().enumerate() {
        if is_selected == Some(true) && nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            rows[ids[row]].push(row);
        }
    }
    rows
}

#[test]
fn min_max_and_count_follow_the_order_of_arrow_rs_through_partial_state() {
    let rng = &mut Rng::with_seed(1);
    let list = [Aggregate::min(0), Aggregate::max(0), Aggregate::count(0)];
    // arrow-rs orders NaNs by their bits, and intervals of several components have no order.
    let is_ordered = |data_type: &DataType| {
        let is_interval = matches!(data_type, DataType::Interval(_));
        !data_type.is_floating() && !is_interval && !data_type.is_null()
    };
    for data_type in list_flat_types().into_iter().filter(is_ordered) {
        for _ in 0..8 {
            let length = generate_length(rng);
            let (values, mask) =
                (generate_array(rng, &data_type, length), generate_mask(rng, length));
            let ids: Vec<_> = (0..length).map(|_| rng.usize(..GROUP_COUNT)).collect();
            let mut partial = make_accumulator(&data_type, &list).unwrap();
            let mut total = make_accumulator(&data_type, &list).unwrap();
            partial
                .update_batch(std::slice::from_ref(&values), &ids, Some(&mask), GROUP_COUNT)
                .unwrap();
            let split = rng.usize(..=GROUP_COUNT);
            for groups in [0..split, split..GROUP_COUNT] {
                let state = partial.emit_state(groups.len()).unwrap();
                assert_eq!(state.data_type(), total.state_field().unwrap().data_type());
                total.merge_batch(&state, &Vec::from_iter(groups), GROUP_COUNT).unwrap();
            }
            let results = total.emit_results(GROUP_COUNT).unwrap();

            let rows = list_rows(&values, &ids, &mask);
            let compare = make_comparator(&values, &values, SortOptions::default()).unwrap();
            for (result, sign) in results.iter().zip([false, true]) {
                let order =
                    |&a: &usize, &b: &usize| if sign { compare(b, a) } else { compare(a, b) };
                let find_row = |rows: &Vec<usize>| Some(rows.iter().copied().min_by(order)? as u64);
                let indices: UInt64Array = rows.iter().map(find_row).collect();
                result.to_data().validate_full().unwrap();
                assert_eq!(result, &take(&values, &indices, None).unwrap(), "{data_type}");
            }
            let counts = Int64Array::from_iter_values(rows.iter().map(|rows| rows.len() as _));
            assert_eq!(*results[2], counts, "{data_type}");
        }
    }
}

#[test]
fn batches_may_change_their_encoding() {
    let list = [Aggregate::sum(0), Aggregate::mean(0), Aggregate::count_rows()];
    let mut accumulator = make_accumulator(&DataType::Int32, &list).unwrap();
    let entries = Arc::new(Int32Array::from(vec![Some(7), Some(9), None]));
    let runs = RunArray::<Int32Type>::try_new(&vec![2, 3, 4].into(), entries.as_ref()).unwrap();
    let dictionary = DictionaryArray::new(Int8Array::from(vec![1, 2, 0]), entries.clone());
    for values in [entries as ArrayRef, Arc::new(runs.slice(1, 3)), Arc::new(dictionary)] {
        accumulator.update_batch(&[values], &[0, 0, 1], None, 2).unwrap();
    }
    assert_eq!(*accumulator.finish(1, 1..2).unwrap(), Float64Array::from(vec![7.0]));
    let first_results = accumulator.emit_results(1).unwrap();
    assert_eq!(*first_results[0], Int64Array::from(vec![41]));
    assert_eq!(*first_results[2], Int64Array::from(vec![6]));
    assert_eq!(*accumulator.finish(0, 0..1).unwrap(), Int64Array::from(vec![7]));
}

#[test]
fn result_fields_have_the_types_that_an_engine_expects() {
    let duration = DataType::Duration(TimeUnit::Millisecond);
    for (values, sum) in [
        (DataType::Boolean, DataType::UInt64),
        (DataType::Float16, DataType::Float64),
        (DataType::Decimal64(12, 2), DataType::Decimal128(38, 2)),
        (DataType::Decimal256(45, 1), DataType::Decimal256(76, 1)),
        (duration.clone(), duration),
    ] {
        let list = [Aggregate::sum(0), Aggregate::max(0), Aggregate::count(0)];
        let accumulator = make_accumulator(&values, &list).unwrap();
        let fields = [0, 1, 2].map(|index| accumulator.result_field(index).unwrap());
        let expected = [(sum, true), (values, true), (DataType::Int64, false)];
        assert_eq!(fields, expected.map(|(kind, nullable)| Field::new("values", kind, nullable)));
    }
}

#[test]
fn field_metadata_selects_the_extension_type() {
    let metadata = HashMap::from([("ARROW:extension:name".to_owned(), "arrow.bool8".to_owned())]);
    let flags = Field::new("flags", DataType::Int8, false).with_metadata(metadata);
    let fields = vec![flags, Field::new("unused", DataType::Date32, false)].into();
    let mut accumulator = Accumulator::new(fields, &[Aggregate::sum(0)]).unwrap();
    let flags: ArrayRef = Arc::new(Int8Array::from(vec![1, -1]));
    accumulator.grow(1).unwrap();
    for unused in [new_null_array(&DataType::Date32, 2), new_null_array(&DataType::Utf8, 2)] {
        accumulator.update(&[flags.clone(), unused], 2, &Groups::ungrouped(), None).unwrap();
    }
    assert_eq!(*accumulator.finish(0, 0..1).unwrap(), UInt64Array::from(vec![4]));
}

#[test]
fn errors_leave_the_accumulator_usable() {
    let get_kind = |result: tamis::Result<()>| result.unwrap_err().kind;
    let list = [Aggregate::sum(0)];
    let error = make_accumulator(&DataType::Utf8, &list).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported);
    let mut sums = make_accumulator(&DataType::Int64, &list).unwrap();
    let values: [ArrayRef; 1] = [Arc::new(Int64Array::from(vec![i64::MAX, 1]))];
    let floats = [new_null_array(&DataType::Float64, 2)];
    assert_eq!(get_kind(sums.update_batch(&floats, &[0, 0], None, 1)), ErrorKind::Invalid);
    assert_eq!(get_kind(sums.update_batch(&values, &[0], None, 1)), ErrorKind::Invalid);
    assert_eq!(get_kind(sums.update_batch(&[], &[0], None, 1)), ErrorKind::Invalid);
    assert_eq!(get_kind(sums.update_batch(&values, &[1, 0], None, 1)), ErrorKind::OutOfRange);
    assert_eq!(get_kind(sums.merge_batch(&values[0], &[0, 0], 1)), ErrorKind::Invalid);
    sums.update_batch(&values, &[0, 0], None, 1).unwrap();
    assert_eq!(sums.emit_results(1).unwrap_err().kind, ErrorKind::Overflow);

    let mut other = make_accumulator(&DataType::Int64, &list).unwrap();
    other.update_batch(&[Arc::new(Int64Array::from(vec![-2]))], &[1], None, 2).unwrap();
    sums.merge(&other, &[0, 0]).unwrap();
    sums.merge_batch(&other.export(1..2).unwrap(), &[0], 1).unwrap();
    let memory_size = sums.memory_size();
    assert_eq!(sums.emit_results(1).unwrap()[0].as_primitive::<Int64Type>().value(0), i64::MAX - 3);
    assert!(sums.memory_size() < memory_size);
}
