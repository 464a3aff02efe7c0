use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::{mem, ptr};

use crate::error::{Error, ErrorKind, Result, call, check_len};
use crate::types::raw_values;
use crate::{Bits, Groups, Integer, Mask, Number, sys};

/// A function of one column, which is given by its index. Null values are skipped.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Aggregate(sys::tamis_aggregate);

impl Aggregate {
    /// The sum. A total that does not fit its type is an error.
    pub const fn sum(column: u32) -> Self {
        Self::new(sys::TAMIS_AGGREGATE_SUM, column)
    }

    /// The mean, as an `f64`.
    pub const fn mean(column: u32) -> Self {
        Self::new(sys::TAMIS_AGGREGATE_MEAN, column)
    }

    /// The minimum. NaN is above every number.
    pub const fn min(column: u32) -> Self {
        Self::new(sys::TAMIS_AGGREGATE_MIN, column)
    }

    /// The maximum. NaN is above every number.
    pub const fn max(column: u32) -> Self {
        Self::new(sys::TAMIS_AGGREGATE_MAX, column)
    }

    /// The number of valid values, as an `i64`.
    pub const fn count(column: u32) -> Self {
        Self::new(sys::TAMIS_AGGREGATE_COUNT, column)
    }

    /// The number of rows, as an `i64`.
    pub const fn count_rows() -> Self {
        Self::new(sys::TAMIS_AGGREGATE_COUNT_ROWS, 0)
    }

    /// A sum of integers wraps modulo 2^64.
    pub const fn with_wrap(self) -> Self {
        self.with_flag(sys::TAMIS_SUM_WRAP)
    }

    /// A sum of integers has 128 bits.
    pub const fn with_widen(self) -> Self {
        self.with_flag(sys::TAMIS_SUM_WIDEN)
    }

    /// A sum or mean of floats does not depend on the order of the rows.
    pub const fn with_exact(self) -> Self {
        self.with_flag(sys::TAMIS_SUM_EXACT)
    }

    /// A min or max is NaN only if all of the group's valid values are.
    pub const fn with_skip_nan(self) -> Self {
        self.with_flag(sys::TAMIS_SKIP_NAN)
    }

    const fn new(function: sys::tamis_aggregate_function, column: u32) -> Self {
        Self(sys::tamis_aggregate { function, column, flags: 0 })
    }

    const fn with_flag(self, flag: u32) -> Self {
        Self(sys::tamis_aggregate { flags: self.0.flags | flag, ..self.0 })
    }
}

/// The type of a column of [`Aggregates`].
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct ValueType(sys::tamis_value_type);

impl ValueType {
    /// Values of type `T`.
    pub const fn of<T: Number>() -> Self {
        Self(sys::tamis_value_type { r#type: T::TYPE, width: 0, scale: 0, interpretation: 0 })
    }

    /// `i128` values that stand for themselves divided by 10^`scale`.
    pub const fn of_decimals(scale: i32) -> Self {
        Self(sys::tamis_value_type { scale, ..Self::of::<i128>().0 })
    }
}

/// A column of one batch.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Values<'a>(sys::tamis_array, PhantomData<&'a [u8]>);

impl<'a> Values<'a> {
    /// `validity` has a bit for each value.
    #[inline]
    pub fn new<T: Number>(values: &'a [T], validity: Option<Bits<'a>>) -> Result<Self> {
        // SAFETY: T::TYPE describes T.
        unsafe { Self::with_type(ValueType::of::<T>().0, values, validity) }
    }

    /// # Safety
    /// `value_type` is `TAMIS_NULL`, or has the size of `T`.
    #[inline]
    pub(crate) unsafe fn with_type<T>(
        value_type: sys::tamis_value_type,
        values: &'a [T],
        validity: Option<Bits<'a>>,
    ) -> Result<Self> {
        let array = sys::tamis_array {
            r#type: value_type.r#type,
            width: value_type.width,
            length: values.len() as _,
            data: values.as_ptr().cast(),
            validity: Bits::covering("validity", validity, values.len())?,
            // SAFETY: zero is valid for every field.
            ..unsafe { mem::zeroed() }
        };
        Ok(Self(array, PhantomData))
    }
}

/// One aggregate's results for some groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Results<T> {
    /// Each group's result, or zero if it is null.
    pub values: Vec<T>,
    /// A bitmap, clear for each null result.
    pub validity: Vec<u8>,
}

/// The partial state of some groups, as portable bytes that later releases import.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartialState {
    /// Of the format of the records.
    pub version: u32,
    /// The bytes of one record.
    pub record_width: u32,
    /// Of the column types and aggregates.
    pub fingerprint: u64,
    /// A record for each group.
    pub records: Vec<u8>,
}

