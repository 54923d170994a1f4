"""Reading SAS datasets, without the rows that SAS has marked as deleted."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clinic.datasets import sas_pages
from clinic.datasets.content import header_text, parsing, refuse_too_large
from clinic.datasets.data_file import Bytes, DataFile, Offsets, private_copy
from clinic.datasets.dataset import Dataset, Positions, Rows
from clinic.datasets.fixed_width import FixedWidthSource, widened
from clinic.datasets.row_pool import Share, scattered_rows, shares
from clinic.datasets.sas_encodings import ENCODINGS
from clinic.datasets.sas_formats import join_format, numeric_type
from clinic.datasets.sas_pages import SasPages
from clinic.datasets.values import tagged_nan
from clinic.datasets.variable import Variable
from clinic.errors import ClinicError
from clinic.threads import batches, streamed

_COMPRESS_CHAR, _COMPRESS_BINARY = "SASYZCRL", "SASYZCR2"
_NUMERIC, _CHARACTER = 1, 2
_BATCH_BYTES = 8 << 20
_IN_MEMORY_BYTES = 512 << 20
# Where the row size subheader points to these two texts, in bytes from its end.
_LABEL_FROM_END = 130
_COMPRESSION_FROM_END = 118

# A missing number is a NaN whose sixth byte, inverted, is a letter's code or its place in these.
_LETTERS = np.frombuffer(b"_.ABCDEFGHIJKLMNOPQRSTUVWXYZ", np.uint8)
_MISSING_BY_LETTER = np.where(ord(".") == _LETTERS, np.nan, tagged_nan(_LETTERS))
_MISSING = np.full(256, np.nan)
_MISSING[: len(_LETTERS)] = _MISSING_BY_LETTER
_MISSING[_LETTERS] = _MISSING_BY_LETTER


@dataclass(eq=False, kw_only=True)
class Sas7bdatSource(FixedWidthSource):
    byte_order: str
    starts: Offsets  # of the rows

    @property
    def codec(self) -> str:
        return f"sas7bdat {self.byte_order}"

    def records(self, rows: Rows) -> Bytes:
        return self.file.gather(self.starts[rows], self.width)

    def numbers(self, cells: Bytes) -> NDArray[np.float64]:
        bits = widened(cells, self.byte_order)
        numbers = bits.view(np.float64)
        missing = np.flatnonzero(np.isnan(numbers))
        numbers[missing] = _MISSING[(~bits[missing] >> np.uint64(40)).astype(np.uint8)]
        return numbers


@dataclass(eq=False, kw_only=True)
class CompressedSas7bdatSource(Sas7bdatSource):
    """A `PooledSource`, whose pool is expanded when the first row is asked for."""

    sizes: Offsets  # of the rows, compressed; 0 for one that SAS left as it is
    compression: str

    def __post_init__(self) -> None:
        self._pool = _ExpandedPool([self])

    def pool_with(self, other: object) -> None:
        if not isinstance(other, CompressedSas7bdatSource):
            return
        if (self.compression, self.width) == (other.compression, other.width):
            self._pool = other._pool = _ExpandedPool([self, other])

    @property
    def places(self) -> Positions:
        return self._pool.share_of(self).places

    def reads_alike(self, other: object, column: int) -> bool:
        if not isinstance(other, CompressedSas7bdatSource) or other._pool is not self._pool:
            return False
        # A file that names no encoding gets one from all its rows, so the two may differ.
        has_one_encoding = self.declared_encoding and self.encoding == other.declared_encoding
        ours, theirs = (
            (source.codec, source.fields[column], source.is_text[column])
            for source in (self, other)
        )
        return ours == theirs and bool(has_one_encoding or not self.is_text[column])

    def records(self, rows: Rows) -> Bytes:
        return self._pool.records()[self._pool.share_of(self).places_of(rows)]

    def stored_rows(self) -> pl.Series:
        with parsing(self.file.path):
            ends = self.starts + np.where(self.sizes > 0, self.sizes, self.width)
            rows = scattered_rows(self.file.whole(), self.starts, ends)
        # These could have the bytes of a row that is not compressed, and mean something else.
        return rows.set(pl.Series(self.sizes == self.width), None)

    def expanded(self, rows: Positions) -> Bytes:
        from clinic.datasets.sas_compression import expand, ross, run_length

        step = run_length if self.compression == _COMPRESS_CHAR else ross
        with parsing(self.file.path):
            return expand(self.file, self.starts[rows], self.sizes[rows], self.width, step)


class _ExpandedPool:
    """The expanded rows of one file or two. Many are kept in a temporary file."""

    def __init__(self, sources: list[CompressedSas7bdatSource]) -> None:
        self._sources = sources
        self._shares: list[Share] = []
        self._records: Bytes | None = None
        self._lock = threading.RLock()

    def share_of(self, source: CompressedSas7bdatSource) -> Share:
        with self._lock:
            if not self._shares:
                self._shares = shares(self._sources)
        return self._shares[self._sources.index(source)]

    def records(self) -> Bytes:
        with self._lock:
            if self._records is None:
                self._records = self._all_records()
        return self._records

    def _all_records(self) -> Bytes:
        rows, width = self.share_of(self._sources[0]).pool_size, self._sources[0].width
        if rows * width > _IN_MEMORY_BYTES:
            content = private_copy(batch.tobytes() for batch in self._expanded_batches())
            return np.frombuffer(content, np.uint8).reshape(rows, width)
        records, done = np.empty((rows, width), np.uint8), 0
        for batch in self._expanded_batches():
            records[done : done + len(batch)] = batch
            done += len(batch)
        return records

    def _expanded_batches(self) -> Iterator[Bytes]:
        for source in self._sources:
            rows = self.share_of(source).added_rows
            size = _BATCH_BYTES // source.width + 1
            yield from streamed(
                source.expanded, [rows[batch] for batch in batches(len(rows), size)]
            )


def read_sas7bdat(file: DataFile, encoding: str | None) -> Dataset:
    pages = SasPages(file)
    encoding = encoding or _declared_encoding(pages)
    subheaders = _Subheaders(pages, encoding)
    variables, fields = subheaders.variables()
    rows, width = subheaders.total_rows - subheaders.deleted_rows, subheaders.row_width
    refuse_too_large(rows * width)

    layout: dict[str, Any] = {
        "file": file,
        "rows": rows,
        "width": width,
        "fields": fields,
        "is_text": [variable.type == "text" for variable in variables],
        "declared_encoding": encoding,
        "byte_order": pages.byte_order,
    }
    source: Sas7bdatSource
    if subheaders.compression in (_COMPRESS_CHAR, _COMPRESS_BINARY):
        starts, sizes = pages.compressed_rows(width)
        source = CompressedSas7bdatSource(
            **layout, starts=starts, sizes=sizes, compression=subheaders.compression
        )
    else:
        starts = pages.plain_rows(width, subheaders.total_rows, subheaders.rows_on_mixed_page)
        source = Sas7bdatSource(**layout, starts=starts)
    if len(starts) != rows:
        raise ValueError(
            f"it says {rows:,} rows and {len(starts):,} were found; it may be encrypted"
        )
    if subheaders.deleted_rows:
        source.notes.append(
            f"Rows that SAS marked as deleted were left out: {subheaders.deleted_rows:,}."
        )
    name = header_text(file.read(92, 32), encoding) or file.dataset_name
    return Dataset(
        name.upper(),
        variables,
        rows,
        source,
        label=subheaders.label,
        created=_created(pages),
        notes=source.notes,
    )


def _declared_encoding(pages: SasPages) -> str | None:
    (number,) = pages.unpack("B", 70)
    if number not in ENCODINGS:
        raise ClinicError(
            f"its text is in SAS's encoding number {number}. Name a similar encoding with "
            "--encoding."
        )
    return ENCODINGS[number]


def _created(pages: SasPages) -> datetime | None:
    (seconds,) = pages.unpack("d", 164 + pages.padding)
    if not 0 < seconds < 1e10:
        return None
    return datetime(1960, 1, 1) + timedelta(seconds=int(seconds))


class _Subheaders:
    """What the subheaders say. They hold no text themselves, but refer to blocks of it."""

    def __init__(self, pages: SasPages, encoding: str | None) -> None:
        self._pages = pages
        self._encoding = encoding
        self._text_blocks = pages.subheaders(sas_pages.TEXT)
        row_sizes = pages.subheaders(sas_pages.ROW_SIZE)
        if not self._text_blocks or not row_sizes:
            raise ClinicError(
                "describes no variables: it is encrypted or damaged. Save a copy without ENCRYPT=."
            )
        position, size = row_sizes[0]
        counts = pages.unpack("11W", position + 5 * pages.word)  # 11 words, after the first 5
        self.row_width, self.total_rows, self.deleted_rows = counts[:3]
        self.rows_on_mixed_page = counts[10]
        self.label = self._text(position + size - _LABEL_FROM_END)
        self.compression = self._text(position + size - _COMPRESSION_FROM_END)

    def variables(self) -> tuple[list[Variable], list[tuple[int, int]]]:
        """The variables, and each one's offset and width in a row."""
        pages, word = self._pages, self._pages.word
        column_size_at, _ = pages.subheaders(sas_pages.COLUMN_SIZE)[0]
        (count,) = pages.unpack("W", column_size_at + word)
        names = self._entries(sas_pages.NAMES, 8)
        attributes = self._entries(sas_pages.ATTRIBUTES, word + 8)
        formats = [position + 3 * word for position, _ in pages.subheaders(sas_pages.FORMAT)]
        described = min(len(names), len(attributes), len(formats))
        if not 0 < count <= described:
            raise ValueError(f"it describes {described} of {count} variables")

        variables, fields = [], []
        for number in range(count):
            name = self._text(names[number])
            offset, length, kind = pages.unpack("WI2xB", attributes[number])
            is_in_row = 0 < length <= self.row_width - offset
            is_valid_type = kind == _CHARACTER or (kind == _NUMERIC and length <= 8)
            if not (name and is_in_row and is_valid_type):
                raise ValueError(f"variable {name} has type {kind} and length {length}")
            variables.append(self._variable(name, kind, length, formats[number]))
            fields.append((offset, length))
        return variables, fields

    def _variable(self, name: str, kind: int, length: int, format_at: int) -> Variable:
        widths_and_decimals = self._pages.unpack("4H", format_at)
        format = join_format(self._text(format_at + 22), *widths_and_decimals[:2])
        return Variable(
            name=name,
            label=self._text(format_at + 28),
            type="text" if kind == _CHARACTER else numeric_type(format),
            length=length,
            format=format,
            informat=join_format(self._text(format_at + 16), *widths_and_decimals[2:]),
        )

    def _entries(self, signature: int, size: int) -> list[int]:
        """The position of each variable's entry, in subheaders that list many."""
        word = self._pages.word
        header_bytes, footer_bytes = word + 8, word + 4
        entries: list[int] = []
        for position, length in self._pages.subheaders(signature):
            first = position + header_bytes
            count = (length - header_bytes - footer_bytes) // size
            entries.extend(range(first, first + count * size, size))
        return entries

    def _text(self, reference_at: int) -> str | None:
        block, offset, length = self._pages.unpack("3H", reference_at)
        if not length:
            return None
        block_start, block_size = self._text_blocks[block]
        offset += self._pages.word
        if offset + length > block_size:
            raise ValueError("a name or label lies outside its block")
        return header_text(self._pages.file.read(block_start + offset, length), self._encoding)
