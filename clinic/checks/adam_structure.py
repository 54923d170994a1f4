"""What ADaM fixes among a dataset's variables: flags, codes, the baseline and censoring."""

import re

import polars as pl

from clinic import cdisc
from clinic.checks.checked import Breach, Breaches, Checked
from clinic.rules.catalog import Reference

NEVER_MISSING = (*cdisc.REQUIRED_IN_EVERY_DATASET, "PARAM", "PARAMCD", cdisc.CENSORING)
MEASURED = cdisc.Names(cdisc.RESULTS, cdisc.REFERENCE_LIMITS)
CHANGES = cdisc.Names(r"P?CHG|SHIFT\d")
# Each of these pools the values of another variable.
GROUPINGS = {"SITEID": cdisc.Names(r"SITEGR\d+"), "RACE": cdisc.Names(r"RACEGR\d+")}


def one_row_per_subject(data: Checked) -> Breaches:
    is_told = [cdisc.SUBJECT] in (data.stated.keys, data.compared_by)
    if data.name == "ADSL" and cdisc.SUBJECT in data and not is_told:
        yield Breach("keys", None, data.column(cdisc.SUBJECT).is_duplicated(), "repeats a subject")


def required(data: Checked) -> Breaches:
    populations = cdisc.STANDARD_POPULATION_FLAGS if data.name == "ADSL" else ()
    for name in data.among(*NEVER_MISSING, *populations):
        if not data.wording(name).mentions("left_missing"):
            yield Breach("required", name, data.column(name).is_null(), "is missing")


def flags(data: Checked) -> Breaches:
    """A codelist, a source or a method may allow other letters."""
    for name in data.names:
        letters, stated = cdisc.flag_values(name), data.stated.variable(name)
        if not letters or not stated or stated.source or not data.holds(pl.String, name):
            continue
        if data.book.spec.codelists.get(stated.codelist or "") or data.is_decided(name):
            continue
        allowed = list(dict.fromkeys([*letters, *data.wording(name).letters]))
        problem = f"is not {', '.join(allowed)} or missing"
        yield Breach("flag", name, ~data.column(name).is_in(allowed), problem)


def decodes(data: Checked) -> Breaches:
    """A code means what its codelist says."""
    for text, code in _twins(data):
        stated = data.stated.variable(code)
        codelist = data.book.spec.codelists.get(stated.codelist or "") if stated else None
        if not isinstance(codelist, dict) or len(set(codelist.values())) < len(codelist):
            continue
        codes = pl.Series(list(codelist)).cast(data.column(code).dtype, strict=False)
        expected = data.column(text).replace_strict(list(codelist.values()), codes, default=None)
        if expected.count():
            wrong = expected.is_not_null() & expected.ne_missing(data.column(code))
            problem = f"is not its codelist's code for {text}"
            yield Breach("decode", code, wrong, problem, expected, beside=data.column(text))


def one_to_one(data: Checked) -> Breaches:
    """The rows of the rarer pairing are the ones reported."""
    for text, code in _twins(data):
        if data.wording(code).mentions("pooling"):
            continue
        within = [] if text.startswith(("PARAM", "TRT")) else data.among("PARAMCD")
        is_paired = data.column(text).is_not_null() & data.column(code).is_not_null()
        wrong = _has_rarer(data, code, [*within, text], is_paired)
        wrong |= _has_rarer(data, text, [*within, code], is_paired)
        problem = f"does not map one to one to {text}"
        yield Breach("one_to_one", code, wrong, problem, beside=data.column(text))


def codings(data: Checked) -> Breaches:
    """A code, a decode or a pooled group has one value for each value that it stands for."""
    for name in data.names:
        coded = data.ruling(name).coded_from or _pooled(data, name)
        if not coded or coded.dataset != data.name or coded.variable not in data:
            continue
        is_given = data.column(coded.variable).is_not_null() & data.column(name).is_not_null()
        # A method that is pasted down a column calls AVAL a "numeric code for Parameter" too.
        is_code = name not in MEASURED or code_of(coded.variable) == name
        if is_code and not data.wording(name).mentions("unscheduled"):
            within = data.among("PARAMCD") if not name.startswith("PARAM") else []
            wrong = _has_rarer(data, name, [*within, coded.variable], is_given)
            problem = f"has more than one value for the same {coded.variable}"
            yield Breach("coding", name, wrong, problem, beside=data.column(coded.variable))


