"""One compared dataset, as diagnosis sees it."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import cast

import numpy as np
import polars as pl
from msgspec.structs import replace

from clinic import cdisc
from clinic.datasets.dataset import ALL, Dataset, Positions
from clinic.diagnosis.covariates import Covariate, SideRows, own
from clinic.diagnosis.study_lineage import StudyLineage
from clinic.diagnosis.value_pairs import Mask, ValuePairs
from clinic.qc.blinding import ArmTest, StudyArms, spread
from clinic.qc.context import Context
from clinic.qc.findings import Discrepancy, Fault
from clinic.qc.keys import has_result, unique_keys
from clinic.qc.text import as_text
from clinic.spec.renumbering import renumbered

SIDES = BASE, COMPARE = 0, 1
ROLES: tuple[Fault, Fault] = ("base", "compare")
SAMPLE = 1_500  # matched rows that stand for all, until a claim is verified
POOLED = 10_000  # differing rows, shared among the findings
FEWEST_POOLED = 50  # of one finding


class DatasetPair:
    """Both sides' versions of a dataset. `arms` has each side's treatment arms."""

    def __init__(
        self, name: str, context: Context, lineage: StudyLineage, arms: Sequence[StudyArms]
    ) -> None:
        self.name = name
        self.context = context
        self.lineage = lineage
        self.comparison = context.comparisons[name]
        self.side_names = context.base.name, context.compare.name
        self.side = cache(self._read_side)
        self.differs = cache(self._differs)
        self.having_records_marks_arm = cache(self._having_records_marks_arm)
        self.names_agreeing_first = cache(self._names_agreeing_first)
        self._arms = arms
        self._arm_test = cache(self._new_arm_test)

    def covariate(self, dataset: str, name: str) -> Covariate:
        return Covariate("" if dataset == self.name else dataset, name)

    def has_one_value(self, covariate: Covariate) -> bool:
        """Whether, on both sides, a row leads to at most one value of it."""
        return all(self.side(side).has_one_value(covariate) for side in SIDES)

    def matched(self, side: int) -> Positions:
        return self.comparison.pairs.compare if side == COMPARE else self.comparison.pairs.base

    @cached_property
    def better_keys(self) -> list[str]:
        """Keys that are unique on both sides, if those in use are repeated or hold a result."""
        compared, pairs = self.comparison, self.comparison.pairs
        if len(pairs.duplicate_base) or len(pairs.duplicate_compare) or has_result(compared.keys):
            return unique_keys(compared.base, compared.compare)
        return []

    @cached_property
    def sample(self) -> tuple[Positions, Positions]:
        """Pairs of matched rows."""
        return spread(self.matched(BASE), SAMPLE), spread(self.matched(COMPARE), SAMPLE)

    def agreeing(self, variable: str, side: int = BASE) -> Positions:
        """One side's rows of the sample in which the sides agree on `variable`."""
        return self.sample[side][~self.differs(variable)[self._sample_places]]

    def differing(self, variable: str, side: int = BASE) -> Positions:
        """One side's matched rows in which the sides differ on `variable`."""
        cells = self._cells.get(variable)
        return self.sample[side][:0] if cells is None else rows_of(cells, side)

    def _names_agreeing_first(self, side: int) -> list[str]:
        return sorted(self.side(side).dataset.names, key=lambda name: name in self.comparison.cells)

    def rows_per_sampled_row(self) -> float:
        return len(self.matched(BASE)) / max(len(self.sample[BASE]), 1)

    def value_pairs(self, variable: str, cells: pl.DataFrame) -> ValuePairs:
        base = self.side(BASE)
        agreeing = base.column(variable, self.agreeing(variable))
        if self.comparison.statuses.get(variable) == "type_conflict":  # its cells are text
            agreeing = as_text(agreeing)
        with_a_value = cells.height + agreeing.count() * self.rows_per_sampled_row()
        return ValuePairs(
            variable=variable,
            side_names=self.side_names,
            cells=cells,
            agreeing=agreeing,
            share=cells.height / with_a_value,
            subjects=lambda some: base.subjects(rows_of(some, BASE)),
            is_blinded=lambda: self.is_blinded(variable),
        )

    # Blinding. Every question here goes to the one test of association with the arm.

    @property
    def has_arm(self) -> bool:
        return any(self._arm_test(side, "").has_arm for side in SIDES)

    def is_blinded(self, name: str, source: str = "") -> bool:
        """Whether results may not be broken down by this variable, since it goes with the arm."""
        if self.context.unblinded:
            return False
        is_equal = not source and self.comparison.statuses.get(name) == "equal"
        if is_equal and self._arm_test(BASE, "").has_arm:
            return self._arm_test(BASE, "").reveals_arm(name)
        sides = [side for side in SIDES if not source or source in self.side(side).datasets]
        return any(self._arm_test(side, source).reveals_arm(name) for side in sides)

    def may_test(self, covariate: Covariate) -> bool:
        """Whether a condition may use it. A visit or a parameter is judged by its rows instead."""
        for variable in covariate.variables:
            if variable.name not in cdisc.DESIGN and self.is_blinded(
                variable.name, variable.source
            ):
                return False
        return True

    def marks_arm(self, side: int, chosen: Mask) -> bool:
        """Whether, while the study is blind, the chosen rows stand for an arm."""
        return not self.context.unblinded and self._arm_test(side, "").marks_arm(chosen)

    def _having_records_marks_arm(self, side: int, source: str) -> bool:
        """As it does where only subjects on the drug give samples."""
        if self.context.unblinded:
            return False
        has_record = self.side(side).link(source, ALL).records.is_not_null()
        return self.marks_arm(side, has_record.to_numpy())

    def _new_arm_test(self, side: int, source: str) -> ArmTest:
        return ArmTest(self.side(side).source(source), self._arms[side])

    @cached_property
    def _cells(self) -> dict[str, pl.DataFrame]:
        return self.comparison.all_cells

    @cached_property
    def _sample_places(self) -> Positions:
        return self.side(BASE).places(self.sample[BASE])

    def _differs(self, variable: str) -> Mask:
        """Which rows of the base's pool differ in `variable`."""
        base = self.side(BASE)
        differs = np.zeros(len(base.pool), bool)
        differs[base.places(self.differing(variable))] = True
        return differs

    def _read_side(self, side: int) -> SideRows:
        pairs = self.comparison.pairs
        of_findings = [rows_of(cells, side) for cells in self._cells.values()]
        of_findings.append(pairs.only_compare if side == COMPARE else pairs.only_base)
        most = min(max(POOLED // len(of_findings), FEWEST_POOLED), SAMPLE)
        pooled = [self.sample[side], *(spread(rows, most) for rows in of_findings)]
        datasets = side_datasets(self.context, side)
        pool = np.flatnonzero(marked(datasets[self.name], pooled))
        numbers = renumbered(self.context.spec) if self.context.spec else {}
        rows = SideRows(self.name, datasets, pool, numbers.get(self.name, frozenset()))
        if len(rows.pool) <= SAMPLE:  # on few rows, one read of many columns is much the cheaper
            rows.pooled([own(name) for name in self._cells])
        return rows


def side_datasets(context: Context, side: int) -> Mapping[str, Dataset]:
    """A side's own datasets, as they were compared, and the SDTM."""
    role = ROLES[side]
    compared = {name: getattr(pair, role) for name, pair in context.comparisons.items()}
    sdtm = cast(dict[str, Dataset], context.sdtm)
    return ChainMap(compared, getattr(context, role).datasets, sdtm)


def row_column(side: int) -> str:
    return f"{ROLES[side]}_row"


def rows_of(cells: pl.DataFrame, side: int) -> Positions:
    return cells[row_column(side)].to_numpy()


def sides_with_rows(discrepancy: Discrepancy) -> list[int]:
    """The sides whose rows its cells are in. The first stands for the finding."""
    return [side for side in SIDES if row_column(side) in discrepancy.cells.columns]


def marked(dataset: Dataset, row_sets: Iterable[Positions]) -> Mask:
    """For each row of the dataset, whether it is in any of the sets."""
    is_marked = np.zeros(dataset.rows, bool)
    for rows in row_sets:
        is_marked[rows] = True
    return is_marked


def part_of(whole: Discrepancy, cells: pl.DataFrame, **fields: object) -> Discrepancy:
    """A new finding for some of the cells of another."""
    return Discrepancy(replace(whole.finding, count=cells.height, **fields), cells)
