"""What agreement between the sides cannot show: checks of each side alone, and the assumptions that both made."""

from clinic.qc.checks.assumptions import SharedAssumption, shared_assumptions
from clinic.qc.checks.sides import check_sides

__all__ = ["SharedAssumption", "check_sides", "shared_assumptions"]
