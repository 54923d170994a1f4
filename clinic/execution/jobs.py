"""What one dataset's program consists of, and what it is given."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from clinic.errors import ClinicError
from clinic.execution import command_line, interpreters, program_files, r_projects, visibility
from clinic.execution.interpreters import Interpreter
from clinic.execution.program_files import RUNNABLE_SUFFIXES, SOURCE_SUFFIXES, dataset_of
from clinic.files import relative
from clinic.records.case import Case, Implementer
from clinic.spec.model import Spec


@dataclass
class Job:
    """One run of one side's program for one dataset."""

    case: Case
    side: str
    dataset: str
    spec: Spec
    out: Path  # gets what the program wrote
    adam: Path | None = None  # the side's own upstream datasets
    programs: Path | None = None  # in place of the side's folder
    program: str | None = None  # in place of the file named for the dataset
    sdtm: Path | None = None  # in place of the case's
    documents: Sequence[Path] | None = None  # in place of the case's
    timeout: float | None = None  # in place of the implementer's
    hidden: Sequence[Path] = ()  # more to keep from the program, such as this run's reports

    @property
    def implementer(self) -> Implementer:
        return self.case.implementers[self.side]

    @property
    def is_rendered(self) -> bool:
        """Whether the program makes a table as it is printed."""
        return self.dataset in self.spec.datasets and self.spec.datasets[self.dataset].is_rendered

    @property
    def folder(self) -> Path | None:
        """The programs folder. A side that has only a command has none."""
        return self.programs or visibility.programs_folder(self.case, self.side)

    @property
    def start(self) -> Path | None:
        """The folder that the program starts in."""
        return self.implementer.start or self.folder

    @property
    def adam_folders(self) -> list[Path]:
        """The study's own folders in which the program reads and writes its datasets."""
        return self.case.adam if self.implementer.programs else []

    @property
    def runs_in_place(self) -> bool:
        """Whether the program finds the study's files at their own paths."""
        return bool(self.adam_folders or self.implementer.start_in)

    @property
    def study_files(self) -> list[Path]:
        """The spec's own file and the documents, for a program that finds them at their paths."""
        if not self.runs_in_place or self.case.spec is None:
            return []
        return [self.case.spec, *self.case.documents]

    @cached_property
    def renv(self) -> r_projects.RenvLibrary | None:
        return r_projects.renv_library(self.implementer.start)

    @cached_property
    def inputs(self) -> dict[str, Path]:
        """The SDTM's files, by relative name."""
        return visibility.sdtm_files(self.case, self.spec, self.sdtm, self.hidden)

    @cached_property
    def _all_files(self) -> dict[str, Path]:
        if not self.folder:
            return {}
        if not self.folder.is_dir():
            raise ClinicError(
                f"{self.folder} is not a folder. It should contain the programs of {self.side}."
            )
        return visibility.program_files(self.case, self.side, self.spec, self.folder, self.hidden)

    @cached_property
    def entry(self) -> str | None:
        """The file to start, unless a command has no use for one."""
        if not self.implementer.command:
            if self.program:
                return self.program
            return self._program_for(RUNNABLE_SUFFIXES)
        arguments = command_line.arguments(self.case, self.side)
        if any("{program}" in argument for argument in arguments):
            return self._program_for(SOURCE_SUFFIXES)
        return None

    @property
    def entry_path(self) -> str:
        """`entry`, from the folder that the program starts in."""
        if self.folder is None or self.entry is None:
            return str(self.entry)
        return relative(self.folder / self.entry, self.start)

    def _program_for(self, suffixes: Sequence[str]) -> str:
        place = self.folder or self.case.file
        return program_files.program_for(self.dataset, self._all_files, suffixes, place)

    @cached_property
    def files(self) -> dict[str, Path]:
        """The programs folder, less the files of other datasets that this program does not use.

        An edit to one of those then does not make this program run again.
        """
        if self.entry is None:
            return self._all_files
        other_datasets = set(self.spec.datasets) - {self.dataset}
        of_other_datasets = {name for name in self._all_files if dataset_of(name) in other_datasets}
        texts = program_files.sources(self._all_files)
        start = sorted({self.entry, *texts} - of_other_datasets)
        unused = of_other_datasets - set(program_files.used_by(start, texts, self.spec.datasets))
        return {name: path for name, path in self._all_files.items() if name not in unused}

    @cached_property
    def named(self) -> list[Path]:
        """The files that a command names, but for any that it must not see."""
        named = command_line.named_files(self.case, self.side, self.dataset)
        return [path for path in named if self.may_see(path)]

    def may_see(self, path: Path) -> bool:
        return visibility.may_see(self.case, self.side, path, self.folder)

    def check_reads(self) -> None:
        for path in self.implementer.reads:
            if not self.may_see(path):
                raise ClinicError(
                    f"{self.case.file}: {self.side} `reads` {path}, which it must not see. Remove "
                    "it from the list."
                )

    @cached_property
    def sources(self) -> dict[str, str]:
        """The side's own code for the dataset: `used_sources`, less a profile and shared files."""
        if not self.implementer.programs:
            return self.used_sources
        shared = visibility.shared_files(self.case, self.spec)
        return {
            name: text
            for name, text in self.used_sources.items()
            if self.files[name] not in shared and not name.endswith(r_projects.PROFILE)
        }

    @cached_property
    def used_sources(self) -> dict[str, str]:
        """The text of the program and of each file of code that it uses, by file name."""
        if not self.folder:
            paths = command_line.own_files(self.case, self.side, self.dataset)
            return program_files.sources({path.name: path for path in paths if path in self.named})
        texts = program_files.sources(self.files)
        if self.entry:
            start = [self.entry]
        else:
            start = program_files.programs_for(self.dataset, texts) or list(texts)
        profiles = [name for name in texts if name.endswith(r_projects.PROFILE)]
        return program_files.used_by([*profiles, *start], texts, self.spec.datasets)

    @property
    def text(self) -> str | None:
        """All of `used_sources`, or None where the side has no program for the dataset."""
        try:
            return "\n".join(self.used_sources.values())
        except ClinicError:
            return None

    @cached_property
    def interpreter(self) -> Interpreter:
        is_r = str(self.entry).lower().endswith(".r")
        if self.implementer.command:
            interpreter = self._interpreter_of(command_line.arguments(self.case, self.side)[0])
        elif self.implementer.interpreter:
            interpreter = self._named_interpreter(self.implementer.interpreter)
        else:
            interpreter = interpreters.r() if is_r else interpreters.python()

        if self.renv:
            return interpreters.with_renv(interpreter, self.renv)
        if is_r and self.implementer.start and r_projects.uses_renv(self.implementer.start):
            raise ClinicError(
                f"{self.start} uses renv, but its packages are not installed. "
                "Run renv::restore() there."
            )
        return interpreter

    def _named_interpreter(self, name: str) -> Interpreter:
        """Its last link is not followed: a virtual environment is known by that link's place."""
        path = self.case.folder / os.path.expanduser(name)
        executable = path.parent.resolve() / path.name
        if not executable.is_file():
            raise ClinicError(
                f"{self.case.file}: {executable}, the `interpreter` of {self.side}, does not "
                "exist. Name an environment's python or Rscript by its path."
            )
        return interpreters.tool(executable)

    def _interpreter_of(self, command: str) -> Interpreter:
        if command in ("python", "python3", sys.executable):
            return interpreters.python()
        stem = Path(command).stem
        if stem in ("R", "Rscript") and shutil.which(command) == shutil.which(stem):
            return interpreters.r()

        executable = self._find(command)
        if executable is None and "{program}" in command:
            return interpreters.python()  # the program is started directly
        if executable is None:
            raise ClinicError(
                f"{self.case.file}: {command}, the command of {self.side}, "
                "is not on the PATH or in the case."
            )
        if not self.may_see(executable.absolute()):
            raise ClinicError(
                f"{self.case.file}: {self.side} must not see {executable}. "
                "Give it a command of its own."
            )
        return interpreters.tool(executable)

    def _find(self, command: str) -> Path | None:
        for folder in (self.start, self.case.folder):
            if folder and (folder / command).is_file():
                return folder / command
        on_path = shutil.which(command)
        return Path(on_path) if on_path else None
