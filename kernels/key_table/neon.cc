#define TAMIS_ISA neon

#include "kernels/key_table/variants.h"

#ifdef TAMIS_NEON
#include "kernels/key_table/functions-inl.h"

TAMIS_BEGIN_ISA(key_table)

struct VectorOperations : GenericOperations {
  TAMIS_INLINE static uint32_t get_lane_bits(SlotVector lanes) {
    return vaddvq_u32(as<uint32x4_t>(lanes & SlotVector{1, 2, 4, 8}));
  }

  TAMIS_INLINE static U64Vector multiply_halves(U64Vector words) {
    return as<U64Vector>(
        vmull_u32(vmovn_u64(as<uint64x2_t>(words)), vshrn_n_u64(as<uint64x2_t>(words), 32)));
  }

  TAMIS_INLINE static SlotBytes narrow_lanes(const SlotVector (&lanes)[4]) {
    const uint16x8_t low =
        vqmovn_high_u32(vqmovn_u32(as<uint32x4_t>(lanes[0])), as<uint32x4_t>(lanes[1]));
    const uint16x8_t high =
        vqmovn_high_u32(vqmovn_u32(as<uint32x4_t>(lanes[2])), as<uint32x4_t>(lanes[3]));
    return as<SlotBytes>(vqmovn_high_u16(vqmovn_u16(low), high));
  }

  TAMIS_INLINE static SlotBytes lookup_bytes(U8x16 table, SlotBytes indices) {
    return lookup(table, indices);
  }
};

// In general registers, since a load into a lane has no indexed form. That also takes fewer
// modelled cycles than the shuffles of a small index. Returns whether any row has no id.
template <bool kHasEmittedKeys>
bool load_ids_by_rows(const DirectIndex& shared_index, const Probe& probe) {
  const DirectIndex index = shared_index;
  const LaterInput later_input = probe.later_input;
  const uint64_t count = probe.row_count;
  const uint32_t* all_positions = probe.hashes;
  uint32_t* all_ids = probe.ids;
  uint32_t miss_count = 0;
  TAMIS_ROLLED
  for (uint64_t first = 0; first < count; first += kRowMultiple) {
    later_input.prefetch_rows(first);
    const uint32_t* positions = hide_value(all_positions + first);
    uint32_t ids[kRowMultiple];
    bool has_miss = false;
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kRowMultiple; ++i) {
      ids[i] = hide_value(index.slots[positions[i]] - (kHasEmittedKeys ? index.ids.first : 0));
      has_miss |= ids[i] >= index.ids.get_count();
    }
    miss_count += hide_value<uint32_t>(has_miss ? 1 : 0);
    uint32_t* out = hide_value(all_ids + first);
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kRowMultiple; ++i) out[i] = ids[i];
  }
  return miss_count != 0;
}

void find_direct_by_rows(const DirectIndex& index, Probe& probe) {
  if (index.ids.first != 0 ? load_ids_by_rows<true>(index, probe)
                           : load_ids_by_rows<false>(index, probe)) {
    keep_misses<VectorOperations>(index.ids.get_count(), probe);
  } else {
    probe.pending = {};
  }
}

TAMIS_END_ISA

namespace tamis::key_table {

constinit const FunctionTable kNeon = [] {
  FunctionTable functions = neon::make_functions<neon::VectorOperations>();
  functions.find_direct = neon::find_direct_by_rows;
  return functions;
}();

void keep_misses_with_neon(uint32_t id_count, Probe& probe) {
  neon::keep_misses<neon::VectorOperations>(id_count, probe);
}

}  // namespace tamis::key_table
#endif
