"""The architectures that tamis is built for. Either can be the host."""

load("@cache//:defs.bzl", "CACHE")
load("@local_config_platform//:constraints.bzl", "HOST_CONSTRAINTS")

ARCHS = ["x86_64", "aarch64"]

HOST_ARCH = "aarch64" if "@platforms//cpu:aarch64" in HOST_CONSTRAINTS else "x86_64"

# For target_compatible_with.
HOST_ONLY = ["@platforms//cpu:" + HOST_ARCH]

_FLAVOR = "//tools/toolchain:flavor"

def _arch_transition_impl(settings, attr):
    # Name the host as .bazelrc does, or Bazel would build it again as another configuration.
    platform = "host" if attr.arch == HOST_ARCH else attr.arch
    return {
        "//command_line_option:platforms": "//tools/platforms:" + platform,
        _FLAVOR: getattr(attr, "flavor", "") or settings[_FLAVOR],
    }

# Builds a dependency for the rule's `arch` attribute, and for its `flavor` if it has one.
arch_transition = transition(
    implementation = _arch_transition_impl,
    inputs = [_FLAVOR],
    outputs = ["//command_line_option:platforms", _FLAVOR],
)

def renamed_program(ctx, target):
    """Gives a program a path of this rule's own: in runfiles, its other builds have the same one.

    Args:
      ctx: the context of the rule that runs the program.
      target: the program, as arch_transition built it.

    Returns:
      The program's file, and runfiles that hold it and its data.
    """
    original = target[DefaultInfo].files_to_run.executable
    program = ctx.actions.declare_file("%s.programs/%s" % (ctx.label.name, original.short_path))
    ctx.actions.symlink(output = program, target_file = original, is_executable = True)
    data = [file for file in target[DefaultInfo].default_runfiles.files.to_list() if file != original]
    return program, ctx.runfiles([program] + data)

def qemu_command(arch):
    """Makes the command that runs a dynamically linked program of `arch` under QEMU.

    Args:
      arch: one of ARCHS, or an architecture that Debian has a cross compiler for.

    Returns:
      The words before the program's. The caller depends on @qemu, which installs it.
    """
    sysroot = "{0}/toolchain-{1}/{1}-conda-linux-gnu/sysroot".format(CACHE, arch)
    if arch not in ARCHS:
        sysroot = "/usr/%s-linux-gnu" % arch  # Of Debian's cross compiler.
    return ["qemu-" + arch] + ([] if arch == HOST_ARCH else ["-L", sysroot])
