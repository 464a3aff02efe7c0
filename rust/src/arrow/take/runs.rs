//! Takes from run-end encoded arrays.

use std::sync::Arc;

use arrow_array::types::RunEndIndexType;
use arrow_array::{ArrayRef, RunArray};
use arrow_buffer::{BooleanBuffer, RunEndBuffer};
use arrow_schema::{ArrowError, FieldRef, SortOptions};

use super::arrays::{Rows, Take, get_lengths};
use crate::arrow::filter::{Items, select_array};
use crate::arrow::layouts::{Result, convert_run_end_error};
use crate::buffers::PerChunk;
use crate::{Bits, ChildChunks, Integer, Selection};

pub fn take_runs<R: RunEndIndexType<Native: Integer>>(
    take: Take,
    field: &FieldRef,
) -> Result<ArrayRef> {
    let Rows { indices, items, .. } = take.rows;
    if indices.null_count() != 0 && !field.is_nullable() {
        return Err(ArrowError::ComputeError(
            "Cannot take null indices from a RunEndEncoded array with a non-nullable values field"
                .into(),
        ));
    }
    let runs = || take.map_chunks(RunArray::<R>::run_ends);
    let first_rows = PerChunk::from_iter(runs().map(RunEndBuffer::offset));
    let values =
        PerChunk::from_iter(take.map_chunks(|chunk: &RunArray<R>| chunk.values().as_ref()));
    let child = ChildChunks { lengths: &get_lengths(&values), scratch: &mut Vec::new() };
    let mut ends = Vec::new();
    let value_indices = crate::take_run_ends(
        runs().map(RunEndBuffer::values),
        &first_rows,
        child,
        indices,
        &mut ends,
    )
    .map_err(convert_run_end_error)?;
    let values = Rows::new(value_indices, *items).take(&values)?;
    let (ends, values) = merge_equal_runs(&ends, values)?;
    // SAFETY: the ends ascend to the number of indices, and there is a value for each.
    Ok(Arc::new(unsafe {
        let ends = RunEndBuffer::new_unchecked(ends.into(), 0, indices.len());
        RunArray::<R>::new_unchecked(take.chunks[0].data_type().clone(), ends, values)
    }))
}

/// Merges consecutive runs of equal values, as arrow-rs does. Equality of values of any type is
/// arrow-rs's to define, so this calls its comparator once for each run.
fn merge_equal_runs<E: Copy>(ends: &[E], values: ArrayRef) -> Result<(Vec<E>, ArrayRef)> {
    let compare = arrow_cmp::make_comparator(&values, &values, SortOptions::default())?;
    let is_last_of_value = |run| run + 1 == ends.len() || compare(run, run + 1).is_ne();
    let mask = BooleanBuffer::collect_bool(ends.len(), is_last_of_value);
    let (selection, mut merged_ends) = (Selection::new(Bits::from(&mask)), Vec::new());
    crate::select_values(&selection, ends, &mut merged_ends)?;
    if merged_ends.len() == ends.len() {
        return Ok((merged_ends, values));
    }
    Ok((merged_ends, select_array(&values, &selection, Items::Shared)?))
}
