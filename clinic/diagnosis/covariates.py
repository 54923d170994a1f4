"""What is known about one side's rows: their own variables, and their records in other datasets."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clinic.cdisc import SUBJECT
from clinic.datasets.dataset import ALL, Dataset, Positions, Rows
from clinic.datasets.values import sas_numbers
from clinic.qc.proving import NO_ROWS
from clinic.qc.text import as_text
from clinic.rules.links import Key, Link, link_keys

Ranks = NDArray[np.intp]
COMPARISONS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
BY_SUBJECT = [Key(SUBJECT, SUBJECT)]


class Covariate(NamedTuple):
    """A variable that may tell rows apart, or a test of one.

    `source` is its dataset, and is empty for the row's own. The test "absent" is true of a row
    that has no record in the source.
    """

    source: str
    name: str
    test: Literal["", "partial", "missing", "absent", "=", "<", ">"] = ""
    compared_with: tuple[str, str] | tuple[()] = ()  # a source and a name

    @property
    def qualified(self) -> str:
        return f"{self.source}.{self.name}" if self.source else self.name

    @property
    def variables(self) -> list["Covariate"]:
        """The plain variables that it reads."""
        variables = [Covariate(self.source, self.name)]
        if self.compared_with:
            variables.append(Covariate(*self.compared_with))
        return variables


def own(name: str) -> Covariate:
    """A variable of the row itself."""
    return Covariate("", name)


class SideRows:
    """One side's dataset `name`, among that side's `datasets` and the SDTM.

    The rows in `pool` are read once, and serve every finding.
    """

    def __init__(
        self,
        name: str,
        datasets: Mapping[str, Dataset],
        pool: Positions = NO_ROWS,
        renumbered: frozenset[str] = frozenset(),
    ) -> None:
        self.name = name
        self.datasets = datasets
        self.dataset = datasets[name]
        self.pool = pool
        self.renumbered = renumbered
        self.link_keys = cache(self._link_keys)
        self.has_one_record = cache(self._has_one_record)
        self._record_keys = cache(self._read_record_keys)
        self.pooled_list = cache(self._pooled_list)
        self._pooled: dict[Covariate, pl.Series] = {}
        self._ranks: dict[Covariate, Ranks] = {}

    def source(self, name: str) -> Dataset:
        return self.datasets[name] if name else self.dataset

    def has(self, covariate: Covariate) -> bool:
        if covariate.source and not self.link_keys(covariate.source):
            return False
        return covariate.name in self.source(covariate.source)

    def has_one_value(self, covariate: Covariate) -> bool:
        return self.has(covariate) and self.has_one_record(covariate.source)

    def places(self, rows: Positions) -> Positions:
        """The places in the pool of those of `rows` that it holds."""
        if len(self.pool) == 0:
            return NO_ROWS
        places = np.searchsorted(self.pool, rows).clip(max=len(self.pool) - 1)
        return places[self.pool[places] == rows]

    def pooled(self, covariates: Sequence[Covariate]) -> list[pl.Series]:
        """Their values on the rows of the pool."""
        unread = [it for it in dict.fromkeys(covariates) if it not in self._pooled]
        self._pooled.update(zip(unread, self._read(unread, self.pool), strict=True))
        return [self._pooled[covariate] for covariate in covariates]

    def ranks(self, covariates: Sequence[Covariate]) -> list[Ranks]:
        """Each pooled value's place among the distinct values, from 1. A missing value has 0."""
        unranked = [it for it in dict.fromkeys(covariates) if it not in self._ranks]
        if unranked:
            self._ranks.update(zip(unranked, _ranks(self.pooled(unranked)), strict=True))
        return [self._ranks[covariate] for covariate in covariates]

    def values(self, covariates: Sequence[Covariate], rows: Rows = ALL) -> list[pl.Series]:
        if isinstance(rows, slice):
            if len(self.pool) == self.dataset.rows:
                return self.pooled(covariates)
        elif len(rows) <= len(self.pool):
            places = self.places(rows)
            if len(places) == len(rows):
                return [column.gather(places) for column in self.pooled(covariates)]
        return self._read(covariates, rows)

    def column(self, name: str, rows: Rows = ALL) -> pl.Series:
        return self.values([own(name)], rows)[0]

    def subjects(self, rows: Rows) -> pl.Series | None:
        return self.column(SUBJECT, rows) if SUBJECT in self.dataset else None

    def row_keys(self, source: str, rows: Rows) -> pl.DataFrame:
        """The rows' values of the variables that lead to their records in `source`."""
        return text_columns(self.values([own(key.of_row) for key in self.link_keys(source)], rows))

    def link(self, source: str, rows: Rows) -> Link:
        return Link(self.row_keys(source, rows), self._record_keys(source))

    def _pooled_list(self, covariate: Covariate) -> list[object]:
        """For looking up single values. A date is its number, since Python's end at year 9999."""
        return sas_numbers(self.pooled([covariate])[0]).to_list()

    def _link_keys(self, source: str) -> list[Key]:
        """What leads to a row's own record in `source`, or else to all of its subject's."""
        if source not in self.datasets:
            return []
        catalog = {self.name: self.dataset.names, source: self.datasets[source].names}
        if not all(SUBJECT in names for names in catalog.values()):
            return []
        return link_keys(self.name, source, catalog, self.renumbered) or BY_SUBJECT

    def _read_record_keys(self, source: str) -> pl.DataFrame:
        names = [key.of_record for key in self.link_keys(source)]
        return text_columns(self.datasets[source].frame(names))

    def _has_one_record(self, source: str) -> bool:
        """Whether no row has several records in `source`."""
        return not source or not self._record_keys(source).is_duplicated().any()

    def _read(self, covariates: Sequence[Covariate], rows: Rows) -> list[pl.Series]:
        by_source: dict[str, list[Covariate]] = {}
        for covariate in covariates:
            for needed in covariate.variables if covariate.compared_with else [covariate]:
                by_source.setdefault(needed.source, []).append(needed)
        columns: dict[Covariate, pl.Series] = {}
        for source, wanted in by_source.items():
            if source:
                values = self._read_linked(source, wanted, rows)
            else:
                values = _tested(self.dataset, wanted, rows)
            columns.update(zip(wanted, values, strict=True))

        for covariate in covariates:
            if covariate.compared_with:
                first, second = (columns[variable] for variable in covariate.variables)
                columns[covariate] = COMPARISONS[covariate.test](first, second)
        return [columns[covariate] for covariate in covariates]

    def _read_linked(self, source: str, covariates: list[Covariate], rows: Rows) -> list[pl.Series]:
        """Where a row has several records, a test is true if any of them passes it."""
        link = self.link(source, rows)
        used = link.is_used().arg_true()  # only these records are read
        places = used.search_sorted(link.records).set(link.records.is_null(), None)
        keys = self._record_keys(source)[used]
        tested = _tested(self.datasets[source], covariates, used.to_numpy())
        columns = []
        for covariate, column in zip(covariates, tested, strict=True):
            if covariate.test and not self.has_one_record(source):
                in_any_record = pl.col("passes").any().over(keys.columns)
                column = keys.with_columns(passes=column).select(in_any_record).to_series()
            values = places.is_null() if covariate.test == "absent" else column.gather(places)
            columns.append(values.alias(covariate.qualified))
        return columns


