#include "bench/harness/keys.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace bench {
namespace {

std::vector<uint32_t> generate_indices(Workload& workload, const KeyShape& shape,
                                       uint64_t cardinality) {
  std::vector<uint32_t> values(cardinality);
  std::ranges::iota(values, 0);
  std::ranges::shuffle(values, workload.random);
  if (cardinality == shape.row_count && shape.distribution == kUniform) return values;
  std::vector<uint32_t> indices(shape.row_count);
  std::uniform_real_distribution<double> generate_exponent(0, std::log2(cardinality + 1.0));
  for (uint32_t& index : indices) {
    const uint64_t rank =
        shape.distribution == kSkewed
            ? static_cast<uint64_t>(std::exp2(generate_exponent(workload.random))) - 1
            : workload.random() % cardinality;
    index = values[std::min(rank, cardinality - 1)];
  }
  if (shape.distribution == kSorted) std::ranges::sort(indices);
  return indices;
}

// A bijection of the indices, to all 64 bits.
uint64_t scramble_index(uint64_t index, uint64_t seed) {
  const uint64_t product = (index + seed) * 0x9FB21C651E98DF25;
  return (product ^ product >> 29) * 0xD6E8FEB86659FD93;
}

std::string make_string(const KeyColumnShape& shape, uint64_t index, uint64_t seed) {
  if (shape.kind != KeyKind::kText) {
    const std::string digits = std::to_string(index + 1);
    return "id" + std::string(shape.length - 2 - digits.size(), '0') + digits;
  }
  std::minstd_rand random(scramble_index(index, seed));
  std::string text(3 + random() % (shape.length - 2), ' ');
  for (char& letter : text) letter = static_cast<char>('a' + random() % 26);
  return text;
}

Column make_strings(Workload& workload, const KeyColumnShape& shape,
                    const std::vector<uint32_t>& indices) {
  const uint64_t seed = workload.random();
  std::vector<std::string> strings;
  strings.reserve(shape.cardinality);
  for (uint64_t index = 0; index < shape.cardinality; ++index)
    strings.push_back(make_string(shape, index, seed));
  auto* offsets = workload.allocate<int32_t>(indices.size() + 1);
  auto* bytes = workload.allocate(indices.size() * shape.length);
  for (uint64_t row = 0; row < indices.size(); ++row) {
    const uint8_t* end = std::ranges::copy(strings[indices[row]], bytes + offsets[row]).out;
    offsets[row + 1] = static_cast<int32_t>(end - bytes);
  }
  if (shape.kind != KeyKind::kView)
    return {.format = "u", .length = indices.size(), .values = offsets, .string_data = bytes};

  auto* views = workload.allocate<uint32_t>(4 * indices.size());
  for (uint64_t row = 0; row < indices.size(); ++row) {
    views[4 * row] = shape.length;
    std::memcpy(views + 4 * row + 1, bytes + offsets[row], shape.length <= 12 ? shape.length : 4);
    if (shape.length > 12) views[4 * row + 3] = offsets[row];
  }
  const auto* buffers =
      workload.store(std::vector{std::span<const uint8_t>(bytes, indices.size() * shape.length)});
  return {.format = "vu", .length = indices.size(), .values = views, .view_buffers = buffers};
}

Column make_column(Workload& workload, const KeyColumnShape& shape,
                   const std::vector<uint32_t>& indices) {
  if (shape.kind == KeyKind::kInt32) {
    auto* values = workload.allocate<uint32_t>(indices.size());
    std::ranges::transform(indices, values, [](uint32_t index) { return index + 1; });
    return {"i", indices.size(), values};
  }
  if (shape.kind != KeyKind::kSparseInt64) return make_strings(workload, shape, indices);
  auto* values = workload.allocate<uint64_t>(indices.size());
  std::ranges::transform(indices, values, [seed = workload.random()](uint32_t index) {
    return scramble_index(index, seed);
  });
  return {"l", indices.size(), values};
}

Column generate_column(Workload& workload, const KeyShape& shape, const KeyColumnShape& column) {
  std::vector<uint32_t> indices = generate_indices(workload, shape, column.cardinality);
  if (!column.has_dictionary) return make_column(workload, column, indices);
  std::vector<uint32_t> entries(column.cardinality);
  std::ranges::iota(entries, 0);
  return {.format = "i",
          .length = shape.row_count,
          .values = workload.store(std::move(indices))->data(),
          .dictionary = workload.store(make_column(workload, column, entries))};
}

}  // namespace

void generate_keys(Workload& workload, const KeyShape& shape) {
  std::vector<Column> columns;
  for (const KeyColumnShape& column : shape.columns) {
    columns.push_back(generate_column(workload, shape, column));
    columns.back().validity = generate_bits(workload, shape.row_count, 1 - shape.null_share);
  }
  for (uint64_t row = 0; row < shape.row_count; row += kBatchRows) {
    const uint64_t length = std::min(kBatchRows, shape.row_count - row);
    for (Column& column : columns) {
      column.offset = row;
      column.length = length;
    }
    const Column fields{.format = "+s",
                        .length = length,
                        .child = workload.store(columns)->data(),
                        .field_count = columns.size()};
    workload.batches.push_back({fields, {}});
  }
  workload.row_count = shape.row_count;
}

uint64_t compute_grouping_digest(std::span<const uint32_t> ids) {
  std::vector<uint64_t> first_rows(ids.size(), UINT64_MAX);
  uint64_t digest = 0;
  for (uint64_t row = 0; row < ids.size(); ++row) {
    uint64_t& first_row = first_rows.at(ids[row]);
    first_row = std::min(first_row, row);
    digest += (row + 1) * first_row;
  }
  return digest;
}

}  // namespace bench
