"""Puts roots that have one cause, but no lineage between them, under one root.

None of this is proof. Each joined finding says "probably", and needs a decision of its own.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from clinic import cdisc
from clinic.diagnosis.cause_links import is_root, mark_probable, mark_same_cause
from clinic.diagnosis.dataset_pair import BASE, SIDES, DatasetPair, rows_of, sides_with_rows
from clinic.diagnosis.text_patterns import habit_of_text_dates
from clinic.qc.findings import Discrepancy

# The most that is allowed for the chance that two variables' rows coincide by luck.
CHANCE, CHANCE_IN_ONE_RECORD = 0.001, 0.02
MOST = 0.8  # of a variable's differing rows
MOST_COMPARED = 60  # roots of one dataset, whose rows are held against each other


def join_roots(findings: Sequence[Discrepancy], pairs: Mapping[str, DatasetPair]) -> None:
    def roots(*kinds: str) -> list[Discrepancy]:
        return [it for it in findings if it.finding.kind in kinds and is_root(it)]

    for conflict in roots("type_conflict"):
        if not sides_with_rows(conflict):
            conflict.habit = _habit_of_types(conflict, pairs[conflict.finding.dataset])
    by_habit = sorted(roots("values", "type_conflict"), key=partial(_clearest_first, list(pairs)))
    for group in _grouped(by_habit, lambda it: it.habit):
        _join_different_variables(group, "the sides differ in the same way")
    for group in _grouped(roots("values"), lambda it: it.finding.dataset):
        _join_by_rows(pairs[group[0].finding.dataset], group)
    for group in _grouped(roots("missing_variable"), _same_variable):
        mark_same_cause(group, "the same side lacks that variable too")
    for group in _grouped(roots("missing_variable"), lambda it: it.finding.dataset):
        _join_missing_variables(group)
    for group in _grouped(roots("check"), _same_variable):
        _join_different_variables(group, "it fails the same check")
    for group in _grouped(roots("stale"), lambda it: it.finding.side):
        mark_same_cause(group, "both were made before their inputs")


def _clearest_first(datasets: list[str], root: Discrepancy) -> tuple[bool, bool, int, int]:
    """A finding on types says more than one on values, and a pattern more than none."""
    finding = root.finding
    is_on_values = bool(sides_with_rows(root))
    return is_on_values, finding.pattern is None, datasets.index(finding.dataset), -finding.count


def _grouped(
    findings: Iterable[Discrepancy], key_of: Callable[[Discrepancy], Hashable]
) -> list[list[Discrepancy]]:
    """The groups of two or more. A finding whose key is None is in none."""
    groups: dict[Hashable, list[Discrepancy]] = {}
    for discrepancy in findings:
        groups.setdefault(key_of(discrepancy), []).append(discrepancy)
    return [group for key, group in groups.items() if key is not None and len(group) > 1]


def _join_different_variables(group: list[Discrepancy], sign: str) -> None:
    """Parts of one variable were split for a reason, so they are not joined again."""

    def about(discrepancy: Discrepancy) -> tuple[object, ...]:
        finding = discrepancy.finding
        return finding.dataset, finding.variable, bool(sides_with_rows(discrepancy))

    others = [other for other in group if about(other) != about(group[0])]
    mark_same_cause([group[0], *others], sign)


def _same_variable(discrepancy: Discrepancy) -> Hashable:
    """The same in each dataset where one side lacks a variable, or fails one check of it."""
    finding = discrepancy.finding
    return (finding.variable, finding.check, finding.side) if finding.variable else None


def _habit_of_types(conflict: Discrepancy, pair: DatasetPair) -> str:
    types = conflict.cells.select("base", "compare").row(0)
    for side in SIDES:
        if types[side] == "text" and types[1 - side] in ("date", "datetime"):
            return habit_of_text_dates(pair.side_names[side])
    return " against ".join(types).replace("integer", "float")


def _join_by_rows(pair: DatasetPair, roots: list[Discrepancy]) -> None:
    """Variables that differ in the same rows, as when the sides chose different records."""
    by_size = sorted(roots, key=lambda root: -root.cells.height)[:MOST_COMPARED]
    for place, smaller in enumerate(by_size):
        for larger in by_size[:place]:
            if is_root(larger) and _share_rows(pair, larger, smaller):
                sign = "it differs in the same rows"
                if smaller.cells.height < larger.cells.height:
                    sign = "both come from one record, and the sides chose different ones"
                mark_same_cause([larger, smaller], sign)
                break


def _share_rows(pair: DatasetPair, larger: Discrepancy, smaller: Discrepancy) -> bool:
    variables = [root.finding.variable or "" for root in (larger, smaller)]
    share = larger.cells.height / max(len(pair.matched(BASE)), 1)
    if share > 0.5 or variables[0] == variables[1]:
        return False
    rows = rows_of(smaller.cells, BASE)
    is_shared = np.isin(rows, rows_of(larger.cells, BASE))
    if is_shared.mean() < MOST:
        return False
    if _come_from_one_record(pair, variables):  # two records may have one date
        return bool(share ** is_shared.sum() < CHANCE_IN_ONE_RECORD)
    if not is_shared.all():
        return False
    if (pair.name, variables[0]) in pair.lineage.ancestors([(pair.name, variables[1])]):
        return False  # it reads the other, and was found not to follow from it
    return len(rows) == larger.cells.height and bool(share ** len(rows) < CHANCE)


def _come_from_one_record(pair: DatasetPair, variables: list[str]) -> bool:
    """Whether both are read from a dataset in which a subject has many records."""
    if cdisc.CENSORING in pair.comparison.statuses:
        return all(variable in cdisc.OF_THE_EVENT for variable in variables)
    first, second = (
        {source for source, _ in pair.lineage.inputs(pair.name, variable)} for variable in variables
    )
    base = pair.side(BASE)
    sources = (first & second) - {pair.name}
    return any(base.link_keys(source) and not base.has_one_record(source) for source in sources)


def _join_missing_variables(roots: list[Discrepancy]) -> None:
    """Those that one side lacks; and one that each side has alone, which may be one variable."""
    roots = [root for root in roots if root.finding.pattern != "renamed"]
    if len(roots) == 2 and roots[0].finding.side != roots[1].finding.side:
        mark_probable(
            roots[1], roots[0], f"It is probably another name for {roots[0].finding.variable}"
        )
    for group in _grouped(roots, lambda root: root.finding.side):
        mark_same_cause(group, "the same side lacks both")
