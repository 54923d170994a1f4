"""Finds the cells that the ledger lists among the cells of a run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from clinic.records.decisions import State
from clinic.records.runs import Run
from clinic.review.attachments import attached_cells, start_of
from clinic.review.cell_digests import BASE_AT_FAULT, scope, scoped_cells, with_digests
from clinic.review.ledger import Ledger

CHANGED = "A cell is new or has changed since this was decided."
ROW_CHANGED = "Other values that this decision depends on have changed since it was decided."
NOT_RECORDED = (
    "The version of clinic that recorded this decision did not record all the values that it "
    "depends on, and they may have changed."
)
CONFLICT = "Another decision on the same cells was made by someone who had not seen this one."


class CellList(NamedTuple):
    """The cells that one entry lists for one finding."""

    entry: str
    scope: int
    attachment: str
    key_template: tuple[str, str]  # see attribute_cells
    is_format_1: bool  # which did not record what a cell rests on
    taken_by: tuple[str, ...]  # the attachments of later entries that took some of them over
    has_same_files: bool  # the entry was made on the very bytes that the run compared


@dataclass
class CellMatch:
    """What has become of one `CellList` in a run."""

    recorded: int = 0  # how many cells it has
    present: int = 0  # how many of them are in the run, unchanged
    lapse: tuple[State, str] | None = None
    # The run's cells that it is about, changed or not: their positions, and a count by finding.
    positions: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt32))
    findings: dict[str, int] = field(default_factory=dict)
    agreeing: pl.DataFrame | None = None  # its cells at whose keys nothing differs now


class RunCells:
    """A run's cells by scope. It remembers its work, so a new decision costs only its own cells."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.sizes = Counter({finding.id: 1 for finding in run.result.findings})
        for finding_id, count in run.cells.group_by("finding").len().iter_rows():
            self.sizes[finding_id] = count
        self._all_cells: pl.DataFrame | None = None
        self._digested: dict[int, pl.DataFrame] = {}
        self._matches: dict[tuple[CellList, ...], list[CellMatch]] = {}

    def in_scopes(self, scopes: Collection[int]) -> pl.DataFrame:
        """Their cells, with digests; see `scoped_cells`."""
        if self._all_cells is None:
            self._all_cells = scoped_cells(self.run, self.run.result.findings)
        new = [it for it in scopes if it not in self._digested]
        if new:
            cells = with_digests(self._all_cells.filter(pl.col("scope").is_in(new)))
            parts = cells.partition_by("scope", as_dict=True)
            self._digested |= {it: parts.get((it,), cells.clear()) for it in new}
        return pl.concat([self._digested[it] for it in scopes])

    def match(self, ledger: Ledger, lists: Sequence[CellList]) -> dict[CellList, CellMatch]:
        """A list's fate depends on the other lists in its scope, so a scope is matched whole."""
        by_scope = defaultdict(list)
        for cell_list in lists:
            by_scope[cell_list.scope].append(cell_list)
        scopes = [tuple(own) for own in by_scope.values()]

        earlier = self._matches
        known = {own: earlier[own] for own in scopes if own in earlier}
        new = [cell_list for own in scopes if own not in known for cell_list in own]
        matches = dict(zip(new, self._match(ledger, new), strict=True)) if new else {}
        for own, own_matches in known.items():
            matches |= zip(own, own_matches, strict=True)
        self._matches = {own: [matches[cell_list] for cell_list in own] for own in scopes}
        return matches

    def _match(self, ledger: Ledger, lists: Sequence[CellList]) -> list[CellMatch]:
        recorded = listed_cells(ledger, lists).with_row_index("record")
        recorded = recorded.with_columns(start=start_of("digest", "digest"))
        in_run = {scope(finding) for finding in self.run.result.findings}
        scopes = {cell_list.scope for cell_list in lists}
        cells = self.in_scopes(scopes & in_run or scopes).select(
            "cell",
            "finding",
            "scope",
            "key",
            start=start_of("digest", "digest"),
            digest_now="digest",
            rests_on_now="rests_on",
        )

        alike = cells.join(recorded, on=["scope", "key", "start"])
        alike = alike.filter(pl.col("digest_now").str.starts_with(pl.col("digest")))
        same = alike.filter(_rests_on_the_same(lists))
        gone = recorded.join(same, on="record", how="anti")
        changed = cells.join(same, on="cell", how="anti")
        changed = changed.join(gone.select("scope", "key", "group").unique(), on=["scope", "key"])
        links = pl.concat(part.select("cell", "finding", "group") for part in (same, changed))

        matches = [CellMatch() for _ in lists]
        for group, part in _by_group(recorded).items():
            matches[group].recorded = part.height
        for group, count in same.group_by("group").len().iter_rows():
            matches[group].present = count
        for group, part in _by_group(links).items():
            matches[group].positions = part["cell"]
        for group, finding_id, count in links.group_by("group", "finding").len().iter_rows():
            matches[group].findings[finding_id] = count
        for group, part in _by_group(gone.join(cells, on=["scope", "key"], how="anti")).items():
            matches[group].agreeing = part
        _note_lapses(matches, recorded, changed, alike.join(same, on="record", how="anti"))
        return matches