/// Several aggregates in progress, with one record of state for each group. A method that fails
/// changes nothing, unless it says otherwise.
#[derive(Debug)]
pub struct Aggregates {
    pub(crate) raw: *mut sys::tamis_aggregates,
    pub(crate) column_count: usize,
}

// SAFETY: it owns the object, which only methods on `&mut self` write.
unsafe impl Send for Aggregates {}
// SAFETY: as above.
unsafe impl Sync for Aggregates {}

impl Aggregates {
    /// Starts with no groups.
    pub fn new(column_types: &[ValueType], list: &[Aggregate]) -> Result<Self> {
        let (types, column_count) = (column_types.as_ptr().cast(), column_types.len());
        let mut raw = ptr::null_mut();
        // SAFETY: both slices have transparent elements, and these lengths.
        call(|error| unsafe {
            sys::tamis_aggregates_create(
                types,
                column_count as _,
                list.as_ptr().cast(),
                list.len() as _,
                &GLOBAL_ALLOCATOR,
                &mut raw,
                error,
            )
        })?;
        Ok(Self { raw, column_count })
    }

    /// The number of groups.
    pub fn group_count(&self) -> usize {
        // SAFETY: the object is live.
        unsafe { sys::tamis_aggregates_get_group_count(self.raw) as _ }
    }

    /// The bytes that it has allocated.
    pub fn memory_size(&self) -> usize {
        // SAFETY: the object is live.
        unsafe { sys::tamis_aggregates_get_memory_size(self.raw) as _ }
    }

    /// Adds empty groups until there are at least `group_count`.
    #[inline]
    pub fn grow(&mut self, group_count: usize) -> Result<()> {
        // SAFETY: the object is live.
        call(|error| unsafe { sys::tamis_aggregates_grow(self.raw, group_count as _, error) })
    }

    /// Adds the rows that `mask` selects, of a batch of `row_count` rows. If an id, a row index or
    /// an offset is invalid, all that precedes [`Error::index`] has been added, and nothing else.
    #[inline]
    pub fn update(
        &mut self,
        columns: &[Values],
        row_count: usize,
        groups: &Groups,
        mask: Option<Mask>,
    ) -> Result<()> {
        check_len("columns", columns.len(), self.column_count)?;
        let (groups, mask) = (groups.covering(row_count)?, get_raw_mask(mask, row_count)?);
        let columns = columns.as_ptr().cast();
        // SAFETY: the kernel checks the types and lengths of the columns, and the indices.
        call(|error| unsafe {
            sys::tamis_aggregates_update(self.raw, columns, row_count as _, &groups, &mask, error)
        })
    }

    /// Adds group `g` of `from`, which has the same types and aggregates, to group `mapping[g]`.
    pub fn merge<I: Integer>(&mut self, from: &Self, mapping: &[I]) -> Result<()> {
        let mapping = get_raw_mapping(mapping, from.group_count())?;
        // SAFETY: both objects are live, and the kernel checks the mapping.
        call(|error| unsafe { sys::tamis_aggregates_merge(self.raw, from.raw, mapping, error) })
    }

    /// The results so far of aggregate `index`, whose type must be `T`, for `groups`.
    pub fn finish<T: Number>(&self, index: usize, groups: Range<usize>) -> Result<Results<T>> {
        // SAFETY: the object is live.
        let result_type = unsafe { sys::tamis_aggregates_get_result_type(self.raw, index as _) };
        if result_type.r#type != T::TYPE && result_type.r#type != 0 {
            let name = std::any::type_name::<T>();
            let message = format_args!("T ({name}) is not the result type of aggregate {index}");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        // The call rejects a longer range.
        let capacity = groups.len().min(self.group_count());
        let (mut values, mut validity) = (Vec::<T>::new(), Vec::new());
        values.try_reserve_exact(capacity)?;
        validity.try_reserve_exact(capacity.div_ceil(8))?;
        validity.resize(capacity.div_ceil(8), 0);
        let out = sys::tamis_result_buffers {
            data: values.as_mut_ptr().cast(),
            capacity: capacity as _,
            validity: sys::tamis_mutable_bits { data: validity.as_mut_ptr(), offset: 0 },
            bytes: ptr::null_mut(),
            byte_capacity: 0,
        };
        let (first, count) = (groups.start as _, groups.len() as _);
        // SAFETY: the buffers have this capacity and type, and a call that succeeds fills them.
        unsafe {
            call(|error| {
                sys::tamis_aggregates_finish(self.raw, index as _, first, count, &out, error)
            })?;
            values.set_len(capacity);
        }
        Ok(Results { values, validity })
    }

