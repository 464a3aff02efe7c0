"""The emulated CPUs, and what a test on each must find."""

_SSE4 = ["portable", "sse4"]
_AVX2 = _SSE4 + ["avx2", "avx2_pext"]
_AVX512 = _AVX2 + ["avx512"]
_NEON = ["portable", "neon"]
_SVE = _NEON + ["sve"]
_SVE2 = _SVE + ["sve2_bitperm"]

# The variants that each class of tests/harness/cpu_class.cc must be able to run. The variant that
# dispatch must select on a class is in each kernel's spec.
_VARIANTS = {
    "baseline": ["portable"],
    "nehalem": _SSE4,
    "zen2": _AVX2,
    "haswell": _AVX2,
    "skylake_x": _AVX512,
    "icelake": _AVX512 + ["avx512_vbmi2", "avx512_vpopcntdq"],
    "neoverse_n1": _NEON,
    "a64fx": _SVE,
    "neoverse_v2": _SVE2,
    "wide_sve2": _SVE2,
}

def _make_env(cpu_class):
    return {"TAMIS_TEST_CPU_CLASS": cpu_class, "TAMIS_TEST_VARIANTS": " ".join(_VARIANTS[cpu_class])}

def _make_x86_cpu(model, cpu_class):
    # No warning for each system feature that QEMU leaves out.
    return struct(arch = "x86_64", model = model + ",check=off", env = _make_env(cpu_class), long = False)

def _make_arm_cpu(model, cpu_class, sve_bits = None, long = False):
    env = _make_env(cpu_class)
    if sve_bits:
        env["TAMIS_TEST_SVE_BITS"] = str(sve_bits)
        model += ",sve-default-vector-length=%d" % (sve_bits // 8)
    return struct(arch = "aarch64", model = model, env = env, long = long)

# Under QEMU, by the suffix of a test's name.
CPUS = {
    "qemu64": _make_x86_cpu("qemu64", "baseline"),
    "nehalem": _make_x86_cpu("Nehalem", "nehalem"),
    "haswell": _make_x86_cpu("Haswell", "haswell"),
    "cortex_a53": _make_arm_cpu("cortex-a53", "neoverse_n1", long = True),
    "neoverse_n1": _make_arm_cpu("neoverse-n1", "neoverse_n1"),
    "a64fx": _make_arm_cpu("a64fx", "a64fx", sve_bits = 512),
} | {
    "sve2_%d" % bits: _make_arm_cpu(
        "max,pauth=off",  # Emulating pointer authentication makes each call into libc far slower.
        "neoverse_v2" if bits < 512 else "wide_sve2",
        sve_bits = bits,
        long = bits not in [128, 384, 2048],
    )
    for bits in range(128, 2049, 128)
}

# Each runs the same variants as one of CPUS, so only dispatch is tested on them.
DISPATCH_CPUS = {
    "sandy_bridge": _make_x86_cpu("SandyBridge", "nehalem"),
    # CPUID reports AVX2, but its registers are not enabled.
    "haswell_no_xsave": _make_x86_cpu("Haswell,-xsave", "nehalem"),
    "epyc_rome": _make_x86_cpu("EPYC-Rome", "zen2"),
    "epyc_milan": _make_x86_cpu("EPYC-Milan", "haswell"),
}

# Under Bochs, without and with VBMI2 and VPOPCNTDQ.
BOCHS_CPUS = {
    "skylake_x": struct(model = "corei7_skylake_x", env = _make_env("skylake_x")),
    "icelake": struct(model = "corei7_icelake_u", env = _make_env("icelake")),
}

def select_new_variants(cpu_class, older_class):
    """Returns the environment that tests only what `cpu_class` can run and `older_class` cannot."""
    names = [name for name in _VARIANTS[cpu_class] if name not in _VARIANTS[older_class]]
    return {"TAMIS_TEST_ONLY": " ".join(names)}

# For icelake: the variants that QEMU cannot run.
ALL_AVX512 = select_new_variants("icelake", "haswell")

# The flavors of tools/toolchain/flavors.bzl in which the long suite runs a matrix_test, and their
# CPUs. Clang's sanitizers are installed only for the host, so GCC's cover Arm.
SANITIZED_RUNS = {"clang_asan": "native", "gcc_asan": "sve2_384"}
