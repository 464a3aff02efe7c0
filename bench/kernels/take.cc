// Take: `first` is the values, and `second` uint32 indices. In "take chunked", each batch's `first`
// is one chunk, and the first batch has the indices. Every call allocates its output.

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

// ---- Inputs

enum Pattern : uint8_t { kRandom, kSortedRows, kClustered };
constexpr const char* kPatternNames[] = {"random", "sorted", "clustered"};

struct Nulls {
  const char* name;
  double value_share;
  double index_share;
};

constexpr Nulls kNoNulls{"no nulls", 0, 0};
constexpr Nulls kNullValues{"15% null values", 0.15, 0};
constexpr Nulls kNullIndices{"15% null indices", 0, 0.15};

// Clustered indices are runs of 1 to 64 consecutive rows.
Column generate_indices(Workload& workload, Pattern pattern, uint64_t length, uint64_t row_count,
                        double null_share) {
  const std::span indices(workload.allocate<uint32_t>(length), length);
  for (uint64_t i = 0; i < length;) {
    const uint64_t run_length = pattern == kClustered ? 1 + workload.random() % 64 : 1;
    uint64_t row = workload.random() % (row_count - run_length + 1);
    for (const uint64_t end = std::min(i + run_length, length); i < end;) indices[i++] = row++;
  }
  if (pattern == kSortedRows) std::ranges::sort(indices);
  return {"I", length, indices.data(), generate_bits(workload, length, 1 - null_share)};
}

Column generate_values(Workload& workload, const ValueType& type, uint64_t length,
                       double null_share) {
  Column column{type.format, length};
  if (type.max_string_length == 0) {
    column.values = generate_bytes(workload, std::max(length * column.get_width(), length / 8 + 1));
  } else {
    const auto* offsets = generate_offsets<int32_t>(workload, length, type.max_string_length);
    column.values = offsets;
    column.string_data = generate_bytes(workload, offsets[length]);
    if (type.format[0] == 'v') column = convert_to_views(workload, column);
  }
  column.validity = generate_bits(workload, length, 1 - null_share);
  return column;
}

// The row count of 64 MiB of values, or of 8 MiB of bits.
uint64_t get_large_row_count(const ValueType& type) {
  if (type.format[0] == 'v') return 64 * kMillionRows / 16;
  const uint64_t width = type.max_string_length != 0 ? 4 + type.max_string_length / 2
                                                     : Column{type.format}.get_width();
  return 64 * kMillionRows / std::max<uint64_t>(width, 1);
}

struct Shape {
  uint64_t row_count;  // 0 means get_large_row_count.
  uint64_t index_count;
  uint64_t batch_count;
  uint64_t chunk_count = 1;
};

// Chunks have uneven lengths, which may be 0.
void generate_workload(Workload& workload, const ValueType& type, Shape shape, Pattern pattern,
                       Nulls nulls) {
  const uint64_t row_count = shape.row_count != 0 ? shape.row_count : get_large_row_count(type);
  std::vector<uint64_t> ends(shape.chunk_count, row_count);
  for (uint64_t i = 1; i < ends.size(); ++i) ends[i] = workload.random() % row_count;
  std::ranges::sort(ends);
  for (uint64_t begin = 0; const uint64_t end : ends) {
    const uint64_t length = end - std::exchange(begin, end);
    workload.batches.push_back({generate_values(workload, type, length, nulls.value_share),
                                generate_indices(workload, kRandom, 0, 1, 0)});
  }
  if (shape.chunk_count == 1)
    workload.batches.resize(shape.batch_count, Batch(workload.batches[0]));
  for (uint64_t i = 0; i < shape.batch_count; ++i) {
    workload.batches[i].second =
        generate_indices(workload, pattern, shape.index_count, row_count, nulls.index_share);
  }
  workload.row_count = shape.batch_count * shape.index_count;
}

std::vector<Case> make_take_cases(const std::vector<ValueType>& types, Shape shape,
                                  const std::vector<Nulls>& null_patterns) {
  std::vector<Case> cases;
  for (const ValueType& type : types) {
    for (const Nulls nulls : null_patterns) {
      for (const Pattern pattern : {kRandom, kSortedRows, kClustered}) {
        cases.push_back({std::format("{}, {}, {}", type.name, nulls.name, kPatternNames[pattern]),
                         [=](Workload& workload) {
                           generate_workload(workload, type, shape, pattern, nulls);
                         }});
      }
    }
  }
  return cases;
}

// ---- Implementations

tamis_array describe_column(const Column& column) {
  tamis_array array{};
  array.type = TAMIS_FIXED_BINARY;
  if (column.format[0] == 'b') array.type = TAMIS_BOOLEAN;
  if (column.format[0] == 'z') array.type = TAMIS_BINARY;
  array.width = column.format[0] == 'v' ? 16 : column.get_width();
  array.length = column.length;
  array.data = column.values;
  array.validity = column.get_validity();
  array.bytes = column.string_data;
  if (array.type == TAMIS_BINARY) array.byte_count = get_strings(column).data_size;
  return array;
}

