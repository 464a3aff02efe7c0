// Stages the rows of a batch, or the groups of a merge, in a StringField.
#include <algorithm>
#include <cstring>

#include "kernels/base/allocation.h"
#include "kernels/grouped_min_max/string_field.h"
#include "kernels/grouped_min_max/string_readers.h"
#include "kernels/grouping/mapping.h"
#include "kernels/grouping/update.h"

namespace tamis::grouped_min_max {

// Replaces states by better strings, and logs them. After a failure, it changes nothing more.
class StringStager {
 public:
  // Usually no more than `expected_count` groups change.
  StringStager(StringField& field, grouping::Accumulators fields, uint64_t expected_count,
               tamis_error* error)
      : field_(field),
        fields_(fields),
        first_capacity_(std::min(expected_count, fields.group_count)),
        error_(error) {}

  [[nodiscard]] grouping::Accumulators get_fields() const { return fields_; }
  [[nodiscard]] Uint128 get_key_mask() const { return field_.orient_key(0); }
  [[nodiscard]] tamis_error* get_error() const { return error_; }
  [[nodiscard]] bool has_failed() const { return status_ != TAMIS_OK; }
  void set_failure(tamis_status status) { status_ = status; }

  // `state` is that of `group`, or is already staged. `key` is oriented.
  TAMIS_INLINE void add_string(StringState& state, uint64_t group, Uint128 key, StringSpan string) {
    // One comparison rejects all but greater keys, and equal keys of long strings.
    if (key + uint64_t{string.size > kMaxShortSize} <= state.key) [[likely]]
      return;
    if (key == state.key && !has_better_suffix(string, state)) return;
    if (!state.is_staged() && !try_log_group(group)) return;
    state = {key, reinterpret_cast<uintptr_t>(string.data), string.size | StringState::kStagedFlag};
  }

  // Adds a state of another field, whose long strings are in `heap`.
  [[gnu::noinline]] void add_state(uint64_t group, const StringState& source, const uint8_t* heap) {
    add_string(get_string_state(fields_.get_field(group)), group, source.key,
               {source.get_long_bytes(heap), source.get_size()});
  }

  // Reserves the memory for the commit, or rolls back.
  tamis_status finish_staging() {
    if (!has_failed()) return field_.reserve_heap(fields_, error_);
    field_.roll_back(fields_);
    return status_;
  }

 private:
  TAMIS_INLINE bool has_better_suffix(StringSpan string, const StringState& state) const {
    const uint64_t size = state.get_size();
    int order = std::memcmp(string.data + kMaxShortSize,
                            state.get_long_bytes(field_.heap_.data) + kMaxShortSize,
                            std::min(string.size, size) - kMaxShortSize);
    if (order == 0) order = int{string.size > size} - int{string.size < size};
    return field_.key_mask_ == 0 ? order > 0 : order < 0;
  }

  TAMIS_INLINE bool try_log_group(uint64_t group) {
    if (field_.undo_count_ == capacity_ && !try_grow_log()) return false;
    field_.undo_log_[field_.undo_count_++] = {get_string_state(fields_.get_field(group)), group};
    return true;
  }

  TAMIS_COLD bool try_grow_log() {
    if (has_failed()) return false;
    using Entry = StringField::UndoEntry;
    const uint64_t capacity = std::max(first_capacity_, 2 * capacity_);
    uint8_t* log = allocate(field_.allocator_, capacity * sizeof(Entry),
                            "the update of a minimum or maximum", error_);
    if (log == nullptr) {
      status_ = TAMIS_NO_MEMORY;
      return false;
    }
    if (capacity_ != 0) std::memcpy(log, field_.undo_log_, capacity_ * sizeof(Entry));
    deallocate(field_.undo_log_);
    field_.undo_log_ = reinterpret_cast<Entry*>(log);
    capacity_ = capacity;
    return true;
  }

