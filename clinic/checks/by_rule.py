"""A dataset's values against their rules."""

from collections.abc import Iterator

import polars as pl

from clinic.checks.checked import Breach, Checked, Question, Reports, Unchecked
from clinic.datasets.values import TEMPORAL
from clinic.rules.judging import allows_one_value, is_wholesale, judge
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
            for rule in ruling.definitions:
                yield from filter(_is_sound, _held_to(data, rule))
        yield from (report for report in reports if not _is_sound(report))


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
            may_be_misread=rule.is_guess and is_wholesale(judgement.wrong, judgement.applies),
        )
    else:
        yield Unchecked(rule.variable, _why_it_applies_to_no_row(data, rule))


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
