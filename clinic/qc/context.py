"""All that diagnosis, grading and the one-sided checks may look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from clinic.datasets import Dataset
from clinic.datasets.variable import Attributes
from clinic.qc.attributes import ATTRIBUTES, attribute_text
from clinic.qc.comparison import Comparison
from clinic.qc.findings import LogEntry, Query
from clinic.result_cache import ResultCache
from clinic.spec.answers import SpecAnswer
from clinic.spec.model import DatasetSpec, Spec

if TYPE_CHECKING:
    from clinic.qc.tables.table_comparison import TableComparison
    from clinic.rules.rules_file import Entries
    from clinic.tables.rendered import TableFile


@dataclass
class Work:
    """What one implementer made. Each mapping is by the dataset's upper-case name."""

    name: str
    datasets: dict[str, Dataset] = field(default_factory=dict)
    table_paths: dict[str, Path] = field(default_factory=dict)  # the files of rendered tables
    tables: dict[str, "TableFile"] = field(default_factory=dict)  # those that have been read
    programs: dict[str, dict[str, str]] = field(default_factory=dict)  # file name to source text
    logs: dict[str, list[LogEntry]] = field(default_factory=dict)
    queries: list[Query] = field(default_factory=list)  # that an agent raised


@dataclass
class Context:
    """Both sides' work, its comparison, and the inputs that it was made from."""

    base: Work
    compare: Work
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    tables: dict[str, "TableComparison"] = field(default_factory=dict, kw_only=True)
    spec: Spec | None = None
    sdtm: Mapping[str, Dataset] = field(default_factory=dict)  # by domain, split files joined
    unblinded: bool = False
    with_evidence: bool = True  # off for the terminal, which shows none
    written_rules: "Entries" = field(default_factory=dict)  # from rules.yaml
    answers: Sequence[SpecAnswer] = ()
    cache: ResultCache = field(default_factory=ResultCache)  # only a case's run keeps anything

    def dataset_spec(self, dataset: str) -> DatasetSpec | None:
        """What the spec says about a dataset, if there is a spec and it has the dataset."""
        return self.spec.datasets.get(dataset) if self.spec else None

    def attribute_in_spec(self, dataset: str, name: str | None, attribute: str) -> str | None:
        """As findings show it. Without a variable's name, it is the dataset's label."""
        described = self.dataset_spec(dataset)
        if described is None or attribute not in ATTRIBUTES:
            return None
        if name is None:
            return described.label
        variable = described.variable(name)
        return attribute_text(variable, attribute) if variable else None

    def descriptions(self, dataset: str, name: str) -> list[Attributes]:
        """A variable as each side and the spec describe it, where they have it."""
        descriptions: list[Attributes] = []
        for work in (self.base, self.compare):
            if dataset in work.datasets and name in work.datasets[dataset]:
                descriptions.append(work.datasets[dataset].variable(name))
        dataset_spec = self.dataset_spec(dataset)
        in_spec = dataset_spec.variable(name) if dataset_spec else None
        if in_spec:
            descriptions.append(in_spec)
        return descriptions

    def labels(self, dataset: str, name: str) -> str:
        """All the labels that a variable is given, as one text to search."""
        return "; ".join(variable.label or "" for variable in self.descriptions(dataset, name))
