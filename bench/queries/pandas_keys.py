"""Loads key columns into pandas, and factorizes them whenever pandas_keys.cc asks."""

import importlib
import socket
import sys
from typing import Any

CHANNEL_DESCRIPTOR = 0


def load_keys(path: str) -> Any:
    """Integers become NumPy arrays, masked if they have nulls, and strings the default `str`."""
    pandas, pyarrow = map(importlib.import_module, ("pandas", "pyarrow"))
    table = pyarrow.ipc.open_stream(path).read_all()
    columns = {}
    for index, column in enumerate(table.columns):
        if not pyarrow.types.is_integer(column.type):
            columns[index] = pandas.array(column.cast("large_string").combine_chunks(), dtype="str")
        elif column.null_count == 0:
            columns[index] = column.to_numpy()
        else:
            columns[index] = pandas.Int64Dtype().__from_arrow__(column.cast("int64"))
    return pandas.DataFrame(columns)


def factorize_keys(keys: Any) -> Any:
    """For several columns, `ngroup` is many times faster than factorizing a MultiIndex."""
    if len(keys.columns) > 1:
        return keys.groupby(list(keys.columns), sort=False, dropna=False).ngroup().to_numpy()
    return importlib.import_module("pandas").factorize(keys[0])[0]


def compute_digest(ids: Any) -> int:
    """As compute_grouping_digest of bench/harness/keys.h. A null has the id -1."""
    numpy = importlib.import_module("numpy")
    rows = numpy.arange(len(ids), dtype="uint64")
    first_rows = numpy.full(len(ids) + 1, len(ids), dtype="uint64")
    numpy.minimum.at(first_rows, ids, rows)
    return int(((rows + 1) * first_rows[ids]).sum())


def main() -> None:
    package_directory, path = sys.argv[1:]
    sys.path.insert(0, package_directory)
    channel = socket.socket(fileno=CHANNEL_DESCRIPTOR)
    keys = load_keys(path)
    channel.send(importlib.import_module("pandas").__version__.encode())
    while request := channel.recv(16):
        ids = factorize_keys(keys)
        channel.send(str(compute_digest(ids) if request == b"check" else 0).encode())


if __name__ == "__main__":
    main()
