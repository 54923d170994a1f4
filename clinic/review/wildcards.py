"""Names with `*` in them. A wildcard takes only what waits for the action and is safe in bulk."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from clinic.errors import ClinicError
from clinic.qc.findings import Finding
from clinic.review.decided_cells import proved_causes
from clinic.review.lookup import finding_named
from clinic.review.request import LedgerRequest
from clinic.review.standing import Standing

WhyNot = Callable[[Finding], str | None]


def is_wildcard(name: str) -> bool:
    return "*" in name or "?" in name


def matches(wildcard: str, name: str) -> bool:
    return fnmatchcase(name.upper(), wildcard.upper().replace("[", "[[]"))


def expand(request: LedgerRequest, names: Sequence[str], why_not: WhyNot) -> list[str]:
    """`names`, with each wildcard replaced by the findings that it takes.

    `why_not` says why a finding does not wait for this action. What is left goes in `request.left`.
    """
    standing = request.standing
    wildcards = [name for name in names if is_wildcard(name) and not finding_named(standing, name)]
    taken = {name.upper(): name for name in names if name not in wildcards}
    by_name_only = must_be_named(standing)
    for wildcard in wildcards:
        matching = [it for it in standing.run.result.all_findings if matches(wildcard, it.id)]
        if not matching:
            raise ClinicError(f"No finding of the last run matches {wildcard}.")
        for finding in matching:
            if finding.id.upper() in taken:
                continue
            reason = why_not(finding) or by_name_only.get(finding.id)
            if reason:
                request.left[finding.id] = reason
            else:
                taken[finding.id.upper()] = finding.id
    require_any(request, list(taken.values()))
    return list(taken.values())


def require_any(request: LedgerRequest, taken: Sequence[str]) -> None:
    if not taken:
        reasons = [f"{name}: {reason}." for name, reason in request.left.items()]
        reasons.sort(key=lambda reason: "must be named" not in reason)
        raise ClinicError(" ".join(["Nothing was recorded.", *reasons[:5]]))


def must_be_named(standing: Standing) -> dict[str, str]:
    """By id, why a finding is left out by a wildcard, and by "Select all" on the page."""
    result = standing.run.result
    reasons = {}
    for finding in result.all_findings:
        if why := _why_not_in_bulk(standing, finding):
            reasons[finding.id] = f"{why}, so it must be named"

    # A decision on a cause would take its reopened knock-ons with it.
    undecided = {finding.id: finding for finding in result.findings if finding.status == "open"}
    effects = [undecided[name] for name in result.reopened if name in undecided]
    visited = set(result.reopened)
    for effect in effects:
        for cause in proved_causes(effect):
            if cause in undecided and cause not in visited:
                visited.add(cause)
                effects.append(undecided[cause])
                reasons[cause] = "a downstream difference was reopened, so it must be named"
    return reasons


def _why_not_in_bulk(standing: Standing, finding: Finding) -> str | None:
    if finding.id in standing.run.result.reopened:
        return "it was reopened"
    if standing.origin(finding).grade == "critical":
        return "it is critical"
    if finding.kind == "revised":
        return "the sides agree only after a revision"
    if finding.held_challenge:
        return "a challenge waits for approval"
    if finding.caused_by and not finding.proved:
        return f"it probably follows from {finding.caused_by}"
    return None
