"""What a variable is derived from: the spec's word, and ADaM's naming conventions where there is none."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property

from clinic.qc.context import Context
from clinic.spec.lineage import Reference, references
from clinic.spec.model import VariableSpec

CONVENTIONS = {
    r"AVALC?": "DTYPE",
    r"CHG|R2BASE": "AVAL BASE",
    r"PCHG": "CHG AVAL BASE",
    r"BASE(C?)": r"AVAL\1 ABLFL",
    r"BNRIND": "ANRIND ABLFL",
    r"ANRIND": "AVAL ANRLO ANRHI A1LO A1HI",
    r"SHIFT\d+": "ANRIND BNRIND",
    r"R2(A\w+)": r"AVAL \1",
    r"BR2(A\w+)": r"BASE \1",
    r"ABLFL": "ADT ADY AVAL",
    r"ANL\d\dFL": "AVISIT AVISITN ADY AWTDIFF",
    r"AOCC\w*FL": "TRTEMFL ASTDT",
    r"AWTDIFF": "ADY AWTARGET",
    r"TRTEMFL": "ASTDT TRTSDT",
    r"BMIBL": "WEIGHTBL HEIGHTBL",
    r"TRTDURD?": "TRTSDT TRTEDT",
    r"ADURN": "ASTDT AENDT",
    r"(\w*)DY": r"\1DT TRTSDT",
    r"(\w+DT)F": r"\1",
    r"(\w+DT)": r"\1M",
    r"(\w+DUR)U": r"\1N",
    r"(\w+?)(GR|CAT)\d+N?": r"\1",
    r"(\w+)FN": r"\1FL",
    r"PARAMN?": "PARAMCD",
    r"(\w+CA)(\d+)N": r"\1T\2",
    r"(\w+)N": r"\1",
}
TREATMENT_COPY = re.compile(r"TRT([AP]N?)")
ACROSS_ROWS = re.compile(r"BASEC?|BNRIND|BTOXGR|ABLFL|ANL\d\dFL|AOCC\w*FL|ASEQ")
ACROSS_ROWS_TEXT = re.compile(
    r"\b(first|last|earliest|latest|closest|nearest|previous|prior|largest|smallest|highest|lowest|worst|maximum"
    r"|minimum|baseline (row|record)|ABLFL|carried|LOCF|sort\w*|order\w*|sum)\b",
    re.IGNORECASE,
)


class _Columns(Mapping[str, Collection[str]]):
    """The variables of each SDTM domain, opening only the domains that are asked about."""

    def __init__(self, context: Context) -> None:
        self._sdtm = context.sdtm

    def __getitem__(self, domain: str) -> Collection[str]:
        return self._sdtm[domain].positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._sdtm)

    def __len__(self) -> int:
        return len(self._sdtm)


class Lineage:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._columns = _Columns(context)
        self.inputs = cache(self._inputs)
        self._stated = cache(self._references)

    def spec_of(self, dataset: str, variable: str) -> VariableSpec | None:
        return self._specs.get((dataset, variable))

    def text(self, dataset: str, variable: str) -> str:
        return spec.text if (spec := self.spec_of(dataset, variable)) else ""

    def row_method(self, dataset: str) -> str:
        """What the spec says about which rows the dataset has."""
        spec = self._context.spec.datasets.get(dataset) if self._context.spec else None
        return (spec.method or "") if spec else ""

    def copy_of(self, dataset: str, variable: str) -> Reference | None:
        spec = self.spec_of(dataset, variable)
        if spec and spec.source and len(stated := self._stated(dataset, variable)) == 1:
            return stated[0]
        name = f"TRT01{match[1]}" if (match := TREATMENT_COPY.fullmatch(variable)) else variable
        return ("ADSL", name) if dataset != "ADSL" and self.exists(("ADSL", name)) else None

    def spans_rows(self, dataset: str, variable: str) -> bool:
        """Whether a value depends on the subject's other rows."""
        return bool(ACROSS_ROWS.fullmatch(variable) or ACROSS_ROWS_TEXT.search(self.text(dataset, variable)))

    def ancestors(self, start: Collection[Reference]) -> list[Reference]:
        """`start` and all that it is derived from, the nearest first."""
        found, seen = list(start), set(start)
        for reference in found:
            found += [one for one in self.inputs(*reference) if one not in seen]
            seen.update(self.inputs(*reference))
        return found

    def row_inputs(self, dataset: str) -> list[Reference]:
        """The variables that decide which rows a dataset has: those that its method names, and its keys."""
        words = re.findall(r"\b(?:([A-Z]\w+)\.)?([A-Z][A-Z0-9_]+)\b", self.row_method(dataset))
        homes = [dataset, *(name for _, name in words if self._is_dataset(name)), *(home for home, _ in words if home)]
        named = [(home, name) for owner, name in words for home in ([owner] if owner else [*homes, "ADSL"])]
        keys = [(dataset, key) for key in self._context.comparisons[dataset].keys]
        return list(dict.fromkeys(filter(self.exists, named + keys)))

    def exists(self, reference: Reference) -> bool:
        home, name = reference
        if comparison := self._context.comparisons.get(home):
            return name in comparison.base or name in comparison.compare
        held = self._context.base.datasets.get(home) or self._context.sdtm.get(home)
        return held is not None and name in held

    def _is_dataset(self, name: str) -> bool:
        return name in self._context.comparisons or name in self._context.sdtm

    @cached_property
    def _specs(self) -> dict[Reference, VariableSpec]:
        datasets = self._context.spec.datasets if self._context.spec else {}
        return {(name, variable.name): variable for name, each in datasets.items() for variable in each.variables}

    def _references(self, dataset: str, variable: str) -> list[Reference]:
        if not (self._context.spec and self.spec_of(dataset, variable)):
            return []
        return references(self._context.spec, dataset, variable, self._columns)

    def _inputs(self, dataset: str, variable: str) -> list[Reference]:
        if dataset in self._context.sdtm and dataset not in self._context.comparisons:
            return []
        copied = self.copy_of(dataset, variable)
        found = [*self._stated(dataset, variable), *([copied] if copied else [])]
        for rule, template in CONVENTIONS.items():
            if match := re.fullmatch(rule, variable):
                customary = match.expand(template).split()
                homes = [(dataset if self.exists((dataset, name)) else "ADSL", name) for name in customary]
                found += [one for one in homes if (dataset, variable) not in self._stated(*one)]
        return [one for one in dict.fromkeys(found) if self.exists(one) and one != (dataset, variable)]
