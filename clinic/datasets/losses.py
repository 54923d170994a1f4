"""What writers share: columns ready to write, and the refusal of whatever a format would change."""

from collections.abc import Iterator

import polars as pl

from clinic.datasets.dataset import Dataset
from clinic.datasets.values import normalised, sas_numbers, special_missing, typed
from clinic.datasets.variable import Variable
from clinic.errors import ClinicError


def columns_of(dataset: Dataset) -> Iterator[tuple[Variable, pl.Series]]:
    """Each variable with its stored column, and text trimmed."""
    for variable, column in zip(dataset.variables, dataset.series(dataset.names), strict=True):
        yield variable, normalised(column) if variable.type == "text" else column


def refuse(column: pl.Series, where: pl.Series, why: str) -> None:
    """Stops at the first cell that `where` marks."""
    if where.any():
        row = where.arg_true()[0]
        raise ClinicError(f"{column.name} is {column[row]!r} in row {row + 1:,}: {why}")


def meant(variable: Variable, column: pl.Series) -> pl.Series:
    """Real dates and nulls for SAS's counts and NaN, unless that would lose something."""
    if special_missing(column) is not None:
        return column
    column = column.fill_nan(None) if column.dtype.is_float() else column
    real = typed(column, variable.type)
    return real if real.dtype == column.dtype or (sas_numbers(real) == column).all() else column


def without_zone(column: pl.Series) -> pl.Series:
    """For formats that have no time zones. UTC is how R and Arrow say that there is none."""
    zone = getattr(column.dtype, "time_zone", None)
    if zone not in (None, "UTC"):
        raise ClinicError(
            f"{column.name} is in time zone {zone}, which would be lost. Drop the zone, or write Parquet."
        )
    return column.dt.replace_time_zone(None) if zone else column
