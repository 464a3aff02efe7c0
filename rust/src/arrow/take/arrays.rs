//! Applies checked indices to the chunks of a column of each layout.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Fields, UnionFields, UnionMode};

use super::{dictionaries, list_views, runs};
use crate::arrow::convert::needed_validity;
use crate::arrow::filter::{Items, select_array};
use crate::arrow::layouts::*;
use crate::buffers::PerChunk;
use crate::{Bits, ChildChunks, Indices, Integer, Offset, Selection};

/// The rows to take from a column or from a child of one.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub indices: Indices<'a>,
    /// The nulls of the caller's indices, which an output shares if its input has none.
    pub index_nulls: Option<&'a NullBuffer>,
    /// [`Items::Shared`] requires a single chunk.
    pub items: Items,
}

impl<'a> Rows<'a> {
    pub fn new(indices: Indices<'a>, items: Items) -> Self {
        Self { indices, index_nulls: None, items }
    }

    /// `chunks` is not empty, and has one data type.
    pub fn take(&self, chunks: &[&dyn Array]) -> Result<ArrayRef> {
        if self.indices.is_empty() {
            return select_array(chunks[0], &Selection::new(Bits::all_set(0)), Items::Shared);
        }
        visit_layout(chunks[0].data_type(), Take { chunks, rows: self })
    }

    /// Takes the first row for each null index, whose value in the output does not matter.
    fn take_without_nulls(&self, chunks: &[&dyn Array]) -> Result<ArrayRef> {
        Rows::new(self.indices.fill_nulls(&mut Vec::new())?, self.items).take(chunks)
    }

    /// Takes a child whose parent's validity masks the rows of null indices.
    fn take_masked(&self, chunks: &[&dyn Array]) -> Result<ArrayRef> {
        if self.indices.null_count() == 0
            || can_store_null(chunks[0].data_type())
            || is_empty(chunks)
        {
            return self.take(chunks);
        }
        self.take_without_nulls(chunks)
    }

    /// Takes a child of a sparse union, other than the one that stores the rows of null indices.
    fn take_other_variant(&self, chunks: &[&dyn Array]) -> Result<ArrayRef> {
        if self.indices.null_count() == 0 {
            return self.take(chunks);
        }
        if !is_empty(chunks) {
            return self.take_without_nulls(chunks);
        }
        let zeros = new_null_array(chunks[0].data_type(), self.indices.len()).into_data();
        Ok(make_array(zeros.into_builder().nulls(None).build()?))
    }
}

fn is_empty(chunks: &[&dyn Array]) -> bool {
    chunks.iter().all(|chunk| chunk.is_empty())
}

/// Unions and runs have no validity bitmap, so they need a nullable descendant.
fn can_store_null(data_type: &DataType) -> bool {
    match data_type {
        DataType::Union(fields, _) => fields.iter().any(|(_, field)| is_nullable(field)),
        DataType::RunEndEncoded(_, values) => is_nullable(values),
        _ => true,
    }
}

fn is_nullable(field: &Field) -> bool {
    field.is_nullable() && can_store_null(field.data_type())
}

pub fn get_lengths(chunks: &[&dyn Array]) -> PerChunk<usize> {
    chunks.iter().map(|chunk| chunk.len()).collect()
}

#[derive(Clone, Copy)]
pub struct Take<'a> {
    pub chunks: &'a [&'a dyn Array],
    pub rows: &'a Rows<'a>,
}

impl<'a> Take<'a> {
    /// Iterates over a part of each chunk, whose type is `A`.
    #[inline]
    pub fn map_chunks<A: Array + 'static, T>(
        self,
        get_part: impl Fn(&'a A) -> T,
    ) -> impl Iterator<Item = T> {
        self.chunks.iter().map(move |&chunk| get_part(downcast(chunk)))
    }

    #[inline]
    pub fn take_values<T: ArrowNativeType>(
        self,
        chunks: impl Iterator<Item = &'a [T]>,
    ) -> crate::Result<Vec<T>> {
        let mut output = Vec::new();
        // SAFETY: zero is a value of every ArrowNativeType.
        unsafe { crate::take_zeroable(chunks, 1, &self.rows.indices, &mut output) }?;
        Ok(output)
    }

