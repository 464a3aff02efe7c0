#define TAMIS_ISA sve

#include "kernels/count/variants.h"

#ifdef TAMIS_SVE
#include "kernels/count/ranges-inl.h"
#include "kernels/count/sources.h"

TAMIS_BEGIN_ISA(count)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

TAMIS_INLINE svuint8_t load_source(svbool_t active, AlignedBits source, uint64_t offset) {
  return load_bits(active, source, offset);
}

template <ByteSource First, ByteSource Second>
TAMIS_INLINE svuint8_t load_source(svbool_t active, AndSource<First, Second> source,
                                   uint64_t offset) {
  return svand_u8_z(active, load_bits(active, source.a, offset),
                    load_bits(active, source.b, offset));
}

template <ByteSource Source>
TAMIS_INLINE svuint8_t load_source(svbool_t active, StoringSource<Source> storing,
                                   uint64_t offset) {
  const svuint8_t bits = load_source(active, storing.source, offset);
  svst1_u8(active, storing.out + offset, bits);
  return bits;
}

template <ByteSource Source>
TAMIS_INLINE svuint64_t add_vector(svuint64_t counts, svbool_t active, Source source,
                                   uint64_t offset) {
  const svbool_t all = svptrue_b64();
  const svuint64_t words = svreinterpret_u64(load_source(active, source, offset));
  return svadd_u64_x(all, counts, svcnt_u64_x(all, words));
}

struct Counter {
  template <ByteSource Source>
  static uint64_t count_bytes(Source source, uint64_t size) {
    const svbool_t all = svptrue_b8();
    const uint64_t vector_bytes = svcntb();
    svuint64_t first = svdup_u64(0);
    svuint64_t second = first;
    svuint64_t third = first;
    svuint64_t fourth = first;
    uint64_t offset = 0;
    for (; offset + 4 * vector_bytes <= size; offset += 4 * vector_bytes) {
      first = add_vector(first, all, source, offset);
      second = add_vector(second, all, source, offset + vector_bytes);
      third = add_vector(third, all, source, offset + 2 * vector_bytes);
      fourth = add_vector(fourth, all, source, offset + 3 * vector_bytes);
    }
    first = svadd_u64_x(all, svadd_u64_x(all, first, second), svadd_u64_x(all, third, fourth));
    for (; offset < size; offset += vector_bytes)
      first = add_vector(first, svwhilelt_b8(offset, size), source, offset);
    return svaddv_u64(all, first);
  }
};

TAMIS_END_TARGET
TAMIS_END_ISA

namespace tamis::count {
constinit const FunctionTable kSve{sve::count_bits<sve::Counter>, sve::count_and<sve::Counter>,
                                   sve::store_and<sve::Counter>,
                                   cpu::delegate_to<kNeon, &FunctionTable::has_mismatch>,
                                   cpu::delegate_to<kNeon, &FunctionTable::count_segments>};
}  // namespace tamis::count
#endif
