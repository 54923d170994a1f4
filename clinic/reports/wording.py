"""The sentences that the terminal, the page, the workbook, the listing and the ADRG share."""

from collections.abc import Mapping, Sequence

from clinic.qc.summary import DatasetSummary
from clinic.qc.text import counted, percent
from clinic.records.decisions import Accepted, Decision, Entry, Ground, Reopening, SignOff, State
from clinic.records.result import Independence, Result, Side
from clinic.review.query_answers import changed_files

ACTIONS = {"explain": "Explanation", "accept": "Acceptance", "note": "Note"}
STATES: dict[State, str] = {
    "proposed": "awaiting approval",
    "approved": "approved",
    "awaiting_base": "approved, awaiting a change to the base",
    "contradicted": "contradicted",
    "unchecked": "not checked against the data",
    "reopened": "reopened",
    "conflict": "in conflict",
    "rejected": "rejected",
    "withdrawn": "withdrawn",
    "replaced": "replaced",
}
AUTHORSHIP = {
    "blind_agent": "written blind by",
    "declared": "declared independent by",
    "revised": "revised since it was sealed by",
}
GROUNDS: dict[Ground, str] = {
    "qc-wrong": "the QC side is wrong",
    "spec-wrong": "the spec is wrong",
    "data-issue": "the source data has a known issue",
}
VARIABLE_STATUSES = {
    "equal": "equal",
    "different": "different",
    "only_base": "only in base",
    "only_compare": "only in compare",
    "type_conflict": "type conflict",
}
SAME_ACCOUNT = "approved from the author's own system account"


def is_are(count: int) -> str:
    return "is" if count == 1 else "are"


def first_few(names: Sequence[str], limit: int) -> str:
    """Such as "A, B and 3 more"."""
    named = ", ".join(names[:limit])
    if len(names) > limit:
        named += f" and {len(names) - limit:,} more"
    return named


def verdict(result: Result) -> str:
    """An out-of-date result says nothing of today's files, whether it passed or failed."""
    if result.out_of_date and result.verdict != "untrusted":
        return "out of date"
    return result.verdict


def headline(result: Result) -> str:
    """The reason for the verdict, in one sentence."""
    if result.verdict == "untrusted":
        return "The two sides are not independent, so their agreement proves nothing."
    if result.out_of_date:
        return out_of_date(result.out_of_date)
    if result.failures:
        return f"The run is incomplete: {', '.join(result.failed_datasets)} failed."
    if result.open_findings():
        return not_approved(result)
    if result.findings:
        return "Every finding has been reviewed and approved."
    if any(variable.attributes for dataset in result.datasets for variable in dataset.variables):
        return "The two sides agree on every value that was compared, but some attributes differ."
    if result.datasets:
        return "The two sides agree on everything that was compared."
    if result.checked:
        return "One side was checked alone, and nothing was found."
    return "Nothing was compared."


def verdict_line(result: Result) -> str:
    return f"{verdict(result).upper()}. {headline(result)}"


def not_approved(result: Result) -> str:
    count = len(result.open_findings())
    findings = counted(len(result.findings), "finding")
    if count == 0:
        return f"{len(result.findings):,} of {findings} {is_are(len(result.findings))} approved."
    return f"{count:,} of {findings} {is_are(count)} not approved."


def out_of_date(changed: Sequence[str]) -> str:
    if files := changed_files(changed):
        cause = f"Files have changed since this run ({first_few(files, 3)})"
    else:
        cause = "A query was answered since this run, or an answer was withdrawn"
    return f"{cause}, so it is out of date. Run the case again."


def tally(result: Result) -> list[str]:
    """The counts that stand beside the verdict."""
    lines = []
    if result.totals and result.findings:
        grades = ", ".join(f"{count:,} {grade}" for grade, count in result.totals.grades.items())
        share = percent(result.totals.explainable_share)
        roots = counted(len(result.roots), "root cause")
        lines.append(f"{grades}. The explainable share is {share} of {roots}.")
    lines += coverage(result)
    unanswered = sum(query.answer is None for query in result.queries)
    if unanswered == 1:
        lines.append("1 query needs an answer from the spec's author.")
    elif unanswered:
        lines.append(f"{unanswered:,} queries need an answer from the spec's author.")
    if since := since_last_run(result):
        lines.append(since)
    return lines + probing(result)


def probing(result: Result) -> list[str]:
    """What `clinic probe` has left to do, if it was ever run."""
    lines = []
    if open_ids := [finding.id for finding in result.open_probe_findings()]:
        lines.append(
            f"`clinic probe` has {counted(len(open_ids), 'open finding')} on changed data: "
            f"{first_few(open_ids, 3)}. The verdict does not count such findings."
        )
    if lapsed := [dataset for dataset, probe in result.probes.items() if probe.lapsed]:
        lines.append(f"The programs of {', '.join(lapsed)} have changed since they were probed.")
    return lines


def probed_at_signoff(entry: Entry) -> list[str]:
    """Nothing for another kind of entry, or for a sign-off that does not record it."""
    if entry.probe_findings:
        return [
            f"These findings of `clinic probe` were still open: {', '.join(entry.probe_findings)}."
        ]
    if entry.probed is None:
        return []
    return ["It was probed, and nothing was open." if entry.probed else "It was not probed."]


