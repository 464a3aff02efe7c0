// The key columns of a group-by, between Arrow columns and the key table. A message names no column
// until it passes through add_error_context.
#pragma once

#include <cstdint>

#include "kernels/arrow/input.h"
#include "kernels/arrow/value_column.h"
#include "kernels/key_table/api.h"

namespace tamis::arrow {

struct KeyColumn {
  ArrowSchema schema;  // of the results: the values' type, with the column's name
  Format format;
  uint32_t child_index;
  DecodedValues decoded;  // while a batch is read
  void* boolean_memory;   // the same, for arrow.bool8
};

// Sets `schema` and `format`, which `source` gives under its encodings.
tamis_status create_key_column(const ArrowSchema* source, const tamis_allocator& allocator,
                               KeyColumn* key, tamis_error* error);

tamis_key_type get_key_type(const KeyColumn& key);

// Checks that the values of `source` can be grouped with those of `key`.
tamis_status check_key_type(const ArrowSchema* source, const KeyColumn& key, tamis_error* error);

// `source` has passed check_key_type. `array` refers to memory of `key` until release_decoded_keys,
// which must follow even a failure.
tamis_status decode_keys(const InputColumn& source, const tamis_allocator& allocator,
                         KeyColumn& key, tamis_array* array, tamis_error* error);
void release_decoded_keys(KeyColumn& key);

// Returns true if two live columns of one schema have their dictionaries in the same memory.
bool shares_dictionary(const ArrowArray& a, const ArrowArray& b);

}  // namespace tamis::arrow
