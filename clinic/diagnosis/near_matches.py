"""Unmatched rows that would match but for one key. They are paired and compared."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from clinic.cdisc import SUBJECT
from clinic.datasets.dataset import ColumnSource, Dataset, Positions, Rows, StoredColumn
from clinic.diagnosis.cause_links import is_root, mark_probable
from clinic.diagnosis.covariates import hashed, own
from clinic.diagnosis.dataset_pair import (
    BASE,
    COMPARE,
    ROLES,
    SIDES,
    DatasetPair,
    marked,
    part_of,
    row_column,
    rows_of,
)
from clinic.diagnosis.unmatched import shared_condition
from clinic.qc.comparing import compare_datasets
from clinic.qc.findings import Discrepancy, Finding, Kind
from clinic.qc.text import counted


@dataclass(eq=False)
class NearMatch:
    """Pairs of rows that differ in `key`. `unmatched` has each side's finding on its rows.

    While causes are traced, the key's values are a difference like any other variable's.
    """

    pair: DatasetPair
    key: str
    key_cells: pl.DataFrame
    unmatched: Sequence[Discrepancy]

    def __post_init__(self) -> None:
        self.differences = [self._difference(self.key, "values", self.key_cells)]
        self.differences += self._other_differences()

    def extent(self, variable: str, count: int, side: int = BASE) -> str:
        """The start of a summary."""
        if variable == self.key:
            name, other = self.pair.side_names[side], self.pair.side_names[1 - side]
            return (
                f"{counted(count, 'row')} only in {name} would match {other}'s, except for "
                f"{self.key}"
            )
        total = self.key_cells.height
        rows = (
            "the row that matches" if total == 1 else f"{count:,} of the {total:,} rows that match"
        )
        return f"{variable} differs in {rows} except for {self.key}"

    def finish(self, parts: Mapping[Discrepancy, list[Discrepancy]]) -> list[Discrepancy]:
        """Turns the key's `parts` back into the base's unmatched rows. Returns the other side's."""
        key_parts = parts[self.differences[0]]
        roots: list[Discrepancy] = []
        for difference in self.differences[1:]:
            roots += [part for part in parts[difference] if is_root(part)]
        in_most_rows = [root for root in roots if root.cells.height > self.key_cells.height / 2]
        sentence = f"This probably has the same cause as the difference in {self.key}"
        if any(root.finding.pattern != "missing_one_side" for root in in_most_rows):
            in_most_rows = roots
            sentence += ": the sides took these rows from different records"
        for root in in_most_rows:
            mark_probable(root, key_parts[0], sentence)
        return [self._as_unmatched_rows(part) for part in key_parts]

    def _as_unmatched_rows(self, part: Discrepancy) -> Discrepancy:
        """Changes `part` itself, since other findings may point to it."""
        paired = part.cells
        headline = self.extent(self.key, paired.height)
        halves = []
        for side, whole in enumerate(self.unmatched):
            is_paired = marked(self.pair.side(side).dataset, [rows_of(paired, side)])
            cells = whole.cells.filter(is_paired[rows_of(whole.cells, side)])
            summary = part.finding.summary.replace(
                headline, self.extent(self.key, cells.height, side)
            )
            pattern = part.finding.pattern
            halves.append(
                part_of(whole, cells, variable=self.key, pattern=pattern, summary=summary)
            )
        part.finding, part.cells, part.habit = halves[BASE].finding, halves[BASE].cells, None
        other_half = halves[COMPARE]
        other_half.cause, other_half.follows_from = part.cause, part.follows_from
        if not is_root(part):
            return other_half

        if condition := shared_condition(self.pair, BASE, rows_of(paired, BASE), self.key):
            part.finding.condition = condition.text
            part.finding.summary += f" {condition.coverage('matched row')}."
        differing = [rows_of(difference.cells, BASE) for difference in self.differences[1:]]
        if marked(self.pair.comparison.base, differing)[rows_of(paired, BASE)].any():
            sentence = "They are probably the same records, but other values differ too"
            mark_probable(other_half, part, sentence)
        else:
            other_half.follows_from = [part]
        return other_half

    def _other_differences(self) -> Iterator[Discrepancy]:
        comparison = self.pair.comparison
        rows = [rows_of(self.key_cells, side) for side in SIDES]
        options = structs.replace(
            comparison.options, keys=[], by_position=True, where=None, compare_names={}
        )
        base, compare = (
            _some_rows(comparison.base, rows[0]),
            _some_rows(comparison.compare, rows[1]),
        )
        compared = compare_datasets(comparison.name, base, compare, options)
        for variable, cells in compared.all_cells.items():
            if variable in comparison.keys or variable not in comparison.statuses:
                continue
            for side in SIDES:
                positions = pl.Series(row_column(side), rows[side][rows_of(cells, side)])
                cells = cells.with_columns(positions)
            kind: Kind = "values" if variable in compared.cells else "type_conflict"
            yield self._difference(variable, kind, cells)

    def _difference(self, variable: str, kind: Kind, cells: pl.DataFrame) -> Discrepancy:
        finding = Finding(
            dataset=self.pair.name, variable=variable, kind=kind, count=cells.height, summary=""
        )
        return Discrepancy(finding, cells)


