#include "tests/arrow/reading.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ranges>
#include <string_view>

// NOLINTBEGIN(misc-no-recursion): columns are trees.
namespace tamis::arrow_test {
namespace {

const char* buffer_of(tamis_column column, int64_t index) {
  return static_cast<const char*>(column.array->buffers[index]);
}

bool bit_at(tamis_column column, int64_t buffer, int64_t row) {
  const int64_t at = column.array->offset + row;
  return ((buffer_of(column, buffer)[at / 8] >> at % 8) & 1) != 0;
}

template <class T>
T read(const char* bytes, int64_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof value, sizeof value);
  return value;
}

std::string bytes_text(const char* buffer, int64_t first, int64_t size) {
  return std::to_string(size) + ':' + (size == 0 ? "" : std::string(buffer + first, size));
}

std::string view_text(tamis_column column, int64_t row) {
  const char* view = buffer_of(column, 1) + 16 * (column.array->offset + row);
  const auto size = read<int32_t>(view, 0);
  if (size <= 12) return bytes_text(view, 4, size);
  const auto buffer = read<int32_t>(view, 2);
  const auto offset = read<int32_t>(view, 3);
  const int64_t last = column.array->n_buffers - 1;
  if (2 + buffer >= last || offset + size > read<int64_t>(buffer_of(column, last), buffer)) {
    return "a view outside its buffer";
  }
  return bytes_text(view, 4, 4) + bytes_text(buffer_of(column, 2 + buffer), offset, size);
}

std::string row_text(tamis_column column, int64_t row);

std::string items_text(tamis_column list, int64_t begin, int64_t end) {
  std::string text = "[";
  for (int64_t i = begin; i < end; ++i) text += row_text(child_of(list, 0), i) + ',';
  return text + ']';
}

int64_t find_run(tamis_column column, int64_t row) {
  const tamis_column run_ends = child_of(column, 0);
  return *std::ranges::partition_point(
      std::views::iota(int64_t{0}, run_ends.array->length),
      [&](int64_t run) { return integer_at(run_ends, run) <= column.array->offset + row; });
}

std::string union_text(tamis_column column, int64_t row) {
  const int64_t at = column.array->offset + row;
  const auto type_id = read<int8_t>(buffer_of(column, 0), at);
  const char* separator = column.schema->format + 3;
  for (int64_t i = 0; i < column.array->n_children; ++i) {
    if (std::strtol(separator + 1, const_cast<char**>(&separator), 10) != type_id) continue;
    const bool is_dense = column.schema->format[2] == 'd';
    return std::to_string(type_id) + '=' +
           row_text(child_of(column, i), is_dense ? read<int32_t>(buffer_of(column, 1), at) : at);
  }
  return "a type id outside its format";
}

std::string row_text(tamis_column column, int64_t row) {
  if (row >= column.array->length) return "a row past the end";
  if (!is_valid(column, row)) return "null";
  if (column.schema->dictionary != nullptr) {
    const auto index = static_cast<int64_t>(integer_at(column, row));
    return row_text({column.schema->dictionary, column.array->dictionary}, index);
  }
  const std::string_view format = column.schema->format;
  const int64_t at = column.array->offset + row;
  if (format == "b") return is_true(column, row) ? "true" : "false";
  if (format[0] == 'v') return view_text(column, row);
  if (format.find_first_of("uUzZ") == 0) {
    const int64_t begin = offset_at(column, row);
    return bytes_text(buffer_of(column, 2), begin, offset_at(column, row + 1) - begin);
  }
  if (format == "+s") {
    std::string text = "{";
    for (int64_t i = 0; i < column.array->n_children; ++i) {
      text += row_text(child_of(column, i), at) + ',';
    }
    return text + '}';
  }
  if (format.starts_with("+w:")) {
    const int64_t size = std::stoi(column.schema->format + 3);
    return items_text(column, at * size, (at + 1) * size);
  }
  if (format == "+r") return row_text(child_of(column, 1), find_run(column, row));
  if (format.starts_with("+u")) return union_text(column, row);
  if (format.starts_with("+v")) {
    const char* sizes = buffer_of(column, 2);
    const int64_t size = format[2] == 'L' ? read<int64_t>(sizes, at) : read<int32_t>(sizes, at);
    return items_text(column, offset_at(column, row), offset_at(column, row) + size);
  }
  if (format[0] == '+')
    return items_text(column, offset_at(column, row), offset_at(column, row + 1));
  const auto width = static_cast<int64_t>(value_width(column.schema->format));
  return bytes_text(buffer_of(column, 1), at * width, width);
}

}  // namespace

