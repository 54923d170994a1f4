"""Finds a short condition that picks out some rows from their peers.

Candidates are ranked on the pool of rows. Only a winner is read in full, and it is judged again by its exact counts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import exp, lgamma
from typing import NamedTuple

import numpy as np

from clinic.datasets.dataset import Positions
from clinic.qc.diagnosis.cells import Mask
from clinic.qc.diagnosis.clues import SUBJECT, Clue, Codes, View
from clinic.qc.diagnosis.terms import Term, terms_of
from clinic.qc.text import counted

CHANCE = {True: 0.02, False: 0.002}  # that any named clue, or any other, fits by luck
WORDINESS = {"among": 1.5, "least": 1.5, "most": 1.5, "between": 2.5}
VERIFIED = 3


class Counts(NamedTuple):
    rows: int  # to describe
    meeting: float  # peers that meet the condition too
    peers: float

    @property
    def precision(self) -> float:
        return self.rows / (self.rows + self.meeting)


class Condition(NamedTuple):
    text: str
    rows: int
    meeting: int
    idle: int  # peers that meet it, but have no value that could differ
    is_group: bool  # the rows are all of a named group, such as a parameter

    def coverage(self, peer: str) -> str:
        start = f"In {'this row' if self.rows == 1 else f'all {self.rows:,}'}, {self.text}, which"
        if self.meeting:
            return f"{start} also holds in {counted(self.meeting + self.idle, peer)}"
        return f"{start} holds in no {peer}" + (f" that has a value (and in {self.idle:,} with none)" * bool(self.idle))


@dataclass
class Search:
    view: View
    rows: Positions
    sample: Positions  # of the peers
    peers: Callable[[], Mask]  # all of them, by row
    count: int  # of the peers
    variable: str | None = None  # a peer in which it is missing could not have differed
    thresholds: frozenset[float] = frozenset()  # that the spec names

    def best(self, named: Sequence[Clue], others: Sequence[Clue]) -> Condition | None:
        self._found = self.view.places(self.rows)
        sample = self.view.places(self.sample)
        self._scale = self.count / max(len(sample), 1)
        self._tiers = {True: named, False: others}
        if self.variable:
            sample = sample[self.view.codes([Clue("", self.variable)])[0][sample] > 0]
        if not len(self._found) or not len(sample):
            return None
        subjects = self.view.subjects(self.rows)
        self._subjects = len(self.rows) if subjects is None else subjects.n_unique()
        for first, is_named in self._ranked(sample)[:VERIFIED]:
            rest = sample[first.passes[self.view.codes([first.clue])[0][sample]]]
            is_loose = len(rest) * self._scale > len(self.rows) / 4
            second = [one for one in self._ranked(rest, 0.9) if one[0].clue != first.clue][:1] if is_loose else []
            if condition := self._verified([(first, is_named), *second]):
                return condition
        return None

    def _ranked(self, sample: Positions, precision: float = 0) -> list[tuple[Term, bool]]:
        scored: list[tuple[float, int, Term, bool]] = []
        for term, is_named, counts in self._candidates(sample) if len(sample) else ():
            if counts.precision >= precision and self._is_telling(term, is_named, counts):
                cost = (counts.meeting + counts.rows / 20) * WORDINESS.get(term.form, 1) * (1 if is_named else 4)
                scored.append((cost, len(scored), term, is_named))
        return [(term, is_named) for _, _, term, is_named in sorted(scored)]

    def _candidates(self, sample: Positions) -> Iterator[tuple[Term, bool, Counts]]:
        for is_named, clues in self._tiers.items():
            for clue, column, codes in zip(clues, self.view.pooled(clues), self.view.codes(clues), strict=True):
                found, peers = (np.bincount(codes[some], minlength=len(codes) + 1) for some in (self._found, sample))
                alike = peers[found > 0].sum()  # no term can rule these out
                if alike > len(sample) / 2 or (not is_named and alike * self._scale > len(self.rows) / 9):
                    continue
                for term in terms_of(clue, column, codes, found > 0):
                    meeting = peers[term.passes].sum() * self._scale
                    yield term, is_named, Counts(len(self.rows), meeting, len(sample) * self._scale)

    def _is_telling(self, term: Term, is_named: bool, counts: Counts) -> bool:
        """A loose fit is worth saying only of a named clue, and only if it rules out most peers."""
        is_range = term.form in WORDINESS
        if counts.meeting > counts.peers / 2 or counts.precision < (0.5 * is_range if is_named else 0.9):
            return False
        if term.clue == Clue("", self.variable or "") and (not is_range or term.form == "among" or counts.meeting):
            return False
        tier = self._tiers[is_named]
        tried = tier.index(term.clue) + 1 if is_named else len(tier)  # named clues come nearest first
        return self._chance(term, counts) * tried <= CHANCE[is_named]

    def _chance(self, term: Term, counts: Counts) -> float:
        """That as many rows drawn at random would all meet the term. One subject's rows count as one draw."""
        (codes,) = self.view.codes([term.clue])
        by_row = term.clue.name == SUBJECT and not term.clue.test or counts.precision >= 0.9 and self._varies(codes)
        draws = counts.rows if by_row else self._subjects
        fitted = term.fitted - self._is_threshold(term)
        meeting, total = ((counts.rows + count) * draws / counts.rows for count in (counts.meeting, counts.peers))
        if draws <= fitted:
            return 1
        ways = [lgamma(size - fitted + 1) - lgamma(size - draws + 1) for size in (meeting, total)]
        return exp(ways[0] - ways[1])

    def _is_threshold(self, term: Term) -> bool:
        (column,) = self.view.pooled([term.clue])
        return term.form == "equal" and term.fitted > 0 and column[int(self._found[0])] in self.thresholds

    def _varies(self, codes: Codes) -> bool:
        """Whether a clue can differ between the rows of one subject."""
        if SUBJECT not in self.view.dataset:
            return True
        (subjects,) = self.view.codes([Clue("", SUBJECT)])
        last = np.zeros(subjects.max() + 1, np.intp)
        last[subjects] = codes
        return bool((last[subjects] != codes).any())

    def _verified(self, terms: list[tuple[Term, bool]]) -> Condition | None:
        meeting = self.peers()
        live = self.view.column(self.variable).is_not_null().to_numpy() if self.variable else meeting
        texts = []
        for term, is_named in terms:
            (column,) = self.view.look([term.clue])
            found = column.gather(self.rows)
            holds = term.holds(column, found)
            counts = Counts(len(self.rows), *(int(np.count_nonzero(meeting & live & some)) for some in (holds, True)))
            is_short = term.form != "among" or found.n_unique() == term.fitted
            if not (holds[self.rows].all() and is_short and counts.peers and self._is_telling(term, is_named, counts)):
                break
            meeting = meeting & holds
            texts.append(term.text(found, self.view))
        if not texts:
            return None
        others, idle = (int(np.count_nonzero(meeting & some)) for some in (live, ~live))
        is_group = not others and terms[0][0].form in ("equal", "among")
        return Condition(" and ".join(texts), len(self.rows), others, idle, is_group)
