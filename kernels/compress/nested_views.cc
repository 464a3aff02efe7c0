// The long strings of views, which are in data buffers.

#include <algorithm>
#include <cstring>

#include "kernels/base/array.h"
#include "kernels/base/error.h"
#include "kernels/compress/api.h"
#include "kernels/compress/mask.h"
#include "kernels/simd/portable.h"

namespace tamis::compress {
namespace {

using ViewFields = simd::portable::Vector<uint32_t>;
using SignedViewFields = simd::portable::Vector<int32_t>;

constexpr uint32_t kMaxInline = StringView::kMaxInlineLength;

// The same field of four views in each vector.
struct TransposedViews {
  TAMIS_INLINE TransposedViews(const uint8_t* views, uint64_t first_row) {
    const auto a = load<ViewFields>(views, first_row);
    const auto b = load<ViewFields>(views, first_row + 1);
    const auto c = load<ViewFields>(views, first_row + 2);
    const auto d = load<ViewFields>(views, first_row + 3);
    const ViewFields low = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const ViewFields high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    lengths = __builtin_shufflevector(__builtin_shufflevector(a, b, 0, 4, 1, 5),
                                      __builtin_shufflevector(c, d, 0, 4, 1, 5), 0, 1, 4, 5);
    buffer_indices = __builtin_shufflevector(low, high, 0, 1, 4, 5);
    offsets = __builtin_shufflevector(low, high, 2, 3, 6, 7);
  }

  // All bits are set in the lane of each long view whose length is not negative.
  TAMIS_INLINE ViewFields find_long() const {
    return __builtin_bit_cast(ViewFields,
                              __builtin_bit_cast(SignedViewFields, lengths) > int32_t{kMaxInline});
  }

