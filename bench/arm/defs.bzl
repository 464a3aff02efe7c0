"""Lets a host program depend on a binary for another architecture."""

load("//tools/platforms:defs.bzl", "arch_transition")

def _cross_binary_impl(ctx):
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = ctx.file.binary)
    return [DefaultInfo(files = depset([link]))]

cross_binary = rule(
    implementation = _cross_binary_impl,
    attrs = {
        "arch": attr.string(mandatory = True),
        "binary": attr.label(mandatory = True, allow_single_file = True, cfg = arch_transition),
    },
)
