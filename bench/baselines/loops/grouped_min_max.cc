// A maximum by group as an engine's own loop finds it. It checks no id or row index, and leaves the
// order of NaN and of zeros unspecified.

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#include "bench/harness/bits.h"
#include "bench/harness/registry.h"

namespace bench {
namespace {

// The maxima of numbers, which are also the output.
template <class T>
struct NumberMaxima {
  using Max = T;

  static T read_value(const Column& column, uint64_t row) { return column.get_values<T>()[row]; }
  static void add_value(T& max, T value) { max = std::max(max, value); }

  static OwnedColumn finish(const char* format, const std::vector<T>& maxima, uint64_t extra_size) {
    OwnedColumn out(format, maxima.size(), extra_size + maxima.size() * sizeof(T));
    out.values = std::memcpy(&out.memory[extra_size], maxima.data(), maxima.size() * sizeof(T));
    return out;
  }

  static T make_identity() { return std::numeric_limits<T>::lowest(); }
};

template <bool kHasViews>
struct StringMaxima {
  using Max = std::string;

  static std::string_view read_value(const Column& column, uint64_t row) {
    if constexpr (kHasViews) {
      const uint32_t* view = column.get_values<uint32_t>() + 4 * row;
      if (view[0] <= 12) return {reinterpret_cast<const char*>(view + 1), view[0]};
      return {reinterpret_cast<const char*>(&(*column.view_buffers)[view[2]][view[3]]), view[0]};
    }
    const auto* bytes = reinterpret_cast<const char*>(column.string_data);
    return {bytes + column.get_values<int32_t>()[row],
            bytes + column.get_values<int32_t>()[row + 1]};
  }

  static void add_value(std::string& max, std::string_view value) {
    if (value > max) max = value;
  }

  static OwnedColumn finish(const char* /*format*/, const std::vector<std::string>& maxima,
                            uint64_t extra_size) {
    const uint64_t bytes_offset = extra_size + 4 * (maxima.size() + 1);
    uint64_t size = bytes_offset;
    for (const std::string& max : maxima) size += max.size();
    OwnedColumn out("z", maxima.size(), size);
    auto* offsets = reinterpret_cast<int32_t*>(&out.memory[extra_size]);
    out.values = offsets;
    out.string_data = &out.memory[bytes_offset];
    *offsets = 0;
    for (const std::string& max : maxima) {
      std::ranges::copy(max, &out.memory[bytes_offset + *offsets]);
      offsets[1] = *offsets + static_cast<int32_t>(max.size());
      ++offsets;
    }
    return out;
  }

  static std::string make_identity() { return {}; }
};

template <bool kHasNulls>
bool is_row_valid(const Column& values, uint64_t row) {
  return !kHasNulls || (values.validity[row / 8] >> row % 8 & 1) != 0;
}

// Without nulls it does not track which groups have a value.
template <class Maxima, bool kHasNulls>
[[gnu::always_inline]] inline void add_by_ids(const Column& values, const Column& groups,
                                              typename Maxima::Max* maxima,
                                              uint8_t* group_validity) {
  for (uint64_t row = 0; row < values.length; ++row) {
    if (!is_row_valid<kHasNulls>(values, row)) continue;
    const uint64_t id = groups.get_values<uint64_t>()[row];
    if (kHasNulls) set_bit(group_validity, id);
    Maxima::add_value(maxima[id], Maxima::read_value(values, row));
  }
}

// Without kHasLists, all rows belong to group 0.
template <class Maxima, bool kHasLists, bool kHasNulls>
[[gnu::always_inline]] inline void add_by_lists(const Column& values, const Column& groups,
                                                typename Maxima::Max* maxima,
                                                uint8_t* group_validity) {
  for (uint64_t group = 0; group < (kHasLists ? groups.length : 1); ++group) {
    const uint64_t begin = kHasLists ? groups.get_values<int32_t>()[group] : 0;
    const uint64_t end = kHasLists ? groups.get_values<int32_t>()[group + 1] : values.length;
    auto max = std::move(maxima[group]);
    bool has_value = !kHasNulls && begin != end;
    for (uint64_t i = begin; i < end; ++i) {
      const uint64_t row = kHasLists ? groups.child->get_values<uint32_t>()[i] : i;
      if (!is_row_valid<kHasNulls>(values, row)) continue;
      if (kHasNulls) has_value = true;
      Maxima::add_value(max, Maxima::read_value(values, row));
    }
    maxima[group] = std::move(max);
    if (has_value) set_bit(group_validity, group);
  }
}

template <class Maxima, tamis_group_form kForm, bool kHasNulls>
[[gnu::noinline]] void add_batch(const Batch batch, typename Maxima::Max* maxima,
                                 uint8_t* group_validity) {
  const auto& [values, groups] = batch;
  if constexpr (kForm == TAMIS_BY_IDS) {
    add_by_ids<Maxima, kHasNulls>(values, groups, maxima, group_validity);
  } else {
    add_by_lists<Maxima, kForm == TAMIS_BY_LISTS, kHasNulls>(values, groups, maxima,
                                                             group_validity);
  }
}

template <class Maxima, tamis_group_form kForm>
Runner make_max_runner(const Workload& workload) {
  return make_single_runner(workload, [&workload] {
    const Column& values = workload.batches[0].first;
    const bool has_nulls = values.validity != nullptr;
    std::vector maxima(workload.group_count, Maxima::make_identity());
    std::vector<uint8_t> validity(workload.group_count / 128 * 16 + 16);
    const auto add = has_nulls ? add_batch<Maxima, kForm, true> : add_batch<Maxima, kForm, false>;
    for (const Batch& batch : workload.batches) add(batch, maxima.data(), validity.data());
    OwnedColumn out = Maxima::finish(values.format, maxima, validity.size());
    std::ranges::copy(validity, out.memory.get());
    if (has_nulls || kForm != TAMIS_BY_IDS) out.validity = out.memory.get();
    return out;
  });
}

template <tamis_group_form kForm>
Runner prepare_max(Workload& workload) {
  switch (workload.batches[0].first.format[0]) {
    case 'l':
      return make_max_runner<NumberMaxima<int64_t>, kForm>(workload);
    case 'g':
      return make_max_runner<NumberMaxima<double>, kForm>(workload);
    case 'z':
      return make_max_runner<StringMaxima<false>, kForm>(workload);
    case 'v':
      return make_max_runner<StringMaxima<true>, kForm>(workload);
    default:
      return make_max_runner<NumberMaxima<__int128>, kForm>(workload);
  }
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("max by ids", "plain loop", prepare_max<TAMIS_BY_IDS>);
  registry.add_baseline("max by lists", "plain loop", prepare_max<TAMIS_BY_LISTS>);
  registry.add_baseline("max ungrouped", "plain loop", prepare_max<TAMIS_UNGROUPED>);
});

}  // namespace
}  // namespace bench
