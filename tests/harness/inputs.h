// The bitmaps and integer arrays that specs generate. Each converts to both tamis.h's view of it
// and the reference's.
#pragma once

#include <cstdint>

#include "kernels/tamis.h"
#include "reference/views.h"
#include "tests/harness/buffer.h"
#include "tests/harness/input_source.h"

namespace tamis::harness {

using reference::Int128;

// Only the bytes that hold the range are allocated, even when the offset skips many.
class Bitmap {
 public:
  Bitmap() = default;  // NULL.
  // Random bits, in and beside the range.
  Bitmap(InputSource& source, uint64_t length, uint64_t offset);

  const Buffer& buffer() const { return buffer_; }
  uint64_t offset() const { return offset_; }
  bool is_null() const { return buffer_.data() == nullptr; }

  // The same range in a copy of the buffer.
  reference::MutableBits make_view(uint8_t* copy) const { return {copy, offset_ % 8}; }

  void set(uint64_t i, bool value) const { make_view(buffer_.data()).set(i, value); }
  void set_bits(uint64_t first, uint64_t bits, uint64_t count) const;
  void fill(uint64_t begin, uint64_t end, bool value) const;

  operator tamis_bits() const { return {get_base(), offset_}; }
  operator tamis_mutable_bits() const { return {get_base(), offset_}; }
  operator reference::Bits() const { return {buffer_.data(), offset_ % 8}; }

 private:
  uint8_t* get_base() const;

  Buffer buffer_;
  uint64_t offset_ = 0;
};

struct Mask {
  Bitmap bits;
  Bitmap validity = {};

  operator tamis_mask() const { return {bits, validity}; }
  operator reference::Mask() const { return {bits, validity}; }
};

// Random bits at any offset, as for an output.
Bitmap generate_random_bitmap(InputSource& source, uint64_t length);
// Empty, full, sparse, dense, in runs, periodic, or several regions of those kinds.
Bitmap generate_bitmap(InputSource& source, uint64_t length);
// The same, but NULL with probability 1 / `null_period`.
Bitmap generate_optional_bitmap(InputSource& source, uint64_t length, uint64_t null_period);
Mask generate_mask(InputSource& source, uint64_t length);

// Usually exactly `required_capacity`; otherwise more, or less.
uint64_t generate_capacity(InputSource& source, uint64_t required_capacity);

uint64_t get_byte_width(tamis_type type);
bool is_signed(tamis_type type);
Int128 get_max_value(tamis_type type);

struct Integers {
  Integers() = default;
  Integers(InputSource& source, tamis_type type, uint64_t count)
      : type(type), count(count), buffer(source, count * get_byte_width(type)) {}

  reference::MutableIntegers make_view(uint8_t* copy) const { return {copy, get_byte_width(type)}; }
  void set(uint64_t i, Int128 value) const { make_view(buffer.data()).set(i, value); }
  Int128 operator[](uint64_t i) const { return reference::Integers(*this)[i]; }
  operator reference::Integers() const {
    return {buffer.data(), get_byte_width(type), is_signed(type)};
  }

  tamis_type type = TAMIS_INT32;
  uint64_t count = 0;
  Buffer buffer;
};

// The ascending offsets of `count` ranges, which seldom hold more than `max_item_count` in all.
Integers generate_offsets(InputSource& source, uint64_t count, uint64_t max_item_count);

// Changes one offset, usually so that it decreases, is negative or exceeds `end`.
void corrupt_offsets(InputSource& source, const Integers& offsets, uint64_t end);

}  // namespace tamis::harness
