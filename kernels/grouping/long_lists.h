// The cost of long lists is cache misses, since each spans the whole column. So a band of lists
// advances together, through one tile of rows after another. A list's entries stay in order
// whatever the tiles are: one that is not sorted waits for a later tile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/grouping/aggregate.h"

namespace tamis::grouping {

// The cursors of a band are on the stack, of which the unoptimized loops need far more.
#ifdef __OPTIMIZE__
constexpr uint64_t kMaxBandBytes = 50 << 10;
#else
constexpr uint64_t kMaxBandBytes = 36 << 10;
#endif

template <GatherAggregate A>
using CursorOf = ListCursor<typename A::GatherState>;

template <class A>
inline constexpr uint64_t kMaxBandLength = 1024;
template <GatherAggregate A>
inline constexpr uint64_t kMaxBandLength<A> = kMaxBandBytes / sizeof(CursorOf<A>);

template <class A>
inline constexpr uint64_t kMaxGatherLength = UINT64_MAX;
template <GatherAggregate A>
inline constexpr uint64_t kMaxGatherLength<A> = A::kMaxGatherLength;

// Calls add_list(index, list) for each list of the band that starts at `first` and ends at `end` or
// before, until it returns false. Every column gets the same band.
template <Aggregate A, std::predicate<uint64_t, List> AddList>
TAMIS_INLINE ListProgress scan_band(const Input& input, uint64_t first, uint64_t end,
                                    AddList add_list) {
  uint64_t short_count = 0;
  TAMIS_ROLLED
  for (uint64_t index = first; index < end; ++index) {
    const List list = read_list(input, index);
    // Short lists do not end a band until they are three quarters of it.
    short_count += list.length < kMinLongListLength / 2 ? 1 : 0;
    if (!list.is_well_formed || 4 * short_count > 3 * (index - first) + 16 ||
        (list.length > kMaxGatherLength<A> && index != first))
      return {index, false};
    if (!add_list(index, list)) return {index, true};
  }
  return {end, false};
}

// Adds a band to one column by the aggregate's GatherFunction.
template <GatherAggregate A>
class BandGatherer {
 public:
  using Cursor = CursorOf<A>;

  BandGatherer(const Input& input, A aggregate, const GatherSource& source,
               GatherFunction<typename A::GatherState> gather)
      : input_(input), aggregate_(aggregate), source_(source), gather_(gather) {}

  [[gnu::noinline]] ListProgress add_band(uint64_t first, uint64_t end) {
    Cursor cursors[kMaxBandLength<A>];
    uint64_t entry_count = 0;
    end = scan_band<A>(input_, first, end, [&](uint64_t index, const List& list) {
            Cursor& cursor = cursors[index - first];
            cursor.row_indices = list.row_indices;
            cursor.remaining_count = static_cast<uint32_t>(list.length);
            cursor.valid_count = 0;
            aggregate_.start_gather(cursor.state);
            entry_count += list.length;
            return true;
          }).next_list;
    const std::span<Cursor> band(cursors, end - first);

    const uint64_t row_limit = source_.row_limit;
    const uint64_t tile_count = count_tiles(band, entry_count);
    for (uint64_t tile = 1; tile < tile_count; ++tile)
      gather_tile(band, entry_count, row_limit / tile_count, tile);
    source_.row_limit = row_limit;

    for (uint64_t i = 0; i < band.size(); ++i) {
      Cursor& cursor = band[i];
      // No tile is left to prefetch, so prefetch the next list's row indices.
      source_.prefetch_address =
          reinterpret_cast<uintptr_t>(band[std::min<size_t>(i + 1, band.size() - 1)].row_indices);
      advance_cursor(cursor);
      if (cursor.remaining_count >= kLanes || !add_last_entries(cursor)) return {first + i, true};
      aggregate_.finish_gather(input_.groups.first_group + first + i, cursor.state,
                               cursor.valid_count);
    }
    return {end, false};
  }

 private:
  // This tile and the next, which is being prefetched, fit in a 512 KiB L2 cache.
  static constexpr uint64_t kTileBytes = uint64_t{128} << 10;
  // With fewer entries of each list in a tile, the calls cost more than the misses that they save.
  static constexpr uint64_t kMinEntriesPerTile = 32;

  uint64_t load_row(const Cursor& cursor, uint64_t i) const {
    return source_.index_width == 4 ? load<uint32_t>(cursor.row_indices, i)
                                    : load<uint64_t>(cursor.row_indices, i);
  }

  bool is_list_clustered(const Cursor& cursor) const {
    const uint64_t length = cursor.remaining_count;
    return length != 0 && is_clustered(load_row(cursor, 0), load_row(cursor, length - 1), length);
  }

