use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int16Type};
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use arrow_select::coalesce as baseline;
use arrow_select::concat::concat_batches;
use fastrand::Rng;
use tamis::arrow::BatchCoalescer;

use crate::inputs::*;

pub fn drain_batches(coalescer: &mut BatchCoalescer) -> Vec<RecordBatch> {
    coalescer.finish_buffered_batch().unwrap();
    std::iter::from_fn(|| coalescer.next_completed_batch()).collect()
}

#[test]
fn every_layout_matches_arrow_rs() {
    for (seed, data_type) in (0..).zip(list_types()) {
        let rng = &mut Rng::with_seed(seed);
        let case = format!("seed {seed}, {data_type}");
        let mut batch = make_batch(vec![generate_array(rng, &data_type, 65)], 65);
        let (target, limit) =
            (rng.choice([13, 64, 300]).unwrap(), rng.choice([None, None, Some(40)]).unwrap());
        let mut actual =
            BatchCoalescer::new(batch.schema(), target).with_biggest_coalesce_batch_size(limit);
        let mut expected = baseline::BatchCoalescer::new(batch.schema(), target)
            .with_biggest_coalesce_batch_size(limit);
        for _ in 0..8 {
            if rng.bool() {
                let length = rng.usize(1..150);
                batch = make_batch(vec![generate_array(rng, &data_type, length)], length);
            }
            match rng.usize(..5) {
                0 => {
                    actual.push_batch(batch.clone()).expect(&case);
                    expected.push_batch(batch.clone()).expect(&case);
                }
                1 => {
                    let indices = generate_indices(rng, 20, batch.num_rows());
                    actual.push_batch_with_indices(batch.clone(), &indices).expect(&case);
                    expected.push_batch_with_indices(batch.clone(), &indices).expect(&case);
                }
                shortfall => {
                    let mask = generate_mask(rng, batch.num_rows() - shortfall / 4);
                    actual.push_batch_with_filter(batch.clone(), &mask).expect(&case);
                    expected.push_batch_with_filter(batch.clone(), &mask).expect(&case);
                }
            }
            assert_eq!(actual.get_buffered_rows(), expected.get_buffered_rows(), "{case}");
        }
        expected.finish_buffered_batch().unwrap();
        for batch in drain_batches(&mut actual) {
            assert_same_rows(
                batch.column(0),
                expected.next_completed_batch().unwrap().column(0),
                &case,
            );
        }
        assert!(actual.is_empty() && expected.is_empty(), "{case}");
    }
}

#[test]
fn views_share_dense_buffers_and_copy_from_sparse_ones() {
    let views = StringViewArray::from_iter_values((0..2000).map(|row| format!("{row:>100}"))).gc();
    let batch = make_batch(vec![Arc::new(views.clone())], 2000);
    for (period, is_shared) in [(1, true), (10, false)] {
        let mut coalescer = BatchCoalescer::new(batch.schema(), 150);
        let mask = (0..2000).map(|row| row % period == 0).collect();
        coalescer.push_batch_with_filter(batch.clone(), &mask).unwrap();
        let output = drain_batches(&mut coalescer)[0].column(0).as_string_view().clone();
        assert_eq!(output.value(1), views.value(period));
        assert_eq!(output.value(1).as_ptr() == views.value(period).as_ptr(), is_shared);
    }
}

#[test]
fn dictionaries_keep_each_referenced_value_once() {
    let [first, second] = [["a", "b", "unused"], ["c", "d", "unused"]].map(|values| {
        let array = DictionaryArray::<Int8Type>::new(
            vec![0, 1, 1].into(),
            Arc::new(StringArray::from(values.to_vec())),
        );
        make_batch(vec![Arc::new(array)], 3)
    });
    let (mut coalescer, batches) =
        (BatchCoalescer::new(first.schema(), 9), [&first, &second, &first]);
    batches.iter().try_for_each(|&batch| coalescer.push_batch(batch.clone())).unwrap();
    let output = coalescer.next_completed_batch().unwrap();
    assert_eq!(output, concat_batches(first.schema_ref(), batches).unwrap());
    assert_eq!(output.column(0).as_any_dictionary().values().len(), 4);
}

