"""Whether a variable can hold what its codelist, its method and its source give it."""

import re
from collections.abc import Iterator

import polars as pl

from clinic.spec.lineage import Lineage, Reference
from clinic.spec.lint.lint_findings import SpecFinding, closest, listed
from clinic.spec.lint.sdtm_columns import SdtmColumns, literals, without_trailing_zeros
from clinic.spec.method_conditions import assignments, numeric_results, results
from clinic.spec.method_text import NUMBER
from clinic.spec.model import VariableSpec

# A codelist that is kept outside the spec, or words in place of a name.
DICTIONARY = re.compile(r"(?i)meddra|who|iso|snomed|loinc|ctcae|\s|^C\d+$")
SAS_MISSING = r"\.[A-Z]?"
NUMBERS_OF_TYPE = {"integer": rf"-?\d+(\.0*)?|{SAS_MISSING}", "float": f"{NUMBER}|{SAS_MISSING}"}


def check(lineage: Lineage, sdtm: SdtmColumns) -> Iterator[SpecFinding]:
    for owner, variable in lineage.owners():
        codes, given = list(lineage.codes(owner)), results(variable.text, variable.name)
        others = [value for value in given if value not in codes]
        yield from _unfit_values(owner, variable, codes, f"Its codelist {variable.codelist} has")
        yield from _unfit_values(owner, variable, others, "Its method gives")
        if not codes:
            yield from _undefined_codelist(lineage, owner, variable)
        elif not variable.rules:
            yield from _outside_codelist(lineage, owner, variable, given)
        if variable.source:
            yield from _unfit_source(lineage, sdtm, owner, variable)


def _unfit_values(
    owner: Reference, variable: VariableSpec, values: list[str], giver: str
) -> Iterator[SpecFinding]:
    if variable.type == "text" and variable.length:
        long = [value for value in values if len(value.encode()) > variable.length]
        if long:
            long.sort(key=len, reverse=True)
            size = len(long[0].encode())
            summary = (
                f"{giver} {listed(long)}, which needs {size} bytes, but its length is "
                f"{variable.length}."
            )
            yield SpecFinding(*owner, "length", summary, long[0])
    elif variable.type in NUMBERS_OF_TYPE:
        wrong = [v for v in values if not re.fullmatch(NUMBERS_OF_TYPE[variable.type], v)]
        if wrong:
            summary = f"{giver} {listed(wrong)}, but its type is {variable.type}."
            yield SpecFinding(*owner, "type", summary, wrong[0])


def _undefined_codelist(
    lineage: Lineage, owner: Reference, variable: VariableSpec
) -> Iterator[SpecFinding]:
    """A spec that defines no codelist at all is not faulted for each."""
    spec, name = lineage.spec, variable.codelist
    if name and spec.codelists and name not in spec.dictionaries and not DICTIONARY.search(name):
        summary = f"The spec lists no term for its codelist {name}."
        likely = closest(name, spec.codelists, 0.8)
        yield SpecFinding(*owner, "undefined_codelist", summary, name, likely)


def _outside_codelist(
    lineage: Lineage, owner: Reference, variable: VariableSpec, quoted_results: list[str]
) -> Iterator[SpecFinding]:
    given = list(quoted_results)
    if variable.type in NUMBERS_OF_TYPE:
        given += map(without_trailing_zeros, numeric_results(variable.text))
    for test in assignments(variable.text, variable.name):
        is_number = bool(re.fullmatch(NUMBER, test.values[0]))
        if not test.quoted and is_number == (variable.type != "text"):
            given += literals(lineage, owner, variable.text, test)[:1]
    codes = list(lineage.codes(owner))
    known = {*codes, *map(without_trailing_zeros, codes)}
    outside = [value for value in dict.fromkeys(given) if value not in known]
    if outside:
        summary = (
            f"Its method gives {listed(outside)}, "
            f"but its codelist {variable.codelist} has {listed(codes, 5)}."
        )
        yield SpecFinding(*owner, "codelist_mismatch", summary, outside[0])


def _unfit_source(
    lineage: Lineage, sdtm: SdtmColumns, owner: Reference, variable: VariableSpec
) -> Iterator[SpecFinding]:
    source = variable.source
    is_text, longest = _source_shape(lineage, sdtm, variable)
    if variable.type and is_text is not None and is_text != (variable.type == "text"):
        source_type = "text" if is_text else "numeric"
        summary = f"It is {variable.type}, but it is a copy of {source}, which is {source_type}."
        yield SpecFinding(*owner, "type", summary, source)
    elif is_text and longest and variable.length and longest > variable.length:
        summary = (
            f"Its length is {variable.length}, but it is a copy of {source}, whose length is up "
            f"to {longest}."
        )
        yield SpecFinding(*owner, "length", summary, source)


def _source_shape(
    lineage: Lineage, sdtm: SdtmColumns, variable: VariableSpec
) -> tuple[bool | None, int | None]:
    """Whether the variable's source is text, and its greatest length. None where not known."""
    dataset, _, name = (variable.source or "").rpartition(".")
    in_spec = lineage.variable((dataset, name))
    if in_spec:
        return (in_spec.type == "text" if in_spec.type else None), in_spec.length
    if (dataset, name) not in sdtm or not sdtm.column((dataset, name)).count():
        return None, None
    column = sdtm.column((dataset, name))
    is_text = column.dtype == pl.String
    takes_all_rows = dataset == "DM" or (name.startswith(dataset) and name in variable.name)
    if is_text and takes_all_rows:
        return True, column.str.len_bytes().top_k(1).item()
    return is_text, None
