#include "tests/specs/compress_values/selection.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "reference/compress.h"
#include "tests/specs/compress_values.h"

namespace tamis::specs {
namespace {

// A selection, which each variant prepares again, and its rows.
class PreparedCase {
 public:
  using Initialize = std::function<void(tamis_selection*)>;

  PreparedCase(InputSource& source, uint64_t length, reference::Rows all_rows,
               Initialize initialize)
      : length(length), rows(std::move(all_rows)), initialize_(std::move(initialize)) {
    tamis_selection selection;
    initialize_(&selection);
    const uint64_t index_size = tamis_selection_get_index_size(&selection);
    expect_equal("index size <= 4 * count", index_size <= 4 * rows.size(), true);
    index_ =
        Buffer(source, source.generate_one_in(3) ? source.generate_index(index_size) : index_size);
    is_indexed_after_split_ = source.generate_one_in(8);
    for (uint64_t& count : skipped_counts_) {
      if (source.generate_one_in(4)) count = source.generate_size(rows.size());
      rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(count));
    }
    if (source.generate_one_in(3)) head_count_ = source.generate_size(rows.size() + 1);
    rows.resize(std::min<uint64_t>(head_count_, rows.size()));
  }

  // Calls check(selection) for each variant.
  void run(const char* function, NamedValue argument,
           const std::function<void(tamis_selection)>& check) const {
    for_each_variant(kCompressValuesSpec, function,
                     {{"length", length}, {"count", rows.size()}, argument}, [&] {
                       check(prepare_selection());
                       index_.expect_canaries();
                     });
  }

  uint64_t length;
  reference::Rows rows;

 private:
  tamis_selection prepare_selection() const {
    tamis_selection remaining;
    tamis_selection head;
    initialize_(&remaining);
    if (!is_indexed_after_split_)
      tamis_selection_build_index(&remaining, index_.data(), index_.size());
    for (const uint64_t count : skipped_counts_) tamis_selection_split(&remaining, count, &head);
    const uint64_t count = remaining.count;
    tamis_selection_split(&remaining, head_count_, &head);
    if (is_indexed_after_split_) tamis_selection_build_index(&head, index_.data(), index_.size());

    expect_equal("length", head.length, length);
    expect_equal("count", head.count, rows.size());
    expect_equal("the remaining count", remaining.count, count - rows.size());
    bool is_bounded = head.bounds.begin <= head.bounds.end && head.bounds.end <= length;
    for (uint64_t i = 0; i < rows.size(); ++i) {
      is_bounded &= head.bounds.begin <= rows[i] && rows[i] < head.bounds.end;
      is_bounded &= !head.is_contiguous || rows[i] == head.bounds.begin + i;
    }
    is_bounded &= !head.is_contiguous || head.bounds.end - head.bounds.begin == rows.size();
    expect_equal("bounds match the rows", is_bounded, true);
    return head;
  }

