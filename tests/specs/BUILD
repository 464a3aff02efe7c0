load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/matrix:specs.bzl", "SPECS", "reject_unknown_specs", "require_files")

package(
    default_testonly = True,
    default_visibility = [
        "//fuzz:__subpackages__",
        "//tests:__subpackages__",
    ],
)

require_files("%s.cc", SPECS)

reject_unknown_specs(glob(
    ["**/*.cc"],
    exclude = ["common/*"],
))

# Input generators that any spec may use.
cc_library(
    name = "common",
    srcs = glob(["common/*.cc"]),
    hdrs = glob(["common/*.h"]),
    deps = [
        "//reference",
        "//tests/harness",
    ],
)

# A spec is NAME.cc, and optionally NAME.h and the files of NAME/.
[
    cc_library(
        name = spec,
        srcs = [spec + ".cc"] + glob(
            [spec + "/*.cc"],
            allow_empty = True,
        ),
        hdrs = glob(
            [
                spec + ".h",
                spec + "/*.h",
            ],
            allow_empty = True,
        ),
        deps = [
            ":common",
            "//reference",
            "//tests/harness",
        ],
        alwayslink = True,  # It registers itself.
    )
    for spec in SPECS
]

cc_library(
    name = "specs",
    deps = SPECS,
)
