// Counting. In a batch, `first` and `second` are ranges of two bitmaps; for segments, `second` is
// the offsets.

#include <algorithm>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

enum Offsets : uint8_t { kZero, kEqual, kUnequal };

// Calls on two bitmaps, which stay in cache if they fit.
struct RangeShape {
  uint64_t min_length;
  uint64_t max_length = min_length;
  Offsets offsets = kZero;
  uint64_t call_count = std::clamp<uint64_t>((1 << 26) / max_length, 4, 8192);
  int fill_value = -1;  // If not negative, of the bytes that the first call reads of `first`.
};

void generate_ranges(Workload& workload, const RangeShape& shape) {
  constexpr uint64_t kMaxOffset = 8000;
  const uint64_t size = (shape.max_length + kMaxOffset) / 8 + 1;
  uint8_t* const bitmaps[] = {generate_bytes(workload, size), generate_bytes(workload, size)};
  for (uint8_t* bitmap : bitmaps) std::replace(bitmap, bitmap + size, 0, 1);  // For "bare read".
  auto& random = workload.random;
  for (uint64_t call = 0; call < shape.call_count; ++call) {
    const uint64_t length = shape.min_length + random() % (shape.max_length - shape.min_length + 1);
    const uint64_t first = shape.offsets == kZero ? 0 : random() % kMaxOffset;
    const uint64_t second = shape.offsets == kUnequal ? first + 1 + random() % 7 : first;
    workload.batches.push_back(
        {{"b", length, bitmaps[0], nullptr, first}, {"b", length, bitmaps[1], nullptr, second}});
    workload.row_count += length;
  }
  if (shape.fill_value >= 0)
    std::fill_n(bitmaps[0], workload.batches[0].first.length / 8, shape.fill_value);
}

Case make_case(const RangeShape& shape) {
  constexpr const char* kOffsetNames[] = {" bits", " bits, sliced", " bits, sliced unequally"};
  std::string name = std::to_string(shape.min_length);
  if (shape.max_length != shape.min_length) name += " to " + std::to_string(shape.max_length);
  return {name + kOffsetNames[shape.offsets],
          [=](Workload& workload) { generate_ranges(workload, shape); }};
}

// The lengths of sliced ranges vary by an eighth: above the size for kLoops, and around it
// otherwise.
std::vector<Case> make_long_cases(Suite suite, std::initializer_list<Offsets> all_offsets,
                                  int fill_value = -1) {
  std::vector<Case> cases;
  for (const Offsets offsets : all_offsets) {
    for (const uint64_t size : suite == kLoops ? std::vector{8192, 65536, 1 << 20}
                                               : std::vector{8192, 32768, 131072, 1 << 20}) {
      const uint64_t range = offsets == kZero ? 0 : size / 8;
      const uint64_t min_length = suite == kLoops ? size : size - range / 2;
      RangeShape shape{min_length, min_length + range, offsets};
      shape.fill_value = fill_value;
      cases.push_back(make_case(shape));
    }
  }
  return cases;
}

std::vector<Case> make_short_cases(std::initializer_list<uint64_t> fixed_lengths,
                                   std::initializer_list<uint64_t> max_lengths) {
  std::vector<Case> cases;
  for (const uint64_t length : fixed_lengths) cases.push_back(make_case({length}));
  for (const uint64_t length : max_lengths) cases.push_back(make_case({1, length, kEqual}));
  return cases;
}

template <class Offset>
void generate_segments(Workload& workload, uint64_t max_length, uint64_t batch_rows,
                       uint64_t batch_count) {
  workload.row_count = batch_rows * batch_count;
  const auto* offsets = generate_offsets<Offset>(workload, workload.row_count, max_length);
  const uint64_t length = offsets[workload.row_count];
  const Column bitmap{"b", length, generate_bytes(workload, length / 8)};
  for (uint64_t row = 0; row < workload.row_count; row += batch_rows)
    workload.batches.push_back(
        {bitmap, {sizeof(Offset) == 4 ? "i" : "l", batch_rows + 1, offsets + row}});
}

