#include "tests/specs/compress_values/nested.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "reference/nested.h"
#include "tests/specs/compress_values.h"

namespace tamis::specs {
namespace {

// The selection of a parent, and its rows.
struct Parent {
  tamis_selection selection;
  reference::Rows rows;
  bool is_mask;
};

// One call of a function that selects a child.
struct ChildCase {
  const char* function;
  uint64_t scratch_size;
  uint64_t child_length;
  const reference::Rows& child_rows;
  ExpectedStatus status;
};

using SelectChild = std::function<tamis_status(void* scratch, tamis_selection*, tamis_error*)>;

// The child is read both as row indices and by a filter, which take different paths.
void expect_rows(tamis_selection selection, const reference::Rows& expected) {
  expect_equal("child.count", selection.count, expected.size());
  if (selection.length <= 1 << 16) {
    std::vector<uint16_t> indices(selection.length);
    std::vector<uint16_t> selected(expected.size());
    for (size_t row = 0; row < indices.size(); ++row) indices[row] = static_cast<uint16_t>(row);
    tamis_select_values(&selection, indices.data(), 2, selected.data(), selected.size(), nullptr);
    expect_equal("the filter of the child", std::ranges::equal(selected, expected), true);
  }
  reference::Rows rows(expected.size());
  tamis_selection_pop_rows(&selection, rows.data(), rows.size());
  expect_bytes("the child's rows", rows.data(), expected.data(), 8 * rows.size());
}

// `select_child` also checks the outputs.
void check_child(InputSource& source, const ChildCase& expected, const SelectChild& select_child) {
  const Buffer scratch(source, expected.scratch_size);
  ErrorArgument error(source.generate_one_in(8));
  for_each_variant(
      kCompressValuesSpec, expected.function, {{"child_length", expected.child_length}}, [&] {
        tamis_selection child;
        error.expect_status(select_child(scratch.data(), &child, error.prepare_pointer()),
                            expected.status);
        expect_equal("child.length", child.length, expected.child_length);
        expect_rows(child,
                    expected.status.status == TAMIS_OK ? expected.child_rows : reference::Rows());
        scratch.expect_canaries();
      });
}

// Usually 0, and sometimes such that `total` more just fits `type`, or just does not.
uint64_t generate_first_offset(InputSource& source, tamis_type type, uint64_t total) {
  const auto max_offset = static_cast<uint64_t>(get_max_value(type));
  if (!source.generate_one_in(4) || total > max_offset) return 0;
  return source.generate_one_in(2) ? source.generate_size(max_offset - total)
                                   : max_offset - total + source.generate_index(2);
}

ExpectedStatus get_expected_status(const reference::SelectedChild& selected, bool overflows) {
  if (selected.invalid_row_index) return {TAMIS_INVALID, *selected.invalid_row_index};
  return {overflows ? TAMIS_OVERFLOW : TAMIS_OK};
}

// An output of integers, whose values are unspecified after a failure.
struct IntegerOutput {
  IntegerOutput(InputSource& source, tamis_type type, uint64_t count)
      : integers(source, type, count), output(integers.buffer) {}

  void set_expected(uint64_t i, uint64_t value) {
    integers.make_view(output.get_expected_data()).set(i, value);
  }

  void expect_contents(const char* name, tamis_status status) {
    if (status != TAMIS_OK) output.ignore_range(0, integers.buffer.size());
    output.expect_contents(name);
  }

