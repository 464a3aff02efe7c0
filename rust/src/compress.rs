use std::ffi::c_void;
use std::ptr;

use crate::error::{Result, call};
use crate::types::rows_of;
use crate::{Bits, BitsMut, Integer, Mask, Number, sys};

/// The bits of `value` where `mask` is set, moved together to the low end.
#[inline]
pub fn compress_word(value: u64, mask: u64) -> u64 {
    sys::tamis_compress_word(value, mask)
}

/// The low bits of `value`, spread to where `mask` is set.
#[inline]
pub fn expand_word(value: u64, mask: u64) -> u64 {
    sys::tamis_expand_word(value, mask)
}

/// Writes the kept bits of `values` to `out`, and returns how many there are.
pub fn compress_bits<'a>(
    values: Bits,
    mask: impl Into<Mask<'a>>,
    mut out: BitsMut,
) -> Result<usize> {
    let (len, capacity, mut kept) = (values.len() as _, out.capacity() as _, 0);
    let mask = mask.into().covering(values.len())?;
    // SAFETY: the inputs have one length, and the kernel checks the capacity.
    call(|error| unsafe {
        sys::tamis_compress_bits(values.raw(), mask, len, out.raw(), capacity, &mut kept, error)
    })?;
    Ok(kept as _)
}

/// Appends the kept values to `out`, and returns how many there are.
pub fn compress_values<'a, T: Copy>(
    values: &[T],
    mask: impl Into<Mask<'a>>,
    out: &mut Vec<T>,
) -> Result<usize> {
    let mask = mask.into();
    let raw_mask = mask.covering(values.len())?;
    let (from, width, len) = (values.as_ptr().cast(), size_of::<T>() as _, values.len() as _);
    make_room(out, mask)?;
    // SAFETY: the inputs have one length, and the kernel checks the capacity.
    unsafe {
        append(out, |to, capacity, kept, error| {
            sys::tamis_compress_values(from, width, raw_mask, len, to, capacity, kept, error)
        })
    }
}

/// Filters `values` in place.
pub fn retain<'a, T: Copy>(values: &mut Vec<T>, mask: impl Into<Mask<'a>>) -> Result<()> {
    let mask = mask.into().covering(values.len())?;
    let (width, len, mut kept) = (size_of::<T>() as _, values.len() as _, 0);
    let data = values.as_mut_ptr().cast();
    // SAFETY: the inputs have one length, and the output may equal the values.
    call(|error| unsafe {
        sys::tamis_compress_values(data, width, mask, len, data, len, &mut kept, error)
    })?;
    values.truncate(kept as _);
    Ok(())
}

/// What [`compress_column`] kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kept {
    /// All the rows that were kept.
    pub rows: usize,
    /// Those of them that are null.
    pub nulls: usize,
}

/// Appends the kept values to `out`, and writes their validity to `out_validity`.
pub fn compress_column<'a, T: Copy>(
    values: &[T],
    validity: Bits,
    mask: impl Into<Mask<'a>>,
    out: &mut Vec<T>,
    mut out_validity: BitsMut,
) -> Result<Kept> {
    let mask = mask.into();
    let raw_mask = mask.covering(values.len())?;
    let validity = Bits::covering("the validity", Some(validity), values.len())?;
    let (from, width, len) = (values.as_ptr().cast(), size_of::<T>() as _, values.len() as _);
    let (room, to_bits) = (out_validity.capacity() as _, out_validity.raw());
    let mut kept = sys::tamis_kept { rows: 0, nulls: 0 };
    make_room(out, mask)?;
    // SAFETY: the inputs have one length, and the kernel checks the smaller capacity.
    let rows = unsafe {
        append(out, |to, capacity, rows, error| {
            let capacity = capacity.min(room);
            let status = sys::tamis_compress_column(
                from, width, validity, raw_mask, len, to, to_bits, capacity, &mut kept, error,
            );
            *rows = kept.rows;
            status
        })
    }?;
    Ok(Kept { rows, nulls: kept.nulls as _ })
}

/// Appends `base + i` for each kept row `i`, and returns how many there are. Row numbers are
/// unsigned, of 16 to 64 bits.
pub fn mask_to_rows<'a, R: Integer>(
    mask: impl Into<Mask<'a>>,
    base: u64,
    out: &mut Vec<R>,
) -> Result<usize> {
    let mask = mask.into();
    let (raw_mask, len) = (mask.covering(mask.len())?, mask.len() as _);
    make_room(out, mask)?;
    // SAFETY: the kernel checks the capacity.
    unsafe {
        append(out, |to, capacity, kept, error| {
            sys::tamis_mask_to_rows(raw_mask, len, base, R::TYPE, to, capacity, kept, error)
        })
    }
}

