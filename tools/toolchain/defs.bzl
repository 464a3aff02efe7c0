"""The compilers that tools/setup/toolchain.sh installs, as @toolchain_ARCH."""

load("@cache//:defs.bzl", "CACHE")
load("@rules_python//python:defs.bzl", "PYTHON_DIRECTORY")
load("//tools/platforms:defs.bzl", "HOST_ARCH")

LLVM = "/usr/lib/llvm-22"

CLANG = struct(
    name = "clang",
    compile_flags = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-designated-field-initializers"],
    link_flags = [],
)

GCC = struct(
    name = "gcc",
    # No warnings: //tests/vendor compiles the code that ships with GCC's.
    compile_flags = ["-w", "-Wno-psabi", "-fno-canonical-system-headers"],
    link_flags = ["-fuse-ld=lld", "-B%s/bin" % LLVM],
)

def get_driver_directory(arch):
    """Returns the directory of cc, c++, gcc, g++, clang and clang++ for `arch`, to put on PATH."""
    return "%s/toolchain-%s/drivers" % (CACHE, arch)

# For a test that calls compilers or python3 by name. It depends on those that it calls:
# @toolchain_ARCH, @python or @build_systems.
TEST_PATH = ":".join([
    get_driver_directory(HOST_ARCH),
    PYTHON_DIRECTORY,
    CACHE + "/build-systems/bin",
    "/usr/bin:/bin",
])

def get_driver(name, arch):
    """Returns the path of one of those drivers. It needs no target, sysroot or library options."""
    return "%s/%s" % (get_driver_directory(arch), name)

def get_include_directories(arch):
    return ["%s/toolchain-%s" % (CACHE, arch), LLVM] + [
        "/usr/include",
        "/usr/lib/clang",
        "/usr/local/include",
    ]

def get_tool_paths(compiler, arch):
    """Locates the tools. LLVM's binary utilities serve both compilers.

    Args:
      compiler: CLANG or GCC.
      arch: one of ARCHS.

    Returns:
      The tool_paths of a cc_toolchain.
    """
    tools = {tool: "llvm-" + tool for tool in ["ar", "dwp", "nm", "objcopy", "objdump", "strip"]}
    tools |= {"cpp": "clang-cpp", "gcov": "llvm-profdata", "ld": "ld.lld", "llvm-cov": "llvm-cov"}
    paths = {role: "%s/bin/%s" % (LLVM, tool) for role, tool in tools.items()}
    return paths | {"gcc": get_driver(compiler.name, arch)}
