use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field};
use arrow_select::filter as baseline;
use fastrand::Rng;
use tamis::arrow::{FilterBuilder, filter, filter_record_batch};

use crate::inputs::*;
use crate::memory::assert_same_output;

#[test]
fn every_layout_matches_arrow_rs() {
    for (seed, data_type) in (0..).zip(list_types()) {
        let rng = &mut Rng::with_seed(seed);
        for _ in 0..3 {
            let length = generate_length(rng);
            let values = generate_array(rng, &data_type, length);
            for mask_length in [length, length, rng.usize(..=length)] {
                let mask = generate_mask(rng, mask_length);
                let case = format!("seed {seed}, {mask_length} of {length} rows of {data_type}");
                let expected = baseline::filter(&values, &mask).unwrap();
                assert_same_output(&values, &filter(&values, &mask).unwrap(), &expected, &case);
            }
        }
    }
}

#[test]
fn batches_and_predicates_match_arrow_rs() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let length = generate_length(rng);
        let generate_column = |index| {
            let data_type = generate_type(rng, index % 4);
            generate_array(rng, &data_type, length)
        };
        let batch = make_batch((0..seed as usize % 5).map(generate_column).collect(), length);
        let mask = generate_mask(rng, length.saturating_sub(seed as usize % 2));
        let expected = baseline::filter_record_batch(&batch, &mask).unwrap();
        assert_eq!(filter_record_batch(&batch, &mask).unwrap(), expected, "seed {seed}");

        let expected_predicate = baseline::FilterBuilder::new(&mask).build();
        let builders = [FilterBuilder::new(&mask), FilterBuilder::new(&mask).optimize()];
        drop(mask);
        // The vector moves each predicate after it is built.
        for predicate in Vec::from(builders.map(FilterBuilder::build)) {
            assert_eq!(predicate.count(), expected.num_rows());
            assert_eq!(predicate.filter_record_batch(&batch).unwrap(), expected, "seed {seed}");
            for (column, expected) in batch.columns().iter().zip(expected.columns()) {
                assert_eq!(&predicate.filter(column).unwrap(), expected, "seed {seed}");
                let nulls = column.nulls();
                assert_eq!(predicate.filter_nulls(nulls), expected_predicate.filter_nulls(nulls));
            }
        }
    }
}

#[test]
fn wide_batch_preserves_the_column_order() {
    let make_column = |index| Arc::new(Int32Array::from(vec![-1, index])) as ArrayRef;
    let batch = make_batch((0..130).map(make_column).collect(), 2);
    assert_eq!(filter_record_batch(&batch, &vec![false, true].into()).unwrap(), batch.slice(1, 1));
}

#[test]
fn predicate_is_shared_by_threads() {
    let predicate = FilterBuilder::new(&vec![true, false, true].into()).optimize().build();
    let values = Int32Array::from(vec![1, 2, 3]);
    let output = std::thread::scope(|scope| scope.spawn(|| predicate.filter(&values)).join());
    assert_eq!(*output.unwrap().unwrap(), Int32Array::from(vec![1, 3]));
}

#[test]
fn long_mask_is_the_same_error_as_in_arrow_rs() {
    let values: ArrayRef = Arc::new(Int32Array::from(vec![1]));
    let batch = make_batch(vec![values.clone()], 1);
    for mask in [vec![false; 2], vec![true, false], vec![true; 2]].map(BooleanArray::from) {
        let expected = baseline::filter(&values, &mask).unwrap_err().to_string();
        assert_eq!(filter(&values, &mask).unwrap_err().to_string(), expected);
        assert_eq!(filter_record_batch(&batch, &mask).unwrap_err().to_string(), expected);
    }
}

#[test]
#[should_panic(expected = "got 1 and 2")]
fn short_nulls_panic() {
    let predicate = FilterBuilder::new(&vec![false, true].into()).build();
    predicate.filter_nulls(Some(&NullBuffer::new_null(1)));
}

#[test]
fn memory_does_not_grow_with_a_dropped_list() {
    let make_lists = |lengths: &[usize]| {
        let items = Arc::new(NullArray::new(lengths.iter().sum()));
        let item = Arc::new(Field::new_list_field(DataType::Null, true));
        LargeListArray::new(item, OffsetBuffer::from_lengths(lengths.to_vec()), items, None)
    };
    let output = filter(&make_lists(&[2, 1 << 46, 3]), &vec![true, false, true].into());
    assert_eq!(*output.unwrap(), make_lists(&[2, 3]));
}
