"""The commands that take a study from where it stands to its sign-off and its ADRG."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from clinic.qc.findings import KINDS, Finding
from clinic.records.result import Result
from clinic.review.approvals import why_not_signable
from clinic.review.decided_cells import proved_causes

MAX_NAMED = 100  # in one command; the next `status` names the others
WHO_AND_WHY = "--by NAME --reason TEXT"
READINGS = "--base-reading TEXT --compare-reading TEXT --chosen base"
# By what the run shows of a finding: a sentence, the command, and the command's options.
ADVICE = {
    "reopened": (
        (
            "These findings were reopened. If the earlier text is still valid, confirm them. The "
            "command first shows what is new or changed:"
        ),
        "confirm",
        "--by NAME",
    ),
    "unfollowed": (
        "{base} does not follow the interpretation that was chosen. Assign the change:",
        "assign",
        "--to {quoted_base} --by NAME",
    ),
    "base": (
        (
            "A check shows that {base} is wrong in these findings, or in their likely cause. If "
            "the spec or the data is wrong instead, accept them with --as spec-wrong or --as "
            "data-issue. Otherwise assign the fix:"
        ),
        "assign",
        "--to {quoted_base} --by NAME",
    ),
    "compare": (
        (
            "A check shows that {compare} is wrong in these findings, or in their likely cause. "
            "Assign the fix with `clinic assign`, or accept them:"
        ),
        "accept",
        f"--as qc-wrong {WHO_AND_WHY}",
    ),
    "both": (
        (
            "Both sides fail a check in these findings. Fix the programs, or accept the findings "
            "with --as data-issue. If the spec is wrong:"
        ),
        "accept",
        f"--as spec-wrong {WHO_AND_WHY}",
    ),
    "unknown": (
        (
            "Nothing shows which side is right in these findings. Fix one side, or accept them "
            "with --as qc-wrong, spec-wrong or data-issue. If the spec allows both "
            "interpretations:"
        ),
        "explain",
        f"{WHO_AND_WHY} {READINGS}",
    ),
    "revised": (
        "The sides agree in these findings only after a revision. If the values follow the spec:",
        "accept",
        WHO_AND_WHY,
    ),
    "minor": ("These findings are minor. If they are harmless:", "accept", WHO_AND_WHY),
}


@dataclass
class NextStep:
    sentence: str
    command: str
    names: list[str] = field(default_factory=list)
    options: str = ""


def next_commands(result: Result, case: str) -> Iterator[str]:
    """What a person must fill in is NAME or TEXT."""
    yield "Next:"
    for step in _steps(result):
        words = shlex.join([step.command, case, *step.names[:MAX_NAMED]])
        yield f"  {step.sentence}"
        yield f"    clinic {words} {step.options}".rstrip()


def _steps(result: Result) -> Iterator[NextStep]:
    if "ledger" in result.failed_datasets:
        yield NextStep("Find what has changed in the ledger, and restore it:", "verify")
    elif result.out_of_date:
        yield NextStep("Run the case again, because its files have changed:", "run")
    elif result.verdict == "untrusted":
        yield NextStep("Make the two sides independent, and run again:", "run")
    elif result.failures:
        yield NextStep("Fix the error above, and run again:", "run")
    else:
        yield from _proposing(result)
        yield from _approving(result)
        yield from _closing(result)


def _proposing(result: Result) -> Iterator[NextStep]:
    by_advice = _undecided_by_advice(result)
    if by_advice:
        yield NextStep("Read each finding first, in out/report.html or with:", "review")
    base, compare = result.side_names
    sides = {"base": base, "compare": compare, "quoted_base": shlex.quote(base)}
    for advice, (sentence, command, options) in ADVICE.items():
        if advice in by_advice:
            names = by_advice[advice]
            yield NextStep(sentence.format(**sides), command, names, options.format(**sides))
    if result.assignments:
        yield NextStep("When the assigned findings are fixed, run the case again:", "run")


def _approving(result: Result) -> Iterator[NextStep]:
    by_author = defaultdict(list)
    for decision in result.decisions:
        entry = decision.entry
        if decision.state == "proposed" and entry.datasets.isdisjoint(result.left_out):
            by_author[entry.by, bool(entry.reopened)].append(entry.short)
    for (author, was_reopened), entries in by_author.items():
        sentence = f"Someone other than {author} must approve or reject these proposals:"
        if was_reopened:
            sentence = f"These were reopened, and `approve` first shows what changed. {sentence}"
        yield NextStep(sentence, "approve", entries, "--by NAME")


def _closing(result: Result) -> Iterator[NextStep]:
    unsigned = [it.name for it in result.datasets if it.name not in result.signed_off]
    passed = [name for name in unsigned if not why_not_signable(result, name)]
    if passed:
        yield NextStep("Sign off what has passed:", "signoff", passed, "--by NAME --cut TEXT")
    if any(query.answer is None for query in result.queries):
        yield NextStep("Send the queries to the spec's author:", "queries")
    if result.left_out:
        yield NextStep("Run the datasets that the last run left out:", "run")
    elif not result.open_findings():
        yield NextStep("Write the notes for the reviewer's guide:", "adrg", options="-o adrg.docx")


def _undecided_by_advice(result: Result) -> dict[str, list[str]]:
    """The ids under each key of `ADVICE`. A proved knock-on goes with the decision on its cause."""
    undecided = {finding.id: finding for finding in result.findings if finding.status == "open"}
    states = {decision.entry.id: decision.state for decision in result.decisions}
    faults = _faults(result)
    by_advice = defaultdict(list)
    for finding in undecided.values():
        goes_with_cause = any(cause in undecided for cause in proved_causes(finding))
        if goes_with_cause or finding.id in result.assignments:
            continue
        state = states.get(finding.decision or "")
        fault = faults.get(finding.id) or faults.get(finding.caused_by or "")
        if state in ("awaiting_base", "contradicted", "unchecked"):
            advice = "unfollowed"
        elif state in ("reopened", "approved", "proposed"):
            advice = "reopened"
        elif finding.kind == "revised":
            advice = "revised"
        elif finding.grade == "minor" and fault in (None, "compare"):
            advice = "minor"
        else:
            advice = fault or "unknown"
        by_advice[advice].append(finding.id)
    return by_advice


def _faults(result: Result) -> dict[str, str]:
    """By id, who is shown to be wrong: by the finding itself, or by a check that it causes."""
    findings = {finding.id: finding for finding in result.findings}
    faults: dict[str, str] = {}
    for finding in result.findings:
        fault = _own_fault(finding, result)
        if fault is None:
            continue
        shown_in = [finding.id]
        cause = findings.get(finding.caused_by or "")
        if cause and (cause.dataset, cause.variable) == (finding.dataset, finding.variable):
            shown_in.append(cause.id)
        for name in shown_in:
            faults[name] = fault if faults.get(name, fault) == fault else "both"
    return faults


def _own_fault(finding: Finding, result: Result) -> str | None:
    if finding.at_fault or not KINDS[finding.kind].blames_its_side:
        return finding.at_fault
    base, compare = result.side_names
    return {base: "base", compare: "compare", "both": "both"}.get(finding.side or "")
