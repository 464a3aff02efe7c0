#define TAMIS_ISA neon

#include "kernels/grouped_min_max/variants.h"

#ifdef TAMIS_NEON
#include "kernels/grouped_min_max/functions-inl.h"
#include "kernels/grouped_min_max/scalar.h"
#include "kernels/grouped_min_max/scalar_lists.h"

TAMIS_BEGIN_ISA(grouped_min_max)

struct Packer {
  TAMIS_INLINE static uint64_t pack_lanes(const I64Vector (&lanes)[8]) {
    return pack_eight(lanes) | pack_eight(lanes + 4) << 8;
  }

  TAMIS_INLINE static uint64_t pack_eight(const I64Vector* lanes) {
    const uint16x8_t halves = vuzp1q_u16(as<uint16x8_t>(truncate_to_u32(lanes[0], lanes[1])),
                                         as<uint16x8_t>(truncate_to_u32(lanes[2], lanes[3])));
    return vaddvq_u16(halves & uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128});
  }
};

inline constexpr uint64_t kMixedStep = 32;

// Adds a run of keys whose length is a multiple of kMixedStep. Neither the vector units nor the
// integer units alone keep up with the loads, so each takes half. With kHasNulls the field must not
// be empty, since its minimum replaces each null.
template <bool kHasNulls>
void add_key_run(uint8_t* field, const grouping::Runs& runs) {
  const auto* values = static_cast<const uint8_t*>(runs.values);
  const auto* validity = reinterpret_cast<const uint8_t*>(runs.validity);
  constexpr uint64_t kPrefetchDistance = 2048;
  scalar::Extrema extrema = scalar::load_extrema(field);
  const int64_t null_key = extrema.min;
  I64Vector min[2] = {splat(extrema.min), splat(extrema.min)};
  I64Vector max[2] = {splat(extrema.max), splat(extrema.max)};
  TAMIS_ROLLED
  for (const uint8_t* end = values + 8 * uint64_t{runs.ends[0]}; values != end;
       values = hide_value(values + 8 * kMixedStep)) {
    const uint32_t bits = kHasNulls ? load<uint32_t>(validity) : 0;
    if constexpr (kHasNulls) validity += kMixedStep / 8;
    const U64Vector lane_bits = splat<uint64_t>(bits);
    TAMIS_UNROLL
    for (uint64_t row = 0; row < kMixedStep; row += 8) {
      const uint8_t* line = values + 8 * row;
      prefetch(reinterpret_cast<uintptr_t>(line) + kPrefetchDistance);
      TAMIS_UNROLL
      for (uint64_t i = 0; i < 2; ++i) {
        auto keys = load<I64Vector>(line, i);
        if constexpr (kHasNulls) {
          const uint64x2_t masks = uint64x2_t{1, 2} << (row + 2 * i);
          keys = as<I64Vector>(vbslq_s64(hide_vector(vtstq_u64(as<uint64x2_t>(lane_bits), masks)),
                                         as<int64x2_t>(keys), vdupq_n_s64(null_key)));
        }
        min[i] = hide_vector(keys < min[i] ? keys : min[i]);
        max[i] = hide_vector(max_lanes(keys, max[i]));
      }
      int64_t keys[4];
      TAMIS_UNROLL
      for (uint64_t i = 0; i < 4; ++i) {
        keys[i] = load<int64_t>(line, 4 + i);
        if constexpr (kHasNulls)
          keys[i] = hide_value(select((bits >> (row + 4 + i) & 1) != 0, keys[i], null_key));
      }
      extrema = scalar::unite_extrema(extrema, scalar::find_extrema<4>(keys));
      extrema = {hide_value(extrema.min), hide_value(extrema.max)};
    }
  }
  TAMIS_UNROLL
  for (uint64_t i = 0; i < 4; ++i)
    extrema = scalar::unite_extrema(extrema, {min[i / 2][i % 2], max[i / 2][i % 2]});
  scalar::store_extrema(field, extrema);
}

void add_narrow_rows(grouping::Accumulators fields, grouping::RowBlock& block,
                     const BlockValues& values) {
  const bool has_biases = (values.biases.min | values.biases.max) != 0;
  (has_biases ? add_rows<NarrowKeys, Packer, true>
              : add_rows<NarrowKeys, Packer, false>)(fields, block, values);
}

void add_narrow_runs(grouping::Accumulators fields, const grouping::Runs& runs, Biases biases) {
  if (!try_add_key_run(fields, runs, biases)) add_runs<NarrowKeys>(fields, runs, biases);
}

// Floats need more operations for each key, which vectors halve.
struct ListFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr GatherFunction kFunction = [] {
    if constexpr (std::is_integral_v<Value>) {
      return scalar::ListScanner<Value, Index, kHasNulls>::gather_long_list;
    } else {
      return GatherFunctions::kFunction<Value, Index, kHasNulls>;
    }
  }();
};

TAMIS_END_ISA

namespace tamis::grouped_min_max {

// A block of a long run is a run by itself.
bool try_add_key_run(grouping::Accumulators fields, const grouping::Runs& runs, Biases biases) {
  const bool has_nulls = runs.validity != nullptr;
  if (runs.count != 1 || runs.ends[0] % neon::kMixedStep != 0 || (biases.min | biases.max) != 0 ||
      (has_nulls && is_empty(load_range<int64_t>(fields.data))))
    return false;
  (has_nulls ? neon::add_key_run<true> : neon::add_key_run<false>)(fields.data, runs);
  return true;
}

// A 128-bit comparison takes two instructions in general registers, and four in vectors of 2 lanes.
constinit const FunctionTable kNeon = {
    neon::order_floats,
    {neon::add_narrow_rows, neon::add_narrow_runs},
    scalar::kFunctions<Int128>,
    grouping::find_specialization<GatherFunction, neon::ListFunctions, int64_t, double>,
    grouping::find_specialization<ShortListFunction, scalar::ShortListFunctions, int64_t, double>};
}  // namespace tamis::grouped_min_max
#endif
