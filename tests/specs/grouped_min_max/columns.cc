#include "tests/specs/grouped_min_max/columns.h"

#include <algorithm>
#include <cstring>

namespace tamis::specs {
namespace {

using reference::Ordering;

// Adds to a little-endian integer, and wraps.
std::string add_to_integer(std::string bytes, int64_t addend) {
  for (char& byte : bytes) {
    addend += static_cast<uint8_t>(byte);
    byte = static_cast<char>(addend);
    addend >>= 8;
  }
  return bytes;
}

std::string make_power_of_two(uint64_t width, uint64_t exponent) {
  std::string bytes(width, '\0');
  bytes[exponent / 8] = static_cast<char>(1 << exponent % 8);
  return bytes;
}

std::vector<std::string> list_boundary_numbers(const OrderedType& type) {
  const uint64_t width = type.width;
  std::vector<std::string> centers{std::string(width, '\0')};
  if (type.ordering == Ordering::kFloat || type.ordering == Ordering::kFloatSkippingNan) {
    uint64_t mantissa_bits = 52;
    if (width == 2) mantissa_bits = 10;
    if (width == 4) mantissa_bits = 23;
    centers.push_back(make_power_of_two(width, mantissa_bits));  // The least normal number.
    centers.push_back(add_to_integer(centers[0], -(int64_t{1} << mantissa_bits)));  // -infinity.
  }
  for (uint64_t bit = 64; bit < 8 * width; bit *= 2) {
    centers.push_back(make_power_of_two(width, bit - 1));
    centers.push_back(make_power_of_two(width, bit));
  }
  std::vector<std::string> values;
  for (std::string center : centers) {
    for (int sign = 0; sign < 2; ++sign) {
      for (const int64_t addend : {-1, 0, 1}) values.push_back(add_to_integer(center, addend));
      center.back() = static_cast<char>(center.back() ^ 0x80);
    }
  }
  return values;
}

// A view inlines 12 bytes, and a field 15.
std::vector<std::string> list_boundary_strings(uint64_t fixed_width, bool is_fixed) {
  std::vector<std::string> values{""};
  for (const uint64_t size : {0, 7, 11, 14, 15, 16, 40}) {
    for (const char last : {'\0', 'a', '\xFF'}) values.push_back(std::string(size, 'a') + last);
  }
  values.insert(values.end(), {std::string(16, '\0'), std::string(17, '\xFF')});
  for (std::string& value : values) value.resize(is_fixed ? fixed_width : value.size());
  return values;
}

// Randomizes up to `byte_count` of the least significant bytes.
std::string add_noise(Random& random, const OrderedType& type, std::string value,
                      uint64_t byte_count) {
  if (type.is_bytewise() && type.type != TAMIS_FIXED_BINARY) {
    byte_count = random.generate_index(byte_count + 1);
    value.append(byte_count, '\0');
  }
  byte_count = std::min<uint64_t>(byte_count, value.size());
  const uint64_t first = type.is_bytewise() ? value.size() - byte_count : 0;
  random.fill(reinterpret_cast<uint8_t*>(value.data()) + first, byte_count);
  return value;
}

}  // namespace

const std::vector<OrderedType>& get_ordered_types() {
  using enum Ordering;
  static const std::vector<OrderedType> types = [] {
    std::vector<OrderedType> list{
        {TAMIS_BOOLEAN, 1, kUnsigned},     {TAMIS_DECIMAL32, 4, kSigned},
        {TAMIS_DECIMAL64, 8, kSigned},     {TAMIS_DECIMAL128, 16, kSigned},
        {TAMIS_DECIMAL128, 16, kUnsigned}, {TAMIS_DECIMAL256, 32, kSigned}};
    for (const tamis_type type : kIntegerTypes) {
      list.push_back({type, static_cast<uint32_t>(get_byte_width(type)),
                      is_signed(type) ? kSigned : kUnsigned});
    }
    for (const Ordering ordering : {kFloat, kFloatSkippingNan}) {
      list.insert(list.end(), {{TAMIS_FLOAT16, 2, ordering},
                               {TAMIS_FLOAT32, 4, ordering},
                               {TAMIS_FLOAT64, 8, ordering}});
    }
    for (const tamis_type type : {TAMIS_BINARY, TAMIS_LARGE_BINARY, TAMIS_BINARY_VIEW})
      list.push_back({type, 0, kBytewise});
    for (const uint32_t width : {0, 3, 15, 16, 20})
      list.push_back({TAMIS_FIXED_BINARY, width, kBytewise});
    return list;
  }();
  return types;
}

OrderedType generate_ordered_type(InputSource& source) {
  return get_ordered_types()[source.generate_index(get_ordered_types().size())];
}

std::vector<std::string> list_boundary_values(const OrderedType& type) {
  if (type.type == TAMIS_BOOLEAN) return {std::string(1, '\0'), "\1"};
  if (type.is_bytewise()) return list_boundary_strings(type.width, type.type == TAMIS_FIXED_BINARY);
  return list_boundary_numbers(type);
}

OrderedValues generate_ordered_values(InputSource& source, const OrderedType& type,
                                      uint64_t length) {
  const std::vector<std::string> centers = list_boundary_values(type);
  const uint64_t first_center = source.generate_index(centers.size());
  const auto center_count = source.pick_value<uint64_t>({1, 1, 3, centers.size()});
  const uint64_t noise_size = type.type == TAMIS_BOOLEAN ? 0 : source.pick_value({0, 1, 2, 8, 32});
  const auto outlier_period = source.pick_value<uint64_t>({1U << 30, 1000, 50});
  const int64_t slope = type.type == TAMIS_BOOLEAN ? 0 : source.pick_value({0, 0, 0, 40, -40});
  const Bitmap bitmap = generate_optional_bitmap(source, length, 2);
  const reference::Bits validity = bitmap;
  Random random = source.make_random();
  OrderedValues values(length);
  for (uint64_t row = 0; row < length; ++row) {
    if (!validity[row]) continue;
    const bool is_outlier = random.generate_index(outlier_period) == 0;
    const uint64_t index = random.generate_index(is_outlier ? centers.size() : center_count);
    std::string value =
        add_noise(random, type, centers[(first_center + index) % centers.size()], noise_size);
    if (type.is_bytewise()) std::ranges::reverse(value);
    value = add_to_integer(std::move(value), slope * static_cast<int64_t>(row));
    if (type.is_bytewise()) std::ranges::reverse(value);
    values[row] = std::move(value);
  }
  return values;
}

OrderedColumn::OrderedColumn(InputSource& source, const OrderedType& type,
                             const OrderedValues& values)
    : source_(source) {
  if (!type.is_bytewise() || !source.generate_one_in(4)) {
    add_flat_array(type, values);
    return;
  }
  // The dictionary is reversed. Odd null rows have a null index, and even ones a null entry.
  add_flat_array(type, {values.rbegin(), values.rend()});
  const uint64_t length = values.size();
  const tamis_type index_type =
      length < 128 ? generate_index_type(source) : source.pick_value({TAMIS_INT32, TAMIS_UINT64});
  const reference::MutableIntegers indices{allocate(length * get_byte_width(index_type)),
                                           get_byte_width(index_type)};
  std::vector<bool> is_valid(length);
  for (uint64_t row = 0; row < length; ++row) {
    is_valid[row] = values[row] || row % 2 == 0;
    if (is_valid[row]) indices.set(row, length - 1 - row);
  }
  tamis_array array{};
  array.type = index_type;
  array.length = length;
  array.data = indices.data;
  array.validity = make_validity(is_valid);
  array.dictionary = &arrays_.back();
  arrays_.push_back(array);
}

tamis_bits OrderedColumn::make_validity(const std::vector<bool>& is_valid) {
  if (std::ranges::count(is_valid, false) == 0 && !source_.generate_one_in(8)) return {};
  const Bitmap& bitmap = bitmaps_.emplace_back(generate_random_bitmap(source_, is_valid.size()));
  for (uint64_t row = 0; row < is_valid.size(); ++row) bitmap.set(row, is_valid[row]);
  return bitmap;
}

void OrderedColumn::add_flat_array(const OrderedType& type, const OrderedValues& values) {
  tamis_array& array = arrays_.emplace_back();
  array.type = type.type == TAMIS_BOOLEAN ? tamis_type{TAMIS_UINT8} : type.type;
  array.width = type.width;
  array.length = values.size();
  std::vector<bool> is_valid;
  for (const std::optional<std::string>& value : values) is_valid.push_back(value.has_value());
  array.validity = make_validity(is_valid);
  if (type.type == TAMIS_BINARY_VIEW) return fill_views(values, array);
  if (type.type == TAMIS_BINARY || type.type == TAMIS_LARGE_BINARY)
    return fill_offsets(values, array);
  auto* data = reinterpret_cast<char*>(allocate(values.size() * type.width));
  for (uint64_t row = 0; row < values.size(); ++row) {
    if (const auto& value = values[row]) std::ranges::copy(*value, data + row * type.width);
  }
  array.data = data;
}

void OrderedColumn::fill_offsets(const OrderedValues& values, tamis_array& array) {
  const uint64_t width = array.type == TAMIS_BINARY ? 4 : 8;
  const reference::MutableIntegers offsets{allocate((values.size() + 1) * width), width};
  std::string bytes(source_.generate_size(20), '\xFF');
  offsets.set(0, bytes.size());
  for (uint64_t row = 0; row < values.size(); ++row) {
    bytes += values[row].value_or(std::string(row % 3, '\xFF'));
    offsets.set(row + 1, bytes.size());
  }
  uint8_t* data = allocate(bytes.size());
  std::ranges::copy(bytes, data);
  array.data = offsets.data;
  array.bytes = data;
  array.byte_count = bytes.size();
}

void OrderedColumn::fill_views(const OrderedValues& values, tamis_array& array) {
  uint8_t* views = allocate(values.size() * 16);
  std::vector<std::string> buffers(source_.generate_between(1, 3));
  for (uint64_t row = 0; row < values.size(); ++row) {
    const auto& cell = values[row];
    if (!cell) continue;
    const std::string& value = *cell;
    const reference::MutableIntegers view{views + 16 * row, 4};
    view.set(0, value.size());
    std::memcpy(view.data + 4, value.data(), value.size() <= 12 ? value.size() : 4);
    if (value.size() <= 12) continue;
    view.set(2, row % buffers.size());
    view.set(3, buffers[row % buffers.size()].size());
    buffers[row % buffers.size()] += value;
  }
  while (!buffers.empty() && buffers.back().empty()) buffers.pop_back();
  for (const std::string& buffer : buffers) {
    uint8_t* data = allocate(buffer.size());
    std::ranges::copy(buffer, data);
    view_buffers_.push_back(data);
    view_buffer_sizes_.push_back(static_cast<int64_t>(buffer.size()));
  }
  array.data = views;
  array.buffers = view_buffers_.data();
  array.buffer_sizes = view_buffer_sizes_.data();
  array.buffer_count = buffers.size();
}

}  // namespace tamis::specs
