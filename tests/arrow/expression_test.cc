#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/expression_properties.h"
#include "tests/arrow/reading.h"
#include "tests/arrow/seeds.h"
#include "tests/arrow/sum_program_properties.h"

namespace tamis::arrow_test {
namespace {

using spans::make_arithmetic;
using spans::make_comparison;
using spans::make_expressions;
using spans::make_literal;
using spans::make_logic;
using Nodes = std::vector<tamis_node>;
using Indices = std::vector<uint32_t>;

// A batch of one column.
template <class T>
struct Batch {
  Batch(const char* format, std::vector<T> own_values)
      : values(std::move(own_values)),
        column(format, std::ssize(values), {nullptr, values.data()}),
        batch("+s", std::ssize(values), {nullptr}, {column}) {}

  // Returns a digit for each row, or the error. The last node is the predicate.
  std::string compute_mask(const Nodes& nodes) {
    const uint32_t predicates[] = {static_cast<uint32_t>(nodes.size())};
    spans::Evaluator evaluator;
    spans::OwnedColumn mask;
    tamis_error error;
    if (evaluator.create(batch.schema, make_expressions(nodes, predicates), {}, nullptr, &error) !=
            TAMIS_OK ||
        evaluator.compute_mask(batch, mask, &error) != TAMIS_OK)
      return error.message;
    std::string digits;
    for (int64_t row = 0; row < mask.array.length; ++row)
      digits += is_true(mask.get(), row) ? '1' : '0';
    return digits;
  }

  std::string compare_with(tamis_comparison comparison, const tamis_node& literal) {
    return compute_mask({literal, make_comparison(comparison, 0, 1)});
  }

