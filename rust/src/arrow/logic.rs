//! Three-valued logic on boolean arrays, with the names of `arrow::compute`.

use arrow_array::{Array, BooleanArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::convert::nulls_of;
use crate::buffers::allocate_exact;
use crate::compare::ABSENT_BITS;
use crate::logic::MaskFunction;
use crate::{Bits, Mask, Result, sys};

/// Allocates a bitmap of `length` bits.
///
/// # Safety
/// If `write` succeeds, it has written `length` bits.
#[inline(always)]
pub(super) unsafe fn create_bits(
    length: usize,
    write: impl FnOnce(sys::tamis_mutable_bits) -> Result<()>,
) -> Result<BooleanBuffer> {
    let mut words = allocate_exact::<u64>(length.div_ceil(64))?;
    // The kernels preserve the bits after the last row.
    words.spare_capacity_mut().last_mut().map(|word| word.write(0));
    write(sys::tamis_mutable_bits { data: words.as_mut_ptr().cast(), offset: 0 })?;
    // SAFETY: the last word was zeroed, and the caller guarantees the others.
    unsafe { words.set_len(length.div_ceil(64)) };
    Ok(BooleanBuffer::new(Buffer::from_vec(words), 0, length))
}

/// Allocates the bits of `length` rows, and their validity if `is_nullable`.
///
/// # Safety
/// If `write` succeeds, it has written `length` bits to each bitmap that is not null.
#[inline]
pub(super) unsafe fn create_mask(
    length: usize,
    is_nullable: bool,
    write: impl FnOnce(sys::tamis_mutable_mask) -> Result<()>,
) -> Result<(BooleanBuffer, Option<NullBuffer>)> {
    let mut nulls = None;
    // SAFETY: the caller guarantees both bitmaps.
    let bits = unsafe {
        create_bits(length, |bits| {
            if !is_nullable {
                return write(sys::tamis_mutable_mask { bits, validity: ABSENT_BITS });
            }
            let validity =
                create_bits(length, |validity| write(sys::tamis_mutable_mask { bits, validity }))?;
            nulls = nulls_of(validity);
            Ok(())
        })
    }?;
    Ok((bits, nulls))
}

fn combine_arrays(function: MaskFunction, a: Mask, b: &BooleanArray) -> Result<BooleanArray> {
    let length = a.len();
    let is_nullable = b.null_count() != 0 || !a.covering(length)?.validity.data.is_null();
    let (a, b) = (a.covering(length)?, Mask::from(b).covering(length)?);
    // SAFETY: the inputs have this length, and the function writes both outputs.
    let (bits, nulls) = unsafe {
        create_mask(length, is_nullable, |out| {
            function(a, b, length as _, out);
            Ok(())
        })
    }?;
    Ok(BooleanArray::new(bits, nulls))
}

/// False AND null is false.
pub fn and_kleene(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray> {
    combine_arrays(sys::tamis_mask_and, left.into(), right)
}

/// True OR null is true.
pub fn or_kleene(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray> {
    combine_arrays(sys::tamis_mask_or, left.into(), right)
}

/// `left` AND NOT `right`.
pub fn and_not_kleene(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray> {
    combine_arrays(sys::tamis_mask_and_not, left.into(), right)
}

/// NOT null is null.
pub fn not(array: &BooleanArray) -> Result<BooleanArray> {
    combine_arrays(sys::tamis_mask_and_not, Bits::all_set(array.len()).into(), array)
}
