"""The one in-memory form of a dataset, whatever file or frame it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias, runtime_checkable

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from clinic.datasets.repeated_values import FEWEST_ROWS, RepeatedValues, repeated_values
from clinic.datasets.values import normalised_frame, to_arrow, to_series, typed
from clinic.datasets.variable import Variable
from clinic.errors import ClinicError, did_you_mean

if TYPE_CHECKING:
    import pandas as pd

Positions = NDArray[np.integer]
Rows = slice | Positions  # a slice has no step
StoredColumn: TypeAlias = pa.Array | pa.ChunkedArray
ALL = slice(None)


class ColumnSource(Protocol):
    """Gives stored columns, by their position, on demand. Safe to call from several threads."""

    def read(self, columns: Sequence[int], rows: Rows) -> list[StoredColumn]: ...


@runtime_checkable
class RecordSource(ColumnSource, Protocol):
    """A source of fixed-width rows, whose cells can be proved equal without decoding them."""

    codec: str  # with one codec and one encoding, equal bytes are equal values
    fields: Sequence[tuple[int, int]]  # each column's offset and width; text is padded with blanks

    def records(self, rows: Rows) -> NDArray[np.uint8]:
        """One row of bytes for each row asked for."""

    def encoding_in(self, records: NDArray[np.uint8]) -> str | None:
        """None where their text is all ASCII, which spares finding the file's encoding."""


@runtime_checkable
class PooledSource(ColumnSource, Protocol):
    """A source that reads its rows from a pool, which it may share; see `row_pool`."""

    @property
    def places(self) -> Positions:
        """Each row's place in the pool."""

    def reads_alike(self, other: ColumnSource, column: int) -> bool:
        """Whether the two have one pool, and give each row of it the same value in this column."""


@dataclass
class ArrowSource:
    """Columns that are all in memory."""

    columns: Sequence[StoredColumn]

    def read(self, columns: Sequence[int], rows: Rows) -> list[StoredColumn]:
        return [pick(self.columns[column], rows) for column in columns]


def pick(column: StoredColumn, rows: Rows) -> StoredColumn:
    """The column's values in `rows`."""
    if isinstance(rows, slice):
        return column[rows]
    if len(rows) == 0:
        return column[:0]
    has_chunks = isinstance(column, pa.ChunkedArray) and column.num_chunks > 1
    if has_chunks and len(rows) * 8 < len(column):
        return _take_by_chunk(column, rows)
    return _take(column, rows)


def _take_by_chunk(column: pa.ChunkedArray, rows: Positions) -> StoredColumn:
    """For a few rows. To take from all chunks at once, Arrow would first join them."""
    starts = np.cumsum([0, *map(len, column.chunks)])[:-1]
    order = np.argsort(rows, kind="stable")
    rows_by_chunk = np.split(rows[order], np.searchsorted(rows[order], starts[1:]))
    taken = []
    for chunk, start, chunk_rows in zip(column.chunks, starts, rows_by_chunk, strict=True):
        if len(chunk_rows):
            taken.append(_take(chunk, chunk_rows - start))
    return _take(pa.chunked_array(taken), np.argsort(order))


def _take(column: StoredColumn, rows: Positions) -> StoredColumn:
    value_type = getattr(column.type, "value_type", column.type)
    if pa.types.is_string_view(value_type):  # Arrow cannot take from these
        taken = to_series(column).rechunk().gather(rows)
        return taken.to_arrow(compat_level=pl.CompatLevel.newest())
    return column.take(to_arrow(rows))


def check_names(names: Iterable[str], owner: object) -> None:
    """Refuses names that could not each stand for one column. `owner` is the file or dataset."""
    seen = set()
    for name in map(str.upper, names):
        if name in seen:
            raise ClinicError(f"{owner}: more than one variable is named {name}. Rename one.")
        if name.startswith("^") and name.endswith("$"):  # Polars would search by it
            raise ClinicError(
                f"{owner}: the name {name} would be taken for a regular expression. "
                "Rename the variable, without the ^ or the $."
            )
        seen.add(name)


