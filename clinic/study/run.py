"""Runs a case: both implementers, then comparing, grading and the ledger."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from clinic.datasets import Dataset, has_types, open_folder
from clinic.errors import ClinicError
from clinic.execution import visibility
from clinic.execution.case_files import (
    CaseFiles,
    case_deliveries,
    case_spec,
    hash_case_files,
    list_case_files,
    submitted_files,
)
from clinic.execution.delivered import take_delivered
from clinic.execution.digests import Installations
from clinic.execution.independence import independence
from clinic.execution.processes import at_once
from clinic.execution.sides import Derived, derive
from clinic.files import Snapshot, relative, sha256
from clinic.qc.assumptions import shared_assumptions
from clinic.qc.context import Context, Work
from clinic.qc.findings import Grade
from clinic.qc.keys import NoKeys
from clinic.qc.options import Options
from clinic.qc.summary import FileRecord
from clinic.records.case import Case
from clinic.records.result import Failure, Result
from clinic.records.runs import Run, keep, last_run, reports_lock, review_lock
from clinic.review.cell_matching import RunCells
from clinic.review.programmers import duties_of, require_two_people
from clinic.review.since_last_run import mark_changes
from clinic.review.standing import apply_ledger
from clinic.spec import unread_lines
from clinic.study.case_answers import answer_entries, answer_remarks, as_spec_answers
from clinic.study.case_datasets import (
    advice_on_keys,
    case_datasets,
    check_graded_names,
    runs_programs,
)
from clinic.study.case_rules import case_rules
from clinic.study.not_compared import FileAccount
from clinic.study.outputs import clear_outputs, comparisons_text, write_outputs
from clinic.study.preflight import Preflight
from clinic.study.prompted_agreement import (
    note_revisions,
    prompted_agreement,
    with_revised_upstream,
)
from clinic.study.proof_runs import ProofRuns
from clinic.study.results import (
    Obstacles,
    Progress,
    add_hashes,
    compare_one,
    dataset_spec,
    new_run,
    picked,
    quiet,
    result_of,
)
from clinic.study.run_inputs import case_cache, dataset_inputs, shared_files, side_inputs
from clinic.study.seal_remarks import add_seal_remarks
from clinic.study.submitted_files import stale_submitted_file
from clinic.study.table_items import (
    compare_if_readable,
    compare_tables,
    differences_and_checks,
    is_table_item,
    missing_table,
)


def run_case(
    case: Case,
    datasets: Sequence[str] = (),
    *,
    fail_on: Grade | None = None,
    out: Path | None = None,
    progress: Progress = quiet,
    warn: Progress = quiet,
) -> Run:
    """Keeps the result as the case's last, and writes the reports to `out` if that is given.

    `warn` is told that parts of the spec are unread, before any program starts.
    """
    with one_at_a_time(case):
        clear_outputs(out)
        hidden = [out.resolve()] if out else []
        snapshot = Snapshot(partial(_fixed_files, case, hidden))
        if sha256(case.file) != case.sha256:
            raise ClinicError(f"{case.file} changed as the run began. Run the case again.")

        spec = case_spec(case)
        if spec and runs_programs(case) and unread_lines(spec, brief=True):
            warn("Parts of the spec were not read. `clinic lint` and the result list them.")
        case_run = CaseRun(case, datasets, hidden, progress)
        run, listing = case_run.compare()
        run.result.fail_on = fail_on
        run.result.judge()
        files = hash_case_files(case, hidden)
        _record_files(run.result, case_run, files)
        snapshot.require_unchanged()
        case_run.submitted_snapshot.require_unchanged()
        case_run.cache.save()

        with reports_lock(case):
            with review_lock(case):
                mark_changes(run, last_run(case))
                decided = apply_ledger(case, RunCells(run), files, case_run.context).run
                keep(case, run, listing)
            if out:
                write_outputs(decided, out, case)
        return decided


@contextmanager
def one_at_a_time(case: Case) -> Iterator[None]:
    case.state.mkdir(exist_ok=True)
    try:
        held = FileLock(case.state / "run.lock", timeout=0).acquire()
    except Timeout:
        raise ClinicError(
            f"{case.folder} is being run already. Wait for that run to end."
        ) from None
    with held:
        yield


def options_for(case: Case, dataset: str) -> Options:
    options = case.compare.get(dataset, Options())
    if options.tolerance is None:
        return replace(options, tolerance=case.tolerance)
    return options


class CaseRun:
    """Gets both sides' datasets, and compares them."""

    def __init__(
        self, case: Case, wanted: Sequence[str], hidden: list[Path], progress: Progress
    ) -> None:
        self.case = case
        self.hidden = hidden
        self.progress = progress
        self.installations = Installations()
        self.spec = case_spec(case)
        self.answer_entries = answer_entries(case)
        self.answers = as_spec_answers(self.answer_entries)
        self.cache = case_cache(case, self.answers)
        # Faulty rules are refused before any program starts. Reading them loads the SQL libraries.
        self.cache.get("rules are sound", bool, lambda: bool(case_rules(case, self.spec)))
        self.deliveries = case_deliveries(case, self.spec, hidden)
        listed = case_datasets(case, self.spec, self.deliveries)
        self.all_names = with_revised_upstream(case, self.spec, listed)
        wanted = with_revised_upstream(case, self.spec, wanted)
        self.names, self.excluded = picked(self.all_names, wanted)
        self.is_narrowed = bool(wanted or case.datasets)

        sdtm = open_folder(case.sdtm, case.encoding) if case.sdtm else {}
        if self.spec and runs_programs(case):
            Preflight(case, self.spec, self.names, self.deliveries, sdtm, hidden).require_ready()

        self.base, self.other = self._get_both_sides()
        self.submitted_snapshot = Snapshot(lambda: submitted_files(case).values())
        self.context = Context(
            self.base.work,
            self.other.work,
            spec=self.spec,
            sdtm=sdtm,
            unblinded=case.unblinded,
            answers=self.answers,
            cache=self.cache,
        )
        self.cache.datasets = dataset_inputs((self.base, self.other), self.names)

    def compare(self) -> tuple[Run, str]:
        """Also gives the text of the comparisons, for the listing."""
        case, context = self.case, self.context
        obstacles = Obstacles(
            _without_repeats(self.base.failures + self.other.failures),
            self.base.discrepancies + self.other.discrepancies,
        )
        failed = {failure.dataset for failure in obstacles.failures}
        for name in self.names:
            if name not in failed:
                self._compare_dataset(name, obstacles)
        self._check_submitted_files(obstacles)
        check_graded_names(case, context, self.all_names)
        account = self._account_for_files(obstacles)
        in_tables, limits = differences_and_checks(context)
        obstacles.discrepancies += in_tables
        self.excluded += limits
        obstacles.discrepancies += prompted_agreement(case, context)
        sides = side_inputs(self.base), side_inputs(self.other)
        run, listing = self.cache.get(
            "assessment",
            tuple[Run, str],
            partial(self._assess, obstacles),
            inputs=[obstacles, sides, self.names, self.excluded],
            reads=self.cache.datasets,
        )

        result = run.result
        result.run, result.created = new_run()
        add_seal_remarks(case, context, result.findings)
        result.study = case.study or result.study
        result.left_out = [name for name in self.all_names if name not in self.names]
        note_revisions(case, [self.base.side, self.other.side])
        result.independence = independence(case, self.base, self.other, self.cache)
        result.independence.reasons += answer_remarks(result.independence.sides)
        result.tracker = duties_of(case, self.all_names)
        require_two_people(case, result.tracker, result.independence)
        result.answers = self.answer_entries  # those that this run followed
        account.add_to(result)
        return run, listing

    def _assess(self, obstacles: Obstacles) -> tuple[Run, str]:
        """The cache keeps what this gives, so it may read only what the cache was told of."""
        # These are slow to import, and a run in which nothing has changed does without them.
        from clinic.study.assessment import assess
        from clinic.study.binding import bound_cells
        from clinic.study.queries import queries_of_run

        case, context = self.case, self.context
        context.written_rules = case_rules(case, self.spec)
        programs = ProofRuns(case, (self.base, self.other), self.hidden, self.progress)
        assessment = assess(context, obstacles.discrepancies, case.primary, case.grades, programs)
        programs.discard_unused(self.names)

        result = result_of(assessment, obstacles.failures, self.excluded, case.folder)
        result.queries = queries_of_run(context, assessment.queries)
        result.shared_assumptions = shared_assumptions(context)
        return Run(result, bound_cells(assessment)), comparisons_text(context.comparisons.values())

    def _get_both_sides(self) -> list[Derived]:
        """Programs run first, so that each delivered file is read together with its counterpart."""
        case = self.case
        sides = list(case.implementers)
        programmed = [side for side in sides if not case.implementers[side].delivered]
        outcomes = at_once([partial(self._derive, side) for side in programmed])
        derived = dict(zip(programmed, outcomes, strict=True))

        pairs = case_deliveries(case, self.spec, self.hidden)
        for side, outcome in derived.items():
            made = outcome.work.datasets.items()
            pairs.datasets[sides.index(side)] = {name: [it.path] for name, it in made if it.path}

        @cache
        def open_pair(name: str) -> list[Dataset | None]:
            described = dataset_spec(self.spec, name)
            like = described.variables if described else ()
            return pairs.open(name, like, case.encodings)

        def open_dataset(side: str, name: str) -> Dataset | None:
            return open_pair(name)[sides.index(side)]

        for side, outcome in derived.items():
            for name, dataset in list(outcome.work.datasets.items()):
                if dataset.path and not has_types(dataset.path):
                    with outcome.attempt(name):
                        outcome.work.datasets[name] = open_dataset(side, name) or dataset
                        outcome.work.datasets[name].name = name
        for side in set(sides) - set(programmed):
            opener = partial(open_dataset, side)
            derived[side] = take_delivered(case, side, self.spec, self.names, opener)
        return [derived[side] for side in sides]

    def _derive(self, side: str) -> Derived:
        case, spec = self.case, self.spec
        run_programs = partial(
            derive,
            case,
            side,
            spec,
            self.names,
            progress=self.progress,
            hidden=self.hidden,
            installations=self.installations,
        )
        if not case.implementers[side].agent or spec is None:
            return run_programs()
        from clinic.teams.pipeline import seat_for

        seat = seat_for(case, side, spec, self.progress, self.answers)
        derived = run_programs(author=seat.author)
        seat.describe(derived.side)
        seat.add_queries(derived.work)
        return derived

    def _compare_dataset(self, name: str, obstacles: Obstacles) -> None:
        self.progress(f"Comparing {name}")
        options = options_for(self.case, name)
        # Where the spec describes a dataset, it is the spec that must name the keys.
        guess_keys = dataset_spec(self.spec, name) is None
        paths = [_file_of(work, name) for work in (self.context.base, self.context.compare)]
        try:
            if any(paths) and is_table_item(paths, dataset_spec(self.spec, name), options):
                self._compare_table(name, paths, options, obstacles)
            else:
                compare_one(
                    self.context, name, options, obstacles, spec=self.spec, guess_keys=guess_keys
                )
        except NoKeys as error:
            message = advice_on_keys(name, error.suggested)
            obstacles.failures.append(Failure(dataset=name, message=message))
        except ClinicError as error:
            obstacles.failures.append(Failure(dataset=name, message=str(error)))

    def _compare_table(
        self, name: str, paths: list[Path | None], options: Options, obstacles: Obstacles
    ) -> None:
        context, described = self.context, dataset_spec(self.spec, name)
        if described and not options.keys:
            options = replace(options, keys=described.keys)
        base, compare = paths
        if not described and not runs_programs(self.case):
            if not compare_if_readable(context, name, paths, options, self.case.encodings):
                obstacles.unread_tables.append(name)
        elif base and compare:
            compare_tables(context, name, (base, compare), options, self.case.encodings)
        else:
            sides = context.base.name, context.compare.name
            obstacles.discrepancies.append(missing_table(name, paths, sides))

    def _check_submitted_files(self, obstacles: Obstacles) -> None:
        for name, submitted in submitted_files(self.case).items():
            output = _file_of(self.base.work, name)
            if output and name in self.names:
                obstacles.discrepancies += stale_submitted_file(
                    self.case, self.context, name, submitted, output
                )

    def _account_for_files(self, obstacles: Obstacles) -> FileAccount:
        account = FileAccount(self.deliveries, list(self.case.implementers), self.case.folder)
        others = [name for name in self.deliveries.names if name not in self.names]
        if self.is_narrowed:
            account.leave_out(others)
            if unlisted := [name for name in others if name not in self.all_names]:
                self.excluded.append(
                    f"Delivered but not compared: {', '.join(unlisted)}. To compare a dataset or "
                    "a table, add its name to `datasets`."
                )
        elif runs_programs(self.case):
            obstacles.discrepancies += map(account.not_in_spec, others)
        obstacles.discrepancies += account.unreadable(only=self.names if self.is_narrowed else ())
        for name in obstacles.unread_tables:
            obstacles.discrepancies += account.unread_table(name)
        return account