    pub fn take_nulls(self) -> crate::Result<Option<NullBuffer>> {
        let Rows { indices, index_nulls, .. } = self.rows;
        let has_bitmap = index_nulls.is_some() || indices.null_count() == 0;
        if has_bitmap && self.chunks.iter().all(|chunk| chunk.null_count() == 0) {
            return Ok(index_nulls.cloned());
        }
        let get_validity = |&chunk: &&'a dyn Array| {
            needed_validity(chunk).unwrap_or_else(|| Bits::all_set(chunk.len()))
        };
        let chunks = self.chunks.iter().map(get_validity);
        // SAFETY: take_validity returns the number of clear bits.
        unsafe { make_nulls(indices.len(), |out| crate::take_validity(chunks, indices, out)) }
    }

    /// For the layouts whose outputs do not retain the nulls of the indices in arrow-rs.
    fn take_unshared_nulls(self) -> crate::Result<Option<NullBuffer>> {
        Take { rows: &Rows::new(self.rows.indices, self.rows.items), ..self }.take_nulls()
    }

    /// Makes the `list_size` items of each null index null, if their layout has a validity bitmap.
    fn nullify_items(self, items: ArrayRef, list_size: usize) -> Result<ArrayRef> {
        use DataType::{Null, RunEndEncoded, Union};
        let indices = &self.rows.indices;
        if indices.null_count() == 0
            || matches!(items.data_type(), Null | RunEndEncoded(..) | Union(..))
        {
            return Ok(items);
        }
        let chunks = self.chunks.iter().map(|chunk| Bits::all_set(chunk.len()));
        let validity = make_bitmap(indices.len(), |out| crate::take_bits(chunks, indices, out))?;
        let (expanded, length) = (NullBuffer::new(validity).expand(list_size), items.len());
        let previous = needed_validity(&items).unwrap_or(Bits::all_set(length));
        // SAFETY: `and` returns the number of set bits.
        let nulls = unsafe {
            make_nulls(length, |out| Ok(length - crate::and(previous, (&expanded).into(), out)?))
        }?;
        // SAFETY: only the validity changes, and each new null is under a null list.
        Ok(make_array(unsafe { items.into_data().into_builder().nulls(nulls).build_unchecked() }))
    }

    fn get_data_type(self) -> &'a DataType {
        self.chunks[0].data_type()
    }
}

