// A read-only view of an input column, in the terms of the raw kernels.
#pragma once

#include <cstdint>

#include "kernels/arrow/api.h"
#include "kernels/arrow/format.h"
#include "kernels/base/types.h"
#include "kernels/compress/nested_run_ends.h"

namespace tamis::arrow {

// A range of the rows of an array. The accessors assume that the array has been validated.
struct InputColumn {
  const ArrowSchema* schema;
  const ArrowArray* array;
  Format format;
  uint64_t offset;  // the index of the first row in the buffers
  uint64_t length;

  // All rows of `source`.
  TAMIS_INLINE static InputColumn wrap(tamis_column source) {
    return {source.schema, source.array, parse_format(source.schema->format),
            static_cast<uint64_t>(source.array->offset),
            static_cast<uint64_t>(source.array->length)};
  }

  InputColumn slice(uint64_t first_row, uint64_t row_count) const {
    return {schema, array, format, offset + first_row, row_count};
  }

  const uint8_t* get_buffer(uint64_t index) const {
    return static_cast<const uint8_t*>(array->buffers[index]);
  }

  // Its data is null if no row is null, and in a layout that has no validity buffer.
  tamis_bits get_validity() const {
    const bool may_have_nulls = array->null_count != 0 && has_validity_buffer(format);
    return {may_have_nulls ? get_buffer(0) : nullptr, offset};
  }

  // The values of a boolean column.
  tamis_bits get_bits() const { return {get_buffer(1), offset}; }

  // The first row's value, offset or view. Null if there is nothing to read.
  const uint8_t* get_data() const {
    return length == 0 || format.width == 0 ? nullptr : get_buffer(1) + offset * format.width;
  }

  // The first row's size, in a list view.
  const uint8_t* get_sizes() const {
    return length == 0 ? nullptr : get_buffer(2) + offset * format.width;
  }

  // The first row's type id, in a union.
  const uint8_t* get_type_ids() const { return length == 0 ? nullptr : get_buffer(0) + offset; }

  // The start of a string or list, or the end of the last one. An empty column has only offset 0.
  int64_t get_offset(uint64_t row) const {
    if (length == 0) return 0;
    return static_cast<int64_t>(load_index(get_offset_type(format), get_data(), row));
  }

  // The size of a string column's data buffer. The interface does not give it, but it extends at
  // least to the last offset of the whole array.
  uint64_t get_string_data_size() const {
    if (array->length == 0) return 0;
    return load_index(get_offset_type(format), get_buffer(1),
                      static_cast<uint64_t>(array->offset + array->length));
  }

  uint64_t get_child_count() const { return static_cast<uint64_t>(array->n_children); }

  uint64_t get_child_length(uint64_t index) const {
    return static_cast<uint64_t>(array->children[index]->length);
  }

  tamis_column get_child(uint64_t index) const {
    return {schema->children[index], array->children[index]};
  }

  // The rows of a child that belong to this column's rows, if has_child_scale(format).
  InputColumn slice_child(uint64_t index) const {
    const uint64_t scale = get_child_scale(format);
    return wrap(get_child(index)).slice(length == 0 ? 0 : offset * scale, length * scale);
  }

  bool has_dictionary() const { return array->dictionary != nullptr; }

  tamis_column get_dictionary() const { return {schema->dictionary, array->dictionary}; }
};

inline bool is_encoded(const InputColumn& column) {
  return column.has_dictionary() || column.format.layout == Layout::kRunEnd;
}

// The dictionary, or the values of the runs.
[[gnu::noinline]] inline InputColumn get_encoded_values(const InputColumn& column) {
  return InputColumn::wrap(column.has_dictionary() ? column.get_dictionary() : column.get_child(1));
}

// A struct for the rows of `column`, which borrows all that it points to.
inline ArrowArray get_sliced_array(const InputColumn& column) {
  ArrowArray array = *column.array;
  array.offset = static_cast<int64_t>(column.offset);
  array.length = static_cast<int64_t>(column.length);
  if (array.null_count != 0) array.null_count = -1;
  return array;
}

// The data buffers of a view column. They follow the views, and a last buffer lists their sizes.
struct ViewDataBuffers {
  static constexpr uint64_t kFirstIndex = 2;

  // An empty array has none, since its buffers must not be read.
  explicit ViewDataBuffers(const ArrowArray& array)
      : pointers(array.buffers + kFirstIndex),
        sizes(array.buffers[array.n_buffers - 1]),
        count(array.length == 0 ? 0 : static_cast<uint64_t>(array.n_buffers) - kFirstIndex - 1) {}

  const uint8_t* get_data(uint64_t index) const {
    return static_cast<const uint8_t*>(pointers[index]);
  }

  uint64_t get_size(uint64_t index) const { return load<uint64_t>(sizes, index); }

  uint64_t get_total_size() const {
    uint64_t total_size = 0;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) total_size += get_size(i);
    return total_size;
  }

  const void* const* pointers;
  const void* sizes;
  uint64_t count;
};

// The rows of a column for which is_flat_format holds. Of a dictionary column, these are the
// indices.
inline tamis_array describe_array(const InputColumn& column) {
  tamis_array array = {};
  array.type = column.format.type;
  array.width = column.format.width;
  array.length = column.length;
  array.data = column.get_data();
  array.validity = column.get_validity();
  if (column.format.layout == Layout::kBoolean) {
    array.data = column.get_buffer(1);
    array.bit_offset = column.offset;
  } else if (column.format.layout == Layout::kStrings) {
    array.bytes = column.get_buffer(2);
    array.byte_count = column.get_string_data_size();
  } else if (column.format.layout == Layout::kViews) {
    const ViewDataBuffers buffers(*column.array);
    array.buffers = buffers.pointers;
    array.buffer_sizes = static_cast<const int64_t*>(buffers.sizes);
    array.buffer_count = buffers.count;
  }
  return array;
}

// The run ends of a run-end encoded column, with its first row as row 0.
[[gnu::noinline]] inline tamis_run_ends describe_run_ends(const InputColumn& column) {
  const InputColumn run_ends = InputColumn::wrap(column.get_child(0));
  // Unlike get_data, this relies on the width of an integer being nonzero.
  const uint8_t* ends = run_ends.length == 0
                            ? nullptr
                            : run_ends.get_buffer(1) + run_ends.offset * run_ends.format.width;
  return {run_ends.format.type, ends, run_ends.length, column.offset};
}

}  // namespace tamis::arrow
