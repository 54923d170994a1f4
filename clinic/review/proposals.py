"""Proposing a decision on findings. The commands and the review page both call these.

Each is about the case's last run; `writing` says what `run` and `seen` are. Each finding that is
named gets an entry of its own. `where` and `ticked` take some of a finding's rows: see `narrowed`.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, get_args

import polars as pl
from msgspec.structs import replace

from clinic.errors import ClinicError, did_you_mean
from clinic.qc.findings import Finding
from clinic.records.case import Case
from clinic.records.decisions import Action, Chosen, Cover, Entry, Ground
from clinic.review.adrg_sections import section_title
from clinic.review.agreed_cells import READING_NOT_FOLLOWED
from clinic.review.attachments import as_attachment
from clinic.review.cell_digests import scope
from clinic.review.decided_cells import proved_causes
from clinic.review.grounds import why_not_acceptable
from clinic.review.lookup import find_finding
from clinic.review.proposed_cells import covered_knock_ons, knock_ons, narrowed
from clinic.review.request import LedgerRequest, Seen, optional, required, writing
from clinic.review.standing import Standing
from clinic.review.wildcards import expand


def explain(
    case: Case,
    *findings: str,
    by: str,
    reason: str,
    base_reading: str,
    compare_reading: str,
    chosen: Chosen,
    where: str | None = None,
    ticked: Collection[int] = (),
    section: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    """Proposes that the spec allows both sides' readings, and says which one stands."""
    if chosen not in ("base", "compare"):
        raise ClinicError("Say whose interpretation is chosen: base or compare.")
    texts = required(reason=reason, base_reading=base_reading, compare_reading=compare_reading)
    fields = {"chosen": chosen, "section": section_title(section), **texts}
    with writing(case, by, run, seen) as request:
        proposer = Proposer(request, expand(request, findings, partial(_why_not_open, request)))
        for root in proposer.roots:
            if root.kind == "probe":
                raise ClinicError(
                    f"{root.id} is about data that the study does not have, so there is no "
                    "difference to explain. Assign it, or accept it."
                )
            if root.kind == "revised":
                raise ClinicError(
                    f"The sides agree in {root.id}, so there is no difference to explain. Accept "
                    "it, and write a note if the reviewer's guide needs one."
                )
            proposer.propose(root, "explain", fields, where, ticked)
    return request


