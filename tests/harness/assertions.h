// Assertions that throw, so that fuzzers can use them too, and the context that a failure reports.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "kernels/tamis.h"

namespace tamis::harness {

struct NamedValue {
  const char* name;
  uint64_t value;
};

// What is running.
struct TestContext {
  NamedValue test_case{};  // Such as its seed.
  const char* function = nullptr;
  std::span<const NamedValue> arguments = {};  // NOLINT(readability-redundant-member-init)
  const char* variant_name = nullptr;          // NULL outside for_each_variant.
  uint64_t* digest = nullptr;                  // Unless NULL, each actual value is hashed into it.
};

extern TestContext test_context;

// Makes a fatal signal print test_context before the previous handler runs.
void install_crash_handler();

[[noreturn]] void throw_failure(const std::string& message);
void expect_equal(const char* name, uint64_t actual, uint64_t expected);
void expect_bytes(const char* name, const void* actual, const void* expected, uint64_t size);

struct ExpectedStatus {
  tamis_status status = TAMIS_OK;
  uint64_t index = 0;  // Of tamis_error.
};

// The `error` argument of one call.
class ErrorArgument {
 public:
  explicit ErrorArgument(bool is_null = false) : is_null_(is_null) {}

  // Resets the error, and returns the pointer to pass.
  tamis_error* prepare_pointer() {
    std::memset(&error_, kFillByte, sizeof error_);
    return is_null_ ? nullptr : &error_;
  }

  // Success must leave the error unchanged, and failure must write the index and a message.
  void expect_status(tamis_status status, ExpectedStatus expected) const;

 private:
  static constexpr char kFillByte = 0x5A;

  bool is_null_;
  tamis_error error_;
};

}  // namespace tamis::harness
