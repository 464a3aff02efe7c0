// integrations/acero gives the results of Acero's own filter and sum.

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>
#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/util/thread_pool.h>
#include <gtest/gtest.h>

#include <random>

#include "integrations/acero/tamis_acero.h"

namespace {

namespace acero = arrow::acero;
namespace compute = arrow::compute;
using compute::field_ref;
using compute::literal;
using TablePtr = std::shared_ptr<arrow::Table>;

// From 0 to limit - 1, with a tenth of them null.
arrow::Datum generate_column(int64_t limit, const std::shared_ptr<arrow::DataType>& type) {
  std::mt19937_64 random(limit);
  arrow::Int16Builder builder;
  for (int row = 0; row < 50'000; ++row) {
    const auto value = static_cast<int16_t>(random() % limit);
    EXPECT_TRUE((random() % 10 == 0 ? builder.AppendNull() : builder.Append(value)).ok());
  }
  return compute::Cast(builder.Finish().ValueOrDie(), type).ValueOrDie();
}

TablePtr generate_sales(const std::shared_ptr<arrow::DataType>& type, int64_t shop_count) {
  const arrow::ArrayVector columns = {
      generate_column(shop_count, arrow::utf8()).make_array()->Slice(3),
      generate_column(100, type).make_array()->Slice(3),
      generate_column(7, arrow::int8()).make_array()->Slice(3)};
  return arrow::Table::Make(
      arrow::schema({{"shop", arrow::utf8()}, {"price", type}, {"day", arrow::int8()}}), columns);
}

struct Query {
  TablePtr table;
  compute::Expression condition = greater(field_ref("day"), literal(2));
  compute::Expression summand = field_ref("price");
  bool use_threads = false;

  arrow::Result<TablePtr> run_plan(const char* filter, const char* sum) const {
    const compute::Ordering by_shop({compute::SortKey("shop")});
    const auto plan = acero::Declaration::Sequence({
        {"table_source", acero::TableSourceNodeOptions(table, 1000)},
        {filter, acero::FilterNodeOptions(condition)},
        {"project", acero::ProjectNodeOptions({field_ref("shop"), summand}, {"shop", "summand"})},
        {"aggregate", acero::AggregateNodeOptions({{sum, "summand", "total"}}, {"shop"})},
        {"order_by", acero::OrderByNodeOptions(by_shop)},
    });
    return DeclarationToTable(plan, use_threads);
  }

  arrow::Result<TablePtr> run_with_tamis() const {
    return run_plan(tamis_acero::kFilterNode, tamis_acero::kSumFunction);
  }

  bool matches_acero() const {
    return run_with_tamis().ValueOrDie()->Equals(*run_plan("filter", "hash_sum").ValueOrDie());
  }
};

class Acero : public testing::Test {
 public:
  static void SetUpTestSuite() {
    ASSERT_TRUE(compute::Initialize().ok());
    ASSERT_TRUE(arrow::SetCpuThreadPoolCapacity(4).ok());
    ASSERT_TRUE(tamis_acero::register_filter_node().ok());
    ASSERT_TRUE(tamis_acero::register_sum_function().ok());
  }
};

TEST_F(Acero, MatchesAceroOnEveryTypeWithAndWithoutThreads) {
  arrow::DataTypeVector types = arrow::NumericTypes();
  types.push_back(arrow::decimal128(12, 2));
  for (const auto& type : types) {
    for (const int64_t shop_count : {3, 20'000}) {
      for (const bool use_threads : {false, true}) {
        EXPECT_TRUE((Query{.table = generate_sales(type, shop_count), .use_threads = use_threads}
                         .matches_acero()))
            << *type << ", " << shop_count << " shops, threads: " << use_threads;
      }
    }
  }
}

TEST_F(Acero, MatchesAceroOnConstantsAndOnNoRows) {
  const TablePtr table = generate_sales(arrow::int32(), 5);
  EXPECT_TRUE((Query{.table = table, .summand = literal(7)}.matches_acero()));
  EXPECT_TRUE((Query{.table = table, .condition = literal(true)}.matches_acero()));
  EXPECT_TRUE((Query{.table = table, .condition = literal(false)}.matches_acero()));
  EXPECT_TRUE(
      (Query{.table = table, .condition = less(field_ref("day"), literal(0))}.matches_acero()));
  EXPECT_TRUE(Query{.table = table->Slice(0, 0)}.matches_acero());
}

TEST_F(Acero, RejectsOverflowAndInvalidTypes) {
  const TablePtr table = generate_sales(arrow::int32(), 5);
  const auto get_message = [](const Query& query) {
    return query.run_with_tamis().status().message();
  };
  EXPECT_TRUE(get_message({.table = table, .summand = literal(INT64_MAX)}).starts_with("tamis: "));
  EXPECT_EQ(
      get_message({.table = table, .summand = field_ref("shop")}),
      "the summand type must be an integer, a float or a decimal of at most 128 bits, got string");
  EXPECT_TRUE(get_message({.table = table, .condition = field_ref("day")})
                  .ends_with("must be boolean, got int8"));
}

}  // namespace
