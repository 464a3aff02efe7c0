#include "tests/specs/count.h"

#include "reference/count.h"

namespace tamis::specs {
namespace {

// NEON flushes its 16-bit counters after about a million bits.
uint64_t generate_length(InputSource& source) {
  if (source.generate_one_in(256))
    return (uint64_t{1} << 20) - 4096 + source.generate_size(1 << 20);
  return source.generate_size(source.generate_one_in(4) ? 40000 : 3000);
}

void check_generated_count(InputSource& source) {
  const uint64_t length = generate_length(source);
  check_count(generate_optional_bitmap(source, length, 32), length);
}

void check_generated_and(InputSource& source) {
  const uint64_t length = generate_length(source);
  const Bitmap a = generate_optional_bitmap(source, length, 10);
  const Bitmap b = generate_optional_bitmap(source, length, 10);
  const Bitmap separate = generate_random_bitmap(source, length);
  const Bitmap null_bitmap;
  check_and(a, b, length,
            *source.pick_value({&separate, &separate, &separate, &a, &b, &null_bitmap}));
}

void check_generated_segments(InputSource& source) {
  const uint64_t count = source.generate_size(600);
  const Integers offsets =
      generate_offsets(source, count, count * source.pick_value({20, 30, 33, 70, 300}));
  auto length = static_cast<uint64_t>(offsets[count]);
  if (source.generate_one_in(3)) length += source.generate_size(1200);
  if (source.generate_one_in(12)) length -= source.generate_size(length);
  if (source.generate_one_in(5)) corrupt_offsets(source, offsets, length);
  check_segments(source, generate_optional_bitmap(source, length, 12), length, offsets);
}

void check_generated_case(InputSource& source) {
  source.pick_value({check_generated_count, check_generated_and, check_generated_segments})(source);
}

}  // namespace

void check_count(tamis_bits bits, uint64_t length, uint64_t expected) {
  for_each_variant(kCountSpec, "tamis_count", {{"length", length}, {"offset", bits.offset}}, [&] {
    expect_equal("the count", tamis_count(bits, length), expected);
    expect_equal("tamis_any", tamis_any(bits, length), expected != 0);
    expect_equal("tamis_all", tamis_all(bits, length), expected == length);
  });
}

void check_count(const Bitmap& bits, uint64_t length) {
  check_count(bits, length, reference::count({bits}, length));
}

void check_and(const Bitmap& a, const Bitmap& b, uint64_t length, const Bitmap& out) {
  const uint64_t expected = reference::count({a, b}, length);
  Output output(out.buffer());
  if (!out.is_null()) reference::store_and(a, b, length, out.make_view(output.get_expected_data()));
  for_each_variant(
      kCountSpec, "tamis_and",
      {{"length", length}, {"a", a.offset()}, {"b", b.offset()}, {"out", out.offset()}}, [&] {
        expect_equal("tamis_count_and", tamis_count_and(a, b, length), expected);
        expect_equal("the count", tamis_and(a, b, length, out), expected);
        output.expect_contents("out");
      });
}

void check_segments(InputSource& source, const Bitmap& bits, uint64_t length,
                    const Integers& offsets) {
  const bool as_offsets = source.generate_one_in(2);
  const uint64_t count = offsets.count - 1;
  const Integers out(source, offsets.type, count + as_offsets);
  Output output(out.buffer);
  const uint64_t valid_count = (as_offsets ? reference::filter_offsets : reference::count_segments)(
      bits, length, offsets, count, out.make_view(output.get_expected_data()));
  const ExpectedStatus expected_status =
      valid_count == count ? ExpectedStatus{} : ExpectedStatus{TAMIS_INVALID, valid_count};

  ErrorArgument error(source.generate_one_in(8));
  const auto function = as_offsets ? tamis_filter_offsets : tamis_count_segments;
  for_each_variant(
      kCountSpec, as_offsets ? "tamis_filter_offsets" : "tamis_count_segments",
      {{"length", length}, {"segments", count}, {"width", get_byte_width(offsets.type)}}, [&] {
        error.expect_status(function(bits, length, offsets.type, offsets.buffer.data(), count,
                                     out.buffer.data(), error.prepare_pointer()),
                            expected_status);
        output.expect_contents("the output");
      });
}

const Spec& kCountSpec = register_spec({
    .kernel_name = "count",
    .check_case = check_generated_case,
    .expected_variants = {{CpuClass::kNehalem, "sse4"},
                          {CpuClass::kZen2, "avx2"},
                          {CpuClass::kIceLake, "avx512_vpopcntdq"},
                          {CpuClass::kNeoverseN1, "neon"},
                          {CpuClass::kA64fx, "sve"},
                          {CpuClass::kWideSve2, "sve"}},
    .common_seed_count = 600,
    .random_case_count = 40000,
    .sampling_stride = 16,
});

}  // namespace tamis::specs
