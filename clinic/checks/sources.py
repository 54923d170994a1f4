"""A dataset against what it was made from: its subjects, its records and those that it cites."""

import polars as pl

from clinic import cdisc
from clinic.checks.by_rule import about_failed_rule
from clinic.checks.checked import Breach, Breaches, Checked, Reports
from clinic.qc.text import counted, key_text
from clinic.rules.links import Link, link_keys
from clinic.rules.notation import RuleError
from clinic.rules.rule import Rule, readings
from clinic.rules.rules_file import RECORDS


def subjects(data: Checked) -> Breaches:
    for source in cdisc.SUBJECT_LEVEL_DATASETS:
        if source != data.name and (link := data.tables.link(data.name, source)):
            yield Breach("subject", cdisc.SUBJECT, link.records.is_null(), f"is not in {source}")


def sequences(data: Checked) -> Breaches:
    for name in data.matching(cdisc.SEQUENCE_NUMBERS):
        if name in data.book.renumbered[data.name]:
            continue
        source = name[:2]
        is_numbered = name in data.tables.catalog.get(source, ())
        if is_numbered and (link := data.tables.link(data.name, source)):
            wrong = link.records.is_null() & data.column(name).is_not_null() & data.observed
            yield Breach("sequence", name, wrong, f"names no record of the subject in {source}")


def records(data: Checked) -> Reports:
    """The records of the source that the dataset's rule asks for, and no others."""
    for rule in data.ruling(RECORDS).rules:
        try:
            yield from _records(data, rule)
        except RuleError as error:
            if rule.origin == "file":
                yield about_failed_rule(rule, error)


def _records(data: Checked, rule: Rule) -> Breaches:
    source, tables = rule.source or "", data.tables
    link = tables.link(data.name, source)
    if link is None:
        raise RuleError(f"no variable of {data.name} leads to its record in {source}")
    wanted = pl.DataFrame(
        {str(place): tables.holds(source, tree) for place, tree in enumerate(readings(rule.value))}
    )
    may_be_wanted = wanted.select(pl.any_horizontal(pl.all())).to_series()
    is_surplus = ~may_be_wanted.gather(link.records) & ~link.is_ambiguous(may_be_wanted)
    problem = f"has records of {source} that its method leaves out"
    yield Breach("records", None, is_surplus & data.observed, problem)

    is_lost = wanted.select(pl.all_horizontal(pl.all())).to_series() & ~link.is_used()
    if data.name != "ADSL" and source != "ADSL" and (in_adsl := tables.link(source, "ADSL")):
        is_lost &= in_adsl.records.is_not_null()
    if is_lost.any():
        cells = lost_records(data, source, is_lost).to_frame("key")
        problem = f"lacks {counted(cells.height, 'record')} of {source}"
        yield Breach("records", None, cells.with_columns(value=pl.lit("absent")), problem)


def lost_records(data: Checked, source: str, is_lost: pl.Series) -> pl.Series:
    """The keys of some records of a source, as text."""
    keys = [key.of_record for key in link_keys(data.name, source, data.tables.catalog)]
    return key_text(data.tables.datasets[source], keys, is_lost.arg_true().to_numpy())


def traceability(data: Checked) -> Breaches:
    """SRCDOM and SRCSEQ name a record, and in a time-to-event dataset its SRCVAR holds the date."""
    if not data.holds(pl.String, "SRCDOM", cdisc.SUBJECT):
        return
    for source in data.column("SRCDOM").drop_nulls().unique().sort():
        link = _cited_records(data, source)
        if link is None:
            continue
        cites_source = data.equals("SRCDOM", source)
        if source not in cdisc.SUBJECT_LEVEL_DATASETS:
            wrong = cites_source & link.records.is_null() & data.column("SRCSEQ").is_not_null()
            yield Breach("sequence", "SRCSEQ", wrong, f"names no record of the subject in {source}")
        if data.holds(pl.String, "SRCVAR"):
            cited = data.column("SRCVAR").str.to_uppercase()
            is_unknown = cited.str.contains(r"^\w+$") & ~cited.is_in(data.tables.catalog[source])
            problem = f"names no variable of {source}"
            yield Breach("traceability", "SRCVAR", cites_source & is_unknown, problem)
        is_time_to_event = data.holds(pl.Date, "ADT", "STARTDT") and data.holds(pl.String, "SRCVAR")
        if is_time_to_event and not data.wording("ADT").mentions("shifted_date"):
            yield from _cited_dates(data, source, link, cites_source)


def _cited_dates(data: Checked, source: str, link: Link, cites_source: pl.Series) -> Breaches:
    date = data.column("ADT")
    for variable in data.column("SRCVAR").filter(cites_source).drop_nulls().unique().sort():
        if variable not in data.tables.catalog[source]:
            continue
        dates = data.tables.column(source, variable)
        if dates.dtype == pl.Date:
            cited = dates.gather(link.records)
            rows = cites_source & data.equals("SRCVAR", variable) & ~link.is_ambiguous(dates)
            # A date before the origin is often moved up to it.
            wrong = rows & (date != cited) & (date != data.column("STARTDT"))
            problem = f"is not the {source}.{variable} that it cites"
            yield Breach("traceability", "ADT", wrong, problem, cited)


def _cited_records(data: Checked, source: str) -> Link | None:
    names = data.tables.catalog.get(source, ())
    if source == data.name or cdisc.SUBJECT not in names:
        return None
    if source in cdisc.SUBJECT_LEVEL_DATASETS:
        return data.tables.link(data.name, source)
    numbers = [name for name in names if name in cdisc.SEQUENCE_NUMBERS or name == "ASEQ"]
    named = [variable.variable for variable in data.wording("SRCSEQ").inputs]
    numbers = [name for name in numbers if name in (*named, f"{source}SEQ")] or numbers
    if len(numbers) != 1 or "SRCSEQ" not in data:
        return None
    rows = data.frame([cdisc.SUBJECT, "SRCSEQ"])
    cited = data.tables.frame(source, [cdisc.SUBJECT, *numbers])
    return Link(rows, cited) if rows.dtypes == cited.dtypes else None
