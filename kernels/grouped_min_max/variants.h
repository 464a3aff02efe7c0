// The loops on signed keys of 64 and 128 bits, for each ISA.
#pragma once

#include <cstdint>

#include "kernels/cpu/dispatch.h"
#include "kernels/grouped_min_max/keys.h"
#include "kernels/grouping/accumulators.h"

namespace tamis::grouped_min_max {

// The values of a block: 128-bit keys, or 64-bit words that become keys with `biases`.
struct BlockValues {
  const void* data;  // Unaligned.
  Biases biases;
  uintptr_t prefetch_address;  // Of the next block's values in their column.
};

struct KeyFunctions {
  void (*add_rows)(grouping::Accumulators fields, grouping::RowBlock& block,
                   const BlockValues& values);

  // Adds run i to group i.
  void (*add_runs)(grouping::Accumulators fields, const grouping::Runs& runs, Biases biases);
};

// The entries so far of a long list.
struct GatherState {
  uint8_t field[sizeof(Range<Int128>)];
  Biases biases;
};

using GatherFunction = grouping::GatherFunction<GatherState>;

// As a grouping::ShortGatherFunction, for a batch without pairs.
using ShortListFunction = uint64_t (*)(const grouping::GatherSource& source,
                                       const grouping::ShortLists& lists,
                                       grouping::Accumulators fields, Biases biases);

struct FunctionTable {
  // Applies order_float to each value.
  void (*order_floats)(const void* values, uint64_t count, uint64_t* out);

  KeyFunctions narrow;
  KeyFunctions wide;

  // These return null if there is none for the source's type. The second may itself be null.
  GatherFunction (*find_gather_function)(const grouping::GatherSource& source);
  ShortListFunction (*find_short_list_function)(const grouping::GatherSource& source) = nullptr;
};

extern const FunctionTable kPortable, kAvx2, kAvx512, kNeon, kSve;

// As cpu::delegate_to, for a member of KeyFunctions.
template <const FunctionTable& kFunctions, auto kKeys, auto kFunction, class... Arguments>
void delegate_key_function(Arguments... arguments) {
  (kFunctions.*kKeys.*kFunction)(arguments...);
}

// NEON's loop for one long run of signed integers, which the SVE variant shares. Returns false for
// other runs.
bool try_add_key_run(grouping::Accumulators fields, const grouping::Runs& runs, Biases biases);

inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx512", cpu::kAvx512, 0, &kAvx512}, {"avx2", cpu::kAvx2, 0, &kAvx2},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, 0, &kSve},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeon},
#endif
    {"portable", 0, 0, &kPortable},
};

constexpr void visit_variant_tables(auto&& visit) { visit("grouped_min_max", kVariants); }

}  // namespace tamis::grouped_min_max
