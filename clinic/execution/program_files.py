"""Which files of a programs folder make up one dataset's program."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from clinic.datasets.folders import bare_name
from clinic.errors import ClinicError

RUNNABLE_SUFFIXES = (".py", ".r")  # clinic starts these without a `command`
SOURCE_SUFFIXES = (*RUNNABLE_SUFFIXES, ".sas", ".sh", ".sql", ".jl", ".do", ".bat", ".ps1")


def sources(files: Mapping[str, Path]) -> dict[str, str]:
    """The text of each of `files` that is source code."""
    return {
        name: path.read_text(encoding="utf-8-sig", errors="replace")
        for name, path in files.items()
        if is_source(name)
    }


def is_source(name: str) -> bool:
    """The script that renv writes into each project is no programmer's code."""
    name = name.lower()
    return name.endswith((*SOURCE_SUFFIXES, ".rprofile")) and not name.endswith("renv/activate.r")


def dataset_of(file_name: str) -> str:
    """The dataset that a file is named for, as ADSL for qc_adsl.R and adsl.derivation.json."""
    return bare_name(file_name.partition(".")[0])


def programs_for(
    dataset: str, names: Collection[str], suffixes: Collection[str] = SOURCE_SUFFIXES
) -> list[str]:
    """Those of `names` that are named for the dataset, as adsl.py and qc_adsl.R are."""
    endings = "|".join(map(re.escape, suffixes))
    pattern = re.compile(rf"(qc_|v_)?{re.escape(dataset)}({endings})", re.IGNORECASE)
    return [name for name in names if pattern.fullmatch(name)]


def program_for(
    dataset: str, names: Collection[str], suffixes: Collection[str], folder: Path
) -> str:
    """The one file that is named for the dataset."""
    programs = programs_for(dataset, names, suffixes)
    if len(programs) > 1:
        raise ClinicError(
            f"{folder}: {' and '.join(programs)} could each be the program for {dataset}. Keep one."
        )
    if not programs:
        stem = dataset.lower()
        raise ClinicError(
            f"{folder} has no program of its own for {dataset}. Add {stem}.py or {stem}.R."
        )
    return programs[0]


def used_by(
    start: Collection[str], texts: Mapping[str, str], datasets: Collection[str]
) -> dict[str, str]:
    """The text of the files in `start`, and of each file that they name, however indirectly."""
    programs: set[str] = set()
    for dataset in datasets:
        programs.update(programs_for(dataset, texts))

    used = {}
    pending = [name for name in start if name in texts]
    while pending:
        current = pending.pop()
        used[current] = texts[current]
        for name in texts:
            mentions = _mentions_program if name in programs else _mentions_helper
            if name not in used and name not in pending and mentions(texts[current], name):
                pending.append(name)
    return used


def _mentions_program(text: str, name: str) -> bool:
    """A dataset's program must be imported or named with its suffix: its bare name is the data."""
    stem = re.escape(PurePosixPath(name).stem)
    by_file_name = rf"(?i:\b{re.escape(name)}\b)"
    by_import = rf"(import|^\s*from|run_module).*\b{stem}\b"
    return bool(re.search(f"{by_file_name}|{by_import}", text, re.MULTILINE))


def _mentions_helper(text: str, name: str) -> bool:
    """A helper is named by its stem, or by the top folder that it lies in."""
    path = PurePosixPath(name)
    folders = [part for part in path.parent.parts if part != ".."]
    words = "|".join(map(re.escape, [path.stem, *folders[:1]]))
    return bool(re.search(rf"\b({words})\b", text, re.IGNORECASE))
