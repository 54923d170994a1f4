"""One finding's cells as a table: searched, sorted and cut into pages."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from clinic.qc.findings import Finding
from clinic.reports.result_outline import Outline
from clinic.reports.value_plots import as_number
from clinic.review.standing import Standing
from clinic.web.cell_index import CellIndex
from clinic.web.fields import Fields

PAGE = 50
MOST_TICKED_AT_ONCE = 50_000  # their positions must fit in one form


@dataclass
class RowColumn:
    name: str  # by which the page asks to sort
    title: str
    text: pl.Expr
    number: pl.Expr


class FindingRows:
    """In its frames, `cell` is the position in the run's cells, by which a row is ticked."""

    def __init__(
        self,
        standing: Standing,
        outline: Outline,
        finding: Finding,
        index: CellIndex,
        fields: Fields,
    ):
        result, cells = standing.run.result, standing.run.cells
        is_own = cells["finding"] == finding.id
        numbered = cells.with_row_index("cell")
        changed = standing.changed.get(finding.id)
        self.cells = _changed_first(numbered.filter(is_own), changed)
        self.search = fields.text("rows")
        for word in index.words(self.search):
            is_own &= index.cells_with(word)
        self.matching = self.cells.filter(is_own[self.cells["cell"]]) if self.search else self.cells

        first = self.cells.head(PAGE)
        dataset = next((it for it in result.datasets if it.name == finding.dataset), None)
        has_positions = first["base_row"].fill_null(first["compare_row"]).count() > 0
        # Only a dataset's rows can be shown whole, or picked by a condition.
        self.has_rows = has_positions and dataset is not None and not dataset.is_table
        keys = dataset.keys if dataset else []
        self.key_columns = _key_columns(finding, keys, first, self.has_rows)
        value_columns = _value_columns(finding, outline.value_columns(finding), first)
        self.columns = [*self.key_columns, *value_columns]

        self.sort = fields.text("sort").removeprefix("-")
        self.is_descending = fields.text("sort").startswith("-")
        self.pages = max(math.ceil(self.matching.height / PAGE), 1)
        self.page = min(max(fields.number("page", 1), 1), self.pages)
        self.offset = (self.page - 1) * PAGE

    def on_page(self) -> list[dict[str, Any]]:
        page = self.in_order(self.matching).slice(self.offset, PAGE)
        texts = {column.name: column.text for column in self.columns}
        return page.with_columns(**texts).collect().to_dicts()

    def in_order(self, cells: pl.DataFrame) -> pl.LazyFrame:
        """Numbers and dates are sorted by value, other text by its letters, and missing is last."""
        for column in self.columns:
            if column.name == self.sort:
                return cells.lazy().sort(
                    [column.number, column.text, "cell"],
                    descending=[self.is_descending, self.is_descending, False],
                    nulls_last=True,
                )
        return cells.lazy()

    @property
    def tickable_matches(self) -> list[int]:
        """The rows of a search that has more than a page, so that all can be ticked at once."""
        if self.search and PAGE < self.matching.height <= MOST_TICKED_AT_ONCE:
            return self.matching["cell"].to_list()
        return []


def _changed_first(cells: pl.DataFrame, changed: pl.DataFrame | None) -> pl.DataFrame:
    """Adds `change`, which marks the cells that a reopened finding's decision did not cover."""
    if changed is None:
        return cells.with_columns(change=pl.lit(None, pl.String))
    marked = cells.join(changed.select("cell", "change"), on="cell", how="left")
    return marked.sort("change", "cell", nulls_last=True)


def _key_columns(
    finding: Finding, keys: Sequence[str], first: pl.DataFrame, has_rows: bool
) -> list[RowColumn]:
    """A column for each key variable, if the cells' keys read "USUBJID=..., AESEQ=..."."""
    key = pl.col("key")
    pattern = "(?s)^" + ", ".join(f"{pl.escape_regex(name)}=(.*?)" for name in keys) + "$"
    if not keys or not first["key"].str.contains(pattern).all():
        title = "Row" if has_rows else "Item"
        if finding.kind == "log":
            title = "Message"
        row_number = key.str.strip_prefix("row ").cast(pl.Float64, strict=False)
        return [RowColumn("key0", title, key, row_number)]

    columns = []
    for place, name in enumerate(keys):
        text = key.str.extract(pattern, place + 1)
        if place == 0:
            text = text.fill_null(key)  # a key of another form is shown whole
        columns.append(RowColumn(f"key{place}", name, text, text.cast(pl.Float64, strict=False)))
    return columns


def _value_columns(
    finding: Finding, sides: Mapping[str, str], first: pl.DataFrame
) -> list[RowColumn]:
    columns = [RowColumn(side, name, pl.col(side), as_number(side)) for side, name in sides.items()]
    difference = as_number("compare") - as_number("base")
    if finding.kind == "values" and first.select(difference.count()).item():
        text = difference.round_sig_figs(6).cast(pl.String).str.strip_suffix(".0")
        columns.append(RowColumn("difference", "Difference", text, difference))
    return columns
