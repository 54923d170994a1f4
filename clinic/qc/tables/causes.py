"""Folds the cells in which two tables differ into findings, one for each cause."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import ROUND_DOWN
from os.path import commonprefix
from typing import NamedTuple

import polars as pl

from clinic.qc.discrepancies import NAMED_CELLS
from clinic.qc.findings import Discrepancy, Finding, Kind
from clinic.qc.tables.table_diff import CellDifference, Part, TablePair
from clinic.qc.text import counted
from clinic.tables.cell_numbers import PrintedNumber, read_cell, split_column_n
from clinic.tables.printed import displayed

MOST_GROUPS = 8  # cells that no cause explains make one finding for each group of rows, up to this
MOST_NAMED = 3
_LONGEST_QUOTE = 70


class PartWording(NamedTuple):
    kind: Kind
    variable: str  # a table has no variables, so this names the part of it
    noun: str
    what: str


WORDING: dict[Part, PartWording] = {
    "value": PartWording("values", "CELLS", "cell", "The value differs in"),
    "format": PartWording("format", "FORMAT", "cell", "The same content is written differently in"),
    "n": PartWording("values", "N", "heading", "The N differs in"),
    "label": PartWording("wording", "LABELS", "label", "The text differs in"),
    "order": PartWording("order", "ORDER", "place", "The order differs in"),
    "title": PartWording("wording", "TITLES", "title line", "The text differs in"),
    "footnote": PartWording("wording", "FOOTNOTES", "footnote line", "The text differs in"),
    "text": PartWording("values", "TEXT", "line", "The text outside the tables differs in"),
    "row": PartWording("unmatched_rows", "ROWS", "row", ""),
    "column": PartWording("missing_variable", "COLUMNS", "column", ""),
}
_ROUNDINGS = {
    "decimals": "The number of decimals differs in",
    "rounding": "The sides probably round differently: the last digit differs by one in",
}


def table_findings(
    name: str, pairs: list[TablePair], others: list[CellDifference], sides: tuple[str, str]
) -> list[Discrepancy]:
    """`others` lie outside the paired tables."""
    by_part: dict[Part, list[CellDifference]] = defaultdict(list)
    findings = []
    for pair in pairs:
        findings += _of_values(name, sides, pair)
    for difference in [*(it for pair in pairs for it in pair.differences), *others]:
        by_part[difference.part].append(difference)
    for part, cells in by_part.items():
        if part in ("row", "column"):
            findings += _of_one_side(name, cells, sides)
        elif part not in ("value", "n"):
            findings.append(_finding(name, sides, cells))
    return findings


def discrepancy_of(
    finding: Finding, cells: Sequence[tuple[str, str | None, str | None]]
) -> Discrepancy:
    """Each cell is a key and two texts. It shows all that a decision on it rests on."""
    texts = [[text and displayed(text) for text in cell] for cell in cells]
    finding.summary = displayed(finding.summary)
    return Discrepancy(finding, pl.DataFrame(texts, NAMED_CELLS, orient="row"))


def _finding(
    name: str,
    sides: tuple[str, str],
    cells: list[CellDifference],
    what: str | None = None,
    pattern: str | None = None,
) -> Discrepancy:
    first = cells[0]
    wording = WORDING[first.part]
    link = ":" if len(cells) == 1 else ", such as"
    in_base, in_compare = _quoted(first.base, first.compare)
    summary = (
        f"{what or wording.what} {counted(len(cells), wording.noun)}{link} {first.key}, "
        f"where {sides[0]} has {in_base} and {sides[1]} has {in_compare}."
    )
    finding = Finding(
        dataset=name,
        variable=wording.variable,
        kind=wording.kind,
        count=len(cells),
        pattern=pattern,
        summary=summary,
    )
    return discrepancy_of(finding, [(cell.key, cell.base, cell.compare) for cell in cells])


def _quoted(base: str | None, compare: str | None) -> list[str]:
    """Of a long text, the part where the two start to differ."""
    same = len(commonprefix([base or "", compare or ""]))
    quotes = []
    for text in (base, compare):
        if not text:
            quotes.append("nothing")
            continue
        start = max(same - 20, 0) if len(text) > _LONGEST_QUOTE else 0
        end = start + _LONGEST_QUOTE
        quotes.append(f'"{"..." if start else ""}{text[start:end]}{"..." if text[end:] else ""}"')
    return quotes


def _of_one_side(
    name: str, cells: list[CellDifference], sides: tuple[str, str]
) -> list[Discrepancy]:
    findings = []
    wording = WORDING[cells[0].part]
    for side, implementer in enumerate(sides):
        own = [cell for cell in cells if (cell.compare, cell.base)[side] is None]
        if not own:
            continue
        items = list(dict.fromkeys(cell.item for cell in own))
        named = "; ".join(items[:MOST_NAMED]) + ("; ..." if len(items) > MOST_NAMED else "")
        finding = Finding(
            dataset=name,
            variable=wording.variable,
            kind=wording.kind,
            side=implementer,
            count=len(own),
            summary=f"{counted(len(items), wording.noun)} only in {implementer}: {named}.",
        )
        findings.append(discrepancy_of(finding, [(it.key, it.base, it.compare) for it in own]))
    return findings


def _of_values(name: str, sides: tuple[str, str], pair: TablePair) -> list[Discrepancy]:
    cells = [cell for cell in pair.differences if cell.part == "value"]
    headings = [cell for cell in pair.differences if cell.part == "n"]
    findings = []
    if headings:
        root = _finding(name, sides, headings, pattern="another N")
        findings.append(root)
        under_n = [cell for cell in cells if _column_ns(pair, cell)]
        cells = [cell for cell in cells if not _column_ns(pair, cell)]
        for is_proved, what in (
            (True, "The different N fully explains the difference in"),
            (False, "Under a heading whose N differs, the value also differs in"),
        ):
            own = [cell for cell in under_n if _follows_from_n(pair, cell) == is_proved]
            if own:
                findings.append(_finding(name, sides, own, what))
                findings[-1].cause, findings[-1].finding.proved = root, is_proved

    # A last digit that is one apart is no matter of rounding if the cells around it differ too.
    patterns = [_rounding(cell, pair.dataset_side) for cell in cells]
    disturbed = {_block(pair, cell) for cell, it in zip(cells, patterns, strict=True) if not it}
    by_pattern: dict[str | None, list[CellDifference]] = defaultdict(list)
    for cell, pattern in zip(cells, patterns, strict=True):
        by_pattern[None if _block(pair, cell) in disturbed else pattern].append(cell)
    for pattern, own in by_pattern.items():
        if pattern:
            findings.append(_finding(name, sides, own, _ROUNDINGS[pattern], pattern))
        else:
            findings += [_finding(name, sides, group) for group in _groups(pair, own)]
    return findings


def _block(pair: TablePair, cell: CellDifference) -> tuple[tuple[str, ...], int | None]:
    """The rows beside the cell's own, in its column."""
    path = pair.base.row_paths[cell.row or 0]
    return path[:-1] or path, cell.column


