use std::sync::Arc;

use arrow_array::types::{Int8Type, Int16Type};
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field, UnionFields};
use arrow_select::concat::concat;
use arrow_select::take as baseline;
use fastrand::Rng;
use tamis::arrow::{TakeOptions, take, take_arrays, take_chunked, take_record_batch};

use crate::inputs::*;
use crate::memory::assert_same_output;

#[test]
fn every_layout_matches_arrow_rs() {
    for (seed, data_type) in (0..).zip(list_types()) {
        let rng = &mut Rng::with_seed(seed);
        for _ in 0..6 {
            let (row_count, length) = (generate_length(rng), generate_length(rng));
            let values = generate_array(rng, &data_type, row_count);
            let indices = generate_indices(rng, length, row_count);
            let case = format!("seed {seed}, {length} of {row_count} rows of {data_type}");
            let actual = take(&values, &indices, None).map_err(|error| error.to_string());
            match baseline::take(&values, &indices, None) {
                // The null items of a null index have the size of the first list's.
                Ok(expected) if indices.null_count() != 0 && case.contains("FixedSizeList") => {
                    assert_same_rows(&actual.expect(&case), &expected, &case);
                }
                Ok(expected) => {
                    assert_same_output(&values, &actual.expect(&case), &expected, &case)
                }
                Err(expected) => assert_eq!(actual, Err(expected.to_string()), "{case}"),
            }
        }
    }
}

#[test]
fn chunks_match_their_concatenation() {
    for (seed, data_type) in (0..).zip(list_types()) {
        let rng = &mut Rng::with_seed(seed);
        for are_slices in [false, true] {
            let first = generate_array(rng, &data_type, 70);
            let generate_chunk = |_| {
                let length = rng.choice([0, 1, 9, 65]).unwrap();
                match are_slices {
                    true => first.slice(rng.usize(..5), length),
                    false => generate_array(rng, &data_type, length),
                }
            };
            let mut chunks = Vec::from_iter((0..seed % 4 + 1).map(generate_chunk));
            chunks.push(first.slice(3, 2));
            let chunks = Vec::from_iter(chunks.iter().map(Arc::as_ref));
            let column = concat(&chunks).unwrap();
            let indices = generate_indices(rng, 100, column.len());
            let expected = baseline::take(&column, &indices, None).unwrap();
            let case = format!("seed {seed}, {data_type}");
            assert_same_rows(&take_chunked(&chunks, &indices).expect(&case), &expected, &case);
        }
    }
}

#[test]
fn batches_and_arrays_match_arrow_rs() {
    let rng = &mut Rng::with_seed(1);
    let mut generate_columns = |length| {
        Vec::from_iter(
            list_flat_types().iter().map(|data_type| generate_array(rng, data_type, length)),
        )
    };
    let (batch, longer_columns) = (make_batch(generate_columns(50), 50), generate_columns(90));
    let arrays = [batch.columns(), &longer_columns].concat();
    for length in [0, 1, 100, 100, 100] {
        let indices = generate_indices(rng, length, 50);
        for batch in [&batch, &batch.project(&[]).unwrap()] {
            let expected = baseline::take_record_batch(batch, &indices).unwrap();
            assert_eq!(take_record_batch(batch, &indices).unwrap(), expected);
        }
        let expected = baseline::take_arrays(&arrays, &indices, None).unwrap();
        assert_eq!(take_arrays(&arrays, &indices, None).unwrap(), expected);
    }
    assert!(
        take_arrays(&[arrays[30].clone(), arrays[3].clone()], &Int8Array::from(vec![50]), None)
            .is_err()
    );
}

#[test]
fn index_out_of_range_is_an_error() {
    let rng = &mut Rng::with_seed(2);
    let cases: [(ArrayRef, &str); 3] = [
        (Arc::new(UInt8Array::from(vec![Some(0), None, Some(3)])), "3"),
        (Arc::new(Int32Array::from(vec![None, Some(-1)])), "-1"),
        (Arc::new(UInt64Array::from(vec![1 << 32])), "4294967296"),
    ];
    for data_type in list_types() {
        let values = generate_array(rng, &data_type, 3);
        for (indices, index) in &cases {
            let check_bounds = data_type.is_null();
            let errors = [
                take(&values, indices, check_bounds.then_some(TakeOptions { check_bounds }))
                    .unwrap_err(),
                take(&values, indices, Some(TakeOptions { check_bounds })).unwrap_err(),
                take_chunked(&[&values.slice(0, 1), &values.slice(1, 2)], indices).unwrap_err(),
                take_record_batch(&make_batch(vec![values.clone()], 3), indices).unwrap_err(),
            ];
            for error in errors {
                assert!(
                    error.to_string().ends_with(&format!("index {index} from 3 entries")),
                    "{error}"
                );
            }
        }
    }
}

