"""Holds a variable's values to a rule."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice

import polars as pl
from sqlglot import exp

from clinic.rules.catalog import Reference
from clinic.rules.engine import kind_of_column
from clinic.rules.evaluation import Rows, Tables
from clinic.rules.parsing import Expression, is_call
from clinic.rules.resolving import reference, references
from clinic.rules.rule import Rule, is_by_model, readings

NOISE = 1e-9  # the relative error that arithmetic in another order may leave
MAX_DECIMALS = 8
FEWEST_WHOLESALE = 10  # rows
MANY_ROWS, SAMPLED_ROWS = 10_000, 200
MAX_SPELLINGS = 2000  # of a variable, among which a misspelt constant is looked for


@dataclass
class Doubt:
    """Rows for which the spec, and not the program, may be at fault."""

    topic: str
    rows: pl.Series
    question: str


@dataclass
class Judgement:
    """Each series has a value for every row of the dataset."""

    applies: pl.Series  # the rule speaks for the row
    expected: pl.Series  # by the likeliest reading
    wrong: pl.Series  # no reading allows the row's value
    doubts: list[Doubt] = field(default_factory=list)
    is_rounding: bool = False  # every wrong value is within the unit that the rule rounds to
    is_usable: bool = True  # false if the rule looks for something that the data does not have
    matches_elsewhere: int = 0  # rows outside `applies` that equal one of their several records

    @property
    def is_mostly_wrong(self) -> bool:
        return 2 * self.wrong.sum() > self.applies.sum() + self.matches_elsewhere

    @property
    def is_wholesale(self) -> bool:
        return self.is_mostly_wrong and self.wrong.sum() >= FEWEST_WHOLESALE


def is_wholesale(wrong: pl.Series, applies: pl.Series) -> bool:
    """Whether so many rows break a rule that the spec's words may mean something else."""
    return wrong.sum() >= FEWEST_WHOLESALE and 2 * wrong.sum() > applies.sum()


def expected(tables: Tables, rule: Rule) -> tuple[pl.Series, pl.Series]:
    """The rule's value on each row, and the rows for which that is the only value allowed."""
    assert rule.variable
    found = tables.column(rule.dataset, rule.variable)
    first, *others = (_values(tables, rule, tree, found) for tree in readings(rule.value))
    is_certain = tables.applies(rule)
    for values in others:
        is_certain &= ~_differs(first, values, 0)
    return first, is_certain


def allows_one_value(tables: Tables, rule: Rule, judgement: Judgement) -> bool:
    """Whether, in every wrong row, all readings of the rule give the expected value."""
    if not judgement.wrong.any():
        return True
    rows, found = judgement.wrong.arg_true(), tables.column(rule.dataset, rule.variable or "")
    likeliest = judgement.expected.gather(rows)
    return not any(
        _differs(likeliest, _values(tables, rule, tree, found, rows), 0).any()
        for tree in islice(readings(rule.value), 1, None)
    )