  StringField& field_;
  grouping::Accumulators fields_;
  uint64_t first_capacity_;
  uint64_t capacity_ = 0;
  tamis_error* error_;
  tamis_status status_ = TAMIS_OK;
};

namespace {

// With more state, its cache misses follow mispredicted branches, so they would not overlap.
constexpr uint64_t kMaxCachedBytes = uint64_t{512} << 10;
constexpr uint64_t kPrefetchDistance = 16;

// Calls visit(i) for each row of the block that is not null, until it returns false.
template <class Visit>
TAMIS_INLINE void for_each_valid_row(const grouping::RowSelection& rows, Visit visit) {
  TAMIS_ROLLED
  for (uint64_t first = 0; first < rows.row_count; first += 64) {
    uint64_t word = make_low_mask(std::min<uint64_t>(64, rows.row_count - first));
    if (rows.validity != nullptr) word &= rows.validity[first / 64];
    TAMIS_ROLLED
    for (; word != 0; word &= word - 1) {
      if (!visit(first + count_trailing_zeros(word))) return;
    }
  }
}

// `slots` are unaligned uint32_t: the index in `fields` of each row that is not null.
class StringAggregate {
 public:
  using ListState = StringState;

  StringAggregate(StringStager& stager, const tamis_array& column, const char* name)
      : stager_(stager), column_(column), name_(name) {}

  void add_rows(grouping::RowBlock& block) const {
    add_selection(stager_.get_fields(), block.get_ids(),
                  {nullptr, block.get_first_row(), block.get_row_count(), block.get_validity()});
  }

  void add_runs(uint64_t first_group, grouping::RunBlock& block) const {
    add_runs_to(stager_.get_fields(), first_group, block);
  }

  static void start_list(StringState& state) { state = {0, 0, StringState::kStagedFlag}; }
  void add_to_list(StringState& state, grouping::RunBlock& block) const {
    add_runs_to({reinterpret_cast<uint8_t*>(&state), 0, 1}, 0, block);
  }
  void finish_list(uint64_t group, const StringState& state) const {
    stager_.add_state(group, state, nullptr);
  }

 private:
  void add_runs_to(grouping::Accumulators fields, uint64_t first_group,
                   const grouping::RunBlock& block) const;
  void add_selection(grouping::Accumulators fields, const void* slots,
                     const grouping::RowSelection& rows) const;
  void add_dictionary_rows(grouping::Accumulators fields, const void* slots,
                           const grouping::RowSelection& rows) const;
  void add_flat_rows(grouping::Accumulators fields, const void* slots, const tamis_array& array,
                     const grouping::RowSelection& rows) const;
  template <class Reader>
  void read_rows(grouping::Accumulators fields, const void* slots, const tamis_array& array,
                 const grouping::RowSelection& rows) const;

