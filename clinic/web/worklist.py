"""The list of findings: what each is to one person, and which of them the filters leave."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from clinic.qc.findings import GRADES, Finding
from clinic.reports.result_outline import Outline
from clinic.review.decision_states import same_name
from clinic.review.standing import Standing
from clinic.review.wildcards import must_be_named
from clinic.web.cell_index import CellIndex
from clinic.web.fields import Fields
from clinic.web.seen_findings import SeenFindings

FILTERS = {
    "": "All",
    "mine": "Waiting for me",
    "new": "New",
    "changed": "Changed",
    "reopened": "Reopened",
    "open": "Open",
    "proposed": "Proposed",
    "approved": "Approved",
}
NOBODY = "(nobody)"  # no side can have this name
AT_ONCE = 400


@dataclass
class ListedFinding:
    finding: Finding
    tags: set[str]  # the keys of the filters that it passes, and the state of its decision
    assignee: str
    must_be_named: bool  # selecting all leaves it out, as a wildcard does
    matching_rows: int = 0


class Worklist:
    def __init__(self, standing: Standing, outline: Outline, index: CellIndex, fields: Fields):
        self._standing = standing
        self._outline = outline
        self._index = index
        self._fields = fields
        self._by_name_only = must_be_named(standing)
        self._person = fields.text("by").strip()
        self.words = index.words(fields.text("search"))

        every = self._in_order()
        candidates = self._searched([it for it in every if self._passes_selects(it)])
        self.counts: Counter[str] = Counter()
        for listed in candidates:
            self.counts.update(listed.tags)
        matching = [listed for listed in candidates if fields.text("show") in listed.tags]
        self.matching = len(matching)
        rows = matching if self.words else _without_covered_knock_ons(matching)
        self.folded = len(matching) - len(rows)

        # After a save, the open finding keeps its place even if the filter would now drop it.
        shown = {listed.finding.id for listed in rows} | set(fields.texts("keep"))
        rows = [listed for listed in every if listed.finding.id in shown]
        if self.words:
            rows.sort(key=lambda listed: not self._is_named(listed.finding))
        self.limit = fields.number("listed", AT_ONCE)
        self.rows = rows[: self.limit]
        self.left_out = len(rows) - len(self.rows)

    @property
    def subjects(self) -> list[tuple[str, int]]:
        return self._index.subjects_like(self.words[-1]) if self.words else []

    def _in_order(self) -> list[ListedFinding]:
        """Each root cause before its knock-ons. The order is by grade, and no decision moves it."""
        findings = []
        for root in sorted(self._outline.roots, key=self._rank):
            findings += [root, *self._outline.knock_ons[root.id]]
        marks = {it.id: self._index.mark(self._standing.origin(it)) for it in findings}
        novelty = SeenFindings(self._standing.ledger.case, self._person).novelty(marks)
        return [self._listed(finding, novelty.get(finding.id)) for finding in findings]

    def _rank(self, finding: Finding) -> int:
        return GRADES.index(self._standing.origin(finding).grade)

    def _listed(self, finding: Finding, novelty: str | None) -> ListedFinding:
        tags = {"", finding.status}
        decided = self._standing.decided.get(finding.id)
        decision = self._outline.decision(finding)
        if decided and decided.lapse:
            tags.add(decided.lapse[0])
        elif novelty and not decided:
            tags.add(novelty)
        if reopening := self._outline.result.reopened.get(finding.id):
            if finding.status == "proposed":
                tags.add("was_reopened")
            elif decided and novelty and reopening.changed:
                tags.add("changed")
        if decision and decision.state in ("rejected", "awaiting_base", "contradicted"):
            tags.add(decision.state)
        if self._waits_for_person(finding):
            tags.add("mine")

        assignment = self._outline.result.assignments.get(finding.id)
        return ListedFinding(
            finding,
            tags,
            assignee=assignment.to if assignment and assignment.to else NOBODY,
            must_be_named=finding.id in self._by_name_only,
        )

    def _waits_for_person(self, finding: Finding) -> bool:
        """Another's proposal, their own that has come back, or a fault that their side must fix."""
        decision = self._outline.decision(finding)
        is_author = decision is not None and same_name(self._person, decision.entry.by)
        if finding.status != "open":
            return finding.status == "proposed" and not is_author
        if not self._person:
            return False
        assignment = self._outline.result.assignments.get(finding.id)
        if assignment and assignment.to:
            fixers = [assignment.to, *self._programmers(finding.dataset, assignment.to)]
            return any(same_name(self._person, name) for name in fixers)
        decided = self._standing.decided.get(finding.id)
        is_rejected = decision is not None and decision.state == "rejected"
        return is_author and (is_rejected or bool(decided and decided.lapse))

    def _programmers(self, dataset: str, side: str) -> list[str]:
        result = self._outline.result
        duties = result.tracker.get(dataset)
        if duties is None:
            return []
        return duties.base if side == result.side_names[0] else duties.compare

    def _passes_selects(self, listed: ListedFinding) -> bool:
        finding = listed.finding
        values = {"grade": finding.grade, "dataset": finding.dataset, "assignee": listed.assignee}
        return all(self._fields.text(name) in ("", value) for name, value in values.items())

    def _searched(self, candidates: list[ListedFinding]) -> list[ListedFinding]:
        """Those with every word in their own text, or in their name and one of their cells."""
        if not self.words:
            return candidates
        cells = self._standing.run.cells
        is_match = pl.repeat(True, cells.height, eager=True)
        for word in self.words:
            has_word = self._index.cells_with(word)
            named = [it.finding.id for it in candidates if word in self._name(it.finding)]
            if named:
                has_word |= cells["finding"].is_in(named)
            is_match &= has_word
        counts = dict(cells["finding"].filter(is_match).value_counts().iter_rows())

        matches = []
        for listed in candidates:
            finding = listed.finding
            text = self._text(finding)
            if finding.id in counts or all(word in text for word in self.words):
                matches.append(listed)
            if not self._is_named(finding):
                listed.matching_rows = counts.get(finding.id, 0)
        return matches

    def row_search(self, finding: Finding) -> str:
        """The words of the search that can only have matched in this finding's cells."""
        return " ".join(word for word in self.words if word not in self._name(finding))

    def _is_named(self, finding: Finding) -> bool:
        return not self.row_search(finding)

    def _name(self, finding: Finding) -> str:
        # An id's suffix, as in ADSL.AGE.2, would match a search for a number.
        variable = self._outline.variable(finding)
        label = variable.label if variable else None
        name = f"{finding.dataset}.{finding.variable or ''} {label or ''}".lower()
        return f"{name} {finding.id.lower()}" if finding.id.lower() in self.words else name

    def _text(self, finding: Finding) -> str:
        texts = [finding.id, self._name(finding), finding.summary, finding.evidence.spec]
        entries = list(self._outline.comments(finding))
        if decision := self._outline.decision(finding):
            entries.append(decision.entry)
        for entry in entries:
            texts += [entry.by, entry.reason, entry.base_reading, entry.compare_reading]
        return "\n".join(text for text in texts if text).lower()


def _without_covered_knock_ons(matching: list[ListedFinding]) -> list[ListedFinding]:
    """A proved knock-on needs no row while its cause has one and they stand alike."""
    statuses = {listed.finding.id: listed.finding.status for listed in matching}
    rows = []
    for listed in matching:
        finding = listed.finding
        if not finding.proved or statuses.get(finding.caused_by or "") != finding.status:
            rows.append(listed)
    return rows
