// The constructors of tamis_groups.

#include "kernels/grouping/api.h"

namespace tamis::grouping {

extern "C" tamis_groups tamis_by_ids(tamis_type id_type, const void* ids) {
  return {TAMIS_BY_IDS, {id_type, ids, {}}, 0, {}, nullptr, 0, 0, {}};
}

extern "C" tamis_groups tamis_by_lists(tamis_type row_type, const void* rows, uint64_t row_count,
                                       tamis_type offset_type, const void* offsets,
                                       uint64_t list_count) {
  return {TAMIS_BY_LISTS, {row_type, rows, {}}, row_count, {offset_type, offsets, {}},
          nullptr,        list_count,           0,         {}};
}

extern "C" tamis_groups tamis_by_spans(tamis_type row_type, const tamis_span* spans,
                                       uint64_t list_count) {
  return {TAMIS_BY_SPANS, {row_type, nullptr, {}}, 0, {}, spans, list_count, 0, {}};
}

extern "C" tamis_groups tamis_by_runs(tamis_type offset_type, const void* offsets,
                                      uint64_t run_count) {
  return {TAMIS_BY_RUNS, {}, 0, {offset_type, offsets, {}}, nullptr, run_count, 0, {}};
}

extern "C" tamis_groups tamis_ungrouped() {
  return {TAMIS_UNGROUPED, {}, 0, {}, nullptr, 1, 0, {}};
}

}  // namespace tamis::grouping
