"""Copies whose method is read only in part, or whose keys lead to several records."""

import pytest

from clinic.checks.all_checks import check_study

IN_PART = "Set to \"Y\" if AEENRF = 'ONGOING', otherwise blank"
RENUMBERED = "Assigned sequentially by subject"


def events(subjects, **variables):
    """One event for each letter of `subjects`. A full stop is a blank value."""
    columns = {name: [letter.strip(".") for letter in text] for name, text in variables.items()}
    return {"USUBJID": list(subjects), "AESEQ": [1] * len(subjects), **columns}


@pytest.fixture
def checked(context):
    """A variable's wrong rows, the ids of the queries on it, and its coverage."""

    def run(name, adae, sources, **methods):
        checks = check_study(context(adae, "ADAE", sources=sources, **methods))
        findings = [check for check in checks.discrepancies if check.finding.variable == name]
        rows = sorted(row for check in findings for row in check.cells[:, 0])
        queries = [query.id for query in checks.queries if query.variable == name]
        return rows, queries, next(entry for entry in checks.coverage if entry.variable == name)

    return run


@pytest.mark.parametrize("subjects", ["ab", "abcdefghijklmnopqrst"])
def test_a_namesake_that_is_wrong_everywhere_raises_a_query_and_is_not_checked(checked, subjects):
    pairs = len(subjects) // 2
    ae, adae = events(subjects, AEONGO="Y." * pairs), events(subjects, AEONGO=".Y" * pairs)
    rows, queries, coverage = checked("AEONGO", adae, {"AE": ae}, AEONGO=IN_PART)
    assert (rows, queries, coverage.checked_by) == ([], ["ADAE.AEONGO.slip"], [])
    rows, queries, coverage = checked("AEONGO", ae, {"AE": ae}, AEONGO=IN_PART)
    assert (rows, queries, coverage.checked_by) == ([], [], ["copy"])


def test_a_stated_copy_that_is_wrong_everywhere_is_a_finding(checked):
    ae, adae = events("ab", AEONGO="Y."), events("ab", AEONGO=".Y")
    assert checked("AEONGO", adae, {"AE": ae}, AEONGO="AE.AEONGO")[0] == [0, 1]


def test_a_rule_that_only_lists_the_values_does_not_count_as_a_check(checked):
    rows, _, coverage = checked("AEONGO", events("abc", AEONGO="Y.X"), {}, AEONGO=IN_PART)
    assert (rows, coverage.checked_by) == ([2], [])


@pytest.mark.parametrize(
    ("source", "values", "wrong"),
    [
        ("YYYY..", "YYYYY.", [4]),
        ("YYYY..", "YYYYNN", []),
        ("YYNN..", "YYNNYY", []),  # the source can say N, so its blanks are gaps
        ("......", "YYYY..", []),
    ],
)
def test_y_does_not_fill_a_blank_that_means_no(checked, source, values, wrong):
    ae, adae = events("abcdee", AEONGO=source), events("abcdee", AEONGO=values)
    assert checked("AEONGO", adae, {"AE": ae}, AEONGO="As the plan says")[0] == wrong


def test_one_wrong_row_among_rows_with_several_records_is_a_finding(checked):
    ae, adae = events("aabb", AESEV="1212"), events("aabb", AESEV="1232")
    method = "Set to '3' if the event is fatal"
    rows, queries, _ = checked("AESEV", adae, {"AE": ae}, AESEV=method)
    assert (rows, queries) == ([2], [])


def test_a_copy_among_several_records_is_checked_only_in_part(checked):
    ae = events("aab", AESEV="121")
    *_, coverage = checked("AESEV", ae, {"AE": ae})
    assert coverage.checked_by == ["copy"]
    assert "several records of AE" in coverage.reason


@pytest.mark.parametrize(("values", "wrong"), [("PQR", []), ("QQR", []), ("RQR", [0])])
def test_a_lookup_without_its_number_allows_any_value_of_the_subject(checked, values, wrong):
    supp = events("aab", IDVARVAL="121", QVAL="PQR") | {"QNAM": ["AESOC"] * 3}
    del supp["AESEQ"]
    method = "Taken from SUPPAE.QVAL where QNAM='AESOC'"
    adae = events("aab", AESOC=values)
    rows, _, coverage = checked("AESOC", adae, {"SUPPAE": supp}, AESOC=method, AESEQ=RENUMBERED)
    assert rows == wrong
    assert "several records of SUPPAE" in coverage.reason


def test_a_source_may_be_named_like_a_word_of_sql(broken):
    source = {"USUBJID": list("abc"), "ISSEQ": [1, 1, 1], "ISBLFL": ["Y", "Y", None]}
    found = broken(source | {"ISBLFL": ["Y"] * 3}, sources={"IS": source}, ISBLFL="As planned")
    assert found == {"ISBLFL copy": [2]}
