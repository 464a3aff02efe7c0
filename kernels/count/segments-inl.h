// Counts segments by three methods: short ones a vector at a time, long ones as bit ranges, and the
// rest as differences of ranks. The rank of an offset is the number of set bits before it.
#ifndef TAMIS_COUNT_SEGMENTS_INL_H
#define TAMIS_COUNT_SEGMENTS_INL_H

#include <algorithm>
#include <concepts>
#include <utility>

#include "kernels/count/ranges-inl.h"
#include "kernels/count/sources.h"
#include "kernels/count/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(count)

// Whether the ISA can permute the lanes of a V. Those that can also shift them by variable counts.
template <class V>
concept Permutable = requires(V lanes) { permute(lanes, lanes); };

template <size_t kDistance = 1, class V>
TAMIS_INLINE V compute_prefix_sums(V lanes) {
  if constexpr (kDistance == kU32Lanes) {
    return lanes;
  } else {
    return compute_prefix_sums<2 * kDistance>(lanes +
                                              extract_lanes<kU32Lanes - kDistance, 1>(V{}, lanes));
  }
}

// Counts one segment for each 32-bit lane. Segments of up to 30 bits all lie within one vector of
// the bitmap, so a permutation gathers them. Returns false, and writes nothing, if a segment is
// longer or its offsets decrease.
template <Permutable Lanes, class Offset>
TAMIS_INLINE bool count_short_segments(tamis_bits bits, const uint8_t* offsets, bool is_cumulative,
                                       uint8_t* out, Offset& total) {
  using Offsets = Vector<Offset>;
  auto begins = load_vector<Lanes>(offsets);
  const Offsets spans = load_vector<Offsets>(offsets + sizeof(Offset)) - as<Offsets>(begins);
  Lanes sizes = as<Lanes>(spans);
  Offsets excess = spans | (spans + 1);
  if constexpr (sizeof(Offset) == 8) {
    const U64Vector more_begins = load_vector(offsets + kBytes);
    const U64Vector more_spans = load_vector(offsets + kBytes + 8) - more_begins;
    excess |= more_spans | (more_spans + 1);
    begins = extract_lanes<0, 2>(begins, as<Lanes>(more_begins));
    sizes = extract_lanes<0, 2>(sizes, as<Lanes>(more_spans));
  }
  if (any_set(as<U64Vector>(excess >> 5))) return false;

  const uint64_t first = load<Offset>(offsets);
  const uint64_t position = bits.offset + first;
  const auto window = load_vector<Lanes>(bits.data + position / 8);
  const Lanes starts = begins - static_cast<uint32_t>(first - position % 8);
  const Lanes low = permute(window, starts / 32) >> starts % 32;
  const Lanes high = permute(window, starts / 32 + 1) << 1 << ~starts % 32;
  Lanes counts = popcount_u32((low | high) & ~(~Lanes{} << sizes));
  if (is_cumulative) counts = compute_prefix_sums(counts);

  const Offset base = is_cumulative ? total : 0;
  if constexpr (sizeof(Offset) == 8) {
    const Vector<uint64_t, kU32Lanes> wide =
        __builtin_convertvector(counts, Vector<uint64_t, kU32Lanes>) + base;
    std::memcpy(out, &wide, sizeof wide);
  } else {
    store_vector(out, counts + base);
  }
  total = base + counts[kU32Lanes - 1];
  return true;
}

template <ByteCounter Counter, std::unsigned_integral Offset>
class SegmentCounter {
 public:
  TAMIS_INLINE explicit SegmentCounter(const SegmentArguments& arguments) : arguments_(arguments) {}

