"""Keeping a program's output with a fingerprint of all that the program could see."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from clinic.execution.digests import content_digest
from clinic.execution.jobs import Job
from clinic.execution.named_variables import variable_values
from clinic.files import sha256, write_whole
from clinic.records.case import Case

RECORD, LOG = "seal.json", "program.log"


class CachedOutput(Struct, kw_only=True):
    """What one run of a program left in its folder."""

    fingerprint: str
    output: str  # the name of the dataset's file
    adam_folder: str | None  # where the program wrote it, from the case's folder; or $CLINIC_OUT
    files: dict[str, str]  # the hash of each file in the folder
    packages: dict[str, str] = {}  # the version of each that the program loaded


def fingerprint(job: Job, sandbox: str | None, sdtm: Mapping[str, str], software: str) -> str:
    """`sdtm` has the hash of each SDTM file, and `software` is a digest of the packages."""
    given_files = [*job.named, *job.case.documents, *job.study_files]
    if job.adam:
        given_files += sorted(job.adam.iterdir())
    renv_packages = job.renv.packages if job.renv else []
    parts = [
        (job.dataset, job.spec, job.implementer, sandbox, sdtm, job.interpreter.versions, software),
        {name: sha256(path) for name, path in job.files.items()},
        [(path.name, sha256(path)) for path in given_files],
        [content_digest(job.case, path) for path in (*job.implementer.reads, *renv_packages)],
        (job.adam_folders, variable_values(job.case, job.side)),
    ]
    return hashlib.sha256(msgspec.msgpack.encode(parts, enc_hook=str)).hexdigest()


def store(
    folder: Path,
    fingerprint: str,
    output: Path,
    packages: dict[str, str],
    adam_folder: str | None = None,
) -> CachedOutput:
    """Writes the record of a finished run. It comes last, so a folder left by a kill has none."""
    hashes = {path.name: sha256(path) for path in folder.iterdir()}
    cached = CachedOutput(
        fingerprint=fingerprint,
        output=output.name,
        adam_folder=adam_folder,
        files=hashes,
        packages=packages,
    )
    write_whole(folder / RECORD, msgspec.json.encode(cached))
    return cached


def folder_of(case: Case, side: str, dataset: str) -> Path:
    return case.state / "sides" / side / dataset.lower()


def last_record(folder: Path) -> CachedOutput | None:
    try:
        return msgspec.json.decode((folder / RECORD).read_bytes(), type=CachedOutput)
    except (OSError, msgspec.DecodeError):
        return None


def look_up(folder: Path, fingerprint: str) -> CachedOutput | None:
    """The folder's record, if it is for this fingerprint and none of its files was altered."""
    cached = last_record(folder)
    if cached is None or cached.fingerprint != fingerprint:
        return None
    try:
        hashes = {name: sha256(folder / name) for name in cached.files}
    except OSError:
        return None
    return cached if hashes == cached.files else None


def discard(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
