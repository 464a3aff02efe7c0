// Record batches. `first` is a struct of the columns, and `second` a mask or row indices.
// The Rust implementations are in baselines/rust/task/record_batches.rs.

#include <algorithm>
#include <cstring>
#include <format>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

constexpr double kValidShare = 0.9;

Column generate_numbers(Workload& workload, const char* format, uint64_t length) {
  Column column{format, length};
  column.values = generate_bytes(workload, length * column.get_width());
  return column;
}

Column generate_strings(Workload& workload, uint64_t length) {
  const auto* offsets = generate_offsets<int32_t>(workload, length, 24);
  return {.format = "z",
          .length = length,
          .values = offsets,
          .string_data = generate_bytes(workload, offsets[length])};
}

// Strings of 0 to 40 bytes, of which those over 12 are in buffers of `rows_per_buffer` rows.
Column generate_views(Workload& workload, uint64_t length, uint64_t rows_per_buffer) {
  struct View {
    uint32_t length, prefix, buffer_index, offset;
  };
  auto* views = workload.allocate<View>(length);
  auto* buffers = workload.store(std::vector<std::span<const uint8_t>>());
  const auto* offsets = generate_offsets<int32_t>(workload, length, 40);
  const uint8_t* data = generate_bytes(workload, offsets[length]);
  const uint8_t* end = data;
  for (uint64_t row = 0; row < length; ++row) {
    if (row % rows_per_buffer == 0) buffers->emplace_back(end, 0);
    View& view = views[row];
    view.length = offsets[row + 1] - offsets[row];
    std::memcpy(reinterpret_cast<uint8_t*>(&view) + 4, end, std::min(view.length, 12U));
    if (view.length <= 12) continue;
    view.buffer_index = buffers->size() - 1;
    view.offset = buffers->back().size();
    end += view.length;
    buffers->back() = {buffers->back().data(), end};
  }
  return {.format = "vz", .length = length, .values = views, .view_buffers = buffers};
}

Column generate_dictionary(Workload& workload, uint64_t length) {
  constexpr uint64_t kValueCount = 200;
  const std::span keys(workload.allocate<int32_t>(length), length);
  for (int32_t& key : keys) key = static_cast<int32_t>(workload.random() % kValueCount);
  return {.format = "i",
          .length = length,
          .values = keys.data(),
          .dictionary = workload.store(generate_strings(workload, kValueCount))};
}

Column generate_lists(Workload& workload, uint64_t length) {
  const auto* offsets = generate_offsets<int32_t>(workload, length, 8);
  return {.format = "+l",
          .length = length,
          .values = offsets,
          .child = workload.store(generate_numbers(workload, "i", offsets[length]))};
}

Column make_struct(Workload& workload, const std::vector<Column>& fields) {
  return {.format = "+s",
          .length = fields[0].length,
          .child = workload.store(fields)->data(),
          .field_count = fields.size()};
}

Column generate_structs(Workload& workload, uint64_t length) {
  Column numbers = generate_numbers(workload, "l", length);
  numbers.validity = generate_bits(workload, length, kValidShare);
  return make_struct(workload, {numbers, generate_numbers(workload, "i", length),
                                generate_strings(workload, length)});
}

// The layouts after kMixed occur only in a mixed batch.
enum Layout : uint8_t {
  kViews,
  kManyBuffers,
  kDictionaries,
  kLists,
  kStructs,
  kMixed,
  kLongs,
  kIntegers,
  kDecimals,
  kStrings,
  kBooleans
};

constexpr const char* kLayoutNames[] = {
    "views", "views of many buffers", "dictionaries", "lists", "structs", "mixed"};

Column generate_column(Workload& workload, Layout layout, uint64_t index, uint64_t length) {
  constexpr Layout kOrder[] = {kLongs,   kViews, kIntegers, kDictionaries, kDecimals,
                               kStrings, kLists, kBooleans, kStructs,      kLongs};
  switch (layout == kMixed ? kOrder[index % std::size(kOrder)] : layout) {
    case kViews:
      return generate_views(workload, length, 1 << 16);
    case kManyBuffers:
      return generate_views(workload, length, 16);
    case kDictionaries:
      return generate_dictionary(workload, length);
    case kLists:
      return generate_lists(workload, length);
    case kStructs:
      return generate_structs(workload, length);
    case kLongs:
      return generate_numbers(workload, kInt64, length);
    case kIntegers:
      return generate_numbers(workload, "i", length);
    case kDecimals:
      return generate_numbers(workload, kDecimal128, length);
    case kStrings:
      return generate_strings(workload, length);
    default:
      return {"b", length, generate_bits(workload, length, 0.5)};
  }
}

struct Shape {
  uint64_t column_count;
  uint64_t row_count;
};

// Generates the mask or the indices of one batch.
struct Selector {
  std::string name;
  std::function<Column(Workload&, uint64_t row_count)> generate;
};

