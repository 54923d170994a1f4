"""What the production programs share: their files, dates, rounding and flags."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import clinic


def read_sdtm(domain: str) -> pd.DataFrame:
    return clinic.read_domain(os.environ["CLINIC_SDTM"], domain).to_pandas()


def read_adam(name: str) -> pd.DataFrame:
    return clinic.read(Path(os.environ["CLINIC_ADAM"], f"{name.lower()}.xpt")).to_pandas()


def save(frame: pd.DataFrame, name: str) -> None:
    """Writes the spec's variables, with their attributes, sorted by its keys."""
    spec = clinic.read_spec(os.environ["CLINIC_SPEC"])
    dataset = clinic.conform(frame.sort_values(spec.datasets[name].keys), spec, name)
    clinic.write(dataset, Path(os.environ["CLINIC_OUT"], f"{name.lower()}.xpt"))


def to_date(dtc: pd.Series) -> pd.Series:
    """The date part of ISO 8601 text; missing for a partial date."""
    return pd.to_datetime(dtc.str[:10], format="%Y-%m-%d", errors="coerce")


def duration(start: pd.Series, end: pd.Series) -> pd.Series:
    """In days, both ends included."""
    return (end - start).dt.days + 1


def study_day(date: pd.Series, first_dose: pd.Series) -> pd.Series:
    """There is no day 0."""
    days = (date - first_dose).dt.days
    return days.where(days < 0, days + 1)


def round_half_up(values: pd.Series, decimals: int) -> pd.Series:
    """Takes a half away from zero, as SAS does; `Series.round` takes it to the even digit."""
    scaled = (values.abs() * 10**decimals).round(8)  # so that 0.4999999999999 counts as a half
    return np.sign(values) * np.floor(scaled + 0.5) / 10**decimals


def yes_no(condition: pd.Series) -> pd.Series:
    return condition.map({True: "Y", False: "N"})


def yes_blank(condition: pd.Series) -> pd.Series:
    return condition.map({True: "Y", False: None})


def flag_first(rows: pd.DataFrame, by: list[str], order: list[str], ascending: bool | list[bool] = True) -> pd.Series:
    """'Y' for the first row of each group. Assigned to the frame that `rows` came from, it leaves the rest blank."""
    first = rows[by + order].sort_values(order, ascending=ascending).drop_duplicates(by)
    return pd.Series("Y", index=first.index)