/// The offsets and data of the kept strings. Row `i` is `data[offsets[i]..offsets[i + 1]]`, and
/// offsets have 32 or 64 bits.
pub fn compress_strings<'a, O: Integer>(
    offsets: &[O],
    data: &[u8],
    mask: impl Into<Mask<'a>>,
) -> Result<(Vec<O>, Vec<u8>)> {
    let (mask, len) = (mask.into().covering(rows_of(offsets))?, rows_of(offsets) as _);
    let strings = sys::tamis_strings {
        offset_type: O::TYPE,
        offsets: offsets.as_ptr().cast(),
        data: data.as_ptr().cast(),
        data_size: data.len() as _,
    };
    let mut size = sys::tamis_strings_size { rows: 0, bytes: 0 };
    // SAFETY: the inputs have one length, and the kernel checks the offsets.
    call(|error| unsafe {
        sys::tamis_compress_strings_size(strings, mask, len, &mut size, error)
    })?;

    let (mut out_offsets, mut out_data) = (Vec::<O>::new(), Vec::<u8>::new());
    out_offsets.try_reserve_exact(size.rows as usize + 1)?;
    out_data.try_reserve_exact(size.bytes as _)?;
    out_offsets.push(O::default());
    let (to, to_data) = (out_offsets.as_mut_ptr().cast(), out_data.as_mut_ptr().cast());
    // SAFETY: the outputs have room for `size`, and a call that succeeds fills all of that.
    unsafe {
        let kept = ptr::null_mut();
        call(|error| {
            sys::tamis_compress_strings(strings, mask, len, to, to_data, size, kept, error)
        })?;
        out_offsets.set_len(size.rows as usize + 1);
        out_data.set_len(size.bytes as _);
    }
    Ok((out_offsets, out_data))
}

/// Writes a bit for each of `mask`: the next of `values` where it is set, and zero elsewhere.
/// Returns how many values were used.
pub fn expand_bits(values: Bits, mask: Bits, mut out: BitsMut) -> Result<usize> {
    let (available, len, mut used) = (values.len() as _, mask.len() as _, 0);
    let out = out.holding(mask.len())?;
    // SAFETY: the output has the mask's length, and the kernel checks how many values there are.
    call(|error| unsafe {
        sys::tamis_expand_bits(values.raw(), available, mask.raw(), len, out, &mut used, error)
    })?;
    Ok(used as _)
}

/// Appends a row for each bit of `mask`: the next of `values` where it is set, and zero elsewhere.
/// Returns how many values were used.
pub fn expand_values<T: Number>(values: &[T], mask: Bits, out: &mut Vec<T>) -> Result<usize> {
    let (from, width, available) = (values.as_ptr().cast(), size_of::<T>() as _, values.len() as _);
    let (len, mut used) = (mask.len() as _, 0);
    out.try_reserve(mask.len())?;
    // SAFETY: there is room for every row, and zero is a value of every Number.
    unsafe {
        append(out, |to, _, rows, error| {
            *rows = len;
            sys::tamis_expand_values(from, width, available, mask.raw(), len, to, &mut used, error)
        })
    }?;
    Ok(used as _)
}

/// Counts only if it must, so that a vector that is used again costs no second pass.
fn make_room<T>(out: &mut Vec<T>, mask: Mask) -> Result<()> {
    if out.capacity() - out.len() < mask.len() {
        out.try_reserve(mask.count())?;
    }
    Ok(())
}

/// Lets `kernel` write into the spare capacity of `out`, and returns how many rows that added.
///
/// # Safety
/// Given a place and its capacity, a `kernel` that succeeds has written as many rows as it reports.
unsafe fn append<T>(
    out: &mut Vec<T>,
    kernel: impl FnOnce(*mut c_void, u64, &mut u64, *mut sys::tamis_error) -> i32,
) -> Result<usize> {
    let (spare, mut rows) = (out.spare_capacity_mut(), 0);
    call(|error| kernel(spare.as_mut_ptr().cast(), spare.len() as _, &mut rows, error))?;
    // SAFETY: the caller promises that these rows are written.
    unsafe { out.set_len(out.len() + rows as usize) };
    Ok(rows as _)
}
