"""Values, lists and findings as they stand in a sentence."""

from collections.abc import Sequence
from os.path import commonprefix

import polars as pl

from clinic.qc.findings import ROW_KINDS, Discrepancy
from clinic.qc.text import as_text

LONGEST = 60  # characters of a text that are quoted
LEAD_IN = 20  # of those, how many come before the place where two long texts part


def literal(value: object) -> str:
    """Text is quoted, with its invisible characters escaped."""
    if value is None:
        return "(missing)"
    if isinstance(value, str):
        return repr(value if len(value) <= LONGEST else value[:LONGEST] + "...")
    return f"{value:.14g}" if isinstance(value, float) else str(value)


def literals(values: pl.Series) -> list[str]:
    """Dates are written by `as_text`, since Python's own end at the year 9999."""
    if values.dtype in (pl.Date, pl.Datetime):
        return [(text or "(missing)").replace("T", " ") for text in as_text(values)]
    return [literal(value) for value in values]


def contrasted(base: object, compare: object) -> tuple[str, str]:
    """Two unequal values. Of long texts, the part that differs is quoted."""
    if isinstance(base, str) and isinstance(compare, str):
        start = len(commonprefix([base, compare])) - LEAD_IN
        if start > 0 and max(len(base), len(compare)) > LONGEST:
            base, compare = f"...{base[start:]}", f"...{compare[start:]}"
    return literal(base), literal(compare)


def listed(items: Sequence[str], limit: int = 3) -> str:
    """Such as "A, B, C and 2 more"."""
    if len(items) > limit:
        items = [*items[:limit], f"{len(items) - limit:,} more"]
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def sentences(*parts: str | None) -> str:
    return " ".join(f"{part}." for part in parts if part)


def title(discrepancy: Discrepancy, seen_from: str) -> str:
    """What a finding is called in the summary of one in the dataset `seen_from`."""
    finding = discrepancy.finding
    is_local = finding.dataset == seen_from
    if finding.kind in ROW_KINDS:
        name = f"the {finding.kind.replace('_', ' ')}"
        return name if is_local else f"{name} of {finding.dataset}"
    if finding.variable is None:
        return finding.dataset
    return finding.variable if is_local else f"{finding.dataset}.{finding.variable}"
