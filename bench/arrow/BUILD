load("//bench:defs.bzl", "benchmark_command")

benchmark_command(
    name = "overhead",
    command = "//bench/arrow:overhead",
    timer = "//bench:timer",
)
