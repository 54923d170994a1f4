from datetime import date, datetime

import polars as pl
import pytest

import clinic
from clinic.checks.all_checks import check_study


def test_variables_are_those_of_the_spec(context, broken):
    assert broken({"AGE": [1]}, SEX={"type": "text"}) == {"SEX variables": ["SEX"]}
    extra = context({"AGE": [1], "TEMP": [2]})
    extra.spec.datasets["ADXX"].variables.pop()
    assert (
        check_study(extra)
        .discrepancies[0]
        .finding.summary.startswith("TEMP of both sides is not in the spec")
    )


@pytest.mark.parametrize(
    ("type", "values", "wrong"),
    [
        ("integer", [63.0, None], None),
        ("float", [63], None),
        ("date", [23000.0], None),
        ("date", [datetime(2024, 1, 2)], None),
        ("integer", [date(2024, 1, 2)], None),
        ("text", pl.Series([None], dtype=pl.Float64), None),
        ("integer", [63.0, 63.5], [1]),
        ("date", [datetime(2024, 1, 2, 8)], [0]),
        ("date", ["2024-01-02"], ["type"]),
        ("text", [1], ["type"]),
    ],
)
def test_a_type_is_judged_by_the_values_and_not_by_how_they_are_stored(broken, type, values, wrong):
    assert broken({"VALUE": values}, VALUE={"type": type}).get("VALUE type") == wrong


def test_codelists_hold_for_text_and_numbers(broken):
    columns = {
        "SEX": ["F", "f", None],
        "VISITNUM": [1.2000000000000002, 2, 3],
        "TERM": ["a", "b", "c"],
    }
    lists = {"SEX": ["F", "M"], "VISITNUM": {"1.2": "Retest", "2": "Week 2"}}
    found = broken(columns, codelists=lists, **{name: {"codelist": name} for name in columns})
    assert found == {"SEX codelist": [1], "VISITNUM codelist": [2]}


def test_the_specs_keys_are_unique(broken):
    assert broken({"ID": [1, None, None]}, about={"keys": ["ID"]}) == {"rows keys": [1, 2]}
    assert broken({"ID": [1, 1]}, about={"keys": ["ID", "ELSEWHERE"]}) == {}


def test_attributes_count_where_the_file_carries_them(broken, tmp_path):
    frame = pl.DataFrame({"SEX": ["F"], "RACE": ["WHITE"], "ARM": ["A"]})
    stated = {
        "SEX": {"label": "Sex"},
        "RACE": {"type": "text", "length": 3},
        "ARM": {"type": "text", "length": 9},
    }
    assert broken(frame, **stated) == {"RACE width": [0]}
    dataset = clinic.datasets.as_dataset(frame, "ADXX")
    dataset.variable("SEX").label, dataset.variable("ARM").length = "Gender", 200
    clinic.write(dataset, tmp_path / "adxx.xpt")
    assert set(broken(clinic.read(tmp_path / "adxx.xpt"), **stated)) == {
        "SEX label",
        "RACE width",
        "ARM length",
    }


@pytest.mark.parametrize(
    ("format", "length", "wrong"),
    [
        ("DATE.", 2, set()),
        ("DATE7.", 3, {"ADT format", "XFL length"}),
        ("YYMMDD.", 1, {"ADT format"}),
    ],
)
def test_what_haven_writes_unasked_is_no_fault(broken, format, length, wrong):
    dataset = clinic.datasets.as_dataset(
        pl.DataFrame({"ADT": date(2020, 1, 1), "XFL": ["Y", None]}), "ADXX"
    )
    dataset.variable("ADT").format, dataset.variable("XFL").length = format, length
    assert (
        set(broken(dataset, ADT={"format": "DATE9."}, XFL={"type": "text", "length": 1})) == wrong
    )
