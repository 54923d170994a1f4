from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinic
from clinic.checks.all_checks import check_study
from clinic.datasets import as_dataset
from clinic.qc.assumptions import shared_assumptions
from clinic.qc.context import Context, Work
from clinic.qc.findings import LogEntry
from clinic.study.assessment import assess

ADSL = {"USUBJID": ["a", "b"], "AGE": [64, 65], "AGEGR1": ["<65", ">=65"]}
WRONG = ADSL | {"AGEGR1": ["<65", "<65"]}


def against(context, columns, **options):
    """The context with another dataset on the compare side."""
    context.compare = Work("qc", {"ADSL": as_dataset(pl.DataFrame(columns), "ADSL")})
    base, compare = context.base.datasets["ADSL"], context.compare.datasets["ADSL"]
    context.comparisons["ADSL"] = clinic.compare_frames(base, compare, keys=["USUBJID"], **options)
    return context


def test_a_small_correct_dataset_passes(broken):
    assert broken(ADSL, "ADSL", AGEGR1="Group AGE as <65 and >=65", sources={"DM": ADSL}) == {}


def test_a_shared_fault_is_one_finding(context):
    (shared,) = check_study(context(WRONG, "ADSL")).discrepancies
    finding = shared.finding
    assert (finding.check, finding.side, finding.at_fault) == ("group", "both", "both")
    assert finding.summary == (
        "AGEGR1 of both sides does not fit AGE in 1 row. "
        "Either both sides are wrong, or the rule is wrong."
    )
    assert finding.evidence.tables[0].rows == [["<65", "65", "1"]]
    assert shared.cells.to_dicts() == [
        {"base_row": 1, "base": "<65", "compare_row": 1, "compare": "<65"}
    ]


@pytest.mark.parametrize(("labels", "checks"), [(("Years", "Age"), 1), (("Age", "Years"), 0)])
def test_only_the_attributes_of_the_base_are_held_to_the_spec(context, labels, checks):
    made = against(context(ADSL, "ADSL", AGE={"label": "Age"}), ADSL)
    base, compare = made.base.datasets["ADSL"], made.compare.datasets["ADSL"]
    base.variable("AGE").label, compare.variable("AGE").label = labels
    assert [found.finding.side for found in check_study(made).discrepancies] == [
        "production"
    ] * checks


def test_a_fault_of_one_side_is_evidence_on_the_difference_that_it_makes(context):
    (difference,) = assess(against(context(ADSL, "ADSL"), WRONG)).findings
    assert (difference.kind, difference.at_fault) == ("values", "compare")
    assert difference.evidence.tables[-1].rows[0][:3] == ["qc", "group", "1"]


def test_a_tolerance_does_not_spare_the_second_side(context):
    found = check_study(
        against(context(ADSL, "ADSL"), ADSL | {"AGE": [65, 65]}, tolerance=1)
    ).discrepancies
    assert [one.finding.side for one in found] == ["qc"]


def test_a_variable_that_only_one_side_lacks_is_told_once(context):
    findings = assess(against(context(ADSL, "ADSL"), pl.DataFrame(ADSL).drop("AGEGR1"))).findings
    assert [finding.kind for finding in findings] == ["missing_variable"]


@pytest.mark.parametrize(
    "options", [{"where": "AGE < 65"}, {"drop": ["AGEGR1"]}, {"variables": ["AGE"]}]
)
def test_what_is_left_out_of_the_comparison_is_not_checked(context, options):
    assert check_study(against(context(WRONG, "ADSL"), WRONG, **options)).discrepancies == []


def test_a_table_is_held_to_its_spec_but_not_to_adam(broken):
    table = {"ADY": [0], "N": [3], "NN": [2], "BIGN": [4], "PCT": [2.0]}
    assert broken(table, about={"table": True}, PCT="100 * NN / BIGN") == {"PCT formula": [0]}


def test_shared_assumptions_are_those_of_both_logs_on_agreeing_values(context):
    both = against(context(ADSL, "ADSL"), WRONG)
    for work, assumed in ((both.base, ["at consent"]), (both.compare, ["at screening"])):
        entries = {"age": assumed, "AGEGR1": ["65 is old"], "USUBJID": ["None."]}
        work.logs["ADSL"] = [
            LogEntry(variable=name, rule="", assumptions=said) for name, said in entries.items()
        ]
    (shared,) = shared_assumptions(both)
    assert (shared.variable, shared.base, shared.compare) == (
        "AGE",
        ["at consent"],
        ["at screening"],
    )
    both.compare.logs.clear()
    assert shared_assumptions(both) == []


@pytest.fixture(scope="module")
def spec(repository):
    return clinic.read_spec(repository / "specs/synthetic.yaml")


@pytest.mark.slow
@settings(max_examples=4)
@given(st.integers(0, 2), st.randoms(use_true_random=True))
def test_columns_of_any_type_give_findings_and_never_an_exception(spec, rows, random):
    usual = {"text": "Y", "date": date(2024, 1, 1)}
    samples = [None, "2024-01", 1.5, 0, date(2024, 1, 1), 1e300]

    def column(type):
        return [random.choice(samples) if random.random() < 0.3 else usual.get(type, 1.0)] * rows

    frames = {
        name: pl.DataFrame(
            {one.name: column(one.type) for one in stated.variables if random.random() < 0.9}
        )
        for name, stated in spec.datasets.items()
    }
    work = Work("production", {name: as_dataset(frame, name) for name, frame in frames.items()})
    found = check_study(Context(work, Work("qc"), spec=spec)).discrepancies
    assert found
    assert all(one.finding.count == one.cells.height > 0 for one in found)
