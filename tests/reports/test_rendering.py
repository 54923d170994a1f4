import csv

import docx
import lxml.html
import openpyxl
import polars as pl
import pytest
from markdown_it import MarkdownIt

from clinic.datasets import as_dataset, write
from clinic.reports import page, tracker, write_reports
from clinic.review.adrg_sections import section_of, section_title
from clinic.review.approvals import approve
from clinic.review.proposals import comment, note
from clinic.review.standing import last_standing

MARKUP = "=1+1 <img src=x onerror=alert(1)></textarea> [red]x[/red] *a* _b_ `c` | [l](u) &amp; {{ 7*7 }} ~~s~~"
AWKWARD = f"{MARKUP}\n# Heading\n1. item\n- item\n---\n\x1b[2J\u202e"


def reports(study):
    write_reports(last_standing(study.case).run, study.folder / "out", study.case)
    return study.folder / "out"


def html(study):
    return lxml.html.fromstring((reports(study) / "report.html").read_bytes())


@pytest.fixture
def awkward(study):
    """Markup and formulas in the data, a key, the study's name, a person's name and every text of a decision."""
    study.configure(study=MARKUP)
    study.deliver("production", USUBJID={1: MARKUP}, RACE={2: "<r>x</r>"})
    study.deliver("qc", USUBJID={1: MARKUP}, RACE={1: AWKWARD, 2: "@SUM(A1)"}, AGE={1: -5})
    study.run()
    texts = dict.fromkeys(("reason", "base_reading", "compare_reading"), AWKWARD)
    study.settle("ADSL.RACE", by=MARKUP, section=MARKUP, **texts)
    comment(study.case, "ADSL.AGE", by=MARKUP, reason="<r><t>x</r>")
    return study


def test_markup_stays_text_in_html(awkward):
    tree = lxml.html.fromstring(page.report_page(last_standing(awkward.case).run))
    assert (len(tree.xpath("//script")), tree.xpath("//img | //*[@src]")) == (1, [])
    assert tree.xpath("//h1")[0].text == MARKUP
    assert not {"\x1b", "\u202e"} & set(tree.text_content())


def test_formulas_stay_text_in_excel_and_csv(awkward):
    out = reports(awkward)
    cells = [
        cell
        for sheet in openpyxl.load_workbook(out / "tracker.xlsx")
        for row in sheet.rows
        for cell in row
    ]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {MARKUP, "@SUM(A1)", "<r>x</r>", "<r><t>x</r>"} <= {
        str(cell.value).strip() for cell in cells
    }
    with (out / "cells.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["compare"] for row in csv.DictReader(file)} == {
            "-5",
            "'@SUM(A1)",
            f"'{AWKWARD}",
        }


def test_markup_stays_text_in_markdown_and_word(awkward, cli):
    tree = lxml.html.fromstring(
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(awkward.adrg())
    )
    assert tree.xpath("//img | //a | //code | //li | //hr | //s") == []
    assert MARKUP in [heading.text for heading in tree.xpath("//h2")]
    assert {len(row) for row in tree.xpath("//table[last()]//tr")} == {2}
    assert cli("adrg", awkward.folder, "-o", awkward.folder / "a.docx").status == 0
    assert MARKUP in [
        paragraph.text for paragraph in docx.Document(awkward.folder / "a.docx").paragraphs
    ]


def test_markup_stays_text_in_the_terminal(awkward, cli):
    shown = cli("trace", awkward.folder, "ADSL.RACE").out + cli("status", awkward.folder).out
    assert MARKUP in shown and "\x1b" not in shown


def test_listings_say_when_they_are_samples_and_leave_no_finding_out(study, monkeypatch):
    study.deliver("qc", AGE=dict.fromkeys(range(12), 0), RACE={11: "ASIAN"})
    study.run()
    monkeypatch.setattr(tracker, "MAX_CELLS", 4)
    monkeypatch.setattr(tracker, "SAMPLED_CELLS", 4)
    monkeypatch.setattr(page, "CELLS_EACH", 2)
    assert "These are the first 2 of 12" in html(study).text_content()
    header, *rows = openpyxl.load_workbook(study.folder / "out" / "tracker.xlsx")["Cells"].values
    assert (header[1], [row[0] for row in rows].count("ADSL.RACE")) == (
        "Row (a sample: 4 of 13)",
        1,
    )
    assert pl.read_csv(study.folder / "out" / "cells.csv").height == 13


def test_a_run_that_compared_nothing_still_has_its_reports(study):
    (study.folder / "qc" / "adsl.parquet").write_bytes(b"")
    failure = study.run().failures[0]
    assert failure.message in html(study).get_element_by_id("verdict").text_content()
    assert "QC is incomplete" in study.adrg()


def test_the_adrg_keeps_subjects_and_the_other_reading_in_its_appendix(study):
    entry = study.settle("ADSL.AGE")
    body, appendix = study.adrg().split("## Appendix")
    assert all(
        text in body for text in ("At consent.", "The plan says so.", "4 subjects", entry.short)
    )
    assert all(
        text in appendix and text not in body
        for text in ("At first dose.", "S-03", "qc-lead", entry.id)
    )
    assert "Warning" not in body


def test_the_adrg_warns_of_open_findings_and_changed_files(study):
    study.deliver("qc")
    warnings = study.adrg().split("\n\n")[1:3]
    assert "1 finding is still open" in warnings[0] and "qc/adsl.parquet" in warnings[1]


def test_a_fresh_clone_writes_the_adrg_and_traces_its_sentences(study, cli):
    entry = study.settle("ADSL.AGE")
    study.case.state.rename(study.folder / "elsewhere")
    assert all(text in study.adrg() for text in ("has not been run", "S-03"))
    trail = cli("trace", study.folder, entry.short).out
    assert all(
        text in trail
        for text in (
            "Approval: qc-lead",
            entry.run,
            entry.hashes["production/adsl.parquet"],
            "USUBJID=S-03",
        )
    )


def test_notes_are_routed_by_the_templates_titles(study):
    study.deliver("qc", TRT01A={4: "Active"}, RACE={2: "ASIAN"}, AGE={0: 1, 1: 2})
    study.run()
    assert [section_of(study.explain(f"ADSL.{name}")) for name in ("TRT01A", "RACE", "AGE")] == [
        "Treatment Variables",
        "Subject Issues that Require Special Analysis Rules",
        "Analysis Datasets",
    ]
    approve(
        study.case,
        note(study.case, None, by="a", reason="No pooling.", section="Sites").entries[0].id,
        by="b",
    )
    assert "## Sites" in study.adrg()
    assert {section_title(text) for text in ("3.5", "imputation")} == {
        "Imputation/Derivation Methods"
    }


def test_the_counts_leave_out_attributes_and_claim_nothing_of_unmatched_rows(cli, tmp_path):
    frame = pl.DataFrame({"USUBJID": ["1", "1", "2"], "AVAL": [1.0, 2.5, 3.5], "N": [1, 2, 3]})
    files = tmp_path / "a" / "advs.parquet", tmp_path / "b" / "advs.parquet"

    def shown(other):
        for file, values, label in zip(files, (frame, other), ("Number", "Count"), strict=True):
            dataset = as_dataset(values, "ADVS")
            dataset.variable("N").label = label
            write(dataset, file)
        return cli("compare", *files, "--keys", "USUBJID,AVAL").out

    assert "values agree in 3 of 3 variables" in shown(frame)
    assert "values agree in at most 2 of 3" in shown(frame.with_columns(pl.col("AVAL").floor()))
