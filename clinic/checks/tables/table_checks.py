"""Runs every check on a side's tables, and makes the findings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from clinic.checks.tables import count_checks, statistic_checks
from clinic.checks.tables.population_checks import AdslCounts, across_tables, population_of
from clinic.checks.tables.table_numbers import BrokenCell, TableNumbers
from clinic.datasets import Dataset
from clinic.qc.findings import BOTH, Discrepancy, Finding
from clinic.qc.tables.causes import discrepancy_of
from clinic.qc.text import counted
from clinic.tables.rendered import TableFile

OF_ONE_TABLE: dict[str, Callable[[TableNumbers], Iterable[BrokenCell]]] = {
    "total": count_checks.totals,
    "percentage": count_checks.percentages,
    "count": count_checks.missing_counts,
    "categories": count_checks.categories,
    "term": count_checks.terms,
    "order": statistic_checks.order,
    "interval": statistic_checks.intervals,
}
# What a finding says, and the last part of its id.
WORDING = {
    "total": ("a total is not the sum of its arms", "TOTALS"),
    "percentage": ("a percentage does not follow from its count", "PERCENTAGES"),
    "count": ("a count is missing", "COUNTS"),
    "categories": ("categories do not add up", "CATEGORIES"),
    "term": ("a term does not fit its group", "TERMS"),
    "order": ("statistics are out of order", "STATISTICS"),
    "interval": ("an estimate lies outside its interval", "INTERVALS"),
    "population": ("N is not that of the population", "N"),
}
NO_ADSL = "there is no ADSL"
NO_POPULATION = "clinic cannot tell from the titles and headings which subjects are counted"
SideBreaches = dict[tuple[str, str], list[BrokenCell]]  # by item and check


def check_side(
    files: Mapping[str, TableFile], adsl: Dataset | None
) -> tuple[SideBreaches, list[tuple[str, str]]]:
    """Also gives each item that has an N which ADSL could not check, with the reason."""
    side: SideBreaches = defaultdict(list)
    populations, not_by_adsl = [], []
    for item, file in files.items():
        for number, table in enumerate([] if file.is_dataset else file.tables, 1):
            numbers = TableNumbers(table, f"table {number}: " if len(file.tables) > 1 else "")
            reported: set[str] = set()  # a wrong cell often breaks several checks
            for check, breaches_of in OF_ONE_TABLE.items():
                for breach in breaches_of(numbers):
                    if breach.key not in reported:
                        reported.add(breach.key)
                        side[item, check].append(breach)
            if population := population_of(item, numbers):
                populations.append(population)
            elif numbers.ns and adsl is not None:
                not_by_adsl.append((item, NO_POPULATION))

    # ADSL says which N is right. Without it, the tables can only be held to each other.
    in_adsl = AdslCounts(adsl) if adsl is not None and populations else None
    unchecked = []
    for population in populations:
        breaches, reason = in_adsl.check(population) if in_adsl else ([], NO_ADSL)
        side[population.item, "population"] += breaches
        if reason:
            not_by_adsl.append((population.item, reason))
        if reason and not breaches:
            unchecked.append(population)
    for item, breach in across_tables(unchecked):
        side[item, "population"].append(breach)
    return side, not_by_adsl


def check_findings(sides: Mapping[str, SideBreaches]) -> list[Discrepancy]:
    """If both sides fail a check identically, reports it once. `sides` has the base first."""
    findings = []
    outcomes = list(sides.values())
    for place, (implementer, side) in enumerate(sides.items()):
        for (item, check), breaches in side.items():
            is_shared = len(outcomes) == 2 and outcomes[1 - place].get((item, check)) == breaches
            if breaches and not (is_shared and place == 1):
                places = (0, 1) if is_shared else (place,)
                findings.append(
                    _finding(item, check, breaches, BOTH if is_shared else implementer, places)
                )
    return findings


def _finding(
    item: str, check: str, breaches: list[BrokenCell], side: str, places: tuple[int, ...]
) -> Discrepancy:
    problem, variable = WORDING[check]
    first = breaches[0]
    who = "On both sides" if side == BOTH else f"In {side}"
    summary = f"{who}, {problem}: {first.key} shows {first.printed}, but {first.expected}."
    if len(breaches) > 1:
        summary += f" The same check fails in {counted(len(breaches) - 1, 'more cell')}."
    if check == "population":
        summary += " The table may be from another data cut."
    finding = Finding(
        dataset=item,
        variable=variable,
        side=side,
        kind="check",
        check=check,
        count=len(breaches),
        summary=summary,
    )
    cells = []
    for breach in breaches:
        text = f"{breach.printed} [{breach.expected}]"
        cells.append((breach.key, text if 0 in places else None, text if 1 in places else None))
    return discrepancy_of(finding, cells)