// All batches have the same columns, of which every second has nulls, and their own selector.
void generate_batches(Workload& workload, Layout layout, Shape shape, const Selector& selector,
                      uint64_t min_row_count) {
  const uint64_t row_count = std::max(min_row_count, (1 << 18) / shape.column_count);
  std::vector<Column> columns;
  for (uint64_t i = 0; i < shape.column_count; ++i) {
    columns.push_back(generate_column(workload, layout, i, shape.row_count));
    if (i % 2 == 1) columns.back().validity = generate_bits(workload, shape.row_count, kValidShare);
  }
  const Column batch = make_struct(workload, columns);
  for (; workload.row_count < row_count; workload.row_count += shape.row_count)
    workload.batches.push_back({batch, selector.generate(workload, shape.row_count)});
}

std::vector<Case> make_batch_cases(const std::vector<Shape>& shapes,
                                   const std::vector<Selector>& selectors,
                                   uint64_t min_row_count = 2 * kBatchRows) {
  std::vector<Case> cases;
  for (const Layout layout : {kViews, kManyBuffers, kDictionaries, kLists, kStructs, kMixed}) {
    for (const Shape shape : shapes) {
      for (const Selector& selector : selectors) {
        cases.push_back({std::format("{}, {} x {}K rows, {}", kLayoutNames[layout],
                                     shape.column_count, shape.row_count / 1024, selector.name),
                         [=](Workload& workload) {
                           generate_batches(workload, layout, shape, selector, min_row_count);
                         }});
      }
    }
  }
  return cases;
}

std::vector<Selector> make_mask_selectors() {
  std::vector<Selector> selectors;
  for (const double percent : {0.1, 1.0, 10.0, 50.0, 99.0}) {
    selectors.push_back(
        {std::format("selected {}%", percent), [=](Workload& workload, uint64_t row_count) {
           return Column{"b", row_count, generate_bits(workload, row_count, percent / 100)};
         }});
  }
  return selectors;
}

// Generates half as many indices as rows, in ascending runs of `run_length` from random rows.
Selector make_index_selector(const char* name, uint32_t run_length, bool is_sorted) {
  return {name, [=](Workload& workload, uint64_t row_count) {
            const std::span indices(workload.allocate<uint32_t>(row_count / 2), row_count / 2);
            for (uint64_t i = 0; i < indices.size(); ++i) {
              indices[i] = i % run_length == 0 ? workload.random() % (row_count - run_length)
                                               : indices[i - 1] + 1;
            }
            if (is_sorted) std::ranges::sort(indices);
            return Column{"I", indices.size(), indices.data()};
          }};
}

const Registration kRegistration([](Registry& registry) {
  const auto add = [&](const char* name, const char* operation, std::vector<Case> cases,
                       double min_mean_ratio, double min_worst_ratio) {
    registry.add_benchmark(
        {kScoreboard,
         name,
         operation,
         "compress_values",
         kPerCall,
         std::move(cases),
         {{{"arrow-rs"}, kBest, min_mean_ratio, min_worst_ratio}, {{"arrow-rs native"}}},
         {kRustArrow}});
  };
  const std::vector<Shape> shapes{{1, 1024},         {10, 1024},        {100, 1024},
                                  {1, kBatchRows},   {10, kBatchRows},  {100, kBatchRows},
                                  {1, kMillionRows}, {10, kMillionRows}};
  add("filter a record batch, from Rust", "filter_record_batch",
      make_batch_cases(shapes, make_mask_selectors()), 2, 0.9);
  add("take a record batch, from Rust", "take_record_batch",
      make_batch_cases(
          {{1, 1024}, {10, 1024}, {10, kBatchRows}, {1, kMillionRows}},
          {make_index_selector("random", 1, false), make_index_selector("sorted", 1, true),
           make_index_selector("clustered", 16, false)}),
      1.5, kNoSlower);
  add("filter and coalesce, from Rust", "coalesce",
      make_batch_cases({{10, 1024}, {1, kBatchRows}, {10, kBatchRows}}, make_mask_selectors(),
                       16 * kBatchRows),
      2, 0.9);

  // The Arrow interface. Arrow C++ cannot filter views.
  for (const auto& [name, operation] : {std::pair("filter a record batch", "filter struct"),
                                        std::pair("filter and coalesce", "coalesce struct")}) {
    std::vector<Case> cases =
        make_batch_cases({{10, 1024}, {10, kBatchRows}}, make_mask_selectors(), 16 * kBatchRows);
    std::erase_if(cases, [](const Case& candidate) {
      return candidate.name.starts_with("views") || candidate.name.starts_with("mixed");
    });
    registry.add_benchmark({kScoreboard,
                            name,
                            operation,
                            "compress_values",
                            kPerCall,
                            std::move(cases),
                            {{{"Arrow C++"}, kBest, 2, kNoSlower}},
                            {kArrow}});
  }
});

}  // namespace
}  // namespace bench
