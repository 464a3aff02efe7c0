"""Translates the C declarations of the api.h files to Rust.

It parses only the subset of C that they use, and rejects any other declaration. The build script of
tamis-sys checks the resulting layouts and constants against the C++ compiler.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from tools.registry.derived import NOTICE
from tools.registry.registry import Registry, RegistryError

RUST_BINDINGS = "rust-sys/bindings.rs"

_PRIMITIVE_TYPES = {
    **{f"int{bits}_t": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{name: f"core::ffi::c_{name}" for name in ("char", "int", "void")},
    "bool": "bool",
    "double": "f64",
    "float": "f32",
    "size_t": "usize",
}
_RUST_KEYWORDS = {"as", "box", "fn", "in", "loop", "match", "mod", "move", "ref", "type", "where"}

_INTEGER_MACRO = re.compile(r"^#define (\w+) +(?:(U?INT\d+)_C\((\w+)\)|(\d\w*)) *$", re.MULTILINE)
_VARIABLE = re.compile(r"(const )?(?:struct )?(\w+)((?:\*(?: const\b)?)*) ?(\w*)(?:\[(\d+)\])?")
_FUNCTION = re.compile(r"([^(]+?) ?(?:\(\*(\w+)\)|\b(\w+))\((.*)\)")


def generate_rust_bindings(registry: Registry, sources: Mapping[str, str]) -> str:
    """Returns the text of RUST_BINDINGS."""
    translator = _Translator()
    for name in registry.api_directories:
        path = f"kernels/{name}/api.h"
        try:
            translator.add_header(sources[path])
        except ValueError as error:
            raise RegistryError(f"cannot translate {path} to Rust: {error}") from error
    return translator.format_module()


class _Translator:
    def __init__(self) -> None:
        self._types = dict(_PRIMITIVE_TYPES)  # The Rust name of each C type declared so far.
        self._types_with_pointers: set[str] = set()
        self._aliases: list[str] = []
        self._constants: list[str] = []
        self._structs: list[str] = []
        self._functions: list[str] = []

    def add_header(self, header: str) -> None:
        uncommented = re.sub(r"/\*(?s:.*?)\*/|//.*|\\\n", " ", header)
        code = "\n".join(_skip_cpp_sections(uncommented.splitlines()))
        for name, macro_type, argument, literal in _INTEGER_MACRO.findall(code):
            rust_type = self._types[f"{macro_type.lower() or 'int64'}_t"]
            self._constants.append(f"{name}: {rust_type} = {argument or literal};")

        code = " ".join(re.sub(r"(?m)^\s*#.*", "", code).split())
        alias = None
        for statement in re.findall(r"((?:[^;{]|\{[^}]*\})+);", code):
            alias = self._add_statement(statement.strip(), preceding_alias=alias)

    def format_module(self) -> str:
        return "\n".join(
            [
                NOTICE + "\n",
                "".join(f"{alias}\n" for alias in self._aliases),
                _format_block("declare_constants!", self._constants),
                _format_block("declare_structs!", self._structs),
                _format_block('#[rustfmt::skip]\nunsafe extern "C"', self._functions),
            ]
        )

    def _add_statement(self, statement: str, preceding_alias: str | None) -> str | None:
        """Returns the name of the type alias that `statement` declares, if any."""
        if match := re.fullmatch(r"enum \{(.*)\}", statement):
            # An enum that does not directly follow its typedef holds flags.
            self._add_enum(match[1], preceding_alias or "u32")
        elif match := re.fullmatch(r"(?:typedef )?struct (\w*) ?\{(.*)\} ?(\w*)", statement):
            self._add_struct(match[3] or match[1], match[2])
        elif match := re.fullmatch(r"typedef struct (\w+) \1", statement):
            self._types[match[1]] = match[1]
            self._aliases.append(f"#[repr(C)]\npub struct {match[1]}([u8; 0]);")
        elif match := re.fullmatch(r"typedef (u?int\d+_t) (\w+)", statement):
            self._types[match[2]] = match[2]
            self._aliases.append(f"pub type {match[2]} = {self._types[match[1]]};")
            return match[2]
        elif (match := _FUNCTION.fullmatch(statement)) and match[3]:
            parameters, result = self._translate_signature(match[1], match[4])
            safety = "" if self._contains_pointer(parameters) else "safe "
            self._functions.append(f"pub {safety}fn {match[3]}({parameters}){result};")
        else:
            raise ValueError(f"unsupported declaration {statement!r}")
        return None

    def _add_enum(self, body: str, rust_type: str) -> None:
        next_value = 0
        for enumerator in _split_list(body, ","):
            name, _, expression = enumerator.partition(" = ")
            base, _, shift = expression.partition(" << ")
            value = int(base, 0) << int(shift or 0) if expression else next_value
            self._constants.append(f"{name}: {rust_type} = {value};")
            next_value = value + 1

    def _add_struct(self, name: str, body: str) -> None:
        self._types[name] = name
        fields = [self._translate_variable(field) for field in _split_list(body, ";")]
        if any(map(self._contains_pointer, fields)):
            self._types_with_pointers.add(name)
        self._structs += [f"{name} {{", *(f"    {field}," for field in fields), "}"]

    def _contains_pointer(self, variables: str) -> bool:
        type_names = re.findall(r": \[?(\w+)", variables)
        return bool(re.search(r"\*|\bfn\(", variables) or self._types_with_pointers & {*type_names})

    def _translate_signature(self, result: str, parameters: str) -> tuple[str, str]:
        variables = [] if parameters == "void" else _split_list(parameters, ",")
        suffix = "" if result == "void" else f" -> {self._translate_variable(result)}"
        return ", ".join(map(self._translate_variable, variables)), suffix

    def _translate_variable(self, declaration: str) -> str:
        """Returns `name: type`, or only the type if `declaration` has no name."""
        if (match := _FUNCTION.fullmatch(declaration)) and match[2]:
            parameters, result = self._translate_signature(match[1], match[4])
            return f'{match[2]}: Option<unsafe extern "C" fn({parameters}){result}>'
        match = _VARIABLE.fullmatch(declaration)
        if not match or match[2] not in self._types or match[4] in self._types:
            raise ValueError(f"unsupported type in {declaration!r}")
        is_const, base_type, pointers, name, array_length = match.groups()
        rust_type = self._types[base_type]
        for qualifier in pointers.split("*")[1:]:
            rust_type = f"*{'const' if is_const else 'mut'} {rust_type}"
            is_const = qualifier
        if array_length:
            rust_type = f"[{rust_type}; {array_length}]"
        if not name:
            return rust_type
        return f"{'r#' if name in _RUST_KEYWORDS else ''}{name}: {rust_type}"


def _skip_cpp_sections(lines: Iterable[str]) -> Iterator[str]:
    """Yields the lines outside every conditional that tests __cplusplus."""
    depth = 0
    for line in lines:
        if line.startswith("#if") and (depth or "__cplusplus" in line):
            depth += 1
        elif depth:
            depth -= line.startswith("#endif")
        else:
            yield line


def _split_list(text: str, separator: str) -> list[str]:
    return [item.strip() for item in text.split(separator) if item.strip()]


def _format_block(opening: str, lines: Iterable[str]) -> str:
    return f"{opening} {{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"
