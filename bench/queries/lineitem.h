#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <string>

namespace bench {

// Reads the seven columns of Q1 from a Parquet file. However the file spells and stores them, they
// are returned under TPC-H's lower-case names, as strings, date32 and decimal128.
arrow::Result<std::shared_ptr<arrow::Table>> read_lineitem(const std::string& path);

}  // namespace bench
