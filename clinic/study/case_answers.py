"""The answers in a case's ledger, as agents and rules take them."""

from collections.abc import Sequence

from clinic.qc.query_causes import STORAGE_TOPIC, topic_of
from clinic.records.case import Case
from clinic.records.decisions import Entry
from clinic.records.result import Side
from clinic.review.ledger import open_ledger
from clinic.review.query_answers import standing_answers
from clinic.spec.answers import SpecAnswer


def case_answers(case: Case) -> list[SpecAnswer]:
    return as_spec_answers(answer_entries(case))


def answer_entries(case: Case) -> list[Entry]:
    """Oldest first. A ledger that fails verification gives none, and a run reports it."""
    ledger = open_ledger(case)
    if ledger.problems:
        # Else a program that follows an answer would be written again without it.
        has_agent = any(side.agent for side in case.implementers.values())
        if has_agent:
            ledger.require_sound()
        return []
    return standing_answers(ledger)


def as_spec_answers(entries: Sequence[Entry]) -> list[SpecAnswer]:
    return [
        SpecAnswer(
            places=tuple(entry.places),
            text=entry.reason or "",
            is_about_storage=topic_of(entry.topic) == STORAGE_TOPIC,
        )
        for entry in entries
    ]


def answer_remarks(sides: Sequence[Side]) -> list[str]:
    """For the account of independence: whoever answered may have seen either side's work."""
    remarks = []
    for side in sides:
        # The whole program is written again, and an answer can speak of any of its variables.
        variables_by_dataset: dict[str, list[str]] = {}
        for place in side.answered:
            dataset, _, variable = place.partition(".")
            variables_by_dataset.setdefault(dataset, []).append(variable or "its rows")
        for dataset, variables in variables_by_dataset.items():
            remarks.append(
                f"{side.name} derived {dataset} after answers to queries about "
                f"{', '.join(variables)}."
            )
    return remarks
