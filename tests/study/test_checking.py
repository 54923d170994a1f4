"""`clinic check`: one side alone."""

import json
import re

import polars as pl
import pytest

from clinic.study import checking

SPEC = """
datasets:
  ADSL:
    keys: [USUBJID]
    variables:
      - {name: USUBJID, type: text, source: DM.USUBJID}
      - {name: AGE, type: integer, source: DM.AGE}
      - {name: RISK, type: integer, method: As the committee thinks best.}
  ADVS:
    keys: [USUBJID, PARAMCD]
    variables:
      - {name: USUBJID, type: text}
      - {name: PARAMCD, type: text}
      - {name: PARAM, type: text}
      - {name: AGE, type: integer, source: ADSL.AGE}
      - {name: AVAL, type: float}
      - {name: BASE, type: float}
      - {name: CHG, type: float}
"""
SUBJECTS = {"USUBJID": ["A", "B", "C"], "AGE": [50, 60, 70]}
ADSL = pl.DataFrame(SUBJECTS | {"RISK": [5, 6, 7]})
ADVS = pl.DataFrame(
    SUBJECTS | {"PARAMCD": "W", "PARAM": "Weight", "AVAL": 3.0, "BASE": 1.0, "CHG": 2.0}
)
WRONG = pl.Series([50, 60, 71])


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("adam", "sdtm"):
        (tmp_path / folder).mkdir()
    (tmp_path / "spec.yaml").write_text(SPEC)
    pl.DataFrame(SUBJECTS).write_parquet("sdtm/dm.parquet")
    ADSL.write_parquet("adam/adsl.parquet")
    ADVS.write_parquet("adam/advs.parquet")


@pytest.fixture
def check(cli):
    return lambda *more, path="adam": cli("check", path, "--spec", "spec.yaml", *more)


def found(outcome):
    return [finding["id"] for finding in outcome.json["findings"]]


def test_a_right_side_passes_and_says_what_was_not_checked(check, tmp_path):
    outcome = check("--sdtm", "sdtm", "--out", "out")
    assert outcome.status == 0
    assert "2 of 3 variables checked" in outcome.out
    assert "RISK" in outcome.out
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert all(checked["file"]["sha256"] for checked in result["checked"])
    assert [file["path"] for file in result["inputs"]] == ["spec.yaml", "sdtm/dm.parquet"]


@pytest.mark.parametrize(
    ("path", "name"), [("adam", "adam/"), ("adam/adsl.parquet", "adsl.parquet")]
)
def test_the_side_is_called_by_its_file_or_folder(check, tmp_path, path, name):
    ADSL.with_columns(AGE=WRONG).write_parquet("adam/adsl.parquet")
    outcome = check("--sdtm", "sdtm", "--out", "out", path=path)
    assert f"AGE of {name} differs" in " ".join(outcome.out.split())
    for text in (outcome.out, (tmp_path / "out/report.html").read_text()):
        assert not re.search(r"(of |in |>)(base|compare)\b", text)


def test_a_wrong_copy_is_found_only_with_its_source(check):
    ADSL.with_columns(AGE=WRONG).write_parquet("adam/adsl.parquet")
    outcome = check("--sdtm", "sdtm", "--json", path="adam/adsl.parquet")
    assert (outcome.status, found(outcome)) == (1, ["ADSL.AGE"])
    assert "Give --sdtm" in check(path="adam/adsl.parquet").out


@pytest.mark.parametrize(
    ("path", "option"),
    [("adam/advs.parquet", ("--adsl", "adam/adsl.parquet")), ("adam", ("--dataset", "ADVS"))],
)
def test_a_dataset_is_held_to_an_adsl_that_is_not_checked(check, path, option):
    ADSL.with_columns(AGE=WRONG).write_parquet("adam/adsl.parquet")
    assert found(check("--sdtm", "sdtm", "--json", *option, path=path)) == ["ADVS.AGE"]


def test_adam_applies_with_no_spec(cli):
    assert cli("check", "adam").status == 0
    ADVS.with_columns(CHG=pl.Series([2.0, 2.0, 9.0])).write_csv("v_advs.csv")
    assert found(cli("check", "v_advs.csv", "--json")) == ["ADVS.CHG"]


