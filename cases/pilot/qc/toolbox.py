"""Input, output and Polars expressions for the QC programs."""

from os import environ

import polars as pl

import clinic

SPEC = clinic.read_spec(environ["CLINIC_SPEC"])


def domain(name: str) -> pl.DataFrame:
    return clinic.read_domain(environ["CLINIC_SDTM"], name).to_polars()


def upstream(name: str) -> pl.DataFrame:
    """A dataset that this side has already derived."""
    return clinic.read(f"{environ['CLINIC_ADAM']}/{name.lower()}.xpt").to_polars()


def deliver(name: str, rows: pl.DataFrame) -> None:
    rows = rows.sort(SPEC.datasets[name].keys, nulls_last=True)
    clinic.write(clinic.conform(rows, SPEC, name), f"{environ['CLINIC_OUT']}/{name.lower()}.xpt")


def codes(codelist: str) -> dict[str, int]:
    """The number that one of the spec's codelists gives to each text."""
    return {text: int(number) for number, text in SPEC.codelists[codelist].items()}


def coded(variable: str, codelist: str) -> pl.Expr:
    return pl.col(variable).replace_strict(codes(codelist), default=None)


def complete_date(variable: str) -> pl.Expr:
    """Null unless the text starts with a year, a month and a day."""
    return pl.col(variable).str.extract(r"^(\d{4}-\d\d-\d\d)").str.to_date("%F", strict=False)


def days_after(later: str, earlier: str) -> pl.Expr:
    return (pl.col(later) - pl.col(earlier)).dt.total_days()


def relative_day(date: str) -> pl.Expr:
    """The day of the first dose is 1, and the day before it is -1."""
    return days_after(date, "TRTSDT") + (pl.col(date) >= pl.col("TRTSDT")).cast(pl.Int64)


def one_decimal(value: pl.Expr) -> pl.Expr:
    # The nudge lifts a half that binary floating point holds just short of it.
    return (value * (1 + 1e-12)).round(1, mode="half_away_from_zero")


def text_if(condition: pl.Expr, text: str, otherwise: str | None = None) -> pl.Expr:
    """A condition that is null, because one of its inputs is, counts as false."""
    return pl.when(condition).then(pl.lit(text)).otherwise(pl.lit(otherwise))


def mark_first(eligible: pl.Expr, *group: str) -> pl.Expr:
    """'Y' on each group's first eligible row, in the frame's present order."""
    return text_if(eligible & (eligible.cum_sum().over(group) == 1), "Y")
