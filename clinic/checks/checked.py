"""One side's dataset as a check sees it, and what a check reports."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

import polars as pl

from clinic import cdisc
from clinic.checks.rulebook import ChosenRules, RuleBook
from clinic.qc.comparison import Comparison
from clinic.rules.catalog import Reference
from clinic.rules.evaluation import Tables
from clinic.rules.method_words import Wording
from clinic.rules.notation import RuleError


@dataclass
class Breach:
    """Something that a dataset is held to. It becomes a finding if anything is `wrong`."""

    check: str
    variable: str | None
    # A boolean for each row, or a `key` and a `value` for each thing that is no row.
    wrong: pl.Series | pl.DataFrame
    problem: str  # goes on from the variable's name: "is not AVAL - BASE"
    expected: pl.Series | None = None  # for each row
    beside: pl.Series | None = None  # for each row, what the value was held to
    reads: Collection[tuple[str, str]] = ()  # the datasets and variables behind `expected`
    allows_others: bool = False  # `expected` is only one reading's value, so nobody is told of it
    pattern: str | None = None
    rule: str | None = None  # as SQL
    is_mostly_wrong: bool = False  # which suggests a slip in the spec
    may_be_misread: bool = False  # the spec's words may not have been meant as a rule
    is_shallow: bool = False  # it passes any valid value, so it does not count as a check


@dataclass
class Question:
    """Something to ask the spec's author. It becomes a query."""

    topic: str
    variable: str | None
    text: str
    rows: pl.Series | None = None  # a boolean for each row


@dataclass
class Unchecked:
    """A rule that could not be evaluated, or only in part."""

    variable: str
    reason: str


Breaches = Iterator[Breach]
Reports = Iterator[Breach | Question | Unchecked]


class Checked:
    """Columns are text, floats, dates, datetimes or times, however the file stores them."""

    def __init__(
        self, name: str, tables: Tables, book: RuleBook, comparison: Comparison | None = None
    ) -> None:
        self.name, self.tables, self.book, self.comparison = name, tables, book, comparison
        self.dataset = tables.datasets[name]
        self.stated = book.spec.datasets[name]
        self.compared_by = comparison.keys if comparison is not None else []

    def __contains__(self, name: str) -> bool:
        return name in self.dataset

    def is_left_out(self, name: str | None) -> bool:
        """Whether the user took the variable out of the comparison."""
        if not name or self.comparison is None or name in self.comparison.statuses:
            return False
        options = self.comparison.options
        is_dropped = any(fnmatchcase(name, pattern.upper()) for pattern in options.drop)
        return is_dropped or bool(options.variables)

    @cached_property
    def names(self) -> list[str]:
        """The variables to check."""
        return [name for name in self.dataset.names if not self.is_left_out(name)]

    def among(self, *names: str) -> list[str]:
        return [name for name in dict.fromkeys(names) if name in self]

    def matching(self, names: cdisc.Names) -> list[str]:
        return [name for name in self.dataset.names if name in names]

    def column(self, name: str) -> pl.Series:
        return self.tables.column(self.name, name)

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        return self.tables.frame(self.name, list(names))

    def group(self, names: Sequence[str]) -> pl.Series:
        """A number for each combination of values. It groups several times faster than they do."""
        return self.frame(names).hash_rows().alias("group")

    def holds(self, dtype: type[pl.DataType], *names: str) -> bool:
        return all(name in self and self.column(name).dtype == dtype for name in names)

    def equals(self, name: str, text: str) -> pl.Series:
        """False throughout if there is no such variable."""
        if self.holds(pl.String, name):
            return self.column(name).eq_missing(text)
        return self.everywhere(False)

    def everywhere(self, value: bool) -> pl.Series:
        return pl.repeat(value, self.dataset.rows, dtype=pl.Boolean, eager=True)

    def at(self, rows: pl.Series) -> pl.Series:
        """True at these positions."""
        return self.everywhere(False).scatter(rows.sort(), True)

    @cached_property
    def observed(self) -> pl.Series:
        """Rows that were not imputed or computed. The others need not agree with a source."""
        is_observed = ~self.equals("PARAMTYP", "DERIVED")
        return is_observed & self.column("DTYPE").is_null() if "DTYPE" in self else is_observed

    def ruling(self, name: str) -> ChosenRules:
        return self.book.ruling(self.name, name)

    def wording(self, name: str) -> Wording:
        return self.book.wording(self.name, name)

    def is_decided(self, name: str) -> bool:
        """Whether rules.yaml or the spec gives the variable's values in full."""
        ruling = self.ruling(name)
        return not ruling.reason and any(rule.origin != "adam" for rule in ruling.rules)

    def values(self, variable: Reference | None, dtype: type[pl.DataType]) -> pl.Series | None:
        """A variable on each row. None if it has no one value for each, or is of another type."""
        try:
            values = self.tables.on_rows(self.name, variable) if variable else None
        except RuleError:
            return None
        return values if values is not None and values.dtype == dtype else None


def fact(key: str, value: str | None) -> pl.DataFrame:
    return pl.DataFrame({"key": [key], "value": pl.Series([value], dtype=pl.String)})
