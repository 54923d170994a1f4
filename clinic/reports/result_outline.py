"""A result's findings and decisions, arranged as the report and the review page show them."""

from collections import defaultdict

from clinic.qc.findings import BOTH, Finding, Query
from clinic.qc.summary import DatasetSummary, VariableSummary
from clinic.records.decisions import Decision, Entry
from clinic.records.result import Result
from clinic.review.cell_digests import scope
from clinic.review.decision_states import ENDED
from clinic.review.proposed_cells import knock_ons


class Outline:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.findings = {finding.id: finding for finding in result.all_findings}
        self.decisions = {decision.entry.id: decision for decision in result.decisions}
        self.knock_ons = knock_ons(result)
        self.proved_knock_ons = knock_ons(result, only_proved=True)
        caused = {finding.id for group in self.knock_ons.values() for finding in group}
        self.roots = [finding for finding in result.all_findings if finding.id not in caused]

        self._queries = {query.id: query for query in result.queries}
        self._datasets = {dataset.name: dataset for dataset in result.datasets}
        self._variables: dict[tuple[str, str | None], VariableSummary] = {}
        for dataset in result.datasets:
            self._variables |= {(dataset.name, it.name): it for it in dataset.variables}
        self._comments: dict[int, list[Entry]] = defaultdict(list)
        for entry in result.comments:
            self._comments[scope(entry.covers[0])].append(entry)

    def dataset(self, finding: Finding) -> DatasetSummary | None:
        return self._datasets.get(finding.dataset)

    def queries(self, finding: Finding) -> list[Query]:
        """Those that may explain it."""
        return [self._queries[name] for name in finding.queries if name in self._queries]

    def variable(self, finding: Finding) -> VariableSummary | None:
        return self._variables.get((finding.dataset, finding.variable))

    def value_columns(self, finding: Finding) -> dict[str, str]:
        """`base` and `compare` with the sides' names, for the sides that its cells have."""
        if finding.kind in ("log", "stale"):
            return {}
        columns = dict(zip(("base", "compare"), self.result.side_names, strict=True))
        for column, name in list(columns.items()):
            is_unchecked = finding.kind == "check" and finding.side not in (name, BOTH)
            if is_unchecked and all(getattr(cell, column) is None for cell in finding.examples):
                del columns[column]
        return {column: name for column, name in columns.items() if name}

    def comments(self, finding: Finding) -> list[Entry]:
        return self._comments.get(scope(finding), [])

    def decision(self, finding: Finding) -> Decision | None:
        """The one that holds for it, or that last did."""
        return self.decisions.get(finding.decision or "")

    def is_inherited(self, finding: Finding) -> bool:
        """Whether its decision was made on its cause."""
        decision = self.decision(finding)
        return decision is not None and scope(decision.entry.covers[0]) != scope(finding)

    @property
    def roots_by_urgency(self) -> list[Finding]:
        def urgency(root: Finding) -> tuple[bool, bool, int]:
            family = [root, *self.knock_ons[root.id]]
            return all(finding.status == "approved" for finding in family), *root.urgency()

        return sorted(self.roots, key=urgency)

    @property
    def unapproved(self) -> list[Finding]:
        """Root causes, and the knock-ons that are left when their root is approved."""
        findings = []
        for root in self.roots_by_urgency:
            if root.status == "approved":
                findings += [it for it in self.knock_ons[root.id] if it.status != "approved"]
            else:
                findings.append(root)
        return findings

    @property
    def worst(self) -> dict[tuple[str, str | None], Finding]:
        """The most urgent finding of each dataset and variable."""
        worst: dict[tuple[str, str | None], Finding] = {}
        for finding in sorted(self.result.all_findings, key=Finding.urgency):
            worst.setdefault((finding.dataset, finding.variable), finding)
        return worst

    @property
    def waiting(self) -> list[Decision]:
        """The decisions that need someone."""
        return [decision for decision in self.result.decisions if not _is_settled(decision)]

    @property
    def waiting_without_finding(self) -> list[Decision]:
        """Notes, and decisions whose cells no longer differ."""
        of_findings = {finding.decision for finding in self.result.all_findings}
        return [it for it in self.waiting if it.fixed or it.entry.id not in of_findings]

    @property
    def settled(self) -> list[Decision]:
        """The approved decisions and then the ended ones, with the latest first."""
        settled = filter(_is_settled, reversed(self.result.decisions))
        return sorted(settled, key=lambda decision: decision.state != "approved")


def _is_settled(decision: Decision) -> bool:
    return decision.state == "approved" or decision.state in ENDED
