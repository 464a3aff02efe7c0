//! Predicates to bitmaps.

use std::mem::MaybeUninit;
use std::ptr;

use crate::buffers::allocate_exact;
use crate::error::{call, check_len};
use crate::{Bits, BitsMut, Operand, Result, sys};

pub(crate) const ABSENT_BITS: sys::tamis_mutable_bits =
    sys::tamis_mutable_bits { data: ptr::null_mut(), offset: 0 };

/// A predicate of SQL. Its operands are `left` and `right`, unless it lists others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Comparison {
    /// `left = right`
    Equal = sys::TAMIS_EQUAL,
    /// `left <> right`
    NotEqual = sys::TAMIS_NOT_EQUAL,
    /// `left < right`
    Less = sys::TAMIS_LESS,
    /// `left <= right`
    LessEqual = sys::TAMIS_LESS_EQUAL,
    /// `left > right`
    Greater = sys::TAMIS_GREATER,
    /// `left >= right`
    GreaterEqual = sys::TAMIS_GREATER_EQUAL,
    /// `left`, `lower` and `upper`.
    Between = sys::TAMIS_BETWEEN,
    /// The negation of `Between`.
    NotBetween = sys::TAMIS_NOT_BETWEEN,
    /// `left`, and a list of at most 256 rows.
    In = sys::TAMIS_IN,
    /// The negation of `In`.
    NotIn = sys::TAMIS_NOT_IN,
    /// Only `left`.
    IsNull = sys::TAMIS_IS_NULL,
    /// The negation of `IsNull`.
    IsNotNull = sys::TAMIS_IS_NOT_NULL,
}

impl Comparison {
    #[inline]
    pub(crate) fn check_operand_count(self, count: usize) -> Result<()> {
        let expected = match self {
            Self::Between | Self::NotBetween => 3,
            Self::IsNull | Self::IsNotNull => 1,
            _ => 2,
        };
        check_len("operands", count, expected)
    }
}

/// An option that does not apply to the comparison or the type is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CompareOptions {
    /// Orders floats as `f64::total_cmp` does. By default they compare as with `<` and `==`.
    pub total_order: bool,
    /// `Between` tests `left > lower`.
    pub exclude_lower: bool,
    /// `Between` tests `left < upper`.
    pub exclude_upper: bool,
}

impl CompareOptions {
    #[inline]
    pub(crate) fn get_flags(self) -> u32 {
        let get_flag = |is_set, flag: u32| u32::from(is_set) * flag;
        get_flag(self.total_order, sys::TAMIS_COMPARE_TOTAL_ORDER)
            | get_flag(self.exclude_lower, sys::TAMIS_COMPARE_EXCLUDE_LOWER)
            | get_flag(self.exclude_upper, sys::TAMIS_COMPARE_EXCLUDE_UPPER)
    }
}

/// A comparison and its operands.
///
/// ```
/// use tamis::{BitsMut, Comparison, Operand, Predicate};
///
/// let (days, prices): (&[i32], &[f64]) = (&[1, 5, 6, 9], &[2.0, 8.0, 3.0, 1.0]);
/// let mut mask = [0];
/// let operands = [days.into(), Operand::from_scalar(&4), Operand::from_scalar(&8)];
/// Predicate::new(Comparison::Between, &operands, Default::default())?
///     .evaluate(None, BitsMut::new(&mut mask, 0)?, None)?;
/// let operands = [prices.into(), Operand::from_scalar(&5.0)];
/// Predicate::new(Comparison::Less, &operands, Default::default())?
///     .refine_mask(BitsMut::new(&mut mask, 0)?)?;
/// assert_eq!(mask, [0b0100]);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Predicate<'a> {
    comparison: Comparison,
    operands: &'a [Operand<'a>],
    flags: u32,
    row_count: usize,
}

impl<'a> Predicate<'a> {
    /// The columns among `operands` must have one length. Types are checked when it is evaluated.
    #[inline(always)]
    pub fn new(
        comparison: Comparison,
        operands: &'a [Operand<'a>],
        options: CompareOptions,
    ) -> Result<Self> {
        comparison.check_operand_count(operands.len())?;
        let has_list = matches!(comparison, Comparison::In | Comparison::NotIn);
        let mut lengths = operands[..operands.len() - usize::from(has_list)]
            .iter()
            .filter(|operand| !operand.0.is_scalar)
            .map(|operand| operand.0.array.length as usize);
        let row_count = lengths.next().unwrap_or(1);
        lengths.try_for_each(|length| check_len("an operand", length, row_count))?;
        Ok(Self { comparison, operands, flags: options.get_flags(), row_count })
    }

    /// The length of its columns, or 1 if all operands are scalars.
    #[inline]
    pub fn get_row_count(&self) -> usize {
        self.row_count
    }

    /// Sets the bit of each row that is true, and in `out_validity` of each that is not null. A row
    /// that `selection` drops is false, and cannot fail.
    pub fn evaluate(
        &self,
        selection: Option<Bits>,
        mut out: BitsMut,
        mut out_validity: Option<BitsMut>,
    ) -> Result<()> {
        let selection = Bits::covering("selection", selection, self.row_count)?;
        let out = describe_output(&mut out, out_validity.as_mut(), self.row_count)?;
        // SAFETY: each bitmap has a bit for each row.
        unsafe { self.write_mask(selection, out) }
    }

    /// Clears the bit of each row that is not true. Rows that are already clear are skipped.
    pub fn refine_mask(&self, mut mask: BitsMut) -> Result<()> {
        let out = describe_output(&mut mask, None, self.row_count)?;
        let selection = sys::tamis_bits { data: out.bits.data, offset: out.bits.offset };
        // SAFETY: the mask has a bit for each row, and may be both arguments.
        unsafe { self.write_mask(selection, out) }
    }

    /// # Safety
    /// Each bitmap that is not null has a bit for each row.
    #[inline(always)]
    pub(crate) unsafe fn write_mask(
        &self,
        selection: sys::tamis_bits,
        out: sys::tamis_mutable_mask,
    ) -> Result<()> {
        let mut memory = MaybeUninit::<sys::tamis_predicate>::uninit();
        let predicate = memory.as_mut_ptr();
        // SAFETY: the kernel reads only the operands of the comparison, which borrow their buffers.
        unsafe {
            (*predicate).comparison = self.comparison as _;
            (*predicate).flags = self.flags;
            let fields = [
                &raw mut (*predicate).left,
                &raw mut (*predicate).right,
                &raw mut (*predicate).upper,
            ];
            fields.iter().zip(self.operands).for_each(|(field, operand)| field.write(operand.0));
            let mut scratch = Vec::<u8>::new();
            if !self.operands[0].0.array.dictionary.is_null() {
                scratch = allocate_exact(sys::tamis_compare_scratch_size(predicate) as _)?;
            }
            (*predicate).scratch =
                if scratch.capacity() == 0 { ptr::null_mut() } else { scratch.as_mut_ptr().cast() };
            call(|error| {
                sys::tamis_compare(predicate, 0, self.row_count as _, selection, out, error)
            })
        }
    }
}

/// Checks that both have capacity for `row_count` bits.
pub(crate) fn describe_output(
    bits: &mut BitsMut,
    validity: Option<&mut BitsMut>,
    row_count: usize,
) -> Result<sys::tamis_mutable_mask> {
    Ok(sys::tamis_mutable_mask {
        bits: bits.holding(row_count)?,
        validity: validity.map_or(Ok(ABSENT_BITS), |validity| validity.holding(row_count))?,
    })
}
