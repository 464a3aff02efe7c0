// The entry points for layouts in which each row refers to one row of a child: dense unions,
// dictionaries and run-end encoding.

#include <algorithm>
#include <cstring>

#include "kernels/take/arguments.h"

namespace tamis::take {
namespace {

// Appends up to `capacity` indices to `child`, in scratch memory.
class ChildWriter {
 public:
  ChildWriter(tamis_indices& child, uint64_t capacity, void* scratch)
      : child_(child),
        locations_(static_cast<uint8_t*>(scratch)),
        validity_(locations_ + capacity * sizeof(uint64_t)),
        null_location_(make_location(find_first_chunk(child), 0)) {
    std::memset(validity_, 0xFF, get_word_count(capacity) * sizeof(uint64_t));
  }

  uint64_t get_length() const { return length_; }

  void append_row(uint64_t chunk, uint64_t row) {
    store(locations_, length_++, make_location(chunk, row));
  }

  void append_null() {
    merge_byte(validity_[length_ / 8], 0, uint64_t{1} << length_ % 8);
    store(locations_, length_++, null_location_);
    ++null_count_;
  }

  // Appends the index in `location` of `references`. Returns false if it is out of range.
  TAMIS_INLINE bool try_append_reference(const tamis_array* references, Location location) {
    const auto [chunk, row] = location;
    const uint64_t child_row = load_index(references->type, references[chunk].data, row);
    append_row(chunk, child_row);
    return child_row < child_.chunk_lengths[chunk];
  }

  tamis_indices finish() const {
    tamis_indices result = child_;
    result.length = length_;
    result.null_count = null_count_;
    if (null_count_ != 0) result.validity = {validity_, 0};
    return result;
  }

 private:
  const tamis_indices& child_;
  uint8_t* locations_;
  uint8_t* validity_;
  uint64_t null_location_;
  uint64_t length_ = 0;
  uint64_t null_count_ = 0;
};

TAMIS_COLD tamis_status reject_reference(const tamis_array* references, const char* noun,
                                         const uint64_t* child_lengths, const IndexBlock& block,
                                         uint64_t i, tamis_error* error) {
  const auto [chunk, row] = block.get_location(i);
  const SignedIndex index =
      split_sign(references->type, load_index(references->type, references[chunk].data, row));
  return fail_at(error, TAMIS_INVALID, block.position + i,
                 "the %s of row %" PRIu64 " of chunk %" PRIu64 " (%s%" PRIu64
                 ") is out of range for a child of %" PRIu64 " rows",
                 noun, row, chunk, index.sign, index.magnitude, child_lengths[chunk]);
}

// The index of the first run that ends after `row`, or `run_count`.
template <class RunEnd>
uint64_t find_run(const void* run_ends, uint64_t run_count, uint64_t row) {
  const auto is_before = [&](uint64_t run) {
    return int64_t{load<RunEnd>(run_ends, run)} <= static_cast<int64_t>(row);
  };
  if (run_count == 0) return 0;
  uint64_t run = 0;
  TAMIS_ROLLED
  for (uint64_t count = run_count; count > 1; count -= count / 2)
    run = select(is_before(run + count / 2 - 1), run + count / 2, run);
  return is_before(run) ? run + 1 : run;
}

template <class RunEnd>
tamis_status write_run_ends(const tamis_array* run_ends, const uint64_t* first_rows,
                            const uint64_t* child_lengths, const tamis_indices& indices, void* out,
                            ChildWriter& writer, tamis_error* error) {
  constexpr uint64_t kNullChunk = TAMIS_MAX_CHUNK_COUNT;
  // The current output run, and the logical rows of the input run that it repeats.
  Location current = {kNullChunk + 1, 0};
  uint64_t begin = 0;
  uint64_t end = 0;
  BlockReader reader(indices);
  for (IndexBlock block; reader.read_block(block);) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < block.length; ++i) {
      const uint64_t position = block.position + i;
      const auto [chunk, slice_row] = block.get_location(i);
      const uint64_t row = first_rows[chunk] + slice_row;
      if (!is_set(indices.validity, position)) {
        if (current.chunk != kNullChunk) writer.append_null();
        current.chunk = kNullChunk;
      } else if (chunk != current.chunk || row - begin >= end - begin) {
        const void* ends = run_ends[chunk].data;
        current = {chunk, find_run<RunEnd>(ends, child_lengths[chunk], row)};
        if (current.row == child_lengths[chunk] || row > INT64_MAX) [[unlikely]] {
          return fail_at(error, TAMIS_INVALID, position,
                         "none of the %" PRIu64 " runs of chunk %" PRIu64
                         " ends after row %" PRIu64,
                         child_lengths[chunk], chunk, row);
        }
        const RunEnd previous_end = current.row == 0 ? 0 : load<RunEnd>(ends, current.row - 1);
        begin = static_cast<uint64_t>(std::max<int64_t>(previous_end, 0));
        end = static_cast<uint64_t>(load<RunEnd>(ends, current.row));
        writer.append_row(chunk, current.row);
      }
      store(out, writer.get_length() - 1, static_cast<RunEnd>(position + 1));
    }
  }
  return TAMIS_OK;
}

}  // namespace