std::vector<Case> make_segment_cases() {
  std::vector<Case> cases;
  for (const uint64_t max_length : {4, 20, 100}) {
    for (const bool is_wide : {false, true}) {
      const auto generate = is_wide ? generate_segments<int64_t> : generate_segments<int32_t>;
      cases.push_back(
          {"0 to " + std::to_string(max_length) + (is_wide ? " bits, int64" : " bits, int32"),
           [=](Workload& workload) { generate(workload, max_length, kBatchRows, 8); }});
    }
  }
  return cases;
}

template <auto kFunction>
Runner prepare_unary(Workload& workload) {
  return make_runner(workload, get_bitmaps,
                     [](const BitmapPair& in) { return kFunction(in.first, in.length); });
}

// kFunction writes kExtraCount more integers than there are segments.
template <auto kFunction, uint64_t kExtraCount>
Runner prepare_segments(Workload& workload) {
  const Column& offsets = workload.batches[0].second;
  const tamis_type type = offsets.get_width() == 4 ? TAMIS_INT32 : TAMIS_INT64;
  uint8_t* out = workload.get_output(Workload::kValues, offsets.length * offsets.get_width());
  return make_runner(workload, [=](const Batch& in) {
    const uint64_t segment_count = in.second.length - 1;
    check_status(kFunction(in.first.get_bits(), in.first.length, type, in.second.values,
                           segment_count, out, nullptr));
    return Column{in.second.format, segment_count + kExtraCount, out};
  });
}

void add_candidates(Registry& registry) {
  registry.add_candidate("count", kC, prepare_unary<tamis_count>);
  registry.add_candidate("any", kC, prepare_unary<tamis_any>);
  registry.add_candidate("all", kC, prepare_unary<tamis_all>);
  registry.add_candidate("count_segments", kC, prepare_segments<tamis_count_segments, 0>);
  registry.add_candidate("filter_offsets", kC, prepare_segments<tamis_filter_offsets, 1>);
  registry.add_candidate("count_and", kC, [](Workload& workload) {
    return make_runner(workload, get_bitmaps, [](const BitmapPair& in) {
      return tamis_count_and(in.first, in.second, in.length);
    });
  });
  registry.add_candidate("and", kC, [](Workload& workload) {
    uint8_t* out = workload.get_output(Workload::kValues, workload.row_count / 8);
    return make_runner(workload, get_bitmaps, [=](const BitmapPair& in) {
      return make_counted_bitmap(out, in.length,
                                 tamis_and(in.first, in.second, in.length, {out, 0}));
    });
  });
  registry.add_candidate("count", kSpans, [](Workload& workload) -> Runner {
    for (const Batch& batch : workload.batches) {
      if (batch.first.offset != 0 || batch.first.length % 8 != 0) return nullptr;
    }
    return make_runner(workload, get_bitmaps, [](const BitmapPair& in) {
      return tamis::spans::count({in.first.data, in.length / 8});
    });
  });
}

