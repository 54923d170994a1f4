"""Describes a difference in values that nothing upstream explains."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from clinic.qc.diagnosis.cells import Cells, Pattern
from clinic.qc.diagnosis.clues import Clue, hashed
from clinic.qc.diagnosis.conditions import Condition, Search
from clinic.qc.diagnosis.inputs import foreign_values
from clinic.qc.diagnosis.patterns import by_reason, no_pattern, pattern_of
from clinic.qc.diagnosis.scope import Scope, marked, part_of, rows_of
from clinic.qc.diagnosis.suspects import named_clues, other_clues
from clinic.qc.diagnosis.wording import sentences
from clinic.qc.findings import Discrepancy
from clinic.qc.text import counted


def reasons(scope: Scope, one: Discrepancy) -> list[Discrepancy]:
    """One finding for each reason."""
    cells = scope.cells(one.finding.variable or "", one.cells)
    parts = by_reason(cells)
    if len(parts) == 1 or _look_alike(scope, cells, chain(*_clues(scope, cells.variable))):
        return [one]
    return [part_of(one, part.frame) for part in parts]


def _clues(scope: Scope, variable: str) -> tuple[list[Clue], list[Clue]]:
    named = named_clues(scope, scope.view(0), scope.lineage.inputs(scope.name, variable))
    return named, other_clues(scope, scope.view(0), named)


def extent(scope: Scope, variable: str, count: int) -> str:
    compared = len(scope.matched(0))
    rows = f"all {count:,} rows" if count == compared > 1 else f"{count:,} of {counted(compared, 'row')}"
    return f"{variable} differs in {rows}"


def described(scope: Scope, one: Discrepancy) -> Discrepancy:
    cells = scope.cells(one.finding.variable or "", one.cells)
    named, others = _clues(scope, cells.variable)
    condition = None if _is_relabelled(cells) else _condition(scope, cells, named, others)
    if condition and condition.is_group and cells.pairs.height > 2:
        cells.share = 1
    pattern = pattern_of(cells)
    notes: list[Pattern | None] = [_look_alike(scope, cells, named + others)]
    if not notes[0] and (not pattern or pattern.name == "recode"):
        notes.append(foreign_values(scope, cells))
    said = [note for note in (pattern, *notes) if note]
    summary = sentences(
        f"{extent(scope, cells.variable, len(cells))}: {said[0].text if said else no_pattern(cells)}",
        *(f"In each, {note.text}" for note in said[1:]),
        condition.coverage("agreeing row") if condition else None,
    )
    name = said[0].name if said else None
    return part_of(one, cells.frame, pattern=name, condition=condition and condition.text, summary=summary)


def _is_relabelled(cells: Cells) -> bool:
    """Whether the sides spell the same groups in their own ways, so that the value itself picks out the rows."""
    if not (cells.is_text and cells.complete and len(cells) >= 2 * cells.pairs.height):
        return False
    known = cells.agreeing.cast(pl.String).implode()
    return not any(cells.pairs[side].is_in(known).any() for side in ("base", "compare"))


def _condition(scope: Scope, cells: Cells, named: list[Clue], others: list[Clue]) -> Condition | None:
    view, variable, rows = scope.view(0), cells.variable, rows_of(cells.frame, 0)
    if not cells.agreeing.count() or (cells.is_numeric and not cells.agreeing_numbers.any()):  # a factor spares 0
        return None
    differing = rows_of(scope.comparison.cells[variable], 0)
    places = view.places(rows)

    def agrees(clue: Clue) -> bool:
        """A variable that differs on these rows is as likely an effect as a cause."""
        names = [name for home, name, *_ in clue.variables if not home and name in scope.comparison.cells]
        return not any(scope.differs(name)[places].any() for name in names)

    numbers = re.findall(r"\d+(?:\.\d+)?", scope.lineage.text(scope.name, variable))
    search = Search(
        view,
        rows,
        scope.sample[0][scope.agreeing(variable)],
        lambda: marked(view.dataset, [scope.matched(0)]) & ~marked(view.dataset, [differing]),
        len(scope.matched(0)) - len(differing),
        variable,
        frozenset(map(float, numbers)),
    )
    own = [Clue("", variable)] if cells.values[0].dtype.is_numeric() and not scope.is_blinded(variable) else []
    return search.best([*filter(agrees, named), *own], list(filter(agrees, others)))


def _look_alike(scope: Scope, cells: Cells, clues: Iterable[Clue]) -> Pattern | None:
    """Another variable that a side seems to have taken."""
    arms = [Clue(home, name) for home in ("", "DM") for name in _treatments(scope, home, cells.variable)]
    clues = [clue for clue in dict.fromkeys([*clues, *arms]) if not clue.test and clue != Clue("", cells.variable)]
    found = [(side, clue) for side in (1, 0) for clue in islice(_equal_clues(scope, cells, side, clues), 1)]
    inputs = [scope.clue(*one) for one in scope.lineage.ancestors([(scope.name, cells.variable)])]
    if all(clue in inputs or clue.name == cells.variable for _, clue in found) and len(found) < 2:
        return None
    owners = [(side, clue, f"{scope.sides[0]}'s " * (side and not clue.home)) for side, clue in found]
    said = [f"{scope.sides[side]} has the value of {owner}{clue.qualified}" for side, clue, owner in owners]
    return Pattern("other_variable", ", and ".join(said))


def _equal_clues(scope: Scope, cells: Cells, side: int, clues: list[Clue]) -> Iterator[Clue]:
    """Those that equal one side's values on these rows, and on the agreeing ones too."""
    view, rows, values = scope.view(0), rows_of(cells.frame, 0), cells.values[side]
    if not values.count() or max(values.head(100).n_unique(), cells.agreeing.n_unique()) < 3:
        return
    first, value = int(view.places(rows[:1]).sum()), values[0]
    for clue, column in zip(clues, view.pooled(clues), strict=True):
        if view.pool[first] == rows[0] and column[first] != value:
            continue
        (there,) = view.look([clue], scope.sample[0][scope.agreeing(cells.variable)])
        if ((hashed([there]) == hashed([cells.agreeing])) | cells.agreeing.is_null()).all():
            parts = ((view.look([clue], rows[part]), values[part]) for part in (slice(20), slice(20, None)))
            if all(hashed(here).equals(hashed([own])) for here, own in parts):
                yield clue


def _treatments(scope: Scope, home: str, variable: str) -> list[str]:
    """That one treatment variable equals another breaks nothing down by treatment."""
    view = scope.view(0)
    if not scope.is_blinded(variable) or (home and not (view.link(home) and view.is_single(home))):
        return []
    return list(filter(scope.is_blinded, (view.related[home] if home else view.dataset).names))
