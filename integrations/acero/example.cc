// select shop, sum(price) from sales where price > 10 group by shop

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>
#include <arrow/api.h>
#include <arrow/compute/initialize.h>
#include <arrow/json/from_string.h>

#include <iostream>

#include "integrations/acero/tamis_acero.h"

namespace {

namespace acero = arrow::acero;
namespace compute = arrow::compute;

arrow::Status run_query() {
  ARROW_RETURN_NOT_OK(compute::Initialize());
  ARROW_RETURN_NOT_OK(tamis_acero::register_filter_node());
  ARROW_RETURN_NOT_OK(tamis_acero::register_sum_function());

  using arrow::json::ArrayFromJSONString;
  ARROW_ASSIGN_OR_RAISE(auto shops, ArrayFromJSONString(arrow::utf8(), R"(["a", "b", "a", "b"])"));
  ARROW_ASSIGN_OR_RAISE(auto prices, ArrayFromJSONString(arrow::int32(), "[20, 5, 30, 40]"));
  const auto sales = arrow::Table::Make(
      arrow::schema({{"shop", shops->type()}, {"price", prices->type()}}), {shops, prices});

  const auto condition = greater(compute::field_ref("price"), compute::literal(10));
  const compute::Aggregate sum(tamis_acero::kSumFunction, "price", "total");
  const auto plan = acero::Declaration::Sequence({
      {"table_source", acero::TableSourceNodeOptions(sales)},
      {tamis_acero::kFilterNode, acero::FilterNodeOptions(condition)},
      {"aggregate", acero::AggregateNodeOptions({sum}, {"shop"})},
  });
  ARROW_ASSIGN_OR_RAISE(const auto result, DeclarationToTable(plan));
  std::cout << result->ToString();  // a: 50, b: 40
  return arrow::Status::OK();
}

}  // namespace

int main() {
  const arrow::Status status = run_query();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
