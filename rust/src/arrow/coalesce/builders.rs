//! The columns of an output batch, to which selected rows are appended.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{DataType, FieldRef, Fields, UnionFields, UnionMode};

use super::buffers::{Bitmap, Values};
use super::pieces::{Dictionaries, Pieces};
use super::views::Views;
use crate::arrow::layouts::*;
use crate::{Child, Offset, Selection};

/// Rows to append, from an array of the builder's data type.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub array: &'a dyn Array,
    pub selection: &'a Selection<'a>,
    /// The part of the push that these rows are. The rest goes to other output batches.
    pub fraction: f64,
}

pub trait Builder: Send + Sync {
    /// After a failure, `truncate` must be called next.
    fn append(&mut self, source: Source) -> Result<()>;

    /// Restores a row count that the builder had between two appends.
    fn truncate(&mut self, length: usize);

    /// Does the part of finishing `rows` that can fail, and preserves them if it does. It cannot
    /// fail for the rows of a single append.
    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()>;

    /// Removes and returns the rows. It must follow a successful `merge_pieces` of them all.
    fn finish(&mut self) -> ArrayRef;

    /// Like `finish`, with an array for each of `ranges`, which partition the rows. `merge_pieces`
    /// must have succeeded for each.
    fn finish_ranges(&mut self, ranges: &[Range<usize>]) -> Vec<ArrayRef>;

    /// The heap memory that the builder retains, in bytes.
    fn get_size(&self) -> usize;
}

impl Debug for dyn Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Builder").field("size", &self.get_size()).finish()
    }
}

/// `capacity` is the row count of a full batch, or 0 if that varies.
pub fn make_builder(data_type: &DataType, capacity: usize) -> Box<dyn Builder> {
    visit_layout(data_type, Factory { data_type, capacity })
}

/// Returns the columns of each of `ranges`. See [`Builder::finish_ranges`].
pub fn finish_columns(
    builders: &mut [Box<dyn Builder>],
    ranges: &[Range<usize>],
) -> Vec<Vec<ArrayRef>> {
    let mut outputs = vec![Vec::new(); ranges.len()];
    for builder in builders {
        for (columns, column) in outputs.iter_mut().zip(builder.finish_ranges(ranges)) {
            columns.push(column);
        }
    }
    outputs
}

fn slice_nulls(nulls: &Option<NullBuffer>, rows: &Range<usize>) -> Option<NullBuffer> {
    nulls.as_ref().map(|nulls| nulls.slice(rows.start, rows.len()))
}

/// The buffers and children of a layout, other than its validity. The methods are those of
/// [`Builder`].
pub trait Buffers: Send + Sync + 'static {
    fn append(&mut self, source: Source) -> Result<()>;
    fn truncate(&mut self, length: usize);
    fn merge_pieces(&mut self, _rows: Range<usize>) -> Result<()> {
        Ok(())
    }
    /// # Safety
    /// The arguments are the type, the validity and the count of the appended rows.
    unsafe fn finish(
        &mut self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
        length: usize,
    ) -> ArrayRef;
    /// A layout with child builders must override this.
    ///
    /// # Safety
    /// As for `finish`, and `ranges` partition the appended rows.
    unsafe fn finish_ranges(
        &mut self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
        ranges: &[Range<usize>],
    ) -> Vec<ArrayRef> {
        let length = ranges.last().map_or(0, |rows| rows.end);
        // SAFETY: the caller guarantees it.
        let array = unsafe { self.finish(data_type, nulls, length) };
        ranges.iter().map(|rows| array.slice(rows.start, rows.len())).collect()
    }
    fn get_size(&self) -> usize;
}

struct Nullable<B> {
    data_type: DataType,
    validity: Bitmap,
    buffers: B,
}

impl<B: Buffers> Builder for Nullable<B> {
    fn append(&mut self, source: Source) -> Result<()> {
        self.validity.append_validity(source.array, source.selection)?;
        self.buffers.append(source)
    }

    fn truncate(&mut self, length: usize) {
        self.validity.truncate(length);
        self.buffers.truncate(length);
    }

    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()> {
        self.buffers.merge_pieces(rows)
    }

    fn finish_ranges(&mut self, ranges: &[Range<usize>]) -> Vec<ArrayRef> {
        // SAFETY: both parts have received the same rows, of this data type.
        unsafe { self.buffers.finish_ranges(&self.data_type, self.validity.finish_nulls(), ranges) }
    }

