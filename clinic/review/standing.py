"""A run as it stands now: with the ledger applied, and held against the files on disk."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from clinic.errors import ClinicError
from clinic.execution.case_files import CaseFiles, hash_case_files
from clinic.qc.context import Context
from clinic.qc.findings import CELLS, Finding
from clinic.qc.query_causes import show_on_findings
from clinic.records.advice import show_advice
from clinic.records.case import Case, load_case
from clinic.records.decisions import Decision
from clinic.records.probes import kept_probes
from clinic.records.result import FORMAT, Failure, Result
from clinic.records.runs import Run, last_run, last_run_hash
from clinic.review.agreed_cells import check_reading, count_agreed_cells
from clinic.review.assignments import assignments
from clinic.review.cell_digests import scope
from clinic.review.cell_matching import RunCells
from clinic.review.decided_cells import DecidedCells, follow_roots, match_decisions
from clinic.review.decision_conditions import conditions_met, reopen_unmet
from clinic.review.decision_states import recorded_decisions
from clinic.review.finding_parts import DividedFindings, divide_findings
from clinic.review.ledger import Ledger, open_ledger
from clinic.review.probed import probe_state, set_probes_apart, with_probes
from clinic.review.query_answers import (
    changed_answers,
    reopen_answered,
    standing_answers,
    with_ledger,
)
from clinic.review.reopenings import changed_cells, earlier_decisions, lists_of, reopening
from clinic.review.signoff import signoffs


@dataclass
class Standing:
    ledger: Ledger
    files: CaseFiles
    undecided: RunCells  # the run before the ledger was applied, with probe's findings after it
    run: Run  # it has the same cells, in the same order, but for probe's
    decisions: dict[str, Decision]  # by entry
    groups: list[DecidedCells]
    origins: dict[str, Finding]  # by id, the finding of `undecided` that it is, or is a part of
    decided: dict[str, DecidedCells]  # by a finding's id, what gives it its status
    changed: dict[str, pl.DataFrame] = field(default_factory=dict)  # by id; see `changed_cells`

    def origin(self, finding: Finding) -> Finding:
        """A finding that only the ledger gives rise to is its own origin."""
        return self.origins.get(finding.id, finding)

    def is_reopened(self, finding: Finding) -> bool:
        decided = self.decided.get(finding.id)
        return decided is not None and decided.is_reopened

    def cells_of(self, findings: Collection[Finding]) -> dict[str, pl.DataFrame]:
        """By id, with their digests; see `scoped_cells`."""
        cells = self.undecided.in_scopes({scope(finding) for finding in findings})
        cells = cells.with_columns(finding=self._ids_of(cells))
        parts = cells.partition_by("finding", as_dict=True)
        return {finding.id: parts.get((finding.id,), cells.clear()) for finding in findings}

    def _ids_of(self, cells: pl.DataFrame) -> pl.Expr:
        """A divided finding's cells go by the ids of its parts. One that stands in has no part."""
        positions = cells.select(pl.when(pl.col("cell") < self.run.cells.height).then("cell"))
        return pl.coalesce(pl.lit(self.run.cells["finding"].gather(positions["cell"])), "finding")


def last_standing(case: Case, run_id: str | None = None) -> Standing:
    """The case's last run, which must be `run_id` if that is given."""
    digest = last_run_hash(case)
    cells = _last_cells(case.file, digest) if digest else None
    if cells is None:
        raise ClinicError(f"{case.folder} has no result yet. Run `clinic run` on it first.")
    last_id = cells.run.result.run
    if run_id is not None and run_id != last_id:
        raise ClinicError(
            f"The last run is {last_id}, not {run_id}. Review that run before you decide."
        )
    return apply_ledger(case, cells)


@lru_cache(maxsize=1)
def _last_cells(case_file: Path, _digest: str) -> RunCells | None:
    """The review server asks for the same run at every request."""
    run = last_run(load_case(case_file))
    return RunCells(run) if run else None


def recorded_standing(case: Case) -> Standing:
    """For what the ledger alone can tell. A fresh clone gets an empty run, which has no id."""
    run = last_run(case)
    if run is None:
        now = datetime.now(UTC)
        empty = Result(
            format=FORMAT, run="", created=now, study=case.study, datasets=[], findings=[]
        )
        run = Run(empty, CELLS.to_frame())
    standing = apply_ledger(case, RunCells(run))
    standing.ledger.require_sound()
    return standing


