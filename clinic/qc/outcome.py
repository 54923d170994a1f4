"""What comparing two datasets found, and its summary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from clinic.datasets.dataset import Dataset
from clinic.datasets.values import sas_numbers
from clinic.qc.attributes import AttributeComparison
from clinic.qc.equality import DEFAULT_TOLERANCE
from clinic.qc.matching import Pairs
from clinic.qc.options import Options, as_tolerance
from clinic.qc.row_hashes import has_zone
from clinic.qc.summary import DatasetSummary, Example, RowCounts, Spread, Status, VariableSummary
from clinic.qc.text import cell_text, counted, key_text

# The bits of PROC COMPARE's return code. In SAS, value labels are a format.
SYSINFO = {
    "dataset label": 1,
    "informat": 4,
    "format": 8,
    "value_labels": 8,
    "length": 16,
    "label": 32,
    "row only in base": 64,
    "row only in compare": 128,
    "equal": 0,
    "only_base": 1024,
    "only_compare": 2048,
    "different": 4096,
    "type_conflict": 8192,
}


@dataclass(repr=False, eq=False)
class ComparisonOutcome:
    """The facts of a comparison. `Comparison` adds the ways to show them."""

    name: str
    base: Dataset
    compare: Dataset
    keys: list[str]  # empty when rows were paired by position
    options: Options
    pairs: Pairs
    statuses: dict[str, Status]
    cells: dict[str, pl.DataFrame]  # the differing cells of each variable that is "different"
    cells_across_types: dict[str, pl.DataFrame]  # and of each type conflict that has any, as text
    attributes: AttributeComparison
    excluded: list[str]  # sentences on what the user left out

    @property
    def equal(self) -> bool:
        """No row, variable, value or attribute differs, and no key is repeated."""
        duplicates = len(self.pairs.duplicate_base) + len(self.pairs.duplicate_compare)
        return self.sysinfo == 0 and duplicates == 0

    @property
    def sysinfo(self) -> int:
        """PROC COMPARE's return code."""
        conditions: set[str] = set(self.statuses.values())
        for difference in self.attributes.differing:
            conditions.add(difference.attribute if difference.variable else "dataset label")
        if len(self.pairs.only_base):
            conditions.add("row only in base")
        if len(self.pairs.only_compare):
            conditions.add("row only in compare")
        return sum({SYSINFO[condition] for condition in conditions})

    @property
    def all_cells(self) -> dict[str, pl.DataFrame]:
        """Every variable's differing cells, whether or not its types conflict."""
        return self.cells | self.cells_across_types

    @cached_property
    def summary(self) -> DatasetSummary:
        """The counts and notes, as they stand in the result."""
        matched = len(self.pairs.base)
        only_base, only_compare = len(self.pairs.only_base), len(self.pairs.only_compare)
        return DatasetSummary(
            name=self.name,
            label=self.base.label or self.compare.label,
            keys=self.keys,
            rows=RowCounts(matched + only_base, matched + only_compare, only_base, only_compare),
            variables=self._variable_summaries(),
            sysinfo=self.sysinfo,
            tolerance=self._tolerance_text(),
            excluded=self.excluded,
            notes=self._notes(),
        )

    def headline(self) -> list[str]:
        """The verdict and what qualifies it, a sentence to a line."""
        pairs = self.pairs
        verdict = "equal" if self.equal else "NOT EQUAL"
        lines = [
            f"{self.name}: {verdict}. {counted(len(pairs.base), 'row')} compared, "
            f"{len(pairs.only_base):,} only in base, {len(pairs.only_compare):,} only in compare; "
            f"{counted(self.summary.differing_cells, 'differing cell')}.",
            f"Tolerance: {self.summary.tolerance}.",
        ]
        if len(pairs.duplicate_base) or len(pairs.duplicate_compare):
            lines.append(
                f"Rows with duplicate keys: {len(pairs.duplicate_base):,} in base, "
                f"{len(pairs.duplicate_compare):,} in compare."
            )
        for difference in self.attributes.differing:
            if difference.variable is None:
                lines.append(difference.sentence())
        return lines + self.excluded + self.summary.notes

    def _variable_summaries(self) -> list[VariableSummary]:
        variables = {}
        for name, status in self.statuses.items():
            dataset = self.base if name in self.base else self.compare
            variable = VariableSummary(name=name, label=dataset.variable(name).label, status=status)
            if status in ("equal", "different"):
                variable.compared = len(self.pairs.base)
            variables[name] = variable
        for difference in self.attributes.differing:
            if difference.variable:
                variables[difference.variable].attributes.append(difference.attribute)
        for name, example in self._first_differences().items():
            variables[name].example = example
            variables[name].different = self.cells[name].height
            variables[name].spread = _spread(self.cells[name])
        for name, cells in self.cells_across_types.items():
            variables[name].different_across_types = cells.height
        return list(variables.values())

    def _first_differences(self) -> dict[str, Example]:
        if not self.cells:
            return {}
        # The keys of all variables' examples are read in one step.
        first_rows = np.array([cells["base_row"][0] for cells in self.cells.values()], np.uint32)
        keys = key_text(self.base, self.keys, first_rows)
        examples = {}
        for (name, cells), key in zip(self.cells.items(), keys, strict=True):
            first = cells.head(1)
            base, compare = cell_text(first, "base")[0], cell_text(first, "compare")[0]
            examples[name] = Example(key=key, base=base, compare=compare)
        return examples

    def _tolerance_text(self) -> str:
        overall = as_tolerance(self.options.tolerance)
        parts = [f"numbers {overall}, dates exact" if overall else DEFAULT_TOLERANCE]
        for name, tolerance in self.options.tolerances.items():
            parts.append(f"{name.upper()} {as_tolerance(tolerance)}")
        return "; ".join(parts)

    def _notes(self) -> list[str]:
        notes = []
        if len(self.pairs.base) == 0:
            notes.append("0 rows were compared.")
        if not self.keys:
            notes.append("Rows were paired by position.")
        if (self.pairs.compare[1:] < self.pairs.compare[:-1]).any():
            notes.append("The rows are in a different order.")
        in_base_order = [name for name in self.base.names if name in self.compare]
        in_compare_order = [name for name in self.compare.names if name in self.base]
        if in_base_order != in_compare_order:
            notes.append("The variables are in a different order.")
        for name, status in self.statuses.items():
            if status in ("equal", "different") and self._has_zone_on_one_side(name):
                notes.append(
                    f"{name} has a time zone on one side only, so its clock times were compared."
                )
        notes += self.attributes.notes
        notes += [f"Base: {note}" for note in self.base.notes]
        notes += [f"Compare: {note}" for note in self.compare.notes]
        return notes

    def _has_zone_on_one_side(self, name: str) -> bool:
        if self.base.variable(name).is_utc or self.compare.variable(name).is_utc:
            return False
        return has_zone(self.base, name) != has_zone(self.compare, name)


def _spread(cells: pl.DataFrame) -> Spread | None:
    base, compare = cells["base"], cells["compare"]
    are_numbers = base.dtype.is_numeric() and compare.dtype.is_numeric()
    are_dates = base.dtype == compare.dtype == pl.Date
    if not are_numbers and not are_dates:
        return None
    gaps = (sas_numbers(compare).cast(pl.Float64) - sas_numbers(base).cast(pl.Float64)).to_numpy()
    return Spread.of(gaps)
