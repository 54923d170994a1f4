"""Checks of the N in a table's headings: against the study's other tables, and against ADSL."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinic import cdisc
from clinic.checks.tables.table_numbers import BrokenCell, TableNumbers, is_total
from clinic.datasets import Dataset
from clinic.qc.tables.pairing import column_label, simplified
from clinic.qc.text import text_frame
from clinic.tables.cell_numbers import split_column_n

TOTAL = "total"
OTHER_ARMS = "some headings are not the names of its arms"
_NAMES_POPULATION = re.compile(r"(?i)population|\bset\b|subjects|participants|patients")
_SUBGROUP = re.compile(r"(?i)subgroup|subset|\b(only|with|who|aged)\b|[<>≤≥=]")
# In any title. Words such as "with" are too common there to say so.
_MAY_BE_SUBGROUP = re.compile(
    r"(?i)\b(sub-?group|subset|stratum|cohort|aged|(fe)?males?|(wo)?men)\b"
    r"|\b(sex|gender|age|age group|race|region|country|site)\s*[:=<>≤≥]"
)


class Population(NamedTuple):
    """Whom one table is about."""

    item: str  # the name of its file
    numbers: TableNumbers
    flag: str  # such as SAFFL
    columns: dict[str, int]  # the first column of each arm, by the arm's simplified name

    def n(self, arm: str) -> int:
        return self.numbers.ns[self.columns[arm]]


def population_of(item: str, numbers: TableNumbers) -> Population | None:
    """None unless the titles name one population, and the headings each arm once."""
    table = numbers.table
    flags = set()
    for line in [*table.page_header, *table.titles]:
        for flag, words in cdisc.POPULATION_WORDS.items():
            named = re.search(rf"(?i)\b(?:{words})\b", line)
            if named and (_NAMES_POPULATION.search(line) or named[0] == line.strip("()")):
                flags.add(flag if not _SUBGROUP.search(line[named.end() :]) else "")
    columns: dict[str, int] = {}
    for column, n in numbers.ns.items():
        heading = next((it for it in reversed(table.columns[column]) if split_column_n(it)[1]), "")
        label = column_label([heading])
        arm = TOTAL if is_total(label) and len(label.split()) <= 2 else simplified(label)
        if numbers.ns[columns.setdefault(arm, column)] != n:
            return None
    if len(flags) != 1 or "" in flags or not columns or any(row.by_line for row in table.rows):
        return None
    return Population(item, numbers, flags.pop(), columns)


def _is_exception(agreeing: list[str], differing: list[str]) -> bool:
    """Where most arms differ, the table may be of a subgroup or of another study."""
    differing_arms = [arm for arm in differing if arm != TOTAL]
    return len(agreeing) >= max(len(differing_arms), 1)


def across_tables(populations: list[Population]) -> Iterator[tuple[str, BrokenCell]]:
    """An N that is not the one which most of the population's tables have."""
    by_flag = defaultdict(list)
    for population in populations:
        by_flag[population.flag].append(population)
    for tables in by_flag.values():
        ns = [tuple((arm, table.n(arm)) for arm in table.columns) for table in tables]
        examples = dict(zip(reversed(ns), reversed(tables), strict=True))
        ranked = [examples[stated] for stated, _ in Counter(ns).most_common()]
        for table, stated in zip(tables, ns, strict=True):
            for usual in ranked[: ranked.index(examples[stated])]:
                if breaches := _against_table(table, usual):
                    yield from ((table.item, breach) for breach in breaches)
                    break


def _against_table(table: Population, usual: Population) -> list[BrokenCell]:
    arms = [arm for arm in table.columns if arm in usual.columns]
    if table.columns.keys() != usual.columns.keys():  # then the totals are of other arms
        arms = [arm for arm in arms if arm != TOTAL]
    differing = [arm for arm in arms if table.n(arm) != usual.n(arm)]
    if not _is_exception([arm for arm in arms if arm not in differing], differing):
        return []
    return [
        table.numbers.heading_breach(table.columns[arm], f"{usual.item} has {usual.n(arm)}")
        for arm in differing
    ]


class AdslCounts:
    """ADSL's subjects in each population, by each treatment variable."""

    def __init__(self, adsl: Dataset) -> None:
        treatments = [name for name in adsl.names if name in cdisc.TREATMENTS]
        flags = [flag for flag in cdisc.POPULATION_WORDS if flag in adsl]
        frame = text_frame(adsl, [*treatments, *flags], np.arange(adsl.rows))
        self.counts: dict[tuple[str, str], Counter[str]] = {}  # by flag and treatment variable
        for flag in flags:
            members = frame.filter(frame[flag].eq_missing("Y"))
            for name in treatments:
                arms = Counter({simplified(arm): 0 for arm in frame[name].drop_nulls().unique()})
                arms.update(map(simplified, members[name].drop_nulls()))
                self.counts[flag, name] = arms

    def check(self, table: Population) -> tuple[list[BrokenCell], str | None]:
        """The Ns that are not ADSL's, and why any were not checked. Any treatment will do."""
        named = [arm for arm in table.columns if arm != TOTAL]
        outcomes = []
        for (flag, name), counts in self.counts.items():
            if flag == table.flag:
                arms = [arm for arm in named if arm in counts]
                differing = [arm for arm in arms if table.n(arm) != counts[arm]]
                outcomes.append((-len(arms), len(differing), name, arms, differing))
        if not outcomes:
            return [], f"ADSL lacks {table.flag} or a treatment variable"
        *_, name, arms, differing = min(outcomes)
        counts = self.counts[table.flag, name]
        if not arms:
            return [], OTHER_ARMS

        agreeing = [arm for arm in arms if arm not in differing]
        is_another_population = any(
            all(table.n(arm) == others[arm] for arm in arms) for others in self.counts.values()
        )
        if not is_another_population and not _is_exception(agreeing, differing):
            if len(arms) == 1 < len(named):  # many studies have an arm called Placebo
                return [], OTHER_ARMS
            titles = " ".join([*table.numbers.table.page_header, *table.numbers.table.titles])
            if _MAY_BE_SUBGROUP.search(titles) and all(table.n(it) <= counts[it] for it in arms):
                return [], "the titles seem to name a subgroup"
        source = f"{table.flag} and {name}"
        breaches = [
            table.numbers.heading_breach(table.columns[arm], f"ADSL has {counts[arm]}, by {source}")
            for arm in differing
        ]
        return breaches, OTHER_ARMS if len(arms) < len(named) else None
