"""Which rows of a dataset a finding on one of its inputs can have touched."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from clinic.cdisc import SUBJECT
from clinic.datasets.dataset import Positions
from clinic.diagnosis.cause_links import origins_of
from clinic.diagnosis.covariates import hashed, own
from clinic.diagnosis.dataset_pair import SIDES, DatasetPair, marked, rows_of, sides_with_rows
from clinic.diagnosis.phrases import listed, title
from clinic.diagnosis.value_pairs import Mask
from clinic.qc.findings import Discrepancy
from clinic.qc.text import as_text


class InputFinding(NamedTuple):
    """A diagnosed finding that the lineage leads to, with its own dataset."""

    pair: DatasetPair
    discrepancy: Discrepancy
    is_on_same_row: bool  # it can touch only the rows that it is in

    @property
    def about(self) -> tuple[str, str, str]:
        """Its dataset, variable and kind."""
        finding = self.discrepancy.finding
        return finding.dataset, finding.variable or "", finding.kind

    def rows(self, side: int) -> Positions:
        return rows_of(self.discrepancy.cells, side)


def reached(finding: InputFinding, pair: DatasetPair, side: int, rows: Positions) -> Mask:
    """Which of one side's `rows` in `pair` the finding can have touched."""
    target = pair.side(side)
    finding_sides = sides_with_rows(finding.discrepancy)
    if finding.is_on_same_row:
        touched = [finding.rows(side)] if side in finding_sides else []
        return marked(target.dataset, touched)[rows]
    if SUBJECT not in target.dataset:
        return _reached_in_table(finding, pair, side, rows)
    source = finding.pair.side(finding_sides[0])
    if SUBJECT not in source.dataset:
        return np.zeros(len(rows), bool)

    keys = finding.pair.comparison.keys
    if finding.pair is pair:  # a value rests on other rows of the same parameter
        keys = [key for key in keys if key == "PARAMCD" != finding.discrepancy.finding.variable]
    elif not set(keys) <= set(pair.comparison.keys):
        keys = []
    covariates = [own(name) for name in dict.fromkeys([SUBJECT, *keys])]
    touched_keys = hashed(source.values(covariates, finding.rows(finding_sides[0])))
    return hashed(target.values(covariates, rows)).is_in(touched_keys.implode()).to_numpy()


def by_reach(
    findings: Iterable[InputFinding], pair: DatasetPair, side: int, rows: Positions
) -> list[Discrepancy]:
    """The origins of the findings that touch any of the rows. Those that touch most come first."""
    counts: Counter[Discrepancy] = Counter()
    for finding in findings:
        count = int(reached(finding, pair, side, rows).sum())
        for origin in origins_of(finding.discrepancy):
            counts[origin] = max(counts[origin], count)
    return [origin for origin, count in counts.most_common() if count]


def not_removed_by(findings: Iterable[InputFinding], dataset: str) -> str:
    """The sentence for cells that have a cause of their own, although their inputs differ too."""
    titles = list(dict.fromkeys(title(finding.discrepancy, dataset) for finding in findings))
    inputs = f"{listed(titles)}, on which it depends," if titles else "its inputs"
    return f"Fixing {inputs} would not remove this difference"


def _reached_in_table(finding: InputFinding, pair: DatasetPair, side: int, rows: Positions) -> Mask:
    """A table has no subjects, so its keys lead upstream. A total, which is not there, fits all."""
    source, fits_by_key = finding.pair, []
    for key in pair.comparison.keys:
        name = _name_in_source(pair, key, source)
        if name is None:
            continue
        touched = pl.concat(
            as_text(source.side(its_side).column(name, finding.rows(its_side)))
            for its_side in sides_with_rows(finding.discrepancy)
        )
        known = pl.concat(as_text(source.side(each).column(name).unique()) for each in SIDES)
        values = as_text(pair.side(side).column(key, rows))
        fits = values.is_in(touched.implode()) | ~values.is_in(known.implode())
        fits_by_key.append(fits.fill_null(True).to_numpy())
    return np.logical_and.reduce(fits_by_key) if fits_by_key else np.zeros(len(rows), bool)


def _name_in_source(pair: DatasetPair, key: str, source: DatasetPair) -> str | None:
    ancestors = pair.lineage.ancestors([(pair.name, key)])
    names = [name for dataset, name in ancestors if dataset == source.name]
    return next((name for name in [*names, key] if source.has_one_value(own(name))), None)
