#include "kernels/arrow/validation.h"

#include <algorithm>
#include <cstring>

#include "kernels/arrow/error_context.h"
#include "kernels/arrow/metadata.h"

namespace tamis::arrow {
namespace {

// Limits n_children and n_buffers, so that sizes computed from them cannot overflow.
constexpr int32_t kMaxCount = INT32_MAX;

TAMIS_COLD tamis_status reject_negative(const char* name, int64_t value, tamis_error* error) {
  return fail(error, TAMIS_INVALID, "%s must be non-negative, got %" PRId64, name, value);
}

// The checks that do not depend on the format.
tamis_status validate_structs(tamis_column source, tamis_error* error) {
  const auto [schema, array] = source;
  if (const tamis_status status = validate_schema(schema, error)) return status;
  if (array == nullptr) return fail_null(error, "array");
  if (array->release == nullptr) {
    return fail(error, TAMIS_INVALID, "array is released (array.release is NULL)");
  }
  if (array->length < 0) return reject_negative("array.length", array->length, error);
  if (array->offset < 0) return reject_negative("array.offset", array->offset, error);
  if (array->null_count < -1 || array->null_count > array->length) {
    return fail(error, TAMIS_INVALID,
                "array.null_count (%" PRId64 ") must be from -1 to array.length (%" PRId64 ")",
                array->null_count, array->length);
  }
  return TAMIS_OK;
}

struct CountRange {
  int32_t min;
  int32_t max;
};

struct ExpectedCounts {
  CountRange buffers;
  CountRange children;
};

constexpr ExpectedCounts get_expected_counts(Layout layout) {
  // clang-format off
  switch (layout) {
    // The specification gives these two no buffer, but some producers export an unused one.
    case Layout::kNull:          return {{0, 1}, {0, 0}};
    case Layout::kRunEnd:        return {{0, 1}, {2, 2}};
    case Layout::kStrings:       return {{3, 3}, {0, 0}};
    case Layout::kViews:         return {{3, kMaxCount}, {0, 0}};
    case Layout::kList:
    case Layout::kMap:           return {{2, 2}, {1, 1}};
    case Layout::kFixedSizeList: return {{1, 1}, {1, 1}};
    case Layout::kStruct:        return {{1, 1}, {0, kMaxCount}};
    case Layout::kListView:      return {{3, 3}, {1, 1}};
    case Layout::kSparseUnion:   return {{1, 1}, {0, kMaxCount}};
    case Layout::kDenseUnion:    return {{2, 2}, {0, kMaxCount}};
    default:                     return {{2, 2}, {0, 0}};
  }
  // clang-format on
}

tamis_status validate_count(const InputColumn& column, const char* name, int64_t count,
                            CountRange expected, tamis_error* error) {
  if (count >= expected.min && count <= expected.max) return TAMIS_OK;
  const bool is_below = count < expected.min;
  const char* relation = is_below ? "at least " : "at most ";
  return fail(error, TAMIS_INVALID, "%s must be %s%" PRId32 " for format \"%s\", got %" PRId64,
              name, expected.min == expected.max ? "" : relation,
              is_below ? expected.min : expected.max, column.schema->format, count);
}

TAMIS_COLD tamis_status reject_malformed_format(const InputColumn& column, tamis_error* error) {
  return fail(error, TAMIS_INVALID, "schema.format (\"%s\") is malformed", column.schema->format);
}

[[gnu::noinline]] tamis_status validate_union_types(const InputColumn& column, tamis_error* error) {
  UnionTypes types;
  if (!parse_union_types(column.schema->format, &types)) {
    return reject_malformed_format(column, error);
  }
  return validate_count(column, "array.n_children", column.array->n_children,
                        {types.child_count, types.child_count}, error);
}

tamis_status validate_child_pointers(const InputColumn& column, tamis_error* error) {
  const ArrowSchema& schema = *column.schema;
  const ArrowArray& array = *column.array;
  if (schema.n_children != array.n_children) {
    return fail(error, TAMIS_INVALID,
                "schema.n_children (%" PRId64 ") must equal array.n_children (%" PRId64 ")",
                schema.n_children, array.n_children);
  }
  const CountRange expected = get_expected_counts(column.format.layout).children;
  if (const tamis_status status =
          validate_count(column, "array.n_children", array.n_children, expected, error)) {
    return status;
  }
  if (array.n_children != 0) {
    if (schema.children == nullptr) return fail_null(error, "schema.children");
    if (array.children == nullptr) return fail_null(error, "array.children");
  }
  if ((schema.dictionary != nullptr) != column.has_dictionary()) {
    return fail(error, TAMIS_INVALID, "%s.dictionary is NULL, but %s.dictionary is set",
                column.has_dictionary() ? "schema" : "array",
                column.has_dictionary() ? "array" : "schema");
  }
  if (column.has_dictionary() && !is_integer_format(column.format)) {
    return reject_format(column, TAMIS_INVALID, "an integer type for dictionary indices", error);
  }
  return is_union_format(column.format) ? validate_union_types(column, error) : TAMIS_OK;
}

tamis_status validate_buffer_pointers(const InputColumn& column, tamis_error* error) {
  const ArrowArray& array = *column.array;
  const Format& format = column.format;
  if (const tamis_status status =
          validate_count(column, "array.n_buffers", array.n_buffers,
                         get_expected_counts(format.layout).buffers, error)) {
    return status;
  }
  // No buffer exceeds INT64_MAX bytes, so later sums and products of sizes cannot overflow.
  if (int64_t size = 0; __builtin_add_overflow(array.offset, array.length, &size) ||
                        __builtin_mul_overflow(size, format.width, &size)) {
    return fail(error, TAMIS_INVALID,
                "array.offset (%" PRId64 ") + array.length (%" PRId64
                ") overflows the buffer size for format \"%s\"",
                array.offset, array.length, column.schema->format);
  }
  if (format.layout == Layout::kNull || format.layout == Layout::kRunEnd) return TAMIS_OK;
  if (array.buffers == nullptr) return fail_null(error, "array.buffers");
  if (is_union_format(format)) {
    if (array.buffers[0] == nullptr && array.length != 0) {
      return fail_null(error, "array.buffers[0]");
    }
  } else if (array.buffers[0] == nullptr && array.null_count > 0) {
    return fail(error, TAMIS_INVALID,
                "array.buffers[0] (validity) is NULL, but array.null_count is %" PRId64,
                array.null_count);
  }
  const bool has_data = array.n_buffers > 1 && array.length != 0 &&
                        (format.width != 0 || format.layout == Layout::kBoolean);
  if (has_data && array.buffers[1] == nullptr) return fail_null(error, "array.buffers[1]");
  if (has_data && format.layout == Layout::kListView && array.buffers[2] == nullptr) {
    return fail_null(error, "array.buffers[2]");
  }
  return TAMIS_OK;
}

[[gnu::noinline]] tamis_status validate_layout(const InputColumn& column, tamis_error* error) {
  if (column.format.layout == Layout::kMalformed) return reject_malformed_format(column, error);
  // Whether such a format is invalid or unsupported depends on the caller.
  if (column.format.layout == Layout::kUnsupported) return TAMIS_OK;
  if (const tamis_status status = validate_child_pointers(column, error)) return status;
  return validate_buffer_pointers(column, error);
}

// Validates one array. It reads no buffer and no descendant.
tamis_status read_array(tamis_column source, InputColumn* column, tamis_error* error) {
  if (try_read_fixed_width(source, column)) return TAMIS_OK;
  if (const tamis_status status = validate_structs(source, error)) return status;
  *column = InputColumn::wrap(source);
  return validate_layout(*column, error);
}

tamis_status validate_string_data(const InputColumn& strings, tamis_error* error) {
  const uint64_t data_size = strings.get_string_data_size();
  if (const tamis_status status =
          validate_offset_bounds(strings, data_size > INT64_MAX ? 0 : data_size, error)) {
    return status;
  }
  if (data_size == 0 || strings.get_buffer(2) != nullptr) return TAMIS_OK;
  return fail(error, TAMIS_INVALID, "array.buffers[2] is NULL, but the last offset is %" PRIu64,
              data_size);
}

tamis_status validate_view_data(const InputColumn& views, tamis_error* error) {
  // Above any real memory size, and low enough that sums of sizes cannot overflow.
  constexpr uint64_t kMaxTotalSize = uint64_t{1} << 60;
  const ViewDataBuffers buffers(*views.array);
  if (buffers.count != 0 && buffers.sizes == nullptr) {
    return fail(error, TAMIS_INVALID, "array.buffers[%" PRId64 "] (the data buffer sizes) is NULL",
                views.array->n_buffers - 1);
  }
  uint64_t total_size = 0;
  for (uint64_t i = 0; i < buffers.count; ++i) {
    const uint64_t size = buffers.get_size(i);
    if (size > kMaxTotalSize - total_size) {
      return fail(
          error, TAMIS_INVALID,
          "the size of array.buffers[%" PRIu64 "] must be from 0 to %" PRIu64 ", got %" PRId64,
          ViewDataBuffers::kFirstIndex + i, kMaxTotalSize - total_size, static_cast<int64_t>(size));
    }
    if (size != 0 && buffers.get_data(i) == nullptr) {
      return fail(error, TAMIS_INVALID,
                  "array.buffers[%" PRIu64 "] is NULL, but its size is %" PRIu64,
                  ViewDataBuffers::kFirstIndex + i, size);
    }
    total_size += size;
  }
  return TAMIS_OK;
}

TAMIS_COLD tamis_status reject_child_length(const InputColumn& child, uint64_t min_length,
                                            tamis_error* error) {
  return fail(error, TAMIS_INVALID,
              "array.length (%" PRIu64
              ") is less than the row count that the parent requires (%" PRIu64 ")",
              child.length, min_length);
}

tamis_status validate_run_ends(const InputColumn& parent, const InputColumn& run_ends,
                               tamis_error* error) {
  const tamis_type type = run_ends.format.type;
  if (!is_integer_format(run_ends.format) || type < TAMIS_INT16 || type > TAMIS_INT64 ||
      run_ends.has_dictionary()) {
    return reject_format(run_ends, TAMIS_INVALID,
                         "int16, int32 or int64, without a dictionary, for run ends", error);
  }
  if (run_ends.array->null_count > 0) {
    return fail(error, TAMIS_INVALID, "array.null_count must be 0 for run ends, got %" PRId64,
                run_ends.array->null_count);
  }
  if (parent.length == 0) return TAMIS_OK;
  const auto last_end = static_cast<int64_t>(
      run_ends.length == 0 ? 0 : load_index(type, run_ends.get_data(), run_ends.length - 1));
  const int64_t min_end = parent.array->offset + parent.array->length;
  if (last_end >= min_end) return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "the last run end (%" PRId64
              ") is less than the parent's array.offset + array.length (%" PRId64 ")",
              last_end, min_end);
}

// The requirements of `parent` on its child `index`, which is valid by itself.
tamis_status validate_child(const InputColumn& parent, uint64_t index, const InputColumn& child,
                            tamis_error* error) {
  const Layout layout = parent.format.layout;
  if (layout == Layout::kRunEnd) {
    if (index == 0) return validate_run_ends(parent, child, error);
    const uint64_t run_count = parent.get_child_length(0);
    return child.length >= run_count ? TAMIS_OK : reject_child_length(child, run_count, error);
  }
  if (layout == Layout::kMap &&
      (child.format.layout != Layout::kStruct || child.get_child_count() != 2)) {
    return fail(error, TAMIS_INVALID,
                "map entries must be a struct of a key and a value, got schema.format \"%s\" and "
                "array.n_children %" PRIu64,
                child.schema->format, child.get_child_count());
  }
  if (!has_child_scale(parent.format) || parent.length == 0) return TAMIS_OK;
  const uint64_t min_length = (parent.offset + parent.length) * get_child_scale(parent.format);
  return child.length >= min_length ? TAMIS_OK : reject_child_length(child, min_length, error);
}

// NOLINTBEGIN(misc-no-recursion): TAMIS_MAX_DEPTH bounds the recursion.

tamis_status validate_contents(const InputColumn& column, int depth, tamis_error* error);

// `depth` is the nesting level of `source`, from 1.
tamis_status read_subtree(tamis_column source, int depth, InputColumn* column, tamis_error* error) {
  if (depth > TAMIS_MAX_DEPTH) {
    return fail(error, TAMIS_UNSUPPORTED, "the nesting depth (%d) exceeds TAMIS_MAX_DEPTH (%d)",
                depth, TAMIS_MAX_DEPTH);
  }
  if (const tamis_status status = read_array(source, column, error)) return status;
  const bool has_contents =
      column->format.layout != Layout::kFixedWidth || column->has_dictionary();
  return has_contents ? validate_contents(*column, depth, error) : TAMIS_OK;
}

[[gnu::noinline]] tamis_status validate_contents(const InputColumn& column, int depth,
                                                 tamis_error* error) {
  const Layout layout = column.format.layout;
  if (layout == Layout::kUnsupported) {
    return fail(error, TAMIS_UNSUPPORTED, "schema.format (\"%s\") is not supported",
                column.schema->format);
  }
  if (layout == Layout::kStrings) return validate_string_data(column, error);
  if (layout == Layout::kViews) return validate_view_data(column, error);
  InputColumn child{};
  if (column.has_dictionary()) {
    const tamis_status status = read_subtree(column.get_dictionary(), depth + 1, &child, error);
    return status == TAMIS_OK ? status : add_error_context("dictionary", status, error);
  }
  for (uint64_t i = 0; i < column.get_child_count(); ++i) {
    tamis_status status = read_subtree(column.get_child(i), depth + 1, &child, error);
    if (status == TAMIS_OK) status = validate_child(column, i, child, error);
    if (status != TAMIS_OK) return add_child_context(*column.schema, i, status, error);
  }
  return has_list_offsets(column.format) ? validate_offset_bounds(column, child.length, error)
                                         : TAMIS_OK;
}

// NOLINTEND(misc-no-recursion)

// An extension type defines the meaning of its storage values, so only a known one can be used.
[[gnu::noinline]] tamis_status read_extension(const InputColumn& column, bool* is_bool8,
                                              tamis_error* error) {
  Metadata metadata;
  if (const tamis_status status = parse_metadata(column.schema->metadata, &metadata, error)) {
    return status;
  }
  const std::string_view name = metadata.extension_name;
  if (name.empty()) return TAMIS_OK;
  if (is_bool8 == nullptr || name != "arrow.bool8") {
    char printed_name[100] = {};
    std::memcpy(printed_name, name.data(), std::min(name.size(), sizeof printed_name - 1));
    return fail(error, TAMIS_UNSUPPORTED,
                "extension type \"%s\" in schema.metadata is not supported; remove it to use the "
                "storage type",
                printed_name);
  }
  *is_bool8 = true;
  if (column.format.type == TAMIS_INT8 && column.schema->dictionary == nullptr) return TAMIS_OK;
  return reject_format(column, TAMIS_INVALID, "int8 (\"c\") for arrow.bool8", error);
}

}  // namespace

