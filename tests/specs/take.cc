#include "tests/specs/take.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tamis::specs {
namespace {

using reference::Index;
using reference::TakeResult;
using reference::TakeStatus;

constexpr uint64_t kMaxDepth = 2;
constexpr uint64_t kMaxItemCount = 6000;  // Of a child or a string column, and of its output.

ExpectedStatus get_expected_status(const TakeResult& result) {
  constexpr tamis_status kStatuses[] = {TAMIS_OK, TAMIS_OUT_OF_RANGE, TAMIS_INVALID,
                                        TAMIS_OVERFLOW};
  return {kStatuses[static_cast<size_t>(result.status)], result.position};
}

// Compares call(error) with `expected` on every variant, and on success also the outputs.
template <class Call>
void check_call(InputSource& source, const char* function, uint64_t length,
                const TakeResult& expected, std::initializer_list<Output*> outputs, Call call) {
  ErrorArgument error(source.generate_one_in(8));
  for_each_variant(kTakeSpec, function, {{"length", length}}, [&] {
    error.expect_status(call(error.prepare_pointer()), get_expected_status(expected));
    if (expected.status != TakeStatus::kOk) return;
    for (Output* output : outputs) output->expect_contents("the output");
  });
}

Buffer generate_scratch(InputSource& source, uint64_t length, uint64_t chunk_count) {
  return {source, tamis_take_scratch_size(length, chunk_count)};
}

// Checks the public fields of `actual`. Its rows show in what `check_column` takes with it.
void check_result(InputSource& source, const tamis_indices& actual, const TakeResult& expected,
                  reference::Lengths chunk_lengths, uint64_t depth,
                  const ColumnCheck& check_column = check_take_any_layout) {
  if (expected.status != TakeStatus::kOk) return;
  const auto null_count = static_cast<uint64_t>(std::ranges::count(expected.indices, Index{}));
  expect_equal("length", actual.length, expected.indices.size());
  expect_equal("null_count", actual.null_count, null_count);
  expect_equal("chunk_count", actual.chunk_count, chunk_lengths.size());
  if (null_count != actual.length || null_count == 0)
    expect_equal("has validity", actual.validity.data != nullptr, null_count != 0);
  check_column(source, {actual, expected.indices, chunk_lengths, depth});
}

std::vector<tamis_array> describe_chunks(const TakeIndices& indices, tamis_type type) {
  std::vector<tamis_array> chunks;
  for (const uint64_t length : indices.chunk_lengths) {
    chunks.emplace_back().type = type;
    chunks.back().length = length;
  }
  return chunks;
}

// Integers for each chunk, as the kernel and the reference see them.
struct IntegerChunks {
  void add_chunk(Integers integers, uint64_t length) {
    tamis_array& array = arrays.emplace_back();
    array.type = integers.type;
    array.length = length;
    array.data = integers.buffer.data();
    views.push_back(integers);
    owners.push_back(std::move(integers));
  }

  std::vector<Integers> owners;
  std::vector<tamis_array> arrays;
  std::vector<reference::Integers> views;
};

// A value that is usually outside [0, limit).
Int128 generate_outlier(InputSource& source, tamis_type type, uint64_t limit) {
  return source.pick_value<Int128>({limit, limit + 1, -1, get_max_value(type), ~get_max_value(type),
                                    Int128{1} << 32, source.generate_word()});
}

// Seldom replaces one value of one chunk with an outlier.
void corrupt_chunks(InputSource& source, const IntegerChunks& chunks, reference::Lengths limits) {
  if (!source.generate_one_in(5)) return;
  const uint64_t chunk = source.generate_index(limits.size());
  const Integers& integers = chunks.owners[chunk];
  if (integers.count == 0) return;
  const uint64_t row = source.generate_index(integers.count);
  integers.set(row, generate_outlier(source, integers.type, limits[chunk]));
}

// The `validity` argument of a take, which makes more rows null than the indices do.
struct RowValidity {
  RowValidity(InputSource& source, const TakeIndices& indices)
      : bits(generate_optional_bitmap(source, indices.get_length(), 2)),
        rows(indices.expected.begin(), indices.expected.end()) {
    for (uint64_t i = 0; i < rows.size() && !bits.is_null(); ++i) {
      if (!rows[i]) bits.set(i, false);
      if (!reference::Bits(bits)[i]) rows[i].reset();
    }
  }

