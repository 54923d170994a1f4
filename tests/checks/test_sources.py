from datetime import date

import pytest

from clinic.spec.model import ValueRule

DM = {"USUBJID": ["a", "b", "c"], "AGE": [50, 60, 70], "ARM": ["Drug", "Placebo", "Screen Failure"]}
LB = {"USUBJID": ["a", "a", "b"], "LBSEQ": [1, 2, 1], "LBSTRESN": [5.0, 6.0, 7.0]}
VS = {
    "USUBJID": ["a", "a", "a"],
    "VSTESTCD": ["WEIGHT", "WEIGHT", "HEIGHT"],
    "VSSTRESN": [80.04, 81.0, 170.0],
    "VSDTC": ["2024-01-05", "2024-01-09T08:00", "2024-01"],
}


def test_a_copy_equals_its_source(broken):
    adsl = {"USUBJID": ["b", "a", "z"], "AGE": [60.0, 51.0, 1.0]}
    expected = {"AGE copy": [1], "USUBJID subject": [2]}
    assert broken(adsl, "ADSL", sources={"DM": DM}, AGE={"source": "DM.AGE"}) == expected
    assert broken(adsl, "ADSL", sources={"DM": DM}) == expected
    assert "AGE copy" not in broken(
        adsl, "ADSL", sources={"DM": DM}, AGE={"source": "DM.AGE", "method": "At dosing"}
    )


def test_a_source_whose_sequence_numbers_repeat_is_not_guessed_at(broken):
    adlb, lb = {"USUBJID": ["a"], "LBSEQ": [1], "LBSTRESN": [6.0]}, LB | {"LBSEQ": [1, 1, 1]}
    assert broken(adlb, sources={"LB": lb}) == {}
    assert broken(adlb | {"LBSTRESN": [7.0]}, sources={"LB": lb}) == {"LBSTRESN copy": [0]}


def test_a_record_is_found_by_its_sequence_number_unless_it_is_derived(broken):
    adlb = {
        "USUBJID": ["a"] * 4,
        "LBSEQ": [2, 1, 9, 1],
        "AVAL": [6, 6, 6, 6],
        "DTYPE": [None, None, None, "LOCF"],
    }
    expected = {"LBSEQ sequence": [2], "AVAL copy": [1]}
    assert broken(adlb, sources={"LB": LB}, AVAL={"source": "LB.LBSTRESN"}) == expected
    by_value = {"rules": [ValueRule(where="LBSEQ = 2", source="LB.LBSTRESN")]}
    assert broken(adlb, sources={"LB": LB}, AVAL=by_value) == {"LBSEQ sequence": [2]}


@pytest.mark.parametrize(
    ("method", "subjects", "wrong"),
    [
        (None, "ab", None),
        (None, "abc", None),
        (None, "a", None),
        ("One record for every subject in DM, screen failures included.", "ab", ["USUBJID=c"]),
        ("One row for each DM record, except where DM.ARM = 'Screen Failure'.", "abc", [2]),
        ("One row for each subject with DM.AGE >= 60", "c", ["USUBJID=b"]),
        ("One record for each subject in DM who gave a sample.", "a", None),
        ("All subjects in DM. Site 7 is excluded.", "a", None),
    ],
)
def test_a_dataset_has_the_records_that_its_method_asks_for(broken, method, subjects, wrong):
    found = broken(
        {"USUBJID": list(subjects)}, "ADSL", sources={"DM": DM}, about={"method": method}
    )
    assert found.get("rows records") == wrong


def test_an_event_has_the_date_of_the_record_that_it_cites(broken):
    start, event, other = date(2024, 1, 1), date(2024, 2, 1), date(2024, 3, 1)
    adae = {"USUBJID": ["a"], "AESEQ": [1], "ASTDT": [event]}
    same = {"USUBJID": "a", "STARTDT": start, "SRCDOM": "ADAE", "SRCVAR": "ASTDT"}
    adtte = {name: [value] * 3 for name, value in same.items()} | {
        "ADT": [event, other, event],
        "SRCSEQ": [1, 1, 2],
    }
    assert broken(adtte, sources={"ADAE": adae}) == {
        "ADT traceability": [1],
        "SRCSEQ sequence": [2],
    }


@pytest.mark.parametrize(
    ("method", "right", "wrong"),
    [
        ("VS.VSSTRESN where VS.VSTESTCD = 'WEIGHT', rounded to 1 decimal.", 80.0, 170.0),
        (
            "The last VS.VSSTRESN with VS.VSTESTCD = 'WEIGHT' and a date before dosing.",
            80.04,
            170.0,
        ),
        ("The sum of VS.VSSTRESN where VS.VSTESTCD = 'WEIGHT'", 161.04, 81.0),
        ("The earliest VS.VSDTC, ignoring partial dates.", date(2024, 1, 5), date(2024, 1, 9)),
        ("The latest of VS.VSDTC and DM.RFENDTC.", date(2024, 2, 1), date(2024, 1, 5)),
    ],
)
def test_a_value_is_looked_up_in_the_subjects_records(broken, method, right, wrong):
    for value, expected in ((right, {}), (wrong, {"RESULT lookup": [0]})):
        assert (
            broken({"USUBJID": ["a"], "RESULT": [value]}, "ADSL", sources={"VS": VS}, RESULT=method)
            == expected
        )


def test_a_renumbered_sequence_number_does_not_lead_to_the_source(broken):
    subjects = {"USUBJID": ["a", "a", "a"]}
    ae = subjects | {"AESEQ": [2, 1, 7], "AETERM": ["Cough", "Rash", "Fall"]}
    supp = {"USUBJID": ["a", "a"], "IDVARVAL": ["2", "1"], "QNAM": ["SOC"] * 2}
    sources = {"AE": ae, "SUPPAE": supp | {"QVAL": ["Lung", "Skin"]}}
    adae = ae | {"AESEQ": [1, 2, 3], "SOC": ["Lung", "Skin", None]}

    def found(columns, method):
        lookup = "SUPPAE.QVAL where QNAM='SOC'"
        return broken(columns, "ADAE", sources=sources, AESEQ=method, SOC=lookup)

    anew = "Assigned sequentially by subject after sorting by AETERM"
    assert found(adae, anew) == {}
    wrong = adae | {"AETERM": ["Cough", "Rush", "Fall"], "SOC": ["Eye", "Skin", None]}
    assert found(wrong, anew) == {"AETERM copy": [1], "SOC lookup": [0]}
    assert found(adae, "The sequential number AE.AESEQ")["AESEQ sequence"] == [2]


def test_a_study_day_is_held_to_a_formula_on_the_numeric_twin_of_a_date(broken):
    adae = {"USUBJID": ["a", "b"], "AESTDTC": ["2023-01-08", "2023-01-10"], "AESTDY": [8, 9]}
    method = "Derived as AESTDTC_num - '01JAN2023'd + 1"
    assert broken(adae, "ADAE", AESTDY=method) == {"AESTDY formula": [1]}
