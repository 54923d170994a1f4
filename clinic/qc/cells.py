"""Finds the cells that differ between matched rows."""

from collections.abc import Mapping

import polars as pl
import pyarrow as pa

from clinic.datasets.dataset import Dataset, Positions
from clinic.datasets.values import TEMPORAL, normalised, special_missing, typed
from clinic.qc.equality import canonical, unequal
from clinic.qc.matching import Pairs
from clinic.qc.options import Tolerance
from clinic.qc.proving import RecordProver, Selection, unproved_in_columns
from clinic.threads import batches, in_threads

COLUMN_BATCH = 1 << 20
RECORD_BATCH = 1 << 17
THREADED_CELLS = 100_000


def differing_cells(
    base: Dataset, compare: Dataset, pairs: Pairs, tolerances: Mapping[str, Tolerance | None]
) -> dict[str, pl.DataFrame]:
    """For each variable in `tolerances` that has any, its differing cells in the base's row order."""

    def judge(name: str, a: pl.Series, b: pl.Series, base_rows: Positions, compare_rows: Positions) -> pl.DataFrame:
        types = base.variable(name).type, compare.variable(name).type
        cells = pl.DataFrame({"base_row": base_rows, "compare_row": compare_rows, "base": a, "compare": b})
        return cells.filter(unequal(a, b, tolerances[name], types))

    def by_records(batch: slice) -> dict[str, pl.DataFrame]:
        left, right = pairs.base[batch], pairs.compare[batch]
        found = {}
        for name, places in prover.unproved(left, right).items():
            (a,), (b,) = base.series([name], left[places]), compare.series([name], right[places])
            found[name] = judge(name, a, b, left[places], right[places])
        return found

    def by_column(name: str) -> dict[str, pl.DataFrame]:
        found = []
        for left, right in selections:
            a, b = left.column(name), right.column(name)
            alike = base.variable(name).type == compare.variable(name).type
            places = unproved_in_columns(a, b) if alike else None
            if places is None:
                found.append(judge(name, _series(a), _series(b), left.positions, right.positions))
            elif len(places):
                x, y = _series(a).gather(places), _series(b).gather(places)
                found.append(judge(name, x, y, left.positions[places], right.positions[places]))
        return {name: pl.concat(found)} if found else {}

    count = len(pairs.base)
    prover = RecordProver(base, compare, list(tolerances))
    rest = [name for name in tolerances if name not in set(prover.names)]
    selections = [
        (Selection(base, pairs.base[batch]), Selection(compare, pairs.compare[batch]))
        for batch in batches(count, COLUMN_BATCH)
    ]
    parts = in_threads(by_records, batches(count if prover.names else 0, RECORD_BATCH))
    parts += in_threads(by_column, rest) if count * len(rest) > THREADED_CELLS else [*map(by_column, rest)]
    frames = {name: [part[name] for part in parts if name in part and part[name].height] for name in tolerances}
    return {name: _readable(pl.concat(found), name, base, compare) for name, found in frames.items() if found}


def _series(column: pa.ChunkedArray) -> pl.Series:
    series = pl.Series(column)
    return series.cast(pl.String) if series.dtype in (pl.Categorical, pl.Enum) else series


def _readable(cells: pl.DataFrame, name: str, base: Dataset, compare: Dataset) -> pl.DataFrame:
    """Stored values as people mean them. A plain number that stands against a date shows as one."""
    types = base.variable(name).type, compare.variable(name).type
    for side, own, other in (("base", *types), ("compare", *types[::-1])):
        if (codes := special_missing(cells[side])) is not None:
            cells = cells.with_columns(codes.alias(f"{side}_missing"))
        values = typed(cells[side], own) if own in TEMPORAL else typed(canonical(cells[side], own, other), other)
        cells = cells.with_columns(normalised(values))
    return cells