// A result with a separate allocation for each buffer.
struct TakenColumn : Column {
  uint8_t* allocate(uint64_t size) {
    auto& buffer = buffers[buffer_count++] = std::make_unique_for_overwrite<uint8_t[]>(size + 64);
    return buffer.get() + -reinterpret_cast<uintptr_t>(buffer.get()) % 64;
  }

  std::unique_ptr<uint8_t[]> buffers[3];
  uint64_t buffer_count = 0;
};

std::unique_ptr<uint8_t[]> allocate_scratch(uint64_t length, uint64_t chunk_count) {
  return std::make_unique_for_overwrite<uint8_t[]>(tamis_take_scratch_size(length, chunk_count));
}

// Views share the data buffers of `values`, as in the baselines.
TakenColumn take_column(const Column& values, const tamis_array* chunks,
                        const tamis_indices& indices) {
  const uint64_t length = indices.length;
  TakenColumn out{};
  out.format = values.format;
  out.length = length;
  out.view_buffers = values.view_buffers;
  if (values.validity != nullptr || indices.null_count != 0) {
    uint8_t* validity = out.allocate(length / 8 + 1);
    call_checked(tamis_take_validity, chunks, &indices, tamis_mutable_bits{validity, 0});
    out.validity = validity;
  }
  const bool is_boolean = chunks->type == TAMIS_BOOLEAN;
  const bool is_string = chunks->type == TAMIS_BINARY;
  uint64_t data_size = chunks->width * length;
  if (is_boolean) data_size = length / 8 + 1;
  if (is_string) data_size = 4 * (length + 1);
  uint8_t* data = out.allocate(data_size);
  out.values = data;
  if (is_boolean) {
    check_status(tamis_take_bits(chunks, &indices, {data, 0}, nullptr));
  } else if (is_string) {
    const auto scratch = allocate_scratch(length, indices.chunk_count);
    const auto bytes = call_checked<tamis_indices>(tamis_take_string_offsets, chunks, &indices,
                                                   out.get_validity(), data, scratch.get());
    uint8_t* string_data = out.allocate(bytes.length);
    check_status(tamis_take_string_bytes(chunks, &bytes, string_data, nullptr));
    out.string_data = string_data;
  } else {
    check_status(tamis_take_values(chunks, &indices, data, nullptr));
  }
  return out;
}

tamis_values describe_indices(const Column& indices) {
  return {TAMIS_UINT32, indices.values, indices.get_validity()};
}

Runner prepare_take(Workload& workload) {
  return make_runner(workload, [](const Batch& batch) {
    const tamis_array values = describe_column(batch.first);
    tamis_indices indices;
    check_status(tamis_indices_init(&indices, describe_indices(batch.second), batch.second.length,
                                    values.length, nullptr));
    return take_column(batch.first, &values, indices);
  });
}

Runner prepare_chunked_take(Workload& workload) {
  return make_single_runner(workload, [&batches = workload.batches] {
    std::vector<tamis_array> chunks;
    std::vector<uint64_t> lengths;
    chunks.reserve(batches.size());
    lengths.reserve(batches.size());
    for (const Batch& batch : batches) {
      chunks.push_back(describe_column(batch.first));
      lengths.push_back(batch.first.length);
    }
    const Column& rows = batches[0].second;
    const auto scratch = allocate_scratch(rows.length, chunks.size());
    tamis_indices indices;
    check_status(tamis_indices_init_chunked(&indices, describe_indices(rows), rows.length,
                                            lengths.data(), chunks.size(), scratch.get(), nullptr));
    return take_column(batches[0].first, chunks.data(), indices);
  });
}

// Views are handed over, so that the output shares their data buffers, as in the baselines.
Runner prepare_arrow_take(Workload& workload) {
  const tamis_take_options options{
      sizeof options,
      workload.batches[0].first.view_buffers == nullptr ? 0U : TAMIS_TAKE_HAND_OVER,
      {}};
  const auto convert = [&](const Batch& batch) {
    return std::pair(workload.export_column(batch.first), workload.export_column(batch.second));
  };
  return make_runner(workload, convert, [=](const auto& in) {
    return ArrowColumn([&](tamis_column out) {
      ArrowArray values = *in.first.array;
      check_status(tamis_arrow_take({in.first.schema, &values}, in.second, &options, out, nullptr));
    });
  });
}