    fn finish(&mut self) -> ArrayRef {
        let length = self.validity.len();
        // SAFETY: both parts have received the same rows, of this data type.
        unsafe { self.buffers.finish(&self.data_type, self.validity.finish_nulls(), length) }
    }

    fn get_size(&self) -> usize {
        self.validity.get_size() + self.buffers.get_size()
    }
}

#[derive(Clone, Copy)]
struct Factory<'a> {
    data_type: &'a DataType,
    capacity: usize,
}

impl Factory<'_> {
    fn add_validity(self, buffers: impl Buffers) -> Box<dyn Builder> {
        let validity = Bitmap::new(self.capacity);
        Box::new(Nullable { data_type: self.data_type.clone(), validity, buffers })
    }

    fn make_pieces(self) -> Box<dyn Builder> {
        Box::new(Pieces::new(self.data_type))
    }

    fn make_offsets<O>(self) -> Values<O> {
        Values::new(self.capacity + usize::from(self.capacity != 0))
    }
}

impl LayoutVisitor for Factory<'_> {
    type Output = Box<dyn Builder>;

    fn visit_nulls(self) -> Self::Output {
        self.make_pieces()
    }

    fn visit_booleans(self) -> Self::Output {
        self.add_validity(Bitmap::new(self.capacity))
    }

    fn visit_primitives<T: ArrowPrimitiveType>(self) -> Self::Output {
        self.add_validity(Primitives::<T>(Values::new(self.capacity)))
    }

    fn visit_fixed_size_binary(self, width: i32) -> Self::Output {
        self.add_validity(FixedSizeBinary { width, data: Values::new(0) })
    }

    fn visit_strings<T: ByteArrayType<Offset: Offset>>(self) -> Self::Output {
        self.add_validity(Strings::<T> { offsets: self.make_offsets(), data: Values::new(0) })
    }

    fn visit_views<T: ByteViewType>(self) -> Self::Output {
        self.add_validity(Views::<T>::new(self.capacity))
    }

    fn visit_dictionaries<K: ArrowDictionaryKeyType>(self) -> Self::Output {
        Box::new(Dictionaries::<K>::new(self.data_type))
    }

    fn visit_lists<L: ListLayout>(self, item: &FieldRef) -> Self::Output {
        let (offsets, items) = (self.make_offsets(), make_builder(item.data_type(), 0));
        self.add_validity(Lists::<L> { offsets, items, scratch: Vec::new(), layout: PhantomData })
    }

    fn visit_list_views<O: OffsetSizeTrait>(self, _: &FieldRef) -> Self::Output {
        self.make_pieces()
    }

    fn visit_fixed_size_lists(self, item: &FieldRef, list_size: i32) -> Self::Output {
        let items = make_builder(item.data_type(), 0);
        self.add_validity(FixedSizeLists { item: item.clone(), list_size, items })
    }

    fn visit_structs(self, fields: &Fields) -> Self::Output {
        let columns = fields.iter().map(|field| make_builder(field.data_type(), self.capacity));
        self.add_validity(Structs { fields: fields.clone(), columns: columns.collect() })
    }

    fn visit_unions(self, _: &UnionFields, _: UnionMode) -> Self::Output {
        self.make_pieces()
    }

    fn visit_runs<R: RunEndIndexType>(self, _: &FieldRef) -> Self::Output {
        self.make_pieces()
    }
}

impl Buffers for Bitmap {
    fn append(&mut self, source: Source) -> Result<()> {
        Ok(self.append_bits(source.array.as_boolean().values().into(), source.selection)?)
    }

    fn truncate(&mut self, length: usize) {
        self.truncate(length);
    }

    unsafe fn finish(&mut self, _: &DataType, nulls: Option<NullBuffer>, _: usize) -> ArrayRef {
        Arc::new(BooleanArray::new(self.finish_bits(), nulls))
    }

    fn get_size(&self) -> usize {
        self.get_size()
    }
}

struct Primitives<T: ArrowPrimitiveType>(Values<T::Native>);

impl<T: ArrowPrimitiveType> Buffers for Primitives<T> {
    fn append(&mut self, source: Source) -> Result<()> {
        let values = source.array.as_primitive::<T>().values();
        Ok(crate::select_values(source.selection, values, self.0.reserve()?)?)
    }

    fn truncate(&mut self, length: usize) {
        self.0.data.truncate(length);
    }

    unsafe fn finish(
        &mut self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
        _: usize,
    ) -> ArrayRef {
        assemble_primitives::<T>(data_type, self.0.finish(), nulls)
    }

    fn get_size(&self) -> usize {
        self.0.get_size()
    }
}

