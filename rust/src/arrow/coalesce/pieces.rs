//! Builders that keep filtered arrays and concatenate them, which copies twice.

use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, ArrayRef, DictionaryArray, new_empty_array};
use arrow_schema::DataType;
use arrow_select::dictionary::garbage_collect_dictionary;

use super::builders::{Builder, Source, make_builder};
use crate::arrow::filter::{Items, select_array};
use crate::arrow::layouts::{Result, is_same_dictionary};
use crate::arrow::take::concat::concat;

pub struct Pieces {
    data_type: DataType,
    /// Consecutive nonempty arrays, by their first row.
    arrays: BTreeMap<usize, ArrayRef>,
    length: usize,
}

impl Pieces {
    pub fn new(data_type: &DataType) -> Self {
        Self { data_type: data_type.clone(), arrays: BTreeMap::new(), length: 0 }
    }

    fn push(&mut self, array: ArrayRef) {
        if !array.is_empty() {
            let start = self.length;
            self.length += array.len();
            self.arrays.insert(start, array);
        }
    }

    /// Returns the first row of the piece that contains `row`, and that piece.
    fn find_piece(&self, row: usize) -> (usize, &ArrayRef) {
        let (&start, array) =
            self.arrays.range(..=row).next_back().expect("a piece starts at row 0");
        (start, array)
    }

    /// Makes `row` the first of a piece, unless it is the row count.
    fn split_piece(&mut self, row: usize) {
        let (start, array) = self.find_piece(row);
        let head_length = row - start;
        if (1..array.len()).contains(&head_length) {
            let head = array.slice(0, head_length);
            let tail = array.slice(head_length, array.len() - head_length);
            self.arrays.extend([(start, head), (row, tail)]);
        }
    }

    /// Replaces the pieces of `rows` with the result of `concat_pieces`, if there are several.
    fn merge_with(
        &mut self,
        rows: Range<usize>,
        concat_pieces: fn(&[ArrayRef]) -> Result<ArrayRef>,
    ) -> Result<()> {
        if rows.is_empty() || self.find_piece(rows.end - 1).0 <= rows.start {
            return Ok(());
        }
        self.split_piece(rows.start);
        self.split_piece(rows.end);
        let pieces = self.arrays.range(rows.clone()).map(|(_, array)| array.clone());
        let merged = concat_pieces(&Vec::from_iter(pieces))?;
        self.arrays.extract_if(rows.clone(), |_, _| true).for_each(drop);
        self.arrays.insert(rows.start, merged);
        Ok(())
    }
}

impl Builder for Pieces {
    fn append(&mut self, source: Source) -> Result<()> {
        self.push(select_array(source.array, source.selection, Items::CopiedIfShort)?);
        Ok(())
    }

    fn truncate(&mut self, length: usize) {
        while self.length > length
            && let Some((_, last)) = self.arrays.pop_last()
        {
            self.length -= last.len();
            self.push(last.slice(0, length.saturating_sub(self.length)));
        }
    }

    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()> {
        self.merge_with(rows, concat_arrays)
    }

    fn finish(&mut self) -> ArrayRef {
        self.length = 0;
        self.arrays.pop_last().map_or_else(|| new_empty_array(&self.data_type), |(_, array)| array)
    }

    fn finish_ranges(&mut self, ranges: &[Range<usize>]) -> Vec<ArrayRef> {
        let slice_piece = |rows: &Range<usize>| {
            if rows.is_empty() {
                return new_empty_array(&self.data_type);
            }
            let (start, array) = self.find_piece(rows.start);
            array.slice(rows.start - start, rows.len())
        };
        let arrays = ranges.iter().map(slice_piece).collect();
        self.truncate(0);
        arrays
    }

    fn get_size(&self) -> usize {
        let get_entry_size =
            |array: &ArrayRef| array.get_array_memory_size() + size_of::<(usize, ArrayRef)>();
        self.arrays.values().map(get_entry_size).sum()
    }
}

/// Appends keys in one copy while the dictionary stays the same, and starts a piece when it
/// changes.
pub struct Dictionaries<K> {
    pieces: Pieces,
    keys: Box<dyn Builder>,
    dictionary: Option<ArrayRef>,
    key_type: PhantomData<fn(K)>,
}

impl<K: ArrowDictionaryKeyType> Dictionaries<K> {
    pub fn new(data_type: &DataType) -> Self {
        let (pieces, keys) = (Pieces::new(data_type), make_builder(&K::DATA_TYPE, 0));
        Self { pieces, keys, dictionary: None, key_type: PhantomData }
    }

    fn finish_piece(&mut self) {
        if let Some(dictionary) = self.dictionary.take() {
            let keys = self.keys.finish().as_primitive::<K>().clone();
            // SAFETY: each key is unchanged, and refers to the same dictionary.
            self.pieces.push(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, dictionary) }));
        }
    }
}

impl<K: ArrowDictionaryKeyType> Builder for Dictionaries<K> {
    fn append(&mut self, source: Source) -> Result<()> {
        let array = source.array.as_dictionary::<K>();
        if !self
            .dictionary
            .as_ref()
            .is_some_and(|values| is_same_dictionary(values, array.values()))
        {
            self.finish_piece();
            self.dictionary = Some(array.values().clone());
        }
        self.keys.append(Source { array: array.keys(), ..source })
    }

    fn truncate(&mut self, length: usize) {
        self.keys.truncate(length.saturating_sub(self.pieces.length));
        self.pieces.truncate(length);
    }

    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()> {
        self.finish_piece();
        self.pieces.merge_with(rows, concat_dictionaries::<K>)
    }

    fn finish_ranges(&mut self, ranges: &[Range<usize>]) -> Vec<ArrayRef> {
        self.pieces.finish_ranges(ranges)
    }

    fn finish(&mut self) -> ArrayRef {
        self.pieces.finish()
    }

    fn get_size(&self) -> usize {
        let dictionary_size =
            self.dictionary.as_ref().map_or(0, |values| values.get_array_memory_size());
        self.pieces.get_size() + self.keys.get_size() + dictionary_size
    }
}

fn concat_arrays(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    concat(&Vec::from_iter(arrays.iter().map(Arc::as_ref)))
}

/// Keeps only the values that a row refers to, and those of a repeated dictionary only once.
fn concat_dictionaries<K: ArrowDictionaryKeyType>(pieces: &[ArrayRef]) -> Result<ArrayRef> {
    // The indices of the pieces that have each dictionary.
    let (mut groups, mut group_by_address) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, piece) in pieces.iter().enumerate() {
        let address = Arc::as_ptr(piece.as_dictionary::<K>().values()).addr();
        let group = *group_by_address.entry(address).or_insert(groups.len());
        groups.resize_with(group_by_address.len(), Vec::new);
        groups[group].push(index);
    }
    let compact_group = |group: &Vec<usize>| -> Result<ArrayRef> {
        let rows = concat(&Vec::from_iter(group.iter().map(|&index| pieces[index].as_ref())))?;
        Ok(Arc::new(garbage_collect_dictionary(rows.as_dictionary::<K>())?))
    };
    let merged = concat_arrays(&groups.iter().map(compact_group).collect::<Result<Vec<_>>>()?)?;
    if groups.len() == pieces.len() {
        return Ok(merged);
    }
    let (mut reordered, mut first_row) = (pieces.to_vec(), 0);
    for index in groups.concat() {
        reordered[index] = merged.slice(first_row, pieces[index].len());
        first_row += pieces[index].len();
    }
    concat_arrays(&reordered)
}
