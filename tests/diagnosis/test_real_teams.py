"""What four teams really did, each against the pilot's own ADaM, with the spec and the SDTM."""

import json
import shutil
from functools import cache

import pytest

from clinic.records.case import load_case
from clinic.setup.pilot_data import unpack
from clinic.study.run import run_case


@pytest.fixture(scope="module")
def run_team(corpus, tmp_path_factory):
    scratch, teams = tmp_path_factory.mktemp("teams"), corpus / "teams"
    unpack("sdtm", scratch / "sdtm")
    for file in (corpus / "sdtm").iterdir():
        (scratch / "sdtm" / f"{file.stem}.parquet").unlink(missing_ok=True)
        shutil.copyfile(file, scratch / "sdtm" / file.name)

    @cache
    def run(team):
        datasets = [file.stem.upper() for file in (teams / team).iterdir()]
        folders = {"reference": teams / "reference", "team": teams / team}
        case = {
            "spec": str(teams / "spec.xlsx"),
            "sdtm": str(scratch / "sdtm"),
            "datasets": datasets,
            "implementers": {side: {"delivered": str(path)} for side, path in folders.items()},
        }
        (scratch / team).mkdir()
        (scratch / team / "case.yaml").write_text(json.dumps(case), encoding="utf-8")
        return {it.id: it for it in run_case(load_case(scratch / team)).result.findings}

    return run


def roots_of(findings, *ids):
    return {findings[name].caused_by or name for name in ids}


def test_rows_that_match_but_for_their_date_are_compared(run_team):
    findings = run_team("team_d")
    values = findings["ADADAS.AVAL"]
    assert (values.count, values.caused_by, values.grade) == (28, None, "critical")
    assert "28 of the 222 rows that match except for ADT" in values.summary
    assert roots_of(findings, "ADADAS.AGE", "ADADAS.PARAM", "ADADAS.BASE") == {"ADADAS.rows"}


def test_pilot_3_has_one_root_for_dtype(cli, corpus):
    folder, spec = corpus / "pairs" / "adadas_tdf_vs_pilot5", corpus / "specs/p21_new_pilot3.xlsx"
    files = [*folder.glob("compare.*"), *folder.glob("base.*")]
    result = cli("compare", *files, "--spec", spec, "--dataset", "ADADAS", "--json").json
    (dtype,) = [finding for finding in result["findings"] if finding["variable"] == "DTYPE"]
    assert (dtype["count"], dtype["subjects"], dtype["caused_by"]) == (19, 19, None)
    (values,) = [finding for finding in result["findings"] if finding["variable"] == "AVAL"]
    assert (values["count"], values["caused_by"]) == (19, "ADADAS.DTYPE")


@pytest.mark.slow
def test_an_unrounded_mean_is_its_own_root_and_a_dose_is_split_by_its_branches(run_team):
    findings = run_team("team_c")
    assert (findings["ADSL.AVGDD"].count, findings["ADSL.AVGDD"].caused_by) == (67, None)
    doses = [finding for finding in findings.values() if finding.variable == "CUMDOSE"]
    assert sorted((dose.count, dose.caused_by) for dose in doses) == [(67, None), (72, None)]
    assert not any("TRT01PN" in dose.summary or "branch" in dose.summary for dose in doses)
    assert "Fixing CUMDOSE, on which it depends, would not" in findings["ADSL.AVGDD"].summary
    assert {
        "ADSL.AVGDD.from_CUMDOSE_part2",
        "ADSL.AVGDD.probably_from_CUMDOSE_part2",
        "ADAE.ADURU.probably_same_cause",
    } <= set(findings)


@pytest.mark.slow
def test_another_formula_is_no_rounding(run_team):
    duration = run_team("team_a")["ADSL.DURDIS"]
    assert (duration.count, duration.pattern, duration.grade) == (59, None, "major")
    assert duration.caused_by is None


def test_dates_as_text_are_one_root_that_hides_no_missing_date(run_team):
    findings = run_team("team_b")
    assert findings["ADSL.RFSTDTC"].pattern == "date_as_text"
    assert roots_of(findings, "ADSL.RFSTDTC", "ADSL.TRTEDT", "ADSL.VISIT1DT") == {"ADSL.TRTSDT"}
    missing = findings[findings["ADSL.TRTDURD"].caused_by]
    assert (missing.variable, missing.count) == ("TRTEDT", 6)


@pytest.mark.parametrize(
    "ids",
    [
        "ADTTE.ADT ADTTE.CNSR ADTTE.SRCSEQ",
        "ADAE.TRTAN ADLBHY.TRTPN ADLBHY.TRTAN ADTTE.TRTAN ADLBHY.stale ADAE.RACEN",
        "ADSL.WEIGHTBL ADSL.HEIGHTBL ADSL.AVGDD ADSL.BMIBL",
    ],
)
def test_a_missing_filter_an_old_adsl_and_rs_round_are_one_root_each(run_team, ids):
    assert roots_of(run_team("team_a"), *ids.split()) == {ids.split()[0]}


def test_staleness_is_critical_only_where_copies_disagree(run_team):
    stale = [finding for finding in run_team("team_a").values() if finding.kind == "stale"]
    assert {(it.side, it.grade) for it in stale} == {("team", "critical"), ("reference", "major")}
