#include "tests/harness/driver.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <iterator>

namespace tamis::harness {
namespace {

constexpr uint64_t kFirstUncommonSeed = uint64_t{1} << 32;
constexpr uint64_t kSampledCorpusSize = 40;

// Names the current test case in failure reports, for the lifetime of this object.
struct ScopedTestCase {
  ScopedTestCase(const char* name, uint64_t value) { test_context.test_case = {name, value}; }
  ~ScopedTestCase() { test_context.test_case = {}; }
};

}  // namespace

void check_common_seeds(const Spec& spec) {
  KernelStatistics& kernel = get_statistics(spec);
  if (kernel.variants.empty()) return;
  for (VariantStatistics& statistics : kernel.variants) statistics.digest = 0;
  kernel.is_hashing = true;
  for (uint64_t seed = 0; seed < spec.common_seed_count; ++seed) {
    const ScopedTestCase test_case("seed", seed);
    InputSource source(seed);
    spec.check_case(source);
  }
  kernel.is_hashing = false;
  const uint64_t digest = kernel.variants[0].digest;
  for (const VariantStatistics& statistics : kernel.variants) {
    expect_equal((std::string("the digest of ") + statistics.variant.name).c_str(),
                 statistics.digest, digest);
  }
  std::printf("digest kernel=%s %016" PRIx64 "\n", spec.kernel_name, digest);
}

void check_corpus(const Spec& spec) {
  const std::string path = std::string("fuzz/corpus/") + spec.kernel_name + ".txt";
  std::ifstream file(path);
  const std::vector<std::string> lines(std::istream_iterator<std::string>(file), {});
  if (lines.empty()) throw_failure(path + " is missing or empty");
  const uint64_t stride = 1 + (lines.size() - 1) / kSampledCorpusSize;
  enumerate_cases(lines.size(), stride, [&](InputSource&, uint64_t index) {
    std::vector<uint8_t> bytes;
    for (size_t offset = 0; offset < lines[index].size(); offset += 2) {
      bytes.push_back(std::stoi(lines[index].substr(offset, 2), nullptr, 16));
    }
    const ScopedTestCase test_case("line", index + 1);
    InputSource source(bytes);
    spec.check_case(source);
  });
}

void enumerate_cases(uint64_t count, uint64_t stride,
                     const std::function<void(InputSource&, uint64_t)>& check) {
  if (!is_sampling()) stride = 1;
  // A fixed step would give every sampled i the same low bits.
  Random sampler(get_supported_variants().size() + get_sve_bits());
  for (uint64_t first = 0; first < count; first += stride) {
    const uint64_t i = first + sampler.generate_index(std::min(stride, count - first));
    const ScopedTestCase test_case("case", i);
    InputSource source(kFirstUncommonSeed + i);
    check(source, i);
  }
}

void check_random_cases(const Spec& spec, uint64_t count, uint64_t stride) {
  if (get_statistics(spec).variants.empty()) return;
  enumerate_cases(count, stride, [&](InputSource& source, uint64_t) { spec.check_case(source); });
}

void embed_patterns(uint64_t width, uint64_t length, uint64_t stride,
                    const std::function<void(InputSource&, const Bitmap&, uint64_t)>& check) {
  enum Fill { kZeros, kOnes, kRandom };
  InputSource layout(length);
  for (const Fill fill : {kZeros, kOnes, kRandom}) {
    // The last pattern ends with the last whole word; the tail after it takes another code path.
    for (const uint64_t position :
         {uint64_t{0}, length / 128 * 64 + 24, length / 64 * 64 - width}) {
      const Bitmap bitmap = generate_random_bitmap(layout, length);
      if (fill != kRandom) bitmap.fill(0, length, fill == kOnes);
      enumerate_cases(uint64_t{1} << width, stride, [&](InputSource& source, uint64_t pattern) {
        bitmap.set_bits(position, pattern, width);
        check(source, bitmap, position);
      });
    }
  }
}

}  // namespace tamis::harness
