// Calls the three functions, and checks what must hold of every call: a failure leaves the output
// alone, a success leaves the error alone and gives well-formed structs, and nothing leaks.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/tamis.h"
#include "tests/arrow/column.h"

namespace tamis::arrow_test {

struct Outcome {
  tamis_status status = TAMIS_OK;
  tamis_error error = {};
  int allocations = 0;
  uint64_t count = 0;  // of tamis_arrow_true_count
  std::string format;
  std::optional<std::string> name;
  bool has_metadata = false;
  int64_t flags = 0;
  Cells rows;                      // if they are boolean or of a fixed width
  std::vector<std::string> texts;  // the row_texts, of any layout
};

struct CallOptions {
  const tamis_options* options = nullptr;
  int failing_allocation = -1;
};

Outcome true_count(tamis_column mask);
Outcome filter(tamis_column values, tamis_column mask, CallOptions call = {});
Outcome grouped_sum(tamis_column values, tamis_column groups, uint64_t group_count,
                    CallOptions call = {});

testing::AssertionResult gives(const Outcome& outcome, const Cells& rows);

testing::AssertionResult fails(const Outcome& outcome, tamis_status status,
                               const std::string& message_part);

}  // namespace tamis::arrow_test
