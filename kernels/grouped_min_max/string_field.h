// The minimum or the maximum of a column of strings or binary values, as one field of a record.
#pragma once

#include <cstdint>

#include "kernels/base/array.h"
#include "kernels/grouped_min_max/extremum.h"
#include "kernels/grouped_min_max/string_key.h"
#include "kernels/grouping/accumulators.h"
#include "kernels/grouping/api.h"

namespace tamis::grouped_min_max {

// A field holds a string of up to 15 bytes; longer ones are in a heap that this object owns. So
// fields may be moved by memmove, but not copied: export with `finish`, and import with
// `stage_update`, with the mapping as group ids. Null slots are not used.
//
// A change has two steps, so that one over several fields is all or nothing. A `stage_` function
// changes nothing if it fails. If it succeeds, call `commit` or `roll_back`, which cannot fail,
// while its input is still valid and before any other function. Until then the fields borrow their
// new strings, so each group copies at most one per batch.
class StringField {
 public:
  static constexpr uint64_t kWidth = sizeof(StringState);
  static constexpr uint64_t kAlignment = 16;  // For speed only.

  StringField(Extremum extremum, const tamis_allocator& allocator)
      : allocator_(allocator), key_mask_(extremum == Extremum::kMin ? kAllSet : 0) {}
  void destroy();

  // The bytes that it holds from the allocator: none without long strings, and otherwise at most
  // four times their size plus 8 for each group, unless an allocation to shrink the heap failed.
  [[nodiscard]] uint64_t get_memory_size() const;

  // An empty field is all zeros.
  static void initialize(grouping::Accumulators fields);

  // `column` has passed check_array. Its values, or those of its dictionary, are TAMIS_FIXED_BINARY
  // or strings; `name` is for messages. Fails with TAMIS_NO_MEMORY, or for an invalid offset, view
  // or dictionary index. Invalid `groups` are no failure: what precedes the invalid id or list is
  // staged, and `groups_status` and `error` report it as grouping::update_groups does.
  tamis_status stage_update(grouping::Accumulators fields, const tamis_array& column,
                            const char* name, const tamis_groups& groups,
                            tamis_status& groups_status, tamis_error* error);

  // Requires that grouping::check_mapping has accepted `mapping`, and that `source` is another
  // object of the same extremum. Fails with TAMIS_NO_MEMORY.
  tamis_status stage_merge(grouping::Accumulators fields, const StringField& source,
                           grouping::Accumulators source_fields, const tamis_values& mapping,
                           tamis_error* error);

  void commit(grouping::Accumulators fields);
  void roll_back(grouping::Accumulators fields);

  // Releases the strings of the first `group_count` groups. Call it before they are overwritten.
  void remove_first(grouping::Accumulators fields, uint64_t group_count);

  // The size of the `bytes` that `finish` writes for these arguments.
  [[nodiscard]] static uint64_t count_bytes(grouping::Accumulators fields, tamis_type type,
                                            uint64_t first_group, uint64_t group_count);

  // An Arrow array of `type`. `data` gets group_count + 1 offsets from 0, or `group_count` views
  // into `bytes` as buffer 0, or values of `width` bytes, which is the size of every string.
  struct Output {
    tamis_type type;
    uint32_t width;
    void* data;
    tamis_mutable_bits validity;  // May be absent.
    void* bytes;
    uint64_t byte_capacity;
  };

  // Fails with TAMIS_TOO_SMALL, or with TAMIS_OVERFLOW at the group whose end exceeds a 32-bit
  // offset. It then writes nothing.
  tamis_status finish(grouping::Accumulators fields, uint64_t first_group, uint64_t group_count,
                      const Output& out, tamis_error* error) const;

 private:
  friend class StringStager;

  struct Heap {
    uint8_t* data = nullptr;
    uint64_t capacity = 0;
    uint64_t size = 0;  // Includes the strings that have been replaced.
  };

  // The state of a staged group before the change.
  struct UndoEntry {
    StringState state;
    uint64_t group;
  };

  [[nodiscard]] Uint128 orient_key(Uint128 key) const {
    return key ^ (Uint128{key_mask_} << 64 | key_mask_);
  }

  tamis_status reserve_heap(grouping::Accumulators fields, tamis_error* error);
  void append_string(Heap& heap, StringState& state) const;
  void clear_change();

  tamis_allocator allocator_;
  uint64_t key_mask_;
  Heap heap_;
  uint64_t live_size_ = 0;  // Of the long strings of all groups.

  // The staged change.
  UndoEntry* undo_log_ = nullptr;
  uint64_t undo_count_ = 0;
  Heap next_heap_;  // Unless it has no data, the commit compacts the strings into it.
};

}  // namespace tamis::grouped_min_max
