"""Which files of a study one side may see."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path

from clinic import cdisc
from clinic.datasets import dataset_stem, dataset_suffix
from clinic.datasets.folders import bare_name
from clinic.datasets.formats import FORMATS, is_table_file
from clinic.errors import ClinicError
from clinic.execution import r_projects
from clinic.execution.command_line import other_side, own_files
from clinic.execution.file_access import is_shown
from clinic.execution.interpreters import python
from clinic.execution.ownership import is_of_other_side, lies_in
from clinic.execution.program_files import dataset_of, programs_for
from clinic.files import relative
from clinic.records.case import Case
from clinic.spec.model import Spec

PRIVATE_IN_CASE = ("ledger", "out", "sealed", "rules.yaml")
LOG_SUFFIXES = (".log", ".rout")
# Formats in which people keep finished datasets, and seldom a look-up table.
FINISHED_SUFFIXES = [
    suffix for suffix, format in FORMATS.items() if format.has_types and suffix != ".json"
]
# A folder that holds one of these is an earlier result, another case or installed packages.
FOREIGN_FOLDER_MARKS = (
    *("result.json", "case.yaml"),
    *("pyvenv.cfg", "conda-meta", "activate.R", "activate.r"),
)
REPORTS = re.compile(
    r"(result\.json|report\.html|tracker\.xlsx|adrg\.\w+|(differences|cells|listing|junit)\.\w+)"
)
IN_ADAM_FOLDER = re.compile(r"(?i)(^|/)(adam|analysis)[^/]*/")


def programs_folder(case: Case, side: str) -> Path | None:
    implementer = case.implementers[side]
    return case.folder / "sealed" / side if implementer.agent else implementer.programs


def own_folder(case: Case, side: str) -> Path | None:
    """Where its delivered datasets or its programs lie. A side with only a command has none."""
    return case.implementers[side].delivered or programs_folder(case, side)


def private(case: Case, side: str | None = None) -> set[Path]:
    """What `side` must never see, wherever it lies and however it is linked.

    With no side, it is what either of them must not see.
    """
    places = [*case.adam]
    for name, other in case.implementers.items():
        if name == side:
            continue
        places += other.helpers
        if folder := own_folder(case, name):
            places.append(folder)
        else:
            places += own_files(case, name)
    return {*never_given(case), *(place.resolve() for place in places)}


def never_given(case: Case) -> list[Path]:
    """No key of case.yaml can give a side these."""
    places = [case.file, case.state, *(case.folder / name for name in PRIVATE_IN_CASE)]
    return [*_published_adam(), *(place.resolve() for place in places)]


@cache
def _published_adam() -> list[Path]:
    return [place.resolve() for place in python().published_adam]


def may_see(case: Case, side: str, path: Path, programs: Path | None) -> bool:
    """Whether a file that the case gives to a side lies outside all that is kept from it."""
    shown = {Path(path.anchor)}
    if programs:
        shown.add(programs)
    real = path.resolve()
    return is_shown(real, shown, private(case, side)) and not is_of_other_side(case, side, real)


def check_documents(case: Case, side: str, spec: Spec) -> None:
    """Both sides get the documents, so none may be a finished dataset or one side's work."""
    for path in case.documents:
        if _is_output(path, spec) or not may_see(case, side, path, programs_folder(case, side)):
            raise ClinicError(
                f"{case.file}: {path} is an analysis dataset or is among files that {side} must "
                "not see. Remove it from `documents`, or move it if both sides may read it."
            )


def linked_from_other_side(case: Case, side: str) -> set[Path]:
    """The files outside the other side's folder to which its symbolic links lead."""
    other = other_side(case, side)
    folder = own_folder(case, other)
    if folder is None:
        return set()
    skipped = private(case, other)
    if case.sdtm:
        skipped.add(case.sdtm)
    real_folder = folder.resolve()
    return {real for _, real in _walk(folder, skipped) if not real.is_relative_to(real_folder)}