  std::vector<T> values;
  BorrowedColumn column;
  BorrowedColumn batch;
};

constexpr int32_t kOne = 1;
constexpr int32_t kHundred = 100;
constexpr tamis_aggregate kCountRows[] = {{TAMIS_AGGREGATE_COUNT_ROWS, 0, 0}};

TEST(Expressions, AgreeWithTheReference) { for_each_seed(300, check_random_expressions); }

TEST(Expressions, GiveTheSameSumsInOnePass) { for_each_seed(300, check_random_sum_program); }

TEST(Expressions, WorkOrAreRejectedAfterCorruption) {
  for_each_seed(300, check_corrupt_expressions);
}

TEST(Expressions, CompareLiteralsOfOtherTypesExactly) {
  Batch<Int128> decimals("d:15,2", {99, 100, 101, 10});
  constexpr int32_t kThousandths = 1005;
  constexpr double kTenth = 0.1;  // Slightly more than one tenth.
  EXPECT_EQ(decimals.compare_with(TAMIS_LESS_EQUAL, make_literal(kOne)), "1101");
  EXPECT_EQ(decimals.compare_with(TAMIS_GREATER_EQUAL, make_literal(kThousandths, "d:4,3,32")),
            "0010");
  EXPECT_EQ(decimals.compare_with(TAMIS_NOT_EQUAL, make_literal(kThousandths, "d:4,3,32")), "1111");
  EXPECT_EQ(decimals.compare_with(TAMIS_LESS, make_literal(kTenth)), "0001");

  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  EXPECT_EQ(Batch<double>("g", {0x1p53, 0x1p53 + 2}).compare_with(TAMIS_LESS, make_literal(kOdd)),
            "10");
  constexpr int8_t kMinusOne = -1;
  EXPECT_EQ(
      Batch<uint64_t>("L", {0, UINT64_MAX}).compare_with(TAMIS_GREATER, make_literal(kMinusOne)),
      "11");
  Batch<uint8_t> bytes("C", {0, 255});
  EXPECT_EQ(bytes.compare_with(TAMIS_LESS_EQUAL, make_literal(kMinusOne)), "00");
  // The float16 values 1, 1 + 2^-10, 65504 and infinity.
  Batch<uint16_t> halves("e", {0x3C00, 0x3C01, 0x7BFF, 0x7C00});
  EXPECT_EQ(halves.compare_with(TAMIS_GREATER, make_literal(kOne)), "0111");
  EXPECT_EQ(halves.compare_with(TAMIS_GREATER, make_literal(kOdd)), "0001");
  EXPECT_EQ(Batch<int64_t>("ttu", {99'999, 100'000})
                .compare_with(TAMIS_EQUAL, make_literal(kHundred, "ttm")),
            "01");
}

TEST(Expressions, ConvertANanOnlyToAFloat) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  Nodes nodes{make_literal(kNan), make_comparison(TAMIS_EQUAL, 0, 1)};
  Batch<double> floats("g", {kNan, HUGE_VAL});
  EXPECT_EQ(floats.compute_mask(nodes), "00");
  EXPECT_EQ(Batch<int32_t>("i", {1}).compute_mask(nodes),
            R"(nodes[1]: values of formats "i" and "f" cannot be compared exactly)");
  nodes[1].flags = TAMIS_COMPARE_TOTAL_ORDER;
  EXPECT_EQ(floats.compute_mask(nodes), "10");
}

TEST(Expressions, ReadBool8AsAMask) {
  const std::string metadata = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
  Batch<int8_t> input("c", {0, 1, -2});
  input.column.schema.metadata = metadata.data();
  constexpr bool kTrue = true;
  EXPECT_EQ(input.compute_mask({}), "011");
  EXPECT_EQ(input.compare_with(TAMIS_EQUAL, make_literal(kTrue)), "011");
}

TEST(Expressions, RejectInvalidNodes) {
  Batch<int32_t> input("i", {1, 2});
  const tamis_node one = make_literal(kOne);
  const auto change_member = [](tamis_node node, auto member, auto value) {
    node.*member = value;
    return node;
  };
  const std::pair<Nodes, const char*> cases[] = {
      {{tamis_node{}}, "nodes[0]: kind (0) is not a tamis_node_kind"},
      {{make_comparison(13, 0)}, "nodes[0]: operation (13) must be from 1 to 12"},
      {{make_arithmetic(TAMIS_ADD, 0, 1)}, "nodes[0]: operands[1] (1) must be less than 1"},
      {{one, make_comparison(TAMIS_IN, 0, 1, 2)}, "nodes[1]: operands[2] (2) must be less than 2"},
      {{make_comparison(TAMIS_IN, 0, 0, 1)},
       "nodes[0]: column 0 is in an IN list, so it must be a literal"},
      {{make_literal(kOne, "l")}, R"(nodes[0]: value_size (4) must be 8 for format "l")"},
      {{change_member(one, &tamis_node::format, nullptr)}, "nodes[0]: format"},
      {{change_member(one, &tamis_node::flags, 1U)}, "nodes[0]: flags (0x1): 0x1 does not apply"},
      {{change_member(make_comparison(TAMIS_LESS, 0, 0), &tamis_node::flags, 1U)},
       R"(nodes[0]: flags: TAMIS_COMPARE_TOTAL_ORDER does not apply to format "i")"},
      {{change_member(make_arithmetic(TAMIS_ADD, 0, 0), &tamis_node::flags, 2U)},
       "nodes[0]: flags (0x2) has a bit that does not apply"},
      {{make_logic(TAMIS_NODE_NOT, 0)}, R"(nodes[0]: column 0 (format "i") must be a mask)"},
      {{one}, R"(predicates: column 1 (format "i") must be a mask)"},
      {{make_literal("1"), make_comparison(TAMIS_EQUAL, 0, 1)},
       R"(nodes[1]: values of formats "i" and "u" cannot be compared exactly)"},
      {Nodes(TAMIS_MAX_NODES + 1, one),
       "expressions.node_count (1025) exceeds TAMIS_MAX_NODES (1024)"},
  };
  for (const auto& [nodes, message] : cases) {
    const std::string actual = input.compute_mask(nodes);
    EXPECT_TRUE(actual.starts_with(message)) << actual;
  }

  spans::GroupBy group_by;
  tamis_error error;
  EXPECT_EQ(group_by.create_with_expressions(input.batch.schema, make_expressions({&one, 1}),
                                             Indices{1}, kCountRows, {}, {}, &error),
            TAMIS_UNSUPPORTED);
  EXPECT_STREQ(error.message, "column 1 is a literal, so it cannot be a result");
  spans::Evaluator evaluator;
  EXPECT_EQ(evaluator.create(input.batch.schema, make_expressions({&one, 1}), Indices{2}, nullptr,
                             &error),
            TAMIS_INVALID);
  EXPECT_STREQ(error.message,
               "columns: column 2 must be less than schema.n_children + node_count (2)");
}

TEST(Expressions, RejectOperandsThatCannotBeCompared) {
  const auto expect_message = [](const std::string& actual, const char* substring) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, substring, actual);
  };
  const tamis_node one = make_literal(kOne);
  expect_message(Batch<Int128>("_pli128", {1}).compare_with(TAMIS_LESS, one), "128-bit integers");
  expect_message(Batch<Int128>("d:5,200", {1}).compare_with(TAMIS_LESS, one), "compared exactly");

  BorrowedColumn integers("i", 0, {});
  BorrowedColumn floats("f", 0, {});
  BorrowedColumn batch("+s", 0, {nullptr}, {integers, floats});
  const Nodes nodes{make_comparison(TAMIS_LESS, 0, 1)};
  spans::Evaluator evaluator;
  tamis_error error{};
  EXPECT_NE(evaluator.create(batch.schema, make_expressions(nodes), Indices{2}, nullptr, &error),
            TAMIS_OK);
  expect_message(error.message, "compared exactly");
}

