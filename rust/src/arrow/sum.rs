//! Sums go straight to the raw kernels, since an export from arrow-rs costs a microsecond.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, GenericListArray, Int64Array, OffsetSizeTrait, PrimitiveArray, StructArray,
    downcast_integer_array,
};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Field};

use super::convert::{needed_validity, nulls_of};
use crate::{Groups, Integer, Number, Sum, SumOptions, Totals};

/// Returns `None` for other types, and if the call fails. The caller then uses the C Data Interface,
/// which supports more types and is the only source of error messages.
pub fn try_sum(
    values: &dyn Array,
    groups: &dyn Array,
    group_count: usize,
    options: SumOptions,
) -> Option<ArrayRef> {
    let groups = match groups.data_type() {
        DataType::List(_) => by_lists(groups.as_list_opt::<i32>()?, group_count)?,
        DataType::LargeList(_) => by_lists(groups.as_list_opt::<i64>()?, group_count)?,
        _ => downcast_integer_array! {
            groups => Groups::by_ids(groups.values()).with_index_validity(needed_validity(groups)),
            _ => return None,
        },
    };
    let job = Job { groups, group_count, options };
    match *values.data_type() {
        DataType::Float32 => job.plain::<Float32Type, Float64Type>(values),
        DataType::Float64 => job.plain::<Float64Type, Float64Type>(values),
        DataType::Int8 => job.integers::<Int8Type, Int64Type>(values),
        DataType::Int16 => job.integers::<Int16Type, Int64Type>(values),
        DataType::Int32 => job.integers::<Int32Type, Int64Type>(values),
        DataType::Int64 => job.integers::<Int64Type, Int64Type>(values),
        DataType::UInt8 => job.integers::<UInt8Type, UInt64Type>(values),
        DataType::UInt16 => job.integers::<UInt16Type, UInt64Type>(values),
        DataType::UInt32 => job.integers::<UInt32Type, UInt64Type>(values),
        DataType::UInt64 => job.integers::<UInt64Type, UInt64Type>(values),
        DataType::Decimal32(_, scale) => job.widened::<Decimal32Type>(values, scale),
        DataType::Decimal64(_, scale) => job.widened::<Decimal64Type>(values, scale),
        DataType::Decimal128(_, scale) => {
            let totals = job.sum::<Decimal128Type>(values)?.finish().ok()?;
            Some(job.array::<Decimal128Type>(totals, decimal(scale)))
        }
        _ => None,
    }
}

fn by_lists<O: OffsetSizeTrait + Integer>(
    lists: &GenericListArray<O>,
    group_count: usize,
) -> Option<Groups<'_>> {
    let (DataType::List(field) | DataType::LargeList(field)) = lists.data_type() else {
        return None;
    };
    if field.extension_type_name().is_some() {
        return None; // The C Data Interface decides whether its values are row indices.
    }
    let rows = lists.values().as_ref();
    let groups = downcast_integer_array! {
        rows => Groups::by_lists(rows.values(), lists.offsets()),
        _ => return None,
    };
    let groups = groups.with_index_validity(needed_validity(rows));
    (lists.len() == group_count).then(|| groups.with_list_validity(needed_validity(lists)))
}

fn decimal(scale: i8) -> DataType {
    DataType::Decimal128(DECIMAL128_MAX_PRECISION, scale)
}

struct Job<'a> {
    groups: Groups<'a>,
    group_count: usize,
    options: SumOptions,
}

impl Job<'_> {
    fn plain<T, Total>(self, values: &dyn Array) -> Option<ArrayRef>
    where
        T: ArrowPrimitiveType<Native: Number<Total = Total::Native>>,
        Total: ArrowPrimitiveType,
    {
        Some(self.array::<Total>(self.sum::<T>(values)?.finish().ok()?, Total::DATA_TYPE))
    }

    fn integers<T, Total>(self, values: &dyn Array) -> Option<ArrayRef>
    where
        T: ArrowPrimitiveType<Native: Integer<Total = Total::Native>>,
        Total: ArrowPrimitiveType,
    {
        if self.options.widen {
            self.widened::<T>(values, 0)
        } else {
            self.plain::<T, Total>(values)
        }
    }

    /// Also for decimals of up to 64 bits, whose totals cannot reach 38 digits.
    fn widened<T>(self, values: &dyn Array, scale: i8) -> Option<ArrayRef>
    where
        T: ArrowPrimitiveType<Native: Integer>,
    {
        if self.options.wrap {
            return None; // The C Data Interface rejects it for these totals.
        }
        let totals = self.sum::<T>(values)?.finish_wide().ok()?;
        Some(self.array::<Decimal128Type>(totals, decimal(scale)))
    }

    fn sum<T>(&self, values: &dyn Array) -> Option<Sum<T::Native>>
    where
        T: ArrowPrimitiveType<Native: Number>,
    {
        let values = values.as_primitive_opt::<T>()?;
        let mut sum = Sum::new(self.group_count, self.options).ok()?;
        sum.update(values.values(), needed_validity(values), &self.groups).ok()?;
        Some(sum)
    }

    fn array<T: ArrowPrimitiveType>(&self, totals: Totals<T::Native>, kind: DataType) -> ArrayRef {
        let nulls = nulls_of(BooleanBuffer::new(totals.validity.into(), 0, self.group_count));
        let sums = PrimitiveArray::<T>::new(totals.sums.into(), nulls).with_data_type(kind);
        if !self.options.counts {
            return Arc::new(sums);
        }
        let fields = vec![
            Field::new("sum", sums.data_type().clone(), true),
            Field::new("count", DataType::Int64, false),
        ];
        let counts = Int64Array::from_iter_values(totals.counts.into_iter().map(u64::cast_signed));
        Arc::new(StructArray::new(fields.into(), vec![Arc::new(sums), Arc::new(counts)], None))
    }
}

#[cfg(test)]
mod tests;
