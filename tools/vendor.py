"""Writes the library as DIR/tamis.h and DIR/tamis.cc: python3 tools/vendor.py DIR"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.dont_write_bytecode = True  # The checkout is only read.
    sys.path.insert(0, str(Path(__file__).parent / ".."))
    from tools.vendoring.main import main

    main()
