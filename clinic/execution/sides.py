"""One implementer's whole work: its programs run in order, and their outputs kept."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from clinic.datasets import dataset_suffix, read
from clinic.datasets.formats import is_table_file
from clinic.errors import ClinicError, did_you_mean
from clinic.execution import interpreters, named_variables, output_cache, r_projects, visibility
from clinic.execution.derivation_logs import derivation_log
from clinic.execution.digests import Installations
from clinic.execution.jobs import Job
from clinic.execution.layout_advice import advice_on_failure
from clinic.execution.logs import log_discrepancies
from clinic.execution.order import plan, sources_of
from clinic.execution.output_cache import CachedOutput
from clinic.execution.programs import run_program, sandbox_for
from clinic.execution.sandboxes import why_no_sandbox
from clinic.files import Snapshot, relative, sha256
from clinic.qc.context import Work
from clinic.qc.findings import Discrepancy
from clinic.qc.summary import FileRecord
from clinic.records.case import Case
from clinic.records.result import Failure, Side
from clinic.spec.model import Spec

# Writes the program for a dataset, given its name and the folder of its upstream datasets.
Author = Callable[[str, Path], object]
Progress = Callable[[str], object]
UNCONFINED = "Ran unconfined: "


@dataclass
class Derived:
    """What one side made or delivered, and what went wrong on the way."""

    work: Work
    side: Side
    failures: list[Failure] = field(default_factory=list)
    discrepancies: list[Discrepancy] = field(default_factory=list)
    inputs: list[FileRecord] = field(default_factory=list)  # the SDTM
    entries: dict[str, str] = field(default_factory=dict)  # the file that starts each dataset
    ran: list[str] = field(default_factory=list)  # the other datasets came from the cache
    fingerprints: dict[str, str] = field(default_factory=dict)  # of all that each program could see
    spec: Spec | None = None  # that its programs were given

    @contextmanager
    def attempt(self, dataset: str) -> Iterator[None]:
        """Records one dataset's failure, so that it does not stop the rest."""
        try:
            yield
        except ClinicError as error:
            self.work.datasets.pop(dataset, None)
            self.failures.append(Failure(dataset=dataset, side=self.side.name, message=str(error)))


def file_record(
    case: Case, path: Path, digest: str | None = None, created: datetime | None = None
) -> FileRecord:
    """The file is hashed, unless its `digest` is known already."""
    return FileRecord(
        path=relative(path, case.folder), sha256=digest or sha256(path), created=created
    )


def derive(
    case: Case,
    name: str,
    spec: Spec | None,
    datasets: Sequence[str],
    *,
    author: Author | None = None,
    progress: Progress = lambda _: None,
    hidden: Sequence[Path] = (),
    installations: Installations | None = None,
) -> Derived:
    """Runs one side's programs for `datasets` and their upstream datasets; if none, for all."""
    if spec is None:
        raise ClinicError(f"{case.file}: {name} runs programs, so the case needs a `spec`.")
    for dataset in datasets:
        if dataset not in spec.datasets:
            hint = did_you_mean(dataset, spec.datasets)
            raise ClinicError(f"{case.spec} has no dataset {dataset}.{hint}")
    visibility.check_documents(case, name, spec)
    visibility.check_listed_files(case, name, spec)
    named_variables.keep_variable_digests(case, name)

    derived = Derived(Work(name), _new_side(case, name), spec=spec)
    installations = installations or Installations()
    runner = SideRunner(case, spec, derived, author, progress, hidden, installations)
    runner.run(datasets or list(spec.datasets))
    return derived