const std::vector<FixedWidthFormat>& fixed_width_formats() {
  // clang-format off
  static const std::vector<FixedWidthFormat> formats = {
      {"b", 1},
      {"c", 1}, {"s", 2}, {"i", 4}, {"l", 8}, {"C", 1}, {"S", 2}, {"I", 4}, {"L", 8},
      {"e", 2}, {"f", 4}, {"g", 8},
      {"d:9,2,32", 4}, {"d:18,-3,64", 8}, {"d:19,10", 16}, {"d:38,0,128", 16}, {"d:76,5,256", 32},
      {"d:38,2", 16}, {"d:38,-3", 16}, {"d:38,10", 16}, {"d:38,0", 16},
      {"w:0", 0}, {"w:1", 1}, {"w:3", 3}, {"w:16", 16}, {"w:100", 100},
      {"tdD", 4}, {"tdm", 8}, {"tts", 4}, {"ttm", 4}, {"ttu", 8}, {"ttn", 8},
      {"tss:", 8}, {"tsm:UTC", 8}, {"tsu:Europe/Paris", 8}, {"tsn:+07:30", 8},
      {"tDs", 8}, {"tDm", 8}, {"tDu", 8}, {"tDn", 8}, {"tiM", 4}, {"tiD", 8}, {"tin", 16},
      {"_pli128", 16}, {"_plu128", 16},
  };
  // clang-format on
  return formats;
}

uint64_t value_width(std::string_view format) {
  if (format.starts_with("w:")) return std::stoul(std::string(format.substr(2)));
  if (format.starts_with("d:")) {
    const size_t comma = format.find(',', format.find(',') + 1);
    return comma == std::string_view::npos ? 16
                                           : std::stoul(std::string(format.substr(comma + 1))) / 8;
  }
  for (const FixedWidthFormat& known : fixed_width_formats()) {
    if (known.format == format) return known.width;
  }
  return 8;
}

bool has_validity_buffer(tamis_column column) {
  const std::string_view format = column.schema->format;
  return format != "n" && format != "+r" && !format.starts_with("+u");
}

bool is_valid(tamis_column column, int64_t row) {
  if (column.schema->format[0] == 'n') return false;
  if (!has_validity_buffer(column)) return true;
  return buffer_of(column, 0) == nullptr || bit_at(column, 0, row);
}

bool is_true(tamis_column column, int64_t row) {
  if (!is_valid(column, row)) return false;
  if (column.schema->dictionary != nullptr) {
    return is_true({column.schema->dictionary, column.array->dictionary},
                   static_cast<int64_t>(integer_at(column, row)));
  }
  if (column.schema->format[0] == '+') return is_true(child_of(column, 1), find_run(column, row));
  return column.schema->format[0] == 'b' ? bit_at(column, 1, row) : integer_at(column, row) != 0;
}

Int128 integer_at(tamis_column column, int64_t row) {
  const uint64_t width = value_width(column.schema->format);
  const char* bytes = buffer_of(column, 1) + (column.array->offset + row) * width;
  const bool is_signed = column.schema->format[0] >= 'a';
  Int128 value = is_signed && (bytes[width - 1] & 0x80) != 0 ? -1 : 0;
  std::memcpy(&value, bytes, width);
  return value;
}

int64_t offset_at(tamis_column column, int64_t row) {
  const int64_t at = column.array->offset + row;
  const bool is_large = std::strpbrk(column.schema->format, "UZL") != nullptr;
  return is_large ? read<int64_t>(buffer_of(column, 1), at)
                  : read<int32_t>(buffer_of(column, 1), at);
}

tamis_column child_of(tamis_column column, int64_t index) {
  return {column.schema->children[index], column.array->children[index]};
}

std::vector<std::string> row_texts(tamis_column column) {
  std::vector<std::string> texts(column.array->length);
  for (int64_t row = 0; row < column.array->length; ++row) texts[row] = row_text(column, row);
  return texts;
}

std::string schema_text(const ArrowSchema& schema) {
  std::string text = std::string(schema.format) + ' ' + std::to_string(schema.flags);
  if (schema.name != nullptr) text += std::string(" name ") + schema.name;
  if (const char* next = schema.metadata; next != nullptr) {
    text += " metadata ";
    for (int i = 0; i < 2 * read<int32_t>(schema.metadata, 0); ++i) {
      const auto size = read<int32_t>(next, 1);
      text += bytes_text(next, 8, size);
      next += 4 + size;
    }
  }
  for (int64_t i = 0; i < schema.n_children; ++i) {
    text += " (" + schema_text(*schema.children[i]) + ')';
  }
  if (schema.dictionary != nullptr) text += " <" + schema_text(*schema.dictionary) + '>';
  return text;
}

}  // namespace tamis::arrow_test
// NOLINTEND(misc-no-recursion)
