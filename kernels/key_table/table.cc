#include "kernels/key_table/table.h"

#include <cstdio>

#include "kernels/base/allocation.h"
#include "kernels/key_table/hash.h"

namespace tamis::key_table {
namespace {

void visit_buffers(const Table& table, auto visit) {
  visit(table.words.index.slots);
  visit(table.words.keys);
  visit(table.block_words);
  visit(table.tuples.slots);
  visit(table.key_cache);
  for (const Column& column : get_columns(table)) {
    visit(column.values.index.slots);
    visit(column.values.entries);
    visit(column.values.bytes);
    visit(column.cache.slots);
    visit(column.cache.snapshot);
  }
}

}  // namespace

Table* allocate_table(const tamis_key_table_options& options, uint64_t column_count,
                      tamis_error* error) {
  const uint64_t size = sizeof(Table) + column_count * sizeof(Column);
  uint8_t* memory = allocate(options.allocator, size, "a key table", error);
  if (memory == nullptr) return nullptr;
  std::memset(memory, 0, size);
  auto* table = reinterpret_cast<Table*>(memory);
  table->options = options;
  const uint64_t state = mix_word(mix_word(options.seed) + kGoldenRatio);
  table->seed = {state, mix_word(state), ~options.cleared_hash_bits};
  table->column_count = column_count;
  return table;
}

[[gnu::noinline]] void clear_table(Table& table) {
  visit_buffers(table, deallocate);
  table.words = {};
  table.tuples = {};
  table.key_cache = nullptr;
  table.is_key_cache_disabled = false;
  table.words.word_count = 1;
  table.block_words = nullptr;
  table.bit_count = table.row_count = table.repacked_key_count = table.min_compaction_id = 0;
  for (Column& column : get_columns(table)) {
    const tamis_key_type type = column.type;
    const bool is_interned =
        column.is_interned || column.needs_interning || type.width > kMaxPackedWidth;
    column = {};
    column.type = type;
    column.is_interned = is_interned;
    column.fields[kValidityField].base = column.new_fields[kValidityField].base = 1;
  }
}

uint64_t count_bytes(const Table& table) {
  uint64_t count = get_allocated_size(&table);
  visit_buffers(table, [&](const void* buffer) { count += get_allocated_size(buffer); });
  return count;
}

tamis_status check_type(tamis_key_type actual, tamis_key_type expected, const char* name,
                        uint64_t index, tamis_error* error) {
  if (actual.type != expected.type) {
    return fail(error, TAMIS_INVALID,
                "the type of %s[%" PRIu64 "] (%s) must equal that of the table's column (%s)", name,
                index, is_string(actual.type) ? "a string type" : get_type_name(actual.type).text,
                is_string(expected.type) ? "a string type" : get_type_name(expected.type).text);
  }
  if (actual.width == expected.width) return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "the width of %s[%" PRIu64 "] (%" PRIu32
              ") must equal that of the table's column (%" PRIu32 ")",
              name, index, actual.width, expected.width);
}

tamis_status check_batch(const Table* table, const tamis_key_batch* batch, tamis_error* error) {
  if (batch == nullptr) return fail_null(error, "batch");
  if (table != nullptr && batch->column_count != table->column_count) {
    return fail(error, TAMIS_INVALID,
                "batch.column_count (%" PRIu64 ") must equal the table's (%" PRIu64 ")",
                batch->column_count, table->column_count);
  }
  if (batch->columns == nullptr && batch->column_count != 0)
    return fail_null(error, "batch.columns");
  for (uint64_t c = 0; c < batch->column_count; ++c) {
    const tamis_array& array = batch->columns[c];
    // The name is formatted only for a message.
    if (check_array(array, "", nullptr) != TAMIS_OK) {
      char name[32];
      std::snprintf(name, sizeof name, "columns[%" PRIu64 "]", c);
      return check_array(array, name, error);
    }
    if (array.length != batch->length) {
      return fail(error, TAMIS_INVALID,
                  "columns[%" PRIu64 "].length (%" PRIu64 ") must equal batch.length (%" PRIu64 ")",
                  c, array.length, batch->length);
    }
    if (table == nullptr) continue;
    const tamis_array& values = array.dictionary == nullptr ? array : *array.dictionary;
    const tamis_status status = check_type(normalize_type(values.type, values.width),
                                           get_columns(*table)[c].type, "columns", c, error);
    if (status != TAMIS_OK) return status;
  }
  return TAMIS_OK;
}

}  // namespace tamis::key_table
