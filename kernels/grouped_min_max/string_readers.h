// Readers of one row of each layout of strings, specialized so that a loop has no branch on the
// layout or on a string's size. `try_read` accepts the rows that try_load_string does.
#pragma once

#include <cstdint>

#include "kernels/base/array.h"

namespace tamis::grouped_min_max {

struct BufferedString : StringSpan {
  uint64_t readable_size;  // From `data` to the end of its buffer.
};

template <class Offset>
class OffsetReader {
 public:
  explicit OffsetReader(const tamis_array& array)
      : offsets_(array.data),
        bytes_(static_cast<const uint8_t*>(array.bytes)),
        byte_count_(array.byte_count) {}

  TAMIS_INLINE bool try_read(uint64_t row, BufferedString& string) const {
    const auto begin = static_cast<uint64_t>(load<Offset>(offsets_, row));
    const auto end = static_cast<uint64_t>(load<Offset>(offsets_, row + 1));
    if (begin > end || end > byte_count_) return false;
    string = {{bytes_ + begin, end - begin}, byte_count_ - begin};
    return true;
  }

 private:
  const void* offsets_;
  const uint8_t* bytes_;
  uint64_t byte_count_;
};

class FixedSizeReader {
 public:
  explicit FixedSizeReader(const tamis_array& array)
      : bytes_(static_cast<const uint8_t*>(array.data)),
        width_(array.width),
        length_(array.length) {}

  TAMIS_INLINE bool try_read(uint64_t row, BufferedString& string) const {
    string = {{bytes_ + row * width_, width_}, (length_ - row) * width_};
    return true;
  }

 private:
  const uint8_t* bytes_;
  uint64_t width_;
  uint64_t length_;
};

// It treats the views themselves as the buffer of the inline strings.
class ViewReader {
 public:
  explicit ViewReader(const tamis_array& array)
      : array_(array), views_size_(static_cast<int64_t>(array.length * sizeof(StringView))) {}

  TAMIS_INLINE bool try_read(uint64_t row, BufferedString& string) const {
    const auto view = load<StringView>(array_.data, row);
    const bool is_inline = view.length <= StringView::kMaxInlineLength;
    const uint64_t external_mask = hide_value(uint64_t{is_inline} - 1);
    const uint64_t index = view.buffer_index & external_mask;
    if ((((view.length | view.offset) & external_mask) > INT32_MAX) ||
        index + (external_mask & 1) > array_.buffer_count) {
      return false;
    }
    const auto size = load<int64_t>(select(is_inline, &views_size_, array_.buffer_sizes), index);
    const uint64_t offset =
        select<uint64_t>(is_inline, row * sizeof view + sizeof view.length, view.offset);
    if (static_cast<int64_t>(offset + view.length) > size) return false;
    const void* buffer = select(is_inline, &array_.data, array_.buffers)[index];
    string = {{static_cast<const uint8_t*>(buffer) + offset, view.length},
              static_cast<uint64_t>(size) - offset};
    return true;
  }

 private:
  const tamis_array& array_;
  int64_t views_size_;
};

}  // namespace tamis::grouped_min_max
