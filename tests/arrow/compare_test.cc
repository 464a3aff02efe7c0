// The rules of tamis_arrow_compare for types, encodings and masks, and the logical operations.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/arrow/checked_call.h"
#include "tests/arrow/column.h"
#include "tests/arrow/operand_properties.h"
#include "tests/arrow/seeds.h"
#include "tests/arrow/tree.h"

namespace tamis::arrow_test {
namespace {

// A mask is written as one of T, F and N (null) for each row.
Cells parse_truths(std::string_view text) {
  Cells rows;
  for (const char truth : text) rows.push_back(truth == 'N' ? kNull : cell<uint8_t>(truth == 'T'));
  return rows;
}

std::string format_truths(tamis_column mask) {
  check_array(mask, false);
  std::string text;
  for (int64_t row = 0; row < mask.array->length; ++row)
    text += "NFT"[int{is_valid(mask, row)} + int{is_true(mask, row)}];
  return text;
}

// Returns the result of function(allocator, out, error), after runs in which an allocation fails.
std::string run_with_failures(const auto& function) {
  for (uint64_t seed = 0;; ++seed) {
    InputSource source(seed);
    Call call(source, 0);
    call.schedule_failure(seed);
    const tamis_status status = function(call.get_allocator(), call.out(), &call.error);
    if (call.is_out_of_memory(status)) continue;
    if (status != TAMIS_OK) return call.error.message;
    const std::string text = format_truths(call.out());
    call.release();
    return text;
  }
}

// Returns the result, or the error message.
std::string compare_columns(tamis_comparison comparison,
                            const std::vector<tamis_arrow_operand>& operands,
                            tamis_column mask = {}, uint32_t flags = 0) {
  return run_with_failures([&](const tamis_allocator* allocator, tamis_column out, auto* error) {
    const tamis_compare_options options{sizeof options, flags, *allocator, mask};
    return tamis_arrow_compare(comparison, operands.data(), operands.size(), &options, out, error);
  });
}

#define EXPECT_MESSAGE(actual, substring) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, substring, actual)

TEST(ArrowOperands, RandomComparisonsAndArithmetic) { for_each_seed(300, check_random_operands); }

TEST(ArrowOperands, CorruptColumnsOfAnyType) { for_each_seed(500, check_corrupt_operands); }

TEST(ArrowCompare, SlicesScalarsListsAndMasks) {
  Column days("tdD", cells<int32_t>({1, 5, kNull, 9, 6}), {.offset = 3});
  Column lower("tdD", cells<int32_t>({5}), {.offset = 1});
  Column upper("tdD", cells<int32_t>({9}));
  Column mask("b", parse_truths("TNFTT"), {.offset = 5});
  const std::vector<tamis_arrow_operand> range{{days, false}, {lower, true}, {upper, true}};
  EXPECT_EQ(compare_columns(TAMIS_BETWEEN, range), "FTNTT");
  EXPECT_EQ(compare_columns(TAMIS_BETWEEN, range, mask, TAMIS_COMPARE_EXCLUDE_UPPER), "FFFFT");
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{lower, true}, {days, false}}), "FFNTT");
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{lower, true}, {upper, true}}), "T");
  EXPECT_EQ(compare_columns(TAMIS_IN, {{days, false}, {upper, false}}), "FFNTF");
  EXPECT_EQ(compare_columns(TAMIS_IS_NULL, {{days, false}}), "FFTFF");
}

