"""The counts and metadata of one dataset's comparison, as they stand in the result."""

from datetime import datetime
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Status = Literal["equal", "different", "only_base", "only_compare", "type_conflict"]
LARGEST_GAP = 1e150  # the square of a larger one would overflow


class RowCounts(Struct):
    base: int
    compare: int
    only_base: int
    only_compare: int

    @property
    def matched(self) -> int:
        return self.base - self.only_base

    @property
    def unmatched(self) -> int:
        return self.only_base + self.only_compare


class Example(Struct, kw_only=True):
    """One cell, as text. None is a missing value."""

    key: str
    base: str | None
    compare: str | None


class Spread(Struct):
    """Of compare minus base, over the cells that differ and have a number on both sides."""

    mean: float
    min: float
    max: float
    sd: float

    @classmethod
    def of(cls, gaps: NDArray[np.float64]) -> "Spread | None":
        gaps = gaps[np.abs(gaps) < LARGEST_GAP]  # this leaves out missing values too
        if len(gaps) == 0:
            return None
        return cls(float(gaps.mean()), float(gaps.min()), float(gaps.max()), float(gaps.std()))

    def __str__(self) -> str:
        """Gaps that print alike are one amount. Their SD is only floating-point noise."""
        low, high = f"{self.min:g}", f"{self.max:g}"
        return low if low == high else f"mean {self.mean:g}, {low} to {high}, SD {self.sd:g}"


class VariableSummary(Struct, kw_only=True):
    name: str
    label: str | None = None
    status: Status
    compared: int = 0
    different: int = 0
    different_across_types: int = 0  # of a type conflict: the cells that differ as one type too
    attributes: list[str] = []  # those that differ
    example: Example | None = None
    spread: Spread | None = None

    @property
    def agrees(self) -> bool:
        """Both sides have it, with the same type, values and attributes."""
        return self.status == "equal" and not self.attributes

    @property
    def differing_cells(self) -> int:
        return self.different + self.different_across_types

    @property
    def agreeing(self) -> float | None:
        """The share of compared cells that are equal."""
        return 1 - self.different / self.compared if self.compared else None


class FileRecord(Struct, kw_only=True):
    path: str
    sha256: str | None = None  # taken only when the result is kept
    created: datetime | None = None  # as recorded inside the file


class ViewCell(Struct, kw_only=True, omit_defaults=True):
    text: str  # the base's, or that of the only side that has the cell
    compare: str | None = None  # where the mark is `different` or `format`
    mark: Literal["different", "format", "only_base", "only_compare"] | None = None


class ViewRow(Struct, kw_only=True, omit_defaults=True):
    cells: list[ViewCell]  # the label, then one for each column
    depth: int = 0  # how many groups it stands in
    skipped: int = 0  # rows just above it that are not shown


class TableView(Struct, kw_only=True):
    """Two sides' rendered tables as one, ready to show."""

    titles: list[ViewCell]
    columns: list[ViewCell]
    rows: list[ViewRow]
    rows_after: int = 0  # that are not shown
    footnotes: list[ViewCell]


class DatasetSummary(Struct, kw_only=True):
    name: str
    label: str | None = None
    keys: list[str]  # empty when rows were paired by position
    rows: RowCounts
    variables: list[VariableSummary]
    sysinfo: int = 0
    tolerance: str = ""
    excluded: list[str] = []  # what the user filtered or dropped; shown beside the verdict
    notes: list[str] = []  # what differs without failing, and what the readers interpreted
    base: FileRecord | None = None
    compare: FileRecord | None = None
    is_table: bool = False  # a rendered table, whose `variables` are its columns
    tables: list[TableView] = []  # those that differ

    @property
    def differing_cells(self) -> int:
        return sum(variable.differing_cells for variable in self.variables)
