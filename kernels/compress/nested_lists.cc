// Lists, list views, fixed-size lists and dense unions.

#include <algorithm>
#include <span>

#include "kernels/compress/cursors.h"
#include "kernels/compress/nested_child.h"
#include "kernels/compress/nested_offsets.h"

namespace tamis::compress {
namespace {

constexpr uint64_t kPoppedRowCount = 256;

// A run costs a mispredicted branch, so shorter ones are visited by rows.
constexpr uint64_t kMinVisitedRunLength = 8;

// The arguments that lists and list views share.
struct ListArguments {
  tamis_type offset_type;
  const void* offsets;
  const void* sizes;  // null for lists
  uint64_t child_length;
  uint64_t first_offset;
  void* out_offsets;
  void* out_sizes;
};

// Offsets are loaded as unsigned, so a negative one exceeds this.
uint64_t get_offset_limit(const ListArguments& lists) {
  return std::min(lists.child_length, get_max_value(lists.offset_type));
}

// Reports the first selected row with invalid offsets, and otherwise that the output overflows.
TAMIS_COLD tamis_status reject_lists(tamis_selection rows, const ListArguments& lists,
                                     tamis_error* error) {
  const bool is_ascending = rows.mask.bits.data != nullptr;
  int64_t previous_end = 0;
  for (uint64_t row = 0; tamis_selection_pop_rows(&rows, &row, 1) != 0;) {
    const auto load_value = [&](const void* values, uint64_t index) {
      return static_cast<int64_t>(load_index(lists.offset_type, values, index));
    };
    const auto is_outside = [&](int64_t begin, Int128 end) {
      return begin < 0 || end < begin || end > get_offset_limit(lists);
    };
    const int64_t begin = load_value(lists.offsets, row);
    if (lists.sizes != nullptr) {
      const int64_t size = load_value(lists.sizes, row);
      if (size == 0 || !is_outside(begin, Int128{begin} + size)) continue;
      return fail_list_view(error, row, static_cast<uint64_t>(begin), static_cast<uint64_t>(size),
                            lists.child_length);
    }
    const int64_t end = load_value(lists.offsets, row + 1);
    if (is_outside(begin, end)) {
      return fail_offsets(error, "list", row, lists.offset_type, lists.offsets, lists.child_length,
                          "child rows");
    }
    if (is_ascending && begin < previous_end) {
      return fail_at(error, TAMIS_INVALID, row,
                     "offsets[%" PRIu64 "] (%" PRId64
                     ") is less than the end of an earlier list (%" PRId64 ")",
                     row, begin, previous_end);
    }
    previous_end = end;
  }
  return fail_offset_overflow(error, "offsets", lists.offset_type);
}

// Writes the offsets of the selected lists, and collects their items.
template <class Offset>
struct ListWriter {
  TAMIS_INLINE void add_items(Offset begin, Offset end) {
    total += end - begin;
    signs |= begin | end | (end - begin) | (limit - end) | total;
    builder.add_range(begin, end);
  }

  template <class Index>
  TAMIS_INLINE void add_rows(const void* rows, uint64_t count) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t row = load<Index>(rows, i);
      add_items(load<Offset>(offsets, row), load<Offset>(offsets, row + 1));
      store(out, i, total);
    }
    out += count * sizeof(Offset);
  }

  TAMIS_INLINE void add_run(tamis_range run) {
    const auto begin = load<Offset>(offsets, run.begin);
    signs |= shift_offsets<Offset, true>(offsets + run.begin * sizeof(Offset), run.end - run.begin,
                                         total - begin, out);
    out += (run.end - run.begin) * sizeof(Offset);
    add_items(begin, load<Offset>(offsets, run.end));
  }

  // The runs of each block choose how the next is visited.
  TAMIS_INLINE void add_selection(tamis_selection rows) {
    for (bool has_long_runs = has_ranges(rows); rows.count != 0;) {
      const uint64_t row_count_before = rows.count;
      const uint64_t range_count_before = builder.get_range_count();
      if (has_long_runs) {
        tamis_range runs[kPoppedRowCount / kMinVisitedRunLength];
        const uint64_t count = tamis_selection_pop_ranges(&rows, runs, std::size(runs));
        for (const tamis_range run : std::span(runs, count)) add_run(run);
      } else {
        uint64_t block[kPoppedRowCount];
        add_rows<uint64_t>(block, tamis_selection_pop_rows(&rows, block, std::size(block)));
      }
      has_long_runs = row_count_before - rows.count >=
                      kMinVisitedRunLength * (builder.get_range_count() - range_count_before);
    }
  }