  uint64_t count_tiles(std::span<const Cursor> band, uint64_t entry_count) const {
    if (band.size() < 2 || (is_list_clustered(band[0]) && is_list_clustered(band[band.size() / 2])))
      return 1;
    const uint64_t column_bytes = input_.length * get_byte_width(source_.type);
    // A small column stays in some cache anyway, so tiles save much less.
    const uint64_t min_entries = kMinEntriesPerTile * (column_bytes <= 8 * kTileBytes ? 16 : 1);
    const uint64_t max_count = entry_count / (band.size() * min_entries);
    // Tiles too large for L2 help only a column that is too large for L3.
    if (column_bytes <= 32 * kTileBytes && 3 * max_count * kTileBytes < 2 * column_bytes) return 1;
    return std::min(column_bytes / kTileBytes, max_count);
  }

  // Adds the entries below row tile * tile_rows, and prefetches the next tile.
  void gather_tile(std::span<Cursor> band, uint64_t entry_count, uint64_t tile_rows,
                   uint64_t tile) {
    const uint64_t width = get_byte_width(source_.type);
    source_.row_limit = tile_rows * tile;
    uintptr_t& address = source_.prefetch_address;
    address = reinterpret_cast<uintptr_t>(source_.values) + source_.row_limit * width;
    // The gather function prefetches as much as it reads: too little if other bands have most rows.
    const bool uses_most_lines = entry_count * kCacheLine >= input_.length * width;
    const uint64_t bytes_per_list = uses_most_lines ? tile_rows * width / band.size() : 0;
    uintptr_t prefetch_end = address;
    for (uint64_t i = 0; i < band.size(); ++i) {
      if (i + 2 < band.size()) {
        const auto later_indices = reinterpret_cast<uintptr_t>(band[i + 2].row_indices);
        for (uint64_t line = 0; line < 4; ++line) prefetch(later_indices + line * kCacheLine);
      }
      advance_cursor(band[i]);
      TAMIS_ROLLED
      for (prefetch_end += bytes_per_list; address < prefetch_end; address += kCacheLine)
        prefetch(address);
    }
  }

  void advance_cursor(Cursor& cursor) {
    if (cursor.remaining_count >= kLanes) gather_(source_, cursor);
  }

  // Returns false if a row index is out of range.
  bool add_last_entries(Cursor& cursor) {
    return visit_type(source_.type, [&]<class Value>(Value) {
      if constexpr (sizeof(Value) >= 4) {
        TAMIS_ROLLED
        for (uint64_t lane = 0; lane < cursor.remaining_count; ++lane) {
          const uint64_t row = load_row(cursor, lane);
          if (row >= source_.row_limit) return false;
          const bool is_valid = is_set(source_.validity, row);
          cursor.valid_count += is_valid ? 1 : 0;
          aggregate_.template add_entry<Value>(cursor.state, lane,
                                               source_.values + row * sizeof(Value), is_valid);
        }
      }
      return true;
    });
  }

  const Input& input_;
  A aggregate_;
  GatherSource source_;
  GatherFunction<typename A::GatherState> gather_;
};

// Adds a band to one column, a RunBlock at a time. This serves runs, and lists of any kind.
template <Aggregate A>
[[gnu::noinline]] ListProgress add_band_in_blocks(const Input& input, const tamis_values& column,
                                                  A aggregate, uint64_t first, uint64_t end) {
  RunBlock block(input);
  const uint64_t index_width =
      has_row_indices(input.groups) ? get_byte_width(input.groups.indices.type) : 0;
  return scan_band<A>(input, first, end, [&](uint64_t index, const List& list) {
    typename A::ListState state;
    aggregate.start_list(state);
    for (uint64_t i = 0; i < list.length; i += RunBlock::kMaxRowCount) {
      const auto length = static_cast<uint32_t>(std::min(RunBlock::kMaxRowCount, list.length - i));
      if (!block.read_entries({list.row_indices + i * index_width, list.offset + i, length, true}))
        return false;
      block.select_column(column, &length, 1);
      aggregate.add_to_list(state, block);
    }
    aggregate.finish_list(input.groups.first_group + index, state);
    return true;
  });
}

template <Aggregate A>
ListProgress add_band(const Input& input, const tamis_values& column, A aggregate, uint64_t first,
                      uint64_t end) {
  if constexpr (GatherAggregate<A>) {
    GatherSource source;
    if (make_gather_source(input, column, source) &&
        read_list(input, first).length <= A::kMaxGatherLength) {
      if (const auto gather = aggregate.find_gather_function(source))
        return BandGatherer<A>(input, aggregate, source, gather).add_band(first, end);
    }
  }
  return add_band_in_blocks(input, column, aggregate, first, end);
}

// Adds one band, which starts with a long list.
template <AggregateFactory Factory>
ListProgress add_long_lists(const Input& input, const Factory& get_aggregate, uint64_t first) {
  const uint64_t max_end =
      std::min(input.groups.list_count, first + kMaxBandLength<AggregateOf<Factory>>);
  // The first column finds any invalid list, and the others stop before it.
  ListProgress band{max_end, false};
  for (uint64_t c = 0; c < input.columns.size(); ++c) {
    const ListProgress progress =
        add_band(input, input.columns[c], get_aggregate(c), first, band.next_list);
    if (c == 0) band = progress;
  }
  return band;
}

}  // namespace tamis::grouping
