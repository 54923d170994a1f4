"""Holds the file that the base side would submit to the output that clinic compared.

A program runs in a copy of the study, so the study's own adam/adsl.xpt stays as the programmer
last made it. Without this check, a run could pass while that file still had the old values.
"""

from functools import partial
from pathlib import Path

import polars as pl

from clinic.datasets import Dataset
from clinic.datasets.formats import is_table_file
from clinic.datasets.read_write import read_pair
from clinic.errors import ClinicError
from clinic.files import relative, sha256
from clinic.qc.comparing import compare_datasets
from clinic.qc.context import Context
from clinic.qc.findings import SUBMITTED_FILE, Discrepancy, Finding
from clinic.qc.options import Options
from clinic.qc.text import counted
from clinic.records.case import Case

UNREADABLE = "it cannot be read"
MOST_NAMED = 3  # variables in a summary


def stale_submitted_file(
    case: Case, context: Context, name: str, submitted: Path, output: Path
) -> list[Discrepancy]:
    """A finding if the two files differ. Its one cell has the hash of `submitted`."""
    try:
        digest = sha256(submitted)
    except OSError:
        digest, difference = "unknown", UNREADABLE
    else:
        if digest == sha256(output):
            return []
        keys = context.comparisons[name].keys if name in context.comparisons else []
        difference = context.cache.get(
            f"submitted file of {name}",
            str,
            partial(_difference, case, context, name, submitted, output, keys),
            inputs=[digest, sha256(output), keys],
        )
    if not difference:
        return []

    side = context.base.name
    path, compared = relative(submitted, case.folder), relative(output, case.folder)
    summary = (
        f"{path} is not what the program of {side} writes now: {difference}. clinic compared "
        f"{compared}. Run the program again yourself, or copy that file to {path}."
    )
    finding = Finding(
        dataset=name, side=side, kind="stale", check=SUBMITTED_FILE, count=1, summary=summary
    )
    key = f"{path}, SHA-256 {digest}: {difference}"
    return [Discrepancy(finding, pl.DataFrame({"key": [key]}))]


def _difference(
    case: Case, context: Context, name: str, submitted: Path, output: Path, keys: list[str]
) -> str:
    """How the files differ, with no subject's data. It is empty if they do not."""
    described = context.dataset_spec(name)
    like = described.variables if described else ()
    dropped = {variable.upper() for variable in case.compare.get(name, Options()).drop}
    try:
        if is_table_file(output):
            return _table_difference(name, submitted, output, case.encodings[0])
        old, new = read_pair(submitted, output, like=like)
        return _dataset_difference(name, old, new, keys, dropped)
    except ClinicError:
        return UNREADABLE


def _dataset_difference(
    name: str, old: Dataset, new: Dataset, keys: list[str], dropped: set[str]
) -> str:
    """A variable that the case drops, such as the time of the run, may differ at every run."""
    names = [variable for variable in new.names if variable not in dropped]
    old_names = [variable for variable in old.names if variable not in dropped]
    if on_one_side := sorted(set(names) ^ set(old_names)):
        return f"only one of the files has {_listed(on_one_side)}"
    if retyped := [it for it in names if old.variable(it).type != new.variable(it).type]:
        return f"the type of {_listed(retyped)} differs"

    options = Options(keys=keys, by_position=not keys, variables=names)
    comparison = compare_datasets(name, old, new, options)
    if unmatched := len(comparison.pairs.only_base) + len(comparison.pairs.only_compare):
        return f"only one of the files has {counted(unmatched, 'row')}"
    if cells := comparison.all_cells:
        count = sum(part.height for part in cells.values())
        return f"it differs in {counted(count, 'value')} of {_listed(list(cells))}"

    # One program wrote both files, so here a blank attribute is a difference on either side.
    if changed := [it for it in names if old.variable(it) != new.variable(it)]:
        return f"the attributes of {_listed(changed)} differ"
    if (old.name, old.label) != (new.name, new.label):
        return "the dataset's name or label differs"
    if old_names != names:
        return "the variables are in a different order"
    return ""


def _table_difference(name: str, submitted: Path, output: Path, encoding: str | None) -> str:
    from clinic.qc.tables.table_comparison import TableComparison  # slow to import
    from clinic.tables.table_files import read_tables

    tables = TableComparison(name, read_tables(submitted, encoding), read_tables(output, encoding))
    return "the table differs" if tables.discrepancies(("submitted", "output")) else ""


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
