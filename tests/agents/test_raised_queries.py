"""An implementer asks, the spec's author answers, and only what the answer touches is revised."""

import json
from itertools import product

import pytest

from clinic.errors import ClinicError
from clinic.qc.findings import Finding, Query
from clinic.qc.query_causes import show_on_findings
from clinic.qc.summary import DatasetSummary, RowCounts
from clinic.records.case import load_case
from clinic.review.approvals import why_not_signable, withdraw
from clinic.review.standing import last_standing
from clinic.study.queries import answer, case_queries
from clinic.study.run import run_case

QUERY = "ADSL.AGEGR1.assumption"


def ask(model, question="Is 65 old?", assumed="That it is.", variables=("AGEGR1",)):
    query = {"variables": variables, "question": question, "assumed": assumed}
    return model.call("raise_queries", queries=[query])


def test_both_sides_get_the_answer_and_neither_gets_the_others_doubt(study, model):
    agents = {name: {"agent": {"model": name, "base_url": model.url}} for name in ("one", "two")}
    study.configure(implementers=agents, datasets=["ADSL", "ADAE"])
    other = study.adsl.replace(">= 65", "> 65")
    model.script("one", ask(model, "QUESTION-ONE", "GUESS-ONE"), model.submit())
    model.script("two", ask(model, "QUESTION-TWO", "GUESS-TWO"), model.submit(other))
    for name in agents:
        model.script(name, model.submit(study.adae))
    case = load_case(study.folder)
    result = run_case(case).result
    (query,) = [query for query in result.queries if query.id == QUERY]
    assert query.raised_by == ["one", "two"]
    assert "QUESTION-ONE" in query.text and "GUESS-TWO" in query.text
    assert QUERY in next(it for it in result.findings if it.id == "ADSL.AGEGR1").queries

    answer(case, QUERY, by="author", text="An age of 65 is Old.\nMARK-ID-0003 is 65 and male.")
    adae_seal = study.read("sealed/two/adae.seal.json")
    model.requests.clear()
    for name in agents:
        model.script(name, model.submit())
    result = run_case(case).result

    sent = {request["model"]: json.dumps(request) for request in model.requests}
    assert len(model.requests) == 2 and not result.failures
    for name, other_name in (("one", "TWO"), ("two", "ONE")):
        assert "An age of 65 is Old." in sent[name] and f"QUESTION-{name.upper()}" in sent[name]
        assert f"-{other_name}" not in sent[name] and "65 and male" not in sent[name]
        assert not study.leaks(sent[name])
    assert study.read("sealed/two/adae.seal.json") == adae_seal
    assert [side.answered for side in result.independence.sides] == [["ADSL.AGEGR1"]] * 2
    assert "two derived ADSL after answers to queries about AGEGR1." in (
        result.independence.reasons
    )
    (query,) = [query for query in case_queries(case).queries if query.id == QUERY]
    assert query.answer.startswith("An age") and "QUESTION-ONE" in query.text


def test_agreement_on_two_guesses_is_pointed_out_until_the_query_is_answered(study, model):
    agents = {name: {"agent": {"model": name, "base_url": model.url}} for name in ("one", "two")}
    study.configure(implementers=agents, datasets=["ADSL"])
    for name in agents:
        model.script(name, ask(model, assumed=f"Guess of {name}."), model.submit(), model.submit())
    case = load_case(study.folder)
    result = run_case(case).result
    (shared,) = result.shared_assumptions
    assert (shared.variable, shared.base[-1]) == ("AGEGR1", "Guess of one.")
    (query,) = [query for query in result.queries if query.id == QUERY]
    assert query.text.count("Guess of two.") == 1

    answer(case, QUERY, by="author", text="An age of 65 is Old.")
    assert "Guess" not in str(run_case(case).result.shared_assumptions)


def test_unmatched_rows_show_the_queries_about_their_keys():
    finding = Finding(dataset="ADLB", kind="unmatched_rows", count=1, summary="")
    queries = [Query(id=name, dataset="ADLB", variable=name, text="") for name in ("AVISIT", "CHG")]
    adlb = DatasetSummary(name="ADLB", keys=["AVISIT"], rows=RowCounts(1, 0, 1, 0), variables=[])
    show_on_findings(queries, [finding], [adlb])
    assert finding.queries == ["AVISIT"]


def test_text_that_is_too_long_shows_the_query_about_its_length():
    finding = Finding(
        dataset="ADAE", variable="ADURU", kind="check", check="width", count=1, summary=""
    )
    ids = ["ADAE.ADURU.type", "ADAE.ADURU.assumption"]
    queries = [Query(id=name, dataset="ADAE", variable="ADURU", text="") for name in ids]
    show_on_findings(queries, [finding], [])
    assert finding.queries == ["ADAE.ADURU.type"]