  const uint8_t* offsets;
  uint8_t* out;
  ChildBuilder builder;
  Offset limit;
  Offset total;
  Offset signs;  // The high bit records any negative size, offset out of range or overflow.
};

template <class Offset>
bool try_select_lists(const tamis_selection& rows, const ListArguments& lists, void* scratch,
                      tamis_selection* child) {
  ListWriter<Offset> writer = {static_cast<const uint8_t*>(lists.offsets),
                               static_cast<uint8_t*>(lists.out_offsets) + sizeof(Offset),
                               ChildBuilder(scratch),
                               static_cast<Offset>(get_offset_limit(lists)),
                               static_cast<Offset>(lists.first_offset),
                               0};
  store(lists.out_offsets, 0, writer.total);
  if (rows.rows != nullptr) {
    writer.template add_rows<uint32_t>(rows.rows, rows.count);
  } else if (!rows.is_contiguous) {
    writer.add_selection(rows);
  } else if (rows.count != 0) {
    writer.add_run(rows.bounds);
  }
  const bool must_ascend = rows.mask.bits.data != nullptr;
  if (writer.signs > get_max_value(lists.offset_type) ||
      (must_ascend && !writer.builder.is_ascending())) {
    return false;
  }
  writer.builder.finish(lists.child_length, writer.total - lists.first_offset, child);
  return true;
}

template <class Offset>
bool try_select_list_views(const tamis_selection& selection, const ListArguments& arguments,
                           void* scratch, tamis_selection* child) {
  tamis_selection rows = selection;
  const ListArguments lists = arguments;  // A copy cannot alias the outputs.
  const auto limit = static_cast<Offset>(get_offset_limit(lists));
  ChildBuilder builder(scratch);
  auto total = static_cast<Offset>(lists.first_offset);
  Offset signs = 0;
  uint64_t block[kPoppedRowCount];
  for (uint64_t out_row = 0; rows.count != 0;) {
    const uint64_t count = tamis_selection_pop_rows(&rows, block, std::size(block));
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i, ++out_row) {
      const auto size = load<Offset>(lists.sizes, block[i]);
      const auto begin = select<Offset>(size == 0, 0, load<Offset>(lists.offsets, block[i]));
      store(lists.out_offsets, out_row, total);
      store(lists.out_sizes, out_row, size);
      total += size;
      signs |= begin | size | (limit - begin) | (limit - begin - size) | total;
      builder.add_rows(begin, size);
    }
  }
  if (signs > get_max_value(lists.offset_type)) return false;
  builder.finish(lists.child_length, total - lists.first_offset, child);
  return true;
}

tamis_status select_lists(const tamis_selection& rows, const ListArguments& lists, void* scratch,
                          tamis_selection* child, tamis_error* error) {
  const tamis_type type = lists.offset_type;
  if (type != TAMIS_INT32 && type != TAMIS_INT64) {
    return fail(error, TAMIS_INVALID, "offset_type must be TAMIS_INT32 or TAMIS_INT64, got %s",
                get_type_name(type).text);
  }
  if (lists.offsets == nullptr && rows.count != 0) return fail_null(error, "offsets");
  if (lists.out_offsets == nullptr) return fail_null(error, "out_offsets");
  if (scratch == nullptr) return fail_null(error, "scratch");
  if (lists.first_offset > get_max_value(type)) return fail_offset_overflow(error, "offsets", type);
  auto* try_select = type == TAMIS_INT32 ? try_select_lists<uint32_t> : try_select_lists<uint64_t>;
  if (lists.sizes != nullptr) {
    try_select =
        type == TAMIS_INT32 ? try_select_list_views<uint32_t> : try_select_list_views<uint64_t>;
  }
  return try_select(rows, lists, scratch, child) ? TAMIS_OK : reject_lists(rows, lists, error);
}

}  // namespace

tamis_status fail_list_view(tamis_error* error, uint64_t row, uint64_t offset, uint64_t size,
                            uint64_t child_length) {
  return fail_at(error, TAMIS_INVALID, row,
                 "list %" PRIu64 " has offset %" PRId64 " and size %" PRId64
                 ", which are not a range within %" PRIu64 " child rows",
                 row, static_cast<int64_t>(offset), static_cast<int64_t>(size), child_length);
}

tamis_status fail_union_offset(tamis_error* error, uint64_t row, uint64_t offset,
                               uint64_t child_length) {
  return fail_at(error, TAMIS_INVALID, row,
                 "the offset of selected row %" PRIu64 " (%" PRId64 ") is out of range for %" PRIu64
                 " child rows",
                 row, static_cast<int64_t>(offset), child_length);
}

