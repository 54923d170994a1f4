"""Reading, writing, dates and record selection for the reference programs."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

DAY = pd.Timedelta(days=1)


def read(name):
    folder = Path(os.environ["CLINIC_ADAM" if name.startswith("AD") else "CLINIC_SDTM"])
    frame = pd.read_parquet(folder / f"{name.lower()}.parquet")
    for variable in frame:
        if variable.endswith("DT"):
            frame[variable] = pd.to_datetime(frame[variable]).dt.as_unit("us")
    return frame.replace("", None)


def write(frame, name):
    """Keeps the spec's variables, in its order, sorted by its keys."""
    spec = yaml.safe_load(Path(os.environ["CLINIC_SPEC"]).read_text(encoding="utf-8"))["datasets"][name]
    types = {variable["name"]: variable["type"] for variable in spec["variables"]}
    frame = frame.sort_values(spec["keys"], na_position="first")[list(types)]
    frame = frame.astype({variable: "date32[pyarrow]" for variable in types if types[variable] == "date"})
    frame.to_parquet(Path(os.environ["CLINIC_OUT"]) / f"{name.lower()}.parquet", index=False)


def parse(text, layout):
    return pd.to_datetime(text, format=layout, errors="coerce").dt.as_unit("us")


def complete_date(dtc):
    return parse(dtc.astype("string").str[:10], "%Y-%m-%d")


def imputation_flag(dtc):
    return dtc.astype("string").str.extract(r"^(\d{4}(?:-\d\d)?)$")[0].str.len().map({7: "D", 4: "M"})


def imputed(dtc, day, month_and_day):
    """The date, with `day` added to a year and month and `month_and_day` to a year."""
    return complete_date(dtc.astype("string") + imputation_flag(dtc).map({"D": day, "M": month_and_day}).fillna(""))


def first_day(dtc):
    return imputed(dtc, "-01", "-01-01")


def last_day(dtc):
    day = imputed(dtc, "-01", "-12-31")
    return day.mask(imputation_flag(dtc) == "D", day + pd.offsets.MonthEnd(0))


def relative_day(day, origin):
    elapsed = (day - origin).dt.days
    return elapsed + (elapsed >= 0)


def rounded(values, digits):
    """Halves go away from zero; the small addend makes up for halves that a float stores a shade too low."""
    return np.sign(values) * np.floor(values.abs() * 10**digits + 0.5 + 1e-9) / 10**digits


def when(condition, value, otherwise=None):
    return pd.Series(np.where(condition, value, otherwise), condition.index, dtype=object)


def flag_one(records, eligible, by, order, keep, descending=()):
    """Y on the first or last eligible record of each group. Missing values sort first."""
    ascending = [variable not in descending for variable in order]
    ordered = records[eligible].sort_values(order, ascending=ascending, na_position="first")
    return when(records.index.to_series().isin(ordered.drop_duplicates(by, keep=keep).index), "Y")
