//! Columns of keys, as a [`KeyTable`](crate::KeyTable) takes and returns them.

use std::marker::PhantomData;
use std::{mem, ptr, slice};

use crate::buffers::append_elements;
use crate::error::{call, check_len};
use crate::indices::describe_chunk;
use crate::types::rows_of;
use crate::{Bits, Integer, Mask, Number, Offset, Result, ViewBuffers, sys};

/// The type of a key column. A table takes each of the three string layouts for any of them, and
/// returns the one that it was created with.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct KeyType(pub(crate) sys::tamis_key_type);

impl KeyType {
    /// Every value is null.
    pub const NULL: Self = Self::new(sys::TAMIS_NULL, 0);
    /// A bit for each value.
    pub const BOOLEAN: Self = Self::new(sys::TAMIS_BOOLEAN, 0);
    /// Strings or binary with `i32` offsets.
    pub const BINARY: Self = Self::new(sys::TAMIS_BINARY, 0);
    /// Strings or binary with `i64` offsets.
    pub const LARGE_BINARY: Self = Self::new(sys::TAMIS_LARGE_BINARY, 0);
    /// Strings or binary as 16-byte views.
    pub const BINARY_VIEW: Self = Self::new(sys::TAMIS_BINARY_VIEW, 0);

    /// Values of type `T`.
    pub const fn of<T: Number>() -> Self {
        Self::new(T::TYPE, size_of::<T>() as _)
    }

    /// Values of `width` bytes.
    pub const fn of_fixed_binary(width: u32) -> Self {
        Self::new(sys::TAMIS_FIXED_BINARY, width)
    }

    /// `width` is the size of a value for every type of fixed width.
    pub(crate) const fn new(r#type: sys::tamis_type, width: u32) -> Self {
        Self(sys::tamis_key_type { r#type, width })
    }

    /// The size of `count` values, or of their offsets or views.
    pub(crate) fn get_data_size(self, count: usize) -> usize {
        match self.0.r#type {
            sys::TAMIS_BOOLEAN => count.div_ceil(8),
            sys::TAMIS_BINARY => (count + 1) * size_of::<i32>(),
            sys::TAMIS_LARGE_BINARY => (count + 1) * size_of::<i64>(),
            sys::TAMIS_BINARY_VIEW => count * size_of::<u128>(),
            _ => count * self.0.width as usize,
        }
    }
}

/// A borrowed column of keys. Offsets, views and indices are checked when they are read.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct KeyColumn<'a>(pub(crate) sys::tamis_array, PhantomData<&'a [u8]>);

impl<'a> KeyColumn<'a> {
    /// A column of `length` nulls, of type [`KeyType::NULL`].
    pub fn from_nulls(length: usize) -> Self {
        Self(describe_chunk(sys::TAMIS_NULL, ptr::null::<u8>(), length), PhantomData)
    }

    /// Integers, floats or decimals.
    pub fn from_values<T: Number>(values: &'a [T]) -> Self {
        Self(describe_chunk(T::TYPE, values.as_ptr(), values.len()), PhantomData)
    }

    /// A bit for each value.
    pub fn from_booleans(values: Bits<'a>) -> Self {
        let bits = values.raw();
        let array = describe_chunk(sys::TAMIS_BOOLEAN, bits.data, values.len());
        Self(sys::tamis_array { bit_offset: bits.offset, ..array }, PhantomData)
    }

    /// `length` values of `width` bytes.
    pub fn from_fixed_binary(bytes: &'a [u8], width: u32, length: usize) -> Result<Self> {
        Self::from_bytes(KeyType::of_fixed_binary(width), bytes, length)
    }