extern "C" tamis_status tamis_select_lists(const tamis_selection* selection, tamis_type offset_type,
                                           const void* offsets, uint64_t child_length,
                                           uint64_t first_offset, void* out_offsets, void* scratch,
                                           tamis_selection* child, tamis_error* error) {
  const tamis_status status = select_lists(
      *selection, {offset_type, offsets, nullptr, child_length, first_offset, out_offsets, nullptr},
      scratch, child, error);
  if (status != TAMIS_OK) *child = select_no_rows(child_length);
  return status;
}

extern "C" tamis_status tamis_select_list_views(const tamis_selection* selection,
                                                tamis_type offset_type, const void* offsets,
                                                const void* sizes, uint64_t child_length,
                                                uint64_t first_offset, void* out_offsets,
                                                void* out_sizes, void* scratch,
                                                tamis_selection* child, tamis_error* error) {
  const tamis_selection rows = *selection;
  *child = select_no_rows(child_length);
  if (rows.count == 0) return TAMIS_OK;
  if (sizes == nullptr) return fail_null(error, "sizes");
  if (out_sizes == nullptr) return fail_null(error, "out_sizes");
  return select_lists(
      rows, {offset_type, offsets, sizes, child_length, first_offset, out_offsets, out_sizes},
      scratch, child, error);
}

extern "C" tamis_status tamis_select_fixed_size_lists(const tamis_selection* selection,
                                                      uint64_t list_size, void* scratch,
                                                      tamis_selection* child, tamis_error* error) {
  tamis_selection rows = *selection;
  *child = select_no_rows(0);
  uint64_t child_length = 0;
  uint64_t item_count = 0;
  if (__builtin_mul_overflow(rows.length, list_size, &child_length) ||
      __builtin_mul_overflow(rows.count, list_size, &item_count)) {
    return fail(error, TAMIS_OVERFLOW,
                "list_size (%" PRIu64 ") times the row count (%" PRIu64 ") overflows 64 bits",
                list_size, std::max(rows.length, rows.count));
  }
  if (scratch == nullptr) return fail_null(error, "scratch");
  ChildBuilder builder(scratch);
  tamis_range runs[kPoppedRowCount / 2];
  while (const uint64_t count = tamis_selection_pop_ranges(&rows, runs, std::size(runs))) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) {
      builder.add_range(runs[i].begin * list_size, runs[i].end * list_size);
    }
  }
  builder.finish(child_length, item_count, child);
  return TAMIS_OK;
}

extern "C" tamis_status tamis_select_union_child(const int8_t* type_ids, void* offsets,
                                                 uint64_t row_count, int8_t type_id,
                                                 uint64_t child_length, uint64_t first_offset,
                                                 void* scratch, tamis_selection* child,
                                                 tamis_error* error) {
  constexpr uint64_t kOffsetCount = uint64_t{INT32_MAX} + 1;
  *child = select_no_rows(child_length);
  if (row_count == 0) return TAMIS_OK;
  if (type_ids == nullptr) return fail_null(error, "type_ids");
  if (offsets == nullptr) return fail_null(error, "offsets");
  if (scratch == nullptr) return fail_null(error, "scratch");
  const uint64_t limit = std::min(child_length, kOffsetCount);
  ChildBuilder builder(scratch);
  uint64_t item_count = 0;
  for (uint64_t first_row = 0; first_row < row_count; first_row += kPoppedRowCount) {
    const uint64_t end_row = std::min(first_row + kPoppedRowCount, row_count);
    uint64_t rows[kPoppedRowCount];
    uint64_t count = 0;
    TAMIS_ROLLED
    for (uint64_t row = first_row; row < end_row; ++row) {
      rows[count] = row;
      count += type_ids[row] == type_id ? 1 : 0;
    }
    TAMIS_ROLLED
    for (const uint64_t row : std::span(rows, count)) {
      const uint64_t offset = load<uint32_t>(offsets, row);
      if (offset >= limit) [[unlikely]] {
        return fail_union_offset(error, row, load_index(TAMIS_INT32, offsets, row), child_length);
      }
      builder.add_range(offset, offset + 1);
      store(offsets, row, static_cast<uint32_t>(first_offset + item_count++));
    }
  }
  if (first_offset > kOffsetCount || item_count > kOffsetCount - first_offset) {
    return fail_offset_overflow(error, "offsets", TAMIS_INT32);
  }
  builder.finish(child_length, item_count, child);
  return TAMIS_OK;
}

}  // namespace tamis::compress
