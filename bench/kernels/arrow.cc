// The Arrow interface. Each call allocates its output and releases it inside the timer.

#include <cstring>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

// step(first, second, out) calls the interface with the columns of a batch.
Runner make_arrow_runner(Workload& workload, auto step) {
  const auto convert = [&](const Batch& batch) {
    return std::pair(workload.export_column(batch.first), workload.export_column(batch.second));
  };
  return make_runner(workload, convert, [=](const auto& in) {
    return ArrowColumn([&](tamis_column out) { check_status(step(in.first, in.second, out)); });
  });
}

Runner prepare_filter(Workload& workload) {
  return make_arrow_runner(workload, [](tamis_column values, tamis_column mask, tamis_column out) {
    return tamis_arrow_filter(values, mask, nullptr, out, nullptr);
  });
}

Runner prepare_coalesce(Workload& workload) {
  std::vector<std::pair<tamis_column, tamis_column>> inputs;
  inputs.reserve(workload.batches.size());
  for (const Batch& batch : workload.batches)
    inputs.emplace_back(workload.export_column(batch.first), workload.export_column(batch.second));
  return [&workload, inputs](Mode mode) {
    auto* coalescer = call_checked<tamis_coalescer*>(tamis_coalescer_create, kBatchRows, nullptr);
    uint64_t digest = 0;
    for (const auto& input : inputs) {
      check_status(tamis_coalescer_push(coalescer, input.first, input.second, nullptr));
      if (&input == &inputs.back()) tamis_coalescer_flush(coalescer);
      while (tamis_coalescer_get_batch_count(coalescer) != 0) {
        ArrowColumn batch;
        check_status(tamis_coalescer_pop(coalescer, batch, nullptr));
        if (mode == Mode::kCheck) digest = combine_digests(digest, workload.compute_digest(batch));
      }
    }
    tamis_coalescer_destroy(coalescer);
    return digest;
  };
}

template <uint32_t kFlags>
Runner prepare_sum(Workload& workload) {
  static constexpr tamis_options kOptions{sizeof(tamis_options), kFlags, {}, {}};
  return make_arrow_runner(
      workload, [group_count = workload.group_count](tamis_column values, tamis_column groups,
                                                     tamis_column out) {
        return tamis_arrow_grouped_sum(values, groups, group_count, &kOptions, out, nullptr);
      });
}

// If kIsNullable, `second` is the validity of `first`, which requires equal offsets.
template <bool kIsNullable>
Runner prepare_count(Workload& workload) {
  std::vector<tamis_column> masks;
  for (auto [mask, validity] : workload.batches) {
    if (mask.offset != validity.offset) return nullptr;
    if (kIsNullable) mask.validity = validity.get_bits().data;
    masks.push_back(workload.export_column(mask));
  }
  return make_runner(workload, masks,
                     [](tamis_column mask) { return call_checked(tamis_arrow_true_count, mask); });
}

uint64_t count_selected(const Batch& batch) {
  return tamis_count(batch.second.get_bits(), batch.second.length);
}

// Copies as many bytes as are selected, in one piece.
Runner prepare_bare_copy(Workload& workload) {
  const auto convert = [](const Batch& batch) {
    return std::span(batch.first.get_bytes(), count_selected(batch) * batch.first.get_width());
  };
  return make_runner(workload, convert, [](std::span<const uint8_t> bytes) {
    OwnedColumn out("C", bytes.size(), bytes.size());
    std::memcpy(out.memory.get(), bytes.data(), bytes.size());
    return out;
  });
}

// Aligns the values of `out` to a cache line, as the Arrow interface does. It needs 64 more bytes.
uint8_t* align_values(OwnedColumn& out) {
  uint8_t* values = out.memory.get() + -reinterpret_cast<uintptr_t>(out.values) % 64;
  out.values = values;
  return values;
}

