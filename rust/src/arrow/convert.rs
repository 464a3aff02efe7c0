//! Conversions between our types and those of arrow-rs. None copies a buffer.

use arrow_array::types::ArrowPrimitiveType;
use arrow_array::{Array, BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::ArrowError;

use crate::{Bits, Error, ErrorKind, Mask, Results, Totals};

/// The validity of an array, unless it has no nulls.
#[inline]
pub fn needed_validity(array: &(impl Array + ?Sized)) -> Option<Bits<'_>> {
    array.nulls().filter(|nulls| nulls.null_count() != 0).map(Bits::from)
}

/// The nulls of an output, unless there are none.
pub fn nulls_of(validity: BooleanBuffer) -> Option<NullBuffer> {
    let null_count = validity.len() - crate::count((&validity).into());
    // SAFETY: the nulls have just been counted.
    (null_count != 0).then(|| unsafe { NullBuffer::new_unchecked(validity, null_count) })
}

impl<'a> From<&'a BooleanBuffer> for Bits<'a> {
    #[inline]
    fn from(bits: &'a BooleanBuffer) -> Self {
        Self::new(bits.values(), bits.offset(), bits.len()).expect("its buffer holds its bits")
    }
}

impl<'a> From<&'a NullBuffer> for Bits<'a> {
    #[inline]
    fn from(nulls: &'a NullBuffer) -> Self {
        nulls.inner().into()
    }
}

impl<'a> From<&'a BooleanArray> for Mask<'a> {
    #[inline]
    fn from(array: &'a BooleanArray) -> Self {
        Self::new(array.values().into(), needed_validity(array)).expect("both have one length")
    }
}

impl<T: ArrowPrimitiveType> From<Totals<T::Native>> for PrimitiveArray<T> {
    fn from(totals: Totals<T::Native>) -> Self {
        Results { values: totals.sums, validity: totals.validity }.into()
    }
}

impl<T: ArrowPrimitiveType> From<Results<T::Native>> for PrimitiveArray<T> {
    fn from(results: Results<T::Native>) -> Self {
        let validity = BooleanBuffer::new(results.validity.into(), 0, results.values.len());
        Self::new(results.values.into(), Some(validity.into()))
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        match error.kind {
            ErrorKind::Overflow => Self::ArithmeticOverflow(error.message),
            ErrorKind::NoMemory => Self::MemoryError(error.message),
            ErrorKind::Unsupported => Self::NotYetImplemented(error.message),
            _ => Self::InvalidArgumentError(error.message),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        use ArrowError::*;
        let kind = match error {
            ArithmeticOverflow(_) | OffsetOverflowError(_) => ErrorKind::Overflow,
            DictionaryKeyOverflowError | RunEndIndexOverflowError => ErrorKind::Overflow,
            MemoryError(_) => ErrorKind::NoMemory,
            NotYetImplemented(_) => ErrorKind::Unsupported,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, error)
    }
}
