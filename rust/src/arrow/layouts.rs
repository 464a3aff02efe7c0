//! Reads and assembles arrow-rs arrays, for filter, take and the coalescer.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, GenericByteArray, GenericByteViewArray, GenericListArray, LargeListArray,
    ListArray, MapArray, OffsetSizeTrait, PrimitiveArray, downcast_integer, downcast_primitive,
    downcast_run_end_index,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, FieldRef, Fields, UnionFields, UnionMode};

use crate::buffers::allocate_exact;
use crate::{BitsMut, Error, ErrorKind, Integer, Offset, ViewBuffers};

pub type Result<T> = std::result::Result<T, ArrowError>;

/// Calls the method of `visitor` for the layout of `data_type`.
#[inline]
pub fn visit_layout<V: LayoutVisitor>(data_type: &DataType, visitor: V) -> V::Output {
    macro_rules! visit {
        ($type:ty, $method:ident) => {
            visitor.$method::<$type>()
        };
    }
    downcast_primitive! {
        data_type => (visit, visit_primitives),
        DataType::Null => visitor.visit_nulls(),
        DataType::Boolean => visitor.visit_booleans(),
        DataType::FixedSizeBinary(width) => visitor.visit_fixed_size_binary(*width),
        DataType::Utf8 => visitor.visit_strings::<Utf8Type>(),
        DataType::LargeUtf8 => visitor.visit_strings::<LargeUtf8Type>(),
        DataType::Binary => visitor.visit_strings::<BinaryType>(),
        DataType::LargeBinary => visitor.visit_strings::<LargeBinaryType>(),
        DataType::Utf8View => visitor.visit_views::<StringViewType>(),
        DataType::BinaryView => visitor.visit_views::<BinaryViewType>(),
        DataType::List(item) => visitor.visit_lists::<ListArray>(item),
        DataType::LargeList(item) => visitor.visit_lists::<LargeListArray>(item),
        DataType::Map(entries, _) => visitor.visit_lists::<MapArray>(entries),
        DataType::ListView(item) => visitor.visit_list_views::<i32>(item),
        DataType::LargeListView(item) => visitor.visit_list_views::<i64>(item),
        DataType::FixedSizeList(item, size) => visitor.visit_fixed_size_lists(item, *size),
        DataType::Struct(fields) => visitor.visit_structs(fields),
        DataType::Union(fields, mode) => visitor.visit_unions(fields, *mode),
        DataType::Dictionary(key_type, _) => downcast_integer! {
            key_type.as_ref() => (visit, visit_dictionaries),
            _ => unreachable!("the key type ({key_type}) of a dictionary is an integer"),
        },
        DataType::RunEndEncoded(run_ends, values) => {
            macro_rules! visit_runs {
                ($type:ty) => {
                    visitor.visit_runs::<$type>(values)
                };
            }
            downcast_run_end_index! {
                run_ends.data_type() => (visit_runs),
                other => unreachable!("the run end type ({other}) is Int16, Int32 or Int64"),
            }
        }
        _ => unreachable!("no array has the data type {data_type}"),
    }
}

/// An operation with a method for each layout of the Arrow format.
pub trait LayoutVisitor {
    type Output;

    fn visit_nulls(self) -> Self::Output;
    fn visit_booleans(self) -> Self::Output;
    fn visit_primitives<T: ArrowPrimitiveType>(self) -> Self::Output;
    fn visit_fixed_size_binary(self, width: i32) -> Self::Output;
    fn visit_strings<T: ByteArrayType<Offset: Offset>>(self) -> Self::Output;
    fn visit_views<T: ByteViewType>(self) -> Self::Output;
    fn visit_dictionaries<K: ArrowDictionaryKeyType<Native: Integer>>(self) -> Self::Output;
    fn visit_lists<L: ListLayout>(self, item: &FieldRef) -> Self::Output;
    fn visit_list_views<O: OffsetSizeTrait + Offset>(self, item: &FieldRef) -> Self::Output;
    fn visit_fixed_size_lists(self, item: &FieldRef, list_size: i32) -> Self::Output;
    fn visit_structs(self, fields: &Fields) -> Self::Output;
    fn visit_unions(self, fields: &UnionFields, mode: UnionMode) -> Self::Output;
    fn visit_runs<R: RunEndIndexType<Native: Integer>>(self, values: &FieldRef) -> Self::Output;
}

