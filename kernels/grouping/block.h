// The dimensions of the blocks that aggregates receive, and the masks of their rows.
#pragma once

#include <cstdint>

#include "kernels/base/bits.h"

namespace tamis::grouping {

#ifdef __aarch64__
// It has conditional comparisons, a select for floats, and the registers for kLanes indices.
inline constexpr bool kIsAArch64 = true;
#else
inline constexpr bool kIsAArch64 = false;
#endif

// These are the same on every ISA, so that an aggregate's order of operations can be.
inline constexpr uint64_t kBlockRows = 1024;
inline constexpr uint64_t kLanes = 8;
inline constexpr uint32_t kMaxLowCardinality = 32;

// A slot is the index of an accumulator. Null rows are redirected to dummy accumulators after the
// last group, to avoid a branch. There are several so that consecutive nulls form no dependency
// chain.
inline constexpr uint32_t kNullSlotCount = 8;

// The size of the Widened type of `type`. That of a float16 is a double.
constexpr uint64_t get_widened_width(tamis_type type) {
  if (type == TAMIS_DECIMAL256) return 32;
  return type == TAMIS_DECIMAL128 ? 16 : 8;
}

// The next block's unconverted ids. An aggregate's loop has the time to prefetch them.
struct NextIds {
  uintptr_t address;
  uint64_t width;

  TAMIS_INLINE void prefetch_row(uint64_t row) const { prefetch(address + row * width); }
};

// The rows of a block whose ids span at most kMaxLowCardinality groups. Null rows have the slot
// first_group + kMaxLowCardinality.
struct LowCardinalityBlock {
  const void* slots;
  uint64_t row_count;
  uint32_t first_group;
  uint32_t group_count;
  NextIds next_ids;
};

// The intersection of some bitmaps, over up to kBlockRows rows.
class BlockMask {
 public:
  BlockMask() = default;
  BlockMask(const BlockMask&) = delete;
  BlockMask& operator=(const BlockMask&) = delete;

  // Null if no bitmap was present, which selects every row. A zero word follows the last row's.
  [[nodiscard]] const uint64_t* get_words() const { return words_; }
  [[nodiscard]] tamis_bits get_bits() const {
    return {reinterpret_cast<const uint8_t*>(get_words()), 0};
  }

  void reset() { words_ = nullptr; }

  // Refers to the words of `other` until the next intersection.
  void reset_to(const BlockMask& other) { words_ = other.words_; }

  // Intersects with `row_count` consecutive bits, from bit `first_row`.
  void intersect(tamis_bits bits, uint64_t first_row, uint64_t row_count) {
    if (bits.data != nullptr) intersect_range(advance_bitmap(bits, first_row), row_count);
  }

  // Intersects with the bits at `row_indices`.
  void intersect_at(tamis_bits bits, const uint64_t* row_indices, uint64_t row_count) {
    if (bits.data != nullptr) intersect_gathered(bits, row_indices, row_count);
  }

  // Copies values of 8 or 16 bytes, with zeros for the rows that are not selected. `out` may be
  // `values`. The mask must be present.
  void zero_unselected(const void* values, uint64_t width, uint64_t row_count, void* out) const;

 private:
  void intersect_range(tamis_bits bits, uint64_t row_count);
  void intersect_gathered(tamis_bits bits, const uint64_t* row_indices, uint64_t row_count);

  const uint64_t* words_ = nullptr;
  uint64_t storage_[kBlockRows / 64 + 1];
};

}  // namespace tamis::grouping