def sdtm_files(
    case: Case, spec: Spec | None, folder: Path | None = None, hidden: Collection[Path] = ()
) -> dict[str, Path]:
    """The SDTM's datasets and define.xml by relative name, less any ADaM that lies among them."""
    folder = folder or case.sdtm
    if folder is None or not folder.is_dir():
        raise ClinicError(
            f"{case.file}: `sdtm` must name the folder of SDTM datasets; "
            f"it is {folder or 'not given'}."
        )

    def allowed(path: Path) -> bool:
        is_input = bool(dataset_suffix(path)) or path.name.lower() == "define.xml"
        # A spec may describe a domain, such as SUPPAE. It is still an input.
        is_domain = dataset_stem(path) in cdisc.SDTM_DATASETS
        return is_input and (is_domain or not _has_analysis_name(path, spec))

    files = _allowed_files(folder, {*private(case), *hidden}, allowed)
    return {name: path for name, path in files.items() if not IN_ADAM_FOLDER.search(name)}


def program_files(
    case: Case, side: str, spec: Spec, folder: Path, hidden: Collection[Path] = ()
) -> dict[str, Path]:
    """All the files that a side's programs are given, by their paths from its programs folder."""
    files = _code_under(case, spec, folder, {*private(case, side), *hidden})
    implementer = case.implementers[side]
    if folder != implementer.programs:  # a model wrote them
        return files
    files = {
        name: real
        for name, real in files.items()
        if not (is_of_other_side(case, side, folder / name) or is_of_other_side(case, side, real))
    }
    listed = _listed_files(case, spec, [*case.shared, *implementer.helpers], hidden)
    for path, real in (listed | _startup_files(case, side)).items():
        files[relative(path, folder)] = real
    return files


def shared_files(case: Case, spec: Spec) -> set[Path]:
    """The files that the case gives to both sides' programs, R's startup files included."""
    if not all(implementer.programs for implementer in case.implementers.values()):
        return set()
    base, compare = (set(_startup_files(case, side).values()) for side in case.implementers)
    return {*_listed_files(case, spec, case.shared).values(), *(base & compare)}


def check_listed_files(case: Case, side: str, spec: Spec) -> None:
    """`shared` and `helpers` must not hand a side what the other made."""
    other = case.implementers[other_side(case, side)]
    for key, paths in (("shared", case.shared), ("helpers", case.implementers[side].helpers)):
        for path in paths:
            if not path.exists():
                raise ClinicError(f"{case.file}: {path}, under `{key}`, does not exist.")
            if lies_in(path, other.helpers) or _is_kept_apart(case, spec, path):
                raise ClinicError(
                    f"{case.file}: {path} is an analysis dataset, or a part of the case or of one "
                    f"side's own work. Remove it from `{key}`."
                )


def _is_kept_apart(case: Case, spec: Spec, path: Path) -> bool:
    folders = {side.delivered or side.programs for side in case.implementers.values()}
    is_program = path.parent in folders and any(
        programs_for(dataset, [path.name]) for dataset in spec.datasets
    )
    is_whole_folder = path in folders or path in case.adam
    is_result = path.is_file() and not is_code(path, spec)
    return is_program or is_whole_folder or is_result or lies_in(path, never_given(case))


def _listed_files(
    case: Case, spec: Spec, paths: Collection[Path], hidden: Collection[Path] = ()
) -> dict[Path, Path]:
    """Where each file of `paths` really is. They may be files or folders."""
    files: dict[Path, Path] = {}
    for path in paths:
        if _is_kept_apart(case, spec, path):
            continue
        if path.is_dir():
            inside = _code_under(case, spec, path, {*private(case), *hidden})
            files |= {path / name: real for name, real in inside.items()}
        elif path.is_file():
            files[path] = path
    return files


