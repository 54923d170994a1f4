"""Where in the ADRG a note belongs. The titles are those of PHUSE's template."""

from clinic.cdisc import TREATMENTS, Names
from clinic.errors import ClinicError
from clinic.records.decisions import Entry

SOURCES = "Source Data Used for Analysis Dataset Creation"
CORE = "Core Variables"
TREATMENT = "Treatment Variables"
SUBJECTS = "Subject Issues that Require Special Analysis Rules"
WINDOWS = "Use of Visit Windowing, Unscheduled Visits, and Record Selection"
METHODS = "Imputation/Derivation Methods"
DEPENDENCIES = "Data Dependencies"
DATASETS = "Analysis Datasets"
CONFORMANCE = "Issues Summary"
# In the template's order. People also call them by these numbers, which vary by version, so the
# document itself gives none.
SECTIONS = {
    "1.4": SOURCES,
    "2.2": "Protocol Design in Relation to ADaM Concepts",
    "3.1": CORE,
    "3.2": TREATMENT,
    "3.3": SUBJECTS,
    "3.4": WINDOWS,
    "3.5": METHODS,
    "4.1": "Split Datasets",
    "4.2": DEPENDENCIES,
    "4.3": "Intermediate Datasets",
    "5.2": DATASETS,
    "6.2": CONFORMANCE,
}
BY_VARIABLE = {
    TREATMENT: TREATMENTS,
    WINDOWS: Names(r"AVISITN?|ATPTN?|AW\w+|ANL\d\dF[LN]"),
    METHODS: Names(r"DTYPE|\w+(DTF|TMF)"),
}
MAX_TITLE = 200


def section_title(text: str | None) -> str | None:
    """The template's title for its number or a part of it. Any other text is a title itself."""
    text = " ".join((text or "").split())
    if not text:
        return None
    if len(text) > MAX_TITLE:
        raise ClinicError(f"A section's title is at most {MAX_TITLE} characters long.")
    if text in SECTIONS:
        return SECTIONS[text]
    fitting = [
        title for number, title in SECTIONS.items() if text.lower() in f"{number} {title}".lower()
    ]
    return fitting[0] if len(fitting) == 1 else text


def is_for_adrg(entry: Entry) -> bool:
    """Any other acceptance is a matter of QC alone."""
    is_about_submitted_data = entry.ground in ("data-issue", "spec-wrong") and not entry.is_on_probe
    return entry.action in ("explain", "note") or is_about_submitted_data


def section_of(entry: Entry) -> str:
    if entry.section:
        return entry.section
    cover = entry.covers[0] if entry.covers else None
    if cover and (cover.kind == "check" or entry.ground == "spec-wrong"):
        return CONFORMANCE
    if cover and entry.ground == "data-issue":
        return SUBJECTS if cover.subjects else CONFORMANCE
    for title, names in BY_VARIABLE.items():
        if ((cover or entry).variable or "") in names:
            return title
    if len(entry.datasets) != 1:
        return METHODS
    if cover and cover.kind == "values" and cover.subjects == 1:
        return SUBJECTS
    return DATASETS