def listed_cells(ledger: Ledger, lists: Sequence[CellList]) -> pl.DataFrame:
    """The columns of `ATTACHMENT`, the `scope`, and as `group` the position in `lists`."""
    cells = attached_cells([ledger.attachment(cell_list.attachment) for cell_list in lists])
    if any(any(cell_list.key_template) for cell_list in lists):
        templates = pl.DataFrame([it.key_template for it in lists], orient="row")[cells["group"]]
        before, after = templates.get_columns()
        cells = cells.with_columns(key=before + cells["key"] + after)
    takers = [(group, name) for group, it in enumerate(lists) for name in it.taken_by]
    if takers:
        taken = attached_cells([ledger.attachment(name) for _, name in takers])
        losers = pl.Series("group", [group for group, _ in takers], pl.UInt32)
        taken = taken.with_columns(losers.gather(taken["group"]))
        cells = cells.join(taken, on=["group", "key"], how="anti")
    scopes = pl.Series("scope", [cell_list.scope for cell_list in lists], pl.Int64)
    return cells.with_columns(scopes.gather(cells["group"]))


def _rests_on_the_same(lists: Sequence[CellList]) -> pl.Expr:
    """Where an entry did not record what a cell rests on, unchanged files are proof enough.

    A decision of format 1 on an attribute, which has a `key_template`, is bound to its two values.
    So is one on differing values, whoever a rule blames for them.
    """
    recorded, now = pl.col("rests_on"), pl.col("rests_on_now")
    excused = [
        group
        for group, cell_list in enumerate(lists)
        if cell_list.is_format_1 and (cell_list.has_same_files or any(cell_list.key_template))
    ]
    of_format_1 = [group for group, cell_list in enumerate(lists) if cell_list.is_format_1]
    only_blames = pl.col("group").is_in(of_format_1) & (now == BASE_AT_FAULT)
    needs_no_record = now.is_null() | pl.col("group").is_in(excused) | only_blames
    return (
        pl.when(recorded.is_null()).then(needs_no_record).otherwise(now.str.starts_with(recorded))
    )


def _note_lapses(
    matches: list[CellMatch], recorded: pl.DataFrame, changed: pl.DataFrame, moved: pl.DataFrame
) -> None:
    """`moved` has the cells that look the same and rest on other values."""
    for group in changed["group"].unique():
        matches[group].lapse = "reopened", CHANGED
    for group, was_recorded in moved.group_by("group").agg(pl.count("rests_on")).iter_rows():
        matches[group].lapse = "reopened", ROW_CHANGED if was_recorded else NOT_RECORDED
    decided_twice = recorded.filter(pl.struct("scope", "key", "start").is_duplicated())
    for group in decided_twice["group"].unique():
        matches[group].lapse = "conflict", CONFLICT


def _by_group(cells: pl.DataFrame) -> Mapping[int, pl.DataFrame]:
    return {group: part for (group,), part in cells.partition_by("group", as_dict=True).items()}
