// The input of one case, and how an implementation runs on it.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/tamis.h"

namespace bench {

__extension__ using Uint128 = unsigned __int128;

// A borrowed Arrow array of booleans, fixed-width values, strings, views, lists or structs.
struct Column {
  const char* format = "n";
  uint64_t length = 0;
  const void* values = nullptr;  // The int32 offsets of strings and lists.
  const uint8_t* validity = nullptr;
  uint64_t offset = 0;
  const uint8_t* string_data = nullptr;
  const Column* child = nullptr;  // The items of a list, or the first field of a struct.
  uint64_t field_count = 0;
  const Column* dictionary = nullptr;
  const std::vector<std::span<const uint8_t>>* view_buffers = nullptr;

  // Returns 0 unless the values have a fixed width in bytes.
  uint64_t get_width() const;
  const uint8_t* get_bytes() const { return get_bits().data + offset * get_width(); }
  template <class T>
  const T* get_values() const {
    return static_cast<const T*>(values) + offset;
  }
  std::string_view get_string(uint64_t row) const;
  tamis_bits get_bits() const { return {static_cast<const uint8_t*>(values), offset}; }
  tamis_bits get_validity() const { return {validity, offset}; }
};

inline tamis_strings get_strings(const Column& column) {
  const int32_t* offsets = column.get_values<int32_t>();
  return {TAMIS_INT32, offsets, column.string_data, static_cast<uint64_t>(offsets[column.length])};
}

// A result that owns `size` bytes of uninitialized memory.
struct OwnedColumn : Column {
  OwnedColumn(const char* format, uint64_t length, uint64_t size)
      : Column{format, length}, memory(std::make_unique_for_overwrite<uint8_t[]>(size)) {
    values = memory.get();
  }

  std::unique_ptr<uint8_t[]> memory;
};

// The two structs of the C Data Interface. Releases each one that has not been moved out.
struct ArrowColumn {
  // The structs are left uninitialized, because timed calls use them as their output.
  ArrowColumn() {
    schema.release = nullptr;
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): both are released
    array.release = nullptr;
  }
  explicit ArrowColumn(std::invocable<tamis_column> auto fill) : ArrowColumn() { fill(*this); }
  ArrowColumn(const ArrowColumn&) = delete;
  ~ArrowColumn() {
    if (schema.release != nullptr) schema.release(&schema);
    if (array.release != nullptr) array.release(&array);
  }

  operator tamis_column() { return {&schema, &array}; }

  ArrowSchema schema;
  ArrowArray array;
};

// The operands of one call. The generator in inputs.h defines their meaning.
struct Batch {
  Column first;
  Column second;
};

// All implementations of a case share one workload, so they read and write the same addresses.
class Workload {
 public:
  enum Output : uint8_t { kValues, kValidity, kStringData, kScratch, kOutputCount };

  explicit Workload(uint64_t seed) : random(seed) {}

  template <class T>
  T* store(T object) {
    return static_cast<T*>(objects_.emplace_back(std::make_shared<T>(std::move(object))).get());
  }

  // Returns zeroed memory that starts on a cache line and has one line of padding at the end.
  template <class T = uint8_t>
  T* allocate(uint64_t count) {
    return static_cast<T*>(allocate_bytes(count * sizeof(T)));
  }

  template <class T = uint8_t>
  T* get_output(Output output, uint64_t count) {
    return static_cast<T*>(get_output_bytes(output, count * sizeof(T)));
  }

  // Overwrites the outputs, so that no implementation passes with the result of the previous one.
  void poison_outputs();

  tamis_column export_column(const Column& column);

  // Depends on the rows of `result`, not on their layout. Doubles are rounded to 0.01, since each
  // implementation adds them in its own order.
  uint64_t compute_digest(const Column& result) const;
  uint64_t compute_digest(const ArrowSchema& schema, const ArrowArray& array) const;
  uint64_t compute_digest(const ArrowColumn& result) const {
    return compute_digest(result.schema, result.array);
  }
  static uint64_t compute_digest(uint64_t result) { return result; }
  // A step returns a function to keep the conversion of its result out of the timer.
  uint64_t compute_digest(const std::invocable auto& convert) const {
    return compute_digest(convert());
  }