def _startup_files(case: Case, side: str) -> dict[Path, Path]:
    start = case.implementers[side].start
    files = {path: path.resolve() for path in r_projects.startup_files(start)} if start else {}
    return {
        path: real
        for path, real in files.items()
        if real == path or may_see(case, side, real, case.implementers[side].programs)
    }


def _code_under(case: Case, spec: Spec, folder: Path, hidden: set[Path]) -> dict[str, Path]:
    if case.sdtm:
        hidden = {*hidden, case.sdtm}
    return _allowed_files(folder, hidden, lambda path: is_code(path, spec))


def is_code(path: Path, spec: Spec) -> bool:
    """False for the datasets and logs of earlier runs."""
    suffix = path.suffix.lower()
    is_log = suffix in (*LOG_SUFFIXES, ".lst")
    is_adam = suffix in FINISHED_SUFFIXES and _has_analysis_name(path, spec)
    return not (is_log or is_adam or _is_output(path, spec))


def files_under_reads(case: Case, path: Path) -> Iterator[Path]:
    """The files of one entry of `reads`, less those in it that the sandbox hides."""
    if not path.is_dir():
        yield path
        return
    hidden = {str(place) for place in (case.folder, *private(case))}
    for parent, folders, names in os.walk(path):
        folders[:] = [
            name
            for name in sorted(folders)
            if name != "__pycache__" and os.path.join(parent, name) not in hidden
        ]
        for name in sorted(names):
            if os.path.join(parent, name) not in hidden:
                yield Path(parent, name)


def is_named_for(dataset: str, path: Path) -> bool:
    stem = dataset_stem(path)
    return dataset in (stem.upper(), bare_name(stem))


def is_file_of(dataset: str, path: Path) -> bool:
    return bool(dataset_suffix(path)) and is_named_for(dataset, path)


def _is_output(path: Path, spec: Spec) -> bool:
    described = spec.datasets.get(bare_name(dataset_stem(path)))
    if described is None:
        return False
    return bool(dataset_suffix(path) or (described.table and is_table_file(path)))


def _has_analysis_name(path: Path, spec: Spec | None) -> bool:
    """No SDTM domain starts with AD, and no name of two letters is an analysis dataset's."""
    name = dataset_of(path.name)
    is_in_spec = spec is not None and name in spec.datasets
    return bool(re.search(r"(^|[\W_])AD", name)) or (is_in_spec and len(name) > 2)


def _allowed_files(
    folder: Path, hidden: Collection[Path], allowed: Callable[[Path], bool]
) -> dict[str, Path]:
    """Where each file really is, by its relative name. A link is judged by both of its names."""
    files = {}
    for path, real in _walk(folder, hidden):
        is_target_allowed = allowed(real) or not real.suffix  # a store may name files by hash
        if allowed(path) and is_target_allowed and not REPORTS.fullmatch(real.name):
            files[path.relative_to(folder).as_posix()] = real
    return files


def _walk(root: Path, hidden: Collection[Path]) -> Iterator[tuple[Path, Path]]:
    """Each regular file, and where it really is. No link is followed to something hidden."""
    top = root.resolve()
    visited = {top, *top.parents}

    def is_visible(path: Path) -> bool:
        if path.name.startswith((".", "~$")) or path.name == "__pycache__":
            return False
        real = Path(os.path.realpath(path))
        return is_shown(real, {top, Path(real.anchor)}, hidden)

    def may_enter(folder: Path) -> bool:
        is_foreign = any(os.path.exists(folder / mark) for mark in FOREIGN_FOLDER_MARKS)
        leads_back = folder.is_symlink() and folder.resolve() in visited
        return is_visible(folder) and not is_foreign and not leads_back

    for parent, folders, names in os.walk(root, followlinks=True):
        entered = []
        for name in sorted(folders):
            if may_enter(Path(parent, name)):
                visited.add(Path(parent, name).resolve())
                entered.append(name)
        folders[:] = entered
        for name in sorted(names):
            path = Path(parent, name)
            if path.is_file() and is_visible(path):
                yield path, path.resolve()
