"""The result for a terminal of 80 columns. Users' text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from clinic.errors import safe as safe
from clinic.qc.equality import NORMALISED
from clinic.qc.findings import Finding
from clinic.qc.summary import DatasetSummary, VariableSummary
from clinic.qc.text import counted, percent, shown
from clinic.records.result import Independence, Result
from clinic.reports.wording import limits, side_line, since_last_run

STYLES = {"pass": "green", "fail": "red", "untrusted": "magenta"}
STYLES |= {"critical": "red", "major": "yellow", "minor": "cyan", "explainable": "green"}
MAX_ROOTS = 40
MAX_EQUAL = 60  # variables that a single dataset's table lists though they agree


def show(result: Result, advice: Iterable[str] = ()) -> None:
    console = Console(highlight=False, emoji=False, markup=False)
    for part in _parts(result):
        console.print(part)
    for line in advice:
        console.print(_text(line), soft_wrap=True)  # commands must survive being copied


def _text(text: str, style: str = "") -> Text:
    return Text(safe(text), style)


def _indented(text: str, style: str = "", indent: int = 2) -> Padding:
    return Padding(_text(text, style), (0, 0, 0, indent), expand=False)


def _parts(result: Result) -> Iterator[RenderableType]:
    alone = len(result.datasets) == 1
    for dataset in result.datasets:
        yield from _dataset(dataset, alone)
    if len(result.datasets) > 1:
        yield _study(result)
    yield from _findings(result.findings)
    if result.shared_assumptions:
        names = ", ".join(f"{shared.dataset}.{shared.variable}" for shared in result.shared_assumptions)
        yield _text(f"\nBoth sides had to assume something, so agreement proves nothing for {names}.")
    yield ""
    for tolerance in dict.fromkeys(dataset.tolerance for dataset in result.datasets):
        which = [dataset.name for dataset in result.datasets if dataset.tolerance == tolerance]
        scope = "" if len(which) == len(result.datasets) else f" in {', '.join(which)}"
        yield _text(f"Tolerance{scope}: {tolerance}.", "dim")
    yield _text(f"Normalised: {NORMALISED}.\n", "dim")
    if result.independence:
        yield from _independence(result.independence)
    yield from _verdict(result)


def _dataset(dataset: DatasetSummary, alone: bool) -> Iterator[RenderableType]:
    rows = dataset.rows
    paired = f"keys {', '.join(dataset.keys)}" if dataset.keys else "paired by position"
    yield _text(dataset.name, "bold") + _text(f"  {counted(rows.base - rows.only_base, 'row')} compared, {paired}")
    for side, file, count, only in (
        ("base", dataset.base, rows.base, rows.only_base),
        ("compare", dataset.compare, rows.compare, rows.only_compare),
    ):
        facts = [file.path.rpartition("/")[2]] if file else []
        facts += [counted(count, "row") + f" ({only:,} unmatched)" * bool(only)]
        facts += [f"created {file.created:%Y-%m-%d %H:%M:%S}" if file and file.created else "no recorded creation time"]
        yield _indented(f"{side + ':':<9}{', '.join(facts)}", "dim")
    differing = [variable for variable in dataset.variables if variable.status != "equal" or variable.attributes]
    listed = dataset.variables if alone and len(dataset.variables) <= MAX_EQUAL else differing[: 4 * MAX_ROOTS]
    if listed:
        yield _variables(listed)
    if unlisted := [variable for variable in differing[4 * MAX_ROOTS :] if listed is not dataset.variables]:
        yield _indented(f"{counted(len(unlisted), 'more variable')} differ; --out lists them.")
    if listed is not dataset.variables:
        yield _indented(f"{len(dataset.variables) - len(differing)} of {len(dataset.variables)} variables agree.")
    for note in dataset.notes:
        yield _indented(note, "dim")
    yield ""


def _table(first: str, numbers: Iterable[str], last: str) -> Table:
    right = (Column(title, justify="right", no_wrap=True) for title in numbers)
    columns = Column(first, overflow="fold"), *right, Column(last, overflow="fold")
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))


def _variables(variables: list[VariableSummary]) -> Table:
    table = _table("Variable", ("Compared", "Different", "Agree"), "Example (base vs compare)")
    for variable in variables:
        remarks = []
        if variable.example:
            remarks.append(" vs ".join(_short(value) for value in (variable.example.base, variable.example.compare)))
        elif variable.status != "equal":
            remarks.append(variable.status.replace("only_", "only in ").replace("_", " "))
        if variable.attributes:
            remarks.append(f"other {', '.join(variable.attributes)}")
        counts = f"{variable.compared:,}", f"{variable.different:,}", percent(variable.agreeing)
        table.add_row(_text(variable.name, "bold" if remarks else ""), *counts, _text("; ".join(remarks)))
    return table


def _short(value: str | None) -> str:
    text = shown(value)
    return text if len(text) <= 80 else f"{text[:40]}...{text[-30:]} ({len(value or '')} characters)"


def _study(result: Result) -> Table:
    table = _table("Dataset", ("Rows", "Unmatched", "Differing cells", "Open findings"), "")
    summaries = {dataset.name: dataset for dataset in result.datasets}
    others = [*(finding.dataset for finding in result.findings), *(failure.dataset for failure in result.failures)]
    for name in dict.fromkeys([*summaries, *others]):
        unapproved = sum(finding.dataset == name and finding.status != "approved" for finding in result.findings)
        if dataset := summaries.get(name):
            rows, cells = dataset.rows, sum(variable.different for variable in dataset.variables)
            counts = rows.base - rows.only_base, rows.only_base + rows.only_compare, cells, unapproved
            table.add_row(_text(name), *(f"{count:,}" for count in counts))
        else:
            table.add_row(_text(name), "", "", "", str(unapproved), "not compared")
    return table


def _findings(findings: list[Finding]) -> Iterator[RenderableType]:
    roots = sorted((f for f in findings if not f.caused_by), key=lambda f: list(STYLES).index(f.grade))
    if roots:
        yield _text(f"\n{counted(len(findings), 'finding')} from {counted(len(roots), 'root cause')}", "bold")
    for root in roots[:MAX_ROOTS]:
        state = ", ".join([root.status, *([root.change] if root.change in ("new", "changed") else [])])
        yield _text(f"{root.grade:<12}", STYLES[root.grade]) + _text(root.id, "bold") + _text(f"  {state}; {root.rule}")
        yield _indented(root.summary, indent=4)
        if caused := [f"{f.id} ({f.count:,})" for f in findings if f.caused_by == root.id]:
            yield _indented(f"Causes {', '.join(caused)}.", "dim", 4)
    if len(roots) > MAX_ROOTS:
        yield _text(f"{len(roots) - MAX_ROOTS} more are in the report (--out) and in --json.")


def _independence(independence: Independence) -> Iterator[RenderableType]:
    yield _text(f"Independence: {independence.level}", "bold")
    for side in independence.sides:
        yield _indented(side_line(side))
    for reason in independence.reasons:
        yield _indented(reason)


def _verdict(result: Result) -> Iterator[RenderableType]:
    line = _text(f"Verdict: {result.verdict.upper()}", f"bold {STYLES[result.verdict]}")
    totals = result.totals
    if totals and result.findings:
        yield line + _text(f"  {totals.open} of {counted(len(result.findings), 'finding')} not approved")
        grades = ", ".join(f"{count} {grade}" for grade, count in totals.grades.items())
        yield _indented(f"{grades} ({percent(totals.explainable_share)} explainable)")
    else:
        yield line
    if changes := since_last_run(result):
        yield _indented(changes)
    if result.failures:
        yield _indented(f"Not compared: {', '.join(dict.fromkeys(failure.dataset for failure in result.failures))}.")
    yield from map(_indented, limits(result))
    if result.ledger_heads:
        yield _indented(f"Ledger head: {', '.join(head[:12] for head in result.ledger_heads)}", "dim")
