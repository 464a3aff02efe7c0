// The instructions that QEMU 7.2 and Bochs 2.7 get wrong, each in its smallest case. Look here
// before blaming a kernel that fails only under emulation. A probe may fail only on a CPU whose
// TAMIS_TEST_FAULTS names it, and the nearest sound form must be right everywhere.
#include <gtest/gtest.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_sve.h>
#endif

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

namespace {

using Probe = bool (*)();

sigjmp_buf after_signal;

bool passes(Probe probe) {
  const auto handler = std::signal(SIGSEGV, [](int) { siglongjmp(after_signal, 1); });
  volatile bool is_right = false;
  if (sigsetjmp(after_signal, 1) == 0) is_right = probe();
  std::signal(SIGSEGV, handler);
  return is_right;
}

void check(const char* fault, Probe faulty_form, Probe sound_form) {
  EXPECT_TRUE(passes(sound_form));
  const bool is_present = !passes(faulty_form);
  std::printf("emulator fault %s: %s\n", fault, is_present ? "present" : "absent");
  const char* known = std::getenv("TAMIS_TEST_FAULTS");
  if (known == nullptr || std::strstr(known, fault) == nullptr) EXPECT_FALSE(is_present);
}

#ifdef __x86_64__
// The last bytes before an unreadable page.
const uint8_t* last_bytes(size_t count) {
  constexpr size_t kPage = 4096;
  void* pages = mmap(nullptr, 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_EQ(mprotect(pages, kPage, PROT_READ), 0);
  return static_cast<uint8_t*>(pages) + kPage - count;
}

template <class Lane, size_t kLanes>
std::array<Lane, kLanes> counting_from_one() {
  std::array<Lane, kLanes> lanes{};
  std::iota(lanes.begin(), lanes.end(), 1);
  return lanes;
}

// Assembly, since these faults are in choices that intrinsics leave to the compiler.

template <int kIndexRegister>
[[gnu::target("avx2")]] bool gather_is_right() {
  const auto table = counting_from_one<uint64_t, 4>();
  const std::array<uint64_t, 4> indexes = {3, 2, 1, 0};
  std::array<uint64_t, 4> out{};
  asm("vmovdqu %[indexes], %%ymm%c[index_register]\n"
      "vpcmpeqq %%ymm1, %%ymm1, %%ymm1\n"
      "vpgatherqq %%ymm1, (%[table], %%ymm%c[index_register], 8), %%ymm0\n"
      "vmovdqu %%ymm0, %[out]"
      : [out] "=m"(out)
      : [indexes] "m"(indexes), [table] "r"(table.data()), [index_register] "i"(kIndexRegister)
      : "xmm0", "xmm1", "xmm3", "xmm4", "memory");
  return out == std::array<uint64_t, 4>{4, 3, 2, 1};
}

TEST(EmulatorFaults, GatherWithItsIndexInYmm4) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "no AVX2";
  check("gather_ymm4", gather_is_right<4>, gather_is_right<3>);
}

template <int kIndexRegister>
[[gnu::target("avx512f")]] bool wide_gather_is_right() {
  const auto table = counting_from_one<uint64_t, 8>();
  const std::array<uint64_t, 8> indexes = {7, 6, 5, 4, 3, 2, 1, 0};
  std::array<uint64_t, 8> out{};
  asm("vmovdqu64 %[indexes], %%zmm%c[index_register]\n"
      "kxnorw %%k1, %%k1, %%k1\n"
      "vpgatherqq (%[table], %%zmm%c[index_register], 8), %%zmm0%{%%k1%}\n"
      "vmovdqu64 %%zmm0, %[out]"
      : [out] "=m"(out)
      : [indexes] "m"(indexes), [table] "r"(table.data()), [index_register] "i"(kIndexRegister)
      : "xmm0", "xmm3", "xmm4", "k1", "memory");
  return out == std::array<uint64_t, 8>{8, 7, 6, 5, 4, 3, 2, 1};
}

TEST(EmulatorFaults, GatherWithItsIndexInZmm4) {
  if (!__builtin_cpu_supports("avx512f")) GTEST_SKIP() << "no AVX-512";
  check("gather_zmm4", wide_gather_is_right<4>, wide_gather_is_right<3>);
}

template <size_t kReadable>
[[gnu::target("avx2")]] bool loads_one_lane() {
  const std::array<int64_t, 4> mask = {-1, 0, 0, 0};
  asm volatile("vmovdqu %0, %%ymm0\nvpmaskmovq (%1), %%ymm0, %%ymm0"
               :
               : "m"(mask), "r"(last_bytes(kReadable))
               : "xmm0", "memory");
  return true;
}

TEST(EmulatorFaults, MaskedLoadBeforeAnUnreadablePage) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "no AVX2";
  check("masked_load", loads_one_lane<8>, loads_one_lane<32>);
}

