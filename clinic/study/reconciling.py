"""Picks the findings for `clinic reconcile`, and makes sure that the last run still holds."""

from collections.abc import Sequence
from pathlib import Path

from clinic.errors import ClinicError, did_you_mean
from clinic.execution.case_files import case_spec
from clinic.qc.findings import Finding
from clinic.records.case import Agent, Case
from clinic.records.result import Result
from clinic.review.standing import last_standing
from clinic.study.case_answers import case_answers
from clinic.study.outputs import refresh_outputs
from clinic.study.results import Progress, quiet
from clinic.study.run import one_at_a_time
from clinic.teams.reconcile import Reconciler, Reconciliation


def reconcile_case(
    case: Case,
    agent: Agent | None,
    finding_ids: Sequence[str],
    out: Path,
    progress: Progress = quiet,
) -> Reconciliation:
    """Puts a team on each open root finding of the last run, or on those that are named."""
    with one_at_a_time(case):
        run = last_standing(case).run
        findings = _open_roots(run.result, finding_ids)
        _require_sealed_sides(case, run.result)
        spec = case_spec(case)
        if spec is None:
            raise ClinicError(f"{case.file} has no `spec` to check the sides against.")
        reconciler = Reconciler(case, spec, run, progress, case_answers(case))
        report = reconciler.reconcile(findings, agent or case.first_agent(), out)
        refresh_outputs(case)  # the advice shows on the findings
        return report


def _open_roots(result: Result, finding_ids: Sequence[str]) -> list[Finding]:
    tables = result.table_names  # no model is shown one, since a listing holds subjects' data
    roots = {
        finding.id.upper(): finding
        for finding in result.findings
        if finding.status == "open" and not finding.caused_by and finding.dataset not in tables
    }
    for finding_id in finding_ids:
        if finding_id.upper() not in roots:
            hint = did_you_mean(finding_id, roots)
            raise ClinicError(
                f"{finding_id} is not an open root cause in a dataset of the last run.{hint}"
            )
    wanted = {finding_id.upper() for finding_id in finding_ids} or set(roots)
    return [finding for finding_id, finding in roots.items() if finding_id in wanted]


def _require_sealed_sides(case: Case, result: Result) -> None:
    if result.verdict == "untrusted":
        raise ClinicError(
            "The last run is untrusted, and reconciling cannot change that. One side must be "
            "written again."
        )
    if result.failures:
        raise ClinicError(
            f"{result.failures[0].dataset} failed in the last run. Both sides must be sealed first."
        )
    # The case file may have changed, as when a model was added to it for this command.
    changed = [path for path in result.out_of_date if case.folder / path != case.file]
    if changed:
        raise ClinicError(f"{changed[0]} has changed since the last run. Run the case again first.")
