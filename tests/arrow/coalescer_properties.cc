#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "tests/arrow/checked_call.h"
#include "tests/arrow/properties.h"
#include "tests/arrow/reading.h"

namespace tamis::arrow_test {
namespace {

using Texts = std::vector<std::string>;

// A coalescer beside a model of its rows.
class CoalescerModel {
 public:
  CoalescerModel(InputSource& source, Call& call)
      : source_(source), call_(call), batch_row_count_(1 + source.generate_size(200)) {
    call.schedule_failure(UINT32_MAX);
    require(tamis_coalescer_create(batch_row_count_, call.get_allocator(), &coalescer_, nullptr) ==
                TAMIS_OK,
            "cannot create a coalescer");
  }

  // Pushes a slice of `column`, with a mask or without. An allocation may fail.
  void push_slice(tamis_column column) {
    ArrowArray array = *column.array;
    const auto skipped_count = static_cast<int64_t>(source_.generate_size(array.length));
    array.offset += skipped_count;
    array.length -= skipped_count;
    array.null_count = -1;
    const tamis_column slice = {column.schema, &array};
    const TreePtr mask = source_.generate_one_in(4) ? nullptr : random_mask(source_, array.length);
    call_.schedule_failure(source_.generate_one_in(3) ? source_.generate_size(60) : UINT32_MAX);
    tamis_error error;
    const tamis_status status =
        tamis_coalescer_push(coalescer_, slice, mask ? *mask : tamis_column{}, &error);
    require(status != TAMIS_NO_MEMORY || call_.has_failed(), "no allocation failed");
    if (status != TAMIS_OK) {
      require(status == TAMIS_NO_MEMORY || is_documented_limit(status, error.message),
              error.message);
      return;
    }
    int64_t row = 0;
    for (std::string& text : row_texts(slice)) {
      if (mask && !is_true(*mask, row++)) continue;
      open_batch_.push_back(std::move(text));
      if (open_batch_.size() == batch_row_count_) complete_batch();
    }
  }

  void flush() {
    tamis_coalescer_flush(coalescer_);
    if (!open_batch_.empty()) complete_batch();
  }

  void check_counts() const {
    uint64_t row_count = open_batch_.size();
    for (const Texts& batch : batches_) row_count += batch.size();
    require(tamis_coalescer_get_batch_count(coalescer_) == batches_.size(), "a wrong batch count");
    require(tamis_coalescer_get_row_count(coalescer_) == row_count, "a wrong row count");
  }

  // Leaves the last of the complete batches in call.out().
  void pop_batches(const ArrowSchema& schema) {
    while (!batches_.empty()) {
      release_output();
      call_.schedule_failure(source_.generate_one_in(16) ? 0 : UINT32_MAX);
      if (tamis_coalescer_pop(coalescer_, call_.out(), nullptr) != TAMIS_OK) {
        return require(call_.has_failed(), "cannot pop a complete batch");
      }
      require(schema_text(call_.schema) == schema_text(schema), "the schema changed");
      check_array(call_.out(), false);
      require(row_texts(call_.out()) == batches_.front(), "wrong rows in " + schema_text(schema));
      batches_.pop_front();
    }
  }

  void destroy() {
    tamis_coalescer_destroy(coalescer_);
    release_output();
    require(call_.get_block_count() == 0, "a coalescer leaks");
  }

 private:
  static bool is_documented_limit(tamis_status status, const std::string& message) {
    if (status == TAMIS_UNSUPPORTED) return message.contains("ordered");
    return status == TAMIS_OVERFLOW && (message.contains("INT8") || message.contains("INT16"));
  }

  void complete_batch() { batches_.push_back(std::exchange(open_batch_, {})); }

  void release_output() {
    if (call_.array.release == nullptr) return;
    call_.array.release(&call_.array);
    call_.schema.release(&call_.schema);
  }

  InputSource& source_;
  Call& call_;
  uint64_t batch_row_count_;
  tamis_coalescer* coalescer_ = nullptr;
  Texts open_batch_;
  std::deque<Texts> batches_;
};

}  // namespace

void check_random_coalescer(InputSource& source) {
  Call call(source, 0);
  const TreePtr values = random_tree(source, source.generate_size(150));
  CoalescerModel model(source, call);
  for (uint64_t count = source.generate_between(1, 8); count != 0; --count) {
    // An earlier output has the same type, but other dictionaries, data buffers and validity.
    const bool pushes_output = call.array.release != nullptr && source.generate_one_in(2);
    model.push_slice(pushes_output ? call.out() : *values);
    if (source.generate_one_in(count == 1 ? 2 : 8)) model.flush();
    model.check_counts();
    if (!source.generate_one_in(4)) model.pop_batches(values->schema);
  }
  model.destroy();
}

}  // namespace tamis::arrow_test
