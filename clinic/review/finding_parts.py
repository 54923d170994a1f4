"""Gives findings their status. One whose cells are under different decisions is divided.

For example, ADSL.AGE differs for four subjects and a decision covers one of them. That gives
ADSL.AGE, open, with three cells, and ADSL.AGE@1a2b3c, with one. A `group` is the cells of one
finding that one decision covers. A group has a `lapse` if the decision is no longer in force.
"""

from dataclasses import dataclass, field
from typing import Final

import polars as pl
from msgspec.structs import replace

from clinic.qc.findings import Finding
from clinic.qc.summary import Example
from clinic.review.cell_digests import scope
from clinic.review.cell_matching import RunCells
from clinic.review.decided_cells import DecidedCells, by_finding

EXAMPLES = 3
STATUSES: Final = ("open", "proposed", "approved")


@dataclass
class DividedFindings:
    cells: pl.DataFrame
    findings: list[Finding] = field(default_factory=list)
    origins: dict[str, Finding] = field(default_factory=dict)  # by id, the whole finding
    decided: dict[str, DecidedCells] = field(default_factory=dict)  # by id
    positions: dict[str, pl.Series] = field(default_factory=dict)  # by id, of a part's cells

    def add(self, finding: Finding, origin: Finding, group: DecidedCells | None) -> None:
        self.findings.append(finding)
        self.origins[finding.id] = origin
        if group is None:
            return
        decision = group.decision
        self.decided[finding.id] = group
        finding.decision = decision.entry.id
        if not group.lapse and decision.state in ("proposed", "approved"):
            finding.status = decision.state
        if finding.status == "approved" and decision.entry.action == "explain":
            finding.grade = "explainable"
            finding.rule = f"explained by {decision.entry.by} (was {origin.grade})"


def divide_findings(cells: RunCells, groups: list[DecidedCells]) -> DividedFindings:
    """Copies of the run's findings, each with the status that its decision gives it."""
    touching = by_finding(groups)
    divided = DividedFindings(cells.run.cells)
    for origin in cells.run.result.findings:
        own_groups = touching.get(origin.id, [])
        separate = [group for group in own_groups if _is_own_part(group)]
        latest = own_groups[-1] if own_groups else None
        if not separate:  # it is open, and points to the latest decision that is not in force
            divided.add(replace(origin), origin, latest)
        elif separate[-1].match.findings[origin.id] == cells.sizes[origin.id]:  # all its cells
            divided.add(replace(origin), origin, separate[-1])
        else:
            own_cells = cells.in_scopes([scope(origin)]).filter(finding=origin.id)
            _add_parts(divided, origin, _parts(own_cells, own_groups))
    _wait_for_all_causes(divided)
    if divided.positions:
        _rename_cells(divided)
        _point_to_parts(divided)
    return divided


def _wait_for_all_causes(divided: DividedFindings) -> None:
    """A finding with several causes, as CHG has AVAL and BASE, closes only when all of them do."""
    lowest_status: dict[str, int] = {}  # by a whole finding's id, over all its parts
    for finding in divided.findings:
        origin_id = divided.origins[finding.id].id
        lowest_status[origin_id] = min(
            STATUSES.index(finding.status), lowest_status.get(origin_id, len(STATUSES))
        )
    for finding in divided.findings:
        group = divided.decided.get(finding.id)
        if group and not group.is_root and finding.follows_from and not finding.proved:
            causes = min(lowest_status.get(cause, 0) for cause in finding.follows_from)
            if causes < STATUSES.index(finding.status):
                origin = divided.origins[finding.id]
                finding.status = STATUSES[causes]
                finding.grade, finding.rule = origin.grade, origin.rule


def _is_own_part(group: DecidedCells) -> bool:
    """Whether the group's cells are shown apart from the finding's undecided cells.

    They are while the decision is in force. They also are when a decision on some rows has been
    reopened, so that it can be confirmed for those rows alone.
    """
    return group.lapse is None or (group.partial and group.is_reopened)


def _parts(
    cells: pl.DataFrame, groups: list[DecidedCells]
) -> list[tuple[DecidedCells | None, pl.DataFrame]]:
    """Splits one finding's cells by decision: the undecided first, then the latest decision's."""
    parts: list[tuple[DecidedCells | None, pl.DataFrame]] = []
    latest_lapsed = None
    for group in reversed(groups):
        in_group = cells["cell"].is_in(group.match.positions.implode())
        if _is_own_part(group) and in_group.any():
            parts.append((group, cells.filter(in_group)))
            cells = cells.filter(~in_group)
        elif group.lapse:
            latest_lapsed = latest_lapsed or group
    if cells.height:
        parts.insert(0, (latest_lapsed, cells))
    return parts


def _add_parts(
    divided: DividedFindings, origin: Finding, parts: list[tuple[DecidedCells | None, pl.DataFrame]]
) -> None:
    """The first part keeps the finding's id."""
    for rank, (group, cells) in enumerate(parts):
        first = cells.select("key", "base", "compare").head(EXAMPLES)
        finding = replace(
            origin,
            summary=f"{cells.height:,} of {origin.count:,}: {origin.summary}",
            count=cells.height,
            subjects=cells["subject"].drop_nulls().n_unique() or None,
            examples=[Example(**cell) for cell in first.iter_rows(named=True)],
        )
        if rank and group:
            finding.id = f"{origin.id}@{group.decision.entry.id[:6]}"
        divided.positions[finding.id] = cells["cell"]
        divided.add(finding, origin, group)


def _rename_cells(divided: DividedFindings) -> None:
    names = [pl.repeat(name, len(it), eager=True) for name, it in divided.positions.items()]
    column = divided.cells["finding"].clone()
    column.scatter(pl.concat(divided.positions.values()), pl.concat(names))
    divided.cells = divided.cells.with_columns(column)


def _point_to_parts(divided: DividedFindings) -> None:
    """A knock-on follows the part of its cause that is under the same decision."""
    part_under = {
        (divided.origins[finding.id].id, finding.decision): finding.id
        for finding in divided.findings
    }
    for finding in divided.findings:
        if finding.caused_by:
            cause = finding.caused_by
            finding.caused_by = part_under.get((cause, finding.decision), cause)
