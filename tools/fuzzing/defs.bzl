"""libFuzzer targets, instrumented along with all that they depend on."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/platforms:defs.bzl", "ARCHS", "HOST_ARCH", "HOST_ONLY")
load("//tools/toolchain:defs.bzl", "LLVM")

_COPT = "//command_line_option:copt"
_PER_FILE_COPT = "//command_line_option:per_file_copt"
_PLATFORMS = "//command_line_option:platforms"

# An input is a list of choices, not data that the code compares, so tracing comparisons only slows it.
_COVERAGE = "-fsanitize=fuzzer-no-link,-fno-sanitize-coverage=trace-cmp"

def _instrument_impl(settings, attr):
    sanitizers = [
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-fno-omit-frame-pointer",
        "-gline-tables-only",
        "-O1",
        "-UNDEBUG",
    ]
    return {
        _COPT: settings[_COPT] + ([] if attr.arch else sanitizers),
        # The references are most of the work, and the sanitized flavors of the tests check them.
        _PER_FILE_COPT: ["^kernels/,^tests/arrow/@" + _COVERAGE, "^reference/@-fno-sanitize=all,-O3"],
        _PLATFORMS: "//tools/platforms:" + (attr.arch if attr.arch not in ["", HOST_ARCH] else "host"),
    }

_instrument = transition(
    implementation = _instrument_impl,
    inputs = [_COPT],
    outputs = [_COPT, _PER_FILE_COPT, _PLATFORMS],
)

def _fuzzer_impl(ctx):
    binary = ctx.attr.binary[0][DefaultInfo]
    executable = ctx.actions.declare_file(ctx.label.name)
    if ctx.attr.arch:
        ctx.actions.symlink(output = executable, target_file = binary.files_to_run.executable)
        return [DefaultInfo(executable = executable)]
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = executable,
        substitutions = {
            "%{fuzzer}": ctx.workspace_name + "/" + binary.files_to_run.executable.short_path,
            "%{llvm}": LLVM,
        },
        is_executable = True,
    )
    return [DefaultInfo(executable = executable, runfiles = binary.default_runfiles)]

_fuzzer = rule(
    implementation = _fuzzer_impl,
    attrs = {
        "arch": attr.string(doc = "Of an emulator, or else the fuzzer is the host's, with sanitizers."),
        "binary": attr.label(mandatory = True, cfg = _instrument),
        "_launcher": attr.label(default = ":launcher.sh", allow_single_file = True),
    },
    executable = True,
)

def fuzz_test(name, srcs, deps, runs = 20000, **kwargs):
    """Declares the fuzzer `name`, for `bazel run`, and `name_test`, a short seeded run of it.

    For each of ARCHS, `name_<arch>` is the same fuzzer without sanitizers, for an emulator.

    Args:
      name: the name of the fuzzer.
      srcs: sources that define LLVMFuzzerTestOneInput.
      deps: as for cc_binary.
      runs: how many inputs the test tries.
      **kwargs: passed to cc_binary.
    """
    cc_binary(
        name = name + "_binary",
        testonly = True,
        srcs = srcs,
        linkopts = ["-fsanitize=fuzzer,address,undefined", "-fsanitize-link-c++-runtime"],
        tags = ["manual"],  # Only of use when built through the transition.
        target_compatible_with = HOST_ONLY,
        deps = deps,
        **kwargs
    )
    visibility = ["//fuzz:__pkg__"]
    _fuzzer(name = name, testonly = True, binary = name + "_binary", visibility = visibility)
    native.sh_test(
        name = name + "_test",
        srcs = [name],
        # By default lengths grow so slowly that a short run would see only tiny inputs.
        args = ["-seed=1", "-runs=%d" % runs, "-max_len=4096", "-len_control=0", "-print_funcs=0"],
        data = [name],
        tags = ["fuzz"],
    )

    for arch in ARCHS:
        cc_binary(
            name = "%s_%s_binary" % (name, arch),
            testonly = True,
            srcs = srcs,
            linkopts = ["-fsanitize=fuzzer"] if arch == HOST_ARCH else [],
            tags = ["manual"],
            deps = deps + ([] if arch == HOST_ARCH else ["@cross_runtimes//:fuzzer"]),
            **kwargs
        )
        _fuzzer(
            name = "%s_%s" % (name, arch),
            testonly = True,
            arch = arch,
            binary = "%s_%s_binary" % (name, arch),
            tags = ["manual"],
            visibility = visibility,
        )
