//! Comparisons of arrow-rs arrays and scalars.

use std::{mem, ptr};

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, Datum};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::c_data::Column;
use super::describe::{ColumnStorage, Primitives, describe_column};
use super::logic::{create_bits, create_mask};
use crate::aggregates::GLOBAL_ALLOCATOR;
use crate::compare::ABSENT_BITS;
use crate::{Bits, CompareOptions, Comparison, KeyColumn, Mask, Operand, Predicate, Result, sys};

/// Evaluates `comparison` in three-valued logic. Rows where `mask` is not true are skipped, and are
/// false, so passing the result of one predicate to the next gives their conjunction.
///
/// The operands have one type, under any dictionary and run-end encodings. Only the layout of
/// strings, the precision of decimals and the name of a time zone may differ.
///
/// ```
/// use arrow_array::{BooleanArray, StringArray};
/// use tamis::Comparison;
///
/// let modes = StringArray::from(vec![Some("AIR"), None, Some("RAIL")]);
/// let list = StringArray::from(vec!["AIR", "SHIP"]);
/// let mask = tamis::arrow::compare(Comparison::In, &[&modes, &list], Default::default(), None)?;
/// assert_eq!(mask, BooleanArray::from(vec![Some(true), None, Some(false)]));
/// # Ok::<(), tamis::Error>(())
/// ```
pub fn compare(
    comparison: Comparison,
    operands: &[&dyn Datum],
    options: CompareOptions,
    mask: Option<&BooleanArray>,
) -> Result<BooleanArray> {
    if let &[left, right] = operands
        && let ((left, false), (right, is_scalar)) = (left.get(), right.get())
        && let Some([left, right]) = downcast_plain_operands(left, right)
        && can_share_nulls(comparison, left.nulls.is_some(), right.nulls.is_some(), mask)
        && mask.is_none_or(|mask| mask.nulls().is_none())
    {
        let mut operands = [Operand::from(left.describe()), Operand::from(right.describe())];
        operands[1].0.is_scalar = is_scalar;
        let predicate = Predicate::new(comparison, &operands, options)?;
        let length = predicate.get_row_count();
        let selection = Bits::covering("the mask", mask.map(|mask| mask.values().into()), length)?;
        // SAFETY: every bitmap has this length, and the kernel writes the output.
        return unsafe {
            let bits = create_bits(
                length,
                #[inline(always)]
                |bits| {
                    predicate.write_mask(
                        selection,
                        sys::tamis_mutable_mask { bits, validity: ABSENT_BITS },
                    )
                },
            )?;
            Ok(BooleanArray::new_unchecked(bits, left.nulls.cloned()))
        };
    }
    compare_any(comparison, operands, options, mask)
}

/// Whether the result is null exactly where the left column's validity bitmap says so, and can
/// share it. That needs one of the six comparisons, and a skipped row is false even if it is null.
#[inline(always)]
fn can_share_nulls(
    comparison: Comparison,
    has_left_nulls: bool,
    has_other_nulls: bool,
    mask: Option<&BooleanArray>,
) -> bool {
    comparison as i32 <= Comparison::GreaterEqual as i32
        && !has_other_nulls
        && (mask.is_none() || !has_left_nulls)
}

/// The commonest operands have a shortcut: numbers of one type.
#[inline(always)]
fn downcast_plain_operands<'a>(
    left: &'a dyn Array,
    right: &'a dyn Array,
) -> Option<[Primitives<'a>; 2]> {
    let data_type = left.data_type();
    let left = Primitives::downcast(left, data_type)?;
    let right = Primitives::downcast(right, data_type)?;
    let is_plain = !matches!(data_type, DataType::Interval(_));
    (is_plain && right.data_type == data_type).then_some([left, right])
}

#[inline(never)]
fn compare_any(
    comparison: Comparison,
    operands: &[&dyn Datum],
    options: CompareOptions,
    mask: Option<&BooleanArray>,
) -> Result<BooleanArray> {
    comparison.check_operand_count(operands.len())?;
    match compare_flat(comparison, operands, options, mask) {
        Some(result) => result,
        None => compare_exported(comparison, operands, options, mask),
    }
}

fn get_value_type(array: &dyn Array) -> &DataType {
    let mut data_type = array.data_type();
    loop {
        match data_type {
            DataType::Dictionary(_, values) => data_type = values,
            DataType::RunEndEncoded(_, values) => data_type = values.data_type(),
            _ => return data_type,
        }
    }
}

/// Whether a row can be null for another reason than its own validity bit.
fn has_null_values(array: &sys::tamis_array) -> bool {
    // SAFETY: a dictionary is null, or outlives the description of its array.
    let dictionary = unsafe { array.dictionary.as_ref() };
    dictionary.unwrap_or(array).r#type == sys::TAMIS_NULL
        || dictionary.is_some_and(|values| !values.validity.data.is_null())
}