def test_a_withdrawn_answer_is_taken_out_of_the_program(study, model):
    model.script("implementer", ask(model), model.submit(), model.submit(), model.submit())
    case = load_case(study.folder)
    run_case(case)
    answer(case, QUERY, by="author", text="An age of 65 is Old.")
    run_case(case)
    withdraw(case, QUERY, by="author")
    result = run_case(case).result
    assert len(model.requests) == 4 and "65 is Old" not in json.dumps(model.requests[-1])
    assert not result.independence.sides[1].answered


def test_a_run_that_has_not_followed_the_answers_cannot_be_signed(study, model):
    model.script("implementer", ask(model), model.submit(), model.submit())
    case = load_case(study.folder)

    def obstacle():
        return why_not_signable(last_standing(case).run.result, "ADSL")

    run_case(case)
    assert obstacle() is None
    answer(case, QUERY, by="author", text="An age of 65 is Old.")
    assert "Run the case again" in obstacle()
    run_case(case)
    assert obstacle() is None
    withdraw(case, QUERY, by="author")
    assert "Run the case again" in obstacle()


def test_no_answer_makes_a_written_rule_stale(study):
    from clinic.checks.rulebook import RuleBook
    from clinic.rules.rules_file import RuleEntry, method_hash
    from clinic.spec.answers import SpecAnswer

    spec = study.seat().spec
    states = [[], *([SpecAnswer(("ADSL.AGEGR1",), text)] for text in ("So it is.", "It is not."))]
    for when_written, now in product(states, repeat=2):
        method = RuleBook(spec, {}, {}, when_written).method("ADSL", "AGEGR1")
        entry = RuleEntry(rule="'Old'", method=method, method_hash=method_hash(method))
        book = RuleBook(spec, {}, {"ADSL": {"AGEGR1": [entry]}}, now)
        assert [rule.origin for rule in book.rules("ADSL", "AGEGR1")] == ["file"]
        assert book.predates_answers("ADSL", "AGEGR1") == (when_written != now)

    spec.datasets["ADSL"].variable("AGEGR1").method = "Another method."
    assert RuleBook(spec, {}, book.written, now).ruling("ADSL", "AGEGR1").unused


def test_a_query_outlives_an_interruption_and_a_wrong_name_is_refused(study, model):
    model.script("implementer", ask(model, variables=["AGEGR9"]), ask(model))
    with pytest.raises(ClinicError):
        study.author()
    model.script("implementer", model.submit())
    seat = study.author()
    assert "has no variable AGEGR9" in model.answers()[0]
    assert [query.variables for query in seat.store.seal("ADSL").queries] == [["AGEGR1"]]


def test_values_that_do_not_fit_the_spec_are_accepted_and_raise_a_query(study, model):
    code = study.adsl.replace('"AGE", AGEGR1', 'pl.col("AGE") + 0.5, AGEGR1')
    model.script("implementer", model.run(code), model.submit(code))
    result = run_case(load_case(study.folder)).result
    assert "The checks pass" in model.answers()[0] and "do not round" in model.answers()[0]
    assert {query.id: query.raised_by for query in result.queries}["ADSL.AGE.type"] == ["qc"]


def test_a_model_is_told_its_limit_and_that_its_program_was_accepted(study, model):
    study.configure(agent={"max_steps": 5}, datasets=["ADSL", "ADAE"])
    study.write("production/adae.py", study.opening + study.adae)
    looks = [model.call("read_spec", dataset="ADSL")] * 4
    model.script("implementer", *looks, model.submit(), model.submit(study.adae))
    run_case(load_case(study.folder))
    last_words = [request["messages"][-1]["content"] for request in model.requests]
    assert "at most 5 replies" in last_words[0]
    assert ["Replies left: 1" in text for text in last_words[1:5]] == [False] * 3 + [True]
    assert "Your program for ADSL was accepted" in last_words[5]


def test_a_qualifier_that_the_spec_names_is_profiled(study, model, frames):
    import polars as pl

    qualifiers = frames()["DM"].select("USUBJID", QNAM=pl.lit("FRAIL"), QVAL=pl.lit("Y"))
    qualifiers.write_parquet(study.folder / "sdtm/suppdm.parquet")

    def data():
        return study.seat().programming_tools("ADSL", study.folder / "none").sections()["data"]

    assert "QNAM" not in data()
    study.edit("spec.yaml", "Old if", "Old if Frail is Y or")
    assert "QNAM" in data()


def test_calls_that_follow_the_submission_in_one_reply_are_not_lost(study, model):
    calls = [model.submit(), ask(model), model.call("read_programs")]
    message = {"tool_calls": [{"id": f"c{n}", "function": it} for n, it in enumerate(calls)]}
    model.script("implementer", (200, json.dumps({"choices": [{"message": message}]})))
    seal = study.author().store.seal("ADSL")
    assert [query.question for query in seal.queries] == ["Is 65 old?"]
    assert seal.refused_tools == ["read_programs"]
