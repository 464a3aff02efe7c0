"""Runs other tests in one boot of Bochs."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("//tools/matrix:cpus.bzl", "BOCHS_CPUS")
load("//tools/platforms:defs.bzl", "arch_transition", "renamed_program")

_InvocationInfo = provider("How Bazel would run a test.", fields = ["args", "env"])

def _invocation_impl(_target, ctx):
    attrs = ctx.rule.attr
    data = getattr(attrs, "data", [])
    return _InvocationInfo(
        args = [ctx.expand_location(arg, data) for arg in attrs.args],
        env = {key: ctx.expand_location(value, data) for key, value in getattr(attrs, "env", {}).items()},
    )

_invocation = aspect(implementation = _invocation_impl)

def _words(words):
    return " ".join([shell.quote(word) for word in words])

def _bochs_test_impl(ctx):
    programs = []
    runfiles = ctx.runfiles()
    for test in ctx.attr.tests:
        executable, its_runfiles = renamed_program(ctx, test)
        env = ["%s=%s" % pair for pair in (test[_InvocationInfo].env | ctx.attr.guest_env).items()]
        command = ["env"] + env + [executable.short_path] + test[_InvocationInfo].args
        programs.append('run %s "$@"' % _words([str(test.label).lstrip("@")] + command))
        runfiles = runfiles.merge(its_runfiles)

    plan = ctx.actions.declare_file(ctx.label.name + ".guest")
    ctx.actions.expand_template(
        template = ctx.file._plan,
        output = plan,
        substitutions = {"# %{programs}": "\n".join(programs)},
        is_executable = True,
    )
    inputs = ["--input=" + file.short_path for file in runfiles.files.to_list()]
    command = [ctx.executable._bochs.short_path, "--model=" + ctx.attr.model] + inputs
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(
        script,
        '#!/bin/sh\nexec %s "$@"\n' % _words(command + [plan.short_path]),
        is_executable = True,
    )
    runfiles = runfiles.merge(ctx.runfiles([plan])).merge(ctx.attr._bochs[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

_bochs_test = rule(
    implementation = _bochs_test_impl,
    attrs = {
        "arch": attr.string(default = "x86_64"),
        "flavor": attr.string(),
        "guest_env": attr.string_dict(),
        "model": attr.string(mandatory = True),
        "tests": attr.label_list(cfg = arch_transition, aspects = [_invocation]),
        "_bochs": attr.label(default = "//tools/bochs", executable = True, cfg = "target"),
        "_plan": attr.label(default = ":plan.sh", allow_single_file = True),
    },
    test = True,
)

def bochs_test(name, cpu, tests, env = {}, tags = [], size = "enormous", **kwargs):
    """Declares a test that boots Bochs once, runs `tests` in turn, and passes if all of them do.

    Args:
      name: the name of the test.
      cpu: one of BOCHS_CPUS.
      tests: native tests, each a program or a POSIX shell script.
      env: added to each test's environment.
      tags: added to "bochs" and "emulated".
      size: as for any test.
      **kwargs: `flavor`, and the attributes of any test.
    """
    _bochs_test(
        name = name,
        guest_env = BOCHS_CPUS[cpu].env | env,
        model = BOCHS_CPUS[cpu].model,
        tags = tags + ["bochs", "emulated"],
        tests = tests,
        size = size,
        **kwargs
    )
