// AND, OR, AND NOT and NOT of Arrow masks.

#include "kernels/arrow/compare_output.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/mask.h"
#include "kernels/arrow/validation.h"
#include "kernels/arrow/value_column.h"
#include "kernels/base/array.h"

namespace tamis::arrow {
namespace {

// A mask whose nulls are kept, which decode_mask does only for plain booleans. So an encoded one is
// compared with true.
struct NullableMask {
  tamis_mask rows;
  uint64_t length;
  PendingOutput decoded;
};

tamis_status read_nullable_mask(tamis_column source, const char* name,
                                const tamis_allocator& allocator, NullableMask* mask,
                                tamis_error* error) {
  InputColumn column;
  tamis_status status = read_mask(source, &column, error);
  if (status == TAMIS_OK && column.format.layout != Layout::kBoolean) {
    static constexpr uint8_t kTrue = 1;
    const void* buffers[] = {nullptr, &kTrue};
    ArrowSchema schema{};
    schema.format = "b";
    schema.release = source.schema->release;  // Never called, since inputs are borrowed.
    ArrowArray array{1, 0, 0, 2, 0, buffers, nullptr, nullptr, source.array->release, nullptr};
    const tamis_arrow_operand operands[] = {{source, false}, {{&schema, &array}, true}};
    const tamis_compare_options options{sizeof options, 0, allocator, {}};
    const tamis_column decoded{&mask->decoded.schema, &mask->decoded.array};
    status = tamis_arrow_compare(TAMIS_EQUAL, operands, 2, &options, decoded, error);
    if (status == TAMIS_OK) column = InputColumn::wrap(decoded);
  }
  if (status != TAMIS_OK) return add_error_context(name, status, error);
  mask->rows = {column.get_bits(), column.get_validity()};
  mask->length = column.length;
  return TAMIS_OK;
}

// `b` is NULL for NOT.
tamis_status combine_columns(decltype(tamis_mask_and)* combine, tamis_column a,
                             const tamis_column* b, const tamis_allocator* given_allocator,
                             tamis_column out, tamis_error* error) {
  const tamis_allocator allocator =
      given_allocator == nullptr ? tamis_allocator{} : *given_allocator;
  if (const tamis_status status = check_allocator(allocator, error)) return status;
  if (const tamis_status status = validate_output(out, error)) return status;
  NullableMask x{};
  NullableMask y{};
  tamis_status status = read_nullable_mask(a, "a", allocator, &x, error);
  if (status == TAMIS_OK && b != nullptr) {
    status = read_nullable_mask(*b, "b", allocator, &y, error);
    if (status == TAMIS_OK && x.length != y.length) {
      status = fail(error, TAMIS_INVALID,
                    "b.array.length (%" PRIu64 ") must equal a.array.length (%" PRIu64 ")",
                    y.length, x.length);
    }
  }
  PendingMask output;
  if (status == TAMIS_OK) {
    const bool is_nullable = x.rows.validity.data != nullptr || y.rows.validity.data != nullptr;
    status = output.allocate_buffers(allocator, x.length, is_nullable, error);
  }
  if (status == TAMIS_OK) combine(x.rows, y.rows, x.length, output.get_mask());
  release_struct(&x.decoded.array);
  release_struct(&y.decoded.array);
  return output.commit_output(status, out);
}

}  // namespace

extern "C" tamis_status tamis_arrow_mask_and(tamis_column a, tamis_column b,
                                             const tamis_allocator* allocator, tamis_column out,
                                             tamis_error* error) {
  return combine_columns(tamis_mask_and, a, &b, allocator, out, error);
}

extern "C" tamis_status tamis_arrow_mask_or(tamis_column a, tamis_column b,
                                            const tamis_allocator* allocator, tamis_column out,
                                            tamis_error* error) {
  return combine_columns(tamis_mask_or, a, &b, allocator, out, error);
}

extern "C" tamis_status tamis_arrow_mask_and_not(tamis_column a, tamis_column b,
                                                 const tamis_allocator* allocator, tamis_column out,
                                                 tamis_error* error) {
  return combine_columns(tamis_mask_and_not, a, &b, allocator, out, error);
}

extern "C" tamis_status tamis_arrow_mask_not(tamis_column a, const tamis_allocator* allocator,
                                             tamis_column out, tamis_error* error) {
  const auto negate = [](tamis_mask mask, tamis_mask, uint64_t length, tamis_mutable_mask result) {
    return tamis_mask_not(mask, length, result);
  };
  return combine_columns(negate, a, nullptr, allocator, out, error);
}

}  // namespace tamis::arrow
