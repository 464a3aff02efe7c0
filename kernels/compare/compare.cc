// Validates a predicate, and compares a dictionary's entries in place of its rows.
#include "kernels/base/array.h"
#include "kernels/base/error.h"
#include "kernels/compare/api.h"
#include "kernels/compare/evaluate.h"
#include "kernels/compare/plain_numbers.h"
#include "kernels/compare/term.h"
#include "kernels/count/api.h"

namespace tamis::compare {
namespace {

// The results and their validity take two bits of stack for each.
constexpr uint64_t kMaxStackEntryCount = 32768;

TAMIS_INLINE const tamis_array& get_values(const tamis_array& array) {
  return *(array.dictionary == nullptr ? &array : array.dictionary);
}

TAMIS_INLINE tamis_status check_operand(const tamis_operand& operand, const char* name,
                                        const Request& request) {
  const tamis_array& array = operand.array;
  if (!has_plain_numbers(array)) {
    if (const tamis_status status = check_array(array, name, request.error)) return status;
  }
  if (operand.is_scalar) {
    if (array.length == 1) return TAMIS_OK;
    return fail(request.error, TAMIS_INVALID,
                "%s.length (%" PRIu64 ") must be 1, since it is a scalar", name, array.length);
  }
  if (has_rows(array, request.first_row, request.length)) return TAMIS_OK;
  return fail(request.error, TAMIS_INVALID,
              "first_row (%" PRIu64 ") + length (%" PRIu64 ") exceeds %s.length (%" PRIu64 ")",
              request.first_row, request.length, name, array.length);
}

tamis_status check_list(const tamis_array& list, tamis_error* error) {
  if (const tamis_status status = check_array(list, "right", error)) return status;
  if (list.length <= TAMIS_MAX_IN_LIST_LENGTH) return TAMIS_OK;
  return fail(error, TAMIS_UNSUPPORTED,
              "right.length (%" PRIu64 ") exceeds TAMIS_MAX_IN_LIST_LENGTH (%" PRIu64 ")",
              list.length, TAMIS_MAX_IN_LIST_LENGTH);
}

// `common` is the values of an earlier operand, which these replace if their type is TAMIS_NULL.
TAMIS_INLINE tamis_status unify_types(const tamis_array& array, const char* name,
                                      const tamis_array*& common, tamis_error* error) {
  const tamis_array& values = get_values(array);
  if (common->type == TAMIS_NULL) common = &values;
  if (values.type == common->type) {
    if (values.type != TAMIS_FIXED_BINARY || values.width == common->width) return TAMIS_OK;
    return fail(error, TAMIS_INVALID,
                "the width of %s (%" PRIu32 ") must equal that of the other operands (%" PRIu32 ")",
                name, values.width, common->width);
  }
  if (values.type == TAMIS_NULL || (is_string(values.type) && is_string(common->type)))
    return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "the value type of %s (%s) must equal that of the other operands (%s)", name,
              get_type_name(values.type).text, get_type_name(common->type).text);
}

tamis_status check_flags(const tamis_predicate& predicate, tamis_type type, tamis_error* error) {
  uint32_t allowed_flags = 0;
  if (!is_null_test(predicate.comparison) && (is_any_float(type) || type == TAMIS_NULL))
    allowed_flags |= TAMIS_COMPARE_TOTAL_ORDER;
  if (is_between(predicate.comparison))
    allowed_flags |= TAMIS_COMPARE_EXCLUDE_LOWER | TAMIS_COMPARE_EXCLUDE_UPPER;
  if ((predicate.flags & ~allowed_flags) == 0) return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "flags (0x%" PRIx32 "): 0x%" PRIx32 " does not apply to comparison %" PRId32 " of %s",
              predicate.flags, predicate.flags & ~allowed_flags, predicate.comparison,
              get_type_name(type).text);
}

TAMIS_INLINE tamis_status check_predicate(const tamis_predicate& predicate,
                                          const Request& request) {
  const tamis_comparison comparison = predicate.comparison;
  tamis_error* error = request.error;
  if (!is_comparison(comparison)) return fail_comparison(error, comparison);
  tamis_status status = check_operand(predicate.left, "left", request);
  if (status != TAMIS_OK) return status;
  const tamis_array* common = &get_values(predicate.left.array);
  if (!is_null_test(comparison)) {
    status = is_in_list(comparison) ? check_list(predicate.right.array, error)
                                    : check_operand(predicate.right, "right", request);
    if (status == TAMIS_OK) status = unify_types(predicate.right.array, "right", common, error);
  }
  if (status == TAMIS_OK && is_between(comparison)) {
    status = check_operand(predicate.upper, "upper", request);
    if (status == TAMIS_OK) status = unify_types(predicate.upper.array, "upper", common, error);
  }
  if (status != TAMIS_OK || predicate.flags == 0) return status;
  return check_flags(predicate, common->type, error);
}

