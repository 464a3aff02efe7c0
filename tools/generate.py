"""Regenerates the files that derive from kernels/registry.bzl: python3 tools/generate.py"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent / ".."))
    from tools.registry.main import main

    main()
