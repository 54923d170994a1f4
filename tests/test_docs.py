"""Runs what the docs show.

`# exit N` marks a command that does not pass. A `diff` block is an edit that the reader makes, an
`output` block quotes the last command, and an R block that starts with a file's name is that file.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import docx
import polars as pl
import pytest

import clinic
from clinic.cli import main
from clinic.records.case import load_case
from clinic.setup.new_case import TEMPLATES
from clinic.web.server import ReviewServer

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("cases/*/README.md")),
]
BLOCK = re.compile(r"^```(sh|python|r|diff|output)\n(.*?)^```", re.M | re.S)
TUTORIAL, PROGRAMMING, REVIEW = WALKS = [
    ROOT / "docs" / name for name in ("tutorial.md", "programming.md", "review.md")
]
PRODUCTION_IN_R = """\
adsl <- haven::read_xpt("sdtm/dm.xpt")[c("STUDYID", "USUBJID", "AGE")]
adsl$AGEGR1 <- ifelse(adsl$AGE <= 65, "<65", ">=65")
attr(adsl$AGEGR1, "label") <- "Pooled Age Group 1"
haven::write_xpt(adsl, "adam/adsl.xpt", version = 5, label = "Subjects")
"""
WORKBOOK = {
    "Datasets": [["Dataset", "Label", "Key Variables"], ["ADSL", "Subjects", "USUBJID"]],
    "Variables": [
        ["Dataset", "Variable", "Label", "Data Type", "Derivation"],
        ["ADSL", "STUDYID", "Study Identifier", "text", "DM.STUDYID"],
        ["ADSL", "USUBJID", "Unique Subject Identifier", "text", "DM.USUBJID"],
        ["ADSL", "AGE", "Age", "integer", "DM.AGE"],
        ["ADSL", "AGEGR1", "Pooled Age Group 1", "text", "if AGE < 65 then '<65'; else '>=65'"],
    ],
}


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A demo that was run in the folder `work`, and then moved out of it."""
    folder = tmp_path_factory.mktemp("docs")
    assert main(["demo", str(folder / "work" / "demo")]) == 0
    return (folder / "work" / "demo").rename(folder / "demo")


@pytest.fixture
def work(demo, monkeypatch):
    """An empty current folder. A copy of the demo is back at its own path here, so its caches hold."""
    folder = demo.with_name("work")
    shutil.rmtree(folder)
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def test_the_demo_shows_all_four_grades_in_80_columns_and_can_be_repeated(
    demo, cli, work, monkeypatch
):
    shutil.copytree(demo, "demo")
    monkeypatch.setenv("COLUMNS", "80")
    outcome = cli("demo")
    assert outcome.status == 0 and max(map(len, outcome.out.splitlines())) <= 80
    for grade, finding in (
        ("critical", "EFFFL"),
        ("major", "AGEGR1"),
        ("minor", "AVGDD"),
        ("explainable", "TRT01A"),
    ):
        assert re.search(rf"^{grade} +ADSL.{finding} ", outcome.out, re.M)
    assert "DM.ACTARM" in text(work / "demo" / "out" / "adrg.md")
    assert len(list((work / "demo" / "ledger").glob("*.json"))) == 2
    assert cli("demo", work).status == 2


def edit(diff):
    header, _, changes = diff.partition("\n")
    file = Path(header.removeprefix("--- "))
    for old, new in re.findall(r"^-(.*\n)\+(.*\n)", changes, re.M):
        assert text(file).count(old) == 1, old
        file.write_text(text(file).replace(old, new), encoding="utf-8")


def run_r(code):
    if named := re.match(r"# (\S+\.R)\n", code):
        Path(named[1]).parent.mkdir(exist_ok=True)
        Path(named[1]).write_text(code, encoding="utf-8")
    elif shutil.which("Rscript"):
        subprocess.run(["Rscript", "-e", code], check=True)


