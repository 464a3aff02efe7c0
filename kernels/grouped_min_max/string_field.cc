// The heap of a StringField. Strings are appended until it is full, and then the live ones are
// copied to a new heap, whose free space repays that copy and the scan of the groups.
#include "kernels/grouped_min_max/string_field.h"

#include <algorithm>
#include <cstring>

#include "kernels/base/allocation.h"

namespace tamis::grouped_min_max {
namespace {

// Far more than can be allocated. Sums saturate here, so that they do not wrap.
constexpr uint64_t kMaxHeapSize = uint64_t{1} << 60;

}  // namespace

void StringField::destroy() {
  deallocate(heap_.data);
  heap_ = {};
  live_size_ = 0;
}

uint64_t StringField::get_memory_size() const {
  return heap_.data == nullptr ? 0 : get_block_size(heap_.capacity);
}

void StringField::initialize(grouping::Accumulators fields) {
  TAMIS_ROLLED
  for (uint64_t group = 0; group < fields.group_count; ++group)
    get_string_state(fields.get_field(group)) = {};
}

// Rolls back if it fails.
tamis_status StringField::reserve_heap(grouping::Accumulators fields, tamis_error* error) {
  uint64_t retained_size = live_size_;
  uint64_t staged_size = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < undo_count_; ++i) {
    retained_size -= undo_log_[i].state.get_heap_size();
    staged_size += get_string_state(fields.get_field(undo_log_[i].group)).get_heap_size();
    staged_size = std::min(staged_size, kMaxHeapSize);
  }
  if (retained_size + staged_size == 0) return TAMIS_OK;
  const uint64_t capacity = 2 * (retained_size + staged_size) + 4 * fields.group_count;
  const bool has_capacity = staged_size <= heap_.capacity - heap_.size;
  if (has_capacity && heap_.capacity <= 2 * capacity) return TAMIS_OK;
  next_heap_ = {allocate(allocator_, capacity, "the strings of a minimum or maximum",
                         has_capacity ? nullptr : error),
                capacity};
  if (next_heap_.data != nullptr || has_capacity) return TAMIS_OK;
  roll_back(fields);
  return TAMIS_NO_MEMORY;
}

void StringField::append_string(Heap& heap, StringState& state) const {
  const uint64_t size = state.get_heap_size();
  if (size != 0) std::memcpy(heap.data + heap.size, state.get_long_bytes(heap_.data), size);
  state.location = size != 0 ? heap.size : 0;
  state.size_and_flag = state.get_size();
  heap.size += size;
}

void StringField::commit(grouping::Accumulators fields) {
  if (next_heap_.data != nullptr) {
    // Without a scan if nothing is retained, since the last heap may have been released unfilled.
    TAMIS_ROLLED
    for (uint64_t group = 0; live_size_ != 0 && group < fields.group_count; ++group) {
      StringState& state = get_string_state(fields.get_field(group));
      if (!state.is_staged()) append_string(next_heap_, state);
    }
    deallocate(heap_.data);
    heap_ = next_heap_;
  }
  TAMIS_ROLLED
  for (uint64_t i = 0; i < undo_count_; ++i) {
    StringState& state = get_string_state(fields.get_field(undo_log_[i].group));
    append_string(heap_, state);
    live_size_ += state.get_heap_size() - undo_log_[i].state.get_heap_size();
  }
  if (live_size_ == 0) destroy();
  clear_change();
}

void StringField::roll_back(grouping::Accumulators fields) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < undo_count_; ++i)
    get_string_state(fields.get_field(undo_log_[i].group)) = undo_log_[i].state;
  deallocate(next_heap_.data);
  clear_change();
}

void StringField::clear_change() {
  deallocate(undo_log_);
  undo_log_ = nullptr;
  undo_count_ = 0;
  next_heap_ = {};
}

void StringField::remove_first(grouping::Accumulators fields, uint64_t group_count) {
  TAMIS_ROLLED
  for (uint64_t group = 0; group < group_count; ++group)
    live_size_ -= get_string_state(fields.get_field(group)).get_heap_size();
  // An empty change, which shrinks the heap if it can.
  const grouping::Accumulators rest = fields.slice(group_count, fields.group_count - group_count);
  reserve_heap(rest, nullptr);
  commit(rest);
}

}  // namespace tamis::grouped_min_max