// Numbers have a shortcut if only the left column has nulls.
TEST(ArrowCompare, NumbersWithNullsInEachArgument) {
  Column values("i", cells<int32_t>({1, 5, 2, 9}), {.offset = 3});
  Column nullable("i", cells<int32_t>({1, 5, kNull, 9}), {.offset = 9});
  Column five("i", cells<int32_t>({5}), {.offset = 1});
  Column null("i", cells<int32_t>({kNull}));
  Column mask("b", parse_truths("FTTT"), {.offset = 5});
  Column nullable_mask("b", parse_truths("NTTT"));
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{values, false}, {five, true}}), "TFTF");
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{values, false}, {five, true}}, mask), "FFTF");
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{values, false}, {five, true}}, nullable_mask), "FFTF");
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{values, false}, {null, true}}), "NNNN");
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{nullable, false}, {five, true}}, mask), "FFNF");
  EXPECT_EQ(compare_columns(TAMIS_EQUAL, {{values, false}, {nullable, false}}), "TTNT");
  for (const int64_t null_count : {1, -1}) {
    nullable.array.null_count = null_count;
    EXPECT_EQ(compare_columns(TAMIS_EQUAL, {{nullable, false}, {values, false}}), "TTNT");
  }
  EXPECT_MESSAGE(compare_columns(TAMIS_LESS, {{five, false}, {five, true}}, mask), "options.mask");
  EXPECT_MESSAGE(
      compare_columns(TAMIS_LESS, {{values, false}, {five, true}}, {}, TAMIS_COMPARE_TOTAL_ORDER),
      "does not apply");
}

TEST(ArrowCompare, FormatsThatMayAndMayNotDiffer) {
  const auto compare_formats = [](const char* a, const char* b, tamis_comparison comparison) {
    Column left(a, {std::string(value_width(a), '\xFF')});
    Column right(b, {std::string(value_width(b), '\0')});
    return compare_columns(comparison, {{left, false}, {right, false}});
  };
  for (const FixedWidthFormat& format : fixed_width_formats()) {
    if (format.width == 0 || format.format == std::string_view("b")) continue;
    EXPECT_EQ(compare_formats(format.format, format.format, TAMIS_EQUAL), "F") << format.format;
  }
  EXPECT_EQ(compare_formats("tsu:UTC", "tsu:Europe/Oslo", TAMIS_LESS), "T");
  EXPECT_EQ(compare_formats("d:10,2,64", "d:18,2,64", TAMIS_LESS), "T");
  for (const auto& [a, b] : {std::pair("tsu:UTC", "tsu:"), std::pair("tsu:", "tsn:"),
                             std::pair("tDs", "l"), std::pair("d:18,2,64", "d:18,3,64")})
    EXPECT_MESSAGE(compare_formats(a, b, TAMIS_EQUAL), "must have the type of the other operands");
  EXPECT_MESSAGE(compare_formats("tiD", "tiD", TAMIS_LESS), "a type that has an order");
}

TEST(ArrowCompare, WideIntegersAreNeverOrderedAsBytes) {
  const Cells small_first = cells<Int128>({1, 256});
  const Cells large_first = cells<Int128>({256, 1});
  Column signed_left("_pli128", small_first);
  Column signed_right("_pli128", large_first);
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{signed_left, false}, {signed_right, false}}), "TF");
  Column encoded("c", cells<int8_t>({1, 0}));
  encoded.schema.dictionary = &signed_right.schema;
  encoded.array.dictionary = &signed_right.array;
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{encoded, false}, {signed_right, false}}), "TF");

  Column left("_plu128", small_first);
  Column right("_plu128", large_first);
  Column indices("c", cells<int8_t>({1, 0}));
  indices.schema.dictionary = &left.schema;
  indices.array.dictionary = &left.array;
  EXPECT_EQ(compare_columns(TAMIS_EQUAL, {{indices, false}, {right, false}}), "TT");
  const char* expected = "can only be tested for equality";
  EXPECT_MESSAGE(compare_columns(TAMIS_LESS, {{left, false}, {right, false}}), expected);
  EXPECT_MESSAGE(compare_columns(TAMIS_GREATER, {{indices, false}, {indices, false}}), expected);
  EXPECT_MESSAGE(compare_columns(TAMIS_BETWEEN, {{left, false}, {left, false}, {right, false}}),
                 expected);
}

