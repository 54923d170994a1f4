"""A comparison as plain text, to file with the QC record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from clinic.qc.equality import NORMALISED
from clinic.qc.outcome import ComparisonOutcome
from clinic.qc.text import cell_text, counted, key_text, percent, printable, shown

MAX_PRINT = 50


def listing(outcome: ComparisonOutcome, limit: int) -> str:
    """Shows up to `limit` rows for each variable and each kind of row, and counts the rest."""
    lines = [
        *outcome.headline(),
        f"Normalised: {NORMALISED}.",
        f"Keys: {', '.join(outcome.keys) or 'none'}. SYSINFO: {outcome.sysinfo}.",
        *_datasets(outcome),
        *_variables(outcome),
        *_attributes(outcome),
        *_rows(outcome, limit),
        *_values(outcome, limit),
    ]
    return "".join(f"{printable(line)}\n" for line in lines)


def _datasets(outcome: ComparisonOutcome) -> Iterator[str]:
    rows = []
    for side, dataset in (("base", outcome.base), ("compare", outcome.compare)):
        file, created = str(dataset.path or dataset.name), str(dataset.created or "not recorded")
        rows.append((side, file, created, str(len(dataset.variables)), f"{dataset.rows:,}"))
    return _table("Datasets", ("Side", "File", "Created", "Variables", "Rows"), rows)


def _variables(outcome: ComparisonOutcome) -> Iterator[str]:
    rows = []
    for variable in outcome.summary.variables:
        counts = f"{variable.compared:,}", f"{variable.different:,}", percent(variable.agreeing)
        rows.append((variable.name, variable.status, *counts))
    return _table("Variables", ("Variable", "Status", "Compared", "Different", "Agree"), rows)


def _attributes(outcome: ComparisonOutcome) -> Iterator[str]:
    rows = []
    for difference in outcome.attributes.differing:
        owner = difference.variable or "(dataset)"
        rows.append((owner, difference.attribute, difference.base, difference.compare))
    return _table("Attributes that differ", ("Variable", "Attribute", "Base", "Compare"), rows)


def _rows(outcome: ComparisonOutcome, limit: int) -> Iterator[str]:
    pairs = outcome.pairs
    for title, dataset, rows in (
        ("Rows only in base", outcome.base, pairs.only_base),
        ("Rows only in compare", outcome.compare, pairs.only_compare),
        ("Rows with duplicate keys in base", outcome.base, pairs.duplicate_base),
        ("Rows with duplicate keys in compare", outcome.compare, pairs.duplicate_compare),
    ):
        if len(rows):
            numbers = [str(row + 1) for row in rows[:limit]]
            keys = key_text(dataset, outcome.keys, rows[:limit])
            yield from _table(title, ("Row", "Key"), zip(numbers, keys, strict=True), len(rows))


def _values(outcome: ComparisonOutcome, limit: int) -> Iterator[str]:
    spreads = {variable.name: variable.spread for variable in outcome.summary.variables}
    totals = {name: cells.height for name, cells in outcome.all_cells.items()}
    for name, rows in _first_cells(outcome, limit).items():
        yield from _table(f"Values of {name}", ("Key", "Base", "Compare"), rows, totals[name])
        if spread := spreads[name]:
            yield f"Compare minus base: {spread}."


def _first_cells(outcome: ComparisonOutcome, limit: int) -> dict[str, list[tuple[str | None, ...]]]:
    """By variable, the key and both values as text.

    There may be thousands of variables, so those of one type are turned into text together.
    """
    all_cells = outcome.all_cells
    by_type = defaultdict(list)
    for name, cells in all_cells.items():
        by_type[tuple(cells.columns), tuple(cells.dtypes)].append(name)
    first_cells: dict[str, list[tuple[str | None, ...]]] = {name: [] for name in all_cells}
    for names in by_type.values():
        parts = [all_cells[name].head(limit) for name in names]
        cells = pl.concat(parts, rechunk=True)
        keys = key_text(outcome.base, outcome.keys, cells["base_row"].to_numpy())
        rows = zip(keys, cell_text(cells, "base"), cell_text(cells, "compare"), strict=True)
        for name, part in zip(names, parts, strict=True):
            first_cells[name] = list(islice(rows, part.height))
    return first_cells


def _table(
    title: str, header: tuple[str, ...], rows: Iterable[Iterable[str | None]], total: int = 0
) -> Iterator[str]:
    """Aligned columns under a title, or nothing without rows. `total` counts those cut off too."""
    body = [tuple(shown(value) for value in row) for row in rows]
    if not body:
        return
    yield from ("", title, "-" * len(title))
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    for row in (header, *body):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    if total > len(body):
        yield f"... and {counted(total - len(body), 'more row')}."
