"""A real study, from its first run to its sign-off and its ADRG.

Production is the R Consortium's, and QC is the CDISC pilot's older data. Each finding is closed
only with words that its evidence bears out, and one that fits none of them fails the test.
"""

import re
import shutil
from collections import defaultdict

import docx
import pytest

from clinic.records.case import load_case
from clinic.review.standing import last_standing
from clinic.setup.pilot_data import unpack

OLD_FILES = "Its files are published data, which cannot be made again."
DECISIONS = {
    "qc-wrong": (
        "accept",
        "--as",
        "qc-wrong",
        "--reason",
        f"QC departs from the spec, or is older than its ADSL. {OLD_FILES}",
    ),
    "spec-wrong": (
        *("accept", "--as", "spec-wrong"),
        *("--reason", "Both sides derive these alike, and the spec's text does not describe that."),
    ),
    "harmless": ("accept", "--reason", "Only labels and display formats differ, and no value."),
    "locf": (
        *("explain", "--chosen", "base"),
        *("--reason", "The spec does not say how LOCF treats a window with two records."),
        *("--base-reading", "An imputed record has the date of the value that it carries forward."),
        *(
            "--compare-reading",
            "A record that is not analysed may be imputed too, and pass its date on.",
        ),
    ),
}


@pytest.fixture
def pilot3(corpus, tmp_path, cli):
    for pair in (corpus / "pairs/adsl_cdisc_vs_pilot3", *corpus.glob("pairs/*_vs_pilot5")):
        for side, stem in (("production", "compare"), ("qc", "base")):
            (file,) = pair.glob(f"{stem}.*")
            (tmp_path / side).mkdir(exist_ok=True)
            shutil.copyfile(file, tmp_path / side / f"{pair.name.partition('_')[0]}{file.suffix}")
    unpack("sdtm", tmp_path / "sdtm")
    for file in corpus.glob("sdtm/*.xpt"):
        (tmp_path / "sdtm" / f"{file.stem}.parquet").unlink()
        shutil.copyfile(file, tmp_path / "sdtm" / file.name)
    inputs = "--spec", corpus / "specs/p21_new_pilot3.xlsx", "--sdtm", tmp_path / "sdtm"
    sides = "--base", tmp_path / "production", "--compare", tmp_path / "qc"
    assert cli("init", tmp_path, *inputs, *sides).status == 0
    return tmp_path


def true_of(finding, findings, in_spec):
    """The key of `DECISIONS` that the finding's evidence bears out."""
    if finding.grade == "minor" and finding.kind == "attribute":
        return "harmless"
    if finding.at_fault == "compare" or (finding.check and finding.side == "qc"):
        return "qc-wrong"
    if finding.kind == "missing_variable":
        is_in_spec = (finding.dataset, finding.variable) in in_spec
        assert is_in_spec == (finding.side == "production"), finding.summary
        return "qc-wrong"
    if finding.check and finding.side == "both":
        return "spec-wrong"
    if finding.dataset == "ADADAS" and finding.kind in ("values", "unmatched_rows"):
        return "locf"
    assert finding.caused_by, f"Nothing true can be said of {finding.id}: {finding.summary}"
    return true_of(findings[finding.caused_by], findings, in_spec)


@pytest.mark.slow
def test_the_pilot3_study_is_closed_in_at_most_ten_commands(pilot3, cli):
    commands = []

    def command(name, *arguments, status=0):
        outcome = cli(name, pilot3, *arguments)
        assert outcome.status == status, outcome.err
        commands.append(name)
        return outcome.out

    command("run", status=1)
    advice = command("status").partition("Next:")[2].split()
    result = last_standing(load_case(pilot3)).run.result
    findings = {finding.id: finding for finding in result.findings}
    in_spec = {(variable.dataset, variable.variable) for variable in result.coverage}
    by_decision = defaultdict(list)
    for name in findings:
        if name in advice:
            by_decision[true_of(findings[name], findings, in_spec)].append(name)

    entries = []
    for decision, names in by_decision.items():
        name, *options = DECISIONS[decision]
        receipt = command(name, *names, *options, "--by", "programmer")
        entries += re.findall(r"Entry (\w+),", receipt)
    command("approve", *entries, "--by", "qc-lead")
    command("signoff", "*", "--by", "qc-lead", "--cut", "Final")
    assert "Warning" not in command("adrg", "-o", pilot3 / "adrg.docx")

    assert len(commands) <= 10
    result = last_standing(load_case(pilot3)).run.result
    assert result.verdict == "pass"
    assert [signoff.lapsed for signoff in result.signoffs] == [None] * 5
    guide = "\n".join(it.text for it in docx.Document(pilot3 / "adrg.docx").paragraphs)
    assert guide.count("Rule applied") == 1 and OLD_FILES not in guide
