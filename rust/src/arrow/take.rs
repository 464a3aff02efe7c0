//! The interface of arrow-rs's take, and take from a chunked column.

mod arrays;
pub(super) mod concat;
mod dictionaries;
mod list_views;
mod runs;

use std::fmt::Display;
use std::sync::Arc;

use arrow_array::types::ArrowPrimitiveType;
use arrow_array::{
    Array, ArrayRef, NullArray, PrimitiveArray, RecordBatch, RecordBatchOptions,
    downcast_integer_array,
};
use arrow_schema::ArrowError;
pub use arrow_select::take::TakeOptions;

use self::arrays::Rows;
use super::convert::needed_validity;
use super::filter::Items;
use super::layouts::{Result, map_columns};
use crate::{ErrorKind, Indices, Integer};

/// The rows of `values` at `indices`, which are integers. A null index gives a null row.
///
/// An index that is out of range is an error whatever `options` says, except that a `Null` array
/// accepts any index unless `check_bounds` is set. The output shares dictionaries, view data and
/// the items of list views with `values`.
pub fn take(
    values: &dyn Array,
    indices: &dyn Array,
    options: Option<TakeOptions>,
) -> Result<ArrayRef> {
    if accepts_any_index(values, indices, options.as_ref()) {
        return Ok(Arc::new(NullArray::new(indices.len())));
    }
    check_indices(indices, &[values.len()], &mut Vec::new())?.take(&[values])
}

/// Like [`take`], on each array.
pub fn take_arrays(
    arrays: &[ArrayRef],
    indices: &dyn Array,
    options: Option<TakeOptions>,
) -> Result<Vec<ArrayRef>> {
    let mut outputs = Vec::with_capacity(arrays.len());
    for arrays in arrays.chunk_by(|first, second| first.len() == second.len()) {
        if arrays.iter().all(|array| accepts_any_index(array, indices, options.as_ref())) {
            outputs.extend(arrays.iter().map(|_| Arc::new(NullArray::new(indices.len())) as _));
            continue;
        }
        let (lengths, scratch) = ([arrays[0].len()], &mut Vec::new());
        let rows = check_indices(indices, &lengths, scratch)?;
        for array in arrays {
            outputs.push(rows.take(&[array.as_ref()])?);
        }
    }
    Ok(outputs)
}

/// The same as [`take_arrays`].
///
/// # Safety
/// arrow-rs requires every index to be in range. This crate checks them, as [`take`] does.
pub unsafe fn take_arrays_unchecked(
    arrays: &[ArrayRef],
    indices: &dyn Array,
) -> Result<Vec<ArrayRef>> {
    take_arrays(arrays, indices, None)
}

/// Like [`take`] with `check_bounds`, on each column. A null index is an error if a column is not
/// nullable.
pub fn take_record_batch(record_batch: &RecordBatch, indices: &dyn Array) -> Result<RecordBatch> {
    let (lengths, scratch) = ([record_batch.num_rows()], &mut Vec::new());
    let rows = check_indices(indices, &lengths, scratch)?;
    let columns = map_columns(record_batch.columns(), |column| rows.take(&[column]))?;
    if indices.null_count() != 0 {
        let options = RecordBatchOptions::new().with_row_count(Some(indices.len()));
        return RecordBatch::try_new_with_options(record_batch.schema(), columns, &options);
    }
    // SAFETY: each column has its input's type and a row for each index, and gains no null.
    Ok(unsafe { RecordBatch::new_unchecked(record_batch.schema(), columns, indices.len()) })
}

/// Like [`take`] with `check_bounds` on the concatenation of `chunks`, which it makes only if that
/// is small. There must be at least one chunk, and all must have one data type.
///
/// The items of list views are copied, unless there is one chunk. If that would exceed the length
/// of their children, each distinct child is kept once instead. Dictionaries that differ are
/// merged, which is an error if the key type cannot index the result.
pub fn take_chunked(chunks: &[&dyn Array], indices: &dyn Array) -> Result<ArrayRef> {
    let Some(data_type) = chunks.first().map(|chunk| chunk.data_type()) else {
        return Err(ArrowError::InvalidArgumentError("chunks must not be empty".into()));
    };
    if let Some(index) = chunks.iter().position(|chunk| chunk.data_type() != data_type) {
        return Err(ArrowError::InvalidArgumentError(format!(
            "the data type of chunks[{index}] ({}) must equal that of chunks[0] ({data_type})",
            chunks[index].data_type()
        )));
    }
    let lengths = Vec::from_iter(chunks.iter().map(|chunk| chunk.len()));
    check_indices(indices, &lengths, &mut Vec::new())?.take(chunks)
}

/// arrow-rs reads no index for a `Null` array, unless `options.check_bounds` is set.
fn accepts_any_index(
    values: &dyn Array,
    indices: &dyn Array,
    options: Option<&TakeOptions>,
) -> bool {
    values.data_type().is_null()
        && indices.data_type().is_integer()
        && !options.is_some_and(|options| options.check_bounds)
}

fn check_indices<'a>(
    indices: &'a dyn Array,
    chunk_lengths: &'a [usize],
    scratch: &'a mut Vec<u8>,
) -> Result<Rows<'a>> {
    downcast_integer_array! {
        indices => check_integers(indices, chunk_lengths, scratch),
        other => Err(ArrowError::InvalidArgumentError(format!(
            "Take only supported for integers, got {other:?}"
        ))),
    }
}

#[inline]
fn check_integers<'a, I: ArrowPrimitiveType<Native: Integer + Display>>(
    array: &'a PrimitiveArray<I>,
    chunk_lengths: &'a [usize],
    scratch: &'a mut Vec<u8>,
) -> Result<Rows<'a>> {
    let (values, validity) = (array.values(), needed_validity(array));
    let (result, items) = match *chunk_lengths {
        [row_count] => (Indices::new(values, validity, row_count), Items::Shared),
        _ => (Indices::new_chunked(values, validity, chunk_lengths, scratch), Items::Copied),
    };
    match result {
        Ok(indices) => Ok(Rows { indices, index_nulls: array.nulls(), items }),
        // Callers of arrow-rs match on this text.
        Err(error) if error.kind == ErrorKind::OutOfRange => {
            Err(ArrowError::ComputeError(format!(
                "Array index out of bounds, cannot get item at index {} from {} entries",
                values[error.index],
                chunk_lengths.iter().sum::<usize>()
            )))
        }
        Err(error) => Err(error.into()),
    }
}
