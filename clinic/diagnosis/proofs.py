"""Proves knock-ons by a derivation that both sides follow from their own inputs.

A cell is proved if the derivation gives each side's value, and gives the other side's value once
the origin's cells are put into the inputs. That is tested both ways, since either may be fixed.
"""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import cast

import numpy as np
import polars as pl

from clinic import cdisc
from clinic.datasets.dataset import Dataset, Positions
from clinic.diagnosis import rounding
from clinic.diagnosis.cause_links import Proof, origins_of, removed_by, smallest_proofs
from clinic.diagnosis.covariates import SideRows, hashed
from clinic.diagnosis.dataset_pair import BASE, COMPARE, SIDES, DatasetPair, marked, rows_of
from clinic.diagnosis.derivations import Calculation, Expected, are_equal, derivations
from clinic.diagnosis.patching import PATCHABLE_KINDS, PatchedSource, patched
from clinic.diagnosis.reach import InputFinding, by_reach, not_removed_by, reached
from clinic.diagnosis.value_pairs import Mask, Numbers, Pattern
from clinic.qc.findings import Discrepancy

TIE_WIDTH = 1e-6  # of the last digit; a value this near to a half may round either way


@dataclass
class ShownByDerivations:
    """What is known of a variable's cells. No cell is in two proofs or roundings."""

    unsettled: Mask  # in none of them
    broken: Mask  # one side departs from a derivation that the other always follows
    proofs: list[Proof] = field(default_factory=list)
    roundings: list[tuple[Mask, Pattern]] = field(default_factory=list)


def hold_to_derivations(
    pair: DatasetPair, variable: str, cells: pl.DataFrame, inputs: Sequence[InputFinding]
) -> ShownByDerivations:
    shown = ShownByDerivations(np.ones(cells.height, bool), np.zeros(cells.height, bool))
    may_be_rounded = all(cells[role].dtype.is_numeric() for role in ("base", "compare"))
    for derivation in derivations(pair, variable) if inputs or may_be_rounded else ():
        is_observed = derivation.is_observed
        if not shown.unsettled.any() or (is_observed and not inputs):
            break
        test = DerivationTest.of(pair, variable, cells, derivation, inputs)
        if test is None:
            continue
        for proof in test.proofs(shown.unsettled):
            shown.proofs.append(proof)
            shown.unsettled = shown.unsettled & ~proof.cells
        rounded = shown.unsettled & test.differs_by_rounding()
        if rounded.any():
            shown.roundings.append((rounded, test.rounding_pattern(rounded)))
            shown.unsettled = shown.unsettled & ~rounded
        shown.broken |= test.broken()
    return shown


class SideValues:
    """One side's values on some rows, beside what a derivation gives there."""

    def __init__(self, actual: pl.Series, expected: Expected, may_round: bool) -> None:
        self.actual = actual
        self.expected = expected.values
        self.applies = expected.applies
        self.follows = are_equal(actual, expected.values)
        self.digits: int | None = None  # that it is seen to round to
        if may_round and not self.follows.all():
            self._allow_rounding()

    def _allow_rounding(self) -> None:
        numbers = _numbers(self.actual)
        digits = rounding.decimals(numbers)
        if digits is None:
            return
        is_rounded = _units_apart(numbers, _numbers(self.expected), digits) <= 0.5 + TIE_WIDTH
        if (is_rounded & ~self.follows & self.applies).any():
            self.digits = digits
            self.follows = self.follows | is_rounded

    def would_have(self, wanted: pl.Series, expected: pl.Series) -> Mask:
        """Where this side would certainly have `wanted`, if the derivation gave it `expected`."""
        if self.digits is None:
            return are_equal(wanted, expected)
        numbers = _numbers(wanted)
        is_nearest = _units_apart(numbers, _numbers(expected), self.digits) < 0.5 - TIE_WIDTH
        are_missing = (wanted.is_null() & expected.is_null()).to_numpy()
        return (is_nearest & rounding.has_decimals(numbers, self.digits)) | are_missing


def _numbers(values: pl.Series) -> Numbers:
    if not values.dtype.is_numeric():
        return np.full(len(values), np.nan)
    return values.cast(pl.Float64).to_numpy()


