"""A QC dataset, laid out as the table that it is compared with.

A wide dataset has a variable for each of the table's columns. A long one has a variable that names
the column, such as TRTA, and beside it the numbers of one cell.
"""

import re
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from clinic.datasets import Dataset
from clinic.errors import ClinicError, did_you_mean
from clinic.qc.options import Options
from clinic.qc.tables.pairing import column_label, simplified
from clinic.qc.text import text_frame
from clinic.tables.cell_numbers import are_mostly_values, read_cell, split_column_n
from clinic.tables.printed import SPACE_WIDTH, collapsed
from clinic.tables.rendered import BodyRow, LabelPath, RenderedTable, TableFile

MAX_CELLS = 10_000_000
_FOR_LAYOUT = re.compile(r"_?(\w*ORD(ER)?|SORT\w*|INDENT|LEVEL|PAGE|ROW|SEQ|BREAK)_?(NUM|NO)?\d*_?")
_POPULATION_N = re.compile(r"BIG_?N|POP_?N|N_?POP|DENOM(INATOR)?")
_UNNAMED = re.compile(r"(col|column|c|trt|treatment|arm|var|v|x)?\d+|value|result")


def as_table_file(dataset: Dataset, printed: RenderedTable | None, options: Options) -> TableFile:
    """`printed` is the other side's table. There is none if that side is a dataset too."""
    if dataset.rows * len(dataset.names) > MAX_CELLS:
        raise ClinicError(
            f"{dataset.path}: more than {MAX_CELLS:,} cells are too many for a table."
        )
    layout = DatasetLayout(dataset, options)
    table = layout.beside(printed) if printed else layout.wide(None)
    file = TableFile(dataset.path or Path(dataset.name), dataset.format or "", [table])
    file.is_dataset, file.notes = True, layout.notes
    return file


