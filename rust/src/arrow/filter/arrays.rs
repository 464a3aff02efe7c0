//! Applies a selection to an array of each layout.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer, RunEndBuffer};
use arrow_schema::{FieldRef, Fields, UnionFields, UnionMode};

use super::with_index_for;
use crate::arrow::layouts::*;
use crate::{Bits, Child, Integer, Offset, Selection};

/// What becomes of the items of list views and the values of runs. arrow-rs shares them unless they
/// are inside a list or a dense union.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Items {
    Shared,
    /// List views share their child anyway if they overlap so much that a copy would be longer.
    Copied,
    /// Like `Copied`, but long list views share their child too, since the next array that the
    /// coalescer receives may refer to the same items.
    CopiedIfShort,
}

/// The highest mean size of list views that [`Items::CopiedIfShort`] copies.
const MAX_SHORT_LIST_SIZE: usize = 64;

impl Items {
    /// The mode inside a list or a dense union.
    fn to_nested(self) -> Self {
        if self == Self::Shared { Self::Copied } else { self }
    }

    /// Whether list views of `sizes` share their child, of `child_length` items.
    fn shares_child<O: OffsetSizeTrait>(self, sizes: &[O], child_length: usize) -> bool {
        let max_item_count = match self {
            Self::Shared => return true,
            Self::Copied => child_length,
            Self::CopiedIfShort => child_length.min(MAX_SHORT_LIST_SIZE * sizes.len()),
        };
        sum_sizes(sizes.iter().copied()) > max_item_count
    }
}

/// The output shares nothing if no row is selected.
pub fn select_array(array: &dyn Array, selection: &Selection, items: Items) -> Result<ArrayRef> {
    visit_layout(array.data_type(), Filter { array, selection, items })
}

pub fn select_nulls(
    nulls: Option<&NullBuffer>,
    selection: &Selection,
) -> crate::Result<Option<NullBuffer>> {
    let count = selection.count();
    match nulls {
        // SAFETY: select_bits returns the number of set bits.
        Some(nulls) if nulls.null_count() != 0 && count != 0 => unsafe {
            make_nulls(count, |out| Ok(count - crate::select_bits(selection, nulls.into(), out)?))
        },
        _ => Ok(None),
    }
}

fn select_child(child: &dyn Array, selection: Selection, items: Items) -> Result<ArrayRef> {
    with_index_for(&[child], &selection, |selection| select_array(child, selection, items))
}

#[derive(Clone, Copy)]
struct Filter<'a> {
    array: &'a dyn Array,
    selection: &'a Selection<'a>,
    items: Items,
}

impl Filter<'_> {
    #[inline]
    fn select_values<T: ArrowNativeType>(self, values: &[T]) -> crate::Result<Vec<T>> {
        let mut output = Vec::new();
        crate::select_values(self.selection, values, &mut output)?;
        Ok(output)
    }

    #[inline]
    fn select_nulls(self, array: &impl Array) -> crate::Result<Option<NullBuffer>> {
        select_nulls(array.nulls(), self.selection)
    }

    /// An empty output must not retain `child`.
    fn share_child(self, child: &ArrayRef) -> Result<ArrayRef> {
        match self.selection.count() {
            0 => select_array(child.as_ref(), &Selection::new(Bits::all_set(0)), self.items),
            _ => Ok(child.clone()),
        }
    }
}

