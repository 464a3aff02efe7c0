"""A C++ toolchain for one architecture and flavor."""

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load("//tools/platforms:defs.bzl", "HOST_ARCH")
load(":defs.bzl", "get_include_directories", "get_tool_paths")
load(":flavors.bzl", "FLAVORS")

def toolchain(name, arch, flavor):
    """Declares the toolchain.

    Args:
      name: the name of the toolchain.
      arch: one of ARCHS, or "windows" for Windows on x86-64.
      flavor: one of FLAVORS.
    """
    compiler = FLAVORS[flavor].compiler
    cpu, system = ("x86_64", "windows") if arch == "windows" else (arch, "linux")
    cc_toolchain_config(
        name = name + "_config",
        abi_libc_version = "glibc",
        abi_version = "gnu",
        compile_flags = compiler.compile_flags,
        compiler = compiler.name,
        cpu = cpu,
        cxx_builtin_include_directories = get_include_directories(arch),
        cxx_flags = ["-std=c++23"],
        dbg_compile_flags = ["-g"],
        host_system_name = HOST_ARCH + "-linux-gnu",
        link_flags = compiler.link_flags + FLAVORS[flavor].link_flags,
        link_libs = ["-lstdc++", "-lm"],
        opt_compile_flags = FLAVORS[flavor].compile_flags,
        supports_start_end_lib = True,
        target_libc = "glibc",
        target_system_name = "%s-%s-gnu" % (cpu, system),
        tool_paths = get_tool_paths(compiler, arch),
        toolchain_identifier = name,
    )

    # Bazel analyses only the toolchain that it selects, so only that one is installed.
    installed = "@toolchain_" + arch
    cc_toolchain(
        name = name + "_cc",
        tags = ["manual"],
        all_files = installed,
        ar_files = installed,
        compiler_files = installed,
        dwp_files = installed,
        linker_files = installed,
        objcopy_files = installed,
        strip_files = installed,
        toolchain_config = name + "_config",
    )
    native.toolchain(
        name = name,
        target_compatible_with = ["@platforms//cpu:" + cpu, "@platforms//os:" + system],
        target_settings = [":" + flavor],
        toolchain = name + "_cc",
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
