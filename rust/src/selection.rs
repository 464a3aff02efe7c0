//! Prepared selections, and the kernels that apply them to flat columns.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use crate::buffers::{append_elements, append_offsets, reserve_spare};
use crate::error::{Error, ErrorKind, Result, call};
use crate::types::rows_of;
use crate::{Bits, BitsMut, Mask, Offset, sys};

/// Rows `begin` to `end - 1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub struct RowRange {
    pub begin: usize,
    pub end: usize,
}

/// A set of rows that is analysed once and applied to any number of columns. A column may be longer
/// than [`Selection::row_count`]: its remaining rows are not selected.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    pub(crate) raw: sys::tamis_selection,
    borrowed: PhantomData<&'a [u8]>,
}

// SAFETY: it only reads memory that it borrows immutably.
unsafe impl Send for Selection<'_> {}
// SAFETY: likewise.
unsafe impl Sync for Selection<'_> {}

impl<'a> Selection<'a> {
    /// Selects the rows of a mask, and counts them.
    #[inline]
    pub fn new(mask: impl Into<Mask<'a>>) -> Self {
        let mask = mask.into();
        let raw_mask = mask.covering(mask.len()).expect("a mask covers its own length");
        let mut raw = MaybeUninit::uninit();
        // SAFETY: the mask has this length, and the kernel initializes the selection.
        unsafe {
            sys::tamis_selection_init(raw.as_mut_ptr(), raw_mask, mask.len() as _);
            Self::from_raw(raw.assume_init())
        }
    }

    /// Selects `ranges` of `row_count` rows, in their order. They may be empty, overlap and repeat.
    pub fn from_ranges(ranges: &'a [RowRange], row_count: usize) -> Result<Self> {
        let (mut raw, count) = (MaybeUninit::uninit(), ranges.len() as _);
        // SAFETY: RowRange has the layout of tamis_range, and the kernel checks each one.
        unsafe {
            let (out, ranges) = (raw.as_mut_ptr(), ranges.as_ptr().cast());
            call(|error| {
                sys::tamis_selection_init_ranges(out, ranges, count, row_count as _, error)
            })?;
            Ok(Self::from_raw(raw.assume_init()))
        }
    }

    /// # Safety
    /// A kernel has initialized `raw`, and what it borrows is unchanged during `'a`.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: sys::tamis_selection) -> Self {
        Self { raw, borrowed: PhantomData }
    }

    /// The number of selected rows.
    #[inline]
    pub fn count(&self) -> usize {
        self.raw.count as _
    }

    /// The number of rows from which they are selected.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.raw.length as _
    }

    /// The selected rows, if they are known to be one ascending range.
    #[inline]
    pub fn as_range(&self) -> Option<Range<usize>> {
        self.raw.is_contiguous.then_some(self.raw.bounds.begin as _..self.raw.bounds.end as _)
    }

    /// Builds an index in the capacity of `memory`, if that makes later calls faster. It pays from
    /// the second buffer, and takes at most 4 bytes for each selected row.
    #[inline]
    pub fn build_index(&mut self, memory: &'a mut Vec<u8>) {
        // SAFETY: the selection is valid.
        let size = unsafe { sys::tamis_selection_get_index_size(&self.raw) };
        memory.clear();
        // The index is optional, so a failed allocation is not an error.
        if size != 0
            && let Ok(address) = reserve_spare(memory, size as _)
        {
            // SAFETY: `memory` has this capacity, and stays borrowed.
            unsafe { sys::tamis_selection_build_index(&mut self.raw, address, size) };
        }
    }

    /// Calls `function` with this selection and a temporary index, which is on the stack if it is
    /// small: for a few rows, an allocation would cost more than the index saves.
    #[inline]
    pub fn with_index<R>(&self, function: impl FnOnce(&Selection) -> R) -> R {
        let (mut stack, mut heap) = ([MaybeUninit::<u8>::uninit(); 2560], Vec::new());
        let mut indexed = *self;
        // SAFETY: `stack` has this size and outlives `indexed`. The kernel ignores too small a
        // size.
        unsafe {
            let (address, size) = (stack.as_mut_ptr().cast(), stack.len() as _);
            sys::tamis_selection_build_index(&mut indexed.raw, address, size);
        }
        if indexed.count() > stack.len() / 4 {
            indexed.build_index(&mut heap);
        }
        function(&indexed)
    }

    /// Removes and returns the first `count` selected rows, or all if there are fewer.
    #[inline]
    pub fn split(&mut self, count: usize) -> Self {
        let mut head = *self;
        // SAFETY: both selections are valid.
        unsafe { sys::tamis_selection_split(&mut self.raw, count as _, &mut head.raw) };
        head
    }

    /// Moves the first selected rows to `out` as nonempty ranges, and returns how many it wrote.
    pub fn pop_ranges(&mut self, out: &mut [RowRange]) -> usize {
        let (capacity, out) = (out.len() as _, out.as_mut_ptr().cast());
        // SAFETY: RowRange has the layout of tamis_range, and `out` has this capacity.
        unsafe { sys::tamis_selection_pop_ranges(&mut self.raw, out, capacity) as _ }
    }

    /// Moves the first selected rows to `out` as row indices, and returns how many it wrote.
    pub fn pop_rows(&mut self, out: &mut [usize]) -> usize {
        let (capacity, out) = (out.len() as _, out.as_mut_ptr().cast());
        // SAFETY: usize has 64 bits, and `out` has this capacity.
        unsafe { sys::tamis_selection_pop_rows(&mut self.raw, out, capacity) as _ }
    }

    /// Checks that the argument called `name`, of `length` rows, has every row of the selection.
    #[inline]
    pub(crate) fn check_column(&self, name: &str, length: usize) -> Result<()> {
        let row_count = self.row_count();
        if length >= row_count {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Invalid,
            format_args!("{name} has {length} rows, fewer than selection.row_count ({row_count})"),
        ))
    }
}

