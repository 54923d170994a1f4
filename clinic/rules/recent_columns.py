"""The columns that were used last. Files reach gigabytes, so not all of them stay in memory."""

from collections.abc import Callable, Hashable

import polars as pl

KEPT_BYTES = 64 << 20
VIEW_BYTES = 16  # that Polars keeps for each text, beside its characters


class RecentColumns:
    def __init__(self) -> None:
        self._columns: dict[Hashable, tuple[pl.Series, float]] = {}  # with sizes, the oldest first
        self._size = 0.0

    def get(self, key: Hashable, make: Callable[[], pl.Series]) -> pl.Series:
        if key in self._columns:
            column, size = self._columns.pop(key)
        else:
            column = make()
            size = column.estimated_size() + VIEW_BYTES * len(column) * (column.dtype == pl.String)
            self._size += size
        while self._size > KEPT_BYTES and self._columns:
            self._size -= self._columns.pop(next(iter(self._columns)))[1]
        self._columns[key] = column, size
        return column

    def clear(self) -> None:
        self._columns.clear()
        self._size = 0
