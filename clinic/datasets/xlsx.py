"""A dataset on a sheet of a workbook."""

import re
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from clinic.datasets.tables import HEAD_ROWS, Table, header_row, table_of
from clinic.datasets.workbook import Sheet, read_sheets, sheet_xml
from clinic.errors import ClinicError

# The reader gives both of these as empty cells, which would pass for missing values.
_ERROR = re.compile(rb"""\bt=["']e["']""")
_NOT_CALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_xlsx(path: Path, encoding: str | None) -> Table:
    sheet = _the_sheet(read_sheets(path), path.stem)
    _refuse_unknown_values(path)
    head = [[_text(cell) for cell in row] for row in sheet.rows[:HEAD_ROWS]]
    above = header_row(head)
    if merged := next((first for first, last in sheet.merged if last[0] > above and first != last), None):
        raise ClinicError(
            f"cells are merged in row {merged[0] + 1}, so it is unclear which hold the value. Unmerge them."
        )
    cells = zip(*sheet.rows[above:], strict=True)
    columns = [pl.Series([_text(cell) for cell in column[1:]], dtype=pl.String) for column in cells]
    table = table_of(path.stem.upper(), head[above], columns, any(map(any, head[:above])))
    table.mark = "."
    return table


def _the_sheet(sheets: list[Sheet], stem: str) -> Sheet:
    filled = [sheet for sheet in sheets if sheet.rows and not sheet.hidden]
    named = [sheet for sheet in filled if sheet.name.strip().upper() == stem.upper()]
    if len(named or filled) != 1:
        found = ", ".join(sheet.name for sheet in filled)
        raise ClinicError(f"has data on sheets {found}. Keep one, or name it {stem}." if filled else "holds no data.")
    return (named or filled)[0]


def _refuse_unknown_values(path: Path) -> None:
    for _, piece in sheet_xml(path):
        for found in (*islice(_ERROR.finditer(piece), 1), *_NOT_CALCULATED.finditer(piece)):
            cell = piece[piece.rfind(b"<c ", 0, found.start()) : found.end() + 40].partition(b">")[0].decode()
            if 't="str"' not in cell:  # a formula whose result is blank text
                place = re.search(r'r="(\w+)"', cell)
                raise ClinicError(
                    f"cell {place[1] if place else '?'} holds an error, or a formula that was never calculated. "
                    "Correct it in a spreadsheet program, and save."
                )


def _text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0") if abs(cell) < 1e15 else f"{cell:.17e}"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell).upper() if isinstance(cell, int) else cell.isoformat()
