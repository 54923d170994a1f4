"""A dataset's values against their rules."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from clinic.checks.checked import Breach, Breaches, Checked, Question, Reports, Unchecked
from clinic.datasets.values import TEMPORAL
from clinic.rules.judging import allows_one_value, judge
from clinic.rules.lookups import parent_number
from clinic.rules.notation import RuleError
from clinic.rules.rule import Rule
from clinic.rules.rules_file import FILE_NAME, RECORDS


def values(data: Checked) -> Reports:
    for name in data.names:
        ruling = data.ruling(name)
        reports = [report for rule in ruling.rules for report in _held_to(data, rule)]
        sound = [report for report in reports if _is_sound(report)]
        yield from sound
        if ruling.reason or len(sound) < len(ruling.rules):
            # The method is read in part, or may be a slip, so ADaM's definition has a say.
            has_slip = any(_is_mostly_wrong(report) for report in reports)
            for rule in ruling.definitions:
                yield from _held_to_definition(data, rule, has_slip)
        yield from (report for report in reports if not _is_sound(report))


def _held_to_definition(data: Checked, rule: Rule, has_slip: bool) -> Breaches:
    """A method may replace a formula of ADaM's. But a namesake should keep its values."""
    for report in _held_to(data, rule):
        if not isinstance(report, Breach):
            continue
        if not report.is_mostly_wrong:
            yield report
        elif rule.check == "copy" and not has_slip:  # a slip is reported already
            yield replace(report, may_be_misread=True)


def unused_entries(data: Checked) -> Iterator[Question]:
    for name in data.book.written.get(data.name, {}):
        for reason in data.ruling(name).unused:
            text = f"The rule in {FILE_NAME} is not used, because {reason.rstrip('.')}"
            text += "" if text.endswith("?") else "."
            yield Question("unused_rule", None if name == RECORDS else name, text)


def about_failed_rule(rule: Rule, error: RuleError) -> Question:
    text = str(error.about(f"The rule in {FILE_NAME} cannot be evaluated"))
    return Question("unused_rule", rule.variable, text)


def _is_sound(report: object) -> bool:
    return isinstance(report, Breach) and not report.is_mostly_wrong


def _is_mostly_wrong(report: object) -> bool:
    return isinstance(report, Breach) and report.is_mostly_wrong


def _held_to(data: Checked, rule: Rule) -> Reports:
    assert rule.variable
    try:
        _require_stated_types(data, rule)
        judgement = judge(data.tables, rule)
    except RuleError as error:
        yield Unchecked(rule.variable, f"its rule cannot be evaluated: {error}")
        if rule.origin == "file":
            yield about_failed_rule(rule, error)
        return
    for doubt in judgement.doubts:
        yield Question(doubt.topic, rule.variable, doubt.question, doubt.rows)
    if judgement.is_mostly_wrong and _may_be_an_input(data, rule):
        yield Unchecked(rule.variable, "the spec names its input, and not how it is derived")
    elif not judgement.is_usable:
        yield Unchecked(rule.variable, "its method raises a query")
    elif judgement.applies.any():
        yield Breach(
            rule.check,
            rule.variable,
            judgement.wrong,
            rule.problem,
            expected=judgement.expected,
            allows_others=not allows_one_value(data.tables, rule, judgement),
            reads=rule.reads,
            pattern="rounding" if judgement.is_rounding else None,
            rule=rule.sql if rule.origin == "file" else None,
            is_mostly_wrong=judgement.is_mostly_wrong,
            may_be_misread=rule.is_guess and judgement.is_wholesale,
            is_shallow=rule.origin != "file" and not rule.reads and not rule.is_exact,
        )
        if source := _source_with_several_records(data, rule):
            reason = f"a row that matches several records of {source} may follow any of them"
            yield Unchecked(rule.variable, data.ruling(rule.variable).reason or reason)
    else:
        yield Unchecked(rule.variable, _why_it_applies_to_no_row(data, rule))


def _source_with_several_records(data: Checked, rule: Rule) -> str | None:
    """The source in which a copy, or a lookup in SUPP--, cannot tell each row's own record."""
    for source in rule.reads:
        is_renumbered = parent_number(source.dataset) in data.book.renumbered[data.name]
        if rule.check == "lookup" and is_renumbered:
            return source.dataset
        if rule.check == "copy" and source.dataset != data.name:
            link = data.tables.link(data.name, source.dataset)
            if link and link.is_ambiguous(data.tables.column(*source)).any():
                return source.dataset
    return None


def _why_it_applies_to_no_row(data: Checked, rule: Rule) -> str:
    for source in rule.reads:
        values = data.tables.column(*source)
        link = data.tables.link(data.name, source.dataset) if source.dataset != data.name else None
        if values.count() == 0:
            return f"{source} is empty"
        if link and link.is_ambiguous(values).any():
            return f"its rows each match several records of {source.dataset}, which differ"
    return "its rule applies to none of its rows"


def _require_stated_types(data: Checked, rule: Rule) -> None:
    """A date that is stored as text is a finding already. Its rule would only repeat that."""
    for dataset, name in ((rule.dataset, rule.variable or ""), *rule.reads):
        described = data.book.spec.datasets.get(dataset)
        stated = described.variable(name) if described else None
        if stated and stated.type in TEMPORAL and not name.endswith("DTC"):
            values = data.tables.column(dataset, name)
            if values.dtype == pl.String and not values.str.contains(r"^\d{4}-").all():
                raise RuleError(f"{name} is text, and the spec says {stated.type}")


def _may_be_an_input(data: Checked, rule: Rule) -> bool:
    """Whether the "source" may be what the variable is derived from, as AGE is for AGEGR1.

    Only one of the two is then text. A copy of text that is wrongly stored is still a copy.
    """
    if rule.check != "copy" or len(rule.reads) != 1:
        return False
    name = rule.variable or ""
    is_text = data.holds(pl.String, name)
    if data.tables.column(*rule.reads[0]).dtype != pl.String:
        return is_text
    stated = data.stated.variable(name)
    is_meant_as_text = name.endswith("DTC") or bool(stated and stated.type == "text")
    return not (is_text or is_meant_as_text)
