// Sums by group as DataFusion and Daft do them, and as two changes proposed for Daft do. Integers
// wrap, and no id or row index is checked.

#include <algorithm>

#include "bench/harness/bits.h"
#include "bench/harness/registry.h"

#ifdef __aarch64__
#include <arm_sve.h>
#include <sys/auxv.h>
#endif

namespace bench {
namespace {

template <class T>
struct Totals {
  explicit Totals(Workload& workload)
      : column{workload.batches[0].first.format, workload.group_count},
        sums(workload.get_output<T>(Workload::kValues, column.length)),
        validity(workload.get_output(Workload::kValidity, column.length / 8)) {
    column.values = sums;
    column.validity = validity;
  }

  Column column;
  T* sums;
  uint8_t* validity;
};

// An accumulator's loop. Without nulls it does not track which groups have a value.
template <class T>
[[gnu::noinline]] void add_by_ids(const T* values, const uint8_t* validity, const uint32_t* ids,
                                  uint64_t length, T* sums, uint8_t* group_validity) {
  if (validity == nullptr) {
    for (uint64_t row = 0; row < length; ++row) sums[ids[row]] += values[row];
    return;
  }
  for (uint64_t first = 0; first < length; first += 64) {
    const uint64_t word = load_word(validity + first / 8);
    const uint64_t row_count = std::min<uint64_t>(64, length - first);
    for (uint64_t k = 0; k < row_count; ++k) {
      if ((word >> k & 1) == 0) continue;
      const uint32_t id = ids[first + k];
      set_bit(group_validity, id);
      sums[id] += values[first + k];
    }
  }
}

template <class T>
Column sum_by_ids(std::span<const Batch> batches, const Totals<T>& totals) {
  std::memset(totals.sums, 0, totals.column.length * sizeof(T));
  std::memset(totals.validity, 0, totals.column.length / 8 + 1);
  for (const auto& [values, ids] : batches) {
    add_by_ids(values.get_values<T>(), values.validity, ids.get_values<uint32_t>(), values.length,
               totals.sums, totals.validity);
  }
  Column result = totals.column;
  if (batches[0].first.validity == nullptr) result.validity = nullptr;
  return result;
}

// If kIsStream, all batches go into one sum.
template <bool kIsStream>
Runner prepare_ids(Workload& workload) {
  return visit_summand_type(workload.batches[0].first, [&]<class T>(T) {
    const Totals<T> totals(workload);
    if constexpr (kIsStream) {
      return make_single_runner(
          workload, [totals, &workload] { return sum_by_ids(workload.batches, totals); });
    } else {
      return make_runner(workload,
                         [=](const Batch& batch) { return sum_by_ids({&batch, 1}, totals); });
    }
  });
}

Runner prepare_updates(Workload& workload) {
  return visit_summand_type(workload.batches[0].first, [&]<class T>(T) {
    const Column& first = workload.batches[0].first;
    T* sums = workload.allocate<T>(workload.group_count);
    std::fill_n(sums, workload.group_count, T{});
    return make_runner(workload, [sums, totals = Column{first.format, workload.group_count, sums}](
                                     const Batch& in) {
      add_by_ids(in.first.get_values<T>(), nullptr, in.second.get_values<uint32_t>(),
                 in.first.length, sums, nullptr);
      return [&totals] { return totals; };
    });
  });
}

// Returns false if a target is out of range or a total overflows.
template <class T>
[[gnu::noinline]] bool merge_checked(const T* totals, const uint8_t* validity,
                                     const uint64_t* mapping, uint64_t length, T* sums,
                                     uint8_t* group_validity) {
  for (uint64_t g = 0; g < length; ++g) {
    if (!get_bit(validity, g)) continue;
    const uint64_t target = mapping != nullptr ? mapping[g] : g;
    if (target >= length) return false;
    if constexpr (std::is_floating_point_v<T>) {
      sums[target] += totals[g];
    } else {
      using Signed = std::conditional_t<sizeof(T) == 8, int64_t, __int128_t>;
      Signed sum = 0;
      if (__builtin_add_overflow(static_cast<Signed>(sums[target]), static_cast<Signed>(totals[g]),
                                 &sum))
        return false;
      sums[target] = static_cast<T>(sum);
    }
    set_bit(group_validity, target);
  }
  return true;
}

// The first batch fills the source, and the second has the mapping. Finishing is a copy.
Runner prepare_merge(Workload& workload) {
  const auto& [values, ids] = workload.batches[0];
  return visit_summand_type(values, [&]<class T>(T) {
    const uint64_t length = workload.group_count;
    T* sums = workload.allocate<T>(2 * length);
    uint8_t* group_validity = workload.allocate(2 * length / 8);
    std::fill_n(sums, 2 * length, T{});
    std::fill_n(group_validity, 2 * length / 8, 0);
    T* source = sums + length;
    uint8_t* source_validity = group_validity + length / 8;
    add_by_ids(values.get_values<T>(), values.validity, ids.get_values<uint32_t>(), values.length,
               source, source_validity);
    const uint64_t* mapping = workload.batches[1].second.get_values<uint64_t>();
    return make_single_runner(workload, [=, out = Totals<T>(workload)] {
      if (!merge_checked(source, source_validity, mapping, length, sums, group_validity))
        throw_status(TAMIS_OVERFLOW);
      std::copy_n(sums, length, out.sums);
      std::copy_n(group_validity, length / 8, out.validity);
      return out.column;
    });
  });
}

template <class T, bool kHasNulls>
struct Accumulator {
  void add_row(uint64_t row) {
    if (kHasNulls && !get_bit(validity, row)) return;
    sum += values[row];
    is_valid = true;
  }