TEST(Expressions, CompareALiteralOfFixedSizeBinary) {
  EXPECT_EQ(Batch<int32_t>("w:4", {1, 100}).compare_with(TAMIS_EQUAL, make_literal(kOne, "w:4")),
            "10");
}

TEST(Expressions, RejectARowCountAboveTheLimit) {
  BorrowedColumn nulls("n", int64_t{1} << 60, {});
  BorrowedColumn batch("+s", nulls.array.length, {nullptr}, {nulls});
  const Nodes nodes{make_comparison(TAMIS_IS_NULL, 0)};
  spans::Evaluator evaluator;
  ASSERT_EQ(evaluator.create(batch.schema, make_expressions(nodes, Indices{1}), Indices{1}),
            TAMIS_OK);
  spans::OwnedColumn mask;
  EXPECT_EQ(evaluator.compute_mask(batch, mask), TAMIS_NO_MEMORY);
  EXPECT_GT(evaluator.get_memory_size(), 0U);
  EXPECT_LT(evaluator.get_memory_size(), 1U << 20);
}

TEST(Expressions, RejectABatchOfOtherTypes) {
  Batch<int64_t> seconds("tss:", {1});
  const Nodes nodes{make_comparison(TAMIS_EQUAL, 0, 0)};
  spans::Evaluator evaluator;
  spans::OwnedColumn out;
  tamis_error error;
  ASSERT_EQ(evaluator.create(seconds.batch.schema, make_expressions(nodes), Indices{1}), TAMIS_OK);
  EXPECT_EQ(evaluator.project_batch(Batch<int64_t>("tsm:", {1}).batch, out, &error), TAMIS_INVALID);
  EXPECT_TRUE(
      std::string(error.message).starts_with(R"(batch: children[0]: the values (format "tsm:"))"));
  EXPECT_EQ(evaluator.project_batch(Batch<int64_t>("tiD", {1}).batch, out), TAMIS_UNSUPPORTED);
  BorrowedColumn no_columns("+s", 1, {nullptr});
  EXPECT_EQ(evaluator.project_batch(no_columns, out, &error), TAMIS_INVALID);
  EXPECT_STREQ(error.message, "batch: array.n_children must be 1, got 0");
  EXPECT_EQ(evaluator.project_batch(seconds.batch, out), TAMIS_OK);
}

// As trees, these would have 2^1000 leaves.
TEST(Expressions, TakeTheDeepestNesting) {
  Batch<int32_t> input("i", {0, 1, 2});
  for (const tamis_node_kind kind : {TAMIS_NODE_AND, TAMIS_NODE_OR}) {
    Nodes nodes{make_literal(kOne), make_comparison(TAMIS_NOT_EQUAL, 0, 1)};
    for (uint32_t last = 2; last < TAMIS_MAX_NODES; ++last)
      nodes.push_back(make_logic(kind, last, last));
    EXPECT_EQ(input.compute_mask(nodes), "101");
  }
}