def _pooled(data: Checked, name: str) -> Reference | None:
    for variable, groups in GROUPINGS.items():
        named = {other.variable for other in data.wording(name).inputs} if name in groups else None
        if named is not None and data.name == "ADSL" and named <= {variable}:
            return Reference(data.name, variable)
    return None


def _has_rarer(data: Checked, name: str, keys: list[str], rows: pl.Series) -> pl.Series:
    """Among `rows`, those whose value is not the commonest one for their keys."""
    pairs = pl.DataFrame({"key": data.group(keys), "value": data.column(name)})
    counts = pairs.filter(rows).group_by("key", "value").len()
    rarer = counts.sort("len", "value").filter(~pl.col("key").is_last_distinct())
    if rarer.is_empty():
        return data.everywhere(False)
    matched = pairs.join(rarer, ["key", "value"], how="left", maintain_order="left")
    return matched["len"].is_not_null() & rows


def code_of(text: str) -> str:
    """The name of a text variable's numeric twin, as TRT01PN for TRT01P and SAFFN for SAFFL."""
    return re.sub(r"CAT(\d)$", r"CA\1", re.sub("FL$", "F", text)) + "N"


def _twins(data: Checked) -> list[tuple[str, str]]:
    """Each text variable with its code. Copies from ADSL are checked there."""
    candidates = [(name, code_of(name)) for name in data.dataset.names] + [("PARAMCD", "PARAMN")]
    twins = [
        (text, code)
        for text, code in candidates
        if data.holds(pl.Float64, code) and data.holds(pl.String, text)
    ]
    if data.holds(pl.String, "PARAM", "PARAMCD"):
        twins.append(("PARAM", "PARAMCD"))
    return [pair for pair in twins if not all(_is_from_adsl(data, name) for name in pair)]


def _is_from_adsl(data: Checked, name: str) -> bool:
    stated = data.stated.variable(name)
    return bool(stated and stated.source and stated.source.startswith("ADSL."))


def one_baseline(data: Checked) -> Breaches:
    if data.holds(pl.String, "ABLFL", "PARAMCD", cdisc.SUBJECT):
        keys = data.among(*data.book.baseline_keys(data.name))
        is_flagged = data.equals("ABLFL", "Y")
        series = data.group(keys)
        baselines = series.filter(is_flagged)
        wrong = is_flagged & series.is_in(baselines.filter(baselines.is_duplicated()).implode())
        problem = f"flags more than one baseline for a {', '.join(keys)}"
        yield Breach("one_baseline", "ABLFL", wrong, problem)


def changes(data: Checked) -> Breaches:
    for name in data.matching(CHANGES):
        if data.wording(name).mentions("post_baseline_only"):
            is_too_early = data.equals("ABLFL", "Y")
            if data.holds(pl.Float64, "ADY"):
                is_too_early |= data.column("ADY") < 1
            wrong = is_too_early & data.column(name).is_not_null()
            yield Breach("baseline", name, wrong, "is given before or at baseline")


def censoring(data: Checked) -> Breaches:
    name = cdisc.CENSORING
    if not data.holds(pl.Float64, name):
        return
    censor = data.column(name)
    is_no_count = (censor < 0) | (censor % 1 != 0)
    yield Breach("censoring", name, is_no_count, "is not 0 or a positive whole number")
    if "CNSDTDSC" in data:
        wrong = (censor == 0) & data.column("CNSDTDSC").is_not_null()
        problem = "is 0, which means an event, although CNSDTDSC describes a censoring"
        yield Breach("censoring", name, wrong, problem)
