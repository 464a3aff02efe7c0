"""The group-by queries of the h2o db-benchmark, and three more shapes of keys."""

from dataclasses import dataclass

import numpy as np  # type: ignore[import-not-found]
import pyarrow as pa  # type: ignore[import-not-found]
import pyarrow.compute as pc  # type: ignore[import-not-found]

KEYS = ("id1", "id2", "id3", "id4", "id5", "id6")
CARDINALITY = 100
NULL_SHARE = 0.05


@dataclass(frozen=True)
class Query:
    name: str
    keys: tuple[str, ...]
    aggregates: tuple[tuple[str, str], ...]  # A function, and its column.

    def list_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.keys, *(column for _, column in self.aggregates)]))


H2O_QUERIES = [
    Query("q1", ("id1",), (("sum", "v1"),)),
    Query("q2", ("id1", "id2"), (("sum", "v1"),)),
    Query("q3", ("id3",), (("sum", "v1"), ("mean", "v3"))),
    Query("q4", ("id4",), (("mean", "v1"), ("mean", "v2"), ("mean", "v3"))),
    Query("q5", ("id6",), (("sum", "v1"), ("sum", "v2"), ("sum", "v3"))),
    Query("q7", ("id3",), (("max", "v1"), ("min", "v2"))),
    Query("q10", KEYS, (("sum", "v3"), ("count_rows", "v3"))),
]

# The queries of each table.
TABLES = {
    "plain": H2O_QUERIES,
    "5% null": H2O_QUERIES,
    "sorted": H2O_QUERIES,
    "other keys": [Query(key, (key,), (("sum", "v1"),)) for key in ("zipf", "sparse", "text")],
    "dictionary": [query for query in H2O_QUERIES if query.keys[0] in KEYS[:3]],
}


def generate_table(name: str, columns: list[str], row_count: int, seed: int) -> pa.Table:
    """`name` is a key of TABLES. A column does not depend on which others are generated."""
    many = max(row_count // CARDINALITY, 1)
    cardinalities = dict.fromkeys(KEYS, CARDINALITY) | {"id3": many, "id6": many, "text": many}
    cardinalities |= {"zipf": 10 * many, "sparse": 10 * many, "v1": 5, "v2": 15}

    def make_generator(column: str, purpose: int = 0) -> np.random.Generator:
        return np.random.default_rng([seed, purpose, *column.encode()])

    def generate_numbers(column: str) -> np.ndarray:
        generator = make_generator(column)
        if column == "v3":
            return generator.uniform(0, 100, row_count).round(6)
        if column == "zipf":  # The frequency of rank r is proportional to 1 / r.
            return (cardinalities[column] ** generator.random(row_count)).astype(np.int32)
        return generator.integers(1, cardinalities[column], row_count, np.int32, endpoint=True)

    order = None
    if name == "sorted":
        order = pc.sort_indices(
            pa.table({key: generate_numbers(key) for key in KEYS}),
            [(key, "ascending") for key in KEYS],
        ).to_numpy()

    def generate_column(column: str) -> pa.Array:
        numbers = generate_numbers(column) if order is None else generate_numbers(column)[order]
        nulls = make_generator(column, 1).random(row_count) < NULL_SHARE if "null" in name else None
        array = pa.array(numbers, mask=nulls)
        if column not in (*KEYS[:3], "zipf", "sparse", "text"):
            return array
        generator, count = make_generator(column, 2), cardinalities[column]
        if column == "text":
            entries = pa.array([generator.bytes(20).hex() for _ in range(count)])
        elif column in KEYS:
            entries = pa.array([f"id{i + 1:0{10 if column == 'id3' else 3}}" for i in range(count)])
        else:
            entries = pa.array(generator.integers(-(2**63), 2**63, count))
        indices = pc.subtract(array, pa.scalar(1, pa.int32()))
        if name == "dictionary":
            return pa.DictionaryArray.from_arrays(indices, entries)
        return entries.take(indices)

    return pa.table({column: generate_column(column) for column in columns})