TEST(Expressions, ComputeEqualNodesOnce) {
  Batch<int64_t> input("l", std::vector<int64_t>(1000));
  const auto measure_memory = [&](uint32_t copy_count) {
    Nodes nodes;
    std::vector<tamis_aggregate> aggregates;
    for (uint32_t column = 1; column < 2 * copy_count; column += 2) {
      nodes.insert(nodes.end(), {make_literal(kOne), make_arithmetic(TAMIS_ADD, 0, column)});
      aggregates.push_back({TAMIS_AGGREGATE_SUM, column + 1, 0});
    }
    spans::GroupBy group_by;
    EXPECT_EQ(group_by.create_with_expressions(input.batch.schema, make_expressions(nodes), {},
                                               aggregates),
              TAMIS_OK);
    EXPECT_EQ(group_by.add_batch(input.batch), TAMIS_OK);
    return group_by.get_memory_size();
  };
  EXPECT_LT(measure_memory(2) - measure_memory(1), 1000 * sizeof(int64_t));
}

// With the second limit few rows are selected, so they are copied before the product.
TEST(Expressions, ReportAnOverflowOnlyInASelectedRow) {
  constexpr Int128 kLarge = Int128{1'000'000'000'000'000'000} * 10'000'000'000'000'000'000U;
  Batch<Int128> input("d:38,0", std::vector<Int128>(10'000));
  input.values[9000] = kLarge;
  input.values[8500] = 1;
  const Nodes nodes{make_literal(kHundred), make_literal(kOne),
                    make_arithmetic(TAMIS_MULTIPLY, 0, 1), make_comparison(TAMIS_LESS, 0, 1),
                    make_comparison(TAMIS_GREATER_EQUAL, 0, 2)};
  const tamis_aggregate sum[] = {{TAMIS_AGGREGATE_SUM, 3, 0}};
  for (const Indices& predicates : {Indices{}, Indices{4}, Indices{5}}) {
    const tamis_status expected = predicates == Indices{4} ? TAMIS_OK : TAMIS_OVERFLOW;
    spans::Evaluator evaluator;
    spans::GroupBy group_by;
    spans::OwnedColumn out;
    tamis_error errors[2] = {};
    const tamis_expressions expressions = make_expressions(nodes, predicates);
    ASSERT_EQ(evaluator.create(input.batch.schema, expressions, Indices{3}), TAMIS_OK);
    ASSERT_EQ(group_by.create_with_expressions(input.batch.schema, expressions, {}, sum), TAMIS_OK);
    EXPECT_EQ(evaluator.project_batch(input.batch, out, &errors[0]), expected);
    EXPECT_EQ(group_by.add_batch(input.batch, {}, &errors[1]), expected);
    EXPECT_EQ(errors[0].index, expected == TAMIS_OK ? 0U : 9000U);
    EXPECT_EQ(errors[1].index, expected == TAMIS_OK ? 0U : 8192U);
    EXPECT_STREQ(errors[0].message, errors[1].message);
    ASSERT_EQ(group_by.finish(out), TAMIS_OK);
    if (expected == TAMIS_OK) EXPECT_TRUE(integer_at(child_of(out.get(), 0), 0) == 100);
  }
}

// Each operand is in range, so only the bound of their sum shows the overflow.
TEST(Expressions, ReportAnOverflowOfASumInOnePass) {
  Batch<int32_t> input("i", std::vector<int32_t>(200, 1 << 30));
  const Nodes nodes{make_arithmetic(TAMIS_ADD, 0, 0)};
  const Indices no_predicates;
  const tamis_aggregate sum[] = {{TAMIS_AGGREGATE_SUM, 1, 0}};
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create_with_expressions(
                input.batch.schema, make_expressions(nodes, no_predicates), Indices{0}, sum),
            TAMIS_OK);
  EXPECT_EQ(group_by.add_batch(input.batch), TAMIS_OVERFLOW);
  EXPECT_EQ(group_by.get_group_count(), 0U);
}

TEST(Expressions, ReportANegativeUnsignedDifferenceInOnePass) {
  static constexpr uint8_t kOperands[] = {1, 2};
  Batch<int32_t> input("i", std::vector<int32_t>(200));
  const Nodes nodes{make_literal(kOperands[0]), make_literal(kOperands[1]),
                    make_arithmetic(TAMIS_SUBTRACT, 1, 2)};
  const Indices no_predicates;
  const tamis_aggregate sum[] = {{TAMIS_AGGREGATE_SUM, 3, 0}};
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create_with_expressions(
                input.batch.schema, make_expressions(nodes, no_predicates), Indices{0}, sum),
            TAMIS_OK);
  EXPECT_EQ(group_by.add_batch(input.batch), TAMIS_OVERFLOW);
}

