"""Gathers a case's queries for the spec's author, and records the answers."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from clinic.datasets import Dataset, open_folder
from clinic.errors import ClinicError, did_you_mean
from clinic.execution.case_files import case_deliveries, case_spec
from clinic.files import write_whole
from clinic.qc.assumptions import assumptions_by_variable
from clinic.qc.context import Context
from clinic.qc.findings import Query
from clinic.qc.query_causes import (
    LINT,
    STORAGE_TOPIC,
    merged,
    place_of,
    places_of,
    text_digest,
    topic_of,
)
from clinic.records.case import Case
from clinic.reports.query_list import new_answers
from clinic.review.query_answers import with_ledger
from clinic.review.request import LedgerRequest, required, writing
from clinic.review.standing import Standing, recorded_standing
from clinic.spec import Spec, spec_yaml
from clinic.spec.answers import with_answers
from clinic.spec.lineage import downstream
from clinic.spec.lint import SpecFinding, lint_spec
from clinic.study.case_answers import case_answers
from clinic.study.case_datasets import runs_programs

# Lint sees these before any run. They take the topic under which the checks raise the same cause.
CHECKS_TOPICS = {
    "absent_value": "spelling",
    "silent_on_missing": "missing",
    "length": STORAGE_TOPIC,
    "type": STORAGE_TOPIC,
}
QUOTED = re.compile(r"'.+?'")
BARE_WORDS = "yes|no|y|n|ok|okay|right|correct|agreed|confirmed|tbd|tbc|todo|pending|n/?a"
BARE_ANSWER = re.compile(rf"\W*(({BARE_WORDS})\b\W*)*", re.I)


@dataclass
class QueryList:
    queries: list[Query]
    spec: Spec | None
    limits: list[str]  # what may be missing from it, and why


def queries_of_run(context: Context, from_checks: list[Query]) -> list[Query]:
    """Lint's findings, the checks' queries, and what the implementers' logs say they assumed."""
    spec = context.spec
    if spec is None:
        return merged(_assumptions(context))
    made = {*context.base.datasets, *context.compare.datasets}
    linted = context.cache.get("lint", list[Query], lambda: list(lint_queries(spec, context.sdtm)))
    from_lint = {query.id: query for query in merged(linted) if _is_in(query, spec, made)}
    queries = list(from_lint.values())
    for query in from_checks:
        text = _text_beside(query, from_lint.get(query.id))
        queries.append(replace(query, text=text, basis=_basis(spec, places_of(query))))
    return _with_spec(spec, merged([*queries, *_assumptions(context)]))


def case_queries(case: Case) -> QueryList:
    return _listed(case, recorded_standing(case))


def answer(
    case: Case, name: str, *, by: str, text: str, seen: Collection[str] | None = None
) -> LedgerRequest:
    """Records the answer to a query, in place of any earlier one. It needs no run."""
    with writing(case, by, None, seen, needs_run=False) as request:
        listed = _listed(case, request.standing)
        _record_answer(request, listed.spec, _query_named(listed.queries, name), text)
    return request


def answer_from_workbook(case: Case, path: Path, *, by: str) -> LedgerRequest:
    """Records all the new answers in a workbook of queries, or none if one is refused."""
    with writing(case, by, None, None, needs_run=False) as request:
        listed = _listed(case, request.standing)
        try:
            for query, text in new_answers(path, listed.queries):
                _record_answer(request, listed.spec, query, text)
        except ClinicError as error:
            raise ClinicError(f"{error} No answer was recorded.") from None
    return request


def _record_answer(request: LedgerRequest, spec: Spec | None, query: Query, text: str) -> None:
    text = required(text=text)["text"]
    if BARE_ANSWER.fullmatch(text):
        raise ClinicError(
            f'The answer "{text}" to {query.id} says too little. Write a full statement, such as '
            '"ENDDT means RFENDT". Programmers and reviewers may read it without the question.'
        )
    request.require_seen(query.id, lambda entry: entry.query == query.id)
    places = places_of(query)
    datasets = list(dict.fromkeys(place.partition(".")[0] for place in places))
    earlier = request.standing.run.result.answers
    request.record(
        "answer",
        query=query.id,
        dataset=query.dataset or None,
        variable=query.variable,
        reason=text,
        places=places,
        basis=query.basis,
        bears_on=_reached(spec, datasets),
        replaces=[entry.id for entry in earlier if entry.query == query.id],
    )


def write_answered_spec(case: Case, path: Path) -> None:
    """The spec as YAML, in which each answer ends the method that it is about."""
    spec = case_spec(case)
    if spec is None:
        raise ClinicError(f"{case.file} names no spec to add the answers to.")
    if path.exists() or path.suffix.lower() not in (".yaml", ".yml"):
        raise ClinicError(f"{path}: name a .yaml file that does not exist yet.")
    write_whole(path, spec_yaml(with_answers(spec, case_answers(case))))


def _spec_words(spec: Spec, place: str) -> str:
    """What the spec says of a variable, or of a dataset's rows."""
    dataset, _, name = place.partition(".")
    described = spec.datasets.get(dataset)
    if described is None:
        return ""
    if not name:
        return described.method or ""
    variable = described.variable(name)
    return variable.text if variable else ""


def _with_spec(spec: Spec, queries: list[Query]) -> list[Query]:
    """Copies that quote the spec, in the spec's order."""
    positions: dict[str, int] = {}
    for name, dataset in spec.datasets.items():
        for variable in (None, *(variable.name for variable in dataset.variables)):
            positions.setdefault(place_of(name, variable), len(positions))
    quoting = []
    for query in sorted(queries, key=lambda query: positions.get(places_of(query)[0], -1)):
        texts = dict.fromkeys(_spec_words(spec, place) for place in places_of(query))
        quoting.append(replace(query, spec="\n".join(filter(None, texts))))
    return quoting


