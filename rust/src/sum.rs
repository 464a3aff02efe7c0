use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;

use crate::error::{Error, ErrorKind, Result, call, check_len};
use crate::types::raw_values;
use crate::{Bits, Groups, Integer, Number, sys};

/// By default, a total that overflows is an error, and floats are added in a fixed order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SumOptions {
    /// Integer totals wrap modulo 2^64.
    pub wrap: bool,
    /// Float totals are correctly rounded.
    pub exact: bool,
    /// Each group's valid rows are counted too.
    pub counts: bool,
    /// Integer totals have 128 bits. Read them with [`Sum::finish_wide`].
    pub widen: bool,
}

impl SumOptions {
    pub(crate) fn flags(self) -> u32 {
        let Self { wrap, exact, counts, widen } = self;
        (u32::from(wrap) * sys::TAMIS_SUM_WRAP)
            | (u32::from(exact) * sys::TAMIS_SUM_EXACT)
            | (u32::from(counts) * sys::TAMIS_SUM_COUNTS)
            | (u32::from(widen) * sys::TAMIS_SUM_WIDEN)
    }
}

/// The results of a sum.
#[derive(Clone, Debug, PartialEq)]
pub struct Totals<T> {
    /// Each group's total, or zero if it is null.
    pub sums: Vec<T>,
    /// A bitmap, clear for each group that has no valid row.
    pub validity: Vec<u8>,
    /// Each group's valid rows; empty without [`SumOptions::counts`].
    pub counts: Vec<u64>,
}

impl<T: Copy> Totals<T> {
    /// Each group's total, or `None` if it has no valid row.
    pub fn iter(&self) -> impl Iterator<Item = Option<T>> {
        let is_valid = |group: usize| self.validity[group / 8] >> (group % 8) & 1 != 0;
        self.sums.iter().enumerate().map(move |(group, &sum)| is_valid(group).then_some(sum))
    }
}

/// Partial totals as portable bytes, to send to another process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partials {
    /// [`Sum::partial_width`] bytes for each group.
    pub totals: Vec<u8>,
    /// As in [`Totals`].
    pub validity: Vec<u8>,
    /// As in [`Totals`].
    pub counts: Vec<u64>,
}

/// Sums one batch into `group_count` groups.
pub fn grouped_sum<T: Number>(
    values: &[T],
    validity: Option<Bits>,
    groups: &Groups,
    group_count: usize,
    options: SumOptions,
) -> Result<Totals<T::Total>> {
    let mut sum = Sum::new(group_count, options)?;
    sum.update(values, validity, groups)?;
    sum.finish()
}

/// A sum in progress, of values of type `T`.
#[derive(Debug)]
pub struct Sum<T> {
    raw: sys::tamis_sum,
    memory: Vec<MaybeUninit<u8>>,
    options: SumOptions,
    values: PhantomData<T>,
}

// SAFETY: its one pointer is into its own memory, which only methods on `&mut self` write.
unsafe impl<T> Send for Sum<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Sum<T> {}

impl<T: Number> Sum<T> {
    /// Starts `group_count` empty groups.
    pub fn new(group_count: usize, options: SumOptions) -> Result<Self> {
        let (mut raw, mut memory) = (MaybeUninit::zeroed(), Vec::new());
        let (flags, groups) = (options.flags(), group_count as _);
        let (at, size) = fit(&mut memory, sys::tamis_sum_size(T::TYPE, flags, groups))?;
        // SAFETY: the memory has this size, and a call that succeeds fills the struct.
        let raw = unsafe {
            let sum = raw.as_mut_ptr();
            call(|error| sys::tamis_sum_start(sum, T::TYPE, flags, groups, at, size, error))?;
            raw.assume_init()
        };
        Ok(Self { raw, memory, options, values: PhantomData })
    }

    /// How many groups there are.
    pub fn group_count(&self) -> usize {
        self.raw.group_count as _
    }

    /// The bytes that it has allocated.
    pub fn memory_size(&self) -> usize {
        self.memory.capacity()
    }