  Integers integers;
  Output output;
};

Integers generate_list_offsets(InputSource& source, uint64_t length) {
  Integers offsets =
      generate_offsets(source, length, source.pick_value({3 * length, uint64_t{20000}}));
  offsets.type = get_byte_width(offsets.type) == 4 ? TAMIS_INT32 : TAMIS_INT64;
  return offsets;
}

void check_lists(InputSource& source, const Parent& parent) {
  const uint64_t length = parent.selection.length;
  const Integers offsets = generate_list_offsets(source, length);
  uint64_t child_length = static_cast<uint64_t>(offsets[length]) + source.generate_index(3);
  if (source.generate_one_in(16)) child_length -= source.generate_size(child_length);
  while (source.generate_one_in(5)) corrupt_offsets(source, offsets, child_length);
  const reference::SelectedChild selected =
      reference::select_lists(parent.rows, offsets, child_length, parent.is_mask);
  const uint64_t total = selected.child_rows.size();
  const uint64_t first_offset =
      selected.invalid_row_index ? 0 : generate_first_offset(source, offsets.type, total);
  IntegerOutput out(source, offsets.type, parent.rows.size() + 1);
  out.set_expected(0, first_offset);
  for (uint64_t i = 0; i < selected.ends.size(); ++i) {
    out.set_expected(i + 1, first_offset + selected.ends[i]);
  }
  check_child(source,
              {"tamis_select_lists", tamis_select_get_run_scratch_size(&parent.selection),
               child_length, selected.child_rows,
               get_expected_status(selected, first_offset + total > get_max_value(offsets.type))},
              [&](void* scratch, tamis_selection* child, tamis_error* error) {
                const tamis_status status = tamis_select_lists(
                    &parent.selection, offsets.type, offsets.buffer.data(), child_length,
                    first_offset, out.integers.buffer.data(), scratch, child, error);
                out.expect_contents("out_offsets", status);
                return status;
              });
}

void check_list_views(InputSource& source, const Parent& parent) {
  const uint64_t length = parent.selection.length;
  const Integers offsets = generate_list_offsets(source, length);
  const Integers sizes(source, offsets.type, length + 1);
  const auto child_length = static_cast<uint64_t>(offsets[length]);
  const bool is_shuffled = source.generate_one_in(2);
  Random random = source.make_random();
  for (uint64_t row = 0; row < length; ++row) {
    const auto size = static_cast<uint64_t>(offsets[row + 1] - offsets[row]);
    sizes.set(row, size);
    if (is_shuffled) offsets.set(row, random.generate_index(child_length - size + 1));
    if (size == 0) offsets.set(row, random.generate_word());
  }
  sizes.set(length, 0);
  while (source.generate_one_in(5)) {
    corrupt_offsets(source, source.generate_one_in(2) ? offsets : sizes, child_length);
  }
  const reference::SelectedChild selected =
      reference::select_list_views(parent.rows, offsets, sizes, child_length);
  const uint64_t total = selected.child_rows.size();
  const uint64_t first_offset = selected.invalid_row_index || parent.rows.empty()
                                    ? 0
                                    : generate_first_offset(source, offsets.type, total);
  IntegerOutput out_offsets(source, offsets.type, parent.rows.size());
  IntegerOutput out_sizes(source, offsets.type, parent.rows.size());
  for (uint64_t i = 0, begin = 0; i < selected.ends.size(); begin = selected.ends[i++]) {
    out_offsets.set_expected(i, first_offset + begin);
    out_sizes.set_expected(i, selected.ends[i] - begin);
  }
  check_child(source,
              {"tamis_select_list_views", tamis_select_get_row_scratch_size(parent.rows.size()),
               child_length, selected.child_rows,
               get_expected_status(selected, first_offset + total > get_max_value(offsets.type))},
              [&](void* scratch, tamis_selection* child, tamis_error* error) {
                const tamis_status status = tamis_select_list_views(
                    &parent.selection, offsets.type, offsets.buffer.data(), sizes.buffer.data(),
                    child_length, first_offset, out_offsets.integers.buffer.data(),
                    out_sizes.integers.buffer.data(), scratch, child, error);
                out_offsets.expect_contents("out_offsets", status);
                out_sizes.expect_contents("out_sizes", status);
                return status;
              });
}

void check_fixed_size_lists(InputSource& source, const Parent& parent) {
  const uint64_t list_size = source.generate_size(20000 / (parent.rows.size() + 1));
  check_child(source,
              {"tamis_select_fixed_size_lists",
               tamis_select_get_run_scratch_size(&parent.selection),
               parent.selection.length * list_size,
               reference::select_fixed_size_lists(parent.rows, list_size),
               {}},
              [&](void* scratch, tamis_selection* child, tamis_error* error) {
                *child = parent.selection;
                return tamis_select_fixed_size_lists(child, list_size, scratch, child, error);
              });
}

void check_union_child(InputSource& source, const Parent& parent) {
  const uint64_t row_count = parent.rows.size();
  const Integers type_ids(source, TAMIS_INT8, row_count);
  const Integers offsets(source, TAMIS_INT32, row_count);
  const uint64_t child_count = source.generate_between(1, 4);
  const uint64_t child_length = parent.selection.length;
  Random random = source.make_random();
  for (uint64_t i = 0; i < row_count; ++i) {
    type_ids.set(i, 127 - random.generate_index(child_count));
    offsets.set(i, parent.rows[i]);
  }
  if (row_count != 0 && source.generate_one_in(4)) corrupt_offsets(source, offsets, child_length);
  const reference::SelectedChild selected =
      reference::select_union_child(type_ids, offsets, row_count, 127, child_length);
  const uint64_t total = selected.child_rows.size();
  const uint64_t first_offset =
      total == 0 ? 0 : generate_first_offset(source, TAMIS_INT32, total - 1);
  Output output(offsets.buffer);
  for (uint64_t i = 0; i < selected.ends.size(); ++i) {
    if (type_ids[i] != 127) continue;
    offsets.make_view(output.get_expected_data()).set(i, first_offset + selected.ends[i] - 1);
  }
  check_child(source,
              {"tamis_select_union_child", tamis_select_get_row_scratch_size(row_count),
               child_length, selected.child_rows,
               get_expected_status(selected, first_offset + total > uint64_t{INT32_MAX} + 1)},
              [&](void* scratch, tamis_selection* child, tamis_error* error) {
                const tamis_status status = tamis_select_union_child(
                    reinterpret_cast<const int8_t*>(type_ids.buffer.data()), offsets.buffer.data(),
                    row_count, 127, child_length, first_offset, scratch, child, error);
                if (status != TAMIS_OK) output.ignore_range(0, offsets.buffer.size());
                output.expect_contents("offsets");
                return status;
              });
}

Integers generate_run_ends(InputSource& source, uint64_t min_end) {
  const uint64_t max_length = 1 + source.generate_size(source.pick_value({4, 2000}));
  Random random = source.make_random();
  std::vector<uint64_t> ends = {1 + random.generate_index(max_length)};
  while (ends.back() < min_end) ends.push_back(ends.back() + 1 + random.generate_index(max_length));
  const tamis_type type = source.pick_value({TAMIS_INT16, TAMIS_INT32, TAMIS_INT64});
  Integers run_ends(source, ends.back() > INT16_MAX ? TAMIS_INT32 : type, ends.size());
  for (uint64_t i = 0; i < ends.size(); ++i) run_ends.set(i, ends[i]);
  return run_ends;
}

// Whether a defect is found depends on the rows, so only the bounds of the result are specified.
void check_corrupt_run_ends(InputSource& source, const Parent& parent, const tamis_run_ends& runs) {
  const Buffer scratch(source, tamis_select_get_run_scratch_size(&parent.selection));
  const Integers out(source, runs.type, parent.rows.size());
  for_each_variant(kCompressValuesSpec, "tamis_select_run_ends", {{"runs.count", runs.count}}, [&] {
    tamis_selection child;
    const tamis_status status =
        tamis_select_run_ends(&parent.selection, runs, 0, out.buffer.data(), out.count, nullptr,
                              scratch.data(), &child, nullptr);
    scratch.expect_canaries();
    out.buffer.expect_canaries();
    if (status != TAMIS_OK) return expect_equal("child.count", child.count, 0);
    Int128 previous_end = 0;
    for (uint64_t i = 0, run = 0; tamis_selection_pop_rows(&child, &run, 1) != 0; ++i) {
      if (run >= runs.count || out[i] <= previous_end) throw_failure("the output is invalid");
      previous_end = out[i];
    }
    expect_equal("the last run end", static_cast<uint64_t>(previous_end), parent.rows.size());
  });
}

void check_run_ends(InputSource& source, const Parent& parent) {
  const uint64_t first_row = source.generate_one_in(2) ? source.generate_size(300) : 0;
  const uint64_t min_end = first_row + parent.selection.length;
  const Integers ends = generate_run_ends(source, min_end + source.generate_index(3));
  const tamis_run_ends runs = {ends.type, ends.buffer.data(), ends.count, first_row};
  if (source.generate_one_in(6)) {
    do corrupt_offsets(source, ends, min_end);
    while (source.generate_one_in(2));
    return check_corrupt_run_ends(source, parent, runs);
  }
  const reference::SelectedChild selected =
      reference::select_run_ends(parent.rows, ends, ends.count, first_row);
  const uint64_t row_count = parent.rows.size();
  const uint64_t first_end =
      row_count == 0 ? 0 : generate_first_offset(source, ends.type, row_count);
  const uint64_t capacity = generate_capacity(source, selected.ends.size());
  ExpectedStatus expected = {capacity < selected.ends.size() ? TAMIS_TOO_SMALL : TAMIS_OK};
  if (first_end + row_count > get_max_value(ends.type)) expected = {TAMIS_OVERFLOW};
  IntegerOutput out(source, ends.type, capacity);
  for (uint64_t i = 0; i < std::min(capacity, selected.ends.size()); ++i) {
    out.set_expected(i, first_end + selected.ends[i]);
  }
  check_child(
      source,
      {"tamis_select_run_ends", tamis_select_get_run_scratch_size(&parent.selection), ends.count,
       selected.child_rows, expected},
      [&](void* scratch, tamis_selection* child, tamis_error* error) {
        uint64_t run_count = UINT64_MAX;
        const tamis_status status =
            tamis_select_run_ends(&parent.selection, runs, first_end, out.integers.buffer.data(),
                                  capacity, &run_count, scratch, child, error);
        expect_equal("run_count", run_count, status == TAMIS_OVERFLOW ? 0 : selected.ends.size());
        out.expect_contents("out_ends", status);
        return status;
      });
}

constexpr void (*kLayoutChecks[])(InputSource&, const Parent&) = {
    check_lists, check_list_views, check_fixed_size_lists, check_union_child, check_run_ends};

Parent select_by_mask(const Mask& mask, uint64_t length) {
  Parent parent = {{}, reference::list_rows(mask, length), true};
  tamis_selection_init(&parent.selection, mask, length);
  return parent;
}

}  // namespace

void check_nested_layouts(InputSource& source, const Mask& mask, uint64_t length) {
  for (const auto check : kLayoutChecks) check(source, select_by_mask(mask, length));
}

void check_generated_nested(InputSource& source) {
  const uint64_t length = source.generate_size(source.generate_one_in(4) ? 5000 : 400);
  const auto check = kLayoutChecks[source.generate_index(std::size(kLayoutChecks))];
  if (source.generate_one_in(3)) {
    Parent parent = {};
    std::vector<tamis_range> ranges(source.generate_size(80));
    for (auto& [begin, end] : ranges) {
      begin = source.generate_index(length + 1);
      end = begin + source.generate_size(std::min<uint64_t>(length - begin, 100));
      reference::append_range(begin, end, parent.rows);
    }
    tamis_selection_init_ranges(&parent.selection, ranges.data(), ranges.size(), length, nullptr);
    return check(source, parent);
  }
  const Mask mask = generate_mask(source, length);
  Parent parent = select_by_mask(mask, length);
  const Buffer index(source, source.generate_one_in(2) ? 4 * parent.rows.size() : 0);
  tamis_selection_build_index(&parent.selection, index.data(), index.size());
  check(source, parent);
}

}  // namespace tamis::specs
