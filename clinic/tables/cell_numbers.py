"""The numbers in a printed cell, such as `12 (14.3%)`, `52 - 89` and `<0.001`."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from clinic.tables.printed import without_superscripts

_NUMBER = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])? ?"
    r"(?P<sign>(?<![\w.%)\]])[-−–+](?=[0-9.]))?"  # after a number, a dash makes a range
    r"(?P<digits>(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3}(?![0-9]))?"
)
_BOUNDS = {"≤": "<=", "≥": ">="}
_SEPARATOR = re.compile(r"(?<=#)(?:[-–;,]|to)(?=#)")
_NOT_ESTIMATED = r"N[AECDR]|N/A|N\.[AECD]\.|NaN|-?Inf|[-–—.]{1,3}"
_PLACEHOLDER = r"[Xx]+(?:\.[Xx]+)?"  # in a shell
_VALUE = re.compile(
    rf"""
    [(\[\ ]*
    (?: [<>≤≥=+−–-]*\ ?\.?[0-9]                         # it starts as 12, <0.001 or -.5 do
      | (?:{_NOT_ESTIMATED}|{_PLACEHOLDER})(?![\w/])    # or as NE or XX.X do
    )
    (?> [^A-Za-z] | [A-Za-z](?![A-Za-z])                # and has no word, as in "33.3 B"
      | \b(?:N[AECDR]|NaN|Inf|to|[Xx]+)\b               # but for these, as in "52 to NE"
    )*+
    """,
    re.VERBOSE,
)
_COLUMN_N = re.compile(r"[(\[]? ?\b[Nn] ?= ?([0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,12})\b ?[)\]]?")
_MAX_LENGTH = 40  # longer digits are a code
_EXACT = Context(prec=2100)  # enough digits to round 1e999 to a unit of 1e-999
# A float has about 16 digits. If it uses nearly all, its last ones are noise from arithmetic.
_NOISY_DIGITS = 15
_NOISELESS = Context(prec=13)


class PrintedNumber(NamedTuple):
    value: Decimal
    bound: str = ""  # such as "<"

    @property
    def decimals(self) -> int:
        return -int(self.value.as_tuple().exponent)

    @property
    def unit(self) -> Decimal:
        """One in the last printed place."""
        return Decimal(1).scaleb(-self.decimals)

    def is_rounding_of(self, exact: Decimal) -> bool:
        """A half goes away from zero, as in SAS. A bound holds for whatever lies beyond it."""
        if self.bound:
            is_beyond = exact < self.value if "<" in self.bound else exact > self.value
            return is_beyond or ("=" in self.bound and exact == self.value)
        return exact.quantize(self.unit, ROUND_HALF_UP, _EXACT) == self.value

    def could_be(self, exact: float) -> bool:
        """Whether some rule for rounding halves would print `exact` so."""
        if self.bound:
            return self.is_rounding_of(Decimal(exact)) or float(self.value) == exact
        return abs(float(self.value) - exact) <= float(self.unit) * (0.5 + 1e-9)


class CellReading(NamedTuple):
    numbers: tuple[PrintedNumber, ...]
    template: str  # the rest, without blanks and percent signs, and with # for each number


@lru_cache(maxsize=50_000)
def read_cell(text: str) -> CellReading:
    numbers = []

    def take(match: re.Match[str]) -> str:
        digits = match["digits"].replace(",", "")
        has_leading_zero = digits[0] == "0" and digits[1:2].isdigit()
        if has_leading_zero or len(digits) > _MAX_LENGTH:
            return match[0]
        sign = "-" if match["sign"] not in (None, "+") else ""
        bound = match["bound"] or ""
        value = Decimal(sign + digits + (match["exponent"] or ""))
        numbers.append(PrintedNumber(value, _BOUNDS.get(bound, bound)))
        return "#"

    template = _NUMBER.sub(take, text.replace("#", "##")).replace(" ", "").replace("%", "")
    return CellReading(tuple(numbers), _SEPARATOR.sub(",", template))


@lru_cache(maxsize=50_000)
def is_value(text: str) -> bool:
    """Whether a cell looks like a result, and not like a label."""
    return _VALUE.fullmatch(without_superscripts(text)) is not None


def are_mostly_values(texts: list[str]) -> bool:
    """Whether there are any, and at least half look like results."""
    return bool(texts) and 2 * sum(map(is_value, texts)) >= len(texts)


def is_same_value_in_other_form(first: str, second: str) -> bool:
    """Whether two texts say the same, as 76 and 76.00 do, or 0 and 0 (0.0%)."""
    readings = read_cell(first), read_cell(second)
    if readings[0] == readings[1]:
        numbers = readings[0].numbers
        is_count_and_percentage = len(numbers) == 1 and ("%" in first) != ("%" in second)
        return bool(numbers) and not (is_count_and_percentage and numbers[0].value)
    templates = {reading.template for reading in readings}
    distinct = {number for reading in readings for number in reading.numbers}
    return templates == {"#", "#(#)"} and distinct == {PrintedNumber(Decimal(0))}


def agrees_with_dataset(printed: str, in_dataset: str) -> bool:
    """A dataset may hold the numbers unrounded, and without the brackets around them."""
    shown, exact = read_cell(without_superscripts(printed)), read_cell(in_dataset)
    if not in_dataset:
        return re.fullmatch(_NOT_ESTIMATED, printed) is not None
    prints_only_numbers = not shown.template.strip("#,()[]/±")
    holds_only_numbers = not exact.template.strip("#,")
    if shown.template != exact.template and not (prints_only_numbers and holds_only_numbers):
        return is_same_value_in_other_form(printed, in_dataset)
    if len(shown.numbers) != len(exact.numbers):  # a count of zero needs no percentage
        return bool(printed) and not any(it.value for it in shown.numbers + exact.numbers)
    return all(map(_agrees, shown.numbers, exact.numbers))


def _agrees(shown: PrintedNumber, exact: PrintedNumber) -> bool:
    if exact.bound:
        return shown == exact
    # 0.285 * 100 is stored as 28.499999999999996, and SAS still prints 29.
    return shown.is_rounding_of(exact.value) or (
        len(exact.value.as_tuple().digits) >= _NOISY_DIGITS
        and shown.is_rounding_of(_NOISELESS.plus(exact.value))
    )


def split_column_n(heading: str) -> tuple[str, list[int]]:
    """`Placebo (N=86)` as `Placebo` and 86."""
    counts = [int(count.replace(",", "")) for count in _COLUMN_N.findall(heading)]
    return " ".join(_COLUMN_N.sub(" ", heading).split()), counts
