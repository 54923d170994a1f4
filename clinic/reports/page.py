"""report.html, one file that needs no network, and what the review page shares with it."""

import hashlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import polars as pl
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from clinic.errors import safe
from clinic.qc.equality import NORMALISED
from clinic.qc.findings import GRADES
from clinic.qc.query_causes import raisers
from clinic.qc.text import counted, percent
from clinic.records.runs import Run
from clinic.reports import wording
from clinic.reports.cells_csv import CELLS_CSV
from clinic.reports.query_list import PUBLISHED
from clinic.reports.result_outline import Outline
from clinic.reports.summary_tables import counts_grid, fair_sample, files_grid, study_grid
from clinic.reports.value_plots import pieces, plots, spreads
from clinic.review.adrg_sections import is_for_adrg, section_of

CELLS_EACH = 25
CELLS_IN_ALL = 4000
MAX_SETTLED_DECISIONS = 200  # the tracker has all


def report_page(run: Run, cells_link: str = CELLS_CSV) -> str:
    """`cells_link` is the address of the file that has every cell."""
    result = run.result
    outline = Outline(result)
    of_values = [finding.id for finding in result.findings if finding.kind == "values"]
    differing = run.cells.filter(pl.col("finding").is_in(of_values))
    environment = templates("clinic.reports")
    return environment.get_template("report.html").render(
        result=result,
        names=result.side_names,
        outline=outline,
        link=lambda finding_id: f"#{anchor(finding_id)}",
        cells_link=cells_link,
        samples=_samples(run),
        plots=plots(differing),
        spreads=spreads(differing),
        listed=outline.waiting + outline.settled[:MAX_SETTLED_DECISIONS],
        **inline_script(environment, ["report.js"]),
    )


def _samples(run: Run) -> dict[str, list[dict[str, Any]]]:
    """The first cells of each finding, by its id."""
    first_cells = run.cells.group_by("finding", maintain_order=True).head(CELLS_EACH)
    sample = fair_sample(first_cells, max(CELLS_IN_ALL, len(run.result.findings)))
    samples = defaultdict(list)
    for cell in sample.iter_rows(named=True):
        samples[cell["finding"]].append(cell)
    return samples


def anchor(*names: object) -> str:
    """An id for an element, whatever characters the names have."""
    return "id-" + hashlib.sha256(ascii(names).encode()).hexdigest()[:12]


def inline_script(environment: Environment, files: Sequence[str]) -> dict[str, str]:
    """A page's one script, and the hash by which its content security policy allows no other."""
    script = "\n".join(environment.get_template(name).render() for name in files)
    digest = hashlib.sha256(script.encode()).digest()
    return {"script": script, "script_hash": b64encode(digest).decode()}


@cache
def templates(*packages: str) -> Environment:
    """The templates of these packages. Whatever is put into one is shown as text."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
        auto_reload=False,
    )
    environment.filters.update(number="{:,}".format, percent=percent, counted=counted)
    environment.globals.update(
        wording=wording,
        anchor=anchor,
        counts_grid=counts_grid,
        files_grid=files_grid,
        is_for_adrg=is_for_adrg,
        pieces=pieces,
        raisers=raisers,
        section_of=section_of,
        study_grid=study_grid,
        GRADES=GRADES,
        PUBLISHED=PUBLISHED,
        CELLS_CSV=CELLS_CSV,
        NORMALISED=NORMALISED,
    )
    return environment


def _visible(value: object) -> object:
    """Direction marks and control characters in data could reorder or hide the text around them."""
    if value is None:
        return ""
    is_plain_text = type(value) is str  # what a macro returns is markup, and is safe already
    if is_plain_text and not str(value).isprintable():
        return safe(str(value))
    return value
