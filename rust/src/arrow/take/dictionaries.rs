//! Takes from dictionary arrays, whose chunks may have different dictionaries.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, ArrayRef, DictionaryArray, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, NullBuffer};

use super::arrays::{Take, get_lengths};
use super::concat::concat;
use crate::arrow::layouts::{Result, is_same_dictionary};
use crate::{Bits, ChildChunks, Integer};

pub fn take_dictionaries<K: ArrowDictionaryKeyType<Native: Integer>>(
    take: Take,
) -> Result<ArrayRef> {
    let dictionary = take.chunks[0].as_dictionary::<K>().values();
    let mut dictionaries = take.map_chunks(DictionaryArray::<K>::values);
    let nulls = take.take_nulls()?;
    let (keys, dictionary) = if dictionaries.all(|other| is_same_dictionary(other, dictionary)) {
        (take.take_values(take.map_chunks(get_keys::<K>))?, dictionary.clone())
    } else {
        take_and_merge::<K>(take, nulls.as_ref())?
    };
    let keys = PrimitiveArray::<K>::new(keys.into(), nulls);
    // SAFETY: each key is null, or refers to the same value as in the input.
    Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, dictionary) }))
}

fn get_keys<K: ArrowDictionaryKeyType>(array: &DictionaryArray<K>) -> &[K::Native] {
    array.keys().values()
}

/// Returns keys into the merged dictionary, and that dictionary. The cost depends on the indices
/// and the dictionaries, but not on the chunks' row count.
fn take_and_merge<K: ArrowDictionaryKeyType<Native: Integer>>(
    take: Take,
    nulls: Option<&NullBuffer>,
) -> Result<(Vec<K::Native>, ArrayRef)> {
    // Concatenating arrays that have each key once gives each key's mapping to the merged values.
    let list_entries = |chunk: &DictionaryArray<K>| {
        let keys = (0..chunk.values().len()).map_while(K::Native::from_usize);
        DictionaryArray::<K>::new(PrimitiveArray::from_iter_values(keys), chunk.values().clone())
    };
    let entries = Vec::from_iter(take.map_chunks(list_entries));
    let entries = Vec::from_iter(entries.iter().map(|entries| entries as &dyn Array));
    let (merged, lengths) = (concat(&entries)?, get_lengths(&entries));
    let merged = merged.as_dictionary::<K>();

    let child = ChildChunks { lengths: &lengths, scratch: &mut Vec::new() };
    let (chunks, validity) = (take.map_chunks(get_keys::<K>), nulls.map(Bits::from));
    let indices = crate::take_dictionary_indices(chunks, child, &take.rows.indices, validity)?;
    let (mut mappings, mut keys) = (get_keys(merged), Vec::new());
    let mappings = lengths.iter().filter_map(|&length| mappings.split_off(..length));
    crate::take_values(mappings, &indices, &mut keys)?;
    Ok((keys, merged.values().clone()))
}
