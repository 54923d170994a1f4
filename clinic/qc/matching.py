"""Pairs the rows of two datasets.

Rows are paired by a 64-bit hash of their keys, which keeps ten million rows small. The keys of paired rows are then
compared like any other variable, so even a collision cannot make unequal rows pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from clinic.datasets.dataset import Dataset, Positions
from clinic.datasets.values import special_missing
from clinic.datasets.variable import Type
from clinic.qc.equality import canonical
from clinic.qc.proving import NONE, as_rows, batches, in_threads

Hashes = NDArray[np.uint64]
BATCH_CELLS = 1 << 19
MIN_BATCH = 1 << 13
MIXER = np.uint64(0x9E37_79B9_7F4A_7C15)


@dataclass
class Pairs:
    """Row positions. `base` ascends, and `compare[i]` is the partner of `base[i]`."""

    base: Positions
    compare: Positions
    only_base: Positions
    only_compare: Positions
    duplicate_base: Positions
    duplicate_compare: Positions


def by_position(base_rows: Positions, compare_rows: Positions) -> Pairs:
    count = min(len(base_rows), len(compare_rows))
    return Pairs(base_rows[:count], compare_rows[:count], base_rows[count:], compare_rows[count:], NONE, NONE)


def by_keys(
    base: Dataset, compare: Dataset, rows: tuple[Positions, Positions], keys: Sequence[str], others: Sequence[str]
) -> Pairs:
    """Among rows that share a key, those alike in all `others` pair first, then those nearly alike, then the rest."""
    left, right = _hashes(base, compare, rows, keys)
    aligned = np.array_equal(left, right)
    repeated = [_repeated(left)] * 2 if aligned else in_threads(_repeated, (left, right))
    shared = np.union1d(*repeated)
    if aligned and not len(shared):
        return Pairs(*rows, NONE, NONE, NONE, NONE)

    duplicates: tuple[Positions, Positions] = NONE, NONE
    if not len(shared):
        partner = _partners(left, right)
    else:
        partner = np.full(len(left), -1)
        duplicates = rows[0][_among(left, repeated[0])], rows[1][_among(right, repeated[1])]
        a, b = _among(left, shared), _among(right, shared)
        single, lone = np.flatnonzero(~a), np.flatnonzero(~b)
        _pair(partner, single, lone, _partners(left[single], right[lone]))
        waiting = np.flatnonzero(a), np.flatnonzero(b)
        for names, coarse in ((others, False), (others, True), ((), False)):
            x, y = _hashes(base, compare, (rows[0][waiting[0]], rows[1][waiting[1]]), names, coarse)
            found = _partners(_numbered(x * MIXER + left[waiting[0]]), _numbered(y * MIXER + right[waiting[1]]))
            _pair(partner, *waiting, found)
            waiting = waiting[0][found < 0], np.delete(waiting[1], found[found >= 0])
    matched = partner >= 0
    taken = partner[matched]
    return Pairs(rows[0][matched], rows[1][taken], rows[0][~matched], np.delete(rows[1], taken), *duplicates)


def _pair(partner: NDArray[np.int64], left: Positions, right: Positions, found: NDArray[np.int64]) -> None:
    partner[left[found >= 0]] = right[found[found >= 0]]


def _partners(left: Hashes, right: Hashes) -> NDArray[np.int64]:
    """For each of `left`, its place in `right` or -1. Neither repeats a hash."""
    partner = np.full(len(left), -1)
    a, b = (pl.DataFrame({"hash": side}).with_row_index(name) for side, name in ((left, "left"), (right, "right")))
    joined = a.join(b, on="hash")
    partner[joined["left"].to_numpy()] = joined["right"].to_numpy()
    return partner


def _repeated(hashes: Hashes) -> Hashes:
    ordered = np.sort(hashes)
    return pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).unique().to_numpy()


def _among(hashes: Hashes, wanted: Hashes) -> NDArray[np.bool_]:
    return pl.Series(hashes).is_in(pl.Series(wanted).implode()).to_numpy()


def _numbered(hashes: Hashes) -> Hashes:
    """Tells equal hashes apart by how many came before."""
    occurrence = pl.DataFrame({"hash": hashes}).select(pl.col("hash").cum_count().over("hash")).to_series()
    return hashes * MIXER + occurrence.hash().to_numpy()


def _hashes(
    base: Dataset, compare: Dataset, rows: tuple[Positions, Positions], names: Sequence[str], coarse: bool = False
) -> tuple[Hashes, Hashes]:
    """A hash for each row that is the same wherever the values are equal, however each side stores them."""
    hashes = np.zeros(len(rows[0]), np.uint64), np.zeros(len(rows[1]), np.uint64)
    types = [(base.variable(name).type, compare.variable(name).type) for name in names]
    zoned = [
        both == ("datetime", "datetime")
        and all(getattr(side.stored([name], slice(0, 0))[0].type, "tz", None) for side in (base, compare))
        for name, both in zip(names, types, strict=True)
    ]

    def fill(batch: slice) -> None:
        left, right = (
            dataset.stored(names, as_rows(side[batch])) if len(side[batch]) else None
            for dataset, side in zip((base, compare), rows, strict=True)
        )
        for place, (first, second) in enumerate(types):
            if left:
                hashed = _hash(left[place], first, second, zoned[place], coarse)
                hashes[0][batch] = hashes[0][batch] * MIXER + hashed
            if right:
                if not (left and first == second and _identical_text(left[place], right[place])):
                    hashed = _hash(right[place], second, first, zoned[place], coarse)
                hashes[1][batch] = hashes[1][batch] * MIXER + hashed

    if names:
        in_threads(fill, batches(max(map(len, rows)), max(BATCH_CELLS // len(names), MIN_BATCH)))
    return hashes


def _identical_text(a: pa.Array | pa.ChunkedArray, b: pa.Array | pa.ChunkedArray) -> bool:
    return type(a) is type(b) and a.type == b.type and a.type in (pa.string(), pa.large_string()) and a.equals(b)


def _hash(
    column: pa.Array | pa.ChunkedArray, own: Type | None, other: Type | None, zoned: bool, coarse: bool
) -> Hashes:
    stored = pl.Series(column)
    if zoned:
        stored = stored.dt.convert_time_zone("UTC")
    values = canonical(stored, own, other)
    if values.dtype != pl.String:
        floats = values.cast(pl.Float32 if coarse else pl.Float64)
        hashes = floats.hash().to_numpy()
        if values.dtype.is_integer() and not coarse and (floats.abs() >= 2**53).any():  # what the float has lost
            hashes = hashes + (values.cast(pl.Int128) - floats.cast(pl.Int128)).fill_null(0).cast(
                pl.Int64
            ).to_numpy().view(np.uint64)
    else:
        hashes = values.hash().to_numpy()
    codes = special_missing(stored)
    return hashes if codes is None else hashes + codes.hash().to_numpy() * codes.is_not_null().to_numpy()
