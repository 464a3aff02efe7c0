#include "kernels/compress/nested_run_ends.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "kernels/compress/cursors.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/nested_child.h"

namespace tamis::compress {
namespace {

constexpr uint64_t kRunsPerBlock = 256;

// Counting the mask in every run beats a search for each selected row, up to this many runs for
// each.
constexpr uint64_t kMaxRunsPerSelectedRow = 8;

// Writes the output's run ends, as many as fit, and counts them all.
struct RunEndWriter {
  TAMIS_INLINE void write_end(uint64_t run, uint64_t row_count) const {
    if (run < capacity) store_index(type, out, run, first_end + row_count);
  }

  tamis_type type;
  uint64_t first_end;
  void* out;
  uint64_t capacity;
};

struct SelectedRuns {
  ChildBuilder builder;
  uint64_t count;
};

// Counts the selected rows of runs `first_run` to `last_run`, which hold the mask's bounds.
tamis_status count_rows_in_runs(const tamis_selection& rows, const tamis_run_ends runs,
                                uint64_t first_run, uint64_t last_run, const RunEndWriter writer,
                                SelectedRuns* result, tamis_error* error) {
  auto [builder, count] = *result;
  const uint64_t first_position = runs.first_row + rows.bounds.begin;
  const uint64_t extent = get_extent(rows);
  uint64_t previous_end = first_position;
  uint64_t row_count = 0;
  for (uint64_t run = first_run; run <= last_run; run += kRunsPerBlock) {
    const uint64_t block_size = std::min(kRunsPerBlock, last_run + 1 - run);
    uint64_t offsets[kRunsPerBlock + 1];
    offsets[0] = std::min(previous_end - first_position, extent);
    TAMIS_ROLLED
    for (uint64_t i = 0; i < block_size; ++i) {
      const uint64_t end = load_run_end(runs, run + i);
      if (end <= previous_end) [[unlikely]] {
        return fail_run_end(error, runs, run + i);
      }
      previous_end = end;
      offsets[i + 1] = std::min(end - first_position, extent);
    }
    uint64_t counts[kRunsPerBlock];
    tamis_count_segments(get_bounded_mask(rows).bits, extent, TAMIS_UINT64, offsets, block_size,
                         counts, nullptr);
    uint64_t kept_count = 0;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < block_size; ++i) {
      const uint64_t is_kept = counts[i] != 0 ? 1 : 0;
      builder.add_rows(run + i, is_kept);
      offsets[kept_count] = row_count += counts[i];
      kept_count += is_kept;
    }
    TAMIS_ROLLED
    for (uint64_t i = 0; i < kept_count; ++i) writer.write_end(count++, offsets[i]);
  }
  *result = {builder, count};
  return row_count == rows.count ? TAMIS_OK : fail_run_end(error, runs, last_run);
}

// The run that holds `position`, without a search if `previous_run` ends there.
TAMIS_INLINE uint64_t find_next_run(const tamis_run_ends& runs, uint64_t previous_run,
                                    uint64_t previous_end, uint64_t position) {
  const bool is_adjacent = position == previous_end && previous_run + 1 < runs.count;
  return is_adjacent ? previous_run + 1 : find_run(runs, position - runs.first_row);
}

// Finds the runs of each range of selected rows.
tamis_status search_runs(tamis_selection rows, const tamis_run_ends runs, const RunEndWriter writer,
                         SelectedRuns* result, tamis_error* error) {
  auto [builder, count] = *result;
  uint64_t run = runs.count;
  tamis_range run_rows = {0, 0};  // the positions that are known to be in `run`
  uint64_t row_count = 0;
  tamis_range ranges[kRunsPerBlock / 2];
  while (const uint64_t range_count =
             tamis_selection_pop_ranges(&rows, ranges, std::size(ranges))) {
    for (const tamis_range range : std::span(ranges, range_count)) {
      const uint64_t end = runs.first_row + range.end;
      for (uint64_t position = runs.first_row + range.begin; position != end;) {
        if (position < run_rows.begin || position >= run_rows.end) {
          const uint64_t found = find_next_run(runs, run, run_rows.end, position);
          run_rows = {position, load_run_end(runs, found)};
          if (run_rows.end <= position) return fail_run_end(error, runs, found);
          if (found != run) {
            builder.add_range(found, found + 1);
            ++count;
          }
          run = found;
        }
        const uint64_t length = std::min(end, run_rows.end) - position;
        position += length;
        writer.write_end(count - 1, row_count += length);
      }
    }
  }
  *result = {builder, count};
  return TAMIS_OK;
}

}  // namespace

tamis_status fail_run_end(tamis_error* error, const tamis_run_ends& runs, uint64_t run) {
  return fail_at(error, TAMIS_INVALID, run,
                 "run_ends[%" PRIu64 "] (%" PRId64
                 ") must exceed the ends before it, and the last "
                 "must cover every row",
                 run, static_cast<int64_t>(load_index(runs.type, runs.ends, run)));
}

extern "C" tamis_status tamis_select_run_ends(const tamis_selection* selection, tamis_run_ends runs,
                                              uint64_t first_end, void* out_ends, uint64_t capacity,
                                              uint64_t* run_count, void* scratch,
                                              tamis_selection* child, tamis_error* error) {
  const tamis_selection rows = *selection;
  *child = select_no_rows(runs.count);
  set_result<uint64_t>(run_count, 0);
  if (runs.type < TAMIS_INT16 || runs.type > TAMIS_INT64) {
    return fail(error, TAMIS_INVALID,
                "runs.type must be TAMIS_INT16, TAMIS_INT32 or TAMIS_INT64, got %s",
                get_type_name(runs.type).text);
  }
  if (rows.count == 0) return TAMIS_OK;
  const uint64_t max_end = get_max_value(runs.type);
  if (runs.count == 0 || Uint128{runs.first_row} + rows.length > INT64_MAX) {
    return fail(error, TAMIS_INVALID,
                "runs.count (%" PRIu64 ") ends cannot cover runs.first_row (%" PRIu64
                ") + selection.length (%" PRIu64 ")",
                runs.count, runs.first_row, rows.length);
  }
  if (runs.ends == nullptr) return fail_null(error, "runs.ends");
  if (out_ends == nullptr && capacity != 0) return fail_null(error, "out_ends");
  if (scratch == nullptr) return fail_null(error, "scratch");
  if (Uint128{first_end} + rows.count > max_end) {
    return fail_offset_overflow(error, "run ends", runs.type);
  }

  const RunEndWriter writer = {runs.type, first_end, out_ends, capacity};
  SelectedRuns result = {ChildBuilder(scratch), 0};
  const uint64_t first_run = find_run(runs, rows.bounds.begin);
  const uint64_t last_run = find_run(runs, rows.bounds.end - 1);
  const bool should_count = !has_ranges(rows) && rows.mask.validity.data == nullptr &&
                            (last_run - first_run) / kMaxRunsPerSelectedRow < rows.count;
  if (const tamis_status status =
          should_count ? count_rows_in_runs(rows, runs, first_run, last_run, writer, &result, error)
                       : search_runs(rows, runs, writer, &result, error)) {
    return status;
  }
  if (set_result(run_count, result.count) > capacity) {
    return fail(error, TAMIS_TOO_SMALL,
                "capacity (%" PRIu64 ") is less than the selected run count (%" PRIu64 ")",
                capacity, result.count);
  }
  result.builder.finish(runs.count, result.count, child);
  return TAMIS_OK;
}

}  // namespace tamis::compress
