"""Comparing, diagnosing and grading: pure functions over datasets and the spec."""

from clinic.qc.comparing import compare_frames
from clinic.qc.comparison import Comparison
from clinic.qc.options import Tolerance

__all__ = ["Comparison", "Tolerance", "compare_frames"]
