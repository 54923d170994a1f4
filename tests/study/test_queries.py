"""`clinic queries` and `clinic answer`."""

import json

import openpyxl
import polars as pl
import pytest
from openpyxl.comments import Comment

from clinic.qc.context import Context, Work
from clinic.qc.findings import LogEntry
from clinic.records.case import load_case
from clinic.review.ledger import listed_entries
from clinic.review.standing import last_standing
from clinic.study import queries

SPEC = """
datasets:
  ADSL:
    keys: [USUBJID]
    variables:
      - {name: USUBJID, type: text, source: DM.USUBJID}
      - {name: AGE, type: integer, source: DM.AGE}
      - {name: EARLY, type: text, method: "=1+1 before ENDDT, by the plan"}
      - {name: LATE, type: text, method: "After ENDDT, by the plan"}
      - {name: TREATED, type: text, method: "'Y' if DM.ARM = 'Activ', otherwise 'N'"}
      - {name: NEXT, type: integer, method: AGE + 1}
  SUMMARY:
    table: true
    keys: [N]
    variables:
      - {name: N, type: integer, method: Count those in ADSL before STOPDT.}
"""
SUBJECTS = {"USUBJID": ["S-1", "S-2", "S-3"], "AGE": [50, 60, 70]}
ADSL = pl.DataFrame(
    SUBJECTS | {"EARLY": "a", "LATE": "b", "TREATED": ["Y", "Y", "N"], "NEXT": [51, 61, 71]}
)
UNKNOWN = "ADSL.ENDDT.dead_reference"


@pytest.fixture
def case(tmp_path):
    for folder in ("sdtm", "production", "qc"):
        (tmp_path / folder).mkdir()
    (tmp_path / "spec.yaml").write_text(SPEC)
    sides = {side: {"delivered": side} for side in ("production", "qc")}
    settings = {"spec": "spec.yaml", "sdtm": "sdtm", "implementers": sides}
    (tmp_path / "case.yaml").write_text(json.dumps(settings))
    dm = pl.DataFrame(SUBJECTS | {"ARM": ["Active", "Active", "Placebo"]})
    dm.write_parquet(tmp_path / "sdtm/dm.parquet")
    for side in sides:
        ADSL.write_parquet(tmp_path / side / "adsl.parquet")
        pl.DataFrame({"N": [3]}).write_parquet(tmp_path / side / "summary.parquet")
    return tmp_path


@pytest.fixture
def listed(cli, case):
    return lambda: {query["id"]: query for query in cli("queries", case, "--json").json["queries"]}


@pytest.fixture
def answer(cli, case):
    def record(query=UNKNOWN, text="It is RFENDT."):
        return cli("answer", case, query, "--by", "The author", "--text", text)

    return record


def edit_spec(case, old, new):
    (case / "spec.yaml").write_text(SPEC.replace(old, new))


def test_one_unknown_name_is_one_query_before_any_run(listed, case):
    query = listed()[UNKNOWN]
    assert (query["places"], query["raised_by"]) == (["ADSL.EARLY", "ADSL.LATE"], ["lint"])
    edit_spec(case, "before ENDDT", "before")
    assert listed()[UNKNOWN]["places"] == ["ADSL.LATE"]


def test_what_lint_and_the_checks_both_see_is_one_query_and_stays_answered(
    cli, case, listed, answer
):
    cli("run", case)
    (query,) = [query for query in listed().values() if query["variable"] == "TREATED"]
    assert query["raised_by"] == ["lint", "production", "qc"]
    answer("ADSL.TREATED.spelling", "Active")
    cli("run", case)
    (query,) = [query for query in listed().values() if query["variable"] == "TREATED"]
    assert (query["raised_by"], query["answer"]) == (["lint", "production", "qc"], "Active")
    assert query["text"].count("never has the value") == 1


def test_a_query_shows_on_the_findings_that_it_may_explain(cli, case):
    ADSL.with_columns(LATE=pl.lit("c"), AGE=1).write_parquet(case / "qc/adsl.parquet")
    findings = {it["id"]: it["queries"] for it in cli("run", case, "--json").json["findings"]}
    assert (findings["ADSL.LATE"], findings["ADSL.AGE"]) == ([UNKNOWN], [])


def test_accepting_the_spec_as_wrong_joins_the_query_on_that_slip(cli, case, listed):
    for side in ("production", "qc"):
        ADSL.with_columns(NEXT=pl.col("AGE") + 2).write_parquet(case / side / "adsl.parquet")
    cli("run", case)
    cli("accept", case, "ADSL.NEXT", "--as", "spec-wrong", "--by", "Lead", "--reason", "Add 2.")
    query = listed()["ADSL.NEXT.slip"]
    assert query["raised_by"] == ["production", "qc", "Lead"]
    assert query["text"].count("Add 2.") == 1
    cli("withdraw", case, "ADSL.NEXT", "--by", "Lead")
    assert "Lead" not in listed()["ADSL.NEXT.slip"]["raised_by"]