/// Returns `None` unless all operands have one flat value type. `tamis_arrow_compare` has the rules
/// for the other cases, but exporting the arrays costs more than comparing a batch.
#[inline]
fn compare_flat(
    comparison: Comparison,
    operands: &[&dyn Datum],
    options: CompareOptions,
    mask: Option<&BooleanArray>,
) -> Option<Result<BooleanArray>> {
    let left = operands[0].get().0;
    let value_type = get_value_type(left);
    if matches!(value_type, DataType::Interval(_)) {
        return None;
    }
    let mut storage: [ColumnStorage; 3] = Default::default();
    let mut described = [Operand::from(KeyColumn::from_nulls(0)); 3];
    let (mut is_nullable, mut has_other_nulls) = (false, false);
    for (index, (datum, storage)) in operands.iter().zip(&mut storage).enumerate() {
        let (array, is_scalar) = datum.get();
        if index != 0 && get_value_type(array) != value_type {
            return None;
        }
        let operand = &mut described[index].0;
        *operand = sys::tamis_operand { array: describe_column(array, storage)?.0, is_scalar };
        let has_validity = !operand.array.validity.data.is_null();
        is_nullable |= has_validity;
        has_other_nulls |=
            has_null_values(&operand.array) || has_validity && (index != 0 || is_scalar);
    }
    let shares_nulls = can_share_nulls(comparison, is_nullable, has_other_nulls, mask);
    let shared_nulls = (is_nullable && shares_nulls).then(|| left.nulls()).flatten();
    let is_nullable = (is_nullable || has_other_nulls) && !shares_nulls;
    let predicate = Predicate::new(comparison, &described[..operands.len()], options);
    Some(predicate.and_then(|predicate| evaluate_rows(&predicate, mask, is_nullable, shared_nulls)))
}

#[inline]
fn evaluate_rows(
    predicate: &Predicate,
    mask: Option<&BooleanArray>,
    is_nullable: bool,
    shared_nulls: Option<&NullBuffer>,
) -> Result<BooleanArray> {
    let length = predicate.get_row_count();
    let all_rows = sys::tamis_bits { data: ptr::null(), offset: 0 };
    let mask = mask.map(|mask| Mask::from(mask).covering(length)).transpose()?;
    // SAFETY: every bitmap has this length, and the kernel writes both outputs.
    let (bits, nulls) = unsafe {
        create_mask(length, is_nullable, |out| {
            let mut selection = mask.map_or(all_rows, |mask| mask.bits);
            if let Some(mask) = mask.filter(|mask| !mask.validity.data.is_null()) {
                sys::tamis_and(mask.bits, mask.validity, length as _, out.bits);
                selection = sys::tamis_bits { data: out.bits.data, offset: 0 };
            }
            predicate.write_mask(selection, out)
        })
    }?;
    Ok(BooleanArray::new(bits, nulls.or_else(|| shared_nulls.cloned())))
}

#[inline(never)]
fn compare_exported(
    comparison: Comparison,
    operands: &[&dyn Datum],
    options: CompareOptions,
    mask: Option<&BooleanArray>,
) -> Result<BooleanArray> {
    let export_operand = |datum: &&dyn Datum| {
        let (array, is_scalar) = datum.get();
        Ok((Column::export(&array.to_data())?, is_scalar))
    };
    let mut columns = operands.iter().map(export_operand).collect::<Result<Vec<_>>>()?;
    let operands = Vec::from_iter(columns.iter_mut().map(|(column, is_scalar)| {
        sys::tamis_arrow_operand { column: column.as_raw(), is_scalar: *is_scalar }
    }));
    let mut mask = mask.map(|mask| Column::export(&mask.to_data())).transpose()?;
    // SAFETY: a zero mask is none. arrow-rs exports valid structs, and success fills `out`.
    let result = unsafe {
        let options = sys::tamis_compare_options {
            size: size_of::<sys::tamis_compare_options>() as _,
            flags: options.get_flags(),
            allocator: GLOBAL_ALLOCATOR,
            mask: mask.as_mut().map_or(mem::zeroed(), Column::as_raw),
        };
        Column::from_call(|out, error| {
            let count = operands.len() as _;
            sys::tamis_arrow_compare(
                comparison as _,
                operands.as_ptr(),
                count,
                &options,
                out,
                error,
            )
        })
    }?;
    Ok(result.into_array()?.as_boolean().clone())
}

macro_rules! define_comparisons {
    ($($name:ident = $comparison:ident;)*) => {$(
        #[doc = concat!("As `arrow::compute::kernels::cmp::", stringify!($name), "`, ")]
        #[doc = "which compares floats in total order."]
        pub fn $name(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray> {
            let total_order = get_value_type(left.get().0).is_floating();
            let options = CompareOptions { total_order, ..CompareOptions::default() };
            compare(Comparison::$comparison, &[left, right], options, None)
        }
    )*};
}

define_comparisons! {
    eq = Equal;
    neq = NotEqual;
    lt = Less;
    lt_eq = LessEqual;
    gt = Greater;
    gt_eq = GreaterEqual;
}
