"""The parts of the review page, each rendered from one reading of the case.

Every form carries the run and the ledger's heads of the reading that it was rendered from. It is
only ever replaced together with what it decides on, so a decision covers what was shown.
"""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import polars as pl
from markdown_it import MarkdownIt
from markupsafe import Markup

from clinic.errors import ClinicError
from clinic.qc.findings import Finding, Table
from clinic.qc.text import counted
from clinic.records.decisions import Decision
from clinic.records.runs import Run
from clinic.reports.adrg import write_adrg
from clinic.reports.cells_csv import write_cells_csv
from clinic.reports.page import anchor, inline_script, templates
from clinic.reports.result_outline import Outline
from clinic.reports.summary_tables import study_grid
from clinic.reports.value_plots import MAX_POINTS, Plot, plots, spreads
from clinic.review.adrg_sections import SECTIONS
from clinic.review.approvals import why_not_signable
from clinic.review.decision_states import is_active
from clinic.review.standing import Standing
from clinic.web.cell_index import CellIndex
from clinic.web.choices import Choices
from clinic.web.fields import Fields
from clinic.web.finding_rows import FindingRows
from clinic.web.refreshing import Refresher
from clinic.web.row_evidence import CaseDatasets, WholeRows
from clinic.web.worklist import AT_ONCE, FILTERS, NOBODY, Worklist

PARTS = ("status", "list", "detail", "rows", "evidence", "decisions", "queries", "datasets", "adrg")
SHEET_AT_ONCE = 50  # decisions or queries
SCRIPTS = ("patching.js", "drafts.js", "review.js", "saving.js", "events.js", "keyboard.js")
SUBJECT_CELLS_EACH = 50  # of one finding; a link leads to the rest


@dataclass
class TickedEvidence:
    count: int
    whole_rows: WholeRows | None = None
    tables: tuple[Table, ...] = ()
    problem: str = ""


