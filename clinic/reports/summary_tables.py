"""The result as plain tables, for whatever format shows them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from clinic.qc.findings import DIFFERENCES, Finding
from clinic.qc.summary import DatasetSummary
from clinic.qc.text import counted
from clinic.records.result import Result
from clinic.reports import wording

Cell = str | int | None
AGREEING = "Values agree in"


@dataclass
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def cell_as_text(cell: Cell) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return cell or ""


def values_agreeing(dataset: DatasetSummary, findings: Sequence[Finding]) -> str:
    """Such as "27 of 29 variables". Attributes do not count, and unmatched rows may differ in any.

    A finding on rows that match except for a key already shows some variables to differ there.
    """
    differing = {
        finding.variable
        for finding in findings
        if finding.dataset == dataset.name and finding.kind in DIFFERENCES
    }
    equal = [it for it in dataset.variables if it.status == "equal" and it.name not in differing]
    noun = "column" if dataset.is_table else "variable"
    text = f"{len(equal):,} of {counted(len(dataset.variables), noun)}"
    return f"at most {text}" if dataset.rows.unmatched else text


def counts_grid(result: Result) -> Grid:
    """What was compared and what differs, with a row for each dataset of the run."""
    titles = ["Rows", "Unmatched", AGREEING, "Differing cells", "Open findings"]
    summaries = {dataset.name: dataset for dataset in result.datasets}
    open_findings = _open_by_dataset(result)
    checked = {file.name: file.rows for file in result.checked}
    rows: list[list[Cell]] = []
    for name in _datasets_of_run(result):
        counts: list[Cell] = ["not compared", None, None, None]
        if name in checked:
            counts[0] = checked[name]
        elif dataset := summaries.get(name):
            counts = [
                dataset.rows.matched,
                dataset.rows.unmatched,
                values_agreeing(dataset, result.findings),
                dataset.differing_cells,
            ]
        rows.append([name, *counts, None if name in result.left_out else len(open_findings[name])])
    return Grid([_first_title(result), *titles], rows)


def study_grid(result: Result, in_full: bool = True) -> Grid:
    """The study's tracker: who programs each dataset, how far it is, and when it is due.

    A column that nothing fills is left out. `in_full` is for the sign-offs.
    """
    signoffs = {signoff.entry.dataset or "": signoff for signoff in result.signoffs}
    agreeing = {it.name: values_agreeing(it, result.findings) for it in result.datasets}
    open_findings = _open_by_dataset(result)
    names = [*_datasets_of_run(result), *signoffs, *result.tracker]

    rows = []
    for name in dict.fromkeys(names):
        signoff, duties = signoffs.get(name), result.tracker.get(name)
        is_signed = signoff is not None and not signoff.lapsed
        row: dict[str, Cell] = {"Dataset": name}
        row["Production"] = "; ".join(duties.base) if duties else None
        row["QC"] = "; ".join(duties.compare) if duties else None
        row["State"] = _state(result, name, open_findings[name], is_signed)
        row[AGREEING] = agreeing.get(name)
        row["Open findings"] = None if name in result.left_out else len(open_findings[name])
        row["Probe"] = _probe(result, name) if result.probes else None
        row["Sign-off"] = wording.signed(signoff, in_full) if result.is_of_case else None
        row["Due"] = _due(duties.due, is_signed) if duties and duties.due else None
        rows.append(row)
    if not rows:
        return Grid(["Dataset"], [])

    columns = list(rows[0])
    for optional in ("Production", "QC", AGREEING, "Probe", "Sign-off", "Due"):
        if not any(row[optional] for row in rows):
            columns.remove(optional)
    titles = [_first_title(result), *columns[1:]]
    return Grid(titles, [[row[column] for column in columns] for row in rows])


def _probe(result: Result, dataset: str) -> str:
    if result.is_probed(dataset):
        return f"{len(result.open_probe_findings(dataset))} open"
    return "expired" if dataset in result.probes else "not probed"


def _first_title(result: Result) -> str:
    return "Name" if result.table_names else "Dataset"


def _datasets_of_run(result: Result) -> list[str]:
    """Those that were compared, checked or left out, that failed, or that one side lacks."""
    names = [dataset.name for dataset in result.datasets]
    names += [file.name for file in result.checked]
    names += [finding.dataset for finding in result.findings]
    return list(dict.fromkeys([*names, *result.failed_datasets, *result.left_out]))


def _open_by_dataset(result: Result) -> defaultdict[str, list[Finding]]:
    by_dataset = defaultdict(list)
    for finding in result.open_findings():
        by_dataset[finding.dataset].append(finding)
    return by_dataset


def _state(result: Result, dataset: str, open_findings: list[Finding], is_signed: bool) -> str:
    if result.verdict == "untrusted":
        return "untrusted"
    if dataset in result.failed_datasets:
        return "failed"
    if result.out_of_date and not is_signed:
        return "out of date"

    undecided = [finding for finding in open_findings if finding.status == "open"]
    if any(finding.id not in result.assignments for finding in undecided):
        return "to review"
    if undecided:
        return "being fixed"
    if open_findings:
        return "to approve"
    if any(compared.name == dataset for compared in result.datasets):
        return "passed"
    if any(file.name == dataset for file in result.checked):
        return "checked"
    return "not compared"


def _due(due: date, is_signed: bool) -> str:
    if due < date.today() and not is_signed:
        return f"{due} (overdue)"
    return str(due)


def files_grid(result: Result) -> Grid:
    rows = []
    for file in result.hashed_files():
        created = f"{file.created:%Y-%m-%d %H:%M:%S}" if file.created else None
        rows.append([file.path, created, file.sha256])
    return Grid(["File", "Recorded creation time", "SHA-256"], rows)


def fair_sample(cells: pl.DataFrame, limit: int) -> pl.DataFrame:
    """At most `limit` cells, in their order: the first of each finding, evenly shared."""
    if cells.height <= limit:
        return cells
    ranks = cells.select(rank=pl.int_range(pl.len()).over("finding")).with_row_index("cell")
    taken = ranks.bottom_k(limit, by=["rank", "cell"])
    return cells[taken["cell"].sort()]