Runner prepare_arrow_chunked_take(Workload& workload) {
  auto* chunks = workload.store(std::vector<ArrowArray>());
  for (const Batch& batch : workload.batches)
    chunks->push_back(*workload.export_column(batch.first).array);
  ArrowSchema* schema = workload.export_column(workload.batches[0].first).schema;
  const tamis_column indices = workload.export_column(workload.batches[0].second);
  return make_single_runner(workload, [=] {
    return ArrowColumn([&](tamis_column out) {
      check_status(tamis_arrow_take_chunked(schema, chunks->data(), chunks->size(), indices,
                                            nullptr, out, nullptr));
    });
  });
}

// The two implementations below take uint64 values into an existing buffer.
template <class Take>
Runner make_buffer_runner(Workload& workload, Take take) {
  auto* out = workload.get_output<uint64_t>(Workload::kValues, workload.batches[0].second.length);
  return make_runner(workload, [=](const Batch& batch) {
    const auto& [values, indices] = batch;
    take(std::span(values.get_values<uint64_t>(), values.length),
         std::span(indices.get_values<uint32_t>(), indices.length), std::span(out, indices.length));
    return Column{values.format, indices.length, out};
  });
}

[[gnu::noinline]] void take_with_loop(std::span<const uint64_t> values,
                                      std::span<const uint32_t> indices, std::span<uint64_t> out) {
  for (size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= values.size()) throw_status(TAMIS_OUT_OF_RANGE);
    out[i] = values[indices[i]];
  }
}

void add_implementations(Registry& registry) {
  registry.add_candidate("take", kC, prepare_take);
  registry.add_candidate("take", kArrow, prepare_arrow_take);
  registry.add_candidate("take chunked", kC, prepare_chunked_take);
  registry.add_candidate("take chunked", kArrow, prepare_arrow_chunked_take);
  registry.add_candidate("take into a buffer", kSpans, [](Workload& workload) {
    return make_buffer_runner(workload, [](auto values, auto indices, auto out) {
      check_status(tamis::spans::take_values(values, indices, out));
    });
  });
  registry.add_baseline("take into a buffer", "checked loop", [](Workload& workload) {
    return make_buffer_runner(workload, take_with_loop);
  });
}

void add_benchmarks(Registry& registry) {
  std::vector<ValueType> types = make_fixed_types({1, 2, 4, 8, 16});
  types.insert(types.end(),
               {{"bits", "b"}, make_string_type(20), make_string_type(160), {"views", "vz", 24}});
  const Names engines{"Arrow C++", "arrow-rs", "arrow-rs native", "Polars"};
  const std::vector<Target> targets{{engines, kBest, 1.5, kNoSlower}};
  const std::vector all_nulls{kNoNulls, kNullValues, kNullIndices};
  const auto add = [&](const std::string& name, const char* operation, std::vector<Case> cases,
                       Names interfaces) {
    registry.add_benchmark({kScoreboard, name, operation, "take", kPerRow, std::move(cases),
                            targets, std::move(interfaces)});
  };
  const Names interfaces{kC, kArrow, kRustArrow};
  add("take in cache", "take", make_take_cases(types, {kBatchRows, kBatchRows, 32}, all_nulls),
      interfaces);
  add("take out of cache", "take", make_take_cases(types, {0, kMillionRows, 2}, all_nulls),
      interfaces);
  for (const uint64_t chunk_count : {8, 2000}) {
    for (const uint64_t index_count : {kBatchRows, kMillionRows / 4}) {
      add(std::format("take {}K of 1M rows in {} chunks", index_count / 1024, chunk_count),
          "take chunked",
          make_take_cases({types[3], types[5], types[6]},
                          {kMillionRows, index_count, 1, chunk_count}, {kNoNulls, kNullValues}),
          interfaces);
    }
  }

  const std::vector uint64_type{types[3]};
  registry.add_benchmark(
      {kLoops | kArm,
       "take values",
       "take into a buffer",
       "take",
       kPerRow,
       make_take_cases(uint64_type, {kBatchRows / 4, kBatchRows / 4, 4}, {kNoNulls}),
       {{{"checked loop"}, kBest, 1, kNoSlower}},
       {kSpans}});
  for (const auto& [level, scale] : {std::pair("cache", 1U), std::pair("L3", 16U)}) {
    registry.add_benchmark(
        {kArm,
         std::format("take values, out of {}", level),
         "take into a buffer",
         "take",
         kPerRow,
         make_take_cases(uint64_type, {scale * kMillionRows, scale * kMillionRows / 8, 1},
                         {kNoNulls}),
         {{{"checked loop"}}},
         {kSpans}});
  }
  registry.add_benchmark({kLoops,
                          "take 8 values",
                          "take into a buffer",
                          "take",
                          kPerCall,
                          make_take_cases(uint64_type, {kBatchRows / 4, 8, 512}, {kNoNulls}),
                          {{.baselines = {"checked loop"}, .max_added_ns = 15}},
                          {kSpans}});
}

const Registration kRegistration([](Registry& registry) {
  add_implementations(registry);
  add_benchmarks(registry);
});

}  // namespace
}  // namespace bench
