// The loops that are one gather a row.
#define TAMIS_ISA sve

#include "kernels/key_table/variants.h"

#ifdef TAMIS_SVE
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(key_table)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

template <bool kHasEmittedKeys>
TAMIS_INLINE svuint32_t gather_vector(svbool_t active, const uint32_t* slots, uint32_t first_id,
                                      const uint32_t* positions) {
  const svuint32_t found = svld1_gather_index(active, slots, svld1_u32(active, positions));
  return kHasEmittedKeys ? svsub_n_u32_x(active, found, first_id) : found;
}

// These two return whether any id is out of range.
template <bool kHasEmittedKeys>
bool gather_ids(const uint32_t* slots, uint32_t first_id, uint32_t id_count,
                const uint32_t* positions, uint64_t count, uint32_t* ids) {
  svuint32_t max_ids = svdup_u32(0);
  const svbool_t all = svptrue_b32();
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i + 2 * svcntw() <= count; i += 2 * svcntw()) {
    const svuint32_t first = gather_vector<kHasEmittedKeys>(all, slots, first_id, positions + i);
    const svuint32_t second =
        gather_vector<kHasEmittedKeys>(all, slots, first_id, positions + i + svcntw());
    svst1_u32(all, ids + i, first);
    svst1_u32(all, ids + i + svcntw(), second);
    max_ids = svmax_u32_x(all, max_ids, svmax_u32_x(all, first, second));
  }
  TAMIS_ROLLED
  for (; i < count; i += svcntw()) {
    const svbool_t active = svwhilelt_b32(i, count);
    const svuint32_t found = gather_vector<kHasEmittedKeys>(active, slots, first_id, positions + i);
    svst1_u32(active, ids + i, found);
    max_ids = svmax_u32_m(active, max_ids, found);
  }
  return svmaxv_u32(all, max_ids) >= id_count;
}

bool clear_mismatched_ids(const uint64_t* keys, const uint64_t* words, uint64_t word_count,
                          uint64_t count, uint32_t* ids) {
  svuint64_t all_differences = svdup_u64(0);
  for (uint64_t i = 0; i < count; i += svcntd()) {
    const svbool_t active = svwhilelt_b64(i, count);
    const svuint64_t indices = svmul_n_u64_x(active, svld1uw_u64(active, ids + i), word_count);
    svuint64_t differences = svdup_u64(0);
    TAMIS_ROLLED
    for (uint64_t w = 0; w < word_count; ++w) {
      const svuint64_t stored = svld1_gather_index(active, keys + w, indices);
      differences =
          svorr_u64_m(active, differences,
                      sveor_u64_x(active, stored, svld1_u64(active, words + w * kBlockRows + i)));
    }
    svst1w_u64(svcmpne_n_u64(active, differences, 0), ids + i, svdup_u64(TAMIS_NO_GROUP));
    all_differences = svorr_u64_m(active, all_differences, differences);
  }
  return svorv_u64(svptrue_b64(), all_differences) != 0;
}

TAMIS_END_TARGET

void update_pending(bool has_miss, uint32_t id_count, Probe& probe) {
  if (has_miss) {
    keep_misses_with_neon(id_count, probe);
  } else {
    probe.pending = {};
  }
}

void find_direct(const DirectIndex& index, Probe& probe) {
  const uint32_t id_count = index.ids.get_count();
  const auto gather = index.ids.first != 0 ? gather_ids<true> : gather_ids<false>;
  update_pending(
      gather(index.slots, index.ids.first, id_count, probe.hashes, probe.row_count, probe.ids),
      id_count, probe);
}

void verify_words(const WordStore& store, const uint64_t* words, Probe& probe) {
  const uint64_t* keys = store.keys + store.index.ids.first * store.word_count;
  update_pending(clear_mismatched_ids(keys, words, store.word_count, probe.row_count, probe.ids),
                 store.index.ids.get_count(), probe);
}

TAMIS_END_ISA

namespace tamis::key_table {
constinit const FunctionTable kSve{
    .find_length_range = cpu::delegate_to<kNeon, &FunctionTable::find_length_range>,
    .load_strided_lanes = cpu::delegate_to<kNeon, &FunctionTable::load_strided_lanes>,
    .load_offset_lanes = cpu::delegate_to<kNeon, &FunctionTable::load_offset_lanes>,
    .load_view_lanes = cpu::delegate_to<kNeon, &FunctionTable::load_view_lanes>,
    .load_span_lanes = cpu::delegate_to<kNeon, &FunctionTable::load_span_lanes>,
    .canonicalize_floats = cpu::delegate_to<kNeon, &FunctionTable::canonicalize_floats>,
    .expand_bits = cpu::delegate_to<kNeon, &FunctionTable::expand_bits>,
    .pack_field = cpu::delegate_to<kNeon, &FunctionTable::pack_field>,
    .unpack_field = cpu::delegate_to<kNeon, &FunctionTable::unpack_field>,
    .compute_positions = cpu::delegate_to<kNeon, &FunctionTable::compute_positions>,
    .compute_code_digits = cpu::delegate_to<kNeon, &FunctionTable::compute_code_digits>,
    .append_digits = cpu::delegate_to<kNeon, &FunctionTable::append_digits>,
    .hash_words = cpu::delegate_to<kNeon, &FunctionTable::hash_words>,
    .find_direct = sve::find_direct,
    .find_candidates = cpu::delegate_to<kNeon, &FunctionTable::find_candidates>,
    .verify_words = sve::verify_words,
    .try_find_flags = cpu::delegate_to<kNeon, &FunctionTable::try_find_flags>,
    .find_repeats = cpu::delegate_to<kNeon, &FunctionTable::find_repeats>,
    .resolve_words = cpu::delegate_to<kNeon, &FunctionTable::resolve_words>,
    .resolve_values = cpu::delegate_to<kNeon, &FunctionTable::resolve_values>,
    .index_hashes = cpu::delegate_to<kNeon, &FunctionTable::index_hashes>,
    .fill_other_rows = cpu::delegate_to<kNeon, &FunctionTable::fill_other_rows>,
};
}  // namespace tamis::key_table
#endif