def accept(
    case: Case,
    *findings: str,
    by: str,
    reason: str,
    ground: Ground | None = None,
    where: str | None = None,
    ticked: Collection[int] = (),
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    """Proposes that a difference stays. Without a `ground`, that is because it is harmless."""
    if ground and ground not in get_args(Ground):
        raise ClinicError(f"Accept it as {', '.join(get_args(Ground))}, not as {ground}.")
    fields = {"ground": ground or None, **required(reason=reason)}
    with writing(case, by, run, seen) as request:
        proposer = Proposer(request, expand(request, findings, partial(_why_not_open, request)))
        for root in proposer.roots:
            proposer.propose(root, "accept", fields, where, ticked)
    return request


def confirm(
    case: Case, *findings: str, by: str, run: str | None = None, seen: Seen = None
) -> LedgerRequest:
    """Proposes a finding's earlier text again, for its cells as they are now."""
    with writing(case, by, run, seen) as request:
        standing = request.standing

        def why_not_reopened(finding: Finding) -> str | None:
            if standing.is_reopened(finding):
                return _why_not_a_root(finding)
            return "it has not been reopened"

        proposer = Proposer(request, expand(request, findings, why_not_reopened))
        for root in proposer.roots:
            earlier = _earlier_entry(standing, root)
            names = ("reason", "base_reading", "compare_reading", "chosen", "section", "ground")
            fields = {name: getattr(earlier, name) for name in names}
            proposer.propose(root, earlier.action, fields, earlier_condition(earlier, root))
    return request


def note(
    case: Case,
    topic: str | None = None,
    *,
    by: str,
    reason: str,
    rule: str | None = None,
    section: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    """Proposes a note for the ADRG on DATASET.VARIABLE, DATASET or the whole study."""
    with writing(case, by, run, seen) as request:
        result = request.standing.run.result
        known = []
        for summary in result.datasets:
            known += [summary.name, *(f"{summary.name}.{it.name}" for it in summary.variables)]
        if topic and topic.upper() not in known:
            hint = did_you_mean(topic, known)
            raise ClinicError(f"The last run has no dataset or variable {topic}.{hint}")
        dataset, _, variable = (topic or "").upper().partition(".")
        request.record(
            "note",
            dataset=dataset or None,
            variable=variable or None,
            section=section_title(section),
            hashes=result.dataset_hashes(dataset),
            **required(reason=reason),
            **optional(rule=rule),
        )
    return request


def comment(
    case: Case, *findings: str, by: str, reason: str, run: str | None = None, seen: Seen = None
) -> LedgerRequest:
    """Adds to the discussion of a finding, and decides nothing."""
    with writing(case, by, run, seen) as request:
        for name in expand(request, findings, _why_not_a_root):
            finding = find_finding(request.standing, name)
            request.record("comment", covers=[_cover_of(finding)], **required(reason=reason))
    return request


def assign(
    case: Case,
    *findings: str,
    by: str,
    to: str,
    reason: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    """Says which side must fix a fault. The finding stays open.

    This also approves the finding's held challenge, if that is to the same side. A page lists in
    `seen` the hashes of the challenges that it showed.
    """
    sides = dict(zip(("base", "compare"), case.implementers, strict=True))
    sides |= {name.lower(): name for name in case.implementers}
    if to.lower() not in sides:
        raise ClinicError(f"There is no side {to}. Assign it to {' or '.join(case.implementers)}.")
    with writing(case, by, run, seen) as request:
        for name in expand(request, findings, partial(_why_not_open, request)):
            finding = find_finding(request.standing, name)
            request.require_findings_seen(finding.id, [finding])
            if finding.status != "open":
                raise ClinicError(
                    f"{finding.id} is {finding.status}. Withdraw that decision first."
                )
            side, held = sides[to.lower()], finding.held_challenge
            challenge = held.sha256 if held and held.side == side else None
            if challenge and seen is not None and challenge not in seen:
                raise ClinicError(
                    f"What you saw of {finding.id} is out of date: it has a new challenge to "
                    f"{side}. Reload the page, and decide again."
                )
            request.record(
                "assign",
                to=side,
                challenge=challenge,
                covers=[_cover_of(finding)],
                **optional(reason=reason),
            )
    return request


def earlier_condition(earlier: Entry, finding: Finding) -> str | None:
    """A condition speaks of the rows of the finding that it was written for."""
    return earlier.where if scope(earlier.covers[0]) == scope(finding) else None


def _cover_of(finding: Finding) -> Cover:
    """For the whole finding, with no list of its cells."""
    return Cover(
        finding=finding.id,
        dataset=finding.dataset,
        variable=finding.variable,
        kind=finding.kind,
        side=finding.side,
        check=finding.check,
        count=finding.count,
        subjects=finding.subjects or 0,
    )


class Proposer:
    """Makes the entries for the findings that one request names."""

    def __init__(self, request: LedgerRequest, names: Sequence[str]) -> None:
        self.request = request
        self.standing = standing = request.standing
        self.roots = [find_finding(standing, name) for name in names]
        result = standing.run.result
        self.proved = knock_ons(result, only_proved=True)
        # The knock-ons of several causes together, as CHG is of AVAL and BASE.
        self.shared = [it for it in result.findings if it.follows_from and not it.proved]
        self.decided = {it.id for it in result.findings if it.status != "open"}
        root_ids = {root.id for root in self.roots}
        effects = [finding for root in self.roots for finding in self.proved[root.id]]
        effects += [it for it in self.shared if root_ids.intersection(it.follows_from)]
        self.cells = standing.cells_of([*self.roots, *effects])

    def propose(
        self,
        root: Finding,
        action: Action,
        fields: dict[str, Any],
        where: str | None = None,
        ticked: Collection[int] = (),
    ) -> None:
        standing = self.standing
        if root.check == READING_NOT_FOLLOWED:
            raise ClinicError(f"{root.id}: {root.summary}")
        self.request.require_findings_seen(root.id, [root, *self.proved[root.id]])

        selected = [(it, self.cells[it.id]) for it in (root, *self._knock_ons_of(root))]
        where = (where or "").strip() or None
        if where or ticked:
            selected = narrowed(standing, selected, where, ticked)
        else:
            self.decided.add(root.id)
            shared = self._shared_knock_ons(root, action, fields.get("ground"))
            selected += [(it, self.cells[it.id]) for it in shared]
        for finding, _ in selected:
            if action == "accept":
                origin = standing.origins[finding.id]
                if why := why_not_acceptable(origin, fields.get("ground"), standing.run.result):
                    raise ClinicError(f"{finding.id}: {why}.")
            self.request.left.pop(finding.id, None)
        replaces, overrides = self._displaced(selected)
        reopened = standing.run.result.reopened
        reopenings = [reopened[finding.id] for finding, _ in selected if finding.id in reopened]
        self.request.record(
            action,
            where=where,
            covers=[self._cover(finding, cells) for finding, cells in selected],
            hashes=standing.run.result.dataset_hashes(root.dataset),
            replaces=replaces,
            overrides=overrides,
            reopened=sorted({name for it in reopenings for name in it.entries}),
            why_reopened=list(dict.fromkeys(why for it in reopenings for why in it.why)),
            **fields,
        )

    def _knock_ons_of(self, root: Finding) -> list[Finding]:
        """One that is named too gets its own entry, which then covers what it causes."""
        proved = self.proved[root.id]
        elsewhere = set()
        for named in self.roots:
            if any(named is finding for finding in proved):
                elsewhere |= {named.id, *(finding.id for finding in self.proved[named.id])}
        covered = covered_knock_ons(self.standing, root, proved)
        return [finding for finding in covered if finding.id not in elsewhere]

    def _shared_knock_ons(
        self, root: Finding, action: Action, ground: Ground | None
    ) -> list[Finding]:
        """A knock-on of several findings goes with the last of them to be decided."""
        result = self.standing.run.result
        shared = []
        for finding in covered_knock_ons(self.standing, root, self.shared):
            causes = finding.follows_from
            is_last = root.id in causes and self.decided.issuperset(causes)
            origin = self.standing.origins[finding.id]
            is_refused = action == "accept" and why_not_acceptable(origin, ground, result)
            if is_last and not is_refused and not any(finding is named for named in self.roots):
                self.request.require_findings_seen(finding.id, [finding])
                shared.append(finding)
        return shared

    def _cover(self, finding: Finding, cells: pl.DataFrame) -> Cover:
        origin = self.standing.origins[finding.id]
        return replace(
            _cover_of(finding),
            count=cells.height,
            subjects=cells["subject"].drop_nulls().n_unique(),
            partial=cells.height < self.standing.undecided.sizes[origin.id],
            shared=any(finding is shared for shared in self.shared),
            method_digest=finding.method_digest,
            cells=self.standing.ledger.attach(as_attachment(cells)),
        )

    def _displaced(
        self, selected: list[tuple[Finding, pl.DataFrame]]
    ) -> tuple[list[str], list[str]]:
        """The earlier entries on these cells: those that lose all, and those that lose some."""
        taken = pl.concat(cells["cell"] for _, cells in selected).implode()
        scopes = {scope(finding) for finding, _ in selected}
        replaced, touched = set(), set()
        for group in self.standing.groups:
            if group.listed.scope not in scopes:
                continue
            is_taken = group.match.positions.is_in(taken)
            if is_taken.any():
                touched.add(group.decision.entry.id)
            if is_taken.any() and is_taken.all() and group.is_root:
                replaced.add(group.decision.entry.id)
        return sorted(replaced), sorted(touched - replaced)


def _earlier_entry(standing: Standing, finding: Finding) -> Entry:
    if finding.status != "open" or not finding.decision:
        raise ClinicError(
            f"{finding.id} has not been reopened, so there is no earlier text to confirm."
        )
    entry = standing.decisions[finding.decision].entry
    cover = entry.covers[0]
    is_on_its_own_cells = finding.id in standing.decided
    if cover.partial and not entry.where and not is_on_its_own_cells:
        raise ClinicError(
            f"The earlier decision on {finding.id} was for some of its rows, and does not record "
            "which. Propose it again, with --where."
        )
    return entry


def _why_not_open(request: LedgerRequest, finding: Finding) -> str | None:
    """A wildcard never replaces a decision, not even one that was reopened or rejected."""
    if finding.status != "open":
        return f"it is {finding.status} already"
    if finding.decision:
        return "it has an earlier decision, so it must be named"
    if assignment := request.standing.run.result.assignments.get(finding.id):
        return f"it is assigned to {assignment.to}, so it must be named"
    return _why_not_a_root(finding)


def _why_not_a_root(finding: Finding) -> str | None:
    causes = proved_causes(finding)
    return f"it follows from {' and '.join(causes)}" if causes else None