    /// `key_type` has a fixed width.
    pub(crate) fn from_bytes(key_type: KeyType, bytes: &'a [u8], length: usize) -> Result<Self> {
        let sys::tamis_key_type { r#type, width } = key_type.0;
        check_len("bytes", bytes.len(), length.saturating_mul(width as usize))?;
        let array = describe_chunk(r#type, bytes.as_ptr(), length);
        Ok(Self(sys::tamis_array { width, ..array }, PhantomData))
    }

    /// String `i` is `bytes[offsets[i]..offsets[i + 1]]`.
    pub fn from_strings<O: Offset>(offsets: &'a [O], bytes: &'a [u8]) -> Self {
        let layout = if size_of::<O>() == 4 { sys::TAMIS_BINARY } else { sys::TAMIS_LARGE_BINARY };
        let array = sys::tamis_array {
            bytes: bytes.as_ptr().cast(),
            byte_count: bytes.len() as _,
            ..describe_chunk(layout, offsets.as_ptr(), rows_of(offsets))
        };
        Self(array, PhantomData)
    }

    /// Arrow's string views.
    pub fn from_views(views: &'a [u128], buffers: &'a ViewBuffers<'a>) -> Self {
        Self(buffers.describe(views.as_ptr(), views.len()), PhantomData)
    }

    /// Key `i` is row `indices[i]` of `dictionary`.
    pub fn from_dictionary<I: Integer>(indices: &'a [I], dictionary: &'a Self) -> Self {
        let array = Self::from_values(indices).0;
        Self(sys::tamis_array { dictionary: &dictionary.0, ..array }, PhantomData)
    }

    /// Makes the rows null whose bit is clear.
    pub fn with_validity(mut self, validity: Option<Bits<'a>>) -> Result<Self> {
        self.0.validity = Bits::covering("validity", validity, self.0.length as _)?;
        Ok(self)
    }
}

/// Rows of keys.
#[derive(Clone, Copy, Debug)]
pub struct KeyBatch<'a>(pub(crate) sys::tamis_key_batch, PhantomData<&'a [u8]>);

impl<'a> KeyBatch<'a> {
    /// Each column must have `row_count` rows.
    pub fn new(columns: &'a [KeyColumn<'a>], row_count: usize) -> Self {
        let batch = sys::tamis_key_batch {
            columns: columns.as_ptr().cast(),
            column_count: columns.len() as _,
            length: row_count as _,
            // SAFETY: zero is valid for every field, and is its default.
            ..unsafe { mem::zeroed() }
        };
        Self(batch, PhantomData)
    }

    /// Drops the rows that `mask` does not select.
    pub fn with_mask(mut self, mask: Mask<'a>) -> Result<Self> {
        self.0.mask = mask.covering(self.0.length as _)?;
        Ok(self)
    }

    /// A column that repeats a nonzero version has the same dictionary as in the previous batch,
    /// apart from appended entries. If that is false, its ids are wrong.
    pub fn with_dictionary_versions(mut self, versions: &'a [u64]) -> Result<Self> {
        check_len("versions", versions.len(), self.0.column_count as _)?;
        self.0.dictionary_versions = versions.as_ptr();
        Ok(self)
    }
}

/// Appends the hash of each row, which is the same on every CPU and in every release.
pub fn hash_keys(batch: &KeyBatch, hashes: &mut Vec<u64>) -> Result<()> {
    // SAFETY: the batch borrows its buffers, and success initializes a hash for each row.
    unsafe {
        append_elements(hashes, batch.0.length as _, |out| {
            call(|error| sys::tamis_hash_keys(&batch.0, out.cast(), error))
        })
    }
}

/// One column of unique keys, in Arrow's layout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UniqueKeys {
    pub(crate) data: Vec<u128>,
    pub(crate) data_size: usize,
    /// What the offsets refer to, or buffer 0 of the views.
    pub bytes: Vec<u8>,
    /// A bitmap, unless no key is null.
    pub validity: Option<Vec<u8>>,
}

impl UniqueKeys {
    /// The values or offsets. Bits and fixed binary values are `u8`, and views `i128`.
    pub fn get_values<T: Number>(&self) -> &[T] {
        // SAFETY: `data` has `data_size` bytes and the alignment of any T, which has no invalid value.
        unsafe { slice::from_raw_parts(self.data.as_ptr().cast(), self.data_size / size_of::<T>()) }
    }
}