#[test]
fn interleaved_rows_are_checked() {
    let batches = [vec![1, 2], vec![3]].map(|values| {
        let length = values.len();
        make_batch(vec![Arc::new(Int32Array::from(values))], length)
    });
    let mut coalescer = BatchCoalescer::new(batches[0].schema(), usize::MAX);
    for (index, text) in [((0, 2), "indices[1] (0, 2)"), ((2, 0), "indices[1] (2, 0)")] {
        let error = coalescer.push_batch_interleaved(&batches, &[(0, 0), index]).unwrap_err();
        assert!(error.to_string().contains(text), "{error}");
    }
    coalescer.push_batch_interleaved(&batches, &[(1, 0), (0, 1)]).unwrap();
    assert_eq!(**drain_batches(&mut coalescer)[0].column(0), Int32Array::from(vec![3, 2]));
}

#[test]
fn invalid_push_changes_nothing() {
    let batch = make_batch(vec![Arc::new(Int32Array::from(vec![1]))], 1);
    let mut coalescer = BatchCoalescer::new(batch.schema(), 4);
    coalescer.push_batch(batch.clone()).unwrap();
    let results = [
        (coalescer.push_batch(make_batch(vec![Arc::new(Int8Array::from(vec![1]))], 1)), "(Int8)"),
        (coalescer.push_batch(make_batch(vec![], 1)), "0 columns"),
        (coalescer.push_batch_with_filter(batch.clone(), &vec![true; 2].into()), "length 2"),
        (coalescer.push_batch_with_indices(batch.clone(), &Int8Array::from(vec![0, 1])), "index 1"),
        (BatchCoalescer::new(batch.schema(), 0).push_batch(batch.clone()), "target_batch_size"),
    ];
    for (result, text) in results {
        assert!(result.as_ref().unwrap_err().to_string().contains(text), "{result:?}");
    }
    assert_eq!(drain_batches(&mut coalescer), [batch]);
}

/// The last column overflows its offsets after each other one has received the rows.
#[test]
fn overflow_preserves_the_buffered_rows() {
    let (rng, types) = (&mut Rng::with_seed(1), list_types());
    let [first, overflowing, last] = [1, i32::MAX as usize, 2].map(|item_count| {
        let mut columns =
            Vec::from_iter(types.iter().map(|data_type| generate_array(rng, data_type, 3)));
        let item = Arc::new(Field::new_list_field(DataType::Null, true));
        let offsets = OffsetBuffer::from_lengths([0, item_count, 0]);
        columns.push(Arc::new(ListArray::new(
            item,
            offsets,
            Arc::new(NullArray::new(item_count)),
            None,
        )));
        make_batch(columns, 3)
    });
    let mut coalescer = BatchCoalescer::new(first.schema(), 100);
    coalescer.push_batch(first.clone()).unwrap();
    assert!(matches!(coalescer.push_batch(overflowing), Err(ArrowError::OffsetOverflowError(_))));
    coalescer.push_batch(last.clone()).unwrap();
    let expected = concat_batches(first.schema_ref(), [&first, &last]).unwrap();
    for (actual, expected) in
        drain_batches(&mut coalescer)[0].columns().iter().zip(expected.columns())
    {
        assert_same_rows(actual, expected, &actual.data_type().to_string());
    }
}