  StringStager& stager_;
  const tamis_array& column_;
  const char* name_;
};

void StringAggregate::add_runs_to(grouping::Accumulators fields, uint64_t first_group,
                                  const grouping::RunBlock& block) const {
  uint32_t slots[grouping::RunBlock::kMaxRowCount + grouping::kLanes];
  const uint32_t* ends = block.get_run_ends();
  TAMIS_ROLLED
  for (uint64_t run = 0, row = 0; run < block.get_run_count(); row = ends[run++]) {
    // In whole steps, so that the trip count of short runs is predictable.
    do {
      std::fill_n(slots + row, grouping::kLanes, static_cast<uint32_t>(first_group + run));
      row += grouping::kLanes;
    } while (row < ends[run]);
  }
  add_selection(fields, slots, block.get_rows());
}

void StringAggregate::add_selection(grouping::Accumulators fields, const void* slots,
                                    const grouping::RowSelection& rows) const {
  if (stager_.has_failed()) return;
  if (column_.dictionary != nullptr) return add_dictionary_rows(fields, slots, rows);
  add_flat_rows(fields, slots, column_, rows);
}

[[gnu::noinline]] void StringAggregate::add_dictionary_rows(
    grouping::Accumulators fields, const void* slots, const grouping::RowSelection& rows) const {
  const tamis_array& dictionary = *column_.dictionary;
  uint64_t entries[grouping::kBlockRows];
  uint64_t validity[grouping::kBlockRows / 64] = {};
  for_each_valid_row(rows, [&](uint64_t i) {
    const uint64_t row = rows.get_row(i);
    entries[i] = load_index(column_.type, column_.data, row);
    if (entries[i] < dictionary.length) {
      validity[i / 64] |= uint64_t{is_set(dictionary.validity, entries[i])} << i % 64;
      return true;
    }
    const SignedIndex index = split_sign(column_.type, entries[i]);
    stager_.set_failure(fail_at(stager_.get_error(), TAMIS_INVALID, row,
                                "%s: the index of row %" PRIu64 " (%s%" PRIu64
                                ") is out of range for dictionary.length (%" PRIu64 ")",
                                name_, row, index.sign, index.magnitude, dictionary.length));
    return false;
  });
  if (!stager_.has_failed())
    add_flat_rows(fields, slots, dictionary, {entries, 0, rows.row_count, validity});
}

void StringAggregate::add_flat_rows(grouping::Accumulators fields, const void* slots,
                                    const tamis_array& array,
                                    const grouping::RowSelection& rows) const {
  switch (array.type) {
    case TAMIS_BINARY:
      return read_rows<OffsetReader<int32_t>>(fields, slots, array, rows);
    case TAMIS_LARGE_BINARY:
      return read_rows<OffsetReader<int64_t>>(fields, slots, array, rows);
    case TAMIS_BINARY_VIEW:
      return read_rows<ViewReader>(fields, slots, array, rows);
    default:
      return read_rows<FixedSizeReader>(fields, slots, array, rows);
  }
}

template <class Reader>
void StringAggregate::read_rows(grouping::Accumulators fields, const void* slots,
                                const tamis_array& array,
                                const grouping::RowSelection& rows) const {
  const Reader reader(array);
  const Uint128 key_mask = stager_.get_key_mask();
  const bool prefetches = fields.group_count * fields.stride > kMaxCachedBytes;
  for_each_valid_row(rows, [&, rows](uint64_t i) {
    if (prefetches) {
      const uint64_t later = std::min(i + kPrefetchDistance, rows.row_count - 1);
      prefetch(reinterpret_cast<uintptr_t>(fields.data) +
               load<uint32_t>(slots, later) * fields.stride);
    }
    const uint64_t row = rows.get_row(i);
    BufferedString string;
    if (!reader.try_read(row, string)) [[unlikely]] {
      if (!stager_.has_failed())
        stager_.set_failure(fail_string(stager_.get_error(), array, name_, row));
      return false;
    }
    const uint64_t slot = load<uint32_t>(slots, i);
    stager_.add_string(get_string_state(fields.get_field(slot)), slot,
                       make_string_key(string, string.readable_size) ^ key_mask, string);
    return true;
  });
}

}  // namespace

tamis_status StringField::stage_update(grouping::Accumulators fields, const tamis_array& column,
                                       const char* name, const tamis_groups& groups,
                                       tamis_status& groups_status, tamis_error* error) {
  StringStager stager(*this, fields, column.length, error);
  // The driver uses only the validity, but rejects a column without data.
  const tamis_values values{TAMIS_UINT8, &column, column.validity};
  tamis_error groups_error;
  groups_status = grouping::update_groups(
      {groups, {&values, 1}, column.length, fields.group_count},
      [&](uint64_t /*column*/) { return StringAggregate(stager, column, name); }, &groups_error);
  const tamis_status status = stager.finish_staging();
  if (status == TAMIS_OK && groups_status != TAMIS_OK && error != nullptr) *error = groups_error;
  return status;
}

tamis_status StringField::stage_merge(grouping::Accumulators fields, const StringField& source,
                                      grouping::Accumulators source_fields,
                                      const tamis_values& mapping, tamis_error* error) {
  StringStager stager(*this, fields, source_fields.group_count, error);
  grouping::for_each_mapped_group(
      mapping, source_fields.group_count, [](uint64_t /*word*/) { return kAllSet; },
      [&](uint64_t group, uint64_t target) {
        stager.add_state(target, get_string_state(source_fields.get_field(group)),
                         source.heap_.data);
        return true;
      });
  return stager.finish_staging();
}

}  // namespace tamis::grouped_min_max
