"""The variable that a rule is made for."""

from typing import NamedTuple

from clinic.datasets.variable import Type
from clinic.rules.functions import Kind


class RuleTarget(NamedTuple):
    dataset: str
    variable: str
    type: Type | None = None
    renumbered: frozenset[str] = frozenset()  # its dataset's --SEQ that are not the SDTM's

    @property
    def kind(self) -> Kind | None:
        if self.type == "integer" or self.type == "float":
            return "number"
        return self.type

    @property
    def own(self) -> str:
        """How a rule names the value that the row has."""
        return f"{self.dataset}.{self.variable}"
