load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("@rules_python//python:defs.bzl", "py_test")
load("//tools/bochs:defs.bzl", "bochs_test")
load("//tools/matrix:cpus.bzl", "ALL_AVX512", "CPUS", "SANITIZED_RUNS", "select_new_variants")
load("//tools/matrix:defs.bzl", "matrix_test")
load("//tools/matrix:platform_test.bzl", "platform_test")
load("//tools/matrix:program_output.bzl", "program_output")
load("//tools/matrix:specs.bzl", "CONFORMANCE_TESTS", "CONTRACT_TEST")
load("//tools/platforms:defs.bzl", "ARCHS")

package(default_testonly = True)

matrix_test(
    name = "dispatch_test",
    size = "small",
    srcs = ["dispatch_test.cc"],
    copts = ["-O0"],
    every_cpu = True,
    flavor_cpus = SANITIZED_RUNS | {"clang_tsan": "native"},
    deps = [
        "//kernels:tamis",
        "//tests/harness",
        "//tests/specs",
        "@googletest//:gtest_main",
    ],
)

cc_test(
    name = "emulator_faults_test",
    size = "small",
    srcs = ["emulator_faults_test.cc"],
    copts = ["-O0"],
    deps = ["@googletest//:gtest_main"],
)

[
    platform_test(
        name = "emulator_faults_test_" + cpu,
        size = "small",
        arch = "aarch64",
        binary = ":emulator_faults_test",
        env = {"TAMIS_TEST_FAULTS": faults},
        model = CPUS[cpu].model,
        tags = ["emulated"],
    )
    for cpu, faults in {
        "sve2_384": "",
        "sve2_640": "unzip_predicates",
    }.items()
]

platform_test(
    name = "emulator_faults_test_haswell",
    size = "small",
    arch = "x86_64",
    binary = ":emulator_faults_test",
    env = {"TAMIS_TEST_FAULTS": "gather_ymm4 masked_load"},
    model = CPUS["haswell"].model,
    tags = ["emulated"],
)

# Bochs takes long to boot and to run, so a boot serves many tests, and they leave out the variants
# that another CPU runs. A test that is left with no variant exits at once.

SKYLAKE_X_TESTS = [
    ":dispatch_test",
    CONTRACT_TEST,
] + CONFORMANCE_TESTS.values()

# One boot for all of them would keep one core busy for minutes after the others finish.
SKYLAKE_X_BOOT_COUNT = (len(SKYLAKE_X_TESTS) + 3) // 4

[
    bochs_test(
        name = "skylake_x_%d_test" % boot,
        cpu = "skylake_x",
        env = select_new_variants("skylake_x", "haswell"),
        tests = SKYLAKE_X_TESTS[boot::SKYLAKE_X_BOOT_COUNT],
    )
    for boot in range(SKYLAKE_X_BOOT_COUNT)
]

test_suite(
    name = "skylake_x_test",
    tests = ["skylake_x_%d_test" % boot for boot in range(SKYLAKE_X_BOOT_COUNT)],
)

bochs_test(
    name = "icelake_test",
    cpu = "icelake",
    env = select_new_variants("icelake", "skylake_x") | {
        "TAMIS_TEST_FAULTS": "compress_full_mask expand_from_memory masked_widening",
    },
    tests = [
        ":dispatch_test",
        ":emulator_faults_test",
        CONTRACT_TEST,
    ] + CONFORMANCE_TESTS.values(),
)

bochs_test(
    name = "icelake_arrow_test",
    cpu = "icelake",
    tags = ["long"],
    tests = ["//tests/arrow:arrow_test"],
)

# These take hours in all, so no suite has them. A host with AVX-512 runs the same cases natively.
bochs_test(
    name = "icelake_clang_asan_test",
    cpu = "icelake",
    env = ALL_AVX512,
    flavor = "clang_asan",
    tags = ["manual"],
    tests = [CONTRACT_TEST] + CONFORMANCE_TESTS.values(),
)

[
    bochs_test(
        name = "icelake_unsampled_%s_test" % kernel,
        cpu = "icelake",
        env = ALL_AVX512 | {"TAMIS_TEST_LONG": "1"},
        tags = ["manual"],
        tests = [test],
    )
    for kernel, test in CONFORMANCE_TESTS.items()
]

# The same bits, and the report.

cc_binary(
    name = "list_variants",
    srcs = ["list_variants.cc"],
    copts = ["-O0"],
    deps = ["//tests/harness"],
)

[
    program_output(
        name = "variants_" + arch,
        out = "variants_%s.txt" % arch,
        arch = arch,
        binary = ":list_variants",
    )
    for arch in ARCHS
]

filegroup(
    name = "variants",
    srcs = ["variants_%s.txt" % arch for arch in ARCHS],
    visibility = ["//tools/evidence:__pkg__"],
)

bochs_test(
    name = "same_bits_icelake",
    cpu = "icelake",
    env = ALL_AVX512,
    tags = ["manual"],
    tests = CONFORMANCE_TESTS.values(),
)

SAME_BITS_PROGRAMS = [":same_bits_icelake"] + [
    test + suffix
    for test in CONFORMANCE_TESTS.values()
    for suffix in [""] + ["_" + name for name, cpu in CPUS.items() if not cpu.long]
]

py_test(
    name = "same_bits_test",
    size = "enormous",  # Bazel would take a large test's timeout, "long", for that tag.
    srcs = ["same_bits_test.py"],
    data = SAME_BITS_PROGRAMS + [":variants"],
    env = {"PROGRAMS": " ".join(["$(rootpath %s)" % program for program in SAME_BITS_PROGRAMS])},
    tags = [
        "bochs",
        "emulated",
    ],
    deps = ["//tools/evidence"],
)

py_test(
    name = "evidence_test",
    size = "small",
    srcs = ["evidence_test.py"],
    deps = ["//tools/evidence"],
)
