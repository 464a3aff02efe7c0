// The Arrow layer of arithmetic. The kernel's spec covers the values.

#include <gtest/gtest.h>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/checked_call.h"
#include "tests/arrow/column.h"
#include "tests/harness/argument_test.h"

namespace tamis::arrow_test {
namespace {

using Texts = std::vector<std::string>;

class ArrowArithmetic : public harness::ArgumentTest {
 protected:
  tamis_status compute(tamis_operator op, tamis_arrow_operand left, tamis_arrow_operand right) {
    result_ = {};
    return tamis_arrow_compute_arithmetic(op, left, right, &options_, result_.get(), &error_);
  }

  void expect_result(const char* format, const Cells& rows) {
    ASSERT_NE(result_.array.release, nullptr) << error_.message;
    EXPECT_STREQ(result_.schema.format, format);
    Column expected(format, rows);
    EXPECT_EQ(row_texts(result_.get()), row_texts(expected));
    check_array(result_.get(), false);
  }

  tamis_arithmetic_options options_ = {.size = sizeof options_};
  spans::OwnedColumn result_;
};

TEST_F(ArrowArithmetic, AnyStorageGivesTheSameResult) {
  Random random(1);
  for (int i = 0; i < 50; ++i) {
    Column prices("d:15,2", cells<Int128>({1050, kNull, -200, 7}), random_storage(random));
    Column rates("d:4,3,32", cells<int32_t>({1, 2, 3, kNull}), random_storage(random));
    Column one("i", cells<int32_t>({1}), random_storage(random));
    compute(TAMIS_ADD, {prices, false}, {rates, false});
    expect_result("d:17,3", cells<Int128>({10501, kNull, -1997, kNull}));
    compute(TAMIS_SUBTRACT, {one, true}, {rates, false});
    expect_result("d:14,3,64", cells<int64_t>({999, 998, 997, kNull}));
    compute(TAMIS_MULTIPLY, {one, true}, {one, true});
    expect_result("i", cells<int32_t>({1}));
  }
}

TEST_F(ArrowArithmetic, DroppedRowsAreNullAndCannotFail) {
  Column values("c", cells<int8_t>({1, 100, 100, kNull, 5}), {.offset = 3});
  expect_error(compute(TAMIS_ADD, {values, false}, {values, false}), TAMIS_OVERFLOW, "row 1", 1);
  EXPECT_EQ(result_.array.release, nullptr);
  Column mask("b", cells<uint8_t>({1, 0, kNull, 1, 1}), {.offset = 6});
  options_.mask = mask;
  compute(TAMIS_ADD, {values, false}, {values, false});
  expect_result("c", cells<int8_t>({2, kNull, kNull, kNull, 10}));
}

TEST_F(ArrowArithmetic, OptionsNameTheResult) {
  Column values("c", cells<int8_t>({100}));
  options_.result_format = "s";
  compute(TAMIS_MULTIPLY, {values, false}, {values, false});
  expect_result("s", cells<int16_t>({10000}));
  options_ = {.size = sizeof options_, .flags = TAMIS_ARITHMETIC_WRAP};
  compute(TAMIS_MULTIPLY, {values, false}, {values, false});
  expect_result("c", cells<int8_t>({16}));
  Column large("d:3,-100", cells<Int128>({999}));
  options_ = {.size = sizeof options_, .result_format = "d:3,-100,64"};
  expect_error(compute(TAMIS_ADD, {large, false}, {large, false}), TAMIS_OVERFLOW, "precision (3)");
  options_.flags = TAMIS_ARITHMETIC_IGNORE_PRECISION;
  compute(TAMIS_ADD, {large, false}, {large, false});
  expect_result("d:3,-100,64", cells<int64_t>({1998}));
}

TEST_F(ArrowArithmetic, RejectsInvalidArguments) {
  Column numbers("i", cells<int32_t>({1, 2}));
  Column dates("tdD", cells<int32_t>({1, 2}));
  Column number("i", cells<int32_t>({1}));
  Column too_precise("d:39,0", cells<Int128>({1, 2}));
  const tamis_arrow_operand valid = {numbers, false};
  expect_error(compute(TAMIS_ADD, valid, {dates, false}), TAMIS_UNSUPPORTED, "right: the format");
  expect_error(compute(TAMIS_ADD, valid, {number, false}), TAMIS_INVALID, "length (1) must be 2");
  expect_error(compute(TAMIS_ADD, {numbers, true}, valid), TAMIS_INVALID, "length (2) must be 1");
  expect_error(compute(TAMIS_ADD, {too_precise, false}, valid), TAMIS_INVALID, "precision (39)");
  expect_error(compute(TAMIS_ADD, {}, valid), TAMIS_INVALID, "left: ");
  const std::string bool8 = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
  Column flags("c", cells<int8_t>({1, 0}));
  flags.schema.metadata = bool8.data();
  expect_error(compute(TAMIS_ADD, valid, {flags, false}), TAMIS_UNSUPPORTED, "is not a number");
  BorrowedColumn nulls("n", int64_t{1} << 54, {});
  expect_error(compute(TAMIS_ADD, {number, true}, {nulls, false}), TAMIS_NO_MEMORY,
               "cannot allocate 18014398509481984 rows");
  options_.flags = TAMIS_ARITHMETIC_NARROW;
  expect_error(compute(TAMIS_ADD, valid, valid), TAMIS_INVALID, "options.flags (0x4)");
  options_ = {.size = sizeof options_, .result_format = "d:x"};
  expect_error(compute(TAMIS_ADD, valid, valid), TAMIS_INVALID, "options.result_format");
  options_ = {.size = sizeof options_, .mask = numbers};
  expect_error(compute(TAMIS_ADD, valid, valid), TAMIS_INVALID, "options.mask");
  options_ = {.result_format = "l"};
  expect_error(compute(TAMIS_ADD, valid, valid), TAMIS_INVALID, "options.size");
}

// Multiplying by 1 decodes integers, whatever their encodings and the mask's. Any allocation may
// fail, and any other column must be rejected without a leak.
TEST_F(ArrowArithmetic, DecodesRandomColumns) {
  int encoded_count = 0;
  for (int seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    InputSource source(seed);
    const uint64_t length = source.generate_size(40);
    const TreePtr tree = random_tree(source, length);
    const TreePtr mask = random_mask(source, length);
    const ArrowSchema* values = &tree->schema;
    while (values->dictionary != nullptr || values->format == std::string_view("+r"))
      values = values->dictionary != nullptr ? values->dictionary : values->children[1];
    const bool is_integer = std::string_view("cCsSiIlL").contains(values->format);
    Column one(is_integer ? values->format : "c",
               {cell<int64_t>(1, is_integer ? value_width(values->format) : 1)});
    Call call(source, 0);
    options_ = {.size = sizeof options_, .allocator = *call.get_allocator(), .mask = *mask};
    const tamis_status status = tamis_arrow_compute_arithmetic(
        TAMIS_MULTIPLY, {*tree, false}, {one, true}, &options_, call.out(), &call.error);
    if (call.is_out_of_memory(status)) continue;
    if (status != TAMIS_OK) {
      EXPECT_TRUE(!is_integer || std::string_view(call.error.message).contains("extension"))
          << call.error.message;
      continue;
    }
    check_array(call.out(), false);
    const Texts expected = row_texts(*tree);
    const Texts actual = row_texts(call.out());
    for (uint64_t row = 0; is_integer && row < length; ++row)
      EXPECT_EQ(actual[row], is_true(*mask, row) ? expected[row] : "null");
    encoded_count += is_integer && values != &tree->schema ? 1 : 0;
    call.release();
  }
  EXPECT_GT(encoded_count, 5);
}

}  // namespace
}  // namespace tamis::arrow_test