// The one-pass program cannot read int8, so the general path sums the predicate's operand.
TEST(Expressions, SumANarrowColumnThatAPredicateComputed) {
  Batch<int8_t> narrow("c", std::vector<int8_t>(200, 1));
  Batch<int32_t> wide("i", std::vector<int32_t>(200, 3));
  BorrowedColumn batch("+s", 200, {nullptr}, {narrow.column, wide.column});
  const Nodes nodes{make_arithmetic(TAMIS_ADD, 0, 0), make_comparison(TAMIS_NOT_EQUAL, 0, 2),
                    make_arithmetic(TAMIS_ADD, 1, 1)};
  const tamis_aggregate sums[] = {{TAMIS_AGGREGATE_SUM, 2, 0}, {TAMIS_AGGREGATE_SUM, 4, 0}};
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create_with_expressions(batch.schema, make_expressions(nodes, Indices{3}),
                                             Indices{0}, sums),
            TAMIS_OK);
  ASSERT_EQ(group_by.add_batch(batch), TAMIS_OK);
  spans::OwnedColumn out;
  ASSERT_EQ(group_by.finish(out), TAMIS_OK);
  EXPECT_TRUE(integer_at(child_of(out.get(), 1), 0) == 400);
  EXPECT_TRUE(integer_at(child_of(out.get(), 2), 0) == 1200);
}