  std::mt19937_64 random;
  std::vector<Batch> batches;
  uint64_t row_count = 0;  // Of all batches.
  uint64_t group_count = 0;
  int query_thread_count = 0;        // For a whole query, whose engine starts its own threads.
  bool treats_null_as_zero = false;  // In digests.
  bool exports_null_count = true;

 private:
  void* allocate_bytes(uint64_t size);
  void* get_output_bytes(Output output, uint64_t size);

  std::vector<std::shared_ptr<void>> objects_;
  std::span<uint8_t> outputs_[kOutputCount];
};

enum class Mode : uint8_t { kTime, kCheck };

// Runs an implementation once on a workload. In Mode::kCheck it returns a digest of all results.
using Runner = std::move_only_function<uint64_t(Mode)>;

inline uint64_t combine_digests(uint64_t digest, uint64_t next) { return digest * 31 + next; }

// Calls step(input) for each input. In Mode::kTime each result is destroyed inside the timer.
template <class Input, class Step>
Runner make_runner(const Workload& workload, std::vector<Input> inputs, const Step& step) {
  return [&workload, inputs = std::move(inputs), step](Mode mode) {
    uint64_t digest = 0;
    if (mode == Mode::kCheck) {
      for (const Input& input : inputs)
        digest = combine_digests(digest, workload.compute_digest(step(input)));
      return digest;
    }
    for (const Input& input : inputs) {
      const auto result = step(input);
      asm volatile("" : : "m"(result) : "memory");  // Keeps the result from being optimized away.
    }
    return digest;
  };
}

// Calls step(convert(batch)) for each batch. The conversion is not timed.
template <std::invocable<const Batch&> Convert, class Step>
Runner make_runner(const Workload& workload, Convert convert, const Step& step) {
  std::vector<std::invoke_result_t<Convert, const Batch&>> inputs;
  inputs.reserve(workload.batches.size());
  for (const Batch& batch : workload.batches) inputs.push_back(convert(batch));
  return make_runner(workload, std::move(inputs), step);
}

template <class Step>
Runner make_runner(const Workload& workload, const Step& step) {
  return make_runner(workload, workload.batches, step);
}

// Calls step() once, for an operation that spans all batches.
template <class Step>
Runner make_single_runner(const Workload& workload, const Step& step) {
  return make_runner(workload, std::vector<int>(1), [step](int) { return step(); });
}

// A compact batch of two bitmaps, for calls that take a few nanoseconds.
struct BitmapPair {
  tamis_bits first;
  tamis_bits second;
  uint64_t length;
};

inline BitmapPair get_bitmaps(const Batch& batch) {
  return {batch.first.get_bits(), batch.second.get_bits(), batch.first.length};
}

// Returns a result that is `bitmap` if it has `count` set bits, and is empty otherwise.
inline auto make_counted_bitmap(const uint8_t* bitmap, uint64_t length, uint64_t count) {
  return
      [=] { return Column{"b", tamis_count({bitmap, 0}, length) == count ? length : 0, bitmap}; };
}

[[noreturn]] void throw_status(tamis_status status);

inline void check_status(tamis_status status) {
  if (status != TAMIS_OK) throw_status(status);
}

// Calls a function whose last two parameters are an output of type Result and a tamis_error.
template <class Result = uint64_t>
Result call_checked(auto function, auto... arguments) {
  Result result{};
  check_status(function(arguments..., &result, nullptr));
  return result;
}

// Calls visit(T{}) with the C++ type of a column to sum. Integers are unsigned, so that they wrap.
auto visit_summand_type(const Column& values, auto visit) {
  if (values.format[0] == 'g') return visit(double{});
  return values.format[0] == 'l' ? visit(uint64_t{}) : visit(Uint128{});
}

}  // namespace bench
