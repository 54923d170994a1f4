"""Finds the cells that the ledger lists among the cells of a run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from clinic.records.runs import Run
from clinic.review.attachments import attached_cells, start_of
from clinic.review.cell_digests import BASE_AT_FAULT, scope, scoped_cells, with_digests
from clinic.review.ledger import Ledger

# Each reason names its findings, since it is also shown on the others of the same decision.
CHANGED = "A value of {} has changed since this was decided."
ROW_CHANGED = "Other values that {} depends on have changed since this was decided."
BLAMED = "A rule now shows that the base is wrong in {}. It did not when this was decided."
NOT_RECORDED = (
    "The version of clinic that recorded this decision did not record all the values that {} "
    "depends on, and they may have changed."
)


class CellList(NamedTuple):
    """The cells that one entry lists for one finding."""

    entry: str
    scope: int
    attachment: str
    key_template: tuple[str, str]  # see attribute_cells
    is_format_1: bool  # which did not record what a cell rests on
    is_knock_on: bool
    taken_by: tuple[str, ...] = ()  # the attachments of later entries that took some of them over
    has_same_files: bool = False  # the entry was made on the very bytes that the run compared


@dataclass
class CellMatch:
    """What has become of one `CellList` in a run."""

    recorded: int = 0  # how many cells it has
    present: int = 0  # how many of them are in the run, unchanged
    reasons: list[str] = field(default_factory=list)  # why they reopen the decision
    is_decided_twice: bool = False
    # The run's cells that it is about, changed or not: their positions, and a count by finding.
    positions: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt32))
    findings: dict[str, int] = field(default_factory=dict)
    agreeing: pl.DataFrame | None = None  # its cells at whose keys nothing differs now


class EarlierCells(NamedTuple):
    """A `CellList` that no longer applies, held against a run. The series are of positions."""

    at_its_keys: pl.Series
    unchanged: pl.Series
    gone: int  # how many of its cells are at keys where nothing differs now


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
        self._earlier: dict[CellList, EarlierCells] = {}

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

    def earlier_cells(
        self, ledger: Ledger, lists: Collection[CellList]
    ) -> Mapping[CellList, EarlierCells]:
        """Each list is taken alone. A cell is unchanged unless a value is known to have changed."""
        new = [cell_list for cell_list in lists if cell_list not in self._earlier]
        if not new:
            return self._earlier
        recorded, cells, alike = self._paired(ledger, new)
        unchanged = _by_group(alike.filter(pl.col("reason").ne_missing(ROW_CHANGED)))
        keys = recorded.select("scope", "key", "group").unique()
        at_keys = _by_group(cells.join(keys, on=["scope", "key"]))
        gone = Counter(recorded.join(cells, on=["scope", "key"], how="anti")["group"])
        nothing = cells.clear()
        for group, cell_list in enumerate(new):
            self._earlier[cell_list] = EarlierCells(
                at_its_keys=at_keys.get(group, nothing)["cell"],
                unchanged=unchanged.get(group, nothing)["cell"],
                gone=gone[group],
            )
        return self._earlier

    def _paired(
        self, ledger: Ledger, lists: Sequence[CellList]
    ) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """The listed cells, the run's cells, and the pairs of them that show the same values.

        A pair has a `reason` if it reopens the decision all the same.
        """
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
        return recorded, cells, alike.with_columns(reason=_reason_to_reopen(lists))

    def _match(self, ledger: Ledger, lists: Sequence[CellList]) -> list[CellMatch]:
        recorded, cells, alike = self._paired(ledger, lists)
        same = alike.filter(pl.col("reason").is_null())
        gone = recorded.join(same, on="record", how="anti")
        changed = cells.join(same, on="cell", how="anti")
        changed = changed.join(gone.select("scope", "key", "group").unique(), on=["scope", "key"])
        changed = _without_split_off(changed, same, lists)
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
        for group, reason in _reasons(changed, alike):
            matches[group].reasons.append(reason)
        decided_twice = recorded.filter(pl.struct("scope", "key", "start").is_duplicated())
        for group in decided_twice["group"].unique():
            matches[group].is_decided_twice = True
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


def _reason_to_reopen(lists: Sequence[CellList]) -> pl.Expr:
    """For a cell that shows the same values. It is null if the cell also rests on the same.

    Where format 1 did not record what a cell rests on, unchanged files are proof enough. Its
    decision on an attribute, which has a `key_template`, is bound to the two values. So is one on
    differing values, whoever a rule blames for them.
    """
    recorded, now = pl.col("rests_on"), pl.col("rests_on_now")
    of_format_1 = [group for group, cell_list in enumerate(lists) if cell_list.is_format_1]
    excused = [it for it in of_format_1 if lists[it].has_same_files or any(lists[it].key_template)]
    is_format_1 = pl.col("group").is_in(of_format_1)
    is_blamed = now.eq_missing(BASE_AT_FAULT)
    was_blamed = pl.lit(BASE_AT_FAULT).str.starts_with(recorded)

    needs_no_record = now.is_null() | pl.col("group").is_in(excused) | (is_format_1 & is_blamed)
    is_as_recorded = now.str.starts_with(recorded) | (was_blamed & now.is_null())
    is_same = pl.when(recorded.is_null()).then(needs_no_record).otherwise(is_as_recorded)
    reason = (
        pl.when(is_same)
        .then(None)
        .when(recorded.is_null() & is_format_1)
        .then(pl.lit(NOT_RECORDED))
        .when(recorded.is_null() & is_blamed)
        .then(pl.lit(BLAMED))
        .otherwise(pl.lit(ROW_CHANGED))
    )
    return reason.cast(pl.Enum([NOT_RECORDED, BLAMED, ROW_CHANGED, CHANGED]))


def _without_split_off(
    changed: pl.DataFrame, same: pl.DataFrame, lists: Sequence[CellList]
) -> pl.DataFrame:
    """Changed cells of a knock-on that now form a finding of their own do not reopen the rest.

    That finding is open, like any new one.
    """
    knock_ons = [group for group, cell_list in enumerate(lists) if cell_list.is_knock_on]
    kept = same.filter(pl.col("group").is_in(knock_ons)).select("group", "finding").unique()
    split_off = changed.join(kept, on="group", how="semi")
    split_off = split_off.join(kept, on=["group", "finding"], how="anti")
    return changed.join(split_off, on=["group", "cell"], how="anti")


def _reasons(changed: pl.DataFrame, alike: pl.DataFrame) -> list[tuple[int, str]]:
    """Each reason that a group's changed cells give, with the group."""
    reasons = changed.join(alike.select("cell", "group", "reason"), ["cell", "group"], "left")
    by_reason = reasons.group_by("group", pl.col("reason").fill_null(CHANGED))
    named = by_reason.agg(pl.col("finding").unique().sort()).sort("reason", descending=True)
    return [(group, reason.format(" and ".join(ids))) for group, reason, ids in named.iter_rows()]


def _by_group(cells: pl.DataFrame) -> Mapping[int, pl.DataFrame]:
    return {group: part for (group,), part in cells.partition_by("group", as_dict=True).items()}
