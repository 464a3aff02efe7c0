"""Tells Python tools how to run a program on each CPU of the matrix."""

load("//tools/matrix:cpus.bzl", "BOCHS_CPUS", "CPUS")
load("//tools/platforms:defs.bzl", "HOST_ARCH", "qemu_command")

CPUS_JSON = json.encode(
    {"native": struct(arch = HOST_ARCH, emulator = [], env = {})} |
    {
        name: struct(arch = cpu.arch, emulator = qemu_command(cpu.arch) + ["-cpu", cpu.model], env = cpu.env)
        for name, cpu in CPUS.items()
    } |
    {
        name: struct(arch = "x86_64", emulator = ["bochs", "--model", cpu.model], env = cpu.env)
        for name, cpu in BOCHS_CPUS.items()
    },
)