def test_an_answer_ends_no_finding_and_shows_on_it(cli, case, answer):
    for side in ("production", "qc"):
        ADSL.with_columns(NEXT=pl.col("AGE") + 2).write_parquet(case / side / "adsl.parquet")
    before = cli("run", case, "--json").json
    answer("ADSL.NEXT.slip", "The spec is right.")
    after = cli("run", case, "--json").json
    assert [finding["id"] for finding in after["findings"]] == ["ADSL.NEXT"]
    assert (after["verdict"], after["coverage"]) == ("fail", before["coverage"])
    assert "The answer to ADSL.NEXT.slip: The spec is right." in cli("run", case).out
    assert cli("signoff", case, "ADSL", "--by", "Lead").status == 2

    cli("queries", case, "--spec-out", case / "answered.yaml")
    (case / "answered.yaml").replace(case / "spec.yaml")
    assert cli("run", case).status == 1
    (case / "rules.yaml").write_text("ADSL: {NEXT: AGE + 2}")
    assert cli("run", case).status == 0


def test_an_acceptance_of_a_wrong_spec_does_not_outlive_its_authors_reply(cli, case, answer):
    for side in ("production", "qc"):
        ADSL.with_columns(NEXT=pl.col("AGE") + 2).write_parquet(case / side / "adsl.parquet")
    cli("run", case)
    cli("accept", case, "ADSL.NEXT", "--as", "spec-wrong", "--by", "One", "--reason", "Add 2.")
    cli("approve", case, "ADSL.NEXT", "--by", "Lead")
    answer("ADSL.NEXT.slip", "Either will do.")
    assert cli("run", case).status == 1
    cli("confirm", case, "ADSL.NEXT", "--by", "One")
    cli("approve", case, "ADSL.NEXT", "--by", "Lead")
    result = last_standing(load_case(case)).run.result
    assert result.verdict == "pass"
    assert "Either will do." in [query.answer for query in result.queries]


def test_both_sides_assumptions_on_a_variable_are_one_query():
    def work(name, *assumed):
        return Work(name, logs={"ADSL": [LogEntry(variable="age", rule="", assumptions=assumed)]})

    (query,) = queries.queries_of_run(Context(work("a", "Years.", "none"), work("b", "Days.")), [])
    assert (query.id, query.raised_by) == ("ADSL.AGE.assumption", ["a", "b"])
    assert query.text == "a assumed: Years.\nb assumed: Days."


def test_an_answer_is_replaced_and_withdrawn_with_no_run(cli, case, listed, answer):
    assert answer(UNKNOWN.lower(), "First.").status == answer(text="Second.").status == 0
    assert listed()[UNKNOWN]["answer"] == "Second."
    assert "Answer: Second." in cli("trace", case, UNKNOWN).out
    assert cli("withdraw", case, UNKNOWN, "--by", "The author").status == 0
    assert listed()[UNKNOWN]["answer"] is None
    assert cli("verify", case).status == 0


@pytest.mark.parametrize(
    ("query", "text", "words"),
    [
        (UNKNOWN[:-1], "So.", UNKNOWN),
        (UNKNOWN, " ", "blank"),
        (UNKNOWN, "Yes.", "full statement"),
        (UNKNOWN, "TBD?", "full statement"),
    ],
)
def test_a_bad_answer_records_nothing(case, answer, query, text, words):
    outcome = answer(query, text)
    assert (outcome.status, words in outcome.err) == (2, True)
    assert not listed_entries(load_case(case))


def test_an_answer_is_not_replaced_unseen(case, answer):
    answer()
    with pytest.raises(queries.ClinicError, match="out of date"):
        queries.answer(load_case(case), UNKNOWN, by="Another", text="Else.", seen=[])


def test_an_answer_does_not_cover_a_changed_question_and_outlives_its_query(case, listed, answer):
    answer()
    edit_spec(case, "After ENDDT", "A week after ENDDT")
    query = listed()[UNKNOWN]
    assert (query["answer"], query["earlier_answer"]) == (None, "It is RFENDT.")
    edit_spec(case, "ENDDT", "the end")
    query = listed()[UNKNOWN]
    assert (query["answer"], query["raised_by"]) == ("It is RFENDT.", [])


