use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;

use arrow_array::{Array, ArrayRef, BooleanArray, StructArray, downcast_primitive_array};
use arrow_schema::{DataType, Field, FieldRef, Fields};

use super::c_data::{Column, export_schema};
use super::convert::needed_validity;
use crate::aggregates::{GLOBAL_ALLOCATOR, get_raw_mapping, get_raw_mask};
use crate::error::{Result, call, check_len};
use crate::{Aggregate, Aggregates, Groups, Integer, Mask, Values, sys};

/// Several aggregates in progress on arrow-rs arrays. The methods that take group indices have the
/// parameters of those in DataFusion's `GroupsAccumulator`.
///
/// ```
/// use std::sync::Arc;
///
/// use arrow_array::{ArrayRef, Int32Array, Int64Array};
/// use arrow_schema::{DataType, Field};
/// use tamis::Aggregate;
/// use tamis::arrow::Accumulator;
///
/// let fields = vec![Field::new("price", DataType::Int32, true)].into();
/// let mut accumulator = Accumulator::new(fields, &[Aggregate::sum(0), Aggregate::max(0)])?;
/// let prices: ArrayRef = Arc::new(Int32Array::from(vec![10, 20, 30]));
/// accumulator.update_batch(&[prices], &[0, 1, 0], None, 2)?;
/// let results = accumulator.emit_results(2)?;
/// assert_eq!(*results[0], Int64Array::from(vec![40, 20]));
/// assert_eq!(*results[1], Int32Array::from(vec![30, 20]));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Debug)]
pub struct Accumulator {
    owner: *mut sys::tamis_arrow_aggregates,
    aggregates: ManuallyDrop<Aggregates>, // It belongs to `owner`.
    fields: Fields,
    aggregate_count: usize,
}

// SAFETY: it owns the object, which only methods on `&mut self` write.
unsafe impl Send for Accumulator {}
// SAFETY: as above.
unsafe impl Sync for Accumulator {}

impl Accumulator {
    /// Starts with no groups. Each aggregate's column is an index of `fields`.
    pub fn new(fields: Fields, list: &[Aggregate]) -> Result<Self> {
        let schema = export_schema(&DataType::Struct(fields.clone()))?;
        let mut owner = ptr::null_mut();
        // SAFETY: arrow-rs exports a valid schema, and `list` has transparent elements.
        let raw = unsafe {
            call(|error| {
                sys::tamis_arrow_aggregates_create(
                    (&raw const schema).cast(),
                    list.as_ptr().cast(),
                    list.len() as _,
                    &GLOBAL_ALLOCATOR,
                    &mut owner,
                    error,
                )
            })?;
            sys::tamis_arrow_aggregates_get_raw(owner)
        };
        let aggregates = ManuallyDrop::new(Aggregates { raw, column_count: fields.len() });
        Ok(Self { owner, aggregates, fields, aggregate_count: list.len() })
    }

    /// The number of groups.
    pub fn group_count(&self) -> usize {
        self.aggregates.group_count()
    }

    /// The bytes that it has allocated.
    pub fn memory_size(&self) -> usize {
        // SAFETY: the object is live.
        unsafe { sys::tamis_arrow_aggregates_get_memory_size(self.owner) as _ }
    }

    /// The name, type and nullability of the results of aggregate `index`.
    pub fn result_field(&self, index: usize) -> Result<Field> {
        self.finish_column(index, 0..0)?.get_field()
    }

    /// The name and type of the partial state, which is a struct.
    pub fn state_field(&self) -> Result<Field> {
        self.export_column(0..0)?.get_field()
    }

    /// Adds empty groups until there are at least `group_count`.
    pub fn grow(&mut self, group_count: usize) -> Result<()> {
        self.aggregates.grow(group_count)
    }

    /// Grows to at least `group_count` groups, and adds each row where `filter` is true to the
    /// group of its index.
    pub fn update_batch<I: Integer>(
        &mut self,
        columns: &[ArrayRef],
        group_indices: &[I],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.grow(group_count)?;
        self.update(columns, group_indices.len(), &Groups::by_ids(group_indices), filter)
    }

    /// As [`Aggregates::update`]. A column has the type of its field, under any dictionary and
    /// run-end encodings.
    pub fn update(
        &mut self,
        columns: &[ArrayRef],
        row_count: usize,
        groups: &Groups,
        filter: Option<&BooleanArray>,
    ) -> Result<()> {
        check_len("columns", columns.len(), self.fields.len())?;
        let mask = filter.map(Mask::from);
        // Primitive arrays skip the C Data Interface, to which an export takes a microsecond.
        let get_values = |index: usize| self.describe_primitives(index, columns[index].as_ref());
        if let [_] = columns {
            if let Some(values) = get_values(0) {
                return self.aggregates.update(&[values], row_count, groups, mask);
            }
        } else if let Some(values) = (0..columns.len()).map(get_values).collect::<Option<Vec<_>>>()
        {
            return self.aggregates.update(&values, row_count, groups, mask);
        }
        let (groups, mask) = (groups.covering(row_count)?, get_raw_mask(mask, row_count)?);
        let mut batch = self.export_batch(columns, row_count)?;
        // SAFETY: arrow-rs exports valid structs, the lengths agree, and the kernel checks indices.
        call(|error| unsafe {
            sys::tamis_arrow_aggregates_update_raw(
                self.owner,
                batch.as_raw(),
                &groups,
                &mask,
                error,
            )
        })
    }