// What a caller of the raw kernels does in place of tamis_arrow_filter. Values are given their
// count, so that the mask is counted once, as in that function.
OwnedColumn filter_raw(const Column& in, tamis_mask mask, uint64_t width, uint64_t selected_count) {
  if (in.format[0] == 'z') {
    const tamis_strings strings = get_strings(in);
    const auto size =
        call_checked<tamis_strings_size>(tamis_compress_strings_size, strings, mask, in.length);
    const uint64_t offsets_size = (4 * size.rows + 68) / 64 * 64;
    OwnedColumn out(in.format, size.rows, offsets_size + size.bytes + 64);
    uint8_t* offsets = align_values(out);
    out.string_data = offsets + offsets_size;
    call_checked<tamis_strings_size>(tamis_compress_strings, strings, mask, in.length, offsets,
                                     offsets + offsets_size, size);
    return out;
  }
  const uint64_t count = width == 0 ? tamis_count(mask.bits, in.length) : selected_count;
  OwnedColumn out(in.format, count, count * width + count / 8 + 65);
  uint8_t* values = align_values(out);
  if (width == 0) {
    call_checked(tamis_compress_bits, in.get_bits(), mask, in.length, tamis_mutable_bits{values, 0},
                 count);
    return out;
  }
  const tamis_mutable_bits validity{in.validity == nullptr ? nullptr : values + count * width, 0};
  out.validity = validity.data;
  call_checked<tamis_kept>(tamis_compress_column, in.values, width, in.get_validity(), mask,
                           in.length, values, validity, count);
  return out;
}

Runner prepare_raw_filter(Workload& workload) {
  const auto convert = [](const Batch& batch) { return std::pair(&batch, count_selected(batch)); };
  return make_runner(
      workload, convert, [width = workload.batches[0].first.get_width()](const auto& in) {
        return filter_raw(in.first->first, {in.first->second.get_bits(), {}}, width, in.second);
      });
}

// For int32 values.
Runner prepare_raw_sum(Workload& workload) {
  return make_runner(workload, [group_count = workload.group_count](const Batch& in) {
    const tamis_groups groups = tamis_by_ids(TAMIS_UINT32, in.second.values);
    const uint64_t size = tamis_sum_size(TAMIS_INT32, 0, group_count);
    OwnedColumn scratch("C", size, size + 64);
    OwnedColumn out(kInt64, group_count, 8 * group_count + group_count / 8 + 65);
    uint8_t* sums = align_values(out);
    const tamis_sum_output output{sums, {sums + 8 * group_count, 0}, nullptr, group_count};
    out.validity = output.validity.data;
    check_status(tamis_grouped_sum({TAMIS_INT32, in.first.values, {}}, in.first.length, &groups,
                                   group_count, 0, align_values(scratch), size, &output, nullptr));
    return out;
  });
}

void add_implementations(Registry& registry) {
  registry.add_candidate("count", kArrow, prepare_count<false>);
  registry.add_candidate("count_and", kArrow, prepare_count<true>);
  for (const char* operation : {"filter", "filter struct", "compress_bits", "compress_values",
                                "compress_column", "compress_strings"})
    registry.add_candidate(operation, kArrow, prepare_filter);
  for (const char* operation : {"grouped_sum by ids", "grouped_sum by lists", "sum int32"})
    registry.add_candidate(operation, kArrow, prepare_sum<0>);
  registry.add_candidate("coalesce struct", kArrow, prepare_coalesce);
  registry.add_candidate("grouped_sum exactly", kArrow, prepare_sum<TAMIS_SUM_EXACT>);

  registry.add_baseline("filter", "bare copy", prepare_bare_copy, Role::kBound);
  registry.add_baseline("filter", "raw kernels", prepare_raw_filter);
  registry.add_baseline("sum int32", "raw kernels", prepare_raw_sum);
  registry.add_baseline("count", "raw kernels", [](Workload& workload) {
    return make_runner(workload, get_bitmaps,
                       [](const BitmapPair& in) { return tamis_count(in.first, in.length); });
  });
}

