#pragma once

#include <cstdint>

#include "kernels/compress/arguments.h"
#include "kernels/cpu/dispatch.h"

namespace tamis::compress {

// Bitmaps are not NULL, except for a mask's validity.
struct BitFunctionTable {
  uint64_t (*compress_word)(uint64_t value, uint64_t mask);
  uint64_t (*expand_word)(uint64_t value, uint64_t mask);
  // Returns the number of selected rows, and writes at most `capacity` of them.
  uint64_t (*compress)(tamis_bits values, const tamis_mask& mask, uint64_t length,
                       tamis_mutable_bits out, uint64_t capacity);
  // `mask` has exactly `selected_count` bits set.
  void (*expand)(tamis_bits values, uint64_t selected_count, tamis_bits mask, uint64_t length,
                 tamis_mutable_bits out);
};

struct StringFunctionTable {
  StringResult (*measure)(const StringArguments& arguments);
  // Stops with needs_validation at a run of rows that is out of bounds or exceeds the capacity.
  StringResult (*compress)(const StringArguments& arguments, const StringOutput& out);
};

struct ValueFunctionTable {
  // Returns the end of the output. `selected_count` may be kUncounted, if the output holds `length`
  // rows.
  uint8_t* (*compress)(const uint8_t* values, const CompressArguments& arguments);
  void (*expand)(const uint8_t* values, const CompressArguments& arguments);
  void (*write_row_indices)(uint64_t base, const CompressArguments& arguments);
  // Writes the first runs of `mask`, plus `base`, up to `capacity`, which is not 0.
  RunsResult (*write_runs)(const tamis_mask& mask, uint64_t length, uint64_t base, tamis_range* out,
                           uint64_t capacity);
  // `selection` has ranges.
  void (*copy_ranges)(const uint8_t* values, uint64_t width, const tamis_selection& selection,
                      uint8_t* out);
  const StringFunctionTable* strings;  // Shared by variants: wider vectors gain little.
};

extern const StringFunctionTable kPortableStrings, kAvx2Strings, kNeonStrings;
extern const BitFunctionTable kPortableBits, kSse4Bits, kAvx2Bits, kAvx2PextBits, kAvx512Bits,
    kNeonBits, kSve2BitPermBits;
extern const ValueFunctionTable kPortableValues, kSse4Values, kAvx2Values, kAvx512Vbmi2Values,
    kNeonValues, kSveValues;

inline constexpr cpu::Variant<BitFunctionTable> kBitVariants[] = {
#ifdef TAMIS_X86
    {"avx512", cpu::kAvx512 | cpu::kPext, cpu::kFastPext, &kAvx512Bits},
    {"avx2_pext", cpu::kPext, cpu::kFastPext, &kAvx2PextBits},
    {"avx2", cpu::kAvx2, 0, &kAvx2Bits},
    {"sse4", cpu::kSse4, 0, &kSse4Bits},
#endif
#ifdef TAMIS_SVE
    {"sve2_bitperm", cpu::kBitPerm, 0, &kSve2BitPermBits},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeonBits},
#endif
    {"portable", 0, 0, &kPortableBits},
};

inline constexpr cpu::Variant<ValueFunctionTable> kValueVariants[] = {
#ifdef TAMIS_X86
    {"avx512_vbmi2", cpu::kVbmi2, 0, &kAvx512Vbmi2Values},
    {"avx2", cpu::kAvx2, 0, &kAvx2Values},
    {"sse4", cpu::kSse4, 0, &kSse4Values},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, cpu::kWideSve, &kSveValues},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeonValues},
#endif
    {"portable", 0, 0, &kPortableValues},
};

constexpr void visit_variant_tables(auto&& visit) {
  visit("compress_bits", kBitVariants);
  visit("compress_values", kValueVariants);
}

}  // namespace tamis::compress