/// Writes the selected bits of `values` to `out`, and returns how many of those are set.
#[inline]
pub fn select_bits(selection: &Selection, values: Bits, mut out: BitsMut) -> Result<usize> {
    selection.check_column("values", values.len())?;
    let (capacity, mut set_count) = (out.capacity() as _, 0);
    let (selection, values, out) = (&selection.raw, values.raw(), out.raw());
    // SAFETY: `values` has every row of the selection, and the kernel checks the capacity.
    call(|error| unsafe {
        sys::tamis_select_bits(selection, values, out, capacity, &mut set_count, error)
    })?;
    Ok(set_count as _)
}

/// Appends the selected values to `out`.
#[inline]
pub fn select_values<T: Copy>(selection: &Selection, values: &[T], out: &mut Vec<T>) -> Result<()> {
    select_fixed_size(selection, values, 1, out)
}

/// Appends the selected rows, of `row_size` values each, to `out`.
#[inline]
pub fn select_fixed_size<T: Copy>(
    selection: &Selection,
    values: &[T],
    row_size: usize,
    out: &mut Vec<T>,
) -> Result<()> {
    let Some(row_count) = values.len().checked_div(row_size) else { return Ok(()) };
    selection.check_column("values", row_count)?;
    let count = selection.count();
    if count == 0 {
        return Ok(());
    }
    let (values, width) = (values.as_ptr().cast(), (row_size * size_of::<T>()) as _);
    // SAFETY: `values` has every row of the selection, and the kernel copies `count` of them.
    unsafe {
        append_elements(out, count.saturating_mul(row_size), |out| {
            call(|error| {
                sys::tamis_select_values(&selection.raw, values, width, out, count as _, error)
            })
        })
    }
}

/// Appends the selected values to `out`, writes their validity to `out_validity`, and returns how
/// many of them are null.
pub fn select_column<T: Copy>(
    selection: &Selection,
    values: &[T],
    validity: Bits,
    out: &mut Vec<T>,
    mut out_validity: BitsMut,
) -> Result<usize> {
    selection.check_column("values", values.len())?;
    selection.check_column("validity", validity.len())?;
    let (count, mut null_count) = (selection.count(), 0);
    let (values, width) = (values.as_ptr().cast(), size_of::<T>() as _);
    let (validity, out_validity) = (validity.raw(), out_validity.holding(count)?);
    // SAFETY: the inputs have every row of the selection, and the kernel copies `count` of them.
    unsafe {
        append_elements(out, count, |out| {
            call(|error| {
                sys::tamis_select_column(
                    &selection.raw,
                    values,
                    width,
                    validity,
                    out,
                    out_validity,
                    count as _,
                    &mut null_count,
                    error,
                )
            })
        })
    }?;
    Ok(null_count as _)
}

/// Appends the selected strings to `out_data`, and their end offsets to `out_offsets`, which first
/// gets their start offset if it is empty. Row `i` is `data[offsets[i]..offsets[i + 1]]`.
pub fn select_strings<O: Offset>(
    selection: &Selection,
    offsets: &[O],
    data: &[u8],
    out_offsets: &mut Vec<O>,
    out_data: &mut Vec<u8>,
) -> Result<()> {
    selection.check_column("offsets", rows_of(offsets))?;
    let strings = sys::tamis_strings {
        offset_type: O::TYPE,
        offsets: offsets.as_ptr().cast(),
        data: data.as_ptr().cast(),
        data_size: data.len() as _,
    };
    let (count, first_offset, mut byte_count) = (selection.count(), out_data.len(), 0);
    // SAFETY: `offsets` has every row of the selection, and the kernel checks each one.
    call(|error| unsafe {
        sys::tamis_select_strings_size(&selection.raw, strings, &mut byte_count, error)
    })?;
    // SAFETY: the outputs have the measured sizes, which a call that succeeds fills.
    unsafe {
        append_offsets(out_offsets, count, |out_offsets| {
            reserve_spare(out_data, byte_count as _)?;
            let capacity =
                sys::tamis_strings_size { rows: count as _, bytes: out_data.capacity() as _ };
            call(|error| {
                sys::tamis_select_strings(
                    &selection.raw,
                    strings,
                    first_offset as _,
                    out_offsets,
                    out_data.as_mut_ptr().cast(),
                    capacity,
                    ptr::null_mut(),
                    error,
                )
            })
        })?;
        out_data.set_len(first_offset + byte_count as usize);
    }
    Ok(())
}
