#include "tests/specs/compress_values.h"

#include <algorithm>

#include "reference/compress.h"
#include "reference/count.h"
#include "tests/specs/compress_values/nested.h"
#include "tests/specs/compress_values/selection.h"

namespace tamis::specs {
namespace {

// The values of a compress or expand, and its output, which may be the same buffer.
struct Buffers {
  Buffers(InputSource& source, uint64_t values_size, uint64_t out_size)
      : in_place(source.generate_one_in(4)),
        values(source, in_place ? std::max(values_size, out_size) : values_size),
        separate(source, in_place ? 0 : out_size) {
    source.make_random().fill(values.data(), values.size());
  }

  const Buffer& out() const { return in_place ? values : separate; }

  bool in_place;
  Buffer values;
  Buffer separate;
};

void check_generated_values(InputSource& source) {
  const uint64_t length = generate_length(source);
  const uint64_t width = generate_width(source, length);
  const Mask mask = generate_mask(source, length);
  const uint64_t count = reference::count(mask, length);
  // With capacity for every row, the mask is not counted first.
  const uint64_t capacity = source.generate_one_in(3) ? length : generate_capacity(source, count);
  const bool fits = count <= capacity;
  const Buffers buffers(source, length * width, capacity * width);
  Output output(buffers.out());
  if (fits)
    reference::compress_values(buffers.values.data(), width, mask, length,
                               output.get_expected_data());

  ErrorArgument error(source.generate_one_in(8));
  const bool has_count_argument = !source.generate_one_in(8);
  for_each_variant(
      kCompressValuesSpec, "tamis_compress_values",
      {{"length", length},
       {"width", width},
       {"capacity", capacity},
       {"in_place", buffers.in_place}},
      [&] {
        uint64_t actual = ~count;
        error.expect_status(
            tamis_compress_values(buffers.values.data(), width, mask, length, buffers.out().data(),
                                  capacity, has_count_argument ? &actual : nullptr,
                                  error.prepare_pointer()),
            {fits ? TAMIS_OK : TAMIS_TOO_SMALL});
        if (has_count_argument) expect_equal("kept", actual, count);
        output.expect_contents("out");
      });
}

void check_generated_column(InputSource& source) {
  const uint64_t length = generate_length(source);
  const uint64_t width = generate_width(source, length);
  const Mask mask = generate_mask(source, length);
  const Bitmap validity = generate_optional_bitmap(source, length, 4);
  const uint64_t count = reference::count(mask, length);
  const uint64_t capacity = generate_capacity(source, count);
  const bool fits = count <= capacity;
  const Buffers buffers(source, length * width, capacity * width);
  const Bitmap separate = generate_random_bitmap(source, capacity);
  const Bitmap& out_validity =
      capacity <= length && source.generate_one_in(3) ? validity : separate;

  Output output(buffers.out());
  Output validity_output(out_validity.buffer());
  uint64_t nulls = 0;
  if (fits) {
    reference::compress_values(buffers.values.data(), width, mask, length,
                               output.get_expected_data());
    if (!out_validity.is_null()) {
      const reference::MutableBits valid =
          out_validity.make_view(validity_output.get_expected_data());
      reference::compress_bits(validity, mask, length, valid);
      nulls = count - reference::count({{valid.data, valid.offset}}, count);
    }
  }

  ErrorArgument error(source.generate_one_in(8));
  const bool has_count_argument = !source.generate_one_in(8);
  for_each_variant(
      kCompressValuesSpec, "tamis_compress_column",
      {{"length", length},
       {"width", width},
       {"capacity", capacity},
       {"in_place", buffers.in_place}},
      [&] {
        tamis_kept actual{~count, ~nulls};
        error.expect_status(
            tamis_compress_column(buffers.values.data(), width, validity, mask, length,
                                  buffers.out().data(), out_validity, capacity,
                                  has_count_argument ? &actual : nullptr, error.prepare_pointer()),
            {fits ? TAMIS_OK : TAMIS_TOO_SMALL});
        if (has_count_argument) expect_equal("kept.rows", actual.rows, count);
        if (has_count_argument && fits) expect_equal("kept.nulls", actual.nulls, nulls);
        output.expect_contents("out");
        validity_output.expect_contents("out_validity");
      });
}

void check_generated_expand(InputSource& source) {
  const uint64_t length = generate_length(source);
  const uint64_t width = generate_width(source, length);
  const Bitmap mask = generate_optional_bitmap(source, length, 16);
  const uint64_t count = reference::count({mask}, length);
  const uint64_t available = generate_capacity(source, count);
  const bool has_enough = count <= available;
  const Buffers buffers(source, available * width, length * width);
  Output output(buffers.out());
  if (has_enough) {
    reference::expand_values(buffers.values.data(), width, mask, length,
                             output.get_expected_data());
  }

  ErrorArgument error(source.generate_one_in(8));
  const bool has_count_argument = !source.generate_one_in(8);
  for_each_variant(
      kCompressValuesSpec, "tamis_expand_values",
      {{"length", length},
       {"width", width},
       {"available", available},
       {"in_place", buffers.in_place}},
      [&] {
        uint64_t used_count = ~count;
        error.expect_status(
            tamis_expand_values(buffers.values.data(), width, available, mask, length,
                                buffers.out().data(), has_count_argument ? &used_count : nullptr,
                                error.prepare_pointer()),
            {has_enough ? TAMIS_OK : TAMIS_TOO_SMALL});
        if (has_count_argument) expect_equal("used", used_count, count);
        output.expect_contents("out");
      });
}

void check_generated_rows(InputSource& source) {
  const uint64_t length = generate_length(source);
  const tamis_type type = source.pick_value({TAMIS_UINT32, TAMIS_UINT16, TAMIS_UINT64});
  const auto max_value = static_cast<uint64_t>(get_max_value(type));
  const uint64_t distance = source.generate_size(length + 2);
  // Row indices that carry into a higher half, that only just fit, and that do not.
  const auto base = source.pick_value<uint64_t>(
      {0, 0, distance, max_value / 2 - distance, (max_value >> 4 * get_byte_width(type)) - distance,
       max_value - length + 1, max_value - length + 1 + distance});
  check_mask_to_rows(source, generate_mask(source, length), length, base, type);
}

void check_generated_strings(InputSource& source) {
  const uint64_t length = std::min<uint64_t>(generate_length(source), 13000);
  const auto [offsets, data] = generate_strings(source, length);
  check_strings(source, generate_mask(source, length), offsets, data);
}

void check_generated_case(InputSource& source) {
  source.pick_value({check_generated_values, check_generated_values, check_generated_column,
                     check_generated_expand, check_generated_expand, check_generated_rows,
                     check_generated_strings, check_generated_strings, check_generated_selection,
                     check_generated_selection, check_generated_selection,
                     check_generated_selection, check_generated_nested, check_generated_nested,
                     check_generated_nested, check_generated_views})(source);
}

}  // namespace

// Blocks have 4,096 rows.
uint64_t generate_length(InputSource& source) {
  return source.generate_one_in(4) ? source.generate_size(source.generate_one_in(8) ? 70000 : 13000)
                                   : source.generate_index(700);
}

uint64_t generate_width(InputSource& source, uint64_t length) {
  if (!source.generate_one_in(5)) return uint64_t{1} << source.generate_index(5);
  return source.generate_size(length > 2000 ? 40 : 300);
}

GeneratedStrings generate_strings(InputSource& source, uint64_t length) {
  Integers offsets =
      generate_offsets(source, length, source.pick_value({4 * length, uint64_t{60000}}));
  auto size = static_cast<uint64_t>(offsets[length]);
  if (source.generate_one_in(4)) size += source.generate_size(200);
  if (source.generate_one_in(16)) size -= source.generate_size(size);
  while (source.generate_one_in(4)) corrupt_offsets(source, offsets, size);
  return {std::move(offsets), Buffer(source, size)};
}

void check_values_by_mask(InputSource& source, const Bitmap& mask, uint64_t length,
                          uint64_t width) {
  const uint64_t count = reference::count({mask}, length);
  const Buffer values(source, length * width);
  source.make_random().fill(values.data(), values.size());
  const Buffer packed(source, count * width);
  const Buffer restored(source, length * width);
  Output packed_output(packed);
  Output restored_output(restored);
  reference::compress_values(values.data(), width, {mask}, length,
                             packed_output.get_expected_data());
  reference::expand_values(packed_output.get_expected_data(), width, mask, length,
                           restored_output.get_expected_data());

  for_each_variant(kCompressValuesSpec, "tamis_compress_values, then tamis_expand_values",
                   {{"length", length}, {"width", width}, {"mask", mask.offset()}}, [&] {
                     uint64_t actual = ~count;
                     uint64_t used_count = ~count;
                     expect_equal("the status",
                                  tamis_compress_values(values.data(), width, {mask, {}}, length,
                                                        packed.data(), count, &actual, nullptr),
                                  TAMIS_OK);
                     expect_equal("kept", actual, count);
                     expect_equal("the status",
                                  tamis_expand_values(packed.data(), width, count, mask, length,
                                                      restored.data(), &used_count, nullptr),
                                  TAMIS_OK);
                     expect_equal("used", used_count, count);
                     packed_output.expect_contents("the compressed values");
                     restored_output.expect_contents("the expanded values");
                   });
}

void check_mask_to_rows(InputSource& source, const Mask& mask, uint64_t length, uint64_t base,
                        tamis_type type) {
  const std::vector<Int128> rows = reference::mask_to_rows(mask, length, base);
  const bool overflows = !rows.empty() && rows.back() > get_max_value(type);
  // One error at a time, since the contract does not rank them.
  const uint64_t capacity = overflows ? rows.size() : generate_capacity(source, rows.size());
  ExpectedStatus expected_status{overflows ? TAMIS_OVERFLOW : TAMIS_OK};
  if (capacity < rows.size()) expected_status = {TAMIS_TOO_SMALL};
  const Integers out(source, type, capacity);
  Output output(out.buffer);
  const reference::MutableIntegers expected = out.make_view(output.get_expected_data());
  for (uint64_t i = 0; expected_status.status == TAMIS_OK && i < rows.size(); ++i)
    expected.set(i, rows[i]);

  ErrorArgument error(source.generate_one_in(8));
  const bool has_count_argument = !source.generate_one_in(8);
  for_each_variant(
      kCompressValuesSpec, "tamis_mask_to_rows",
      {{"length", length}, {"base", base}, {"width", get_byte_width(type)}, {"capacity", capacity}},
      [&] {
        uint64_t actual = ~rows.size();
        error.expect_status(
            tamis_mask_to_rows(mask, length, base, type, out.buffer.data(), capacity,
                               has_count_argument ? &actual : nullptr, error.prepare_pointer()),
            expected_status);
        if (has_count_argument && !overflows) expect_equal("kept", actual, rows.size());
        output.expect_contents("out");
      });
}

void check_strings(InputSource& source, const Mask& mask, const Integers& offsets,
                   const Buffer& data) {
  const uint64_t length = offsets.count - 1;
  const reference::SelectedStrings strings =
      reference::compress_strings(offsets, data.data(), data.size(), mask, length);
  const bool is_valid = !strings.invalid_row_index;
  const ExpectedStatus measured = strings.invalid_row_index
                                      ? ExpectedStatus{TAMIS_INVALID, *strings.invalid_row_index}
                                      : ExpectedStatus{};
  // With invalid offsets, the capacity covers all that the preceding rows could need.
  const tamis_strings_size size{reference::count(mask, length),
                                is_valid ? strings.data.size() : 4 * data.size()};
  tamis_strings_size capacity = size;
  if (is_valid)
    capacity = {generate_capacity(source, size.rows), generate_capacity(source, size.bytes)};
  const bool fits = size.rows <= capacity.rows && size.bytes <= capacity.bytes;
  const ExpectedStatus expected_status = fits ? measured : ExpectedStatus{TAMIS_TOO_SMALL};

  const Integers out_offsets(source, offsets.type, capacity.rows + 1);
  const Buffer out_data(source, capacity.bytes);
  Output offsets_output(out_offsets.buffer);
  Output data_output(out_data);
  const bool succeeds = expected_status.status == TAMIS_OK;
  if (succeeds) {
    const reference::MutableIntegers expected =
        out_offsets.make_view(offsets_output.get_expected_data());
    for (uint64_t i = 0; i <= size.rows; ++i) expected.set(i, strings.offsets[i]);
    std::copy(strings.data.begin(), strings.data.end(), data_output.get_expected_data());
  }

  ErrorArgument error(source.generate_one_in(8));
  const bool has_size_argument = !source.generate_one_in(8);
  const tamis_strings input{offsets.type, offsets.buffer.data(), data.data(), data.size()};
  const auto expect_size = [&](tamis_strings_size& actual) {
    if (has_size_argument && is_valid) {
      expect_equal("kept.rows", actual.rows, size.rows);
      expect_equal("kept.bytes", actual.bytes, size.bytes);
    }
    actual = {~size.rows, ~size.bytes};
  };
  for_each_variant(
      kCompressValuesSpec, "tamis_compress_strings",
      {{"length", length},
       {"width", get_byte_width(offsets.type)},
       {"data_size", data.size()},
       {"capacity.rows", capacity.rows},
       {"capacity.bytes", capacity.bytes}},
      [&] {
        tamis_strings_size actual{~size.rows, ~size.bytes};
        tamis_strings_size* size_argument = has_size_argument ? &actual : nullptr;
        error.expect_status(tamis_compress_strings_size(input, mask, length, size_argument,
                                                        error.prepare_pointer()),
                            measured);
        expect_size(actual);
        error.expect_status(
            tamis_compress_strings(input, mask, length, out_offsets.buffer.data(), out_data.data(),
                                   capacity, size_argument, error.prepare_pointer()),
            expected_status);
        expect_size(actual);
        if (!succeeds) offsets_output.ignore_range(0, out_offsets.buffer.size());
        data_output.ignore_range(succeeds ? size.bytes : 0, capacity.bytes);
        offsets_output.expect_contents("out_offsets");
        data_output.expect_contents("out_data");
      });
}

const Spec& kCompressValuesSpec = register_spec({
    .kernel_name = "compress_values",
    .check_case = check_generated_case,
    .expected_variants = {{CpuClass::kNehalem, "sse4"},
                          {CpuClass::kZen2, "avx2"},
                          {CpuClass::kIceLake, "avx512_vbmi2"},
                          {CpuClass::kNeoverseN1, "neon"},
                          {CpuClass::kA64fx, "sve"},
                          {CpuClass::kWideSve2, "sve"}},
    .common_seed_count = 600,
    .random_case_count = 80000,
    .sampling_stride = 30,
});

}  // namespace tamis::specs