def _groups(pair: TablePair, cells: list[CellDifference]) -> list[list[CellDifference]]:
    """By the outermost group of rows, or by column, whichever makes fewer."""
    by_rows, by_column = defaultdict(list), defaultdict(list)
    for cell in cells:
        by_rows[pair.base.row_paths[cell.row or 0][:1]].append(cell)
        by_column[cell.column].append(cell)
    is_flat = all(len(pair.base.row_paths[cell.row or 0]) <= 1 for cell in cells)
    groups = min(list(by_rows.values()), list(by_column.values()), key=len)
    is_everywhere = len(by_rows) > MOST_GROUPS or (is_flat and len(by_rows) > MOST_NAMED)
    return [cells] if is_everywhere else groups


def _column_ns(pair: TablePair, cell: CellDifference) -> tuple[int, int] | None:
    """The two sides' N over the cell, if they differ."""
    column = cell.column or 0
    paths = pair.base.columns[column], pair.compare.columns[pair.columns.partners[column]]
    ours, theirs = (split_column_n(" ".join(path))[1][-1:] for path in paths)
    return (ours[0], theirs[0]) if ours and theirs and ours != theirs else None


def _follows_from_n(pair: TablePair, cell: CellDifference) -> bool:
    """Whether both sides have one count, and each divides it by its own N."""
    row, column = cell.row or 0, cell.column or 0
    places = (row, column), (pair.rows.partners[row], pair.columns.partners[column])
    counts, templates = set(), set()
    sides = zip((pair.base, pair.compare), places, _column_ns(pair, cell) or (), strict=True)
    for table, (own_row, own_column), n in sides:
        texts = table.rows[own_row].cells
        reading = read_cell(texts[own_column])
        numbers = reading.numbers
        if len(numbers) == 1:  # the percentage may have a column of its own
            numbers = read_cell(texts[own_column - 1]).numbers + numbers
        if len(numbers) != 2 or not n or not numbers[1].could_be(100 * float(numbers[0].value) / n):
            return False
        counts.add(numbers[0])
        templates.add((reading.template, numbers[1].decimals))
    return len(counts) == 1 and (len(templates) == 1 or pair.dataset_side is not None)


def _rounding(cell: CellDifference, dataset_side: int | None) -> str | None:
    ours, theirs = read_cell(cell.base or ""), read_cell(cell.compare or "")
    if len(ours.numbers) != len(theirs.numbers) or (
        dataset_side is None and ours.template != theirs.template
    ):
        return None
    patterns: Counter[str | None] = Counter()
    for place, numbers in enumerate(zip(ours.numbers, theirs.numbers, strict=True)):
        if numbers[0] == numbers[1]:
            continue
        if dataset_side is None:
            patterns[
                _between_printed(*numbers, is_percentage=place == 1 and "%" in (cell.base or ""))
            ] += 1
        elif not numbers[1 - dataset_side].is_rounding_of(numbers[dataset_side].value):
            patterns[_from_exact(numbers[1 - dataset_side], numbers[dataset_side])] += 1
    return None if None in patterns else next(iter(patterns), None)


def _between_printed(
    first: PrintedNumber, second: PrintedNumber, is_percentage: bool
) -> str | None:
    if first.bound or second.bound:
        return None
    coarse, fine = sorted((first, second), key=lambda number: number.decimals)
    if coarse.decimals < fine.decimals:
        return "decimals" if coarse.could_be(float(fine.value)) else None
    is_count = fine.decimals == 0 and not is_percentage
    return "rounding" if abs(first.value - second.value) == fine.unit and not is_count else None


def _from_exact(printed: PrintedNumber, exact: PrintedNumber) -> str | None:
    """A half that went the other way, or digits that were cut off."""
    if printed.bound or exact.bound:
        return None
    if exact.decimals <= printed.decimals:
        return _between_printed(printed, exact, is_percentage=False)
    cut = (exact.value / printed.unit).to_integral_value(ROUND_DOWN) * printed.unit
    return "rounding" if cut == printed.value or printed.could_be(float(exact.value)) else None
