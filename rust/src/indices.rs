//! Checked row indices, and the descriptors of the chunks that they refer to.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use crate::buffers::{PerChunk, reserve_spare};
use crate::error::{Error, ErrorKind, Result, call, check_len};
use crate::types::{raw_values, rows_of};
use crate::{Bits, Integer, sys};

/// Row indices that have been checked once, for any number of columns.
///
/// Each `take_` function accepts a column as its chunks, which must have the lengths for which the
/// indices were checked: a single one after [`Indices::new`].
#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    pub(crate) raw: sys::tamis_indices,
    borrowed: PhantomData<&'a [u8]>,
}

// SAFETY: it reads memory that it borrows immutably, and writes only to scratch memory that it
// borrows exclusively, under an atomic lock.
unsafe impl Send for Indices<'_> {}
// SAFETY: likewise.
unsafe impl Sync for Indices<'_> {}

impl<'a> Indices<'a> {
    /// Checks indices into a column of `row_count` rows. A null index may have any value. The
    /// error's `index` is the position of the first one that is out of range.
    #[inline]
    pub fn new<I: Integer>(
        indices: &'a [I],
        validity: Option<Bits<'a>>,
        row_count: usize,
    ) -> Result<Self> {
        let values = raw_values(indices, Bits::covering("validity", validity, indices.len())?);
        // SAFETY: the inputs have one length, and stay borrowed.
        unsafe {
            Self::initialize(|out, error| {
                sys::tamis_indices_init(out, values, indices.len() as _, row_count as _, error)
            })
        }
    }

    /// Like [`Indices::new`], for indices that count rows from the start of the first chunk. The
    /// capacity of `scratch` is reused.
    pub fn new_chunked<I: Integer>(
        indices: &'a [I],
        validity: Option<Bits<'a>>,
        chunk_lengths: &'a [usize],
        scratch: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let values = raw_values(indices, Bits::covering("validity", validity, indices.len())?);
        let (length, chunk_count) = (indices.len() as _, chunk_lengths.len() as _);
        let scratch = reserve_scratch(scratch, length, chunk_count)?;
        let lengths = chunk_lengths.as_ptr().cast();
        // SAFETY: the inputs have one length, and they and the scratch memory stay borrowed.
        unsafe {
            Self::initialize(|out, error| {
                sys::tamis_indices_init_chunked(
                    out,
                    values,
                    length,
                    lengths,
                    chunk_count,
                    scratch,
                    error,
                )
            })
        }
    }

    /// The same indices, with each null replaced by the column's first row.
    pub fn fill_nulls(&self, scratch: &'a mut Vec<u8>) -> Result<Self> {
        let scratch = self.reserve_scratch(scratch)?;
        // SAFETY: the scratch memory has the required size, and stays borrowed.
        unsafe {
            Self::initialize(|out, error| {
                sys::tamis_indices_fill_nulls(&self.raw, scratch, out, error)
            })
        }
    }

    /// The number of indices, which is the row count of each output.
    #[inline]
    pub fn len(&self) -> usize {
        self.raw.length as _
    }

    /// Whether there are no indices.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of null indices.
    #[inline]
    pub fn null_count(&self) -> usize {
        self.raw.null_count as _
    }

    /// # Safety
    /// If `kernel` succeeds, it has initialized its first argument, which is valid during `'a`.
    #[inline]
    pub(crate) unsafe fn initialize(
        kernel: impl FnOnce(*mut sys::tamis_indices, *mut sys::tamis_error) -> sys::tamis_status,
    ) -> Result<Self> {
        let mut raw = MaybeUninit::uninit();
        call(|error| kernel(raw.as_mut_ptr(), error))?;
        // SAFETY: the caller guarantees it.
        Ok(Self { raw: unsafe { raw.assume_init() }, borrowed: PhantomData })
    }

    #[inline]
    pub(crate) fn reserve_scratch(&self, scratch: &mut Vec<u8>) -> Result<*mut c_void> {
        reserve_scratch(scratch, self.raw.length, self.raw.chunk_count)
    }

    /// Checks that the argument called `name` has an element for each chunk.
    #[inline]
    pub(crate) fn check_chunks<T>(&self, name: &str, elements: &[T]) -> Result<*const T> {
        check_len(name, elements.len(), self.raw.chunk_count as _)?;
        Ok(elements.as_ptr())
    }

    /// Checks that `validity` is absent, or has a bit for each index.
    #[inline]
    pub(crate) fn check_validity(&self, validity: Option<Bits>) -> Result<sys::tamis_bits> {
        Bits::covering("validity", validity, self.len())
    }
}

#[inline]
fn reserve_scratch(scratch: &mut Vec<u8>, length: u64, chunk_count: u64) -> Result<*mut c_void> {
    // The child of a list may have more rows than any memory, and then the size would wrap.
    let size = if length >> 56 == 0 {
        sys::tamis_take_scratch_size(length, chunk_count)
    } else {
        u64::MAX
    };
    scratch.clear();
    reserve_spare(scratch, size as _)
}

#[inline]
pub fn describe_chunk<T>(
    r#type: sys::tamis_type,
    data: *const T,
    length: usize,
) -> sys::tamis_array {
    // SAFETY: zero is valid for every field, and is its default.
    sys::tamis_array { r#type, length: length as _, data: data.cast(), ..unsafe { mem::zeroed() } }
}

#[inline]
pub fn describe_integers<'a, I: Integer + 'a>(
    chunks: impl IntoIterator<Item = &'a [I]>,
) -> PerChunk<sys::tamis_array> {
    chunks.into_iter().map(|chunk| describe_chunk(I::TYPE, chunk.as_ptr(), chunk.len())).collect()
}

/// Describes the rows that `offsets` delimits.
#[inline]
pub fn describe_offsets<O>(r#type: sys::tamis_type, offsets: &[O]) -> sys::tamis_array {
    static ZERO: i64 = 0;
    let data = if offsets.is_empty() { (&raw const ZERO).cast() } else { offsets.as_ptr() };
    describe_chunk(r#type, data, rows_of(offsets))
}

#[inline]
pub fn convert_to_u32(name: &str, value: usize) -> Result<u32> {
    u32::try_from(value).map_err(|_| {
        Error::new(ErrorKind::Unsupported, format_args!("{name} ({value}) exceeds 2^32 - 1"))
    })
}
