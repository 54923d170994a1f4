"""Gives each finding an id that says what it is."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from clinic.qc.findings import KINDS, Discrepancy, Finding

MOST_CHARACTERS = 32  # of a condition in an id


def give_ids(discrepancies: Sequence[Discrepancy]) -> None:
    """The plain id goes to a variable's differing values, and among those to the largest root."""
    used: set[str] = set()
    for discrepancy in sorted(discrepancies, key=_precedence):
        finding = discrepancy.finding
        finding.id = next(name for name in _names(discrepancy) if name.upper() not in used)
        used.add(finding.id.upper())


def _precedence(discrepancy: Discrepancy) -> tuple[bool, bool, bool, bool, int]:
    finding = discrepancy.finding
    is_across_types = finding.kind == "type_conflict" and "base_row" in discrepancy.cells
    is_knock_on = discrepancy.cause is not None
    is_check = finding.kind == "check"
    return finding.kind != "values", is_check, is_across_types, is_knock_on, -finding.count


def _word(finding: Finding) -> str:
    if finding.variable and finding.kind == "revised":
        return f"{finding.variable}.revised"
    if finding.variable and finding.kind != "unmatched_rows":
        return finding.variable
    return KINDS[finding.kind].id_word


def _short_id(finding: Finding, seen_from: str) -> str:
    """Without its dataset, unless that is another one."""
    whole = finding.id or f"{finding.dataset}.{_word(finding)}"
    return whole.removeprefix(f"{seen_from}.")


def _names(discrepancy: Discrepancy) -> Iterator[str]:
    """The plain id, then ever longer ones. Only the last resort is a number."""
    name = f"{discrepancy.finding.dataset}.{_word(discrepancy.finding)}"
    yield name
    for mark in _marks(discrepancy):
        name += "." + re.sub(r"\W+", "_", mark).strip("_")
        yield name
    for number in count(2):
        yield f"{name}.part{number}"


def _marks(discrepancy: Discrepancy) -> list[str]:
    """What tells a finding from the others on its variable, the most telling first."""
    finding = discrepancy.finding
    condition = finding.condition and finding.condition[:MOST_CHARACTERS]
    source = _source(discrepancy)
    if finding.kind == "unmatched_rows":
        near = finding.variable and f"but_for_{finding.variable}"
        marks = [f"only_in_{finding.side}", near, condition, source]
    elif finding.kind == "values":
        marks = [source or condition or finding.pattern]
    elif finding.kind == "type_conflict":
        marks = ["values" if "base_row" in discrepancy.cells else "type", finding.pattern]
    else:
        check = finding.check if finding.check != finding.kind else None
        marks = [check, finding.side]
    return [mark for mark in marks if mark]


def _source(discrepancy: Discrepancy) -> str | None:
    """What a knock-on follows from."""
    finding, cause = discrepancy.finding, discrepancy.cause
    if discrepancy.follows_from:
        origins = [_short_id(it.finding, finding.dataset) for it in discrepancy.follows_from]
        return f"from_{'_and_'.join(origins)}"
    if cause is None:
        return None
    if (cause.finding.dataset, cause.finding.variable) == (finding.dataset, finding.variable):
        return "probably_same_cause"
    return f"probably_from_{_short_id(cause.finding, finding.dataset)}"
