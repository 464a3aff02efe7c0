//! Conversions between columns and arrow-rs arrays.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::{ArrayRef, make_array};

use crate::{Column, Sink};

pub fn import_array(column: &Column) -> ArrayRef {
    // SAFETY: a column points at two valid structs, which may be moved out.
    let data = unsafe {
        let schema = FFI_ArrowSchema::from_raw(column.schema.cast());
        from_ffi(FFI_ArrowArray::from_raw(column.array.cast()), &schema)
    };
    make_array(data.unwrap())
}

pub fn emit_array(sink: &Sink, array: ArrayRef) {
    let (array, schema) = to_ffi(&array.to_data()).unwrap();
    sink.emit_column(schema, array);
}
