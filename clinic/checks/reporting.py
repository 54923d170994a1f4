"""Turns the two sides' breaches in one dataset into findings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from clinic.checks.adam_structure import code_of
from clinic.checks.checked import Breach, Checked
from clinic.qc.blinding import ArmTest
from clinic.qc.findings import (
    BOTH,
    COMMONEST_VALUES,
    STORAGE_CHECKS,
    Discrepancy,
    Evidence,
    Fault,
    Finding,
    Table,
)
from clinic.qc.text import as_text, counted
from clinic.rules.rules_file import FILE_NAME, RECORDS

COMMONEST = 5
EITHER_IS_WRONG = "Either both sides are wrong, or the rule is wrong."


@dataclass
class CheckedSide:
    """One side's dataset, with what it breaks."""

    role: Fault  # "base" or "compare"
    implementer: str
    data: Checked
    breaches: list[Breach]
    arm_test: Callable[[str], ArmTest] | None = None  # of a dataset; None if the study is unblinded

    def may_show(self, breach: Breach) -> bool:
        """Whether a breach's values, and those that it was held to, may stand beside a count."""
        if self.arm_test is None:
            return True
        own_test = self.arm_test(self.data.name)
        held_to = [values for values in (breach.beside, breach.expected) if values is not None]
        names = [breach.variable or "", *(values.name for values in held_to)]
        return not (
            any(map(own_test.reveals_arm, names))
            or any(self.arm_test(dataset).reveals_arm(name) for dataset, name in breach.reads)
            or any(map(own_test.values_reveal_arm, held_to))
        )


def discrepancies(sides: Sequence[CheckedSide]) -> list[Discrepancy]:
    """What both sides break alike is one finding."""
    shared = list(_take_shared(*sides)) if len(sides) == 2 else []
    alone = []
    for side in sides:
        for breach in side.breaches:
            if isinstance(breach.wrong, pl.DataFrame) or breach.wrong.any():
                alone.append(_of_one_side(side, breach))
    return [*_with_storage_joined(shared), *alone]


def _take_shared(base: CheckedSide, compare: CheckedSide) -> Iterator[Discrepancy]:
    """Removes from each side's breaches the cells in which the other has the same wrong value."""
    others = {(b.check, b.variable, b.problem): b for b in reversed(compare.breaches)}
    for breach in list(base.breaches):
        other = others.get((breach.check, breach.variable, breach.problem))
        if other is None:
            continue
        if isinstance(breach.wrong, pl.Series):
            cells = _shared_cells(base, breach, compare, other)
        elif isinstance(other.wrong, pl.DataFrame) and breach.wrong.equals(other.wrong):
            cells = breach.wrong.select("key", base="value", compare="value")
            base.breaches = [kept for kept in base.breaches if kept is not breach]
            compare.breaches = [kept for kept in compare.breaches if kept is not other]
        else:
            continue
        if cells.height:
            yield _discrepancy(base, breach, cells, "both")


def _shared_cells(
    base: CheckedSide, breach: Breach, compare: CheckedSide, other: Breach
) -> pl.DataFrame:
    comparison = base.data.comparison
    if comparison is None or not isinstance(other.wrong, pl.Series):
        return pl.DataFrame()
    assert isinstance(breach.wrong, pl.Series)
    pairs = pl.DataFrame(
        {"base_row": comparison.pairs.base, "compare_row": comparison.pairs.compare}
    ).cast(pl.UInt32)
    cells = _cells(base, breach).join(pairs, "base_row", maintain_order="left")
    theirs = _cells(compare, other).drop("expected", strict=False)
    cells = cells.join(theirs, "compare_row", maintain_order="left")
    if breach.variable:
        cells = cells.filter(_is_same(cells["base"], cells["compare"]))
    breach.wrong = breach.wrong & ~base.data.at(cells["base_row"])
    other.wrong = other.wrong & ~compare.data.at(cells["compare_row"])
    if breach.check in STORAGE_CHECKS:  # both contradict the spec, in whichever rows
        rest = [_cells(base, breach), _cells(compare, other)]
        cells = pl.concat([cells, *rest], how="diagonal")
        breach.wrong, other.wrong = breach.wrong & False, other.wrong & False
    return cells


def _is_same(first: pl.Series, second: pl.Series) -> pl.Series:
    if first.dtype == second.dtype == pl.Float64:
        return first.is_close(second, rel_tol=1e-12).fill_null(first.eq_missing(second))
    return as_text(first).eq_missing(as_text(second))


