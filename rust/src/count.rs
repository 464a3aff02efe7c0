use crate::error::{Result, call, check_len};
use crate::types::rows_of;
use crate::{Bits, BitsMut, Integer, sys};

/// The number of set bits.
#[inline]
pub fn count(bits: Bits) -> usize {
    // SAFETY: a Bits lies within its bytes.
    unsafe { sys::tamis_count(bits.raw(), bits.len() as _) as _ }
}

/// The number of positions that are set in both.
#[inline]
pub fn count_and(a: Bits, b: Bits) -> Result<usize> {
    check_len("the second bitmap", b.len(), a.len())?;
    // SAFETY: both have this length.
    Ok(unsafe { sys::tamis_count_and(a.raw(), b.raw(), a.len() as _) as _ })
}

/// Writes `a` AND `b` to `out`, and returns its count.
#[inline]
pub fn and(a: Bits, b: Bits, mut out: BitsMut) -> Result<usize> {
    check_len("the second bitmap", b.len(), a.len())?;
    let out = out.holding(a.len())?;
    // SAFETY: all three have this length.
    Ok(unsafe { sys::tamis_and(a.raw(), b.raw(), a.len() as _, out) as _ })
}

/// Whether any bit is set.
#[inline]
pub fn any(bits: Bits) -> bool {
    // SAFETY: a Bits lies within its bytes.
    unsafe { sys::tamis_any(bits.raw(), bits.len() as _) }
}

/// Whether every bit is set.
#[inline]
pub fn all(bits: Bits) -> bool {
    // SAFETY: a Bits lies within its bytes.
    unsafe { sys::tamis_all(bits.raw(), bits.len() as _) }
}

/// The count of each segment `offsets[i]..offsets[i + 1]`. Offsets have 32 or 64 bits.
pub fn count_segments<O: Integer>(bits: Bits, offsets: &[O]) -> Result<Vec<O>> {
    let segments = rows_of(offsets);
    let mut counts = vec![O::default(); segments];
    let (from, to) = (offsets.as_ptr().cast(), counts.as_mut_ptr().cast());
    // SAFETY: the kernel checks the offsets, and there is room for a count per segment.
    call(|error| unsafe {
        let len = bits.len() as _;
        sys::tamis_count_segments(bits.raw(), len, O::TYPE, from, segments as _, to, error)
    })?;
    Ok(counts)
}

/// The offsets, from 0, that lists have once their items are filtered by `bits`.
pub fn filter_offsets<O: Integer>(bits: Bits, offsets: &[O]) -> Result<Vec<O>> {
    let segments = rows_of(offsets);
    let mut out = vec![O::default(); segments + 1];
    let (from, to) = (offsets.as_ptr().cast(), out.as_mut_ptr().cast());
    // SAFETY: the kernel checks the offsets, and there is room for one more than the segments.
    call(|error| unsafe {
        let len = bits.len() as _;
        sys::tamis_filter_offsets(bits.raw(), len, O::TYPE, from, segments as _, to, error)
    })?;
    Ok(out)
}
