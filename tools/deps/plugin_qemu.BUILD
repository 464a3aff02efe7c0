filegroup(
    name = "plugin_qemu",
    srcs = ["bin/qemu-execve-aarch64"],
    visibility = ["//visibility:public"],
)
