"""The sheets of the QC tracker, tracker.xlsx."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import polars as pl

from clinic.files import write_whole
from clinic.qc.equality import NORMALISED
from clinic.qc.findings import BOTH, Finding
from clinic.qc.query_causes import raisers
from clinic.qc.text import percent, shown
from clinic.records.decisions import Decision, Entry
from clinic.records.result import Result
from clinic.records.runs import Run
from clinic.reports import wording
from clinic.reports.cells_csv import CELLS_CSV
from clinic.reports.summary_tables import (
    Cell,
    Grid,
    counts_grid,
    fair_sample,
    files_grid,
    study_grid,
)
from clinic.reports.workbook import Sheet, workbook_bytes

MAX_CELLS = 10_000  # up to this many, the Cells sheet has them all
SAMPLED_CELLS = 2_000  # beyond it, this many; more would be slow to write and of no use to read
UNFOLDED_CELLS = 5  # of each finding


def write_tracker(run: Run, path: Path) -> None:
    result = run.result
    sample = _sample(run)
    summary = Grid(["QC tracker", result.study or ""], list(_summary(run, sample.height)))
    sheets = [
        Sheet("Summary", summary, has_filter=False),
        Sheet("Datasets", study_grid(result)),
        Sheet("Counts", counts_grid(result)),
        _variables(result),
        _findings(result),
        _decisions(result),
        _cells(run, sample),
        Sheet("Files", files_grid(result)),
    ]
    if result.queries:
        sheets.append(_queries(result))
    title = f"{result.study or ''} QC tracker".strip()
    write_whole(path, workbook_bytes(sheets, title, footer=f"Run {result.run}"))


def _summary(run: Run, listed_cells: int) -> Iterator[tuple[str, Cell]]:
    result = run.result
    yield "Verdict", wording.verdict_line(result)
    yield from ((f"Failed: {failure.dataset}", failure.message) for failure in result.failures)
    if tally := wording.tally(result):
        yield "Counts", "\n".join(tally)
    yield from (("Not covered", line) for line in wording.limits(result))
    yield from (("Not compared", f"{file.path}: {file.reason}") for file in result.not_compared)
    yield from (("Spec", note) for note in result.spec_notes)
    if result.independence:
        lines = [result.independence.level, *wording.independence_lines(result.independence)]
        yield "Independence", "\n".join(lines)
    yield (
        "Cells",
        f"{run.cells.height:,} in all findings. The Cells sheet has {listed_cells:,}, "
        f"and {CELLS_CSV} lists every one.",
    )
    yield (
        "Folded rows",
        f"The Cells sheet shows and prints the first {UNFOLDED_CELLS} cells of each finding. "
        "Open the others with + in its margin.",
    )
    yield from (("Method", line) for line in wording.tolerances(result.datasets))
    yield "Normalised", NORMALISED
    yield "Run", f"{result.run}, {result.created:%Y-%m-%d %H:%M:%S} UTC"
    if any(duties.due for duties in result.tracker.values()):
        yield "Overdue as of", str(date.today())
    yield from (("Ledger head", head) for head in result.ledger_heads)
    yield "Versions", ", ".join(f"{name} {version}" for name, version in result.versions.items())


def _variables(result: Result) -> Sheet:
    columns = ["Dataset", "Variable", "Label", "Status", "Compared", "Different", "Agree"]
    columns += ["Other attributes", "Checked by"]
    checks = {(it.dataset, it.variable): ", ".join(it.checked_by) for it in result.coverage}
    rows: list[list[Cell]] = []
    for dataset in result.datasets:
        for variable in dataset.variables:
            status = wording.VARIABLE_STATUSES[variable.status]
            if variable.status == "equal" and not variable.agrees:
                status = "equal values only"
            rows.append(
                [
                    *(dataset.name, variable.name, variable.label, status),
                    *(variable.compared, variable.differing_cells, percent(variable.agreeing)),
                    ", ".join(variable.attributes),
                    checks.get((dataset.name, variable.name)),
                ]
            )
    return Sheet("Variables", Grid(columns, rows))


def _findings(result: Result) -> Sheet:
    printed = ["Finding", "Grade", "Status", "Count", "Subjects", "Summary", "Caused by"]
    printed.append("Progress")
    others = ["Dataset", "Variable", "Change", "Kind", "Side", "At fault", "Rule", "Decision"]
    others.append("Queries")
    progress = wording.progress(result)
    at_fault = dict(zip(("base", "compare", "both"), (*result.side_names, "both"), strict=True))
    rows: list[list[Cell]] = []
    for finding in result.all_findings:
        cause = finding.caused_by
        if cause and not finding.proved:
            cause = f"probably {cause}"
        rows.append(
            [
                *(finding.id, finding.grade, finding.status, finding.count, finding.subjects),
                *(finding.summary, cause, progress.get(finding.id)),
                *(finding.dataset, finding.variable, finding.change, finding.kind, finding.side),
                *(at_fault.get(finding.at_fault or ""), finding.rule, finding.decision),
                ", ".join(finding.queries),
            ]
        )
    return Sheet("Findings", Grid([*printed, *others], rows), len(printed))


def _decisions(result: Result) -> Sheet:
    printed = ["About", "Kind", "State", "Reason", "Author", "Approval", "Entry"]
    others = [
        "Ended by",
        "Chosen",
        "Base interpretation or rule",
        "Compare interpretation",
        "Run",
        "Hash",
    ]
    rows = [_decision_row(decision) for decision in result.decisions]
    for entry in {entry.id: entry for entry in result.assignments.values()}.values():
        rows.append(_entry_row(entry, f"Assignment to {entry.to}"))
    rows += [_entry_row(entry, "Comment") for entry in result.comments]
    columns = [*printed, *others]
    grid = Grid(columns, [[row.get(column) for column in columns] for row in rows])
    return Sheet("Decisions", grid, len(printed))


def _entry_row(entry: Entry, kind: str) -> dict[str, Cell]:
    about = entry.topic or "All datasets"
    if entry.where:
        about += f" where {entry.where}"
    return {
        "About": about,
        "Kind": kind,
        "Reason": entry.reason,
        "Author": entry.signature,
        "Entry": entry.short,
        "Run": entry.run,
        "Hash": entry.id,
    }


def _decision_row(decision: Decision) -> dict[str, Cell]:
    entry, ending = decision.entry, decision.ending
    kind = wording.ACTIONS[entry.action]
    if entry.ground:
        kind += f": {wording.GROUNDS[entry.ground]}"
    row = _entry_row(entry, kind) | {
        "State": wording.state(decision),
        "Approval": wording.approval(decision),
        "Chosen": entry.chosen,
        "Base interpretation or rule": entry.base_reading or entry.rule,
        "Compare interpretation": entry.compare_reading,
    }
    if ending and ending.reason:
        row["Ended by"] = f"{ending.signature}: {ending.reason}"
    elif ending:
        row["Ended by"] = ending.signature
    return row


def _queries(result: Result) -> Sheet:
    rows = [[it.id, it.text, raisers(it), it.answer] for it in result.queries]
    return Sheet("Queries", Grid(["Query", "Question", "Raised by", "Answer"], rows))


def _sample(run: Run) -> pl.DataFrame:
    if run.cells.height <= MAX_CELLS:
        return run.cells
    return fair_sample(run.cells, max(SAMPLED_CELLS, len(run.result.findings)))


def _cells(run: Run, sample: pl.DataFrame) -> Sheet:
    findings = {finding.id: finding for finding in run.result.findings}
    rows = []
    for name, key, *values in sample.select("finding", "key", "base", "compare").rows():
        row = [name, key]
        for side, value in zip(run.result.side_names, values, strict=True):
            is_shown = value is not None or _has_values_of(findings[name], side)
            row.append(shown(value) if is_shown else None)
        rows.append(row)
    row_title = "Row"
    if sample.height < run.cells.height:
        row_title += f" (a sample: {sample.height:,} of {run.cells.height:,})"
    is_later = pl.int_range(pl.len()).over("finding") >= UNFOLDED_CELLS
    folded = set(sample.select(pl.arg_where(is_later)).to_series())
    return Sheet("Cells", Grid(["Finding", row_title, "Base", "Compare"], rows), folded_rows=folded)


def _has_values_of(finding: Finding, side: str) -> bool:
    """Where it has none, an empty cell does not stand for a missing value."""
    if finding.kind in ("log", "stale", "duplicate_keys", "not_compared"):
        return False
    return finding.kind != "check" or finding.side in (side, BOTH)
