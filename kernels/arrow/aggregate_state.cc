// The partial state of a tamis_arrow_aggregates, as a struct. docs/aggregates.md has the format.

#include <cstdio>
#include <cstring>

#include "kernels/aggregates/state.h"
#include "kernels/arrow/aggregate_output.h"
#include "kernels/arrow/aggregates.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/output.h"
#include "kernels/arrow/validation.h"
#include "kernels/count/api.h"

namespace tamis::arrow {
namespace {

// The version is in a name, since engines and file formats drop metadata.
struct RecordsName {
  RecordsName(const tamis_arrow_aggregates& aggregates, const tamis_record_format& format) {
    std::snprintf(text, sizeof text, "tamis_v%" PRIu32 "_%016" PRIx64, format.version,
                  aggregates.fingerprint);
  }

  char text[sizeof "tamis_v4294967295_0123456789abcdef"];
};

tamis_status create_state_schema(const tamis_arrow_aggregates& aggregates, ArrowSchema* out,
                                 tamis_error* error) {
  const tamis_record_format format = tamis_aggregates_get_record_format(aggregates.raw);
  const RecordsName records_name(aggregates, format);
  char text[sizeof "string_18446744073709551615"];
  std::snprintf(text, sizeof text, "w:%" PRIu32, format.record_width);
  ArrowSchema child = {};
  child.format = text;
  child.name = records_name.text;
  const auto child_count = static_cast<int64_t>(1 + aggregates.raw->string_count);
  tamis_status status =
      create_struct_schema(aggregates.allocator, "state", child_count, out, error);
  if (status != TAMIS_OK) return status;
  ArrowSchema** children = out->children;
  status = copy_schema(aggregates.allocator, child, *children++, error);
  child.name = text;
  child.flags = ARROW_FLAG_NULLABLE;
  for (uint64_t i = 0; i < aggregates.list.size() && status == TAMIS_OK; ++i) {
    if (!aggregates.raw->results[i].has_strings()) continue;
    std::snprintf(text, sizeof text, "string_%" PRIu64, i);
    child.format = aggregates.columns[aggregates.list[i].column].schema.format;
    status = copy_schema(aggregates.allocator, child, *children++, error);
  }
  return status;
}

// Without `copies_records`, the caller adds their buffer.
tamis_status create_state(const tamis_arrow_aggregates& aggregates, uint64_t first_group,
                          uint64_t group_count, bool copies_records, PendingOutput& output,
                          tamis_error* error) {
  const tamis_aggregates* raw = aggregates.raw;
  const tamis_allocator& allocator = aggregates.allocator;
  tamis_status status = aggregates::check_group_range(raw, first_group, group_count, error);
  if (status == TAMIS_OK) status = create_state_schema(aggregates, &output.schema, error);
  if (status == TAMIS_OK) {
    status = create_array(allocator, {group_count, 1, output.schema.n_children, false, {}},
                          &output.array, error);
  }
  if (status != TAMIS_OK) return status;
  ArrowArray** children = output.array.children;
  const uint64_t size = copies_records ? pad_size(group_count * raw->record_width) : 0;
  status = create_array(allocator, {group_count, 2, 0, false, {0, size}}, *children, error);
  if (status == TAMIS_OK && copies_records) {
    status = tamis_aggregates_export(raw, first_group, group_count,
                                     get_mutable_buffer(**children, 1), size, error);
  }
  for (uint64_t i = 0; i < aggregates.list.size() && status == TAMIS_OK; ++i) {
    if (raw->results[i].has_strings())
      status = create_result_array(raw, i, first_group, group_count, allocator, *++children, error);
  }
  return status;
}

tamis_status read_records(const InputColumn& records, const tamis_arrow_aggregates& aggregates,
                          tamis_partial_state* state, tamis_error* error) {
  const RecordsName expected(aggregates, state->format);
  const char* name = records.schema->name != nullptr ? records.schema->name : "";
  if (std::strcmp(name, expected.text) != 0) {
    return fail(error, TAMIS_INVALID,
                "schema.name must be \"%s\": the state has another version, other column types or "
                "other aggregates",
                expected.text);
  }
  if (records.format.kind != Kind::kBinary || records.format.type != TAMIS_FIXED_BINARY)
    return reject_format(records, TAMIS_INVALID, "fixed-size binary", error);
  if (!tamis_all(records.get_validity(), records.length))
    return fail(error, TAMIS_INVALID, "the records must have no null rows");
  state->format.record_width = records.format.width;
  state->records = records.get_data();
  return TAMIS_OK;
}

tamis_status read_state(tamis_column source, tamis_arrow_aggregates& aggregates,
                        tamis_partial_state* state, tamis_error* error) {
  InputColumn column;
  if (const tamis_status status = read_batch(source, &column, error)) return status;
  const uint64_t child_count = 1 + aggregates.raw->string_count;
  if (column.get_child_count() != child_count) {
    return fail(error, TAMIS_INVALID, "array.n_children must be %" PRIu64 ", got %" PRIu64,
                child_count, column.get_child_count());
  }
  *state = {tamis_aggregates_get_record_format(aggregates.raw), nullptr, column.length,
            aggregates.arrays.data()};
  if (const tamis_status status = read_records(column.slice_child(0), aggregates, state, error))
    return add_child_context(*column.schema, 0, status, error);
  for (uint64_t i = 0, string_index = 0; i < aggregates.list.size(); ++i) {
    if (!aggregates.raw->results[i].has_strings()) continue;
    const InputColumn child = column.slice_child(1 + string_index);
    // Binary values could put invalid UTF-8 in a result of a string type.
    const Kind kind =
        parse_format(aggregates.columns[aggregates.list[i].column].schema.format).kind;
    if (child.format.kind != kind) {
      const char* expected = kind == Kind::kString ? "a string type" : "a binary type";
      return add_child_context(*column.schema, 1 + string_index,
                               reject_format(child, TAMIS_INVALID, expected, error), error);
    }
    aggregates.arrays[string_index++] = describe_array(child);
  }
  return TAMIS_OK;
}

}  // namespace

extern "C" tamis_status tamis_arrow_aggregates_export(const tamis_arrow_aggregates* aggregates,
                                                      uint64_t first_group, uint64_t group_count,
                                                      tamis_column out, tamis_error* error) {
  if (aggregates == nullptr) return fail_null(error, "aggregates");
  if (const tamis_status status = validate_output(out, error)) return status;
  PendingOutput output;
  return output.commit_output(
      create_state(*aggregates, first_group, group_count, true, output, error), out);
}

extern "C" tamis_status tamis_arrow_aggregates_emit_state(tamis_arrow_aggregates* aggregates,
                                                          uint64_t group_count, tamis_column out,
                                                          tamis_error* error) {
  if (aggregates == nullptr) return fail_null(error, "aggregates");
  if (const tamis_status status = validate_output(out, error)) return status;
  const bool copies_records = group_count != aggregates->raw->group_count || group_count == 0;
  PendingOutput output;
  tamis_status status = create_state(*aggregates, 0, group_count, copies_records, output, error);
  if (status == TAMIS_OK && copies_records) {
    status = tamis_aggregates_remove_first(aggregates->raw, group_count, error);
  } else if (status == TAMIS_OK) {
    void* records = tamis_aggregates_detach_records(aggregates->raw);
    output.array.children[0]->buffers[1] = records;
    attach_memory(output.array.children[0], records);
  }
  return output.commit_output(status, out);
}

extern "C" tamis_status tamis_arrow_aggregates_import(tamis_arrow_aggregates* into,
                                                      tamis_column state, tamis_values mapping,
                                                      tamis_error* error) {
  if (into == nullptr) return fail_null(error, "into");
  tamis_partial_state raw_state;
  if (const tamis_status status = read_state(state, *into, &raw_state, error))
    return add_error_context("state", status, error);
  return tamis_aggregates_import(into->raw, &raw_state, mapping, error);
}

}  // namespace tamis::arrow
