"""Independent double programming of ADaM datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from clinic.datasets import Dataset as Dataset
    from clinic.datasets import read as read
    from clinic.datasets import read_domain as read_domain
    from clinic.datasets import write as write
    from clinic.errors import ClinicError as ClinicError
    from clinic.qc import Tolerance as Tolerance
    from clinic.spec import read_spec as read_spec
    from clinic.spec.conform import conform as conform
    from clinic.study.frame_comparison import compare_frames as compare_frames

# Imported on first use, so that the command line starts without the frame libraries.
_HOMES = {
    "ClinicError": "errors",
    "Dataset": "datasets",
    "Tolerance": "qc",
    "compare_frames": "study.frame_comparison",
    "conform": "spec.conform",
    "read": "datasets",
    "read_domain": "datasets",
    "read_spec": "spec",
    "write": "datasets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module("clinic.testing")
    if name in _HOMES:
        return getattr(import_module(f"clinic.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'clinic' has no attribute {name!r}")
