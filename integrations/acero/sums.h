// tamis's streaming sums on Arrow C++'s arrays and memory.
#pragma once

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/result.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/tamis.h"

namespace tamis_acero {

// Returns int64, uint64, float64 or decimal128(38, scale).
arrow::Result<std::shared_ptr<arrow::DataType>> get_total_type(const arrow::DataType& summand);

// The sums of some columns over the same groups, initially with no groups.
class Sums {
 public:
  explicit Sums(arrow::MemoryPool* pool) : pool_(pool) {}

  // Must precede the first `grow`. `flags` may hold TAMIS_SUM_EXACT and TAMIS_SUM_COUNTS.
  arrow::Status add_column(const arrow::DataType& type, uint32_t flags = 0);

  arrow::Status grow(int64_t group_count);

  // Adds a batch: an array for each column, and a uint32 id for each row. A row is skipped if its
  // bit in `filter` is clear.
  arrow::Status update(std::span<const arrow::ArraySpan> columns, const arrow::ArraySpan& ids,
                       tamis_bits filter = {});

  // Adds group g of `other` to group mapping[g], a uint32.
  arrow::Status merge(const Sums& other, const arrow::ArraySpan& mapping);

  arrow::Result<std::shared_ptr<arrow::ArrayData>> finish_totals(size_t column) const;

  // Each group's number of values that are not null. Requires TAMIS_SUM_COUNTS.
  arrow::Result<std::shared_ptr<arrow::ArrayData>> finish_counts(size_t column) const;

 private:
  arrow::Result<std::shared_ptr<arrow::ArrayData>> finish(size_t column, uint64_t* counts) const;

  arrow::MemoryPool* pool_;
  std::vector<tamis_sum> sums_;
  std::vector<std::unique_ptr<arrow::ResizableBuffer>> memory_;
  std::vector<std::shared_ptr<arrow::DataType>> total_types_;
};

}  // namespace tamis_acero
