#include "kernels/grouped_sum/state.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/grouped_sum/partials.h"

namespace tamis::grouped_sum {
namespace {

// Records of 32 bytes then cross no cache line.
constexpr uint64_t kRecordAlignment = 32;

uint64_t compute_size(tamis_type type, uint32_t flags, uint64_t group_count) {
  const uint64_t granularity = std::max<uint64_t>(std::bit_floor(group_count) / 8, 1);
  const uint64_t capacity = (group_count + granularity - 1) & -granularity;
  return (capacity + kNullSlotCount) * get_record_width(type, flags) + kRecordAlignment;
}

uint32_t get_padding(const void* memory) {
  return static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(memory) % kRecordAlignment);
}

tamis_status check_memory(tamis_type type, uint32_t flags, uint64_t group_count, const void* memory,
                          uint64_t size, tamis_error* error) {
  if (const tamis_status status = check_parameters(type, flags, group_count, error)) return status;
  if (memory == nullptr) return fail_null(error, "memory");
  const uint64_t required_size = compute_size(type, flags, group_count);
  if (size >= required_size) return TAMIS_OK;
  return fail(error, TAMIS_TOO_SMALL,
              "size (%" PRIu64 ") is less than the %" PRIu64 " bytes that group_count (%" PRIu64
              ") requires",
              size, required_size, group_count);
}

// Resets the groups from `first` on, and the null slots.
void clear_groups(const tamis_sum& sum, uint64_t first) {
  initialize_records(sum.type, sum.flags,
                     get_records(sum).slice(first, sum.group_count + kNullSlotCount - first));
}

// After a failed grow into other memory, either block may be freed: the previous one by realloc, or
// the new one by a caller who made a copy. The sum must refer to neither.
void detach_if_moved(tamis_sum& sum, const void* memory, uint64_t size) {
  const bool has_allocation_failed = memory == nullptr && size != 0;
  const bool is_in_place = memory == sum.memory && size >= get_memory_size(sum);
  if (!has_allocation_failed && !is_in_place) sum.memory = nullptr;
}

// Out of line, so that check_parameters has no name buffer in its frame and can be inlined.
TAMIS_COLD tamis_status fail_wrap(tamis_error* error, tamis_type type) {
  return fail(error, TAMIS_UNSUPPORTED, "TAMIS_SUM_WRAP is unsupported for type %s",
              get_type_name(type).text);
}

// Unlike check_started, this accepts a sum that detach_if_moved has left without memory.
bool was_started(const tamis_sum* sum) { return sum != nullptr && sum->type != 0; }

}  // namespace

tamis_status check_parameters(tamis_type type, uint32_t flags, uint64_t group_count,
                              tamis_error* error) {
  constexpr uint32_t kKnownFlags =
      TAMIS_SUM_WRAP | TAMIS_SUM_EXACT | TAMIS_SUM_COUNTS | TAMIS_SUM_WIDEN;
  if (type < TAMIS_INT8 || type > TAMIS_FLOAT16) {
    return fail(error, TAMIS_INVALID, "type (%s) is not an integer, float or decimal type",
                get_type_name(type).text);
  }
  if ((flags & ~kKnownFlags) != 0) {
    return fail(error, TAMIS_INVALID, "flags (0x%" PRIx32 ") has unknown bits 0x%" PRIx32, flags,
                flags & ~kKnownFlags);
  }
  if ((flags & TAMIS_SUM_WRAP) != 0 && (flags & TAMIS_SUM_WIDEN) != 0) {
    return fail(error, TAMIS_INVALID,
                "flags (0x%" PRIx32 "): TAMIS_SUM_WRAP and TAMIS_SUM_WIDEN are mutually exclusive",
                flags);
  }
  if ((flags & TAMIS_SUM_WRAP) != 0 && !is_integer(type) && !has_float_total(type))
    return fail_wrap(error, type);
  if (group_count > TAMIS_MAX_GROUPS) {
    return fail(error, TAMIS_UNSUPPORTED,
                "group_count (%" PRIu64 ") exceeds TAMIS_MAX_GROUPS (%" PRIu64 ")", group_count,
                TAMIS_MAX_GROUPS);
  }
  return TAMIS_OK;
}

tamis_status check_started(const tamis_sum* sum, const char* name, tamis_error* error) {
  if (sum != nullptr && sum->memory != nullptr) return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              was_started(sum) ? "%s has no memory since tamis_sum_grow failed; call it again with "
                                 "the memory that holds the groups"
                               : "%s has not been started",
              name);
}

