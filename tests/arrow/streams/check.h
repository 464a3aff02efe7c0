// A check that runs on each column of some Arrow IPC streams. Each source file here registers one.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/arrow/arrow_cpp.h"
#include "tests/harness/input_source.h"

namespace tamis::arrow_test {

// What the results for a column were compared with.
enum class Oracle {
  kArrowKernel,
  kInputRows,  // because Arrow C++ has no kernel for the type
  kNone,       // because the check does not apply to the type
};

// `column` is a column of a batch, a whole batch as a struct, or a slice of either. It throws if it
// finds a fault.
using StreamCheck = Oracle (*)(const ArrayPtr& column, harness::Random& random);

// A source file calls it to initialize a global.
bool register_check(const char* name, StreamCheck check);

// Requires `actual` to have the type of `input`, to be valid, and to hold these of its rows; -1 is
// a null. Values are validated only if those of `input` are valid: some producers' are not.
void require_rows(const arrow::Array& actual, const arrow::Array& input,
                  const std::vector<int64_t>& rows);

// Compares logical values, and treats NaNs as equal.
void require_equal(const arrow::Array& actual, const arrow::Array& expected);

}  // namespace tamis::arrow_test
