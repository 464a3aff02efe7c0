//! The data buffers of string views. A long string has more than 12 bytes, and is in one of them.

use std::ffi::c_void;
use std::marker::PhantomData;

use crate::error::{Result, call};
use crate::indices::describe_chunk;
use crate::{Bits, sys};

/// The data buffers that views refer to.
#[derive(Debug, Default)]
pub struct ViewBuffers<'a> {
    addresses: Vec<*const c_void>,
    sizes: Vec<i64>,
    borrowed: PhantomData<&'a [u8]>,
}

impl<'a> FromIterator<&'a [u8]> for ViewBuffers<'a> {
    fn from_iter<I: IntoIterator<Item = &'a [u8]>>(buffers: I) -> Self {
        ViewBuffers::default().replace(buffers)
    }
}

// SAFETY: it only refers to memory that it borrows immutably.
unsafe impl Send for ViewBuffers<'_> {}
// SAFETY: likewise.
unsafe impl Sync for ViewBuffers<'_> {}

impl ViewBuffers<'_> {
    /// Lists other buffers, and reuses the capacity.
    pub fn replace<'a>(self, buffers: impl IntoIterator<Item = &'a [u8]>) -> ViewBuffers<'a> {
        let mut lists = (self.addresses, self.sizes);
        lists.0.clear();
        lists.1.clear();
        lists.extend(
            buffers.into_iter().map(|buffer| (buffer.as_ptr().cast(), buffer.len() as i64)),
        );
        ViewBuffers { addresses: lists.0, sizes: lists.1, borrowed: PhantomData }
    }

    /// The heap memory of the list itself, in bytes.
    pub fn get_size(&self) -> usize {
        self.addresses.capacity() * size_of::<usize>() + self.sizes.capacity() * size_of::<i64>()
    }

    pub(crate) fn describe(&self, views: *const u128, length: usize) -> sys::tamis_array {
        sys::tamis_array {
            buffers: self.addresses.as_ptr(),
            buffer_sizes: self.sizes.as_ptr(),
            buffer_count: self.sizes.len() as _,
            ..describe_chunk(sys::TAMIS_BINARY_VIEW, views, length)
        }
    }
}

/// The total size of the long strings that are not null.
pub fn views_get_byte_count(views: &[u128], validity: Option<Bits>) -> Result<usize> {
    let validity = Bits::covering("validity", validity, views.len())?;
    // SAFETY: the inputs have one length.
    Ok(
        unsafe {
            sys::tamis_views_get_byte_count(views.as_ptr().cast(), validity, views.len() as _)
        } as _,
    )
}

/// Checks that each view that is not null lies within its data buffer.
pub fn views_check(views: &[u128], validity: Option<Bits>, buffers: &ViewBuffers) -> Result<()> {
    let validity = Bits::covering("validity", validity, views.len())?;
    let array = sys::tamis_array { validity, ..buffers.describe(views.as_ptr(), views.len()) };
    // SAFETY: the descriptor's pointers have its lengths.
    call(|error| unsafe { sys::tamis_views_check(&array, error) })
}

/// Adds `first_buffer` to the buffer index of each long view.
pub fn views_rebase(views: &mut [u128], first_buffer: u32) {
    let (length, views) = (views.len() as _, views.as_mut_ptr().cast());
    // SAFETY: the output may equal the input.
    unsafe { sys::tamis_views_rebase(views, length, first_buffer, views) }
}

/// Appends the long strings to `out`, until one does not fit its capacity or 2^31 - 1 bytes, and
/// returns the number of rows done. It rewrites their views for the buffer index `out_index`.
pub fn views_compact(
    views: &mut [u128],
    validity: Option<Bits>,
    buffers: &ViewBuffers,
    out: &mut Vec<u8>,
    out_index: u32,
) -> Result<usize> {
    let validity = Bits::covering("validity", validity, views.len())?;
    let (length, views, mut row_count) = (views.len(), views.as_mut_ptr(), 0);
    let array = sys::tamis_array { validity, ..buffers.describe(views, length) };
    let mut buffer = sys::tamis_view_buffer {
        data: out.as_mut_ptr().cast(),
        capacity: out.capacity() as _,
        size: out.len() as _,
        index: out_index,
    };
    // SAFETY: the kernel checks each view, and initializes the first `size` bytes of the buffer,
    // also for the rows that it has done before a failure.
    unsafe {
        let result = call(|error| {
            sys::tamis_views_compact(&array, &mut buffer, views.cast(), &mut row_count, error)
        });
        out.set_len(buffer.size as _);
        result.map(|()| row_count as _)
    }
}
