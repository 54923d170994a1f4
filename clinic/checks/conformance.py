"""A dataset against its entry in the spec: variables, types, codelists, keys and attributes."""

import polars as pl

from clinic.checks.checked import Breach, Breaches, Checked, Question, Reports, fact
from clinic.datasets import Dataset, one_spelling
from clinic.qc.attributes import could_carry
from clinic.qc.comparison import Comparison
from clinic.qc.keys import are_no_keys
from clinic.rules.methods import condition
from clinic.rules.notation import RuleError
from clinic.spec import violations
from clinic.spec.model import VariableSpec

HAS_FRACTION = "has a fraction"


def variables(data: Checked) -> Breaches:
    statuses = data.comparison.statuses if data.comparison is not None else {}
    one_sided = {
        name for name, status in statuses.items() if status in ("only_base", "only_compare")
    }
    listed = dict.fromkeys(variable.name for variable in data.stated.variables)
    for name in listed:
        if name not in data and name not in one_sided:
            problem = "is absent, although the spec lists it"
            yield Breach("variables", name, fact(name, "absent"), problem)
    for name in data.dataset.names:
        if name not in listed and name not in one_sided:
            yield Breach("variables", name, fact(name, "present"), "is not in the spec")


def types(data: Checked) -> Breaches:
    for stated in _present(data):
        name, stored = stated.name, data.dataset.variable(stated.name).type
        if stored == stated.type and stored != "date":  # SAS can store a date with a fraction
            continue
        values = data.column(name)
        if violations.has_wrong_type(stated, stored, values):
            problem = f"is {stored}, and the spec says {stated.type}"
            yield Breach("type", name, fact("type", str(stored)), problem)
            continue
        timed = violations.with_time_of_day(stated, values)
        yield Breach("type", name, timed, "is a date with a time of day")
        problem = f"{HAS_FRACTION}, although the spec says {stated.type},"
        yield Breach("type", name, violations.not_whole(stated, values), problem)


def codelists(data: Checked) -> Breaches:
    for stated in _present(data):
        by_condition = {rule.where: rule.codelist for rule in stated.rules if rule.codelist}
        for where, name in (by_condition or {"": stated.codelist or ""}).items():
            codelist = data.book.spec.codelists.get(name)
            if not codelist:
                continue
            outside = violations.outside_codelist(codelist, data.column(stated.name))
            if where and outside.any():
                outside &= _rows_where(data, stated.name, where)
            yield Breach("codelist", stated.name, outside, f"is not in the codelist {name}")


def _rows_where(data: Checked, name: str, where: str) -> pl.Series:
    """None of them, if the condition is not formal."""
    tree = condition(where, data.wording(name))
    try:
        return data.everywhere(False) if tree is None else data.tables.holds(data.name, tree)
    except RuleError:
        return data.everywhere(False)


def keys(data: Checked) -> Reports:
    stated, compared = data.stated.keys, data.comparison
    is_told = compared is not None and set(compared.keys) == set(stated)
    if not stated or is_told or data.among(*stated) != stated:
        return
    names, repeats = ", ".join(stated), data.group(stated).is_duplicated()
    if compared is not None and repeats.any() and _replaces_unfit_keys(compared, stated):
        text = (
            f"The keys of {data.name} ({names}) do not identify a row on either side. Should they "
            f"be {', '.join(compared.keys)}, by which the sides were compared?"
        )
        yield Question("keys", None, text)
    else:
        yield Breach("keys", None, repeats, f"repeats its keys ({names})")


def _replaces_unfit_keys(compared: Comparison, stated: list[str]) -> bool:
    has_own_keys = bool(compared.keys) and compared.name != "ADSL"
    return has_own_keys and are_no_keys(stated, compared.base, compared.compare)


def widths(data: Checked) -> Breaches:
    for stated in _present(data):
        stored = data.dataset.variable(stated.name)
        if stored.type == stated.type == "text" and stated.length not in (None, stored.length):
            too_long = violations.too_long(stated, data.column(stated.name))
            problem = f"is longer than the spec's length of {stated.length} bytes"
            yield Breach("width", stated.name, too_long, problem)


def attributes(data: Checked) -> Breaches:
    yield from _attribute(None, "label", data.dataset.label, data.stated.label)
    for stated in _present(data):
        name, stored = stated.name, data.dataset.variable(stated.name)
        for attribute in ("label", "format"):
            in_spec = getattr(stated, attribute)
            is_blank = in_spec and not getattr(stored, attribute)
            if is_blank and _is_omitted(data.dataset, name, attribute):
                problem = f"has no {attribute}, and the spec says {in_spec!r}"
                yield Breach(attribute, name, fact(attribute, None), problem)
        yield from _attribute(name, "label", stored.label, stated.label)
        in_file, in_spec = one_spelling(stored.format), one_spelling(stated.format)
        if not _is_default_of_haven(in_file, in_spec):
            yield from _attribute(name, "format", in_file, in_spec)
        is_text = stored.type == stated.type == "text"
        length = stored.length if is_text and stated.length not in (None, stored.length) else None
        if length and not _is_cut_to_fit(data.column(name), length):
            yield from _attribute(name, "length", str(length), str(stated.length))


def _is_omitted(dataset: Dataset, name: str, attribute: str) -> bool:
    """Labels in Parquet and R's files are a convention, which a file with none does not follow."""
    is_unlabelled = not any(variable.label for variable in dataset.variables)
    if dataset.format in ("parquet", "rds", "rda") and is_unlabelled:
        return False
    return could_carry(dataset, name, attribute)


def _is_default_of_haven(in_file: str | None, in_spec: str | None) -> bool:
    """R's haven gives a date the bare DATE. when the program names no format."""
    without_width = (in_spec or "").rstrip("0123456789.") + "."
    return in_file in ("DATE.", "DATETIME.", "TIME.") and in_file == without_width


def _is_cut_to_fit(values: pl.Series, length: int) -> bool:
    """FDA asks that a column be cut to its longest value. haven counts the letters of NA."""
    return length == 1 or (values.str.len_bytes().fill_null(len("NA")) >= length).any()


def _attribute(
    variable: str | None, attribute: str, found: str | None, stated: str | None
) -> Breaches:
    if found and stated and found.split() != stated.split():
        problem = f"has the {attribute} {found!r}, and the spec says {stated!r}"
        yield Breach(attribute, variable, fact(attribute, found), problem)


def _present(data: Checked) -> list[VariableSpec]:
    """The first entry counts for a variable that the spec lists twice."""
    return [stated for name in data.names if (stated := data.stated.variable(name))]


def is_too_narrow(breach: Breach) -> bool:
    """Whether values do not fit the spec's type or length, and only spoiling them would."""
    return breach.check == "width" or breach.problem.startswith(HAS_FRACTION)
