"""Rendered tables in a comparison or a case, where each is an item like a dataset."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from clinic.datasets import read
from clinic.datasets.formats import is_table_file
from clinic.errors import ClinicError
from clinic.files import relative, sha256
from clinic.qc.context import Context
from clinic.qc.discrepancies import missing_dataset
from clinic.qc.findings import BOTH, Discrepancy
from clinic.qc.options import Options
from clinic.qc.summary import DatasetSummary, FileRecord
from clinic.spec.model import DatasetSpec
from clinic.tables.rendered import TableFile

STAMPS_LEFT_OUT = "In tables, run dates, page numbers and program paths are not compared."


def is_table_item(
    paths: Sequence[Path | None], described: DatasetSpec | None, options: Options
) -> bool:
    is_marked = options.table or bool(described and described.is_rendered)
    return is_marked or any(path and is_table_file(path) for path in paths)


def compare_tables(
    context: Context,
    name: str,
    paths: Sequence[Path],
    options: Options,
    encodings: Sequence[str | None],
) -> None:
    """Adds the comparison to `context`. Either path, or both, may be that of a dataset."""
    from clinic.qc.tables.dataset_layout import as_table_file
    from clinic.qc.tables.table_comparison import TableComparison
    from clinic.tables.table_files import read_tables

    if options.where or options.by_position or options.compare_names or options.tolerances:
        raise ClinicError(
            f"{name} is a table, which is compared whole, by its labels and as it is printed. "
            "Leave out its filter, its tolerances and its other ways of pairing."
        )
    files: dict[int, TableFile] = {}
    for side, path in enumerate(paths):
        if is_table_file(path):
            files[side] = read_tables(path, encodings[side])
    printed = next((table for file in files.values() for table in file.tables), None)
    for side, path in enumerate(paths):
        if side not in files:
            files[side] = as_table_file(read(path, encoding=encodings[side]), printed, options)
    context.tables[name] = TableComparison(name, files[0], files[1])
    context.base.tables[name], context.compare.tables[name] = files[0], files[1]


def compare_if_readable(
    context: Context,
    name: str,
    paths: Sequence[Path | None],
    options: Options,
    encodings: Sequence[str | None],
) -> bool:
    """False if a side lacks the file, or if it only has the suffix of a listing."""
    from clinic.tables.table_files import NotText

    base, compare = paths
    if base is None or compare is None:
        return False
    try:
        compare_tables(context, name, (base, compare), options, encodings)
    except NotText:
        return False
    return True


def missing_table(name: str, paths: Sequence[Path | None], sides: tuple[str, str]) -> Discrepancy:
    """A decision on it is bound to the bytes of the file that one side has."""
    discrepancy = missing_dataset(name, (bool(paths[0]), bool(paths[1])), sides)
    base, compare = (f"SHA-256 {sha256(path)}" if path else "absent" for path in paths)
    discrepancy.cells = pl.DataFrame({"key": [name], "base": [base], "compare": [compare]})
    return discrepancy


def table_differences(context: Context) -> list[Discrepancy]:
    sides = context.base.name, context.compare.name
    differences = []
    for comparison in context.tables.values():
        differences += comparison.discrepancies(sides)
    return differences


def table_checks(context: Context) -> tuple[list[Discrepancy], list[str]]:
    """Each side's tables are held to that side's own ADSL. The sentences say where that failed."""
    works = [work for work in (context.base, context.compare) if work.tables]
    if not works:
        return [], []
    from clinic.checks.tables.table_checks import check_findings, check_side

    sides = {}
    unchecked: dict[str, set[str]] = {}  # by reason
    for work in works:
        adsl = work.datasets.get("ADSL", context.sdtm.get("ADSL"))
        sides[work.name], not_by_adsl = check_side(work.tables, adsl)
        for item, reason in not_by_adsl:
            unchecked.setdefault(reason, set()).add(item)
    limits = [
        f"Not every N of {', '.join(sorted(items))} was checked against ADSL: {reason}."
        for reason, items in unchecked.items()
    ]
    return check_findings(sides), limits


def differences_and_checks(context: Context) -> tuple[list[Discrepancy], list[str]]:
    """The tables' differences and the checks that either side breaks, and the checks' limits."""
    differences = table_differences(context)
    checks, limits = table_checks(context)
    for name, comparison in context.tables.items():
        if comparison.dataset_side is None:
            own_differences = [it for it in differences if it.finding.dataset == name]
            own_checks = [it for it in checks if it.finding.dataset == name]
            _blame(own_differences, own_checks, context.base.name)
    return differences + checks, limits


def _blame(differences: list[Discrepancy], checks: list[Discrepancy], base: str) -> None:
    """If one finding is all that parts a sound table from an unsound one, it is the cause."""
    in_grid = [it for it in differences if it.finding.variable not in ("TITLES", "FOOTNOTES")]
    one_sided = [
        it for it in checks if it.finding.side != BOTH and it.finding.check != "population"
    ]
    sides = {check.finding.side for check in one_sided}
    if len(in_grid) == 1 and in_grid[0].finding.kind == "values" and len(sides) == 1:
        in_grid[0].finding.at_fault = "base" if base in sides else "compare"
        for check in one_sided:
            check.cause, check.finding.proved = in_grid[0], True


def table_summaries(context: Context, folder: Path | None) -> list[DatasetSummary]:
    """Paths are given from `folder`, if there is one."""
    summaries = []
    for comparison in context.tables.values():
        summary = comparison.summary(with_views=context.with_evidence)
        summary.base = FileRecord(path=relative(comparison.base.path, folder))
        summary.compare = FileRecord(path=relative(comparison.compare.path, folder))
        summaries.append(summary)
    return summaries


def table_limits(context: Context) -> list[str]:
    """What stands beside the verdict."""
    files = [*context.base.tables.values(), *context.compare.tables.values()]
    is_printed = any(not file.is_dataset for file in files)
    return [STAMPS_LEFT_OUT] if context.tables and is_printed else []
