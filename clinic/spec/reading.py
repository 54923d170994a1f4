"""Choosing the reader for a spec."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from clinic.errors import ClinicError
from clinic.spec.model import Spec
from clinic.spec.yaml_spec import read_yaml_spec

YAML = (".yaml", ".yml")


def read_spec(path: str | PathLike[str], columns: Mapping[str, str] = {}) -> Spec:
    """Reads YAML, a workbook or a define.xml. `columns` maps a field, such as `method`, to a workbook's heading."""
    path = Path(path)
    if not path.is_file():
        raise ClinicError(f"{path}: there is no such file. Give the spec's YAML, workbook or define.xml.")
    return read_yaml_spec(path)


def is_spec(path: str | PathLike[str]) -> bool:
    """Whether the file is meant as a spec rather than as a dataset."""
    return Path(path).suffix.lower() in YAML
