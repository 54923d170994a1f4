"""Decoding the fixed-width rows of SAS files, a column at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from clinic.datasets.content import Bytes, encoding_of, parsing
from clinic.datasets.dataset import ALL, Rows
from clinic.datasets.values import to_arrow

BLANK = 32
_BATCH_BYTES = 64 << 20
_CACHED_BYTES = 1 << 20


@dataclass(eq=False)
class FixedWidth(ABC):
    """A `RecordSource`, given a format's way to find rows and to decode numbers."""

    path: Path
    rows: int
    width: int
    fields: Sequence[tuple[int, int]]
    is_text: Sequence[bool]
    declared: str | None  # the encoding
    notes: list[str] = field(default_factory=list, kw_only=True)

    @abstractmethod
    def records(self, rows: Rows) -> Bytes: ...

    @abstractmethod
    def numbers(self, cells: Bytes) -> NDArray[np.float64]: ...

    @cached_property
    def codec(self) -> str:
        return f"{type(self).__name__} {self.encoding}"

    @cached_property
    def encoding(self) -> str:
        """One for the whole file. Finding it takes a pass over the rows, so it waits until it matters."""
        if self.declared:
            return self.declared
        values = self._beyond_ascii()
        # SAS cuts a value at its length even within a character, which says nothing of the rest of the file.
        whole = b"\n".join(value for value in values if value[-1] < 128)
        with parsing(self.path):
            encoding = encoding_of(b"\n".join(values) if whole.isascii() else whole)
        if encoding != "utf-8":
            self._note("The file names no encoding and is not UTF-8, so it was read as Windows-1252.")
        return encoding

    def read(self, columns: Sequence[int], rows: Rows) -> list[pa.Array | pa.ChunkedArray]:
        parts: list[list[pa.Array]] = [[] for _ in columns]
        for records in self._batches(rows):
            for column, part, cells in zip(columns, parts, self._cells(records, columns), strict=True):
                part.append(self._text(cells) if self.is_text[column] else to_arrow(self.numbers(cells)))
        return [part[0] if len(part) == 1 else pa.chunked_array(part) for part in parts]

    def _batches(self, rows: Rows) -> Iterator[Bytes]:
        step = max(1, _BATCH_BYTES // max(self.width, 1))
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(self.rows)
            for first in range(start, max(stop, start + 1), step):
                yield self.records(slice(first, max(first, min(first + step, stop))))
        else:
            for first in range(0, max(len(rows), 1), step):
                yield self.records(rows[first : first + step])

    def _cells(self, records: Bytes, columns: Sequence[int]) -> list[Bytes]:
        """Copies the columns out, from as many rows at a time as stay in the processor's cache."""
        fields = [self.fields[column] for column in columns]
        views = [records[:, offset : offset + width].view(f"V{width}")[:, 0] for offset, width in fields]
        copies = [np.empty_like(view) for view in views]
        step = max(1024, _CACHED_BYTES // max(self.width, 1))
        for first in range(0, len(records), step):
            for view, copy in zip(views, copies, strict=True):
                copy[first : first + step] = view[first : first + step]
        return [copy.view(np.uint8).reshape(-1, copy.itemsize) for copy in copies]

    def _text(self, cells: Bytes) -> pa.Array:
        lowest = cells.view(np.int8).min(initial=BLANK)  # negative beyond ASCII
        if lowest <= 0 and not cells.all():
            cells[np.logical_and.accumulate((cells[:, ::-1] | BLANK) == BLANK, axis=1)[:, ::-1]] = BLANK
        if cells.shape[1] > 32:  # such a length is seldom used up
            used = np.flatnonzero(_any_bits(cells ^ np.uint8(BLANK)))
            cells = np.ascontiguousarray(cells[:, : used[-1] + 1 if len(used) else 1])
        offsets = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
        padded = pa.Array.from_buffers(pa.binary(), len(cells), [None, pa.py_buffer(offsets), pa.py_buffer(cells)])
        return padded.view(pa.string()) if lowest >= 0 else self._decoded(padded)

    def _decoded(self, padded: pa.Array) -> pa.Array:
        coded = padded.dictionary_encode()
        values = coded.dictionary.to_pylist()
        texts = [value.decode(self.encoding, "backslashreplace") for value in values]
        if any(text.count("\\x") > value.count(b"\\x") for text, value in zip(texts, values, strict=True)):
            self._note(f"Bytes that are not {self.encoding}, such as a cut character, are shown as \\xNN.")
        return pl.Series(texts, dtype=pl.String).to_arrow().take(coded.indices).cast(pa.string())

    def _beyond_ascii(self) -> list[bytes]:
        """The distinct text values that are not ASCII."""
        found: set[bytes] = set()
        for records in self._batches(ALL):
            high = _any_bits(records) >= 128
            for (offset, width), is_text in zip(self.fields, self.is_text, strict=True):
                if is_text and high[offset : offset + width].any():
                    cells = records[:, offset : offset + width]
                    found.update(np.unique(cells[cells.max(axis=1) >= 128].view(f"V{width}")).tolist())
        return sorted(found)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _any_bits(rows: Bytes) -> Bytes:
    """All rows OR-ed together. NumPy is at memory speed only over long rows, so 64 are taken as one."""
    whole, width = len(rows) // 64 * 64, rows.shape[1]
    folded = np.bitwise_or.reduce(rows[:whole].reshape(-1, 64 * width), axis=0).reshape(64, width)
    return np.bitwise_or.reduce(np.concatenate([folded, rows[whole:]]), axis=0)


def widened(cells: Bytes, order: str) -> NDArray[np.uint64]:
    """The bits of numbers in byte order `order`. One that is shorter than 8 bytes has lost its least significant."""
    if lost := 8 - cells.shape[1]:
        cells = np.pad(cells, ((0, 0), (0, lost) if order == ">" else (lost, 0)))
    return cells.view(f"{order}u8")[:, 0].astype(np.uint64, copy=False)