template <bool kAtOnce>
[[gnu::target("avx512vl")]] bool widens_one_lane() {
  const __mmask8 mask = 1;
  const uint8_t* lane = last_bytes(4);
  if constexpr (kAtOnce) {  // NOLINT(bugprone-branch-clone): the assembly differs.
    asm volatile("vpmovzxdq (%0), %%zmm0%{%1%}%{z%}" : : "r"(lane), "Yk"(mask) : "xmm0", "memory");
  } else {
    asm volatile("vmovdqu32 (%0), %%ymm0%{%1%}%{z%}\nvpmovzxdq %%ymm0, %%zmm0"
                 :
                 : "r"(lane), "Yk"(mask)
                 : "xmm0", "memory");
  }
  return true;
}

TEST(EmulatorFaults, MaskedWideningBeforeAnUnreadablePage) {
  if (!__builtin_cpu_supports("avx512vl")) GTEST_SKIP() << "no AVX-512";
  check("masked_widening", widens_one_lane<true>, widens_one_lane<false>);
}

template <bool kFromMemory>
[[gnu::target("avx512bw,avx512vbmi2")]] bool expand_is_right() {
  const auto rows = counting_from_one<uint8_t, 64>();
  const __mmask64 mask = 0b1010'0100;
  __m512i lanes = _mm512_loadu_si512(rows.data());
  if constexpr (kFromMemory) {
    asm("vpexpandb %1, %0%{%2%}%{z%}" : "=v"(lanes) : "m"(rows), "Yk"(mask));
  } else {
    asm("vpexpandb %0, %0%{%1%}%{z%}" : "+v"(lanes) : "Yk"(mask));
  }
  std::array<uint8_t, 64> out{};
  _mm512_storeu_si512(out.data(), lanes);
  return out == std::array<uint8_t, 64>{0, 0, 1, 0, 0, 2, 0, 3};
}

TEST(EmulatorFaults, ExpandBytesFromMemory) {
  if (!__builtin_cpu_supports("avx512vbmi2")) GTEST_SKIP() << "no VBMI2";
  check("expand_from_memory", expand_is_right<true>, expand_is_right<false>);
}

template <bool kInPlace>
[[gnu::target("avx512bw,avx512vbmi2")]] bool compress_keeps_all_bytes() {
  const auto rows = counting_from_one<uint8_t, 64>();
  const __mmask64 mask = UINT64_MAX;
  __m512i lanes = _mm512_loadu_si512(rows.data());
  if constexpr (kInPlace) {
    asm("vpcompressb %0, %0%{%1%}" : "+v"(lanes) : "Yk"(mask));
  } else {
    asm("vpcompressb %1, %0%{%2%}%{z%}" : "=&v"(lanes) : "v"(lanes), "Yk"(mask));
  }
  std::array<uint8_t, 64> out{};
  _mm512_storeu_si512(out.data(), lanes);
  return out == rows;
}

TEST(EmulatorFaults, CompressBytesUnderAFullMask) {
  if (!__builtin_cpu_supports("avx512vbmi2")) GTEST_SKIP() << "no VBMI2";
  check("compress_full_mask", compress_keeps_all_bytes<false>, compress_keeps_all_bytes<true>);
}
#else
// The even lanes of two full predicates are a full predicate.
template <bool kAsPredicates>
[[gnu::target("+sve")]] bool unzip_keeps_all_lanes() {
  svbool_t lanes = svptrue_b8();
  asm("" : "+Upl"(lanes));
  if constexpr (kAsPredicates) {
    lanes = svuzp1_b8(lanes, lanes);
  } else {
    const svuint8_t bytes = svdup_u8_z(lanes, 1);
    lanes = svcmpne(svptrue_b8(), svuzp1(bytes, bytes), 0);
  }
  return svcntp_b8(svptrue_b8(), lanes) == svcntb();
}

TEST(EmulatorFaults, UnzipPredicates) {
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) GTEST_SKIP() << "no SVE";
  check("unzip_predicates", unzip_keeps_all_lanes<true>, unzip_keeps_all_lanes<false>);
}
#endif

}  // namespace