class Screen:
    """What one request asks to see. The templates call it `screen`."""

    def __init__(
        self, standing: Standing, index: CellIndex, fields: Fields, token: str, refresher: Refresher
    ) -> None:
        self.standing = standing
        self.result = standing.run.result
        self.outline = Outline(self.result)
        self.choices = Choices(standing, self.outline)
        self.datasets = CaseDatasets(standing, index)
        self.index = index
        self.fields = fields
        self.token = token
        self.refresher = refresher
        self._templates = templates("clinic.web", "clinic.reports")

    def whole_page(self) -> str:
        page = self._render("review.html", **inline_script(self._templates, SCRIPTS))
        threading.Thread(target=self.index.prepare_search).start()
        return page

    def parts(self) -> str:
        """Those that the request names. It gets none if it already shows the case as it is."""
        if self.fields.text("unless") == self.version:
            return ""
        wanted = [part for part in PARTS if part in self.fields.texts("part")]
        return "".join(self._render(f"{part}.html") for part in wanted)

    def _render(self, template: str, **more: Any) -> str:
        return self._templates.get_template(template).render(
            screen=self,
            result=self.result,
            names=self.result.side_names,
            outline=self.outline,
            choices=self.choices,
            link=link,
            is_active=is_active,
            AT_ONCE=AT_ONCE,
            SHEET_AT_ONCE=SHEET_AT_ONCE,
            FILTERS=FILTERS,
            NOBODY=NOBODY,
            SECTIONS=SECTIONS,
            **more,
        )

    def address(self, name: str, **fields: str) -> str:
        return f"/{name}?{urlencode({'token': self.token, **fields})}"

    # Versions let the browser tell that what it shows has changed.

    @property
    def version(self) -> str:
        result = self.result
        lapses = [signoff.lapsed for signoff in result.signoffs]
        problems = result.out_of_date, self.standing.ledger.problems, self.refresher.failure
        probed = [self.mark(finding) for finding in result.probe_findings]
        advice = [(it.remarks, it.held_challenge) for it in result.findings if it.remarks]
        return anchor(result.run, result.ledger_heads, lapses, problems, probed, advice)

    def finding_version(self, finding: Finding) -> str:
        family = [finding, *self.outline.proved_knock_ons[finding.id]]
        states = [(self.mark(it), it.count, it.status, it.decision) for it in family]
        decision = self.outline.decision(finding)
        assignment = self.result.assignments.get(finding.id)
        advice = finding.remarks, finding.held_challenge
        return anchor(states, decision and decision.state, assignment and assignment.id, advice)

    def mark(self, finding: Finding) -> str:
        return self.index.mark(self.standing.origin(finding))

    # Findings

    @cached_property
    def worklist(self) -> Worklist:
        return Worklist(self.standing, self.outline, self.index, self.fields)

    @cached_property
    def finding(self) -> Finding | None:
        """The one that is open. Until someone picks one, that is the first that needs work."""
        if "finding" in self.fields:
            return self.outline.findings.get(self.fields.text("finding"))
        listed = [row.finding for row in self.worklist.rows]
        return min(listed, key=lambda finding: finding.status == "approved", default=None)

    @property
    def selected(self) -> list[Finding]:
        findings = self.outline.findings
        return [findings[name] for name in self.fields.texts("selected") if name in findings]

    @cached_property
    def rows(self) -> FindingRows:
        finding = self._required_finding()
        return FindingRows(self.standing, self.outline, finding, self.index, self.fields)

    @property
    def plot(self) -> Plot | None:
        finding, cells = self._required_finding(), self.rows.cells
        if finding.kind != "values":
            return None
        return plots(cells.gather_every(cells.height // MAX_POINTS + 1)).get(finding.id)

    @property
    def spread(self) -> str | None:
        finding = self._required_finding()
        return spreads(self.rows.cells).get(finding.id) if finding.kind == "values" else None

    def ticked_evidence(self) -> TickedEvidence:
        """With no row ticked, the whole rows of the page that is shown."""
        finding, ticked = self._required_finding(), self.fields.numbers("ticked")
        positions = ticked or [row["cell"] for row in self.rows.on_page()]
        cells = self.rows.cells.filter(pl.col("cell").is_in(positions))
        evidence = TickedEvidence(cells.height)
        try:
            evidence.whole_rows = self.datasets.whole_rows(finding, cells)
            if ticked:
                evidence.tables = tuple(self.datasets.evidence(finding, cells))
        except ClinicError as error:
            evidence.problem = str(error)
        return evidence

    def _required_finding(self) -> Finding:
        if self.finding is None:
            raise ClinicError(f"The last run has no finding {self.fields.text('finding')}.")
        return self.finding

    def subject_cells(self) -> list[tuple[Finding, int, list[dict[str, Any]]]]:
        """Each finding that the subject is in, with the number of its cells and the first ones."""
        cells = self.standing.run.cells.filter(subject=self.fields.text("subject"))
        first = pl.struct("key", "base", "compare").head(SUBJECT_CELLS_EACH)
        groups = cells.group_by("finding", maintain_order=True).agg(pl.len(), first)
        findings = self.outline.findings
        return [(findings[name], count, rows) for name, count, rows in groups.iter_rows()]

    def is_withheld(self, finding: Finding) -> bool:
        """Whether blinding keeps its values from being shown beside another finding's."""
        is_about_subjects = bool(finding.subjects)
        return is_about_subjects and self.datasets.is_withheld(finding.dataset, finding.variable)

    def must_be_opened(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those that cannot be decided beside others, since that would hide what has changed."""
        reopened = self.result.reopened
        return [it for it in findings if it.id in reopened and self.is_withheld(it)]

    # Sign-offs and documents

    def sign_off_obstacles(self) -> dict[str, str | None]:
        """For each dataset with no sign-off in force: why it cannot have one, or None."""
        result = self.result
        names = [str(row[0]) for row in study_grid(result).rows]
        unsigned = [name for name in names if name not in result.signed_off]
        return {name: why_not_signable(result, name) for name in unsigned}

    def ready_to_sign(self) -> str:
        """Such as "3 datasets and 1 table". It is empty if nothing is ready."""
        ready = {name for name, obstacle in self.sign_off_obstacles().items() if not obstacle}
        tables = ready & self.result.table_names
        counts = {"dataset": len(ready - tables), "table": len(tables)}
        return " and ".join(counted(count, noun) for noun, count in counts.items() if count)

    def decisions_on(self, dataset: str) -> list[Decision]:
        return [
            decision
            for decision in self.result.decisions
            if is_active(decision) and dataset in decision.entry.datasets
        ]

    def write_cells(self, path: Path) -> None:
        """All of the run's, or all of one finding's in the order that the page has."""
        cells = self.standing.run.cells
        if "finding" in self.fields:
            cells = self.rows.in_order(self.rows.cells).collect()
        write_cells_csv(Run(self.result, cells), path)

    def write_adrg(self, path: Path) -> None:
        self.standing.ledger.require_sound()
        write_adrg(self.standing.ledger, self.result, path)

    def adrg(self) -> Markup:
        """The very file that is downloaded. Of Markdown, only what makes no request is obeyed."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "adrg.md")
            self.write_adrg(path)
            text = path.read_text(encoding="utf-8")
        rules = [
            "heading",
            "table",
            "blockquote",
            "list",
            "emphasis",
            "escape",
            "entity",
            "newline",
        ]
        return Markup(MarkdownIt("zero").enable(rules).render(text))


def link(finding: str | None = None, **fields: str) -> str:
    """The address of a finding, or of another place on the page."""
    if finding is not None:
        fields["finding"] = finding
    return f"#{urlencode(fields)}"
