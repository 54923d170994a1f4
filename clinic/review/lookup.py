"""From what a person types to the finding or the entry that it means."""

from collections.abc import Callable, Sequence

from clinic.errors import ClinicError, did_you_mean
from clinic.qc.findings import Finding
from clinic.qc.query_causes import place_of
from clinic.records.decisions import Decision, Entry
from clinic.review.decision_states import is_active
from clinic.review.ledger import SHORTEST_HASH, Ledger
from clinic.review.proposed_cells import knock_ons
from clinic.review.query_answers import answers_named
from clinic.review.standing import Standing


def find_finding(standing: Standing, name: str) -> Finding:
    finding = finding_named(standing, name)
    if finding is None:
        hint = did_you_mean(name, [finding.id for finding in standing.run.result.all_findings])
        raise ClinicError(f"The last run has no finding {name}.{hint} `clinic status` lists them.")
    return finding


def finding_named(standing: Standing, name: str) -> Finding | None:
    """Ids differ in more than letter case, so a name matches in any."""
    for finding in standing.run.result.all_findings:
        if finding.id.upper() == name.upper():
            return finding
    return None


def reopened_among(standing: Standing, names: Sequence[str]) -> list[str]:
    """The ids of the reopened findings that a decision on `names` would be about."""
    result = standing.run.result
    proved = knock_ons(result, only_proved=True)
    named = set()
    for name in names:
        finding, entry = finding_named(standing, name), find_entry(standing.ledger, name)
        if finding:
            named |= {finding.id, *(knock_on.id for knock_on in proved[finding.id])}
            named |= {it.id for it in result.findings if finding.id in it.follows_from}
        for finding_id, decided in standing.decided.items():
            proposal = decided.decision.entry
            is_its_topic = not finding and proposal.topic.upper() == name.upper()
            if proposal is entry or is_its_topic:
                named.add(finding_id)
    return [finding_id for finding_id in result.reopened if finding_id in named]


def find_entry(ledger: Ledger, name: str) -> Entry | None:
    """By the start of its hash."""
    if len(name) < SHORTEST_HASH:
        return None
    entries = [entry for entry in ledger.entries.values() if entry.id.startswith(name.lower())]
    if len(entries) > 1:
        raise ClinicError(f"{len(entries)} entries start with {name}. Give more of the hash.")
    return entries[0] if entries else None


def traced_entries(standing: Standing, name: str) -> list[Entry]:
    """An approval leads to its proposal, and a variable to its decisions and its answers."""
    if entry := find_entry(standing.ledger, name):
        return [standing.ledger.entries[entry.about or entry.id]]
    if answers := answers_named(standing.ledger, name):
        return answers
    place = name.upper()
    entries = [
        decision.entry
        for decision in filter(is_active, standing.decisions.values())
        if place in _places_of(decision.entry)
    ]
    entries += [answer for answer in standing.run.result.answers if place in answer.places]
    return entries or [entry_on_cause(standing, name) or find_decision(standing, name).entry]


def _places_of(entry: Entry) -> set[str]:
    places = [place_of(cover.dataset, cover.variable) for cover in entry.covers]
    return {place.upper() for place in (entry.topic, *places)}


def entry_on_cause(standing: Standing, name: str) -> Entry | None:
    """The entry that covers this finding as a knock-on, if one does."""
    finding = finding_named(standing, name)
    decided = standing.decided.get(finding.id) if finding else None
    return decided.decision.entry if decided and not decided.is_root else None


def find_signoff(standing: Standing, name: str) -> Entry | None:
    """By its entry, or by its dataset unless a note goes by that name too."""
    named_entry = find_entry(standing.ledger, name)
    for signoff in standing.run.result.signoffs:
        entry = signoff.entry
        if entry is named_entry:
            return entry
        if entry.dataset != name.upper():
            continue
        for decision in filter(is_active, standing.decisions.values()):
            if decision.entry.topic == entry.topic:
                raise ClinicError(
                    f"{name} has a sign-off ({entry.short}) and a note ({decision.entry.short}). "
                    "Name the entry."
                )
        return entry
    return None


def find_assignment(standing: Standing, name: str) -> Entry | None:
    """By its entry, or by its finding unless a decision is on that too."""
    assignments = standing.run.result.assignments
    named_entry = find_entry(standing.ledger, name)
    if named_entry in assignments.values():
        return named_entry
    finding = finding_named(standing, name)
    if finding and finding.id not in standing.decided:
        return assignments.get(finding.id)
    return None


def find_decision(
    standing: Standing, name: str, fits: Callable[[Decision], bool] = is_active
) -> Decision:
    """By its entry, by the finding that it applies to, or by the name that it was made under.

    Of several, one that `fits` the action is meant. If none fits, the latest is returned, so that
    the action can say why it refuses.
    """
    standing.ledger.require_sound()
    entry = find_entry(standing.ledger, name)
    if entry and entry.id in standing.decisions:
        return standing.decisions[entry.id]

    finding = finding_named(standing, name)
    decided = standing.decided.get(finding.id) if finding else None
    if decided and not decided.is_root:
        cause = decided.decision.entry.topic
        raise ClinicError(
            f"{name} was decided as a downstream difference of {cause}. Name that finding instead."
        )
    if decided and fits(decided.decision) and decided.decision.state != "conflict":
        return decided.decision

    candidates = {it.entry.id: it for it in _made_under(standing, name, finding)}
    if finding and finding.decision:
        candidates.pop(finding.decision, None)
        candidates[finding.decision] = standing.decisions[finding.decision]
    if not candidates:
        finding_id = find_finding(standing, name).id
        raise ClinicError(f"Nothing is proposed for {finding_id}. Explain or accept it first.")
    fitting = list(filter(fits, candidates.values()))
    if len(fitting) > 1:
        choices = [f"{it.entry.short} ({it.entry.action} by {it.entry.by})" for it in fitting]
        raise ClinicError(
            f"{name} has {len(fitting)} decisions: {', '.join(choices)}. Name one by its entry."
        )
    return (fitting or list(candidates.values()))[-1]


def _made_under(standing: Standing, name: str, finding: Finding | None) -> list[Decision]:
    """Ids move between data cuts, so a decision that now applies to another finding is left out."""
    elsewhere = set()
    for finding_id, decided in standing.decided.items():
        is_other = finding and standing.origins[finding_id] is not standing.origins.get(finding.id)
        if decided.is_root and is_other:
            elsewhere.add(decided.decision.entry.id)
    return [
        decision
        for decision in standing.decisions.values()
        if decision.entry.topic.upper() == name.upper() and decision.entry.id not in elsewhere
    ]
