"""Which variables the datasets have, and which of them a name means. It needs no SQL library."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from clinic import cdisc

Catalog = Mapping[str, Collection[str]]  # the names of each dataset's variables, in upper case


class Reference(NamedTuple):
    dataset: str
    variable: str

    def __str__(self) -> str:
        return f"{self.dataset}.{self.variable}"


def home(variable: str, dataset: str, catalog: Catalog) -> str | None:
    """The dataset that a bare name on a row of `dataset` comes from."""
    numbered = cdisc.numbered_domains(catalog.get(dataset, ()))
    for candidate in (dataset, *numbered, "ADSL", cdisc.usual_domain(variable), variable[:2], "DM"):
        if candidate and variable in catalog.get(candidate, ()):
            return candidate
    return None
