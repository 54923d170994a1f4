"""Which variables identify a row."""

from collections.abc import Sequence

import polars as pl

from clinic import cdisc
from clinic.datasets.dataset import Dataset
from clinic.errors import ClinicError, did_you_mean
from clinic.qc.equality import conflict

MAX_KEYS = 8
MAX_CANDIDATES = 50
# When no more than this share of the rows repeat a key, they are duplicates. When more do, the
# dataset has several rows for each key by design, and another variable must tell them apart.
MOST_DUPLICATES = 1 / 3
# These say what happened in a row, not which row it is. As keys they would hide a duplicate.
NEVER_KEYS = cdisc.Names(cdisc.REVEALS_ARM, cdisc.RESULTS, cdisc.REFERENCE_LIMITS, cdisc.FLAGS)


class NoKeys(ClinicError):
    """Nothing names a dataset's keys. `suggested` are those that the data suggest, if any."""

    def __init__(self, dataset: str, suggested: list[str]) -> None:
        self.suggested = suggested
        advice = "None of the usual keys is unique"
        if suggested:
            advice = f"These variables seem to identify a row: --keys {','.join(suggested)}"
        super().__init__(
            f"{dataset}: there are no keys to match rows on. {advice}. To pair the rows by their "
            "position, give --by-position."
        )


def checked_keys(name: str, base: Dataset, compare: Dataset, keys: Sequence[str]) -> list[str]:
    """The given keys, or else a file's own, in upper case. Both sides must be able to use them."""
    keys = list(dict.fromkeys(key.upper() for key in keys or base.keys or compare.keys))
    if not keys:
        raise NoKeys(name, suggest_keys(base, compare))
    for key in keys:
        for side, dataset in (("base", base), ("compare", compare)):
            if key not in dataset:
                hint = did_you_mean(key, dataset.names) or " Give other keys."
                raise ClinicError(
                    f"{name}: the key {key} is not a variable on the {side} side.{hint}"
                )
        base_type, compare_type = base.variable(key).type, compare.variable(key).type
        if conflict(base_type, compare_type):
            raise ClinicError(
                f"{name}: type conflict in the key {key}, {base_type} in base and {compare_type} "
                "in compare, so no rows can match. Give it the same type on both sides."
            )
    return keys


def suggest_keys(base: Dataset, compare: Dataset) -> list[str]:
    """A short list of shared variables that identify a row. Empty if there is none.

    In a dataset of subjects, a few rows may still repeat these keys. They are duplicates, and no
    variable is added just to tell them apart.
    """
    shared = [name for name in base.names if _could_be_key(name, base, compare)]
    subject = next((name for name in cdisc.SUBJECT_IDS if name in shared), None)
    if subject and (_is_subject_level(base) or _is_subject_level(compare)):
        return [subject]
    if subject:
        shared = [name for name in shared if name == subject or name not in cdisc.IN_DM]
    usual = []
    for names in cdisc.USUAL_KEYS:
        usual += [name for name in shared if name in names]
    text_first = sorted(shared, key=lambda name: base.variable(name).type != "text")
    candidates = list(dict.fromkeys(usual + text_first))[:MAX_CANDIDATES]

    counter = _RepeatCounter(base, compare)
    most_duplicates = MOST_DUPLICATES * (base.rows + compare.rows) if subject else 0
    keys: list[str] = []
    repeats = base.rows + compare.rows + 1
    for name in candidates:
        is_enough = repeats == 0 or (name not in usual and repeats <= most_duplicates)
        if is_enough or len(keys) == MAX_KEYS:
            break
        repeats_with_it = counter.repeats([*keys, name])
        if repeats_with_it < repeats and not counter.has_fractions(name):
            keys.append(name)
            repeats = repeats_with_it
    if repeats > most_duplicates:
        return []
    return _without_needless(keys, counter)


def unique_keys(base: Dataset, compare: Dataset) -> list[str]:
    """The suggested keys, if neither side repeats them."""
    keys = suggest_keys(base, compare)
    return keys if keys and _RepeatCounter(base, compare).repeats(keys) == 0 else []


def has_result(keys: Sequence[str]) -> bool:
    """A result, such as AVAL, tells rows apart only by chance."""
    return any(key in cdisc.RESULTS for key in keys)


def are_no_keys(keys: Sequence[str], base: Dataset, compare: Dataset) -> bool:
    """Whether both sides repeat them, and by design: the repeats are no stray duplicates."""
    for side in (base, compare):
        if not all(key in side for key in keys):
            return False
        repeats = side.rows - side.frame(list(keys)).n_unique()
        if repeats <= (0 if has_result(keys) else MOST_DUPLICATES * side.rows):
            return False
    return True


def _could_be_key(name: str, base: Dataset, compare: Dataset) -> bool:
    if name not in compare or conflict(base.variable(name).type, compare.variable(name).type):
        return False
    if base.name.upper() in cdisc.TRIAL_DESIGN_DATASETS:  # its rows are the arms themselves
        return True
    is_statistic = name in cdisc.STATISTICS and base.variable(name).type != "text"
    return name not in NEVER_KEYS and not is_statistic


def _is_subject_level(dataset: Dataset) -> bool:
    """By its name, which may have a prefix or a suffix, as in QC_ADSL."""
    return any(part in cdisc.SUBJECT_LEVEL_DATASETS for part in dataset.name.upper().split("_"))


class _RepeatCounter:
    """Counts the rows, on both sides together, that repeat an earlier row's keys."""

    def __init__(self, base: Dataset, compare: Dataset) -> None:
        self._sides = base, compare
        self._hashes: dict[str, list[pl.Series]] = {}

    def repeats(self, keys: list[str]) -> int:
        for name in keys:
            if name not in self._hashes:
                self._hashes[name] = [side.frame([name]).to_series().hash() for side in self._sides]
        frames = [pl.DataFrame([self._hashes[name][side] for name in keys]) for side in (0, 1)]
        return sum(frame.height - frame.n_unique() for frame in frames)

    def has_fractions(self, name: str) -> bool:
        """Whether the variable looks like a measurement. Visit numbers such as 4.1 do not."""
        if name in cdisc.CODES or self._sides[0].variable(name).type != "float":
            return False
        values = self._sides[0].frame([name]).to_series()
        return bool((values != values.floor()).any())


def _without_needless(keys: list[str], counter: _RepeatCounter) -> list[str]:
    """Drops each key that later ones made needless, but for those that every reader expects."""
    repeats = counter.repeats(keys)
    for name in reversed(keys):
        others = [key for key in keys if key != name]
        is_expected = name in (cdisc.SUBJECT, "PARAMCD")
        if others and not is_expected and counter.repeats(others) == repeats:
            keys = others
    return keys
