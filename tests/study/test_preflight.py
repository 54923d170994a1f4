"""What would stop a run is found before any program starts, and its advice works."""

import openpyxl
import pytest
import yaml

SPEC = "datasets: {ADSL: {keys: [USUBJID], variables: [{name: USUBJID}, {name: AGE}]}}"
PROGRAM = """
import os, shutil
shutil.copy(os.environ["CLINIC_SDTM"] + "/dm.csv", os.environ["CLINIC_OUT"] + "/adsl.csv")
"""
DATA = "USUBJID,AGE\nA,60\nB,70\n"


def lay_out(folder, files=(), qc=None, **settings):
    """Production's program is sound, and would leave its output in the case's state."""
    sides = {"production": {"programs": "production"}, "qc": qc or {"delivered": "qc"}}
    case = {"spec": "spec.yaml", "sdtm": "sdtm", "implementers": sides} | settings
    sound = {
        "case.yaml": yaml.safe_dump(case, sort_keys=False),
        "spec.yaml": SPEC,
        "sdtm/dm.csv": DATA,
        "qc/adsl.csv": DATA,
        "production/adsl.py": PROGRAM,
    }
    for name, text in (sound | dict(files)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


PROGRAMS = {"programs": "qc"}
PROBLEMS = {
    "no program of its own for ADSL": {"qc": PROGRAMS},
    "could each be the program": {"qc": PROGRAMS, "files": {"qc/adsl.py": "", "qc/adsl.R": ""}},
    "ae.xpt": {"files": {"sdtm/ae.xpt": "damaged"}},
    "could each be ADSL": {"files": {"qc/adsl.xpt": "damaged"}},
    "ADSL.parquet": {"files": {"d/ADSL.parquet": "damaged"}, "qc": {"delivered": "d"}},
    "no keys": {"files": {"spec.yaml": SPEC.replace("keys: [USUBJID], ", "")}},
    "Did you mean ADSL.AGE": {"primary": ["ADSL.AEG"]},
    "rules.yaml": {"files": {"rules.yaml": "ADSL: ["}},
    "not on the PATH": {"qc": {"command": "no-such-sas adsl.sas"}},
    "`interpreter`": {"qc": PROGRAMS | {"interpreter": "v/python"}, "files": {"qc/adsl.py": ""}},
    "NEVER_SET": {"qc": PROGRAMS | {"environment": ["NEVER_SET"]}, "files": {"qc/adsl.py": ""}},
}


@pytest.mark.parametrize("cause", PROBLEMS)
def test_no_program_starts(cli, tmp_path, cause):
    lay_out(tmp_path, **PROBLEMS[cause])
    outcome = cli("run", tmp_path)
    assert outcome.status == 2 and cause in outcome.err
    assert not (tmp_path / ".clinic" / "sides").exists()


def test_all_problems_are_told_at_once(cli, tmp_path):
    lay_out(tmp_path, {"sdtm/ae.xpt": "damaged"}, PROGRAMS, primary=["ADSL.AEG"])
    said = cli("run", tmp_path).err
    assert "ae.xpt" in said and "no program" in said and "ADSL.AEG" in said


def test_a_validators_report_among_the_data_stops_nothing(cli, tmp_path):
    lay_out(tmp_path)
    workbook = openpyxl.Workbook()
    workbook.active.append(["Pinnacle 21 Validator Report"])
    for folder in ("sdtm", "qc"):
        workbook.save(tmp_path / folder / "pinnacle21-report.xlsx")
    outcome = cli("run", tmp_path, "--json")
    assert outcome.status == 0
    listed = {"path": "qc/pinnacle21-report.xlsx", "reason": "a validator's report"}
    assert outcome.json["not_compared"] == [listed]
    assert cli("lint", tmp_path / "spec.yaml", "--sdtm", tmp_path / "sdtm").status != 2
    assert cli("compare", tmp_path / "qc", tmp_path / ".clinic/sides/production/adsl").status != 2


def test_what_the_spec_left_unread_shows_before_the_programs_start(cli, tmp_path):
    lay_out(tmp_path, qc=PROGRAMS, spec="spec.xlsx")
    workbook = openpyxl.Workbook()
    workbook.active.append(["Dataset", "Variable", "Type", "What Ann told us"])
    workbook.active.append(["ADSL", "AGE", "integer", "Set to DM.AGE if it is not missing"])
    workbook.save(tmp_path / "spec.xlsx")
    said = cli("run", tmp_path).err
    assert "Parts of the spec were not read" in said and "No program was started" in said


@pytest.mark.parametrize("production", [{"programs": "production"}, {"delivered": "made"}])
def test_the_advice_on_keys_works(cli, tmp_path, production):
    files = {"spec.yaml": SPEC.replace("keys: [USUBJID], ", ""), "made/adsl.csv": DATA}
    lay_out(tmp_path, files, implementers={"production": production, "qc": {"delivered": "qc"}})
    advice = cli("run", tmp_path).err.split("`")[1]
    with (tmp_path / "case.yaml").open("a", encoding="utf-8") as case:
        case.write(advice)
    assert cli("run", tmp_path).status == 0


def test_a_deciding_command_advises_no_list_that_it_refuses(cli, tmp_path):
    lay_out(tmp_path, {"qc/adsl.csv": "USUBJID,AGE\nA,61\n"})
    ids = [finding["id"] for finding in cli("run", tmp_path, "--json").json["findings"]]
    options = ["--by", "QC", "--reason", "Known.", "--as", "qc-wrong"]
    assert "commas" not in cli("accept", tmp_path, ids[0], *options, ids[1]).err
    assert cli("accept", tmp_path, *ids[:2], *options).status == 0
