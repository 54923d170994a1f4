"""Checks one side alone, with no case: a file or folder against its spec, its sources and ADaM."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from clinic import cdisc
from clinic.checks.rulebook import read_rules_for
from clinic.datasets import Dataset, dataset_stem, find_datasets, open_folder, read
from clinic.datasets.deliveries import Deliveries, without_folder
from clinic.datasets.folder_contents import CLINIC_REPORT, FolderContents, folder_contents
from clinic.datasets.folders import bare_name, only_file
from clinic.datasets.formats import is_table_file
from clinic.errors import ClinicError
from clinic.files import Snapshot, relative
from clinic.qc.context import Context, Work
from clinic.qc.findings import Discrepancy, Finding, Grade
from clinic.qc.summary import FileRecord
from clinic.records.result import CheckedFile, Failure
from clinic.spec import DatasetSpec, Spec, VariableSpec, read_spec
from clinic.study.assessment import assess
from clinic.study.compare import Compared, name_in_spec
from clinic.study.not_compared import ON_REQUEST, UNREADABLE, FileAccount
from clinic.study.results import Obstacles, add_hashes, dataset_spec, picked, result_of
from clinic.study.table_items import table_checks
from clinic.tables.rendered import TableFile
from clinic.tables.table_files import NotText, read_tables


@dataclass
class CheckInputs:
    """What a side is held to. Each may be absent."""

    spec: Path | None = None
    sdtm: Path | None = None
    rules: Path | None = None
    adsl: Path | None = None

    def require_usable(self) -> None:
        for path in (self.spec, self.sdtm, self.rules, self.adsl):
            if path and not path.exists():
                raise ClinicError(f"{path} does not exist.")
        if self.sdtm and not (self.sdtm.is_dir() and find_datasets(self.sdtm)):
            raise ClinicError(
                f"{self.sdtm} contains no datasets. Give the folder of the SDTM files."
            )

    def files(self) -> list[Path]:
        files = [path for path in (self.spec, self.rules, self.adsl) if path]
        for paths in find_datasets(self.sdtm).values() if self.sdtm else ():
            files += paths
        return files

    def descriptions(self) -> dict[Path, str]:
        """Where one of these lies in the checked folder, it is no result."""
        named = {self.spec: "a spec", self.rules: "the rules", self.sdtm: "the SDTM"}
        return {path: description for path, description in named.items() if path}


def check_path(
    path: Path,
    inputs: CheckInputs,
    *,
    datasets: Sequence[str] = (),
    ignore: Sequence[str] = (),
    encoding: str | None = None,
    fail_on: Grade | None = None,
    out: Path | None = None,
) -> Compared:
    """`out` is where the reports will go. Only then are the files hashed."""
    if not path.exists():
        raise ClinicError(f"{path} does not exist.")
    inputs.require_usable()
    known = inputs.descriptions() | ({out: CLINIC_REPORT} if out else {})

    def watched_files() -> list[Path]:
        contents = folder_contents(path, ignore, known)
        return [*inputs.files(), *contents.results]

    snapshot = Snapshot(watched_files)
    spec = read_spec(inputs.spec) if inputs.spec else None
    side = OneSide(_side_name(path), folder_contents(path, ignore, known), spec, encoding)
    if path.is_dir():
        side.read_folder(datasets)
    else:
        side.read_file(path, datasets)

    sources = _sources(inputs, side, encoding)
    # The one side is judged as a base is, attributes included.
    context = Context(Work(side.name, side.datasets, tables=side.tables), Work(""), sdtm=sources)
    context.spec = _spec_for(side.datasets, spec)
    if inputs.rules:
        context.written_rules = read_rules_for(context.spec, inputs.rules)
    in_tables, limits = table_checks(context)
    if "ADSL" in sources or "ADSL" in side.datasets:  # else `_limits` says so
        side.excluded += limits
    assessment = assess(context, side.obstacles.discrepancies + in_tables)

    result = result_of(assessment, side.obstacles.failures, side.excluded + _limits(side, inputs))
    result.checked_side = side.name
    result.checked = [_checked(name, dataset) for name, dataset in side.datasets.items()]
    result.checked += [_checked_table(name, file) for name, file in side.tables.items()]
    for entry in result.coverage:
        if not entry.checked_by and not dataset_spec(spec, entry.dataset) and not inputs.rules:
            entry.reason = "it has no spec, and ADaM does not define it from what was given"
    is_anything_checked = side.tables or any(entry.checked_by for entry in result.coverage)
    if not (spec or is_anything_checked or result.findings or result.failures):
        raise ClinicError(
            f"{path}: without a spec, no ADaM rule applies to this file. Give --spec."
        )
    if path.is_dir():
        side.account.add_to(result)
    result.fail_on = fail_on
    result.judge()
    if out:
        add_hashes(result, inputs.files())
    snapshot.require_unchanged()
    return Compared(result, assessment)


def _side_name(path: Path) -> str:
    """What findings call the side: its file's name, or its folder's."""
    return f"{path.resolve().name}/" if path.is_dir() else path.name


class OneSide:
    """The datasets to check, and an account of every other file."""

    def __init__(
        self, name: str, contents: FolderContents, spec: Spec | None, encoding: str | None
    ) -> None:
        self.name = name
        self.contents = contents
        self.spec = spec
        self.encoding = encoding
        no_other_side = FolderContents(contents.folder)
        self.deliveries = Deliveries([contents, no_other_side], spec.datasets if spec else ())
        self.account = FileAccount(self.deliveries, (name, ""))
        self.obstacles = Obstacles()
        self.excluded: list[str] = []
        self.datasets: dict[str, Dataset] = {}
        self.tables: dict[str, TableFile] = {}
        self.upstream: dict[str, Dataset] = {}  # left out on request, but rules may read them

    def read_file(self, path: Path, wanted: Sequence[str]) -> None:
        if is_table_file(path):
            file = read_tables(path, self.encoding)
            if not file.tables:
                raise ClinicError(f"{path} contains no table, so there is nothing to check.")
            self.tables[wanted[0] if wanted else bare_name(path.stem)] = file
            return
        if wanted:
            name = wanted[0]
        elif self.spec:
            name = name_in_spec(self.spec, [path], self.encoding)
        else:
            name = bare_name(dataset_stem(path))
        if self.spec:
            picked(list(self.spec.datasets), [name])
        self.datasets[name] = self._read(name, path)

    def read_folder(self, wanted: Sequence[str]) -> None:
        every = self.deliveries.names
        if not every and not self.contents.unreadable:
            raise ClinicError(f"{self.contents.folder} contains no dataset or table.")
        names, self.excluded = picked(every, wanted)
        self._set_aside_qc_files()
        self.account.leave_out(set(every) - set(names))
        for name in every:
            if any(map(is_table_file, self.deliveries.datasets[0][name])):
                if name in names:
                    self._add_table(name)
            elif name == without_folder(name):
                self._add(name, self.datasets if name in names else self.upstream)
            elif name in names:
                problem = f"another file is also {without_folder(name)}, so give it on its own"
                self._not_checked(name, self.deliveries.datasets[0][name], problem)
        for file_name, (files, _) in self.deliveries.unreadable().items():
            name = file_name.rpartition(".")[0] or file_name
            if wanted and name not in names:
                self.account.reasons |= dict.fromkeys(files, ON_REQUEST)
            else:
                self._not_checked(name, files, UNREADABLE)
        absent = [name for name in self.spec.datasets if name not in every] if self.spec else []
        if absent and not wanted:
            self.excluded.append(f"In the spec, but not in the folder: {', '.join(absent)}.")

    def _set_aside_qc_files(self) -> None:
        """Where both sides write to one folder, adsl.xpt is checked and qc_adsl.rds is not."""
        set_aside: list[Path] = []
        for files in self.deliveries.datasets[0].values():
            of_qc = [file for file in files if bare_name(file.name) != file.name.upper()]
            if len(of_qc) < len(files):
                files[:] = [file for file in files if file not in of_qc]
                set_aside += of_qc
        if set_aside:
            self.account.reasons |= dict.fromkeys(set_aside, "the QC side's, by its name")
            self.excluded.append("The QC side's files were not checked. Give each on its own.")

    def _add(self, name: str, datasets: dict[str, Dataset]) -> None:
        try:
            path, _ = self.deliveries.files(name)
            assert path is not None
            datasets[name] = self._read(name, path)
        except ClinicError as error:
            self.obstacles.failures.append(Failure(dataset=name, message=str(error)))

    def _add_table(self, name: str) -> None:
        files = self.deliveries.datasets[0][name]
        try:
            file = read_tables(only_file(name, files), self.encoding)
        except NotText:
            self._not_checked(name, files, UNREADABLE)
            return
        except ClinicError as error:
            self.obstacles.failures.append(Failure(dataset=name, message=str(error)))
            return
        if file.tables:
            self.tables[name] = file
        elif file.pictures:
            self._not_checked(name, files, "it contains a picture and no table")
        else:
            self.account.reasons[file.path] = "it contains no table, so there is nothing to check"

    def _read(self, name: str, path: Path) -> Dataset:
        described = dataset_spec(self.spec, name)
        return read(path, encoding=self.encoding, like=described.variables if described else ())

    def _not_checked(self, name: str, files: list[Path], problem: str) -> None:
        self.account.reasons |= dict.fromkeys(files, problem)
        path = relative(files[0], None)
        summary = (
            f"{path} was not checked: {problem}. If it is not a result, name it with --ignore."
        )
        finding = Finding(
            dataset=name, kind="not_compared", side=self.name, count=1, summary=summary
        )
        self.obstacles.discrepancies.append(Discrepancy(finding, pl.DataFrame({"key": [path]})))


def _sources(inputs: CheckInputs, side: OneSide, encoding: str | None) -> Mapping[str, Dataset]:
    """The datasets that are read and not checked."""
    upstream = dict(side.upstream)
    if inputs.adsl:
        own = side.datasets.get("ADSL")
        if own and own.path and not own.path.samefile(inputs.adsl):
            raise ClinicError(
                f"{own.path} is an ADSL too. Leave out --adsl, or --ignore that file."
            )
        described = dataset_spec(side.spec, "ADSL")
        like = described.variables if described else ()
        upstream["ADSL"] = read(inputs.adsl, encoding=encoding, like=like)
    sdtm = open_folder(inputs.sdtm, encoding) if inputs.sdtm else {}
    return ChainMap(upstream, sdtm)  # type: ignore[arg-type]


def _spec_for(datasets: Mapping[str, Dataset], spec: Spec | None) -> Spec:
    """A dataset that no spec describes is described by its own names, which ADaM defines."""
    spec = spec or Spec(datasets={})
    described = dict(spec.datasets)
    for name, dataset in datasets.items():
        if name not in described:
            described[name] = DatasetSpec(
                keys=dataset.keys,
                table=not name.startswith("AD") and cdisc.SUBJECT not in dataset,
                variables=[VariableSpec(name=variable) for variable in dataset.names],
            )
    whole = replace(spec, datasets=described)
    whole.unread.extend(spec.unread)
    return whole


def _limits(side: OneSide, inputs: CheckInputs) -> list[str]:
    """What the verdict does not cover, for want of an input."""
    limits = []
    if side.spec is None and side.datasets:
        limits.append("Only ADaM's own definitions were checked. Give --spec to check the rest.")
    elif side.spec and (unknown := [it for it in side.datasets if it not in side.spec.datasets]):
        limits.append(
            "These are not in the spec, so they were checked against ADaM only: "
            f"{', '.join(unknown)}."
        )
    if inputs.sdtm is None and side.datasets:
        limits.append("Nothing was checked against its source records. Give --sdtm to check that.")
    if not inputs.adsl and "ADSL" not in {*side.datasets, *side.upstream}:
        limits.append("Nothing was checked against ADSL. Give --adsl to check that.")
    return limits


def _checked_table(name: str, file: TableFile) -> CheckedFile:
    rows = sum(len(table.rows) for table in file.tables)
    record = FileRecord(path=relative(file.path, None))
    return CheckedFile(name=name, file=record, rows=rows, is_table=True)


def _checked(name: str, dataset: Dataset) -> CheckedFile:
    assert dataset.path is not None
    file = FileRecord(path=relative(dataset.path, None), created=dataset.created)
    return CheckedFile(name=name, file=file, rows=dataset.rows)
