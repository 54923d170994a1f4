"""Parts one difference into proved knock-ons, probable knock-ons and roots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from clinic.diagnosis import unmatched
from clinic.diagnosis.cause_links import Proof, mark_probable, mark_proved
from clinic.diagnosis.dataset_pair import BASE, DatasetPair, part_of, rows_of, sides_with_rows
from clinic.diagnosis.describing import describe, parts_by_reason
from clinic.diagnosis.near_matches import NearMatch
from clinic.diagnosis.patterns import no_pattern, pattern_of
from clinic.diagnosis.phrases import listed, sentences
from clinic.diagnosis.probable_causes import RuledOut, probable_causes
from clinic.diagnosis.proofs import hold_to_derivations
from clinic.diagnosis.reach import InputFinding, not_removed_by, reached
from clinic.diagnosis.reruns import Reruns
from clinic.diagnosis.splitting import by_branch, by_reason
from clinic.diagnosis.value_pairs import Mask, Pattern, ValuePairs
from clinic.qc.findings import Discrepancy
from clinic.qc.text import counted


@dataclass
class Difference:
    """A variable's differing cells, or one side's unmatched or repeated rows."""

    pair: DatasetPair
    whole: Discrepancy
    inputs: Sequence[InputFinding]
    near_match: NearMatch | None  # if its cells are in rows that match but for a key

    def __post_init__(self) -> None:
        self._variable = self.whole.finding.variable or ""
        self._kind = self.whole.finding.kind
        self._side = sides_with_rows(self.whole)[0]
        self._unsettled = np.ones(self.whole.cells.height, bool)
        self._ruled_out = RuledOut()
        self._roots: list[Discrepancy] = []
        self._knock_ons: list[Discrepancy] = []

    def parts(self, reruns: Reruns | None) -> list[Discrepancy]:
        if self._kind == "values":
            self._hold_to_derivations()
        if reruns and self._kind in ("values", "unmatched_rows") and self._unsettled.any():
            self._run_programs(reruns)
        rest = self._without_probable(self.whole.cells.filter(self._unsettled))
        is_mixed = self._has_two_faults(rest)
        if is_mixed.any() and not is_mixed.all() and not self._has_one_pattern(rest):
            self._add_roots(rest.filter(~is_mixed))
            self._add_mixed(rest.filter(is_mixed))
        elif rest.height:
            self._add_roots(rest)
        return self._roots + self._knock_ons

    def _hold_to_derivations(self) -> None:
        cells = self.whole.cells
        shown = hold_to_derivations(self.pair, self._variable, cells, self.inputs)
        self._add_proved(shown.proofs)
        for chosen, pattern in shown.roundings:
            self._roots.append(self._part(cells.filter(chosen), pattern))
        self._unsettled = shown.unsettled
        self._ruled_out.for_all = rows_of(cells, BASE)[shown.broken]

    def _run_programs(self, reruns: Reruns) -> None:
        self._add_proved(reruns.proofs(self.whole, self._unsettled, self.inputs))
        if self._unsettled.any():
            rows = rows_of(self.whole.cells, self._side)
            self._ruled_out.for_upstream = rows[reruns.persisting(self.whole)]
            self._ruled_out.upstream = reruns.upstream

    def _add_proved(self, proofs: Sequence[Proof]) -> None:
        """Cells with the same origins are one finding, whichever derivation proved them."""
        by_origins: dict[tuple[Discrepancy, ...], Proof] = {}
        for proof in proofs:
            earlier = by_origins.get(tuple(proof.origins), proof)
            by_origins[tuple(proof.origins)] = proof._replace(cells=proof.cells | earlier.cells)
        for proof in by_origins.values():
            knock_on = self._knock_on(self.whole.cells.filter(proof.cells))
            mark_proved(knock_on, proof.origins, proof.how)
            self._unsettled = self._unsettled & ~proof.cells

    def _without_probable(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Makes findings of the probable knock-ons among the cells, and returns the rest."""
        if cells.is_empty() or not self.inputs:
            return cells
        is_left: Mask = np.ones(cells.height, bool)
        part = part_of(self.whole, cells)
        for overlap in probable_causes(self.pair, part, self.inputs, self._ruled_out):
            knock_on = self._knock_on(cells.filter(overlap.cells))
            mark_probable(knock_on, overlap.root, overlap.sentence(self.pair.name))
            is_left &= ~overlap.cells
        return cells.filter(is_left)

    def _has_two_faults(self, cells: pl.DataFrame) -> Mask:
        """Where a side departs from the rule, and an input differs as well."""
        rows = rows_of(cells, self._side)
        has_differing_input = np.zeros(cells.height, bool)
        if len(self._ruled_out.for_all):
            for finding in self.inputs:
                has_differing_input |= reached(finding, self.pair, self._side, rows)
        return has_differing_input & np.isin(rows, self._ruled_out.for_all)

    def _has_one_pattern(self, cells: pl.DataFrame) -> bool:
        pairs = self._value_pairs(cells)
        return len(by_reason(pairs)) == 1 and pattern_of(pairs) is not None

    def _add_mixed(self, cells: pl.DataFrame) -> None:
        """Two faults in one cell hide each other's pattern, and would look like a third."""
        if not self._roots:
            self._add_roots(cells)
            return
        largest = max(self._roots, key=lambda root: root.cells.height)
        rows = rows_of(cells, self._side)
        inputs = [it for it in self.inputs if reached(it, self.pair, self._side, rows).any()]
        sentence = (
            f"{not_removed_by(inputs, self.pair.name)}. "
            f"This probably has the same cause as the other differences in {self._variable}"
        )
        mark_probable(self._knock_on(cells), largest, sentence)

    def _add_roots(self, cells: pl.DataFrame) -> None:
        if self._kind == "unmatched_rows":
            self._roots += unmatched.groups(self.pair, part_of(self.whole, cells))
        elif self._kind == "duplicate_keys":
            self._roots.append(part_of(self.whole, cells))
        elif self.near_match:
            pairs = self._value_pairs(cells)
            self._roots.append(self._part(cells, pattern_of(pairs) or no_pattern(pairs)))
        else:
            reasons = parts_by_reason(self.pair, self._value_pairs(cells))
            for reason in reasons:
                # Among the other reasons' cells, its cause may not have stood out.
                rest = self._without_probable(reason.cells) if len(reasons) > 1 else reason.cells
                if rest.height == len(reason):
                    self._add_described(reason)
                elif rest.height:
                    self._add_described(self._value_pairs(rest))

    def _add_described(self, pairs: ValuePairs) -> None:
        branches, tested = ([pairs], []) if pattern_of(pairs) else by_branch(self.pair, pairs)
        for branch in branches:
            pattern, remarks, condition = describe(self.pair, branch)
            if not all(map(self.pair.may_test, tested)):  # to name the branch would name the arm
                remarks.append(f"The other differences in {self._variable} may have another cause")
            elif tested and not condition:
                names = listed([covariate.qualified for covariate in tested])
                remarks.append(
                    f"These rows all take the same branch of the method, which depends on {names}"
                )
            root = self._part(branch.cells, pattern, remarks)
            root.finding.condition = condition
            if tested:
                root.habit = None  # else the branches would be joined again
            self._roots.append(root)

    def _knock_on(self, cells: pl.DataFrame) -> Discrepancy:
        pattern = pattern_of(self._value_pairs(cells)) if self._variable else None
        if pattern and pattern.name is None:  # its advice is for a root
            pattern = None
        self._knock_ons.append(self._part(cells, pattern))
        return self._knock_ons[-1]

    def _part(
        self, cells: pl.DataFrame, pattern: Pattern | None, remarks: Sequence[str] = ()
    ) -> Discrepancy:
        headline = self._extent(cells.height)
        part = part_of(self.whole, cells)
        if pattern:
            headline += f": {pattern.text}"
            part.finding.pattern, part.habit = pattern.name, pattern.habit
        part.finding.summary = sentences(headline, *remarks)
        return part

    def _value_pairs(self, cells: pl.DataFrame) -> ValuePairs:
        return self.pair.value_pairs(self._variable, cells)

    def _extent(self, count: int) -> str:
        """The start of a summary, which says what differs and in how many rows."""
        if not self._variable:
            state = "only in" if self._kind == "unmatched_rows" else "with a repeated key in"
            return f"{counted(count, 'row')} {state} {self.pair.side_names[self._side]}"
        if self.near_match:
            return self.near_match.extent(self._variable, count)
        compared = len(self.pair.matched(BASE))
        rows = f"{count:,} of {counted(compared, 'row')}"
        if count == compared > 1:
            rows = f"all {count:,} rows"
        if self._kind == "type_conflict":
            rows += ", even when both are read as the same type"
        return f"{self._variable} differs in {rows}"
