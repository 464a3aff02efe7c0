// Against Arrow C++: it validates every input and output, and its own kernels give the answers.

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>
#include <arrow/api.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/api.h>
#include <arrow/json/from_string.h>
#include <gtest/gtest.h>

#include "tests/arrow/aggregate_comparison.h"
#include "tests/arrow/arrow_cpp.h"
#include "tests/arrow/reading.h"
#include "tests/arrow/tree.h"

namespace tamis::arrow_test {
namespace {

ArrayPtr validate_array(const ArrayPtr& array) {
  require_ok(array->ValidateFull());
  return array;
}

ArrayPtr import(tamis_column column) { return validate_array(import_column(column)); }

ArrayPtr parse(const std::shared_ptr<arrow::DataType>& type, const char* json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

class ArrowCpp : public testing::Test {
 protected:
  void SetUp() override {
    static const arrow::Status status = arrow::compute::Initialize();
    ASSERT_TRUE(status.ok());
  }
};

TEST_F(ArrowCpp, FiltersRandomColumnsAlike) {
  constexpr int kSeeds = 10000;
  const auto nans_equal = arrow::EqualOptions().nans_equal(true);
  int by_kernel = 0;
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    InputSource source(seed);
    const uint64_t length = random_row_count(source);
    const TreePtr value_tree = random_tree(source, length, {.is_unusual = false});
    const TreePtr mask_tree = random_booleans(source, length, {.is_unusual = false});
    const auto skipped = static_cast<int64_t>(source.generate_index(length / 4 + 1));
    const ArrayPtr values = import(*value_tree)->Slice(skipped);
    const auto mask =
        std::static_pointer_cast<arrow::BooleanArray>(import(*mask_tree)->Slice(skipped));
    const ArrayPtr ours =
        validate_array(filter_array(*values, *mask, seed % 2 == 0 ? 0 : TAMIS_FILTER_HAND_OVER));

    ASSERT_TRUE(ours->type()->Equals(*values->type(), /*check_metadata=*/true));
    ASSERT_EQ(ours->length(), mask->true_count());
    for (int64_t row = 0, kept = 0; row < mask->length(); ++row) {
      if ((*mask)[row] != true) continue;
      ASSERT_TRUE(values->RangeEquals(*ours, row, row + 1, kept++, nans_equal)) << *ours->type();
    }
    // Arrow C++ cannot filter every type.
    const arrow::Result<arrow::Datum> theirs = arrow::compute::Filter(values, mask);
    if (theirs.status().IsNotImplemented()) continue;
    ASSERT_EQ(row_texts(Exported(*ours)), row_texts(Exported(*theirs.ValueOrDie().make_array())))
        << *ours->type();
    ++by_kernel;
  }
  EXPECT_GT(by_kernel, kSeeds / 2);
}

TEST_F(ArrowCpp, TakesARecordBatchAndKeepsItsMetadata) {
  const auto metadata = arrow::key_value_metadata({"origin"}, {"a test"});
  const auto schema =
      arrow::schema({arrow::field("price", arrow::decimal256(50, 2), false, metadata),
                     arrow::field("at", arrow::timestamp(arrow::TimeUnit::MILLI, "Europe/Paris")),
                     arrow::field("shop", arrow::dictionary(arrow::int8(), arrow::utf8(), true))},
                    metadata);
  const auto batch = arrow::RecordBatch::Make(
                         schema, 4,
                         {parse(schema->field(0)->type(), R"(["1.00", "2.50", "-3.00", "4.00"])"),
                          parse(schema->field(1)->type(), "[1, null, 3, 4]"),
                          parse(schema->field(2)->type(), R"(["a", "b", null, "a"])")})
                         ->Slice(1);
  const ArrayPtr mask = parse(arrow::boolean(), "[true, null, true]");
  Exported in;
  Exported out;
  ASSERT_TRUE(arrow::ExportRecordBatch(*batch, &in.array, &in.schema).ok());
  ASSERT_EQ(tamis_arrow_filter(in, Exported(*mask), nullptr, out, nullptr), TAMIS_OK);
  const auto ours = arrow::ImportRecordBatch(&out.array, &out.schema).ValueOrDie();
  ASSERT_TRUE(ours->ValidateFull().ok());
  EXPECT_TRUE(ours->schema()->Equals(*schema, /*check_metadata=*/true));
  EXPECT_TRUE(ours->Equals(*arrow::compute::Filter(batch, mask).ValueOrDie().record_batch()));
}

// By the order of the ids, of which each occurs.
ArrayPtr hash_sum(const ArrayPtr& values, const ArrayPtr& ids) {
  namespace acero = arrow::acero;
  const auto table = arrow::Table::Make(
      arrow::schema({arrow::field("value", values->type()), arrow::field("id", ids->type())}),
      {values, ids});
  const auto plan = acero::Declaration::Sequence(
      {{"table_source", acero::TableSourceNodeOptions(table)},
       {"aggregate", acero::AggregateNodeOptions({{"hash_sum", "value", "sum"}}, {"id"})},
       {"order_by",
        acero::OrderByNodeOptions(arrow::compute::Ordering({arrow::compute::SortKey("id")}))}});
  return acero::DeclarationToTable(plan, false).ValueOrDie()->GetColumnByName("sum")->chunk(0);
}

TEST_F(ArrowCpp, SumsEveryTypeAlike) {
  const ArrayPtr ids = parse(arrow::uint16(), "[9, 0, 2, 1, 0, 2, 2]")->Slice(1);
  const ArrayPtr numbers = parse(arrow::int8(), "[9, 100, 3, null, 101, null, 5]");
  arrow::DataTypeVector types = arrow::NumericTypes();
  types.insert(types.end(),
               {arrow::decimal32(9, 2), arrow::decimal64(18, 3), arrow::decimal128(30, 4)});
  for (const auto& type : types) {
    SCOPED_TRACE(type->ToString());
    const bool is_decimal = arrow::is_decimal(type->id());
    const auto wide_type =
        is_decimal ? arrow::decimal128(38, static_cast<arrow::DecimalType&>(*type).scale()) : type;
    const ArrayPtr wide = arrow::compute::Cast(*numbers, wide_type).ValueOrDie();
    const ArrayPtr values = arrow::compute::Cast(*wide, type).ValueOrDie()->Slice(1);
    Exported out;
    ASSERT_EQ(tamis_arrow_grouped_sum(Exported(*values), Exported(*ids), 3, nullptr, out, nullptr),
              TAMIS_OK);
    EXPECT_EQ(import(out)->Diff(*hash_sum(wide->Slice(1), ids)), "");
  }
}

TEST_F(ArrowCpp, AggregatesRandomColumnsAlike) {
  std::multiset<std::string> compared_names;
  for (int seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    InputSource source(seed);
    const TreePtr tree = random_tree(source, random_row_count(source), {.is_unusual = false});
    harness::Random random = source.make_random();
    EXPECT_NO_THROW(compared_names.merge(compare_aggregates(import(*tree), random)));
  }
  for (const char* name : {"sum", "mean", "min", "max", "count"})
    EXPECT_GT(compared_names.count(name), 50) << name;
}

TEST_F(ArrowCpp, ImportsSumsWithTheirCounts) {
  Exported mask(*parse(arrow::boolean(), "[true, true, null, true, true]"));
  const tamis_options options = {sizeof options, TAMIS_SUM_COUNTS, {}, mask};
  Exported out;
  ASSERT_EQ(tamis_arrow_grouped_sum(Exported(*parse(arrow::float32(), "[1.5, null, 8, 2, 4]")),
                                    Exported(*parse(arrow::int8(), "[0, 1, 0, 0, 2]")), 3, &options,
                                    out, nullptr),
            TAMIS_OK);
  const auto pair = arrow::struct_(
      {arrow::field("sum", arrow::float64()), arrow::field("count", arrow::int64(), false)});
  EXPECT_EQ(import(out)->Diff(*parse(pair, "[[3.5, 2], [null, 0], [4, 1]]")), "");
}

}  // namespace
}  // namespace tamis::arrow_test