    /// Adds empty groups until there are `group_count`.
    pub fn grow(&mut self, group_count: usize) -> Result<()> {
        // The memory never shrinks, so the sum follows a reallocation even if the call fails.
        let needed = sys::tamis_sum_size(T::TYPE, self.raw.flags, group_count as _);
        let (at, size) = fit(&mut self.memory, needed)?;
        // SAFETY: the memory has this size, and starts with what it held.
        call(|error| unsafe {
            sys::tamis_sum_grow(&mut self.raw, group_count as _, at, size, error)
        })
    }

    /// Adds a batch. If an id, a row number or an offset is at fault, all that comes before
    /// [`Error::index`] has been added, and nothing else.
    pub fn update(&mut self, values: &[T], validity: Option<Bits>, groups: &Groups) -> Result<()> {
        let Column { sum, values, len } = self.column(values, validity)?;
        let groups = groups.covering(len)?;
        // SAFETY: the lengths agree, and the kernel checks the indices.
        call(|error| unsafe { sys::tamis_sum_update(sum, &values, 1, len as _, &groups, error) })
    }

    /// Pairs this sum with a batch, for [`update_columns`].
    pub fn column<'a>(
        &'a mut self,
        values: &'a [T],
        validity: Option<Bits<'a>>,
    ) -> Result<Column<'a>> {
        let validity = Bits::covering("the validity", validity, values.len())?;
        Ok(Column { sum: &mut self.raw, values: raw_values(values, validity), len: values.len() })
    }

    /// The totals so far.
    pub fn finish(&self) -> Result<Totals<T::Total>> {
        if self.options.widen && T::IS_INTEGER {
            return Err(Error::new(ErrorKind::Invalid, "widened totals need finish_wide"));
        }
        // SAFETY: totals that are not widened have this type.
        unsafe { self.write(sys::tamis_sum_finish, 1) }
    }

    /// Adds group `g` of `from` to group `mapping[g]`, or to group `g` if there is no mapping.
    pub fn merge(&mut self, from: &Self, mapping: Option<&[usize]>) -> Result<()> {
        let mapping = raw_mapping(mapping, from.group_count())?;
        // SAFETY: the mapping has an entry for each group, and the kernel checks them.
        call(|error| unsafe { sys::tamis_sum_merge(&mut self.raw, &from.raw, mapping, error) })
    }

    /// The bytes of one group's partial total.
    pub fn partial_width(&self) -> usize {
        sys::tamis_partial_width(T::TYPE, self.raw.flags) as _
    }

    /// The partial totals so far. They have room for any total.
    pub fn export(&self) -> Result<Partials> {
        // SAFETY: each total is this many bytes.
        let totals = unsafe { self.write(sys::tamis_sum_export, self.partial_width()) }?;
        Ok(Partials { totals: totals.sums, validity: totals.validity, counts: totals.counts })
    }

    /// Like [`Sum::merge`], from what a sum of the same type and options exported. A total that
    /// no export can produce is [`ErrorKind::Invalid`].
    pub fn import(&mut self, from: &Partials, mapping: Option<&[usize]>) -> Result<()> {
        let len = from.totals.len().div_ceil(self.partial_width());
        check_len("the array of totals", from.totals.len(), len * self.partial_width())?;
        check_len("the array of counts", from.counts.len(), self.count_len(len))?;
        let mapping = raw_mapping(mapping, len)?;
        let from = sys::tamis_partials {
            totals: from.totals.as_ptr().cast(),
            validity: Bits::new(&from.validity, 0, len)?.raw(),
            counts: if self.options.counts { from.counts.as_ptr() } else { ptr::null() },
            length: len as _,
        };
        // SAFETY: the lengths agree, and the kernel checks the mapping.
        call(|error| unsafe { sys::tamis_sum_import(&mut self.raw, from, mapping, error) })
    }

    fn count_len(&self, groups: usize) -> usize {
        if self.options.counts { groups } else { 0 }
    }

    /// # Safety
    /// `writer` writes `width` values of type `U` for each group.
    unsafe fn write<U>(&self, writer: Writer, width: usize) -> Result<Totals<U>> {
        let groups = self.group_count();
        let mut sums = Vec::<U>::new();
        sums.try_reserve_exact(groups * width)?;
        let (mut validity, mut counts) =
            (vec![0; groups.div_ceil(8)], vec![0; self.count_len(groups)]);
        let out = sys::tamis_sum_output {
            sums: sums.as_mut_ptr().cast(),
            validity: sys::tamis_mutable_bits { data: validity.as_mut_ptr(), offset: 0 },
            counts: if self.options.counts { counts.as_mut_ptr() } else { ptr::null_mut() },
            capacity: groups as _,
        };
        // SAFETY: each buffer has room for every group, and a call that succeeds fills it.
        unsafe {
            call(|error| writer(&self.raw, &out, error))?;
            sums.set_len(groups * width);
        }
        Ok(Totals { sums, validity, counts })
    }
}

