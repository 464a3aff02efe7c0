// Creates the indices of a chunked column, and their ChunkMap.

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/take/indices.h"

namespace tamis::take {
namespace {

// More buckets make searches rare, but should not take longer to fill than the indices to map.
uint64_t get_max_bucket_count(uint64_t index_count, uint64_t chunk_count, uint64_t row_count) {
  const uint64_t count = std::min(index_count, 4 * chunk_count + 256);
  // A bucket has fewer than 2 * row_count / count rows. That times the number of chunks must not
  // exceed kSearchFlag.
  constexpr uint64_t kMaxShortLength = ChunkMap::kSearchFlag / 2 / TAMIS_MAX_CHUNK_COUNT;
  return row_count <= kMaxShortLength ? count : std::max(count, 2 * chunk_count);
}

// Writes the entries of `bucket_count` buckets, without a branch on the lengths of the chunks.
void fill_buckets(const uint8_t* first_rows, uint64_t ordinal_count, uint64_t shift,
                  uint64_t bucket_count, uint8_t* buckets) {
  // Each entry first counts the chunks whose last row is in its bucket.
  std::memset(buckets, 0, bucket_count * sizeof(uint64_t));
  TAMIS_ROLLED
  for (uint64_t ordinal = 1; ordinal < ordinal_count; ++ordinal) {
    const uint64_t bucket = (load<uint64_t>(first_rows, ordinal) - 1) >> shift;
    store(buckets, bucket, load<uint64_t>(buckets, bucket) + 1);
  }
  const uint64_t bucket_length = uint64_t{1} << shift;
  uint64_t ordinal = 0;  // of the bucket's first row
  TAMIS_ROLLED
  for (uint64_t bucket = 0; bucket < bucket_count; ++bucket) {
    const uint64_t end_count = load<uint64_t>(buckets, bucket);
    const uint64_t first_row = bucket << shift;
    const uint64_t carry = first_row + bucket_length - load<uint64_t>(first_rows, ordinal + 1);
    const uint64_t low_bits = (carry & -uint64_t{end_count == 1}) | uint64_t{end_count > 1} << 63;
    store(buckets, bucket, (ordinal << shift) - first_row + low_bits);
    ordinal += end_count;
  }
}

// At least one chunk is not empty.
void write_chunk_map(const uint64_t* chunk_lengths, uint64_t chunk_count, uint64_t index_count,
                     uint8_t* scratch) {
  // Any eight bytes hold an aligned lock.
  uint8_t* lock_word = scratch + sizeof(ChunkMap);
  auto* workspace_lock = reinterpret_cast<uint32_t*>(
      lock_word + -reinterpret_cast<uintptr_t>(lock_word) % alignof(uint32_t));
  uint8_t* location_addends = lock_word + sizeof(uint64_t);
  uint8_t* first_rows = location_addends + chunk_count * sizeof(uint64_t);
  uint8_t* buckets = first_rows + (chunk_count + 1) * sizeof(uint64_t);
  uint64_t ordinal_count = 0;
  uint64_t row_count = 0;
  TAMIS_ROLLED
  for (uint64_t chunk = 0; chunk < chunk_count; ++chunk) {
    store(first_rows, ordinal_count, row_count);
    store(location_addends, ordinal_count, make_location(chunk, 0) - row_count);
    ordinal_count += chunk_lengths[chunk] != 0 ? 1 : 0;
    row_count += chunk_lengths[chunk];
  }
  store(first_rows, ordinal_count, row_count);

  const uint64_t last_row = row_count - 1;
  const auto shift = static_cast<uint64_t>(
      std::bit_width(last_row / get_max_bucket_count(index_count, ordinal_count, row_count)));
  const uint64_t bucket_count = (last_row >> shift) + 2;  // search_ordinal reads the next one.
  fill_buckets(first_rows, ordinal_count, shift, bucket_count, buckets);

  uint8_t* workspace = buckets + bucket_count * sizeof(uint64_t);
  const uint8_t* end = scratch + tamis_take_scratch_size(index_count, chunk_count);
  *workspace_lock = 0;
  store(scratch, 0,
        ChunkMap{buckets, shift, first_rows, location_addends, workspace,
                 static_cast<uint64_t>(end - workspace), workspace_lock});
}

}  // namespace

[[gnu::noinline]] uint64_t ChunkMap::search_ordinal(const uint8_t* buckets,
                                                    const uint8_t* first_rows, uint64_t shift,
                                                    uint64_t row) {
  const auto get_first_ordinal = [&](uint64_t bucket) {
    return ((load<uint64_t>(buckets, bucket) + (bucket << shift)) & ~kSearchFlag) >> shift;
  };
  uint64_t ordinal = get_first_ordinal(row >> shift);
  TAMIS_ROLLED
  for (uint64_t count = get_first_ordinal((row >> shift) + 1) + 1 - ordinal; count > 1;
       count -= count / 2) {
    const uint64_t middle = ordinal + count / 2;
    ordinal = select(load<uint64_t>(first_rows, middle) <= row, middle, ordinal);
  }
  return ordinal;
}

// Indices of a child need a word and a validity bit each. A ChunkMap needs its lock, two final
// entries, at most a word for each index, and six for each chunk: two each for its own tables, for
// buckets and for the workspace.
extern "C" uint64_t tamis_take_scratch_size(uint64_t length, uint64_t chunk_count) {
  constexpr uint64_t kFixedWordCount = sizeof(ChunkMap) / sizeof(uint64_t) + 3;
  // While a concatenation stays in cache, copying four words takes less time than mapping an index.
  constexpr uint64_t kMaxCachedLength = kMinPrefetchedSize / (4 * sizeof(uint64_t));
  const uint64_t extra_count = chunk_count <= 1 ? 0 : 3 * std::min(length, kMaxCachedLength);
  return (length + extra_count +
          std::max(get_word_count(length), 6 * chunk_count + kFixedWordCount)) *
         sizeof(uint64_t);
}

extern "C" tamis_status tamis_indices_init_chunked(tamis_indices* indices, tamis_values values,
                                                   uint64_t length, const uint64_t* chunk_lengths,
                                                   uint64_t chunk_count, void* scratch,
                                                   tamis_error* error) {
  if (indices == nullptr) return fail_null(error, "indices");
  if (chunk_count == 0 || chunk_count > TAMIS_MAX_CHUNK_COUNT) {
    return fail(error, chunk_count == 0 ? TAMIS_INVALID : TAMIS_UNSUPPORTED,
                "chunk_count must be 1 to %" PRIu64 ", got %" PRIu64, TAMIS_MAX_CHUNK_COUNT,
                chunk_count);
  }
  tamis_indices result;
  tamis_status status =
      init_wide_indices(chunk_lengths, "chunk_lengths", chunk_count, nullptr, &result, error);
  if (status != TAMIS_OK) return status;
  if (chunk_count == 1) return tamis_indices_init(indices, values, length, *chunk_lengths, error);
  if (scratch == nullptr) return fail_null(error, "scratch");

  status = tamis_indices_init(&result, values, length, result.row_count, error);
  if (status != TAMIS_OK) return status;
  result.chunk_count = chunk_count;
  result.chunk_lengths = chunk_lengths;
  if (!is_all_null(result)) {
    write_chunk_map(chunk_lengths, chunk_count, length, static_cast<uint8_t*>(scratch));
    result.range_offsets = scratch;
  }
  *indices = result;
  return TAMIS_OK;
}

}  // namespace tamis::take
