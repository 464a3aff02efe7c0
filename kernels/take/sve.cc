#define TAMIS_ISA sve

#include "kernels/take/variants.h"

#ifdef TAMIS_SVE
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(take)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

void gather_narrow_lanes(const uint32_t* values, const uint32_t* indices, uint64_t length,
                         uint32_t* out) {
  for (uint64_t i = 0; i < length; i += svcntw()) {
    const svbool_t active = svwhilelt_b32(i, length);
    svst1(active, out + i, svld1_gather_index(active, values, svld1(active, indices + i)));
  }
}

template <class Index, class Value>
void gather_wide_lanes(const Value* values, const Index* indices, uint64_t length, Value* out) {
  for (uint64_t i = 0; i < length; i += svcntd()) {
    const svbool_t active = svwhilelt_b64(i, length);
    svuint64_t rows;
    if constexpr (sizeof(Index) == 4) {
      rows = svld1uw_u64(active, indices + i);
    } else {
      rows = svld1(active, indices + i);
    }
    if constexpr (sizeof(Value) == 4) {
      svst1w(active, out + i, svld1uw_gather_index_u64(active, values, rows));
    } else {
      svst1(active, out + i, svld1_gather_index(active, values, rows));
    }
  }
}

TAMIS_END_TARGET

// In llvm-mca's model of A64FX, a gather takes 0.3 to 0.4 cycles for each row, and scalar loads 1.
// With 128-bit vectors it is no faster. Large columns need the portable loop's prefetches.
void gather_values(const uint8_t* values, ValueLayout layout, const IndexBlock& block,
                   uint8_t* out) {
  const uint64_t width = layout.width;
  if ((width != 4 && width != 8) || layout.stride != width ||
      block.row_count > kMinPrefetchedSize / width) {
    return kPortable.gather_values(values, layout, block, out);
  }
  const auto gather =
      [&]<class Index, class Value>(void (*loop)(const Value*, const Index*, uint64_t, Value*)) {
        loop(reinterpret_cast<const Value*>(values), reinterpret_cast<const Index*>(block.data),
             block.length, reinterpret_cast<Value*>(out));
      };
  if (block.kind == IndexKind::kRows32)
    return width == 4 ? gather(gather_narrow_lanes) : gather(gather_wide_lanes<uint32_t, uint64_t>);
  return width == 4 ? gather(gather_wide_lanes<uint64_t, uint32_t>)
                    : gather(gather_wide_lanes<uint64_t, uint64_t>);
}

TAMIS_END_ISA

namespace tamis::take {
constinit const FunctionTable kSve{cpu::delegate_to<kPortable, &FunctionTable::is_in_range>,
                                   cpu::delegate_to<kPortable, &FunctionTable::load_indices>,
                                   cpu::delegate_to<kPortable, &FunctionTable::add_to_rows>,
                                   cpu::delegate_to<kPortable, &FunctionTable::find_runs>,
                                   cpu::delegate_to<kPortable, &FunctionTable::map_locations>,
                                   cpu::delegate_to<kPortable, &FunctionTable::map_addresses>,
                                   cpu::delegate_to<kPortable, &FunctionTable::gather_mapped_bits>,
                                   sve::gather_values,
                                   cpu::delegate_to<kPortable, &FunctionTable::gather_bits>,
                                   cpu::delegate_to<kPortable, &FunctionTable::copy_ranges>};
}  // namespace tamis::take
#endif