def lint_queries(spec: Spec, sdtm: Mapping[str, Dataset]) -> Iterator[Query]:
    """One for each finding. Those with one cause have one id."""
    findings = lint_spec(spec, sdtm).findings
    # A fault that a variable takes into every dataset that copies it is asked about once.
    first_places: dict[tuple[str | None, str], str] = {}
    for finding in sorted(findings, key=lambda finding: finding.dataset != "ADSL"):
        first_places.setdefault((finding.variable, finding.summary), finding.place)
    on_unknown_name: dict[str, str] = {}
    for finding in findings:
        text = finding.summary + (finding.hint or " What should the spec say?")
        if name := _unknown_name(finding):
            text = on_unknown_name.setdefault(name, text)
        is_copied = finding.variable and finding.reference
        cause = first_places[finding.variable, finding.summary] if is_copied else finding.place
        topic = CHECKS_TOPICS.get(finding.kind, finding.kind)
        yield Query(
            id=f"{name or cause}.{topic}",
            dataset=finding.dataset,
            variable=finding.variable,
            text=text,
            raised_by=[LINT],
            basis=_basis(spec, [finding.place]),
        )


def _unknown_name(finding: SpecFinding) -> str | None:
    """A name that does not exist is one query, however many methods use it."""
    if finding.kind != "dead_reference" or not finding.reference:
        return None
    if "." in finding.reference or finding.variable is None:
        return finding.reference
    return f"{finding.dataset}.{finding.reference}"


def _basis(spec: Spec, places: list[str]) -> list[str]:
    return [text_digest(f"{place} {_spec_words(spec, place)}") for place in places]


def _is_in(query: Query, spec: Spec, datasets: Collection[str]) -> bool:
    """A query about the spec as a whole is in every dataset."""
    names = [place.partition(".")[0] for place in places_of(query)]
    return any(name in datasets or name not in spec.datasets for name in names)


def _text_beside(of_check: Query, of_lint: Query | None) -> str:
    """Lint's words, if both ask about the spelling of one value."""
    if of_lint is None or topic_of(of_check.id) != "spelling":
        return of_check.text
    value = QUOTED.search(of_check.text)
    return of_lint.text if value and value[0] in of_lint.text else of_check.text


def _assumptions(context: Context) -> Iterator[Query]:
    """An agent's queries too. What is assumed of a variable joins the query that covers it."""
    raised = [*context.base.queries, *context.compare.queries]
    yield from raised
    covering = {place: query.id for query in raised for place in places_of(query)}
    for work in (context.base, context.compare):
        in_queries = {digest for query in work.queries for digest in query.basis}
        for dataset in work.logs:
            for variable, assumed in assumptions_by_variable(work, dataset).items():
                texts = [text for text in assumed if text_digest(text) not in in_queries]
                if not texts:
                    continue
                place = place_of(dataset, variable)
                yield Query(
                    id=covering.get(place, f"{place}.assumption"),
                    dataset=dataset,
                    variable=variable or None,
                    text="\n".join(f"{work.name} assumed: {text}" for text in texts),
                    raised_by=[work.name],
                    basis=[text_digest(text) for text in texts],
                )


def _listed(case: Case, standing: Standing) -> QueryList:
    """Lint reads the spec as it is now. The rest is as the last run left it."""
    spec, result = case_spec(case), standing.run.result
    sdtm = open_folder(case.sdtm, case.encoding) if case.sdtm else {}
    from_lint, others = [], []
    if spec:
        in_use = _datasets_in_use(case, spec)
        for query in merged(lint_queries(spec, sdtm)):
            if _is_in(query, spec, in_use):
                from_lint.append(query)
            else:
                others.append(query.dataset)
    of_run = standing.undecided.run.result.queries
    raised = [*from_lint, *(query for query in of_run if query.raised_by != [LINT])]
    queries = with_ledger(raised, result.decisions, result.answers)

    limits = []
    if not result.run:
        limits.append(
            "The case has not been run, so there are no queries from the checks or the logs yet."
        )
    elif result.out_of_date:
        limits.append(
            f"Since the last run, {result.out_of_date[0]} has changed. Run the case again to "
            "update the queries that come from the checks and from the sides' assumptions."
        )
    elif missed := [*result.left_out, *(failure.dataset for failure in result.failures)]:
        limits.append(f"The last run did not check {', '.join(dict.fromkeys(missed))}.")
    if others:
        limits.append(
            f"The spec has faults in {', '.join(dict.fromkeys(others))} too. They become queries "
            "when the case compares those datasets. `clinic lint` lists them now."
        )
    if spec and not sdtm:
        limits.append(
            "The case has no `sdtm`, so the names in the spec were not checked against the SDTM."
        )
    return QueryList(_with_spec(spec, queries) if spec else queries, spec, limits)


def _datasets_in_use(case: Case, spec: Spec) -> Collection[str]:
    """Those that a run would have. Before the first delivery, that is the whole spec."""
    if case.datasets or runs_programs(case):
        return case.datasets or spec.datasets
    return case_deliveries(case, spec).names or spec.datasets


def _query_named(queries: list[Query], name: str) -> Query:
    for query in queries:
        if query.id.upper() == name.upper():
            return query
    hint = did_you_mean(name, [query.id for query in queries])
    raise ClinicError(f"There is no query {name}.{hint} `clinic queries` lists them.")


def _reached(spec: Spec | None, datasets: list[str]) -> list[str]:
    """The datasets that an answer about these bears on."""
    if spec is None:
        return datasets
    if not spec.datasets.keys() >= set(datasets):  # it is about the spec as a whole
        return list(dict.fromkeys([*datasets, *spec.datasets]))
    return downstream(spec, datasets)