def test_an_answer_ends_the_sign_offs_that_it_bears_on(cli, case, answer):
    def lapsed():
        signoffs = last_standing(load_case(case)).run.result.signoffs
        return sorted(signoff.entry.dataset for signoff in signoffs if signoff.lapsed)

    def sign():
        cli("run", case)
        assert cli("signoff", case, "ADSL", "SUMMARY", "--by", "Lead").status == 0

    sign()
    answer("SUMMARY.STOPDT.dead_reference")
    assert lapsed() == ["SUMMARY"]
    sign()
    answer()
    assert lapsed() == ["ADSL", "SUMMARY"]
    sign()
    assert lapsed() == []
    cli("withdraw", case, UNKNOWN, "--by", "The author")
    assert lapsed() == ["ADSL", "SUMMARY"]


def test_the_spec_is_exported_with_its_answers_and_over_no_file(cli, case, answer):
    answer()
    assert cli("queries", case, "--spec-out", case / "new.yaml").status == 0
    assert (case / "new.yaml").read_text().count("It is RFENDT.") == 2
    assert cli("queries", case, "--spec-out", case / "spec.yaml").status == 2
    assert (case / "spec.yaml").read_text() == SPEC


def type_answer(file, text, query=UNKNOWN):
    book = openpyxl.load_workbook(file)
    (row,) = [row for row in book.active if row[0].value == query]
    row[5].value = text
    book.save(file)
    return book, row


def test_the_workbook_keeps_text_as_text_and_never_loses_a_typed_answer(cli, case, answer):
    file = case / "queries.xlsx"
    assert cli("queries", case, "-o", file).status == 0
    book, row = type_answer(file, "It is RFENDT.")
    assert (row[2].value[:4], row[2].data_type) == ("=1+1", "s")
    assert book.active.row_dimensions[row[0].row].height >= 30

    assert "clinic answer" in cli("queries", case, "-o", file).err
    answer()
    assert cli("queries", case, "-o", file).status == 0
    openpyxl.Workbook().save(file)
    assert "not a list of queries" in cli("queries", case, "-o", file).err


@pytest.mark.parametrize(
    ("cell", "attribute", "typed"),
    [
        ("G2", "value", "Ask Data Management."),
        ("F2", "value", "=RFENDT"),
        ("F2", "comment", Comment("It is RFENDT.", "author")),
    ],
)
def test_a_workbook_is_not_replaced_if_something_was_added_to_it(cli, case, cell, attribute, typed):
    file = case / "queries.xlsx"
    cli("queries", case, "-o", file)
    book = openpyxl.load_workbook(file)
    setattr(book.active[cell], attribute, typed)
    book.save(file)
    before = file.read_bytes()
    assert "would be lost" in cli("queries", case, "-o", file).err and file.read_bytes() == before


def test_a_workbook_answers_only_the_questions_that_it_shows(cli, case, listed, answer):
    def record():
        return cli("answer", case, "--from", file, "--by", "The author")

    file = case / "queries.xlsx"
    cli("queries", case, "-o", file)
    type_answer(file, "It is RFENDT.")
    type_answer(file, "The arm is Active.", "ADSL.TREATED.spelling")
    edit_spec(case, "After ENDDT", "A week after ENDDT")
    assert "no longer as that row shows" in record().err and not listed_entries(load_case(case))

    (case / "spec.yaml").write_text(SPEC)
    assert "is published" in record().out
    assert listed()["ADSL.TREATED.spelling"]["answer"] == "The arm is Active."
    assert "no new answer" in record().err
    answer(text="It is TRTEDT.")
    assert record().status == 2 and listed()[UNKNOWN]["answer"] == "It is TRTEDT."


def test_the_list_has_the_queries_that_the_run_counts(cli, case, listed):
    for side in ("production", "qc"):
        (case / side / "summary.parquet").unlink()
    assert [query["id"] for query in cli("run", case, "--json").json["queries"]] == list(listed())
    assert "faults in SUMMARY too" in cli("queries", case).out
    assert all(query["text"].endswith("?") for query in listed().values())
    spelling = listed()["ADSL.TREATED.spelling"]
    assert spelling["text"].count("?") == 1 and "DM.ARM = 'Activ'" in spelling["spec"]


def test_a_variable_is_traced_to_its_answers_and_their_questions(cli, case, answer):
    cli("run", case)
    answer()
    traced = cli("trace", case, "adsl.late").out
    assert f"Query {UNKNOWN}, about ADSL.EARLY, ADSL.LATE." in traced
    assert "Question: ENDDT is not a variable" in traced and "Answer: It is RFENDT." in traced
    assert "A query was answered since this run" in cli("status", case).out
