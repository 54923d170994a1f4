"""How findings are tied to their causes while they are worked out, and in the end.

A finding that is proved to follow from others has them in `follows_from`. One that probably follows
from another has it in `cause`. A finding with neither is a root.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from clinic.diagnosis.phrases import listed, title
from clinic.diagnosis.value_pairs import Mask
from clinic.qc.findings import Discrepancy

MOST_ORIGINS = 6  # that are tried one by one


class Proof(NamedTuple):
    """Fixing all of `origins` removes `cells`."""

    origins: list[Discrepancy]
    cells: Mask
    how: str = ""  # goes on from "This follows from X"


def origins_of(discrepancy: Discrepancy) -> list[Discrepancy]:
    """The findings that must be fixed to remove it: itself, unless it is a proved knock-on."""
    return discrepancy.follows_from or [discrepancy]


def removed_by(origins: Iterable[Discrepancy], among: Iterable[Discrepancy]) -> list[Discrepancy]:
    """The origins and their proved knock-ons."""
    origins = set(origins)
    return [discrepancy for discrepancy in among if origins.issuperset(origins_of(discrepancy))]


def is_root(discrepancy: Discrepancy) -> bool:
    return discrepancy.cause is None and not discrepancy.follows_from


def root_of(discrepancy: Discrepancy) -> Discrepancy:
    while not is_root(discrepancy):
        discrepancy = discrepancy.cause or discrepancy.follows_from[0]
    return discrepancy


def smallest_proofs(
    origins: Sequence[Discrepancy], cells: Mask, removes: Callable[[frozenset[Discrepancy]], Mask]
) -> Iterator[Proof]:
    """Gives each cell to the first origin that removes it, or else to several that do together.

    `removes` says which cells fixing a set of origins removes. It is asked as seldom as may be.
    """
    for tried, origin in enumerate(origins[:MOST_ORIGINS]):
        if tried == 1:
            cells = cells & removes(frozenset(origins))
        if not cells.any():
            return
        removed = cells & removes(frozenset([origin]))
        if removed.any():
            yield Proof([origin], removed)
            cells = cells & ~removed
    if len(origins) < 2 or not cells.any():
        return
    needed = list(origins)
    for origin in reversed(origins[:MOST_ORIGINS]):
        fewer = [other for other in needed if other is not origin]
        if len(fewer) > 1 and removes(frozenset(fewer))[cells].all():
            needed = fewer
    yield Proof(needed, cells)


def mark_proved(effect: Discrepancy, origins: Sequence[Discrepancy], how: str) -> None:
    effect.follows_from = list(origins)
    titles = list(dict.fromkeys(title(origin, effect.finding.dataset) for origin in origins))
    together = " together" if len(titles) > 1 else ""
    effect.finding.summary += f" This follows from {listed(titles)}{together}{how}."


def mark_probable(effect: Discrepancy, cause: Discrepancy, sentence: str) -> None:
    """`sentence` says "probably". Nothing is marked that would become its own cause."""
    if root_of(cause) is not effect:
        effect.cause = cause
        effect.finding.summary += f" {sentence}."


def mark_same_cause(findings: Sequence[Discrepancy], sign: str) -> None:
    """Puts roots under the first of them. `sign` says what they share."""
    first = findings[0]
    for other in findings[1:]:
        name = title(first, other.finding.dataset)
        mark_probable(other, first, f"This probably has the same cause as {name}: {sign}")


def point_to_roots(findings: Sequence[Discrepancy]) -> None:
    """Makes each `cause` a root, and says whether fixing that root alone is proved to be enough."""
    roots = [root_of(discrepancy) for discrepancy in findings]
    for discrepancy, root in zip(findings, roots, strict=True):
        if root is discrepancy:
            continue
        finding = discrepancy.finding
        discrepancy.cause = root
        finding.proved = discrepancy.follows_from == [root]
        if len(discrepancy.follows_from) > 1:
            finding.summary += " Fixing only one of those findings will probably not remove it."
        elif discrepancy.follows_from and not finding.proved:
            finding.summary += f" The root cause is probably {title(root, finding.dataset)}."
