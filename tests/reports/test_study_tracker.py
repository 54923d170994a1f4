from datetime import date

import openpyxl
import pytest

from clinic.errors import ClinicError
from clinic.reports.summary_tables import study_grid
from clinic.review.approvals import approve, signoff
from clinic.review.proposals import assign

ADSL = {"production": "Ann Lee", "qc": "Bo Chen", "due": "2020-02-01"}


def rows(result):
    grid = study_grid(result, in_full=False)
    return {row[0]: dict(zip(grid.columns, row, strict=True)) for row in grid.rows}


def test_status_the_workbook_and_the_page_show_who_and_when(study, cli):
    study.configure(tracker={"adsl": ADSL, "ADAE": {"qc": "Cy Diaz", "due": "2999-01-01"}})
    cli("run", study.folder)
    out = study.folder / "out"
    _, adsl, adae = openpyxl.load_workbook(out / "tracker.xlsx")["Datasets"].values
    who, when = ("Ann Lee", "Bo Chen", "to review"), "2020-02-01 (overdue)"
    assert adsl == ("ADSL", *who, "5 of 6 variables", 1, "not signed off", when)
    assert (adae[2], adae[3], adae[-1]) == ("Cy Diaz", "not compared", "2999-01-01")
    for shown in (cli("status", study.folder).out, (out / "report.html").read_text("utf-8")):
        assert all(text in shown for text in (*who, when, "Cy Diaz"))


def test_a_dataset_goes_through_its_states(study):
    study.configure(tracker={"ADSL": ADSL})
    states = [rows(study.result)["ADSL"]["State"], rows(study.run())["ADSL"]["State"]]
    for step in (
        lambda: assign(study.case, "ADSL.AGE", by="qc-lead", to="qc"),
        lambda: study.explain("ADSL.AGE"),
        lambda: approve(study.case, "ADSL.AGE", by="qc-lead"),
    ):
        step()
        states.append(rows(study.result)["ADSL"]["State"])
    assert states == ["out of date", "to review", "being fixed", "to approve", "passed"]
    assert rows(study.result)["ADSL"]["Due"] == "2020-02-01 (overdue)"
    signoff(study.case, "ADSL", by="qc-lead")
    assert rows(study.result)["ADSL"]["Due"] == "2020-02-01"


def test_moving_a_due_date_ends_no_signoff(study):
    study.configure(tracker={"ADSL": ADSL})
    study.run()
    study.settle("ADSL.AGE")
    signoff(study.case, "ADSL", by="qc-lead")
    study.configure(tracker={"ADSL": ADSL | {"due": "2030-01-01"}})
    assert study.result.signoffs[0].lapsed is None
    row = rows(study.run())["ADSL"]
    assert (row["Sign-off"], row["Due"]) == ("signed off", "2030-01-01")


@pytest.mark.parametrize(
    ("authors", "row", "level"),
    [
        ((None, None), {"production": "Ann Lee", "qc": "Lee, Ann"}, "broken"),
        ((None, None), {"production": "Ann Lee / Cy Diaz", "qc": ["Bo", "cy diaz"]}, "broken"),
        ((None, None), {"production": "Ann Lee, Cy Diaz", "qc": "Cy Diaz"}, "broken"),
        (("Ann Lee", "ann.lee"), {}, "broken"),
        ((None, "Ann Lee"), {"production": "Ann Lee"}, "broken"),
        ((None, None), {"production": "Lee, Ann", "qc": "Lee, Bo"}, "attested"),
        ((None, None), {"production": "TBD", "qc": "TBD"}, "attested"),
        ((None, None), {"production": "N/A", "qc": "N/A"}, "attested"),
        (("Ann Lee", "Bo Chen"), {"production": "Bo Chen", "qc": "Ann Lee"}, "attested"),
    ],
)
def test_one_person_on_both_sides_breaks_independence(study, authors, row, level):
    names = zip(("production", "qc"), authors, strict=True)
    sides = {side: {"delivered": side, "author": author} for side, author in names}
    study.configure(implementers=sides, tracker={"ADSL": row})
    result = study.run()
    assert (result.independence.level, result.exit_status) == (level, 3 if level == "broken" else 1)


def test_sides_go_by_their_own_names_too(study):
    sides = {"SAS": {"delivered": "production"}, "R": {"delivered": "qc"}}
    study.configure(implementers=sides, tracker={"ADSL": {"sas": "Ann Lee", "QC": "Bo Chen"}})
    duties = study.case.duties["ADSL"]
    assert (duties.base, duties.compare) == (["Ann Lee"], ["Bo Chen"])


@pytest.mark.parametrize(
    "typed",
    [
        *("2027-02-13", "2027/2/13", "20270213", "2027-02-13 00:00:00", "2027-02-13T17:00"),
        *("13FEB2027", "13feb27", "13-Feb-2027", "13th February 2027", "February 13, 2027"),
        *("13/02/2027", "2/13/2027", "13.02.2027"),
    ],
)
def test_a_due_date_is_read_as_people_type_it(study, typed):
    study.configure(tracker={"ADSL": {"due": typed}})
    assert study.case.duties["ADSL"].due == date(2027, 2, 13)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"due": "01/02/2027"}, "can be 2027-01-02 or 2027-02-01"),
        ({"due": "2027-02-30"}, "is not a date"),
        ({"due": "next week"}, "is not a date"),
        ({"prodution": "Ann Lee"}, "Did you mean production"),
        ({"qc": "Ann Lee", "compare": "Bo Chen"}, "repeats an earlier key"),
    ],
)
def test_a_mistake_in_the_tracker_names_its_place(study, row, message):
    study.configure(tracker={"ADSL": row})
    with pytest.raises(ClinicError, match=f"tracker > ADSL: .*{message}"):
        study.run()