  Bitmap bits;
  std::vector<Index> rows;
};

// Lists or strings. `sizes` is empty except for list views.
struct RangeChunks {
  RangeChunks(InputSource& source, const TakeIndices& indices, uint64_t max_size, bool has_sizes)
      : type(source.pick_value({TAMIS_INT32, TAMIS_INT64})) {
    Random random = source.make_random();
    for (const uint64_t length : indices.chunk_lengths) {
      Integers chunk_offsets(source, type, length + (has_sizes ? 0 : 1));
      Integers chunk_sizes(source, type, has_sizes ? length : 0);
      uint64_t end = random.generate_index(2) * random.generate_index(40);
      if (!has_sizes) chunk_offsets.set(0, end);
      for (uint64_t row = 0; row < length; ++row) {
        const uint64_t size = random.generate_index(max_size + 1);
        if (has_sizes) {
          chunk_offsets.set(row, random.generate_index(end + 1));
          chunk_sizes.set(row, size);
        }
        end += size;
        if (!has_sizes) chunk_offsets.set(row + 1, end);
      }
      child_lengths.push_back(end);
      offsets.add_chunk(std::move(chunk_offsets), length);
      if (has_sizes) sizes.add_chunk(std::move(chunk_sizes), length);
    }
    corrupt_chunks(source, offsets, child_lengths);
    if (has_sizes) corrupt_chunks(source, sizes, child_lengths);
  }

  tamis_type type;
  IntegerChunks offsets;
  IntegerChunks sizes;
  std::vector<uint64_t> child_lengths;
};

// A size for each row with which neither the column nor the output has too many items.
uint64_t generate_row_size(InputSource& source, const TakeIndices& indices, uint64_t max_size,
                           uint64_t max_item_count) {
  const uint64_t row_count =
      std::reduce(indices.chunk_lengths.begin(), indices.chunk_lengths.end()) +
      indices.get_length();
  return source.generate_size(std::min(max_size, max_item_count / (row_count + 1) + 1));
}

// For each row, a row of a child.
struct ReferenceChunks : IntegerChunks {
  ReferenceChunks(InputSource& source, const TakeIndices& indices, tamis_type type) {
    Random random = source.make_random();
    for (const uint64_t length : indices.chunk_lengths) {
      Integers rows(source, type, length);
      child_lengths.push_back(random.generate_index(120) + (length == 0 ? 0 : 1));
      for (uint64_t row = 0; row < length; ++row)
        rows.set(row, random.generate_index(child_lengths.back()));
      add_chunk(std::move(rows), length);
    }
    corrupt_chunks(source, *this, child_lengths);
  }

