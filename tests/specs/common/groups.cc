#include "tests/specs/common/groups.h"

#include <algorithm>
#include <cstring>

namespace tamis::specs {
namespace {

tamis_span get_span(const Buffer& spans, uint64_t g) {
  tamis_span span;
  std::memcpy(&span, spans.data() + g * sizeof span, sizeof span);
  return span;
}

void set_span(const Buffer& spans, uint64_t g, tamis_span span) {
  std::memcpy(spans.data() + g * sizeof span, &span, sizeof span);
}

// Returns `limit`, or the number of non-negative values of `type` if that is less.
uint64_t get_index_limit(tamis_type type, uint64_t limit) {
  return static_cast<uint64_t>(std::min<Int128>(limit, get_max_value(type) + 1));
}

Bitmap generate_rare_bitmap(InputSource& source, uint64_t length) {
  return source.generate_one_in(4) ? generate_bitmap(source, length) : Bitmap();
}

// Writes random values to the indices that `mask` excludes.
void randomize_skipped_indices(InputSource& source, const Integers& indices, reference::Mask mask) {
  if (!source.generate_one_in(2)) return;
  Random random = source.make_random();
  for (uint64_t i = 0; i < indices.count; ++i) {
    if (!mask[i]) indices.set(i, random.generate_word() >> i % 64);
  }
}

void fill_with_ids(InputSource& source, const Integers& ids, uint64_t begin, uint64_t end,
                   uint64_t index_limit) {
  enum Shape { kUniform, kSorted, kSkewed };
  const Shape shape = source.pick_value({kUniform, kUniform, kSorted, kSkewed});
  // Up to 32 groups are summed in lanes, and the lowest cardinalities in registers.
  const uint64_t low_cardinality = source.generate_between(1, 18);
  const uint64_t span =
      std::min(index_limit, source.pick_value<uint64_t>({index_limit, index_limit, low_cardinality,
                                                         low_cardinality, 31, 32, 33}));
  const uint64_t any = source.generate_index(index_limit - span + 1);
  const auto first_id = source.pick_value<uint64_t>({0, any, index_limit - span});
  Random random = source.make_random();
  for (uint64_t row = begin; row < end; ++row) {
    uint64_t id = random.generate_index(span);
    if (shape == kSorted) id = (row - begin) * span / (end - begin);
    if (shape == kSkewed) id >>= random.generate_index(12);
    ids.set(row, first_id + id);
  }
}

// Empty, tiny, short and long ones, where long is 256 entries or more.
std::vector<uint64_t> generate_sizes(InputSource& source, uint64_t count,
                                     uint64_t max_entry_count) {
  std::vector<uint64_t> sizes;
  const uint64_t mean_length = max_entry_count / std::max<uint64_t>(count, 1);
  const auto max_length = source.pick_value<uint64_t>(
      {mean_length, mean_length, std::min<uint64_t>(mean_length, 5), 20, 258, 1100});
  const auto min_length =
      source.pick_value<uint64_t>({0, 0, max_length / 2, max_length - max_length / 64, max_length});
  const auto outlier_period = source.pick_value<uint64_t>({1U << 30, 1U << 30, 3, 1 + count / 2});
  const uint64_t outlier = source.generate_size(2500);
  Random random = source.make_random();
  while (sizes.size() < count) {
    const uint64_t typical = min_length + random.generate_index(max_length - min_length + 1);
    sizes.push_back(
        std::min(max_entry_count, random.generate_index(outlier_period) == 0 ? outlier : typical));
    max_entry_count -= sizes.back();
  }
  return sizes;
}

Integers generate_list_offsets(InputSource& source, uint64_t count, uint64_t end) {
  Integers offsets(source, generate_index_type(source), count + 1);
  end = get_index_limit(offsets.type, end + 1) - 1;
  uint64_t offset =
      source.generate_one_in(3) ? source.generate_size(std::min<uint64_t>(end, 100)) : 0;
  const std::vector<uint64_t> sizes = generate_sizes(source, count, end - offset);
  offsets.set(0, offset);
  for (uint64_t g = 0; g < count; ++g) offsets.set(g + 1, offset += sizes[g]);
  if (count != 0 && source.generate_one_in(4)) offsets.set(count, end);
  return offsets;
}

void make_spans(InputSource& source, Groups& groups) {
  const Integers& rows = groups.indices.data;
  const Integers& offsets = groups.offsets.data;
  const reference::Bits validity = groups.offsets.validity;
  groups.spans = Buffer(source, groups.list_count * sizeof(tamis_span));
  for (uint64_t g = 0; g < groups.list_count; ++g) {
    if (!validity[g]) continue;  // It keeps its random bytes.
    const auto size = static_cast<uint64_t>(offsets[g + 1] - offsets[g]);
    const bool is_null = size == 0 && g % 2 == 0;
    const uint8_t* first = rows.buffer.data() + offsets[g] * get_byte_width(rows.type);
    set_span(groups.spans, g, {is_null ? nullptr : first, size});
  }
}

void corrupt_groups(InputSource& source, const Groups& groups, uint64_t length,
                    uint64_t group_count) {
  const Integers& indices = groups.indices.data;
  if (groups.form == TAMIS_BY_IDS) {
    corrupt_indices(source, indices, group_count);
  } else if (groups.form != TAMIS_BY_RUNS && !source.generate_one_in(3)) {
    corrupt_indices(source, indices, length);
  } else if (groups.form != TAMIS_BY_SPANS) {
    corrupt_offsets(source, groups.offsets.data,
                    groups.form == TAMIS_BY_RUNS ? length : indices.count);
  } else if (groups.list_count != 0) {
    const uint64_t g = source.generate_index(groups.list_count);
    set_span(groups.spans, g, {nullptr, get_span(groups.spans, g).length});
  }
}

Groups generate_valid_groups(InputSource& source, uint64_t length, uint64_t group_count) {
  const tamis_group_form form =
      source.pick_value({TAMIS_BY_IDS, TAMIS_BY_IDS, TAMIS_BY_IDS, TAMIS_BY_IDS, TAMIS_BY_LISTS,
                         TAMIS_BY_LISTS, TAMIS_BY_LISTS, TAMIS_BY_SPANS, TAMIS_BY_SPANS,
                         TAMIS_BY_RUNS, TAMIS_BY_RUNS, TAMIS_UNGROUPED});
  if (form == TAMIS_BY_IDS || group_count == 0) return generate_ids(source, length, group_count);
  uint64_t count = source.generate_one_in(2) ? source.generate_size(group_count) : group_count;
  Groups groups{form};
  if (form == TAMIS_UNGROUPED) {
    count = 1;
  } else if (form == TAMIS_BY_RUNS) {
    groups.offsets = {generate_list_offsets(source, count, length),
                      generate_rare_bitmap(source, count)};
  } else {
    const uint64_t entries =
        source.generate_one_in(2) ? source.generate_size(6000) : std::min<uint64_t>(length, 6000);
    groups = generate_lists(source, form, generate_list_offsets(source, count, entries), length);
  }
  groups.list_count = count;
  groups.first_group = source.generate_index(group_count - count + 1);
  groups.filter = generate_rare_bitmap(source, length);
  return groups;
}

}  // namespace

Groups::operator tamis_groups() const {
  const tamis_values index = indices;
  const tamis_values offset = offsets;
  const std::initializer_list<tamis_groups> forms = {
      tamis_by_ids(index.type, index.data),
      tamis_by_lists(index.type, index.data, indices.data.count, offset.type, offset.data,
                     list_count),
      tamis_by_spans(index.type, reinterpret_cast<const tamis_span*>(spans.data()), list_count),
      tamis_by_runs(offset.type, offset.data, list_count), tamis_ungrouped()};
  tamis_groups groups = forms.begin()[form - TAMIS_BY_IDS];
  groups.indices.validity = index.validity;
  groups.offsets.validity = offset.validity;
  groups.first_group = first_group;
  groups.filter = filter;
  return groups;
}

Groups::operator reference::Groups() const {
  reference::Groups groups{static_cast<reference::Groups::Form>(form - TAMIS_BY_IDS),
                           indices.data,
                           indices.validity,
                           indices.data.count,
                           offsets.data,
                           offsets.validity,
                           {},
                           list_count,
                           first_group,
                           filter};
  for (uint64_t g = 0; form == TAMIS_BY_SPANS && g < list_count; ++g) {
    const tamis_span span = get_span(spans, g);
    groups.spans.push_back({groups.indices, span.length});
    groups.spans.back().rows.data = static_cast<const uint8_t*>(span.rows);
  }
  return groups;
}

tamis_type generate_index_type(InputSource& source) {
  return kIntegerTypes[source.generate_index(source.generate_one_in(3) ? 8 : 4)];
}

void corrupt_indices(InputSource& source, const Integers& indices, uint64_t limit) {
  if (indices.count == 0) return;
  const uint64_t distance = source.generate_size(indices.count - 1);
  const uint64_t i = source.generate_one_in(2) ? distance : indices.count - 1 - distance;
  const Int128 original = indices[i];
  const Int128 max_value = get_max_value(indices.type);
  indices.set(i,
              source.pick_value<Int128>({limit, limit, limit + 1, -1, max_value, max_value + 1,
                                         original + (Int128{1} << 31), original + (Int128{1} << 32),
                                         original + (Int128{1} << 63)}));
}

Groups generate_ids(InputSource& source, uint64_t length, uint64_t group_count) {
  Groups groups{TAMIS_BY_IDS};
  groups.indices = {Integers(source, generate_index_type(source), length),
                    generate_rare_bitmap(source, length)};
  groups.filter = generate_rare_bitmap(source, length);
  const Integers& ids = groups.indices.data;
  uint64_t begin = 0;
  for (uint64_t region_count = source.pick_value({1, 1, 2, 4});
       group_count != 0 && region_count > 0; --region_count) {
    const uint64_t end = region_count == 1 ? length : source.generate_between(begin, length);
    fill_with_ids(source, ids, begin, end, get_index_limit(ids.type, group_count));
    begin = end;
  }
  randomize_skipped_indices(source, ids, {groups.indices.validity, groups.filter});
  return groups;
}

Groups generate_lists(InputSource& source, tamis_group_form form, Integers offsets,
                      uint64_t length) {
  Groups groups{form};
  groups.list_count = offsets.count - 1;
  const auto entries = static_cast<uint64_t>(offsets[groups.list_count]);
  groups.indices.data = Integers(source, generate_index_type(source), entries);
  const Integers& rows = groups.indices.data;
  const uint64_t index_limit = get_index_limit(rows.type, length);
  enum Order { kRandom, kSorted, kConsecutive };
  const Order order = source.pick_value({kSorted, kSorted, kRandom, kConsecutive});
  const auto outlier_period = source.pick_value<uint64_t>({1U << 30, 1000, 50});
  Random random = source.make_random();
  uint64_t next_row = random.generate_index(index_limit - std::min(index_limit, entries) + 1);
  for (uint64_t g = 0; g < groups.list_count; ++g) {
    std::vector<uint64_t> list(static_cast<uint64_t>(offsets[g + 1] - offsets[g]));
    for (uint64_t& row : list) {
      if (next_row >= index_limit) next_row = 0;
      const bool is_random = order != kConsecutive || random.generate_index(outlier_period) == 0;
      row = is_random ? random.generate_index(index_limit) : next_row;
      ++next_row;
    }
    if (order == kSorted) std::sort(list.begin(), list.end());
    const auto first = static_cast<uint64_t>(offsets[g]);
    for (uint64_t i = 0; i < list.size(); ++i) rows.set(first + i, list[i]);
  }
  groups.offsets = {std::move(offsets), generate_rare_bitmap(source, groups.list_count)};
  if (form == TAMIS_BY_SPANS) {
    make_spans(source, groups);
  } else {
    groups.indices.validity = generate_rare_bitmap(source, entries);
    randomize_skipped_indices(source, rows, {groups.indices.validity});
  }
  return groups;
}

Groups generate_groups(InputSource& source, uint64_t length, uint64_t group_count) {
  Groups groups = generate_valid_groups(source, length, group_count);
  while (groups.form != TAMIS_UNGROUPED && source.generate_one_in(6)) {
    corrupt_groups(source, groups, length, group_count);
  }
  return groups;
}

}  // namespace tamis::specs
