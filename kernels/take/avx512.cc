#define TAMIS_ISA avx512

#include "kernels/take/variants.h"

#ifdef TAMIS_X86
#include "kernels/take/indices-inl.h"

namespace tamis::take {
// The gathers are bound by scalar loads, which wider vectors do not reduce.
constinit const FunctionTable kAvx512{avx512::is_in_range,
                                      cpu::delegate_to<kAvx2, &FunctionTable::load_indices>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::add_to_rows>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::find_runs>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::map_locations>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::map_addresses>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::gather_mapped_bits>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::gather_values>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::gather_bits>,
                                      cpu::delegate_to<kAvx2, &FunctionTable::copy_ranges>};
}  // namespace tamis::take
#endif