@dataclass
class _SomeRows:
    """A column source for the rows at `positions` of another."""

    source: ColumnSource
    positions: Positions

    def read(self, columns: Sequence[int], rows: Rows) -> list[StoredColumn]:
        return self.source.read(columns, self.positions[rows])


def _some_rows(dataset: Dataset, rows: Positions) -> Dataset:
    return replace(dataset, source=_SomeRows(dataset.source, rows), rows=len(rows))


def take_near_matches(
    differences: Sequence[Discrepancy], pairs: Mapping[str, DatasetPair]
) -> tuple[list[NearMatch], list[Discrepancy]]:
    """The near matches, and the differences without their rows."""
    unmatched: dict[str, list[Discrepancy]] = {}
    for discrepancy in differences:
        if discrepancy.finding.kind == "unmatched_rows":
            unmatched.setdefault(discrepancy.finding.dataset, []).append(discrepancy)
    near_matches, rest = [], {}
    for name, both_sides in unmatched.items():
        pair = pairs[name]
        best = _best_near_match(pair, both_sides) if len(both_sides) == 2 else None
        if best is None:
            continue
        near_matches.append(best)
        for side, whole in enumerate(both_sides):
            is_paired = marked(pair.side(side).dataset, [rows_of(best.key_cells, side)])
            rest[whole] = part_of(whole, whole.cells.filter(~is_paired[rows_of(whole.cells, side)]))
    differences = [rest.get(discrepancy, discrepancy) for discrepancy in differences]
    return near_matches, [it for it in differences if it.cells.height]


def _best_near_match(pair: DatasetPair, unmatched: Sequence[Discrepancy]) -> NearMatch | None:
    """It leaves out the key without which the most rows pair."""
    keys = pair.comparison.keys
    if not keys:
        return None
    rows = [rows_of(unmatched[side].cells, side) for side in SIDES]

    def values_of(names: list[str]) -> list[pl.DataFrame]:
        covariates = [own(name) for name in dict.fromkeys(names)]
        return [pl.DataFrame(pair.side(side).values(covariates, rows[side])) for side in SIDES]

    frames = values_of(keys)
    best_key, best_cells = "", pl.DataFrame()
    for key, by_spelling in _keys_to_try(frames):
        cells = _paired(frames, rows, key, by_spelling)
        if cells.height > best_cells.height:
            best_key, best_cells = key, cells
        if best_cells.height == min(map(len, rows)):
            break
    if not best_key:
        return None

    # The order of a key that has ties, or is a wrong result, pairs the wrong records.
    choices = [NearMatch(pair, best_key, best_cells, unmatched)]
    if len(choices[0].differences) > 1 and pair.better_keys:
        cells = _paired(values_of([*keys, *pair.better_keys]), rows, best_key, by_spelling=False)
        if cells.height >= best_cells.height:
            choices.append(NearMatch(pair, best_key, cells, unmatched))
    return min(choices, key=lambda choice: sum(it.cells.height for it in choice.differences[1:]))


def _keys_to_try(frames: list[pl.DataFrame]) -> Iterator[tuple[str, bool]]:
    """Each key, and whether only its spelling may differ. Another subject's row is never near."""
    keys = frames[BASE].columns
    for key in reversed(keys):
        if key != SUBJECT and len(keys) > 1:
            yield key, False
    for key in reversed(keys):
        if all(frame[key].dtype == pl.String for frame in frames):
            yield key, True


def _paired(
    frames: list[pl.DataFrame], rows: list[Positions], key: str, by_spelling: bool
) -> pl.DataFrame:
    """Rows that share the other keys pair in the order of `key`, if each side has as many."""
    shared = []
    for frame in frames:
        columns = frame.drop(key).get_columns()
        if by_spelling:
            columns.append(_letters_and_digits(frame[key]))
        shared.append(hashed(columns))
    if not shared[BASE].is_in(shared[COMPARE].implode()).any():
        return pl.DataFrame()
    base, compare = (_numbered(side, rows[side], frames[side][key], shared[side]) for side in SIDES)
    paired = base.join(compare, on=["shared", "place", "size"]).sort("base_row")
    paired = paired.filter(hashed([paired["base"]]) != hashed([paired["compare"]]))
    return paired.select("base_row", "compare_row", "base", "compare")


def _letters_and_digits(text: pl.Series) -> pl.Series:
    """Without case, punctuation and leading zeros."""
    spellings = text.unique()
    bare = spellings.str.to_uppercase().str.replace_all(r"[^\pL\d]", "").str.strip_chars_start("0")
    return text.replace(spellings, bare)


def _numbered(side: int, rows: Positions, values: pl.Series, shared: pl.Series) -> pl.DataFrame:
    """With each row's place among those that share the other keys, and how many those are."""
    row, role = row_column(side), ROLES[side]
    frame = pl.DataFrame({row: rows.astype(np.uint32), role: values, "shared": shared})
    frame = frame.sort("shared", role, row).with_row_index("place")
    first = pl.col("place").first().over("shared")
    return frame.with_columns(place=pl.col("place") - first, size=pl.len().over("shared"))