TEST(ArrowCompare, ExtensionTypesAndNestedTypes) {
  const std::string bool8 = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
  const std::string opaque = encode_metadata({"ARROW:extension:name", "arrow.opaque"});
  Column bytes("c", cells<int8_t>({-1, 0, kNull}));
  Column booleans("b", parse_truths("TTT"));
  bytes.schema.metadata = bool8.data();
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{bytes, false}, {booleans, false}}), "FTN");
  const auto negate_bytes = [&](auto... rest) { return tamis_arrow_mask_not(bytes, rest...); };
  EXPECT_EQ(run_with_failures(negate_bytes), "FTN");
  bytes.schema.metadata = opaque.data();
  EXPECT_EQ(compare_columns(TAMIS_EQUAL, {{bytes, false}, {bytes, false}}), "TTN");
  EXPECT_MESSAGE(compare_columns(TAMIS_LESS, {{bytes, false}, {bytes, false}}), "extension type");
  Column lists("+l", {0, 1, 1}, {true, false}, booleans);
  EXPECT_EQ(compare_columns(TAMIS_IS_NOT_NULL, {{lists, false}}), "TF");
  EXPECT_MESSAGE(compare_columns(TAMIS_EQUAL, {{lists, false}, {lists, false}}),
                 "a type without children");
}

TEST(ArrowCompare, ADictionaryTooLargeForTheStack) {
  constexpr int32_t kCount = 32769;
  Cells numbers;
  for (int32_t i = 0; i < kCount; ++i) numbers.push_back(cell(kCount - 1 - i));
  Column entries("i", numbers);
  Column indices("i", numbers);
  indices.schema.dictionary = &entries.schema;
  indices.array.dictionary = &entries.array;
  Column two("i", cells<int32_t>({2}));
  EXPECT_EQ(compare_columns(TAMIS_LESS, {{indices, false}, {two, true}}),
            "TT" + std::string(kCount - 2, 'F'));
}

TEST(ArrowCompare, InvalidArguments) {
  Column one("i", cells<int32_t>({1}));
  Column two("i", cells<int32_t>({1, 2}));
  Column mask("b", parse_truths("T"));
  EXPECT_MESSAGE(compare_columns(0, {}), "comparison (0)");
  EXPECT_MESSAGE(compare_columns(TAMIS_BETWEEN, {{one, false}}), "operand_count (1) must be 3");
  EXPECT_MESSAGE(compare_columns(TAMIS_LESS, {{one, false}, {two, false}}), "right.array.length");
  EXPECT_MESSAGE(compare_columns(TAMIS_LESS, {{one, false}, {two, true}}), "must be 1");
  EXPECT_MESSAGE(compare_columns(TAMIS_LESS, {{one, false}, {{}, true}}), "right: ");
  EXPECT_MESSAGE(compare_columns(TAMIS_IS_NULL, {{two, false}}, mask), "options.mask: ");
  EXPECT_MESSAGE(compare_columns(TAMIS_IS_NULL, {{two, false}}, {}, 8), "unknown flags 0x8");
}

TEST(ArrowLogic, TruthTables) {
  Column a("b", parse_truths("TTTFFFNNN"), {.offset = 3});
  Column b("b", parse_truths("TFNTFNTFN"), {.offset = 6});
  Column short_mask("b", parse_truths("T"));
  const auto combine = [&](auto function, tamis_column right) {
    return run_with_failures([&](auto... rest) { return function(a, right, rest...); });
  };
  EXPECT_EQ(combine(tamis_arrow_mask_and, b), "TFNFFFNFN");
  EXPECT_EQ(combine(tamis_arrow_mask_or, b), "TTTTFNTNN");
  EXPECT_EQ(combine(tamis_arrow_mask_and_not, b), "FTNFFFFNN");
  EXPECT_MESSAGE(combine(tamis_arrow_mask_or, short_mask), "b.array.length (1)");
  EXPECT_MESSAGE(combine(tamis_arrow_mask_or, {}), "b: ");
}

}  // namespace
}  // namespace tamis::arrow_test
