#pragma once

#include <arrow/status.h>

#include "kernels/tamis.h"

namespace tamis_acero {

inline arrow::Status convert_status(tamis_status status, const tamis_error& error) {
  switch (status) {
    case TAMIS_OK:
      return arrow::Status::OK();
    case TAMIS_UNSUPPORTED:
      return arrow::Status::NotImplemented("tamis: ", error.message);
    case TAMIS_NO_MEMORY:
      return arrow::Status::OutOfMemory("tamis: ", error.message);
    default:
      return arrow::Status::Invalid("tamis: ", error.message);
  }
}

}  // namespace tamis_acero
