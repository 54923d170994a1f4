"""`clinic init` on a repository that has its programs already, and the run that follows."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from clinic.execution import interpreters
from clinic.execution.sandboxes import SANDBOXES, why_unusable
from clinic.records.case import load_case

VARIABLES = [
    ("Dataset", "Variable", "Label", "Data Type"),
    ("ADSL", "USUBJID", "Subject", "text"),
    ("ADSL", "AGE", "Age", "integer"),
    ("ADSL", "AGEGR1", "Age Group", "text"),
    ("ADAE", "USUBJID", "Subject", "text"),
    ("ADAE", "AESEQ", "Sequence", "integer"),
    ("ADAE", "AGEGR1", "Age Group", "text"),
]
DATASETS = [
    ("Dataset", "Label", "Key Variables"),
    ("ADSL", "Subjects", "USUBJID"),
    ("ADAE", "Events", "USUBJID, AESEQ"),
]
SAVE_TABLE = "save_table <- function(x, file) utils::write.csv(x, file, row.names = FALSE)"
START_RENV = """
options(repos = c(none = "file:///none"))
renv::init(bare = TRUE, restart = FALSE)
renv::hydrate("studytools", sources = Sys.getenv("R_LIBS"), prompt = FALSE)
renv::snapshot(type = "all", force = TRUE, prompt = FALSE)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def write_data(folder, workbook):
    files = {
        "sdtm/dm.csv": "USUBJID,AGE\nA,64\nB,65\n",
        "sdtm/ae.csv": "USUBJID,AESEQ\nA,1\nB,1\nB,2\n",
        "adam/adsl.csv": "USUBJID,AGE,AGEGR1\nA,64,<65\nB,65,>=65\n",
    }
    write(folder, files)
    workbook({"Datasets": DATASETS, "Variables": VARIABLES}, folder / "adam/adam-spec.xlsx")
    for place in ("sdtm", "adam"):
        workbook({"Summary": ["Validation"]}, folder / place / "pinnacle21-report.xlsx")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["Project", "Package"])
