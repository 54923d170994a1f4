"""Grades follow what a finding touches, never how few rows."""

from typing import Literal

from msgspec import Struct

from clinic.qc.findings import Kind


class GradeRule(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A case's own rule. Names may hold `*` and `?`; what is left out matches everything."""

    grade: Literal["critical", "major", "minor"]
    dataset: str = "*"
    variable: str = "*"
    kind: Kind | None = None
    pattern: str | None = None
    reason: str | None = None