class DatasetLayout:
    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.dataset = dataset
        self.keys = [key.upper() for key in options.keys]
        for name in (*self.keys, *options.variables):
            if name not in dataset:
                hint = did_you_mean(name, dataset.names)
                raise ClinicError(f"{dataset.path}: has no variable {name}.{hint}")
        dropped = {name.upper() for name in options.drop}
        wanted = [*self.keys, *map(str.upper, options.variables)] if options.variables else []
        names = [name for name in dict.fromkeys(wanted or dataset.names) if name not in dropped]
        frame = text_frame(dataset, names, np.arange(dataset.rows)).fill_null("")
        self.texts = dict(zip(names, (column.to_list() for column in frame), strict=True))
        self.notes: list[str] = []
        if left_out := [name for name in dataset.names if name not in names]:
            self.notes.append(f"Variables left out on request: {', '.join(left_out)}.")

    def beside(self, printed: RenderedTable) -> RenderedTable:
        for_layout = [name for name in self.texts if self._is_for_layout(name, printed)]
        if for_layout:
            self.notes.append(
                "These variables were used only to order the dataset's rows: "
                f"{', '.join(for_layout)}."
            )
        for name in for_layout:
            del self.texts[name]
        arms = {
            simplified(column_label(path[:depth]))
            for path in printed.columns
            for depth in (1, 2, 3)
        }
        for name, texts in self.texts.items():
            values = {simplified(split_column_n(text)[0]) for text in texts}
            if 2 * len(values & arms - {""}) > len(values) and not self._is_numeric(name):
                return self._long(name, printed)
        return self.wide(printed)

    def _is_numeric(self, name: str) -> bool:
        return self.dataset.variable(name).type in ("integer", "float")

    def _is_for_layout(self, name: str, printed: RenderedTable) -> bool:
        is_code = name.endswith("N") and name[:-1] in self.texts
        is_printed = simplified(name) in (simplified(column_label(it)) for it in printed.columns)
        return (
            self._is_numeric(name)
            and not is_printed
            and (is_code or bool(_FOR_LAYOUT.fullmatch(name)))
        )

    def _label_variables(self, names: list[str]) -> list[str]:
        """The keys, or else the variables up to the first that holds results."""
        if self.keys:
            return [key for key in self.keys if key in names]
        labels = names[:1]
        for name in names[1:-1]:
            texts = [collapsed(text) for text in self.texts[name] if text.strip()]
            if self._is_numeric(name) or not texts or are_mostly_values(texts):
                break
            labels.append(name)
        return labels

    def wide(self, printed: RenderedTable | None) -> RenderedTable:
        labels = self._label_variables(list(self.texts))
        if printed and not self.keys and len(self.texts) == len(printed.columns):
            labels = list(self.texts)[: printed.stub_columns]
        values = [name for name in self.texts if name not in labels]
        headings = [self._heading(name, printed) for name in values]
        sizes = [1] * len(values)
        if printed and (spread := _spread(printed, list(printed.value_columns), len(values))):
            sizes, headings = spread, [()] * len(spread)
        if printed and not all(headings):
            self.notes.append("The dataset does not name the columns, so they are paired in order.")
        rows = []
        for row in range(self.dataset.rows):
            cells = _grouped([self.texts[name][row] for name in values], sizes)
            rows.append(_row([self.texts[name][row] for name in labels], cells))
        stubs: list[LabelPath] = [(name,) for name in labels]
        return RenderedTable(stubs + headings, len(labels), [row for row in rows if any(row.cells)])

    def _heading(self, name: str, printed: RenderedTable | None) -> LabelPath:
        if printed is None:
            return (name,)
        label = collapsed(self.dataset.variable(name).label or name)
        known = [simplified(column_label(path)) for path in printed.columns]
        if simplified(name) in known and simplified(split_column_n(label)[0]) not in known:
            return (name,)
        return () if _UNNAMED.fullmatch(simplified(label)) else (label,)

    def _long(self, across: str, printed: RenderedTable) -> RenderedTable:
        """Rows with the same labels and column give the numbers of one cell, in their order."""
        names = [name for name in self.texts if name != across]
        ns = [name for name in names if _POPULATION_N.fullmatch(name)]
        labels = self._label_variables(names)
        values = [name for name in names if name not in labels and name not in ns]
        by_labels: dict[tuple[str, ...], dict[str, list[str]]] = {}
        arms: dict[str, dict[str, None]] = {}  # each with the N that its rows give
        for row, arm in enumerate(self.texts[across]):
            own = by_labels.setdefault(tuple(self.texts[name][row] for name in labels), {})
            own.setdefault(arm, []).extend(self.texts[name][row] for name in values)
            arms.setdefault(arm, {}).update({f"(N={self.texts[name][row]})": None for name in ns})

        columns: list[LabelPath] = [(name,) for name in labels]
        sizes = {}
        for arm, arm_ns in arms.items():
            most = max(len(cells.get(arm, ())) for cells in by_labels.values())
            leaves, sizes[arm] = _columns_under(arm, printed, most)
            columns += [(collapsed(" ".join([arm, *arm_ns])), *leaf) for leaf in leaves]
        rows = []
        for label_texts, cells in by_labels.items():
            texts = [text for arm in arms for text in _grouped(cells.get(arm, []), sizes[arm])]
            rows.append(_row(list(label_texts), texts))
        return RenderedTable(columns, len(labels), rows)


def _columns_under(
    arm: str, printed: RenderedTable, count: int
) -> tuple[list[LabelPath], list[int]]:
    """The printed headings below an arm's, and how many of its `count` numbers each takes."""
    name = simplified(split_column_n(arm)[0])
    under = [
        it
        for it in printed.value_columns
        if simplified(column_label(printed.columns[it][:1])) == name
    ]
    sizes = [1] * count if len(under) == count else _spread(printed, under, count)
    if not sizes:
        return [()], [count]
    return [printed.columns[column][1:] for column in under], sizes


def _spread(printed: RenderedTable, columns: list[int], count: int) -> list[int] | None:
    """How many numbers each column's cells have, if that takes up `count` variables."""
    sizes = []
    for column in columns:
        counts = Counter(len(read_cell(row.cells[column]).numbers) for row in printed.rows)
        sizes.append(max(counts, default=0) or 1)
    return sizes if sum(sizes) == count != len(columns) else None


def _grouped(texts: list[str], sizes: list[int]) -> list[str]:
    groups = (texts[start:end] for start, end in pairwise([0, *accumulate(sizes)]))
    return [", ".join(filter(None, map(collapsed, group))) for group in groups]


def _row(labels: list[str], cells: list[str]) -> BodyRow:
    indents = [SPACE_WIDTH * (len(label) - len(label.lstrip())) for label in labels]
    return BodyRow([*map(collapsed, labels), *cells], indents)
