"""What the quotes in a CSV file say."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from clinic.datasets.coded_columns import CodedColumn
from clinic.datasets.data_file import Content
from clinic.datasets.text_values import MISSING_WORDS
from clinic.errors import ClinicError

_QUOTED_VALUE = '"[^"]*(?:""[^"]*)*" *'


def check_quotes(content: Content, start: int, delimiter: str) -> bool:
    """Refuses a quote that is not closed, since it would swallow the rows after it.

    Tells whether the rows from `start` have quotes only in quoted values. A file with a bare 5" in
    it does not quote by any rule.
    """
    end = _value_ends(delimiter)
    if _consists_of(content, start, f'(?:{_QUOTED_VALUE}|[^"{end}]*)', end):
        return True
    value = f'(?:{_QUOTED_VALUE}|[^"{end}][^{end}]*)?'
    if _consists_of(content, start, value, end):
        return False
    valid = re.compile(f"(?>{value}[{end}])*+".encode()).match(content, start)
    line = content[: valid.end() if valid else start].count(b"\n") + 1
    raise ClinicError(
        f"a quote on line {line:,} is never closed. The file is cut off, or the quote does not "
        "belong there."
    )


def _value_ends(delimiter: str) -> str:
    """For a regular expression's class of characters."""
    return rf"\x{ord(delimiter):02x}\r\n"


def _consists_of(content: Content, start: int, value: str, end: str) -> bool:
    """By Arrow's regular expressions, which are many times faster on a whole file than Python's."""
    bounds = pa.py_buffer(np.array([start, len(content)], np.int64))
    rows = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(content)])
    return pc.match_substring_regex(rows, f"^(?:{value}[{end}])*{value}$")[0].as_py()


def with_bare_quotes_quoted(rows: bytes, delimiter: str) -> bytes:
    """Quotes each value such as 5" by the rule, so that a count of quotes shows what is quoted."""
    end = _value_ends(delimiter)
    quoted_or_bare = f'{_QUOTED_VALUE}|(?<![^{end}])(?P<bare>[^"{end}]++"[^{end}]*)'

    def by_rule(value: re.Match[bytes]) -> bytes:
        return b'"%b"' % value[0].replace(b'"', b'""') if value["bare"] else value[0]

    return re.sub(quoted_or_bare.encode(), by_rule, rows)


def unquoted(cells: pl.Series) -> pl.Series:
    """The values of cells as they are written. NA without quotes is null."""
    values = cells.set(cells == "NA", None)
    if not cells.str.starts_with('"').any():
        return values
    return values.str.replace(r'(?s)^"(.*)"( *)$', "$1$2").str.replace_all('""', '"', literal=True)


def quoted_columns(
    columns: Sequence[CodedColumn], delimiter: str, header_is_quoted: bool
) -> list[int]:
    """The positions of the columns, of cells as written, whose quotes may mark them as text."""
    quotes = {
        position: _Quotes(column, delimiter)
        for position, column in enumerate(columns)
        if _is_quoted(column.distinct).any()
    }
    # Excel and SAS quote only where they must, as in "1,234.5". That says nothing of the type.
    quotes_by_habit = header_is_quoted or any(
        column.are_on_all and column.needless.any() for column in quotes.values()
    )
    return [position for position, column in quotes.items() if column.mark_text(quotes_by_habit)]


def _is_quoted(cells: pl.Series) -> pl.Series:
    """Two quotes together are an empty value, or a quote within a value. Neither is a mark."""
    return cells.str.replace_all('""', "", literal=True).str.contains('"', literal=True)


class _Quotes:
    """Which of a column's distinct cells have quotes, and which could do without them."""

    def __init__(self, column: CodedColumn, delimiter: str) -> None:
        self._column = column
        self._values = unquoted(column.distinct)
        self.quoted = _is_quoted(column.distinct)
        self.needless = self.quoted & ~column.distinct.str.contains(f"[{_value_ends(delimiter)}]")
        self.are_on_all = (self.quoted == (self._values != "")).all()

    def mark_text(self, by_habit: bool) -> bool:
        marks = self.quoted if by_habit else self.needless
        if self.are_on_all:
            return marks.any()
        # Words such as "NA" may be quoted among numbers that are not.
        is_missing = self._values.str.strip_chars().is_in(MISSING_WORDS) & (self._values != "")
        return self._column.count(marks) > self._column.count(is_missing)
