"""Sequence numbers that a spec gives anew. They no longer lead to a record of the SDTM."""

from clinic import cdisc
from clinic.rules.method_words import Wording
from clinic.spec.model import Spec


def renumbered(spec: Spec) -> dict[str, frozenset[str]]:
    """Each dataset's --SEQ variables that its method numbers, or that it copies from such a one."""
    numbered = set()
    copies = {}
    for dataset, described in spec.datasets.items():
        for variable in described.variables:
            if variable.name not in cdisc.SEQUENCE_NUMBERS:
                continue
            place = f"{dataset}.{variable.name}"
            wording = Wording(variable.text, dataset, variable.name, {})
            names_original = f"{variable.name[:2]}.{variable.name}" in variable.text.upper()
            is_derived = (variable.origin or "derived").lower() in ("derived", "assigned")
            if variable.source:
                copies[place] = variable.source
            elif is_derived and not names_original and wording.mentions("numbering"):
                numbered.add(place)
    numbered |= {place for place, source in copies.items() if source in numbered}
    return {
        dataset: frozenset(
            variable.name
            for variable in described.variables
            if f"{dataset}.{variable.name}" in numbered
        )
        for dataset, described in spec.datasets.items()
    }