@pytest.fixture
def follow(cli, work, monkeypatch):
    """Does what a page says, in a temporary folder."""
    monkeypatch.setattr(ReviewServer, "serve_forever", lambda server: None)

    def run_command(line):
        program, *arguments = shlex.split(line, comments=True)
        assert program == "clinic", f"This may not work on every system: {line}"
        outcome = cli(*arguments)
        assert outcome.status == int(line.partition("# exit ")[2] or 0), (line, outcome)
        return " ".join(outcome.out.split())

    def follow(page):
        printed = ""
        for language, code in BLOCK.findall(text(page)):
            if language == "python":
                exec(code, {})
            elif language == "r":
                run_r(code)
            elif language == "diff":
                edit(code)
            elif language == "output":
                for line in code.splitlines():
                    assert line in printed
            else:
                for line in code.replace("\\\n", " ").splitlines():
                    printed = run_command(line)

    return follow


def signed_off(cli, case):
    """The datasets and tables of a passing case that have a valid sign-off, with its data cut."""
    result = cli("run", case, "--json").json
    assert result["verdict"] == "pass"
    valid = [signoff["entry"] for signoff in result["signoffs"] if not signoff.get("lapsed")]
    return {entry["dataset"]: entry["cut"] for entry in valid}


def test_the_tutorial_ends_signed_off_with_a_finished_adrg(follow, demo, cli):
    shutil.copytree(demo, "demo")  # saves the time of a first run
    follow(TUTORIAL)
    everything = ["ADSL", "ADAE", "ADTTE", "ADLBC", "TEAESOC", "T_DEMOG"]
    assert signed_off(cli, "demo") == dict.fromkeys(everything, "Database lock")
    adrg = "\n".join(paragraph.text for paragraph in docx.Document("adrg.docx").paragraphs)
    assert "ADSL.TRT01A" in adrg and "Warning" not in adrg and "AVGDD" not in adrg


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_an_r_programmer_reaches_a_pass(follow, demo, cli, workbook):
    workbook(WORKBOOK, Path.cwd() / "spec.xlsx")
    clinic.write(clinic.read(demo / "sdtm" / "dm.parquet"), "sdtm/dm.xpt")
    Path("adam").mkdir()
    Path("programs").mkdir()
    Path("programs/adsl.R").write_text(PRODUCTION_IN_R, encoding="utf-8")
    run_r(PRODUCTION_IN_R)
    follow(PROGRAMMING)
    assert "ADSL.AGEGR1" in text(Path("check/report.html"))
    result = cli("run", ".", "--json").json
    assert result["verdict"] == "pass" and not result["findings"]
    assert "adam/adsl.xpt" in [file["path"] for file in result["other_files"]]


def test_a_qc_lead_signs_off_two_data_cuts(follow, cli):
    for cut, subjects in {"cut1": 4, "cut2": 6}.items():
        ids = [f"01-701-100{number}" for number in range(subjects)]
        table = f"Table 1\n\n            Placebo    Total\n{'-' * 28}\nSubjects    {subjects}          {subjects}\n"
        for side, bmi, suffix in (("production", 24.2, "lst"), ("qc", 24.3, "txt")):
            adsl = pl.DataFrame({"USUBJID": ids, "BMIBL": [bmi, 30.0] * (subjects // 2)})
            clinic.write(adsl, f"{cut}/{side}/adsl.xpt")
            Path(cut, side, f"t_pop.{suffix}").write_text(table, encoding="utf-8")
    follow(REVIEW)
    assert signed_off(cli, "study") == {"ADSL": "Cut 2", "T_POP": "Cut 2"}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(text(page)) and page not in WALKS],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_examples_run_on_a_fresh_demo(page, follow, demo, monkeypatch):
    shutil.copytree(demo, "demo")
    shutil.copy(TEMPLATES / "spec.yaml", ".")
    clinic.write(clinic.read("demo/sdtm/dm.parquet"), "sdtm/dm.xpt")
    for name, value in {"SDTM": "sdtm", "SPEC": "spec.yaml", "OUT": "."}.items():
        monkeypatch.setenv(f"CLINIC_{name}", value)
    follow(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere_and_cases_load(page, tmp_path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", text(linked), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ]
    for case in re.findall(r"^```yaml\n([^`]*?^implementers:[^`]*)```", text(page), re.M):
        (tmp_path / "case.yaml").write_text(case, encoding="utf-8")
        assert len(load_case(tmp_path).implementers) == 2
