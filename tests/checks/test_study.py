"""rules.yaml, blame, queries and coverage, as a case shows them."""

import polars as pl
import pytest
import yaml

import clinic
from clinic.rules.rules_file import RuleEntry, method_hash, read_rules, write_rules

METHOD = "As the plan says."
DM = {"USUBJID": list("abcd"), "AGE": [60, 65, 70, 90], "ARM": ["A", "B", "A", "B"]}
DM["ACTARM"] = ["A", "B", "B", "A"]
RIGHT = {"USUBJID": DM["USUBJID"], "AGE": DM["AGE"], "OLD": [0, 1, 1, 1]}
WRONG = RIGHT | {"OLD": [0, 0, 1, 1]}
RULE = {"ADSL": {"OLD": "ifn(AGE >= 65, 1, 0)"}}


@pytest.fixture
def run(cli, tmp_path):
    """Runs a case of two delivered sides. Each keyword is a variable's fields in the spec."""

    def run_case(base, compare, rules=None, name="ADSL", sdtm=None, **described):
        described = {"OLD": {"method": METHOD}} | described
        variables = [{"name": variable, **described.get(variable, {})} for variable in base]
        keys = [key for key in ("USUBJID", "LBSEQ") if key in base]
        sides = {"production": {"delivered": "prod"}, "qc": {"delivered": "qc"}}
        files = {
            "spec.yaml": {"datasets": {name: {"keys": keys, "variables": variables}}},
            "case.yaml": {"spec": "spec.yaml", "sdtm": "sdtm", "implementers": sides},
            **({"rules.yaml": rules} if rules else {}),
        }
        for file, content in files.items():
            (tmp_path / file).write_text(yaml.safe_dump(content), encoding="utf-8")
        for domain, columns in (sdtm or {"DM": DM}).items():
            clinic.write(pl.DataFrame(columns), tmp_path / "sdtm" / f"{domain}.parquet")
        clinic.write(pl.DataFrame(base), tmp_path / "prod" / f"{name}.parquet")
        clinic.write(pl.DataFrame(compare).reverse(), tmp_path / "qc" / f"{name}.parquet")
        return cli("run", tmp_path, "--json")

    return run_case


def roots(outcome):
    return [finding for finding in outcome.json["findings"] if not finding["caused_by"]]


def queries(outcome):
    """Those that the checks raise."""
    raised = [query for query in outcome.json["queries"] if query["raised_by"] != ["lint"]]
    return {query["id"]: query for query in raised}


def coverage(outcome, variable):
    entry = next(entry for entry in outcome.json["coverage"] if entry["variable"] == variable)
    return entry["checked_by"], entry["reason"]


@pytest.mark.parametrize(
    ("sides", "at_fault", "side"),
    [((WRONG, RIGHT), "base", "production"), ((RIGHT, WRONG), "compare", "qc")],
)
def test_a_difference_names_the_side_that_breaks_the_rule(run, sides, at_fault, side):
    (root,) = roots(run(*sides, RULE))
    assert root["at_fault"] == at_fault
    assert root["summary"].endswith(
        f"According to the rule, {side} is wrong: the value should be 1."
    )


def test_a_rule_that_allows_several_values_says_who_is_wrong_and_names_no_value(run):
    rules = {"ADSL": {"OLD": "either(ifn(AGE >= 65, 2, 0), ifn(AGE >= 65, 1, 0))"}}
    (root,) = roots(run(RIGHT, WRONG, rules))
    assert root["summary"].endswith("According to the rule, qc is wrong.")


def test_with_no_rule_nobody_is_blamed_and_the_result_says_why(run):
    outcome = run(WRONG, RIGHT)
    assert roots(outcome)[0]["at_fault"] is None
    assert coverage(outcome, "OLD") == ([], "its method is not formal")
    assert coverage(outcome, "AGE") == (["copy"], None)


def test_two_different_wrong_values_put_both_at_fault(run):
    (root,) = roots(run(WRONG, RIGHT | {"OLD": [0, 2, 1, 1]}, RULE))
    assert (root["kind"], root["at_fault"]) == ("values", "both")


def test_a_shared_fault_is_one_finding_apart_from_the_rows_that_differ(run):
    difference, shared = roots(run(RIGHT | {"OLD": [0, 0, 1, 0]}, WRONG, RULE))
    assert (difference["kind"], difference["at_fault"], difference["count"]) == (
        "values",
        "base",
        1,
    )
    assert (shared["side"], shared["count"], shared["examples"][0]["key"]) == (
        "both",
        1,
        "USUBJID=b",
    )


def test_a_rule_speaks_only_for_its_rows(run):
    rules = {
        "ADSL": {"OLD": [{"rule": "1", "rows": "AGE > 65"}, {"rule": "0", "rows": "AGE < 65"}]}
    }
    assert run(WRONG, WRONG, rules).status == 0
    assert run(*[RIGHT | {"OLD": [1] * 4}] * 2, rules).status == 1


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"rule": "1", "method_hash": method_hash("Other words.")}, "the method has changed"),
        ({"rule": "1", "method": "Other words."}, "the method has changed"),
        ({"rule": "AGES"}, "no variable AGES"),
    ],
)
def test_a_rule_that_is_not_used_raises_a_query(run, entry, reason):
    outcome = run(RIGHT, RIGHT, {"ADSL": {"OLD": entry}})
    assert outcome.status == 0 and reason in queries(outcome)["ADSL.OLD.unused_rule"]["text"]
    assert reason in coverage(outcome, "OLD")[1]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"ADSL": {"OLDE": "1"}}, "Did you mean OLD"),
        ({"ADLS": {"OLD": "1"}}, "Did you mean ADSL"),
        ({"ADSL": {"OLD": "AGE >"}}, "the rule for ADSL.OLD"),
        ({"ADSL": {"OLD": {"rule": "1", "row": "AGE > 1"}}}, "row"),
    ],
)
def test_a_wrong_rules_file_stops_the_run(run, rules, message):
    outcome = run(RIGHT, RIGHT, rules)
    assert outcome.status == 2 and message in outcome.err and "rules.yaml" in outcome.err


