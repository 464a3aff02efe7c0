//! Gathers the buffers of nested columns. Each function returns the indices with which to take the
//! child, whose chunk `i` has `child_lengths[i]` rows.

use std::ffi::c_void;

use crate::buffers::{PerChunk, append_elements, append_offsets, reserve_spare};
use crate::error::{Result, call, check_len};
use crate::indices::{describe_integers, describe_offsets};
use crate::{Bits, Indices, Integer, Offset, sys};

/// The child of a nested column, as the functions that return its indices need it.
#[derive(Debug)]
pub struct ChildChunks<'a> {
    /// The row count of each chunk.
    pub lengths: &'a [usize],
    /// Holds the child's indices. Its capacity is reused.
    pub scratch: &'a mut Vec<u8>,
}

impl ChildChunks<'_> {
    #[inline]
    fn into_raw(self, indices: &Indices) -> Result<(*const u64, *mut c_void)> {
        let lengths = indices.check_chunks("child.lengths", self.lengths)?;
        Ok((lengths.cast(), indices.reserve_scratch(self.scratch)?))
    }
}

/// Replaces `out_offsets` with the offsets of the lists at `indices`, and returns the indices of
/// their items. `validity` is the output of [`take_validity`](crate::take_validity): a null list
/// becomes empty.
pub fn take_lists<'a, 'b, O: Offset + 'b>(
    offsets: impl IntoIterator<Item = &'b [O]>,
    child: ChildChunks<'a>,
    indices: &Indices<'a>,
    validity: Option<Bits>,
    out_offsets: &'a mut Vec<O>,
) -> Result<Indices<'a>> {
    let offsets = offsets.into_iter().map(|offsets| describe_offsets(O::TYPE, offsets));
    let offsets = PerChunk::from_iter(offsets);
    let offsets = indices.check_chunks("offsets", &offsets)?;
    let (validity, (lengths, scratch)) =
        (indices.check_validity(validity)?, child.into_raw(indices)?);
    out_offsets.clear();
    // SAFETY: the kernel checks each chunk and offset. All that the result refers to stays
    // borrowed.
    unsafe {
        append_offsets(out_offsets, indices.len(), |out| {
            Indices::initialize(|child, error| {
                let indices = &indices.raw;
                sys::tamis_take_lists(
                    offsets, lengths, indices, validity, out, scratch, child, error,
                )
            })
        })
    }
}

/// Like [`take_lists`], for list views, which it makes contiguous. `out_offsets` gets one more
/// element than there are indices, and the sizes are appended to `out_sizes`.
pub fn take_list_views<'a, 'b, O: Offset + 'b>(
    offsets: impl IntoIterator<Item = &'b [O]>,
    sizes: impl IntoIterator<Item = &'b [O]>,
    child: ChildChunks<'a>,
    indices: &Indices<'a>,
    validity: Option<Bits>,
    out_offsets: &'a mut Vec<O>,
    out_sizes: &mut Vec<O>,
) -> Result<Indices<'a>> {
    let (offsets, sizes) = (describe_integers(offsets), describe_integers(sizes));
    let offsets = indices.check_chunks("offsets", &offsets)?;
    let sizes = indices.check_chunks("sizes", &sizes)?;
    let (validity, (lengths, scratch)) =
        (indices.check_validity(validity)?, child.into_raw(indices)?);
    out_offsets.clear();
    // SAFETY: as in take_lists.
    unsafe {
        append_offsets(out_offsets, indices.len(), |out_offsets| {
            append_elements(out_sizes, indices.len(), |out_sizes| {
                Indices::initialize(|child, error| {
                    sys::tamis_take_list_views(
                        offsets,
                        sizes,
                        lengths,
                        &indices.raw,
                        validity,
                        out_offsets,
                        out_sizes,
                        scratch,
                        child,
                        error,
                    )
                })
            })
        })
    }
}

/// Returns the indices of the items of lists of `list_size` items each. A null index gives the
/// items of the first list, but if every index is null, so is every item.
pub fn take_fixed_size_lists<'a>(
    list_size: usize,
    child: ChildChunks<'a>,
    indices: &Indices<'a>,
) -> Result<Indices<'a>> {
    let (lengths, scratch) = child.into_raw(indices)?;
    // SAFETY: the kernel checks each chunk's length. All that the result refers to stays borrowed.
    unsafe {
        Indices::initialize(|child, error| {
            let (list_size, indices) = (list_size as _, &indices.raw);
            sys::tamis_take_fixed_size_lists(list_size, lengths, indices, scratch, child, error)
        })
    }
}

