"""The steps of diagnosis, in order."""

from collections.abc import Sequence

import numpy as np

from clinic import cdisc
from clinic.diagnosis import shared_causes
from clinic.diagnosis.cause_links import point_to_roots
from clinic.diagnosis.dataset_pair import SIDES, DatasetPair, side_datasets
from clinic.diagnosis.doubtful_keys import question_keys
from clinic.diagnosis.evidence import add_evidence
from clinic.diagnosis.older_inputs import explain_staleness
from clinic.diagnosis.renaming import mark_renamed
from clinic.diagnosis.repeated_checks import place_checks
from clinic.diagnosis.reruns import Programs
from clinic.diagnosis.study_lineage import StudyLineage
from clinic.diagnosis.tracing import TRACED_KINDS, Tracer
from clinic.qc.blinding import StudyArms
from clinic.qc.context import Context
from clinic.qc.findings import Discrepancy

NO_ARM = (
    "No treatment arm was found in this dataset, in ADSL or in DM, so clinic cannot tell which "
    "variables reveal the arm. The findings withhold only the variables that are named as a "
    "treatment or a dose."
)


@np.errstate(all="ignore")  # what overflows or divides by zero fits no pattern
def diagnose(
    differences: Sequence[Discrepancy],
    context: Context,
    others: Sequence[Discrepancy] = (),
    programs: Programs | None = None,
) -> list[Discrepancy]:
    """Splits, joins and explains findings. In the end each `cause` is a root.

    `differences` are the comparisons', and each of their cells stays in exactly one finding.
    `others` are about one side: its checks and its stale datasets.
    """
    if not differences and not others:
        return []
    lineage = StudyLineage(context)
    arms = [StudyArms(side_datasets(context, side)) for side in SIDES]
    pairs = {name: DatasetPair(name, context, lineage, arms) for name in context.comparisons}

    findings = Tracer(pairs, lineage, programs).trace(differences)
    mark_renamed(findings, pairs)
    findings = question_keys(findings, pairs)
    if context.with_evidence:
        add_evidence(findings, pairs)
    findings += place_checks(others, findings, pairs, lineage)
    explain_staleness(findings, context, lineage)
    shared_causes.join_roots(findings, pairs)
    point_to_roots(findings)

    for name in {it.finding.dataset for it in differences if it.finding.kind in TRACED_KINDS}:
        _note_if_no_arm(pairs[name])
    return findings


def _note_if_no_arm(pair: DatasetPair) -> None:
    has_subjects = any(name in pair.comparison.base for name in cdisc.SUBJECT_IDS)
    if not has_subjects or pair.context.unblinded or pair.has_arm:
        return
    notes = pair.comparison.summary.notes
    if NO_ARM not in notes:
        notes.append(NO_ARM)