def _units_apart(first: Numbers, second: Numbers, digits: int) -> Numbers:
    return np.abs(first - second) * 10.0**digits


@dataclass
class DerivationTest:
    """Both sides against one derivation.

    `rows` begin with those of `cells`. The variable's other differing rows follow, and then a
    sample of agreeing ones. Each public method answers for `cells` alone.
    """

    pair: DatasetPair
    variable: str
    cells: pl.DataFrame
    derivation: Calculation
    inputs: Sequence[InputFinding]
    rows: list[Positions]
    sides: list[SideValues]

    @classmethod
    def of(
        cls,
        pair: DatasetPair,
        variable: str,
        cells: pl.DataFrame,
        derivation: Calculation,
        inputs: Sequence[InputFinding],
    ) -> "DerivationTest | None":
        """None if the derivation cannot be evaluated."""
        is_other = ~marked(pair.comparison.base, [rows_of(cells, BASE)])[pair.differing(variable)]
        rows, sides = [], []
        for side in SIDES:
            others = pair.differing(variable, side)[is_other]
            rows.append(
                np.concatenate([rows_of(cells, side), others, pair.agreeing(variable, side)])
            )
            expected = derivation.evaluate(pair.side(side), rows[side])
            if expected is None:
                return None
            actual = pair.side(side).column(variable, rows[side])
            may_round = not derivation.is_observed and variable not in cdisc.NUMBERED_CODES
            sides.append(SideValues(actual, expected, may_round))
        return cls(pair, variable, cells, derivation, inputs, rows, sides)

    def __post_init__(self) -> None:
        base, compare = self.sides
        self._in_cells = slice(self.cells.height)
        self._applies = base.applies & compare.applies
        self._both_follow = self._applies & base.follows & compare.follows
        self._read_inputs = [finding for finding in self.inputs if self._is_read(finding)]
        self._removes = cache(self._fixing_removes)

    def proofs(self, wanted: Mask) -> Iterator[Proof]:
        wanted = wanted & self._both_follow[self._in_cells] & ~self._has_missing_code()
        if not self._read_inputs or not wanted.any():
            return
        wanted = wanted & self._is_trusted() & ~self._removes(frozenset())
        rows = self.rows[BASE][self._in_cells][wanted]
        origins = by_reach(self._read_inputs, self.pair, BASE, rows)
        for proof in smallest_proofs(origins, wanted, self._removes):
            cells = proof.cells & ~self._has_other_differing_input(proof.origins)
            if cells.any():
                yield proof._replace(cells=cells)

    def broken(self) -> Mask:
        """Where one side departs from the derivation, which the other follows on every row."""
        broken = np.zeros(len(self._applies), bool)
        for side, other in zip(self.sides, reversed(self.sides), strict=True):
            always_follows = side.follows[side.applies].all() and self._is_seen_to_follow(side)
            if always_follows and self.derivation.can_be_broken:
                broken |= self._applies & ~other.follows
        return broken[self._in_cells] & ~self._has_other_differing_input([])

    def differs_by_rounding(self) -> Mask:
        """Where the sides' ways of rounding part them, or would if their inputs were equal."""
        base, compare = self.sides
        if base.digits is None and compare.digits is None:
            return np.zeros(self.cells.height, bool)
        differs = are_equal(base.expected, compare.expected)[self._in_cells]
        if self._coarser_side() is not None:
            would_differ = ~compare.would_have(base.actual, base.expected)
            have_values = (base.actual.is_not_null() & compare.actual.is_not_null()).to_numpy()
            differs = differs | ((would_differ & have_values)[self._in_cells] & self._is_trusted())
        return differs & self._both_follow[self._in_cells] & ~self._has_missing_code()

    def rounding_pattern(self, chosen: Mask) -> Pattern:
        base, compare = self.sides
        side = self._coarser_side()
        if side is None:
            digits = max(base.digits or 0, compare.digits or 0)
            pairs = self.pair.value_pairs(self.variable, self.cells.filter(chosen))
            return rounding.ties(pairs, digits)
        name, other = self.pair.side_names[side], self.pair.side_names[1 - side]
        rounded_to = rounding.precision(self.sides[side].digits or 0)
        text = f"{name} rounds it to {rounded_to}, and {other} keeps more digits"
        habit = rounding.habit_of_rounding(name)
        if are_equal(base.expected, compare.expected)[self._in_cells][chosen].all():
            return Pattern("rounding", text, habit)
        text += f". {not_removed_by(self._read_inputs, self.pair.name)}"
        return Pattern(None, text, habit)

    def _coarser_side(self) -> int | None:
        """The side that is seen to round to fewer decimals than the other has."""
        for side in SIDES:
            digits, others = self.sides[side].digits, _numbers(self.sides[1 - side].actual)
            if digits is not None and not rounding.has_decimals(others, digits).all():
                return side
        return None

    def _is_seen_to_follow(self, side: SideValues) -> bool:
        """A missing value that follows from a missing input shows nothing of the program."""
        if self.derivation.is_observed:
            return True
        return bool((side.applies & side.follows & side.actual.is_not_null().to_numpy()).any())

    def _is_trusted(self) -> Mask:
        """The cells for which both programs can be taken to compute the derivation.

        A side that departs from it somewhere may do so here too, once its inputs change. So the
        rows that depart must be in another parameter, or make up another visit or type of row.
        """
        base, compare = self.sides
        if not all(map(self._is_seen_to_follow, self.sides)):
            return np.zeros(self.cells.height, bool)
        depart_alike = ~base.follows & ~compare.follows & are_equal(base.actual, compare.actual)
        departs = self._applies & ~self._both_follow & ~depart_alike
        is_trusted = np.full(len(departs), not departs.any())
        for name in cdisc.ROW_STRUCTURE if departs.any() else ():
            if self.pair.comparison.statuses.get(name) not in ("equal", "different"):
                continue
            groups = hashed([self.pair.side(BASE).column(name, self.rows[BASE])])
            is_beside = groups.is_in(groups.filter(departs).implode()).to_numpy()
            if name == "PARAMCD" or departs[is_beside].mean() > 0.5:
                is_trusted |= ~is_beside
        return is_trusted[self._in_cells]

    def _has_missing_code(self) -> Mask:
        """No derivation gives a special missing value, such as .A."""
        has_code = np.zeros(self.cells.height, bool)
        for name in ("base_missing", "compare_missing"):
            if name in self.cells:
                has_code |= self.cells[name].is_not_null().to_numpy()
        return has_code

    def _is_read(self, finding: InputFinding) -> bool:
        dataset, variable, kind = finding.about
        if kind == "values":
            return (dataset, variable) in self.derivation.reads
        return kind in PATCHABLE_KINDS and any(dataset == name for name, _ in self.derivation.reads)

    def _has_other_differing_input(self, origins: Sequence[Discrepancy]) -> Mask:
        """A mapping is only observed, so any input that it leaves out may have a part."""
        rows = self.rows[BASE][self._in_cells]
        differs = np.zeros(len(rows), bool)
        for finding in self.inputs if self.derivation.is_observed else ():
            is_fixed = set(origins).issuperset(origins_of(finding.discrepancy))
            if not is_fixed and not self._is_read(finding):
                differs |= reached(finding, self.pair, BASE, rows)
        return differs

    def _fixing_removes(self, origins: frozenset[Discrepancy]) -> Mask:
        fixed = removed_by(origins, [finding.discrepancy for finding in self._read_inputs])
        return self._would_agree(COMPARE, fixed) & self._would_agree(BASE, fixed)

    def _would_agree(self, side: int, fixed: Sequence[Discrepancy]) -> Mask:
        """Where this side would have the other's value, with `fixed` as the other has them."""
        wanted = self.sides[1 - side].actual[self._in_cells]
        if not fixed:
            return self.sides[side].would_have(wanted, self.sides[side].expected[self._in_cells])
        datasets = self.pair.side(side).datasets
        changed = patched(datasets, self.pair.side(1 - side).datasets, side, fixed)
        after = SideRows(self.pair.name, ChainMap(changed, cast(dict[str, Dataset], datasets)))
        rows = self.rows[side][self._in_cells]
        if isinstance(after.dataset.source, PatchedSource):
            rows = after.dataset.source.positions(rows)
        expected = self.derivation.evaluate(after, rows)
        if expected is None:
            return np.zeros(len(rows), bool)
        return expected.applies & self.sides[side].would_have(wanted, expected.values)