impl<T: Integer> Sum<T> {
    /// The totals so far, in 128 bits, where they always fit.
    pub fn finish_wide(&self) -> Result<Totals<i128>> {
        // SAFETY: the partial total of integers is an i128.
        unsafe { self.write(sys::tamis_sum_export, 1) }
    }
}

/// A batch, and the sum that it is to be added to.
#[derive(Debug)]
pub struct Column<'a> {
    sum: &'a mut sys::tamis_sum,
    values: sys::tamis_values,
    len: usize,
}

/// Like [`Sum::update`] on each column, of any types, but the work on `groups` is done once.
pub fn update_columns(columns: &mut [Column], groups: &Groups) -> Result<()> {
    let Some(len) = columns.first().map(|column| column.len) else { return Ok(()) };
    columns.iter().try_for_each(|column| check_len("a column", column.len, len))?;
    let groups = groups.covering(len)?;
    let (mut sums, values): (Vec<_>, Vec<_>) =
        columns.iter().map(|column| (*column.sum, column.values)).unzip();
    // SAFETY: the lengths agree, and the kernel checks the indices.
    let result = call(|error| unsafe {
        let count = sums.len() as _;
        sys::tamis_sum_update(sums.as_mut_ptr(), values.as_ptr(), count, len as _, &groups, error)
    });
    for (column, sum) in columns.iter_mut().zip(sums) {
        *column.sum = sum;
    }
    result
}

type Writer = unsafe extern "C" fn(
    *const sys::tamis_sum,
    *const sys::tamis_sum_output,
    *mut sys::tamis_error,
) -> i32;

/// Lengthens `memory` to at least `size` bytes, and returns its place and its size.
fn fit(memory: &mut Vec<MaybeUninit<u8>>, size: u64) -> Result<(*mut std::ffi::c_void, u64)> {
    let size = memory.len().max(size as _);
    memory.try_reserve_exact(size - memory.len())?;
    // SAFETY: there is room, and these bytes need no value.
    unsafe { memory.set_len(size) };
    Ok((memory.as_mut_ptr().cast(), size as _))
}

fn raw_mapping(mapping: Option<&[usize]>, len: usize) -> Result<sys::tamis_values> {
    check_len("the mapping", mapping.map_or(len, <[_]>::len), len)?;
    let raw = raw_values(mapping.unwrap_or_default(), Bits::all_set(len).raw());
    Ok(if mapping.is_some() { raw } else { sys::tamis_values { data: ptr::null(), ..raw } })
}

#[cfg(all(test, feature = "arrow"))]
mod tests {
    use arrow_buffer::i256;

    use super::*;

    #[test]
    fn sums_decimal256() -> Result<()> {
        let (groups, options) = (Groups::by_ids(&[0_u32, 0, 2]), SumOptions::default());
        let large = i256::from_parts(u128::MAX, 5);
        let totals = grouped_sum(&[large, i256::ONE, -large], None, &groups, 3, options)?;
        assert!(totals.iter().eq([Some(i256::from_parts(0, 6)), None, Some(-large)]));
        Ok(())
    }
}
