#include "tests/specs/grouped_sum/script.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "reference/exact.h"
#include "tests/specs/grouped_sum.h"

namespace tamis::specs {
namespace {

using reference::Sum;

Sum start_reference(SumType type, uint64_t group_count) {
  Sum::Kind kind = is_signed(type.type) ? Sum::kSigned : Sum::kUnsigned;
  if (is_float(type.type)) kind = Sum::kFloat;
  if (is_decimal(type.type))
    kind = type.type == TAMIS_DECIMAL256 ? Sum::kDecimal256 : Sum::kDecimal;
  return {kind, (type.flags & TAMIS_SUM_WRAP) != 0, (type.flags & TAMIS_SUM_WIDEN) != 0,
          (type.flags & TAMIS_SUM_EXACT) != 0, std::vector<reference::Group>(group_count)};
}

ExpectedStatus get_expected_status(const reference::Additions& additions) {
  if (!additions.error) return {};
  const bool is_malformed = additions.error->kind == reference::Error::kMalformed;
  return {is_malformed ? TAMIS_INVALID : TAMIS_OUT_OF_RANGE, additions.error->index};
}

// Adds the groups of `from`, starting with `first`, as `mapping` says.
ExpectedStatus merge_reference(Sum& into, const Sum& from, uint64_t first, const Values& mapping) {
  const reference::Bits validity = mapping.validity;
  const uint64_t length = from.groups.size() - first;
  const auto target = [&](uint64_t g) { return mapping.data.count == 0 ? g : mapping.data[g]; };
  for (uint64_t g = 0; g < length; ++g) {
    if (validity[g] && (target(g) < 0 || target(g) >= into.groups.size())) {
      return {TAMIS_OUT_OF_RANGE, g};
    }
  }
  for (uint64_t g = 0; g < length; ++g) {
    if (validity[g]) into.groups[static_cast<uint64_t>(target(g))].merge(from.groups[first + g]);
  }
  return {};
}

// The kernels must give the bits of `ordered_total`, so its bound is theirs.
void expect_within_bound(const Sum& sum) {
  if (sum.kind != Sum::kFloat || sum.is_exact) return;
  for (const reference::Group& group : sum.groups) {
    if (group.count() == 0 || !std::isfinite(group.ordered_total)) continue;
    if (!reference::is_within_bound(group.floats, group.ordered_total)) {
      throw_failure("the promised order of additions is outside the promised bound");
    }
  }
}

ExpectedStatus find_first_overflow(const Sum& sum) {
  for (uint64_t g = 0; g < sum.groups.size(); ++g) {
    if (sum.overflows(sum.groups[g])) return {TAMIS_OVERFLOW, g};
  }
  return {};
}

// Any NaN counts as the same NaN. Each total of `width` bytes ends with a double.
void canonicalize_nans(uint8_t* totals, uint64_t count, uint64_t width) {
  for (uint64_t g = 0; g < count; ++g) {
    const reference::Integers last{totals + (g + 1) * width - 8, 8, false};
    if ((last[0] & INT64_MAX) > Int128{0x7FF} << 52)
      std::memset(totals + (g + 1) * width - 8, 0xFF, 8);
  }
}

struct Buffers {
  Buffers(InputSource& source, uint64_t capacity, uint64_t width, bool has_validity,
          bool has_counts)
      : totals(source, capacity * width),
        validity(has_validity ? generate_random_bitmap(source, capacity) : Bitmap()),
        counts(has_counts ? Integers(source, TAMIS_UINT64, capacity) : Integers()) {}

  void write(const Sum& sum, uint64_t first, bool is_partial, uint8_t* out_totals,
             uint8_t* out_validity, uint8_t* out_counts) const {
    for (uint64_t g = 0; first + g < sum.groups.size(); ++g) {
      const reference::Group& group = sum.groups[first + g];
      if (is_partial) {
        sum.write_partial(group, out_totals + g * sum.get_partial_width());
      } else {
        sum.write_total(group, out_totals + g * sum.get_total_width());
      }
      if (!validity.is_null()) validity.make_view(out_validity).set(g, group.count() != 0);
      if (counts.count != 0) counts.make_view(out_counts).set(g, group.count());
    }
  }

