// Keys to group ids: an ordered map, one row at a time.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tamis::reference {

// The bytes of a value, or null. A boolean is one byte.
using KeyValue = std::optional<std::string>;
using Key = std::vector<KeyValue>;

// The representative of the floats that equal `bytes`, which are 2, 4 or 8.
std::string canonicalize_float(const std::string& bytes);

// The function that docs/key_table.md defines, of a key whose floats are canonical.
uint64_t compute_stable_hash(const Key& key);

class KeyTable {
 public:
  const std::vector<Key>& get_keys() const { return keys_; }

  std::optional<uint32_t> find_key(const Key& key) const;
  uint32_t insert_key(const Key& key);

  // Keeps the groups from `begin` to `end` - 1, and numbers them from 0.
  void keep_groups(uint64_t begin, uint64_t end);

 private:
  std::map<Key, uint32_t> ids_;
  std::vector<Key> keys_;
};

}  // namespace tamis::reference