#[test]
fn null_array_accepts_any_index_without_check_bounds() {
    let nulls: ArrayRef = Arc::new(NullArray::new(2));
    let indices = Int32Array::from(vec![Some(15), None, Some(-1)]);
    let expected = baseline::take(&nulls, &indices, None).unwrap();
    let mut arrays = vec![nulls.clone(), nulls.clone()];
    for options in [None, Some(TakeOptions { check_bounds: false })] {
        assert_eq!(&take(&nulls, &indices, options.clone()).unwrap(), &expected);
        assert_eq!(take_arrays(&arrays, &indices, options).unwrap(), vec![expected.clone(); 2]);
    }
    assert!(take_arrays(&arrays, &indices, Some(TakeOptions { check_bounds: true })).is_err());
    assert!(take(&nulls, &Float32Array::from(vec![0.0]), None).is_err());
    arrays.push(Arc::new(Int32Array::from(vec![1, 2])));
    assert!(take_arrays(&arrays, &indices, None).is_err());
}

#[test]
fn invalid_arguments_are_errors() {
    let (integers, floats) = (Int32Array::from(vec![0]), Float32Array::from(vec![0.0]));
    let get_message = |result: Result<ArrayRef, ArrowError>| result.unwrap_err().to_string();
    let expected = get_message(baseline::take(&integers, &floats, None));
    assert_eq!(get_message(take(&integers, &floats, None)), expected);
    assert!(get_message(take_chunked(&[], &integers)).contains("chunks must not be empty"));
    assert!(
        get_message(take_chunked(&[&integers, &floats], &integers)).contains("chunks[1] (Float32)")
    );

    let batch = RecordBatch::try_from_iter([("a", Arc::new(integers) as _)]).unwrap();
    let error = take_record_batch(&batch, &Int32Array::new_null(1)).unwrap_err();
    assert!(error.to_string().contains("non-nullable"), "{error}");
}

#[test]
fn null_index_needs_a_nullable_descendant_or_a_parent() {
    let fields = UnionFields::from_iter([(0, Arc::new(Field::new("a", DataType::Int32, false)))]);
    let children: Vec<ArrayRef> = vec![Arc::new(Int32Array::from(vec![7, 8]))];
    let union: ArrayRef =
        Arc::new(UnionArray::try_new(fields, vec![0, 0].into(), None, children).unwrap());
    let indices = Int32Array::from(vec![Some(1), None]);
    let expected = baseline::take(&union, &indices, None).unwrap_err().to_string();
    assert_eq!(take(&union, &indices, None).unwrap_err().to_string(), expected);

    let parent = StructArray::try_from(vec![("union", union)]).unwrap();
    let expected = baseline::take(&parent, &indices, None).unwrap();
    assert_same_rows(&take(&parent, &indices, None).unwrap(), &expected, "struct");
}

#[test]
fn null_index_gives_null_items_of_a_fixed_size_list() {
    let item = Arc::new(Field::new_list_field(DataType::Utf8, true));
    let items = StringArray::from(vec![Some("a"), Some("b"), None, Some("d")]);
    let lists = FixedSizeListArray::new(item, 2, Arc::new(items), None);
    let output = take(&lists, &Int8Array::from(vec![None, Some(1)]), None).unwrap();
    let expected = StringArray::from(vec![None, None, None, Some("d")]);
    assert_eq!(**cast::as_fixed_size_list_array(&output).values(), expected);
}

#[test]
fn equal_consecutive_runs_are_merged() {
    let runs = RunArray::<Int16Type>::from_iter(["a", "b", "a"]);
    let output = take(&runs, &Int8Array::from(vec![0, 2, 0, 1]), None).unwrap();
    assert_eq!(cast::as_run_array::<Int16Type>(&output).run_ends().values(), [3, 4]);
}

#[test]
fn overflow_is_an_error() {
    let indices = UInt8Array::from(vec![0; 1 << 15]);
    let runs = RunArray::<Int16Type>::from_iter(["a"]);
    assert!(matches!(take(&runs, &indices, None), Err(ArrowError::RunEndIndexOverflowError)));
    let strings = StringArray::from(vec!["a".repeat(1 << 16)]);
    assert!(matches!(take(&strings, &indices, None), Err(ArrowError::OffsetOverflowError(_))));
    let item = Arc::new(Field::new_list_field(DataType::Null, true));
    let lists = ListArray::new(
        item,
        OffsetBuffer::from_lengths([1 << 16]),
        Arc::new(NullArray::new(1 << 16)),
        None,
    );
    assert!(matches!(take(&lists, &indices, None), Err(ArrowError::OffsetOverflowError(_))));

    let [first, second] = [0, 100].map(|start| {
        let values = Arc::new(Int32Array::from_iter_values(start..start + 100));
        DictionaryArray::<Int8Type>::new((0..100).collect(), values)
    });
    let result = take_chunked(&[&first, &second], &UInt8Array::from_iter_values(0..200));
    assert!(matches!(result, Err(ArrowError::DictionaryKeyOverflowError)), "{result:?}");
}
