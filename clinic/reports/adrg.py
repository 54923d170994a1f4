"""Approved explanations, notes and known issues, as parts of an Analysis Data Reviewer's Guide."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from clinic.errors import ClinicError
from clinic.files import write_whole
from clinic.qc.findings import DIFFERENCES
from clinic.qc.query_causes import place_of
from clinic.qc.text import counted
from clinic.records.decisions import Decision
from clinic.records.result import Result
from clinic.reports import wording
from clinic.reports.adrg_answers import clarifications
from clinic.reports.adrg_notes import Note, gather_notes, is_housekeeping, name_of, rule_of
from clinic.reports.document import WRITERS, Block, Caution, Heading, Paragraph
from clinic.reports.summary_tables import Grid, counts_grid
from clinic.review.adrg_sections import DATASETS, SECTIONS, is_for_adrg
from clinic.review.decision_states import is_active
from clinic.review.ledger import Ledger

MAX_LEFT_OUT = 20  # named in a warning
MAX_IN_HEADING = 6  # names; a note on more lists them in its text


def write_adrg(ledger: Ledger, result: Result, path: Path) -> list[str]:
    """Returns the warnings at its top. `result` has the ledger applied."""
    as_bytes = WRITERS.get(path.suffix.lower())
    if as_bytes is None:
        raise ClinicError(
            f"{path}: the ADRG is written as .md or .docx. Give the file one of those endings."
        )
    blocks = adrg_blocks(ledger, result)
    write_whole(path, as_bytes(blocks))
    return [block.text for block in blocks if isinstance(block, Caution)]


def adrg_blocks(ledger: Ledger, result: Result) -> list[Block]:
    """The guide in no format yet; see `document`."""
    return list(_Guide(ledger, result).blocks())


def left_to_qc(ledger: Ledger, result: Result) -> list[str]:
    """The findings whose approved explanation is no matter for a regulator."""
    qc_side = list(ledger.case.implementers)[1]
    entries = [decision.entry for decision in result.decisions if decision.state == "approved"]
    return [it.topic for it in entries if is_for_adrg(it) and is_housekeeping(it, qc_side)]


class _Guide:
    def __init__(self, ledger: Ledger, result: Result) -> None:
        self.result = result
        self.qc_side = list(ledger.case.implementers)[1]
        self.titles = _titles(result)
        # The decisions on findings in which the submitted side breaks the spec.
        self.departures = {it.decision for it in result.findings if it.at_fault in ("base", "both")}
        self.not_approved: list[Decision] = []
        self.not_compared: set[str] = set()  # datasets, whose data may contradict a note

        compared = {dataset.name for dataset in result.datasets}
        self.datasets = {
            *compared,
            *result.left_out,
            *result.failed_datasets,
            *ledger.case.datasets,
        }
        approved = []
        for decision in filter(is_active, result.decisions):
            entry = decision.entry
            if not is_for_adrg(entry) or is_housekeeping(entry, self.qc_side):
                continue
            if entry.ground == "spec-wrong" and decision.fixed:  # the spec or the data is corrected
                continue
            unchecked = {cover.dataset for cover in entry.covers} - compared
            if decision.state != "approved":
                self.not_approved.append(decision)
            elif unchecked and result.run:  # with no run at all, one warning covers every note
                self.not_compared |= unchecked
            else:
                approved.append(decision)
        self.sections = _by_section(gather_notes(ledger, result, approved))

    def blocks(self) -> Iterator[Block]:
        title = "Analysis Data Reviewer's Guide: notes"
        yield Heading(0, f"{title} for {self.result.study}" if self.result.study else title)
        yield from map(Caution, self._warnings())
        if not (self.sections or self.not_approved or self.not_compared):
            yield Paragraph("No explanation or note on the submitted data has been approved.")
        for section, notes in self.sections.items():
            yield Heading(1, section)
            yield from self._section(section, notes)
        yield from clarifications(self.result, self.datasets, self.titles)

        yield Heading(1, "Appendix: QC Findings", new_page=True)
        yield from self._summary()
        for notes in self.sections.values():
            for note in notes:
                yield from _record(note)

    def _warnings(self) -> Iterator[str]:
        result = self.result
        if not result.run:
            yield (
                "This copy of the case has not been run, so these notes come from the ledger "
                "alone. Findings may be open, and a note may no longer fit the data."
            )
            return
        if result.verdict == "untrusted":
            yield f"The run is untrusted. {wording.headline(result)}"
        if result.failures:
            yield f"QC is incomplete: {', '.join(result.failed_datasets)} failed."
        if count := len(result.open_findings()):
            findings = counted(count, "finding")
            yield f"QC is not finished: {findings} {wording.is_are(count)} still open."
        if result.out_of_date:
            yield wording.out_of_date(result.out_of_date)
        if self.not_approved:
            names = [
                f"{name_of(decision.entry, self.qc_side)} ({wording.state(decision)})"
                for decision in self.not_approved
            ]
            yield f"These are left out of this document: {wording.first_few(names, MAX_LEFT_OUT)}."
        if self.not_compared:
            datasets = ", ".join(sorted(self.not_compared))
            yield f"The notes on {datasets} are left out: the last run did not compare them."

    def _section(self, section: str, notes: list[Note]) -> Iterator[Block]:
        """Notes on the same thing share their heading."""
        by_headings: dict[tuple[str, ...], list[Note]] = defaultdict(list)
        for note in notes:
            by_headings[self._headings(section, note)].append(note)
        written = set()
        for headings, its_notes in by_headings.items():
            for level, text in enumerate(headings, 2):
                if (level, text) not in written:
                    written.add((level, text))
                    yield Heading(level, text)
            for note in its_notes:
                yield from _text(note, self.departures)

    def _headings(self, section: str, note: Note) -> tuple[str, ...]:
        """In the section on datasets, a note on variables stands under its dataset."""
        own = _title(note)
        if len(note.about) == 1:
            own = self.titles.get(own, own)
        if section != DATASETS or len(note.datasets) > 1:
            return (own,)
        dataset = note.datasets[0]
        if note.about == [dataset]:
            return (own,)
        return self.titles.get(dataset, dataset), own

    def _summary(self) -> Iterator[Block]:
        result = self.result
        if result.run:
            yield Heading(2, "QC summary")
            verdict = wording.verdict(result).capitalize()
            yield Paragraph(f"{verdict}. {wording.headline(result)}", "Result")
            yield from _limits(result)
            yield from (Paragraph(line, "Checks") for line in wording.coverage(result))
            if result.independence:
                yield Paragraph(f"{result.independence.level.capitalize()}.", "Independence")
            yield from (Paragraph(line, "Not independent") for line in _revised(result))
            counts, tables = counts_grid(result), result.table_names
            rows = [row for row in counts.rows if row[0] not in tables]
            yield Grid(["Dataset", *counts.columns[1:]], rows)
            if tables:
                yield Paragraph(f"{counted(len(tables), 'table')}.", "Also compared")
            yield Paragraph(f"{', '.join(result.signed_off) or 'No dataset'}.", "Signed off")
            yield Paragraph(f"Run {result.run}, {result.created:%Y-%m-%d %H:%M} UTC.", quiet=True)
        yield from (Paragraph(f"Ledger head {head}", quiet=True) for head in result.ledger_heads)


def _revised(result: Result) -> Iterator[str]:
    """Where the sides agree only after a revision, and who has checked the result."""
    decisions = {decision.entry.id: decision for decision in result.decisions}
    for finding in result.findings:
        if finding.kind != "revised":
            continue
        decision = decisions.get(finding.decision or "")
        review = "It is still open."
        if decision and decision.approval and finding.status == "approved":
            review = f"Accepted by {decision.entry.by} and approved by {decision.approval.by}."
        name = place_of(finding.dataset, finding.variable)
        yield f"The sides agree on {name} after a program was revised. {review}"


def _limits(result: Result) -> Iterator[Paragraph]:
    """What a pass leaves open, as `clinic status` says it, and where."""
    grounds = {decision.entry.id: decision.entry.ground for decision in result.decisions}
    for ground, counts in result.accepted().items():
        (line,) = wording.accepted_lines({ground: counts})
        places = dict.fromkeys(
            place_of(finding.dataset, finding.variable)
            for finding in result.findings
            if finding.status == "approved" and grounds.get(finding.decision or "") == ground
        )
        yield Paragraph(f"{line} This concerns {', '.join(places)}.", "Accepted")
    if unanswered := [query.id for query in result.queries if query.answer is None]:
        names = wording.first_few(unanswered, MAX_LEFT_OUT)
        yield Paragraph(f"{names}.", "Queries that the specification's author has not answered")
    yield from (Paragraph(line, "Not covered") for line in wording.exclusions(result))


def _titles(result: Result) -> dict[str, str]:
    """By the name of a dataset or a variable, that name with its label."""
    labels = {}
    for dataset in result.datasets:
        labels[dataset.name] = dataset.label
        labels |= {f"{dataset.name}.{it.name}": it.label for it in dataset.variables}
    return {name: f"{name} \N{EN DASH} {label}" for name, label in labels.items() if label}


def _by_section(notes: list[Note]) -> dict[str, list[Note]]:
    """In the template's order. Titles that differ only in letter case are one."""
    titles = {title.casefold(): title for title in SECTIONS.values()}
    sections = defaultdict(list)
    for note in notes:
        sections[titles.setdefault(note.section.casefold(), note.section)].append(note)
    return {title: sections[title] for title in titles.values() if title in sections}


