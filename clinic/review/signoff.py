"""A sign-off holds for one state of a dataset's files, the spec and the rules of the comparison."""

import hashlib
from collections.abc import Collection
from pathlib import PurePath

import msgspec

from clinic.qc.summary import FileRecord
from clinic.records.case import Case
from clinic.records.decisions import Entry, SignOff
from clinic.records.result import Result
from clinic.review.artifacts import dataset_files
from clinic.review.ledger import Ledger


def signed_files(case: Case, result: Result, dataset: str) -> dict[str, FileRecord]:
    """Both sides' files and programs, the spec and the data cut. Of the case file, only `signed_hashes` counts."""
    sides = result.independence.sides if result.independence else []
    programs = [file for side in sides for file in side.programs if PurePath(file.path).stem.upper() == dataset]
    inputs = [file for file in result.inputs if (case.folder / file.path) != case.file]
    return {**dataset_files(result, dataset), **{file.path: file for file in (*programs, *inputs)}}


def signed_hashes(case: Case, result: Result, dataset: str) -> dict[str, str]:
    summary = next(summary for summary in result.datasets if summary.name == dataset)
    options = case.compare.get(dataset)
    settings = {
        "tolerances and filters": (case.tolerance, options, summary.keys, summary.tolerance, summary.excluded),
        "grade rules": (case.primary, case.grades),
        "reading options": (case.encoding, case.spec_columns),
    }
    hashes = {name: file.sha256 or "" for name, file in signed_files(case, result, dataset).items()}
    for name, value in settings.items():
        hashes[name] = hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
    return hashes


def obstacle(result: Result, dataset: str) -> str | None:
    """Why the dataset cannot be said to have passed in this run."""
    if result.independence and result.independence.level == "broken":
        return "the run is untrusted"
    if any(failure.dataset == dataset for failure in result.failures):
        return "it failed in the last run"
    if dataset not in [summary.name for summary in result.datasets]:
        return "it was not compared in the last run"
    if count := sum(finding.dataset == dataset and finding.status != "approved" for finding in result.findings):
        return f"{count:,} of its findings {'is' if count == 1 else 'are'} not approved"
    return None


def signoffs(ledger: Ledger, result: Result, changed_since: Collection[str] = ()) -> list[SignOff]:
    """The latest of each dataset. `changed_since` has the paths of files that changed after the run."""
    withdrawn = {entry.about for entry in ledger.entries.values() if entry.action == "withdraw"}
    latest = {entry.dataset: entry for entry in ledger.entries.values() if entry.action == "signoff"}
    return [
        SignOff(
            entry=entry,
            lapsed="it was withdrawn" if entry.id in withdrawn else _lapse(ledger.case, result, entry, changed_since),
        )
        for entry in latest.values()
    ]


def _lapse(case: Case, result: Result, entry: Entry, changed_since: Collection[str]) -> str | None:
    dataset = entry.dataset or ""
    if any(summary.name == dataset for summary in result.datasets):
        now = signed_hashes(case, result, dataset)
        changed = [name for name in now | entry.hashes if now.get(name) != entry.hashes.get(name)]
        changed += [name for name, file in signed_files(case, result, dataset).items() if file.path in changed_since]
        if changed:
            name = f"{changed[0]} file" if changed[0] in ("base", "compare") else changed[0]
            return f"the {name} changed"
    return obstacle(result, dataset)
