"""Running one dataset's program with all that it needs and nothing else."""

import os
import re
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from clinic.datasets.formats import dataset_suffix, is_table_file
from clinic.errors import ClinicError
from clinic.execution import command_line, interpreters, loaded_packages, visibility
from clinic.execution.file_access import FileAccess
from clinic.execution.interpreters import PACKAGE
from clinic.execution.jobs import Job
from clinic.execution.layout_advice import require_usable_paths
from clinic.execution.limits import limits_of
from clinic.execution.named_variables import is_model_key, variable_values, with_variables
from clinic.execution.processes import (
    MAX_LOG_BYTES,
    ProcessResult,
    Workspace,
    new_workspace,
    run_process,
)
from clinic.execution.sandboxes import SANDBOXES, why_no_sandbox, working_sandbox
from clinic.execution.study_copy import StudyCopy
from clinic.execution.visibility import is_named_for
from clinic.files import relative
from clinic.records.case import Case
from clinic.spec import spec_yaml

TAIL_LINES, TAIL_WIDTH, TAIL_CHARACTERS = 15, 300, 100_000
MIN_FREE_BYTES = 1 << 20
INPUT_FOLDERS = ("sdtm", "adam", "documents", "library")  # in the workspace


@dataclass
class ProgramRun:
    """How one run of a program went."""

    problem: str | None  # in clinic's words, never the program's
    exit_code: int | None  # None when it was stopped
    log: str  # it may hold subject data
    output: Path | None  # None whenever there is a problem
    files: list[Path]  # all that it wrote to $CLINIC_OUT, and its dataset in an ADaM folder
    sandbox: str | None
    seconds: float
    packages: dict[str, str] = field(default_factory=dict)  # the versions of those that it loaded
    adam_folder: Path | None = None  # the study's folder in whose copy it wrote `output`

    @property
    def tail(self) -> str:
        """The end of the log, short enough for a message."""
        lines = self.log[-TAIL_CHARACTERS:].rstrip().splitlines()
        return "\n".join(line[:TAIL_WIDTH] for line in lines[-TAIL_LINES:])


def sandbox_for(case: Case, side: str) -> str | None:
    """None means unconfined, which a model's code is only where the case says so."""
    implementer = case.implementers[side]
    if implementer.unconfined:
        return None
    sandbox = working_sandbox()
    if implementer.agent and not sandbox:
        raise ClinicError(
            f"{side} is a model's code, and {why_no_sandbox()}. Run on Linux or WSL 2 with "
            f"bubblewrap, or give {side} `unconfined: <reason>` in {case.file}."
        )
    return sandbox


def run_program(job: Job) -> ProgramRun:
    """Raises only when the program cannot be started. The result says how it went."""
    if not re.fullmatch(r"\w+", job.dataset):
        raise ClinicError(
            f"{job.dataset!r} cannot name a program. "
            "Use only letters, digits and _ in a dataset's name."
        )
    sandbox = sandbox_for(job.case, job.side)
    require_usable_paths(job, sandbox)
    started = time.monotonic()
    with new_workspace() as workspace:
        study = StudyCopy(job, workspace, can_mount=sandbox == "bubblewrap")
        study.make()
        process = _run_in(workspace, job, sandbox)
        log = _whole_log(job, [*study.folders, workspace.out], process.log)
        packages = _packages(job, workspace)
        is_disk_full = shutil.disk_usage(workspace.root).free < MIN_FREE_BYTES
        written = [] if process.stopped else _written_files(job, study)
        outputs = _outputs(job, written)
        problem = _problem(job, process, is_disk_full, outputs)
        job.out.mkdir(parents=True, exist_ok=True)
        files = {Path(shutil.move(path, job.out / path.name)) for path in written}

    output = None if problem else job.out / outputs[0].name
    adam_folders = {study.place_of(folder): folder for folder in job.adam_folders}
    adam_folder = None if problem else adam_folders.get(outputs[0].parent)
    seconds = time.monotonic() - started
    return ProgramRun(
        problem,
        process.exit_code,
        log,
        output,
        sorted(files),
        sandbox,
        seconds,
        packages,
        adam_folder,
    )


