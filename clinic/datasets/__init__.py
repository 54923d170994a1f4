"""Datasets, and the files that hold them."""

from clinic.datasets.dataset import Dataset
from clinic.datasets.frames import as_dataset
from clinic.datasets.variable import Variable

__all__ = ["Dataset", "Variable", "as_dataset"]
