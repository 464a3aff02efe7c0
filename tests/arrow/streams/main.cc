// Runs each registered check on every Arrow IPC stream, named *.stream or *.arrows, below a
// directory.

#include <arrow/array/array_nested.h>
#include <arrow/compute/initialize.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "tests/arrow/streams/check.h"

namespace tamis::arrow_test {
namespace {

struct RegisteredCheck {
  StreamCheck run;
  std::map<Oracle, int> pass_counts;
  int failure_count;
};

std::map<std::string, RegisteredCheck>& get_checks() {
  static std::map<std::string, RegisteredCheck> checks;
  return checks;
}

const arrow::EqualOptions& get_equal_options() {
  static const auto options = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  return options;
}

void check_column(const std::string& path, const ArrayPtr& column) {
  const int64_t length = column->length();
  const ArrayPtr tail = column->Slice(std::min<int64_t>(length, 1));
  for (const ArrayPtr& slice : {column, tail, tail->Slice(tail->length() / 3, length / 2)}) {
    for (auto& [name, check] : get_checks()) {
      try {
        harness::Random random(static_cast<uint64_t>(slice->length()));
        ++check.pass_counts[check.run(slice, random)];
      } catch (const std::exception& failure) {
        ++check.failure_count;
        std::printf("FAILED %s: %s, %ld rows from row %ld: %s\n", name.c_str(), path.c_str(),
                    slice->length(), slice->offset(), failure.what());
      }
    }
  }
}

struct InputCounts {
  int batches = 0;
  int columns = 0;
};

// A stream without batches is checked as one empty batch.
void check_stream(const std::string& path, InputCounts& counts) {
  const auto reader = get_value(
      arrow::ipc::RecordBatchStreamReader::Open(get_value(arrow::io::ReadableFile::Open(path))));
  arrow::RecordBatchVector batches = get_value(reader->ToRecordBatches());
  if (batches.empty()) batches = {get_value(arrow::RecordBatch::MakeEmpty(reader->schema()))};
  for (size_t i = 0; i < batches.size(); ++i, ++counts.batches) {
    const std::string batch_path = path + ", batch " + std::to_string(i);
    check_column(batch_path, get_value(batches[i]->ToStructArray()));
    for (int j = 0; j < batches[i]->num_columns(); ++j, ++counts.columns) {
      check_column(batch_path + ", column " + batches[i]->column_name(j), batches[i]->column(j));
    }
  }
}

int check_directory(const char* directory) {
  require_ok(arrow::compute::Initialize());
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    const std::filesystem::path extension = entry.path().extension();
    if (extension == ".stream" || extension == ".arrows") paths.insert(entry.path());
  }
  if (paths.empty()) throw std::runtime_error("no file is named *.stream or *.arrows");
  InputCounts counts;
  for (const std::string& path : paths) check_stream(path, counts);
  std::printf("%zu streams, %d batches and %d columns, each whole and in 2 slices\n", paths.size(),
              counts.batches, counts.columns);
  bool has_failed = false;
  for (auto& [name, check] : get_checks()) {
    std::printf("%s: %d equal to Arrow C++, %d to the input rows, %d not applicable, %d failed\n",
                name.c_str(), check.pass_counts[Oracle::kArrowKernel],
                check.pass_counts[Oracle::kInputRows], check.pass_counts[Oracle::kNone],
                check.failure_count);
    has_failed |= check.failure_count != 0;
  }
  return has_failed ? 1 : 0;
}

}  // namespace

bool register_check(const char* name, StreamCheck check) {
  return get_checks().emplace(name, RegisteredCheck{check, {}, 0}).second;
}

void require_rows(const arrow::Array& actual, const arrow::Array& input,
                  const std::vector<int64_t>& rows) {
  require_ok(input.ValidateFull().ok() ? actual.ValidateFull() : actual.Validate());
  if (!actual.type()->Equals(*input.type(), /*check_metadata=*/true)) {
    throw std::runtime_error("the type became " + actual.type()->ToString());
  }
  if (actual.length() != std::ssize(rows)) throw std::runtime_error("a wrong row count");
  for (int64_t i = 0; i < actual.length(); ++i) {
    if (rows[i] < 0 ? !actual.IsNull(i)
                    : !actual.RangeEquals(input, i, i + 1, rows[i], get_equal_options())) {
      throw std::runtime_error("row " + std::to_string(i) + " differs from the input's");
    }
  }
}

void require_equal(const arrow::Array& actual, const arrow::Array& expected) {
  if (actual.Equals(expected, get_equal_options())) return;
  throw std::runtime_error("the result differs from that of Arrow C++:\n" + actual.Diff(expected));
}

}  // namespace tamis::arrow_test

int main(int argument_count, char** arguments) {
  if (argument_count != 2) {
    std::fprintf(stderr, "usage: %s ABSOLUTE_DIRECTORY\n", arguments[0]);
    return 2;
  }
  try {
    return tamis::arrow_test::check_directory(arguments[1]);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s: %s\n", arguments[1], failure.what());
    return 2;
  }
}
