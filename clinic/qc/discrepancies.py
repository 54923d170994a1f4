"""A comparison as plain findings: one for each variable, kind and side."""

from collections.abc import Iterator, Sequence

import polars as pl

from clinic.datasets.dataset import Positions
from clinic.qc.attributes import AttributeDifference
from clinic.qc.comparison import Comparison
from clinic.qc.findings import Discrepancy, Finding, Kind
from clinic.qc.text import counted, key_text, shown

SIDES = ("base", "compare")
MOST_KEYS_NAMED = 3
NAMED_CELLS = pl.Schema({"key": pl.String, "base": pl.String, "compare": pl.String})


def discrepancies(comparison: Comparison, names: tuple[str, str] = SIDES) -> list[Discrepancy]:
    """All that the comparison found. `names` are the two implementers'."""
    return [
        *_of_rows(comparison, names),
        *_of_variables(comparison, names),
        *_of_attributes(comparison, names),
    ]


def missing_dataset(
    dataset: str, is_present: tuple[bool, bool], names: tuple[str, str]
) -> Discrepancy:
    """The finding for a dataset that one side lacks, or both."""
    cells = _presence(dataset, *is_present)
    if not any(is_present):
        summary = (
            f"Neither side has {dataset}. If it is not due yet, set `datasets` in case.yaml to "
            "the datasets and tables that are due."
        )
        return _discrepancy(dataset, "missing_dataset", cells, summary)
    implementer = names[is_present.index(True)]
    summary = f"Only {implementer} has {dataset}, so it was not compared."
    return _discrepancy(dataset, "missing_dataset", cells, summary, side=implementer)


def _of_rows(comparison: Comparison, names: tuple[str, str]) -> Iterator[Discrepancy]:
    pairs = comparison.pairs
    for side, implementer, duplicates, unmatched in (
        ("base", names[0], pairs.duplicate_base, pairs.only_base),
        ("compare", names[1], pairs.duplicate_compare, pairs.only_compare),
    ):
        if len(duplicates):
            yield _duplicate_keys(comparison, side, implementer, duplicates)
        if len(unmatched):
            yield _unmatched_rows(comparison, side, implementer, unmatched)


def _duplicate_keys(
    comparison: Comparison, side: str, implementer: str, rows: Positions
) -> Discrepancy:
    dataset = comparison.base if side == "base" else comparison.compare
    cells = pl.DataFrame({f"{side}_row": rows, "key": key_text(dataset, comparison.keys, rows)})
    row_count = pl.len().over("key").cast(pl.String) + " rows"
    cells = cells.with_columns(row_count.alias(side))
    repeated = cells.select("key", side).unique(maintain_order=True)
    named = [f"{shown(key)} ({count})" for key, count in repeated.head(MOST_KEYS_NAMED).rows()]
    if repeated.height > MOST_KEYS_NAMED:
        named.append(f"and {repeated.height - MOST_KEYS_NAMED:,} more")
    summary = f"{implementer} repeats {counted(repeated.height, 'key')}: {'; '.join(named)}."
    return _discrepancy(comparison.name, "duplicate_keys", cells, summary, side=implementer)


def _unmatched_rows(
    comparison: Comparison, side: str, implementer: str, rows: Positions
) -> Discrepancy:
    other_side = "compare" if side == "base" else "base"
    cells = pl.DataFrame({f"{side}_row": rows}).with_columns(
        pl.lit("present").alias(side), pl.lit("absent").alias(other_side)
    )
    summary = f"{counted(len(rows), 'row')} only in {implementer}."
    return _discrepancy(comparison.name, "unmatched_rows", cells, summary, side=implementer)


def _of_variables(comparison: Comparison, names: tuple[str, str]) -> Iterator[Discrepancy]:
    for name, status in comparison.statuses.items():
        if status == "different":
            cells = comparison.cells[name]
            summary = f"{_differs_in(comparison, name, cells)}."
            yield _discrepancy(comparison.name, "values", cells, summary, variable=name)
        elif status == "type_conflict":
            yield from _type_conflict(comparison, name, names)
        elif status != "equal":
            in_base = status == "only_base"
            implementer = names[0] if in_base else names[1]
            cells = _presence(name, in_base, not in_base)
            summary = f"Only {implementer} has {name}."
            yield _discrepancy(
                comparison.name, "missing_variable", cells, summary, variable=name, side=implementer
            )


def _type_conflict(
    comparison: Comparison, name: str, names: tuple[str, str]
) -> Iterator[Discrepancy]:
    """One finding for the types, and another for the values that differ across them."""
    base_type = comparison.base.variable(name).type
    compare_type = comparison.compare.variable(name).type
    cells = comparison.cells_across_types.get(name)
    summary = f"{name} is {base_type} in {names[0]} and {compare_type} in {names[1]}."
    if cells is None:
        summary += " Its values agree when both are read as the same type."
    types = _named_cells([("type", base_type, compare_type)])
    yield _discrepancy(comparison.name, "type_conflict", types, summary, variable=name)
    if cells is not None:
        summary = (
            f"{_differs_in(comparison, name, cells)}, even when both are read as the same type."
        )
        yield _discrepancy(comparison.name, "type_conflict", cells, summary, variable=name)


def _differs_in(comparison: Comparison, name: str, cells: pl.DataFrame) -> str:
    return f"{name} differs in {cells.height:,} of {counted(len(comparison.pairs.base), 'row')}"


def _of_attributes(comparison: Comparison, names: tuple[str, str]) -> Iterator[Discrepancy]:
    by_variable: dict[str | None, list[AttributeDifference]] = {}
    for difference in comparison.attributes.differing:
        by_variable.setdefault(difference.variable, []).append(difference)
    for variable, differences in by_variable.items():
        cells = _named_cells([(each.attribute, each.base, each.compare) for each in differences])
        summary = " ".join(difference.sentence(*names) for difference in differences)
        yield _discrepancy(comparison.name, "attribute", cells, summary, variable=variable)


def _discrepancy(
    dataset: str,
    kind: Kind,
    cells: pl.DataFrame,
    summary: str,
    variable: str | None = None,
    side: str | None = None,
) -> Discrepancy:
    count = cells.height
    finding = Finding(
        dataset=dataset, variable=variable, side=side, kind=kind, count=count, summary=summary
    )
    return Discrepancy(finding, cells)


def _named_cells(rows: Sequence[tuple[str, str | None, str | None]]) -> pl.DataFrame:
    """Cells that belong to no row: each is a name, the base's text and the compare side's."""
    return pl.DataFrame(rows, NAMED_CELLS, orient="row")


def _presence(name: str, in_base: bool, in_compare: bool) -> pl.DataFrame:
    words = {True: "present", False: "absent"}
    return _named_cells([(name, words[in_base], words[in_compare])])