@dataclass(eq=False)
class Dataset:
    """Metadata, and columns that are read on demand. Variable names are case-insensitive."""

    name: str
    variables: list[Variable]
    rows: int
    source: ColumnSource = field(repr=False)
    label: str | None = None
    keys: list[str] = field(default_factory=list)
    created: datetime | None = None  # as recorded inside the file, without a zone
    path: Path | None = None
    format: str | None = None
    notes: list[str] = field(default_factory=list)  # what the reader had to interpret

    def __post_init__(self) -> None:
        check_names([variable.name for variable in self.variables], self.path or self.name)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each variable's position, by its name in upper case."""
        return {variable.name.upper(): position for position, variable in enumerate(self.variables)}

    @property
    def names(self) -> list[str]:
        """The variables' names, in upper case."""
        return list(self.positions)

    def __contains__(self, name: object) -> bool:
        return str(name).upper() in self.positions

    def _position(self, name: str) -> int:
        if name not in self:
            raise ClinicError(
                f"{self.path or self.name} has no variable {name}.{did_you_mean(name, self.names)}"
            )
        return self.positions[name.upper()]

    def variable(self, name: str) -> Variable:
        return self.variables[self._position(name)]

    def stored(self, names: Iterable[str], rows: Rows = ALL) -> list[StoredColumn]:
        """Columns as the file holds them; see the module `values`."""
        return self.source.read([self._position(name) for name in names], rows)

    def series(self, names: Iterable[str], rows: Rows = ALL) -> list[pl.Series]:
        """The stored columns, in Polars, named in upper case."""
        names = [name.upper() for name in names]
        columns = self.stored(names, rows)
        return [to_series(column, name) for name, column in zip(names, columns, strict=True)]

    def frame(self, names: Iterable[str] | None = None, rows: Rows = ALL) -> pl.DataFrame:
        """Values to compute with: upper-case names, real dates, trimmed text, null for missing."""
        if names is None:
            return self._as_meant(self.series(self.names, rows))
        if rows is ALL and self.rows >= FEWEST_ROWS:
            return pl.DataFrame([self._long_column(name.upper()) for name in dict.fromkeys(names)])
        return self._as_meant(self.series(dict.fromkeys(names), rows))

    def _as_meant(self, stored: list[pl.Series]) -> pl.DataFrame:
        columns = [typed(column, self.variable(column.name).type) for column in stored]
        return normalised_frame(pl.DataFrame(columns))

    def _long_column(self, name: str) -> pl.Series:
        """Checks and diagnosis ask for the same columns many times."""
        if name not in self._repeated:
            (stored,) = self.stored([name])
            repeated = repeated_values(stored, name)
            if repeated is None:
                return self._as_meant([to_series(stored, name)]).to_series()
            self._repeated[name] = repeated
        distinct, codes = self._repeated[name]
        return self._as_meant([distinct]).to_series().gather(codes)

    @cached_property
    def _repeated(self) -> dict[str, RepeatedValues]:
        return {}

    def to_polars(self) -> pl.DataFrame:
        """All rows, with the file's own names. Every kind of missing value is null."""
        spellings = {variable.name.upper(): variable.name for variable in self.variables}
        return self.frame().rename(spellings)

    def to_pandas(self) -> "pd.DataFrame":
        """All rows, with the file's own names. Numbers keep their special missing values.

        The frame's `attrs` carry the labels and formats, for `write`.
        """
        from clinic.datasets.pandas_attrs import attrs_of

        frame = self.to_polars()
        floats = [name for name, dtype in frame.schema.items() if dtype == pl.Float64]
        for name, stored in zip(floats, self.series(floats), strict=True):
            if stored.dtype == pl.Float64:
                frame = frame.with_columns(stored.alias(name))
        converted = frame.to_pandas()
        converted.attrs = attrs_of(self)
        return converted