/// Lists, large lists and maps.
pub trait ListLayout: Array + 'static {
    type Offset: OffsetSizeTrait + Offset;

    fn get_offsets(&self) -> &[Self::Offset];
    fn get_items(&self) -> &dyn Array;

    /// # Safety
    /// The parts are a valid array of `data_type`.
    unsafe fn assemble(
        data_type: &DataType,
        offsets: Vec<Self::Offset>,
        items: ArrayRef,
        nulls: Option<NullBuffer>,
    ) -> ArrayRef;
}

impl<O: OffsetSizeTrait + Offset> ListLayout for GenericListArray<O> {
    type Offset = O;

    fn get_offsets(&self) -> &[O] {
        self.offsets()
    }

    fn get_items(&self) -> &dyn Array {
        self.values().as_ref()
    }

    unsafe fn assemble(
        data_type: &DataType,
        offsets: Vec<O>,
        items: ArrayRef,
        nulls: Option<NullBuffer>,
    ) -> ArrayRef {
        let (DataType::List(item) | DataType::LargeList(item)) = data_type else {
            unreachable!("data_type ({data_type}) is a list")
        };
        // SAFETY: the caller guarantees it.
        Arc::new(unsafe {
            Self::new_unchecked(
                item.clone(),
                OffsetBuffer::new_unchecked(offsets.into()),
                items,
                nulls,
            )
        })
    }
}

impl ListLayout for MapArray {
    type Offset = i32;

    fn get_offsets(&self) -> &[i32] {
        self.offsets()
    }

    fn get_items(&self) -> &dyn Array {
        self.entries()
    }

    unsafe fn assemble(
        data_type: &DataType,
        offsets: Vec<i32>,
        items: ArrayRef,
        nulls: Option<NullBuffer>,
    ) -> ArrayRef {
        let DataType::Map(field, is_sorted) = data_type else {
            unreachable!("data_type ({data_type}) is a map")
        };
        // SAFETY: the caller guarantees it.
        Arc::new(unsafe {
            let (offsets, entries) =
                (OffsetBuffer::new_unchecked(offsets.into()), items.as_struct());
            Self::new_unchecked(field.clone(), offsets, entries.clone(), nulls, *is_sorted)
        })
    }
}

#[inline]
pub fn downcast<A: Array + 'static>(array: &dyn Array) -> &A {
    array.as_any().downcast_ref().expect("an array has the Rust type of its data type")
}

/// Applies `function` to each column.
#[inline]
pub fn map_columns(
    columns: &[ArrayRef],
    mut function: impl FnMut(&dyn Array) -> Result<ArrayRef>,
) -> Result<Vec<ArrayRef>> {
    // An allocation of 1 KiB makes glibc merge its lists of small free blocks, which the outputs
    // would reuse. So a long vector is allocated after them.
    const MAX_GROUP_SIZE: usize = 60;
    let mut map_group = |group: &[ArrayRef]| {
        let mut outputs = Vec::with_capacity(group.len());
        for column in group {
            outputs.push(function(column.as_ref())?);
        }
        Ok(outputs)
    };
    if columns.len() <= MAX_GROUP_SIZE {
        return map_group(columns);
    }
    let groups = columns.chunks(MAX_GROUP_SIZE).map(map_group).collect::<Result<Vec<_>>>()?;
    let mut outputs = Vec::with_capacity(columns.len());
    groups.into_iter().for_each(|group| outputs.extend(group));
    Ok(outputs)
}

