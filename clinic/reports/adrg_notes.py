"""Which approved decisions a regulator needs, gathered into the notes of the ADRG."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from clinic.qc.findings import SUBMITTED_FILE
from clinic.qc.query_causes import place_of
from clinic.records.decisions import Cover, Decision, Entry
from clinic.records.result import Result
from clinic.reports.adrg_answers import adsl_first
from clinic.review.adrg_sections import DATASETS, METHODS, section_of
from clinic.review.cell_matching import listed_cells
from clinic.review.decided_cells import DecidedCells, recorded_groups
from clinic.review.ledger import Ledger

WHOLE_STUDY = "All datasets"
TABLES = "Tables and Listings"  # the template has no section for these


@dataclass
class Note:
    """One text. A command that gives it to many findings makes an entry for each."""

    decisions: list[Decision]
    section: str
    about: list[str]  # variables such as ADSL.AGE, or datasets
    bears_on: list[str]  # what else its decisions cover
    subjects: list[str] = field(default_factory=list)
    records: int = 0  # of the submitted datasets
    absent_records: int = 0  # those that the rule leaves out of them
    is_on_tables: bool = False
    recorded_cells: dict[str, int] = field(default_factory=dict)  # by entry, of its own finding

    @property
    def entries(self) -> list[Entry]:
        return [decision.entry for decision in self.decisions]

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(name.partition(".")[0] for name in self.about))


def rule_of(entry: Entry) -> str | None:
    """The rule that the submitted dataset follows."""
    if entry.rule:
        return entry.rule
    return entry.base_reading if entry.chosen == "base" else entry.compare_reading


def submitted_covers(entry: Entry, qc_side: str) -> list[Cover]:
    """Those of its covers that say something of the submitted data."""
    return [cover for cover in entry.covers if not _is_housekeeping(cover, entry, qc_side)]


def is_housekeeping(entry: Entry, qc_side: str) -> bool:
    return bool(entry.covers) and not submitted_covers(entry, qc_side)


def _is_housekeeping(cover: Cover, entry: Entry, qc_side: str) -> bool:
    """File dates, stray files, logs, the sides' labels, and what is true of the QC side alone."""
    if cover.kind in ("stale", "not_compared"):
        return cover.check != SUBMITTED_FILE
    if cover.kind in ("log", "attribute") and not entry.ground:
        return True
    # Rows that only QC has are rows that the submitted dataset leaves out, by some rule.
    return cover.side == qc_side and cover.kind != "unmatched_rows"


def name_of(entry: Entry, qc_side: str) -> str:
    """Not the finding's id, whose suffix means nothing to a reviewer."""
    about, *_ = [*submitted_covers(entry, qc_side), *entry.covers, entry]
    return place_of(about.dataset, about.variable) or WHOLE_STUDY


def gather_notes(ledger: Ledger, result: Result, decisions: Sequence[Decision]) -> list[Note]:
    """ADSL's notes come first, as in the template."""
    qc_side = list(ledger.case.implementers)[1]

    by_text = defaultdict(list)
    for decision in sorted(decisions, key=lambda it: adsl_first(name_of(it.entry, qc_side))):
        entry = decision.entry
        texts = rule_of(entry), entry.reason, entry.section, entry.ground
        by_text[tuple(" ".join((text or "").split()) for text in texts)].append(decision)
    notes = [_note(with_one_text, qc_side) for with_one_text in by_text.values()]
    _count_affected(notes, ledger, result, qc_side)
    tables = result.table_names
    for note in notes:
        if tables.issuperset(note.datasets):
            _make_note_on_tables(note)
    return notes


def _make_note_on_tables(note: Note) -> None:
    """A table is no dataset, and its findings' parts, such as CELLS, are no variables."""
    note.is_on_tables = True
    note.about = note.datasets
    note.bears_on = [name for name in note.bears_on if name.partition(".")[0] not in note.about]
    note.section = note.entries[0].section or TABLES


def _note(decisions: list[Decision], qc_side: str) -> Note:
    entries = [decision.entry for decision in decisions]
    about = dict.fromkeys(name_of(entry, qc_side) for entry in entries)
    note = Note(decisions, section="", about=list(about), bears_on=[])
    own_names = {*about, *note.datasets}
    for entry in entries:
        for cover in submitted_covers(entry, qc_side):
            name = place_of(cover.dataset, cover.variable)
            if name not in own_names:
                own_names.add(name)
                note.bears_on.append(name)
    note.section = _section(entries, len(note.datasets))
    return note


def _section(entries: list[Entry], dataset_count: int) -> str:
    """The one that its entries agree on, or else the one for a dataset or for several."""
    first, *others = dict.fromkeys(map(section_of, entries))
    is_settled = entries[0].section or entries[0].ground == "data-issue"
    if is_settled or not (others or first == DATASETS):
        return first
    return DATASETS if dataset_count == 1 else METHODS


def _count_affected(notes: list[Note], ledger: Ledger, result: Result, qc_side: str) -> None:
    """A subject or a record counts once, in however many of a note's findings it is."""
    note_of: dict[str, int] = {}
    for place, note in enumerate(notes):
        note_of |= {entry.id: place for entry in note.entries}

    groups: list[DecidedCells] = []
    for group in recorded_groups(result.decisions, result):
        entry, cover = group.decision.entry, group.cover
        if entry.id not in note_of or _is_housekeeping(cover, entry, qc_side):
            continue
        about = notes[note_of[entry.id]].about
        if place_of(cover.dataset, cover.variable) in about:
            groups.append(group)
    if not groups:
        return

    facts = pl.DataFrame(
        {
            "group": pl.int_range(len(groups), dtype=pl.UInt32, eager=True),
            "note": [note_of[group.decision.entry.id] for group in groups],
            "dataset": [group.cover.dataset for group in groups],
            "is_absent": [group.cover.side == qc_side for group in groups],
            "is_of_rows": [_is_of_rows(group.cover) for group in groups],
        }
    )
    cells = listed_cells(ledger, [group.listed for group in groups]).join(facts, on="group")
    for position, count in cells.group_by("group").len().iter_rows():
        if groups[position].is_root:
            entry_id = groups[position].decision.entry.id
            notes[note_of[entry_id]].recorded_cells[entry_id] = count
    _count_rows(notes, cells.filter("is_of_rows"))


def _count_rows(notes: list[Note], rows: pl.DataFrame) -> None:
    subjects = rows.group_by("note").agg(pl.col("subject").drop_nulls().unique().sort())
    for place, names in subjects.iter_rows():
        notes[place].subjects = names
    for place, is_absent, count in _distinct_records(rows).iter_rows():
        if is_absent:
            notes[place].absent_records = count
        else:
            notes[place].records = count


def _is_of_rows(cover: Cover) -> bool:
    """Other findings count attributes, variables or a log's messages."""
    return bool(cover.subjects) or cover.kind in ("values", "unmatched_rows", "duplicate_keys")


def _distinct_records(rows: pl.DataFrame) -> pl.DataFrame:
    """By note and `is_absent`. A key that one finding has twice stands for two records."""
    record = ["note", "is_absent", "dataset", "key"]
    in_each_finding = rows.group_by(*record, "group").len()
    in_any_finding = in_each_finding.group_by(record).agg(pl.max("len"))
    return in_any_finding.group_by("note", "is_absent").agg(pl.sum("len"))
