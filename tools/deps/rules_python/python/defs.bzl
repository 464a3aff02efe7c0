"""Python rules on the interpreter of @python. They replace rules_python, which is not packaged."""

load("@cache//:defs.bzl", "CACHE")

PYTHON_DIRECTORY = CACHE + "/python/bin"

_ImportsInfo = provider("Absolute directories of installed packages.", fields = ["directories"])

# A program that is data of another target has no runfiles directory of its own.
_LAUNCHER = """#!/bin/sh
case "$0" in /*) self="$0" ;; *) self="$PWD/${{0#./}}" ;; esac
root="$self.runfiles/{workspace}"
[ -d "$root" ] || root="${{self%/{launcher}}}"
export PATH='{python}':"$PATH" PYTHONPATH="$root"'{imports}'
exec python3 -B -P -s "$root/{main}" "$@"
"""

def _collect(ctx):
    runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.data).merge_all(
        [target[DefaultInfo].default_runfiles for target in ctx.attr.deps + ctx.attr.data],
    )
    imports = [dep[_ImportsInfo].directories for dep in ctx.attr.deps]
    return runfiles, depset(ctx.attr.imports, transitive = imports)

def _library_impl(ctx):
    runfiles, imports = _collect(ctx)
    return [
        DefaultInfo(files = depset(ctx.files.srcs), runfiles = runfiles),
        _ImportsInfo(directories = imports),
    ]

def _program_impl(ctx):
    runfiles, imports = _collect(ctx)
    main = ctx.file.main or {file.basename: file for file in ctx.files.srcs}[ctx.label.name + ".py"]
    launcher = ctx.actions.declare_file(ctx.label.name)
    script = _LAUNCHER.format(
        imports = "".join([":" + directory for directory in imports.to_list()]),
        launcher = launcher.short_path,
        main = main.short_path,
        python = PYTHON_DIRECTORY,
        workspace = ctx.workspace_name,
    )
    ctx.actions.write(launcher, script, is_executable = True)
    env = {key: ctx.expand_location(value, ctx.attr.data) for key, value in ctx.attr.env.items()}
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles.merge(ctx.runfiles(ctx.files._python))),
        RunEnvironmentInfo(env, getattr(ctx.attr, "env_inherit", [])),
    ]

_LIBRARY_ATTRS = {
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(providers = [_ImportsInfo]),
    "imports": attr.string_list(doc = "Absolute directories to add to the module search path."),
    "srcs": attr.label_list(allow_files = [".py"]),
}

_PROGRAM_ATTRS = _LIBRARY_ATTRS | {
    "env": attr.string_dict(),
    "main": attr.label(allow_single_file = [".py"], doc = "One of srcs; by default NAME.py."),
    "_python": attr.label(default = "@python"),
}

py_library = rule(implementation = _library_impl, attrs = _LIBRARY_ATTRS)

py_binary = rule(implementation = _program_impl, attrs = _PROGRAM_ATTRS, executable = True)

py_test = rule(
    implementation = _program_impl,
    attrs = _PROGRAM_ATTRS | {"env_inherit": attr.string_list()},
    test = True,
)
