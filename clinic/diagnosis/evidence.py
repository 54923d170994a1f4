"""What a person needs beside a finding to decide it."""

from collections.abc import Iterator, Mapping, Sequence

from clinic.diagnosis.dataset_pair import DatasetPair
from clinic.diagnosis.impact import impact
from clinic.diagnosis.patterns import commonest_pairs
from clinic.diagnosis.program_lines import lines_that_set
from clinic.diagnosis.source_records import input_tables
from clinic.qc.findings import Discrepancy, Evidence, Table


def add_evidence(differences: Sequence[Discrepancy], pairs: Mapping[str, DatasetPair]) -> None:
    """A proved knock-on needs none, since it is decided with its cause."""
    for discrepancy in differences:
        finding = discrepancy.finding
        if discrepancy.follows_from:
            finding.evidence = Evidence()  # the parts of a finding share one at first
        else:
            finding.evidence = _evidence(pairs[finding.dataset], discrepancy)


def _evidence(pair: DatasetPair, discrepancy: Discrepancy) -> Evidence:
    finding = discrepancy.finding
    evidence = Evidence(spec=pair.lineage.text(pair.name, finding.variable) or None)
    if finding.variable:
        _add_each_sides_account(evidence, pair, finding.variable)
    if finding.kind == "values":
        evidence.tables += _value_pairs(pair, discrepancy)
    if finding.kind in ("values", "unmatched_rows"):
        evidence.tables += input_tables(pair, discrepancy)
        evidence.tables += impact(pair, discrepancy)
    return evidence


def _add_each_sides_account(evidence: Evidence, pair: DatasetPair, variable: str) -> None:
    """Its derivation log's entry, and the lines of its program."""
    for work in (pair.context.base, pair.context.compare):
        for entry in work.logs.get(pair.name, []):
            if entry.variable.upper() == variable:
                evidence.logs[work.name] = entry
        if lines := lines_that_set(variable, work.programs.get(pair.name, {})):
            evidence.program_lines[work.name] = lines


def _value_pairs(pair: DatasetPair, discrepancy: Discrepancy) -> Iterator[Table]:
    pairs = pair.value_pairs(discrepancy.finding.variable or "", discrepancy.cells)
    if not pairs.is_text and discrepancy.finding.pattern != "recode":
        return
    commonest = commonest_pairs(pairs)
    table = Table(title="Value pairs", columns=list(pair.side_names), rows=[])
    if len(commonest) < pairs.distinct.height:
        table.title += f", the {len(commonest)} most common"
    if pairs.is_blinded():
        table.rows += [[base, compare] for base, compare, _ in commonest]
    else:
        table.columns.append("rows")
        table.rows += [[base, compare, f"{count:,}"] for base, compare, count in commonest]
    yield table
