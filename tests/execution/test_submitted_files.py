"""The file in the study's ADaM folder, which the base side would submit."""

from dataclasses import replace

import polars as pl
import pytest
from msgspec import structs

import clinic
from clinic.datasets.frames import as_dataset
from clinic.review.standing import last_standing
from clinic.study.submitted_files import _dataset_difference, _table_difference

RIGHT, WRONG = "USUBJID\nA\nB\n", "USUBJID\nA\nC\n"
QC = """
    with open("sdtm/dm.csv") as source, open("checked/adsl.csv", "w") as target:
        target.writelines(source)
"""


@pytest.fixture
def run(study, cli):
    study.write("production/adsl.py", "import shutil; shutil.copy('sdtm/dm.csv', 'adam/adsl.csv')")
    study.write("qc/adsl.py", QC)
    study.write("adam/adsl.csv", WRONG)
    study.write("checked/adsl.csv", WRONG)  # QC's own file is not submitted
    sides = [{"programs": name, "start_in": "."} for name in ("production", "qc")]
    study.configure(*sides, adam=["checked", "adam"], datasets=["ADSL"])
    return lambda: cli("run", study.folder, "--json").json


def test_an_old_file_is_a_finding_until_it_is_replaced(study, run, cli, confined):
    result = run()
    (finding,) = result["findings"]
    assert result["verdict"] == "fail" and result["independence"]["level"] == "enforced"
    assert (finding["id"], finding["side"]) == ("ADSL.stale", "production")
    assert finding["summary"] == (
        "adam/adsl.csv is not what the program of production writes now: only one of the files "
        "has 2 rows. clinic compared .clinic/sides/production/adsl/adsl.csv. Run the program "
        "again yourself, or copy that file to adam/adsl.csv."
    )
    assert (study.folder / "adam/adsl.csv").read_text() == WRONG
    assert cli("signoff", study.folder, "ADSL", "--by", "lead").status != 0

    study.write("adam/adsl.csv", "USUBJID\nB\nA\n")
    assert run()["verdict"] == "pass"
    assert cli("signoff", study.folder, "ADSL", "--by", "lead").status == 0
    study.write("checked/adsl.csv", RIGHT)
    assert cli("verify", study.folder).status == 0

    study.write("adam/adsl.csv", WRONG)
    assert "adam/adsl.csv has changed" in cli("verify", study.folder).out
    standing = last_result(study)
    assert standing.out_of_date == ["adam/adsl.csv"]
    assert standing.signoffs[0].lapsed == "adam/adsl.csv changed"
    assert run()["verdict"] == "fail"


def last_result(study):
    return last_standing(study.case).run.result


def test_no_file_is_no_finding_and_a_new_file_needs_a_new_run(study, run):
    (study.folder / "adam/adsl.csv").unlink()
    assert run()["verdict"] == "pass"
    (study.folder / "adam/adsl.csv").write_bytes(b"\0\1\2")
    assert last_result(study).out_of_date == ["adam/adsl.csv"]
    assert [finding["id"] for finding in run()["findings"]] == ["ADSL.stale"]


@pytest.mark.parametrize("changed", ["adam/adsl.csv", "sdtm/dm.csv"])
def test_a_decision_holds_only_for_the_two_files_that_were_shown(study, run, cli, changed):
    run()
    cli("accept", study.folder, "ADSL.stale", "--by", "ann", "--reason", "It is an earlier cut.")
    cli("approve", study.folder, "ADSL.stale", "--by", "lead")
    assert run()["findings"][0]["status"] == "approved"
    study.write(changed, "USUBJID\nA\nD\n")  # the summary stays the same
    assert run()["findings"][0]["status"] == "open"


def test_values_and_attributes_count_but_not_a_dropped_variable(tmp_path):
    frame = pl.DataFrame({"USUBJID": ["A", "B"], "AGE": [64.0, 65.0], "RUN": [1.0, 1.0]})

    def stored(dataset, folder):
        clinic.write(dataset, tmp_path / folder / "adsl.xpt")
        return clinic.read(tmp_path / folder / "adsl.xpt")

    def difference(old):
        new = stored(frame, "new")
        return _dataset_difference("ADSL", stored(old, "old"), new, ["USUBJID"], {"RUN"})

    assert difference(frame.with_columns(RUN=2.0)) == ""
    assert difference(frame.with_columns(AGE=65.0)) == "it differs in 1 value of AGE"
    assert difference(frame.drop("USUBJID")) == "only one of the files has USUBJID"
    assert "order" in difference(frame.select("AGE", "USUBJID"))
    dataset = as_dataset(frame)
    assert "label" in difference(replace(dataset, label="Subjects"))
    dataset.variables[1] = structs.replace(dataset.variables[1], label="Age")
    assert difference(dataset) == "the attributes of AGE differ"


def test_a_table_is_held_to_its_output_too(study):
    table = "Table 1\n----------------\nAge     Placebo\n----------------\nMean       {}\n"
    old, new = (study.write(f"{mean}/t_age.txt", table.format(mean)) for mean in (64.5, 64.6))
    assert _table_difference("T_AGE", old, new, None) == "the table differs"
    assert _table_difference("T_AGE", new, new, None) == ""
