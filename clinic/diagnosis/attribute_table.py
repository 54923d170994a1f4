"""A dataset's labels, formats and lengths as one finding, with a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from clinic.diagnosis.dataset_pair import part_of
from clinic.diagnosis.phrases import listed
from clinic.qc.attributes import ATTRIBUTES, AttributeDifference
from clinic.qc.context import Context
from clinic.qc.discrepancies import NAMED_CELLS
from clinic.qc.findings import GRADES, Discrepancy, Evidence, Finding, Grade, Table

Grader = Callable[[Discrepancy], tuple[Grade, str]]
AGAINST_SPEC = " against the spec"  # ends the key of a cell in which the sides do not differ
MOST_SPELT_OUT = 2


@dataclass
class AttributeRow:
    """One attribute of one variable, or of the dataset."""

    variable: str | None
    attribute: str
    base: str | None
    compare: str | None
    in_spec: str | None
    grade: Grade
    rule: str
    sentence: str
    sides_differ: bool
    breaks_spec: bool

    @property
    def key(self) -> str:
        name = f"{self.variable} {self.attribute}" if self.variable else self.attribute
        return name if self.sides_differ else name + AGAINST_SPEC


def is_on_attributes(finding: Finding) -> bool:
    return finding.kind == "attribute" or (finding.kind == "check" and finding.check in ATTRIBUTES)


def attribute_findings(
    discrepancies: Sequence[Discrepancy], context: Context, grade: Grader
) -> list[Discrepancy]:
    """One graded finding for each dataset. Each attribute is graded, and the worst counts."""
    by_dataset: dict[str, dict[tuple[str | None, str], AttributeRow]] = {}
    # A check that repeats a difference comes second, and only adds that the spec is broken.
    for discrepancy in sorted(discrepancies, key=lambda it: it.finding.kind == "check"):
        rows = by_dataset.setdefault(discrepancy.finding.dataset, {})
        for cell in discrepancy.cells.iter_slices(1):
            row = _row(part_of(discrepancy, cell), context, grade)
            rows.setdefault((row.variable, row.attribute), row).breaks_spec |= row.breaks_spec

    findings = []
    for dataset, rows in by_dataset.items():
        judged, unjudged = [], []
        for row in rows.values():
            if _is_judged(row, dataset, context):
                judged.append(row)
            else:
                unjudged.append(row)
        if unjudged:
            context.comparisons[dataset].summary.notes.append(
                f"The sides differ in {_by_attribute(unjudged)}. No finding was made for this, "
                f"because only {context.base.name} is submitted, and the spec does not show it to "
                "be wrong."
            )
        if judged:
            findings.append(_finding(dataset, judged, context))
    return findings


def _row(discrepancy: Discrepancy, context: Context, grade: Grader) -> AttributeRow:
    finding, cell = discrepancy.finding, discrepancy.cells.row(0, named=True)
    attribute, base, compare = cell["key"], cell.get("base"), cell.get("compare")
    sides_differ = finding.kind == "attribute"
    sentence = finding.summary
    if sides_differ:
        difference = AttributeDifference(finding.variable, attribute, base, compare or "")
        sentence = difference.sentence(context.base.name, context.compare.name)
        if finding.variable:
            sentence = f"{finding.variable}: {sentence}"
    in_spec = context.attribute_in_spec(finding.dataset, finding.variable, attribute)
    return AttributeRow(
        finding.variable,
        attribute,
        base,
        compare,
        in_spec,
        *grade(discrepancy),
        sentence=sentence,
        sides_differ=sides_differ,
        breaks_spec=not sides_differ or (base is None and in_spec is not None),
    )


def _is_judged(row: AttributeRow, dataset: str, context: Context) -> bool:
    """Only the base is submitted. Where a spec can judge it, the other side's attributes do not."""
    if context.dataset_spec(dataset) is None or row.breaks_spec or row.base is None:
        return True
    if row.in_spec is not None:
        return False
    return row.attribute in ("label", "value_labels") or row.grade != "minor"


def _finding(dataset: str, rows: list[AttributeRow], context: Context) -> Discrepancy:
    rows = sorted(rows, key=lambda row: GRADES.index(row.grade))
    base_name = context.base.name
    finding = Finding(
        dataset=dataset,
        kind="attribute",
        grade=rows[0].grade,
        rule=rows[0].rule,
        count=len(rows),
        summary=_summary(rows),
    )
    if any(row.breaks_spec for row in rows):
        finding.at_fault = "base"
        if rows[0].sides_differ or len(rows) > MOST_SPELT_OUT:
            count = sum(row.breaks_spec for row in rows)
            extent = "" if count == len(rows) else f" in {count:,} of them"
            finding.summary += f" According to the spec, {base_name} is wrong{extent}."

    sides = [name for name in (base_name, context.compare.name) if name]
    table = Table(
        title="Attributes", columns=["variable", "attribute", *sides, "spec", "grade"], rows=[]
    )
    for row in rows:
        values = [row.base, row.compare][: len(sides)]
        table.rows.append([row.variable, row.attribute, *values, row.in_spec, row.grade])
    finding.evidence = Evidence(tables=[table])
    cells = [(row.key, row.base, row.compare) for row in rows]
    return Discrepancy(finding, pl.DataFrame(cells, NAMED_CELLS, orient="row"))


def _summary(rows: list[AttributeRow]) -> str:
    """Many attributes are counted. The worst is still spelt out, if it may change a meaning."""
    if len(rows) <= MOST_SPELT_OUT:
        return " ".join(row.sentence for row in rows)
    verb = "differ" if any(row.sides_differ for row in rows) else "differ from the spec"
    summary = f"{len(rows):,} attributes {verb}: {_by_attribute(rows)}."
    return summary if rows[0].grade == "minor" else f"{summary} {rows[0].sentence}"


def _by_attribute(rows: list[AttributeRow]) -> str:
    """Such as "the label of AGE and SEX; the format of AGE"."""
    owners: dict[str, list[str]] = {}
    for row in rows:
        owners.setdefault(row.attribute.replace("_", " "), []).append(row.variable or "the dataset")
    return "; ".join(f"the {attribute} of {listed(names)}" for attribute, names in owners.items())
