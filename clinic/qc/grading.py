"""Grades a finding by what it touches, never by how few rows. In doubt, the grade is the higher.

A finding is minor only where `minor_values` or `minor_attributes` proves it from its cells.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Literal

from msgspec import Struct

from clinic import cdisc
from clinic.qc import minor_attributes, minor_values
from clinic.qc.attributes import ATTRIBUTES
from clinic.qc.context import Context
from clinic.qc.findings import (
    BOTH,
    KINDS,
    STORAGE_CHECKS,
    SUBMITTED_FILE,
    Discrepancy,
    Finding,
    Grade,
    Kind,
)

# The rule's name for a kind that has one grade. Otherwise it is the kind.
RULES_OF_KINDS = {"stale": "older than its inputs"}
# The rule's name for a finding that is neither critical nor minor. Otherwise it is the kind.
MAJOR_RULES = {"values": "value difference", "check": "check of one side"}
# A finding in a rendered table has the part of the table as its variable.
TABLE_GRADES: dict[str, tuple[Grade, str]] = {
    "N": ("critical", "population's N"),
    **dict.fromkeys(("CELLS", "TEXT"), ("major", "printed value")),
    "COLUMNS": ("major", "missing column"),
    **dict.fromkeys(("LABELS", "TITLES", "FOOTNOTES"), ("major", "a table's wording")),
    "FORMAT": ("minor", "the same content, written differently"),
    "ORDER": ("minor", "the same cells in another order"),
}


class GradeRule(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A case's own rule. Names may hold `*` and `?`; what is left out matches everything."""

    grade: Literal["critical", "major", "minor"]
    dataset: str = "*"
    variable: str = "*"
    kind: Kind | None = None
    pattern: str | None = None
    reason: str | None = None

    def matches(self, finding: Finding) -> bool:
        return (
            fnmatchcase(finding.dataset, self.dataset.upper())
            and fnmatchcase(finding.variable or "", self.variable.upper())
            and self.kind in (None, finding.kind)
            and self.pattern in (None, finding.pattern)
        )


def grade(
    discrepancy: Discrepancy | Finding,
    context: Context,
    primary: Sequence[str],
    rules: Sequence[GradeRule],
) -> tuple[Grade, str]:
    """The grade, and the rule that gave it. A case's own rules go first, in their order.

    A bare `Finding` has no cells that could prove it minor.
    """
    finding = discrepancy.finding if isinstance(discrepancy, Discrepancy) else discrepancy
    for number, rule in enumerate(rules, 1):
        if rule.matches(finding):
            reason = f": {rule.reason}" if rule.reason else ""
            return rule.grade, f"the case's rule {number}{reason}"
    if finding.pattern == "older_inputs":
        return "critical", "older than its inputs, and copied values differ"
    if finding.check == SUBMITTED_FILE:
        return "major", "not the file that was compared"
    if grade_of_kind := KINDS[finding.kind].grade:
        return grade_of_kind, RULES_OF_KINDS.get(finding.kind, finding.kind.replace("_", " "))
    if finding.dataset in context.base.tables and finding.variable in TABLE_GRADES:
        return _grade_in_table(finding, context, primary)
    if finding.check in STORAGE_CHECKS and finding.side == BOTH:
        # Two independent programs agree, so this is a question about the spec.
        return "minor", "the spec's type or length"

    is_attribute = finding.kind == "attribute" or finding.check in ("attribute", *ATTRIBUTES)
    critical_rule = _critical_rule(finding, context, primary)
    if is_attribute:
        if isinstance(discrepancy, Discrepancy) and _keeps_meaning(discrepancy, context):
            return "minor", "attribute"
        return "critical" if critical_rule else "major", "attribute that changes the meaning"
    if critical_rule:
        return "critical", critical_rule
    if finding.kind == "revised":  # its two values are equal, which proves nothing minor
        return "major" if finding.variable else "critical", "agreement after a revision"
    if isinstance(discrepancy, Discrepancy):
        minor_rule = minor_values.minor_rule(discrepancy, context)
        if minor_rule:
            return "minor", minor_rule
    return "major", MAJOR_RULES.get(finding.kind, finding.kind.replace("_", " "))


def _grade_in_table(
    finding: Finding, context: Context, primary: Sequence[str]
) -> tuple[Grade, str]:
    usual = TABLE_GRADES[finding.variable or ""]
    critical_rule = _critical_rule(finding, context, primary)
    return ("critical", critical_rule) if critical_rule and usual[0] == "major" else usual


def _critical_rule(finding: Finding, context: Context, primary: Sequence[str]) -> str | None:
    """Why any fault in this finding's variable is critical, if it is."""
    name = finding.variable or ""
    for mark in primary:
        for spelling in (finding.dataset, f"{finding.dataset}.{name}", name):
            if fnmatchcase(spelling, mark.upper()):
                return "marked as primary"
    if name in cdisc.TREATMENTS:
        return "treatment variable"
    if cdisc.is_population_flag(name, context.labels(finding.dataset, name)):
        return "population flag"
    if name == cdisc.CENSORING:
        return "censoring"
    if name in cdisc.ANALYSIS_VALUES:
        return "analysis value"
    return None


def _keeps_meaning(discrepancy: Discrepancy, context: Context) -> bool:
    """Whether each of the finding's attributes leaves the values meaning what they did."""
    finding = discrepancy.finding
    for cell in discrepancy.cells.iter_rows(named=True):
        attribute, first, second = cell["key"], cell.get("base"), cell.get("compare")
        if finding.kind == "check":  # one side's attribute, against the spec's
            first = first or second
            second = context.attribute_in_spec(finding.dataset, finding.variable, attribute)
        if not minor_attributes.keeps_meaning(attribute, first, second):
            return False
    return True
