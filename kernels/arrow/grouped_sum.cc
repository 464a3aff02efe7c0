#include "kernels/aggregates/value_type.h"
#include "kernels/arrow/aggregate_output.h"
#include "kernels/arrow/api.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/mask.h"
#include "kernels/arrow/options.h"
#include "kernels/arrow/output.h"
#include "kernels/arrow/validation.h"
#include "kernels/arrow/value_column.h"

namespace tamis::arrow {
namespace {

// One call of tamis_arrow_grouped_sum.
class GroupedSum {
 public:
  // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): read_arguments sets them
  GroupedSum() { decoded_.memory = mask_.memory = nullptr; }

  tamis_status read_arguments(tamis_column values, tamis_column groups, uint64_t group_count,
                              const tamis_options* options, tamis_error* error) {
    if (const tamis_status status = read_options(options, &options_, error)) return status;
    InputColumn column;
    tamis_status status = read_column_tree(values, &column, error);
    if (status == TAMIS_OK)
      status = read_value_type(values.schema, TAMIS_AGGREGATE_SUM, &type_, error);
    if (status == TAMIS_OK)
      status = decode_values(column, options_.allocator, &array_, &decoded_, error);
    if (status != TAMIS_OK) return add_error_context("values", status, error);
    status = read_groups(groups, column, group_count, &groups_, error);
    if (status != TAMIS_OK) return add_error_context("groups", status, error);
    mask_.rows = {};
    if (options_.sum_mask.schema == nullptr && options_.sum_mask.array == nullptr) return TAMIS_OK;
    status = read_row_mask(options_.sum_mask, column, options_.allocator, &mask_, error);
    return status == TAMIS_OK ? status : add_error_context("options.sum_mask", status, error);
  }

  // Whether tamis_grouped_sum takes the arguments as they are. That saves the 200 ns that a
  // tamis_aggregates costs.
  [[nodiscard]] bool is_plain() const {
    const Kind kind = type_.format.kind;
    return (kind == Kind::kInteger || kind == Kind::kFloat || kind == Kind::kDecimal) &&
           !type_.is_bool8 && array_.dictionary == nullptr && !has_counts() &&
           mask_.rows.validity.data == nullptr;
  }

  [[gnu::noinline]] tamis_status sum_plain_values(uint64_t group_count, const char* name,
                                                  tamis_column out, tamis_error* error) {
    const tamis_allocator& allocator = options_.allocator;
    const uint32_t flags = get_sum_flags();
    const tamis_value_type type =
        aggregates::get_sum_type({array_.type, 0, type_.format.scale, TAMIS_AS_STORED}, flags);
    // For invalid arguments this size is 0, and tamis_grouped_sum reports the error.
    const uint64_t size = tamis_sum_size(array_.type, flags, group_count);
    const uint64_t length = size == 0 ? 0 : group_count;
    alignas(kAlignment) uint8_t stack_state[512];
    uint8_t* state = size <= sizeof stack_state ? stack_state
                                                : allocate(allocator, size, "the sum state", error);
    if (state == nullptr) return TAMIS_NO_MEMORY;
    PendingOutput output;
    ArrowArray& sums = output.array;
    tamis_status status = create_array(
        allocator,
        {length, 2, 0, false, {pad_size(length / 8), pad_size(length * get_byte_width(type.type))}},
        &sums, error);
    if (status == TAMIS_OK) {
      const tamis_sum_output buffers = {
          get_mutable_buffer(sums, 1), {get_mutable_buffer(sums, 0), 0}, nullptr, length};
      groups_.filter = mask_.rows.bits;
      status = tamis_grouped_sum({array_.type, array_.data, array_.validity}, array_.length,
                                 &groups_, group_count, flags, state, size, &buffers, error);
    }
    if (state != stack_state) deallocate(state);
    if (status == TAMIS_OK) {
      update_null_count(&sums);
      const ResultSchema result(TAMIS_AGGREGATE_SUM, type, *type_.schema, name);
      status = copy_schema(allocator, result.schema, &output.schema, error);
    }
    return output.commit_output(status, out);
  }

