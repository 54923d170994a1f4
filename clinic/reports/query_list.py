"""The queries for the spec's author, for the terminal and as a workbook to fill in."""

import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

from clinic.errors import ClinicError
from clinic.files import write_whole
from clinic.qc.findings import Query
from clinic.qc.query_causes import places_of, raisers
from clinic.reports.summary_tables import Grid

SHEET = "Queries"
WIDTHS = {  # in pixels; the answers need room even while they are all blank
    "Query": 200,
    "About": 130,
    "The spec says": 230,
    "Question": 280,
    "Raised by": 90,
    "Answer": 190,
}
PUBLISHED = "An answer is published in the reviewer's guide (ADRG), with its author's name."
ANSWER_LINES = 3  # room to write an answer
LONGEST_CELL = 1000  # characters; a row cannot grow higher than about this much text needs


def query_lines(queries: Sequence[Query]) -> list[str]:
    lines = []
    for query in queries:
        lines.append(f"{query.id}  raised by {raisers(query)}" if query.raised_by else query.id)
        details = query.text.splitlines()
        if places_of(query) != [query.id.rpartition(".")[0]]:
            details.append(f"In {', '.join(places_of(query))}.")
        details += _answer_text(query).splitlines()
        lines += [f"    {line}" for line in details]
    return lines


def _answer_text(query: Query) -> str:
    if query.answer:
        return f"Answered by {query.answered_by}: {query.answer}"
    if query.earlier_answer:
        return f"Before the question changed, {query.answered_by} answered: {query.earlier_answer}"
    return ""


def write_queries(queries: Sequence[Query], title: str, path: Path) -> None:
    from clinic.reports.workbook import Sheet, workbook_bytes

    if path.suffix.lower() != ".xlsx":
        raise ClinicError(f"{path}: the queries are written as a workbook. End the name in .xlsx.")
    if path.exists():
        _require_nothing_lost(path, queries)
    grid = Grid(list(WIDTHS), [list(_cells(query).values()) for query in queries])
    sheet = Sheet(SHEET, grid, widths=list(WIDTHS.values()), min_lines=ANSWER_LINES)
    write_whole(path, workbook_bytes([sheet], title, footer=PUBLISHED))


def _cells(query: Query) -> dict[str, str]:
    """A recorded answer stands under its question, so that whatever is in Answer is new."""
    said = query.spec
    if len(said) > LONGEST_CELL:
        said = f"{said[:LONGEST_CELL]}... (see the spec for the rest)"
    question = f"{query.text}\n{_answer_text(query)}".strip()
    texts = [query.id, "\n".join(places_of(query)), said, question, raisers(query), ""]
    return dict(zip(WIDTHS, texts, strict=True))


def new_answers(path: Path, queries: Sequence[Query]) -> list[tuple[Query, str]]:
    """What was typed into the workbook. It counts only for the question that stands beside it."""
    by_id = {query.id: query for query in queries}
    answers: dict[str, str] = {}
    for row in _unrecorded_rows(_sheets(path), queries, path):
        name = row["Query"]
        if name not in by_id or name in answers:
            raise ClinicError(f"{path}: the answer in the row '{name}' has no query of its own.")
        now = _cells(by_id[name])
        if any(row[title].split() != now[title].split() for title in ("The spec says", "Question")):
            raise ClinicError(
                f"{path}: the question or the recorded answer of {name} is no longer as that row "
                "shows it. Clear the row's Answer, and answer that query with --text."
            )
        answers[name] = row["Answer"]
    if not answers:
        raise ClinicError(f"{path} has no new answer in the column Answer.")
    return [(by_id[name], text) for name, text in answers.items()]


def _require_nothing_lost(path: Path, queries: Sequence[Query]) -> None:
    """The author may have typed answers into the workbook that is about to be replaced."""
    sheets = _sheets(path)
    if list(sheets) != [SHEET]:
        raise ClinicError(f"{path} exists, and is not a list of queries. Name another file.")
    if rows := _unrecorded_rows(sheets, queries, path):
        raise ClinicError(
            f"{path} has an answer to {rows[0]['Query']} that is not the one in the ledger. "
            "Record it with `clinic answer --from`, or name another file."
        )
    has_more_columns = any(any(row[len(WIDTHS) :]) for row in sheets[SHEET])
    if has_more_columns or _has_comments_or_formulas(path):
        raise ClinicError(
            f"{path} has a column, a comment or a formula that someone added, which would be lost. "
            "Only text in the column Answer is an answer. Name another file."
        )


def _has_comments_or_formulas(path: Path) -> bool:
    with ZipFile(path) as book:
        parts = book.namelist()
        sheets = [book.read(part) for part in parts if part.startswith("xl/worksheets/sheet")]
    has_comments = any("comment" in part.lower() for part in parts)
    return has_comments or any(re.search(rb"<f[ >]", sheet) for sheet in sheets)


def _unrecorded_rows(
    sheets: dict[str, list[list[str]]], queries: Sequence[Query], path: Path
) -> list[dict[str, str]]:
    """The rows, by their columns' titles, that have an answer which the ledger lacks."""
    recorded = {query.id: (query.answer or "").split() for query in queries}
    for rows in sheets.values():
        for position, header in enumerate(rows):
            titles = [title.capitalize() for title in header]
            if set(titles) >= WIDTHS.keys():
                below = [dict(zip(titles, row, strict=True)) for row in rows[position + 1 :]]
                typed = [row for row in below if row["Answer"]]
                return [it for it in typed if it["Answer"].split() != recorded.get(it["Query"])]
    raise ClinicError(f"{path} is not a list of queries: it lacks the columns {', '.join(WIDTHS)}.")


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise ClinicError(f"{path} is not a list of queries: {error}.") from None
    return {name: [list(map(_typed, row)) for row in rows] for name, rows in sheets.items()}


def _typed(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
