"""Accounts for every delivered file that was not compared."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from clinic.datasets.deliveries import Deliveries
from clinic.datasets.folder_contents import IGNORED
from clinic.files import relative, sha256
from clinic.qc.findings import Discrepancy, Finding
from clinic.records.result import NotCompared, Result
from clinic.reports.wording import first_few

ON_REQUEST = "left out on request"
UNREADABLE = "not a format that clinic reads"
SAME_BYTES = f"{UNREADABLE}; both sides have the same bytes"
MAX_NAMED = 10


class FileAccount:
    """`sides` has the implementers' names. Paths are given from `folder`, if there is one."""

    def __init__(
        self, deliveries: Deliveries, sides: Sequence[str], folder: Path | None = None
    ) -> None:
        self.deliveries = deliveries
        self.sides = sides
        self.folder = folder
        self.reasons: dict[Path, str] = {}
        for contents in deliveries.contents:
            self.reasons |= contents.exempt

    def leave_out(self, names: Collection[str]) -> None:
        for name in names:
            self._list_dataset(name, ON_REQUEST)

    def not_in_spec(self, name: str) -> Discrepancy:
        """A delivered dataset that the other side's programs are not asked to make."""
        problem = "the spec does not have it, so the other side does not make it"
        self._list_dataset(name, problem)
        files = [side.get(name, []) for side in self.deliveries.datasets]
        return self._discrepancy(name, name, files, problem)

    def unread_table(self, name: str) -> list[Discrepancy]:
        """For a table's file that only one side has, or that turned out not to be text."""
        base, compare = (side.get(name, []) for side in self.deliveries.datasets)
        if _are_same(base, compare):
            self._list_dataset(name, SAME_BYTES)
            return []
        problem = self._how_they_differ(base, compare)
        if base and compare:
            problem = f"{UNREADABLE}, and {problem}"
        self._list_dataset(name, problem)
        suffix = (base or compare)[0].suffix.upper()
        return [
            self._discrepancy(name, name.removesuffix(suffix) + suffix, [base, compare], problem)
        ]

    def unreadable(self, only: Collection[str] = ()) -> list[Discrepancy]:
        """A finding for each file that cannot be read and is not the same on both sides.

        With `only`, the files that are named for other datasets are left out.
        """
        discrepancies = []
        for path_name, (base, compare) in self.deliveries.unreadable().items():
            name = path_name.rpartition(".")[0] or path_name
            if only and name not in only:
                reason = ON_REQUEST
            elif _are_same(base, compare):
                reason = SAME_BYTES
            else:
                reason = f"{UNREADABLE}, and {self._how_they_differ(base, compare)}"
                discrepancies.append(self._discrepancy(name, path_name, [base, compare], reason))
            self.reasons |= dict.fromkeys([*base, *compare], reason)
        return discrepancies

    def add_to(self, result: Result) -> None:
        """Call it last: whatever else the result did not compare is listed too."""
        compared = {dataset.name for dataset in result.datasets}
        compared |= {file.name for file in result.checked}
        failures = {failure.dataset: failure.message for failure in result.failures}
        for name in set(self.deliveries.names) - compared:
            self._list_dataset(name, failures.get(name, "only one side has it"))
        result.not_compared = [
            NotCompared(path=relative(path, self.folder), reason=reason)
            for path, reason in sorted(self.reasons.items())
        ]
        ignored = [file.path for file in result.not_compared if file.reason == IGNORED]
        if ignored:
            result.excluded.append(f"Ignored on request: {first_few(ignored, MAX_NAMED)}.")

    def _list_dataset(self, name: str, reason: str) -> None:
        for side in self.deliveries.datasets:
            for path in side.get(name, []):
                self.reasons.setdefault(path, reason)

    def _how_they_differ(self, base: list[Path], compare: list[Path]) -> str:
        if base and compare:
            return "the two sides' bytes differ"
        return f"only {self.sides[0 if base else 1]} has it"

    def _discrepancy(
        self, name: str, key: str, files: Sequence[list[Path]], problem: str
    ) -> Discrepancy:
        base, compare = files
        side = None
        if not (base and compare):
            side = self.sides[0 if base else 1]
        path = relative((base or compare)[0], self.folder)
        summary = (
            f"{path} was not compared: {problem}. If it is not a result, name it in the case's "
            "`ignore`, or with --ignore."
        )
        finding = Finding(dataset=name, kind="not_compared", side=side, count=1, summary=summary)
        cell = {"key": key, "base": _described(base), "compare": _described(compare)}
        return Discrepancy(finding, pl.DataFrame([cell]))


def _hashes(files: list[Path]) -> list[str] | None:
    """None if one of them cannot even be opened, as a broken link cannot."""
    try:
        return sorted(map(sha256, files)) if all(map(Path.is_file, files)) else None
    except OSError:
        return None


def _are_same(base: list[Path], compare: list[Path]) -> bool:
    hashes = _hashes(base)
    return bool(hashes) and hashes == _hashes(compare)


def _described(files: list[Path]) -> str:
    """A decision on a file is bound to this text."""
    hashes = _hashes(files)
    if hashes is None:
        return "cannot be opened"
    return f"SHA-256 {' '.join(hashes)}" if hashes else "absent"
