"""Answering a proposal, and signing off. The commands and the review page both call these.

A decision is named by its finding's id, a note's topic, or the start of its entry's hash.
"""

from collections.abc import Callable, Sequence
from functools import partial

from clinic.errors import ClinicError
from clinic.qc.findings import Finding
from clinic.records.case import Case
from clinic.records.decisions import Decision, Entry
from clinic.records.result import Result
from clinic.review import ledger
from clinic.review.decision_states import ENDED, is_active, same_name
from clinic.review.lookup import (
    entry_on_cause,
    find_assignment,
    find_decision,
    find_entry,
    find_signoff,
)
from clinic.review.query_answers import answers_named
from clinic.review.request import LedgerRequest, Seen, optional, writing
from clinic.review.signoff import obstacle, signed_hashes
from clinic.review.wildcards import expand, is_wildcard, matches, require_any


def approve(
    case: Case,
    *names: str,
    by: str,
    reason: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    with writing(case, by, run, seen) as request:

        def awaits_this_person(decision: Decision) -> bool:
            return decision.state == "proposed" and not same_name(by, decision.entry.by)

        names = _expand(
            request, names, awaits_this_person, "it has no proposal that you can approve"
        )
        for name, decision in _decisions(request, names, _is_pending):
            _check_approval(request, decision, name)
            request.respond("approve", decision.entry, reason)
    return request


def reject(
    case: Case,
    *names: str,
    by: str,
    reason: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    with writing(case, by, run, seen) as request:
        names = _expand(request, names, _is_pending, "it has no proposal that is awaiting approval")
        for name, decision in _decisions(request, names, _is_pending):
            if not _is_pending(decision):
                _require_pending(decision, name)
            request.respond("reject", decision.entry, reason)
    return request


def withdraw(
    case: Case,
    *names: str,
    by: str,
    reason: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    """Ends a decision, a note, an assignment, an answer or a sign-off. Its entry stays."""
    recorded = ledger.open_ledger(case)
    answers = {entry.id: entry for name in names for entry in answers_named(recorded, name)}
    names = tuple(name for name in names if not answers_named(recorded, name))
    with writing(case, by, run, seen, needs_run=bool(names)) as request:
        for answer in answers.values():
            _withdraw_answer(request, answer, reason)
        others = []
        if names or not answers:
            names = _expand(request, names, _is_pending, "an approved decision must be named")
        for name in names:
            standing = request.standing
            if entry := find_signoff(standing, name) or find_assignment(standing, name):
                _require_seen(request, name, entry)
                request.respond("withdraw", entry, reason)
            else:
                others.append(name)
        for name, decision in _decisions(request, others, is_active):
            if decision.state in ENDED:
                raise ClinicError(f"The decision on {name} has already been {decision.state}.")
            request.respond("withdraw", decision.entry, reason)
    return request


def _withdraw_answer(request: LedgerRequest, answer: Entry, reason: str | None) -> None:
    request.require_seen(answer.topic, lambda entry: entry.query == answer.query)
    if answer not in request.standing.run.result.answers:
        raise ClinicError(f"The answer to {answer.topic} has just been withdrawn or replaced.")
    request.respond("withdraw", answer, reason)


def signoff(
    case: Case,
    *datasets: str,
    by: str,
    cut: str | None = None,
    run: str | None = None,
    seen: Seen = None,
) -> LedgerRequest:
    """Records that datasets passed, for the data cut named `cut`."""
    with writing(case, by, run, seen) as request:
        result, files = request.standing.run.result, request.standing.files
        cut = optional(cut=cut).get("cut", f"as of {result.created:%Y-%m-%d}")
        for dataset in _datasets_to_sign(request, datasets):
            request.require_seen(dataset, partial(_is_about_dataset, dataset))
            if why := why_not_signable(result, dataset):
                raise ClinicError(f"{dataset} cannot be signed off: {why}.")
            request.record(
                "signoff",
                dataset=dataset,
                cut=cut,
                hashes=signed_hashes(result, files, dataset),
                accepted=result.accepted(dataset),
                probed=result.is_probed(dataset),
                probe_findings=[finding.id for finding in result.open_probe_findings(dataset)],
            )
    return request


def why_not_signable(result: Result, dataset: str) -> str | None:
    if result.failures:
        return f"the run failed on {result.failures[0].dataset}"
    if dataset in result.left_out:
        return "the last run left it out"
    if why := obstacle(result, dataset):
        return why
    if result.out_of_date:
        return f"{result.out_of_date[0]} has changed since the last run. Run the case again"
    return None


def _is_about_dataset(dataset: str, entry: Entry) -> bool:
    return dataset in entry.datasets


def _datasets_to_sign(request: LedgerRequest, names: Sequence[str]) -> list[str]:
    result = request.standing.run.result
    datasets = [name.upper() for name in names if not is_wildcard(name)]
    known = [
        *(summary.name for summary in result.datasets),
        *(it.dataset for it in result.findings),
    ]
    for dataset in dict.fromkeys(known):
        if dataset in datasets or not any(matches(name, dataset) for name in names):
            continue
        if dataset in result.signed_off:
            request.left[dataset] = "it is signed off already"
        elif why := why_not_signable(result, dataset):
            request.left[dataset] = why
        else:
            datasets.append(dataset)
    require_any(request, datasets)
    return list(dict.fromkeys(datasets))


def _expand(
    request: LedgerRequest, names: Sequence[str], waits: Callable[[Decision], bool], why_not: str
) -> tuple[str, ...]:
    def reason_to_leave(finding: Finding) -> str | None:
        decided = request.standing.decided.get(finding.id)
        if decided is None or not waits(decided.decision):
            return why_not
        if not decided.is_root:
            return f"it is covered by the decision on {decided.decision.entry.topic}"
        return None

    # A wildcard matches findings, so it never takes a note or a proposal whose finding is gone.
    on_findings = {decided.decision.entry.id for decided in request.standing.decided.values()}
    for decision in filter(waits, request.standing.decisions.values()):
        entry = decision.entry
        is_matched = any(is_wildcard(name) and matches(name, entry.topic) for name in names)
        if is_matched and entry.id not in on_findings:
            request.left[_name_in_full(entry)] = "it is on no finding, so it must be named"
    return tuple(expand(request, names, reason_to_leave))


def _name_in_full(entry: Entry) -> str:
    kind = "note" if entry.action == "note" else "proposal"
    return f"the {kind} on {entry.title} (entry {entry.short})"


def _decisions(
    request: LedgerRequest, names: Sequence[str], fits: Callable[[Decision], bool]
) -> list[tuple[str, Decision]]:
    """Each decision once, with the name that it was given by."""
    standing = request.standing
    decisions: dict[str, tuple[str, Decision]] = {}
    # A knock-on may be named beside its cause, so causes are looked up first.
    for name in sorted(names, key=lambda name: entry_on_cause(standing, name) is not None):
        on_cause = entry_on_cause(standing, name)
        if on_cause is None or on_cause.id not in decisions:
            decision = find_decision(standing, name, fits)
            _require_seen(request, name, decision.entry)
            decisions.setdefault(decision.entry.id, (name, decision))
            request.left.pop(_name_in_full(decision.entry), None)
    for finding_id, decided in standing.decided.items():
        if decided.decision.entry.id in decisions:
            request.left.pop(finding_id, None)
    return list(decisions.values())


def _require_seen(request: LedgerRequest, name: str, entry: Entry) -> None:
    request.require_seen(entry.topic or name, lambda other: other is entry)
    request.require_findings_seen(entry.topic or name, entry.covers)


def _check_approval(request: LedgerRequest, decision: Decision, name: str) -> None:
    standing, proposal = request.standing, decision.entry
    topic = proposal.topic or name
    if decision.state == "proposed" and decision.fixed and not find_entry(standing.ledger, name):
        raise ClinicError(
            f"The cells of {topic} have changed since the proposal: they no longer differ. To "
            f"approve it for the ADRG anyway, name its entry, {proposal.short}."
        )
    was_compared = decision.remaining or decision.fixed
    if decision.state == "proposed" and proposal.covers and not was_compared:
        dataset = proposal.covers[0].dataset
        raise ClinicError(f"The last run did not compare {dataset}. Run it before you approve.")
    if decision.state == "reopened":
        raise ClinicError(
            f"{topic} has changed since the proposal. Propose it again with `clinic confirm`."
        )
    _require_pending(decision, topic)
    if same_name(request.by, proposal.by):
        raise ClinicError(f"{proposal.by} wrote this proposal. Someone else must approve it.")
    from_same_account = same_name(ledger.system_account(), proposal.account)
    if from_same_account and not standing.ledger.case.same_account_approval:
        raise ClinicError(
            f"This case forbids approval from the author's system account ({proposal.account})."
        )


def _is_pending(decision: Decision) -> bool:
    return is_active(decision) and decision.approval is None


def _require_pending(decision: Decision, name: str) -> None:
    if decision.state in ENDED:
        raise ClinicError(f"The proposal on {name} has been {decision.state}. Make a new one.")
    if decision.state == "conflict":
        raise ClinicError(
            f"Decisions on {name} conflict. Withdraw one, or make a new one in their place."
        )
    if decision.approval and decision.fixed:
        raise ClinicError(
            f"The decision on {name} is approved already, for cells that no longer differ."
        )
    if decision.approval:
        raise ClinicError(
            f"{decision.approval.by} has already approved {name}. "
            "`clinic withdraw` ends that decision."
        )
