"""What each variable and dataset is derived from, as far as the spec's text says."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from clinic.spec.model import Spec

Reference = tuple[str, str]  # a dataset and one of its variables
Columns = Mapping[str, Collection[str]]  # the variables of each SDTM domain

QUOTED = re.compile(r"""(?<!\w)'[^'\n]*'(?!\w)|"[^"\n]*\"""")
NAME = re.compile(r"\b(?:([A-Z][A-Z0-9]+)\.)?([A-Z][A-Z0-9_]+)\b")
COMPARISON = re.compile(r"([A-Z][A-Z0-9_]+)\s*(<=|>=|<|>)\s*(-?\d+(?:\.\d+)?)")


class Threshold(NamedTuple):
    """`dataset.variable operator value`, as in ADSL.AGE >= 65."""

    dataset: str
    variable: str
    operator: str  # <, <=, > or >=
    value: float


def references(spec: Spec, dataset: str, variable: str, sdtm: Columns = {}) -> list[Reference]:
    """The SDTM and ADaM variables that this one is derived from directly."""
    own = spec.datasets[dataset].variable(variable)
    known = {name: [one.name for one in each.variables] for name, each in spec.datasets.items()} | dict(sdtm)
    found = []
    for owner, name in NAME.findall(QUOTED.sub(" ", own.text if own else "")):
        homes = [home for home in (dataset, "ADSL", *sdtm) if name in known.get(home, ())]
        found += [(home, name) for home in ([owner] if owner else homes) if (home, name) != (dataset, variable)][:1]
    return list(dict.fromkeys(found))


def thresholds(spec: Spec, dataset: str, variable: str, sdtm: Columns = {}) -> list[Threshold]:
    """The numbers that the variable's method compares other variables with."""
    own = spec.datasets[dataset].variable(variable)
    homes = {name: home for home, name in references(spec, dataset, variable, sdtm)}
    found = COMPARISON.findall(own.text if own else "")
    return [Threshold(homes[name], name, operator, float(value)) for name, operator, value in found if name in homes]


def upstream(spec: Spec, dataset: str) -> list[str]:
    """The other datasets of the spec that this one is derived from directly."""
    own = spec.datasets[dataset]
    named = {home for variable in own.variables for home, _ in references(spec, dataset, variable.name)}
    named |= set(re.findall(r"\w+", own.method or ""))
    return [name for name in spec.datasets if name in named and name != dataset]


def in_order(spec: Spec, datasets: Iterable[str]) -> list[str]:
    """The datasets, each after those that it needs. ADSL comes first in a cycle, which `lint` reports."""
    waiting = {name: set(upstream(spec, name)) for name in sorted(datasets, key=lambda name: name != "ADSL")}
    order = []
    while waiting:
        order.append(next((name for name, needs in waiting.items() if not needs & set(waiting)), next(iter(waiting))))
        del waiting[order[-1]]
    return order
