"""Saves what a program prints when it is built for an architecture and run under QEMU."""

load("//tools/platforms:defs.bzl", "ARCHS", "arch_transition", "qemu_command")

def _program_output_impl(ctx):
    program = ctx.attr.binary[0][DefaultInfo].files_to_run.executable
    ctx.actions.run_shell(
        inputs = [program],
        outputs = [ctx.outputs.out],
        command = '"${@:2}" >"$1"',
        arguments = [ctx.outputs.out.path] + qemu_command(ctx.attr.arch) + [program.path],
        use_default_shell_env = True,
    )

program_output = rule(
    implementation = _program_output_impl,
    attrs = {
        "arch": attr.string(mandatory = True, values = ARCHS),
        "binary": attr.label(mandatory = True, cfg = arch_transition),
        "out": attr.output(mandatory = True),
        "_qemu": attr.label(default = "@qemu"),
    },
)
