"""From a form that the page sent to an entry in the ledger."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from clinic.errors import ClinicError
from clinic.records.case import Case
from clinic.reports import wording
from clinic.reports.receipts import DONE
from clinic.review import approvals, proposals
from clinic.review.ledger import HASH, open_ledger
from clinic.review.query_answers import changed_files
from clinic.review.request import LedgerRequest
from clinic.review.standing import last_standing
from clinic.study import queries
from clinic.web.fields import Fields


def _answer_query(
    case: Case, query: str, *, by: str, text: str, run: str, seen: list[str]
) -> LedgerRequest:
    """An answer is bound to the spec as it is now, which must be what the page showed."""
    if changed := changed_files(last_standing(case, run).run.result.out_of_date):
        raise ClinicError(wording.out_of_date(changed))
    return queries.answer(case, query, by=by, text=text, seen=seen)


ACTIONS: dict[str, Callable[..., LedgerRequest]] = {
    "explain": proposals.explain,
    "accept": proposals.accept,
    "confirm": proposals.confirm,
    "assign": proposals.assign,
    "comment": proposals.comment,
    "note": proposals.note,
    "approve": approvals.approve,
    "reject": approvals.reject,
    "withdraw": approvals.withdraw,
    "signoff": approvals.signoff,
    "answer": _answer_query,
}
# These name an entry by its hash. A finding's id could have come to mean another proposal.
BY_ENTRY = ("approve", "reject", "withdraw")
MOST_NAMED = 5  # in a receipt


def decide(case: Case, action: str, form: Fields) -> str:
    """A page decides only on what it showed: its own run, and the ledger as it then was.

    Returns a sentence that says what was recorded.
    """
    if "run" not in form or "seen" not in form:
        raise ClinicError("The form must say which run and which decisions the page showed.")
    names = [*form.texts("finding"), *form.texts("dataset")]
    if action != "note" and not names:
        raise ClinicError("Nothing is ticked. Tick the items that this action applies to.")
    if action in BY_ENTRY and not all(HASH.fullmatch(name) for name in names):
        raise ClinicError("The form must name the entry that the page showed.")
    arguments = _arguments(form)
    try:
        inspect.signature(ACTIONS[action]).bind(case, *names, **arguments)
    except TypeError as error:
        raise ClinicError(f"The form does not fit {action}: {error}.") from error
    try:
        return _receipt(ACTIONS[action](case, *names, **arguments))
    except ClinicError as error:
        raise ClinicError(_without_hashes(str(error), case, names)) from error


def _arguments(form: Fields) -> dict[str, Any]:
    """A form's fields are its action's arguments, under the same names."""
    others = ("finding", "dataset", "extent", "ticked")
    arguments: dict[str, Any] = {
        name: form.text(name) for name in form.values if name not in others
    }
    arguments["seen"] = form.text("seen").split()
    if ticked := form.numbers("ticked"):
        arguments["ticked"] = ticked
    elif form.text("extent") == "some" and not form.text("where").strip():
        raise ClinicError(
            "The earlier proposal was for some of the rows, and none is ticked now. "
            "Tick the rows that this one is for, or choose every row."
        )
    return arguments


def _receipt(request: LedgerRequest) -> str:
    entries = request.standing.ledger.entries
    titles = [entries.get(entry.about or "", entry).title for entry in request.entries]
    named = wording.first_few(titles, MOST_NAMED)
    return f"Saved. {DONE[request.entries[0].action]}: {named}, by {request.by}."


def _without_hashes(message: str, case: Case, names: list[str]) -> str:
    """The person chose a finding, and has never seen the hash that the form sent for it."""

    def topic(match: re.Match[str]) -> str:
        entry = open_ledger(case).entries.get(match[0]) if match[0] in names else None
        return entry.title if entry else match[0]

    return HASH.sub(topic, message)
