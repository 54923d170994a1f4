import polars as pl
import pytest

EVENTS = [
    ["SKIN", "20", "10", "30"],
    ["  Rash", "12", "6", "18"],
    ["  Itch", "9", "5", "14"],
    ["EYE", "4", "3", "7"],
    ["  Dry eye", "4", "3", "7"],
]
ESTIMATES = [
    ["Hazard ratio (95% CI)", "0.8 (0.6, 1.1)", "0.7 (0.5, 0.9)", ""],
    ["Difference (SE)", "-0.5 (0.82)", "-1.0 (0.84)", ""],
    ["95% CI", "(-2.1;1.1)", "(-2.7;0.7)", ""],
    ["Responders", "20 (25.0%)", "10 (25.0%)", ""],
    ["95% CI", "(16.0, 35.9)", "(12.7, 41.2)", ""],
]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], []),
        ([("62.5", "62.7")], ["PERCENTAGES"]),
        ([("71 (59.2%)", "72 (60.0%)")], ["TOTALS"]),
        ([("10 (12.5%)", "11 (13.8%)"), ("18 (15.0%)", "19 (15.8%)")], ["CATEGORIES"]),
        ([("10 (12.5%)", "9 (11.3%)"), ("18 (15.0%)", "17 (14.2%)")], []),  # one has no race
        ([("10 (12.5%)", "(12.5%)")], ["COUNTS"]),
        ([("76.0", "96.0")], ["STATISTICS"]),
        ([("75.2", "7.52")], ["STATISTICS"]),
        ([("56 - 88", "88 - 56")], ["STATISTICS"]),
        ([("N=120", "N=121")], ["TOTALS"]),
    ],
)
def test_the_arithmetic_of_one_table(printer, findings, edits, expected):
    assert [it[0] for it in findings("check", printer("t.rtf", *edits))] == expected


@pytest.mark.parametrize(
    ("body", "edits", "expected"),
    [
        (EVENTS, [], []),
        (EVENTS, [('"9", "5", "14"', '"9", "11", "20"')], ["TERMS"]),
        (ESTIMATES, [], []),
        (ESTIMATES, [("0.8 (", "1.8 (")], ["INTERVALS"]),
        (ESTIMATES, [("-2.7;0.7", "-0.7;2.7")], ["INTERVALS"]),
    ],
)
def test_terms_and_intervals(printer, findings, body, edits, expected):
    assert [it[0] for it in findings("check", printer("t.rtf", *edits, body=body))] == expected


def test_counts_beside_columns_of_events_and_above_n(printer, findings):
    header = ["", "A (N=80) n (%)", "A Events", "B (N=40) n (%)", "B Events"]
    body = [["Any", "80 (100%)", "99", "40 (100%)", "50"], ["Rash", "8 (10%)", "9", "2 (5%)", "2"]]
    for edit in [("2 (5%)", "3 (5%)"), ("40 (100%)", "41 (100%)")]:
        table = printer("t.rtf", edit, header=header, body=body)
        assert findings("check", table) == [("PERCENTAGES", "check", 1)]


def test_a_denominator_that_the_table_does_not_print_is_no_fault(printer, findings):
    own = [["Prostatitis", "3 (10.0%)", "2 (10.5%)", "5 (10.2%)"]]
    assert findings("check", printer("t.rtf", body=printer.body + own)) == []


def test_one_populations_n_across_a_studys_tables(printer, cli, tmp_path):
    printer("t1.rtf", body=EVENTS), printer("t2.lst", body=EVENTS)
    printer("t3.rtf", ("N=40", "N=41"), ("N=120", "N=121"), body=EVENTS)
    printer("t4.rtf", ("N=80", "N=50"), ("N=40", "N=21"), ("N=120", "N=71"), body=EVENTS)
    printer("t5.rtf", ("N=40", "N=42"), ("N=120", "N=122"), ("Safety", "ITT"), body=EVENTS)
    (tmp_path / "readme.txt").write_text("Nothing to check.", encoding="utf-8")
    result = cli("check", tmp_path, "--json").json
    assert [(it["id"], it["count"]) for it in result["findings"]] == [("T3.N", 2)]
    assert "contains no table" in result["not_compared"][0]["reason"]


@pytest.mark.parametrize(("untreated", "expected"), [(0, []), (1, [("N", "check", 1)])])
def test_n_against_adsl(printer, findings, tmp_path, untreated, expected):
    adsl = {
        "TRT01A": ["Placebo"] * 80 + ["Active"] * 40,
        "SAFFL": ["N"] * untreated + ["Y"] * (120 - untreated),
    }
    pl.DataFrame(adsl).write_parquet(tmp_path / "adsl.parquet")
    assert findings("check", printer("t.rtf"), "--adsl", tmp_path / "adsl.parquet") == expected


@pytest.mark.parametrize(
    ("arms", "edits", "wrong", "why_not_checked"),
    [
        ({"Placebo": 82, "Active": 37}, [], 2, None),
        ({"Placebo": 90, "Active": 45}, [], 2, None),
        ({"Placebo": 90, "Active": 45}, [("Demographics", "Sex: Female")], 0, "a subgroup"),
        ({"Placebo": 90, "Other drug": 45}, [], 0, "not the names of its arms"),
        ({"Placebo": 80, "Other drug": 45}, [], 0, "not the names of its arms"),
        ({"Placebo": 90, "Active": 45}, [("Safety", "ITT")], 0, "lacks ITTFL"),
        ({"Placebo": 90, "Active": 45}, [("Safety", "PK")], 0, "which subjects are counted"),
    ],
)
def test_a_table_of_another_cut_is_reported_or_said_to_be_unchecked(
    printer, cli, tmp_path, arms, edits, wrong, why_not_checked
):
    treatments = [arm for arm, count in arms.items() for _ in range(count)]
    pl.DataFrame({"TRT01A": treatments, "SAFFL": "Y"}).write_parquet(tmp_path / "adsl.parquet")
    table = printer("t.rtf", *edits)
    result = cli("check", table, "--adsl", tmp_path / "adsl.parquet", "--json").json
    assert sum(it["count"] for it in result["findings"] if it["id"] == "T.N") == wrong
    limits = [line for line in result["excluded"] if "against ADSL" in line]
    assert [why_not_checked in line for line in limits] == ([True] if why_not_checked else [])
