"""Giving a program's frame the attributes that its spec states."""

from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from clinic.datasets.dataset import ArrowSource, Dataset
from clinic.datasets.formats import AnyPath
from clinic.datasets.frames import as_dataset
from clinic.datasets.losses import keeping_missing, meant, refuse, spelled_out
from clinic.datasets.sas_formats import one_spelling
from clinic.datasets.text_values import parse
from clinic.datasets.values import DAY_SECONDS, TEMPORAL, normalised, sas_numbers, special_missing
from clinic.datasets.variable import Type, Variable
from clinic.errors import ClinicError, did_you_mean
from clinic.spec import read_spec
from clinic.spec.model import Spec, VariableSpec


def conform(frame: Any, spec: Spec | AnyPath, name: str) -> Dataset:
    """The variables that the spec lists for dataset `name`, in its order and with its attributes.

    Other columns are dropped. No value is cut or rounded: a length that is too short is widened,
    an integer that has fractions becomes a float, and the dataset's `notes` say so.
    """
    if not isinstance(spec, Spec):
        spec = read_spec(Path(spec))
    name = name.upper()
    if name not in spec.datasets:
        raise ClinicError(f"The spec has no dataset {name}.{did_you_mean(name, spec.datasets)}")
    stated, dataset = spec.datasets[name], as_dataset(frame, name)
    wanted = {variable.name: variable for variable in stated.variables}
    absent = [variable for variable in wanted if variable not in dataset]
    if absent:
        raise ClinicError(
            f"{name} lacks {', '.join(absent)}, which the spec lists. "
            "Derive each, even if it is empty."
        )
    variables, columns, notes = [], [], list(dataset.notes)
    for entry, stored in zip(wanted.values(), dataset.series(wanted), strict=True):
        original = dataset.variable(entry.name)
        variable = _attributes(entry, original)
        try:
            if variable.type == "text":
                column = _as_text(stored, original.type)
            else:
                column = _as_numbers(stored, original.type, variable.type)
        except ClinicError as error:
            raise ClinicError(f"{name}.{error}") from error
        if change := _widen(variable, column):
            notes.append(f"{name}.{variable.name} {change}. Ask the spec's author to correct it.")
        variables.append(variable)
        columns.append(meant(variable, column).to_arrow())
    dropped = [variable for variable in dataset.names if variable not in wanted]
    if dropped:
        notes.append(
            f"These were left out, because the spec does not list them: {', '.join(dropped)}."
        )
    keys = [key for key in stated.keys if key in wanted]
    source, label = ArrowSource(columns), stated.label or dataset.label
    return Dataset(name, variables, dataset.rows, source, label, keys, dataset.created, notes=notes)


def _attributes(stated: VariableSpec, original: Variable) -> Variable:
    type = stated.type or original.type or "text"
    length = stated.length
    if length and type != "text":
        length = 8  # a spec counts a number's digits, and a file its bytes
    # What the values mean, such as their unit, holds only while their type does.
    kept = original if type == original.type else Variable(name=stated.name)
    return replace(
        kept,
        name=stated.name,
        label=stated.label or original.label,
        type=type,
        length=length,
        format=one_spelling(stated.format),
        informat=one_spelling(stated.informat),
    )


def _widen(variable: Variable, column: pl.Series) -> str | None:
    """Makes the variable's attributes hold its values. Says what it changed, if anything."""
    if variable.type == "text" and variable.length:
        stated, longest = variable.length, column.str.len_bytes().max()
        if isinstance(longest, int) and longest > stated:
            variable.length = longest
            if variable.format == f"${stated}.":  # which would show the text cut
                variable.format = f"${longest}."
            return f"is {longest} bytes long, where the spec says {stated}"
    has_fractions = column.dtype.is_float() and ((column % 1).fill_nan(0) != 0).any()
    if variable.type == "integer" and has_fractions:
        variable.type = "float"
        return "is a float, since it has fractions, where the spec says integer"
    return None


def _as_text(stored: pl.Series, stored_type: Type | None) -> pl.Series:
    codes = special_missing(stored)
    if codes is not None:
        why = "text has no special missing values. Convert it yourself."
        refuse(codes, codes.is_not_null(), why)
    if stored_type == "text":
        return normalised(stored)
    return spelled_out(Variable(name=stored.name, type=stored_type), stored)


def _as_numbers(stored: pl.Series, stored_type: Type | None, type: Type | None) -> pl.Series:
    if stored.dtype == pl.Duration and type != "time":
        raise ClinicError(
            f"{stored.name} contains a duration, and the spec says {type}. Give its days, or "
            "another count."
        )
    if stored_type in ("text", None):
        stored, stored_type = parse(stored.cast(pl.String), type or "float")
    if stored.dtype.is_temporal() and stored_type == type:
        return stored
    if stored.dtype.is_integer() and type not in TEMPORAL:
        return stored
    numbers = sas_numbers(stored).cast(pl.Float64)
    if (stored_type, type) == ("date", "datetime"):
        return keeping_missing(numbers, numbers * DAY_SECONDS)
    if (stored_type, type) == ("datetime", "date"):
        has_time = (numbers % DAY_SECONDS).fill_nan(0) != 0
        refuse(stored, has_time, "the spec says date. Drop the time of day.")
        return keeping_missing(numbers, (numbers / DAY_SECONDS).round())
    if stored_type in TEMPORAL and type in TEMPORAL and stored_type != type:
        raise ClinicError(
            f"{stored.name} contains a {stored_type}, and the spec says {type}. Convert it."
        )
    return numbers
