// The key table in which take and the coalescer find the equal entries of dictionaries.
#pragma once

#include <cstdint>

#include "kernels/arrow/input.h"
#include "kernels/key_table/api.h"

namespace tamis::arrow {

// Nested and encoded entries are not compared.
inline bool is_comparable(const InputColumn& dictionary) {
  return is_flat_format(dictionary.format) && !dictionary.has_dictionary();
}

// Values are compared as bytes, which keeps -0.0 and each NaN.
inline tamis_array describe_entries(const InputColumn& dictionary) {
  tamis_array entries = describe_array(dictionary);
  if (dictionary.format.kind == Kind::kFloat) entries.type = TAMIS_FIXED_BINARY;
  return entries;
}

// Creates an empty table for the type of `keys`, which may be untrusted. The seed is a stack
// address, which is hard to predict where addresses are randomized. Ids do not depend on it.
inline tamis_status create_seeded_table(const tamis_allocator& allocator, const tamis_array& keys,
                                        tamis_key_table** table, tamis_error* error) {
  const tamis_key_type type = {keys.type, keys.width};
  const tamis_key_table_options options = {allocator, reinterpret_cast<uintptr_t>(&type), 0, 0};
  return tamis_key_table_create(&type, 1, &options, table, error);
}

}  // namespace tamis::arrow