struct FixedSizeBinary {
    width: i32,
    data: Values<u8>,
}

impl Buffers for FixedSizeBinary {
    fn append(&mut self, source: Source) -> Result<()> {
        let data = source.array.as_fixed_size_binary().value_data();
        Ok(crate::select_fixed_size(source.selection, data, self.width as _, self.data.reserve()?)?)
    }

    fn truncate(&mut self, length: usize) {
        self.data.data.truncate(length * self.width as usize);
    }

    unsafe fn finish(
        &mut self,
        _: &DataType,
        nulls: Option<NullBuffer>,
        length: usize,
    ) -> ArrayRef {
        let data = self.data.finish().into();
        // SAFETY: there are `width` bytes for each row.
        Arc::new(unsafe { FixedSizeBinaryArray::new_unchecked(self.width, data, nulls, length) })
    }

    fn get_size(&self) -> usize {
        self.data.get_size()
    }
}

impl<O: ArrowNativeType> Values<O> {
    fn get_end_offset(&self) -> usize {
        self.data.last().map_or(0, |offset| offset.as_usize())
    }

    fn get_item_range(&self, rows: &Range<usize>) -> Range<usize> {
        let get_offset = |row: usize| self.data.get(row).map_or(0, |offset| offset.as_usize());
        get_offset(rows.start)..get_offset(rows.end)
    }

    fn finish_offsets(&mut self) -> Vec<O> {
        if self.data.is_empty() {
            self.data.push(O::default());
        }
        self.finish()
    }
}

struct Strings<T: ByteArrayType> {
    offsets: Values<T::Offset>,
    data: Values<u8>,
}

impl<T: ByteArrayType<Offset: Offset>> Buffers for Strings<T> {
    fn append(&mut self, source: Source) -> Result<()> {
        let array = source.array.as_bytes::<T>();
        let (offsets, data) = (self.offsets.reserve()?, self.data.reserve()?);
        crate::select_strings(source.selection, array.offsets(), array.values(), offsets, data)
            .map_err(convert_offset_error::<T::Offset>)
    }

    fn truncate(&mut self, length: usize) {
        self.offsets.data.truncate(length + 1);
        self.data.data.truncate(self.offsets.get_end_offset());
    }

    unsafe fn finish(&mut self, _: &DataType, nulls: Option<NullBuffer>, _: usize) -> ArrayRef {
        // SAFETY: whole rows were copied.
        unsafe { assemble_strings::<T>(self.offsets.finish_offsets(), self.data.finish(), nulls) }
    }

    fn get_size(&self) -> usize {
        self.offsets.get_size() + self.data.get_size()
    }
}

struct Lists<L: ListLayout> {
    offsets: Values<L::Offset>,
    items: Box<dyn Builder>,
    scratch: Vec<u8>,
    layout: PhantomData<L>,
}

impl<L: ListLayout> Buffers for Lists<L> {
    fn append(&mut self, source: Source) -> Result<()> {
        let lists = downcast::<L>(source.array);
        let (array, first_offset) = (lists.get_items(), self.offsets.get_end_offset());
        let child = Child { length: array.len(), first_offset, scratch: &mut self.scratch };
        let selection = crate::select_lists(
            source.selection,
            lists.get_offsets(),
            child,
            self.offsets.reserve()?,
        )
        .map_err(convert_offset_error::<L::Offset>)?;
        self.items.append(Source { array, selection: &selection, ..source })
    }

    fn truncate(&mut self, length: usize) {
        self.offsets.data.truncate(length + 1);
        self.items.truncate(self.offsets.get_end_offset());
    }

    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()> {
        self.items.merge_pieces(self.offsets.get_item_range(&rows))
    }

    unsafe fn finish_ranges(
        &mut self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
        ranges: &[Range<usize>],
    ) -> Vec<ArrayRef> {
        let item_ranges =
            Vec::from_iter(ranges.iter().map(|rows| self.offsets.get_item_range(rows)));
        let offsets = self.offsets.finish_offsets();
        let assemble_range = |(rows, items): (&Range<usize>, ArrayRef)| {
            let offsets = &offsets[rows.start..=rows.end];
            let offsets = offsets.iter().map(|&offset| offset - offsets[0]).collect();
            // SAFETY: the offsets delimit the items of these rows.
            unsafe { L::assemble(data_type, offsets, items, slice_nulls(&nulls, rows)) }
        };
        ranges.iter().zip(self.items.finish_ranges(&item_ranges)).map(assemble_range).collect()
    }

