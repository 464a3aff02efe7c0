//! The raw declarations of `tamis.h`, which documents them. The crate `tamis` is the safe layer.

#![no_std]
#![allow(non_camel_case_types)]

macro_rules! declare_constants {
    ($($name:ident: $type:ty = $value:literal;)*) => {
        $(pub const $name: $type = $value;)*

        /// Each constant as a C++ expression, with its value in Rust.
        #[doc(hidden)]
        pub const CONSTANT_VALUES: &[(&str, i128)] = &[$((stringify!($name), $name as _)),*];
    };
}

macro_rules! declare_structs {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {
        $(
            #[derive(Clone, Copy, Debug)]
            #[repr(C)]
            pub struct $name { $(pub $field: $type),* }
        )*

        /// Each size, alignment and field offset as a C++ expression, with its value in Rust.
        #[doc(hidden)]
        pub const LAYOUT_VALUES: &[(&str, i128)] = &[$(
            (stringify!(sizeof($name)), size_of::<$name>() as _),
            (stringify!(alignof($name)), align_of::<$name>() as _),
            $(
                (stringify!(sizeof($name::$field)), size_of::<$type>() as _),
                (stringify!(offsetof($name, $field)), core::mem::offset_of!($name, $field) as _),
            )*
        )*];
    };
}

include!("bindings.rs");