    /// Removes the first `group_count` groups, and renumbers the rest from 0.
    pub fn remove_first(&mut self, group_count: usize) -> Result<()> {
        // SAFETY: the object is live.
        call(|error| unsafe {
            sys::tamis_aggregates_remove_first(self.raw, group_count as _, error)
        })
    }

    /// Copies the partial state of `groups`.
    pub fn export(&self, groups: Range<usize>) -> Result<PartialState> {
        // SAFETY: the object is live.
        let sys::tamis_record_format { version, record_width, fingerprint } =
            unsafe { sys::tamis_aggregates_get_record_format(self.raw) };
        // The call rejects a longer range.
        let size = groups.len().min(self.group_count()) * record_width as usize;
        let mut records = Vec::<u8>::new();
        records.try_reserve_exact(size)?;
        let (first, count, out) = (groups.start as _, groups.len() as _, records.as_mut_ptr());
        // SAFETY: the buffer has this size, and a call that succeeds fills it.
        unsafe {
            call(|error| {
                sys::tamis_aggregates_export(self.raw, first, count, out.cast(), size as _, error)
            })?;
            records.set_len(size);
        }
        Ok(PartialState { version, record_width, fingerprint, records })
    }

    /// Checks `from`, and adds its record `g` to group `mapping[g]`.
    pub fn import<I: Integer>(&mut self, from: &PartialState, mapping: &[I]) -> Result<()> {
        let PartialState { version, record_width, fingerprint, ref records } = *from;
        let size = mapping.len().saturating_mul(record_width as _);
        check_len("from.records", records.len(), size)?;
        let state = sys::tamis_partial_state {
            format: sys::tamis_record_format { version, record_width, fingerprint },
            records: records.as_ptr().cast(),
            length: mapping.len() as _,
            strings: ptr::null(),
        };
        let mapping = get_raw_mapping(mapping, mapping.len())?;
        // SAFETY: the lengths agree, and the kernel checks the format, records and mapping.
        call(|error| unsafe { sys::tamis_aggregates_import(self.raw, &state, mapping, error) })
    }
}

impl Drop for Aggregates {
    fn drop(&mut self) {
        // SAFETY: it owns the object.
        unsafe { sys::tamis_aggregates_destroy(self.raw) }
    }
}

#[inline]
pub(crate) fn get_raw_mask(mask: Option<Mask>, row_count: usize) -> Result<sys::tamis_mask> {
    mask.unwrap_or(Bits::all_set(row_count).into()).covering(row_count)
}

pub(crate) fn get_raw_mapping<I: Integer>(mapping: &[I], len: usize) -> Result<sys::tamis_values> {
    check_len("mapping", mapping.len(), len)?;
    Ok(raw_values(mapping, Bits::all_set(len).raw()))
}

pub(crate) const GLOBAL_ALLOCATOR: sys::tamis_allocator = {
    unsafe extern "C" fn allocate(_context: *mut c_void, size: usize) -> *mut c_void {
        // SAFETY: tamis requests no empty block.
        Layout::array::<u8>(size)
            .map_or(ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) }.cast())
    }

    unsafe extern "C" fn deallocate(_context: *mut c_void, block: *mut c_void, size: usize) {
        // SAFETY: `allocate` returned the block for this size.
        unsafe { alloc::dealloc(block.cast(), Layout::from_size_align_unchecked(size, 1)) }
    }

    sys::tamis_allocator {
        allocate: Some(allocate),
        deallocate: Some(deallocate),
        context: ptr::null_mut(),
    }
};
