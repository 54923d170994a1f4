"""Every file that a case's result rests on. A change to any makes the result out of date."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from clinic.datasets.deliveries import Deliveries
from clinic.datasets.folder_contents import CLINIC_REPORT, FolderContents, folder_contents
from clinic.errors import ClinicError
from clinic.execution import command_line, output_cache, r_projects, visibility
from clinic.execution.digests import content_digest
from clinic.execution.named_variables import callers_variables, variable_digest
from clinic.execution.program_files import dataset_of
from clinic.files import relative, sha256
from clinic.records.case import Case
from clinic.spec import Spec, read_spec
from clinic.threads import in_threads

EVERY_DATASET = "*"


@dataclass
class CaseFiles:
    """The case's files as they are now, by their paths from the case's folder."""

    case: Case
    datasets: dict[str, str | None]  # the dataset that each bears on, or EVERY_DATASET, or None
    hashes: dict[str, str | None]  # None for a file that is gone

    def hash_of(self, path: str) -> str | None:
        """Also of a file that is not the case's own, such as a program's output."""
        if path not in self.hashes:
            self.hashes[path] = _digest(self.case, self.case.folder / path)
        return self.hashes[path]

    def bearing_on(self, dataset: str) -> list[str]:
        return [path for path, name in self.datasets.items() if name in (dataset, EVERY_DATASET)]


def hash_case_files(case: Case, hidden: Collection[Path] = ()) -> CaseFiles:
    files = list_case_files(case, hidden)
    for dataset, path in submitted_files(case).items():
        files.setdefault(path, dataset)
    paths = [relative(file, case.folder) for file in files]
    digests = in_threads(lambda file: _digest(case, file), files)
    case_files = CaseFiles(
        case,
        datasets=dict(zip(paths, files.values(), strict=True)),
        hashes=dict(zip(paths, digests, strict=True)),
    )
    for name in callers_variables(case):  # each is watched like a file that is named $NAME
        case_files.datasets[f"${name}"] = EVERY_DATASET
        case_files.hashes[f"${name}"] = variable_digest(case, name)
    return case_files


def list_case_files(case: Case, hidden: Collection[Path] = ()) -> dict[Path, str | None]:
    """Each file, and the dataset that it bears on. `hidden` has the folder for a run's reports.

    A folder or a spec that cannot be read lists nothing. A run reports that, with its cause.
    """
    spec = Spec(datasets={})
    with suppress(ClinicError):
        spec = case_spec(case) or spec
    shared = [case.spec, case.rules_file, *case.documents]
    files: dict[Path, str | None] = {
        path: EVERY_DATASET for path in shared if path and path.exists()
    }
    if case.sdtm and case.sdtm.is_dir():
        sdtm = visibility.sdtm_files(case, spec, hidden=hidden)
        files |= dict.fromkeys(sdtm.values(), EVERY_DATASET)
    for side, implementer in case.implementers.items():
        files |= dict.fromkeys(implementer.reads, EVERY_DATASET)
        if library := r_projects.renv_library(implementer.start):
            files |= dict.fromkeys(library.packages, EVERY_DATASET)
        for path in _program_files(case, side, spec, hidden):
            name = dataset_of(path.name)
            files[path] = name if name in spec.datasets else EVERY_DATASET
    files |= _delivered_files(case_deliveries(case, spec, hidden))
    files[case.file] = None  # a sign-off records the settings that bear on its dataset instead
    return files


def submitted_files(case: Case) -> dict[str, Path]:
    """By dataset, the study's own file at the place where the base's program last wrote it.

    That place is known only once the program has run, so `list_case_files` cannot have these.
    """
    side, implementer = next(iter(case.implementers.items()))
    if not (implementer.programs and case.adam):
        return {}
    datasets: list[str] = []
    with suppress(ClinicError):
        spec = case_spec(case)
        datasets = list(spec.datasets) if spec else []
    folders = {relative(folder, case.folder): folder for folder in case.adam}
    files = {}
    for dataset in datasets:
        record = output_cache.last_record(output_cache.folder_of(case, side, dataset))
        if record and record.adam_folder in folders:
            files[dataset] = folders[record.adam_folder] / record.output
    return {dataset: path for dataset, path in files.items() if path.is_file()}


def case_spec(case: Case) -> Spec | None:
    if case.spec is None:
        return None
    digest = sha256(case.spec) if case.spec.is_file() else None
    return _read_spec_once(case.spec, digest, tuple(case.spec_columns.items()))


@lru_cache(maxsize=2)
def _read_spec_once(path: Path, _digest: str | None, columns: tuple[tuple[str, str], ...]) -> Spec:
    return read_spec(path, dict(columns))


def case_deliveries(case: Case, spec: Spec | None, hidden: Collection[Path] = ()) -> Deliveries:
    """A side that runs programs has an empty part."""
    known = {case.folder / name: "a part of the case" for name in ("ledger", "sealed", "out")}
    known |= dict.fromkeys(hidden, CLINIC_REPORT)
    known |= dict.fromkeys(case.documents, "one of the case's documents")
    for path, reason in ((case.file, "the case"), (case.spec, "a spec"), (case.sdtm, "the SDTM")):
        if path:
            known[path] = reason
    for side, implementer in case.implementers.items():
        folder = implementer.delivered or implementer.programs
        if folder and folder.is_dir():
            known[folder] = f"the folder of {side}"

    contents = []
    for implementer in case.implementers.values():
        if implementer.delivered and implementer.delivered.exists():
            contents.append(folder_contents(implementer.delivered, case.ignore, known))
        else:
            contents.append(FolderContents(case.folder))
    return Deliveries(contents, {*case.datasets, *(spec.datasets if spec else ())})


def _program_files(case: Case, side: str, spec: Spec, hidden: Collection[Path]) -> Iterable[Path]:
    folder = visibility.programs_folder(case, side)
    if folder and folder.is_dir():
        yield from visibility.program_files(case, side, spec, folder, hidden).values()
    if case.implementers[side].command:
        with suppress(ClinicError):
            for dataset in spec.datasets:
                yield from command_line.named_files(case, side, dataset)


def _delivered_files(deliveries: Deliveries) -> dict[Path, str | None]:
    files: dict[Path, str | None] = {}
    for contents in deliveries.contents:
        files |= dict.fromkeys(contents.watched)
    for side in deliveries.datasets:
        for name, paths in side.items():
            files |= dict.fromkeys(paths, name)
    return files


def _digest(case: Case, path: Path) -> str | None:
    try:
        if path.is_dir():
            return content_digest(case, path)
        return sha256(path) if path.is_file() else None
    except OSError:
        return None
