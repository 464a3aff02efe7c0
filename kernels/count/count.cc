#include <algorithm>
#include <cstring>

#include "kernels/base/bits.h"
#include "kernels/base/error.h"
#include "kernels/base/types.h"
#include "kernels/count/variants.h"
#include "kernels/count/api.h"

namespace tamis::count {
namespace {

tamis_status write_segment_counts(tamis_bits bits, uint64_t length, tamis_type offset_type,
                                  const void* offsets, uint64_t segment_count, bool is_cumulative,
                                  void* out, tamis_error* error) {
  if (!is_offset_type(offset_type)) return fail_offset_type(error, "offset_type", offset_type);
  if (segment_count == 0 && (!is_cumulative || out == nullptr)) return TAMIS_OK;
  const char* out_name = is_cumulative ? "out_offsets" : "counts";
  if (out == nullptr) return fail_null(error, out_name);
  const uint64_t width = get_byte_width(offset_type);
  const uint64_t header_size = is_cumulative ? width : 0;  // The first offset, which is 0.
  if (segment_count != 0) {
    if (offsets == nullptr) return fail_null(error, "offsets");
    const uint64_t size = segment_count * width;
    if (is_overlapping(out, header_size + size, offsets, size + width))
      return fail_overlap(error, out_name, "offsets");
  }
  if (is_cumulative) std::memset(out, 0, width);
  const uint64_t valid_count = cpu::select_functions(kVariants).count_segments(
      {bits, std::min(length, get_max_value(offset_type)), width,
       static_cast<const uint8_t*>(offsets), segment_count, is_cumulative,
       static_cast<uint8_t*>(out) + header_size});
  if (valid_count == segment_count) return TAMIS_OK;
  return fail_offsets(error, "segment", valid_count, offset_type, offsets, length, "bits");
}

// Not inlined, so that the direct calls of tamis_count save no registers.
[[gnu::noinline]] uint64_t dispatch_count(tamis_bits bits, uint64_t length) {
  if (length == 0 || bits.data == nullptr) return length;
  return cpu::select_functions(kVariants).count(bits, length);
}

}  // namespace

extern "C" uint64_t tamis_count(tamis_bits bits, uint64_t length) {
#ifdef TAMIS_X86
  if (bits.data != nullptr) [[likely]] {
    // The barrier keeps the unpredictable test second, so that other CPUs skip it.
    if (cpu::is_feature_active(cpu::kVpopcntdq) &&
        hide_value(length) >= avx512_vpopcntdq::kMinRangeBits)
      return avx512_vpopcntdq::count_range(bits, length);
    if (length - 1 < sse4::kShortRangeBits && cpu::is_feature_active(cpu::kSse4)) [[likely]]
      return sse4::count_short_range(bits, length);
  }
#endif
  return dispatch_count(bits, length);
}

extern "C" uint64_t tamis_count_and(tamis_bits a, tamis_bits b, uint64_t length) {
  if (length == 0 || a.data == nullptr) return tamis_count(b, length);
  if (b.data == nullptr) return tamis_count(a, length);
  return cpu::select_functions(kVariants).count_and(a, b, length);
}

extern "C" uint64_t tamis_and(tamis_bits a, tamis_bits b, uint64_t length, tamis_mutable_bits out) {
  if (length == 0 || out.data == nullptr) return tamis_count_and(a, b, length);
  if (a.data == nullptr) a = b;
  if (b.data == nullptr) b = a;
  if (a.data != nullptr) return cpu::select_functions(kVariants).store_and(a, b, length, out);
  copy_bits({}, length, out);
  return length;
}

extern "C" bool tamis_any(tamis_bits bits, uint64_t length) {
  return length != 0 &&
         (bits.data == nullptr || cpu::select_functions(kVariants).has_mismatch(bits, length, 0));
}

extern "C" bool tamis_all(tamis_bits bits, uint64_t length) {
  return length == 0 || bits.data == nullptr ||
         !cpu::select_functions(kVariants).has_mismatch(bits, length, kAllSet);
}

extern "C" tamis_status tamis_count_segments(tamis_bits bits, uint64_t length,
                                             tamis_type offset_type, const void* offsets,
                                             uint64_t segment_count, void* counts,
                                             tamis_error* error) {
  return write_segment_counts(bits, length, offset_type, offsets, segment_count, false, counts,
                              error);
}

extern "C" tamis_status tamis_filter_offsets(tamis_bits bits, uint64_t length,
                                             tamis_type offset_type, const void* offsets,
                                             uint64_t segment_count, void* out_offsets,
                                             tamis_error* error) {
  return write_segment_counts(bits, length, offset_type, offsets, segment_count, true, out_offsets,
                              error);
}

}  // namespace tamis::count
