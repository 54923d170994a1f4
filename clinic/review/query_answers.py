"""What the ledger adds to the queries: the answers, and what was accepted as the spec's fault."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from clinic.qc.findings import Query
from clinic.qc.query_causes import STORAGE_TOPIC, is_of_storage, merged, place_of, text_digest
from clinic.records.decisions import Cover, Decision, Entry
from clinic.review.decided_cells import DecidedCells
from clinic.review.decision_states import is_active
from clinic.review.ledger import SHORTEST_HASH, Ledger

ANSWER_TO = "the answer to "
NO_LONGER_RAISED = "This query is no longer raised. Its answer remains valid until it is withdrawn."


def standing_answers(ledger: Ledger) -> list[Entry]:
    """The answers that have been neither withdrawn nor replaced, oldest first."""
    answers, ended = ledger.entries_of("answer"), ledger.withdrawn_ids()
    for answer in answers:
        ended.update(answer.replaces)
    return [answer for answer in answers if answer.id not in ended]


def changed_answers(followed: Sequence[Entry], standing: Sequence[Entry]) -> list[str]:
    """For `Result.out_of_date`: those that were given or ended since a run followed its own."""
    changed = {entry.id for entry in followed} ^ {entry.id for entry in standing}
    queries = {entry.topic for entry in (*followed, *standing) if entry.id in changed}
    return [f"{ANSWER_TO}{query}" for query in sorted(queries)]


def changed_files(out_of_date: Sequence[str]) -> list[str]:
    return [name for name in out_of_date if not name.startswith(ANSWER_TO)]


def answers_named(ledger: Ledger, name: str) -> list[Entry]:
    """By the query's id, or by the start of the entry's hash. Merged clones may hold several."""
    could_be_hash = len(name) >= SHORTEST_HASH
    return [
        entry
        for entry in standing_answers(ledger)
        if entry.topic.upper() == name.upper()
        or (could_be_hash and entry.id.startswith(name.lower()))
    ]


def with_ledger(
    raised: Iterable[Query], decisions: Iterable[Decision], answers: Sequence[Entry]
) -> list[Query]:
    """Copies of the queries, with their answers, and with those that only the ledger has."""
    queries = {query.id: query for query in merged([*raised, *_spec_faults(decisions)])}
    by_query = defaultdict(list)
    for entry in answers:
        by_query[entry.topic].append(entry)
    for query_id, entries in by_query.items():
        query = queries.setdefault(query_id, _no_longer_raised(entries[0]))
        text = "\n".join(entry.reason or "" for entry in entries)
        answered = set().union(*(entry.basis for entry in entries))
        if answered.issuperset(query.basis):
            query.answer = text
        else:
            query.earlier_answer = text
        query.answered_by = "; ".join(f"{entry.by}, {entry.at:%Y-%m-%d}" for entry in entries)
    return list(queries.values())


def reopen_answered(groups: Iterable[DecidedCells], ledger: Ledger) -> None:
    """The spec's author may reply that the spec is right. Only a person can read that."""
    answers = standing_answers(ledger)
    for group in groups:
        entry = group.decision.entry
        if entry.ground != "spec-wrong" or not (group.is_root and group.present):
            continue
        query = _query_on(group.cover)
        on_query = {answer.id for answer in answers if answer.topic == query}
        if on_query and any(later.id in on_query for later in ledger.entries_after([entry.id])):
            group.reopen(
                f"The spec's author has since answered {query}. Confirm this if the answer "
                "agrees that the spec is wrong."
            )


def _query_on(cover: Cover) -> str:
    """The id of the query that the checks raise for the same slip, so that the two are joined."""
    topic = STORAGE_TOPIC if is_of_storage(cover.kind, cover.check) else "slip"
    return f"{place_of(cover.dataset, cover.variable)}.{topic}"


def _no_longer_raised(answer: Entry) -> Query:
    return Query(
        id=answer.topic,
        dataset=answer.dataset or "",
        variable=answer.variable,
        text=NO_LONGER_RAISED,
        places=answer.places,
    )


def _spec_faults(decisions: Iterable[Decision]) -> Iterator[Query]:
    for decision in decisions:
        entry = decision.entry
        if entry.ground != "spec-wrong" or not is_active(decision) or decision.fixed:
            continue
        cover = entry.covers[0]
        yield Query(
            id=_query_on(cover),
            dataset=cover.dataset,
            variable=cover.variable,
            text=f"{entry.by} says that the spec is wrong: {entry.reason}",
            raised_by=[entry.by],
            basis=[text_digest(entry.reason or "")],
        )
