//! Takes from list views, whose lists may overlap or repeat.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListViewArray, OffsetSizeTrait};
use arrow_buffer::NullBuffer;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, FieldRef};

use super::arrays::{Rows, Take, get_lengths};
use super::concat::concat;
use crate::arrow::filter::Items;
use crate::arrow::layouts::{Result, convert_offset_error, sum_sizes};
use crate::buffers::PerChunk;
use crate::{Bits, ChildChunks, Offset};

pub fn take_list_views<O: OffsetSizeTrait + Offset>(
    take: Take,
    item: &FieldRef,
) -> Result<ArrayRef> {
    let nulls = take.take_nulls()?;
    let sizes = take.take_values(take.map_chunks(GenericListViewArray::<O>::value_sizes))?;
    let (offsets, sizes, items) = if take.rows.items == Items::Shared {
        let (offsets, items) = share_child::<O>(take)?;
        (offsets, sizes, items)
    } else {
        let item_count = match &nulls {
            Some(nulls) => sum_sizes(nulls.valid_indices().map(|row| sizes[row])),
            None => sum_sizes(sizes.iter().copied()),
        };
        let children = Children::new::<O>(take);
        if item_count <= children.item_count {
            copy_lists::<O>(take, nulls.as_ref())?
        } else {
            let (offsets, items) = concat_children::<O>(take, &children)?;
            (offsets, sizes, items)
        }
    };
    // SAFETY: each offset and size is empty, or delimits the same items as in the input.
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

/// The distinct children of the chunks. Slices of one array have the same child.
#[derive(Default)]
struct Children<'a> {
    arrays: Vec<&'a dyn Array>,
    /// For each chunk, the offset of its child in the concatenation of `arrays`.
    starts: Vec<usize>,
    item_count: usize,
}

impl<'a> Children<'a> {
    fn new<O: OffsetSizeTrait>(take: Take<'a>) -> Self {
        let (mut children, mut start_by_memory) = (Self::default(), HashMap::new());
        for child in take.map_chunks(GenericListViewArray::<O>::values) {
            let mut key = Vec::new();
            append_memory_key(&child.to_data(), &mut key);
            let start = *start_by_memory.entry(key).or_insert_with(|| {
                let start = children.item_count;
                children.arrays.push(child.as_ref());
                children.item_count = start.saturating_add(child.len());
                start
            });
            children.starts.push(start);
        }
        children
    }
}

/// Arrays of one data type with equal keys are the same memory. The address of an `ArrayRef` would
/// not do, since arrow-rs makes new ones for the descendants of each union.
fn append_memory_key(data: &ArrayData, key: &mut Vec<usize>) {
    let validity =
        data.nulls().map_or([0, 0], |nulls| [nulls.buffer().as_ptr().addr(), nulls.offset()]);
    key.extend([data.len(), data.offset(), data.buffers().len()]);
    key.extend(validity);
    key.extend(data.buffers().iter().flat_map(|buffer| [buffer.as_ptr().addr(), buffer.len()]));
    data.child_data().iter().for_each(|child| append_memory_key(child, key));
}

/// Returns the offsets and the items, for chunks that have the same child.
fn share_child<O: OffsetSizeTrait>(take: Take) -> Result<(Vec<O>, ArrayRef)> {
    let offsets = take.take_values(take.map_chunks(GenericListViewArray::<O>::value_offsets))?;
    Ok((offsets, take.chunks[0].as_list_view::<O>().values().clone()))
}

/// Returns the offsets and the items, which contain each of `children` once.
fn concat_children<O: OffsetSizeTrait>(
    take: Take,
    children: &Children,
) -> Result<(Vec<O>, ArrayRef)> {
    if children.arrays.len() == 1 {
        return share_child(take);
    }
    if children.item_count > O::MAX_OFFSET {
        return Err(ArrowError::OffsetOverflowError(O::MAX_OFFSET + 1));
    }
    let rebase_offsets = |(offsets, &start): (&[O], &usize)| {
        Vec::from_iter(offsets.iter().map(|&offset| offset + O::usize_as(start)))
    };
    let offsets = take.map_chunks(GenericListViewArray::<O>::value_offsets);
    let offsets = Vec::from_iter(offsets.zip(&children.starts).map(rebase_offsets));
    Ok((take.take_values(offsets.iter().map(Vec::as_slice))?, concat(&children.arrays)?))
}

/// Returns the offsets, the sizes and the items, which contain a copy of each taken list.
fn copy_lists<O: OffsetSizeTrait + Offset>(
    take: Take,
    nulls: Option<&NullBuffer>,
) -> Result<(Vec<O>, Vec<O>, ArrayRef)> {
    let items = take.map_chunks(|chunk: &GenericListViewArray<O>| chunk.values().as_ref());
    let items = PerChunk::from_iter(items);
    let child = ChildChunks { lengths: &get_lengths(&items), scratch: &mut Vec::new() };
    let (mut offsets, mut sizes) = (Vec::new(), Vec::new());
    let indices = crate::take_list_views(
        take.map_chunks(GenericListViewArray::<O>::value_offsets),
        take.map_chunks(GenericListViewArray::<O>::value_sizes),
        child,
        &take.rows.indices,
        nulls.map(Bits::from),
        &mut offsets,
        &mut sizes,
    )
    .map_err(convert_offset_error::<O>)?;
    let items = Rows::new(indices, Items::Copied).take(&items)?;
    offsets.pop();
    Ok((offsets, sizes, items))
}
