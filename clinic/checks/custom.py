"""What studies usually do where the spec gives no rule.

Correct studies depart from each of these, so a departure is a query and never a finding. Nothing is
asked where one of the usual choices fits every row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from clinic import cdisc
from clinic.checks.checked import Checked, Question
from clinic.checks.sources import lost_records
from clinic.qc.text import counted
from clinic.rules.judging import judge
from clinic.rules.links import Link, link_keys
from clinic.rules.notation import RuleError
from clinic.rules.parsing import parse
from clinic.rules.resolving import resolve
from clinic.rules.rule import Rule
from clinic.rules.rules_file import RECORDS
from clinic.rules.selections import flag_of_first
from clinic.rules.target import RuleTarget

SHOWN_RECORDS = 3


class Custom(NamedTuple):
    """`--` stands for the SDTM domain that the dataset's rows come from."""

    usually: str  # completes "The variable is usually ..."
    choices: tuple[str, ...]
    rows: str = "TRUE"


def _follows(name: str, other: str) -> str:
    """The variable has one value for each value of another, though it may be worded otherwise."""
    return f"mode({name}) OVER (PARTITION BY {other})"


def _of_exposure(summary: str, condition: str = "TRUE") -> str:
    return f"(SELECT {summary} FROM EX WHERE EX.USUBJID = ADSL.USUBJID AND {condition})"


def _date_of(text: str) -> Custom:
    return Custom(f"the date of {text}", (f"--.{text}",), f"iso_date(--.{text}) IS NOT NULL")


DOSED = "(EXDOSE > 0 OR upper(EXTRT) LIKE '%PLACEBO%')"
OF_SUBJECTS = {
    "TRT01A": Custom(
        "the actual arm, DM.ACTARM",
        ("DM.ACTARM", _follows("TRT01A", "DM.ACTARM")),
        "TRT01A IS NOT NULL AND DM.ACTARM IS NOT NULL",
    ),
    "TRT01P": Custom(
        "the planned arm, DM.ARM",
        ("DM.ARM", _follows("TRT01P", "DM.ARM")),
        "TRT01P IS NOT NULL AND DM.ARM IS NOT NULL",
    ),
    "TRTSDT": Custom(
        "the date of the first dose",
        (
            _of_exposure("min(iso_date(EXSTDTC))"),
            _of_exposure("min(iso_date(EXSTDTC))", DOSED),
            "DM.RFXSTDTC",
        ),
    ),
    "TRTEDT": Custom(
        "the date of the last dose",
        (
            _of_exposure("max(iso_date(EXENDTC))"),
            _of_exposure("max(iso_date(EXENDTC))", DOSED),
            _of_exposure("max(coalesce(iso_date(EXENDTC), iso_date(EXSTDTC)))"),
            "DM.RFXENDTC",
        ),
        "NOT " + _of_exposure("bool_or(iso_date(EXENDTC) IS NULL)"),  # an open end has many rules
    ),
    "SAFFL": Custom(
        "Y for the subjects who were dosed",
        ("ifc(TRTSDT IS NOT NULL, 'Y', nullif(SAFFL, 'Y'))",),
    ),
    "DTHDT": Custom("the date of DM.DTHDTC", ("DM.DTHDTC",), "iso_date(DM.DTHDTC) IS NOT NULL"),
}
OF_RECORDS = {
    "AVAL": Custom("the standardised result", ("--.--STRESN",), "--.--STRESN IS NOT NULL"),
    "ADT": _date_of("--DTC"),
    "ASTDT": _date_of("--STDTC"),
    "AENDT": _date_of("--ENDTC"),
    "ANRLO": Custom("the standardised limit", ("--.--STNRLO",), "--.--STNRLO IS NOT NULL"),
    "ANRHI": Custom("the standardised limit", ("--.--STNRHI",), "--.--STNRHI IS NOT NULL"),
    "ASEV": Custom("the severity as collected", (_follows("ASEV", "--.--SEV"),), "--.--SEV > ''"),
    "TRTA": Custom("the subject's actual treatment", ("ADSL.TRT01A",), "TRTA IS NOT NULL"),
    "TRTP": Custom("the subject's planned treatment", ("ADSL.TRT01P",), "TRTP IS NOT NULL"),
    "TRTEMFL": Custom(
        "Y for an event that starts during treatment, and not for one that ended before it",
        ("ifc(ASTDT >= TRTSDT, 'Y', nullif(TRTEMFL, 'Y'))",),
        "ASTDT BETWEEN TRTSDT + 1 AND TRTEDT OR AENDT < TRTSDT",
    ),
}
OF_EVENTS = {
    "AVAL": Custom(
        "the time from STARTDT to ADT",
        tuple(f"(ADT - STARTDT + 1) / {days}" for days in (1, 7, 30.4375, 365.25))
        + ("ADT - STARTDT",),
    ),
    cdisc.CENSORING: Custom(
        "the same wherever EVNTDESC is", (_follows(cdisc.CENSORING, "PARAMCD, EVNTDESC"),)
    ),
    "STARTDT": Custom(
        "the date of the first dose or of randomisation",
        ("either(ADSL.TRTSDT, ADSL.RANDDT)", "ADSL.TRTSDT", "ADSL.RANDDT", "DM.RFSTDTC"),
    ),
}


def values(data: Checked) -> Iterator[Question]:
    for name, custom in _customs(data).items():
        if name not in data.names or data.is_decided(name):
            continue
        departures = [_departures(data, name, choice, custom.rows) for choice in custom.choices]
        known = [rows for rows in departures if rows is not None]
        if known and all(rows.any() for rows in known):
            usually = custom.usually.replace("--", _domain(data) or "")
            text = f"{name} is usually {usually}. Is it meant to be otherwise here?"
            yield Question("custom", name, text, min(known, key=lambda rows: rows.sum()))