void add_filter_benchmarks(Registry& registry) {
  const auto add = [&](const std::string& name, const MaskedGrid& grid,
                       std::vector<Target> targets) {
    registry.add_benchmark({kScoreboard,
                            name,
                            "filter",
                            grid.types[0].format[0] == 'b' ? "compress_bits" : "compress_values",
                            kPer64Rows,
                            make_cases(grid),
                            std::move(targets),
                            {kArrow}});
  };
  const Target no_slower{
      {"Arrow C++", "arrow-rs", "arrow-rs native", "Polars"}, kBest, 0, kNoSlower};
  const std::vector null_shares{0.0, 0.15};
  std::vector<MaskPattern> independent_masks;
  for (const double share : {0.02, 0.2, 0.6, 0.95})
    independent_masks.push_back(make_independent_mask(share));

  add("filter booleans", {{{"bits", "b"}}}, {no_slower});
  for (const uint64_t batch_rows : {kBatchRows, kMillionRows}) {
    const bool is_large = batch_rows == kMillionRows;
    const std::string prefix = is_large ? "filter 1M rows, " : "filter 8K rows, ";
    const uint64_t row_count = is_large ? kMillionRows : 512 * kBatchRows;
    add(prefix + "kept 2% to 95%",
        {make_fixed_types({1, 2, 4, 8}), row_count, batch_rows, independent_masks, null_shares},
        {{{"Arrow C++"}, kBest, 10}, no_slower});
    std::vector<Target> targets{{{"arrow-rs"}, kBest, 2},
                                {{"arrow-rs native"}},
                                {{"Polars"}, kAvx512, 1.8, kNoSlower},
                                {{"Polars"}, kAvx2AtBest, 2},
                                no_slower};
    if (is_large) targets.push_back({{"bare copy"}});
    add(prefix + "14 masks",
        {make_fixed_types({1, 2, 4, 8, 16}), row_count, batch_rows, make_standard_masks(),
         null_shares},
        targets);
  }
  add("filter slices, other masks",
      {.types = make_fixed_types({1, 8}),
       .masks = make_other_masks(),
       .null_shares = null_shares,
       .offset = 3},
      {no_slower});
  const std::vector<Target> string_targets{
      {{"Arrow C++", "arrow-rs"}, kBest, 2},
      {{"Arrow C++", "arrow-rs", "arrow-rs native"}, kBest, 0, kNoSlower}};
  add("filter short strings", {{make_string_type(20)}, kMillionRows}, string_targets);
  add("filter long strings", {{make_string_type(160)}, kMillionRows}, string_targets);
}

// Each case repeats one batch, so that the kernel's time is small and steady.
void add_overhead_benchmarks(Registry& registry) {
  const auto add = [&](const char* name, const char* operation, const ValueType& type,
                       double null_share = 0) {
    const Case masked =
        make_cases({{type}, kBatchRows, kBatchRows, {make_independent_mask(0.5)}, {null_share}})[0];
    const auto generate = [=](Workload& workload) {
      if (std::string(operation) == "sum int32") {
        generate_groupings(workload, {kInt64, 4}, TAMIS_BY_IDS, kBatchRows, 1);
        workload.batches[0].first = {"i", kBatchRows, generate_bytes(workload, 4 * kBatchRows)};
      } else {
        masked.generate(workload);
      }
      workload.batches.resize(16, Batch(workload.batches[0]));
      workload.row_count *= 16;
      workload.exports_null_count = false;
    };
    registry.add_benchmark({kOverhead,
                            name,
                            operation,
                            "compress_values",
                            kPerCall,
                            {{"8192 rows", generate}},
                            {{.baselines = {"raw kernels"}, .max_added_ns = 100}},
                            {kArrow}});
  };
  add("true count", "count", {"", "b"});
  add("filter booleans", "filter", {"", "b"});
  add("filter uint8", "filter", {"", "C"});
  add("filter int32", "filter", {"", "i"});
  add("filter int32 with nulls", "filter", {"", "i"}, 0.1);
  add("filter timestamps with nulls", "filter", {"", "tsu:UTC"}, 0.1);
  add("filter decimal128", "filter", {"", "d:15,2"});
  add("filter strings", "filter", make_string_type(15));
  add("sum int32 into 4 groups", "sum int32", {"", "i"});
}

const Registration kRegistration([](Registry& registry) {
  add_implementations(registry);
  add_filter_benchmarks(registry);
  add_overhead_benchmarks(registry);
});

}  // namespace
}  // namespace bench