#[inline]
pub fn assemble_primitives<T: ArrowPrimitiveType>(
    data_type: &DataType,
    values: Vec<T::Native>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    use DataType::*;
    let array = PrimitiveArray::<T>::new(values.into(), nulls);
    // Only these types have parameters that T does not determine.
    match data_type {
        Timestamp(_, Some(_)) | Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => {
            Arc::new(array.with_data_type(data_type.clone()))
        }
        _ => Arc::new(array),
    }
}

/// # Safety
/// `offsets` ascend within `data`, and each row is a value of `T`. `nulls` has a bit for each row.
#[inline]
pub unsafe fn assemble_strings<T: ByteArrayType>(
    offsets: Vec<T::Offset>,
    data: Vec<u8>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    // SAFETY: the caller guarantees it.
    Arc::new(unsafe {
        let offsets = OffsetBuffer::new_unchecked(offsets.into());
        GenericByteArray::<T>::new_unchecked(offsets, data.into(), nulls)
    })
}

/// Returns the `length` bits that `write` writes.
#[inline]
pub fn make_bitmap(
    length: usize,
    write: impl FnOnce(BitsMut) -> crate::Result<()>,
) -> crate::Result<BooleanBuffer> {
    let mut bytes = allocate_bitmap(length)?;
    write(BitsMut::new(&mut bytes, 0)?)?;
    Ok(BooleanBuffer::new(bytes.into(), 0, length))
}

/// Returns the `length` bits that `write` writes, unless none is clear.
///
/// # Safety
/// `write` returns the number of clear bits.
#[inline]
pub unsafe fn make_nulls(
    length: usize,
    write: impl FnOnce(BitsMut) -> crate::Result<usize>,
) -> crate::Result<Option<NullBuffer>> {
    // A few rows often have no null, and then need no allocation.
    let (mut word, mut bytes) = ([0; 8], Vec::new());
    if length > 64 {
        bytes = allocate_bitmap(length)?;
    }
    let null_count = write(BitsMut::new(if length > 64 { &mut bytes } else { &mut word }, 0)?)?;
    if null_count == 0 {
        return Ok(None);
    }
    if length <= 64 {
        bytes = word[..length.div_ceil(8)].to_vec();
    }
    let validity = BooleanBuffer::new(bytes.into(), 0, length);
    // SAFETY: the caller guarantees the count.
    Ok(Some(unsafe { NullBuffer::new_unchecked(validity, null_count) }))
}

/// Unlike `vec!`, this avoids calloc, which has no per-thread cache before glibc 2.41.
#[inline]
fn allocate_bitmap(length: usize) -> crate::Result<Vec<u8>> {
    let mut bytes = allocate_exact(length.div_ceil(8))?;
    bytes.resize(length.div_ceil(8), 0);
    Ok(bytes)
}

pub fn get_view_buffers<T: ByteViewType>(array: &GenericByteViewArray<T>) -> ViewBuffers<'_> {
    array.data_buffers().iter().map(|buffer| buffer.as_slice()).collect()
}

/// The item count of list views, which saturates.
pub fn sum_sizes<O: OffsetSizeTrait>(sizes: impl Iterator<Item = O>) -> usize {
    sizes.fold(0, |total, size| total.saturating_add(size.as_usize()))
}

/// Whether two dictionaries are known to be the same memory.
pub fn is_same_dictionary(first: &ArrayRef, second: &ArrayRef) -> bool {
    Arc::ptr_eq(first, second) || first.to_data().ptr_eq(&second.to_data())
}

/// Converts the error of a kernel that writes offsets of type `O`, as arrow-rs reports it.
#[cold]
pub fn convert_offset_error<O: OffsetSizeTrait>(error: Error) -> ArrowError {
    match error.kind {
        ErrorKind::Overflow => ArrowError::OffsetOverflowError(O::MAX_OFFSET + 1),
        _ => error.into(),
    }
}

/// Converts the error of a kernel that writes run ends, as arrow-rs reports it.
#[cold]
pub fn convert_run_end_error(error: Error) -> ArrowError {
    match error.kind {
        ErrorKind::Overflow => ArrowError::RunEndIndexOverflowError,
        _ => error.into(),
    }
}
