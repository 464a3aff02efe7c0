#pragma once

#include <array>
#include <cstdint>

#include "kernels/base/api.h"
#include "kernels/cpu/dispatch.h"

namespace tamis::compare {

// What a loop computes for each row, from its elements x and y and the Constants.
enum Test : uint8_t {
  // Integers: x - first > second, unsigned. Of 128 bits: x < first or x > second, signed.
  kOutsideRange,
  // Floats: the magnitude bits exceed `first` if the sign is clear, or `second` if it is set.
  kOutsideMagnitudes,
  // The commonest intervals, at one instruction for each vector. Integers are signed.
  kEqualScalar,              // x == first
  kLessScalar,               // x < first
  kFloatLessEqualScalar,     // x <= first
  kFloatGreaterEqualScalar,  // x >= first
  kEqual,
  kGreater,  // (x ^ first) > (y ^ first), signed. 128-bit integers ignore `first`.
  kTotalOrderGreater,
  kFloatEqual,
  kFloatGreater,
  kFloatGreaterEqual,
  kSmallLookup,  // Bit x of the 64 bytes at `right`.
  kLargeLookup,  // Bit x + second of `right`, whose last 4 bytes are at offset `first`.
  // Offsets: the string's length is `first`, or that of y. These read one more element.
  kLengthEqualScalar,
  kLengthEqual,
  // String keys, which keys-inl.h describes. The scalar's is `first`. A tie gives false.
  kKeyEqualScalar,
  kKeyEqual,
  kKeyGreaterScalar,
  kKeyGreater,
  // x > y if `first` is kAllSet, or x == y if `accepts_equal`. y is XORed with `second`.
  kBooleanOrder,
  kTestCount
};

struct Constants {
  Uint128 first;
  Uint128 second;
  uint64_t inversion;  // 0, or kAllSet to negate the test. The loops of strings ignore it.
  bool accepts_equal;  // Makes a test of the order of strings or booleans true for equal values.
  uint8_t* ties;       // Receives the selected rows that their keys do not decide.
};

// Writes `selection` AND the test, for `word_count` groups of 64 rows. `out` may be `selection`.
using Loop = void (*)(const Constants& constants, const uint8_t* left, const uint8_t* right,
                      uint64_t word_count, const uint8_t* selection, uint8_t* out);

inline constexpr size_t kWidthCount = 5;  // Elements have 1, 2, 4, 8 or 16 bytes.

// Whole strings are compared in chunks of this many bytes. The first may pass a string's end.
inline constexpr uint64_t kChunkSize = 32;

// The strings of 64 rows. A chunk is readable at each address. Sizes are less than INT32_MAX, at
// which that of a scalar saturates.
struct StringSpans {
  alignas(kCacheLine) const uint8_t* addresses[64];
  uint32_t sizes[64];
};

// An array of strings or of fixed-size binary.
struct StringColumn {
  // Whether StringSpans can hold every string in that range of `bytes`.
  TAMIS_INLINE bool has_range(uint64_t begin, uint64_t end) const {
    return begin <= end && end < end_limit && end - begin < INT32_MAX;
  }

  const tamis_array* values;
  const uint8_t* bytes;  // values->bytes if it has offsets, or else values->data; or a copy.
  uint64_t end_limit;    // A chunk is readable at each lower offset of `bytes`.
};

// An order is negative, 0 or positive, as for memcmp. It is accepted if low < order <= high.
struct OrderRange {
  int32_t low;
  int32_t high;
};

// Which inputs and output of an AND are negated.
enum Negation : uint8_t {
  kAnd = 0,
  kNegateFirst = 1,
  kNegateSecond = 2,
  kNegateResult = 4,
  kAndNot = kNegateSecond,
  kOr = kNegateFirst | kNegateSecond | kNegateResult,
  kOrNot = kNegateFirst | kNegateResult
};

struct NullableWords {
  const uint8_t* bits;
  const uint8_t* validity;
};

struct DensitySample {
  uint64_t word_count;
  uint64_t set_bit_count;
  uint64_t nonzero_word_count;
};

struct FunctionTable {
  // By test and by the base-2 logarithm of the width; NULL for a width that the test never has.
  std::array<std::array<Loop, kWidthCount>, kTestCount> loops;
  uint64_t max_small_lookup_length;  // The entries that kSmallLookup can address.
  // The outputs of these two may be inputs.
  void (*and_words)(Negation negation, const uint8_t* a, const uint8_t* b, uint64_t word_count,
                    uint8_t* out);
  void (*and_nullable_words)(Negation negation, const NullableWords& a, const NullableWords& b,
                             uint64_t word_count, uint8_t* out, uint8_t* out_validity);
  DensitySample (*sample_density)(const uint8_t* words, uint64_t word_count);
  // Fills `spans` for 64 rows, or returns false. `selection` is not 0. The function may be NULL.
  bool (*try_locate_strings)(const StringColumn* column, uint64_t first_row, uint64_t selection,
                             StringSpans* spans);
  // Returns the selected rows whose order is in `orders`. It reads only their strings.
  uint64_t (*compare_strings)(const StringSpans* left, const StringSpans* right, OrderRange orders,
                              uint64_t selection);
};

extern const FunctionTable kPortable, kAvx2, kAvx512, kNeon, kSve;

inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx512", cpu::kAvx512, 0, &kAvx512},    {"avx2", cpu::kAvx2, 0, &kAvx2},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, cpu::kWideSve, &kSve},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeon},
#endif
    {"portable", 0, 0, &kPortable},
};

constexpr void visit_variant_tables(auto&& visit) { visit("compare", kVariants); }

}  // namespace tamis::compare
