"""The file in which a program's author says how each variable was derived."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from clinic.documents import convert, read_yaml
from clinic.execution.program_files import dataset_of
from clinic.qc.findings import LogEntry

SUFFIXES = (".derivation.json", ".derivation.yaml", ".derivation.yml")


def derivation_log(dataset: str, files: Iterable[Path]) -> dict[str, list[LogEntry]]:
    """The dataset's name and its log, from the first of `files` that is one. Else it is empty."""
    for path in files:
        if dataset_of(path.name) == dataset and path.name.lower().endswith(SUFFIXES):
            return {dataset: _read_entries(path)}
    return {}


def _read_entries(path: Path) -> list[LogEntry]:
    entries = convert(read_yaml(path), list[dict[str, Any]], path)
    for entry in entries:
        for field in ("sources", "assumptions"):
            value = entry.get(field) or []
            entry[field] = value if isinstance(value, list) else [value]  # as R writes a list of 1
    return convert(entries, list[LogEntry], path)
