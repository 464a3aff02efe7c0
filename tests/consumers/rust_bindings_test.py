"""Tests the parts of the translation that the layout checks of rust-sys/build.rs cannot detect."""

import unittest

from tools.registry.registry import Registry, RegistryError
from tools.registry.rust_bindings import generate_rust_bindings


def translate_header(header):
    sources = {"kernels/scan/api.h": header}
    return generate_rust_bindings(Registry({"scan": []}, ["scan"], [], []), sources)


class RustBindingsTest(unittest.TestCase):
    def test_each_pointer_level_has_its_own_constness(self):
        self.assertIn(
            "pub fn scan(a: *mut *const u8, b: *const *mut f64, r#type: i32) -> *const bool;",
            translate_header(
                "const bool* scan(const uint8_t** a, double* const* b, int32_t type);"
            ),
        )

    def test_function_is_safe_only_if_no_parameter_contains_a_pointer(self):
        bindings = translate_header("""
            typedef struct { uint64_t size; } plain;
            typedef struct { void (*callback)(void); } inner;
            typedef struct { inner items[2]; } outer;
            typedef struct opaque opaque;
            void take_plain(plain value);
            void take_outer(outer value);
            void take_opaque(opaque* value);
        """)
        self.assertIn("pub safe fn take_plain(value: plain);", bindings)
        self.assertIn("pub fn take_outer(value: outer);", bindings)
        self.assertIn("pub fn take_opaque(value: *mut opaque);", bindings)

    def test_unsupported_declaration_is_an_error(self):
        for header in (
            "long scan(void);",
            "void scan(unsigned int count);",
            "void scan(const char* format, ...);",
            "typedef union { float a; int32_t b; } both;",
            "typedef struct { uint32_t flag : 1; } bits;",
            "extern int32_t counter;",
        ):
            with self.subTest(header), self.assertRaisesRegex(RegistryError, "kernels/scan/api.h"):
                translate_header(header)


if __name__ == "__main__":
    unittest.main()
