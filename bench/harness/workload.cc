#include "bench/harness/workload.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>

#include "bench/harness/bits.h"

namespace bench {
namespace {

std::string_view make_view(const void* data, uint64_t size) {
  return {static_cast<const char*>(data), size};
}

// Returns the rows of a column without padding. A string is its length and its bytes, in any
// layout. Null strings are omitted, and null booleans are false.
std::string pack_rows(const Column& column) {
  std::string bytes;
  const tamis_bits validity = column.get_validity();
  if (column.format[0] == 'b') {
    for_each_word(column.length, [&](uint64_t i, uint64_t in_range) {
      if (validity.data != nullptr) in_range &= get_word(validity, i);
      const uint64_t word = get_word(column.get_bits(), i) & in_range;
      bytes += make_view(&word, 8);
    });
  } else if (std::string_view("zZv").contains(column.format[0])) {
    for (uint64_t row = 0; row < column.length; ++row) {
      const uint64_t bit = validity.offset + row;
      if (validity.data != nullptr && (validity.data[bit / 8] >> bit % 8 & 1) == 0) continue;
      const std::string_view string = column.get_string(row);
      bytes += static_cast<char>(string.size());
      bytes += string;
    }
  } else if (column.format[0] == 'g') {
    for (const double value : std::span(column.get_values<double>(), column.length)) {
      const int64_t hundredths = std::llround(100 * value);
      bytes += make_view(&hundredths, 8);
    }
  } else {
    bytes = make_view(column.get_bytes(), column.length * column.get_width());
  }
  return bytes;
}

// Copies a bitmap into a padded buffer, since a library's result has no padding to rely on.
std::vector<uint8_t> pad_bitmap(const void* bitmap, const Column& column) {
  const uint64_t size = (column.offset + column.length + 7) / 8;
  std::vector<uint8_t> padded(size + 16);
  std::memcpy(padded.data(), bitmap, size);
  return padded;
}

// Depends only on the value of one row, in a column of any layout that a Column can have.
// NOLINTNEXTLINE(misc-no-recursion): columns are trees
uint64_t compute_row_digest(const ArrowSchema& schema, const ArrowArray& array, uint64_t row) {
  row += array.offset;
  const auto get_buffer = [&](int64_t i) { return static_cast<const uint8_t*>(array.buffers[i]); };
  const auto get_bit = [&](int64_t i) { return get_buffer(i)[row / 8] >> row % 8 & 1; };
  if (get_buffer(0) != nullptr && get_bit(0) == 0) return 0;
  const std::string_view format = schema.format;
  uint64_t digest = 1;
  if (format == "+s") {
    for (int64_t i = 0; i < array.n_children; ++i)
      digest =
          combine_digests(digest, compute_row_digest(*schema.children[i], *array.children[i], row));
    return digest;
  }
  if (format == "b") return digest + get_bit(1);
  const auto* integers = static_cast<const int32_t*>(array.buffers[1]);
  if (array.dictionary != nullptr)
    return compute_row_digest(*schema.dictionary, *array.dictionary, integers[row]);
  if (format == "+l") {
    for (int32_t item = integers[row]; item < integers[row + 1]; ++item)
      digest = combine_digests(digest,
                               compute_row_digest(*schema.children[0], *array.children[0], item));
    return digest;
  }
  const std::hash<std::string_view> hash;
  if (format == "z")
    return hash(make_view(get_buffer(2) + integers[row], integers[row + 1] - integers[row]));
  if (format == "vz") {
    const int32_t* view = integers + 4 * row;
    if (view[0] <= 12) return hash(make_view(view + 1, view[0]));
    return hash(make_view(get_buffer(2 + view[2]) + view[3], view[0]));
  }
  const uint64_t width = Column{schema.format}.get_width();
  return hash(make_view(get_buffer(1) + row * width, width));
}

}  // namespace

std::string_view Column::get_string(uint64_t row) const {
  const auto slice = [&](const auto* offsets) {
    return make_view(string_data + offsets[row], offsets[row + 1] - offsets[row]);
  };
  if (format[0] == 'z' || format[0] == 'u') return slice(get_values<int32_t>());
  if (format[0] == 'Z') return slice(get_values<int64_t>());
  const auto& [length, prefix, buffer, offset] = get_values<std::array<uint32_t, 4>>()[row];
  if (length <= 12) return make_view(&prefix, length);
  return make_view((*view_buffers)[buffer].data() + offset, length);
}

uint64_t Column::get_width() const {
  switch (format[0]) {
    case 'C':
      return 1;
    case 'S':
      return 2;
    case 'I':
    case 'i':
      return 4;
    case 'L':
    case 'l':
    case 'g':
    case 't':
      return 8;
    case 'w':
      return 12;
    case 'd':
    case '_':  // Polars's 128-bit integer, which its filter returns for a decimal.
      return 16;
    default:
      return 0;
  }
}

void* Workload::allocate_bytes(uint64_t size) {
  struct alignas(64) CacheLine {
    uint8_t bytes[64];
  };
  return store(std::vector<CacheLine>(size / 64 + 2))->data();
}

void* Workload::get_output_bytes(Output output, uint64_t size) {
  if (outputs_[output].size() <= size) outputs_[output] = {allocate(size + 1), size + 1};
  return outputs_[output].data();
}

void Workload::poison_outputs() {
  for (const std::span<uint8_t> output : outputs_) std::ranges::fill(output, 0xA5);
}

// NOLINTNEXTLINE(misc-no-recursion): columns have few levels of children.
tamis_column Workload::export_column(const Column& column) {
  int64_t null_count = 0;
  if (column.validity != nullptr) {
    for_each_bit<false>(column.get_validity(), column.length, [&](uint64_t) { ++null_count; });
    if (!exports_null_count) null_count = -1;
  }
  const bool is_struct = column.format == std::string_view("+s");
  auto* buffers = store(std::vector<const void*>{column.validity});
  if (!is_struct) buffers->push_back(column.values);
  if (column.string_data != nullptr) buffers->push_back(column.string_data);
  if (column.view_buffers != nullptr) {
    auto* sizes = store(std::vector<int64_t>());
    for (const std::span<const uint8_t> buffer : *column.view_buffers) {
      buffers->push_back(buffer.data());
      sizes->push_back(std::ssize(buffer));
    }
    buffers->push_back(sizes->data());
  }
  const int64_t child_count = is_struct ? column.field_count : column.child != nullptr;
  auto* schemas = allocate<ArrowSchema*>(child_count);
  auto* arrays = allocate<ArrowArray*>(child_count);
  for (int64_t i = 0; i < child_count; ++i) {
    const tamis_column child = export_column(column.child[i]);
    schemas[i] = child.schema;
    arrays[i] = child.array;
  }
  const tamis_column dictionary =
      column.dictionary == nullptr ? tamis_column{} : export_column(*column.dictionary);
  const auto release = [](auto* self) { self->release = nullptr; };
  return {store(ArrowSchema{column.format, "a_column", nullptr, ARROW_FLAG_NULLABLE, child_count,
                            schemas, dictionary.schema, release, nullptr}),
          store(ArrowArray{static_cast<int64_t>(column.length), null_count,
                           static_cast<int64_t>(column.offset), std::ssize(*buffers), child_count,
                           buffers->data(), arrays, dictionary.array, release, nullptr})};
}

uint64_t Workload::compute_digest(const Column& result) const {
  if (result.length == 0 || result.values == nullptr) return 0;
  Column column = result;
  std::vector<uint8_t> padded;
  if (result.format[0] == 'b') column.values = (padded = pad_bitmap(result.values, result)).data();
  std::vector<uint8_t> validity;
  if (result.validity != nullptr)
    column.validity = (validity = pad_bitmap(result.validity, result)).data();
  std::string bytes = pack_rows(column);
  uint64_t digest = result.length;
  if (result.validity != nullptr) {
    const uint64_t width = result.get_width();
    for_each_bit<false>(column.get_validity(), result.length, [&](uint64_t row) {
      std::memset(&bytes[row * width], 0, width);
      if (!treats_null_as_zero) digest = combine_digests(digest, row);
    });
  }
  return combine_digests(digest, std::hash<std::string>{}(bytes));
}

uint64_t Workload::compute_digest(const ArrowSchema& schema, const ArrowArray& array) const {
  if (schema.format[0] == '+') {
    uint64_t digest = array.length;
    for (int64_t row = 0; row < array.length; ++row)
      digest = combine_digests(digest, compute_row_digest(schema, array, row));
    return digest;
  }
  const auto get_buffer = [&](int64_t i) {
    return static_cast<const uint8_t*>(i < array.n_buffers ? array.buffers[i] : nullptr);
  };
  Column column{schema.format, static_cast<uint64_t>(array.length), get_buffer(1),
                get_buffer(0), static_cast<uint64_t>(array.offset), get_buffer(2)};
  std::vector<std::span<const uint8_t>> view_buffers;  // Their sizes are not needed.
  for (int64_t i = 2; i < array.n_buffers; ++i) view_buffers.emplace_back(get_buffer(i), 0);
  column.view_buffers = &view_buffers;
  return compute_digest(column);
}

void throw_status(tamis_status status) {
  throw std::runtime_error("a call returned tamis_status " + std::to_string(status));
}

}  // namespace bench
