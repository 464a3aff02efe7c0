"""The entry points of the benchmark harness."""

load("@rules_python//python:defs.bzl", "py_binary")

def benchmark_command(name, command, timer, env = {}, data = [], deps = [], rule = py_binary, **kwargs):
    """Declares a program that runs harness/cli.py.

    Args:
      name: the name of the target.
      command: its key in COMMANDS of harness/cli.py.
      timer: the C++ program that has its cases and baselines.
      env: further environment variables.
      data: further files.
      deps: further Python libraries.
      rule: py_binary or py_test.
      **kwargs: as for that rule.
    """
    rule(
        name = name,
        srcs = ["//bench/harness:cli.py"],
        main = "//bench/harness:cli.py",
        data = [timer] + data,
        env = env | {"TAMIS_COMMAND": command, "TAMIS_TIMER": "$(rootpath %s)" % timer},
        deps = ["//bench/harness:reporting"] + deps,
        **kwargs
    )
