"""Repositories of what tools/setup/install installs."""

_INSTALL = attr.label(default = "//tools/setup:install")
_ENVIRON = ["HOME", "TAMIS_CACHE", "XDG_CACHE_HOME"]

def _run_installer(ctx):
    ctx.watch_tree(ctx.path(ctx.attr._install).dirname)
    ctx.report_progress("Installing")
    result = ctx.execute([ctx.attr._install, ctx.name], timeout = 3600)
    if result.return_code != 0:
        fail(result.stderr)
    for line in result.stderr.splitlines():
        if line.startswith("tamis: "):
            print(line)  # buildifier: disable=print
    return result.stdout.strip()

def _cache_repository_impl(ctx):
    ctx.file("BUILD")
    ctx.file("defs.bzl", "CACHE = %r\n" % _run_installer(ctx))

cache_repository = repository_rule(
    implementation = _cache_repository_impl,
    doc = "Its defs.bzl has CACHE, the path of the cache directory. It installs nothing.",
    attrs = {"_install": _INSTALL},
    environ = _ENVIRON,
)

_DEFAULT_BUILD = """filegroup(name = "%s", srcs = ["installed.txt"], visibility = ["//visibility:public"])"""

def _installed_repository_impl(ctx):
    prefix = _run_installer(ctx)  # Empty for packages of the system.

    # An input that changes with the installed versions, so that actions are run again.
    ctx.file("installed.txt", ctx.read(prefix + "/.installed", watch = "yes") if prefix else "")
    for link in ctx.attr.links:
        ctx.symlink(prefix + "/" + link, link)
    if ctx.attr.build_file:
        ctx.template("BUILD", ctx.attr.build_file, {"%{prefix}": prefix}, executable = False)
    else:
        ctx.file("BUILD", _DEFAULT_BUILD % ctx.name)

installed_repository = repository_rule(
    implementation = _installed_repository_impl,
    doc = "Files that `tools/setup/install NAME` installs, which it does on the first fetch.",
    attrs = {
        "build_file": attr.label(doc = """%{prefix} is the installed directory. Without one, the
            only target is @NAME, for rules that run the installed programs by their paths."""),
        "links": attr.string_list(doc = "The paths within the installed directory to expose."),
        "_install": _INSTALL,
    },
    environ = _ENVIRON,
)