tamis_status read_any_column(tamis_column source, InputColumn* column, tamis_error* error) {
  return read_subtree(source, 1, column, error);
}

tamis_status validate_extension(const InputColumn& column, tamis_error* error, bool* is_bool8) {
  if (is_bool8 != nullptr) *is_bool8 = false;
  return column.schema->metadata == nullptr ? TAMIS_OK : read_extension(column, is_bool8, error);
}

tamis_status read_operand(tamis_column source, InputColumn* column, tamis_error* error,
                          bool* is_bool8) {
  if (const tamis_status status = read_array(source, column, error)) return status;
  if (column->schema->dictionary != nullptr) {
    return fail(error, TAMIS_UNSUPPORTED,
                "schema.dictionary is set, but dictionary encoding is not supported");
  }
  return validate_extension(*column, error, is_bool8);
}

tamis_status validate_offset_bounds(const InputColumn& column, uint64_t limit, tamis_error* error) {
  const int64_t begin = column.get_offset(0);
  const int64_t end = column.get_offset(column.length);
  if (begin >= 0 && begin <= end && static_cast<uint64_t>(end) <= limit) return TAMIS_OK;
  // Indices count from the start of the array, not of the range that its parent uses.
  const uint64_t first_row = column.offset - static_cast<uint64_t>(column.array->offset);
  return fail_at(
      error, TAMIS_INVALID, first_row,
      "offsets[%" PRIu64 "] (%" PRId64 ") to offsets[%" PRIu64 "] (%" PRId64
      ") is not a range within %s (%" PRIu64 ")",
      first_row, begin, first_row + column.length, end,
      column.format.layout == Layout::kStrings ? "the data size" : "the child's array.length",
      limit);
}

tamis_status reject_format(const InputColumn& column, tamis_status status, const char* expected,
                           tamis_error* error) {
  return fail(error, status, "schema.format must be %s, got \"%s\"", expected,
              column.schema->format);
}

}  // namespace tamis::arrow
