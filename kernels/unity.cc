// Generated from kernels/registry.bzl by tools/generate.py. Do not edit.
// The library as one translation unit, which parses the headers of the intrinsics only once.
// clang-format off
#include "kernels/base/standalone.h"
#include "kernels/tamis.h"

#include "kernels/describe.cc"
#include "kernels/base/bits.cc"
#include "kernels/base/compiler.cc"
#include "kernels/base/error.cc"
#include "kernels/cpu/detect.cc"
#include "kernels/cpu/dispatch.cc"
#include "kernels/cpu/features.cc"
#include "kernels/count/count.cc"
#include "kernels/count/portable.cc"
#include "kernels/compress/avx2.cc"
#include "kernels/compress/avx2_pext.cc"
#include "kernels/compress/avx512.cc"
#include "kernels/compress/avx512_vbmi2.cc"
#include "kernels/compress/compress.cc"
#include "kernels/compress/listed_rows.cc"
#include "kernels/compress/neon.cc"
#include "kernels/compress/portable.cc"
#include "kernels/compress/sse4.cc"
#include "kernels/compress/strings.cc"
#include "kernels/compress/sve.cc"
#include "kernels/compress/sve2_bitperm.cc"
#include "kernels/grouped_sum/avx2.cc"
#include "kernels/grouped_sum/avx512.cc"
#include "kernels/grouped_sum/entries.cc"
#include "kernels/grouped_sum/exact.cc"
#include "kernels/grouped_sum/finish.cc"
#include "kernels/grouped_sum/ids.cc"
#include "kernels/grouped_sum/lists.cc"
#include "kernels/grouped_sum/long_lists.cc"
#include "kernels/grouped_sum/merge.cc"
#include "kernels/grouped_sum/neon.cc"
#include "kernels/grouped_sum/portable.cc"
#include "kernels/grouped_sum/scatter.cc"
#include "kernels/grouped_sum/short_lists.cc"
#include "kernels/grouped_sum/state.cc"
#include "kernels/grouped_sum/sve.cc"
#include "kernels/grouped_sum/update.cc"
#include "kernels/arrow/error_context.cc"
#include "kernels/arrow/filter.cc"
#include "kernels/arrow/filter_lists.cc"
#include "kernels/arrow/filter_offsets.cc"
#include "kernels/arrow/filter_views.cc"
#include "kernels/arrow/format.cc"
#include "kernels/arrow/grouped_sum.cc"
#include "kernels/arrow/metadata.cc"
#include "kernels/arrow/options.cc"
#include "kernels/arrow/output.cc"
#include "kernels/arrow/selection.cc"
#include "kernels/arrow/sharing.cc"
#include "kernels/arrow/true_count.cc"
#include "kernels/arrow/validation.cc"

#undef TAMIS_ISA
#undef TAMIS_COUNT_BYTES_INL_H
#undef TAMIS_COUNT_CARRY_SAVE_INL_H
#undef TAMIS_COUNT_FUNCTIONS_INL_H
#undef TAMIS_COUNT_RANGES_INL_H
#undef TAMIS_COUNT_SEGMENTS_INL_H

#include "kernels/count/avx2.cc"

#undef TAMIS_ISA
#undef TAMIS_COUNT_BYTES_INL_H
#undef TAMIS_COUNT_CARRY_SAVE_INL_H
#undef TAMIS_COUNT_FUNCTIONS_INL_H
#undef TAMIS_COUNT_RANGES_INL_H
#undef TAMIS_COUNT_SEGMENTS_INL_H

#include "kernels/count/avx512.cc"

#undef TAMIS_ISA
#undef TAMIS_COUNT_BYTES_INL_H
#undef TAMIS_COUNT_CARRY_SAVE_INL_H
#undef TAMIS_COUNT_FUNCTIONS_INL_H
#undef TAMIS_COUNT_RANGES_INL_H
#undef TAMIS_COUNT_SEGMENTS_INL_H

#include "kernels/count/avx512_vpopcntdq.cc"

#undef TAMIS_ISA
#undef TAMIS_COUNT_BYTES_INL_H
#undef TAMIS_COUNT_CARRY_SAVE_INL_H
#undef TAMIS_COUNT_FUNCTIONS_INL_H
#undef TAMIS_COUNT_RANGES_INL_H
#undef TAMIS_COUNT_SEGMENTS_INL_H

#include "kernels/count/neon.cc"

#undef TAMIS_ISA
#undef TAMIS_COUNT_BYTES_INL_H
#undef TAMIS_COUNT_CARRY_SAVE_INL_H
#undef TAMIS_COUNT_FUNCTIONS_INL_H
#undef TAMIS_COUNT_RANGES_INL_H
#undef TAMIS_COUNT_SEGMENTS_INL_H

#include "kernels/count/sse4.cc"

#undef TAMIS_ISA
#undef TAMIS_COUNT_BYTES_INL_H
#undef TAMIS_COUNT_CARRY_SAVE_INL_H
#undef TAMIS_COUNT_FUNCTIONS_INL_H
#undef TAMIS_COUNT_RANGES_INL_H
#undef TAMIS_COUNT_SEGMENTS_INL_H

#include "kernels/count/sve.cc"
