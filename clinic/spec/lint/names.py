"""Variables, datasets and values that a spec names and that do not exist."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from clinic import cdisc
from clinic.spec.lineage import Lineage, Reference
from clinic.spec.lint.lint_findings import SpecFinding, closest, listed
from clinic.spec.lint.sdtm_columns import SdtmColumns, literals
from clinic.spec.method_conditions import tests
from clinic.spec.method_text import Mention, datasets_named, mentions

# Words that specs write in capitals, and that are nobody's variable.
WORDS = re.compile(
    "ADAM|ADRG|AND|ANY|BASELINE|BETWEEN|CDISC|CRF|CTCAE|DATE|DAYS?|ELSE|FALSE|FIRST|FLAG|FOR|FROM|"
    "ISO|LAST|LOCF|MAX|MEAN|MEDDRA|MIN|MISSING|NOT|NULL|OTHERWISE|RECORD|SAP|SAS|SDTM|SET|SUM|THEN|"
    "TRUE|VALUE|VISITS|WEEK|WHEN|WHERE|WITH|LLN|ULN|XPT|SAS7BDAT|CSV"
)
ADAM_ENDING = re.compile(r"\w{2,6}(DT|DTM|DTC|DTF|FL|CD|GR\dN?|SEQ)")


def check(lineage: Lineage, sdtm: SdtmColumns) -> Iterator[SpecFinding]:
    codes = {code.upper() for code in set().union(*lineage.spec.codelists.values())}
    for owner, text in lineage.texts():
        for mention in mentions(text):
            if mention.is_value or WORDS.fullmatch(mention.name):
                continue
            if mention.dataset:
                yield from _qualified(lineage, owner, mention.dataset, mention.name)
            elif mention.name not in codes and _is_unknown(lineage, owner, text, mention):
                yield from _bare(lineage, owner, text, mention)
        yield from _absent_values(lineage, sdtm, owner, text)


def _qualified(lineage: Lineage, owner: Reference, home: str, name: str) -> Iterator[SpecFinding]:
    """A name that is written with its dataset."""
    known = {**lineage.sdtm, **lineage.variables}
    is_adam = home.startswith("AD")
    if home in known and name not in known[home]:
        similar = _meant(name, known[home])
        candidates = [f"{home}.{similar}"] if similar else []
        candidates += [f"{d}.{name}" for d in ("ADSL", *lineage.sdtm) if lineage.has(d, name)]
        likely = candidates[0] if candidates else None
        summary = f"{home}.{name} does not exist."
        yield SpecFinding(*owner, "dead_reference", summary, f"{home}.{name}", likely)
    elif home not in known and len(home) > 1 and (lineage.sdtm or is_adam):
        # Once for the dataset, and not for each variable that it copies.
        searched = "the spec" if is_adam else "the spec or the SDTM"
        summary = f"It uses the dataset {home}, which is not in {searched}."
        likely = closest(home, known.keys() - {owner[0]}, 0.8)
        yield SpecFinding(owner[0], None, "dead_reference", summary, home, likely)


def _is_unknown(lineage: Lineage, owner: Reference, text: str, mention: Mention) -> bool:
    """Whether a word could be a variable's name, and it is certain that no variable has it."""
    name, dataset = mention.name, owner[0]
    if not mention.capitals or not re.fullmatch(r"[A-Z][A-Z0-9]{2,9}", name):
        return False
    is_dataset = name in lineage.variables or name in lineage.sdtm or name in cdisc.DATASETS
    if (is_dataset and not ADAM_ENDING.fullmatch(name)) or lineage.homes(owner, text, mention):
        return False
    may_be_sdtm = name[:2] in cdisc.DATASETS or name in cdisc.IN_DM or name in cdisc.IN_MANY_DOMAINS
    if may_be_sdtm and not lineage.sdtm:
        return False
    if dataset.startswith("AD") and "ADSL" not in lineage.variables:
        return False
    return dataset == "ADSL" or not any(name in names for names in lineage.variables.values())


def _bare(lineage: Lineage, owner: Reference, text: str, mention: Mention) -> Iterator[SpecFinding]:
    """A word in capitals is a name if it is an operand, ends as ADaM's do, or is nearly known."""
    (dataset, variable), name = owner, mention.name
    known: set[str] = set()
    for home in (dataset, "ADSL", "DM", *lineage.parents[dataset], *datasets_named(text), name[:2]):
        known.update(lineage.variables.get(home) or lineage.sdtm.get(home, ()))
    known.discard(variable)
    misspelled = len(name) > 4 and closest(name, known, 0.75) and name not in lineage.spec.codelists
    if (mention.operand and variable) or ADAM_ENDING.fullmatch(name) or misspelled:
        searched = "ADSL" if dataset == "ADSL" else "the spec"
        if lineage.sdtm:
            searched += " or the SDTM"
        summary = f"{name} is not a variable in {searched}."
        yield SpecFinding(*owner, "dead_reference", summary, name, _meant(name, known))


def _meant(name: str, known: Collection[str]) -> str | None:
    """A standard name is not misspelt. The variable is absent, and no other can stand in for it."""
    return None if cdisc.usual_domain(name) else closest(name, known, 0.75)


def _absent_values(
    lineage: Lineage, sdtm: SdtmColumns, owner: Reference, text: str
) -> Iterator[SpecFinding]:
    """A condition's values, against the SDTM variable that it tests, or else its codelist."""
    asked: dict[tuple[Reference, ...], list[str]] = defaultdict(list)
    for test in tests(text):
        homes = lineage.homes(owner, text, test.variable)
        tested = tuple((home, test.variable.name) for home in homes)
        if tested and tested[0] != owner and not test.variable.is_assigned:
            asked[tested] += literals(lineage, owner, text, test)
    for tested, values in asked.items():
        possible = _possible_values(lineage, sdtm, tested)
        absent = [value for value in dict.fromkeys(values) if value not in possible]
        if not possible or not absent:
            continue
        original = lineage.original(tested[0])
        if original in sdtm:
            summary = f"In the SDTM, {'.'.join(original)} never has the value {listed(absent, 5)}."
        else:
            summary = f"The codelist of {'.'.join(tested[0])} does not have {listed(absent, 5)}."
        likely = closest(absent[0], possible) if len(absent) == 1 and len(absent[0]) > 2 else None
        yield SpecFinding(*owner, "absent_value", summary, absent[0], likely)


def _possible_values(
    lineage: Lineage, sdtm: SdtmColumns, tested: tuple[Reference, ...]
) -> set[str]:
    """A variable's values, in each dataset that its bare name may mean. Empty if not known."""
    codes: set[str] = set().union(*map(lineage.codes, tested))
    original = lineage.original(tested[0])
    if original not in sdtm:
        return codes if lineage.codes(tested[0]) else set()
    if sdtm.column(original).dtype.is_numeric() and not original[1].endswith("NUM"):
        return set()  # a measurement is tested for values that it might take, such as 0
    return codes.union([""], *(sdtm.values(lineage.original(variable)) for variable in tested))