extern "C" tamis_status tamis_take_union_child(const tamis_array* offsets,
                                               const uint64_t* child_lengths,
                                               const tamis_indices* indices,
                                               const int8_t* taken_type_ids, int8_t type_id,
                                               void* out_offsets, void* scratch,
                                               tamis_indices* child, tamis_error* error) {
  static constexpr TypeSet kTypes = {1U << TAMIS_INT32, "TAMIS_INT32"};
  tamis_indices rows;
  tamis_status status = check_chunks(offsets, "offsets", kTypes, indices, error);
  if (status == TAMIS_OK)
    status = init_child_indices(child_lengths, *indices, scratch, child, &rows, error);
  if (status != TAMIS_OK) return status;
  if (indices->length != 0 && taken_type_ids == nullptr) return fail_null(error, "taken_type_ids");
  if (indices->length != 0 && out_offsets == nullptr) return fail_null(error, "out_offsets");

  ChildWriter writer(rows, indices->length, scratch);
  const bool has_valid_index = !is_all_null(*indices);
  BlockReader reader(*indices);
  for (IndexBlock block; reader.read_block(block);) {
    const BlockPositions matches(
        block.length, [&](uint64_t i) { return taken_type_ids[block.position + i] == type_id; });
    TAMIS_ROLLED
    for (const uint64_t i : matches) {
      const uint64_t position = block.position + i;
      if (writer.get_length() > INT32_MAX) [[unlikely]] {
        return fail_at(error, TAMIS_OVERFLOW, position,
                       "the rows with type_id %d overflow offsets of type TAMIS_INT32", type_id);
      }
      store(out_offsets, position, static_cast<int32_t>(writer.get_length()));
      if (!has_valid_index || !is_set(indices->validity, position)) {
        writer.append_null();
      } else if (!writer.try_append_reference(offsets, block.get_location(i))) [[unlikely]] {
        return reject_reference(offsets, "offset", child_lengths, block, i, error);
      }
    }
  }
  *child = writer.finish();
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_dictionary_indices(const tamis_array* chunks,
                                                      const uint64_t* child_lengths,
                                                      const tamis_indices* indices,
                                                      tamis_bits validity, void* scratch,
                                                      tamis_indices* child, tamis_error* error) {
  tamis_indices rows;
  tamis_status status = check_chunks(chunks, "chunks", kIntegerTypes, indices, error);
  if (status == TAMIS_OK)
    status = init_child_indices(child_lengths, *indices, scratch, child, &rows, error);
  if (status != TAMIS_OK) return status;

  ChildWriter writer(rows, indices->length, scratch);
  const bool has_valid_index = !is_all_null(*indices);
  validity = get_row_validity(validity, *indices);
  BlockReader reader(*indices);
  for (IndexBlock block; reader.read_block(block);) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < block.length; ++i) {
      if (!has_valid_index || !is_set(validity, block.position + i)) {
        writer.append_null();
      } else if (!writer.try_append_reference(chunks, block.get_location(i))) [[unlikely]] {
        return reject_reference(chunks, "dictionary index", child_lengths, block, i, error);
      }
    }
  }
  *child = writer.finish();
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_run_ends(const tamis_array* run_ends, const uint64_t* first_rows,
                                            const uint64_t* child_lengths,
                                            const tamis_indices* indices, void* out_run_ends,
                                            void* scratch, tamis_indices* child,
                                            tamis_error* error) {
  static constexpr TypeSet kTypes = {make_type_range(TAMIS_INT16, TAMIS_INT64),
                                     "TAMIS_INT16, TAMIS_INT32 or TAMIS_INT64"};
  if (indices == nullptr) return fail_null(error, "indices");
  tamis_indices runs;
  tamis_status status = init_child_indices(child_lengths, *indices, scratch, child, &runs, error);
  if (status == TAMIS_OK) status = check_chunks(run_ends, "run_ends", kTypes, &runs, error);
  if (status != TAMIS_OK) return status;
  if (first_rows == nullptr) return fail_null(error, "first_rows");
  if (indices->length != 0 && out_run_ends == nullptr) return fail_null(error, "out_run_ends");
  const tamis_type type = run_ends->type;
  if (indices->length > get_max_value(type)) {
    return fail_at(error, TAMIS_OVERFLOW, get_max_value(type),
                   "indices.length (%" PRIu64 ") overflows run ends of type %s", indices->length,
                   get_type_name(type).text);
  }

  ChildWriter writer(runs, indices->length, scratch);
  if (!is_all_null(*indices)) {
    auto write = type == TAMIS_INT32 ? write_run_ends<int32_t> : write_run_ends<int64_t>;
    if (type == TAMIS_INT16) write = write_run_ends<int16_t>;
    status = write(run_ends, first_rows, child_lengths, *indices, out_run_ends, writer, error);
    if (status != TAMIS_OK) return status;
  } else if (indices->length != 0) {
    writer.append_null();
    std::memcpy(out_run_ends, &indices->length, get_byte_width(type));
  }
  *child = writer.finish();
  return TAMIS_OK;
}

}  // namespace tamis::take
