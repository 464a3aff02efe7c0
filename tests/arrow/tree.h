// Random columns of every layout, nested and sliced, with unspecified values wherever the format
// allows it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/tamis.h"
#include "tests/harness/input_source.h"

namespace tamis::arrow_test {

using harness::InputSource;

// One array and its schema. Each buffer is a heap block that ends where the buffer does.
struct Tree {
  operator tamis_column() { return {&schema, &array}; }

  ArrowSchema schema{};
  ArrowArray array{};
  int releases = 0;  // of `array`, which also frees every buffer below it

  std::string format;
  std::string name;
  std::vector<std::vector<uint8_t>> memory;
  std::vector<const void*> buffers;
  std::vector<std::unique_ptr<Tree>> children;
  std::vector<ArrowSchema*> child_schemas;
  std::vector<ArrowArray*> child_arrays;
  std::unique_ptr<Tree> dictionary;
};

using TreePtr = std::unique_ptr<Tree>;

struct TreeOptions {
  // Misaligns buffers, omits names and gives empty arrays offsets, which not every consumer takes.
  bool is_unusual = true;
  bool corrupts_rows = false;  // puts some offsets, views, type ids and run ends out of range
};

// ArrowSchema.metadata, from alternating keys and values.
std::string encode_metadata(const std::vector<std::string>& keys_and_values);

uint64_t random_row_count(InputSource& source);

TreePtr random_tree(InputSource& source, uint64_t length, TreeOptions options = {});

TreePtr random_booleans(InputSource& source, uint64_t length, TreeOptions options = {});

// Booleans, arrow.bool8 or nulls, in any encoding.
TreePtr random_mask(InputSource& source, uint64_t length, TreeOptions options = {});

// Integers of any type. Indices that are not null are below `limit`.
TreePtr random_integers(InputSource& source, uint64_t length, TreeOptions options = {});
TreePtr random_indices(InputSource& source, uint64_t length, uint64_t limit,
                       TreeOptions options = {});
TreePtr random_index_lists(InputSource& source, uint64_t count, uint64_t limit,
                           TreeOptions options = {});

}  // namespace tamis::arrow_test