def _title(note: Note) -> str:
    """Such as "ADSL.AGE", "ADSL: AGE, AGEGR1" or "ADSL.AGE, ADAE.AGE"."""
    variables = [name.partition(".")[2] for name in note.about]
    if len(note.datasets) == 1 and len(variables) > 1 and all(variables):
        return f"{note.datasets[0]}: {wording.first_few(variables, MAX_IN_HEADING)}"
    return wording.first_few(note.about, MAX_IN_HEADING)


def _text(note: Note, departures: set[str | None]) -> Iterator[Block]:
    entry = note.entries[0]
    if len(note.about) > MAX_IN_HEADING:
        yield Paragraph(f"{', '.join(note.about)}.", "Applies to")
    if entry.ground == "data-issue":
        yield Paragraph(entry.reason or "", "Known issue in the source data")
    elif entry.ground == "spec-wrong":
        if any(each.id in departures for each in note.entries):
            yield Paragraph("The submitted data depart from the specification here.")
        yield Paragraph(entry.reason or "", "Why the specification is held to be wrong")
    elif rule := rule_of(entry):
        yield Paragraph(rule, "Rule applied")
        yield Paragraph(entry.reason or "", "Reason")
    else:
        yield Paragraph(entry.reason or "")
    if any(entry.covers for entry in note.entries):
        yield _extent(note)
    yield Paragraph(f"QC record {', '.join(entry.short for entry in note.entries)}", quiet=True)


