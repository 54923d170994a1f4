"""Where explained cells no longer differ: whose reading the two sides now share."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from clinic.datasets import Dataset
from clinic.qc.attributes import attribute_text
from clinic.qc.context import Context
from clinic.qc.findings import Finding
from clinic.qc.text import counted, key_text, text_frame
from clinic.records.decisions import AgreedCells, Cover
from clinic.review.attachments import start_of
from clinic.review.attribute_cells import AGAINST_THE_SPEC, variable_and_attribute
from clinic.review.cell_digests import value_digests
from clinic.review.decided_cells import DecidedCells

if TYPE_CHECKING:
    from clinic.qc.tables.table_comparison import TableComparison

READING_NOT_FOLLOWED = "reading_not_followed"


def count_agreed_cells(groups: list[DecidedCells], context: Context) -> dict[str, AgreedCells]:
    """For each explained group that has lost cells, by the group's name."""

    @cache
    def keyed_rows(dataset: Dataset, keys: tuple[str, ...]) -> pl.DataFrame:
        return key_text(dataset, keys, np.arange(dataset.rows)).to_frame().with_row_index("row")

    counts = {}
    for group in groups:
        cover, cells = group.cover, group.match.agreeing
        was_compared = cover.dataset in context.comparisons or cover.dataset in context.tables
        if cells is None or not (was_compared and group.decision.entry.chosen):
            continue
        if cover.dataset in context.tables:
            table = context.tables[cover.dataset]
            sides = [_printed_values(table, side, cover, cells["key"]) for side in (0, 1)]
        else:
            comparison = context.comparisons[cover.dataset]
            keys = tuple(comparison.keys)
            sides = [
                _values_now(dataset, keyed_rows(dataset, keys), cover, cells["key"])
                for dataset in (comparison.base, comparison.compare)
            ]
        counts[group.name] = _tally(group, cells, *map(_digested, sides))
    return counts


def check_reading(group: DecidedCells, agreed: AgreedCells | None) -> Finding | None:
    """A critical finding, if the cells that now agree contradict an approved explanation."""
    decision, cover = group.decision, group.cover
    cells = group.match.agreeing
    if cells is None or decision.state not in ("approved", "contradicted", "unchecked"):
        return None
    if agreed is None or agreed.gone != cells.height:
        decision.state, count = "unchecked", cells.height
        decision.why = (
            f"The decision on {cover.finding} was not in the ledger at the last run. "
            "Run the case again."
        )
    else:
        # A few new values are corrected data. If all are new, the rule itself has changed.
        nothing_is_left = group.is_root and not group.present and not agreed.chosen
        if agreed.other:
            count, value = agreed.other, "the interpretation that was not chosen"
        elif agreed.neither and nothing_is_left:
            count, value = agreed.neither, "a value that neither interpretation gives"
        else:
            return None
        decision.state = "contradicted"
        decision.why = (
            f"In {counted(count, 'cell')} of {cover.finding} the sides now agree on {value}. "
            "Correct the programs. If the data has changed, withdraw the explanation and write it "
            "again."
        )
    return Finding(
        id=f"{cover.finding}@{decision.entry.short}",  # longer than the id of a decided part
        dataset=cover.dataset,
        variable=cover.variable,
        kind="check",
        check=READING_NOT_FOLLOWED,
        grade="critical",
        rule="the data contradicts an approved explanation",
        count=count,
        summary=decision.why,
        decision=decision.entry.id,
    )


def _digested(values: pl.DataFrame) -> pl.DataFrame:
    if "digest_key" not in values.columns:
        values = values.with_columns(digest_key="key")
    return value_digests(values, "value")


def _printed_values(
    table: "TableComparison", side: int, cover: Cover, keys: pl.Series
) -> pl.DataFrame:
    """What one side's rendered table has at these keys."""
    from clinic.qc.tables.printed_texts import printed_now  # slow to import

    texts = printed_now(table, side, cover.variable, keys.to_list())
    return pl.DataFrame(list(texts.items()), {"key": pl.String, "value": pl.String}, orient="row")


def _values_now(
    dataset: Dataset, rows: pl.DataFrame, cover: Cover, keys: pl.Series
) -> pl.DataFrame:
    """What one side has at these keys, as the finding's cells would write it."""
    name, cells = cover.variable or "", keys.to_frame()
    exists = not name or name in dataset
    # A type conflict has one cell for the types, and another finding for the values that differ.
    is_about_rows = cover.kind == "type_conflict" and keys.to_list() != ["type"]
    if (cover.kind == "values" or is_about_rows) and name in dataset:
        rows = rows.join(cells, on="key", how="semi")
        values = text_frame(dataset, [name], rows["row"].to_numpy()).to_series()
        return rows.with_columns(value=values)
    if cover.kind == "unmatched_rows":
        has_row = pl.col("key").is_in(rows["key"].implode())
        presence = pl.when(has_row).then(pl.lit("present")).otherwise(pl.lit("absent"))
        return cells.with_columns(value=presence)
    if cover.kind in ("missing_variable", "missing_dataset"):
        return cells.with_columns(value=pl.lit("present" if exists else "absent"))
    if cover.kind == "type_conflict" and exists:
        return cells.with_columns(value=pl.lit(dataset.variable(name).type, pl.String))
    if cover.kind == "attribute":
        return _attributes_now(dataset, keys)
    # A finding on one side alone has no second reading.
    return cells.clear().with_columns(value="key")


def _attributes_now(dataset: Dataset, keys: pl.Series) -> pl.DataFrame:
    rows = []
    for key in keys.filter(~keys.str.ends_with(AGAINST_THE_SPEC)):
        variable, attribute = variable_and_attribute(key)
        if not variable:
            rows.append((key, attribute, dataset.label))
        elif variable in dataset:
            rows.append((key, attribute, attribute_text(dataset.variable(variable), attribute)))
    return pl.DataFrame(
        rows, dict.fromkeys(("key", "digest_key", "value"), pl.String), orient="row"
    )


def _tally(
    group: DecidedCells, cells: pl.DataFrame, base: pl.DataFrame, compare: pl.DataFrame
) -> AgreedCells:
    chosen, other = "base", "compare"
    if group.decision.entry.chosen == "compare":
        chosen, other = other, chosen

    def has(side: pl.DataFrame, reading: str) -> pl.Expr:
        # Each digest is taken with its key, but a short one could also fit another key's.
        values = side.select(pl.col("key") + start_of("value", reading)).to_series()
        return (pl.col("key") + start_of(reading, reading)).is_in(values.implode())

    # The compare side's value counts too: the base may have it in another type, or to a tolerance.
    on_chosen = has(base, chosen) | (has(compare, chosen) & ~has(base, other))
    on_other = ~on_chosen & (has(base, other) | has(compare, other))
    counts = cells.join(base, on="key", how="semi").select(
        chosen=on_chosen.sum(), other=on_other.sum(), neither=(~on_chosen & ~on_other).sum()
    )
    return AgreedCells(gone=cells.height, **counts.row(0, named=True))
