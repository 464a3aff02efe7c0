// Converts codes to digits, and digits to positions.
#ifndef TAMIS_KEY_TABLE_DIGITS_INL_H
#define TAMIS_KEY_TABLE_DIGITS_INL_H

#include "kernels/key_table/operations-inl.h"
#include "kernels/key_table/variants.h"

TAMIS_BEGIN_ISA(key_table)

using CodeVector = Vector<uint32_t, kCodeChunkCount>;

// These two load 16 bytes of a row, in which the code starts at chunk kFirstChunk. start_rows gives
// each of kSlotLanes rows a nonzero lane if its offsets show that it has another length.
template <uint32_t kFirst>
struct StridedCodes {
  static constexpr uint32_t kFirstChunk = kFirst;

  const uint8_t* data;
  uint64_t stride;

  TAMIS_INLINE static SlotVector start_rows(uint64_t /*first_row*/) { return SlotVector{}; }

  TAMIS_INLINE CodeVector load_row(uint64_t first_row, uint64_t lane) const {
    const uint8_t* code = hide_value(data + first_row * stride) + lane * stride;
    if (lane % 4 == 0) prefetch_next_block(code, 0, stride);
    return load_vector<CodeVector>(code);
  }
};

template <class Offset>
struct OffsetCodes {
  static constexpr uint32_t kFirstChunk = 0;

  const uint8_t* offsets;
  const uint8_t* bytes;
  uint32_t length;

  TAMIS_INLINE SlotVector load_low_halves(const uint8_t* from) const {
    if constexpr (sizeof(Offset) == sizeof(uint32_t)) return load_vector<SlotVector>(from);
    return extract_lanes<0, 2>(load_vector<SlotVector>(from),
                               load_vector<SlotVector>(from + sizeof(SlotVector)));
  }

  TAMIS_INLINE SlotVector start_rows(uint64_t first_row) const {
    // The barrier keeps the compiler from extracting the scalar offsets from these vectors.
    const uint8_t* from = hide_value(offsets + first_row * sizeof(Offset));
    prefetch_next_block(from, kBlockRows, sizeof(Offset));
    return load_low_halves(from + sizeof(Offset)) - load_low_halves(from) - length;
  }

  TAMIS_INLINE CodeVector load_row(uint64_t first_row, uint64_t lane) const {
    const uint8_t* code = bytes + load<Offset>(offsets, first_row + lane);
    if (lane % 4 == 0) prefetch_next_block(code, 0, length);
    return load_vector<CodeVector>(code);
  }
};

// Row `lane`, and in a wider vector also row lane + 4.
template <class Codes>
TAMIS_INLINE auto load_code_rows(const Codes& codes, uint64_t first_row, uint64_t lane) {
  if constexpr (kSlotLanes == kCodeChunkCount) {
    return codes.load_row(first_row, lane);
  } else {
    return __builtin_shufflevector(codes.load_row(first_row, lane),
                                   codes.load_row(first_row, lane + 4), 0, 1, 2, 3, 4, 5, 6, 7);
  }
}

// In each 16 bytes, alternates groups of kWidth lanes from half kHalf of `a` and of `b`.
template <size_t kWidth, size_t kHalf, size_t... kLane>
TAMIS_INLINE SlotVector interleave_lanes(SlotVector a, SlotVector b,
                                         std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b,
                                 (kLane / kWidth % 2 * kSlotLanes + kLane / 4 * 4 + 2 * kHalf +
                                  (kWidth == 1 ? kLane / 2 : kLane) % 2)...);
}

template <size_t kWidth, size_t kHalf>
TAMIS_INLINE SlotVector interleave_lanes(SlotVector a, SlotVector b) {
  return interleave_lanes<kWidth, kHalf>(a, b, std::make_index_sequence<kSlotLanes>{});
}

// Lane i of the result is chunk kChunk of row i.
template <size_t kChunk>
TAMIS_INLINE SlotVector extract_chunk(const SlotVector (&rows)[4]) {
  return interleave_lanes<2, kChunk % 2>(interleave_lanes<1, kChunk / 2>(rows[0], rows[1]),
                                         interleave_lanes<1, kChunk / 2>(rows[2], rows[3]));
}

// A CodeChunk in each lane.
struct ChunkVectors {
  SlotBytes min_bytes;
  SlotBytes byte_ranges;
  SlotVector byte_weights;
  SlotVector pair_weights;
  SlotVector weight;
};