def _extent(note: Note) -> Paragraph:
    """A difference counts where QC had another value, which is not all that a rule applies to."""
    subjects = len(note.subjects)
    records = counted(note.records, "record")
    if note.absent_records and not note.records:
        records = f"{counted(note.absent_records, 'record')} left out"

    if note.is_on_tables:
        extent = counted(sum(note.recorded_cells.values()), "printed cell")
    elif subjects and subjects == note.records:
        extent = counted(subjects, "subject")
    elif subjects:
        extent = f"{counted(subjects, 'subject')} ({records})"
    elif note.records or note.absent_records:
        extent = records
    else:
        extent = f"{_title(note)} as a whole"
    also = f" It also affects {', '.join(note.bears_on)}." if note.bears_on else ""
    kinds = {entry.covers[0].kind for entry in note.entries if entry.covers}
    lead = "Affected" if kinds.isdisjoint(DIFFERENCES) else "The QC program's result differed for"
    return Paragraph(f"{extent}.{also}", lead)


def _record(note: Note) -> Iterator[Block]:
    """Where the note came from. What its entries share is said once."""
    yield Heading(2, f"QC record {note.entries[0].short} \N{EN DASH} {_title(note)}")
    by_item: dict[str, dict[str, None]] = defaultdict(dict)
    if note.subjects:
        by_item["Subjects"][", ".join(note.subjects)] = None
    for decision in note.decisions:
        for item, text in _facts(decision, note):
            by_item[item][text] = None
    rows: list[tuple[str, str]] = []
    for item, texts in by_item.items():
        rows += [(item, text) for text in texts]
    yield Grid(["Item", "Record"], rows)


def _facts(decision: Decision, note: Note) -> Iterator[tuple[str, str]]:
    entry = decision.entry
    which = f"{entry.topic}: " if len(note.decisions) > 1 and entry.topic else ""
    for side, reading in (("base", entry.base_reading), ("compare", entry.compare_reading)):
        if reading:
            outcome = "chosen" if side == entry.chosen else "not chosen"
            yield f"{side.capitalize()} interpretation ({outcome})", reading
    if entry.where:
        yield "Rows where", f"{which}{entry.where}"
    count = note.recorded_cells.get(entry.id, 0)
    if count and (decision.fixed or 0 < decision.remaining < count):
        gone = f"{count - decision.remaining:,} of {counted(count, 'difference')} no longer found"
        yield "Since then", f"{which}{gone}. The counts and subjects are those that were approved."
    yield "Authorship", entry.signature
    yield "Approval", wording.approval(decision) or ""
    yield "Decided on run", entry.run or ""
    yield "Ledger entry", f"{which}{entry.id}"