  std::vector<uint64_t> child_lengths;
};

tamis_type generate_integer_type(InputSource& source) {
  return static_cast<tamis_type>(source.generate_between(TAMIS_INT8, TAMIS_UINT64));
}

// Takes values, or with `null_type_id` type ids.
void check_fixed_width(InputSource& source, const TakeIndices& indices, tamis_type type,
                       uint64_t width, std::optional<uint8_t> null_type_id) {
  std::vector<tamis_array> chunks = describe_chunks(indices, type);
  std::vector<Buffer> buffers;
  std::vector<const uint8_t*> values;
  for (tamis_array& chunk : chunks) {
    chunk.data = values.emplace_back(buffers.emplace_back(source, chunk.length * width).data());
    chunk.width = type == TAMIS_FIXED_BINARY ? static_cast<uint32_t>(width) : 77;
  }
  const Buffer out(source, indices.get_length() * width);
  Output output(out);
  reference::take_values(values, width, indices.expected, null_type_id.value_or(0),
                         output.get_expected_data());
  const bool is_all_null = indices.actual.null_count == indices.get_length();
  check_call(source, "tamis_take_values", indices.get_length(), {}, {&output},
             [&](tamis_error* error) {
               if (null_type_id) {
                 return tamis_take_type_ids(chunks.data(), &indices.actual,
                                            static_cast<int8_t>(*null_type_id),
                                            reinterpret_cast<int8_t*>(out.data()), error);
               }
               const tamis_status status =
                   tamis_take_values(chunks.data(), &indices.actual, out.data(), error);
               for (uint64_t i = 0; !is_all_null && i < indices.get_length(); ++i) {
                 if (!indices.expected[i]) output.ignore_range(i * width, (i + 1) * width);
               }
               return status;
             });
}

void check_generated_values(InputSource& source, const TakeIndices& indices) {
  check_take_values(source, indices,
                    source.generate_one_in(3) ? generate_row_size(source, indices, 200, 60000)
                                              : uint64_t{1} << source.generate_index(6));
}

void check_type_ids(InputSource& source, const TakeIndices& indices) {
  check_fixed_width(source, indices, TAMIS_INT8, 1, source.generate_index(128));
}

void check_generated_strings(InputSource& source, const TakeIndices& indices) {
  check_take_strings(source, indices, generate_row_size(source, indices, 300, 4 * kMaxItemCount));
}

void check_views(InputSource& source, const TakeIndices& indices) {
  // The kernel reads the sizes of the data buffers, but not their bytes.
  static constexpr int64_t kBufferSizes[] = {50, 20, 40};
  static constexpr uint8_t kBytes[50] = {};
  static constexpr const void* kBuffers[] = {kBytes, kBytes, kBytes};
  Random random = source.make_random();
  IntegerChunks views;
  std::vector<reference::ViewChunk> expected_chunks;
  std::vector<uint32_t> first_buffers;
  std::vector<uint64_t> buffer_counts;
  for (const uint64_t length : indices.chunk_lengths) {
    const uint64_t buffer_count = buffer_counts.emplace_back(random.generate_index(4));
    Integers fields(source, TAMIS_INT32, 4 * length);
    for (uint64_t row = 0; row < length; ++row) {
      const uint64_t size = random.generate_index(buffer_count == 0 ? 13 : 21);
      fields.set(4 * row, size);
      if (size <= 12) continue;
      const uint64_t buffer = random.generate_index(buffer_count);
      fields.set(4 * row + 2, buffer);
      fields.set(4 * row + 3, random.generate_index(kBufferSizes[buffer] - size + 1));
    }
    first_buffers.push_back(static_cast<uint32_t>(random.generate_index(1000)));
    expected_chunks.push_back(
        {fields.buffer.data(), {kBufferSizes, buffer_count}, first_buffers.back()});
    views.add_chunk(std::move(fields), length);
    tamis_array& array = views.arrays.back();
    array.type = TAMIS_BINARY_VIEW;
    array.buffers = kBuffers;
    array.buffer_sizes = kBufferSizes;
    array.buffer_count = buffer_count;
  }
  for (int i = 0; i < 4; ++i) corrupt_chunks(source, views, buffer_counts);
  const RowValidity validity(source, indices);
  const Buffer out(source, 16 * indices.get_length());
  Output output(out);
  const TakeResult expected =
      reference::take_views(expected_chunks, validity.rows, output.get_expected_data());
  check_call(source, "tamis_take_views", indices.get_length(), expected, {&output},
             [&](tamis_error* error) {
               return tamis_take_views(views.arrays.data(), &indices.actual, validity.bits,
                                       first_buffers.data(), out.data(), error);
             });
}

void check_lists(InputSource& source, const TakeIndices& indices) {
  const uint64_t length = indices.get_length();
  const bool has_sizes = source.generate_one_in(3);
  const uint64_t max_size = generate_row_size(source, indices, 1500, kMaxItemCount);
  const RangeChunks lists(source, indices, max_size, has_sizes);
  const RowValidity validity(source, indices);
  const Buffer scratch = generate_scratch(source, length, indices.chunk_lengths.size());
  const Integers offsets(source, lists.type, length + 1);
  const Integers sizes(source, lists.type, has_sizes ? length : 0);
  Output offset_output(offsets.buffer);
  Output size_output(sizes.buffer);
  const TakeResult expected =
      reference::take_lists(lists.offsets.views, lists.sizes.views, lists.child_lengths,
                            validity.rows, offsets.make_view(offset_output.get_expected_data()));
  const reference::Integers ends{offset_output.get_expected_data(), get_byte_width(lists.type),
                                 true};
  for (uint64_t i = 0; i < sizes.count; ++i)
    sizes.make_view(size_output.get_expected_data()).set(i, ends[i + 1] - ends[i]);
  tamis_indices child{};
  const auto call = [&](tamis_error* error) {
    const tamis_array* arrays = lists.offsets.arrays.data();
    if (!has_sizes) {
      return tamis_take_lists(arrays, lists.child_lengths.data(), &indices.actual, validity.bits,
                              offsets.buffer.data(), scratch.data(), &child, error);
    }
    return tamis_take_list_views(arrays, lists.sizes.arrays.data(), lists.child_lengths.data(),
                                 &indices.actual, validity.bits, offsets.buffer.data(),
                                 sizes.buffer.data(), scratch.data(), &child, error);
  };
  check_call(source, "tamis_take_lists", length, expected, {&offset_output, &size_output}, call);
  call(nullptr);  // `child` borrows the offsets, which check_call has restored.
  scratch.expect_canaries();
  check_result(source, child, expected, lists.child_lengths, indices.depth + 1);
}

void check_fixed_size_lists(InputSource& source, const TakeIndices& indices) {
  const uint64_t list_size = generate_row_size(source, indices, 1500, kMaxItemCount);
  std::vector<uint64_t> child_lengths;
  for (const uint64_t length : indices.chunk_lengths) child_lengths.push_back(length * list_size);
  const Buffer scratch = generate_scratch(source, indices.get_length(), child_lengths.size());
  const TakeResult expected =
      reference::take_fixed_size_lists(list_size, indices.chunk_lengths, indices.expected);
  tamis_indices child{};
  check_call(source, "tamis_take_fixed_size_lists", indices.get_length(), expected, {},
             [&](tamis_error* error) {
               return tamis_take_fixed_size_lists(list_size, child_lengths.data(), &indices.actual,
                                                  scratch.data(), &child, error);
             });
  scratch.expect_canaries();
  check_result(source, child, expected, child_lengths, indices.depth + 1);
}

void check_fill_nulls(InputSource& source, const TakeIndices& indices) {
  const Buffer scratch =
      generate_scratch(source, indices.get_length(), indices.chunk_lengths.size());
  const TakeResult expected = reference::fill_null_indices(indices.expected, indices.chunk_lengths);
  tamis_indices filled{};
  check_call(source, "tamis_indices_fill_nulls", indices.get_length(), expected, {},
             [&](tamis_error* error) {
               return tamis_indices_fill_nulls(&indices.actual, scratch.data(), &filled, error);
             });
  scratch.expect_canaries();
  check_result(source, filled, expected, indices.chunk_lengths, indices.depth + 1);
}

void check_dictionary_indices(InputSource& source, const TakeIndices& indices) {
  const ReferenceChunks chunks(source, indices, generate_integer_type(source));
  const RowValidity validity(source, indices);
  const Buffer scratch = generate_scratch(source, indices.get_length(), chunks.arrays.size());
  const TakeResult expected =
      reference::take_dictionary_indices(chunks.views, chunks.child_lengths, validity.rows);
  tamis_indices child{};
  check_call(source, "tamis_take_dictionary_indices", indices.get_length(), expected, {},
             [&](tamis_error* error) {
               return tamis_take_dictionary_indices(chunks.arrays.data(),
                                                    chunks.child_lengths.data(), &indices.actual,
                                                    validity.bits, scratch.data(), &child, error);
             });
  scratch.expect_canaries();
  check_result(source, child, expected, chunks.child_lengths, indices.depth + 1);
}

void check_union_child(InputSource& source, const TakeIndices& indices) {
  const uint64_t length = indices.get_length();
  const ReferenceChunks chunks(source, indices, TAMIS_INT32);
  const uint64_t type_count = source.generate_between(1, 4);
  const auto type_id = static_cast<uint8_t>(source.generate_index(type_count));
  const Buffer type_ids(source, length);
  for (uint64_t i = 0; i < length; ++i) type_ids.data()[i] %= type_count;
  const Buffer scratch = generate_scratch(source, length, chunks.arrays.size());
  const Integers offsets(source, TAMIS_INT32, length);
  Output output(offsets.buffer);
  const TakeResult expected = reference::take_union_child(
      chunks.views, chunks.child_lengths, indices.expected, type_ids.data(), type_id,
      offsets.make_view(output.get_expected_data()));
  tamis_indices child{};
  check_call(source, "tamis_take_union_child", length, expected, {&output},
             [&](tamis_error* error) {
               return tamis_take_union_child(
                   chunks.arrays.data(), chunks.child_lengths.data(), &indices.actual,
                   reinterpret_cast<const int8_t*>(type_ids.data()), static_cast<int8_t>(type_id),
                   offsets.buffer.data(), scratch.data(), &child, error);
             });
  scratch.expect_canaries();
  check_result(source, child, expected, chunks.child_lengths, indices.depth + 1);
}

void check_run_ends(InputSource& source, const TakeIndices& indices) {
  const uint64_t length = indices.get_length();
  const tamis_type type = std::ranges::max(indices.chunk_lengths) > 10000
                              ? TAMIS_INT32
                              : source.pick_value({TAMIS_INT16, TAMIS_INT32, TAMIS_INT64});
  const bool lacks_last_run = source.generate_one_in(8);
  Random random = source.make_random();
  IntegerChunks run_ends;
  std::vector<uint64_t> first_rows;
  std::vector<uint64_t> run_counts;
  for (const uint64_t chunk_length : indices.chunk_lengths) {
    first_rows.push_back(random.generate_index(2) * random.generate_index(20));
    std::vector<uint64_t> ends;
    for (uint64_t end = 0; end < first_rows.back() + chunk_length;)
      ends.push_back(end += 1 + random.generate_index(chunk_length / 16 + 3));
    if (lacks_last_run && !ends.empty()) ends.pop_back();
    Integers integers(source, type, ends.size());
    for (uint64_t run = 0; run < ends.size(); ++run) integers.set(run, ends[run]);
    run_ends.add_chunk(std::move(integers), run_counts.emplace_back(ends.size()));
  }
  const Buffer scratch = generate_scratch(source, length, run_counts.size());
  const Integers out(source, type, length);
  Output output(out.buffer);
  const TakeResult expected =
      reference::take_run_ends(run_ends.views, first_rows, run_counts, indices.expected,
                               out.make_view(output.get_expected_data()));
  tamis_indices child{};
  check_call(source, "tamis_take_run_ends", length, expected, {&output}, [&](tamis_error* error) {
    return tamis_take_run_ends(run_ends.arrays.data(), first_rows.data(), run_counts.data(),
                               &indices.actual, out.buffer.data(), scratch.data(), &child, error);
  });
  scratch.expect_canaries();
  check_result(source, child, expected, run_counts, indices.depth + 1);
}

std::vector<uint64_t> generate_chunk_lengths(InputSource& source, uint64_t row_count) {
  const uint64_t chunk_count = source.generate_one_in(3) ? 2 + source.generate_size(20) : 1;
  std::vector<uint64_t> lengths(chunk_count);
  for (uint64_t i = 0; i + 1 < chunk_count; ++i) {
    lengths[i] = source.generate_size(row_count);
    row_count -= lengths[i];
  }
  lengths.back() = row_count;
  std::swap(lengths.back(), lengths[source.generate_index(chunk_count)]);
  return lengths;
}

// Each index follows the one before by up to `max_step`, or jumps to a random row.
void generate_rows(InputSource& source, const Integers& indices, uint64_t row_count) {
  const uint64_t jump_period = source.pick_value<uint64_t>({1, 1, 10, 60, 5000});
  const uint64_t min_step = source.pick_value<uint64_t>({1, 1, 0});
  const uint64_t max_step = source.pick_value<uint64_t>({1, 1, 3, 24});
  Random random = source.make_random();
  uint64_t row = row_count;
  for (uint64_t i = 0; i < indices.count; ++i) {
    row += min_step + random.generate_index(max_step - min_step + 1);
    if (row >= row_count || random.generate_index(jump_period) == 0)
      row = random.generate_index(row_count);
    indices.set(i, row);
  }
}

void check_generated_case(InputSource& source) {
  const tamis_type type =
      source.generate_one_in(2) ? generate_integer_type(source) : tamis_type{TAMIS_UINT32};
  const bool is_long = source.generate_one_in(3);
  const uint64_t length = is_long ? 128 + source.generate_index(2200) : source.generate_size(300);
  const uint64_t row_count = is_long ? source.generate_index(3000) : source.generate_size(1000);
  const Integers values(source, type, length);
  generate_rows(source, values,
                static_cast<uint64_t>(std::min<Int128>(row_count, get_max_value(type) + 1)));
  const Bitmap validity = source.generate_one_in(2) ? generate_bitmap(source, length) : Bitmap();
  if (row_count == 0 && !validity.is_null() && source.generate_one_in(2))
    validity.fill(0, length, false);
  if (source.generate_one_in(2)) {
    const Int128 outlier = generate_outlier(source, type, row_count);
    for (uint64_t i = 0; i < length; ++i) {
      if (!reference::Bits(validity)[i]) values.set(i, outlier);
    }
  }
  while (length != 0 && source.generate_one_in(8)) {
    const uint64_t position = source.generate_index(length);
    values.set(position, generate_outlier(source, type, row_count));
  }
  check_indices(source, values, validity, generate_chunk_lengths(source, row_count),
                check_take_any_layout);
}

}  // namespace