// Adds the chunks from kChunk on to `numbers`, and makes `excess` nonzero if a byte is out of
// range.
template <Operations Ops, size_t kChunk, size_t kFirstChunk>
TAMIS_INLINE void add_chunks(const ChunkVectors* chunks, uint32_t length,
                             const SlotVector (&rows)[4], SlotVector& numbers, SlotVector& excess) {
  const ChunkVectors& chunk = chunks[kChunk - kFirstChunk];
  const SlotBytes bytes = as<SlotBytes>(extract_chunk<kChunk>(rows)) - chunk.min_bytes;
  excess |= as<SlotVector>(get_maximum(bytes, chunk.byte_ranges) - chunk.byte_ranges);
  const SlotVector sums =
      Ops::sum_weighted_bytes(as<SlotVector>(bytes), chunk.byte_weights, chunk.pair_weights);
  if constexpr (kChunk + 1 < kCodeChunkCount) {
    if (length > 4 * (kChunk + 1 - kFirstChunk)) {
      numbers += sums * chunk.weight;
      return add_chunks<Ops, kChunk + 1, kFirstChunk>(chunks, length, rows, numbers, excess);
    }
  }
  numbers += sums;
}

template <Operations Ops, class Codes>
TAMIS_INLINE void compute_code_digits_of(const DigitMapping& mapping, const ChunkVectors* chunks,
                                         const Codes codes, uint64_t count, uint32_t* digits) {
  const uint32_t length = mapping.code_length;
  const SlotVector value_count = SlotVector{} + mapping.value_count;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; i += kSlotLanes) {
    SlotVector excess = codes.start_rows(i);
    const SlotVector rows[] = {load_code_rows(codes, i, 0), load_code_rows(codes, i, 1),
                               load_code_rows(codes, i, 2), load_code_rows(codes, i, 3)};
    if constexpr (Codes::kFirstChunk != 0) excess |= extract_chunk<0>(rows) ^ length;
    SlotVector numbers{};
    add_chunks<Ops, Codes::kFirstChunk, Codes::kFirstChunk>(chunks, length, rows, numbers, excess);
    store_vector(digits + i, get_minimum(numbers | as<SlotVector>(excess != 0), value_count) + 1);
  }
}

template <Operations Ops>
void compute_code_digits(const DigitMapping& mapping, const CodeSource& source, uint64_t count,
                         uint32_t* digits) {
  ChunkVectors chunks[kCodeChunkCount];
  TAMIS_ROLLED
  for (uint64_t c = 0; c < kCodeChunkCount; ++c) {
    const CodeChunk& chunk = mapping.chunks[c];
    chunks[c] = {as<SlotBytes>(SlotVector{} + load<uint32_t>(chunk.min_bytes)),
                 as<SlotBytes>(SlotVector{} + load<uint32_t>(chunk.byte_ranges)),
                 SlotVector{} + load<uint32_t>(chunk.byte_weights),
                 SlotVector{} + load<uint32_t>(chunk.pair_weights), SlotVector{} + chunk.weight};
  }
  const auto* data = static_cast<const uint8_t*>(source.data);
  const uint32_t length = mapping.code_length;
  if (source.type == TAMIS_BINARY_VIEW) {
    const StridedCodes<1> codes{data, sizeof(StringView)};
    compute_code_digits_of<Ops>(mapping, chunks, codes, count, digits);
  } else if (source.has_same_lengths) {
    const StridedCodes<0> codes{source.bytes, length};
    compute_code_digits_of<Ops>(mapping, chunks, codes, count, digits);
  } else if (source.type == TAMIS_BINARY) {
    const OffsetCodes<uint32_t> codes{data, source.bytes, length};
    compute_code_digits_of<Ops>(mapping, chunks, codes, count, digits);
  } else {
    const OffsetCodes<uint64_t> codes{data, source.bytes, length};
    compute_code_digits_of<Ops>(mapping, chunks, codes, count, digits);
  }
}

inline void append_digits(const uint32_t* digits, uint32_t radix, uint32_t limit, uint64_t count,
                          uint32_t* positions) {
  // A product by one lane is several times slower on A64FX.
  const U32Vector radixes = hide_vector(splat(radix));
  TAMIS_ROLLED
  for (uint64_t first = 0; first < count; first = advance_short_loop(first)) {
    U32Vector vectors[kShortLoopRows / kU32Lanes];
    TAMIS_UNROLL
    for (uint64_t lane = 0; lane < kShortLoopRows; lane += kU32Lanes) {
      const auto digit = load_vector<U32Vector>(digits + first + lane);
      const U32Vector position = load_vector<U32Vector>(positions + first + lane) * radixes + digit;
      vectors[lane / kU32Lanes] =
          get_minimum(position | as<U32Vector>(digit == radixes), splat(limit));
    }
    store_vectors(positions + first, vectors);
  }
}

TAMIS_END_ISA

#endif
