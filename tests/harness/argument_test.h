// The fixture for tests that pass invalid arguments.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <source_location>

#include "kernels/tamis.h"

namespace tamis::harness {

class ArgumentTest : public testing::Test {
 protected:
  // Checks the result of a call that was passed &error_, and resets error_.
  void expect_error(tamis_status actual, tamis_status expected, const char* substring,
                    uint64_t index = 0,
                    std::source_location location = std::source_location::current()) {
    const testing::ScopedTrace trace(location.file_name(), static_cast<int>(location.line()), "");
    EXPECT_EQ(actual, expected) << error_.message;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, substring, error_.message);
    EXPECT_EQ(error_.index, index);
    error_ = kUnwrittenError;
  }

  static constexpr tamis_error kUnwrittenError{77, ""};

  tamis_error error_ = kUnwrittenError;
  uint8_t out_[1024]{};
};

}  // namespace tamis::harness