// After a sparse slice comes a long one, which is repeated as short ones if it is dense or fails.
TEST(Expressions, GiveTheSameResultsInLongSlices) {
  constexpr int64_t kLargestRoot = 3'037'000'499;
  const Nodes nodes{make_literal(kOne), make_comparison(TAMIS_GREATER_EQUAL, 0, 1),
                    make_arithmetic(TAMIS_MULTIPLY, 0, 0)};
  const uint32_t predicates[] = {2};
  const tamis_expressions expressions = make_expressions(nodes, predicates);
  for (const int64_t dense_count : {0, 8'500, 30'000}) {
    Batch<int64_t> input("l", std::vector<int64_t>(100'000));
    std::vector<int64_t> squares;
    for (int64_t row = 0; row < 100'000; ++row) {
      const bool is_selected = row % 101 == 0 || (row >= 20'000 && row < 20'000 + dense_count);
      input.values[row] = is_selected ? row + 1 : 0;
      if (is_selected) squares.push_back((row + 1) * (row + 1));
    }
    spans::Evaluator evaluator;
    spans::GroupBy group_by;
    spans::OwnedColumn outs[2];
    ASSERT_EQ(evaluator.create(input.batch.schema, expressions, Indices{3}), TAMIS_OK);
    ASSERT_EQ(group_by.create_with_expressions(input.batch.schema, expressions, Indices{3}, {}),
              TAMIS_OK);
    ASSERT_EQ(evaluator.project_batch(input.batch, outs[0]), TAMIS_OK);
    ASSERT_EQ(group_by.add_batch(input.batch), TAMIS_OK);
    ASSERT_EQ(group_by.finish(outs[1]), TAMIS_OK);
    for (const spans::OwnedColumn& out : outs) {
      const auto* values = static_cast<const int64_t*>(out.array.children[0]->buffers[1]);
      EXPECT_EQ(std::vector(values, values + out.array.length), squares);
    }

    input.values[60'000] = kLargestRoot + 1;
    tamis_error error;
    EXPECT_EQ(evaluator.project_batch(input.batch, outs[0], &error), TAMIS_OVERFLOW);
    EXPECT_EQ(error.index, 60'000U);
    EXPECT_EQ(group_by.add_batch(input.batch, {}, &error), TAMIS_OVERFLOW);
    EXPECT_EQ(error.index, 7 * 8192U);
  }
}

TEST(Expressions, DerivedKeysKeepTheirNamesThroughAShuffle) {
  Batch<int32_t> input("i", {-2, 3, 2});
  const Nodes nodes{make_arithmetic(TAMIS_MULTIPLY, 0, 0, "square")};
  const tamis_aggregate sum[] = {{TAMIS_AGGREGATE_SUM, 1, 0}};
  spans::GroupBy objects[2];
  for (spans::GroupBy& object : objects) {
    ASSERT_EQ(object.create_with_expressions(input.batch.schema, make_expressions(nodes),
                                             Indices{1}, sum),
              TAMIS_OK);
    ASSERT_EQ(object.add_batch(input.batch), TAMIS_OK);
  }
  spans::OwnedColumn partial;
  spans::OwnedColumn out;
  ASSERT_EQ(objects[1].export_partials(std::vector{partial.get()}), TAMIS_OK);
  ASSERT_EQ(objects[0].import_partials(partial.get()), TAMIS_OK);
  ASSERT_EQ(objects[0].merge(objects[1]), TAMIS_OK);
  ASSERT_EQ(objects[0].finish(out), TAMIS_OK);
  EXPECT_STREQ(out.schema.children[0]->name, "square");
  EXPECT_STREQ(out.schema.children[1]->name, "sum(square)");
  ASSERT_EQ(out.array.length, 2);
  EXPECT_TRUE(integer_at(child_of(out.get(), 1), 0) == 24 &&
              integer_at(child_of(out.get(), 1), 1) == 27);
}

TEST(Expressions, CopySparseRowsOfSlicedBooleans) {
  constexpr uint8_t kBits[] = {0b0001'0000, 0};
  Batch<int32_t> numbers("i", {0, 1, 0, 0, 1, 0, 0});
  BorrowedColumn flags("b", 7, {nullptr, kBits});
  flags.array.offset = 3;
  BorrowedColumn batch("+s", 7, {nullptr}, {numbers.column, flags});
  const Nodes nodes{make_literal(kOne), make_comparison(TAMIS_EQUAL, 0, 2),
                    make_logic(TAMIS_NODE_NOT, 1)};
  spans::Evaluator evaluator;
  spans::OwnedColumn out;
  ASSERT_EQ(evaluator.create(batch.schema, make_expressions(nodes, Indices{3}), Indices{4}),
            TAMIS_OK);
  ASSERT_EQ(evaluator.project_batch(batch, out), TAMIS_OK);
  EXPECT_EQ(row_texts(child_of(out.get(), 0)), (std::vector<std::string>{"false", "true"}));
}

TEST(Expressions, TestAndProjectNestedColumns) {
  constexpr uint8_t kValidity = 0b101;
  constexpr int32_t kNumbers[] = {0, 1, 1, 3};
  BorrowedColumn items("i", 3, {nullptr, kNumbers});
  BorrowedColumn lists("+l", 3, {&kValidity, kNumbers}, {items});
  lists.array.null_count = 1;
  BorrowedColumn batch("+s", 3, {nullptr}, {lists});
  const Nodes nodes{make_comparison(TAMIS_IS_NOT_NULL, 0)};
  spans::Evaluator evaluator;
  spans::OwnedColumn out;
  ASSERT_EQ(evaluator.create(batch.schema, make_expressions(nodes, Indices{1}), Indices{0}),
            TAMIS_OK);
  ASSERT_EQ(evaluator.project_batch(batch, out), TAMIS_OK);
  const std::vector<std::string> rows = row_texts(lists);
  EXPECT_EQ(row_texts(child_of(out.get(), 0)), (std::vector{rows[0], rows[2]}));
}

}  // namespace
}  // namespace tamis::arrow_test