  uint64_t* count_data() const { return reinterpret_cast<uint64_t*>(counts.buffer.data()); }

  Buffer totals;
  Bitmap validity;
  Integers counts;
};

}  // namespace

SumType generate_sum_type(InputSource& source) {
  const tamis_type type =
      source.generate_one_in(3)
          ? static_cast<tamis_type>(source.generate_between(TAMIS_INT8, TAMIS_FLOAT16))
          : source.pick_value({TAMIS_INT64, TAMIS_FLOAT64, TAMIS_FLOAT64, TAMIS_FLOAT32,
                               TAMIS_UINT64, TAMIS_DECIMAL128});
  auto flags = source.pick_value<uint32_t>({0, 0, TAMIS_SUM_WIDEN, TAMIS_SUM_WRAP});
  if (is_decimal(type) && flags == TAMIS_SUM_WRAP) flags = 0;
  if (source.generate_one_in(3)) flags |= TAMIS_SUM_EXACT;
  if (source.generate_one_in(2)) flags |= TAMIS_SUM_COUNTS;
  return {type, flags};
}

SumScript::Table& SumScript::start(const std::vector<SumType>& types, uint64_t group_count) {
  Table& table = retain(Table{types, {}, std::vector<tamis_sum>(types.size()), {}});
  arguments_.push_back({"groups", group_count});
  for (const SumType type : types) {
    arguments_.push_back({"type", static_cast<uint64_t>(type.type)});
    arguments_.push_back({"flags", type.flags});
    const Buffer& memory = generate_memory(type, group_count);
    tamis_sum& sum = table.sums[table.expected.size()];
    table.expected.push_back(start_reference(type, group_count));
    table.memory.push_back(&memory);
    record("tamis_sum_start", {}, [=, &sum, &memory](tamis_error* error) {
      return tamis_sum_start(&sum, type.type, type.flags, group_count, memory.data(), memory.size(),
                             error);
    });
  }
  return table;
}

void SumScript::grow(Table& table, uint64_t group_count) {
  arguments_.push_back({"grown_to", group_count});
  for (uint64_t c = 0; c < table.sums.size(); ++c) {
    const SumType type = table.types[c];
    const Buffer& from = *table.memory[c];
    const uint64_t used = tamis_sum_size(type.type, type.flags, table.expected[c].groups.size());
    const bool fits = tamis_sum_size(type.type, type.flags, group_count) <= from.size();
    const Buffer& to =
        fits && !source_.generate_one_in(4) ? from : generate_memory(type, group_count);
    table.memory[c] = &to;
    table.expected[c].groups.resize(group_count);
    record("tamis_sum_grow", {}, [=, &sum = table.sums[c], &from, &to](tamis_error* error) {
      if (&to != &from) {  // As realloc would.
        std::memcpy(to.data(), from.data(), used);
        std::memset(from.data(), 0xEE, used);
      }
      return tamis_sum_grow(&sum, group_count, to.data(), to.size(), error);
    });
  }
}

void SumScript::update(Table& table, std::vector<Values> columns, uint64_t length, Groups groups) {
  arguments_.push_back({"form", static_cast<uint64_t>(groups.form)});
  arguments_.push_back({"length", length});
  const reference::Additions additions =
      reference::list_additions(groups, length, table.get_group_count());
  for (uint64_t c = 0; c < columns.size(); ++c) {
    const reference::Column column = columns[c];
    for (const auto& addition : additions.before_error) table.expected[c].add(column, addition);
  }
  const std::vector<tamis_values> values(columns.begin(), columns.end());
  retain(std::move(columns));
  const tamis_groups view = retain(std::move(groups));
  record("tamis_sum_update", get_expected_status(additions), [=, &table](tamis_error* error) {
    return tamis_sum_update(table.sums.data(), values.data(), values.size(), length, &view, error);
  });
}

void SumScript::update(Table& table, uint64_t length, Groups groups) {
  std::vector<Values> columns;
  columns.reserve(table.types.size());
  for (const SumType type : table.types)
    columns.push_back(generate_values(source_, type.type, length));
  update(table, std::move(columns), length, std::move(groups));
}

void SumScript::merge(Table& into, const Table& from) {
  const Values& mapping = generate_mapping(from.get_group_count(), into.get_group_count());
  for (uint64_t c = 0; c < into.sums.size(); ++c) {
    record("tamis_sum_merge", merge_reference(into.expected[c], from.expected[c], 0, mapping),
           [c, &into, &from, &mapping](tamis_error* error) {
             return tamis_sum_merge(&into.sums[c], &from.sums[c], mapping, error);
           });
  }
}

// The partial totals are the reference's, which finish() shows to be those of tamis_sum_export.
void SumScript::import(Table& into, const Table& from) {
  const uint64_t first =
      source_.generate_one_in(2) ? source_.generate_size(from.get_group_count()) : 0;
  const uint64_t length = from.get_group_count() - first;
  const Values& mapping = generate_mapping(length, into.get_group_count());
  for (uint64_t c = 0; c < into.sums.size(); ++c) {
    const Sum& from_sum = from.expected[c];
    const uint64_t width = from_sum.get_partial_width();
    const bool has_counts = (into.types[c].flags & TAMIS_SUM_COUNTS) != 0;
    const Buffers& imported = retain(Buffers(source_, length, width, true, has_counts));
    imported.write(from_sum, first, true, imported.totals.data(), imported.validity.buffer().data(),
                   imported.counts.buffer.data());
    for (uint64_t g = 0; g < length; ++g) {
      if (from_sum.groups[first + g].count() != 0) continue;
      std::memset(imported.totals.data() + g * width, 0x7F, width);
      if (has_counts) imported.counts.set(g, 99);
    }
    const tamis_partials partials{imported.totals.data(), imported.validity, imported.count_data(),
                                  length};
    record("tamis_sum_import", merge_reference(into.expected[c], from_sum, first, mapping),
           [=, &sum = into.sums[c], &mapping](tamis_error* error) {
             return tamis_sum_import(&sum, partials, mapping, error);
           });
  }
}

void SumScript::finish(const Table& table) {
  for (uint64_t c = 0; c < table.sums.size(); ++c) {
    const Sum& expected = table.expected[c];
    const auto [type, flags] = table.types[c];
    if (tamis_partial_width(type, flags) != expected.get_partial_width())
      throw_failure("tamis_partial_width differs from the reference");
    expect_within_bound(expected);
    record_output("tamis_sum_finish", expected, flags, false, {},
                  std::bind_front(tamis_sum_finish, &table.sums[c]));
    record_output("tamis_sum_export", expected, flags, true, {},
                  std::bind_front(tamis_sum_export, &table.sums[c]));
  }
}

void SumScript::sum_in_one_call(SumType type, uint64_t group_count, Values values, Groups groups) {
  const uint64_t length = values.data.count;
  arguments_.insert(arguments_.end(), {{"groups", group_count},
                                       {"type", static_cast<uint64_t>(type.type)},
                                       {"flags", type.flags},
                                       {"form", static_cast<uint64_t>(groups.form)},
                                       {"length", length}});
  Sum expected = start_reference(type, group_count);
  const reference::Additions additions = reference::list_additions(groups, length, group_count);
  for (const auto& addition : additions.before_error) expected.add(values, addition);
  const Buffer& scratch = generate_memory(type, group_count);
  const tamis_values column = retain(std::move(values));
  const tamis_groups view = retain(std::move(groups));
  record_output("tamis_grouped_sum", expected, type.flags, false, get_expected_status(additions),
                [=, &scratch](const tamis_sum_output* out, tamis_error* error) {
                  return tamis_grouped_sum(column, length, &view, group_count, type.flags,
                                           scratch.data(), scratch.size(), out, error);
                });
}

void SumScript::run() {
  for_each_variant(kGroupedSumSpec, "a sum", arguments_, [&] {
    for (const auto& step : steps_) step();
    for (const Buffer* memory : memories_) memory->expect_canaries();
  });
}

void SumScript::record(const char* function, ExpectedStatus expected_status, const Call& call) {
  steps_.emplace_back([=, error = ErrorArgument(source_.generate_one_in(8))]() mutable {
    test_context.function = function;
    error.expect_status(call(error.prepare_pointer()), expected_status);
  });
}

void SumScript::record_output(const char* function, const Sum& sum, uint32_t flags, bool is_partial,
                              ExpectedStatus update_status, const Write& write) {
  const uint64_t count = sum.groups.size();
  ExpectedStatus expected_status =
      update_status.status != TAMIS_OK || is_partial ? update_status : find_first_overflow(sum);
  uint64_t capacity = count;
  // One error at a time, since the contract does not rank them. An empty buffer may be null.
  if (expected_status.status == TAMIS_OK && source_.generate_one_in(4)) {
    capacity = std::max<uint64_t>(generate_capacity(source_, count), 1);
  }
  if (capacity < count) expected_status = {TAMIS_TOO_SMALL};

  const uint64_t width = is_partial ? sum.get_partial_width() : sum.get_total_width();
  const bool has_validity = !source_.generate_one_in(8);
  const bool has_counts = (flags & TAMIS_SUM_COUNTS) != 0 && !source_.generate_one_in(8);
  const Buffers& out = retain(Buffers(source_, capacity, width, has_validity, has_counts));
  Output& totals = retain(Output(out.totals));
  Output& validity = retain(Output(out.validity.buffer()));
  Output& counts = retain(Output(out.counts.buffer));
  const bool writes = expected_status.status == TAMIS_OK;
  const uint64_t floats = writes && sum.kind == Sum::kFloat ? count : 0;
  if (writes)
    out.write(sum, 0, is_partial, totals.get_expected_data(), validity.get_expected_data(),
              counts.get_expected_data());
  canonicalize_nans(totals.get_expected_data(), floats, width);

  const tamis_sum_output view{out.totals.data(), out.validity, out.count_data(), capacity};
  record(function, expected_status, [=](tamis_error* error) { return write(&view, error); });
  steps_.emplace_back([=, &out, &totals, &validity, &counts] {
    canonicalize_nans(out.totals.data(), floats, width);
    totals.expect_contents("the totals");
    validity.expect_contents("the validity");
    counts.expect_contents("the counts");
  });
}

// The memory is refilled for each variant, so none sees the state of the previous one.
const Buffer& SumScript::generate_memory(SumType type, uint64_t group_count) {
  const uint64_t group_capacity =
      source_.generate_one_in(3) ? group_count + source_.generate_size(100) : group_count;
  const Buffer& memory =
      retain(Buffer(source_, tamis_sum_size(type.type, type.flags, group_capacity)));
  const int fill_value = source_.pick_value({0xFF, 0x01, 0xA5});
  steps_.emplace_back(
      [&memory, fill_value] { std::memset(memory.data(), fill_value, memory.size()); });
  memories_.push_back(&memory);
  return memory;
}

const Values& SumScript::generate_mapping(uint64_t length, uint64_t group_count) {
  if (length == 0 || source_.generate_one_in(3)) {
    return retain(
        Values{{}, source_.generate_one_in(4) ? generate_bitmap(source_, length) : Bitmap()});
  }
  Groups groups = generate_ids(source_, length, group_count);
  if (source_.generate_one_in(8)) corrupt_indices(source_, groups.indices.data, group_count);
  return retain(std::move(groups.indices));
}

}  // namespace tamis::specs
