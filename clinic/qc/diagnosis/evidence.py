"""What a person needs beside a root to decide it."""

from collections.abc import Iterator

import polars as pl

from clinic.qc.context import Context
from clinic.qc.diagnosis.clues import SUBJECT, Clue, joinable
from clinic.qc.diagnosis.impact import impact
from clinic.qc.diagnosis.patterns import value_pairs
from clinic.qc.diagnosis.program_lines import lines_that_set
from clinic.qc.diagnosis.scope import Scope, rows_of, side_of
from clinic.qc.findings import Discrepancy, Evidence, Table
from clinic.qc.text import text_frame

EXAMPLES = 3
MOST_RECORDS = 15
MOST_SOURCES = 3
MOST_VARIABLES = 8


def evidence(scope: Scope, root: Discrepancy) -> Evidence:
    variable = root.finding.variable
    found = _words(scope.context, scope.name, variable) if variable else Evidence()
    found.spec = scope.lineage.text(scope.name, variable) or None
    if root.finding.kind in ("values", "unmatched_rows"):
        found.tables = [*_pairs(scope, root), *_source_records(scope, root), *impact(scope, root)]
    return found


def _words(context: Context, dataset: str, variable: str) -> Evidence:
    works = context.base, context.compare
    logs = {work.name: e for work in works for e in work.logs.get(dataset, []) if e.variable.upper() == variable}
    lines = {work.name: lines_that_set(variable, work.programs[dataset]) for work in works if dataset in work.programs}
    return Evidence(logs=logs, program_lines={name: found for name, found in lines.items() if found})


def _pairs(scope: Scope, root: Discrepancy) -> Iterator[Table]:
    variable = root.finding.variable or ""
    if root.finding.kind != "values":
        return
    cells = scope.cells(variable, root.cells)
    if cells.is_text or root.finding.pattern == "recode":
        rows: list[list[str | None]] = [[base, compare, f"{count:,}"] for base, compare, count in value_pairs(cells)]
        title = "Value pairs" + (f", the commonest {len(rows)}" if len(rows) < cells.pairs.height else "")
        width = 2 if scope.is_blinded(variable) else 3
        yield Table(title=title, columns=[*scope.sides, "rows"][:width], rows=[row[:width] for row in rows])


def _source_records(scope: Scope, root: Discrepancy) -> Iterator[Table]:
    """The first few subjects' inputs: in the row itself, in other datasets of that side, and in the SDTM."""
    side, variable = side_of(root), root.finding.variable
    view, rows = scope.view(side), rows_of(root.cells, side)[:1000]
    subjects = view.subjects(rows)
    rows = rows[:EXAMPLES] if subjects is None else rows[subjects.is_first_distinct().to_numpy()][:EXAMPLES]
    start = [(scope.name, variable)] if variable else scope.lineage.row_inputs(scope.name)
    inputs: dict[str, list[str]] = {scope.name: []}
    for home, name in scope.lineage.ancestors(start):
        if (
            name != SUBJECT
            and view.knows(scope.clue(home, name))
            and (not scope.is_blinded(name) or scope.is_blinded(variable or ""))
        ):
            inputs.setdefault(home, []).append(name)
    for home, names in list(inputs.items())[: MOST_SOURCES + 1]:
        if home == scope.name:
            keys = [key for key in scope.comparison.keys if not scope.is_blinded(key)]
            if set(names) - {variable, *keys}:
                frame = joinable(
                    pl.DataFrame(
                        view.look([Clue("", name) for name in dict.fromkeys([*keys, *names[:MOST_VARIABLES]])], rows)
                    )
                )
                yield _table(f"Example rows of {home} in {scope.sides[side]}", frame)
        else:
            source, link = view.related[home], view.link(home)
            numbered = joinable(source.frame(link)).with_row_index("row")
            found = numbered.join(view.keys_for(home, rows), on=link, how="semi", maintain_order="left")
            shown = found.group_by(SUBJECT, maintain_order=True).head(MOST_RECORDS)["row"].sort().to_numpy()
            context = [name for name in (f"{home}SEQ", f"{home}TESTCD", "VISIT") if name in source]
            title = f"Source records in {home}" + (
                f" ({len(shown)} of {found.height})" if len(shown) < found.height else ""
            )
            yield _table(title, text_frame(source, [*link, *context, *names[:MOST_VARIABLES]], shown))


def _table(title: str, frame: pl.DataFrame) -> Table:
    return Table(title=title, columns=frame.columns, rows=[list(row) for row in frame.rows()])