/// Checks that `batches` come out complete and in order, in batches of `expected_lengths`.
fn assert_split(batches: &[RecordBatch], expected_lengths: &[usize]) {
    let row_count = batches.iter().map(RecordBatch::num_rows).sum();
    // The last push completes the batch, or `finish_buffered_batch` does.
    for target in [row_count, usize::MAX] {
        let mut coalescer = BatchCoalescer::new(batches[0].schema(), target);
        // The second iteration checks that a split resets the builders.
        for _ in 0..2 {
            batches.iter().try_for_each(|batch| coalescer.push_batch(batch.clone())).unwrap();
            let outputs = drain_batches(&mut coalescer);
            assert_eq!(Vec::from_iter(outputs.iter().map(RecordBatch::num_rows)), expected_lengths);
            let mut inputs = batches.iter();
            for output in outputs {
                let mut start = 0;
                while start < output.num_rows() {
                    let input = inputs.next().unwrap();
                    for (actual, expected) in output.columns().iter().zip(input.columns()) {
                        let actual = actual.slice(start, input.num_rows());
                        assert_same_rows(&actual, expected, &expected.data_type().to_string());
                    }
                    start += input.num_rows();
                }
            }
        }
    }
}

/// Int8 keys can index two of these dictionaries, but not three.
fn make_dictionary(index: i32) -> ArrayRef {
    let values = Arc::new(Int32Array::from_iter_values(60 * index..60 * (index + 1)));
    Arc::new(DictionaryArray::<Int8Type>::new((0..60).collect(), values))
}

#[test]
fn key_overflow_splits_the_batch_at_any_depth() {
    for wrapper_index in 0..WRAPPER_COUNT {
        let batches =
            Vec::from_iter((0..4).map(|index| {
                make_batch(vec![wrap_array(wrapper_index, make_dictionary(index))], 60)
            }));
        assert_split(&batches, &[120, 120]);
    }
}

#[test]
fn split_preserves_the_other_columns() {
    let (rng, types) = (&mut Rng::with_seed(1), list_types());
    let columns = Vec::from_iter(types.iter().map(|data_type| generate_array(rng, data_type, 6)));
    let batches = [0, 1].map(|index| {
        let mut columns = Vec::from_iter(columns.iter().map(|column| column.slice(3 * index, 3)));
        let values = Int32Array::from_iter_values((0..120).map(|row| 120 * index as i32 + row));
        let items = DictionaryArray::<Int8Type>::new((0..120).collect(), Arc::new(values));
        let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
        columns.push(Arc::new(FixedSizeListArray::new(item, 40, Arc::new(items), None)));
        make_batch(columns, 3)
    });
    assert_split(&batches, &[3, 3]);
}

#[test]
fn split_may_fall_between_pushes_of_one_dictionary() {
    let batches = Vec::from_iter((0..3).map(|index| make_batch(vec![make_dictionary(index)], 60)));
    assert_split(&[0, 1, 1, 2].map(|index| batches[index].clone()), &[120, 120]);
}

#[test]
fn run_end_overflow_splits_the_batch() {
    let batches = [1, 2, 3].map(|value| {
        let runs =
            RunArray::<Int16Type>::try_new(&vec![12_000].into(), &Int32Array::from(vec![value]));
        make_batch(vec![Arc::new(runs.unwrap())], 12_000)
    });
    assert_split(&batches, &[12_000, 24_000]);
}

#[test]
fn child_offset_overflow_splits_the_batch() {
    let item = Arc::new(Field::new_list_field(DataType::Null, true));
    let make_items = |length: i32| Arc::new(NullArray::new(length as usize));
    let list_views = [i32::MAX, i32::MAX - 1].map(|size| -> ArrayRef {
        let (offsets, sizes) = (vec![0].into(), vec![size].into());
        Arc::new(ListViewArray::new(item.clone(), offsets, sizes, make_items(size), None))
    });
    let offsets = OffsetBuffer::from_lengths([i32::MAX as usize]);
    let lists = ListArray::new(item.clone(), offsets, make_items(i32::MAX), None);
    let runs: ArrayRef = Arc::new(RunArray::<Int16Type>::try_new(&vec![1].into(), &lists).unwrap());
    for columns in [list_views, [runs.clone(), runs]] {
        assert_split(&columns.map(|column| make_batch(vec![column], 1)), &[1, 1]);
    }
}
