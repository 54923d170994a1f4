"""From comparisons to finished findings: diagnosed, checked, graded, named and put in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from clinic.diagnosis import diagnose
from clinic.diagnosis.attribute_table import attribute_findings, is_on_attributes
from clinic.diagnosis.reruns import Programs
from clinic.qc.context import Context
from clinic.qc.discrepancies import discrepancies
from clinic.qc.findings import CELLS, GRADES, SUBMITTED_FILE, Coverage, Discrepancy, Finding, Query
from clinic.qc.grading import GradeRule, grade
from clinic.qc.query_causes import text_digest
from clinic.spec.answers import as_first_written
from clinic.spec.model import Spec
from clinic.study.cell_texts import CellTexts
from clinic.study.finding_ids import give_ids

# Within a grade, these kinds come last, in this order: they change no value of a result themselves.
LAST_KINDS = ("log", "stale", "attribute")


@dataclass
class Assessment:
    context: Context
    discrepancies: list[Discrepancy]
    queries: list[Query] = field(default_factory=list)
    coverage: list[Coverage] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [discrepancy.finding for discrepancy in self.discrepancies]

    def cells(self) -> pl.DataFrame:
        """Every cell of every finding, in the findings' order; see `CELLS`."""
        texts = CellTexts(self.context)
        return pl.concat([CELLS.to_frame(), *map(texts.listing, self.discrepancies)])


def assess(
    context: Context,
    others: Sequence[Discrepancy] = (),
    primary: Sequence[str] = (),
    rules: Sequence[GradeRule] = (),
    programs: Programs | None = None,
) -> Assessment:
    """`others` were found outside the comparisons: missing datasets, stale files, log messages."""
    assessment = Assessment(context, [])
    differences = []
    for comparison in context.comparisons.values():
        differences += discrepancies(comparison, (context.base.name, context.compare.name))
    checks = []
    if context.spec:
        from clinic.checks.all_checks import check_study  # slow to import

        checked = check_study(context)
        checks = checked.discrepancies
        assessment.queries, assessment.coverage = checked.queries, checked.coverage

    attributes = [it for it in [*differences, *checks] if is_on_attributes(it.finding)]
    differences = [it for it in differences if not is_on_attributes(it.finding)]
    of_one_side = [it for it in checks if not is_on_attributes(it.finding)]
    of_one_side += [it for it in others if _is_older_than_inputs(it.finding)]
    every = diagnose(differences, context, of_one_side, programs)
    every += [it for it in others if not _is_older_than_inputs(it.finding)]
    grade_of = partial(grade, context=context, primary=primary, rules=rules)
    for discrepancy in every:
        discrepancy.finding.grade, discrepancy.finding.rule = grade_of(discrepancy)
    every += attribute_findings(attributes, context, grade_of)

    give_ids(every)
    assessment.discrepancies = _in_order(every, context)
    texts = CellTexts(context)
    spec = as_first_written(context.spec) if context.spec else None
    for discrepancy in assessment.discrepancies:
        _name_causes(discrepancy)
        discrepancy.finding.method_digest = _method_digest(discrepancy.finding, spec)
        if context.with_evidence:
            texts.add_examples(discrepancy)
    return assessment


def _method_digest(finding: Finding, spec: Spec | None) -> str | None:
    """Of its variable's method, or of the dataset's if it is about rows."""
    described = spec.datasets.get(finding.dataset) if spec else None
    if described is None or finding.kind not in ("values", "unmatched_rows", "check"):
        return None
    if finding.variable is None:
        return text_digest(described.method or "")
    variable = described.variable(finding.variable)
    return text_digest(variable.text) if variable else None


def _is_older_than_inputs(finding: Finding) -> bool:
    """Such a dataset may explain differences. A submitted file was not compared, so it cannot."""
    return finding.kind == "stale" and finding.check != SUBMITTED_FILE


def _name_causes(discrepancy: Discrepancy) -> None:
    """A cause also takes the worst grade of what it causes."""
    if discrepancy.cause is None:
        return
    knock_on = discrepancy.finding
    knock_on.caused_by = discrepancy.cause.finding.id
    knock_on.proved = bool(knock_on.proved)
    if knock_on.proved:
        discrepancy.follows_from = [discrepancy.cause]
    knock_on.follows_from = [origin.finding.id for origin in discrepancy.follows_from]
    for cause in (discrepancy.cause, *discrepancy.follows_from):
        if GRADES.index(knock_on.grade) < GRADES.index(cause.finding.grade):
            cause.finding.grade = knock_on.grade
            cause.finding.rule = f"causes {knock_on.id} ({knock_on.rule})"


def _in_order(every: list[Discrepancy], context: Context) -> list[Discrepancy]:
    """Each root with its knock-ons after it. First come those that can change the results most.

    That is by the worst grade among them, and then by the share of a dataset's rows that it is on.
    """

    def weight(discrepancy: Discrepancy) -> tuple[int, int, float]:
        finding = discrepancy.finding
        kind_rank = LAST_KINDS.index(finding.kind) if finding.kind in LAST_KINDS else -1
        return GRADES.index(finding.grade), kind_rank, -_share_of_rows(discrepancy, context)

    families: dict[Discrepancy, list[Discrepancy]] = {it: [it] for it in every if it.cause is None}
    for discrepancy in every:
        if discrepancy.cause:
            families[discrepancy.cause].append(discrepancy)
    in_order = []
    for family in sorted(families.values(), key=lambda family: min(map(weight, family))):
        in_order += family
    return in_order


def _share_of_rows(discrepancy: Discrepancy, context: Context) -> float:
    """A finding that lists no rows, such as a missing variable, is on all of them."""
    finding, columns = discrepancy.finding, discrepancy.cells.columns
    if "base_row" not in columns and "compare_row" not in columns:
        return 1
    works = context.base, context.compare
    sizes = [
        work.datasets[finding.dataset].rows for work in works if finding.dataset in work.datasets
    ]
    return finding.count / max([finding.count, *sizes])
