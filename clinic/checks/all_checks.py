"""Checks every dataset of both sides, and gathers the findings, the queries and the coverage."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import polars as pl

from clinic.checks import reporting
from clinic.checks.checked import Breach, Checked, Question
from clinic.checks.conformance import is_too_narrow
from clinic.checks.one_side import Outcome, check_file, check_values
from clinic.checks.reporting import CheckedSide
from clinic.checks.rulebook import RuleBook
from clinic.datasets import Dataset
from clinic.qc.blinding import ArmTest, StudyArms
from clinic.qc.context import Context
from clinic.qc.findings import BOTH, STORAGE_CHECKS, Coverage, Discrepancy, Fault, Query
from clinic.qc.options import Options
from clinic.qc.query_causes import ABOUT_ROWS
from clinic.qc.text import as_text, counted, key_text, shown
from clinic.rules.evaluation import Tables

SHOWN_ROWS = 3
WHO_ERRS = "Is the program wrong, or is there a slip (a mistake) in the spec?"
ONLY_ATTRIBUTES_DIFFER = 64  # PROC COMPARE's codes for anything else start here


@dataclass
class Checks:
    discrepancies: list[Discrepancy] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    coverage: list[Coverage] = field(default_factory=list)


def check_study(context: Context) -> Checks:
    """Holds each side's datasets to their rules, their sources and ADaM.

    With no comparisons, each side's own datasets are checked; a side may have none.
    """
    checks = Checks()
    if context.spec is None:
        return checks
    book = rule_book(context)
    made = context.base.datasets | context.compare.datasets
    # Any check may ask which datasets there are, and which variables the rule book gives them.
    outline = [*context.base.datasets], [*context.compare.datasets], [*map(book.catalog.get, made)]
    for name in context.comparisons or made:
        if name not in context.spec.datasets:
            continue
        reads = {name}
        check = partial(_check_dataset, context, book, name, reads)
        part = context.cache.get(f"checks of {name}", Checks, check, inputs=outline, reads=reads)
        for discrepancy in part.discrepancies:
            reporting.put_under_twin(discrepancy, part.discrepancies)
        checks.discrepancies += part.discrepancies
        checks.queries += part.queries
        checks.coverage += part.coverage
    return checks


def rule_book(context: Context) -> RuleBook:
    """The rules of a study that has a spec."""
    assert context.spec is not None
    others = ChainMap(context.base.datasets, context.compare.datasets, context.sdtm)  # type: ignore[arg-type]
    return RuleBook(context.spec, others, context.written_rules, context.answers)


class WatchedDatasets(Mapping[str, Dataset]):
    """A side's datasets. Each name that is asked for is added to `reads`."""

    def __init__(self, datasets: Mapping[str, Dataset], reads: set[str]) -> None:
        self._datasets, self._reads = datasets, reads

    def __getitem__(self, name: str) -> Dataset:
        self._reads.add(name)
        return self._datasets[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._datasets)

    def __len__(self) -> int:
        return len(self._datasets)


def _side_tables(context: Context, book: RuleBook, role: str, reads: set[str]) -> Tables:
    """What the rules of "base" or "compare" read: its datasets as compared, and the SDTM."""
    compared = {name: getattr(pair, role) for name, pair in context.comparisons.items()}
    datasets = WatchedDatasets(getattr(context, role).datasets | compared, reads)
    return book.tables(datasets, context.sdtm)


def _check_dataset(context: Context, book: RuleBook, name: str, reads: set[str]) -> Checks:
    """Adds the datasets that it comes to need to `reads`."""
    tables = {role: _side_tables(context, book, role, reads) for role in ("base", "compare")}
    sides: list[CheckedSide] = []
    outcomes: list[Outcome] = []
    role: Fault
    for role in ("base", "compare"):
        if name not in tables[role].catalog:
            continue
        data = Checked(name, tables[role], book, context.comparisons.get(name))
        if outcomes and _agree(context, reads):
            outcomes.append(_moved_to_compare(outcomes[0], data))
        else:
            outcomes.append(check_values(data, role))
        breaches = [*check_file(data, role), *outcomes[-1].breaches]
        tables[role].forget()
        arm_test = None if context.unblinded else _arm_tests(tables[role])
        sides.append(CheckedSide(role, getattr(context, role).name, data, breaches, arm_test))
    slips = _slips(sides)
    _ask_about_guesses(sides, outcomes, slips)
    findings = reporting.discrepancies(sides)
    queries = _queries(sides, outcomes, slips, findings)
    for side in sides:
        side.data.tables.forget()
    return Checks(findings, queries, list(_coverage(sides[0].data, outcomes[0])))


def _arm_tests(tables: Tables) -> Callable[[str], ArmTest]:
    arms = StudyArms(tables.datasets)
    return cache(lambda name: ArmTest(tables.datasets[name], arms))


def _agree(context: Context, names: set[str]) -> bool:
    """Whether all the values of these datasets were compared, with no tolerance, and are equal."""
    made = {*context.base.datasets, *context.compare.datasets, *context.comparisons}
    for name in names & made:
        comparison = context.comparisons.get(name)
        if comparison is None or comparison.sysinfo >= ONLY_ATTRIBUTES_DIFFER:
            return False
        options = comparison.options
        if options != Options(keys=options.keys, by_position=options.by_position):
            return False
    return True


