"""Each variable's rule in a case, and the drafting of those that it lacks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from clinic.checks.rulebook import RuleBook
from clinic.datasets import open_folder
from clinic.errors import ClinicError
from clinic.execution.case_files import case_spec
from clinic.files import write_whole
from clinic.records.case import Agent, Case
from clinic.rules.parsing import as_sql
from clinic.rules.rule import Origin, Rule, is_by_model
from clinic.rules.rules_file import RECORDS, method_hash
from clinic.study.case_answers import case_answers
from clinic.study.case_rules import case_rules
from clinic.study.results import Progress, picked, quiet
from clinic.study.rules_editing import add_rules

if TYPE_CHECKING:
    from clinic.agents.drafting import Drafts, RuleWriter


class ListedRule(Struct, kw_only=True):
    rule: str
    rows: str | None
    origin: Origin
    author: str | None


class VariableRules(Struct, kw_only=True):
    dataset: str
    variable: str | None  # None for the dataset's records
    method: str
    rules: list[ListedRule]
    reason: str | None  # why it has none, or why they cover only a part of the method
    unused: list[str]  # why its entry in rules.yaml is not used
    declined: str | None  # what a model said when it was asked for a rule


class Declined(Struct):
    """A model's word that a method cannot be made a rule. That model is not asked again."""

    author: str
    method_hash: str
    reason: str


def case_book(case: Case) -> RuleBook:
    spec = case_spec(case)
    if spec is None:
        raise ClinicError(f"{case.file}: rules need a spec. Name one under `spec`.")
    sdtm = open_folder(case.sdtm, case.encoding) if case.sdtm else {}
    return RuleBook(spec, sdtm, case_rules(case, spec), case_answers(case))


def list_rules(case: Case, wanted: Sequence[str] = ()) -> list[VariableRules]:
    book = case_book(case)
    listing = []
    for dataset in _datasets(case, book, wanted):
        declined = _declined(case, book, dataset)
        for name in (RECORDS, *book.catalog[dataset]):
            ruling = book.ruling(dataset, name)
            reason = _gap(book, dataset, name)
            word = declined.get(name) if reason else None
            listing.append(
                VariableRules(
                    dataset=dataset,
                    variable=None if name == RECORDS else name,
                    method=book.method(dataset, name),
                    rules=[_listed(rule) for rule in ruling.rules],
                    reason=reason,
                    unused=ruling.unused,
                    declined=f"{word.author}: {word.reason}" if word else None,
                )
            )
    return listing


def draft_rules(
    case: Case, agent: Agent, wanted: Sequence[str] = (), progress: Progress = quiet
) -> "list[Drafts]":
    """Has a model write the rules that are lacking, and stores them a dataset at a time."""
    from clinic.agents.drafting import Drafts, RuleWriter
    from clinic.agents.shared_inputs import SharedInputs
    from clinic.study.run import one_at_a_time

    with one_at_a_time(case):
        book = case_book(case)
        writer = RuleWriter(SharedInputs(case, book.spec), book, agent, progress)
        every = []
        for dataset in _datasets(case, book, wanted):
            drafts = Drafts(dataset, _lacking(case, book, dataset, writer.author))
            if not drafts.wanted:
                continue
            try:
                writer.draft(drafts)
            finally:
                _store(case, writer, drafts)
            every.append(drafts)
        return every


def _datasets(case: Case, book: RuleBook, wanted: Sequence[str]) -> list[str]:
    of_case = [name for name in case.datasets if name in book.spec.datasets]
    return picked(list(book.spec.datasets), wanted or of_case)[0]


def _listed(rule: Rule) -> ListedRule:
    text = rule.sql if rule.variable else f"SELECT * FROM {rule.source} WHERE {rule.sql}"
    rows = None if rule.rows is None else as_sql(rule.rows)
    return ListedRule(rule=text, rows=rows, origin=rule.origin, author=rule.author)


def _gap(book: RuleBook, dataset: str, name: str) -> str | None:
    """Why the rules do not say all that the method and its answers do."""
    ruling = book.ruling(dataset, name)
    if ruling.reason:
        return ruling.reason
    if ruling.coded_from and not ruling.rules:
        return f"it is a code of {ruling.coded_from}, and its method does not list the codes"
    for rule in ruling.rules:
        if rule.is_guess and rule.check == "copy":
            return f"the spec does not say that it is an unchanged copy of {rule.sql}"
        if rule.is_guess:
            return "the spec's words may be a remark, and not a rule"
    if not ruling.rules:
        return "the spec gives no method"
    if book.predates_answers(dataset, name) and not ruling.unused:
        return "the rule does not take the answers to its queries into account"
    return None


def _lacking(case: Case, book: RuleBook, dataset: str, author: str) -> list[str]:
    """The variables whose method no rule covers in full, and that no person has written one for."""
    declined = _declined(case, book, dataset)
    names = []
    for name in (RECORDS, *book.catalog[dataset]):
        is_ruled = _gap(book, dataset, name) is None
        was_declined = name in declined and declined[name].author == author
        if not (is_ruled or was_declined or _is_a_persons(book, dataset, name)):
            names.append(name)
    return names


def _is_a_persons(book: RuleBook, dataset: str, name: str) -> bool:
    entries = book.written.get(dataset, {}).get(name, [])
    return any(not is_by_model(entry.author) for entry in entries)


def _store(case: Case, writer: "RuleWriter", drafts: "Drafts") -> None:
    dataset = drafts.dataset
    now = case_book(case)  # a person may have written a rule while the model worked
    for name in list(drafts.entries):
        if _is_a_persons(now, dataset, name):
            del drafts.entries[name]
    if drafts.entries:
        in_order = {name: drafts.entries[name] for name in drafts.wanted if name in drafts.entries}
        add_rules(case.rules_file, dataset, in_order)
    if drafts.declined:
        declined = _declined(case, now, dataset)
        for name, reason in drafts.declined.items():
            digest = method_hash(writer.book.method(dataset, name))
            declined[name] = Declined(writer.author, digest, reason)
        write_whole(_declined_file(case, dataset), msgspec.json.encode(declined))


def _declined_file(case: Case, dataset: str) -> Path:
    return case.state / "drafts" / dataset.lower() / "declined.json"


def _declined(case: Case, book: RuleBook, dataset: str) -> dict[str, Declined]:
    """By variable, for the methods that have not changed since."""
    try:
        content = _declined_file(case, dataset).read_bytes()
        declined = msgspec.json.decode(content, type=dict[str, Declined])
    except (FileNotFoundError, msgspec.DecodeError):  # without it, the model is only asked again
        return {}
    return {
        name: word
        for name, word in declined.items()
        if word.method_hash == method_hash(book.method(dataset, name))
    }
