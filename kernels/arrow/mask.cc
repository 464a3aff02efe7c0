#include "kernels/arrow/mask.h"

#include <algorithm>
#include <cstring>

#include "kernels/arrow/error_context.h"
#include "kernels/arrow/validation.h"
#include "kernels/base/allocation.h"
#include "kernels/base/bits.h"
#include "kernels/compress/mask.h"

namespace tamis::arrow {
namespace {

// Adds the path from `column` to its encoded values.
TAMIS_COLD tamis_status add_values_context(const InputColumn& column, tamis_status status,
                                           tamis_error* error) {
  return column.has_dictionary() ? add_error_context("dictionary", status, error)
                                 : add_child_context(*column.schema, 1, status, error);
}

// NOLINTBEGIN(misc-no-recursion): validation bounds the depth.

[[gnu::noinline]] tamis_status validate_mask_type(const InputColumn& column, tamis_error* error) {
  bool is_bool8 = false;
  if (const tamis_status status = validate_extension(column, error, &is_bool8)) return status;
  if (is_encoded(column)) {
    const tamis_status status = validate_mask_type(get_encoded_values(column), error);
    return status == TAMIS_OK ? status : add_values_context(column, status, error);
  }
  const Kind kind = column.format.kind;
  if (is_bool8 || kind == Kind::kBoolean || kind == Kind::kNull) return TAMIS_OK;
  return reject_format(column, TAMIS_INVALID, R"(boolean ("b"), null ("n") or arrow.bool8)", error);
}

// Up to 64 row indices of a column, and a bit for each that is cleared once the row is known to be
// false or null.
struct MaskBlock {
  uint64_t rows[64];
  uint64_t word;
};

// Follows each row of `block` through the encodings of `column` to its value.
tamis_status look_up_rows(const InputColumn& column, MaskBlock& block, tamis_error* error) {
  const tamis_bits validity = column.get_validity();
  const uint8_t* data = column.get_data();
  const bool is_leaf = !is_encoded(column);
  const InputColumn values = is_leaf ? column : get_encoded_values(column);
  const bool has_runs = column.format.layout == Layout::kRunEnd;
  const tamis_run_ends runs = has_runs ? describe_run_ends(column) : tamis_run_ends{};
  uint64_t word = column.format.layout == Layout::kNull ? 0 : block.word;
  for (uint64_t pending = word; pending != 0; pending &= pending - 1) {
    const uint64_t i = count_trailing_zeros(pending);
    const uint64_t row = block.rows[i];
    bool may_be_true = is_set(validity, row);
    if (is_leaf) {
      may_be_true &= data == nullptr ? is_set(column.get_bits(), row) : data[row] != 0;
    } else if (has_runs) {
      block.rows[i] = compress::find_run(runs, row);
    } else {
      block.rows[i] = load_index(column.format.type, data, row);
      if (block.rows[i] >= values.length && may_be_true) {
        const SignedIndex index = split_sign(column.format.type, block.rows[i]);
        return fail_at(error, TAMIS_INVALID, row,
                       "the index of row %" PRIu64 " (%s%" PRIu64
                       ") is out of range for dictionary.length (%" PRIu64 ")",
                       row, index.sign, index.magnitude, values.length);
      }
    }
    word ^= uint64_t{!may_be_true} << i;
  }
  block.word = word;
  if (is_leaf) return TAMIS_OK;
  const tamis_status status = look_up_rows(values, block, error);
  return status == TAMIS_OK ? status : add_values_context(column, status, error);
}

// NOLINTEND(misc-no-recursion)

// A bit for each of 64 bytes that is not zero.
uint64_t find_nonzero_bytes(const uint8_t* bytes) {
  constexpr uint64_t kLowBits = 0x7F * kEveryByte;
  constexpr uint64_t kGatherHighBits = 0x0002040810204081;
  uint64_t word = 0;
  for (uint64_t i = 0; i < 8; ++i) {
    const auto chunk = load<uint64_t>(bytes, i);
    const uint64_t high_bits = (((chunk & kLowBits) + kLowBits) | chunk) & ~kLowBits;
    word |= high_bits * kGatherHighBits >> 56 << 8 * i;
  }
  return word;
}

// A bit for each of up to 64 rows from `first_row` that is true and not null.
tamis_status decode_word(const InputColumn& column, uint64_t first_row, uint64_t* word,
                         tamis_error* error) {
  const uint64_t count = std::min<uint64_t>(64, column.length - first_row);
  if (column.format.type == TAMIS_INT8 && !column.has_dictionary() && count == 64) {
    *word = find_nonzero_bytes(column.get_data() + first_row) &
            read_bits_or_set(advance_bitmap(column.get_validity(), first_row), count);
    return TAMIS_OK;
  }
  MaskBlock block;
  for (uint64_t i = 0; i < 64; ++i) block.rows[i] = first_row + i;
  block.word = make_low_mask(count);
  const tamis_status status = look_up_rows(column, block, error);
  *word = block.word;
  return status;
}

// Receives the true rows of a mask: it counts them, and sets their bits unless `words` is null.
struct MaskOutput {
  uint64_t* words;
  uint64_t true_count;
};

tamis_status decode_runs(const InputColumn& column, MaskOutput& output, tamis_error* error) {
  const tamis_run_ends runs = describe_run_ends(column);
  const uint64_t first_run = compress::find_run(runs, 0);
  const InputColumn used_values =
      get_encoded_values(column).slice(0, compress::find_run(runs, column.length - 1) + 1);
  uint64_t word = 0;
  for (uint64_t run = first_run, row = 0; row < column.length; ++run, word >>= 1) {
    const uint64_t run_end = compress::load_run_end(runs, run);
    if (run_end <= column.offset + row || run >= used_values.length) {
      return compress::fail_run_end(error, runs, run);
    }
    if ((run - first_run) % 64 == 0) {
      if (const tamis_status status = decode_word(used_values, run, &word, error)) {
        return add_values_context(column, status, error);
      }
    }
    const uint64_t end = std::min(run_end - column.offset, column.length);
    if (word % 2 != 0) {
      output.true_count += end - row;
      if (output.words != nullptr) {
        copy_bits({}, end - row, {reinterpret_cast<uint8_t*>(output.words), row});
      }
    }
    row = end;
  }
  return TAMIS_OK;
}

// output.words is zeroed.
[[gnu::noinline]] tamis_status decode_rows(const InputColumn& column, MaskOutput& output,
                                           tamis_error* error) {
  if (column.length == 0 || column.format.layout == Layout::kNull) return TAMIS_OK;
  if (column.format.layout == Layout::kRunEnd) return decode_runs(column, output, error);
  for (uint64_t row = 0; row < column.length; row += 64) {
    uint64_t word = 0;
    if (const tamis_status status = decode_word(column, row, &word, error)) return status;
    if (output.words == nullptr) {
      output.true_count += tamis_count({reinterpret_cast<const uint8_t*>(&word), 0}, 64);
    } else {
      output.words[row / 64] = word;
    }
  }
  return TAMIS_OK;
}

[[gnu::noinline]] tamis_status decode_row_mask(tamis_column source, const InputColumn& values,
                                               const tamis_allocator& allocator, DecodedMask* mask,
                                               tamis_error* error) {
  InputColumn column;
  if (const tamis_status status = read_mask(source, &column, error)) return status;
  if (const tamis_status status = validate_length(column, values, error)) return status;
  return decode_mask(column, allocator, mask, error);
}

}  // namespace

tamis_status read_mask(tamis_column source, InputColumn* column, tamis_error* error) {
  if (const tamis_status status = read_any_column(source, column, error)) return status;
  return validate_mask_type(*column, error);
}

tamis_status decode_mask(const InputColumn& column, const tamis_allocator& allocator,
                         DecodedMask* mask, tamis_error* error) {
  if (column.format.layout == Layout::kBoolean) {
    *mask = {{column.get_bits(), column.get_validity()}, nullptr};
    return TAMIS_OK;
  }
  *mask = {};
  const uint64_t size = 8 * get_word_count(column.length);
  uint8_t* memory = allocate(allocator, size, "the decoded mask", error);
  if (memory == nullptr) return TAMIS_NO_MEMORY;
  MaskOutput output = {static_cast<uint64_t*>(std::memset(memory, 0, size)), 0};
  if (const tamis_status status = decode_rows(column, output, error)) {
    deallocate(memory);
    return status;
  }
  *mask = {{{memory, 0}, {}}, memory};
  return TAMIS_OK;
}

tamis_status read_row_mask(tamis_column source, const InputColumn& values,
                           const tamis_allocator& allocator, DecodedMask* mask,
                           tamis_error* error) {
  InputColumn column;
  if (try_read_plain_mask(source, &column) && column.length == values.length) {
    *mask = {{column.get_bits(), column.get_validity()}, nullptr};
    return TAMIS_OK;
  }
  return decode_row_mask(source, values, allocator, mask, error);
}

extern "C" tamis_status tamis_arrow_true_count(tamis_column mask, uint64_t* count,
                                               tamis_error* error) {
  if (count == nullptr) return fail_null(error, "count");
  InputColumn column;
  tamis_status status =
      try_read_plain_mask(mask, &column) ? TAMIS_OK : read_mask(mask, &column, error);
  if (status == TAMIS_OK && column.format.layout == Layout::kBoolean) {
    *count = compress::count_selected({column.get_bits(), column.get_validity()}, column.length);
    return TAMIS_OK;
  }
  MaskOutput output = {};
  if (status == TAMIS_OK) status = decode_rows(column, output, error);
  if (status != TAMIS_OK) return add_error_context("mask", status, error);
  *count = output.true_count;
  return TAMIS_OK;
}

}  // namespace tamis::arrow
