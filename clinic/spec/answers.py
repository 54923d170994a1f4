"""The spec author's answers to queries. Implementers follow them. They change no rule."""

from collections.abc import Sequence
from copy import deepcopy

from msgspec import Struct, json

from clinic.spec.model import Spec

CLARIFIED = "Answer to a query:"


class SpecAnswer(Struct, frozen=True):
    """All that an implementer may know of a query: neither who asked, nor what was asked."""

    places: tuple[str, ...]  # each DATASET or DATASET.VARIABLE that it is about
    text: str
    is_about_storage: bool = False  # a type or a length, which leaves the method as it is


def answers_for(spec: Spec, dataset: str, answers: Sequence[SpecAnswer]) -> list[SpecAnswer]:
    """Those about a dataset or its variables, and those about the spec as a whole."""

    def touches(place: str) -> bool:
        name = place.partition(".")[0]
        return name == dataset or name not in spec.datasets

    touching = []
    for answer in answers:
        places = tuple(filter(touches, answer.places))
        if places:
            touching.append(SpecAnswer(places, answer.text, answer.is_about_storage))
    return touching


def amendments(place: str, answers: Sequence[SpecAnswer]) -> list[str]:
    """What the answers add to the method of a variable, or of a dataset's records."""
    return [
        f"{CLARIFIED} {answer.text}"
        for answer in answers
        if place in answer.places and not answer.is_about_storage
    ]


def without_answers(text: str | None) -> str | None:
    """The spec's own words, of a text that answers were added to."""
    return (text or "").partition(CLARIFIED)[0].rstrip() or None


def with_answers(spec: Spec, answers: Sequence[SpecAnswer]) -> Spec:
    """A copy in which each answer ends the method that it is about."""
    amended = deepcopy(spec)
    for name, dataset in amended.datasets.items():
        for answer in answers_for(spec, name, answers):
            variables = [dataset.variable(place.partition(".")[2]) for place in answer.places]
            addition = f"{CLARIFIED} {answer.text}"
            if None in variables:
                dataset.method = _followed_by(dataset.method, addition)
            for variable in variables:
                if variable and answer.is_about_storage:
                    variable.comment = _followed_by(variable.comment, addition)
                elif variable:
                    variable.method = _followed_by(variable.method, addition)
    return amended


def as_first_written(spec: Spec) -> Spec:
    """Undoes `with_answers`, for a case whose spec was written by `clinic queries --spec-out`."""
    if CLARIFIED.encode() not in json.encode(spec.datasets):
        return spec
    original = deepcopy(spec)
    for dataset in original.datasets.values():
        dataset.method = without_answers(dataset.method)
        for variable in dataset.variables:
            variable.method = without_answers(variable.method)
            variable.comment = without_answers(variable.comment)
    return original


def _followed_by(text: str | None, addition: str) -> str:
    return f"{text}\n{addition}" if text else addition