// Whether the result of a row is that of its dictionary entry, and null for a null index.
bool depends_only_on_entry(const tamis_predicate& predicate) {
  const tamis_comparison comparison = predicate.comparison;
  if (predicate.left.array.dictionary == nullptr || predicate.left.is_scalar ||
      is_null_test(comparison))
    return false;
  if (is_in_list(comparison)) return predicate.right.array.length != 0;
  return predicate.right.is_scalar && (!is_between(comparison) || predicate.upper.is_scalar);
}

[[gnu::noinline]] tamis_status evaluate_entries(const tamis_predicate& predicate,
                                                const Source& left, const Request& request) {
  const tamis_array& dictionary = *left.values;
  uint8_t stack_memory[2 * kMaxStackEntryCount / 8];
  uint8_t* bits = dictionary.length <= kMaxStackEntryCount
                      ? stack_memory
                      : static_cast<uint8_t*>(predicate.scratch);
  if (bits == nullptr) return evaluate_predicate(predicate, left, request);
  uint8_t* validity = bits + 8 * get_word_count(dictionary.length);
  if (request.out.validity.data == nullptr) validity = nullptr;
  // A corrupt entry is an error only if a selected row refers to it.
  if (evaluate_predicate(predicate, make_column_source(dictionary, left.name),
                         {0, dictionary.length, {}, {{bits, 0}, {validity, 0}}, nullptr}) !=
      TAMIS_OK)
    return evaluate_predicate(predicate, left, request);
  tamis_array results{};
  results.type = TAMIS_BOOLEAN;
  results.length = dictionary.length;
  results.data = bits;
  if (!tamis_all({validity, 0}, dictionary.length)) results.validity.data = validity;
  return evaluate_lookup({left.name, &results, left.indices, 0, false, false}, request);
}

[[gnu::noinline]] tamis_status compare_rows(const tamis_predicate& predicate,
                                            const Request& request) {
  if (const tamis_status status = check_predicate(predicate, request)) return status;
  if (request.length == 0) return TAMIS_OK;
  if (request.out.bits.data == nullptr) return fail_null(request.error, "out.bits.data");
  Source left;
  if (const tamis_status status = make_source(predicate.left, "left", left, request.error))
    return status;
  if (depends_only_on_entry(predicate) && left.values->length <= request.length)
    return evaluate_entries(predicate, left, request);
  return evaluate_predicate(predicate, left, request);
}

// For arguments that pass is_plain_comparison.
[[gnu::noinline]] tamis_status compare_plain_rows(const tamis_predicate& predicate,
                                                  uint64_t first_row, uint64_t length,
                                                  tamis_bits selection, tamis_mutable_bits out) {
  const tamis_bits validity = advance_bitmap(predicate.left.array.validity, first_row);
  const tamis_bits rows = selection.data == nullptr ? validity : selection;
  uint64_t done_count = 0;
  if ((selection.data == nullptr || validity.data == nullptr) && out.offset % 8 == 0 &&
      (rows.data == nullptr || rows.offset % 8 == 0)) {
    done_count = length - length % 64;
    compare_whole_words(predicate, first_row, done_count,
                        rows.data == nullptr ? nullptr : rows.data + rows.offset / 8,
                        selection.data != nullptr, out.data + out.offset / 8);
    if (done_count == length) return TAMIS_OK;
  }
  return compare_rows(predicate, {first_row + done_count,
                                  length - done_count,
                                  advance_bitmap(selection, done_count),
                                  {advance_bitmap(out, done_count), {}},
                                  nullptr});
}

}  // namespace

tamis_status fail_comparison(tamis_error* error, tamis_comparison comparison) {
  return fail(error, TAMIS_INVALID, "comparison (%" PRId32 ") is not a tamis_comparison",
              comparison);
}

extern "C" tamis_status tamis_compare(const tamis_predicate* predicate, uint64_t first_row,
                                      uint64_t length, tamis_bits selection, tamis_mutable_mask out,
                                      tamis_error* error) {
  if (predicate == nullptr) return fail_null(error, "predicate");
  if (!is_plain_comparison(*predicate, first_row, length, out))
    return compare_rows(*predicate, {first_row, length, selection, out, error});
  if (length - 1 >= 63 || !predicate->right.is_scalar || predicate->flags != 0)
    return compare_plain_rows(*predicate, first_row, length, selection, out.bits);
  uint64_t word = compare_short_column(*predicate, first_row, length);
  const tamis_bits validity = advance_bitmap(predicate->left.array.validity, first_row);
  if (validity.data != nullptr) word &= read_bits_or_set(validity, length);
  if (selection.data != nullptr) word &= read_bits_or_set(selection, length);
  write_bits(out.bits, word, length);
  return TAMIS_OK;
}

extern "C" uint64_t tamis_compare_scratch_size(const tamis_predicate* predicate) {
  if (predicate == nullptr || !depends_only_on_entry(*predicate)) return 0;
  const tamis_array& indices = predicate->left.array;
  const uint64_t entry_count = indices.dictionary->length;
  if (entry_count <= kMaxStackEntryCount || entry_count > indices.length) return 0;
  return 2 * sizeof(uint64_t) * get_word_count(entry_count);
}

}  // namespace tamis::compare
