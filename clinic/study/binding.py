"""What each cell of a finding rests on, beyond the key and the two values that it shows.

A decision is bound to these values too. An unmatched row shows only "present" and "absent", so
without them an approval would still hold after every value in that row had changed.

The digests are stored in ledgers. A change to how they are made would reopen those decisions.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from clinic.cdisc import SUBJECT
from clinic.datasets.dataset import Dataset, Positions
from clinic.qc.attributes import attribute_text
from clinic.qc.comparison import Comparison
from clinic.qc.context import Context
from clinic.qc.findings import STORAGE_CHECKS, SUBMITTED_FILE, Discrepancy
from clinic.qc.text import as_text, text_frame
from clinic.review.attribute_cells import variable_and_attribute
from clinic.review.cell_digests import BASE_AT_FAULT, delimited, digests
from clinic.study.assessment import Assessment

SIDES = ("base", "compare")
ROWS_AT_ONCE = 100_000


def bound_cells(assessment: Assessment) -> pl.DataFrame:
    """The listing of all cells, with a digest in `rests_on`. It is null where a cell shows all."""
    binding = Binding(assessment.context)
    parts = [binding.rests_on(discrepancy) for discrepancy in assessment.discrepancies]
    rests_on = pl.concat([pl.Series(dtype=pl.String), *parts])
    return assessment.cells().with_columns(rests_on=rests_on)


class Binding:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._row_order = cache(_row_order)

    def rests_on(self, discrepancy: Discrepancy) -> pl.Series:
        finding, cells = discrepancy.finding, discrepancy.cells
        comparison = self.context.comparisons.get(finding.dataset)
        datasets = self._datasets(finding.dataset)
        keys = [] if comparison is None else comparison.keys
        has_rows = "base_row" in cells.columns or "compare_row" in cells.columns

        if finding.kind == "missing_dataset":
            whole = [self._columns(dataset, dataset.names, ()) for dataset in datasets.values()]
            return _same_for_all(cells, whole)
        if finding.check == SUBMITTED_FILE and "base" in datasets:
            # Its key has the hash of the submitted file. This adds the output that it differs from.
            names = _compared_names(datasets["base"], comparison)
            return _same_for_all(cells, [self._columns(datasets["base"], names, keys)])
        if finding.kind in ("missing_variable", "type_conflict") and not has_rows:
            name = finding.variable or ""
            having = [dataset for dataset in datasets.values() if name in dataset]
            return _same_for_all(cells, [self._columns(it, [name], keys) for it in having])
        if finding.kind == "attribute":
            in_spec = [self._in_spec(finding.dataset, key) for key in cells["key"]]
            return _joined({"spec": pl.Series(in_spec, dtype=pl.String)}, cells.height)
        is_on_storage = finding.kind == "check" and finding.check in STORAGE_CHECKS
        if is_on_storage and not has_rows:
            # A finding on several variables has their names as its keys.
            names = [finding.variable or key for key in cells["key"]]
            stored = [self._stored_against_spec(finding.dataset, name, keys) for name in names]
            return _joined({"stored": pl.Series(stored, dtype=pl.String)}, cells.height)
        if not has_rows:
            return _same_for_all(cells, [])

        # A difference in values shows both, and a broken rule says what was expected. That is
        # enough only where the key tells which record it is.
        shows_its_values = finding.kind == "values" or "expected" in cells.columns
        shows_its_values |= finding.kind == "revised" and "base" in cells.columns
        needs_row = pl.repeat(True, cells.height, eager=True)
        if shows_its_values and comparison is not None and keys:
            needs_row = _has_duplicate_key(cells, comparison)
        parts = {}
        if needs_row.any():
            for side, dataset in datasets.items():
                if f"{side}_row" in cells.columns:
                    rows = cells[f"{side}_row"].set(~needs_row, None)
                    parts[side] = _row_digests(dataset, _compared_names(dataset, comparison), rows)
        if "expected" in cells.columns:
            parts["expected"] = as_text(cells["expected"]).fill_null("")
        if finding.kind == "values" and finding.at_fault in ("base", "both"):
            # The check that the base breaks is folded into this finding, so it is decided here.
            if not parts:
                return pl.repeat(BASE_AT_FAULT, cells.height, eager=True)
            parts["fault"] = pl.repeat("base", cells.height, eager=True)
        if is_on_storage:
            storage = self._storage_in_spec(finding.dataset, finding.variable or "")
            parts["spec"] = pl.repeat(storage, cells.height, eager=True)
        return _joined(parts, cells.height)

    def _in_spec(self, dataset: str, key: str) -> str | None:
        """What the spec says of the attribute that a cell's key names."""
        name, attribute = variable_and_attribute(key)
        described = self.context.dataset_spec(dataset)
        if described is None or attribute == "value_labels":
            return None
        if not name:
            return described.label
        stated = described.variable(name)
        return attribute_text(stated, attribute) if stated else None

    def _storage_in_spec(self, dataset: str, name: str) -> str:
        described = self.context.dataset_spec(dataset)
        stated = described.variable(name) if described else None
        return f"{stated.type} {stated.length}" if stated else ""

    def _stored_against_spec(self, dataset: str, name: str, keys: Sequence[str]) -> str:
        """The spec's type and length for a variable, and each side's whole column."""
        having = [it for it in self._datasets(dataset).values() if name in it]
        columns = [self._columns(it, [name], keys) for it in having]
        return " ".join([self._storage_in_spec(dataset, name), *columns])

    def _datasets(self, name: str) -> dict[str, Dataset]:
        comparison = self.context.comparisons.get(name)
        if comparison is not None:
            return {"base": comparison.base, "compare": comparison.compare}
        works = zip(SIDES, (self.context.base, self.context.compare), strict=True)
        return {side: work.datasets[name] for side, work in works if name in work.datasets}

    def _columns(self, dataset: Dataset, names: Sequence[str], keys: Sequence[str]) -> str:
        """One digest of whole columns with their keys, whatever the order of keyed rows."""
        order = self._row_order(dataset, tuple(keys))
        if not keys and SUBJECT in dataset:
            keys = [SUBJECT]
        digest = hashlib.sha256()
        for name in [*keys, *sorted(names)]:
            column = text_frame(dataset, [name], order).to_series().to_frame("value")
            text = column.select(delimited("value").str.join("")).item()
            digest.update(f"{len(name)}:{name}{text}".encode())
        return digest.hexdigest()


