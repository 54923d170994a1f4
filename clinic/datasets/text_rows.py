"""Parting lines of text into rows and cells, for CSV and Dataset-JSON.

A delimiter or a line end counts unless an odd number of quotes comes before it. Cells are kept as
they are written, quotes and all, in coded columns. So a format reads only the distinct cells, and
the text is never held in memory. Arrow's and Polars' parsers neither give a row's bytes nor tell
which values had quotes.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from clinic.datasets.coded_columns import CodedColumn
from clinic.datasets.content import parsing
from clinic.datasets.data_file import Content, DataFile, Offsets
from clinic.datasets.dataset import Dataset, Positions
from clinic.datasets.row_pool import between, shares
from clinic.datasets.values import to_arrow, to_series
from clinic.threads import in_threads

if TYPE_CHECKING:
    from clinic.datasets.text_grid import TextGrid

Mask = NDArray[np.bool_]
Bits = NDArray[np.uint64]  # a mask with one bit for each byte of text, which is quicker to work on
QUOTE, LINE_FEED, RETURN = b'"\n\r'
_PIECE_BYTES = 1 << 20  # that are searched for rows at a time: they stay in the processor's cache
_BLOCK_BYTES = 4 << 20  # that are parted into cells at a time


class _Cells(NamedTuple):
    """One column of a block of rows. Each cell still has its delimiter or its line end."""

    distinct: pa.Array
    codes: Positions


class TextRows(ABC):
    """A `Poolable`: a file's rows, each from one of `bounds` to the next, and of `width` cells."""

    def __init__(
        self, file: DataFile, content: Content, bounds: Offsets, delimiter: str, width: int
    ) -> None:
        self.file = file
        self.content = content
        self.bounds = bounds
        self.delimiter = delimiter
        self.width = width
        self.rows = len(bounds) - 1
        self._cells: list[CodedColumn] = []

    @abstractmethod
    def refuse_row(self, row: int, count: int) -> NoReturn:
        """Raises the error for a row that has `count` cells."""

    @abstractmethod
    def from_cells(self, cells: list[CodedColumn]) -> "Dataset | TextGrid":
        """What the cells mean in this format."""

    def pool_with(self, other: object) -> None:
        if not isinstance(other, TextRows):
            return
        if (self.delimiter, self.width) == (other.delimiter, other.width):
            self._cells, other._cells = _pooled_cells([self, other])

    def stored_rows(self) -> pl.Series:
        return to_series(between(self.content, self.bounds))

    def parsed(self) -> "Dataset | TextGrid":
        cells = self._cells or _pooled_cells([self])[0]
        with self.file.unchanged(), parsing(self.file.path):
            return self.from_cells(cells)

    def cells_by_block(self, rows: Positions) -> list[list[_Cells]]:
        sizes = np.diff(self.bounds)[rows]
        block_starts = np.flatnonzero(np.diff(sizes.cumsum() // _BLOCK_BYTES)) + 1

        def block_cells(block: Positions) -> list[_Cells]:
            lines = between(self.content, self.bounds).take(to_arrow(block))
            return _coded(self._cells_in(lines, block), self.width)

        with self.file.unchanged(), parsing(self.file.path):
            return in_threads(block_cells, np.split(rows, block_starts))

    def _cells_in(self, lines: pa.Array, rows: Positions) -> pa.Array:
        """The first row's cells, then the second's, and so on."""
        _, bounds_buffer, text_buffer = lines.buffers()
        row_bounds = np.frombuffer(bounds_buffer, np.int64, len(lines) + 1)
        text = np.frombuffer(text_buffer, np.uint8)
        unquoted = _bits(text == ord(self.delimiter)) & ~_quoted(_bits(text == QUOTE))
        is_delimiter = np.unpackbits(unquoted.view(np.uint8), bitorder="little").view(bool)
        delimiters = np.flatnonzero(is_delimiter)
        counts = np.diff(np.searchsorted(delimiters, row_bounds)) + 1
        ragged = np.flatnonzero(counts != self.width)
        if len(ragged):
            for place in ragged.tolist():
                if lines[place].as_py().strip(f" \t\r\n{self.delimiter}".encode()):
                    self.refuse_row(int(rows[place]), int(counts[place]))
            empty_row = self.delimiter.encode() * (self.width - 1)
            mended = to_series(lines).set(pl.Series(counts != self.width), empty_row)
            return self._cells_in(mended.to_arrow(), rows)

        bounds = np.zeros(len(lines) * self.width + 1, np.int64)
        cell_ends = bounds[1:].reshape(len(lines), self.width)
        np.add(delimiters.reshape(len(lines), self.width - 1), 1, out=cell_ends[:, :-1])
        cell_ends[:, -1] = row_bounds[1:]
        return between(text, bounds)


def find_rows(content: Content, start: int, delimiter: str) -> tuple[Offsets, bool]:
    """The bounds of the rows from `start` on. A row takes in the empty lines that follow it.

    Also tells whether each quote plainly opens a cell, closes one, or is doubled within one.
    """
    text = np.frombuffer(content, np.uint8)
    has_returns = content.find(b"\r", start) >= 0
    line_ends = [np.array([start - 1])]
    has_plain_quotes, is_open = True, False
    # Pieces overlap by a byte, so that each byte is seen beside both its neighbours.
    for first in range(start, len(text), _PIECE_BYTES):
        piece = text[first : first + _PIECE_BYTES + 1]
        is_line_end = piece == LINE_FEED
        if has_returns:
            is_line_end |= piece == RETURN
        ends = np.flatnonzero(is_line_end[:-1] > is_line_end[1:])
        quotes = _bits(piece == QUOTE)
        if is_open or quotes.any():
            quoted = _quoted(quotes, is_open)
            is_open = bool(_are_set(quoted, min(len(piece), _PIECE_BYTES) - 1))
            ends = ends[~_are_set(quoted, ends)]
            is_line_end |= piece == ord(delimiter)
            bare_text = _bits(~is_line_end) & ~(quoted | quotes)
            if _follow(quotes, bare_text) or _follow(bare_text, quotes):
                has_plain_quotes = False
        line_ends.append(first + ends)
    if len(text) > start:
        line_ends.append(np.array([len(text) - 1]))
    return np.concatenate(line_ends) + 1, has_plain_quotes and not is_open


def _bits(mask: Mask) -> Bits:
    packed = np.packbits(mask, bitorder="little")
    bits = np.zeros(len(packed) // 8 + 1, "<u8")
    bits.view(np.uint8)[: len(packed)] = packed
    return bits


def _are_set(bits: Bits, positions: Offsets | int) -> Mask:
    return (bits.view(np.uint8)[positions >> 3] >> (positions & 7)) & 1 == 1


def _follow(later: Bits, earlier: Bits) -> bool:
    """Whether any of the `later` comes directly after one of the `earlier`."""
    return bool((later & (earlier << 1)).any() or (later[1:] & (earlier[:-1] >> 63)).any())


def _quoted(quotes: Bits, is_open: bool = False) -> Bits:
    """Where the count of quotes so far is odd."""
    odd = quotes.copy()
    odd[0] ^= is_open
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)  # turns all bits after an odd count
    return odd


def _coded(cells: pa.Array, width: int) -> list[_Cells]:
    """One dictionary for all cells is the quickest to make. Each column then takes its part."""
    encoded = cells.dictionary_encode()
    all_codes = _indices(encoded).reshape(-1, width)
    texts = encoded.dictionary.cast(pa.large_string())
    renumbered = np.empty(len(texts), np.uint32)
    columns = []
    for position in range(width):
        codes = all_codes[:, position].astype(np.intp)
        is_used = np.zeros(len(renumbered), bool)
        is_used[codes] = True
        used = np.flatnonzero(is_used)
        renumbered[used] = np.arange(len(used))
        small = np.min_scalar_type(len(used))
        # Unlike NumPy, Arrow gives the memory of so many small arrays back to the system.
        small_codes = np.frombuffer(pa.allocate_buffer(len(codes) * small.itemsize), small)
        small_codes[:] = renumbered.take(codes)
        columns.append(_Cells(texts.take(to_arrow(used)), small_codes))
    return columns


def _indices(encoded: pa.DictionaryArray) -> NDArray[np.int32]:
    return np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded))


