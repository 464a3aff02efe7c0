#define TAMIS_ISA sve

#include "kernels/compress/variants.h"

#ifdef TAMIS_SVE
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/values-inl.h"

TAMIS_BEGIN_ISA(compress)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

// COMPACT moves lanes of 32 or 64 bits. Narrower rows are widened as they load, and a row of 16
// bytes is two lanes with the same bit of the mask.
template <size_t kWidth>
void compact_narrow_rows(const uint8_t* rows, uint64_t word, uint8_t* out) {
  const svbool_t all = svptrue_b32();
  // Lanes past the 32nd get no bit, and so stay inactive.
  const svuint32_t lane_bits = svlsl_u32_x(all, svdup_u32(1), svindex_u32(0, 1));
  const uint64_t rows_per_vector = std::min<uint64_t>(svcntw(), 32);
  for (uint64_t row = 0; row < 64; row += rows_per_vector) {
    const svbool_t selected =
        svcmpne_n_u32(all, svand_n_u32_x(all, lane_bits, static_cast<uint32_t>(word >> row)), 0);
    const uint64_t count = svcntp_b32(all, selected);
    const svbool_t stored = svwhilelt_b32(uint64_t{0}, count);
    if constexpr (kWidth == 1) {
      svst1b_u32(stored, out, svcompact_u32(selected, svld1ub_u32(selected, rows + row)));
    } else if constexpr (kWidth == 2) {
      const svuint32_t lanes = svld1uh_u32(selected, reinterpret_cast<const uint16_t*>(rows) + row);
      svst1h_u32(stored, reinterpret_cast<uint16_t*>(out), svcompact_u32(selected, lanes));
    } else {
      const svuint32_t lanes = svld1_u32(selected, reinterpret_cast<const uint32_t*>(rows) + row);
      svst1_u32(stored, reinterpret_cast<uint32_t*>(out), svcompact_u32(selected, lanes));
    }
    out += count * kWidth;
  }
}

template <size_t kWidth>
void compact_wide_rows(const uint8_t* rows, uint64_t word, uint8_t* out) {
  constexpr uint64_t kLanesPerRow = kWidth / 8;
  const svbool_t all = svptrue_b64();
  const svuint64_t lane_bits =
      svlsl_u64_x(all, svdup_u64(1), svlsr_n_u64_x(all, svindex_u64(0, 1), kLanesPerRow - 1));
  for (uint64_t row = 0; row < 64; row += svcntd() / kLanesPerRow) {
    const svbool_t selected = svcmpne_n_u64(all, svand_n_u64_x(all, lane_bits, word >> row), 0);
    const uint64_t count = svcntp_b64(all, selected);
    const svuint64_t lanes =
        svld1_u64(selected, reinterpret_cast<const uint64_t*>(rows + row * kWidth));
    svst1_u64(svwhilelt_b64(uint64_t{0}, count), reinterpret_cast<uint64_t*>(out),
              svcompact_u64(selected, lanes));
    out += count * 8;
  }
}

TAMIS_END_TARGET

// A DenseCompressor.
struct CompactCompressor {
  template <size_t kWidth>
  static constexpr uint64_t kMinSelected = kWidth <= 4 ? 12 : 24;

  template <size_t kWidth>
  TAMIS_INLINE static uint8_t* compress_rows(const uint8_t* rows, const uint8_t* mask_word,
                                             uint8_t* out) {
    const auto word = load<uint64_t>(mask_word);
    if constexpr (kWidth <= 4) {
      compact_narrow_rows<kWidth>(rows, word, out);
    } else {
      compact_wide_rows<kWidth>(rows, word, out);
    }
    return out + popcount(word) * kWidth;
  }
};

TAMIS_END_ISA

namespace tamis::compress {
constinit const ValueFunctionTable kSveValues{
    sve::compress_values<sve::ShufflePermuter, sve::CompactCompressor>,
    cpu::delegate_to<kNeonValues, &ValueFunctionTable::expand>,
    cpu::delegate_to<kNeonValues, &ValueFunctionTable::write_row_indices>,
    cpu::delegate_to<kNeonValues, &ValueFunctionTable::write_runs>,
    cpu::delegate_to<kNeonValues, &ValueFunctionTable::copy_ranges>,
    &kNeonStrings};
}  // namespace tamis::compress
#endif
