"""Reading and writing any format, chosen by the file's suffix."""

import codecs
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from clinic.datasets.content import parsing
from clinic.datasets.dataset import Dataset
from clinic.datasets.frames import as_dataset
from clinic.datasets.variable import Variable
from clinic.errors import ClinicError
from clinic.files import replacing

AnyPath = str | PathLike[str]

# A format's module is imported when a file needs it.
_READERS = {
    ".xpt": "xpt.read_xpt",
    ".parquet": "parquet.read_parquet",
}
_WRITERS = {
    ".xpt": "xpt_writer.write_xpt",
    ".parquet": "parquet.write_parquet",
}
SUFFIXES = tuple(_READERS)


def _function(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(".")
    return getattr(import_module(f"clinic.datasets.{module}"), function)


def read(path: AnyPath, *, encoding: str | None = None, like: Sequence[Variable] = ()) -> Dataset:
    """Opens a dataset file. `like` gives the types for CSV and xlsx, which have none."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise ClinicError(f"{path}: not a kind of dataset that clinic reads: {', '.join(SUFFIXES)}.")
    with parsing(path):
        dataset = _function(_READERS[suffix])(path, encoding and codecs.lookup(encoding).name)
    dataset.path, dataset.format = path, suffix[1:]
    return dataset


def write(frame: Any, path: AnyPath) -> None:
    """Writes a Dataset or a pandas, Polars or Arrow frame, whole or not at all. Refuses to change any value."""
    from clinic.datasets.xpt_writer import SAS_NAME

    path = Path(path)
    if path.suffix.lower() not in _WRITERS:
        raise ClinicError(f"{path}: not a kind of dataset that clinic writes: {', '.join(_WRITERS)}.")
    dataset = as_dataset(frame)
    if SAS_NAME.fullmatch(path.stem):  # a submitted dataset is named like its file
        dataset = replace(dataset, name=path.stem.upper())
    try:
        if not dataset.variables:
            raise ClinicError("the dataset has no variables.")
        with replacing(path) as draft:
            _function(_WRITERS[path.suffix.lower()])(dataset, draft)
    except ClinicError as error:
        raise ClinicError(f"{path} was not written: {error}") from error
