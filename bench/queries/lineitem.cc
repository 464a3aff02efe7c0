#include "bench/queries/lineitem.h"

#include <arrow/compute/api_aggregate.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <strings.h>

#include <algorithm>

namespace bench {
namespace {

using arrow::Datum;
using arrow::Result;
using arrow::Status;
using arrow::compute::Cast;

Status reject_type(const Datum& column, const char* expected) {
  return Status::TypeError("expected ", expected, ", got ", *column.type());
}

Result<Datum> convert_strings(const Datum& column) {
  const arrow::Type::type id = column.type()->id();
  const bool is_text = arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id) ||
                       id == arrow::Type::FIXED_SIZE_BINARY || id == arrow::Type::DICTIONARY;
  if (!is_text) return reject_type(column, "strings");
  return Cast(column, arrow::utf8());
}

Result<Datum> convert_dates(const Datum& column) {
  const arrow::Type::type id = column.type()->id();
  if (id != arrow::Type::DATE32 && id != arrow::Type::DATE64 && id != arrow::Type::TIMESTAMP) {
    return reject_type(column, "dates or timestamps");
  }
  return Cast(column, arrow::date32());
}

constexpr int32_t kMaxDigits = arrow::Decimal128Type::kMaxPrecision;
constexpr int32_t kTpchScale = 2;

// Arrow rejects a product whose factors are declared with more than 38 digits in all, whatever
// their values. So this takes the fewest digits that lose nothing, from TPC-H's scale up.
Result<Datum> convert_decimals(const Datum& column) {
  const arrow::Type::type id = column.type()->id();
  if (!arrow::is_decimal(id) && !arrow::is_integer(id)) {
    return reject_type(column, "decimals or integers");
  }
  int32_t scale = kTpchScale;
  Result<Datum> wide = Cast(column, arrow::decimal128(kMaxDigits, scale));
  while (!wide.ok() && scale < kMaxDigits) {
    wide = Cast(column, arrow::decimal128(kMaxDigits, ++scale));
  }
  ARROW_RETURN_NOT_OK(wide);

  ARROW_ASSIGN_OR_RAISE(const Datum range, arrow::compute::MinMax(*wide));
  int32_t precision = scale;
  for (const auto& bound : range.scalar_as<arrow::StructScalar>().value) {
    const arrow::Decimal128 value = static_cast<const arrow::Decimal128Scalar&>(*bound).value;
    while (!value.FitsInPrecision(precision)) ++precision;
  }
  return Cast(*wide, arrow::decimal128(precision, scale));
}

struct ColumnReader {
  const char* name;
  Result<Datum> (*convert)(const Datum&);
};

constexpr ColumnReader kColumns[] = {
    {"l_returnflag", convert_strings},     {"l_linestatus", convert_strings},
    {"l_shipdate", convert_dates},         {"l_quantity", convert_decimals},
    {"l_extendedprice", convert_decimals}, {"l_discount", convert_decimals},
    {"l_tax", convert_decimals},
};

Result<Datum> read_column(parquet::arrow::FileReader& reader, const ColumnReader& column) {
  std::shared_ptr<arrow::Schema> schema;
  ARROW_RETURN_NOT_OK(reader.GetSchema(&schema));
  const arrow::FieldVector& fields = schema->fields();
  const auto field = std::ranges::find_if(fields, [&](const auto& candidate) {
    return strcasecmp(candidate->name().c_str(), column.name) == 0;
  });
  if (field == fields.end()) return Status::KeyError("not in the file");
  std::shared_ptr<arrow::ChunkedArray> stored;
  ARROW_RETURN_NOT_OK(reader.ReadColumn(static_cast<int>(field - fields.begin()), &stored));
  return column.convert(stored);
}

Result<std::shared_ptr<arrow::Table>> read_columns(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        parquet::arrow::OpenFile(file, arrow::default_memory_pool()));
  arrow::FieldVector fields;
  arrow::ChunkedArrayVector columns;
  for (const ColumnReader& column : kColumns) {
    const Result<Datum> values = read_column(*reader, column);
    if (!values.ok()) {
      return values.status().WithMessage("column ", column.name, ": ", values.status().message());
    }
    fields.push_back(arrow::field(column.name, values->type()));
    columns.push_back(values->chunked_array());
  }
  return arrow::Table::Make(arrow::schema(fields), columns);
}

}  // namespace

Result<std::shared_ptr<arrow::Table>> read_lineitem(const std::string& path) {
  const auto table = read_columns(path);
  if (table.ok()) return table;
  return table.status().WithMessage(path, ": ", table.status().message());
}

}  // namespace bench
