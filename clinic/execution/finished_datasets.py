"""Finished datasets that a side's programs could read under some other name.

The sandbox hides analysis datasets by their names. These are found by their content.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from clinic import cdisc
from clinic.datasets import dataset_stem, dataset_suffix, read
from clinic.errors import ClinicError
from clinic.execution.sides import Derived
from clinic.files import relative, sha256
from clinic.records.case import Case
from clinic.records.result import Side
from clinic.spec.model import DatasetSpec

# Source data may have a derived variable or two by chance, such as a flag from a vendor.
MIN_DERIVED_IN_SDTM = 3
REMEDY = "Move it to where the programs cannot read it."


def finished_datasets_given(
    case: Case, derived: Derived, other: Side, named_in_reads: Sequence[Path]
) -> Iterator[str]:
    """Says which of the files that a side was given hold a dataset that it should derive."""
    if derived.spec is None:
        return
    side = derived.side
    # A domain that the spec only describes is no side's work.
    described = {
        name: dataset
        for name, dataset in derived.spec.datasets.items()
        if name not in cdisc.SDTM_DATASETS or name in derived.work.programs
    }
    given = [case.folder / record.path for record in side.programs]
    given += [*case.documents, *named_in_reads]
    inputs = [case.folder / record.path for record in derived.inputs]
    others_outputs = {record.sha256: record.path for record in other.outputs}
    for path in given:
        if not path.is_file() or any(map(path.samefile, inputs)):
            continue
        could_read = f"{side.name} could read {relative(path, case.folder)}"
        if original := others_outputs.get(sha256(path)):
            yield f"{could_read}, a byte copy of {original}. {REMEDY}"
        elif dataset := _dataset_held(path, described, min_derived=1):
            yield f"{could_read}, which contains the derived variables of {dataset}. {REMEDY}"

    for path in inputs:
        name = dataset_stem(path).upper()
        others = dict(described)
        if name in cdisc.SDTM_DATASETS:
            if name not in derived.spec.datasets:
                continue
            others.pop(name, None)  # `domains_derived` tells of that
        if dataset := _dataset_held(path, others, MIN_DERIVED_IN_SDTM):
            place = relative(path, case.folder)
            yield f"{place} contains the derived variables of {dataset}. {REMEDY}"


def domains_derived(derived: Derived) -> Iterator[str]:
    """Says which of the side's datasets it was also given as an SDTM domain."""
    for record in derived.inputs:
        name = dataset_stem(Path(record.path)).upper()
        if name in derived.work.programs:
            yield (
                f"The programs for {name} could read {record.path}, so they may have copied it. "
                f"If it is source data, leave {name} out of `datasets`. If not, move it."
            )


def _dataset_held(path: Path, described: Mapping[str, DatasetSpec], min_derived: int) -> str | None:
    """The dataset of which the file has the keys and most of the derived variables."""
    if not dataset_suffix(path):
        return None
    try:
        names = {name.upper() for name in read(path).names}
    except (ClinicError, OSError):
        return None  # it is no dataset, though it has the suffix of one
    for name, dataset in described.items():
        derived = _derived_variables(dataset)
        present = len(derived & names)
        has_most = present >= min_derived and present > len(derived) / 2
        keys = set(dataset.keys or [cdisc.SUBJECT]) - {"STUDYID"}
        if has_most and names.issuperset(keys):
            return name
    return None


def _derived_variables(dataset: DatasetSpec) -> set[str]:
    return {
        variable.name
        for variable in dataset.variables
        if not variable.source
        and variable.name not in dataset.keys
        and cdisc.usual_domain(variable.name) is None
    }