def _pooled_cells(files: list[TextRows]) -> list[list[CodedColumn]]:
    """Each file's columns of cells."""
    file_shares = shares(files)
    blocks = []
    for file, share in zip(files, file_shares, strict=True):
        blocks += file.cells_by_block(share.added_rows)
    width, delimiter = files[0].width, files[0].delimiter
    by_position = dict(enumerate(zip(*blocks, strict=True)))
    blocks.clear()  # so that each column's blocks are freed as soon as they are joined

    def column_of_each_file(position: int) -> list[CodedColumn]:
        cells, codes = _joined(by_position.pop(position))
        is_last = position == width - 1
        cells = cells.str.strip_chars_end("\r\n") if is_last else cells.str.strip_suffix(delimiter)
        return [CodedColumn.in_pool(cells, codes, share) for share in file_shares]

    columns = in_threads(column_of_each_file, range(width))
    return [list(of_one_file) for of_one_file in zip(*columns, strict=True)]


def _joined(blocks: tuple[_Cells, ...]) -> tuple[pl.Series, Positions]:
    """One column's distinct cells in all blocks, and each row's code."""
    encoded = pa.concat_arrays([block.distinct for block in blocks]).dictionary_encode()
    new_codes = _indices(encoded).astype(np.min_scalar_type(len(encoded.dictionary)))
    codes, first = [], 0
    for block in blocks:
        codes.append(new_codes[first:].take(block.codes))
        first += len(block.distinct)
    return to_series(encoded.dictionary), np.concatenate(codes)