def _file_of(work: Work, name: str) -> Path | None:
    return work.datasets[name].path if name in work.datasets else work.table_paths.get(name)


def _without_repeats(failures: list[Failure]) -> list[Failure]:
    """Two files that are read together fail together, and the message names the one at fault."""
    by_message: dict[tuple[str, str], Failure] = {}
    for failure in failures:
        if (failure.dataset, failure.message) in by_message:
            failure.side = None
        by_message[failure.dataset, failure.message] = failure
    return list(by_message.values())


def _fixed_files(case: Case, hidden: list[Path]) -> list[Path]:
    """All the case's files but those that an agent seals during the run."""
    sealed = case.folder / "sealed"
    files = [*list_case_files(case, hidden), *shared_files(case)]
    return [path for path in files if not path.is_relative_to(sealed)]


def _record_files(result: Result, case_run: CaseRun, files: CaseFiles) -> None:
    case = case_run.case
    sides = case_run.base, case_run.other
    inputs = [case.file, *([case.spec] if case.spec else []), *case.documents]
    add_hashes(result, inputs, case.folder)
    result.inputs += {record.path: record for side in sides for record in side.inputs}.values()

    recorded = {file.path for file in result.hashed_files()}
    for path in files.datasets:
        if path not in recorded:
            result.other_files.append(FileRecord(path=path, sha256=files.hash_of(path)))
    for side in sides:
        folder = visibility.programs_folder(case, side.side.name)
        if folder is None:
            continue
        for dataset, sources in side.work.programs.items():
            used = result.programs_used.setdefault(dataset, [])
            used += [relative((folder / name).resolve(), case.folder) for name in sources]
