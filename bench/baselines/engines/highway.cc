// Highway's compress, compiled for each of its targets and dispatched at run time.

#include "bench/harness/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/baselines/engines/highway.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bench::HWY_NAMESPACE {

namespace {

namespace hn = hwy::HWY_NAMESPACE;

// `length` is a multiple of 64, and `out` has one vector of padding.
template <class T, size_t kMaxLanes>
uint64_t compress_lanes(const uint8_t* bytes, const uint8_t* mask, uint64_t length, uint8_t* out) {
  const hn::CappedTag<T, kMaxLanes> tag;
  const size_t lanes = hn::Lanes(tag);
  const T* values = reinterpret_cast<const T*>(bytes);
  T* const begin = reinterpret_cast<T*>(out);
  T* next = begin;
  for (uint64_t row = 0; row < length; row += 64) {
    uint64_t word = 0;
    hwy::CopyBytes<8>(mask + row / 8, &word);
    if (word == 0) continue;
    HWY_UNROLL(8)
    for (size_t lane = 0; lane < 64; lane += lanes) {
      const uint64_t bits = word >> lane;
      next += hn::CompressBitsStore(hn::LoadU(tag, values + row + lane),
                                    reinterpret_cast<const uint8_t*>(&bits), tag, next);
    }
  }
  return next - begin;
}

template <size_t kMaxLanes>
uint64_t compress_width(const uint8_t* values, uint64_t width, const uint8_t* mask, uint64_t length,
                        uint8_t* out) {
  if (width == 1) return compress_lanes<uint8_t, kMaxLanes>(values, mask, length, out);
  if (width == 2) return compress_lanes<uint16_t, kMaxLanes>(values, mask, length, out);
  if (width == 4) return compress_lanes<uint32_t, kMaxLanes>(values, mask, length, out);
  return compress_lanes<uint64_t, kMaxLanes>(values, mask, length, out);
}

// Without a compress instruction, eight lanes at a time can be faster than a whole vector of small
// values.
uint64_t compress_values(bool is_narrow, const uint8_t* values, uint64_t width, const uint8_t* mask,
                         uint64_t length, uint8_t* out) {
  return (is_narrow ? compress_width<8> : compress_width<64>)(values, width, mask, length, out);
}

}  // namespace
}  // namespace bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bench {
namespace {

HWY_EXPORT(compress_values);

template <bool kIsNarrow>
Runner prepare_compress(Workload& workload) {
  const Column& values = workload.batches[0].first;
  uint8_t* out = workload.get_output(Workload::kValues, values.length * values.get_width());
  return make_runner(workload, [out, width = values.get_width()](const Batch& in) {
    const uint64_t count =
        HWY_DYNAMIC_DISPATCH(compress_values)(kIsNarrow, in.first.get_bits().data, width,
                                              in.second.get_bits().data, in.first.length, out);
    return Column{in.first.format, count, out};
  });
}

const Registration kRegistration([](Registry& registry) {
  registry.versions["Highway"] = HWY_STR(HWY_MAJOR) "." HWY_STR(HWY_MINOR) "." HWY_STR(HWY_PATCH);
  registry.add_baseline("compress_values", "Highway", prepare_compress<false>);
  registry.add_baseline("compress_values", "Highway 8 lanes", prepare_compress<true>);
});

}  // namespace
}  // namespace bench
#endif