/// Appends the type ids of a union at `indices` to `out`. A null index gives `null_type_id`.
pub fn take_type_ids<'a>(
    type_ids: impl IntoIterator<Item = &'a [i8]>,
    indices: &Indices,
    null_type_id: i8,
    out: &mut Vec<i8>,
) -> Result<()> {
    let type_ids = describe_integers(type_ids);
    let type_ids = indices.check_chunks("type_ids", &type_ids)?;
    // SAFETY: the kernel checks each chunk's length, and writes a type id for each index.
    unsafe {
        append_elements(out, indices.len(), |out| {
            call(|error| {
                sys::tamis_take_type_ids(type_ids, &indices.raw, null_type_id, out.cast(), error)
            })
        })
    }
}

/// Returns the indices of the child `type_id` of a dense union, given the output of
/// [`take_type_ids`]. In `out_offsets`, it writes the rows that have this type id.
pub fn take_union_child<'a, 'b>(
    offsets: impl IntoIterator<Item = &'b [i32]>,
    child: ChildChunks<'a>,
    indices: &Indices<'a>,
    taken_type_ids: &[i8],
    type_id: i8,
    out_offsets: &'a mut [i32],
) -> Result<Indices<'a>> {
    check_len("taken_type_ids", taken_type_ids.len(), indices.len())?;
    check_len("out_offsets", out_offsets.len(), indices.len())?;
    let offsets = describe_integers(offsets);
    let offsets = indices.check_chunks("offsets", &offsets)?;
    let (lengths, scratch) = child.into_raw(indices)?;
    let (type_ids, out) = (taken_type_ids.as_ptr(), out_offsets.as_mut_ptr().cast());
    // SAFETY: as in take_lists.
    unsafe {
        Indices::initialize(|child, error| {
            sys::tamis_take_union_child(
                offsets,
                lengths,
                &indices.raw,
                type_ids,
                type_id,
                out,
                scratch,
                child,
                error,
            )
        })
    }
}

/// Returns the keys of dictionary arrays at `indices`, as indices into the chunks' dictionaries.
/// `validity` is as in [`take_lists`].
pub fn take_dictionary_indices<'a, 'b, K: Integer + 'b>(
    keys: impl IntoIterator<Item = &'b [K]>,
    child: ChildChunks<'a>,
    indices: &Indices<'a>,
    validity: Option<Bits<'a>>,
) -> Result<Indices<'a>> {
    let keys = describe_integers(keys);
    let keys = indices.check_chunks("keys", &keys)?;
    let (validity, (lengths, scratch)) =
        (indices.check_validity(validity)?, child.into_raw(indices)?);
    // SAFETY: the kernel checks each chunk and key. All that the result refers to stays borrowed.
    unsafe {
        Indices::initialize(|child, error| {
            sys::tamis_take_dictionary_indices(
                keys,
                lengths,
                &indices.raw,
                validity,
                scratch,
                child,
                error,
            )
        })
    }
}

/// Appends the run ends of the rows at `indices` to `out_run_ends`, and returns the indices of
/// their values. Chunk `i` is a slice that starts at logical row `first_rows[i]`.
pub fn take_run_ends<'a, 'b, R: Integer + 'b>(
    run_ends: impl IntoIterator<Item = &'b [R]>,
    first_rows: &[usize],
    child: ChildChunks<'a>,
    indices: &Indices<'a>,
    out_run_ends: &'a mut Vec<R>,
) -> Result<Indices<'a>> {
    let arrays = describe_integers(run_ends);
    let run_ends = indices.check_chunks("run_ends", &arrays)?;
    let first_rows = indices.check_chunks("first_rows", first_rows)?.cast();
    for (array, &length) in arrays.iter().zip(child.lengths) {
        check_len("a chunk of run_ends", array.length as _, length)?;
    }
    let (lengths, scratch) = child.into_raw(indices)?;
    let out = reserve_spare(out_run_ends, indices.len())?;
    // SAFETY: as in take_lists. The kernel writes a run end for each index of the child.
    unsafe {
        let child = Indices::initialize(|child, error| {
            sys::tamis_take_run_ends(
                run_ends,
                first_rows,
                lengths,
                &indices.raw,
                out,
                scratch,
                child,
                error,
            )
        })?;
        out_run_ends.set_len(out_run_ends.len() + child.len());
        Ok(child)
    }
}
