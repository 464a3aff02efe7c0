#include "tests/harness/assertions.h"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "tests/harness/input_source.h"
#include "tests/harness/operating_system.h"

namespace tamis::harness {
namespace {

using std::to_string;

void update_digest(uint64_t word) {
  *test_context.digest = Random(*test_context.digest ^ word).generate_word();
}

std::string format_context() {
  std::string text;
  const auto append_value = [&](const NamedValue& named) {
    text += std::string(" ") + named.name + "=" + to_string(named.value);
  };
  if (test_context.variant_name != nullptr) {
    text = std::string(" in ") + test_context.function + " on " + test_context.variant_name + ":";
    std::ranges::for_each(test_context.arguments, append_value);
  }
  if (test_context.test_case.name != nullptr) append_value(test_context.test_case);
  return text.empty() ? text : "," + text;
}

}  // namespace

TestContext test_context;

void install_crash_handler() {
  set_crash_reporter([](uint32_t code) {  // Not async-signal-safe, but the process is about to die.
    std::fflush(stdout);
    std::fprintf(stderr, "signal %u%s\n", code, format_context().c_str());
  });
}

void throw_failure(const std::string& message) {
  throw std::runtime_error(message + format_context());
}

void expect_equal(const char* name, uint64_t actual, uint64_t expected) {
  if (test_context.digest != nullptr) update_digest(actual);
  if (actual == expected) return;
  throw_failure(name + (" is " + to_string(actual)) + ", expected " + to_string(expected));
}

void expect_bytes(const char* name, const void* actual, const void* expected, uint64_t size) {
  const auto* bytes = static_cast<const uint8_t*>(actual);
  for (uint64_t offset = 0; test_context.digest != nullptr && offset < size; offset += 8) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + offset, std::min<uint64_t>(8, size - offset));
    update_digest(word);
  }
  if (size == 0 || std::memcmp(actual, expected, size) == 0) return;
  const auto [actual_byte, expected_byte] =
      std::mismatch(bytes, bytes + size, static_cast<const uint8_t*>(expected));
  const std::string location =
      "byte " + to_string(actual_byte - bytes) + " of " + to_string(size) + " in " + name;
  expect_equal(location.c_str(), *actual_byte, *expected_byte);
}

void ErrorArgument::expect_status(tamis_status status, ExpectedStatus expected) const {
  const char* end = std::end(error_.message);
  const bool has_message = !is_null_ && status != TAMIS_OK && error_.message[0] != '\0' &&
                           std::find(error_.message, end, '\0') != end;
  if (status != expected.status && has_message) {
    throw_failure("the status is " + to_string(status) + " (" + error_.message + "), expected " +
                  to_string(expected.status));
  }
  expect_equal("the status", status, expected.status);
  if (is_null_) return;
  if (status == TAMIS_OK) {
    const bool is_unchanged = error_.index == UINT64_MAX / 0xFF * kFillByte &&
                              error_.message[0] == kFillByte && end[-1] == kFillByte;
    if (!is_unchanged) throw_failure("a call that returned TAMIS_OK wrote to `error`");
    return;
  }
  if (!has_message) throw_failure("error.message is empty or not NUL-terminated");
  expect_equal("error.index", error_.index, expected.index);
}

}  // namespace tamis::harness
