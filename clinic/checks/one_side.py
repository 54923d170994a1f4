"""Runs every check on one side's dataset."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import polars as pl

from clinic.checks import adam_structure, by_rule, conformance, custom, dates, range_labels, sources
from clinic.checks.checked import Breach, Checked, Question, Unchecked

Check = Callable[[Checked], Iterable[Breach | Question | Unchecked]]

# These depend on how a file stores its values, so equal values do not pass them alike.
FILE_CHECKS: tuple[Check, ...] = (conformance.variables, conformance.types, conformance.widths)
# A cell is reported under the first of the following checks that it fails.
SPEC_CHECKS: tuple[Check, ...] = (
    conformance.keys,
    sources.sequences,
    sources.records,
    by_rule.values,
    by_rule.unused_entries,
    conformance.codelists,
)
ADAM_CHECKS: tuple[Check, ...] = (
    sources.subjects,
    adam_structure.one_row_per_subject,
    adam_structure.required,
    adam_structure.flags,
    adam_structure.decodes,
    adam_structure.one_to_one,
    adam_structure.codings,
    adam_structure.one_baseline,
    adam_structure.changes,
    adam_structure.censoring,
    dates.conversions,
    dates.order,
    dates.day_zero,
    range_labels.groups,
    range_labels.windows,
    range_labels.criteria,
    sources.traceability,
    custom.values,
    custom.records,
)
# These pass any valid value, right or wrong, so they do not count as checking a variable.
SHALLOW = {"codelist", "required", "flag", "order", "day_zero", "censoring", "one_baseline"}


@dataclass
class Outcome:
    """What the checks made of one side's dataset."""

    breaches: list[Breach] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    checked_by: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    reasons: dict[str, str] = field(default_factory=dict)  # why a rule could not be evaluated


def check_file(data: Checked, side: str) -> list[Breach]:
    """Only the base is submitted, so only its attributes are judged."""
    checks = [*FILE_CHECKS, conformance.attributes] if side == "base" else FILE_CHECKS
    return _run(data, side, checks).breaches


def check_values(data: Checked, side: str) -> Outcome:
    return _run(data, side, SPEC_CHECKS if data.stated.table else SPEC_CHECKS + ADAM_CHECKS)


def _run(data: Checked, side: str, checks: Iterable[Check]) -> Outcome:
    outcome, compared = Outcome(), _compared_rows(data, side)
    untold: dict[str | None, pl.Series] = defaultdict(lambda: compared)
    for check in checks:
        for report in check(data):
            if data.is_left_out(report.variable):
                continue
            if isinstance(report, Unchecked):
                outcome.reasons[report.variable] = report.reason
            elif isinstance(report, Breach):
                _add_breach(outcome, report, untold)
            elif report.rows is None:
                outcome.questions.append(report)
            else:
                report.rows = report.rows.fill_null(False) & untold[report.variable]
                if report.rows.any():
                    outcome.questions.append(report)
    return outcome


def _add_breach(outcome: Outcome, breach: Breach, untold: dict[str | None, pl.Series]) -> None:
    """`untold` has, for each variable, the rows that no breach has reported yet."""
    variable = breach.variable
    is_shallow = breach.is_shallow or breach.check in SHALLOW
    if variable and not is_shallow and breach.check not in outcome.checked_by[variable]:
        outcome.checked_by[variable].append(breach.check)
    if isinstance(breach.wrong, pl.DataFrame):
        outcome.breaches.append(breach)
        return
    breach.wrong = breach.wrong.fill_null(False) & untold[variable]
    if breach.wrong.any():
        outcome.breaches.append(breach)
        if not breach.may_be_misread:  # which must not hide a real fault
            untold[variable] = untold[variable] & ~breach.wrong


def _compared_rows(data: Checked, side: str) -> pl.Series:
    if data.comparison is None or not data.comparison.options.where:
        return data.everywhere(True)
    pairs = data.comparison.pairs
    paired, alone = getattr(pairs, side), getattr(pairs, f"only_{side}")
    return data.at(pl.Series(paired)) | data.at(pl.Series(alone))