  Initialize initialize_;
  Buffer index_;
  bool is_indexed_after_split_;
  uint64_t skipped_counts_[2] = {};
  uint64_t head_count_ = UINT64_MAX;
};

// Element `index` of `out`, which holds ranges or single rows.
tamis_range read_popped_range(reference::Integers out, uint64_t index, bool is_range) {
  const auto begin = static_cast<uint64_t>(out[is_range ? 2 * index : index]);
  return {begin, is_range ? static_cast<uint64_t>(out[2 * index + 1]) : begin + 1};
}

// Alternates between the two functions that visit a selection.
void check_visit(InputSource& source, const PreparedCase& prepared) {
  const uint64_t capacity = 1 + prepared.rows.size() / 64 + source.generate_size(600);
  const uint64_t uses_ranges = source.generate_word();
  const Buffer ranges(source, capacity * sizeof(tamis_range));
  const Buffer rows(source, capacity * sizeof(uint64_t));
  prepared.run("tamis_selection_pop_*", {"capacity", capacity}, [&](tamis_selection selection) {
    reference::Rows visited;
    for (uint64_t call = 0, count = 1; count != 0; ++call) {
      const bool is_range = (uses_ranges >> call % 64 & 1) != 0;
      count = is_range ? tamis_selection_pop_ranges(
                             &selection, reinterpret_cast<tamis_range*>(ranges.data()), capacity)
                       : tamis_selection_pop_rows(
                             &selection, reinterpret_cast<uint64_t*>(rows.data()), capacity);
      const reference::Integers out{is_range ? ranges.data() : rows.data(), 8};
      for (uint64_t i = 0; i < count; ++i) {
        const auto [begin, end] = read_popped_range(out, i, is_range);
        if (begin >= end || end > prepared.length) throw_failure("a range is empty or too long");
        reference::append_range(begin, end, visited);
      }
      if (visited.size() + selection.count != prepared.rows.size())
        throw_failure("selection.count does not match the rows that were written");
    }
    expect_equal("the visited row count", visited.size(), prepared.rows.size());
    expect_bytes("the visited rows", visited.data(), prepared.rows.data(), 8 * visited.size());
    ranges.expect_canaries();
    rows.expect_canaries();
  });
}

// tamis_select_column, or the two functions that it combines.
void check_column(InputSource& source, const PreparedCase& prepared) {
  const uint64_t count = prepared.rows.size();
  const uint64_t width = generate_width(source, std::max(prepared.length, count));
  const uint64_t capacity = generate_capacity(source, count);
  const Buffer values(source, prepared.length * width);
  source.make_random().fill(values.data(), values.size());
  const Bitmap validity =
      source.generate_one_in(8) ? Bitmap() : generate_random_bitmap(source, prepared.length);
  const Buffer out(source, capacity * width);
  const Bitmap out_validity = generate_random_bitmap(source, capacity);
  Output output(out);
  Output validity_output(out_validity.buffer());
  const bool fits = count <= capacity;
  uint64_t valid_count = 0;
  if (fits) {
    reference::select_values(prepared.rows, values.data(), width, output.get_expected_data());
    valid_count = reference::select_bits(
        prepared.rows, validity, out_validity.make_view(validity_output.get_expected_data()));
  }

  ErrorArgument error(source.generate_one_in(8));
  const ExpectedStatus status{fits ? TAMIS_OK : TAMIS_TOO_SMALL};
  const bool has_count_argument = !source.generate_one_in(8);
  const bool is_combined = source.generate_one_in(2);
  prepared.run("tamis_select_column", {"width", width}, [&](tamis_selection selection) {
    uint64_t actual = ~uint64_t{0};
    uint64_t* count_argument = has_count_argument ? &actual : nullptr;
    if (is_combined) {
      error.expect_status(
          tamis_select_column(&selection, values.data(), width, validity, out.data(), out_validity,
                              capacity, count_argument, error.prepare_pointer()),
          status);
    } else {
      error.expect_status(tamis_select_values(&selection, values.data(), width, out.data(),
                                              capacity, error.prepare_pointer()),
                          status);
      error.expect_status(tamis_select_bits(&selection, validity, out_validity, capacity,
                                            count_argument, error.prepare_pointer()),
                          status);
    }
    if (has_count_argument)
      expect_equal("the count", actual, is_combined && fits ? count - valid_count : valid_count);
    output.expect_contents("out");
    validity_output.expect_contents("out_validity");
  });
}

void check_appended_strings(InputSource& source, const PreparedCase& prepared) {
  const GeneratedStrings input = generate_strings(source, prepared.length);
  const uint64_t count = prepared.rows.size();
  const reference::SelectedStrings expected =
      reference::select_strings(prepared.rows, input.offsets, input.data.data(), input.data.size());
  const bool is_valid = !expected.invalid_row_index;
  const ExpectedStatus measured =
      is_valid ? ExpectedStatus{} : ExpectedStatus{TAMIS_INVALID, *expected.invalid_row_index};
  const uint64_t first_offset = source.generate_one_in(2) ? source.generate_size(300) : 0;
  const uint64_t row_capacity = generate_capacity(source, count);
  const uint64_t end_offset = first_offset + expected.data.size();
  const uint64_t byte_capacity = first_offset + generate_capacity(source, expected.data.size());
  const bool fits = count <= row_capacity && end_offset <= byte_capacity;
  const ExpectedStatus status = fits || !is_valid ? measured : ExpectedStatus{TAMIS_TOO_SMALL};

  const Integers out_offsets(source, input.offsets.type, row_capacity + 1);
  const Buffer out_data(source, byte_capacity);
  Output offsets_output(out_offsets.buffer);
  Output data_output(out_data);
  const bool succeeds = status.status == TAMIS_OK;
  if (succeeds) {
    for (uint64_t i = 0; i <= count; ++i) {
      out_offsets.make_view(offsets_output.get_expected_data())
          .set(i, first_offset + expected.offsets[i]);
    }
    std::ranges::copy(expected.data, data_output.get_expected_data() + first_offset);
  }

  ErrorArgument error(source.generate_one_in(8));
  const tamis_strings strings{input.offsets.type, input.offsets.buffer.data(), input.data.data(),
                              input.data.size()};
  const uint64_t byte_count = is_valid ? expected.data.size() : 0;
  prepared.run(
      "tamis_select_strings", {"first_offset", first_offset}, [&](tamis_selection selection) {
        uint64_t actual = ~byte_count;
        error.expect_status(
            tamis_select_strings_size(&selection, strings, &actual, error.prepare_pointer()),
            measured);
        expect_equal("the measured byte_count", actual, byte_count);
        actual = ~byte_count;
        error.expect_status(
            tamis_select_strings(&selection, strings, first_offset, out_offsets.buffer.data(),
                                 out_data.data(), {row_capacity, byte_capacity}, &actual,
                                 error.prepare_pointer()),
            status);
        expect_equal("byte_count", actual, byte_count);
        if (!succeeds) {
          offsets_output.ignore_range(get_byte_width(input.offsets.type),
                                      out_offsets.buffer.size());
        }
        data_output.ignore_range(succeeds ? end_offset : first_offset, byte_capacity);
        offsets_output.expect_contents("out_offsets");
        data_output.expect_contents("out_data");
      });
}

void check_any_use(InputSource& source, const PreparedCase& prepared) {
  source.pick_value({check_column, check_column, check_appended_strings, check_visit})(source,
                                                                                       prepared);
}

// Ascending with gaps, adjacent, or anywhere; a quarter are empty.
std::vector<tamis_range> generate_ranges(InputSource& source, uint64_t length) {
  std::vector<tamis_range> ranges(source.generate_size(200));
  const uint64_t max_size = source.generate_size(std::min<uint64_t>(length, 2000));
  const uint64_t max_gap = source.generate_size(50);
  const bool is_ascending = !source.generate_one_in(2);
  Random random = source.make_random();
  uint64_t end = 0;
  for (tamis_range& range : ranges) {
    range.begin = is_ascending ? std::min(length, end + random.generate_index(max_gap + 1))
                               : random.generate_index(length + 1);
    const uint64_t size = random.generate_index(4) == 0 ? 0 : random.generate_index(max_size + 1);
    end = range.end = std::min(length, range.begin + size);
  }
  if (max_size > 100) ranges.resize(ranges.size() / 16);
  if (source.generate_one_in(8)) std::ranges::reverse(ranges);
  return ranges;
}

}  // namespace

