//! Describes arrow-rs arrays to the raw kernels, without the allocations of `Array::to_data`.

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, ByteArrayType, ByteViewType};
use arrow_array::{Array, GenericByteArray, GenericByteViewArray, downcast_primitive};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;

use super::convert::needed_validity;
use crate::{Bits, KeyColumn, KeyType, Offset, ViewBuffers, sys};

/// What the description of an array points to, besides the array.
#[derive(Default)]
pub struct ColumnStorage<'a> {
    view_buffers: ViewBuffers<'a>,
    dictionary: Option<sys::tamis_array>,
}

/// Returns `None` unless the array is flat, or has a flat dictionary.
#[inline]
pub fn describe_column<'a: 's, 's>(
    array: &'a dyn Array,
    storage: &'s mut ColumnStorage<'a>,
) -> Option<KeyColumn<'s>> {
    let DataType::Dictionary(..) = array.data_type() else {
        return describe_flat(array, &mut storage.view_buffers);
    };
    let encoded = array.as_any_dictionary();
    let mut column = Primitives::downcast(encoded.keys(), encoded.keys().data_type())?.describe();
    let values = describe_flat(encoded.values(), &mut storage.view_buffers)?;
    column.0.dictionary = storage.dictionary.insert(values.0);
    Some(column)
}

/// The type as which a primitive array is ordered; fixed-size binary if it has no order.
#[inline(always)]
pub fn get_primitive_type(data_type: &DataType) -> Option<KeyType> {
    use DataType::*;
    use arrow_schema::IntervalUnit::{DayTime, MonthDayNano};
    let width = data_type.primitive_width()?;
    let width_index = width.trailing_zeros() as sys::tamis_type;
    let raw_type = match data_type {
        Float16 => sys::TAMIS_FLOAT16,
        Float32 => sys::TAMIS_FLOAT32,
        Float64 => sys::TAMIS_FLOAT64,
        Interval(DayTime | MonthDayNano) => sys::TAMIS_FIXED_BINARY,
        Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => {
            sys::TAMIS_DECIMAL32 + width_index - 2
        }
        UInt8 | UInt16 | UInt32 | UInt64 => sys::TAMIS_UINT8 + width_index,
        _ => sys::TAMIS_INT8 + width_index,
    };
    Some(KeyType::new(raw_type, width as _))
}

/// The parts of a primitive array, which need no further dynamic call.
#[derive(Clone, Copy)]
pub struct Primitives<'a> {
    pub data_type: &'a DataType,
    /// `None` unless a row is null.
    pub nulls: Option<&'a NullBuffer>,
    key_type: KeyType,
    bytes: &'a [u8],
    length: usize,
}

impl<'a> Primitives<'a> {
    /// Returns `None` unless `array` is primitive, and has the Rust type of arrays of `data_type`.
    #[inline(always)]
    pub fn downcast(array: &'a dyn Array, data_type: &DataType) -> Option<Self> {
        macro_rules! downcast_as {
            ($primitive:ty) => {
                Self::downcast_as::<$primitive>(array)
            };
        }
        downcast_primitive! {
            data_type => (downcast_as),
            _ => None,
        }
    }

    #[inline(always)]
    fn downcast_as<T: ArrowPrimitiveType>(array: &'a dyn Array) -> Option<Self> {
        let array = array.as_primitive_opt::<T>()?;
        Some(Self {
            data_type: array.data_type(),
            nulls: array.nulls().filter(|nulls| nulls.null_count() != 0),
            key_type: get_primitive_type(const { &T::DATA_TYPE })?,
            bytes: array.values().inner(),
            length: array.len(),
        })
    }

    #[inline(always)]
    pub fn describe(self) -> KeyColumn<'a> {
        let sys::tamis_key_type { r#type, width } = self.key_type.0;
        let mut column = KeyColumn::from_values(self.bytes);
        column.0 = sys::tamis_array { r#type, width, length: self.length as _, ..column.0 };
        if let Some(nulls) = self.nulls {
            column.0.validity = Bits::from(nulls).raw();
        }
        column
    }
}

fn describe_strings<T: ByteArrayType<Offset: Offset>>(
    array: &GenericByteArray<T>,
) -> KeyColumn<'_> {
    KeyColumn::from_strings(array.value_offsets(), array.value_data())
}

fn describe_views<'a: 's, 's, T: ByteViewType>(
    array: &'a GenericByteViewArray<T>,
    buffers: &'s mut ViewBuffers<'a>,
) -> KeyColumn<'s> {
    *buffers = array.data_buffers().iter().map(Buffer::as_slice).collect();
    KeyColumn::from_views(array.views(), buffers)
}

#[inline]
fn describe_flat<'a: 's, 's>(
    array: &'a dyn Array,
    buffers: &'s mut ViewBuffers<'a>,
) -> Option<KeyColumn<'s>> {
    use DataType::*;
    let column = match array.data_type() {
        Null => KeyColumn::from_nulls(array.len()),
        Boolean => KeyColumn::from_booleans(Bits::from(array.as_boolean().values())),
        Utf8 => describe_strings(array.as_string::<i32>()),
        LargeUtf8 => describe_strings(array.as_string::<i64>()),
        Binary => describe_strings(array.as_binary::<i32>()),
        LargeBinary => describe_strings(array.as_binary::<i64>()),
        Utf8View => describe_views(array.as_string_view(), buffers),
        BinaryView => describe_views(array.as_binary_view(), buffers),
        FixedSizeBinary(width) => {
            let bytes = array.as_fixed_size_binary().value_data();
            let size = array.len() * *width as usize;
            KeyColumn::from_fixed_binary(&bytes[..size], *width as _, array.len()).ok()?
        }
        other => return Primitives::downcast(array, other).map(Primitives::describe),
    };
    column.with_validity(needed_validity(array)).ok()
}