def test_written_rules_are_applied(check, tmp_path):
    (tmp_path / "rules.yaml").write_text("ADSL:\n  RISK: least(AGE / 10, 6)\n")
    assert found(check("--rules", "rules.yaml", "--json")) == ["ADSL.RISK"]


@pytest.mark.parametrize(("author", "status"), [("some-model (model)", 0), ("The programmer", 1)])
def test_only_a_drafted_rule_leaves_rounding_open(check, tmp_path, author, status):
    rules = f"ADSL:\n  RISK: {{rule: AGE / 10 + 0.2, author: {author}}}\n"
    (tmp_path / "rules.yaml").write_text(rules)
    assert check("--rules", "rules.yaml").status == status


def test_no_file_is_skipped_in_silence(check, tmp_path):
    (tmp_path / "adam/old").mkdir()
    ADSL.write_parquet("adam/old/adsl.parquet")
    ADSL.write_parquet("adam/adxx.parquet")
    (tmp_path / "adam/adsl.sas").write_text("run;")
    (tmp_path / "adam/adlb.bin").write_text("?")
    outcome = check("--json")
    assert sorted(found(outcome)) == ["ADLB.file", "OLD/ADSL.file"]
    listed = [file["path"] for file in outcome.json["not_compared"]]
    assert listed == ["adam/adlb.bin", "adam/adsl.sas", "adam/old/adsl.parquet"]
    assert (
        "These are not in the spec, so they were checked against ADaM only: ADXX."
        in outcome.json["excluded"]
    )
    assert check("--ignore", "old", "--ignore", "*.bin").status == 0


def test_a_damaged_file_gives_status_2(check, tmp_path):
    (tmp_path / "adam/advs.parquet").write_text("damaged")
    outcome = check()
    assert outcome.status == 2
    assert "advs.parquet" in outcome.err


def test_a_side_that_nothing_could_be_held_to_does_not_pass(cli):
    pl.DataFrame({"X": [1, 2]}).write_parquet("numbers.parquet")
    outcome = cli("check", "numbers.parquet")
    assert outcome.status == 2
    assert "Give --spec" in outcome.err


def test_a_source_that_changes_meanwhile_gives_no_verdict(check, monkeypatch):
    assess = checking.assess

    def assess_then_edit(*arguments):
        assessment = assess(*arguments)
        ADSL.write_parquet("sdtm/ae.parquet")
        return assessment

    monkeypatch.setattr(checking, "assess", assess_then_edit)
    assert "changed during the run" in check("--sdtm", "sdtm").err


def test_the_qc_sides_file_in_the_same_folder_is_listed_and_not_checked(check):
    ADSL.with_columns(AGE=WRONG).write_parquet("adam/qc_adsl.parquet")
    outcome = check("--sdtm", "sdtm", "--json")
    assert outcome.status == 0
    assert [file["path"] for file in outcome.json["not_compared"]] == ["adam/qc_adsl.parquet"]
    ADSL.write_csv("adam/adsl.csv")
    outcome = check()
    assert outcome.status == 2 and " ".join(outcome.out.split()).count("could each be") == 1


def test_a_broken_rule_is_shown_with_its_values(check, tmp_path):
    method = "Set to 5 if AGE is not missing"
    (tmp_path / "spec.yaml").write_text(
        SPEC.replace("As the committee thinks best.", f"{method}; otherwise 0")
    )
    said = " ".join(check().out.split())
    assert f"The spec says: {method}" in said and "it is 6 where the rule gives 5" in said


def test_a_variable_whose_source_is_empty_says_so(check, tmp_path):
    (tmp_path / "spec.yaml").write_text(
        SPEC.replace("method: As the committee thinks best.", "origin: Assigned")
    )
    pl.DataFrame(SUBJECTS).with_columns(RISK=pl.lit(None, pl.Float64)).write_parquet(
        "sdtm/dm.parquet"
    )
    assert "because DM.RISK is empty: RISK" in check("--sdtm", "sdtm").out
