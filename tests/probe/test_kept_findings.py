"""Probe's findings stay with the case, and are decided like a run's."""

import json
from textwrap import dedent

import openpyxl
import pytest

FINDING = "probe.ADSL.AGEGR1"
FILES = {
    "spec.yaml": """
        datasets:
          ADSL:
            keys: [USUBJID]
            variables:
              - {name: USUBJID, type: text, source: DM.USUBJID}
              - {name: AGEGR1, type: text, method: "'Y' if DM.AGE < 65, otherwise 'N'."}
    """,
    "production/adsl.py": """
        import csv, os
        with open(os.environ["CLINIC_OUT"] + "/adsl.csv", "w") as out:
            print("USUBJID,AGEGR1", file=out)
            for row in csv.DictReader(open(os.environ["CLINIC_SDTM"] + "/dm.csv")):
                print(row["USUBJID"], "Y" if int(row["AGE"] or 99) < 65 else "N", sep=",", file=out)
    """,
    "qc/adsl.py": """
        from os import getenv
        from pathlib import Path

        def group(_, subject, years):
            age = float(years or "inf")
            return f"{subject},{'NY'[age <= 65]}"

        lines = Path(getenv("CLINIC_SDTM"), "dm.csv").read_text().splitlines()[1:]
        body = [group(*line.split(",")) for line in lines]
        Path(getenv("CLINIC_OUT"), "adsl.csv").write_text("\\n".join(["USUBJID,AGEGR1", *body]))
    """,
}


@pytest.fixture
def clinic_on(case, probe_here, cli):
    """Runs a command on a case that has been run, and probed with one finding."""
    folder = case()
    for name, text in FILES.items():
        (folder / name).write_text(dedent(text), "utf-8")
    probe_here(folder)
    assert cli("run", folder).status == 0

    def command(name, *arguments):
        return cli(name, folder, *arguments)

    command.folder = folder
    return command


def status(clinic_on):
    return json.loads((clinic_on.folder / "out/result.json").read_text("utf-8"))


def replace_in(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def test_they_fail_nothing_and_a_signoff_names_them(clinic_on):
    result = status(clinic_on)
    assert (result["verdict"], result["findings"]) == ("pass", [])
    assert [finding["id"] for finding in result["probe_findings"]] == [FINDING]
    assert "If AGE is 65" in (clinic_on.folder / "out/report.html").read_text("utf-8")
    (tracker,) = (clinic_on.folder / "out").glob("*.xlsx")
    assert openpyxl.load_workbook(tracker)["Findings"]["A2"].value == FINDING
    assert clinic_on("assign", FINDING, "--to", "qc", "--by", "lead").status == 0
    assert status(clinic_on)["assignments"][FINDING]["to"] == "qc"
    assert f"still open: {FINDING}" in clinic_on("signoff", "ADSL", "--by", "lead").out

    reason = ("--reason", "The plan says 65 or under.", "--by", "programmer")
    assert clinic_on("accept", FINDING, "--as", "spec-wrong", *reason).status == 0
    assert clinic_on("approve", FINDING, "--by", "lead").status == 0
    result = status(clinic_on)
    assert result["probe_findings"][0]["status"] == "approved"
    assert result["signoffs"][0]["lapsed"] is None
    assert "65 or under" in clinic_on("queries").out


def test_they_lapse_when_a_program_changes(clinic_on):
    replace_in(clinic_on.folder / "qc/adsl.py", "age <= 65", "age < 65")
    result = clinic_on("run", "--json").json
    assert result["probe_findings"] == []
    assert result["probes"]["ADSL"]["lapsed"] == "qc/adsl.py has changed"
    assert "not probed" in clinic_on("signoff", "ADSL", "--by", "lead").out


def test_a_later_cut_meets_a_foretold_difference_and_no_acceptance_covers_it(clinic_on):
    assert clinic_on("accept", FINDING, "--reason", "Nobody is 65.", "--by", "one").status == 0
    assert clinic_on("approve", FINDING, "--by", "another").status == 0
    replace_in(clinic_on.folder / "sdtm/dm.csv", ",50", ",65")
    result = clinic_on("run", "--json").json
    real = next(finding for finding in result["findings"] if finding["id"] == "ADSL.AGEGR1")
    assert (result["verdict"], real["status"], real["foretold_by"]) == ("fail", "open", FINDING)
    assert "`clinic probe` predicted a difference here, if AGE is 65" in real["summary"]


def test_an_answer_leaves_the_rule_in_force_and_shows_beside_it(clinic_on, probe_here):
    assert status(clinic_on)["probe_findings"][0]["at_fault"] == "compare"
    reason = ("--reason", "The SAP differs.", "--by", "lead")
    assert clinic_on("accept", FINDING, "--as", "spec-wrong", *reason).status == 0
    query = next(it["id"] for it in status(clinic_on)["queries"] if it["variable"] == "AGEGR1")
    assert clinic_on("answer", query, "--text", "65 is 'Y' too.", "--by", "author").status == 0
    (finding,) = probe_here(clinic_on.folder).findings
    assert finding.at_fault == "compare" and "65 is 'Y' too." in finding.evidence.spec
