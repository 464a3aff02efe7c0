// Which rows tamis_sum_update adds to which group, in the order that tamis.h promises.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/views.h"

namespace tamis::reference {

inline constexpr uint64_t kLanes = 8;

struct Span {
  Integers rows;
  uint64_t length;
};

// As tamis_groups.
struct Groups {
  enum Form { kIds, kLists, kSpans, kRuns, kUngrouped };

  Form form = kIds;
  Integers indices;
  Bits index_validity;
  uint64_t index_count = 0;
  Integers offsets;
  Bits list_validity;
  std::vector<Span> spans;
  uint64_t list_count = 0;
  uint64_t first_group = 0;
  Bits filter;
};

// Rows that are added to lanes, whose fold is then added to a group.
struct Addition {
  struct Entry {
    uint64_t lane;
    uint64_t row;
  };

  uint64_t group;
  std::vector<Entry> entries;
};

struct Error {
  enum Kind { kOutOfRange, kMalformed };

  Kind kind;
  uint64_t index;
};

struct Additions {
  std::vector<Addition> before_error;
  std::optional<Error> error;
};

Additions list_additions(const Groups& groups, uint64_t length, uint64_t group_count);

}  // namespace tamis::reference
