#include "tests/specs/compress_bits.h"

#include "reference/compress.h"
#include "reference/count.h"

namespace tamis::specs {
namespace {

// Blocks have 4,096 rows, and the output is flushed every 32,768.
uint64_t generate_length(InputSource& source) {
  return source.generate_size(source.generate_one_in(4) ? 100000 : 9000);
}

// `out` holds `capacity` bits, and may be `values`.
void check_compress_bits(InputSource& source, const Bitmap& values, const Mask& mask,
                         uint64_t length, const Bitmap& out, uint64_t capacity) {
  const uint64_t count = reference::count(mask, length);
  const bool fits = count <= capacity;
  Output output(out.buffer());
  if (fits)
    reference::compress_bits(values, mask, length, out.make_view(output.get_expected_data()));

  ErrorArgument error(source.generate_one_in(8));
  const bool has_count_argument = !source.generate_one_in(8);
  for_each_variant(kCompressBitsSpec, "tamis_compress_bits",
                   {{"length", length},
                    {"capacity", capacity},
                    {"values", values.offset()},
                    {"mask", mask.bits.offset()},
                    {"out", out.offset()},
                    {"in_place", &out == &values}},
                   [&] {
                     uint64_t actual = ~count;
                     error.expect_status(tamis_compress_bits(values, mask, length, out, capacity,
                                                             has_count_argument ? &actual : nullptr,
                                                             error.prepare_pointer()),
                                         {fits ? TAMIS_OK : TAMIS_TOO_SMALL});
                     if (has_count_argument) expect_equal("kept", actual, count);
                     if (!fits && &out != &values) {  // These bits may have changed.
                       const reference::Bits before{output.get_expected_data(), out.offset() % 8};
                       for (uint64_t i = 0; i < capacity; ++i) out.set(i, before[i]);
                     }
                     output.expect_contents("out");
                   });
}

void check_expand_bits(InputSource& source, const Bitmap& values, uint64_t available,
                       const Bitmap& mask, uint64_t length, const Bitmap& out) {
  const uint64_t count = reference::count({mask}, length);
  const bool has_enough = count <= available;
  Output output(out.buffer());
  if (has_enough)
    reference::expand_bits(values, mask, length, out.make_view(output.get_expected_data()));

  ErrorArgument error(source.generate_one_in(8));
  const bool has_count_argument = !source.generate_one_in(8);
  for_each_variant(
      kCompressBitsSpec, "tamis_expand_bits",
      {{"length", length},
       {"available", available},
       {"values", values.offset()},
       {"mask", mask.offset()},
       {"out", out.offset()}},
      [&] {
        uint64_t used_count = ~count;
        error.expect_status(
            tamis_expand_bits(values, available, mask, length, out,
                              has_count_argument ? &used_count : nullptr, error.prepare_pointer()),
            {has_enough ? TAMIS_OK : TAMIS_TOO_SMALL});
        if (has_count_argument) expect_equal("used", used_count, count);
        output.expect_contents("out");
      });
}

void check_generated_words(InputSource& source) {
  const uint64_t value = source.generate_word();
  check_words(value, source.generate_word());
}

void check_generated_compress(InputSource& source) {
  const uint64_t length = generate_length(source);
  const Mask mask = generate_mask(source, length);
  const Bitmap values = source.generate_one_in(4) ? generate_optional_bitmap(source, length, 4)
                                                  : generate_random_bitmap(source, length);
  uint64_t capacity = generate_capacity(source, reference::count(mask, length));
  if (!values.is_null() && source.generate_one_in(4)) {
    capacity = source.generate_one_in(2) ? length : std::min(capacity, length);
    check_compress_bits(source, values, mask, length, values, capacity);
  } else {
    const Bitmap out = generate_random_bitmap(source, capacity);
    check_compress_bits(source, values, mask, length, out, capacity);
  }
}

void check_generated_expand(InputSource& source) {
  const uint64_t length = generate_length(source);
  const Bitmap mask = generate_optional_bitmap(source, length, 16);
  const uint64_t available = generate_capacity(source, reference::count({mask}, length));
  const Bitmap values =
      source.generate_one_in(16) ? Bitmap() : generate_random_bitmap(source, available);
  check_expand_bits(source, values, available, mask, length,
                    generate_random_bitmap(source, length));
}

void check_generated_case(InputSource& source) {
  source.pick_value({check_generated_compress, check_generated_compress, check_generated_compress,
                     check_generated_expand, check_generated_expand,
                     check_generated_words})(source);
}

}  // namespace

void check_words(uint64_t value, uint64_t mask) {
  const uint64_t compressed = reference::compress_word(value, mask);
  const uint64_t expanded = reference::expand_word(value, mask);
  for_each_variant(
      kCompressBitsSpec, "tamis_compress_word", {{"value", value}, {"mask", mask}}, [&] {
        expect_equal("the word", tamis_compress_word(value, mask), compressed);
        expect_equal("tamis_expand_word", tamis_expand_word(value, mask), expanded);
        expect_equal("the round trip", tamis_expand_word(compressed, mask), value & mask);
      });
}

void check_bits_by_mask(InputSource& source, const Bitmap& mask, uint64_t length,
                        uint64_t values_offset, uint64_t out_offset) {
  const uint64_t count = reference::count({mask}, length);
  const Bitmap values(source, length, values_offset);
  source.make_random().fill(values.buffer().data(), values.buffer().size());
  const Bitmap packed(source, count, out_offset);
  const Bitmap restored(source, length, values_offset);
  Output packed_output(packed.buffer());
  Output restored_output(restored.buffer());
  reference::compress_bits(values, {mask}, length,
                           packed.make_view(packed_output.get_expected_data()));
  reference::store_and(values, mask, length,
                       restored.make_view(restored_output.get_expected_data()));

  for_each_variant(
      kCompressBitsSpec, "tamis_compress_bits, then tamis_expand_bits",
      {{"length", length}, {"values", values_offset}, {"mask", mask.offset()}, {"out", out_offset}},
      [&] {
        uint64_t actual = ~count;
        uint64_t used_count = ~count;
        expect_equal(
            "the status",
            tamis_compress_bits(values, {mask, {}}, length, packed, count, &actual, nullptr),
            TAMIS_OK);
        expect_equal("kept", actual, count);
        expect_equal("the status",
                     tamis_expand_bits(packed, count, mask, length, restored, &used_count, nullptr),
                     TAMIS_OK);
        expect_equal("used", used_count, count);
        packed_output.expect_contents("the compressed bits");
        restored_output.expect_contents("the expanded bits");
      });
}

const Spec& kCompressBitsSpec = register_spec({
    .kernel_name = "compress_bits",
    .check_case = check_generated_case,
    .expected_variants = {{CpuClass::kNehalem, "sse4"},
                          {CpuClass::kZen2, "avx2"},
                          {CpuClass::kHaswell, "avx2_pext"},
                          {CpuClass::kIceLake, "avx512"},
                          {CpuClass::kIceLakeWithoutPext, "avx2"},
                          {CpuClass::kNeoverseN1, "neon"},
                          {CpuClass::kNeoverseV2, "sve2_bitperm"}},
    .common_seed_count = 400,
    .random_case_count = 30000,
    .sampling_stride = 20,
});

}  // namespace tamis::specs