def _run_in(workspace: Workspace, job: Job, sandbox: str | None) -> ProcessResult:
    places = _fill_workspace(workspace, job, is_sandboxed=bool(sandbox))
    command = _command(job, places)
    limits = None
    if sandbox:
        interpreters.compile_libraries()
        command = [*SANDBOXES[sandbox](_file_access(job, workspace), workspace), *command]
        environment = interpreters.clean_environment(
            workspace, [interpreters.python(), job.interpreter]
        )
        environment["PYTHONPATH"] = str(workspace.root / "library")
        limits = limits_of(job.implementer)
    else:
        environment = _unconfined_environment(job)

    environment = with_variables(environment, variable_values(job.case, job.side))
    environment = loaded_packages.with_hooks(environment, workspace)
    environment |= {f"CLINIC_{name.upper()}": str(path) for name, path in places.items()}
    environment["CLINIC_DATASET"] = job.dataset
    timeout = job.timeout or job.implementer.timeout
    return run_process(command, workspace, environment, timeout, limits)


def _written_files(job: Job, study: StudyCopy) -> list[Path]:
    files = _regular_files(study.workspace.out)
    given = set(map(study.place_of, study.files))
    for folder in dict.fromkeys(job.adam_folders):
        in_folder = _regular_files(study.place_of(folder))
        files += [
            path for path in in_folder if is_named_for(job.dataset, path) and path not in given
        ]
    return files


def _outputs(job: Job, files: list[Path]) -> list[Path]:
    """The files that are named for the job's dataset, of the kind that it is most likely to be."""
    named = [path for path in files if is_named_for(job.dataset, path)]
    datasets = [path for path in named if dataset_suffix(path)]
    if job.adam_folders:  # a study may keep a working copy beside the file that it submits
        datasets = [path for path in datasets if path.suffix.lower() == ".xpt"] or datasets
    described = job.spec.datasets.get(job.dataset)
    if described is None or not described.table:
        return datasets
    tables = [path for path in named if is_table_file(path)]
    documents = [path for path in tables if path.suffix.lower() in (".rtf", ".docx")]
    if described.is_rendered:
        return documents or datasets or tables
    return datasets or documents or tables


def _packages(job: Job, workspace: Workspace) -> dict[str, str]:
    list_file = workspace.tmp / loaded_packages.LIST_FILE
    if list_file not in _regular_files(workspace.tmp):
        return {}
    libraries = [*job.interpreter.libraries, *interpreters.python().libraries]
    return loaded_packages.loaded_packages(list_file, libraries)


def _problem(
    job: Job, process: ProcessResult, is_disk_full: bool, outputs: list[Path]
) -> str | None:
    if process.stopped:
        return process.stopped
    if is_disk_full:  # its log and its output may both be cut short
        return f"ran out of space in {tempfile.gettempdir()} (free some, or set TMPDIR)"
    if process.exit_code not in job.implementer.success_codes:
        return f"ended with exit status {process.exit_code}"
    folders = [relative(folder, job.case.folder) for folder in job.adam_folders]
    places = " or ".join([*folders, "$CLINIC_OUT"])
    if not outputs and job.is_rendered:
        return f"wrote no {job.dataset.lower()}.rtf, .docx, .lst or dataset file to {places}"
    if not outputs:
        return f"wrote no {job.dataset.lower()}.xpt, .parquet or other dataset file to {places}"
    if len(outputs) > 1:
        return f"wrote {' and '.join(path.name for path in outputs)}, and must write one"
    return None


