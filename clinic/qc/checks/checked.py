"""One side's dataset as a check sees it: typed columns, what the spec says of them, and its sources row by row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import polars as pl

from clinic.datasets import Dataset
from clinic.datasets.values import TEMPORAL, typed
from clinic.qc.comparison import Comparison
from clinic.qc.context import Context, Work
from clinic.qc.text import as_text
from clinic.spec.lineage import references
from clinic.spec.model import DatasetSpec, Spec

KEPT_COLUMNS = 24  # files reach gigabytes, so not every column that was read stays in memory


@dataclass
class Breach:
    """A rule that may be broken. It becomes a finding if anything is `wrong`."""

    check: str
    variable: str | None
    wrong: pl.Series | pl.DataFrame  # a boolean for each row, or a `key` and a `value` for each thing that is no row
    problem: str  # goes on from the variable's name: "is not AVAL - BASE"
    expected: pl.Series | None = None


Breaches = Iterator[Breach]


class Columns:
    """A dataset's values however its file stores them: text, floats, dates, datetimes or times."""

    def __init__(self, name: str, dataset: Dataset, stated: DatasetSpec | None) -> None:
        self.name, self.dataset, self.stated = name, dataset, stated or DatasetSpec(variables=[])
        self.column = lru_cache(KEPT_COLUMNS)(self._read)

    def __contains__(self, name: str) -> bool:
        return name in self.dataset

    def _read(self, name: str) -> pl.Series:
        values, stated = self.dataset.frame([name])[name], self.stated.variable(name)
        type = stated.type if stated else None
        if type not in (*TEMPORAL, "text"):
            type = "date" if name.endswith("DT") else "datetime" if name.endswith("DTM") else type
        if name == "USUBJID":
            return as_text(values)
        if not values.count() and (type or values.dtype == pl.Null):
            values = pl.repeat(None, len(values), dtype=pl.String if type == "text" else pl.Float64, eager=True)
        if values.dtype == pl.Datetime:
            values = values.dt.replace_time_zone(None)
            if type == "date" and (values == values.dt.truncate("1d")).all():
                values = values.dt.date()
        return (typed(values.cast(pl.Float64), type) if values.dtype.is_numeric() else values).alias(name)

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self.column(name) for name in dict.fromkeys(names)])

    def among(self, *names: str) -> list[str]:
        return [name for name in names if name in self]

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.dataset.names if re.fullmatch(pattern, name)]

    def holds(self, dtype: type[pl.DataType], *names: str) -> bool:
        return all(name in self and self.column(name).dtype == dtype for name in names)

    def equals(self, name: str, text: str) -> pl.Series:
        """False throughout if there is no such variable."""
        return self.column(name).eq_missing(text) if self.holds(pl.String, name) else self.everywhere(False)

    def everywhere(self, value: bool | None) -> pl.Series:
        return pl.repeat(value, self.dataset.rows, dtype=pl.Boolean, eager=True)

    def positions(self, wanted: pl.DataFrame) -> pl.Series | None:
        """For each row of `wanted`, the first row here that has its values. None if they cannot be compared."""
        if not all(name in self for name in wanted.columns) or self.frame(wanted.columns).schema != wanted.schema:
            return None
        rows = self.frame(wanted.columns).with_row_index("row").unique(wanted.columns, keep="first")
        return wanted.join(rows, wanted.columns, how="left", maintain_order="left")["row"]


class Checked(Columns):
    def __init__(self, name: str, dataset: Dataset, spec: Spec, work: Work, context: Context) -> None:
        super().__init__(name, dataset, spec.datasets[name])
        self.spec, self._work, self._sdtm = spec, work, context.sdtm
        self.comparison: Comparison | None = context.comparisons.get(name)
        self.source, self.links = cache(self._source), cache(self._links)

    def says(self, name: str) -> str:
        """The spec's words on a variable, on one line."""
        stated = self.stated.variable(name)
        return " ".join(stated.text.split()) if stated else ""

    def method(self, name: str) -> str:
        """The same, if they are one rule for all rows."""
        stated = self.stated.variable(name)
        return "" if stated is None or stated.rules else self.says(name)

    def inputs(self, name: str) -> list[str]:
        """The variables that those words name, as DATASET.VARIABLE."""
        named = references(self.spec, self.name, name) if self.stated.variable(name) else []
        return [f"{dataset}.{variable}" for dataset, variable in named]

    def derived_rows(self) -> pl.Series:
        """Rows that were imputed or computed, and so need not agree with any one source record."""
        derived = self.equals("PARAMTYP", "DERIVED")
        return derived | self.column("DTYPE").is_not_null() if "DTYPE" in self else derived

    def _source(self, name: str) -> Columns | None:
        """An SDTM domain, or another dataset of the same side."""
        dataset = self._work.datasets.get(name) or self._sdtm.get(name)
        return Columns(name, dataset, self.spec.datasets.get(name)) if dataset and name != self.name else None

    def _links(self, name: str) -> pl.Series | None:
        """Each row's record in a source, by subject or by sequence number."""
        keys = ["USUBJID"] if name in ("ADSL", "DM") else ["USUBJID", f"{name}SEQ"]
        if self.among(*keys) != keys or not (source := self.source(name)):
            return None
        return source.positions(self.frame(keys))

    def linked(self, dataset: str, variable: str) -> pl.Series | None:
        """A source's variable on each row of this dataset."""
        rows, source = self.links(dataset), self.source(dataset)
        return source.column(variable).gather(rows) if rows is not None and source and variable in source else None

    def values(self, reference: str, dtype: type[pl.DataType] | None = None) -> pl.Series | None:
        """DATASET.VARIABLE or a bare name, on each row. None if it has no one value per row, or not of this type."""
        dataset, _, variable = reference.rpartition(".")
        is_own = dataset in ("", self.name) or (dataset == "ADSL" and self._is_copy(variable, reference))
        if is_own and variable in self:
            found: pl.Series | None = self.column(variable)
        else:
            found = self.linked(dataset or "ADSL", variable)
        if found is None and self._is_copy(variable, reference):
            found = self.column(variable)
        return found if found is not None and (dtype is None or found.dtype == dtype) else None

    def _is_copy(self, variable: str, reference: str) -> bool:
        stated = self.stated.variable(variable)
        return variable in self and stated is not None and stated.text in ("", reference)


def bare(reference: str) -> str:
    return reference.rpartition(".")[2]


def mentions(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})", text, re.IGNORECASE))


def sentences(text: str) -> list[str]:
    """Also splits at a semicolon."""
    return [part.strip() for part in re.split(r"[.;](?:\s+|$)", text) if part.strip()]


def fact(key: str, value: str) -> pl.DataFrame:
    return pl.DataFrame({"key": [key], "value": [value]})