  ViewFields lengths;
  ViewFields buffer_indices;
  ViewFields offsets;
};

// Whether each of 64 views is inline or within one buffer, as consecutive views mostly are.
bool are_within_buffer(const uint8_t* views, uint32_t buffer_index, int64_t buffer_size) {
  const auto size = static_cast<uint32_t>(std::clamp<int64_t>(buffer_size, 0, INT32_MAX));
  ViewFields signs = {};
  TAMIS_ROLLED
  for (uint64_t row = 0; row < 64; row += 4) {
    const TransposedViews fields(views, row);
    const ViewFields max_offsets = size - fields.lengths;
    const ViewFields faults = fields.offsets | max_offsets | (max_offsets - fields.offsets) |
                              __builtin_bit_cast(ViewFields, fields.buffer_indices != buffer_index);
    signs |= fields.lengths | (fields.find_long() & faults);
  }
  return (signs[0] | signs[1] | signs[2] | signs[3]) <= INT32_MAX;
}

// A bit for each of `count` views, 1 to 64, that is not inline. Iterating over these bits avoids
// branch mispredictions on a mix of long and short strings.
TAMIS_INLINE uint64_t find_long_views(const uint8_t* views, uint64_t count) {
  uint64_t is_long = 0;
  TAMIS_UNROLL_BY(4)
  for (uint64_t i = count; i-- > 0;) {
    is_long = 2 * is_long + (load<StringView>(views, i).length > kMaxInline ? 1 : 0);
  }
  return is_long;
}

tamis_status check_view_array(const tamis_array& views, tamis_error* error) {
  if (views.type == TAMIS_BINARY_VIEW) return check_array(views, "views", error);
  return fail(error, TAMIS_INVALID, "views.type must be TAMIS_BINARY_VIEW, got %s",
              get_type_name(views.type).text);
}

// With its type as a constant, try_load_string has no branch for other strings.
TAMIS_INLINE tamis_array copy_view_array(const tamis_array& views) {
  tamis_array copy = views;
  copy.type = TAMIS_BINARY_VIEW;
  return copy;
}

// `capacity` is the number of bytes at `out`, and `source_size` the number at string.data.
TAMIS_INLINE void copy_string(StringSpan string, uint64_t source_size, uint8_t* out,
                              uint64_t capacity) {
  // A fixed-size copy needs no call, and no branch on the string's length.
  if (string.size <= kCacheLine && std::min(source_size, capacity) >= kCacheLine) {
    std::memcpy(out, string.data, kCacheLine);
  } else {
    std::memcpy(out, string.data, string.size);
  }
}

}  // namespace

extern "C" uint64_t tamis_views_get_byte_count(const void* views, tamis_bits validity,
                                               uint64_t length) {
  const auto get_long_size = [=](uint64_t row) -> uint64_t {
    const uint32_t size = load<StringView>(views, row).length;
    return select<uint32_t>(size > kMaxInline, size, 0);
  };
  uint64_t byte_count = 0;
  TAMIS_UNROLL_BY(4)
  for (uint64_t row = 0; row < length; ++row) byte_count += get_long_size(row);
  for (uint64_t row = 0; validity.data != nullptr && row < length; row += 64) {
    const uint64_t count = std::min<uint64_t>(64, length - row);
    uint64_t nulls = read_bits(advance_bitmap(validity, row), count) ^ make_low_mask(count);
    for (; nulls != 0; nulls &= nulls - 1) {
      byte_count -= get_long_size(row + count_trailing_zeros(nulls));
    }
  }
  return byte_count;
}

extern "C" tamis_status tamis_views_check(const tamis_array* views, tamis_error* error) {
  if (const tamis_status status = check_view_array(*views, error)) return status;
  const tamis_array input = copy_view_array(*views);
  uint32_t buffer_index = 0;
  for (uint64_t row = 0; row < input.length; row += 64) {
    const uint64_t count = std::min<uint64_t>(64, input.length - row);
    const uint8_t* block = static_cast<const uint8_t*>(input.data) + row * sizeof(StringView);
    const int64_t buffer_size =
        input.buffer_count == 0 ? 0 : load<int64_t>(input.buffer_sizes, buffer_index);
    if (count == 64 && are_within_buffer(block, buffer_index, buffer_size)) continue;
    uint64_t pending = find_long_views(block, count) &
                       read_bits_or_set(advance_bitmap(input.validity, row), count);
    for (; pending != 0; pending &= pending - 1) {
      const uint64_t long_row = row + count_trailing_zeros(pending);
      if (StringSpan string; !try_load_string(input, long_row, string)) [[unlikely]] {
        return fail_string(error, *views, "views", long_row);
      }
      buffer_index = load<StringView>(input.data, long_row).buffer_index;
    }
  }
  return TAMIS_OK;
}

extern "C" void tamis_views_rebase(const void* views, uint64_t length, uint32_t first_buffer,
                                   void* out) {
  const ViewFields increment = {0, 0, first_buffer, 0};
  TAMIS_UNROLL_BY(4)
  for (uint64_t row = 0; row < length; ++row) {
    const auto view = load<ViewFields>(views, row);
    const ViewFields length_in_each_lane = __builtin_shufflevector(view, view, 0, 0, 0, 0);
    const auto is_long = __builtin_bit_cast(ViewFields, length_in_each_lane > kMaxInline);
    store(out, row, view + (is_long & increment));
  }
}

extern "C" tamis_status tamis_views_compact(const tamis_array* views, tamis_view_buffer* buffer,
                                            void* out, uint64_t* row_count, tamis_error* error) {
  set_result<uint64_t>(row_count, 0);
  if (const tamis_status status = check_view_array(*views, error)) return status;
  if (out == nullptr && views->length != 0) return fail_null(error, "out");
  if (buffer->data == nullptr && buffer->capacity != 0) return fail_null(error, "buffer.data");
  const tamis_array input = copy_view_array(*views);
  const uint64_t capacity = std::min<uint64_t>(buffer->capacity, INT32_MAX);
  if (buffer->size > capacity) {
    return fail(error, TAMIS_INVALID,
                "buffer.size (%" PRIu64 ") exceeds the usable buffer.capacity (%" PRIu64 ")",
                buffer->size, capacity);
  }
  auto* data = static_cast<uint8_t*>(buffer->data);
  const uint64_t buffer_index = buffer->index;
  uint64_t size = buffer->size;
  tamis_status status = TAMIS_OK;
  uint64_t end_row = input.length;
  for (uint64_t row = 0; row < end_row; row += 64) {
    const uint64_t count = std::min<uint64_t>(64, end_row - row);
    const uint8_t* block = static_cast<const uint8_t*>(input.data) + row * sizeof(StringView);
    uint8_t* out_block = static_cast<uint8_t*>(out) + row * sizeof(StringView);
    if (out_block != block) std::memcpy(out_block, block, count * sizeof(StringView));
    const uint64_t valid = read_bits_or_set(advance_bitmap(input.validity, row), count);
    for (uint64_t nulls = valid ^ make_low_mask(count); nulls != 0; nulls &= nulls - 1) {
      store(out_block, count_trailing_zeros(nulls), StringView{});
    }
    uint64_t pending = find_long_views(block, count) & valid;
    for (; pending != 0; pending &= pending - 1) {
      const uint64_t i = count_trailing_zeros(pending);
      StringSpan string;
      const bool is_valid = try_load_string(input, row + i, string);
      if (!is_valid || string.size > capacity - size) [[unlikely]] {
        end_row = row + i;
        if (!is_valid) status = fail_string(error, *views, "views", end_row);
        break;
      }
      const auto view = load<StringView>(block, i);
      copy_string(string, load<uint64_t>(input.buffer_sizes, view.buffer_index) - view.offset,
                  data + size, capacity - size);
      store(out_block, 2 * i + 1, buffer_index | size << 32);
      size += string.size;
    }
  }
  buffer->size = size;
  set_result(row_count, end_row);
  return status;
}

}  // namespace tamis::compress
