"""What is new or changed in a reopened finding. It is shown until the finding is approved again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from clinic.qc.findings import Finding
from clinic.records.decisions import ChangedCell, Decision, Reopening
from clinic.records.result import Result
from clinic.review.cell_digests import scope
from clinic.review.cell_matching import EarlierCells, RunCells
from clinic.review.decided_cells import FEWER_CELLS, DecidedCells, by_finding, cell_list
from clinic.review.decision_states import is_active
from clinic.review.finding_parts import DividedFindings
from clinic.review.ledger import Ledger

EXAMPLES = 20
OTHER_CELLS = "The earlier decision on this variable was about other cells."


class Earlier(NamedTuple):
    """The decisions that a finding's cells are held against, and why they no longer apply."""

    entries: list[str]
    why: list[str]


def earlier_decisions(
    result: Result, groups: list[DecidedCells], parts: DividedFindings
) -> dict[str, Earlier]:
    """By the id of each finding that is reopened, or proposed again and not yet approved."""
    decisions = {decision.entry.id: decision for decision in result.decisions}
    reopened = by_finding([group for group in groups if group.is_reopened])
    earlier = {}
    for finding in result.all_findings:
        decision, decided = decisions.get(finding.decision or ""), parts.decided.get(finding.id)
        if decision is None:
            continue
        if decided and decided.is_reopened:
            whole = [it for it in reopened[parts.origins[finding.id].id] if not it.partial]
            own_groups = [decided] if decided.partial else whole
            causes = [(it.decision, why) for it in own_groups for why in it.reasons]
        elif decided and decision.state == "proposed":
            causes = [(decision, "")]
        elif not decided and decision.fixed and is_active(decision):
            causes = [(decision, OTHER_CELLS)]
        else:
            continue
        if own := _last_approved(causes):
            earlier[finding.id] = own
    _add_new_knock_ons(result, earlier)
    return earlier


def _last_approved(causes: list[tuple[Decision, str]]) -> Earlier | None:
    """A proposal that nobody approved hands on what it was itself held against."""
    entries, reasons = [], []
    for decision, why in causes:
        entry = decision.entry
        if entry.reopened and decision.approval is None:
            entries += entry.reopened
            reasons += [*entry.why_reopened, why]
        elif why not in ("", FEWER_CELLS):
            entries.append(entry.id)
            reasons.append(why)
    if not entries:
        return None
    return Earlier(sorted(set(entries)), [why for why in dict.fromkeys(reasons) if why])


def _add_new_knock_ons(result: Result, earlier: dict[str, Earlier]) -> None:
    """Confirming a cause also takes the proved knock-ons that it did not have before."""
    waiting = [it for it in result.findings if it.proved and it.status == "open"]
    while new := [it for it in waiting if it.caused_by in earlier and it.id not in earlier]:
        for finding in new:
            earlier[finding.id] = earlier[finding.caused_by or ""]


def lists_of(
    ledger: Ledger, run: RunCells, findings: Sequence[Finding], earlier: Mapping[str, Earlier]
) -> dict[str, list[EarlierCells]]:
    """By a finding's id, what the earlier decisions listed in its scope."""
    lists = {}
    for finding in findings:
        entries = [ledger.entries[name] for name in earlier[finding.id].entries]
        lists[finding.id] = [
            cell_list(entry, cover)
            for entry in entries
            for cover in entry.covers
            if scope(cover) == scope(finding)
        ]
    matched = run.earlier_cells(ledger, {it for own in lists.values() for it in own})
    return {name: [matched[it] for it in own] for name, own in lists.items()}


def changed_cells(cells: pl.DataFrame, lists: list[EarlierCells]) -> pl.DataFrame:
    """Those of a finding's cells that no list has as they are now. The changed come first."""
    nowhere = pl.Series(dtype=pl.UInt32)
    unchanged = pl.concat([nowhere, *(it.unchanged for it in lists)])
    at_listed_keys = pl.concat([nowhere, *(it.at_its_keys for it in lists)])
    was_listed = pl.col("cell").is_in(at_listed_keys.implode())
    change = pl.when(was_listed).then(pl.lit("changed")).otherwise(pl.lit("new"))
    fresh = cells.filter(~pl.col("cell").is_in(unchanged.implode()))
    return fresh.select("cell", "key", "base", "compare", change=change).sort("change", "cell")


def reopening(earlier: Earlier, changed: pl.DataFrame, lists: list[EarlierCells]) -> Reopening:
    first = changed.drop("cell").head(EXAMPLES)
    return Reopening(
        entries=earlier.entries,
        why=earlier.why,
        changed=changed.height,
        gone=sum(it.gone for it in lists),
        examples=[ChangedCell(**cell) for cell in first.iter_rows(named=True)],
    )
