"""Notices rows and copied values that are not in the SDTM: the sides then had different inputs."""

import polars as pl

from clinic.datasets.dataset import Positions
from clinic.qc.diagnosis.cells import Cells, Mask, Pattern
from clinic.qc.diagnosis.clues import SUBJECT, Clue, joinable
from clinic.qc.diagnosis.scope import Scope, rows_of
from clinic.qc.text import as_text


def foreign_rows(scope: Scope, side: int, rows: Positions) -> tuple[Mask, Pattern] | None:
    """The rows whose sequence number, or else whose subject, the SDTM lacks."""
    view = scope.view(side)
    numbered = [name[:2] for name in view.dataset.names if name[2:] == "SEQ"]
    for home in (name for name in (*numbered, "DM") if name in scope.context.sdtm and view.link(name)):
        absent = Clue(home, SUBJECT, "absent")
        mask = (view.look([absent], rows)[0] & view.keys_for(home, rows)[:, -1].is_not_null()).to_numpy()
        if mask.any():
            text = f"{home} has no record with their {' and '.join(view.link(home))}, so the sides had different inputs"
            return mask, Pattern("not_in_sdtm", text)
    return None


def foreign_values(scope: Scope, cells: Cells) -> Pattern | None:
    """One side has the values of an SDTM variable. The other's are nowhere in the source records."""
    if not cells.complete:
        return None
    view, rows = scope.view(0), rows_of(cells.frame, 0)
    sources = scope.lineage.inputs(scope.name, cells.variable) or [
        (home, cells.variable) for home in ("DM", cells.variable[:2]) if scope.lineage.exists((home, cells.variable))
    ]
    for home, name in sources:
        if home in scope.context.sdtm and view.link(home):
            keys, records = view.keys_for(home, rows), scope.context.sdtm[home].frame([*view.link(home), name])
            known = joinable(records).rename({name: "value"}) if name not in keys else keys.clear()
            held = [_held(keys, values, known) for values in cells.values] if "value" in known else [0, 0]
            if sorted(held) == [0, len(cells)]:
                side = held.index(0)
                if not _in_other_variable(scope, home, keys, cells.values[side]):
                    return Pattern(
                        "not_in_sdtm",
                        f"{scope.sides[1 - side]}'s value is in {home}.{name} and {scope.sides[side]}'s is not, so the "
                        f"sides had different inputs, unless {scope.sides[side]} changes the value",
                    )
    return None


def _held(keys: pl.DataFrame, values: pl.Series, known: pl.DataFrame) -> int:
    return keys.with_columns(value=as_text(values)).join(known, on=known.columns, how="semi").height


def _in_other_variable(scope: Scope, home: str, keys: pl.DataFrame, values: pl.Series) -> bool:
    records = joinable(scope.context.sdtm[home].frame())
    others = (name for name in records.columns if name not in keys)
    return any(_held(keys, values, records.select(*keys.columns, value=name)) == len(values) for name in others)