void check_selection_of_mask(InputSource& source, const Mask& mask, uint64_t length) {
  check_any_use(source, PreparedCase(source, length, reference::list_rows(mask, length),
                                     [&](tamis_selection* selection) {
                                       tamis_selection_init(selection, mask, length);
                                     }));
}

void check_selection_of_ranges(InputSource& source, std::span<const tamis_range> ranges,
                               uint64_t length) {
  reference::Rows rows;
  for (const tamis_range& range : ranges) reference::append_range(range.begin, range.end, rows);
  const Buffer guarded(source, ranges.size_bytes());
  std::ranges::copy(std::as_bytes(ranges), reinterpret_cast<std::byte*>(guarded.data()));
  check_any_use(source, PreparedCase(source, length, rows, [&](tamis_selection* selection) {
                  expect_equal("the status",
                               tamis_selection_init_ranges(
                                   selection, reinterpret_cast<const tamis_range*>(guarded.data()),
                                   ranges.size(), length, nullptr),
                               TAMIS_OK);
                }));
}

void check_generated_selection(InputSource& source) {
  const uint64_t length = generate_length(source);
  if (source.generate_one_in(3)) {
    check_selection_of_ranges(source, generate_ranges(source, length), length);
  } else {
    check_selection_of_mask(source, generate_mask(source, length), length);
  }
}

}  // namespace tamis::specs
