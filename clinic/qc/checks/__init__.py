"""Checks of each side alone, for the faults that both sides share."""

from clinic.qc.checks.sides import check_sides

__all__ = ["check_sides"]