def _moved_to_compare(outcome: Outcome, data: Checked) -> Outcome:
    """The base's outcome on the other side's rows, which hold the same values."""
    assert data.comparison is not None
    pairs = data.comparison.pairs
    base_rows = pl.Series(pairs.base).gather(pl.Series(pairs.compare).arg_sort())

    def moved(values: pl.Series | None) -> pl.Series | None:
        return None if values is None else values.gather(base_rows)

    breaches = [
        replace(
            breach,
            wrong=breach.wrong
            if isinstance(breach.wrong, pl.DataFrame)
            else breach.wrong[base_rows],
            expected=moved(breach.expected),
            beside=moved(breach.beside),
        )
        for breach in outcome.breaches
    ]
    questions = [replace(question, rows=moved(question.rows)) for question in outcome.questions]
    return replace(outcome, breaches=breaches, questions=questions)


def _slips(sides: Sequence[CheckedSide]) -> set[tuple[str | None, str]]:
    """The variables and checks whose rule most rows break, on every side."""
    each = [
        {(breach.variable, breach.check) for breach in side.breaches if breach.is_mostly_wrong}
        for side in sides
    ]
    return set.intersection(*each)


def _ask_about_guesses(
    sides: Sequence[CheckedSide], outcomes: Sequence[Outcome], slips: set[tuple[str | None, str]]
) -> None:
    """Words that no side took for a rule raise a query in place of a finding."""
    for side, outcome in zip(sides, outcomes, strict=True):
        kept = []
        for breach in side.breaches:
            name = breach.variable or ""
            if not breach.may_be_misread or (name, breach.check) not in slips:
                kept.append(breach)
                continue
            outcome.questions.append(_about_guess(side, breach))
            outcome.reasons[name] = "most rows break its presumed rule, which raises a query"
            outcome.checked_by[name] = [c for c in outcome.checked_by[name] if c != breach.check]
        side.breaches = kept


def _about_guess(side: CheckedSide, breach: Breach) -> Question:
    assert breach.variable and isinstance(breach.wrong, pl.Series)
    text = f"{breach.variable} {breach.problem} in most rows."
    if breach.expected is not None and not breach.allows_others and side.may_show(breach):
        found, expected = (
            shown(as_text(values.filter(breach.wrong).head(1))[0])
            for values in (side.data.column(breach.variable), breach.expected)
        )
        text += f" In the first of them, it is {found} and not {expected}."
    text += f" clinic presumes this rule from the variable's name, source or comment. {WHO_ERRS}"
    return Question("slip", breach.variable, text, breach.wrong)


def _queries(
    sides: Sequence[CheckedSide],
    outcomes: Sequence[Outcome],
    slips: set[tuple[str | None, str]],
    findings: Sequence[Discrepancy],
) -> list[Query]:
    """The same question from both sides is one query."""
    dataset = sides[0].data.name
    queries: dict[str, Query] = {}

    def ask(question: Question, data: Checked, raised_by: list[str]) -> None:
        handle = ".".join(part for part in (dataset, question.variable, question.topic) if part)
        text = question.text + _about_rows(data, question.rows)
        query = Query(id=handle, dataset=dataset, variable=question.variable, text=text)
        query = queries.setdefault(handle, query)
        query.raised_by = list(dict.fromkeys([*query.raised_by, *raised_by]))

    for side, outcome in zip(sides, outcomes, strict=True):
        for question in outcome.questions:
            ask(question, side.data, [side.implementer])
    for question in _contradictions(slips, findings):
        ask(question, sides[0].data, [side.implementer for side in sides])
    narrow = [(side, breach) for side in sides for breach in side.breaches if is_too_narrow(breach)]
    for side, breach in narrow:
        is_on_one_side = sum(other.variable == breach.variable for _, other in narrow) == 1
        if is_on_one_side:  # else it is among the contradictions
            fact = f"{breach.variable} {breach.problem.rstrip(',')}."
            question = Question("type", breach.variable, f"{fact} Is the spec right?")
            ask(question, side.data, [side.implementer])
    return list(queries.values())


def _contradictions(
    slips: set[tuple[str | None, str]], findings: Sequence[Discrepancy]
) -> Iterator[Question]:
    """What both sides do against the spec, so consistently that the spec may be what is wrong."""
    for finding in (check.finding for check in findings if check.finding.side == BOTH):
        fact = finding.summary.removesuffix(reporting.EITHER_IS_WRONG)
        if finding.check in STORAGE_CHECKS:
            yield Question("type", finding.variable, f"{fact}Is the spec's type or length right?")
        elif (finding.variable, finding.check) in slips:
            yield Question("slip", finding.variable, f"{fact}{WHO_ERRS}")


def _about_rows(data: Checked, rows: pl.Series | None) -> str:
    if rows is None:
        return ""
    keys = data.among(*(data.compared_by or data.stated.keys or ["USUBJID"]))
    positions = rows.arg_true()
    examples = "; ".join(key_text(data.dataset, keys, positions.head(SHOWN_ROWS).to_numpy()))
    link = ", such as " if len(positions) > SHOWN_ROWS else ": "
    return f"{ABOUT_ROWS}{counted(len(positions), 'row')}{link}{examples}."


def _coverage(data: Checked, outcome: Outcome) -> Iterator[Coverage]:
    for name in dict.fromkeys([*data.book.catalog[data.name], *data.dataset.names]):
        checked_by, ruling = outcome.checked_by.get(name, []), data.ruling(name)
        if name not in data:
            reason: str | None = "the dataset lacks it"
        elif data.is_left_out(name):
            reason = "it is left out of the comparison"
        elif ruling.unused:
            reason = f"its rule is not used: {ruling.unused[0]}"
        else:
            reason = outcome.reasons.get(name, ruling.reason)
        if not checked_by and reason is None:
            reason = "nothing that the spec says of it can be checked"
        yield Coverage(dataset=data.name, variable=name, checked_by=checked_by, reason=reason)
