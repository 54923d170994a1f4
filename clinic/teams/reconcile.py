"""`clinic reconcile`: a team on each of a run's findings, and the revisions that follow."""

import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import msgspec
import polars as pl
from msgspec import Struct

from clinic.agents.loop import Conversations, Progress, usage
from clinic.agents.revisions import Revision, part_of_finding
from clinic.agents.sealed_programs import digest
from clinic.agents.seat import Seat
from clinic.agents.shared_inputs import SharedInputs
from clinic.datasets import read
from clinic.execution import program_files
from clinic.files import write_whole
from clinic.json_files import write_json
from clinic.qc.context import Work
from clinic.qc.findings import DIFFERENCES, Finding, HeldChallenge
from clinic.qc.query_causes import place_of
from clinic.qc.text import counted
from clinic.records.advice import KeptAdvice, keep_advice
from clinic.records.case import Agent, Case
from clinic.records.result import Side
from clinic.records.runs import Run
from clinic.spec import Spec
from clinic.spec.answers import SpecAnswer, amendments
from clinic.spec.lineage import in_order
from clinic.teams.cards import check_role_names, render_template
from clinic.teams.dispute import SIDES, Dispute, DisputeTools
from clinic.teams.messages import Challenge
from clinic.teams.pipeline import seat_for
from clinic.teams.remarks import remarks_on
from clinic.teams.supervisor import FindingAdvice, Supervisor

NO_DISPUTE = "It is not a difference between two derivations of the spec."


class Reconciliation(Struct, kw_only=True):
    """The content of reconcile.json."""

    format: int = 1
    run: str
    first_pass: str  # a copy of that run's result
    models: list[str] = []
    usage: str = ""
    outcomes: list[FindingAdvice] = []
    # For each draft explanation or held challenge, what a person who agrees with it would run.
    commands: dict[str, str] = {}
    revisions: list[str] = []
    unsent: list[str] = []  # why challenges that could have been sent were not


