"""What a table's numbers are: counts, percentages, statistics, and the N over each column."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from clinic.qc.tables.pairing import column_label
from clinic.qc.tables.table_diff import column_names, row_names
from clinic.tables.cell_numbers import PrintedNumber, read_cell, split_column_n
from clinic.tables.printed import without_superscripts
from clinic.tables.rendered import LabelPath, RenderedTable

_STATISTICS = {
    "n": r"n",
    "mean": r"mean",
    "sd": r"sd|std|s\.d\.|std\.? dev\w*\.?|standard deviation|se|sem",
    "median": r"median",
    "q1": r"q1|p25|25th percentile|(?:lower|first|1st) quartile",
    "q3": r"q3|p75|75th percentile|(?:upper|third|3rd) quartile",
    "min": r"min\.?|minimum",
    "max": r"max\.?|maximum",
    "min max": r"range",
    "q1 q3": r"iqr|interquartile range",
}
_STATISTIC = re.compile(
    "|".join(rf"\b({pattern})(?!\w)" for pattern in _STATISTICS.values()), re.IGNORECASE
)
_NO_COUNT = re.compile(
    r"(?i)\b(mean|median|min|minimum|max|maximum|sd|se|range|q[13]|quartile|percentile|rate|ratio"
    r"|difference|estimate|p[- ]?value|ci|df)\b"
)
_N_ROW = re.compile(r"(?i)n|n\d|n \(.{0,12}\)|number of (subjects|participants|patients)")
_PERCENT_HEADING = re.compile(r"(?i)(?!.*\bn\b).*?\(?(%|\bpercent|\bpct)\)?")
_LARGEST_COUNT = 10**12
_TOTAL = re.compile(r"(?i)\b(total|overall|all (subjects|participants|patients))\b|^all$")


class BrokenCell(NamedTuple):
    """A cell that breaks a check."""

    key: str
    printed: str
    expected: str  # a clause with the other numbers that the check rests on


class Count(NamedTuple):
    value: int
    percent: PrintedNumber | None = None


def statistics_named(label: str) -> list[str]:
    """Such as median, min and max for `Median (Range)`. Empty if the label has other words."""
    label = without_superscripts(label)
    if re.sub(r"(?i)\bto\b|\[\w\]|[\W_]", "", _STATISTIC.sub("", label)):
        return []
    names = list(_STATISTICS)
    found = [names[(match.lastindex or 1) - 1] for match in _STATISTIC.finditer(label)]
    return " ".join(found).split()


def is_total(label: str) -> bool:
    return _TOTAL.search(label) is not None


def holds_for_most(holding: int, broken: int, least: int = 2, share: float = 0.75) -> bool:
    return holding >= least and holding >= share * (holding + broken)


class TableNumbers:
    def __init__(self, table: RenderedTable, prefix: str) -> None:
        self.table = table
        self.prefix = prefix  # says which of a file's tables this is
        self.rows = range(len(table.rows))
        self.labels = [without_superscripts(path[-1]) if path else "" for path in table.row_paths]
        self.headings = [without_superscripts(column_label(path)) for path in table.columns]
        self.ns: dict[int, int] = {}  # by column
        for column in table.value_columns:
            if stated := split_column_n(" ".join(table.columns[column]))[1]:
                self.ns[column] = stated[-1]

    def text(self, row: int, column: int) -> str:
        return without_superscripts(self.table.rows[row].cells[column])

    def breach(self, row: int, column: int, expected: str) -> BrokenCell:
        key = f"{self.prefix}{self._names[0][row]} | {self._names[1][column]}"
        printed = self.text(row, column)
        if column + 1 in self.percent_columns:
            printed += f" {self.text(row, column + 1)}"
        return BrokenCell(key, printed, expected)

    def heading_breach(self, column: int, expected: str) -> BrokenCell:
        key = f"{self.prefix}heading of {self._names[1][column]}"
        return BrokenCell(key, f"N={self.ns[column]}", expected)

    @cached_property
    def _names(self) -> tuple[list[str], list[str]]:
        return row_names(self.table), column_names(self.table)

    @cached_property
    def percent_columns(self) -> set[int]:
        """Those that hold the percentages of the counts on their left."""
        columns = set()
        for column in self.table.value_columns[1:]:
            leaf = column_label(self.table.columns[column][-1:])
            if not _PERCENT_HEADING.fullmatch(leaf) or "%" in self.headings[column - 1]:
                continue
            if all(len(read_cell(self.text(row, column)).numbers) < 2 for row in self.rows):
                columns.add(column)
        return columns

    @cached_property
    def counts(self) -> dict[int, dict[int, Count]]:
        """By column and then row."""
        count_rows = [row for row in self.rows if not self._is_statistic(row)]
        counts = {}
        for column in self.table.value_columns:
            if column not in self.percent_columns and not _NO_COUNT.search(self.headings[column]):
                cells = ((row, self._count(row, column)) for row in count_rows)
                counts[column] = {row: count for row, count in cells if count is not None}
        return counts

    def _is_statistic(self, row: int) -> bool:
        label = self.labels[row]
        has_percent_sign = any("%)" in text for text in self.table.rows[row].cells[1:])
        return bool(_NO_COUNT.search(label)) and "(%)" not in label and not has_percent_sign

    def _count(self, row: int, column: int) -> Count | None:
        numbers, template = read_cell(self.text(row, column))
        if template not in ("#", "#(#)") or numbers[0].bound or numbers[0].value < 0:
            return None
        if template == "#" and column + 1 in self.percent_columns:
            numbers += read_cell(self.text(row, column + 1)).numbers[:1]
        elif numbers[0].decimals or (template == "#" and "%" in self.text(row, column)):
            return None
        if numbers[0].value != int(numbers[0].value) or numbers[0].value > _LARGEST_COUNT:
            return None
        return Count(int(numbers[0].value), *numbers[1:])

    def is_n_row(self, row: int) -> bool:
        return "%" not in self.labels[row] and _N_ROW.fullmatch(self.labels[row]) is not None

    @cached_property
    def siblings(self) -> list[list[int]]:
        """The rows that stand directly in one group. A row of n starts a group anew."""
        groups: list[list[int]] = []
        open_groups: dict[LabelPath, list[int]] = {}
        for row, path in enumerate(self.table.row_paths):
            open_groups.pop(path, None)
            if path[:-1] not in open_groups or self.is_n_row(row):
                groups.append([])
                open_groups[path[:-1]] = groups[-1]
            open_groups[path[:-1]].append(row)
        return groups

    @cached_property
    def parents(self) -> dict[int, int]:
        """For each row that stands under a row with values, the nearest such row."""
        last_rows: dict[LabelPath, int] = {}
        parents = {}
        for row, path in enumerate(self.table.row_paths):
            above = [last_rows[path[:end]] for end in range(len(path)) if path[:end] in last_rows]
            if above:
                parents[row] = above[-1]
            if any(self.table.rows[row].cells[self.table.stub_columns :]):
                last_rows[path] = row
        return parents

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """For each row with values, the rows that stand directly under it."""
        children = defaultdict(list)
        for row, parent in self.parents.items():
            if self.table.row_paths[row][:-1] == self.table.row_paths[parent]:
                children[parent].append(row)
        return children

    @cached_property
    def totals(self) -> dict[int, list[int]]:
        """For each column of totals, the other columns that show the same kind of number."""
        by_leaf = defaultdict(list)
        for column in self.table.value_columns:
            path = self.table.columns[column] or ("",)
            is_leaf_an_arm = len(path) == 1 or split_column_n(path[-1])[1] or is_total(path[-1])
            by_leaf["" if is_leaf_an_arm else path[-1]].append(column)
        totals: dict[int, list[int]] = {}
        for columns in by_leaf.values():
            arms = [column for column in columns if not is_total(self.headings[column])]
            totals |= {column: arms for column in columns if column not in arms}
        return totals