def _new_side(case: Case, name: str) -> Side:
    implementer = case.implementers[name]
    side = Side(name=name, execution="sandboxed", authorship="declared", author=implementer.author)
    side.sandbox = sandbox_for(case, name)
    if not side.sandbox:
        side.execution = "unconfined"
        reason = implementer.unconfined or why_no_sandbox()
        side.notes.append(f"{UNCONFINED}{reason.rstrip('.')}.")
    if implementer.reads:
        paths = ", ".join(relative(path, case.folder) for path in implementer.reads)
        side.notes.append(f"Could also read {paths}.")
    side.environment = named_variables.variable_names(case, name)
    if side.environment:
        side.notes.append(f"Was given the environment variables {', '.join(side.environment)}.")
    return side


@dataclass
class SideRunner:
    """Runs one side's programs in order, and fills in `derived`."""

    case: Case
    spec: Spec
    derived: Derived
    author: Author | None
    progress: Progress
    hidden: Sequence[Path]
    installations: Installations

    def __post_init__(self) -> None:
        self.name = self.derived.side.name
        self.folder = self.case.state / "sides" / self.name
        self.upstream = self.folder / ".upstream"

        sdtm_files = visibility.sdtm_files(self.case, self.spec, hidden=self.hidden)
        self.sdtm_snapshot = Snapshot(sdtm_files.values)
        self.sdtm_hashes = {name: sha256(path) for name, path in sdtm_files.items()}
        for name, path in sdtm_files.items():
            self.derived.inputs.append(file_record(self.case, path, self.sdtm_hashes[name]))

    def run(self, datasets: Sequence[str]) -> None:
        for dataset, upstream in plan(self.spec, datasets, self._program_text).items():
            with self.derived.attempt(dataset):
                self._derive(dataset, upstream)

    def _job(self, dataset: str) -> Job:
        out = output_cache.folder_of(self.case, self.name, dataset)
        return Job(self.case, self.name, dataset, self.spec, out, self.upstream, hidden=self.hidden)

    def _program_text(self, dataset: str) -> str | None:
        """An author can write a program for any dataset, and has not written it yet."""
        return "" if self.author else self._job(dataset).text

    def _derive(self, dataset: str, upstream: list[str]) -> None:
        job = self._job(dataset)
        try:
            with upstream_folder(self.derived.work, upstream, self.upstream) as adam:
                self._require_sources(dataset)
                if self.author and job.is_rendered:
                    raise ClinicError(
                        f"{dataset} is a rendered table, and an agent programs only datasets. "
                        "List its variables in the spec, or leave it out of the case's `datasets`."
                    )
                if self.author:
                    self.author(dataset, adam)
                programs_snapshot = Snapshot(partial(self._fixed_files, job))
                self._record_program(job)
                cached = self._cached_or_run(job)
                # Else the output would be kept under hashes of what the program never read.
                self.sdtm_snapshot.require_unchanged()
                programs_snapshot.require_unchanged()
        except ClinicError:
            (job.out / output_cache.RECORD).unlink(missing_ok=True)
            raise
        self.derived.fingerprints[dataset] = cached.fingerprint
        self._load_output(job, cached)
        self._load_logs(job, cached)
        self._record_packages(job, cached)

    def _fixed_files(self, job: Job) -> list[Path]:
        """Only an unconfined program could find its way to the real ADaM folders."""
        files = [*job.files.values(), *job.named]
        if not self.derived.side.sandbox:
            for folder in job.adam_folders:
                files += filter(dataset_suffix, folder.glob("*"))
        return files

    def _require_sources(self, dataset: str) -> None:
        for failure in self.derived.failures:
            if failure.dataset in sources_of(self.spec, dataset):
                raise ClinicError(
                    f"{self.name} did not run {dataset}, since it needs {failure.dataset}, "
                    "which failed."
                )

    def _record_program(self, job: Job) -> None:
        side = self.derived.side
        self.derived.work.programs[job.dataset] = job.sources
        if job.entry:
            self.derived.entries[job.dataset] = job.entry
        side.interpreters |= job.interpreter.versions
        for path in (*job.files.values(), *job.named):
            record = file_record(self.case, path)
            if record not in side.programs:
                side.programs.append(record)

    def _software_digest(self, job: Job) -> str:
        files = interpreters.installed_files(job.interpreter)
        files += interpreters.installed_files(interpreters.python())  # any program can use it
        return self.installations.digest(files)

    def _cached_or_run(self, job: Job) -> CachedOutput:
        sandbox = self.derived.side.sandbox
        fingerprint = ""  # an unconfined program may have read anything, so it always runs again
        if sandbox:
            software = self._software_digest(job)
            fingerprint = output_cache.fingerprint(job, sandbox, self.sdtm_hashes, software)
            if cached := output_cache.look_up(job.out, fingerprint):
                self.progress(f"{self.name}: {job.dataset} is unchanged")
                return cached
        self.progress(f"{self.name}: deriving {job.dataset}")
        return self._run_program(job, fingerprint)

    def _run_program(self, job: Job, fingerprint: str) -> CachedOutput:
        """After a failure, only the log is kept."""
        output_cache.discard(job.out)
        run = run_program(job)
        self.derived.ran.append(job.dataset)
        log = job.out / output_cache.LOG
        log.write_text(run.log, encoding="utf-8", newline="")
        if run.output:
            adam_folder = relative(run.adam_folder, self.case.folder) if run.adam_folder else None
            return output_cache.store(job.out, fingerprint, run.output, run.packages, adam_folder)

        for path in run.files:
            if path != log:
                path.unlink()
        ending = f"Its log, {log}, ends:\n{run.tail}" if run.tail else "Its log is empty."
        advice = advice_on_failure(job, run.sandbox, run.log, run.tail)
        raise ClinicError(
            f"{self.name}: the program for {job.dataset} {run.problem}.{advice} {ending}"
        )

    def _load_output(self, job: Job, cached: CachedOutput) -> None:
        path = job.out / cached.output
        if job.is_rendered or is_table_file(path):
            self.derived.work.table_paths[job.dataset] = path
            self.derived.side.outputs.append(
                file_record(self.case, path, cached.files[cached.output])
            )
            return
        dataset = read(path, like=self.spec.datasets[job.dataset].variables)
        dataset.name = job.dataset
        self.derived.work.datasets[job.dataset] = dataset
        record = file_record(self.case, path, cached.files[cached.output], dataset.created)
        self.derived.side.outputs.append(record)
        for name in _files_of(job.dataset, job.out):
            if name != cached.output:
                self.derived.side.notes.append(f"Also wrote {name}, which was not compared.")

    def _record_packages(self, job: Job, cached: CachedOutput) -> None:
        self.derived.side.packages[job.dataset] = cached.packages
        if "R" in cached.packages:
            pinned = r_projects.pinned_versions(job.implementer.start)
            self.derived.discrepancies += r_projects.unpinned(
                self.name, job.dataset, cached.packages, pinned
            )

    def _load_logs(self, job: Job, cached: CachedOutput) -> None:
        written = [job.out / name for name in cached.files]
        self.derived.work.logs |= derivation_log(job.dataset, [*written, *job.files.values()])

        log = job.out / output_cache.LOG
        self.derived.side.logs.append(file_record(self.case, log, cached.files[output_cache.LOG]))
        text = log.read_text(encoding="utf-8")
        self.derived.discrepancies += log_discrepancies(self.case, self.name, job.dataset, text)


def _files_of(dataset: str, folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if visibility.is_file_of(dataset, path))


@contextmanager
def upstream_folder(work: Work, datasets: Iterable[str], folder: Path) -> Iterator[Path]:
    """Copies of those of `datasets` that the side has made, as its program's $CLINIC_ADAM."""
    output_cache.discard(folder)
    folder.mkdir(parents=True)
    try:
        for name in datasets:
            dataset = work.datasets.get(name)
            if dataset is not None and dataset.path:
                for file in {dataset.path.name, *_files_of(name, dataset.path.parent)}:
                    shutil.copyfile(dataset.path.with_name(file), folder / file)
        yield folder
    finally:
        output_cache.discard(folder)