void check_indices(InputSource& source, const Integers& values, const Bitmap& validity,
                   const std::vector<uint64_t>& chunk_lengths, const ColumnCheck& check_column) {
  const uint64_t length = values.count;
  const TakeResult expected = reference::locate_indices(values, validity, length, chunk_lengths);
  const bool is_chunked = chunk_lengths.size() != 1 || source.generate_one_in(4);
  const Buffer scratch = generate_scratch(source, length, chunk_lengths.size());
  const tamis_values argument{values.type, values.buffer.data(), validity};
  tamis_indices indices{};
  check_call(source, "tamis_indices_init", length, expected, {}, [&](tamis_error* error) {
    if (!is_chunked) return tamis_indices_init(&indices, argument, length, chunk_lengths[0], error);
    return tamis_indices_init_chunked(&indices, argument, length, chunk_lengths.data(),
                                      chunk_lengths.size(), scratch.data(), error);
  });
  scratch.expect_canaries();
  if (expected.status != TakeStatus::kOk) expect_equal("chunk_count", indices.chunk_count, 0);
  check_result(source, indices, expected, chunk_lengths, 0, check_column);
}

void check_take_values(InputSource& source, const TakeIndices& indices, uint64_t width) {
  constexpr tamis_type kTypes[] = {TAMIS_UINT8,     TAMIS_FLOAT16,     TAMIS_INT32,
                                   TAMIS_DECIMAL64, TAMIS_BINARY_VIEW, TAMIS_DECIMAL256};
  const bool is_typed = std::has_single_bit(width) && width <= 32 && source.generate_one_in(2);
  check_fixed_width(source, indices,
                    is_typed ? kTypes[std::countr_zero(width)] : TAMIS_FIXED_BINARY, width, {});
}

