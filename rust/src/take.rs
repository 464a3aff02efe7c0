//! Gathers flat columns by checked indices.

use crate::buffers::{PerChunk, append_elements, append_offsets};
use crate::error::{Result, call};
use crate::indices::{convert_to_u32, describe_chunk, describe_offsets};
use crate::{Bits, BitsMut, Indices, Number, Offset, ViewBuffers, sys};

/// Sets the bit of each row whose index and value are both not null, and returns the null count.
/// [`Bits::all_set`] describes a chunk without nulls.
#[inline]
pub fn take_validity<'a>(
    chunks: impl IntoIterator<Item = Bits<'a>>,
    indices: &Indices,
    mut out: BitsMut,
) -> Result<usize> {
    let describe = |bits: Bits| sys::tamis_array {
        validity: bits.raw(),
        ..describe_chunk(sys::TAMIS_FIXED_BINARY, bits.raw().data, bits.len())
    };
    let chunks = PerChunk::from_iter(chunks.into_iter().map(describe));
    let chunks = indices.check_chunks("chunks", &chunks)?;
    let (out, mut null_count) = (out.holding(indices.len())?, 0);
    // SAFETY: `out` has a bit for each index, and the kernel checks each chunk's length.
    call(|error| unsafe {
        sys::tamis_take_validity(chunks, &indices.raw, out, &mut null_count, error)
    })?;
    Ok(null_count as _)
}

/// Writes the bit at each index to `out`. A null index gives a clear bit.
#[inline]
pub fn take_bits<'a>(
    chunks: impl IntoIterator<Item = Bits<'a>>,
    indices: &Indices,
    out: BitsMut,
) -> Result<()> {
    // Unlike tamis_take_bits, this accepts Bits::all_set, and the result is the same.
    take_validity(chunks, indices, out).map(drop)
}

/// Appends the value at each index to `out`. A null index gives zero or any of the values.
#[inline]
pub fn take_values<'a, T: Number + 'a>(
    chunks: impl IntoIterator<Item = &'a [T]>,
    indices: &Indices,
    out: &mut Vec<T>,
) -> Result<()> {
    take_fixed_size(chunks, 1, indices, out)
}

/// Like [`take_values`], for rows of `row_size` values each.
#[inline]
pub fn take_fixed_size<'a, T: Number + 'a>(
    chunks: impl IntoIterator<Item = &'a [T]>,
    row_size: usize,
    indices: &Indices,
    out: &mut Vec<T>,
) -> Result<()> {
    // SAFETY: zero is a value of every Number.
    unsafe { take_zeroable(chunks, row_size, indices, out) }
}

/// # Safety
/// Zero bytes are a value of `T`.
#[inline]
pub(crate) unsafe fn take_zeroable<'a, T: Copy + 'a>(
    chunks: impl IntoIterator<Item = &'a [T]>,
    row_size: usize,
    indices: &Indices,
    out: &mut Vec<T>,
) -> Result<()> {
    if row_size == 0 {
        return Ok(());
    }
    let width = convert_to_u32("the row width", row_size.saturating_mul(size_of::<T>()))?;
    let describe = |chunk: &[T]| sys::tamis_array {
        width,
        ..describe_chunk(sys::TAMIS_FIXED_BINARY, chunk.as_ptr(), chunk.len() / row_size)
    };
    let chunks = PerChunk::from_iter(chunks.into_iter().map(describe));
    let chunks = indices.check_chunks("chunks", &chunks)?;
    // SAFETY: the kernel checks each chunk's length, and writes an input row or zeros for each
    // index.
    unsafe {
        append_elements(out, indices.len().saturating_mul(row_size), |out| {
            call(|error| sys::tamis_take_values(chunks, &indices.raw, out, error))
        })
    }
}

/// Returns the offsets and data of the strings at `indices`. Each chunk is offsets and data.
/// `validity` is the output of [`take_validity`]: a null row becomes empty.
pub fn take_strings<'a, O: Offset + 'a>(
    chunks: impl IntoIterator<Item = (&'a [O], &'a [u8])>,
    indices: &Indices,
    validity: Option<Bits>,
) -> Result<(Vec<O>, Vec<u8>)> {
    let r#type = if size_of::<O>() == 4 { sys::TAMIS_BINARY } else { sys::TAMIS_LARGE_BINARY };
    let describe = |(offsets, data): (&[O], &[u8])| sys::tamis_array {
        bytes: data.as_ptr().cast(),
        byte_count: data.len() as _,
        ..describe_offsets(r#type, offsets)
    };
    let chunks = PerChunk::from_iter(chunks.into_iter().map(describe));
    let chunks = indices.check_chunks("chunks", &chunks)?;
    let validity = indices.check_validity(validity)?;
    let (mut offsets, mut data, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
    let scratch = indices.reserve_scratch(&mut scratch)?;
    // SAFETY: the kernels check each chunk and offset, and fill outputs of these sizes. `bytes`
    // borrows the scratch memory and `offsets`, which outlive it.
    unsafe {
        let bytes = append_offsets(&mut offsets, indices.len(), |out| {
            Indices::initialize(|bytes, error| {
                let indices = &indices.raw;
                sys::tamis_take_string_offsets(
                    chunks, indices, validity, out, scratch, bytes, error,
                )
            })
        })?;
        append_elements(&mut data, bytes.len(), |out| {
            call(|error| sys::tamis_take_string_bytes(chunks, &bytes.raw, out, error))
        })?;
    }
    Ok((offsets, data))
}

/// Appends the views at `indices` to `out`, rewritten for the concatenation of the chunks' lists of
/// data buffers. Each chunk is views and data buffers. `validity` is as in [`take_strings`].
pub fn take_views<'a>(
    chunks: impl IntoIterator<Item = (&'a [u128], &'a ViewBuffers<'a>)>,
    indices: &Indices,
    validity: Option<Bits>,
    out: &mut Vec<u128>,
) -> Result<()> {
    let (mut arrays, mut first_buffers, mut buffer_count) = (Vec::new(), Vec::new(), 0);
    for (views, buffers) in chunks {
        let array = buffers.describe(views.as_ptr(), views.len());
        first_buffers.push(buffer_count as u32);
        buffer_count += array.buffer_count;
        arrays.push(array);
    }
    convert_to_u32("the number of data buffers", buffer_count as _)?;
    let chunks = indices.check_chunks("chunks", &arrays)?;
    let (validity, first_buffers) = (indices.check_validity(validity)?, first_buffers.as_ptr());
    // SAFETY: the kernel checks each chunk and view, and writes a view for each index.
    unsafe {
        append_elements(out, indices.len(), |out| {
            call(|error| {
                sys::tamis_take_views(chunks, &indices.raw, validity, first_buffers, out, error)
            })
        })
    }
}
