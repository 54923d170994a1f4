"""Findings that the keys may be to blame for: repeated keys, and rows that a result keeps apart."""

from collections.abc import Mapping

import polars as pl

from clinic.diagnosis.cause_links import is_root, mark_probable
from clinic.diagnosis.dataset_pair import BASE, COMPARE, DatasetPair
from clinic.qc.findings import BOTH, Discrepancy
from clinic.qc.keys import has_result

EITHER_IS_WRONG = " Either both sides are wrong, or the keys are wrong."


def question_keys(
    findings: list[Discrepancy], pairs: Mapping[str, DatasetPair]
) -> list[Discrepancy]:
    """Joins the two sides' repeated keys, and suggests better ones."""
    for name, pair in pairs.items():
        roots = [it for it in findings if it.finding.dataset == name and is_root(it)]
        repeats = [root for root in roots if root.finding.kind == "duplicate_keys"]
        doubted = []
        if len(repeats) == 2:
            findings = _joined(repeats[BASE], repeats[COMPARE], findings)
            doubted.append(repeats[0])
        elif has_result(pair.comparison.keys):
            doubted += repeats
        for root in roots:
            if root.finding.kind == "unmatched_rows" and has_result([root.finding.variable or ""]):
                doubted.append(root)
        for root in doubted:
            root.finding.summary += _advice(pair)
    return findings


def _joined(
    base: Discrepancy, compare: Discrepancy, findings: list[Discrepancy]
) -> list[Discrepancy]:
    """Keys that both sides repeat alike are one finding, with the rows of both."""
    finding = base.finding
    if not base.cells["key"].sort().equals(compare.cells["key"].sort()):
        finding.summary += f" {compare.finding.side} repeats keys too.{EITHER_IS_WRONG}"
        mark_probable(compare, base, f"This probably has the same cause as in {finding.side}")
        return findings
    finding.summary = finding.summary.replace(f"{finding.side} repeats", "Both sides repeat", 1)
    finding.summary += EITHER_IS_WRONG
    base.cells = pl.concat([base.cells, compare.cells], how="diagonal")
    finding.side, finding.at_fault, finding.count = BOTH, "both", base.cells.height
    for other in findings:
        if other.cause is compare:
            other.cause = base
    return [other for other in findings if other is not compare]


def _advice(pair: DatasetPair) -> str:
    keys = pair.better_keys
    if not keys:
        return ""
    return (
        f" Other keys are unique on both sides. To match rows on them, give --keys "
        f"{','.join(keys)}, or in a case `compare: {{{pair.name}: {{keys: [{', '.join(keys)}]}}}}`."
    )
