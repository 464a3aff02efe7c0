use crate::sys::{self, tamis_bits, tamis_values};

mod sealed {
    use crate::sys;

    pub trait Typed: Copy + Default {
        const TYPE: sys::tamis_type;
        const IS_INTEGER: bool = Self::TYPE <= sys::TAMIS_UINT64;
    }
}

/// A type that can be summed. `i128` stands for a decimal of up to 38 digits. With the feature
/// `arrow`, arrow-rs's `i256` stands for one of up to 76.
pub trait Number: sealed::Typed {
    /// The type of its totals.
    type Total: Copy;
}

/// A type of group ids, row numbers and offsets.
pub trait Integer: Number {}

macro_rules! numbers {
    ($($type:ty = $code:ident => $total:ty $(, $integer:ident)?;)*) => {$(
        impl sealed::Typed for $type {
            const TYPE: sys::tamis_type = sys::$code;
        }
        impl Number for $type {
            type Total = $total;
        }
        $(impl $integer for $type {})?
    )*};
}

numbers! {
    i8 = TAMIS_INT8 => i64, Integer;
    i16 = TAMIS_INT16 => i64, Integer;
    i32 = TAMIS_INT32 => i64, Integer;
    i64 = TAMIS_INT64 => i64, Integer;
    u8 = TAMIS_UINT8 => u64, Integer;
    u16 = TAMIS_UINT16 => u64, Integer;
    u32 = TAMIS_UINT32 => u64, Integer;
    u64 = TAMIS_UINT64 => u64, Integer;
    usize = TAMIS_UINT64 => u64, Integer;
    f32 = TAMIS_FLOAT32 => f64;
    f64 = TAMIS_FLOAT64 => f64;
    i128 = TAMIS_DECIMAL128 => i128;
}

#[cfg(feature = "arrow")]
numbers! {
    arrow_buffer::i256 = TAMIS_DECIMAL256 => arrow_buffer::i256;
}

const _: () = assert!(usize::BITS == 64, "tamis needs a 64-bit target");

pub(crate) fn raw_values<T: Number>(values: &[T], validity: tamis_bits) -> tamis_values {
    tamis_values { r#type: T::TYPE, data: values.as_ptr().cast(), validity }
}

/// How many lists, runs or strings these offsets describe.
pub(crate) fn rows_of<T>(offsets: &[T]) -> usize {
    offsets.len().saturating_sub(1)
}
