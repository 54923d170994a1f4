"""What is new, changed and fixed since the last run."""

import polars as pl
from msgspec.structs import replace

from clinic.qc.findings import Evidence, Finding
from clinic.records.runs import Run
from clinic.review.cell_digests import scope, scoped_cells


def mark_changes(run: Run, previous: Run | None) -> None:
    """Sets each finding's `change` and the result's `fixed`. A first run has neither."""
    if previous is None:
        return
    result, earlier = run.result, previous.result
    cells, earlier_cells = _hashed_cells(run), _hashed_cells(previous)
    contents = _contents(cells)
    earlier_contents = set(_contents(earlier_cells).values())
    earlier_ids = {(finding.id, _topic(finding)) for finding in earlier.findings}
    not_compared_before = {*earlier.left_out, *earlier.failed_datasets}
    at_earlier_rows = _sharing_a_row(cells, earlier_cells)

    moved = set()  # findings that kept their id, but are now on other rows
    for finding in result.findings:
        if finding.dataset in not_compared_before:
            continue
        if contents[finding.id] in earlier_contents:
            finding.change = "unchanged"
        elif finding.id in at_earlier_rows:
            finding.change = "changed"
        elif (finding.id, _topic(finding)) in earlier_ids:
            finding.change = "changed"
            moved.add((finding.id, _topic(finding)))
        else:
            finding.change = "new"

    # Nothing is known to be fixed in a dataset that one of the runs did not compare.
    compared = {dataset.name for dataset in result.datasets}
    compared -= set(result.failed_datasets)
    result.newly_compared = sorted(compared & not_compared_before)
    compared -= not_compared_before
    blamed = {(it.dataset, it.variable) for it in result.findings if _blames_anew(it)}
    still_differing = _sharing_a_row(earlier_cells, cells)
    for finding in earlier.findings:
        remains = finding.id in still_differing or (finding.id, _topic(finding)) in moved
        # A check that one side fails is folded into the finding on that variable's values.
        remains |= finding.kind == "check" and (finding.dataset, finding.variable) in blamed
        if finding.dataset in compared and not remains:
            result.fixed.append(replace(finding, change=None, examples=[], evidence=Evidence()))


def _blames_anew(finding: Finding) -> bool:
    return finding.kind == "values" and bool(finding.at_fault) and finding.change != "unchanged"


def _topic(finding: Finding) -> int:
    """Like its scope, but a check that another side fails now has changed, and is not fixed."""
    return scope(replace(finding, side=None) if finding.kind == "check" else finding)


def _hashed_cells(run: Run) -> pl.DataFrame:
    topics = {finding.id: _topic(finding) for finding in run.result.findings}
    topic = pl.col("finding").replace_strict(topics, return_dtype=pl.Int64)
    return scoped_cells(run, run.result.findings).select(
        "finding",
        row=pl.struct(topic, "key").hash(),
        content=pl.struct("scope", "key", "base", "compare", "rests_on").hash(),
    )


def _contents(cells: pl.DataFrame) -> dict[str, tuple[int, int]]:
    """A fingerprint of each finding's cells that their order does not change."""
    sums = cells.group_by("finding").agg(pl.len(), pl.col("content").sum())
    return {finding: (count, total) for finding, count, total in sums.iter_rows()}


def _sharing_a_row(cells: pl.DataFrame, others: pl.DataFrame) -> set[str]:
    return set(cells.join(others, on="row", how="semi")["finding"].unique())
