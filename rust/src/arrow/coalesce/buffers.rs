//! The growing buffers of an output batch. Each allocates when it is first appended to.

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::arrow::convert::{needed_validity, nulls_of};
use crate::{Bits, BitsMut, Result, Selection};

#[derive(Debug)]
pub struct Values<T> {
    pub data: Vec<T>,
    /// The length of a full batch, or 0 if that varies.
    fixed_capacity: usize,
    next_capacity: usize,
}

impl<T> Values<T> {
    pub fn new(fixed_capacity: usize) -> Self {
        Self { data: Vec::new(), fixed_capacity, next_capacity: fixed_capacity }
    }

    /// Returns the vector to append to.
    #[inline]
    pub fn reserve(&mut self) -> Result<&mut Vec<T>> {
        if self.data.capacity() == 0 {
            self.data.try_reserve_exact(self.next_capacity)?;
        }
        Ok(&mut self.data)
    }

    pub fn finish(&mut self) -> Vec<T> {
        if self.fixed_capacity == 0 {
            // Growth would copy the rows again, so expect the next batch to resemble this one.
            self.next_capacity = self.data.len() + self.data.len() / 8;
        }
        std::mem::take(&mut self.data)
    }

    pub fn get_size(&self) -> usize {
        self.data.capacity() * size_of::<T>()
    }
}

/// Every bit after the last one written is set, so a column without nulls costs nothing.
#[derive(Debug)]
pub struct Bitmap {
    bytes: Values<u8>,
    length: usize,
}

impl Bitmap {
    pub fn new(capacity: usize) -> Self {
        Self { bytes: Values::new(capacity.div_ceil(8)), length: 0 }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn append_bits(&mut self, bits: Bits, selection: &Selection) -> Result<()> {
        let (bytes, end) = (self.bytes.reserve()?, self.length + selection.count());
        bytes.try_reserve(end.div_ceil(8) - bytes.len())?;
        bytes.resize(end.div_ceil(8), u8::MAX);
        crate::select_bits(selection, bits, BitsMut::new(bytes, self.length)?)?;
        self.length = end;
        Ok(())
    }

    #[inline]
    pub fn append_validity(&mut self, array: &dyn Array, selection: &Selection) -> Result<()> {
        match needed_validity(array) {
            Some(validity) => self.append_bits(validity, selection)?,
            None => self.length += selection.count(),
        }
        Ok(())
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = length;
        self.bytes.data.truncate(length.div_ceil(8));
        if let Some(partial_byte) = self.bytes.data.get_mut(length / 8) {
            *partial_byte |= u8::MAX << (length % 8);
        }
    }

    pub fn finish_bits(&mut self) -> BooleanBuffer {
        let length = std::mem::take(&mut self.length);
        self.bytes.data.resize(length.div_ceil(8), u8::MAX);
        BooleanBuffer::new(self.bytes.finish().into(), 0, length)
    }

    pub fn finish_nulls(&mut self) -> Option<NullBuffer> {
        if self.bytes.data.is_empty() {
            self.length = 0;
            return None;
        }
        nulls_of(self.finish_bits())
    }

    pub fn get_size(&self) -> usize {
        self.bytes.get_size()
    }
}
