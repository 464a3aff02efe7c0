"""The specs that kernels/registry.bzl calls for, and checks of files against it."""

load("//kernels:registry.bzl", "KERNELS", "VARIANT_TABLES")

# One for each variant table. Each has a conformance test and a fuzzer of the same name.
SPECS = [table for kernel in KERNELS for table in VARIANT_TABLES.get(kernel, [kernel])]

CONFORMANCE_TESTS = {spec: "//tests/conformance:%s_test" % spec for spec in SPECS}

CONTRACT_TEST = "//tests/conformance:contract_test"

def require_files(path_format, names):
    """Fails unless the current package has the file `path_format % name` for each of `names`."""
    for name in names:
        if not native.glob([path_format % name], allow_empty = True):
            fail("kernels/registry.bzl lists '%s', but %s/%s is missing" %
                 (name, native.package_name(), path_format % name))

def reject_unknown_specs(paths, prefix = ""):
    """Fails unless each path is in a directory, or is a file, that is named after a spec.

    Args:
      paths: files of the current package.
      prefix: the part of each path before that name.
    """
    for path in paths:
        name = path.removeprefix(prefix).split("/")[0].split(".")[0]
        if name not in SPECS:
            fail("%s/%s is named after the unknown kernel '%s'; kernels/registry.bzl lists %s" %
                 (native.package_name(), path, name, ", ".join(SPECS)))
