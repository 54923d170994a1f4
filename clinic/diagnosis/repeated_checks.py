"""Checks of one side, beside the differences. One that repeats a difference is evidence on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from clinic.diagnosis.cause_links import is_root, mark_probable
from clinic.diagnosis.dataset_pair import (
    ROLES,
    SIDES,
    DatasetPair,
    row_column,
    sides_with_rows,
)
from clinic.diagnosis.phrases import literals, title
from clinic.diagnosis.study_lineage import StudyLineage
from clinic.qc.attributes import ATTRIBUTES
from clinic.qc.findings import BOTH, ROW_KINDS, Discrepancy, Finding, Table


@dataclass
class Repeat:
    """The cells of a check of one side that lie in a difference."""

    check: Finding
    side: int
    cells: pl.DataFrame
    knows_value: bool  # the rule allows only the `expected` value of each cell


def place_checks(
    others: Sequence[Discrepancy],
    differences: Sequence[Discrepancy],
    pairs: Mapping[str, DatasetPair],
    lineage: StudyLineage,
) -> list[Discrepancy]:
    """Returns `others` without what only repeats a difference."""
    for difference, repeats in _take_repeats(others, differences).items():
        _blame(difference, repeats, pairs[difference.finding.dataset])
    kept = [other for other in others if other.cells.height]
    for check in kept:
        finding = check.finding
        if check.cells.height < finding.count:
            summary = (
                f"{finding.summary} This finding lists the {check.cells.height:,} that no other "
                "finding covers."
            )
            check.finding = replace(finding, count=check.cells.height, summary=summary)
        if check.cause not in kept:
            check.cause = None
    for check in kept:
        if check.cause:
            cause = title(check.cause, check.finding.dataset)
            check.finding.summary += f" This probably follows from {cause}."
        elif _is_check_of_values(check.finding):
            _find_probable_cause(check, [*differences, *kept], lineage)
    return kept


def _take_repeats(
    checks: Sequence[Discrepancy], differences: Sequence[Discrepancy]
) -> dict[Discrepancy, list[Repeat]]:
    by_variable: dict[tuple[str, str | None], list[Discrepancy]] = {}
    for difference in differences:
        finding = difference.finding
        variable = None if finding.kind in ROW_KINDS else finding.variable
        by_variable.setdefault((finding.dataset, variable), []).append(difference)
    repeats: dict[Discrepancy, list[Repeat]] = {}
    for check in checks:
        if not _is_check_of_values(check.finding):
            continue
        for difference in by_variable.get((check.finding.dataset, check.finding.variable), []):
            if repeat := _take_repeat(check, difference):
                repeats.setdefault(difference, []).append(repeat)
    return repeats


def _is_check_of_values(finding: Finding) -> bool:
    return finding.kind == "check" and finding.side != BOTH and finding.check not in ATTRIBUTES


def _side_of(check: Finding) -> int:
    return ROLES.index(check.at_fault or "base")


def _take_repeat(check: Discrepancy, difference: Discrepancy) -> Repeat | None:
    """Takes out of the check the cells that lie in the difference."""
    side = _side_of(check.finding)
    place = row_column(side) if sides_with_rows(check) else "key"
    if place not in difference.cells.columns:
        return None
    places = difference.cells[place].cast(check.cells[place].dtype)
    is_repeated = check.cells[place].is_in(places.implode())
    if not is_repeated.any():
        return None
    knows_value = "expected" in check.cells and not check.allows_others
    repeat = Repeat(check.finding, side, check.cells.filter(is_repeated), knows_value)
    check.cells = check.cells.filter(~is_repeated)
    return repeat


def _blame(difference: Discrepancy, repeats: list[Repeat], pair: DatasetPair) -> None:
    """Says which side breaks a rule in the difference's cells, and what the rule expects."""
    finding = difference.finding
    rows: list[list[str | None]] = []
    for repeat in repeats:
        side_name = pair.side_names[repeat.side]
        rows.append(
            [side_name, repeat.check.check, f"{repeat.cells.height:,}", repeat.check.summary]
        )
        finding.evidence.spec = repeat.check.evidence.spec or finding.evidence.spec
    columns = ["side", "check", "of these cells", "finding"]
    finding.evidence.tables.append(Table(title="Checks that fail", columns=columns, rows=rows))

    sides = {repeat.side for repeat in repeats}
    if len(sides) == len(SIDES):
        finding.at_fault = "both"
        finding.summary += " Both sides break the rule."
        return
    (side,) = sides
    finding.at_fault = ROLES[side]
    widest = max(repeats, key=lambda repeat: (repeat.cells.height, repeat.knows_value))
    sentence = f"According to the rule, {pair.side_names[side]} is wrong"
    if widest.cells.height < finding.count:
        sentence += f" in {widest.cells.height:,} of these rows"
    if widest.knows_value and not pair.is_blinded(finding.variable or ""):
        sentence += f": {_what_is_expected(widest)}"
    finding.summary += f" {sentence}."


def _what_is_expected(repeat: Repeat) -> str:
    actual, expected = (
        literals(repeat.cells[name].head(1))[0].replace("(missing)", "missing")
        for name in (ROLES[repeat.side], "expected")
    )
    if repeat.cells["expected"].n_unique() == 1:
        return f"the value should be {expected}"
    return f"for example, {actual} should be {expected}"


def _find_probable_cause(
    check: Discrepancy, findings: Sequence[Discrepancy], lineage: StudyLineage
) -> None:
    cause = next(_probable_causes(check, findings, lineage), None)
    if cause is not None and is_root(check):
        name = title(cause, check.finding.dataset)
        if cause.finding.kind == "check":
            name = f"what both sides do in {name}"
        mark_probable(check, cause, f"This probably follows from {name}")


def _probable_causes(
    check: Discrepancy, findings: Sequence[Discrepancy], lineage: StudyLineage
) -> Iterator[Discrepancy]:
    """For a check that one side fails where no difference shows, the likeliest first."""
    finding = check.finding
    nearby = [other for other in findings if other.finding.dataset == finding.dataset]
    for other in nearby:
        is_same_check = (other.finding.variable, other.finding.check) == (
            finding.variable,
            finding.check,
        )
        if is_same_check and other.finding.side == BOTH:
            yield other

    for other in nearby:
        if other.finding.kind == "unmatched_rows" and _is_about_rows_of(check, other):
            yield other

    if finding.variable:
        itself = finding.dataset, finding.variable
        read = {itself, *lineage.inputs(*itself)}
        for other in findings:
            is_on_types = other.finding.kind == "type_conflict" and not sides_with_rows(other)
            if is_on_types and (other.finding.dataset, other.finding.variable) in read:
                yield other


def _is_about_rows_of(check: Discrepancy, unmatched: Discrepancy) -> bool:
    row = row_column(_side_of(check.finding))
    if sides_with_rows(check) and row in unmatched.cells:
        return check.cells[row].is_in(unmatched.cells[row].cast(pl.UInt32).implode()).all()
    names_lacking_records = check.finding.variable is None and not sides_with_rows(check)
    return names_lacking_records and row not in unmatched.cells
