"""What `run` and `compare` print: errors first, then the counts, the roots and the verdict."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

from clinic.qc.equality import NORMALISED
from clinic.qc.findings import COMMONEST_VALUES, Finding
from clinic.qc.summary import DatasetSummary, FileRecord, VariableSummary
from clinic.qc.text import counted, percent, shown
from clinic.records.result import Result
from clinic.reports import wording
from clinic.reports.console import Line, detail, print_lines, table_lines
from clinic.reports.summary_tables import Cell, Grid, counts_grid, values_agreeing
from clinic.spec.answers import without_answers

COLOURS = {
    "pass": "green",
    "fail": "red",
    "untrusted": "magenta",
    "critical": "red",
    "major": "yellow",
    "minor": "cyan",
    "explainable": "green",
}
MAX_ROOTS = 40
MAX_NAMES = 12  # in one sentence
MAX_KNOCK_ONS = 6  # named under one root
MAX_VARIABLES = 150
MAX_EQUAL = 60  # the table of two single files lists this many variables even if they agree
MAX_VALUE, MAX_METHOD = 80, 240  # characters
# Such a note names other variables in each dataset, though one habit or format is behind them all.
ONE_SIDED_ATTRIBUTE = re.compile("(Only .+? has the [\\w ]+?) of .*")
BLANK = Line()


def show(result: Result, advice: Iterable[str] = ()) -> None:
    print_lines([*_lines(result), *(Line(text, wraps=False) for text in advice)])


def _lines(result: Result) -> Iterator[Line]:
    yield from _failures(result)
    is_one_pair = len(result.datasets) == 1 and not result.is_of_case
    if is_one_pair:
        yield from _dataset(result.datasets[0], result.findings)
    elif result.datasets:
        yield from study_lines(result)
    yield from _findings(result)
    if not is_one_pair:
        yield from _section("Notes", _notes(result.datasets))
    yield from _section("Files that were not compared", _not_compared(result))
    yield from _section("Parts of the spec", result.spec_notes)
    yield from shared_assumption_lines(result)
    yield from _method(result.datasets)
    if result.independence:
        yield Line(f"Independence: {result.independence.level}", "bold")
        yield from map(detail, wording.independence_lines(result.independence))
    yield from _verdict(result)


def _section(title: str, sentences: list[str]) -> Iterator[Line]:
    if sentences:
        yield Line(title, "bold")
        yield from (detail(sentence, "dim") for sentence in sentences)
        yield BLANK


def _failures(result: Result) -> Iterator[Line]:
    for message in dict.fromkeys(failure.message for failure in result.failures):
        first_line, *others = message.split("\n")
        yield Line(f"Error: {first_line}", "bold red", wraps=False)
        yield from (Line(text, wraps=False) for text in others)
        yield BLANK


def study_lines(result: Result) -> Iterator[Line]:
    """The verdict, and a row for each dataset."""
    verdict = wording.verdict_line(result)
    title = f"{result.study}: {verdict}" if result.study else verdict
    yield Line(title, f"bold {COLOURS[result.verdict]}")
    grid = counts_grid(result)
    quiet_tables = result.table_names - {finding.dataset for finding in result.findings}
    if len(quiet_tables) > MAX_NAMES:
        rows = [row for row in grid.rows if row[0] not in quiet_tables]
        yield from table_lines(Grid(grid.columns, rows))
        yield detail(f"{len(quiet_tables):,} tables have no finding, and are not listed here.")
    else:
        yield from table_lines(grid)
    if any(dataset.rows.unmatched for dataset in result.datasets):
        yield detail("Differing cells are counted in matched rows only. The others may differ too.")
    yield BLANK


def _dataset(dataset: DatasetSummary, findings: list[Finding]) -> Iterator[Line]:
    rows = dataset.rows
    noun = "column" if dataset.is_table else "variable"
    pairing = f"keys {', '.join(dataset.keys)}" if dataset.keys else "paired by position"
    if dataset.is_table:
        pairing = "paired by their labels"
    yield Line(f"{counted(rows.matched, 'row')} compared, {pairing}", "bold", f"{dataset.name}  ")
    yield _file("base", dataset.base, rows.base, rows.only_base, dataset.is_table)
    yield _file("compare", dataset.compare, rows.compare, rows.only_compare, dataset.is_table)

    listed = dataset.variables
    if len(listed) > MAX_EQUAL:
        listed = [variable for variable in listed if not variable.agrees]
    if listed:
        columns = [noun.capitalize(), "Compared", "Different", "Agree", "Example (base vs compare)"]
        grid = Grid(columns, [_variable_row(variable) for variable in listed[:MAX_VARIABLES]])
        yield from table_lines(grid, wraps=True)
    if len(listed) > MAX_VARIABLES:
        yield detail(f"{len(listed) - MAX_VARIABLES:,} more differ. The report (--out) lists them.")
    yield detail(f"The values agree in {values_agreeing(dataset, findings)}.")
    yield from (detail(note, "dim") for note in dataset.notes)
    yield BLANK


def _file(side: str, file: FileRecord | None, rows: int, unmatched: int, is_table: bool) -> Line:
    facts = [file.path.rpartition("/")[2]] if file else []
    facts.append(counted(rows, "row"))
    if unmatched:
        facts[-1] += f" ({unmatched:,} unmatched)"
    if file and file.created:
        facts.append(f"created {file.created:%Y-%m-%d %H:%M:%S}")
    elif not is_table:
        facts.append("no recorded creation time")
    return Line(", ".join(facts), "dim", lead=f"  {side + ':':<9}")


def _variable_row(variable: VariableSummary) -> list[Cell]:
    remarks = []
    if variable.example:
        remarks.append(f"{_short(variable.example.base)} vs {_short(variable.example.compare)}")
    elif variable.status != "equal":
        remarks.append(wording.VARIABLE_STATUSES[variable.status])
    if variable.attributes:
        remarks.append(f"other {', '.join(variable.attributes)}")
    share = percent(variable.agreeing).rjust(len("Agree"))
    return [variable.name, variable.compared, variable.differing_cells, share, "; ".join(remarks)]


def _short(value: str | None) -> str:
    text = shown(value)
    if len(text) <= MAX_VALUE:
        return text
    return f"{text[:40]}...{text[-30:]} ({len(value or '')} characters)"


def _findings(result: Result) -> Iterator[Line]:
    roots = sorted(result.roots, key=Finding.urgency)
    if not roots:
        return
    knock_ons = defaultdict(list)
    for finding in result.findings:
        knock_ons[finding.caused_by].append(finding)
    progress = wording.progress(result)

    yield findings_heading(result)
    for root in roots[:MAX_ROOTS]:
        yield from _root(root, knock_ons[root.id])
        for query in result.queries:
            if query.answer and query.id in root.queries:
                yield Line(f"The answer to {query.id}: {query.answer}", "dim", lead="    ")
        if remark := progress.get(root.id):
            yield Line(f"{remark[0].upper()}{remark[1:]}.", "dim", lead="    ")
    if len(roots) > MAX_ROOTS:
        yield Line(f"{len(roots) - MAX_ROOTS:,} more are in the report (--out) and in --json.")
    yield BLANK


def findings_heading(result: Result) -> Line:
    findings = counted(len(result.findings), "finding")
    return Line(f"{findings} from {counted(len(result.roots), 'root cause')}", "bold")


def root_heading(root: Finding) -> Line:
    state: str = root.status
    if root.change in ("new", "changed"):
        state += f", {root.change}"
    style = f"bold {COLOURS[root.grade]}"
    return Line(f"{root.id}  {state}; {root.rule}", style, lead=f"{root.grade:<12}")


def _root(root: Finding, knock_ons: list[Finding]) -> Iterator[Line]:
    yield root_heading(root)
    yield Line(root.summary, lead="    ")
    yield from (Line(text, "dim", lead="    ") for text in _rule_and_values(root))
    for finding in knock_ons:
        is_same_variable = (finding.dataset, finding.variable) == (root.dataset, root.variable)
        if finding.check and is_same_variable:  # it tells which side is wrong
            yield Line(finding.summary, lead="    ")
    yield from knock_on_lines(knock_ons, MAX_KNOCK_ONS)
    if root.queries:
        yield Line(f"See the related queries: {', '.join(root.queries)}.", "dim", lead="    ")


def _rule_and_values(finding: Finding) -> Iterator[str]:
    """For a check whose summary does not spell out its rule."""
    if finding.check not in ("rule", "lookup", "selection") or not finding.evidence:
        return
    if method := without_answers(finding.evidence.spec):
        yield f"The spec says: {textwrap.shorten(method, MAX_METHOD)}"
    for table in finding.evidence.tables:
        if table.title == COMMONEST_VALUES:
            values = dict(zip(table.columns, table.rows[0], strict=True))
            text = f"In {values['rows']} of the rows, it is {_short(values['found'])}"
            if "expected" in values:
                text += f" where the rule gives {_short(values['expected'])}"
            yield f"{text}."


def knock_on_lines(knock_ons: list[Finding], most: int) -> Iterator[Line]:
    """Without proof, a finding may follow from the root, or only share a habit with it."""
    for proved, opening in ((True, "Causes"), (False, "These probably have the same cause:")):
        names = [f"{it.id} ({it.count:,})" for it in knock_ons if bool(it.proved) == proved]
        if names:
            yield Line(f"{opening} {wording.first_few(names, most)}.", "dim", lead="    ")


def _notes(datasets: list[DatasetSummary]) -> list[str]:
    """Each note once, with the datasets that have it."""
    by_note: dict[str, list[str]] = defaultdict(list)
    for dataset in datasets:
        for note in dataset.notes:
            by_note[ONE_SIDED_ATTRIBUTE.sub(r"\1 of some variables.", note)].append(dataset.name)
    sentences = []
    for note, names in by_note.items():
        is_on_all = len(names) == len(datasets) > 1
        scope = "Every dataset" if is_on_all else wording.first_few(names, MAX_NAMES)
        sentences.append(f"{scope}: {note}")
    return sentences


def _not_compared(result: Result) -> list[str]:
    """The files, under each reason."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    errors = {failure.message for failure in result.failures}
    for file in result.not_compared:
        reason = "see the error at the top" if file.reason in errors else file.reason
        by_reason[reason.splitlines()[0].rstrip(".")].append(file.path)
    return [
        f"{wording.first_few(paths, MAX_NAMES)}: {reason}." for reason, paths in by_reason.items()
    ]


def shared_assumption_lines(result: Result) -> Iterator[Line]:
    names = ", ".join(f"{it.dataset}.{it.variable}" for it in result.shared_assumptions)
    if names:
        yield Line(
            f"Both sides had to make an assumption for {names}, so their agreement there "
            "proves nothing."
        )
        yield BLANK


def _method(datasets: list[DatasetSummary]) -> Iterator[Line]:
    """What counted as equal."""
    for tolerance in wording.tolerances(datasets):
        yield Line(tolerance, "dim")
    if not all(dataset.is_table for dataset in datasets):
        yield Line(f"Normalised: {NORMALISED}.", "dim")
    if datasets:
        yield BLANK


def _verdict(result: Result) -> Iterator[Line]:
    yield Line(f"Verdict: {result.verdict.upper()}", f"bold {COLOURS[result.verdict]}")
    if result.failures:
        failed = ", ".join(result.failed_datasets)
        yield detail(f"Not compared: {failed}. The error is at the top.")
    if result.findings:
        yield detail(wording.not_approved(result))
    yield from map(detail, [*wording.tally(result), *wording.limits(result)])
    if result.ledger_heads:
        yield detail(f"Ledger head: {', '.join(head[:12] for head in result.ledger_heads)}", "dim")
