//! Filters the buffers of nested columns. Each function appends a parent's buffers for the selected
//! rows, and returns the selection of its child, which borrows the capacity of `scratch`.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use crate::buffers::{append_elements, append_offsets, reserve_spare};
use crate::error::{ErrorKind, Result, call, check_len};
use crate::types::rows_of;
use crate::{Integer, Offset, Selection, sys};

/// The child of a nested column, as the functions that return its selection need it.
#[derive(Debug)]
pub struct Child<'a> {
    /// The row count of the input's child.
    pub length: usize,
    /// The number of rows that the output's child already has.
    pub first_offset: usize,
    /// Holds the child's selection. Its capacity is reused.
    pub scratch: &'a mut Vec<u8>,
}

/// Calls `kernel` with scratch memory of `scratch_size` bytes.
///
/// # Safety
/// If `kernel` succeeds, it has initialized a selection that borrows only the scratch memory and
/// what outlives `'a`.
#[inline]
unsafe fn select_child<'a>(
    scratch: &'a mut Vec<u8>,
    scratch_size: u64,
    kernel: impl FnOnce(*mut c_void, *mut sys::tamis_selection, *mut sys::tamis_error) -> i32,
) -> Result<Selection<'a>> {
    scratch.clear();
    let (scratch, mut child) = (reserve_spare(scratch, scratch_size as _)?, MaybeUninit::uninit());
    call(|error| kernel(scratch, child.as_mut_ptr(), error))?;
    // SAFETY: the caller guarantees it.
    Ok(unsafe { Selection::from_raw(child.assume_init()) })
}

#[inline]
fn get_run_scratch_size(selection: &Selection) -> u64 {
    // SAFETY: the selection is valid.
    unsafe { sys::tamis_select_get_run_scratch_size(&selection.raw) }
}

/// Appends the end offsets of the selected lists to `out_offsets`, whose last element becomes
/// `child.first_offset`, and returns the selection of their items.
pub fn select_lists<'a, O: Offset>(
    selection: &Selection<'a>,
    offsets: &[O],
    child: Child<'a>,
    out_offsets: &mut Vec<O>,
) -> Result<Selection<'a>> {
    selection.check_column("offsets", rows_of(offsets))?;
    let (length, first_offset) = (child.length as _, child.first_offset as _);
    let (offsets, size) = (offsets.as_ptr().cast(), get_run_scratch_size(selection));
    // SAFETY: `offsets` has every row of the selection, and the kernel checks each one.
    unsafe {
        append_offsets(out_offsets, selection.count(), |out| {
            select_child(child.scratch, size, |scratch, child, error| {
                sys::tamis_select_lists(
                    &selection.raw,
                    O::TYPE,
                    offsets,
                    length,
                    first_offset,
                    out,
                    scratch,
                    child,
                    error,
                )
            })
        })
    }
}

/// Appends the offsets and sizes of the selected list views, which it makes contiguous, and returns
/// the selection of their items.
pub fn select_list_views<'a, O: Offset>(
    selection: &Selection<'a>,
    offsets: &[O],
    sizes: &[O],
    child: Child<'a>,
    out_offsets: &mut Vec<O>,
    out_sizes: &mut Vec<O>,
) -> Result<Selection<'a>> {
    selection.check_column("offsets", offsets.len())?;
    selection.check_column("sizes", sizes.len())?;
    let (length, first_offset) = (child.length as _, child.first_offset as _);
    let (offsets, sizes, count) =
        (offsets.as_ptr().cast(), sizes.as_ptr().cast(), selection.count());
    let size = sys::tamis_select_get_row_scratch_size(count as _);
    // SAFETY: the inputs have every row of the selection, and the kernel checks each one.
    unsafe {
        append_elements(out_offsets, count, |out_offsets| {
            append_elements(out_sizes, count, |out_sizes| {
                select_child(child.scratch, size, |scratch, child, error| {
                    sys::tamis_select_list_views(
                        &selection.raw,
                        O::TYPE,
                        offsets,
                        sizes,
                        length,
                        first_offset,
                        out_offsets,
                        out_sizes,
                        scratch,
                        child,
                        error,
                    )
                })
            })
        })
    }
}

/// Returns the selection of the items of lists of `list_size` items each.
pub fn select_fixed_size_lists<'a>(
    selection: &Selection<'a>,
    list_size: usize,
    scratch: &'a mut Vec<u8>,
) -> Result<Selection<'a>> {
    // SAFETY: the scratch memory has the required size.
    unsafe {
        select_child(scratch, get_run_scratch_size(selection), |scratch, child, error| {
            sys::tamis_select_fixed_size_lists(
                &selection.raw,
                list_size as _,
                scratch,
                child,
                error,
            )
        })
    }
}

/// Returns the selection of the child `type_id` of a dense union, given the selected `type_ids` and
/// `offsets`. It rewrites the offsets of the rows that have this type id.
pub fn select_union_child<'a>(
    type_ids: &[i8],
    offsets: &mut [i32],
    type_id: i8,
    child: Child<'a>,
) -> Result<Selection<'a>> {
    check_len("offsets", offsets.len(), type_ids.len())?;
    let (length, first_offset) = (child.length as _, child.first_offset as _);
    let (count, type_ids, offsets) = (type_ids.len() as _, type_ids.as_ptr(), offsets.as_mut_ptr());
    let size = sys::tamis_select_get_row_scratch_size(count);
    // SAFETY: the inputs have one length, and the kernel checks each offset.
    unsafe {
        select_child(child.scratch, size, |scratch, child, error| {
            sys::tamis_select_union_child(
                type_ids,
                offsets.cast(),
                count,
                type_id,
                length,
                first_offset,
                scratch,
                child,
                error,
            )
        })
    }
}

/// Appends an end, counted from `first_end`, for each run that has a selected row, and returns the
/// selection of the runs' values. The selection's row 0 is logical row `first_row` of `run_ends`.
pub fn select_run_ends<'a, R: Integer>(
    selection: &Selection<'a>,
    run_ends: &[R],
    first_row: usize,
    first_end: usize,
    scratch: &'a mut Vec<u8>,
    out: &mut Vec<R>,
) -> Result<Selection<'a>> {
    let runs = sys::tamis_run_ends {
        r#type: R::TYPE,
        ends: run_ends.as_ptr().cast(),
        count: run_ends.len() as _,
        first_row: first_row as _,
    };
    let size = get_run_scratch_size(selection);
    // Ranges that repeat a run need a second call, with the capacity that the first reports.
    let mut run_count = selection.count().min(run_ends.len()) as u64;
    loop {
        let capacity = run_count;
        let ends = reserve_spare(out, capacity as _)?;
        // SAFETY: the kernel checks the run ends and the capacity.
        let result = unsafe {
            select_child(scratch, size, |scratch, child, error| {
                sys::tamis_select_run_ends(
                    &selection.raw,
                    runs,
                    first_end as _,
                    ends,
                    capacity,
                    &mut run_count,
                    scratch,
                    child,
                    error,
                )
            })
        };
        match result.map(|child| child.raw) {
            Err(error) if error.kind == ErrorKind::TooSmall && run_count > capacity => {}
            // SAFETY: the kernel has written an end for each selected value, and `scratch` stays
            // borrowed.
            result => unsafe {
                let child = Selection::from_raw(result?);
                out.set_len(out.len() + child.count());
                return Ok(child);
            },
        }
    }
}
