// Serializes each row's key, and looks it up in the standard library's hash map.

#include <unordered_map>

#include "bench/harness/keys.h"

namespace bench {
namespace {

void append_value(const Column& column, uint64_t row, std::string& key) {
  if (std::string_view("uv").contains(column.format[0])) {
    const std::string_view string = column.get_string(row);
    key += static_cast<char>(string.size());
    key += string;
  } else {
    const uint64_t width = column.get_width();
    key.append(reinterpret_cast<const char*>(column.get_bytes() + row * width), width);
  }
}

void serialize_key(const Column& columns, uint64_t row, std::string& key) {
  key.clear();
  for (const Column& column : std::span(columns.child, columns.field_count)) {
    const uint64_t bit = column.offset + row;
    const bool is_valid =
        column.validity == nullptr || (column.validity[bit / 8] >> bit % 8 & 1) != 0;
    key += static_cast<char>(is_valid);
    if (is_valid && column.dictionary == nullptr) append_value(column, row, key);
    if (is_valid && column.dictionary != nullptr)
      append_value(*column.dictionary, column.get_values<int32_t>()[row], key);
  }
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("keys to ids", "unordered_map", [](Workload& workload) {
    return make_grouping_runner([&workload](std::vector<uint32_t>* ids) {
      std::unordered_map<std::string, uint32_t> groups;
      std::string key;
      for (const Batch& batch : workload.batches) {
        for (uint64_t row = 0; row < batch.first.length; ++row) {
          serialize_key(batch.first, row, key);
          const uint32_t id = groups.try_emplace(key, groups.size()).first->second;
          if (ids != nullptr) ids->push_back(id);
        }
      }
    });
  });
});

}  // namespace
}  // namespace bench
