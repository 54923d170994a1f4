"""Guessing a case from a repository that already has its programs."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from clinic import cdisc
from clinic.datasets import dataset_stem, dataset_suffix
from clinic.datasets.folder_contents import LOG, why_no_result
from clinic.datasets.folders import bare_name
from clinic.errors import ClinicError
from clinic.execution import program_files, r_projects
from clinic.execution.ownership import QC_NAME
from clinic.files import relative
from clinic.setup.proposal import Proposal, ProposedSide
from clinic.setup.repository_files import RepositoryFiles
from clinic.spec import Spec, is_spec, read_spec

QC_FOLDER = re.compile(r"(?i)^(val|validation|verif\w*|double\w*)$")
ADAM_FOLDER = re.compile(r"(?i)(^|[\W_])(adam|adamdata|ads|analysis)([\W_]|$)")
# Packages such as here find the project's root by these.
ROOT_MARKS = ("DESCRIPTION", "*.Rproj", ".here")
READS_VARIABLE = re.compile(r"""(?:getenv|environ(?:\.get)?)[(\[]\s*["'](?!CLINIC_)(\w+)""")
SAS_COMMAND = "sas -sysin {program}"
SIDES = ("production", "qc")


class Survey:
    """Fills in what `proposal` lacks, and says there what it guessed."""

    def __init__(self, root: Path, proposal: Proposal) -> None:
        self.root = root
        self.proposal = proposal
        self.repository = RepositoryFiles(root)
        self.spec: Spec | None = read_spec(proposal.spec) if proposal.spec else None

    def propose(self) -> None:
        proposal = self.proposal
        if proposal.spec is None:
            self._find_spec()
        if proposal.sdtm is None:
            self._find_sdtm()
        programs = {side: self._find_programs(side) for side in SIDES if side not in proposal.sides}
        programs = {side: files for side, files in programs.items() if files}
        if not programs:
            return
        self._choose_datasets(programs)
        used = {side: self._describe_side(side, files) for side, files in programs.items()}
        for side in programs:
            self._find_adam(side, used[side])
        if proposal.adam:
            self._guess(
                f"The programs read and write their datasets in {self._list(proposal.adam)}."
            )
        self._share_out(used)

    def _guess(self, sentence: str) -> None:
        self.proposal.guesses.append(sentence)

    def _list(self, paths: Iterable[Path]) -> str:
        names = [relative(path, self.root) for path in paths]
        return ", ".join("the top folder" if name == "." else name for name in names)

    def _find_spec(self) -> None:
        """The one that describes most of the programs. A define.xml is made from it, not for it."""
        stems = {bare_name(file.stem) for file in self.repository.files if _is_program(file)}
        specs: dict[Path, Spec] = {}
        for file in filter(is_spec, self.repository.files):
            with suppress(ClinicError):
                spec = read_spec(file)
                if any(name in cdisc.ADAM_DATASETS or name in stems for name in spec.datasets):
                    specs[file] = spec
        if not specs:
            return

        def merit(file: Path) -> tuple[int, bool]:
            return len(stems.intersection(specs[file].datasets)), file.suffix.lower() != ".xml"

        best = max(specs, key=merit)
        self.proposal.spec, self.spec = best, specs.pop(best)
        others = f" Other specs: {self._list(specs)}." if specs else ""
        self._guess(f"The spec is {self._list([best])}.{others}")

    def _find_sdtm(self) -> None:
        domains = Counter(
            file.parent
            for file in self.repository.files
            if dataset_suffix(file) and dataset_stem(file).upper() in cdisc.SDTM_DATASETS
        )
        if domains:
            best = max(domains, key=lambda folder: ("sdtm" in folder.name.lower(), domains[folder]))
            self.proposal.sdtm = best
            others = [folder for folder in domains if folder != best]
            also = f" There are domains in {self._list(others)} too." if others else ""
            self._guess(f"The SDTM is in {self._list([best])}.{also}")

    def _is_dataset(self, name: str) -> bool:
        return name in (self.spec.datasets if self.spec else cdisc.ADAM_DATASETS)

    def _is_qc(self, path: Path) -> bool:
        parts = Path(relative(path, self.root)).parts
        return any(QC_NAME.search(part) or QC_FOLDER.search(part) for part in parts)

    def _find_programs(self, side: str) -> list[Path]:
        """Those in the folder that has the most."""
        by_folder = defaultdict(list)
        for file in filter(_is_program, self.repository.files):
            if self._is_dataset(bare_name(file.stem)) and self._is_qc(file) == (side == "qc"):
                by_folder[file.parent].append(file)
        if not by_folder:
            return []
        best = max(by_folder, key=lambda folder: (len(by_folder[folder]), "prog" in folder.name))
        programs = by_folder.pop(best)
        others = f" Those in {self._list(by_folder)} were not chosen." if by_folder else ""
        self._guess(f"The programs of {side} are {self._list(programs)}.{others}")
        return programs

    def _choose_datasets(self, programs: dict[str, list[Path]]) -> None:
        if self.spec is None:
            return
        stems = {side: {bare_name(file.stem) for file in files} for side, files in programs.items()}
        left_out = defaultdict(list)
        for name in self.spec.datasets:
            lacking = [side for side in stems if name not in stems[side]]
            if len(lacking) == len(stems):
                left_out["Neither side has a program"].append(name)
            elif lacking:
                left_out[f"There is no program of {lacking[0]}"].append(name)
        in_both = [name for name in self.spec.datasets if all(name in it for it in stems.values())]
        if left_out:
            self.proposal.datasets = in_both
        outcome = ", so the case does not compare these" if in_both else ""
        for fact, names in left_out.items():
            self._guess(f"{fact} for {', '.join(names)}{outcome}.")

    def _describe_side(self, name: str, programs: list[Path]) -> list[Path]:
        """Returns the files that its programs use."""
        folder = programs[0].parent
        side = self.proposal.sides[name] = ProposedSide(programs=folder)
        start = self._start(programs)
        if start != folder:
            side.start_in = start
            self._guess(f"The programs of {name} start in {self._list([start])}.")
        if r_projects.uses_renv(start):
            self._guess(f"The R programs of {name} use renv, and get its library.")

        suffixes = {file.suffix.lower() for file in programs}
        if suffixes == {".sas"}:
            side.command = SAS_COMMAND
            self.proposal.to_do.append(
                f"Check the `command` of {name}. Give it `reads` for SAS's installation, or "
                "`unconfined` if SAS needs a licence server."
            )
        elif len(suffixes) == 1:
            side.interpreter = _interpreter([folder, start, self.root], suffixes == {".r"})
            if side.interpreter:
                self._guess(f"The programs of {name} run with {self._list([side.interpreter])}.")

        used = self.repository.used_by(programs, start)
        text = "\n".join(program_files.sources({str(file): file for file in used}).values())
        if variables := sorted(set(READS_VARIABLE.findall(text))):
            self.proposal.to_do.append(
                f"The programs of {name} read the environment variables {', '.join(variables)}. "
                "Name those that they need under its `environment`."
            )
        return used

    def _start(self, programs: list[Path]) -> Path:
        """Where R's profile lies, or else the folder from which most of their paths work."""
        folder = programs[0].parent
        folders = [place for place in (folder, *folder.parents) if place.is_relative_to(self.root)]
        if any(file.suffix.lower() == ".r" for file in programs):
            for place in folders:
                if (place / r_projects.PROFILE).is_file():
                    return place

        def paths_that_work(start: Path) -> int:
            strings = self._strings(self.repository.used_by(programs, start))
            return sum(os.path.exists(start / string) for string in strings)

        return max(folders, key=paths_that_work)

    def _strings(self, files: Iterable[Path]) -> set[str]:
        strings: set[str] = set()
        for file in files:
            strings.update(self.repository.strings(file))
        return strings

    def _is_dataset_file(self, path: Path) -> bool:
        stem = dataset_stem(path)
        is_domain = path.parent == self.proposal.sdtm and stem in cdisc.SDTM_DATASETS
        return bool(dataset_suffix(path)) and self._is_dataset(bare_name(stem)) and not is_domain

    def _find_adam(self, name: str, used: list[Path]) -> None:
        """The folders that the programs name, and that hold datasets or are named like it."""
        side = self.proposal.sides[name]
        start = side.start_in or side.programs or self.root
        strings = self._strings(used)
        if "CLINIC_OUT" in strings:
            return
        words = set(re.findall(r"[\w.-]+", " ".join(strings)))
        with_datasets = {
            file.parent for file in self.repository.files if self._is_dataset_file(file)
        }
        with_programs = {file.parent for file in self.repository.files if _is_program(file)}
        folders = []
        for folder in self.repository.folders:
            is_named_so = bool(ADAM_FOLDER.search(folder.name)) or self._is_qc(folder)
            is_likely = folder in with_datasets or (is_named_so and folder not in with_programs)
            if is_likely and folder.name in words:
                folders.append(folder)
        # A folder that git ignores, or that lies outside the repository, is known only by its path.
        for string in sorted(strings):
            path = Path(os.path.normpath(start / string))
            is_plain_path = bool(re.fullmatch(r"[\w ./-]+", string))
            if is_plain_path and "/" in string.strip("/") and self._is_dataset_file(path):
                folders.append(path.parent)
            elif is_plain_path and path.name.lower() == "adam" and (path.is_dir() or not folders):
                folders.append(path)
        self.proposal.adam = list(dict.fromkeys([*self.proposal.adam, *(folders or [start])]))

    def _share_out(self, used: dict[str, list[Path]]) -> None:
        """A file that both sides use is shared. One side's alone is its helper, if need be."""
        proposal = self.proposal
        starts = {name: proposal.sides[name].start_in for name in used}
        users = defaultdict(list)
        for name, files in used.items():
            for file in dict.fromkeys([*files, *_root_marks(starts[name])]):
                if self._must_be_listed(file):
                    users[file].append(name)
        for file, names in sorted(users.items()):
            if len(names) > 1:
                proposal.shared.append(file)
            elif not self._is_given(names[0], file):
                proposal.sides[names[0]].helpers.append(file)

        if proposal.shared:
            self._guess(f"Both sides use {self._list(proposal.shared)}.")
        for name, side in proposal.sides.items():
            if side.helpers:
                self._guess(f"Only {name} uses {self._list(side.helpers)}.")

    def _must_be_listed(self, file: Path) -> bool:
        """False for what a side gets anyway, and for what it must never get."""
        stem = bare_name(dataset_stem(file))
        is_analysis = self._is_dataset(stem) or (dataset_suffix(file) and stem in cdisc.DATASETS)
        is_domain = file.parent == self.proposal.sdtm and bool(dataset_suffix(file))
        is_given = file == self.proposal.spec or file in r_projects.startup_files(file.parent)
        is_private = why_no_result(file) == LOG or file.name == "rules.yaml"
        return not (is_analysis or is_domain or is_given or is_private)

    def _is_given(self, name: str, file: Path) -> bool:
        """Whether the side has the file already, by where it lies."""
        folder = self.proposal.sides[name].programs
        if folder is None or not file.is_relative_to(folder):
            return False
        is_common = [side.programs for side in self.proposal.sides.values()] == [folder, folder]
        is_named_as_qc = any(map(QC_NAME.search, file.relative_to(folder).parts))
        return not is_common or is_named_as_qc == (name == "qc")


def _is_program(file: Path) -> bool:
    return file.suffix.lower() in (*program_files.RUNNABLE_SUFFIXES, ".sas")


def _root_marks(start: Path | None) -> list[Path]:
    marks: list[Path] = []
    if start:
        for pattern in ROOT_MARKS:
            marks += start.glob(pattern)
    return marks


def _interpreter(folders: list[Path], is_r: bool) -> Path | None:
    """That of a virtual or conda environment in one of the folders, unless clinic runs in it."""
    for folder in folders:
        for mark in sorted([*folder.glob("*/pyvenv.cfg"), *folder.glob("*/conda-meta")]):
            executable = mark.parent / "bin" / ("Rscript" if is_r else "python")
            if executable.is_file() and mark.parent != Path(sys.prefix):
                return executable
    return None
