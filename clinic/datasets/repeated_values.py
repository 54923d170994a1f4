"""A long column that repeats few values, kept small enough that it need not be decoded again."""

from typing import NamedTuple

import polars as pl
import pyarrow as pa

from clinic.datasets.values import to_series

FEWEST_ROWS = 50_000  # a shorter column is quick to decode
FEWEST_REPEATS = 8  # of each value, on average
_CODED_TYPES = (pa.string(), pa.large_string(), pa.float64(), pa.date32())


class RepeatedValues(NamedTuple):
    distinct: pl.Series
    codes: pl.Series  # for each row, its place in `distinct`, or null


def repeated_values(column: pa.Array | pa.ChunkedArray, name: str) -> RepeatedValues | None:
    """None if its values hardly repeat."""
    is_coded_text = pa.types.is_dictionary(column.type) and column.type.value_type == pa.string()
    if column.type not in _CODED_TYPES and not is_coded_text:
        return None
    coded = column.dictionary_encode()
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    if len(coded.dictionary) * FEWEST_REPEATS > len(coded):
        return None
    codes = to_series(coded.indices).cast(pl.UInt32).shrink_dtype()
    return RepeatedValues(to_series(coded.dictionary, name), codes)