impl LayoutVisitor for Filter<'_> {
    type Output = Result<ArrayRef>;

    fn visit_nulls(self) -> Self::Output {
        Ok(Arc::new(NullArray::new(self.selection.count())))
    }

    fn visit_booleans(self) -> Self::Output {
        let array = self.array.as_boolean();
        let values = make_bitmap(self.selection.count(), |out| {
            crate::select_bits(self.selection, array.values().into(), out).map(drop)
        })?;
        Ok(Arc::new(BooleanArray::new(values, self.select_nulls(array)?)))
    }

    fn visit_primitives<T: ArrowPrimitiveType>(self) -> Self::Output {
        let array = self.array.as_primitive::<T>();
        let values = self.select_values(array.values())?;
        Ok(assemble_primitives::<T>(array.data_type(), values, self.select_nulls(array)?))
    }

    fn visit_fixed_size_binary(self, width: i32) -> Self::Output {
        let (array, mut data) = (self.array.as_fixed_size_binary(), Vec::new());
        crate::select_fixed_size(self.selection, array.value_data(), width as _, &mut data)?;
        let (nulls, count) = (self.select_nulls(array)?, self.selection.count());
        Ok(Arc::new(FixedSizeBinaryArray::try_new_with_len(width, data.into(), nulls, count)?))
    }

    fn visit_strings<T: ByteArrayType<Offset: Offset>>(self) -> Self::Output {
        let array = self.array.as_bytes::<T>();
        let (mut offsets, mut data) = (Vec::new(), Vec::new());
        crate::select_strings(
            self.selection,
            array.offsets(),
            array.values(),
            &mut offsets,
            &mut data,
        )
        .map_err(convert_offset_error::<T::Offset>)?;
        // SAFETY: whole rows are copied.
        Ok(unsafe { assemble_strings::<T>(offsets, data, self.select_nulls(array)?) })
    }

    fn visit_views<T: ByteViewType>(self) -> Self::Output {
        let array = self.array.as_byte_view::<T>();
        let (views, nulls) = (self.select_values(array.views())?, self.select_nulls(array)?);
        let buffers = if views.is_empty() { Arc::default() } else { array.data_buffers().clone() };
        // SAFETY: each view is unchanged, and refers to the same data buffers.
        Ok(Arc::new(unsafe {
            GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, nulls)
        }))
    }

    fn visit_dictionaries<K: ArrowDictionaryKeyType>(self) -> Self::Output {
        let array = self.array.as_dictionary::<K>();
        let keys = self.select_values(array.keys().values())?;
        let keys = PrimitiveArray::<K>::new(keys.into(), self.select_nulls(array)?);
        // SAFETY: each key is unchanged, and refers to the same dictionary.
        Ok(Arc::new(unsafe {
            DictionaryArray::new_unchecked(keys, self.share_child(array.values())?)
        }))
    }

    fn visit_lists<L: ListLayout>(self, _: &FieldRef) -> Self::Output {
        let array = downcast::<L>(self.array);
        let (items, mut offsets, scratch) = (array.get_items(), Vec::new(), &mut Vec::new());
        let child = Child { length: items.len(), first_offset: 0, scratch };
        let selection =
            crate::select_lists(self.selection, array.get_offsets(), child, &mut offsets)
                .map_err(convert_offset_error::<L::Offset>)?;
        let items = select_child(items, selection, self.items.to_nested())?;
        // SAFETY: the offsets delimit the selected items.
        Ok(unsafe { L::assemble(array.data_type(), offsets, items, self.select_nulls(array)?) })
    }

    fn visit_list_views<O: OffsetSizeTrait + Offset>(self, item: &FieldRef) -> Self::Output {
        let array = self.array.as_list_view::<O>();
        let (offsets, sizes, items) = (array.offsets(), array.sizes(), array.values());
        let selected_sizes = self.select_values(sizes)?;
        let (offsets, sizes, items) = if self.items.shares_child(&selected_sizes, items.len()) {
            (self.select_values(offsets)?, selected_sizes, self.share_child(items)?)
        } else {
            let (mut out_offsets, mut out_sizes) = (Vec::new(), Vec::new());
            let child = Child { length: items.len(), first_offset: 0, scratch: &mut Vec::new() };
            let selection = crate::select_list_views(
                self.selection,
                offsets,
                sizes,
                child,
                &mut out_offsets,
                &mut out_sizes,
            )
            .map_err(convert_offset_error::<O>)?;
            (out_offsets, out_sizes, select_child(items.as_ref(), selection, self.items)?)
        };
        let nulls = self.select_nulls(array)?;
        // SAFETY: each offset and size delimits the same items as in the input.
        Ok(Arc::new(unsafe {
            GenericListViewArray::new_unchecked(
                item.clone(),
                offsets.into(),
                sizes.into(),
                items,
                nulls,
            )
        }))
    }

    fn visit_fixed_size_lists(self, item: &FieldRef, list_size: i32) -> Self::Output {
        let (array, scratch) = (self.array.as_fixed_size_list(), &mut Vec::new());
        let selection = crate::select_fixed_size_lists(self.selection, list_size as _, scratch)?;
        let items = select_child(array.values().as_ref(), selection, self.items.to_nested())?;
        let (nulls, count) = (self.select_nulls(array)?, self.selection.count());
        // SAFETY: there are `list_size` items for each selected row.
        Ok(Arc::new(unsafe {
            FixedSizeListArray::new_unchecked(item.clone(), list_size, items, nulls, count)
        }))
    }

    fn visit_structs(self, fields: &Fields) -> Self::Output {
        let array = self.array.as_struct();
        let columns = map_columns(array.columns(), |column| {
            select_array(column, self.selection, self.items)
        })?;
        let (nulls, count) = (self.select_nulls(array)?, self.selection.count());
        // SAFETY: the same rows are selected from the validity and from each column.
        Ok(Arc::new(unsafe {
            StructArray::new_unchecked_with_length(fields.clone(), columns, nulls, count)
        }))
    }

    fn visit_unions(self, fields: &UnionFields, _: UnionMode) -> Self::Output {
        let array = self.array.as_union();
        let type_ids = self.select_values(array.type_ids())?;
        let mut offsets = array.offsets().map(|offsets| self.select_values(offsets)).transpose()?;
        let scratch = &mut Vec::new();
        let select_variant = |(type_id, _)| {
            let values = array.child(type_id).as_ref();
            let Some(offsets) = &mut offsets else {
                return select_array(values, self.selection, self.items);
            };
            let child = Child { length: values.len(), first_offset: 0, scratch };
            let selection = crate::select_union_child(&type_ids, offsets, type_id, child)
                .map_err(convert_offset_error::<i32>)?;
            select_child(values, selection, self.items.to_nested())
        };
        let children = fields.iter().map(select_variant).collect::<Result<_>>()?;
        // SAFETY: each type id is unchanged, and each offset refers to the same value.
        Ok(Arc::new(unsafe {
            UnionArray::new_unchecked(
                fields.clone(),
                type_ids.into(),
                offsets.map(Into::into),
                children,
            )
        }))
    }

    fn visit_runs<R: RunEndIndexType<Native: Integer>>(self, _: &FieldRef) -> Self::Output {
        let array = downcast::<RunArray<R>>(self.array);
        let (runs, mut ends, scratch) = (array.run_ends(), Vec::new(), &mut Vec::new());
        let selection = crate::select_run_ends(
            self.selection,
            runs.values(),
            runs.offset(),
            0,
            scratch,
            &mut ends,
        )
        .map_err(convert_run_end_error)?;
        ends.shrink_to_fit();
        let has_every_run =
            || ends.len() == runs.get_end_physical_index() + 1 - runs.get_start_physical_index();
        let values = if self.items == Items::Shared && !ends.is_empty() && has_every_run() {
            array.values_slice()
        } else {
            select_child(array.values().as_ref(), selection, self.items)?
        };
        // SAFETY: the ends ascend to the selected row count, and there is a value for each.
        Ok(Arc::new(unsafe {
            let ends = RunEndBuffer::new_unchecked(ends.into(), 0, self.selection.count());
            RunArray::<R>::new_unchecked(array.data_type().clone(), ends, values)
        }))
    }
}
