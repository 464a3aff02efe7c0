//! The key table, against a map of the rows' debug strings.

use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_schema::DataType;
use arrow_select::take::take;
use fastrand::Rng;
use tamis::arrow::KeyTable;
use tamis::{Bits, ErrorKind, KeyBatch, KeyColumn, KeyTableOptions, KeyType, NO_GROUP};

use crate::inputs::*;

fn list_values(array: &ArrayRef) -> Vec<String> {
    let values = match array.as_any_dictionary_opt() {
        Some(dictionary) => take(dictionary.values(), dictionary.keys(), None).unwrap(),
        None => array.clone(),
    };
    let format_row = |row| format!("{:?}", values.slice(row, 1)).replace("  -0.0,", "  0.0,");
    (0..values.len()).map(format_row).collect()
}

fn list_keys(columns: &[ArrayRef]) -> Vec<Vec<String>> {
    let columns: Vec<_> = columns.iter().map(list_values).collect();
    (0..columns[0].len())
        .map(|row| columns.iter().map(|values| values[row].clone()).collect())
        .collect()
}

#[test]
fn every_flat_type_groups_like_a_map() {
    for (seed, data_type) in (0..).zip(list_flat_types()) {
        let rng = &mut Rng::with_seed(seed);
        let types = [data_type, DataType::Boolean];
        let mut table = KeyTable::new(&types, Default::default()).unwrap();
        let mut groups = HashMap::new();
        for is_encoded in [false, true, false] {
            let mut batch_types = types.clone();
            if is_encoded {
                batch_types[0] =
                    DataType::Dictionary(DataType::Int16.into(), types[0].clone().into());
            }
            let columns = batch_types.map(|data_type| generate_array(rng, &data_type, 100));
            let mask = generate_mask(rng, 100);
            let expected: Vec<_> = (list_keys(&columns).into_iter().zip(&mask))
                .map(|(key, is_selected)| {
                    let next_id = groups.len() as u32;
                    if is_selected == Some(true) {
                        *groups.entry(key).or_insert(next_id)
                    } else {
                        NO_GROUP
                    }
                })
                .collect();
            let mut ids = Vec::new();
            table.insert(&columns, Some(&mask), &mut ids).unwrap();
            table.lookup(&columns, Some(&mask), &mut ids).unwrap();
            assert_eq!(ids, expected.repeat(2), "{types:?}");
        }

        let mut copy = KeyTable::new(&types, Default::default()).unwrap();
        assert_eq!(copy.merge(&table).unwrap(), Vec::from_iter(0..groups.len() as u32));
        let mut keys = Vec::new();
        for columns in [copy.emit(groups.len() / 2), copy.read_keys(0..copy.group_count())] {
            let columns = columns.unwrap();
            columns.iter().for_each(|array| array.to_data().validate_full().unwrap());
            keys.extend(list_keys(&columns));
        }
        assert_eq!(HashMap::from_iter(keys.into_iter().zip(0..)), groups, "{types:?}");
    }
}

#[test]
fn a_new_dictionary_is_not_taken_for_the_previous_one() {
    let mut table = KeyTable::new(&[DataType::Utf8], Default::default()).unwrap();
    let mut ids = Vec::new();
    for values in [["a", "b"], ["b", "a"], ["c", "b"]] {
        let array: ArrayRef = Arc::new(DictionaryArray::<Int8Type>::from_iter(values));
        for row in 0..2 {
            table.insert(&[array.slice(row, 1)], None, &mut ids).unwrap();
        }
    }
    assert_eq!(ids, [0, 1, 1, 0, 2, 1]);
    let size = table.memory_size();
    table.emit(3).unwrap();
    assert!(table.memory_size() < size / 2);
}

#[test]
fn invalid_arguments_change_nothing() {
    let options = KeyTableOptions { max_group_count: 1, ..Default::default() };
    let mut table = KeyTable::new(&[DataType::Utf8], options).unwrap();
    let strings: ArrayRef = Arc::new(StringArray::from(vec!["a", "b"]));
    let binary: ArrayRef = Arc::new(BinaryArray::from_vec(vec![b"\xFF"]));
    let mut ids = Vec::new();
    let mut insert =
        |array, mask| table.insert(slice::from_ref(array), mask, &mut ids).unwrap_err().kind;
    assert_eq!(insert(&strings, None), ErrorKind::Overflow);
    assert_eq!(insert(&binary, None), ErrorKind::Invalid);
    let short_mask = BooleanArray::from(vec![true]);
    assert_eq!(insert(&strings, Some(&short_mask)), ErrorKind::Invalid);
    let other = KeyTable::new(&[DataType::Binary], options).unwrap();
    assert_eq!(table.merge(&other).unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(table.emit(1).unwrap_err().kind, ErrorKind::OutOfRange);
    assert_eq!((ids.len(), table.group_count()), (0, 0));
    let nested = DataType::new_list(DataType::Int8, true);
    assert_eq!(KeyTable::new(&[nested], options).unwrap_err().kind, ErrorKind::Unsupported);
}

#[test]
fn slices_are_checked_and_hashed_by_value() {
    let strings = KeyColumn::from_strings(&[0_i32, 5, 9], b"tamis");
    let encoded = [KeyColumn::from_dictionary(&[0_u8], &strings)];
    let mut hashes = Vec::new();
    tamis::hash_keys(&KeyBatch::new(&encoded, 1), &mut hashes).unwrap();
    assert_eq!(hashes, [0x4C728D398B39B94D]);

    let mut table = tamis::KeyTable::new(&[KeyType::BINARY], Default::default()).unwrap();
    let error = table.insert(&KeyBatch::new(&[strings], 2), &mut Vec::new()).unwrap_err();
    assert_eq!((error.kind, error.index), (ErrorKind::Invalid, 1));
    assert!(table.insert(&KeyBatch::new(&encoded, 2), &mut Vec::new()).is_err());
    assert!(strings.with_validity(Some(Bits::all_set(1))).is_err());
    assert!(KeyColumn::from_fixed_binary(b"abc", 2, 2).is_err());
}