def judge(tables: Tables, rule: Rule) -> Judgement:
    """Raises RuleError if the rule cannot be evaluated on these datasets."""
    assert rule.variable
    found = tables.column(rule.dataset, rule.variable)
    applies = tables.applies(rule)
    allowance = _allowance(rule, found)

    def not_allowed_by(reading: Expression, rows: pl.Series) -> pl.Series:
        """Of some rows, by their positions."""
        values = _values(tables, rule, reading, found, rows)
        return rows.filter(_differs(found.gather(rows), values, allowance))

    def allowed_by_none(tree: Expression, is_open: pl.Series, skip: int = 0) -> pl.Series:
        rows = is_open.arg_true()
        untried = list(islice(readings(tree), skip, None)) if len(rows) else []
        if len(rows) > MANY_ROWS and len(untried) > 1:
            # The order does not change the outcome, so the reading that allows most goes first.
            sample = rows.gather_every(len(rows) // SAMPLED_ROWS)
            untried.sort(key=lambda reading: len(not_allowed_by(reading, sample)))
        for reading in untried:
            rows = not_allowed_by(reading, rows)
            if rows.is_empty():
                break
        return (is_open & False).scatter(rows, True)

    likeliest = _values(tables, rule, rule.value, found)
    wrong = allowed_by_none(rule.value, applies & _differs(found, likeliest, allowance), skip=1)
    is_in_no_record, matches = _among_several_records(tables, rule, found)
    applies, wrong = applies | is_in_no_record, wrong | is_in_no_record
    judgement = Judgement(applies, likeliest, wrong, matches_elsewhere=matches)
    if rule.sas_value is not None:
        in_sas = _values(tables, rule, rule.sas_value, found)
        question = (
            "SAS takes a missing value as lower than any other, so the method has two "
            "interpretations where a value that it compares is missing. What value should these "
            "rows have?"
        )
        judgement.doubts.append(
            Doubt("missing", applies & _differs(likeliest, in_sas, 0), question)
        )
        judgement.wrong = allowed_by_none(rule.sas_value, wrong)
    if judgement.wrong.any() and rule.origin != "file":
        for question, respelled in _misspellings(tables, rule, judgement):
            still_wrong = judgement.wrong & False
            if respelled is not None:
                still_wrong = allowed_by_none(respelled, judgement.wrong)
            if respelled is None or is_wholesale(still_wrong, applies):
                judgement.is_usable, still_wrong = False, still_wrong & False
            judgement.doubts.append(Doubt("spelling", judgement.wrong & ~still_wrong, question))
            judgement.wrong = still_wrong
    judgement.doubts = [doubt for doubt in judgement.doubts if doubt.rows.any()]
    judgement.is_rounding = _is_rounding(rule, found, judgement)
    return judgement


def _among_several_records(tables: Tables, rule: Rule, found: pl.Series) -> tuple[pl.Series, int]:
    """Where a copy's keys lead to records that disagree, it must be a copy of one of them.

    Gives the rows that are not, and the number that are. Blanks are not counted, since a variable
    that is recoded keeps them too.
    """
    no_rows = pl.repeat(False, len(found), eager=True)
    source = reference(rule.value) if isinstance(rule.value, exp.Column) else None
    if source is None or source.dataset == rule.dataset:
        return no_rows, 0
    link, values = tables.link(rule.dataset, source.dataset), tables.column(*source)
    if link is None or link.is_unique or values.dtype != found.dtype:
        return no_rows, 0
    has_several, is_copy = link.is_ambiguous(values), link.has_value(values, found)
    if rule.rows is not None:
        has_several &= tables.holds(rule.dataset, rule.rows)
    return has_several & ~is_copy, int((has_several & is_copy & found.is_not_null()).sum())


def _values(
    tables: Tables, rule: Rule, tree: Expression, found: pl.Series, rows: Rows = None
) -> pl.Series:
    """A number stays one where the variable is text, since "93.0" is also 93."""
    kind = kind_of_column(found.dtype)
    values = tables.values(rule.dataset, tree, None if kind == "text" else kind, rows)
    if values.dtype == found.dtype or (kind == "text" and values.dtype == pl.Float64):
        return values
    return tables.values(rule.dataset, tree, kind, rows).cast(found.dtype, strict=False)


def _differs(found: pl.Series, wanted: pl.Series, allowance: float) -> pl.Series:
    if pl.Float64 not in (found.dtype, wanted.dtype):
        return found.ne_missing(wanted)
    numbers, wanted = (values.cast(pl.Float64, strict=False) for values in (found, wanted))
    is_off = (numbers - wanted).abs() > allowance + NOISE * (1 + wanted.abs())
    return is_off.fill_null(found.is_not_null() | wanted.is_not_null())


def _allowance(rule: Rule, found: pl.Series) -> float:
    """Where the spec is silent on rounding, values may be rounded to the decimals they show."""
    is_calculated = rule.reads and not isinstance(rule.value, exp.Column)
    # A person's rule is exact. A model's is read from the spec alone, and is as silent as that.
    is_silent = (rule.origin != "file" or is_by_model(rule.author)) and not _rounding_unit(rule)
    if found.dtype != pl.Float64 or not is_calculated or not is_silent:
        return 0
    for decimals in range(MAX_DECIMALS):
        if ((found.round(decimals) - found).abs() < 1e-11).all():
            return 0.999 if decimals == 0 else 0.5 / 10**decimals  # a whole number may be cut
    return 0.5 / 10**MAX_DECIMALS


def _rounding_unit(rule: Rule) -> float:
    """What the rule rounds to a multiple of, or 0."""
    for node in rule.value.walk():
        if is_call(node, "ROUND"):
            decimals = [part for part in node.expressions[1:] if part.is_number]
            return 10 ** -float(decimals[0].sql()) if decimals else 1
    return 0


def _is_rounding(rule: Rule, found: pl.Series, judgement: Judgement) -> bool:
    unit = _rounding_unit(rule)
    if not unit or found.dtype != pl.Float64:
        return False
    is_near = (found - judgement.expected).abs() <= unit * (1 + NOISE)
    return is_near.fill_null(False).filter(judgement.wrong).all()


def _misspellings(
    tables: Tables, rule: Rule, judgement: Judgement
) -> Iterator[tuple[str, Expression | None]]:
    """Text that the method looks for and the data does not have.

    Each comes with the rule as it may be meant, or with None if the rule cannot be trusted.
    """
    respelled, own = rule.value.copy(), Reference(rule.dataset, rule.variable or "")
    constants = [node for node in respelled.find_all(exp.Literal) if node.is_string]
    written = {node.name.rstrip() for node in constants}
    for constant in constants:
        variable, text = _compared_with(constant) or own, constant.name.rstrip()
        if not text or (variable == own and text not in rule.unquoted):
            continue
        spellings = tables.column(*variable).drop_nulls().unique().cast(pl.String)
        is_number = tables.column(*variable).dtype != pl.String and not text.isalpha()
        if is_number or text in spellings:
            continue
        listed = constant.parent.expressions if isinstance(constant.parent, exp.In) else []
        is_one_of_many = any(other.name in spellings for other in listed)
        absence = f"The method names '{text}', which no record has in {variable}."
        unnamed = {
            value.upper(): value for value in spellings[:MAX_SPELLINGS] if value not in written
        }
        if close := get_close_matches(text.upper(), unnamed, n=1, cutoff=0.8):
            constant.set("this", unnamed[close[0]])
            yield f"{absence} Is it misspelt?", respelled.copy()
        elif is_one_of_many:
            continue
        elif text in rule.unquoted or _is_in_lookup(constant) or judgement.is_wholesale:
            yield f"{absence} What is meant?", None


def _compared_with(constant: Expression) -> Reference | None:
    comparison = constant.parent
    if isinstance(comparison, exp.EQ | exp.NEQ | exp.In) and isinstance(
        comparison.this, exp.Column
    ):
        return reference(comparison.this)
    return None


def _is_in_lookup(constant: Expression) -> bool:
    """Whether it picks the records of another dataset."""
    query = constant.find_ancestor(exp.Select)
    return query is not None and "ABLFL" not in (name.variable for name in references(query))