impl LayoutVisitor for Take<'_> {
    type Output = Result<ArrayRef>;

    fn visit_nulls(self) -> Self::Output {
        Ok(Arc::new(NullArray::new(self.rows.indices.len())))
    }

    fn visit_booleans(self) -> Self::Output {
        let (chunks, indices) = (self.map_chunks(BooleanArray::values), &self.rows.indices);
        let values = make_bitmap(indices.len(), |out| {
            crate::take_bits(chunks.map(Bits::from), indices, out)
        })?;
        Ok(Arc::new(BooleanArray::new(values, self.take_nulls()?)))
    }

    fn visit_primitives<T: ArrowPrimitiveType>(self) -> Self::Output {
        let values =
            self.take_values(self.map_chunks(|chunk: &PrimitiveArray<T>| &chunk.values()[..]))?;
        Ok(assemble_primitives::<T>(self.get_data_type(), values, self.take_nulls()?))
    }

    fn visit_fixed_size_binary(self, width: i32) -> Self::Output {
        let (chunks, indices) =
            (self.map_chunks(FixedSizeBinaryArray::value_data), &self.rows.indices);
        let mut data = Vec::new();
        crate::take_fixed_size(chunks, width as _, indices, &mut data)?;
        let nulls = self.take_unshared_nulls()?;
        Ok(Arc::new(FixedSizeBinaryArray::try_new_with_len(
            width,
            data.into(),
            nulls,
            indices.len(),
        )?))
    }

    fn visit_strings<T: ByteArrayType<Offset: Offset>>(self) -> Self::Output {
        let chunks = self
            .map_chunks(|chunk: &GenericByteArray<T>| (chunk.value_offsets(), chunk.value_data()));
        let nulls = self.take_nulls()?;
        let (offsets, data) =
            crate::take_strings(chunks, &self.rows.indices, nulls.as_ref().map(Bits::from))
                .map_err(convert_offset_error::<T::Offset>)?;
        // SAFETY: whole rows are copied.
        Ok(unsafe { assemble_strings::<T>(offsets, data, nulls) })
    }

    fn visit_views<T: ByteViewType>(self) -> Self::Output {
        let views = self.map_chunks(|chunk: &GenericByteViewArray<T>| &chunk.views()[..]);
        let buffer_lists = || self.map_chunks(GenericByteViewArray::<T>::data_buffers);
        let (first_list, nulls) =
            (self.chunks[0].as_byte_view::<T>().data_buffers(), self.take_nulls()?);
        let (views, buffers) = if buffer_lists().all(|list| Arc::ptr_eq(list, first_list)) {
            (self.take_values(views)?, first_list.clone())
        } else {
            let (buffers, mut output) =
                (Vec::from_iter(self.map_chunks(get_view_buffers::<T>)), Vec::new());
            let validity = nulls.as_ref().map(Bits::from);
            crate::take_views(views.zip(&buffers), &self.rows.indices, validity, &mut output)?;
            (output, buffer_lists().flat_map(|list| list.iter().cloned()).collect())
        };
        // SAFETY: each view is empty, or refers to the same bytes as in the input.
        Ok(Arc::new(unsafe {
            GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, nulls)
        }))
    }

    fn visit_dictionaries<K: ArrowDictionaryKeyType<Native: Integer>>(self) -> Self::Output {
        dictionaries::take_dictionaries::<K>(self)
    }

    fn visit_lists<L: ListLayout>(self, _: &FieldRef) -> Self::Output {
        let items = PerChunk::from_iter(self.map_chunks(L::get_items));
        let (nulls, mut offsets) = (self.take_nulls()?, Vec::new());
        let child = ChildChunks { lengths: &get_lengths(&items), scratch: &mut Vec::new() };
        let (chunks, validity) = (self.map_chunks(L::get_offsets), nulls.as_ref().map(Bits::from));
        let indices = crate::take_lists(chunks, child, &self.rows.indices, validity, &mut offsets)
            .map_err(convert_offset_error::<L::Offset>)?;
        let items = Rows::new(indices, Items::Copied).take(&items)?;
        // SAFETY: the offsets delimit the items that were taken.
        Ok(unsafe { L::assemble(self.get_data_type(), offsets, items, nulls) })
    }

    fn visit_list_views<O: OffsetSizeTrait + Offset>(self, item: &FieldRef) -> Self::Output {
        list_views::take_list_views::<O>(self, item)
    }

    fn visit_fixed_size_lists(self, item: &FieldRef, list_size: i32) -> Self::Output {
        let items = self.map_chunks(|chunk: &FixedSizeListArray| chunk.values().as_ref());
        let items = PerChunk::from_iter(items);
        let child = ChildChunks { lengths: &get_lengths(&items), scratch: &mut Vec::new() };
        let indices = crate::take_fixed_size_lists(list_size as _, child, &self.rows.indices)?;
        let items = Rows::new(indices, self.rows.items).take_masked(&items)?;
        let items = self.nullify_items(items, list_size as _)?;
        let (nulls, length) = (self.take_nulls()?, self.rows.indices.len());
        // SAFETY: there are `list_size` items for each index.
        Ok(Arc::new(unsafe {
            FixedSizeListArray::new_unchecked(item.clone(), list_size, items, nulls, length)
        }))
    }

    fn visit_structs(self, fields: &Fields) -> Self::Output {
        let mut columns = Vec::with_capacity(fields.len());
        for index in 0..fields.len() {
            let chunks = self.map_chunks(|chunk: &StructArray| chunk.column(index).as_ref());
            columns.push(self.rows.take_masked(&PerChunk::from_iter(chunks))?);
        }
        let nulls = self.take_unshared_nulls()?;
        // SAFETY: the same rows are taken from the validity and from each column.
        Ok(Arc::new(unsafe {
            StructArray::new_unchecked_with_length(
                fields.clone(),
                columns,
                nulls,
                self.rows.indices.len(),
            )
        }))
    }

    fn visit_unions(self, fields: &UnionFields, mode: UnionMode) -> Self::Output {
        let indices = &self.rows.indices;
        let null_type_id = fields.iter().find(|(_, field)| is_nullable(field)).map(|(id, _)| id);
        if indices.null_count() != 0 && null_type_id.is_none() {
            return Err(ArrowError::ComputeError(
                "Cannot take null indices from a union with no field that can represent nulls"
                    .into(),
            ));
        }
        let (chunks, mut type_ids) =
            (self.map_chunks(|chunk: &UnionArray| &chunk.type_ids()[..]), Vec::new());
        crate::take_type_ids(chunks, indices, null_type_id.unwrap_or_default(), &mut type_ids)?;

        let mut offsets = (mode == UnionMode::Dense).then(|| vec![0; indices.len()]);
        let scratch = &mut Vec::new();
        let take_variant = |(type_id, _)| {
            let values = self.map_chunks(|chunk: &UnionArray| chunk.child(type_id).as_ref());
            let values = PerChunk::from_iter(values);
            match &mut offsets {
                None if Some(type_id) == null_type_id => self.rows.take(&values),
                None => self.rows.take_other_variant(&values),
                Some(offsets) => {
                    let chunks =
                        self.map_chunks(UnionArray::offsets).flatten().map(|chunk| &chunk[..]);
                    let child = ChildChunks { lengths: &get_lengths(&values), scratch };
                    let indices = crate::take_union_child(
                        chunks, child, indices, &type_ids, type_id, offsets,
                    )
                    .map_err(convert_offset_error::<i32>)?;
                    Rows::new(indices, self.rows.items).take(&values)
                }
            }
        };
        let children = fields.iter().map(take_variant).collect::<Result<_>>()?;
        // SAFETY: each type id is that of a field, and each offset refers to the value taken for
        // it.
        Ok(Arc::new(unsafe {
            UnionArray::new_unchecked(
                fields.clone(),
                type_ids.into(),
                offsets.map(Into::into),
                children,
            )
        }))
    }

    fn visit_runs<R: RunEndIndexType<Native: Integer>>(self, values: &FieldRef) -> Self::Output {
        runs::take_runs::<R>(self, values)
    }
}