void add_benchmarks(Registry& registry) {
  const auto add = [&](Suite suite, const char* name, const char* operation,
                       std::vector<Case> cases, std::vector<Target> targets, Unit unit = kPerCall) {
    registry.add_benchmark(
        {suite, name, operation, "count", unit, std::move(cases), std::move(targets)});
  };
  const Names words{"word loop"};
  const Names plain_loops{"word loop", "popcnt loop"};
  const auto all_offsets = {kZero, kEqual, kUnequal};
  const Case sliced_8_mb = make_case({1 << 26, 1 << 26, kEqual});
  add(kLoops, "count, 8K to 1M bits", "count", make_long_cases(kLoops, {kZero, kEqual}),
      {{words, kAvx512, 10},
       {words, kAvx2, 4.5},
       {{"word loop", "byte lanes"}, kBest, 2, 2},
       {{"NEON pairs"}, kBest, 0, kNoSlower}});
  add(kLoops, "count, 1 to 1,024 bits", "count",
      make_short_cases({1, 8, 64, 100, 256, 512, 1024}, {20, 200, 1024}),
      {{words, kBest, 1, kNoSlower}, {words, kAvx2, 1, kNoSlower}, {{"popcnt loop"}}});
  add(kLoops, "count, 8 MB", "count", {sliced_8_mb},
      {{{"word loop", "popcnt loop", "byte lanes"}, kBest, 1}});
  add(kLoops, "count a AND b", "count_and", make_long_cases(kLoops, all_offsets),
      {{words, kAvx512, 7}, {words, kAvx2, 3}});
  add(kLoops, "write and count a AND b", "and", make_long_cases(kLoops, all_offsets),
      {{words, kBest, 2, kNoSlower}});
  add(kLoops, "any set", "any", make_long_cases(kLoops, {kEqual}, 0),
      {{words, kBest, 2, kNoSlower}});
  add(kLoops, "count segments", "count_segments", make_segment_cases(),
      {{plain_loops, kBest, 3, kNoSlower}, {plain_loops, kAvx2, 3, kNoSlower}}, {"segment", 1});

  const Names engines{"arrow-rs", "arrow-rs native", "Arrow C++", "CRoaring"};
  add(kScoreboard, "count, 8K to 1M bits", "count", make_long_cases(kScoreboard, {kZero, kEqual}),
      {{{"arrow-rs"}, kAvx512, 10},
       {{"arrow-rs"}, kAvx2, 4.5},
       {{"Arrow C++"}, kBest, 2},
       {{"CRoaring"}, kBest, 1},
       {{"arrow-rs native"}, kBest, 1.5},
       {engines, kBest, 0, kNoSlower}});
  std::vector<Case> vector_cases;
  for (uint64_t length = 512; length <= 1 << 20; length *= 2)
    vector_cases.push_back(make_case({length}));
  add(kScoreboard, "count, 512 to 1M bits", "count", vector_cases,
      {{{"CRoaring"}, kAvx512, 1, kNoSlower}, {{"arrow-rs native"}, kAvx512, 1.5, kNoSlower}});
  add(kScoreboard, "count, 1 to 1,024 bits", "count",
      make_short_cases({1, 7, 64, 150, 512, 1024}, {30, 300, 1024}),
      {{engines, kBest, 1, kNoSlower}});
  add(kScoreboard, "count, 8 MB", "count", {make_case({1 << 26}), sliced_8_mb},
      {{engines, kBest, 1, kNoSlower}, {{"bare read"}, kBest, kNoSlower}});
  add(kScoreboard, "count a AND b", "count_and", make_long_cases(kScoreboard, all_offsets),
      {{{"arrow-rs", "Arrow C++"}, kAvx512, 7},
       {{"arrow-rs", "Arrow C++"}, kAvx2, 3},
       {engines, kBest, 0, kNoSlower}});

  constexpr Unit kPer64Bytes{"64 bytes", 512};
  add(kArm, "count", "count", {make_case({1 << 16, 1 << 16, kZero, 1})},
      {{{"word loop", "byte lanes", "NEON pairs"}}}, kPer64Bytes);
  std::vector<Case> pairs;
  for (const uint64_t offset : {0, 3}) {
    pairs.push_back({"offsets 0 and " + std::to_string(offset), [=](Workload& workload) {
                       generate_ranges(workload, {1 << 16, 1 << 16, kZero, 1});
                       workload.batches[0].second.offset = offset;
                     }});
  }
  add(kArm, "count both set", "count_and", pairs, {{words}}, kPer64Bytes);
}

void add_breadth(Registry& registry) {
  const auto add = [&](const char* operation, double bits_per_row, int fill_value = -1) {
    registry.add_breadth(operation, "count", bits_per_row / 8,
                         [=](Workload& workload, uint64_t length, uint64_t call_count) {
                           generate_ranges(workload,
                                           {length, length, kZero, call_count, fill_value});
                         });
  };
  add("count", 1);
  add("count_and", 2);
  add("and", 3);
  add("any", 1, 0);
  add("all", 1, 0xFF);
  for (const char* operation : {"count_segments", "filter_offsets"}) {
    registry.add_breadth(operation, "count", 9,
                         [](Workload& workload, uint64_t batch_rows, uint64_t batch_count) {
                           generate_segments<int32_t>(workload, 16, batch_rows, batch_count);
                         });
  }
}

const Registration kRegistration([](Registry& registry) {
  add_candidates(registry);
  add_benchmarks(registry);
  add_breadth(registry);
});

}  // namespace
}  // namespace bench
