"""A test that builds a program for an architecture and flavor, and runs it, under QEMU if asked."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("//tools/platforms:defs.bzl", "ARCHS", "arch_transition", "qemu_command", "renamed_program")

def _platform_test_impl(ctx):
    program, runfiles = renamed_program(ctx, ctx.attr.binary[0])
    emulator = qemu_command(ctx.attr.arch) + ["-cpu", ctx.attr.model] if ctx.attr.model else []
    if ctx.file.qemu:
        emulator[0] = ctx.file.qemu.short_path
        runfiles = runfiles.merge(ctx.runfiles([ctx.file.qemu]))

    # In the script, so that it holds when another test runs this one.
    env = ["env"] + ["%s=%s" % pair for pair in ctx.attr.env.items()]
    command = env + emulator + [program.short_path]
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(
        script,
        '#!/bin/sh\nexec %s "$@"\n' % " ".join([shell.quote(word) for word in command]),
        is_executable = True,
    )
    return [DefaultInfo(executable = script, runfiles = runfiles)]

platform_test = rule(
    implementation = _platform_test_impl,
    attrs = {
        "arch": attr.string(mandatory = True, values = ARCHS),
        "binary": attr.label(mandatory = True, cfg = arch_transition),
        "env": attr.string_dict(),
        "flavor": attr.string(doc = "One of FLAVORS, or else the command line's."),
        "model": attr.string(doc = "QEMU's -cpu option, or else the program runs natively."),
        "qemu": attr.label(allow_single_file = True, doc = "Replaces the system's QEMU."),
        "_qemu": attr.label(default = "@qemu"),
    },
    test = True,
)