def test_rules_are_read_as_they_were_written(tmp_path):
    long = RuleEntry(rule="NULL", rows="A = 'it''s'", author="A", method_hash="012345678901")
    entries = {"ADSL": {"A": [RuleEntry(rule="'Y'")], "B": [long, RuleEntry(rule="1.10")]}}
    write_rules(entries, tmp_path / "rules.yaml")
    assert read_rules(tmp_path / "rules.yaml") == entries


def test_a_dataset_has_the_records_that_its_rule_asks_for(run):
    lacking = {name: values[:3] for name, values in RIGHT.items()}
    assert "USUBJID=d" in queries(run(lacking, lacking))["ADSL.records"]["text"]
    rules = {"ADSL": {"records": "SELECT * FROM DM WHERE AGE > 60"}}
    summaries = " ".join(root["summary"] for root in roots(run(lacking, lacking, rules)))
    assert "lacks 1 record of DM" in summaries and "leaves out in 1 row" in summaries


def test_custom_raises_a_query_and_never_a_finding(run):
    planned, actual = ({"USUBJID": DM["USUBJID"], "TRT01A": DM[arm]} for arm in ("ARM", "ACTARM"))
    assert not queries(run(actual, actual))
    outcome = run(planned, planned)
    assert outcome.status == 0
    assert queries(outcome)["ADSL.TRT01A.custom"]["raised_by"] == ["production", "qc"]
    assert not queries(run(planned, planned, TRT01A={"source": "DM.ARM"}))


def test_types_that_both_sides_contradict_are_one_minor_finding_and_one_query(run):
    adlb = {"USUBJID": ["a"], "AVAL": [1.75], "BASE": [1.25], "CHG": [0.5]}
    outcome = run(adlb, adlb, name="ADLB", **dict.fromkeys(list(adlb)[1:], {"type": "integer"}))
    (finding,) = outcome.json["findings"]
    assert (finding["side"], finding["grade"], list(queries(outcome))) == (
        "both",
        "minor",
        ["ADLB.type"],
    )


@pytest.mark.parametrize(
    ("wrong_rows", "findings", "asked"), [(2, 1, []), (12, 0, ["ADLB.AVAL.slip"])]
)
def test_a_derived_variables_source_is_checked_unless_it_is_plainly_a_slip(
    run, wrong_rows, findings, asked
):
    keys = {"USUBJID": ["a"] * 12, "LBSEQ": list(range(12))}
    adlb = keys | {"AVAL": [-1] * wrong_rows + keys["LBSEQ"][wrong_rows:]}
    sdtm = {"LB": keys | {"LBSTNRHI": keys["LBSEQ"]}}
    source = {"origin": "Derived", "source": "LB.LBSTNRHI"}
    outcome = run(adlb, adlb, name="ADLB", sdtm=sdtm, AVAL=source)
    assert (len(outcome.json["findings"]), list(queries(outcome))) == (findings, asked)
    for query in queries(outcome).values():
        assert "it is -1 and not 0" in query["text"] and "Is the program wrong" in query["text"]


def test_a_blinded_result_does_not_say_which_arm_is_expected(run):
    planned, actual = ({"USUBJID": DM["USUBJID"], "TRT01A": DM[arm]} for arm in ("ARM", "ACTARM"))
    outcome = run(planned, actual, TRT01A={"source": "DM.ACTARM"})
    (difference,) = outcome.json["findings"]
    assert difference["summary"].endswith("production is wrong.")
    assert "Most common values" not in str(difference["evidence"])


def test_a_type_that_the_sides_contradict_in_different_rows_is_still_one_finding(run):
    base = {"USUBJID": ["a", "b"], "AVAL": [1.5, 2.5]}
    outcome = run(base, base | {"AVAL": [1.5, 2.25]}, name="ADLB", AVAL={"type": "integer"})
    checks = [finding for finding in outcome.json["findings"] if finding["kind"] == "check"]
    assert [(check["side"], check["grade"]) for check in checks] == [("both", "minor")]


def test_a_file_of_comments_holds_no_rules(tmp_path):
    (tmp_path / "rules.yaml").write_text("# None yet.\n", encoding="utf-8")
    assert read_rules(tmp_path / "rules.yaml") == {}


@pytest.mark.parametrize(("subjects", "is_query"), [("aabb", True), ("aabcd", False)])
def test_unfit_keys_in_the_spec_are_a_query_if_the_case_has_its_own(
    cli, tmp_path, subjects, is_query
):
    frame = pl.DataFrame({"USUBJID": list(subjects), "N": range(len(subjects))})
    for side in ("prod", "qc"):
        clinic.write(frame, tmp_path / side / "adxx.parquet")
    described = {"keys": ["USUBJID"], "variables": [{"name": name} for name in frame.columns]}
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump({"datasets": {"ADXX": described}}), "utf-8")
    files = tmp_path / "prod" / "adxx.parquet", tmp_path / "qc" / "adxx.parquet"
    spec = tmp_path / "spec.yaml"
    outcome = cli("compare", *files, "--spec", spec, "--keys", "USUBJID,N", "--json")
    assert ("ADXX.keys" in queries(outcome)) == is_query
    assert any(finding["check"] == "keys" for finding in roots(outcome)) != is_query