void check_take_bits(InputSource& source, const TakeIndices& indices) {
  std::vector<tamis_array> chunks = describe_chunks(indices, TAMIS_BOOLEAN);
  std::vector<Bitmap> bitmaps;
  for (tamis_array& chunk : chunks) {
    const tamis_bits bits = bitmaps.emplace_back(generate_random_bitmap(source, chunk.length));
    chunk.data = bits.data;
    chunk.bit_offset = bits.offset;
  }
  const Bitmap out = generate_random_bitmap(source, indices.get_length());
  Output output(out.buffer());
  reference::take_bits(std::vector<reference::Bits>(bitmaps.begin(), bitmaps.end()),
                       indices.expected, out.make_view(output.get_expected_data()));
  check_call(source, "tamis_take_bits", indices.get_length(), {}, {&output},
             [&](tamis_error* error) {
               return tamis_take_bits(chunks.data(), &indices.actual, out, error);
             });
}

void check_take_validity(InputSource& source, const TakeIndices& indices) {
  const tamis_type type = source.generate_one_in(16) ? TAMIS_NULL : TAMIS_BINARY;
  std::vector<tamis_array> chunks = describe_chunks(indices, type);
  std::vector<Bitmap> bitmaps;
  for (tamis_array& chunk : chunks)
    chunk.validity = bitmaps.emplace_back(generate_optional_bitmap(source, chunk.length, 4));
  const Bitmap out = generate_random_bitmap(source, indices.get_length());
  Output output(out.buffer());
  const std::vector<Index> nulls(indices.get_length());
  const uint64_t expected_null_count = reference::take_bits(
      std::vector<reference::Bits>(bitmaps.begin(), bitmaps.end()),
      type == TAMIS_NULL ? nulls : indices.expected, out.make_view(output.get_expected_data()));
  const bool has_null_count = !source.generate_one_in(8);
  check_call(
      source, "tamis_take_validity", indices.get_length(), {}, {&output}, [&](tamis_error* error) {
        uint64_t null_count = ~expected_null_count;
        const tamis_status status = tamis_take_validity(
            chunks.data(), &indices.actual, out, has_null_count ? &null_count : nullptr, error);
        if (has_null_count) expect_equal("null_count", null_count, expected_null_count);
        return status;
      });
}

