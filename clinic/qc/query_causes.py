"""Queries for the spec's author: one for each cause, shown on the findings that it may explain."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from clinic.qc.findings import STORAGE_CHECKS, SUBMITTED_FILE, Finding, Query
from clinic.qc.summary import DatasetSummary

LINT = "lint"  # in `raised_by`
STORAGE_TOPIC = "type"  # ends the id of a query about a variable's type or length
ABOUT_ROWS = " This applies to "  # in a question, what follows these words may name subjects
ATTRIBUTE_CHECKS = ("label", "format")


def place_of(dataset: str | None, variable: str | None) -> str:
    """ADSL.AGE, ADSL, or nothing."""
    return ".".join(name for name in (dataset, variable) if name)


def places_of(query: Query) -> list[str]:
    return query.places or [place_of(query.dataset, query.variable)]


def topic_of(query_id: str) -> str:
    return query_id.rpartition(".")[2]


def raisers(query: Query) -> str:
    """Who raised it, for a reader who has never heard of lint."""
    return ", ".join("clinic" if name == LINT else name for name in query.raised_by)


def text_digest(text: str) -> str:
    """An entry of `Query.basis`. Line breaks and spacing do not change it."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


def merged(queries: Iterable[Query]) -> list[Query]:
    """Copies of the queries. Those that have one id have one cause, and become one."""
    by_id: dict[str, Query] = {}
    for query in queries:
        first = by_id.get(query.id, query)
        by_id[query.id] = replace(
            first,
            text=_joined_text(first.text, query.text),
            raised_by=_union(first.raised_by, query.raised_by),
            places=_union(places_of(first), places_of(query)),
            basis=_union(first.basis, query.basis),
        )
    return list(by_id.values())


def _joined_text(first: str, second: str) -> str:
    return "\n".join(_union(first.split("\n"), second.split("\n")))


def _union(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def show_on_findings(
    queries: Sequence[Query], findings: Iterable[Finding], datasets: Iterable[DatasetSummary]
) -> None:
    """Gives each finding the queries about its variable, or about its dataset's rows and keys."""
    keys = {dataset.name: dataset.keys for dataset in datasets}
    by_place = defaultdict(list)
    for query in queries:
        is_about_storage = topic_of(query.id) == STORAGE_TOPIC
        for place in places_of(query):
            by_place[place, is_about_storage].append(query.id)
    for finding in findings:
        is_about_a_file = finding.kind in ("log", "not_compared") or finding.check == SUBMITTED_FILE
        if finding.check in ATTRIBUTE_CHECKS or is_about_a_file:
            continue
        variables = [finding.variable]
        if finding.kind == "unmatched_rows":
            variables = [None, *keys.get(finding.dataset, [])]
        is_about_storage = is_of_storage(finding.kind, finding.check)
        finding.queries = []
        for variable in variables:
            place = place_of(finding.dataset, variable)
            finding.queries = _union(finding.queries, by_place[place, is_about_storage])


def is_of_storage(kind: str, check: str | None) -> bool:
    """Whether a finding is about how a variable is stored, and not about its values."""
    return kind in ("attribute", "type_conflict") or check in STORAGE_CHECKS
