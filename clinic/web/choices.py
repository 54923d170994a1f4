"""Which actions the page offers for findings, and what their forms start with."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from clinic.qc.findings import Finding
from clinic.records.decisions import Decision, Entry, Ground
from clinic.reports.result_outline import Outline
from clinic.review.cell_digests import scope
from clinic.review.decision_states import is_active
from clinic.review.grounds import why_not_acceptable
from clinic.review.proposals import earlier_condition
from clinic.review.proposed_cells import covered_knock_ons
from clinic.review.standing import Standing


@dataclass
class Prefill:
    """A finding's earlier proposal, to be edited and sent again."""

    entry: Entry | None = None
    where: str | None = None
    some_rows: int = 0  # how many it was for, if they were not all and no condition picks them


class Choices:
    def __init__(self, standing: Standing, outline: Outline) -> None:
        self._standing = standing
        self._outline = outline

    def prefill(self, finding: Finding) -> Prefill:
        decision = self._outline.decision(finding)
        if decision is None:
            return Prefill()
        entry = decision.entry
        prefill = Prefill(entry, earlier_condition(entry, finding))
        # The rows of a partial decision that was reopened are a finding of their own.
        has_only_those_rows = self._standing.is_reopened(finding)
        if not prefill.where and not has_only_those_rows:
            covers = [cover for cover in entry.covers if scope(cover) == scope(finding)]
            prefill.some_rows = sum(cover.count for cover in covers if cover.partial)
        return prefill

    def reopened(self, findings: Sequence[Finding]) -> list[Finding]:
        return [finding for finding in findings if self._standing.is_reopened(finding)]

    def assignments(self, findings: Sequence[Finding]) -> list[Entry]:
        """Those that were made on these findings themselves, and not on a cause."""
        assignments = {}
        for finding in findings:
            entry = self._outline.result.assignments.get(finding.id)
            if entry and scope(entry.covers[0]) == scope(finding):
                assignments[entry.id] = entry
        return list(assignments.values())

    def findings_by_decision(self) -> dict[str, list[Finding]]:
        """By entry, the findings whose cells it is about in this run."""
        findings = defaultdict(list)
        for finding_id, decided in self._standing.decided.items():
            findings[decided.decision.entry.id].append(self._outline.findings[finding_id])
        return findings

    def why_lapsed(self, finding: Finding) -> str | None:
        decided = self._standing.decided.get(finding.id)
        return decided.lapse[1] if decided and decided.lapse else None

    def covered(self, finding: Finding) -> list[Finding]:
        """The knock-ons that a decision on the finding would take with it."""
        proved = self._outline.proved_knock_ons[finding.id]
        return covered_knock_ons(self._standing, finding, proved)

    def not_acceptable(self, findings: Sequence[Finding], ground: Ground | None) -> list[str]:
        """The ids of those that cannot stay on this ground, themselves or for a knock-on's sake."""
        result = self._outline.result
        ids = []
        for finding in findings:
            covered = map(self._standing.origin, (finding, *self.covered(finding)))
            if any(why_not_acceptable(origin, ground, result) for origin in covered):
                ids.append(finding.id)
        return ids

    def decisions(self, findings: Sequence[Finding]) -> list[Decision]:
        """Those that were made on these findings themselves, and can still be answered."""
        decisions = {}
        for finding in findings:
            decision = self._outline.decision(finding)
            is_own = not self._outline.is_inherited(finding)
            if decision and is_own and is_active(decision) and not decision.fixed:
                decisions[decision.entry.id] = decision
        return list(decisions.values())
