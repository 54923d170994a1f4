"""Turns differing cells into a few root causes."""

from clinic.qc.diagnosis.tracing import diagnose

__all__ = ["diagnose"]
