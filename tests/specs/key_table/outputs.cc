#include "tests/specs/key_table/outputs.h"

#include <algorithm>

namespace tamis::specs {

using harness::InputSource;

KeyOutputs::KeyOutputs(InputSource& source, const std::vector<tamis_key_type>& types,
                       std::span<const reference::Key> keys) {
  for (uint64_t c = 0; c < types.size(); ++c) {
    KeyValues values;
    for (const reference::Key& key : keys) values.push_back(key[c]);
    add_column(source, types[c], values);
  }
}

uint8_t* KeyOutputs::add_bytes(InputSource& source, const std::string& contents,
                               uint64_t capacity) {
  const harness::Buffer& buffer = buffers_.emplace_back(source, capacity);
  if (capacity < contents.size()) status_ = TAMIS_TOO_SMALL;
  const uint64_t size = std::min<uint64_t>(capacity, contents.size());
  outputs_.push_back({harness::Output(buffer), size, capacity});
  std::copy_n(contents.begin(), size, outputs_.back().output.get_expected_data());
  return buffer.data();
}

tamis_mutable_bits KeyOutputs::add_bits(InputSource& source, const std::vector<bool>& bits) {
  const harness::Bitmap& bitmap =
      bitmaps_.emplace_back(harness::generate_random_bitmap(source, bits.size()));
  const uint64_t size = bitmap.buffer().size();
  outputs_.push_back({harness::Output(bitmap.buffer()), size, size});
  const reference::MutableBits expected =
      bitmap.make_view(outputs_.back().output.get_expected_data());
  for (uint64_t i = 0; i < bits.size(); ++i) expected.set(i, bits[i]);
  return bitmap;
}

void KeyOutputs::add_column(InputSource& source, tamis_key_type type, const KeyValues& values) {
  tamis_key_output& out = descriptors_.emplace_back();
  out.type = is_string_type(type.type) ? generate_string_type(source) : type.type;
  const uint64_t offset_width = out.type == TAMIS_BINARY ? 4 : 8;
  const bool has_offsets = is_string_type(out.type) && out.type != TAMIS_BINARY_VIEW;
  std::string data(has_offsets ? offset_width : 0, '\0');
  std::string bytes;
  std::vector<bool> booleans;
  std::vector<bool> validity;
  for (const KeyValue& value : values) {
    validity.push_back(value.has_value());
    out.null_count += value ? 0 : 1;
    const std::string text = value.value_or("");
    if (has_offsets) {
      bytes += text;
      data += encode_integer(bytes.size(), offset_width);
    } else if (out.type == TAMIS_BINARY_VIEW && text.size() <= 12) {
      data += encode_integer(text.size(), 4) + text + std::string(12 - text.size(), '\0');
    } else if (out.type == TAMIS_BINARY_VIEW) {
      data += encode_integer(text.size(), 4) + text.substr(0, 4) + encode_integer(0, 4) +
              encode_integer(bytes.size(), 4);
      bytes += text;
    } else {
      data += value.value_or(std::string(get_value_width(type), '\0'));
      booleans.push_back(text == "\1");
    }
  }

  if (out.type == TAMIS_BOOLEAN) {
    const tamis_mutable_bits bits = add_bits(source, booleans);
    out.data = bits.data;
    out.bit_offset = bits.offset;
  } else {
    out.data = add_bytes(source, data, data.size());
  }
  const bool needs_validity = out.null_count != 0 && out.type != TAMIS_NULL;
  if (needs_validity || source.generate_one_in(2)) out.validity = add_bits(source, validity);
  if (!is_string_type(out.type)) return;
  out.byte_count = bytes.size();
  out.byte_capacity = harness::generate_capacity(source, bytes.size());
  out.bytes = add_bytes(source, bytes, out.byte_capacity);
}

std::vector<tamis_key_output> KeyOutputs::get_descriptors(bool has_buffers) const {
  std::vector<tamis_key_output> descriptors = descriptors_;
  for (tamis_key_output& out : descriptors) {
    if (!has_buffers) out = {.type = out.type};
    out.byte_count = out.null_count = 77;
  }
  return descriptors;
}

void KeyOutputs::expect_counts(const std::vector<tamis_key_output>& actual) const {
  for (uint64_t c = 0; c < actual.size(); ++c) {
    harness::expect_equal("byte_count", actual[c].byte_count, descriptors_[c].byte_count);
    harness::expect_equal("null_count", actual[c].null_count, descriptors_[c].null_count);
  }
}

void KeyOutputs::expect_contents() {
  for (auto& [output, specified_size, size] : outputs_) {
    output.ignore_range(status_ == TAMIS_OK ? specified_size : 0, size);
    output.expect_contents("an output");
  }
}

}  // namespace tamis::specs
