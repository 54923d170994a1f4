"""Turns differing cells into a few root causes."""

import polars as pl
from msgspec.structs import replace

from clinic.qc.context import Context
from clinic.qc.diagnosis.cells import Cells
from clinic.qc.diagnosis.patterns import by_reason, pattern_of
from clinic.qc.findings import Discrepancy


def diagnose(found: list[Discrepancy], context: Context) -> list[Discrepancy]:
    """Splits and annotates findings. Every cell stays in exactly one."""
    return [part for one in found for part in _parts(one, context)]


def _parts(one: Discrepancy, context: Context) -> list[Discrepancy]:
    if one.finding.kind != "values":
        return [one]
    cells = Cells(one.finding.variable or "", (context.base.name, context.compare.name), one.cells, pl.Series(), 1)
    parts = [(part, pattern_of(part)) for part in by_reason(cells)]
    return [
        Discrepancy(replace(one.finding, count=len(part), pattern=pattern and pattern.name), part.frame)
        for part, pattern in parts
    ]
