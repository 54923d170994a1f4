"""A draft against its spec. A fault is told in names from the spec and in counts, never in values."""

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import Struct

from clinic.datasets import Dataset
from clinic.qc.text import as_text, counted
from clinic.spec import Spec, VariableSpec


class Fault(Struct):
    about: str  # a variable, KEYS, ROWS, VARIABLES or PROGRAM
    text: str
    of_data: bool = False  # the data may be to blame, so a known limitation can answer it

    def __str__(self) -> str:
        return f"{self.about}: {self.text}"


def faults(spec: Spec, name: str, dataset: Dataset) -> list[Fault]:
    wanted = spec.datasets[name]
    found = [Fault("ROWS", "there are none", True)] * (not dataset.rows)
    if extra := set(dataset.names) - {variable.name for variable in wanted.variables}:
        found.append(Fault("VARIABLES", f"{len(extra)} that the spec does not list"))
    keyed = wanted.keys and all(key in dataset for key in wanted.keys)
    if keyed and (twice := int(dataset.frame(wanted.keys).is_duplicated().sum())):
        found.append(Fault("KEYS", f"{counted(twice, 'row')} with duplicate keys ({', '.join(wanted.keys)})", True))
    for variable in wanted.variables:
        found += _of_variable(spec, variable, dataset)
    return found


def unanswered(found: Sequence[Fault], limitations: Sequence[str]) -> list[Fault]:
    """A program must not bend the data to pass, so it may instead own up, as in "AESEV: the SDTM has other terms"."""
    owned = {text.partition(":")[0].strip().upper() for text in limitations}
    return [fault for fault in found if not (fault.of_data and fault.about in owned)]


def _of_variable(spec: Spec, variable: VariableSpec, dataset: Dataset) -> Iterator[Fault]:
    name = variable.name
    if name not in dataset:
        yield Fault(name, "is missing from the dataset")
        return
    values, stored = dataset.frame([name])[name].drop_nulls(), dataset.variable(name).type
    if values.is_empty():
        return
    if variable.type and (variable.type == "text") != (stored == "text"):
        yield Fault(name, f"has the type {stored}, and the spec says {variable.type}")
        return
    wrong = {}
    if variable.type == "integer" and values.dtype.is_float():
        wrong["not whole"] = values != values.round()
    if variable.length and stored == "text":
        wrong[f"longer than {variable.length} bytes"] = values.str.len_bytes() > variable.length
    if codes := list(spec.codelists.get(variable.codelist or "", ())):
        allowed = pl.Series(codes) if stored == "text" else as_text(pl.Series(codes).cast(float, strict=False))
        wrong[f"outside the codelist {variable.codelist}"] = ~as_text(values).is_in(allowed.implode())
    for text, rows in wrong.items():
        if rows.any():
            yield Fault(name, f"{counted(int(rows.sum()), 'value')} {text}", True)
