"""Finding each dataset in a folder that was made elsewhere."""

import re
from collections.abc import Collection
from itertools import filterfalse
from pathlib import Path

from clinic.datasets import find_datasets
from clinic.errors import ClinicError

PREFIX = re.compile(r"^(QC|V)_(?=.)")


def bare_name(stem: str) -> str:
    """ADSL for adsl, qc_adsl and v_adsl."""
    return PREFIX.sub("", stem.upper())


def delivered_files(folder: Path, expected: Collection[str] = ()) -> dict[str, list[Path]]:
    """The files for each dataset. A prefix is dropped unless it is part of an `expected` name."""
    if not folder.exists():
        raise ClinicError(f"{folder} does not exist. Name the folder that holds the delivered datasets.")
    stems = {folder.stem.upper(): [folder]} if folder.is_file() else find_datasets(folder)
    files: dict[str, list[Path]] = {}
    for stem, paths in sorted(stems.items()):
        for path in filterfalse(_is_spec_workbook, paths):
            files.setdefault(stem if stem in expected else bare_name(stem), []).append(path)
    return files


def _is_spec_workbook(path: Path) -> bool:
    if path.suffix.lower() != ".xlsx":
        return False
    from clinic.spec import is_spec

    return is_spec(path)
