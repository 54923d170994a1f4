"""Why a program did not find a file that the study has."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from clinic.datasets import dataset_stem, dataset_suffix
from clinic.datasets.folders import bare_name
from clinic.execution import program_files, visibility
from clinic.execution.command_line import other_side
from clinic.execution.jobs import Job
from clinic.execution.order import closure
from clinic.execution.ownership import is_of_other_side, lies_in
from clinic.files import relative

MAX_FILES = 3
QUOTED = re.compile(r"""['"‘“`]([^'"’”`\n]+)""")
FILE_NAME = re.compile(r".*\w\.[A-Za-z]\w*")
NO_DOMAIN = re.compile(r"contains no dataset (\w+)")  # what read_domain says


def missing_files(job: Job, log: str) -> Iterator[str]:
    """Sentences on the files that a failed program's log names. `log` is its last lines."""
    words = [word.rstrip(".,:;)") for word in log.split()]
    texts = [text for text in (*QUOTED.findall(log), *words) if FILE_NAME.fullmatch(text)]
    files = []
    for text in dict.fromkeys(texts):
        if start := _right_start(job, text):
            yield (
                f"{job.side} starts in {_named(job, job.start)}, but the path {text} works from "
                f"{_named(job, start)}. Give {job.side} `start_in: {_path(job, start)}`."
            )
        files.append(_real_file(job, text, start or job.start))
    for name in NO_DOMAIN.findall(log):
        in_sdtm = job.case.sdtm.glob("*") if job.case.sdtm else ()
        files += [path for path in in_sdtm if visibility.is_file_of(name, path)]

    hidden = [path for path in dict.fromkeys(files) if path and _is_hidden(job, path)]
    for path in hidden[:MAX_FILES]:
        yield f"clinic hides {_path(job, path)} from {job.side}, because {_why_hidden(job, path)}"


def _path(job: Job, path: Path) -> str:
    return relative(path, job.case.folder)


def _named(job: Job, folder: Path | None) -> str:
    return _path(job, folder) if folder and folder != job.case.folder else "the case's folder"


def _right_start(job: Job, text: str) -> Path | None:
    """The folder from which a relative path works, if it does not from the side's own start."""
    if not (job.start and job.implementer.programs) or os.path.isfile(job.start / text):
        return None
    parents = [folder for folder in job.start.parents if folder.is_relative_to(job.case.folder)]
    starts = [folder for folder in (*parents, job.case.folder) if os.path.isfile(folder / text)]
    return starts[0] if starts else None


def _real_file(job: Job, text: str, start: Path | None) -> Path | None:
    """The study's file that a path stands for. An absolute one may lead into the study's copy."""
    case, path = job.case, PurePosixPath(text.replace("\\", "/"))
    if not path.is_absolute():
        candidates = [start / path] if start else []
    else:
        endings = [Path(*path.parts[place:]) for place in range(1, len(path.parts))]
        candidates = [Path(case.folder.anchor, ending) for ending in endings]
        if case.sdtm and path.parent.name == "sdtm":  # $CLINIC_SDTM
            candidates.append(case.sdtm / path.name)
        if job.folder and path.parent.name == "programs":
            candidates.append(job.folder / path.name)
    real = next(filter(os.path.isfile, candidates), None)
    return real and Path(os.path.normpath(real))


def _is_hidden(job: Job, path: Path) -> bool:
    case = job.case
    study = [case.folder, case.sdtm, job.folder, *visibility.private(case)]
    given = [*job.files.values(), *job.inputs.values(), *job.study_files, *job.named]
    given += job.implementer.reads
    software = [*job.interpreter.libraries, *([job.renv.root] if job.renv else [])]
    software += [folder for folder in job.interpreter.folders if folder.is_relative_to(case.folder)]
    is_upstream = job.adam is not None and any(
        visibility.is_file_of(bare_name(dataset_stem(path)), file) for file in job.adam.glob("*")
    )
    if lies_in(path, job.adam_folders) and (
        is_upstream or visibility.is_file_of(job.dataset, path)
    ):
        return False  # the side has its own in that place
    return lies_in(path, filter(None, study)) and not lies_in(path.resolve(), given + software)


def _why_hidden(job: Job, path: Path) -> str:
    case = job.case
    other = other_side(case, job.side)
    if lies_in(path, visibility.never_given(case)):
        return "it is a part of the case, which no program may read."
    if case.sdtm and path.is_relative_to(case.sdtm) and dataset_suffix(path):
        return (
            "its name or its folder marks it as an analysis dataset among the SDTM. If it is "
            "source data, rename it or move it."
        )
    if not visibility.is_code(path, job.spec):
        return (
            "it is a finished dataset, table or log. A program gets only the earlier datasets "
            "that its own side has derived in this run."
        )
    helpers = case.implementers[other].helpers
    if path in helpers:
        needed = ", ".join(_path(job, helper) for helper in _with_named(path, helpers))
        return (
            f"it is among the `helpers` of {other}. To give both sides the same code, move "
            f"{needed} to `shared`. Shared code should derive nothing."
        )
    folder = visibility.own_folder(case, other)
    is_in_its_folder = folder and folder != job.folder and path.is_relative_to(folder)
    if is_in_its_folder or is_of_other_side(case, job.side, path):
        return f"it belongs to {other}. If it is a setup file for both, list it under `shared`."
    return (
        "case.yaml does not list it. If both sides use it, list it under `shared`. If only this "
        "side uses it, list it under the side's `helpers`."
    )


def _with_named(file: Path, files: list[Path]) -> list[Path]:
    """The file, and those of `files` that it names, however indirectly."""

    def named_in(path: Path) -> list[Path]:
        text = "".join(program_files.sources({path.name: path}).values()) if path.is_file() else ""
        return [other for other in files if other.name in text]

    return closure([file], named_in)