def _fill_workspace(workspace: Workspace, job: Job, is_sandboxed: bool) -> dict[str, Path]:
    """Returns the places that the program is told of, by the names of their placeholders."""
    root = workspace.root
    for folder in INPUT_FOLDERS:
        (root / folder).mkdir()
    places = {name: root / name for name in ("sdtm", "adam", "documents")}
    places |= {"spec": root / "spec.yaml", "out": workspace.out}

    documents = job.case.documents if job.documents is None else job.documents
    for path in documents:
        shutil.copyfile(path, places["documents"] / path.name)
    places["spec"].write_text(spec_yaml(job.spec), encoding="utf-8")
    if job.adam and job.adam.is_dir():
        places["adam"] = job.adam.resolve()

    sdtm_files = job.inputs  # this also checks that the folder exists
    if not is_sandboxed:
        return places | {"sdtm": job.sdtm or job.case.sdtm or places["sdtm"]}
    for name, path in sdtm_files.items():  # they may be too large to copy
        (places["sdtm"] / name).parent.mkdir(parents=True, exist_ok=True)
        (places["sdtm"] / name).symlink_to(path)
    # An editable install would look for the package in the checkout, which is hidden.
    (root / "library" / "clinic").symlink_to(PACKAGE)
    return places


def _command(job: Job, places: dict[str, Path]) -> list[str]:
    if not job.implementer.command:
        return [str(job.interpreter.executable), job.entry_path]
    values = {name: str(path) for name, path in places.items()}
    values |= {"dataset": job.dataset.lower(), "DATASET": job.dataset, "program": job.entry_path}
    command = []
    for argument in command_line.arguments(job.case, job.side):
        filled = command_line.fill_placeholders(argument, values)
        command.append(command_line.locate_argument(job.case, job.side, filled))
    return [_executable(job, command[0]), *command[1:]]


def _executable(job: Job, name: str) -> str:
    if job.start and relative(job.start / name, job.folder) in job.files:
        return os.path.join(os.curdir, name)
    if name in ("python", "python3"):
        return sys.executable
    return shutil.which(name) or name


def _file_access(job: Job, workspace: Workspace) -> FileAccess:
    job.check_reads()
    python = interpreters.python()
    read = [*python.folders, *job.interpreter.folders]
    read += [*job.inputs.values(), *job.named, *job.implementer.reads]
    read += [workspace.root / name for name in (*INPUT_FOLDERS, "spec.yaml")]
    if job.adam:
        read.append(job.adam)
    libraries = [*python.libraries, *job.interpreter.libraries]
    return FileAccess(read, [workspace.writable], _hidden(job), libraries)


def _hidden(job: Job) -> list[Path]:
    """What stays hidden even where it lies inside a folder that the program may read."""
    case = job.case
    hidden = [*visibility.private(case, job.side), *job.hidden, *job.interpreter.published_adam]
    hidden += visibility.linked_from_other_side(case, job.side) - set(job.inputs.values())
    hidden += [case.folder, Path(tempfile.gettempdir())]
    if case.sdtm:
        hidden.append(case.sdtm)
    if (PACKAGE.parent / "pyproject.toml").exists():  # clinic runs from a checkout
        hidden.append(PACKAGE.parent)
    return hidden


def _unconfined_environment(job: Job) -> dict[str, str]:
    """A program such as SAS needs the caller's settings. It does not need the key to a model."""
    environment = {
        name: value for name, value in os.environ.items() if not is_model_key(job.case, name)
    }
    environment["LANGUAGE"] = "en"  # R's warnings are recognised in English
    if job.renv:  # renv would not know the copy for the project
        environment["RENV_PATHS_LIBRARY"] = str(job.renv.root)
    return environment | interpreters.python().environment


def _regular_files(folder: Path) -> list[Path]:
    """The folder's files, less any link, which could lead to the other side."""
    if folder.resolve() != folder or not folder.is_dir():
        return []
    return [
        path
        for path in sorted(folder.iterdir())
        if not path.is_symlink() and path.is_file() and path.stat().st_nlink == 1
    ]


def _whole_log(job: Job, folders: list[Path], printed: str) -> str:
    """What the program printed, and the log files that it wrote, as SAS and R CMD BATCH do."""
    written = []
    for path in chain.from_iterable(map(_regular_files, folders)):
        if path.suffix.lower() in visibility.LOG_SUFFIXES:
            with path.open("rb") as file:
                written.append(file.read(MAX_LOG_BYTES).decode(errors="replace"))
    # The part that tells of a crash comes last, since the end of the log is what is shown.
    parts = [printed, *written] if job.implementer.command else [*written, printed]
    return "\n".join(parts)