  [[gnu::noinline]] tamis_status compute_sums(uint64_t group_count, tamis_error* error) {
    const tamis_aggregate list[] = {
        adapt_aggregate({TAMIS_AGGREGATE_SUM, 0, get_sum_flags()}, type_),
        {TAMIS_AGGREGATE_COUNT, 0, 0}};
    const tamis_value_type type = get_raw_type(type_);
    tamis_status status = tamis_aggregates_create(&type, 1, list, has_counts() ? 2 : 1,
                                                  &options_.allocator, &aggregates_, error);
    if (status == TAMIS_OK) status = tamis_aggregates_grow(aggregates_, group_count, error);
    if (status != TAMIS_OK) return status;
    return tamis_aggregates_update(aggregates_, &array_, array_.length, &groups_, &mask_.rows,
                                   error);
  }

  // Not inlined, so that it does not share the stack with the update.
  [[gnu::noinline]] tamis_status export_sums(uint64_t group_count, const char* name,
                                             tamis_column out, tamis_error* error) const {
    const tamis_allocator& allocator = options_.allocator;
    ResultSchema sums(TAMIS_AGGREGATE_SUM, tamis_aggregates_get_result_type(aggregates_, 0),
                      *type_.schema, has_counts() ? "sum" : name);
    PendingOutput output;
    tamis_status status = TAMIS_OK;
    if (!has_counts()) {
      status = create_result_array(aggregates_, 0, 0, group_count, allocator, &output.array, error);
      if (status == TAMIS_OK) status = copy_schema(allocator, sums.schema, &output.schema, error);
      return output.commit_output(status, out);
    }
    status = create_array(allocator, {group_count, 1, 2, false, {}}, &output.array, error);
    for (uint64_t i = 0; i < 2 && status == TAMIS_OK; ++i) {
      status = create_result_array(aggregates_, i, 0, group_count, allocator,
                                   output.array.children[i], error);
    }
    ResultSchema counts(TAMIS_AGGREGATE_COUNT, tamis_aggregates_get_result_type(aggregates_, 1),
                        *type_.schema, "count");
    ArrowSchema* fields[] = {&sums.schema, &counts.schema};
    const ArrowSchema parent = {"+s", name, nullptr, 0, 2, fields, nullptr, nullptr, nullptr};
    if (status == TAMIS_OK) status = copy_schema(allocator, parent, &output.schema, error);
    return output.commit_output(status, out);
  }

  void deallocate_memory() const {
    if (aggregates_ != nullptr) tamis_aggregates_destroy(aggregates_);
    deallocate(decoded_.memory);
    deallocate(mask_.memory);
  }

 private:
  [[nodiscard]] bool has_counts() const { return (options_.flags & TAMIS_SUM_COUNTS) != 0; }
  [[nodiscard]] uint32_t get_sum_flags() const {
    return options_.flags & (TAMIS_SUM_WRAP | TAMIS_SUM_EXACT | TAMIS_SUM_WIDEN);
  }

  tamis_options options_;
  ValueType type_;
  tamis_array array_;
  DecodedValues decoded_;
  tamis_groups groups_;
  DecodedMask mask_;
  tamis_aggregates* aggregates_ = nullptr;
};

}  // namespace

extern "C" tamis_status tamis_arrow_grouped_sum(tamis_column values, tamis_column groups,
                                                uint64_t group_count, const tamis_options* options,
                                                tamis_column out, tamis_error* error) {
  GroupedSum sum;
  tamis_status status = sum.read_arguments(values, groups, group_count, options, error);
  if (status == TAMIS_OK) status = validate_output(out, error);
  if (status == TAMIS_OK && sum.is_plain()) {
    status = sum.sum_plain_values(group_count, values.schema->name, out, error);
  } else if (status == TAMIS_OK) {
    status = sum.compute_sums(group_count, error);
    if (status == TAMIS_OK) status = sum.export_sums(group_count, values.schema->name, out, error);
  }
  sum.deallocate_memory();
  return status;
}

}  // namespace tamis::arrow