  const T* values;
  const uint8_t* validity;
  T sum = 0;
  bool is_valid = false;
};

std::span<const uint64_t> get_list(const Column& spans, uint64_t group) {
  const tamis_span& span = spans.get_values<tamis_span>()[group];
  return {static_cast<const uint64_t*>(span.rows), span.length};
}

void prefetch_list(const Column& spans, uint64_t group) {
  if (group < spans.length / 2) __builtin_prefetch(get_list(spans, group).data());
}

// Each fold adds the rows of one group to an empty accumulator.

constexpr auto kFoldRun = [](auto& total, const Column& runs, uint64_t group) {
  const uint32_t* offsets = runs.get_values<uint32_t>();
  for (uint64_t row = offsets[group]; row < offsets[group + 1]; ++row) total.add_row(row);
};

constexpr auto kFoldOnce = [](auto& total, const Column& spans, uint64_t group) {
  for (const uint64_t row : get_list(spans, group)) total.add_row(row);
};

constexpr auto kFoldFourWays = []<class Total>(Total& total, const Column& spans, uint64_t group) {
  prefetch_list(spans, group + 4);
  const std::span rows = get_list(spans, group);
  Total parts[] = {total, total, total, total};
  uint64_t i = 0;
  for (; i + 4 <= rows.size(); i += 4) {
    if (i + 32 < rows.size()) __builtin_prefetch(total.values + rows[i + 32]);
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) parts[part].add_row(rows[i + part]);
  }
  for (; i < rows.size(); ++i) parts[0].add_row(rows[i]);
  total.sum = (parts[0].sum + parts[1].sum) + (parts[2].sum + parts[3].sum);
  total.is_valid = parts[0].is_valid || parts[1].is_valid || parts[2].is_valid || parts[3].is_valid;
};

template <class T, bool kHasNulls, auto kFold>
[[gnu::flatten]] void fold_groups(Batch in, Totals<T> out) {
  for (uint64_t group = 0; group < out.column.length; ++group) {
    Accumulator<T, kHasNulls> total{in.first.get_values<T>(), in.first.validity};
    kFold(total, in.second, group);
    out.sums[group] = total.sum;
    out.validity[group / 8] |= static_cast<uint8_t>(uint8_t{total.is_valid} << group % 8);
  }
}

#ifdef __aarch64__
template <class T>
[[gnu::target("+sve"), gnu::always_inline]] inline auto gather_values(svbool_t active,
                                                                      const T* values,
                                                                      const uint64_t* rows) {
  return svld1_gather_index(active, values, svld1(active, rows));
}

[[gnu::target("+sve"), gnu::always_inline]] inline uint64_t gather_sum(const uint64_t* values,
                                                                       const uint64_t* rows,
                                                                       uint64_t length) {
  svuint64_t sum = svdup_u64(0);
  uint64_t i = 0;
  svbool_t active = svwhilelt_b64(i, length);
  do {
    sum = svadd_m(active, sum, gather_values(active, values, rows + i));
    i += svcntd();
    active = svwhilelt_b64(i, length);
  } while (svptest_first(svptrue_b64(), active));
  return svaddv(svptrue_b64(), sum);
}

// Four accumulators, since a float addition takes several cycles.
[[gnu::target("+sve"), gnu::always_inline]] inline double gather_sum(const double* values,
                                                                     const uint64_t* rows,
                                                                     uint64_t length) {
  const svbool_t all = svptrue_b64();
  const uint64_t lane_count = svcntd();
  svfloat64_t a = svdup_f64(0);
  svfloat64_t b = a;
  svfloat64_t c = a;
  svfloat64_t d = a;
  uint64_t i = 0;
  for (; i + 4 * lane_count <= length; i += 4 * lane_count) {
    a = svadd_x(all, a, gather_values(all, values, rows + i));
    b = svadd_x(all, b, gather_values(all, values, rows + i + lane_count));
    c = svadd_x(all, c, gather_values(all, values, rows + i + 2 * lane_count));
    d = svadd_x(all, d, gather_values(all, values, rows + i + 3 * lane_count));
  }
  for (; i < length; i += lane_count) {
    const svbool_t active = svwhilelt_b64(i, length);
    a = svadd_m(active, a, gather_values(active, values, rows + i));
  }
  return svaddv(all, svadd_x(all, svadd_x(all, a, b), svadd_x(all, c, d)));
}

template <class T>
[[gnu::target("+sve")]] void gather_groups(Batch in, Totals<T> out) {
  for (uint64_t group = 0; group < out.column.length; ++group) {
    prefetch_list(in.second, group + 4);
    const std::span rows = get_list(in.second, group);
    out.sums[group] = gather_sum(in.first.get_values<T>(), rows.data(), rows.size());
    if (!rows.empty()) set_bit(out.validity, group);
  }
}
#endif

// With kGathers, SVE replaces kFold for 64-bit values without nulls.
template <auto kFold, bool kGathers = false>
Runner prepare_folds(Workload& workload) {
  const Column& values = workload.batches[0].first;
  return visit_summand_type(values, [&]<class T>(T) {
    auto* loop =
        values.validity == nullptr ? fold_groups<T, false, kFold> : fold_groups<T, true, kFold>;
#ifdef __aarch64__
    if constexpr (kGathers && sizeof(T) == 8) {
      if (values.validity == nullptr) loop = gather_groups<T>;
    }
#endif
    return make_runner(workload, [loop, totals = Totals<T>(workload)](const Batch& in) {
      std::memset(totals.validity, 0, totals.column.length / 8 + 1);
      loop(in, totals);
      return totals.column;
    });
  });
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("sum batches", "engine loop", prepare_ids<true>);
  registry.add_baseline("sum batches exactly", "engine loop", prepare_ids<true>);
  registry.add_baseline("sum batches widened", "engine loop", prepare_ids<true>);
  registry.add_baseline("update a sum", "engine loop", prepare_updates);
  registry.add_baseline("merge and finish", "checked loop", prepare_merge);
  registry.add_baseline("import and finish", "checked loop", prepare_merge);
  registry.add_baseline("grouped_sum by ids", "engine loop", prepare_ids<false>);
  registry.add_baseline("grouped_sum by runs", "one fold", prepare_folds<kFoldRun>);
  registry.add_baseline("grouped_sum by spans", "one fold", prepare_folds<kFoldOnce>);
  registry.add_baseline("grouped_sum by spans", "four folds", prepare_folds<kFoldFourWays>);
#ifdef __aarch64__
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) != 0) {
    registry.add_baseline("grouped_sum by spans", "SVE gather", prepare_folds<kFoldFourWays, true>);
    return;
  }
#endif
  registry.unsupported_baselines.emplace_back("SVE gather");
});

}  // namespace
}  // namespace bench
