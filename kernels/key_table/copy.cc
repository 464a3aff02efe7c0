#include "kernels/key_table/copy.h"

#include "kernels/base/allocation.h"
#include "kernels/key_table/map.h"
#include "kernels/key_table/output.h"

namespace tamis::key_table {
namespace {

constexpr uint64_t kChunkGroups = 4 * kBlockRows;

// Keys of the source table, as columns.
struct Chunk {
  tamis_key_output* outputs;
  tamis_array* arrays;
  uint8_t* memory;
  uint64_t memory_size;
};

// Points the outputs and arrays into `memory`, unless it is null. Returns the size that they take.
uint64_t assign_buffers(const Table& source, uint64_t count, uint8_t* memory, const Chunk& chunk) {
  uint64_t size = 0;
  const auto reserve = [&](uint64_t byte_count) {
    uint8_t* buffer = memory == nullptr ? nullptr : memory + size;
    size += align_size(byte_count);
    return buffer;
  };
  for (uint64_t c = 0; c < source.column_count; ++c) {
    const tamis_key_type type = get_columns(source)[c].type;
    tamis_key_output& out = chunk.outputs[c];
    out.data = reserve(is_string(type.type) ? (count + 1) * sizeof(uint64_t) : count * type.width);
    out.validity = {out.null_count == 0 ? nullptr : reserve(count / 8 + 1), 0};
    out.byte_capacity = align_size(out.byte_count + kMaxPackedWidth);
    out.bytes = reserve(out.byte_capacity);
    chunk.arrays[c] = {type.type, type.width,        count,   out.data, 0, {out.validity.data, 0},
                       out.bytes, out.byte_capacity, nullptr, nullptr,  0, nullptr};
  }
  return size;
}

tamis_status read_chunk(const tamis_allocator& allocator, const Table& source, uint64_t first_group,
                        uint64_t count, Chunk& chunk, tamis_error* error) {
  output_keys(source, first_group, count, chunk.outputs, false, nullptr);
  const uint64_t size = assign_buffers(source, count, nullptr, chunk);
  if (size > chunk.memory_size) {
    deallocate(chunk.memory);
    chunk.memory = allocate(allocator, size, "a copy of keys", error);
    chunk.memory_size = size;
    if (chunk.memory == nullptr) return TAMIS_NO_MEMORY;
  }
  assign_buffers(source, count, chunk.memory, chunk);
  return output_keys(source, first_group, count, chunk.outputs, true, error);
}

}  // namespace

tamis_status insert_groups(Table& target, const Table& source, void* mapping, tamis_error* error) {
  const uint64_t column_count = source.column_count;
  uint8_t* descriptors = allocate(target.options.allocator,
                                  column_count * (sizeof(tamis_key_output) + sizeof(tamis_array)),
                                  "a copy of keys", error);
  if (descriptors == nullptr) return TAMIS_NO_MEMORY;
  auto* outputs = reinterpret_cast<tamis_key_output*>(descriptors);
  Chunk chunk{outputs, reinterpret_cast<tamis_array*>(outputs + column_count), nullptr, 0};
  for (uint64_t c = 0; c < column_count; ++c) {
    outputs[c] = {};
    outputs[c].type = get_columns(source)[c].type.type;
  }

  set_checkpoint(target);
  const uint64_t group_count = get_group_ids(source).get_count();
  tamis_status status = TAMIS_OK;
  for (uint64_t group = 0; group < group_count && status == TAMIS_OK; group += kChunkGroups) {
    const uint64_t count = std::min(kChunkGroups, group_count - group);
    status = read_chunk(target.options.allocator, source, group, count, chunk, error);
    if (status != TAMIS_OK) break;
    void* ids =
        mapping == nullptr ? nullptr : static_cast<uint8_t*>(mapping) + group * sizeof(uint32_t);
    status = map_batch(target, {chunk.arrays, column_count, count, {}, nullptr}, true, ids, error);
    if (status == TAMIS_OVERFLOW && error != nullptr) error->index += group;
  }
  if (status != TAMIS_OK) roll_back(target);
  deallocate(chunk.memory);
  deallocate(descriptors);
  return status;
}

tamis_status rebuild_table(Table& table, tamis_error* error) {
  if (get_group_ids(table).get_count() == 0) {
    clear_table(table);
    return TAMIS_OK;
  }
  Table* copy = allocate_table(table.options, table.column_count, error);
  if (copy == nullptr) return TAMIS_NO_MEMORY;
  for (uint64_t c = 0; c < table.column_count; ++c) {
    const Column& column = get_columns(table)[c];
    get_columns(*copy)[c].type = column.type;
    get_columns(*copy)[c].is_interned = column.is_interned || column.needs_interning;
  }
  clear_table(*copy);
  copy->probe_count = table.probe_count;
  const tamis_status status = insert_groups(*copy, table, nullptr, error);
  table.probe_count = copy->probe_count;
  clear_table(status == TAMIS_OK ? table : *copy);
  if (status == TAMIS_OK) std::memcpy(&table, copy, sizeof table + get_columns(table).size_bytes());
  deallocate(copy);
  return status;
}

}  // namespace tamis::key_table
