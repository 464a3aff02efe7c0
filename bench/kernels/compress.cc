// Compressing and expanding, on masked batches. An operation that ends in ", allocating" allocates
// and frees its output inside the timer, as the engines' functions do.

#include "bench/harness/inputs.h"

namespace bench {
namespace {

tamis_mask get_mask(const Batch& batch) { return {batch.second.get_bits(), {}}; }

// What is constant over the batches of a workload.
struct Layout {
  explicit Layout(Workload& workload)
      : values(workload.batches[0].first),
        out(workload.get_output(Workload::kValues, (length + 1) * std::max(width, 4UL))),
        out_validity(workload.get_output(Workload::kValidity, length / 8)),
        out_data(values.string_data == nullptr
                     ? nullptr
                     : workload.get_output(Workload::kStringData, get_strings(values).data_size)) {}

  Column values;
  uint64_t length = values.length;
  uint64_t width = values.get_width();
  uint8_t* out;
  uint8_t* out_validity;
  uint8_t* out_data;
};

// kStep is a function of a Layout and a Batch.
template <auto kStep>
Runner prepare(Workload& workload) {
  return make_runner(
      workload, [layout = Layout(workload)](const Batch& batch) { return kStep(layout, batch); });
}

template <auto kFunction>
uint64_t transform_words(const Layout& layout, const Batch& in) {
  uint64_t result = 0;
  for (uint64_t i = 0; i < layout.length / 64; ++i)
    result ^= kFunction(in.first.get_values<uint64_t>()[i], in.second.get_values<uint64_t>()[i]);
  return result;
}

Column compress_bits(const Layout& layout, const Batch& in) {
  return {"b",
          call_checked(tamis_compress_bits, in.first.get_bits(), get_mask(in), layout.length,
                       tamis_mutable_bits{layout.out, 0}, layout.length),
          layout.out};
}

// Like Polars, it counts the mask to size the output.
OwnedColumn compress_new_bits(const Layout& layout, const Batch& in) {
  const uint64_t selected_count = tamis_count(in.second.get_bits(), layout.length);
  OwnedColumn out("b", selected_count, selected_count / 8 + 1);
  call_checked(tamis_compress_bits, in.first.get_bits(), get_mask(in), layout.length,
               tamis_mutable_bits{out.memory.get(), 0}, selected_count);
  return out;
}

Column expand_bits(const Layout& layout, const Batch& in) {
  call_checked(tamis_expand_bits, in.first.get_bits(), layout.length, in.second.get_bits(),
               layout.length, tamis_mutable_bits{layout.out, 0});
  return {"b", layout.length, layout.out};
}

Column compress_values(const Layout& layout, const Batch& in) {
  return {in.first.format,
          call_checked(tamis_compress_values, in.first.values, layout.width, get_mask(in),
                       layout.length, layout.out, layout.length),
          layout.out};
}

Column compress_column(const Layout& layout, const Batch& in) {
  const auto selected = call_checked<tamis_kept>(
      tamis_compress_column, in.first.values, layout.width, in.first.get_validity(), get_mask(in),
      layout.length, layout.out, tamis_mutable_bits{layout.out_validity, 0}, layout.length);
  return {in.first.format, selected.rows, layout.out, layout.out_validity};
}

Column expand_values(const Layout& layout, const Batch& in) {
  call_checked(tamis_expand_values, in.first.values, layout.width, layout.length,
               in.second.get_bits(), layout.length, layout.out);
  return {in.first.format, layout.length, layout.out};
}

OwnedColumn expand_new_values(const Layout& layout, const Batch& in) {
  OwnedColumn out(in.first.format, layout.length, layout.length * layout.width);
  call_checked(tamis_expand_values, in.first.values, layout.width, layout.length,
               in.second.get_bits(), layout.length, out.memory.get());
  return out;
}

Column convert_mask(const Layout& layout, const Batch& in) {
  return {"I",
          call_checked(tamis_mask_to_rows, get_mask(in), layout.length, 0, TAMIS_UINT32, layout.out,
                       layout.length),
          layout.out};
}

OwnedColumn convert_mask_to_new_rows(const Layout& layout, const Batch& in) {
  OwnedColumn out("S", 0, 2 * layout.length);
  out.length = call_checked(tamis_mask_to_rows, get_mask(in), layout.length, 0, TAMIS_UINT16,
                            out.memory.get(), layout.length);
  return out;
}

uint64_t measure_strings(const Layout& layout, const Batch& in) {
  return call_checked<tamis_strings_size>(tamis_compress_strings_size, get_strings(in.first),
                                          get_mask(in), layout.length)
      .rows;
}

Column compress_strings(const Layout& layout, const Batch& in) {
  const tamis_strings strings = get_strings(in.first);
  const auto selected = call_checked<tamis_strings_size>(
      tamis_compress_strings, strings, get_mask(in), layout.length, layout.out, layout.out_data,
      tamis_strings_size{layout.length, strings.data_size});
  return {"z", selected.rows, layout.out, nullptr, 0, layout.out_data};
}

// kStep is a function of a Layout, a Batch and the batch's selection, which is prepared and indexed
// inside the timer.
template <auto kStep>
Runner prepare_selected(Workload& workload) {
  const Layout layout(workload);
  uint8_t* index = workload.get_output(Workload::kScratch, 4 * layout.length);
  return make_runner(workload, [=](const Batch& in) {
    tamis_selection selection;
    tamis_selection_init(&selection, get_mask(in), layout.length);
    tamis_selection_build_index(&selection, index, 4 * layout.length);
    return kStep(layout, in, selection);
  });
}

Column select_column(const Layout& layout, const Batch& in, tamis_selection& selection) {
  call_checked(tamis_select_column, &selection, in.first.values, layout.width,
               in.first.get_validity(), layout.out, tamis_mutable_bits{layout.out_validity, 0},
               layout.length);
  return {in.first.format, selection.count, layout.out, layout.out_validity};
}

// The columns of a batch share their values here, as they share the cache in an engine.
constexpr int kColumnCount = 10;

Column select_columns(const Layout& layout, const Batch& in, tamis_selection& selection) {
  for (int i = 1; i < kColumnCount; ++i) select_column(layout, in, selection);
  return select_column(layout, in, selection);
}

Column compress_columns(const Layout& layout, const Batch& in) {
  for (int i = 1; i < kColumnCount; ++i) compress_column(layout, in);
  return compress_column(layout, in);
}

Column select_bits(const Layout& layout, const Batch& in, tamis_selection& selection) {
  call_checked(tamis_select_bits, &selection, in.first.get_bits(),
               tamis_mutable_bits{layout.out, 0}, layout.length);
  return {"b", selection.count, layout.out};
}

// Fills the output in parts, as a coalescer does.
Column select_parts(const Layout& layout, const Batch& in, tamis_selection& selection) {
  uint64_t count = 0;
  for (tamis_selection head; selection.count != 0; count += head.count) {
    tamis_selection_split(&selection, kBatchRows / 4, &head);
    check_status(tamis_select_values(&head, in.first.values, layout.width,
                                     layout.out + count * layout.width, head.count, nullptr));
  }
  return {in.first.format, count, layout.out};
}

template <class Entry, auto kPop>
uint64_t visit_selection(const Layout&, const Batch&, tamis_selection& selection) {
  Entry entries[1024];
  uint64_t entry_count = 0;
  while (selection.count != 0) entry_count += kPop(&selection, entries, std::size(entries));
  return entry_count;
}

Column select_strings(const Layout& layout, const Batch& in, tamis_selection& selection) {
  const tamis_strings strings = get_strings(in.first);
  const uint64_t byte_count = call_checked(tamis_select_strings_size, &selection, strings);
  call_checked(tamis_select_strings, &selection, strings, 0, layout.out, layout.out_data,
               tamis_strings_size{layout.length, byte_count});
  return {"z", selection.count, layout.out, nullptr, 0, layout.out_data};
}

// kStep takes uint64 spans of the values and of the output.
template <auto kStep>
Runner prepare_spans(Workload& workload) {
  const Layout layout(workload);
  if (layout.width != 8) return nullptr;
  const std::span values(layout.values.get_values<uint64_t>(), layout.length);
  const std::span out(reinterpret_cast<uint64_t*>(layout.out), layout.length);
  return make_runner(
      workload, [=](const Batch& in) { return Column{"L", kStep(values, in, out), out.data()}; });
}

void add_candidates(Registry& registry) {
  registry.add_candidate("compress_word", kC, prepare<transform_words<tamis_compress_word>>);
  registry.add_candidate("expand_word", kC, prepare<transform_words<tamis_expand_word>>);
  registry.add_candidate("compress_bits", kC, prepare<compress_bits>);
  registry.add_candidate("compress_bits, allocating", kC, prepare<compress_new_bits>);
  registry.add_candidate("expand_bits", kC, prepare<expand_bits>);
  registry.add_candidate("compress_values", kC, prepare<compress_values>);
  registry.add_candidate("compress_column", kC, prepare<compress_column>);
  registry.add_candidate("expand_values", kC, prepare<expand_values>);
  registry.add_candidate("expand_values, allocating", kC, prepare<expand_new_values>);
  registry.add_candidate("mask_to_rows", kC, prepare<convert_mask>);
  registry.add_candidate("mask_to_rows, allocating", kC, prepare<convert_mask_to_new_rows>);
  registry.add_candidate("compress_strings_size", kC, prepare<measure_strings>);
  registry.add_candidate("compress_strings", kC, prepare<compress_strings>);
  registry.add_candidate("select_bits", kC, prepare_selected<select_bits>);
  registry.add_candidate("select_column", kC, prepare_selected<select_column>);
  registry.add_candidate("select_values in parts", kC, prepare_selected<select_parts>);
  registry.add_candidate("select_strings with size", kC, prepare_selected<select_strings>);
  registry.add_candidate("selection_pop_rows", kC,
                         prepare_selected<visit_selection<uint64_t, tamis_selection_pop_rows>>);
  registry.add_candidate(
      "selection_pop_ranges", kC,
      prepare_selected<visit_selection<tamis_range, tamis_selection_pop_ranges>>);
  registry.add_candidate("select_columns", kC, prepare_selected<select_columns>);
  registry.add_baseline("select_columns", "unprepared mask", prepare<compress_columns>);
  constexpr auto kCompress = [](auto values, const Batch& in, auto out) {
    uint64_t selected_count = 0;
    check_status(tamis::spans::compress_values(values, get_mask(in), out, &selected_count));
    return selected_count;
  };
  constexpr auto kExpand = [](auto values, const Batch& in, auto out) {
    check_status(tamis::spans::expand_values(values, in.second.get_bits(), out, nullptr));
    return out.size();
  };
  registry.add_candidate("compress_values", kSpans, prepare_spans<kCompress>);
  registry.add_candidate("expand_values", kSpans, prepare_spans<kExpand>);
}

void add_benchmark(Registry& registry, int suites, const std::string& name,
                   const std::string& operation, const MaskedGrid& grid,
                   std::vector<Target> targets) {
  registry.add_benchmark({suites, name, operation,
                          operation.contains("_bits") ? "compress_bits" : "compress_values",
                          kPer64Rows, make_cases(grid), std::move(targets)});
}

void add_bit_benchmarks(Registry& registry) {
  const std::vector<ValueType> bits{{"", "b"}};
  const Names scalar_loops{"bit walk", "by count"};
  std::vector<Target> standard_targets;
  std::vector<Target> other_targets;
  for (const auto& [level, ratio] :
       {std::pair{kBest, 5.0}, {kAvx2, 5}, {kAvx2NoPext, 3}, {k128Bit, 2}, {kPortable, 1}}) {
    standard_targets.push_back({scalar_loops, level, ratio, kNoSlower});
    other_targets.push_back({scalar_loops, level, 0, kNoSlower});
  }
  standard_targets.push_back({{"pext loop"}, kBest, 1.5});
  add_benchmark(registry, kLoops | kScoreboard, "compress bits, 14 masks", "compress_bits", {bits},
                standard_targets);
  add_benchmark(registry, kLoops | kScoreboard, "compress bits, other masks", "compress_bits",
                {.types = bits, .masks = make_other_masks()}, other_targets);
  add_benchmark(registry, kScoreboard, "compress bits into a new bitmap",
                "compress_bits, allocating", {{{"bits", "b"}}},
                {{{"Polars"}, kBest, 2, kNoSlower}});
  add_benchmark(registry, kLoops, "expand bits", "expand_bits", {bits},
                {{{"bit walk"}, kBest, 2, kNoSlower}, {{"bit walk"}, kAvx2NoPext, 2, kNoSlower}});
  add_benchmark(registry, kArm, "compress bits", "compress_bits", {bits, 16 * kBatchRows},
                {{scalar_loops}});
}

void add_value_benchmarks(Registry& registry) {
  const auto add_against_loops = [&](const char* name, const char* operation,
                                     const MaskedGrid& grid, double ratio = 2,
                                     const Names& loops = {"branch-free", "runs"}) {
    add_benchmark(
        registry, kLoops, name, operation, grid,
        {{loops, kBest, ratio, kNoSlower}, {loops, kAvx2, ratio, kNoSlower}, {{"bit walk"}}});
  };
  add_against_loops("filter values, 8K rows", "compress_values",
                    {make_fixed_types({1, 2, 4, 8, 16}), kMillionRows});
  add_against_loops("filter values, 1M rows", "compress_values",
                    {make_fixed_types({1, 8}), kMillionRows, kMillionRows});
  add_against_loops("filter values of 12 bytes", "compress_values",
                    {make_fixed_types({12}), kMillionRows}, 0);
  add_against_loops("mask to row numbers", "mask_to_rows", {make_fixed_types({4}), kMillionRows});
  add_against_loops("expand values", "expand_values", {make_fixed_types({1, 4, 8}), kMillionRows});
  add_against_loops("filter strings", "compress_strings",
                    {{make_string_type(16), make_string_type(100)}, 64 * kBatchRows}, 2, {"runs"});

  std::vector<MaskPattern> masks{{"kept 0.1%", make_independent_mask(0.001).generate}};
  for (const double share : {0.01, 0.1, 0.5, 0.9, 0.99})
    masks.push_back(make_independent_mask(share));
  for (const uint64_t batch_rows : {1000, 65536}) {
    add_benchmark(registry, kLoops, "select 10 columns of " + std::to_string(batch_rows) + " rows",
                  "select_columns",
                  {make_fixed_types({4, 16}),
                   kMillionRows / 4 / batch_rows * batch_rows,
                   batch_rows,
                   masks,
                   {0.1}},
                  {{{"unprepared mask"}, kBest, 1, kNoSlower}});
  }

  add_benchmark(registry, kScoreboard, "compress values into a buffer", "compress_values",
                {make_fixed_types({1, 2, 4, 8})},
                {{{"Highway", "Highway 8 lanes"}, kAvx2AtBest, 1.1, 0.85},
                 {{"Highway", "Highway 8 lanes"}, kAvx512, 1.1, 0.85}});
  add_benchmark(
      registry, kScoreboard, "mask to row numbers", "mask_to_rows, allocating", {{{"uint16", "b"}}},
      {{{"Arrow C++", "Arrow C++ AVX2", "arrow-rs", "arrow-rs native"}, kBest, 2, kNoSlower}});
  add_benchmark(registry, kScoreboard, "expand values", "expand_values, allocating",
                {make_fixed_types({4, 8})},
                {{{"Arrow C++", "arrow-rs"}, kBest, 2},
                 {{"Arrow C++", "arrow-rs", "arrow-rs native"}, kBest, 0, kNoSlower}});

  const std::vector<Target> arm_baselines{{{"branch-free", "bit walk"}}};
  for (const ValueType& type : make_fixed_types({1, 2, 4, 8, 16})) {
    add_benchmark(registry, kArm, "filter values of " + type.name, "compress_values",
                  {{{"", type.format}}, kBatchRows}, arm_baselines);
  }
  add_benchmark(registry, kArm, "filter to row numbers", "mask_to_rows", {{{"", "I"}}, kBatchRows},
                arm_baselines);
}

void add_breadth(Registry& registry) {
  const auto add = [&](const char* operation, const ValueType& type, double bytes_per_row,
                       double null_share = 0) {
    registry.add_breadth(operation, type.format[0] == 'b' ? "compress_bits" : "compress_values",
                         bytes_per_row,
                         [=](Workload& workload, uint64_t batch_rows, uint64_t batch_count) {
                           make_cases({{type},
                                       batch_rows * batch_count,
                                       batch_rows,
                                       {make_independent_mask(0.5)},
                                       {null_share}})[0]
                               .generate(workload);
                         });
  };
  constexpr double kBit = 1.0 / 8;
  add("compress_word", {"", "b"}, 2 * kBit);
  add("expand_word", {"", "b"}, 2 * kBit);
  add("compress_bits", {"", "b"}, 2.5 * kBit);
  add("expand_bits", {"", "b"}, 2.5 * kBit);
  add("compress_values", {"", "L"}, 12 + kBit);
  add("compress_column", {"", "L"}, 12 + 2.5 * kBit, 0.1);
  add("expand_values", {"", "L"}, 12 + kBit);
  add("mask_to_rows", {"", "I"}, 2 + kBit);
  add("compress_strings_size", make_string_type(16), 4 + kBit);
  add("compress_strings", make_string_type(16), 18 + kBit);
  add("select_bits", {"", "b"}, 2.5 * kBit);
  add("select_column", {"", "L"}, 12 + 2.5 * kBit, 0.1);
  add("select_values in parts", {"", "L"}, 12 + kBit);
  add("select_strings with size", make_string_type(16), 18 + kBit);
  add("selection_pop_rows", {"", "L"}, 4 + kBit);
  add("selection_pop_ranges", {"", "L"}, 4 + kBit);
}

const Registration kRegistration([](Registry& registry) {
  add_candidates(registry);
  add_bit_benchmarks(registry);
  add_value_benchmarks(registry);
  add_breadth(registry);
});

}  // namespace
}  // namespace bench
