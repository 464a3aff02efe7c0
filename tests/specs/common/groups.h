// Generates tamis_groups in every form.
#pragma once

#include "reference/additions.h"
#include "tests/specs/common/values.h"

namespace tamis::specs {

struct Groups {
  tamis_group_form form;
  Values indices = {};
  Values offsets = {};
  Buffer spans = {};  // They point into `indices`.
  uint64_t list_count = 0;
  uint64_t first_group = 0;
  Bitmap filter = {};

  operator tamis_groups() const;
  operator reference::Groups() const;
};

// Any integer type, but most often those that engines use.
tamis_type generate_index_type(InputSource& source);

// Sets one index to a value outside [0, limit), if its type can hold one.
void corrupt_indices(InputSource& source, const Integers& indices, uint64_t limit);

// Uniform, sorted or skewed ids of any cardinality. Only a skipped row's may be out of range.
Groups generate_ids(InputSource& source, uint64_t length, uint64_t group_count);

// Lists or spans of the sizes that `offsets` gives them. Their rows are sorted or not.
Groups generate_lists(InputSource& source, tamis_group_form form, Integers offsets,
                      uint64_t length);

// Any form, occasionally with an invalid id, row index or offset.
Groups generate_groups(InputSource& source, uint64_t length, uint64_t group_count);

}  // namespace tamis::specs