    /// Adds group `g` of `from`, which has the same types and aggregates, to group `mapping[g]`.
    pub fn merge<I: Integer>(&mut self, from: &Self, mapping: &[I]) -> Result<()> {
        let mapping = get_raw_mapping(mapping, from.group_count())?;
        // SAFETY: both objects are live, and the kernel checks the mapping.
        call(|error| unsafe {
            sys::tamis_arrow_aggregates_merge(self.owner, from.owner, mapping, error)
        })
    }

    /// Grows to at least `group_count` groups, checks `state`, and adds each of its rows to the
    /// group of its index.
    pub fn merge_batch<I: Integer>(
        &mut self,
        state: &dyn Array,
        group_indices: &[I],
        group_count: usize,
    ) -> Result<()> {
        let mapping = get_raw_mapping(group_indices, state.len())?;
        let mut state = Column::export(&state.to_data())?;
        self.grow(group_count)?;
        // SAFETY: arrow-rs exports valid structs, and the kernel checks the records and mapping.
        call(|error| unsafe {
            sys::tamis_arrow_aggregates_import(self.owner, state.as_raw(), mapping, error)
        })
    }

    /// The results so far of aggregate `index`, for `groups`.
    pub fn finish(&self, index: usize, groups: Range<usize>) -> Result<ArrayRef> {
        self.finish_column(index, groups)?.into_array()
    }

    /// Copies the partial state of `groups`.
    pub fn export(&self, groups: Range<usize>) -> Result<ArrayRef> {
        self.export_column(groups)?.into_array()
    }

    /// Removes the first `group_count` groups, renumbers the rest from 0, and returns the results
    /// of each aggregate for those removed.
    pub fn emit_results(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        let finish = |index| self.finish(index, 0..group_count);
        let results = (0..self.aggregate_count).map(finish).collect::<Result<_>>()?;
        self.aggregates.remove_first(group_count)?;
        Ok(results)
    }

    /// The same, but returns their partial state. That of all groups is not copied.
    pub fn emit_state(&mut self, group_count: usize) -> Result<ArrayRef> {
        // SAFETY: the object is live, and a call that succeeds fills `out`.
        unsafe {
            Column::from_call(|out, error| {
                sys::tamis_arrow_aggregates_emit_state(self.owner, group_count as _, out, error)
            })
        }?
        .into_array()
    }

    fn finish_column(&self, index: usize, groups: Range<usize>) -> Result<Column> {
        let (first, count) = (groups.start as _, groups.len() as _);
        // SAFETY: the object is live, and a call that succeeds fills `out`.
        unsafe {
            Column::from_call(|out, error| {
                sys::tamis_arrow_aggregates_finish(self.owner, index as _, first, count, out, error)
            })
        }
    }

    fn export_column(&self, groups: Range<usize>) -> Result<Column> {
        let (first, count) = (groups.start as _, groups.len() as _);
        // SAFETY: the object is live, and a call that succeeds fills `out`.
        unsafe {
            Column::from_call(|out, error| {
                sys::tamis_arrow_aggregates_export(self.owner, first, count, out, error)
            })
        }
    }

    fn describe_primitives<'a>(&self, index: usize, array: &'a dyn Array) -> Option<Values<'a>> {
        if array.data_type() != self.fields[index].data_type() {
            return None;
        }
        // SAFETY: the object is live, and derived this type from the array's.
        unsafe {
            let value_type = sys::tamis_aggregates_get_column_type(self.aggregates.raw, index as _);
            downcast_primitive_array! {
                array => Values::with_type(value_type, array.values(), needed_validity(array)).ok(),
                _ => None,
            }
        }
    }

    /// The fields keep their metadata, which may name an extension type.
    fn export_batch(&self, columns: &[ArrayRef], row_count: usize) -> Result<Column> {
        let retype = |(field, column): (&FieldRef, &ArrayRef)| {
            Field::clone(field).with_data_type(column.data_type().clone()).with_nullable(true)
        };
        let fields = self.fields.iter().zip(columns).map(retype).collect();
        let batch = StructArray::try_new_with_length(fields, columns.to_vec(), None, row_count);
        Column::export(&batch?.into())
    }
}

impl Drop for Accumulator {
    fn drop(&mut self) {
        // SAFETY: it owns the object.
        unsafe { sys::tamis_arrow_aggregates_destroy(self.owner) }
    }
}
