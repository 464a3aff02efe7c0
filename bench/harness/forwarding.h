// In the timer of //bench:compare, each tamis_* function jumps to the build that is active. Both
// builds are shared libraries, so cases call them the same way, on the same memory.
#pragma once

#ifdef __x86_64__
#define BENCH_JUMP(address) "jmp *" address "(%rip)"
#else
#define BENCH_JUMP(address) "adrp x16, " address "\n ldr x16, [x16, :lo12:" address "]\n br x16"
#endif

// A jump leaves all arguments in their registers, so one definition serves every signature.
#define BENCH_FORWARD(function)                                                    \
  void* function##_address;                                                        \
  const bench::ForwardedFunction function##_entry(#function, &function##_address); \
  asm(".text\n .p2align 4\n .globl " #function "\n" #function                      \
      ": " BENCH_JUMP(#function "_address"));

namespace bench {

struct ForwardedFunction {
  ForwardedFunction(const char* name, void** address) noexcept;
};

}  // namespace bench
