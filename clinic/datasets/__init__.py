"""Datasets, and the files that hold them."""

from clinic.datasets.dataset import Dataset
from clinic.datasets.formats import SUFFIXES, read, write
from clinic.datasets.frames import as_dataset
from clinic.datasets.sas_formats import one_spelling
from clinic.datasets.variable import Variable

__all__ = ["SUFFIXES", "Dataset", "Variable", "as_dataset", "one_spelling", "read", "write"]
