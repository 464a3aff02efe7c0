"""Regenerates the committed files that derive from kernels/registry.bzl."""

import argparse
import sys

from tools.registry.derived import generate_sources
from tools.registry.registry import RegistryError, parse_registry
from tools.registry.rust_bindings import RUST_BINDINGS, generate_rust_bindings
from tools.registry.sources import ROOT, read_sources


def generate_files() -> dict[str, str]:
    """Returns the expected text of each derived file, by its path from the root."""
    sources = read_sources()
    registry = parse_registry(sources)
    bindings = generate_rust_bindings(registry, sources)
    return generate_sources(registry, sources) | {RUST_BINDINGS: bindings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any is stale")
    arguments = parser.parse_args()
    try:
        files = generate_files()
    except RegistryError as error:
        sys.exit(f"generate: {error}")
    for name, text in files.items():
        path = ROOT / name
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if arguments.check:
            sys.exit(f"generate: {name} is stale; run python3 tools/generate.py")
        path.write_text(text, encoding="utf-8", newline="\n")
        print(f"Wrote {name}")