  TAMIS_INLINE uint64_t count_all() {
    TAMIS_ROLLED
    while (index_ < arguments_.segment_count) {
      if (arguments_.bits.data != nullptr) {
        count_by_vectors();
        if (index_ == arguments_.segment_count || count_by_ranks()) continue;
      }
      const uint64_t begin = get_offset(index_);
      const uint64_t end = get_offset(index_ + 1);
      if (end < begin || end > arguments_.max_offset) break;
      const bool is_all_set = begin == end || arguments_.bits.data == nullptr;
      write_count(is_all_set
                      ? end - begin
                      : count_bits<Counter>(advance_bitmap(arguments_.bits, begin), end - begin));
    }
    return index_;
  }

 private:
  static constexpr uint64_t kMaxRankedWords = 256;
  static constexpr uint64_t kLongSegmentBits = 1024;

  TAMIS_INLINE uint64_t get_offset(uint64_t index) const {
    return load<Offset>(arguments_.offsets, index);
  }

  TAMIS_INLINE void write_count(uint64_t set_bits) {
    total_ = static_cast<Offset>((total_ & carry_mask_) + set_bits);
    store(arguments_.out, index_++, total_);
  }

  template <class Lanes = U32Vector>
  TAMIS_INLINE void count_by_vectors() {
    if constexpr (Permutable<Lanes>) {
      if (arguments_.max_offset < 8 * kBytes) return;
      TAMIS_ROLLED
      while (index_ + kU32Lanes <= arguments_.segment_count &&
             get_offset(index_) <= arguments_.max_offset - 8 * kBytes &&
             count_short_segments<Lanes>(
                 arguments_.bits, arguments_.offsets + index_ * sizeof(Offset),
                 arguments_.is_cumulative, arguments_.out + index_ * sizeof(Offset), total_)) {
        index_ += kU32Lanes;
      }
    }
  }

  // Counts the segments that end within the next kMaxRankedWords. Returns false if there are none.
  TAMIS_INLINE bool count_by_ranks() {
    const uint64_t first = get_offset(index_);
    if (first > arguments_.max_offset || get_offset(index_ + 1) - first >= kLongSegmentBits)
      return false;
    const uint64_t shift = (arguments_.bits.offset + first) % 8;
    // Rank only the words of the next 256 segments: those after them may suit count_by_vectors.
    const uint64_t span = get_offset(std::min(arguments_.segment_count, index_ + 256)) - first;
    const uint64_t word_count =
        std::min({kMaxRankedWords, (shift + arguments_.max_offset - first) / 64, span / 64 + 2});
    if (word_count == 0) return false;
    const uint8_t* data = arguments_.bits.data + (arguments_.bits.offset + first) / 8;
    uint32_t ranks[kMaxRankedWords];  // At the end of each word.
    uint64_t rank = 0;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < word_count; ++i)
      ranks[i] = static_cast<uint32_t>(rank += popcount(load<uint64_t>(data, i)));

    const uint64_t first_index = index_;
    const uint64_t ranked_bits = 64 * word_count;
    uint64_t position = shift;
    rank = ranks[0] - popcount(load<uint64_t>(data) >> shift);
    TAMIS_ROLLED
    while (index_ < arguments_.segment_count) {
      const uint64_t end = get_offset(index_ + 1) - first + shift;
      if (end < position || end >= ranked_bits) break;
      position = end;
      const uint64_t previous_rank = std::exchange(
          rank, ranks[end / 64] - popcount(load<uint64_t>(data, end / 64) >> end % 64));
      write_count(rank - previous_rank);
    }
    return index_ != first_index;
  }

  const SegmentArguments arguments_;
  const Offset carry_mask_ = arguments_.is_cumulative ? ~Offset{0} : 0;
  Offset total_ = 0;
  uint64_t index_ = 0;  // Of the next segment.
};

template <ByteCounter Counter>
uint64_t count_segments(const SegmentArguments& arguments) {
  return arguments.offset_width == 4 ? SegmentCounter<Counter, uint32_t>(arguments).count_all()
                                     : SegmentCounter<Counter, uint64_t>(arguments).count_all();
}

TAMIS_END_ISA
#endif  // TAMIS_COUNT_SEGMENTS_INL_H