@dataclass
class Reconciler:
    """Reconciles one run. It writes nothing to the ledger, and leaves the result as it is."""

    case: Case
    spec: Spec
    run: Run
    progress: Progress
    answers: Sequence[SpecAnswer]

    def reconcile(self, findings: Sequence[Finding], agent: Agent, out: Path) -> Reconciliation:
        check_role_names(agent)
        inputs = SharedInputs(self.case, self.spec, self.answers)
        conversations = Conversations(agent, inputs.settings, self.progress)
        run_id = self.run.result.run
        folder = self.case.state / "reconcile" / run_id
        first_pass = folder / "first-pass.json"
        write_json(first_pass, self.run.result)
        report = Reconciliation(
            run=run_id, first_pass=first_pass.relative_to(self.case.folder).as_posix()
        )
        for finding in findings:
            dispute = self._dispute(finding)
            if dispute:
                tools = DisputeTools(inputs, dispute)
                advice = Supervisor(conversations, tools, folder / quote(finding.id, safe="")).run()
                held = self._hold(advice)
                self._keep(finding, advice, held)
                if held:
                    report.commands[finding.id] = _assign_command(run_id, finding, held)
            else:
                advice = FindingAdvice(finding=finding.id, reason=NO_DISPUTE)
            report.outcomes.append(advice)
            if advice.result == "explanation":
                report.commands[finding.id] = _explain_command(run_id, advice)
        report.models = sorted({transcript.model for transcript in conversations.transcripts})
        report.usage = usage(conversations.transcripts)
        try:
            for name in self.case.implementers:
                if self._has_model(name):
                    seat = seat_for(self.case, name, self.spec, self.progress, self.answers)
                    self._revise(seat, report)
        finally:
            write_json(folder / "reconcile.json", report)
            write_json(out / "reconcile.json", report)
            write_whole(out / "reconcile.md", render_template("reconcile.md", report=report))
        return report

    def _has_model(self, side: str) -> bool:
        """A challenge to any other side is never sent. It stands on the finding."""
        agent = self.case.implementers[side].agent
        return bool(agent and agent.model)

    def _hold(self, advice: FindingAdvice) -> HeldChallenge | None:
        """The challenge, if it still waits for a person. Else the advice says who approved it."""
        challenge, result = advice.challenge, self.run.result
        if not (challenge and advice.held and self._has_model(challenge.side)):
            return None
        sha256 = digest(msgspec.json.encode([result.run, advice.finding, challenge]))
        assignment = result.assignments.get(advice.finding)
        if assignment and assignment.challenge == sha256:
            advice.approved_by = assignment.by
            return None
        return HeldChallenge(side=challenge.side, why=advice.held, sha256=sha256)

    def _keep(self, finding: Finding, advice: FindingAdvice, held: HeldChallenge | None) -> None:
        result = self.run.result
        kept = KeptAdvice(
            finding=finding.id,
            dataset=finding.dataset,
            variable=part_of_finding(finding),
            run=result.run,
            hashes=list(result.dataset_hashes(finding.dataset).values()),
            remarks=remarks_on(advice, result),
            held=held,
        )
        keep_advice(self.case, kept)

    def _dispute(self, finding: Finding) -> Dispute | None:
        independence = self.run.result.independence
        if finding.kind not in DIFFERENCES or not self._is_specified(finding) or not independence:
            return None
        sides = dict(zip(SIDES, independence.sides, strict=True))
        base, compare = (self._work(role, side, finding.dataset) for role, side in sides.items())
        rows = self.run.cells.filter(pl.col("finding") == finding.id)
        rows = rows.select("base_row", "compare_row")
        if amendments(place_of(finding.dataset, finding.variable), self.answers):
            # The side that breaks the rule may be following the answer, so a person decides.
            return Dispute(msgspec.structs.replace(finding, at_fault=None), base, compare, rows)
        dispute = Dispute(finding, base, compare, rows)
        for role, side in sides.items():
            checks = self._failed_checks(side, finding)
            if finding.at_fault in (role, "both"):
                checks.append("the variable's rule")
            if checks:
                dispute.failed_checks[role] = checks
        return dispute

    def _is_specified(self, finding: Finding) -> bool:
        """No model may hear of any other variable, since a pivot makes names of subjects' data."""
        dataset, variable = self.spec.datasets.get(finding.dataset), part_of_finding(finding)
        if dataset is None:
            return False
        return variable is None or dataset.variable(variable) is not None

    def _work(self, role: str, side: Side, dataset: str) -> Work:
        """All the datasets of the base or compare side, and its programs for `dataset`."""
        texts = program_files.sources(
            {Path(file.path).name: self.case.folder / file.path for file in side.programs}
        )
        main_programs = program_files.programs_for(dataset, texts) or list(texts)
        programs = program_files.used_by(main_programs, texts, self.spec.datasets)
        work = Work(side.name, programs={dataset: programs})
        encoding = self.case.encoding if side.execution == "delivered" else None
        for name, described in self.spec.datasets.items():
            file = self.run.result.dataset_files(name).get(role)
            if file and name not in self.run.result.table_names:  # a listing holds subjects' data
                path = self.case.folder / file.path
                work.datasets[name] = read(path, encoding=encoding, like=described.variables)
        return work

    def _failed_checks(self, side: Side, finding: Finding) -> list[str]:
        """The checks of the finding's variable that the side fails, unless minor or approved."""
        if not finding.variable:
            return []
        wanted = ("check", side.name, finding.dataset, finding.variable)
        return [
            other.check or other.kind
            for other in self.run.result.findings
            if (other.kind, other.side, other.dataset, other.variable) == wanted
            and other.grade != "minor"
            and other.status != "approved"
        ]

    def _revise(self, seat: Seat, report: Reconciliation) -> None:
        """Has the seat write again each challenged program that no person has edited."""
        revisions: dict[str, Revision] = {}
        for advice in report.outcomes:
            challenge = advice.challenge
            if challenge and challenge.side == seat.name and advice.may_be_sent:
                dataset = challenge.target.partition(".")[0]
                revision = revisions.setdefault(dataset, Revision([], [], self.run.result.findings))
                revision.challenges.append(challenge.text())
                revision.reasons.append(_reason_for_seal(report.run, advice, challenge))
        for dataset in in_order(self.spec, revisions):
            if not seat.own_program(dataset):
                report.unsent.append(
                    f"{seat.name} was sent no challenge for {dataset}, since its program is no "
                    "longer its model's own work."
                )
                continue
            with tempfile.TemporaryDirectory(prefix="clinic-upstream-") as scratch:
                adam = seat.upstream(dataset, Path(scratch, "adam"))
                seal = seat.write(dataset, adam, revisions[dataset])
            failure = f", and failed: {seal.failed}" if seal.failed else ""
            report.revisions.append(f"{seat.name} revised {seal.program}{failure}")


def _reason_for_seal(run_id: str, advice: FindingAdvice, challenge: Challenge) -> str:
    """The side's programs can read its seal, so this has no word of the worker's or reviewer's."""
    details = [f"{counted(challenge.affected_rows, 'row')} in run {run_id}"]
    details.append(f"approved by {advice.approved_by}" if advice.approved_by else "shown by a rule")
    if advice.objections:
        details.append(f"over {counted(len(advice.objections), 'objection')}")
    return f"{challenge.target} ({', '.join(details)})"


def _assign_command(run_id: str, finding: Finding, held: HeldChallenge) -> str:
    words = ["clinic", "assign", ".", finding.id, "--run", run_id, "--to", held.side]
    return f"{shlex.join(words)} --by NAME"


def _explain_command(run_id: str, advice: FindingAdvice) -> str:
    account = advice.rounds[-1].account
    texts = {
        "reason": account.explanation,
        "base-reading": account.base_reading,
        "compare-reading": account.compare_reading,
    }
    options = [f"--{name}={' '.join(text.split())}" for name, text in texts.items()]
    words = ["clinic", "explain", ".", advice.finding, "--run", run_id, *options]
    return f"{shlex.join(words)} --by NAME --chosen SIDE"
