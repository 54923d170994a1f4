"""Works through the differences in rows and values, causes before their effects."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from clinic import cdisc
from clinic.diagnosis.dataset_pair import SIDES, DatasetPair, sides_with_rows
from clinic.diagnosis.near_matches import NearMatch, take_near_matches
from clinic.diagnosis.one_difference import Difference
from clinic.diagnosis.reach import InputFinding
from clinic.diagnosis.reruns import Programs, Reruns
from clinic.diagnosis.study_lineage import StudyLineage
from clinic.qc.findings import ROW_KINDS, Discrepancy

Node = tuple[str, str]  # a dataset, and a variable or one of ROW_KINDS
DUPLICATES = "duplicate_keys"
TRACED_KINDS = ("values", *ROW_KINDS)


class Tracer:
    def __init__(
        self, pairs: Mapping[str, DatasetPair], lineage: StudyLineage, programs: Programs | None
    ) -> None:
        self._pairs = pairs
        self._lineage = lineage
        self._programs = programs
        self._nodes: dict[Node, list[Discrepancy]] = {}
        self._near_match_of: dict[Discrepancy, NearMatch] = {}
        self._parts: dict[Discrepancy, list[Discrepancy]] = {}  # of each that has been traced
        self._reruns = cache(self._new_reruns)

    def trace(self, differences: Sequence[Discrepancy]) -> list[Discrepancy]:
        """The differences in parts, each a root or tied to its cause."""
        near_matches, differences = take_near_matches(differences, self._pairs)
        for near_match in near_matches:
            self._near_match_of |= dict.fromkeys(near_match.differences, near_match)
        differences = [*differences, *self._near_match_of]
        for discrepancy in differences:
            if sides_with_rows(discrepancy):
                finding = discrepancy.finding
                name = finding.kind if finding.kind in ROW_KINDS else finding.variable
                self._nodes.setdefault((finding.dataset, name or ""), []).append(discrepancy)

        for node in self._order():
            self._trace_node(node)
        parts = []
        for discrepancy in differences:
            parts += self._parts.get(discrepancy, [discrepancy])
        for near_match in near_matches:
            parts += near_match.finish(self._parts)
        return parts

    def _order(self) -> list[Node]:
        """In a cycle, what comes first in the datasets is taken as the cause."""
        needs = {}
        for node in self._nodes:
            needs[node] = dict.fromkeys([*self._input_nodes(node), *self._upstream_nodes(node[0])])
        places = {node: place for place, node in enumerate(self._nodes)}
        while True:
            try:
                return list(TopologicalSorter(needs).static_order())
            except CycleError as error:
                cause, effect = min(pairwise(error.args[1]), key=lambda edge: places[edge[1]])
                del needs[effect][cause]

    def _trace_node(self, node: Node) -> None:
        dataset, _ = node
        inputs = list(self._input_findings(node))
        for discrepancy in self._nodes[node]:
            near_match = self._near_match_of.get(discrepancy)
            difference = Difference(self._pairs[dataset], discrepancy, inputs, near_match)
            self._parts[discrepancy] = difference.parts(self._reruns(dataset))

    def _input_nodes(self, node: Node) -> list[Node]:
        """The differences that the lineage says this one may follow from."""
        dataset, name = node
        if name in ROW_KINDS:
            inputs = self._lineage.ancestors(self._lineage.row_inputs(dataset))
            sources = ["ADSL", *(source for source, _ in inputs)]
            sources = [source for source in sources if source != dataset]
            inputs.append((dataset, DUPLICATES))
        else:
            inputs = list(self._lineage.inputs(dataset, name))
            sources = [source for source, _ in inputs if source != dataset]
            if self._lineage.spans_rows(dataset, name):
                sources.append(dataset)
            inputs += self._flags_that_choose(node)
        for source in sources:
            inputs += [(source, kind) for kind in ROW_KINDS]
        return [other for other in dict.fromkeys(inputs) if other in self._nodes and other != node]

    def _input_findings(self, node: Node) -> Iterator[InputFinding]:
        dataset, name = node
        for other in self._input_nodes(node):
            if name in ROW_KINDS:
                is_on_same_row = other == (dataset, DUPLICATES)
            else:
                is_on_same_row = other[0] == dataset and not self._lineage.spans_rows(*node)
            if other in self._flags_that_choose(node):
                is_on_same_row = False
            for part in self._traced_parts(other):
                yield InputFinding(self._pairs[other[0]], part, is_on_same_row)

    def _flags_that_choose(self, node: Node) -> list[Node]:
        """For a key that names a source record: a derived row copies the record that is flagged."""
        dataset, name = node
        comparison = self._pairs[dataset].comparison
        if name not in comparison.keys or not name.endswith("SEQ"):
            return []
        return [(dataset, flag) for flag in comparison.cells if flag in cdisc.RECORD_FLAGS]

    def _traced_parts(self, node: Node) -> Iterator[Discrepancy]:
        for discrepancy in self._nodes[node]:
            yield from self._parts.get(discrepancy, [])

    def _upstream_nodes(self, dataset: str) -> list[Node]:
        """The differences in the datasets that a program for this one is given."""
        if self._programs is None:
            return []
        given: set[str] = set()
        for side in SIDES:
            given.update(self._programs.upstream(side, dataset))
        return [node for node in self._nodes if node[0] in given]

    def _new_reruns(self, dataset: str) -> Reruns | None:
        upstream: list[Discrepancy] = []
        for node in self._upstream_nodes(dataset):
            upstream += self._traced_parts(node)
        if self._programs is None or not upstream:
            return None
        return Reruns(self._pairs[dataset], self._programs, upstream)
