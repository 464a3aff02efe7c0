//! Output vectors, offsets and per-chunk arguments of the kernels.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::NonNull;

use crate::{Error, ErrorKind, Integer, Result};

/// A type of Arrow's string and list offsets.
pub trait Offset: Integer {}

impl Offset for i32 {}
impl Offset for i64 {}

/// Returns the address of `count` uninitialized elements after those of `out`. A vector without
/// capacity gets exactly `count`, since arrow-rs reports a buffer's capacity as its size.
#[inline]
pub fn reserve_spare<T>(out: &mut Vec<T>, count: usize) -> Result<*mut c_void> {
    if out.capacity() == 0 {
        *out = allocate_exact(count)?;
    } else {
        out.try_reserve(count)?;
    }
    Ok(out.spare_capacity_mut().as_mut_ptr().cast())
}

/// Like `try_reserve_exact` on an empty vector, but inlined, which matters for a few rows.
#[inline]
pub fn allocate_exact<T>(count: usize) -> Result<Vec<T>> {
    if let Ok(layout) = Layout::array::<T>(count) {
        if layout.size() == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: the size is not 0, and the vector has the layout of its allocation.
        unsafe {
            if let Some(address) = NonNull::new(alloc::alloc(layout)) {
                return Ok(Vec::from_raw_parts(address.cast().as_ptr(), 0, count));
            }
        }
    }
    Err(make_allocation_error(count, size_of::<T>()))
}

#[cold]
fn make_allocation_error(count: usize, size: usize) -> Error {
    Error::new(
        ErrorKind::NoMemory,
        format_args!("cannot allocate {count} elements of {size} bytes"),
    )
}

/// Appends the `count` elements that `write` initializes at the address that it is given.
///
/// # Safety
/// If `write` succeeds, it has initialized all of them with valid values.
#[inline]
pub unsafe fn append_elements<T, R>(
    out: &mut Vec<T>,
    count: usize,
    write: impl FnOnce(*mut c_void) -> Result<R>,
) -> Result<R> {
    let result = write(reserve_spare(out, count)?)?;
    // SAFETY: the elements are within the capacity, and the caller guarantees their values.
    unsafe { out.set_len(out.len() + count) };
    Ok(result)
}

/// Appends the offsets of `row_count` rows. `write` is given the address of their start offset,
/// which is the last element of `out`, or a new one if `out` is empty.
///
/// # Safety
/// If `write` succeeds, it has initialized `row_count + 1` offsets.
#[inline]
pub unsafe fn append_offsets<O: Offset, R>(
    out: &mut Vec<O>,
    row_count: usize,
    write: impl FnOnce(*mut c_void) -> Result<R>,
) -> Result<R> {
    let start = out.len().saturating_sub(1);
    reserve_spare(out, row_count.saturating_add(usize::from(out.is_empty())))?;
    let result = write(out.as_mut_ptr().wrapping_add(start).cast())?;
    // SAFETY: the offsets are within the capacity, and the caller guarantees their values.
    unsafe { out.set_len(start + row_count + 1) };
    Ok(result)
}

/// A value for each chunk of a column. It does not allocate for a single chunk.
pub enum PerChunk<T> {
    Single([T; 1]),
    Multiple(Vec<T>),
}

impl<T> FromIterator<T> for PerChunk<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut values = values.into_iter();
        let Some(first) = values.next() else { return Self::Multiple(Vec::new()) };
        match values.next() {
            None => Self::Single([first]),
            Some(second) => Self::Multiple([first, second].into_iter().chain(values).collect()),
        }
    }
}

impl<T> Deref for PerChunk<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Single(values) => values,
            Self::Multiple(values) => values,
        }
    }
}
