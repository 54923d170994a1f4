"""Ledger entries for a terminal: what a command has just recorded, and the trail of one entry."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from clinic.qc.text import counted
from clinic.records.decisions import Cover, Entry
from clinic.records.result import Result
from clinic.reports import wording
from clinic.reports.summary_tables import Cell, Grid
from clinic.review.attachments import attached_cells
from clinic.review.decision_states import same_name
from clinic.review.request import LedgerRequest
from clinic.review.standing import Standing

DONE = {
    "explain": "Explanation proposed",
    "accept": "Acceptance proposed",
    "note": "Note proposed",
    "approve": "Approved",
    "reject": "Rejected",
    "withdraw": "Withdrawn",
    "comment": "Comment added",
    "assign": "Assigned",
    "signoff": "Signed off",
    "answer": "Answered",
}
TITLES = {
    "where": "Where",
    "base_reading": "Base interpretation",
    "compare_reading": "Compare interpretation",
    "chosen": "Chosen",
    "rule": "Rule",
    "reason": "Reason",
    "section": "Section",
    "cut": "Data cut",
}


def receipt(request: LedgerRequest, case: Path) -> Iterator[str]:
    ledger = request.standing.ledger
    for entry in request.entries:
        yield from _recorded(entry, ledger.entries[entry.about or entry.id])
    for name, reason in request.left.items():
        yield f"Skipped {name}: {reason}."
    proposals = [entry.short for entry in request.entries if entry.action in wording.ACTIONS]
    if proposals:
        command = f"clinic approve {shlex.quote(str(case))} {' '.join(proposals)} --by NAME"
        yield f"Someone else must approve it with: {command}"


def changed_rows(result: Result, finding_ids: Sequence[str]) -> Iterator[str | Grid]:
    """What a person must read before deciding on these reopened findings."""
    findings = {finding.id: finding for finding in result.all_findings}
    for name in finding_ids:
        reopening = result.reopened[name]
        yield f"{name} was reopened: {wording.changes(reopening)}."
        yield from (f"  {line}" for line in (*reopening.why, findings[name].summary))
        rows: list[list[Cell]] = [
            [cell.change, cell.key, cell.base, cell.compare] for cell in reopening.examples
        ]
        if rows:
            yield Grid(["Cell", "Key", *result.side_names], rows)
        if reopening.changed > len(rows):
            yield f"  {reopening.changed - len(rows):,} more are marked on the review page."
        yield ""


def trail(standing: Standing, entry: Entry) -> Iterator[str]:
    """From an entry to all that answers it, and to the files and cells that it was about."""
    ledger = standing.ledger
    if entry.query:
        yield f"Query {entry.query}, about {', '.join(entry.places)}."
        for query in standing.run.result.queries:
            if query.id == entry.query:
                is_same = set(query.basis) <= set(entry.basis)
                lead = "Question" if is_same else "The question has since become"
                yield f"  {lead}: {query.text}".replace("\n", "\n    ")
    if decision := standing.decisions.get(entry.id):
        yield f"{wording.ACTIONS[entry.action]} of {entry.title}: {wording.state(decision)}."
        if decision.why:
            yield decision.why
    yield from _in_full(entry)
    for later in ledger.entries.values():
        if entry.id in (later.about, *later.replaces, *later.overrides):
            yield from _in_full(later)
            if later.action == "approve" and same_name(later.account, entry.account):
                yield f"  It was {wording.SAME_ACCOUNT}."
    for cover in entry.covers:
        if cover.cells:
            file = ledger.attachments[cover.cells].name
            yield f"\nCells of {cover.finding}: ledger/cells/{file}"
            if cover is entry.covers[0]:
                yield from _cell_keys(ledger.attachment(cover.cells))


def _recorded(entry: Entry, about: Entry) -> Iterator[str]:
    """`about` is the entry that it answers, or itself."""
    run = f", run {entry.run}" if entry.run else ""
    yield f"{DONE[entry.action]}: {about.title}, by {entry.by}. Entry {entry.short}{run}."
    if entry is not about:
        yield f"  {about.meaning}: {about.by}, entry {about.short}."
    yield from _content(about)
    if entry.action == "approve" and same_name(entry.account, about.account):
        yield f"  Reports will mark it as {wording.SAME_ACCOUNT}."
    if entry.action in ("explain", "approve") and about.chosen == "compare":
        yield (
            "  The base is the side that is submitted, so the finding stays open until the base "
            "changes."
        )


def _in_full(entry: Entry) -> Iterator[str]:
    yield f"\n{entry.meaning}: {entry.signature}"
    yield f"  Entry: ledger/{entry.id}.json"
    yield f"  Run: {entry.run or 'none'}"
    yield from _content(entry)
    for name, digest in entry.hashes.items():
        yield f"  SHA-256 of {name}: {digest}"


def _content(entry: Entry) -> Iterator[str]:
    if entry.to:
        yield f"  {entry.to} must fix it. The finding stays open until then."
    if entry.challenge:
        yield f"  It approves challenge {entry.challenge[:10]}, which `clinic reconcile` sends."
    if entry.ground:
        yield f"  It stays because {wording.GROUNDS[entry.ground]}."
    for line in [*wording.accepted_lines(entry.accepted), *wording.probed_at_signoff(entry)]:
        yield f"  {line}"
    if entry.action in wording.ACTIONS:
        for cover in entry.covers:
            remark = "" if cover is entry.covers[0] else ", a downstream difference"
            yield f"  Covers {cover.finding}: {_extent(cover)}{remark}"
    for name, title in TITLES.items():
        if text := getattr(entry, name):
            yield f"  {'Answer' if entry.query else title}: {text}".replace("\n", "\n    ")
    if entry.bears_on:
        yield f"  It affects the sign-offs of {', '.join(entry.bears_on)}."
    if entry.reopened:
        yield f"  Proposed again after {', '.join(earlier[:10] for earlier in entry.reopened)}:"
        yield from (f"    {why}" for why in entry.why_reopened)
    if entry.replaces:
        yield f"  Replaces {', '.join(earlier[:10] for earlier in entry.replaces)}"


def _extent(cover: Cover) -> str:
    extent = counted(cover.count, "cell")
    if cover.subjects:
        extent += f", {counted(cover.subjects, 'subject')}"
    if cover.partial:
        extent += " (a part of it)"
    return extent


def _cell_keys(attachment: bytes) -> Iterator[str]:
    for key, digest in attached_cells([attachment]).select("key", "digest").iter_rows():
        yield f"  {digest}  {key}"
