"""Which decisions apply to which findings of a run, and whether each is still in force."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from clinic.qc.findings import Finding
from clinic.records.decisions import Cover, Decision, Entry, State
from clinic.records.result import Result
from clinic.review.attribute_cells import key_template
from clinic.review.cell_digests import scope
from clinic.review.cell_matching import CellList, CellMatch, RunCells
from clinic.review.decision_states import came_to_nothing, is_active
from clinic.review.grounds import why_not_acceptable
from clinic.review.ledger import Ledger

CONFLICT = "Another decision on the same cells was made by someone who had not seen this one."
FEWER_CELLS = "Some of its cells no longer differ, and it has not been approved yet."
NOT_PROVED = (
    "{} was decided as a downstream difference of {}. In this run it is not proved to follow, so "
    "it may hide another fault."
)


@dataclass(eq=False)
class DecidedCells:
    """The cells of one finding that an active decision applies to."""

    decision: Decision
    cover: Cover
    listed: CellList
    match: CellMatch = field(default_factory=CellMatch)
    reasons: list[str] = field(default_factory=list)  # why the decision is reopened for them
    is_in_conflict: bool = False

    @property
    def lapse(self) -> tuple[State, str] | None:
        """Why the decision is not in force for them."""
        if self.is_in_conflict:
            return "conflict", CONFLICT
        return ("reopened", " ".join(self.reasons)) if self.reasons else None

    @property
    def is_reopened(self) -> bool:
        return bool(self.reasons) and not self.is_in_conflict

    @property
    def is_root(self) -> bool:
        """Whether this is the finding that was named, and not one of its knock-ons."""
        return not self.listed.is_knock_on

    @property
    def partial(self) -> bool:
        """Whether other cells of the finding are left to other decisions."""
        return self.cover.partial or bool(self.listed.taken_by)

    @property
    def present(self) -> int:
        return self.match.present

    @property
    def gone(self) -> int:
        return self.match.recorded - self.match.present

    @property
    def name(self) -> str:
        return f"{self.decision.entry.id} {self.cover.finding}"

    def reopen(self, why: str) -> None:
        if why not in self.reasons:
            self.reasons.append(why)


def cell_list(entry: Entry, cover: Cover) -> CellList:
    return CellList(
        entry=entry.id,
        scope=scope(cover),
        attachment=cover.cells or "",
        key_template=key_template(cover),
        is_format_1=entry.format == 1,
        is_knock_on=cover is not entry.covers[0],
    )


def recorded_groups(decisions: Collection[Decision], result: Result) -> list[DecidedCells]:
    """What the ledger says is decided, oldest first, before any cell of the run is looked at."""
    taken_by = defaultdict(list)  # by an earlier entry and a scope
    for later in decisions:
        if came_to_nothing(later):
            continue
        for earlier in later.entry.overrides:
            for cover in later.entry.covers:
                taken_by[earlier, scope(cover)].append(cover.cells or "")

    files = {it.name: list(result.dataset_hashes(it.name).values()) for it in result.datasets}
    groups = []
    for decision in filter(is_active, decisions):
        entry = decision.entry
        for cover in entry.covers:
            hashes = list(entry.hashes.values())
            listed = cell_list(entry, cover)._replace(
                taken_by=tuple(taken_by[entry.id, scope(cover)]),
                has_same_files=bool(hashes) and hashes == files.get(cover.dataset),
            )
            groups.append(DecidedCells(decision, cover, listed))
    return groups


def match_decisions(
    ledger: Ledger, decisions: Collection[Decision], cells: RunCells
) -> list[DecidedCells]:
    groups = recorded_groups(decisions, cells.run.result)
    matches = cells.match(ledger, [group.listed for group in groups])
    for group in groups:
        group.match = matches[group.listed]
        group.reasons = list(group.match.reasons)
        group.is_in_conflict = group.match.is_decided_twice
    _check_findings(groups, cells)
    return groups


def proved_causes(finding: Finding) -> list[str]:
    """The ids of the findings that it is proved to follow from, all together."""
    return [finding.caused_by] if finding.proved and finding.caused_by else finding.follows_from


def by_finding(groups: list[DecidedCells]) -> dict[str, list[DecidedCells]]:
    """For each finding's id, the groups that have any of its cells, oldest first."""
    touching = defaultdict(list)
    for group in groups:
        for finding_id in group.match.findings:
            touching[finding_id].append(group)
    return touching


