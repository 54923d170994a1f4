"""Names how a variable differs. A pattern is claimed only if it holds for every cell."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from clinic import cdisc
from clinic.diagnosis import number_patterns, rounding, text_patterns
from clinic.diagnosis.phrases import contrasted, listed, literals
from clinic.diagnosis.value_pairs import Pattern, ValuePairs
from clinic.qc.text import as_text, cell_text

MOST_PAIRS = 20
PatternTest = Callable[[ValuePairs], Pattern | None]
OF_TEXT = (text_patterns.date_as_text, text_patterns.case_or_space, text_patterns.cut_text)
OF_NUMBERS = (
    number_patterns.factor,
    number_patterns.rounded_factor,
    rounding.rounding,
    number_patterns.noise,
    rounding.last_digit,
    number_patterns.offset,
    number_patterns.time_zone,
    number_patterns.cut_time,
    number_patterns.cut_decimals,
)
# Splitting and describing ask about the same cells.
_known_patterns: WeakKeyDictionary[ValuePairs, Pattern | None] = WeakKeyDictionary()


def pattern_of(pairs: ValuePairs) -> Pattern | None:
    return general_pattern(pairs) or recode(pairs)


def general_pattern(pairs: ValuePairs) -> Pattern | None:
    """A pattern that needs no table of values."""
    if pairs not in _known_patterns:
        _known_patterns[pairs] = _first_that_fits(pairs)
    return _known_patterns[pairs]


def _first_that_fits(pairs: ValuePairs) -> Pattern | None:
    if not pairs.is_complete:
        return _missing_one_side(pairs) or _swapped(pairs)
    if swapped := _swapped(pairs):  # a sample cannot show a swap, since it parts a subject's rows
        return swapped
    tests: Sequence[PatternTest] = ()
    if pairs.is_text:
        tests = OF_TEXT
    elif pairs.is_numeric:
        tests = OF_NUMBERS
    for test in tests:
        if pairs.glance and not test(pairs.glance):
            continue
        if pattern := test(pairs):
            return pattern
    return None


def no_pattern(pairs: ValuePairs) -> Pattern:
    """What can be said of cells that no pattern fits."""
    if not pairs.is_numeric:
        return Pattern(None, "the differences have no common pattern")
    extremes = dict.fromkeys(f"{gap:+,.6g}" for gap in (pairs.gaps.min(), pairs.gaps.max()))
    size = " to ".join(extremes)
    if pairs.unit:
        size += f" {pairs.unit}s"
    base, compare = pairs.side_names
    return Pattern(None, f"the differences have no common pattern ({compare} minus {base}: {size})")


def _missing_one_side(pairs: ValuePairs) -> Pattern | None:
    for side in (0, 1):
        if not pairs.missing[side].all() or pairs.missing[1 - side].any():
            continue
        name, other = pairs.side_names[side], pairs.side_names[1 - side]
        values = pairs.values[1 - side]
        quoted, habit = "a value", None
        if values.n_unique() == 1:
            habit = _habit_of_recoding(pairs)
            if not pairs.is_blinded():
                quoted = literals(values.head(1))[0]
        if habit is None and pairs.agreeing.count() == 0:
            habit = f"{name} leaves variables empty"
        text = f"it is missing in {name} where {other} has {quoted}"
        return Pattern("missing_one_side", text, habit)
    return None


def _swapped(pairs: ValuePairs) -> Pattern | None:
    base, compare = pairs.values
    if not pairs.is_text:
        base, compare = (pl.Series(numbers, nan_to_null=True) for numbers in pairs.numbers)
    have_same_values = base.hash().to_numpy().sum() == compare.hash().to_numpy().sum()
    if not have_same_values or base.eq_missing(compare).any():
        return None
    subjects = pairs.subjects(pairs.cells)
    if subjects is None:
        return None
    first, second = (
        pl.DataFrame({"subject": subjects, "value": values}).sort("subject", "value")
        for values in (base, compare)
    )
    text = (
        "each subject has the same values on both sides, but in different rows. Check the sort "
        "order, and how it breaks ties"
    )
    return Pattern("swapped", text) if first.equals(second) else None


def recode(pairs: ValuePairs) -> Pattern | None:
    """Few pairs of values, in which one side's value tells the other's."""
    sample = pairs.glance or pairs
    if pairs.unit or sample.distinct_count > MOST_PAIRS or sample.distinct.height > MOST_PAIRS:
        return None
    distinct = pairs.distinct
    if distinct.height > MOST_PAIRS or not _has_codes(pairs):
        return None
    varieties = [cell_text(distinct, role).n_unique() for role in ("base", "compare")]
    if max(varieties) < distinct.height:
        return None

    habit = _habit_of_recoding(pairs)
    if pairs.is_blinded():
        are_codes = pairs.is_text or pairs.variable in cdisc.NUMBERED_CODES
        what = "codes" if are_codes else "values"
        text = (
            f"the sides give these rows different {what}. The study is blinded, so only the "
            "examples show them"
        )
        return Pattern("recode", text, habit)
    base_name, compare_name = pairs.side_names
    values = pl.concat([as_text(distinct[role]) for role in ("base", "compare")])
    if distinct.height == 2 and values.null_count() == 2 and values.n_unique() == 2:
        compare_alone, base_alone = (is_missing.sum() for is_missing in pairs.missing)
        text = (
            f"it is set in different rows. Only {base_name} sets it in {base_alone:,}, and only "
            f"{compare_name} sets it in {compare_alone:,}"
        )
        return Pattern(None, text)
    clauses = [
        f"{base} where {compare_name} has {compare}" for base, compare, _ in commonest_pairs(pairs)
    ]
    text = f"{base_name} has {listed(clauses)}"
    return Pattern("recode", text, habit)


def _habit_of_recoding(pairs: ValuePairs) -> str | None:
    """The pairs of values, if one side recodes them in every row, and not just in some."""
    agreeing = as_text(pairs.agreeing).fill_null("").unique().implode()
    base, compare = (cell_text(pairs.distinct, role).fill_null("") for role in ("base", "compare"))
    if base.is_in(agreeing).any() and compare.is_in(agreeing).any():
        return None
    habit = f"recodes {sorted(zip(base, compare, strict=True))}"
    # Flags have so few letters that two of them may trade the same ones for different reasons.
    trades_letters = pairs.is_complete and pairs.is_text and pairs.variable in cdisc.FLAGS
    if trades_letters and (pl.concat([base, compare]).str.len_chars() == 1).all():
        habit += f" in {pairs.variable}"
    return habit


def _has_codes(pairs: ValuePairs) -> bool:
    """Whether values recur. Any few measurements would make a table of pairs too."""
    agreeing = pairs.agreeing.drop_nulls()
    code_count = agreeing.n_unique()
    recur_in_agreeing_rows = 0 < code_count <= min(MOST_PAIRS, len(agreeing) / 3)
    recur_here = pairs.distinct.height <= len(pairs) / 3
    if pairs.is_text:
        is_short = code_count == 0 or pairs.distinct.height <= 3
        return recur_in_agreeing_rows or recur_here or is_short
    has_fractions = any((numbers % 1 > 0).any() for numbers in pairs.numbers)
    if has_fractions:
        are_known = all(np.isin(numbers, pairs.agreeing_numbers).all() for numbers in pairs.numbers)
        return recur_in_agreeing_rows and code_count > 1 and (recur_here or are_known)
    return recur_in_agreeing_rows or recur_here


def commonest_pairs(pairs: ValuePairs) -> list[tuple[str, str, int]]:
    """The base's value, the compare side's, and how many cells have them."""
    commonest = []
    for pair in pairs.distinct.head(MOST_PAIRS).iter_rows(named=True):
        base, compare = contrasted(pair["base"], pair["compare"])
        base, compare = pair.get("base_missing") or base, pair.get("compare_missing") or compare
        commonest.append((base, compare, pair["len"]))
    return commonest