def _row_order(dataset: Dataset, keys: tuple[str, ...]) -> Positions:
    rows = np.arange(dataset.rows)
    if not keys:
        return rows
    texts = text_frame(dataset, keys, rows)
    texts.columns = [f"key {place}" for place in range(len(keys))]
    return texts.select(pl.arg_sort_by(texts.columns, maintain_order=True)).to_series().to_numpy()


def _compared_names(dataset: Dataset, comparison: Comparison | None) -> list[str]:
    """A variable that the case drops, such as the time of the run, must not reopen a decision."""
    if comparison is None:
        return sorted(dataset.names)
    return sorted(name for name in dataset.names if name in comparison.statuses)


def _has_duplicate_key(cells: pl.DataFrame, comparison: Comparison) -> pl.Series:
    duplicates = comparison.pairs.duplicate_base, comparison.pairs.duplicate_compare
    is_duplicate = pl.repeat(False, cells.height, eager=True)
    for side, rows in zip(SIDES, duplicates, strict=True):
        if len(rows) and f"{side}_row" in cells.columns:
            column = cells[f"{side}_row"]
            is_duplicate |= column.is_in(pl.Series(rows).cast(column.dtype).implode()).fill_null(
                False
            )
    return is_duplicate


def _row_digests(dataset: Dataset, names: Sequence[str], rows: pl.Series) -> pl.Series:
    """A digest of each whole row, or null where `rows` is. A missing value adds nothing to it."""
    places = rows.is_not_null().arg_true()
    wanted = rows.gather(places).to_numpy()
    columns = [f"column {place}" for place in range(len(names))]
    values = [
        pl.when(pl.col(column).is_not_null()).then(f"{len(name)}:{name}" + delimited(column))
        for name, column in zip(names, columns, strict=True)
    ]
    batches = [pl.Series(dtype=pl.String)]
    for start in range(0, len(wanted), ROWS_AT_ONCE):
        texts = text_frame(dataset, names, wanted[start : start + ROWS_AT_ONCE])
        texts.columns = columns
        batches.append(digests(texts, pl.concat_str(values, ignore_nulls=True)))
    return _nothing(len(rows)).scatter(places, pl.concat(batches))


def _joined(parts: dict[str, pl.Series], count: int) -> pl.Series:
    """One digest for each cell that has any part."""
    if not parts:
        return _nothing(count)
    frame = pl.DataFrame(parts)
    has_none = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
    return digests(frame, pl.concat_str(map(delimited, parts))).set(has_none, None)


def _same_for_all(cells: pl.DataFrame, column_digests: Sequence[str]) -> pl.Series:
    if not column_digests:
        return _nothing(cells.height)
    digest = hashlib.sha256(" ".join(column_digests).encode()).hexdigest()[:32]
    return pl.repeat(digest, cells.height, dtype=pl.String, eager=True)


def _nothing(count: int) -> pl.Series:
    return pl.repeat(None, count, dtype=pl.String, eager=True)
