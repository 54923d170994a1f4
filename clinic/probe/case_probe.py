"""Probes a case, from its spec and programs to the report."""

import tempfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from clinic.checks.rulebook import RuleBook
from clinic.errors import ClinicError
from clinic.execution.case_files import case_spec
from clinic.execution.programs import sandbox_for
from clinic.execution.visibility import sdtm_files
from clinic.files import write_whole
from clinic.probe.change_search import ChangeSearch
from clinic.probe.paired_runs import SidePair
from clinic.probe.probe_findings import ProbeFinding, findings_of
from clinic.probe.probe_lineage import ProbeLineage
from clinic.probe.probe_report import ProbeReport
from clinic.probe.rule_targets import TargetFinder
from clinic.probe.sdtm_copy import SdtmCopy
from clinic.probe.side_runs import CasePrograms, SideRunner
from clinic.qc.context import Context
from clinic.qc.grading import grade
from clinic.qc.options import Options
from clinic.records.case import Case
from clinic.records.probes import KeptProbe, ProbedCell, keep_probe, probe_folder
from clinic.records.runs import review_lock
from clinic.spec import Spec
from clinic.study.case_answers import case_answers
from clinic.study.case_rules import case_rules
from clinic.study.results import Progress, picked, quiet
from clinic.study.run import options_for


def probe_case(case: Case, datasets: Sequence[str] = (), progress: Progress = quiet) -> ProbeReport:
    """Probes `datasets` (by default all) and those upstream. The case keeps the findings."""
    for side, implementer in case.implementers.items():
        if implementer.delivered:
            raise ClinicError(
                f"{case.file}: {side} is delivered, and probing needs the programs of both sides."
            )
        sandbox_for(case, side)
    spec = case_spec(case)
    if spec is None:
        raise ClinicError(
            f"{case.file}: give `spec`. clinic uses the spec to choose the changes to try."
        )
    in_case, _ = picked(list(spec.datasets), case.datasets)
    wanted, _ = picked(in_case, datasets)
    tables = [name for name in wanted if spec.datasets[name].is_rendered]
    wanted = [name for name in wanted if name not in tables]
    not_probed = f"Rendered tables are not probed: {', '.join(tables)}."
    if not wanted:
        raise ClinicError(f"{not_probed} Name a dataset.")
    case.state.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix="probe-", dir=case.state, ignore_cleanup_errors=True
    ) as scratch:
        programs = CasePrograms(case, spec, wanted, Path(scratch, "sides"))
        # Taken first, so that a program that is edited meanwhile makes the findings lapse.
        hashes = {dataset: programs.hashes(dataset) for dataset in programs.datasets}
        sdtm = SdtmCopy(sdtm_files(case, spec), case.encoding, Path(scratch, "sdtm"))
        book = RuleBook(spec, sdtm.empty_domains, case_rules(case, spec), case_answers(case))
        report, findings = probe(
            case, book, programs.datasets, programs.run, sdtm, programs.sources(), progress
        )
    if tables:
        report.notes.append(not_probed)
    with review_lock(case):
        for dataset in report.datasets:
            of_dataset = [probed for probed in findings if probed.finding.dataset == dataset]
            _keep(case, dataset, hashes[dataset], report, of_dataset)
    return report


def probe(
    case: Case,
    book: RuleBook,
    datasets: list[str],
    run_side: SideRunner,
    sdtm: SdtmCopy,
    programs: list[Mapping[str, str]],
    progress: Progress = quiet,
) -> tuple[ProbeReport, list[ProbeFinding]]:
    """Probes the sides that `run_side` runs. `programs` has their files' names and texts."""
    spec, lineage = book.spec, ProbeLineage(book)
    finder = TargetFinder(lineage, datasets, sdtm.domains)
    finder.add_from_programs(programs)
    targets = finder.targets
    if not targets:
        raise ClinicError(
            f"Neither the spec nor the programs for {', '.join(datasets)} "
            "name an SDTM variable to change."
        )
    options = {name: _options_with_keys(case, spec, name) for name in datasets}
    domains = list(dict.fromkeys(target.domain.name for target in targets))
    pair = SidePair(list(case.implementers), run_side, sdtm, lineage, options, domains)
    search = ChangeSearch(pair, targets, finder.thresholds, progress)
    search.try_everything()

    findings = findings_of(search, case.unblinded)
    context = Context(pair.real.base, pair.real.compare, spec=spec)
    for probed in findings:
        finding = probed.finding
        finding.grade, finding.rule = grade(finding, context, case.primary, case.grades)
    report = ProbeReport(
        datasets=datasets,
        sides=list(case.implementers),
        changes=len(search.tried),
        untried=search.schedule.untried,
        runs=pair.runs,
        differing={name: pair.differing_variables(name) for name in datasets},
        notes=_what_was_not_tried(search),
        findings=[probed.finding for probed in findings],
        likelihood={probed.finding.id: probed.likelihood for probed in findings},
    )
    return report, findings


def _keep(
    case: Case,
    dataset: str,
    hashes: dict[str, str],
    report: ProbeReport,
    findings: list[ProbeFinding],
) -> None:
    """Replaces the dataset's earlier probe, and the logs of its crashes."""
    for earlier_log in probe_folder(case).glob(f"probe.{dataset}.*.log"):
        earlier_log.unlink()
    cells = []
    for probed in findings:
        if probed.log is not None:
            write_whole(probe_folder(case) / f"{probed.finding.id}.log", probed.log)
        cells += [
            ProbedCell(
                finding=probed.finding.id,
                subject=cell.subject,
                key=f"If {condition}: {cell.key}".removesuffix(": "),
                base=cell.base,
                compare=cell.compare,
            )
            for condition, cell in probed.cells.items()
        ]
    kept = KeptProbe(
        dataset=dataset,
        created=datetime.now(UTC).replace(microsecond=0),
        programs=hashes,
        untried=report.untried,
        differing=report.differing.get(dataset, []),
        findings=[probed.finding for probed in findings],
        cells=cells,
    )
    keep_probe(case, kept)


def _options_with_keys(case: Case, spec: Spec, dataset: str) -> Options:
    options = options_for(case, dataset)
    if options.keys or options.by_position:
        return options
    return replace(options, keys=spec.datasets[dataset].keys)


def _what_was_not_tried(search: ChangeSearch) -> list[str]:
    notes = []
    if search.crashes:
        notes.append(
            "Changes like those that crash a program were not tried further. "
            "Probe again after a fix. The logs are in the case's .clinic/probe."
        )
    if search.schedule.untried:
        notes.append(
            f"{search.schedule.untried:,} more changes were not tried. Fixing a crash, or probing "
            "fewer datasets (--dataset), lets clinic try more of them."
        )
    return notes