def follow_roots(groups: list[DecidedCells]) -> None:
    """A proposal is approved only as it was made. A knock-on is covered only while its cause is."""
    roots = {group.decision.entry.id: group for group in groups if group.is_root}
    for group in groups:
        root = roots[group.decision.entry.id]
        if group.decision.state == "proposed" and root.present and group.lapse and not root.lapse:
            root.reopen(group.lapse[1])
    for group in groups:
        root = roots[group.decision.entry.id]
        if group.decision.state == "proposed" and root.present and group.gone and not root.lapse:
            root.reopen(FEWER_CELLS)
    for group in groups:
        root = roots[group.decision.entry.id]
        if group.is_root or not group.present or group.lapse:
            continue
        if root.present:
            group.reasons, group.is_in_conflict = list(root.reasons), root.is_in_conflict
        else:
            group.reopen(f"This was decided together with {root.cover.finding}, which is gone.")


def _check_findings(groups: list[DecidedCells], cells: RunCells) -> None:
    """Reopens where the cells are the same, but the finding that they are in is not."""
    result = cells.run.result
    touching = by_finding(groups)
    by_entry = defaultdict(list)
    for group in groups:
        by_entry[group.decision.entry.id].append(group)

    for finding in result.findings:
        own_groups = touching.get(finding.id, [])
        has_new_cells = _count_decided(own_groups, finding.id, cells) < cells.sizes[finding.id]
        for group in own_groups:
            entry = group.decision.entry
            if has_new_cells and not group.partial:
                group.reopen(f"{finding.id} has cells that were not part of this decision.")
            why = why_not_acceptable(finding, entry.ground, result)
            if entry.action == "accept" and why:
                group.reopen(f"{finding.id}: now {why}.")
            if group.is_root and _has_another_method(finding, group.cover):
                group.reopen(f"The spec's method for {finding.id} has changed since this decision.")
            if not group.is_root and not _follows(finding, group, by_entry[entry.id]):
                group.reopen(NOT_PROVED.format(finding.id, entry.topic))


def _has_another_method(finding: Finding, cover: Cover) -> bool:
    """A reason such as "the spec allows both" speaks of the spec as it was."""
    digests = {finding.method_digest, cover.method_digest}
    return None not in digests and len(digests) == 2


def _follows(finding: Finding, group: DecidedCells, of_entry: list[DecidedCells]) -> bool:
    """Whether a knock-on is proved to follow from what was decided together with it.

    A fault in another row can spoil the proof for a whole variable. The proof from the day of the
    decision then still holds, if the cause has kept every cell. Format 1 asked for no proof.
    """
    causes = proved_causes(finding)
    if any(cause in other.match.findings for other in of_entry for cause in causes):
        return True
    had_sole_proof = not group.listed.is_format_1 and not group.cover.shared
    if not had_sole_proof or not group.decision.approval or finding.at_fault:
        return False
    of_cause = [other for other in of_entry if finding.caused_by in other.match.findings]
    return bool(of_cause) and not any(other.gone or other.listed.taken_by for other in of_cause)


def _count_decided(groups: list[DecidedCells], finding_id: str, cells: RunCells) -> int:
    """How many of a finding's cells any of these groups is about. They may overlap."""
    if len(groups) <= 1:
        return sum(group.match.findings[finding_id] for group in groups)
    positions = pl.concat(group.match.positions for group in groups)
    own_cells = cells.in_scopes([groups[0].listed.scope]).filter(finding=finding_id)
    return int(own_cells["cell"].is_in(positions.implode()).sum())