uint64_t get_memory_size(const tamis_sum& sum) {
  return compute_size(sum.type, sum.flags, sum.group_count);
}

void initialize_records(tamis_type type, uint32_t flags, Accumulators records) {
  const uint64_t width = get_record_width(type, flags);
  const uint64_t count = records.group_count;
  const bool is_zero = !has_float_total(type) || is_exact(type, flags);
  const bool is_contiguous = records.stride == width;
  if (count == 0) return;
  if (is_zero && is_contiguous) {
    std::memset(records.data, 0, count * width);
    return;
  }
  // memcpy is the fastest way to fill a large state. Its source doubles while that fits in cache.
  constexpr uint64_t kMaxCopyLength = 512;
  const uint64_t chunk_length = is_contiguous ? std::min<uint64_t>(count, 32) : count;
  // A pass for each word keeps the inner loop trivial, and a tile keeps the records in cache.
  constexpr uint64_t kTileLength = 64;
  for (uint64_t first = 0; first < chunk_length; first += kTileLength) {
    const uint64_t end = std::min(chunk_length, first + kTileLength);
    TAMIS_ROLLED
    for (uint64_t word = 0; word < width / 8; ++word) {
      const uint64_t bits = word == 0 && !is_zero ? kNegativeZeroBits : 0;
      TAMIS_UNROLL_BY(4)
      for (uint64_t group = first; group < end; ++group)
        store(records.get_field(group), word, bits);
    }
  }
  for (uint64_t group = chunk_length; group < count;) {
    const uint64_t length = std::min({group, kMaxCopyLength, count - group});
    std::memcpy(records.get_field(group), records.data, width * length);
    group += length;
  }
}

void add_to_any_cell(tamis_sum& sum, uint8_t* cell, Int128 total) {
  const Cell result = encode_cell(read_single_cell(sum, cell) + total);
  store(cell, 0, result);
  if (is_wide(result)) sum.has_irregular_records = 1;
}

void fold_cells(tamis_sum& sum) {
  sum.unfolded_weight = 0;
  if (has_float_total(sum.type)) return;
  sum.has_irregular_records = 0;
  const Accumulators records = get_records(sum);
  for (uint64_t group = 0; group < records.group_count; ++group) {
    uint8_t* record = records.get_field(group);
    Partial partial;
    if (!read_partial(sum, record, &partial)) continue;
    std::memset(record, 0, get_total_width(sum.type, sum.flags));
    add_partial(sum, record, &partial);
  }
}

extern "C" uint64_t tamis_sum_size(tamis_type type, uint32_t flags, uint64_t group_count) {
  if (check_parameters(type, flags, group_count, nullptr) != TAMIS_OK) return 0;
  return compute_size(type, flags, group_count);
}

extern "C" tamis_status tamis_sum_start(tamis_sum* sum, tamis_type type, uint32_t flags,
                                        uint64_t group_count, void* memory, uint64_t size,
                                        tamis_error* error) {
  if (sum == nullptr) return fail_null(error, "sum");
  *sum = {};
  if (const tamis_status status = check_memory(type, flags, group_count, memory, size, error))
    return status;
  sum->type = type;
  sum->flags = flags;
  sum->group_count = group_count;
  sum->memory = static_cast<uint8_t*>(memory);
  sum->stride = get_record_width(type, flags);
  sum->padding = get_padding(memory);
  clear_groups(*sum, 0);
  return TAMIS_OK;
}

extern "C" tamis_status tamis_sum_grow(tamis_sum* sum, uint64_t group_count, void* memory,
                                       uint64_t size, tamis_error* error) {
  if (!was_started(sum)) return check_started(sum, "sum", error);
  const uint64_t previous_count = sum->group_count;
  const tamis_status status =
      group_count >= previous_count
          ? check_memory(sum->type, sum->flags, group_count, memory, size, error)
          : fail(error, TAMIS_INVALID,
                 "group_count (%" PRIu64 ") is less than sum->group_count (%" PRIu64 ")",
                 group_count, previous_count);
  if (status != TAMIS_OK) {
    detach_if_moved(*sum, memory, size);
    return status;
  }

  sum->memory = static_cast<uint8_t*>(memory);
  if (const uint32_t padding = get_padding(memory); padding != sum->padding) {
    std::memmove(sum->memory + padding, sum->memory + sum->padding, previous_count * sum->stride);
    sum->padding = padding;
  }
  sum->group_count = group_count;
  clear_groups(*sum, previous_count);
  return TAMIS_OK;
}

}  // namespace tamis::grouped_sum