    unsafe fn finish(
        &mut self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
        _: usize,
    ) -> ArrayRef {
        // SAFETY: the offsets delimit the appended items.
        unsafe { L::assemble(data_type, self.offsets.finish_offsets(), self.items.finish(), nulls) }
    }

    fn get_size(&self) -> usize {
        self.offsets.get_size() + self.items.get_size() + self.scratch.capacity()
    }
}

struct FixedSizeLists {
    item: FieldRef,
    list_size: i32,
    items: Box<dyn Builder>,
}

impl FixedSizeLists {
    fn get_item_range(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.list_size as usize..rows.end * self.list_size as usize
    }
}

impl Buffers for FixedSizeLists {
    fn append(&mut self, source: Source) -> Result<()> {
        let (array, scratch) =
            (source.array.as_fixed_size_list().values().as_ref(), &mut Vec::new());
        let selection =
            crate::select_fixed_size_lists(source.selection, self.list_size as _, scratch)?;
        self.items.append(Source { array, selection: &selection, ..source })
    }

    fn truncate(&mut self, length: usize) {
        self.items.truncate(length * self.list_size as usize);
    }

    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()> {
        self.items.merge_pieces(self.get_item_range(&rows))
    }

    unsafe fn finish_ranges(
        &mut self,
        _: &DataType,
        nulls: Option<NullBuffer>,
        ranges: &[Range<usize>],
    ) -> Vec<ArrayRef> {
        let item_ranges = Vec::from_iter(ranges.iter().map(|rows| self.get_item_range(rows)));
        let assemble_range = |(rows, items): (&Range<usize>, ArrayRef)| -> ArrayRef {
            let (item, nulls) = (self.item.clone(), slice_nulls(&nulls, rows));
            // SAFETY: there are `list_size` items for each row.
            Arc::new(unsafe {
                FixedSizeListArray::new_unchecked(item, self.list_size, items, nulls, rows.len())
            })
        };
        ranges.iter().zip(self.items.finish_ranges(&item_ranges)).map(assemble_range).collect()
    }

    unsafe fn finish(
        &mut self,
        _: &DataType,
        nulls: Option<NullBuffer>,
        length: usize,
    ) -> ArrayRef {
        let (item, items) = (self.item.clone(), self.items.finish());
        // SAFETY: there are `list_size` items for each row.
        Arc::new(unsafe {
            FixedSizeListArray::new_unchecked(item, self.list_size, items, nulls, length)
        })
    }

    fn get_size(&self) -> usize {
        self.items.get_size()
    }
}

struct Structs {
    fields: Fields,
    columns: Vec<Box<dyn Builder>>,
}

impl Buffers for Structs {
    fn append(&mut self, source: Source) -> Result<()> {
        for (builder, column) in self.columns.iter_mut().zip(source.array.as_struct().columns()) {
            builder.append(Source { array: column.as_ref(), ..source })?;
        }
        Ok(())
    }

    fn truncate(&mut self, length: usize) {
        self.columns.iter_mut().for_each(|builder| builder.truncate(length));
    }

    fn merge_pieces(&mut self, rows: Range<usize>) -> Result<()> {
        self.columns.iter_mut().try_for_each(|builder| builder.merge_pieces(rows.clone()))
    }

    unsafe fn finish_ranges(
        &mut self,
        _: &DataType,
        nulls: Option<NullBuffer>,
        ranges: &[Range<usize>],
    ) -> Vec<ArrayRef> {
        let assemble_range = |(rows, columns): (&Range<usize>, Vec<ArrayRef>)| -> ArrayRef {
            let (fields, nulls) = (self.fields.clone(), slice_nulls(&nulls, rows));
            // SAFETY: each column has these rows.
            Arc::new(unsafe {
                StructArray::new_unchecked_with_length(fields, columns, nulls, rows.len())
            })
        };
        ranges.iter().zip(finish_columns(&mut self.columns, ranges)).map(assemble_range).collect()
    }

    unsafe fn finish(
        &mut self,
        _: &DataType,
        nulls: Option<NullBuffer>,
        length: usize,
    ) -> ArrayRef {
        let columns = self.columns.iter_mut().map(|builder| builder.finish()).collect();
        // SAFETY: each column has received the same rows.
        Arc::new(unsafe {
            StructArray::new_unchecked_with_length(self.fields.clone(), columns, nulls, length)
        })
    }

    fn get_size(&self) -> usize {
        self.columns.iter().map(|builder| builder.get_size()).sum()
    }
}