void check_take_strings(InputSource& source, const TakeIndices& indices, uint64_t max_size) {
  const uint64_t length = indices.get_length();
  RangeChunks strings(source, indices, max_size, false);
  std::vector<Buffer> buffers;
  std::vector<const uint8_t*> chunk_bytes;
  for (tamis_array& chunk : strings.offsets.arrays) {
    chunk.type = strings.type == TAMIS_INT32 ? TAMIS_BINARY : TAMIS_LARGE_BINARY;
    chunk.byte_count = strings.child_lengths[buffers.size()];
    chunk.bytes = chunk_bytes.emplace_back(buffers.emplace_back(source, chunk.byte_count).data());
  }
  const RowValidity validity(source, indices);
  const Buffer scratch = generate_scratch(source, length, buffers.size());
  const Integers offsets(source, strings.type, length + 1);
  Output offset_output(offsets.buffer);
  const TakeResult expected =
      reference::take_lists(strings.offsets.views, {}, strings.child_lengths, validity.rows,
                            offsets.make_view(offset_output.get_expected_data()));
  const Buffer out(source, expected.indices.size());
  Output byte_output(out);
  reference::take_values(chunk_bytes, 1, expected.indices, 0, byte_output.get_expected_data());
  check_call(source, "tamis_take_string_offsets", length, expected, {&offset_output, &byte_output},
             [&](tamis_error* error) {
               const tamis_array* chunks = strings.offsets.arrays.data();
               tamis_indices bytes;
               const tamis_status status =
                   tamis_take_string_offsets(chunks, &indices.actual, validity.bits,
                                             offsets.buffer.data(), scratch.data(), &bytes, error);
               if (status != TAMIS_OK) return status;
               expect_equal("bytes.length", bytes.length, out.size());
               return tamis_take_string_bytes(chunks, &bytes, out.data(), error);
             });
  scratch.expect_canaries();
}

void check_take_any_layout(InputSource& source, const TakeIndices& indices) {
  if (indices.depth < kMaxDepth && source.generate_one_in(3)) {
    source.pick_value({check_lists, check_lists, check_lists, check_fixed_size_lists,
                       check_fill_nulls, check_dictionary_indices, check_union_child,
                       check_run_ends})(source, indices);
  } else {
    source.pick_value({check_generated_values, check_generated_values, check_generated_values,
                       check_take_bits, check_take_bits, check_take_validity,
                       check_generated_strings, check_generated_strings, check_views,
                       check_type_ids})(source, indices);
  }
}

const Spec& kTakeSpec = register_spec({
    .kernel_name = "take",
    .check_case = check_generated_case,
    .expected_variants = {{CpuClass::kZen2, "avx2"},
                          {CpuClass::kIceLake, "avx512"},
                          {CpuClass::kA64fx, "sve"},
                          {CpuClass::kWideSve2, "sve"}},
    .common_seed_count = 300,
    .random_case_count = 20000,
    .sampling_stride = 25,
});

}  // namespace tamis::specs
