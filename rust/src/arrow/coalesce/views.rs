//! Appends string views. As in arrow-rs, the output shares a source's data buffers if the push uses
//! at least half of their capacity, and otherwise copies the long strings.

use std::marker::PhantomData;
use std::mem;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{ArrayRef, GenericByteViewArray};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;

use super::buffers::Values;
use super::builders::{Buffers, Source};
use crate::ViewBuffers;
use crate::arrow::layouts::Result;
use crate::indices::convert_to_u32;

// Each block of copied strings has twice the capacity of the previous one, within these limits.
const MIN_BLOCK_SIZE: usize = 8 << 10;
const MAX_BLOCK_SIZE: usize = 1 << 20;

pub struct Views<T> {
    views: Values<u128>,
    buffers: Vec<Buffer>,
    /// The buffer that follows `buffers`, and receives copied strings.
    block: Vec<u8>,
    next_block_size: usize,
    /// Empty between appends, and kept for its capacity.
    sources: ViewBuffers<'static>,
    view_type: PhantomData<fn(T)>,
}

impl<T> Views<T> {
    pub fn new(capacity: usize) -> Self {
        Self {
            views: Values::new(capacity),
            buffers: Vec::new(),
            block: Vec::new(),
            next_block_size: MIN_BLOCK_SIZE,
            sources: ViewBuffers::default(),
            view_type: PhantomData,
        }
    }

    fn finish_block(&mut self) {
        let block = mem::take(&mut self.block);
        if !block.is_empty() {
            self.buffers.push(block.into());
        }
    }

    fn get_next_buffer_index(&self) -> crate::Result<u32> {
        convert_to_u32("the number of data buffers", self.buffers.len())
    }

    fn share_buffers(&mut self, first_row: usize, buffers: &[Buffer]) -> crate::Result<()> {
        self.finish_block();
        let first_buffer = self.get_next_buffer_index()?;
        self.buffers.extend_from_slice(buffers);
        self.get_next_buffer_index()?;
        if first_buffer != 0 {
            crate::views_rebase(&mut self.views.data[first_row..], first_buffer);
        }
        Ok(())
    }

    fn copy_strings(
        &mut self,
        mut row: usize,
        mut byte_count: usize,
        buffers: &ViewBuffers,
    ) -> crate::Result<()> {
        loop {
            let (index, previous_size) = (self.get_next_buffer_index()?, self.block.len());
            row += crate::views_compact(
                &mut self.views.data[row..],
                None,
                buffers,
                &mut self.block,
                index,
            )?;
            if row == self.views.data.len() {
                return Ok(());
            }
            byte_count -= self.block.len() - previous_size;
            self.finish_block();
            let size = self.next_block_size.max(byte_count.min(MAX_BLOCK_SIZE).next_power_of_two());
            self.next_block_size = MAX_BLOCK_SIZE.min(2 * size);
            self.block.try_reserve_exact(byte_count.clamp(size, i32::MAX as _))?;
        }
    }
}

impl<T: ByteViewType> Buffers for Views<T> {
    fn append(&mut self, source: Source) -> Result<()> {
        let (array, first_row) = (source.array.as_byte_view::<T>(), self.views.data.len());
        crate::select_values(source.selection, array.views(), self.views.reserve()?)?;
        let buffers = array.data_buffers();
        if buffers.is_empty() {
            return Ok(());
        }
        // Null rows count too, since arrow-rs requires their views to be valid.
        let byte_count = crate::views_get_byte_count(&self.views.data[first_row..], None)?;
        if byte_count == 0 {
            return Ok(());
        }
        let mut allowed_capacity = Some((2.0 * byte_count as f64 / source.fraction) as usize);
        let is_dense = buffers.iter().all(|buffer| {
            allowed_capacity =
                allowed_capacity.and_then(|size| size.checked_sub(buffer.capacity()));
            allowed_capacity.is_some()
        });
        if is_dense {
            return Ok(self.share_buffers(first_row, buffers)?);
        }
        let sources = mem::take(&mut self.sources).replace(buffers.iter().map(Buffer::as_slice));
        self.copy_strings(first_row, byte_count, &sources)?;
        self.sources = sources.replace([]);
        Ok(())
    }

    fn truncate(&mut self, length: usize) {
        self.views.data.truncate(length);
    }

    unsafe fn finish(&mut self, _: &DataType, nulls: Option<NullBuffer>, _: usize) -> ArrayRef {
        self.finish_block();
        self.next_block_size = MIN_BLOCK_SIZE;
        let (views, buffers) = (self.views.finish().into(), self.buffers.drain(..).collect());
        // SAFETY: each view refers to the same bytes as in its source, or to a copy of them.
        Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views, buffers, nulls) })
    }

    fn get_size(&self) -> usize {
        self.buffers.iter().map(Buffer::capacity).sum::<usize>()
            + self.buffers.capacity() * size_of::<Buffer>()
            + self.block.capacity()
            + self.sources.get_size()
            + self.views.get_size()
    }
}
