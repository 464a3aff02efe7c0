//! Concatenation. That of arrow-rs can panic if a child's offsets overflow, and can copy a list
//! view's child many times, so layouts with such offsets are concatenated by a take.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, ArrayRef, DictionaryArray, PrimitiveArray, downcast_integer};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{ArrowError, DataType, UnionMode};

use super::arrays::{Rows, get_lengths};
use crate::arrow::filter::Items;
use crate::arrow::layouts::{Result, is_same_dictionary};
use crate::{ChildChunks, Indices};

/// `arrays` is not empty.
pub fn concat(arrays: &[&dyn Array]) -> Result<ArrayRef> {
    let data_type = arrays[0].data_type();
    // arrow-rs returns a single array as it is, and reports data types that differ.
    if arrays.len() == 1
        || !has_child_offsets(data_type)
        || arrays.iter().any(|array| array.data_type() != data_type)
    {
        return arrow_select::concat::concat(arrays);
    }
    let get_dictionary = |index: usize| arrays[index].as_any_dictionary().values();
    if let DataType::Dictionary(key_type, _) = data_type
        && !(1..arrays.len())
            .all(|index| is_same_dictionary(get_dictionary(0), get_dictionary(index)))
    {
        macro_rules! concat_with_keys {
            ($type:ty) => {
                concat_dictionaries::<$type>(arrays)
            };
        }
        return downcast_integer! {
            key_type.as_ref() => (concat_with_keys),
            _ => unreachable!("the key type ({key_type}) of a dictionary is an integer"),
        };
    }
    take_all_rows(arrays)
}

fn has_child_offsets(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        List(_) | Map(..) | ListView(_) | LargeListView(_) | Union(_, UnionMode::Dense) => true,
        LargeList(child) | FixedSizeList(child, _) | RunEndEncoded(_, child) => {
            has_child_offsets(child.data_type())
        }
        Struct(fields) => fields.iter().any(|field| has_child_offsets(field.data_type())),
        Union(fields, _) => fields.iter().any(|(_, field)| has_child_offsets(field.data_type())),
        Dictionary(_, values) => has_child_offsets(values),
        _ => false,
    }
}

/// Treats each array as the items of one list, which needs no index for each row.
fn take_all_rows(arrays: &[&dyn Array]) -> Result<ArrayRef> {
    let offsets = Vec::from_iter(arrays.iter().map(|array| [0, array.len() as i64]));
    let (lists, list_counts) = (Vec::from_iter(0..arrays.len() as u64), vec![1; arrays.len()]);
    let (scratch, out_offsets) = (&mut Vec::new(), &mut Vec::new());
    let lists = Indices::new_chunked(&lists, None, &list_counts, scratch)?;
    let child = ChildChunks { lengths: &get_lengths(arrays), scratch: &mut Vec::new() };
    let offsets = offsets.iter().map(|offsets| &offsets[..]);
    let indices = crate::take_lists(offsets, child, &lists, None, out_offsets)?;
    Rows::new(indices, Items::Copied).take(arrays)
}

/// Concatenates the dictionaries without merging equal values.
fn concat_dictionaries<K: ArrowDictionaryKeyType>(arrays: &[&dyn Array]) -> Result<ArrayRef> {
    let (mut keys, mut dictionaries, mut start) = (Vec::new(), Vec::new(), 0);
    for array in arrays.iter().map(|array| array.as_dictionary::<K>()) {
        let rebase_key = |key: K::Native| {
            K::Native::from_usize(start + key.as_usize())
                .ok_or(ArrowError::DictionaryKeyOverflowError)
        };
        for key in array.keys() {
            keys.push(key.map(rebase_key).transpose()?);
        }
        dictionaries.push(array.values().as_ref());
        start += array.values().len();
    }
    let keys = PrimitiveArray::<K>::from_iter(keys);
    Ok(Arc::new(DictionaryArray::try_new(keys, concat(&dictionaries)?)?))
}
