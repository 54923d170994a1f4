"""Datasets that are older than their inputs, and the copied values that show it."""

from collections.abc import Sequence

from clinic import cdisc
from clinic.diagnosis.cause_links import is_root, mark_same_cause
from clinic.diagnosis.covariates import Covariate, SideRows, own
from clinic.diagnosis.dataset_pair import ROLES, SIDES, side_datasets
from clinic.diagnosis.derivations import are_equal
from clinic.diagnosis.phrases import listed
from clinic.diagnosis.study_lineage import StudyLineage
from clinic.qc.context import Context
from clinic.qc.findings import Discrepancy


def explain_staleness(
    findings: Sequence[Discrepancy], context: Context, lineage: StudyLineage
) -> None:
    """What one side copied from an older input has one root, however many datasets it is in."""
    for side, work in zip(SIDES, (context.base, context.compare), strict=True):
        datasets = side_datasets(context, side)
        effects, shown_stale = [], []
        for stale in findings:
            finding = stale.finding
            is_stale = finding.kind == "stale" and finding.side == work.name
            if not is_stale or finding.dataset not in datasets:
                continue
            copies = _disagreeing_copies(SideRows(finding.dataset, datasets), lineage)
            if not copies:
                finding.summary += " No value that it copies differs from its source."
                continue
            finding.pattern = "older_inputs"
            finding.summary += f" The values of {listed(copies)} no longer agree with their source."
            shown_stale.append(stale)
            effects += [it for it in findings if _is_on_copy(it, finding.dataset, copies, side)]
        # Differences come before checks, and say the most.
        effects.sort(key=lambda effect: effect.finding.kind != "values")
        if effects:
            root = effects[0].finding
            root.summary += (
                f" The {root.dataset} of {work.name} is older than the dataset that it copies "
                "this value from. Run its program again."
            )
            mark_same_cause([*effects, *shown_stale], "an input that is out of date")


def _disagreeing_copies(side: SideRows, lineage: StudyLineage) -> list[str]:
    """The variables that are copies from a newer dataset, and do not equal it."""
    names = []
    for name in side.dataset.names:
        copied = lineage.copy_of(side.name, name)
        if copied is None or copied[0] == side.name or not side.has_one_value(Covariate(*copied)):
            continue
        made, source_made = side.dataset.created, side.datasets[copied[0]].created
        if made is None or source_made is None or source_made <= made:
            continue
        is_equal = are_equal(*side.values([own(name), Covariate(*copied)]))
        # A spec's "source" that no row equals may be only what the variable is derived from.
        is_namesake = cdisc.SUBJECT_LEVEL_NAMES.get(name, name) == copied[1]
        if not is_equal.all() and (is_namesake or is_equal.any()):
            names.append(name)
    return names


def _is_on_copy(discrepancy: Discrepancy, dataset: str, copies: list[str], side: int) -> bool:
    finding = discrepancy.finding
    if finding.dataset != dataset or finding.variable not in copies or not is_root(discrepancy):
        return False
    if finding.kind == "values":
        return finding.at_fault != ROLES[1 - side]
    return finding.check == "copy" and finding.at_fault == ROLES[side]