def coverage(result: Result) -> list[str]:
    """A sentence on what is checked by more than the other side, if the run has a spec."""
    if not result.coverage:
        return []
    checked = sum(bool(variable.checked_by) for variable in result.coverage)
    variables = counted(len(result.coverage), "variable")
    return [
        f"{checked:,} of {variables} {is_are(checked)} also checked against a rule or a source."
    ]


def since_last_run(result: Result) -> str | None:
    marks = [finding.change for finding in result.findings]
    if not result.fixed and not any(marks):
        return None
    new, changed = marks.count("new"), marks.count("changed")
    line = f"Since the last run: {new} new, {changed} changed, {len(result.fixed)} fixed."
    if result.newly_compared:
        line += f" This leaves out {first_few(result.newly_compared, 5)}, which it did not compare."
    return line


def tolerances(datasets: Sequence[DatasetSummary]) -> list[str]:
    """Each tolerance once. It names its datasets if others have another."""
    by_tolerance: dict[str, list[str]] = {}
    for dataset in datasets:
        by_tolerance.setdefault(dataset.tolerance, []).append(dataset.name)
    if len(by_tolerance) == 1:
        return [f"Tolerance: {datasets[0].tolerance}."]
    return [f"Tolerance in {first_few(names, 12)}: {text}." for text, names in by_tolerance.items()]


def limits(result: Result) -> list[str]:
    """What the verdict does not cover, because someone decided or asked for that."""
    return [*accepted_lines(result.accepted()), *exclusions(result)]


def exclusions(result: Result) -> list[str]:
    """What the run was asked to leave out."""
    lines = []
    if result.fail_on:
        lines.append(f"As requested, findings below {result.fail_on} do not fail this run.")
    lines += result.excluded
    for dataset in result.datasets:
        lines += [f"{dataset.name}: {line}" for line in dataset.excluded]
    return lines


def accepted_lines(accepted: Mapping[Ground, Accepted]) -> list[str]:
    """What was closed although the sides still differ, for a verdict or a sign-off."""
    lines = []
    for ground, counts in accepted.items():
        line = (
            f"{counted(counts.findings, 'finding')} ({counts.critical:,} critical) "
            f"{is_are(counts.findings)} accepted because {GROUNDS[ground]}."
        )
        if ground == "qc-wrong" and counts.cells:
            line += f" There is no independent confirmation of {counted(counts.cells, 'cell')}."
        lines.append(line)
    return lines


def independence_lines(independence: Independence) -> list[str]:
    sides = [side_line(side) for side in independence.sides]
    return [*sides, *shared_code(independence), *independence.reasons]


def side_line(side: Side) -> str:
    execution = f"{side.execution} ({side.sandbox})" if side.sandbox else side.execution
    if side.authorship == "declared" and not side.author:
        return f"{side.name}: {execution}; case.yaml names no `author` to declare it independent"
    return f"{side.name}: {execution}; {AUTHORSHIP[side.authorship]} {side.author or 'its author'}"


def shared_code(independence: Independence) -> list[str]:
    """A sentence on the program that is most like the other side's code, if both have programs."""
    if not independence.shared_code:
        return []
    most = max(independence.shared_code, key=lambda code: code.derivation_share)
    return [
        (
            f"At most {most.derivation_share:.0%} of a program is also in the other side's code "
            f"({most.program} of {most.side}), not counting boilerplate."
        )
    ]


def state(decision: Decision) -> str:
    if decision.fixed:
        return f"{STATES[decision.state]}; no longer differs"
    return STATES[decision.state]


def changes(reopening: Reopening) -> str:
    return f"{reopening.changed:,} new or changed, {reopening.gone:,} gone"


def approval(decision: Decision) -> str | None:
    if decision.approval is None:
        return None
    if decision.same_account:
        return f"{decision.approval.signature}; {SAME_ACCOUNT}"
    return decision.approval.signature


def signed(signoff: SignOff | None, in_full: bool = True) -> str:
    if signoff is None:
        return "not signed off"
    if not in_full:
        return "expired" if signoff.lapsed else "signed off"
    details = f"data cut {signoff.entry.cut}, by {signoff.entry.signature}"
    for line in [*accepted_lines(signoff.entry.accepted), *probed_at_signoff(signoff.entry)]:
        details += f". {line.removesuffix('.')}"
    if signoff.lapsed:
        return f"expired, because {signoff.lapsed} (it was for {details})"
    return f"signed off for {details}"


def progress(result: Result) -> dict[str, str]:
    """By a finding's id, what has been done about it. A finding that nobody touched is absent."""
    remarks = {name: f"assigned to {entry.to}" for name, entry in result.assignments.items()}
    decisions = {decision.entry.id: decision for decision in result.decisions}
    for finding in result.all_findings:
        decision = decisions.get(finding.decision or "")
        if decision is None or finding.id in remarks:
            continue
        entry = decision.entry
        is_in_force = finding.status == decision.state
        # A decision may stand, and yet not cover this finding's cells as they are now.
        is_reopened = decision.state in ("proposed", "approved") and not is_in_force
        outcome = "reopened" if is_reopened else STATES[decision.state]
        remark = f"{ACTIONS[entry.action].lower()} {entry.short} {outcome}"
        if reopening := result.reopened.get(finding.id):
            remark += f" ({changes(reopening)})"
        if entry.ground and is_in_force:
            remark += f": {GROUNDS[entry.ground]}"
        if entry.ground == "qc-wrong" and finding.status == "approved":
            remark += "; no independent confirmation"
        remarks[finding.id] = remark
    return remarks
