"""Evaluates rules on one side's datasets and the SDTM."""

from collections.abc import Iterator, Mapping
from functools import cache, partial

import polars as pl
from sqlglot import exp

from clinic import cdisc
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import TEMPORAL, typed
from clinic.datasets.variable import Type
from clinic.rules import engine
from clinic.rules.catalog import Reference
from clinic.rules.compiling import Compiler
from clinic.rules.functions import Kind
from clinic.rules.links import Link, link_keys
from clinic.rules.notation import RuleError
from clinic.rules.parsing import Expression
from clinic.rules.recent_columns import RecentColumns
from clinic.rules.resolving import is_on_row, reference
from clinic.rules.rule import Rule, readings

Rows = pl.Series | None  # the positions of the rows that are asked for, or None for all
Types = Mapping[str, Mapping[str, Type | None]]  # by dataset and variable


class DatasetCatalog(Mapping[str, list[str]]):
    """The catalog of some datasets. A file is opened only when its names are asked for."""

    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        self._datasets = datasets

    def __getitem__(self, name: str) -> list[str]:
        if name not in self._datasets:
            raise KeyError(name)
        return self._datasets[name].names

    def __contains__(self, name: object) -> bool:
        return name in self._datasets

    def __iter__(self) -> Iterator[str]:
        return iter(self._datasets)

    def __len__(self) -> int:
        return len(self._datasets)


class Tables:
    """Datasets by name, as rules see them. `types` are the spec's, and say which numbers are dates.

    A column is text, floats, dates, datetimes or times, however its file stores it.
    """

    def __init__(
        self,
        datasets: Mapping[str, Dataset],
        types: Types,
        renumbered: Mapping[str, frozenset[str]] | None = None,
    ) -> None:
        self.datasets = datasets
        self.catalog = DatasetCatalog(datasets)
        self._types = types
        self._renumbered = renumbered or {}
        self._recent = RecentColumns()
        self.link = cache(self._make_link)
        self._kind = cache(self._read_kind)

    def column(self, dataset: str, name: str) -> pl.Series:
        return self._recent.get((dataset, name), partial(self._read_column, dataset, name))

    def forget(self) -> None:
        """Frees the memory of what was read. Whatever is asked for later is read again."""
        self._recent.clear()
        self.link.cache_clear()

    def _read_column(self, dataset: str, name: str) -> pl.Series:
        if name not in self.catalog.get(dataset, ()):
            raise RuleError(f"there is no {dataset}.{name}")
        values = self.datasets[dataset].frame([name]).to_series()
        return _computable(values, self._types.get(dataset, {}).get(name)).alias(name)

    def frame(self, dataset: str, names: list[str]) -> pl.DataFrame:
        return pl.DataFrame([self.column(dataset, name) for name in dict.fromkeys(names)])

    def _make_link(self, dataset: str, source: str) -> Link | None:
        """Each row's record in a source. None if no variables lead there."""
        keys = link_keys(dataset, source, self.catalog, self._renumbered.get(dataset, ()))
        rows = self.frame(dataset, [key.of_row for key in keys])
        records = self.frame(source, [key.of_record for key in keys])
        return Link(rows, records) if keys and rows.dtypes == records.dtypes else None

    def on_rows(self, dataset: str, variable: Reference, rows: Rows = None) -> pl.Series:
        """A variable's value for each row of `dataset`: the row's own, or its linked record's."""
        values = self.column(*variable)
        if variable.dataset == dataset:
            return values if rows is None else values.gather(rows)
        records = self._required_link(dataset, variable.dataset).records
        return values.gather(records if rows is None else records.gather(rows))

    def values(
        self, dataset: str, tree: Expression, kind: Kind | None = None, rows: Rows = None
    ) -> pl.Series:
        """A resolved expression's value on each row, as `kind`. `either` takes its first."""
        variable = reference(tree) if isinstance(tree, exp.Column) else None
        if variable and kind in (None, self._kind(variable)):
            return self.on_rows(dataset, variable, rows)
        tree = next(readings(tree))
        windows = [it for it in tree.find_all(exp.Window) if not it.find_ancestor(exp.Select)]
        if rows is None or not windows:
            return self._evaluated(dataset, tree, kind, rows)
        needed = self._in_partitions_of(dataset, windows, rows)
        return self._evaluated(dataset, tree, kind, needed).gather(needed.search_sorted(rows))

    def _in_partitions_of(
        self, dataset: str, windows: list[exp.Window], rows: pl.Series
    ) -> pl.Series:
        """The positions of all the rows that these windows may read to give a value for `rows`."""
        shared = set.intersection(*map(_partition_variables, windows))
        if not shared:
            return pl.int_range(self.datasets[dataset].rows, eager=True)
        columns = {str(name): self.on_rows(dataset, name) for name in shared}
        groups = pl.DataFrame(columns).hash_rows()
        return groups.is_in(groups.gather(rows).implode()).arg_true()

    def _evaluated(
        self, dataset: str, tree: Expression, kind: Kind | None, rows: Rows
    ) -> pl.Series:
        names = _row_variables(tree)
        columns = [self.on_rows(dataset, name, rows).alias(str(name)) for name in names]
        sql = Compiler(self._kind).sql(tree, kind)
        row_count = self.datasets[dataset].rows if rows is None else len(rows)
        (values,) = engine.select([sql], row_count, columns, self._queried(tree))
        if values.dtype.is_numeric():
            values = values.cast(pl.Float64)
            return values.set(~values.is_finite().fill_null(True), None)
        if values.dtype == pl.String:
            return values.str.strip_chars_end(" ").replace("", None)
        return values

    def holds(self, dataset: str, condition: Expression) -> pl.Series:
        """True or false for each row. A condition that is unknown for a row does not hold."""

        def evaluate() -> pl.Series:
            return self.values(dataset, condition, "boolean").cast(pl.Boolean).fill_null(False)

        return self._recent.get((dataset, condition), evaluate)

    def applies(self, rule: Rule) -> pl.Series:
        """The rows that a rule speaks for. It does not where a row's source record is in doubt."""
        dataset = rule.source or rule.dataset
        applies = pl.repeat(True, self.datasets[dataset].rows, eager=True)
        if rule.rows is not None:
            applies = self.holds(dataset, rule.rows)
        for variable in _row_variables(rule.value):
            if variable.dataset != dataset:
                link = self._required_link(dataset, variable.dataset)
                applies &= ~link.is_ambiguous(self.column(*variable))
        return applies

    def _read_kind(self, variable: Reference) -> Kind | None:
        return engine.kind_of_column(self.column(*variable).dtype)

    def _required_link(self, dataset: str, source: str) -> Link:
        link = self.link(dataset, source)
        if link is None:
            raise RuleError(
                f"a row of {dataset} has no one record in {source}. Read {source} with a query"
            )
        return link

    def _queried(self, tree: Expression) -> dict[str, pl.DataFrame]:
        """The datasets that the tree's queries read, cut to the variables that it names."""
        words = {name.this for name in tree.find_all(exp.Identifier)}
        defined = {definition.alias for definition in tree.find_all(exp.CTE)}
        frames = {}
        for dataset in {table.name for table in tree.find_all(exp.Table)} - defined:
            if dataset not in self.catalog:
                raise RuleError(f"there is no dataset {dataset}")
            names = self.catalog[dataset]
            frames[dataset] = self.frame(dataset, [n for n in names if n in words] or names[:1])
        return frames