def _customs(data: Checked) -> dict[str, Custom]:
    has_periods = "TRT02P" in data.tables.catalog.get("ADSL", ())
    if data.name == "ADSL":
        customs = OF_SUBJECTS
    elif cdisc.CENSORING in data:
        customs = OF_RECORDS | OF_EVENTS
    else:
        customs = OF_RECORDS | {"ABLFL": _baseline(data)}
    return {
        name: custom
        for name, custom in customs.items()
        if not (has_periods and name in cdisc.TREATMENTS)
    }


def _baseline(data: Checked) -> Custom:
    names = data.dataset.names
    has_value = "coalesce(AVAL, AVALC) IS NOT NULL" if "AVALC" in data else "AVAL IS NOT NULL"
    keys = data.among(*data.book.baseline_keys(data.name))
    rest = "nullif(ABLFL, 'Y')"
    choices = [
        flag_of_first(
            RuleTarget(data.name, "ABLFL"), f"{has_value} AND {limit}", keys, [by], names, rest
        )
        for limit, by in (
            ("ADT <= TRTSDT", "ADT DESC"),
            ("ADT < TRTSDT", "ADT DESC"),
            ("ADTM <= TRTSDTM", "ADTM DESC"),
        )
    ]
    choices += [f"ifc(--.{flag} = 'Y', 'Y', {rest})" for flag in ("--BLFL", "--LOBXFL")]
    return Custom("Y on the last value before treatment", tuple(choices), "TRTSDT IS NOT NULL")


def _departures(data: Checked, name: str, choice: str, rows: str) -> pl.Series | None:
    """None if the study lacks what the choice reads."""
    domain = _domain(data) or "NONE"
    try:
        value, condition = (
            resolve(parse(text.replace("--", domain)), data.name, data.tables.catalog)
            for text in (choice, rows)
        )
        rule = Rule(data.name, name, value, condition, "custom")
        return judge(data.tables, rule).wrong & data.observed
    except RuleError:
        return None


def _domain(data: Checked) -> str | None:
    """The SDTM domain that the dataset's rows come from."""
    numbered = cdisc.numbered_domains(data.dataset.names)
    for source in (*numbered, data.name[2:4]):
        is_findings_or_events = source in cdisc.SDTM_DATASETS and source != "DM"
        if is_findings_or_events and link_keys(data.name, source, data.tables.catalog):
            return source
    return None


def records(data: Checked) -> Iterator[Question]:
    """No subject is lost, and no record within the parameters and visits that were kept."""
    if data.ruling(RECORDS).rules or data.dataset.rows == 0:
        return
    if cdisc.CENSORING in data:
        source = "ADSL"
    else:
        source = "DM" if data.name == "ADSL" else _domain(data) or ""
    link = data.tables.link(data.name, source)
    if link is None:
        return
    limits = list(_usual_limits(data, source))
    is_lost = link.is_used() & False
    for is_used in _used_records(data, source, link):
        is_expected = _of_kept_kinds(data, source, is_used)
        for is_within in limits:
            if not (is_used & ~is_within).any():  # the dataset keeps to this limit
                is_expected &= is_within
        is_lost |= is_expected & ~is_used
    if is_lost.any():
        keys = lost_records(data, source, is_lost)
        shown = "; ".join(keys.head(SHOWN_RECORDS))
        text = (
            f"{data.name} lacks {counted(len(keys), 'record')} of {source}, such as {shown}. "
            "Are they meant to be left out?"
        )
        yield Question("records", None, text)


def _used_records(data: Checked, source: str, link: Link) -> Iterator[pl.Series]:
    """Which records the dataset has. Each time-to-event parameter has a population of its own."""
    if source != "ADSL" or not data.holds(pl.String, "PARAMCD"):
        yield link.is_used()
        return
    subjects = pl.int_range(data.tables.datasets[source].rows, dtype=pl.UInt32, eager=True)
    for parameter in data.column("PARAMCD").drop_nulls().unique():
        records = link.records.filter(data.equals("PARAMCD", parameter))
        is_for_most = 2 * records.n_unique() > link.records.n_unique()  # unlike time in response
        if is_for_most:
            yield subjects.is_in(records.implode())


def _of_kept_kinds(data: Checked, source: str, is_used: pl.Series) -> pl.Series:
    """The subjects who have an arm, or the records of a test and a visit that the dataset has."""
    names = data.tables.catalog[source]
    if source == "DM" and "ARM" in names:
        arms = data.tables.column(source, "ARM").cast(pl.String)
        return ~arms.str.contains(cdisc.NO_ARM).fill_null(True)
    kinds = [name for name in (f"{source}TESTCD", f"{source}CAT", "VISITNUM") if name in names]
    if not kinds:
        return is_used | True
    kind = data.tables.frame(source, kinds).hash_rows()
    return kind.is_in(kind.filter(is_used).unique().implode())


def _usual_limits(data: Checked, source: str) -> Iterator[pl.Series]:
    """The ways in which studies usually narrow a source, each as a boolean for its records."""
    catalog = data.tables.catalog
    if data.name == "ADSL":
        return
    flags = [name for name in catalog.get("ADSL", ()) if name in cdisc.POPULATION_FLAGS]
    conditions = ["ADSL.USUBJID IS NOT NULL", *(f"ADSL.{flag} = 'Y'" for flag in flags)]
    conditions += [f"{source}{name} IS NOT NULL" for name in ("STRESC", "STRESN")]
    for text in conditions:
        try:
            yield data.tables.holds(source, resolve(parse(text), source, catalog))
        except RuleError:
            continue