def apply_ledger(
    case: Case,
    cells: RunCells,
    files: CaseFiles | None = None,
    context: Context | None = None,
) -> Standing:
    """A ledger that fails verification decides nothing, and fails the run.

    A run that was just made gives its `context`. What its values say of the decisions is then
    noted in the run, to be kept with it. Nothing else in it changes.
    """
    undecided = cells.run
    files = files or hash_case_files(case)
    ledger = open_ledger(case)
    decisions = {} if ledger.problems else recorded_decisions(ledger)
    kept = kept_probes(case)
    states = {probe.dataset: probe_state(probe, files) for probe in kept}
    probes = [probe for probe in kept if not states[probe.dataset].lapsed]
    cells = with_probes(cells, probes)
    groups = match_decisions(ledger, decisions.values(), cells)
    if context is not None:
        undecided.result.ledger_heads = ledger.heads
        undecided.result.readings = count_agreed_cells(groups, context)
        undecided.result.conditions_met = conditions_met(groups, undecided, context.comparisons)
    reopen_unmet(groups, undecided)
    reopen_answered(groups, ledger)
    follow_roots(groups)
    contradictions = _update_decisions(groups, undecided.result, {it.dataset for it in probes})

    parts = divide_findings(cells, groups)
    result = replace(
        undecided.result,
        findings=parts.findings,
        decisions=list(decisions.values()),
        reopened={},
        probes=states,
        ledger_heads=ledger.heads,
        out_of_date=_changed_files(undecided.result, files),
    )
    _offer_earlier_text(result)
    show_advice(case, result)
    result.findings += contradictions
    if ledger.problems:
        message = f"The ledger fails verification, so no decision counts: {ledger.problems[0]}"
        result.failures = [*result.failures, Failure(dataset="ledger", message=message)]
    else:
        result.comments = ledger.entries_of("comment")
        result.answers = standing_answers(ledger)
        if result.run:
            result.out_of_date += changed_answers(undecided.result.answers, result.answers)
        result.assignments = assignments(ledger, result)
    set_probes_apart(result, probes)
    if not ledger.problems:
        result.signoffs = signoffs(ledger, result, files)
    result.queries = with_ledger(result.queries, result.decisions, result.answers)
    show_on_findings(result.queries, result.all_findings, result.datasets)
    result.judge()
    run = Run(result, parts.cells.head(undecided.cells.height).select(undecided.cells.columns))
    standing = Standing(ledger, files, cells, run, decisions, groups, parts.origins, parts.decided)
    _note_reopenings(standing, parts)
    return standing


def _note_reopenings(standing: Standing, parts: DividedFindings) -> None:
    result = standing.run.result
    earlier = earlier_decisions(result, standing.groups, parts)
    findings = [it for it in result.all_findings if it.id in earlier and it.id in parts.origins]
    if not findings:
        return
    lists = lists_of(standing.ledger, standing.undecided, findings, earlier)
    for name, cells in standing.cells_of(findings).items():
        standing.changed[name] = changed_cells(cells, lists[name])
        result.reopened[name] = reopening(earlier[name], standing.changed[name], lists[name])


def _changed_files(result: Result, files: CaseFiles) -> list[str]:
    """The paths of the files that have changed, gone or come since the run."""
    if not result.run:
        return []
    recorded = {file.path: file.sha256 for file in result.hashed_files()}
    paths = dict.fromkeys([*recorded, *files.datasets])
    return [path for path in paths if files.hash_of(path) != recorded.get(path)]


def _update_decisions(
    groups: list[DecidedCells], result: Result, probed: set[str]
) -> list[Finding]:
    """Gives each decision its state in this run. Returns the findings of those it contradicts."""
    compared = {dataset.name for dataset in result.datasets}
    for group in groups:
        if group.is_root:
            looked_at = probed if group.decision.entry.is_on_probe else compared
            _update_decision(group, group.cover.dataset in looked_at)
    contradictions = []
    for group in groups:
        if group.decision.entry.chosen and group.cover.dataset in compared:
            finding = check_reading(group, result.readings.get(group.name))
            if finding:
                contradictions.append(finding)
    return contradictions


def _update_decision(root: DecidedCells, was_compared: bool) -> None:
    decision = root.decision
    decision.remaining = root.present
    if root.lapse:
        decision.state, decision.why = root.lapse
    elif not root.present:
        decision.fixed = was_compared
    elif decision.state == "approved" and decision.entry.chosen == "compare":
        decision.state = "awaiting_base"
        decision.why = (
            "The compare side's interpretation was chosen, and the base does not follow it yet."
        )


def _offer_earlier_text(result: Result) -> None:
    """An open finding points to its variable's last decision, if that has ended or is fixed."""
    latest = {}
    latest_check = {}  # the same fault may now be found by another check, or on both sides
    for decision in result.decisions:
        for cover in decision.entry.covers[:1]:
            latest[scope(cover)] = decision
            if cover.kind == "check":
                latest_check[cover.dataset, cover.variable] = decision
    for finding in result.findings:
        earlier = latest.get(scope(finding))
        if earlier is None and finding.kind == "check":
            earlier = latest_check.get((finding.dataset, finding.variable))
        if finding.decision is None and earlier and (earlier.ending or earlier.fixed):
            finding.decision = earlier.entry.id