def _cells(side: CheckedSide, breach: Breach) -> pl.DataFrame:
    if isinstance(breach.wrong, pl.DataFrame):
        return breach.wrong.rename({"value": side.role})
    columns = [breach.wrong.arg_true().alias(f"{side.role}_row")]
    if breach.variable:
        columns.append(side.data.column(breach.variable).filter(breach.wrong).alias(side.role))
    if breach.expected is not None:
        columns.append(breach.expected.filter(breach.wrong).alias("expected"))
    return pl.DataFrame(columns)


def _of_one_side(side: CheckedSide, breach: Breach) -> Discrepancy:
    return _discrepancy(side, breach, _cells(side, breach), side.role)


def _discrepancy(
    side: CheckedSide, breach: Breach, cells: pl.DataFrame, fault: Fault
) -> Discrepancy:
    """A fault of both sides is told by the base's values."""
    data, is_of_rows = side.data, f"{side.role}_row" in cells.columns
    whose = "both sides" if fault == "both" else side.implementer
    summary = f"{breach.variable or data.name} of {whose} {breach.problem}"
    summary += f" in {counted(cells.height, 'row')}." if is_of_rows else "."
    if fault == "both":
        summary += f" {EITHER_IS_WRONG}"
    said = data.book.method(data.name, breach.variable or RECORDS)
    if breach.rule:
        said += f"\nThe rule in {FILE_NAME}: {breach.rule}"
    evidence = Evidence(spec=said.strip() or None)
    if is_of_rows and breach.variable and side.may_show(breach):
        evidence.tables = [_commonest(breach, cells, side.role)]
    finding = Finding(
        dataset=data.name,
        variable=breach.variable,
        side=BOTH if fault == "both" else side.implementer,
        kind="check",
        check=breach.check,
        count=cells.height,
        pattern=breach.pattern,
        at_fault=fault,
        summary=summary,
        evidence=evidence,
    )
    return Discrepancy(finding, cells, allows_others=breach.allows_others)


def _commonest(breach: Breach, cells: pl.DataFrame, role: str) -> Table:
    columns = {"found": cells[role]}
    if breach.beside is not None:
        columns[breach.beside.name] = breach.beside.gather(cells[f"{role}_row"])
    if "expected" in cells.columns and not breach.allows_others:
        columns["expected"] = cells["expected"]
    counts = pl.DataFrame(columns).group_by(*columns).len("rows")
    top = counts.sort(-pl.col("rows").cast(pl.Int64), *columns).head(COMMONEST)
    rows = pl.DataFrame([as_text(column) for column in top]).rows()
    return Table(title=COMMONEST_VALUES, columns=top.columns, rows=[list(row) for row in rows])


def _with_storage_joined(shared: list[Discrepancy]) -> list[Discrepancy]:
    """Types and lengths that both sides contradict are one finding: the spec is likely wrong."""
    storage = [check for check in shared if check.finding.check in STORAGE_CHECKS]
    if len(storage) < 2:
        return shared
    names = list(dict.fromkeys(check.finding.variable for check in storage))
    slips = [check.finding.check for check in storage]
    keys = [check.finding.variable for check in storage]
    finding = Finding(
        dataset=storage[0].finding.dataset,
        side=BOTH,
        kind="check",
        check="type",
        count=len(storage),
        at_fault="both",
        summary=(
            f"{', '.join(map(str, names))} of both sides do not fit the spec's type or length. "
            f"{EITHER_IS_WRONG}"
        ),
    )
    joined = Discrepancy(finding, pl.DataFrame({"key": keys, "base": slips, "compare": slips}))
    return [joined, *(check for check in shared if check not in storage)]


def put_under_twin(check: Discrepancy, findings: Sequence[Discrepancy]) -> None:
    """A code that is wrong in the same rows as its text is probably the same fault."""
    rows = [name for name in ("base_row", "compare_row") if name in check.cells.columns]
    for text in findings if rows else ():
        is_twin = code_of(text.finding.variable or "") == check.finding.variable
        is_alike = is_twin and text.finding.side == check.finding.side and rows[0] in text.cells
        if is_alike and check.cells[rows[0]].equals(text.cells[rows[0]]):
            check.cause, check.finding.proved = text.cause or text, False
            return
