"""The ways to compile, of which --//tools/toolchain:flavor chooses one."""

load(":defs.bzl", "CLANG", "GCC")

DEFAULT_FLAVOR = "clang"

def _optimised(compiler, level):
    return struct(compiler = compiler, compile_flags = [level, "-DNDEBUG"], link_flags = [])

def _sanitised(compiler, sanitizers, compile_flags = [], link_flags = []):
    flags = ["-fsanitize=" + sanitizers, "-fno-sanitize-recover=all"]
    return struct(
        compiler = compiler,
        compile_flags = flags + ["-O1", "-g1", "-fno-omit-frame-pointer"] + compile_flags,
        link_flags = flags + link_flags,
    )

FLAVORS = {
    "clang": _optimised(CLANG, "-O2"),
    "clang_asan": _sanitised(CLANG, "address,undefined", link_flags = ["-fsanitize-link-c++-runtime"]),
    "clang_o0": _optimised(CLANG, "-O0"),
    "clang_o3": _optimised(CLANG, "-O3"),
    "clang_tsan": _sanitised(CLANG, "thread", link_flags = ["-fsanitize-link-c++-runtime"]),
    "gcc": _optimised(GCC, "-O2"),
    # GCC 15 leaves out-of-scope variables poisoned when a function with SVE variables returns.
    "gcc_asan": _sanitised(GCC, "address,undefined", ["-fno-sanitize-address-use-after-scope"]),
    "gcc_o3": _optimised(GCC, "-O3"),
}