def renv_study(request, tmp_path, conda_r, install_r_package, workbook, monkeypatch):
    """Laid out like the R Consortium's Pilot 3. renv keeps a package's library outside it."""
    folder = shutil.copytree(Path(__file__).parent / "study_repository", tmp_path / "study")
    write_data(folder, workbook)
    description = f"Type: {request.param}\nPackage: study\nVersion: 1.0\n"
    write(folder, {"DESCRIPTION": description, "logs/old.log": ""})
    monkeypatch.setenv("PATH", f"{conda_r / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("R_USER_CACHE_DIR", str(tmp_path / "cache"))

    install_r_package(tmp_path / "source", "studytools", 2, SAVE_TABLE)
    environment = os.environ | {"R_LIBS": str(tmp_path / "source")}
    subprocess.run(["Rscript", "-e", START_RENV], cwd=folder, env=environment, check=True)
    shutil.rmtree(tmp_path / "source")
    with (folder / ".Rprofile").open("a", encoding="utf-8") as profile:
        profile.write('source("inst/startup.R")\n')
    interpreters.r.cache_clear()
    yield folder
    interpreters.r.cache_clear()


def test_a_study_with_renv_goes_from_init_to_enforced_unedited(renv_study, cli, monkeypatch):
    sandboxes = [name for name in SANDBOXES if not why_unusable(name)]
    if not sandboxes:
        pytest.skip("no sandbox works on this system")
    before = contents(renv_study)
    said = cli("init", renv_study).out
    assert "The spec is adam/adam-spec.xlsx" in said and "Only production uses R/groups.R" in said

    for sandbox in sandboxes:
        monkeypatch.setenv("CLINIC_SANDBOX", sandbox)
        outcome = cli("run", renv_study, "--json")
        assert outcome.status == 0, outcome.err or outcome.json["findings"]
        assert [dataset["name"] for dataset in outcome.json["datasets"]] == ["ADSL", "ADAE"]
        independence = outcome.json["independence"]
        assert independence["level"] == "enforced", independence["reasons"]
        assert {".Rprofile", "inst/startup.R", "renv.lock"} < set(independence["shared_files"])
        production = independence["sides"][0]
        assert production["sandbox"] == sandbox
        assert production["packages"]["ADSL"]["studytools"] == "2.0"
        assert "renv" in production["packages"]["ADSL"]

    after = contents(renv_study)
    assert {path: after[path] for path in before} == before
    added = {path.relative_to(renv_study).parts[0] for path in set(after) - set(before)}
    assert added == {"case.yaml", ".gitignore", ".gitattributes", ".clinic", "out"}


def test_two_folders_a_virtual_environment_and_a_dataset_with_one_program(tmp_path, cli, workbook):
    write_data(tmp_path, workbook)
    program = 'import os, {}\nos.environ["SITE"]\nopen("../adam/adsl.csv", "w")\n'
    files = {
        "prod/adsl.py": program.format("tools"),
        "prod/adae.py": "",
        "prod/tools.py": "",
        "validation/adsl.py": program.format("shutil"),
        "archive/adsl.py": "",
        "env/pyvenv.cfg": "",
        "env/bin/python": "",
    }
    write(tmp_path, files)
    said = cli("init", tmp_path).out
    assert (
        "archive were not chosen" in said
        and "SITE" in said
        and "ADAE, so the case does not compare" in said
    )

    case = load_case(tmp_path)
    production, qc = case.implementers.values()
    assert (production.programs.name, qc.programs.name) == ("prod", "validation")
    assert case.adam == [tmp_path / "adam"] and case.datasets == ["ADSL"]
    assert qc.interpreter == "env/bin/python"
    assert not (qc.start_in or production.helpers or case.shared)


def test_sas_programs_get_a_command_and_their_setup_file(tmp_path, cli, workbook):
    write_data(tmp_path, workbook)
    program = '%include "macros/setup.sas";'
    files = {"pgm/adsl.sas": program, "pgm/v_adsl.sas": program}
    write(tmp_path, files | {"macros/setup.sas": 'libname a "adam";'})
    assert cli("init", tmp_path).status == 0
    case = load_case(tmp_path)
    assert case.shared == [tmp_path / "macros/setup.sas"] and case.adam == [tmp_path / "adam"]
    for side in case.implementers.values():
        assert side.command.startswith("sas ") and side.start_in == tmp_path


def test_a_side_that_has_no_programs_yet_starts_where_the_other_does(tmp_path, cli, workbook):
    write_data(tmp_path, workbook)
    variables = [*VARIABLES, ("SUPPAE", "QVAL", "Value", "text")]
    workbook({"Datasets": DATASETS, "Variables": variables}, tmp_path / "adam/adam-spec.xlsx")
    files = {
        "sdtm/suppae.csv": "USUBJID,QVAL\n",
        "setup.R": 'paths <- c("sdtm", "adam")',
        "programs/adsl.R": 'source("setup.R")',
        "programs/adae.R": 'source("setup.R"); read.csv("sdtm/suppae.csv")',
    }
    write(tmp_path, files)
    said = cli("init", tmp_path).out
    assert "start in the top folder." in said and "Neither side has a program for SUPPAE" in said
    assert "qc cannot see the `helpers` of production" in said
    case = load_case(tmp_path)
    assert case.adam == [tmp_path / "adam"] and case.implementers["qc"].start_in == tmp_path


def test_the_suggested_datasets_keep_every_delivered_table(tmp_path, cli, workbook):
    write_data(tmp_path, workbook)
    table = "Table 1\n----------------\nAge     Placebo\n----------------\nMean       64.5\n"
    for side in ("a", "b"):
        write(tmp_path / side, {"adsl.csv": "USUBJID,AGE,AGEGR1\nA,64,<65\n", "t-1.txt": table})
    sides = "--base", tmp_path / "a", "--compare", tmp_path / "b"
    said = cli("init", tmp_path, "--spec", tmp_path / "adam/adam-spec.xlsx", *sides).out
    assert "The spec has ADAE, which neither side has delivered" in said
    said = " ".join(cli("run", tmp_path).out.split())
    assert "set `datasets` in case.yaml" in said and "declared independent" not in said
    file = tmp_path / "case.yaml"
    file.write_text(file.read_text().replace("# datasets:", "datasets:"))
    assert load_case(tmp_path).datasets == ["ADSL", "T-1"]
