"""Compares labels, formats, informats, lengths and value labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from clinic.datasets.dataset import Dataset
from clinic.datasets.formats import FORMATS
from clinic.datasets.values import TEMPORAL
from clinic.datasets.variable import Attributes
from clinic.qc.text import counted

ATTRIBUTES = ("label", "format", "informat", "length", "value_labels")
MOST_NAMED = 5  # variables in a note; more are only counted
DEFAULT_FORMAT = r"(\$|BEST)\d*\."  # what SAS uses for a variable that has none


@dataclass
class AttributeDifference:
    """One attribute that the sides set differently. None stands for a blank."""

    variable: str | None  # None for the dataset's own label
    attribute: str
    base: str | None
    compare: str

    def sentence(self, base_name: str = "base", compare_name: str = "compare") -> str:
        owner = "The" if self.variable else "The dataset's"
        subject = "value labels are" if self.attribute == "value_labels" else f"{self.attribute} is"
        base = "blank" if self.base is None else repr(self.base)
        return f"{owner} {subject} {base} in {base_name} and {self.compare!r} in {compare_name}."


@dataclass
class AttributeComparison:
    """The attributes that differ, and notes on those that only one side could be asked for."""

    differing: list[AttributeDifference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare_attributes(
    base: Dataset, compare: Dataset, names: Sequence[str], of_two_types: Sequence[str]
) -> AttributeComparison:
    """Compares the attributes of the dataset and of the variables in `names`.

    The base is what is submitted, so a blank there is a difference where its file could hold a
    value. A blank on the compare side is only noted. A variable `of_two_types` can share no more
    than its label.
    """
    result = AttributeComparison()
    _compare_dataset_labels(base, compare, result)
    for attribute in ATTRIBUTES:
        only_base, only_compare = [], []
        for name in [*names, *of_two_types] if attribute == "label" else names:
            in_base = attribute_text(base.variable(name), attribute)
            in_compare = attribute_text(compare.variable(name), attribute)
            if in_base == in_compare:
                continue
            if in_compare is None:
                only_base.append(name)
            elif in_base is None and not _is_omission(base, name, attribute, in_compare):
                only_compare.append(name)
            else:
                result.differing.append(AttributeDifference(name, attribute, in_base, in_compare))
        if only_base:
            result.notes.append(_one_sided_note("base", attribute, only_base))
        if only_compare:
            result.notes.append(_one_sided_note("compare", attribute, only_compare))
    return result


def _is_omission(base: Dataset, name: str, attribute: str, in_compare: str) -> bool:
    """Whether the base, whose attribute is blank, lacks something that the compare side has."""
    if attribute == "format" and re.fullmatch(DEFAULT_FORMAT, in_compare):
        return False
    return could_carry(base, name, attribute)


def could_carry(dataset: Dataset, name: str, attribute: str) -> bool:
    """Whether a blank attribute is the program's omission, and not a limit of the file format."""
    if attribute == "format" and dataset.variable(name).type in TEMPORAL:
        return False  # the file already says that this is a date or a time
    file_format = FORMATS.get(f".{dataset.format}")
    return file_format is not None and attribute in file_format.attributes


def attribute_text(variable: Attributes, attribute: str) -> str | None:
    """An attribute as findings show it, or None where it is blank."""
    value = getattr(variable, attribute, None)  # a spec has no value labels
    if not value:
        return None
    if attribute == "value_labels":
        return ", ".join(f"{code}={label!r}" for code, label in sorted(value.items()))
    return str(value)


def _compare_dataset_labels(base: Dataset, compare: Dataset, result: AttributeComparison) -> None:
    if not compare.label or base.label == compare.label:
        return
    # Tools that convert between formats add and drop a dataset's label on their own.
    same_file_format = base.format is not None and base.format == compare.format
    if base.label or same_file_format:
        difference = AttributeDifference(None, "label", base.label or None, compare.label)
        result.differing.append(difference)
    else:
        result.notes.append("Only compare has the dataset's label.")


def _one_sided_note(side: str, attribute: str, names: list[str]) -> str:
    variables = ", ".join(names) if len(names) <= MOST_NAMED else counted(len(names), "variable")
    return f"Only {side} has the {attribute.replace('_', ' ')} of {variables}."