def _row_variables(tree: Expression) -> list[Reference]:
    names = [reference(column) for column in tree.find_all(exp.Column) if is_on_row(column)]
    return [name for name in dict.fromkeys(names) if name]


def _partition_variables(window: exp.Window) -> set[Reference]:
    parts = [part for part in window.args.get("partition_by") or () if isinstance(part, exp.Column)]
    return {name for name in map(reference, parts) if name}


def _computable(values: pl.Series, stated: Type | None) -> pl.Series:
    name = values.name
    if stated not in (*TEMPORAL, "text"):
        by_name: dict[str, Type] = {"DT": "date", "DTM": "datetime"}
        stated = next((by_name[end] for end in by_name if name.endswith(end)), stated)
    if values.dtype == pl.Null or (stated and values.count() == 0):
        is_text = stated == "text" or (name in cdisc.ALWAYS_TEXT)
        values = pl.repeat(
            None, len(values), dtype=pl.String if is_text else pl.Float64, eager=True
        )
    if name == cdisc.SUBJECT and values.dtype != pl.String:
        return values.cast(pl.String).str.strip_suffix(".0")
    if values.dtype == pl.Datetime:
        values = values.dt.replace_time_zone(None).dt.cast_time_unit("us")
        is_date = stated == "date" and (values == values.dt.truncate("1d")).all()
        return values.dt.date() if is_date else values
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return typed(values.cast(pl.Float64), stated)
    return values