def _tested(dataset: Dataset, covariates: list[Covariate], rows: Rows) -> list[pl.Series]:
    frame = dataset.frame([covariate.name for covariate in covariates], rows)
    columns = []
    for covariate in covariates:
        column = frame[covariate.name]
        if covariate.test == "partial":
            column = column.str.len_chars() < len("2020-01-31")
        elif covariate.test:
            column = column.is_null()
        columns.append(column)
    return columns


def _ranks(columns: Sequence[pl.Series]) -> list[Ranks]:
    frame = _numbered_columns(columns).cast({pl.Null: pl.Int8, pl.Boolean: pl.Int8})
    ranks = frame.select(pl.all().rank("dense").fill_null(0))
    return list(ranks.to_numpy(order="fortran").T.astype(np.intp))


def _numbered_columns(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """A frame of columns whose names may repeat."""
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def text_columns(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """As text, so that a number is the same key however it is stored."""
    return pl.DataFrame([as_text(column) for column in columns])


def hashed(columns: Iterable[pl.Series]) -> pl.Series:
    """One number for each row, the same however its values are stored."""
    plain = []
    for column in columns:
        plain.append(column if column.dtype == pl.String else sas_numbers(column).cast(pl.Float64))
    hashes = pl.when(pl.all().is_not_null()).then(pl.all().hash())
    return _numbered_columns(plain).select(hashes).hash_rows()
