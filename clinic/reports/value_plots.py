"""Values side by side, and plotted, as data for the pages' templates."""

import os
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from clinic.qc.summary import Spread

CONTEXT = 60  # characters kept on each side of a difference in long text
ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
MARKS = {" ": "\N{OPEN BOX}", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
# Blanks at either end or in a row, and whatever is not plain ASCII.
UNUSUAL = re.compile(r"^ +| +$| {2,}|[^ -~]")
SHORTEST_MARKED = 4  # in a shorter value, the eye finds the difference alone
MAX_POINTS = 300
MAX_PLOTS = 40
FEWEST_AMOUNTS = 6  # a list shows fewer amounts better than a plot does
LARGEST_PLOTTED = 1e300  # beyond it, the length of an axis could overflow


class Piece(NamedTuple):
    style: Literal["plain", "differs", "invisible"]
    text: str


def pieces(value: str, other: str | None) -> list[Piece]:
    """`value` with its invisible characters spelled out.

    If it nearly matches `other`, the part that differs is marked.
    """
    parts = _around_difference(value, other or "")
    shown = "".join(part.text for part in parts)
    invisible = _invisible_positions(shown)
    if not invisible:
        return [part for part in parts if part.text]

    characters: list[Piece] = []
    for part in parts:
        for character in part.text:
            if len(characters) in invisible:
                mark = MARKS.get(character, f"U+{ord(character):04X}")
                characters.append(Piece("invisible", mark))
            else:
                characters.append(Piece(part.style, character))
    return characters


def _around_difference(value: str, other: str) -> list[Piece]:
    """The beginning that both have, the part that differs, and the end that both have."""
    start = len(os.path.commonprefix([value, other]))
    common_end = os.path.commonprefix([value[start:][::-1], other[start:][::-1]])
    end = len(value) - len(common_end)
    beginning = value[:start]
    if start > CONTEXT:
        beginning = ELLIPSIS + beginning[-CONTEXT:]
    nearly_matches = len(value) >= SHORTEST_MARKED and end - start <= len(value) / 2
    return [
        Piece("plain", beginning),
        Piece("differs" if nearly_matches else "plain", _shortened(value[start:end], 4 * CONTEXT)),
        Piece("plain", _shortened(value[end:], CONTEXT)),
    ]


def _invisible_positions(text: str) -> set[int]:
    positions: set[int] = set()
    for match in UNUSUAL.finditer(text):
        if match[0].startswith(" ") or not match[0].isprintable():
            positions.update(range(match.start(), match.end()))
    return positions


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + ELLIPSIS


@dataclass
class Plot:
    """Compare minus base, against the base. Positions are shares of the axes, from lower left."""

    points: list[tuple[float, float]]
    zero: float
    x_ends: tuple[str, str]
    y_ends: tuple[float, float]


def as_number(side: str) -> pl.Expr:
    """One side's values in a frame of cells: numbers, dates as days, and null for the rest."""
    days = pl.col(side).str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    return pl.col(side).cast(pl.Float64, strict=False).fill_null(days)


def spreads(cells: pl.DataFrame) -> dict[str, str]:
    """By id, compare minus base, over the finding's cells that have a number on both sides."""
    gaps = cells.select("finding", gap=as_number("compare") - as_number("base"))
    texts = {}
    for (finding,), own in gaps.group_by("finding"):
        if spread := Spread.of(own["gap"].to_numpy()):
            texts[finding] = str(spread)
    return texts


def plots(cells: pl.DataFrame) -> dict[str, Plot]:
    """By id, for the findings whose numbers or dates differ by many different amounts."""
    position = pl.int_range(pl.len()).over("finding")
    step = pl.len().over("finding") // MAX_POINTS + 1
    points = cells.filter(position % step == 0).select(
        "finding", "base", x=as_number("base"), y=as_number("compare") - as_number("base")
    )
    x, y = pl.col("x"), pl.col("y")
    points = points.filter(y.is_finite(), y.abs() < LARGEST_PLOTTED, x.abs() < LARGEST_PLOTTED)
    amounts = y.round_sig_figs(6).n_unique().over("finding")
    groups = points.filter(amounts >= FEWEST_AMOUNTS).sort("x").partition_by("finding")
    return {group["finding"][0]: _plot(group) for group in groups[:MAX_PLOTS]}


def _plot(points: pl.DataFrame) -> Plot:
    xs, ys = points["x"].to_list(), points["y"].to_list()
    low, high = min(0, *ys), max(0, *ys)
    width, height = (xs[-1] - xs[0]) or 1, high - low
    return Plot(
        points=[((x - xs[0]) / width, (y - low) / height) for x, y in zip(xs, ys, strict=True)],
        zero=-low / height,
        x_ends=(points["base"][0][:12], points["base"][-1][:12]),
        y_ends=(low, high),
    )
