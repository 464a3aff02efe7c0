//! For its types, the direct path must return the same arrays as the C Data Interface.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, GenericListArray, OffsetSizeTrait, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::DataType::{self, *};
use arrow_schema::Field;
use fastrand::Rng;

use super::try_sum;
use crate::SumOptions;
use crate::arrow::c_data;

const INTEGERS: [DataType; 8] = [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64];
const DECIMALS: [DataType; 3] = [Decimal32(9, 2), Decimal64(18, -3), Decimal128(30, 11)];
const OTHERS: [DataType; 3] = [Float32, Float64, Date32];

fn nulls(rng: &mut Rng, len: usize) -> Option<NullBuffer> {
    let (offset, share) = (rng.usize(..70), rng.choice([0.0, 0.8, 0.8, 1.0]).unwrap());
    let validity = BooleanBuffer::collect_bool(offset + len, |_| rng.f64() < share);
    rng.bool().then(|| validity.slice(offset, len).into())
}

/// A slice whose valid rows hold bit patterns below `limit`, and whose nulls hold any.
fn column(rng: &mut Rng, kind: &DataType, len: usize, limit: u128) -> ArrayRef {
    let (offset, width) = (rng.usize(..9), kind.primitive_width().unwrap());
    let nulls = nulls(rng, offset + len);
    let mut bytes = Vec::new();
    for row in 0..offset + len {
        let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        bytes.extend(rng.u128(..if is_null { u128::MAX } else { limit }).to_le_bytes());
        bytes.resize((row + 1) * width, 0);
    }
    let data = arrow_array::new_empty_array(kind).to_data().into_builder().len(offset + len);
    let data = data.buffers(vec![Buffer::from_slice_ref(bytes)]).nulls(nulls);
    make_array(data.build().unwrap()).slice(offset, len)
}

fn lists<O: OffsetSizeTrait>(rng: &mut Rng, kind: &DataType, len: usize, limit: u128) -> ArrayRef {
    let offset = rng.usize(..3);
    let lengths: Vec<_> = (0..offset + len).map(|_| rng.usize(..20)).collect();
    let rows = column(rng, kind, lengths.iter().sum(), limit);
    let field = Arc::new(Field::new_list_field(kind.clone(), true));
    let (offsets, nulls) = (OffsetBuffer::from_lengths(lengths), nulls(rng, offset + len));
    Arc::new(GenericListArray::<O>::new(field, offsets, rows, nulls).slice(offset, len))
}

/// Now and then a length, an index or the type is wrong.
fn groups(rng: &mut Rng, rows: usize, group_count: usize) -> ArrayRef {
    let mut rarely = || usize::from(rng.u8(..20) == 0);
    let (longer, shorter, extra_index, wrong_type) = (rarely(), rarely(), rarely(), rarely());
    let len = |count: usize| (count + longer).saturating_sub(shorter);
    let kind = if wrong_type == 1 { Date32 } else { rng.choice(INTEGERS).unwrap() };
    let limit = |count: usize| (count + extra_index).max(1) as u128;
    match rng.u8(..4) {
        0 => lists::<i32>(rng, &kind, len(group_count), limit(rows)),
        1 => lists::<i64>(rng, &kind, len(group_count), limit(rows)),
        _ => column(rng, &kind, len(rows), limit(group_count)),
    }
}

/// Equality of arrays does not see whether there is a validity buffer.
fn has_validity(sums: &dyn Array) -> Vec<bool> {
    let data = sums.to_data();
    data.child_data().iter().chain([&data]).map(|data| data.nulls().is_some()).collect()
}

#[test]
fn agrees_with_the_c_data_interface() {
    let rng = &mut Rng::with_seed(1);
    for kind in [&INTEGERS[..], &DECIMALS, &OTHERS].concat() {
        for flags in (0..16).cycle().take(640) {
            let [wrap, exact, counts, widen] = [1, 2, 4, 8].map(|flag| flags & flag != 0);
            let options = SumOptions { wrap, exact, counts, widen };
            let rows = rng.choice([0, 1, 65, 120]).unwrap();
            let group_count = rng.choice([0, 1, 3, 9, 70]).unwrap();
            let limit = rng.choice([1 << 7, 1 << 62, u128::MAX]).unwrap();
            let (values, groups) =
                (column(rng, &kind, rows, limit), groups(rng, rows, group_count));

            let direct = try_sum(&values, &groups, group_count, options);
            let exported = c_data::grouped_sum(&values, &groups, group_count, options).ok();
            let case = format!("{kind} by {}, {options:?}", groups.data_type());
            assert_eq!(direct, exported, "{case}");
            assert_eq!(direct.as_deref().map(has_validity), exported.as_deref().map(has_validity));
        }
    }
}
