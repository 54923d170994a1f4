"""The one result that every output is rendered from."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from clinic.qc.assumptions import SharedAssumption
from clinic.qc.findings import GRADES, Coverage, Finding, Grade, Query
from clinic.qc.summary import DatasetSummary, FileRecord
from clinic.records.decisions import (
    Accepted,
    AgreedCells,
    Decision,
    Entry,
    Ground,
    Reopening,
    SignOff,
)
from clinic.records.duties import Duties
from clinic.records.probes import ProbeState

FORMAT = 1
Verdict = Literal["pass", "fail", "untrusted"]


class Side(Struct, kw_only=True):
    name: str
    execution: Literal["sandboxed", "unconfined", "delivered"]
    authorship: Literal["blind_agent", "declared", "revised"]
    author: str | None = None  # a person's name or a model's
    models: list[str] = []  # those that wrote its programs
    unproven: str | None = None  # why an agent's blindness rests on trust
    sandbox: str | None = None
    notes: list[str] = []  # why it was unconfined, what was revised, the known limitations
    answered: list[str] = []  # what its agent derived after an answer to a query
    interpreters: dict[str, str] = {}
    packages: dict[str, dict[str, str]] = {}  # by dataset, the versions that its program loaded
    environment: list[str] = []  # the names of the variables that it was given
    programs: list[FileRecord] = []
    outputs: list[FileRecord] = []
    logs: list[FileRecord] = []


class MatchingLines(Struct, kw_only=True):
    """Lines of one side, and the lines of the other side that have the same code."""

    lines: str  # as "adsl.py:12-20"
    other_lines: str


class SharedCode(Struct, kw_only=True):
    """How much of one side's program, or of one file of it, is also in the other side's code."""

    side: str
    program: str  # a dataset's name for its whole program, or the name of one file
    share: float  # of all its code, from 0 to 1
    derivation_share: float  # the same, once the boilerplate that both sides have is left out
    copied: bool
    matches: list[MatchingLines] = []


class Independence(Struct, kw_only=True):
    level: Literal["enforced", "attested", "broken"]
    reasons: list[str] = []
    sides: list[Side]
    shared_code: list[SharedCode] = []  # empty unless both sides have programs
    shared_files: list[str] = []  # those that both sides' programs were given


class Failure(Struct, kw_only=True):
    """A dataset that could not be derived, read or compared. The run cannot pass."""

    dataset: str
    side: str | None = None
    message: str


class NotCompared(Struct, kw_only=True):
    """A file under a compared folder that was not compared, or a folder that was skipped whole."""

    path: str
    reason: str


class CheckedFile(Struct, kw_only=True):
    """A file of one side alone, which was checked and not compared."""

    name: str
    file: FileRecord
    rows: int
    is_table: bool = False  # a rendered one


class Totals(Struct, kw_only=True):
    grades: dict[Grade, int]
    open: int  # findings that are not approved
    explainable_share: float | None  # of the root causes
    accepted: dict[Ground, Accepted] = {}


class Result(Struct, kw_only=True):
    format: int
    run: str
    created: datetime
    study: str | None = None
    verdict: Verdict = "fail"
    fail_on: Grade | None = None  # None: any finding that is not approved fails
    totals: Totals | None = None
    independence: Independence | None = None
    datasets: list[DatasetSummary]
    checked: list[CheckedFile] = []  # by `clinic check`, whose `datasets` are empty
    checked_side: str | None = None  # the name of the file or folder that `clinic check` was given
    findings: list[Finding]
    queries: list[Query] = []  # for the spec's author
    coverage: list[Coverage] = []  # an entry for each variable of the datasets that the spec has
    failures: list[Failure] = []
    excluded: list[str] = []  # datasets left out on request; shown beside the verdict
    left_out: list[str] = []  # the names of a case's datasets that this run was asked to skip
    tracker: dict[str, Duties] = {}  # by dataset, its programmers and its due date
    not_compared: list[NotCompared] = []
    spec_notes: list[str] = []  # the parts of the spec that were not read, and how to map them
    out_of_date: list[str] = []  # the files and answers that have changed since the run
    fixed: list[Finding] = []  # in the last run, and gone in this one
    newly_compared: list[str] = []  # the datasets that the last run left out or failed on
    shared_assumptions: list[SharedAssumption] = []
    unblinded: bool = False
    inputs: list[FileRecord] = []  # the spec, the documents and the SDTM
    other_files: list[FileRecord] = []  # the case's files that no other field lists
    programs_used: dict[str, list[str]] = {}  # by dataset, the paths of both sides' programs
    versions: dict[str, str] = {}
    decisions: list[Decision] = []
    reopened: dict[str, Reopening] = {}  # by a finding's id, until it is approved again
    readings: dict[str, AgreedCells] = {}  # by entry and finding
    conditions_met: list[str] = []  # the entries whose rows still meet their condition
    comments: list[Entry] = []
    answers: list[Entry] = []  # to queries; neither withdrawn nor replaced
    assignments: dict[str, Entry] = {}  # by the id of an open finding
    signoffs: list[SignOff] = []  # the latest of each dataset
    probes: dict[str, ProbeState] = {}  # by dataset
    probe_findings: list[Finding] = []  # of the probes that hold; they never fail a run
    ledger_heads: list[str] = []

    def judge(self) -> None:
        """Sets the verdict and the totals from the findings as they now stand."""
        counts = dict.fromkeys(GRADES, 0)
        for finding in self.findings:
            counts[finding.grade] += 1
        unapproved = self.open_findings()
        roots = [finding.grade for finding in self.roots]
        self.totals = Totals(
            grades=counts,
            open=len(unapproved),
            explainable_share=roots.count("explainable") / len(roots) if roots else None,
            accepted=self.accepted(),
        )

        is_complete = bool(self.datasets or self.checked) and not self.failures
        if self.independence and self.independence.level == "broken":
            self.verdict = "untrusted"
        elif is_complete and not self.out_of_date and not any(map(self.fails, unapproved)):
            self.verdict = "pass"
        else:
            self.verdict = "fail"

    def open_findings(self) -> list[Finding]:
        """Those that are not approved, whether or not a decision is proposed."""
        return [finding for finding in self.findings if finding.status != "approved"]

    def open_probe_findings(self, dataset: str | None = None) -> list[Finding]:
        """In one dataset or in all."""
        unapproved = [finding for finding in self.probe_findings if finding.status != "approved"]
        return [finding for finding in unapproved if dataset in (None, finding.dataset)]

    def is_probed(self, dataset: str) -> bool:
        """Whether the dataset was probed with the programs as they are now."""
        return dataset in self.probes and not self.probes[dataset].lapsed

    @property
    def all_findings(self) -> list[Finding]:
        """All that a person can decide on: the run's findings, and then probe's."""
        return [*self.findings, *self.probe_findings]

    @property
    def roots(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.caused_by]

    @property
    def table_names(self) -> set[str]:
        """Of the rendered tables among `datasets`."""
        return {dataset.name for dataset in self.datasets if dataset.is_table}

    @property
    def signed_off(self) -> list[str]:
        """The datasets whose sign-off still holds."""
        return [signoff.entry.dataset or "" for signoff in self.signoffs if not signoff.lapsed]

    @property
    def failed_datasets(self) -> list[str]:
        return list(dict.fromkeys(failure.dataset for failure in self.failures))

    @property
    def is_of_case(self) -> bool:
        """False for files that were compared as given."""
        return bool(self.independence and self.independence.sides)

    def fails(self, finding: Finding) -> bool:
        if finding.status == "approved":
            return False
        if finding.kind == "revised":  # no threshold lets agents be talked into a pass
            return True
        if self.fail_on is None or GRADES.index(finding.grade) <= GRADES.index(self.fail_on):
            return True
        # Whatever its grade, a finding is not finished while its explanation waits for someone.
        return any(
            decision.entry.id == finding.decision
            and decision.entry.action == "explain"
            and decision.state in ("proposed", "awaiting_base")
            for decision in self.decisions
        )

    @property
    def exit_status(self) -> int:
        if self.verdict == "untrusted":
            return 3
        if self.failures:
            return 2
        return 0 if self.verdict == "pass" else 1

    @property
    def side_names(self) -> list[str]:
        """The base's name, then the compare side's. That is empty if one side was checked alone."""
        if self.checked_side:
            return [self.checked_side, ""]
        if self.independence and self.independence.sides:
            return [side.name for side in self.independence.sides]
        return ["base", "compare"]

    def accepted(self, dataset: str | None = None) -> dict[Ground, Accepted]:
        """What has been closed on each ground, in one dataset or in all."""
        grounds = {decision.entry.id: decision.entry.ground for decision in self.decisions}
        accepted: dict[Ground, Accepted] = {}
        for finding in self.findings:
            ground = grounds.get(finding.decision or "")
            if ground and finding.status == "approved" and dataset in (None, finding.dataset):
                counts = accepted.setdefault(ground, Accepted())
                counts.findings += 1
                counts.critical += finding.grade == "critical"
                counts.cells += self._cells_not_confirmed(finding)
        return accepted

    def _cells_not_confirmed(self, finding: Finding) -> int:
        """Of the base's data. A check repeats compared cells, and a log or a label has none."""
        if finding.kind == "missing_variable" and finding.side == self.side_names[0]:
            return sum(it.rows.base for it in self.datasets if it.name == finding.dataset)
        if finding.kind in ("check", "log", "stale", "attribute", "missing_variable", "revised"):
            return 0
        return finding.count

    def dataset_files(self, name: str) -> dict[str, FileRecord]:
        """The `base` and `compare` files of one dataset, if it was compared."""
        for dataset in self.datasets:
            if dataset.name == name and dataset.base and dataset.compare:
                return {"base": dataset.base, "compare": dataset.compare}
        return {}

    def dataset_hashes(self, name: str) -> dict[str, str]:
        """The hashes of one dataset's two files, by their paths."""
        return {file.path: file.sha256 for file in self.dataset_files(name).values() if file.sha256}

    def hashed_files(self) -> list[FileRecord]:
        """Every file whose hash the result records, once each."""
        files = [*self.inputs, *self.other_files, *(checked.file for checked in self.checked)]
        for side in self.independence.sides if self.independence else []:
            files += [*side.programs, *side.outputs, *side.logs]
        for dataset in self.datasets:
            files += self.dataset_files(dataset.name).values()
        return list({file.path: file for file in files if file.sha256}.values())
