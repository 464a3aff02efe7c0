#include "kernels/arithmetic/run_loops.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tamis::arithmetic {
namespace {

// A vector loop computes all of a chunk or none of it. These are sizes of the output, in bytes. The
// first is small, since a loop that does not suit the values is tried again after each scalar
// chunk. From the second they double, so a chunk that fails costs about as much as the earlier
// ones.
constexpr uint64_t kFirstChunkSize = 512;
constexpr uint64_t kSecondChunkSize = 8192;
constexpr uint64_t kMaxChunkSize = 65536;
constexpr uint64_t kScalarChunkSize = 32768;

constexpr uint64_t get_next_chunk_size(uint64_t size) {
  return std::clamp(2 * size, kSecondChunkSize, kMaxChunkSize);
}

}  // namespace

uint64_t run_loops(Signature signature, Rows& rows, const Limits& limits) {
  if (signature.op != TAMIS_SUBTRACT && signature.left < signature.right) {
    std::swap(signature.left, signature.right);
    std::swap(rows.left, rows.right);
  }
  if (limits.wraps)
    signature.left = signature.right = signature.result = get_wrapping_type(signature.result);
  const VectorLoops vector_loops = cpu::select_functions(kVariants).find_loops(signature);
  const uint64_t width = get_byte_width(signature.result);
  const uint64_t total_count = rows.count;
  uint64_t done_count = 0;
  // Returns whether the loop computed the whole chunk.
  const auto run_chunk = [&](Loop loop, uint64_t size) {
    rows.count = std::min(total_count - done_count, size >> std::countr_zero(width));
    const uint64_t count = loop(rows, limits);
    done_count += count;
    advance_rows(rows, count, width);
    return count == rows.count;
  };
  do {
    TAMIS_ROLLED
    for (const Loop loop : {vector_loops.preliminary, vector_loops.first, vector_loops.second}) {
      TAMIS_ROLLED
      for (uint64_t size = kFirstChunkSize; loop != nullptr && run_chunk(loop, size);
           size = get_next_chunk_size(size)) {
        if (done_count == total_count) return done_count;
      }
    }
  } while (run_chunk(find_scalar_loop(signature), kScalarChunkSize) && done_count != total_count);
  return done_count;
}

uint64_t run_narrow_sum(NarrowSum sum, Rows rows, const Limits& limits) {
  const auto loop = cpu::select_functions(kVariants).compute_narrow_sum;
  const uint64_t total_count = rows.count;
  uint64_t done_count = 0;
  TAMIS_ROLLED
  for (uint64_t size = kFirstChunkSize; loop != nullptr && done_count != total_count;
       size = get_next_chunk_size(size)) {
    rows.count = std::min<uint64_t>(total_count - done_count, size / sizeof(Int128));
    const uint64_t count = loop(rows, limits, sum);
    done_count += count;
    if (count != rows.count) break;
    advance_rows(rows, count, sizeof(Int128));
  }
  return done_count;
}

}  // namespace tamis::arithmetic
