"""Runs one C++ test on the host, on every CPU that QEMU emulates, and under sanitizers."""

load("@rules_cc//cc:defs.bzl", "cc_test")
load("//tools/platforms:defs.bzl", "HOST_ARCH")
load("//tools/toolchain:defs.bzl", "LLVM")
load(":cpus.bzl", "CPUS", "DISPATCH_CPUS", "SANITIZED_RUNS")
load(":platform_test.bzl", "platform_test")

# Attributes that say how to run a test, not how to build it.
_RUN_ATTRS = ["args", "shard_count", "size", "timeout", "visibility"]

_NATIVE = struct(
    arch = HOST_ARCH,
    model = "",
    env = {"%s_SYMBOLIZER_PATH" % tool: LLVM + "/bin/llvm-symbolizer" for tool in ["ASAN", "TSAN"]},
)

# QEMU 7.2 takes 18 GB to track the pages that ASan reserves. QEMU 10 is packaged only for x86-64.
_SANITIZER_QEMU = "@plugin_qemu" if HOST_ARCH == "x86_64" else None

def matrix_test(
        name,
        srcs,
        deps,
        env = {},
        tags = [],
        every_cpu = False,
        long_cpus = True,
        unsampled_cpus = [],
        flavor_cpus = SANITIZED_RUNS,
        **kwargs):
    """Declares the cc_test `name`, `name_<cpu>` for CPUS, and the long suite's other runs of it.

    Args:
      name: the name of the native test.
      srcs: as for cc_test.
      deps: as for cc_test.
      env: the environment of all the tests.
      tags: the tags of all the tests.
      every_cpu: whether `//...` runs the test on all CPUS and DISPATCH_CPUS.
      long_cpus: whether the long suite runs it on the CPUS that `//...` omits.
      unsampled_cpus: CPUS or "native", on which `name_unsampled_<cpu>` runs with TAMIS_TEST_LONG=1.
      flavor_cpus: maps a flavor to the CPU on which `name_<flavor>_<cpu>` runs.
      **kwargs: passed to cc_test, and where they apply, to the other tests.
    """
    env = {"TAMIS_DISABLE": ""} | env  # `bazel run` would pass on the caller's.
    kwargs.setdefault("visibility", ["//tests/matrix:__pkg__", "//tools/adequacy:__pkg__"])
    cc_test(name = name, srcs = srcs, deps = deps, env = env, tags = tags, **kwargs)
    cpus = CPUS | (DISPATCH_CPUS if every_cpu else {})

    def declare_run(prefix, cpu_name, is_long = True, flavor = "", run_env = {}):
        cpu = cpus.get(cpu_name, _NATIVE)
        qemu_env = {"ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer cannot work in QEMU.
        platform_test(
            name = "%s_%s" % (prefix, cpu_name),
            arch = cpu.arch,
            binary = name,
            env = env | cpu.env | (qemu_env if cpu.model else {}) | run_env,
            flavor = flavor,
            model = cpu.model,
            qemu = _SANITIZER_QEMU if flavor and cpu.model else None,
            tags = tags + (["emulated"] if cpu.model else []) + (["long"] if is_long else []),
            **{key: kwargs[key] for key in _RUN_ATTRS if key in kwargs}
        )

    for cpu_name, cpu in cpus.items():
        if long_cpus or not cpu.long:
            declare_run(name, cpu_name, is_long = cpu.long and not every_cpu)
    for cpu_name in unsampled_cpus:
        declare_run(name + "_unsampled", cpu_name, run_env = {"TAMIS_TEST_LONG": "1"})
    for flavor, cpu_name in flavor_cpus.items():
        declare_run("%s_%s" % (name, flavor), cpu_name, flavor = flavor)
