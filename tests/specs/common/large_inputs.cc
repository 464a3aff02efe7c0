#include "tests/specs/common/large_inputs.h"

namespace tamis::specs {

using harness::InputSource;
using harness::Integers;

LargeMask::LargeMask() {
  bits_[(uint64_t{1} << 31) / 8] = 0b01;
  bits_[(uint64_t{1} << 32) / 8] = 0b10;
}

void for_each_large_offsets(
    const std::function<void(InputSource&, const Integers&, uint64_t)>& check) {
  for (const tamis_type type : {TAMIS_UINT32, TAMIS_INT64}) {
    const uint64_t first_offset = (uint64_t{1} << (type == TAMIS_UINT32 ? 31 : 32)) - 104;
    InputSource source(first_offset);
    const Integers offsets(source, type, 65);
    for (uint64_t i = 0; i <= 64; ++i) offsets.set(i, first_offset + 3 * i);
    check(source, offsets, first_offset);
  }
}

}  // namespace tamis::specs
