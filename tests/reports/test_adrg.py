import json
import re
from datetime import datetime
from types import SimpleNamespace

import docx
import polars as pl

import clinic
from clinic.cli import main
from clinic.qc.findings import Query
from clinic.qc.query_causes import ABOUT_ROWS
from clinic.records.decisions import Entry
from clinic.reports.adrg_answers import clarifications
from clinic.reports.document import markdown_bytes
from clinic.review.approvals import approve, withdraw
from clinic.review.proposals import accept, explain, note
from clinic.spec.answers import CLARIFIED
from clinic.study.queries import answer, case_queries

TEXTS = {"reason": "The plan says so.", "base_reading": "One way.", "compare_reading": "Another."}
SPEC = """
datasets:
  ADSL:
    keys: [USUBJID]
    variables: [{name: USUBJID, type: text}, {name: AGEU, type: text, codelist: AGEU}]
codelists: {AGEU: [YEARS]}
"""


def close(study, action, *findings, **fields):
    entries = action(study.case, *findings, by="programmer", **fields).entries
    approve(study.case, *(entry.id for entry in entries), by="qc-lead")
    return entries


def explained(study, *findings, **fields):
    return close(study, explain, *findings, chosen="base", **TEXTS | fields)


def body(study):
    return study.adrg().partition("## Appendix")[0]


def deliver(study, side, name, **columns):
    pl.DataFrame(columns).write_parquet(study.folder / side / f"{name}.parquet")


def test_no_note_bears_on_itself(study):
    (study.folder / "spec.yaml").write_text(SPEC, encoding="utf-8")
    study.configure(spec="spec.yaml")
    for side, unit in (("production", "YEARS"), ("qc", "YEAR")):
        deliver(study, side, "adsl", USUBJID=["1", "2"], AGEU=[unit, unit])
    explained(study, *(finding.id for finding in study.run().roots))
    assert ":** 2 subjects.\n" in body(study) and "bears on" not in body(study)


def test_an_answer_is_a_note_until_it_is_withdrawn(study):
    spec = SPEC.replace("codelist: AGEU", "codelist: UNITS")
    (study.folder / "spec.yaml").write_text(spec, encoding="utf-8")
    study.configure(spec="spec.yaml")
    study.run()
    query = next(it for it in case_queries(study.case).queries if it.variable == "AGEU")
    answer(study.case, query.id, by="spec-author", text="Age is always in years.")
    section = body(study).partition("Clarifications of the Specification")[2]
    assert "has not checked that the submitted data follow them" in section
    assert f"### ADSL.AGEU\n\n**Question:** {query.text}" in section
    assert "author:** Age is always in years." in section and "spec-author" in section
    withdraw(study.case, query.id, by="spec-author")
    assert "Clarifications" not in body(study)


def test_an_explanation_is_no_note_once_its_method_has_changed(study):
    def run_with(method, label="Age", comment="As collected"):
        variables = json.dumps(
            {"name": "AGE", "label": label, "method": method, "comment": comment}
        )
        spec = f"datasets: {{ADSL: {{keys: [USUBJID], variables: [{variables}]}}}}"
        (study.folder / "spec.yaml").write_text(spec, encoding="utf-8")
        study.configure(spec="spec.yaml")
        study.run()

    run_with("Age in years")
    explained(study, "ADSL.AGE")
    run_with("Age  in years", label="Years")
    assert study.statuses["ADSL.AGE"] == "approved" and TEXTS["reason"] in body(study)
    answered = f"Age in years\n{CLARIFIED} Whole years."
    run_with(answered)
    assert study.statuses["ADSL.AGE"] == "approved"
    run_with(answered, comment="At consent")
    assert study.statuses["ADSL.AGE"] == "open"
    run_with("Age in years at first dose")
    assert study.statuses["ADSL.AGE"] == "open" and TEXTS["reason"] not in body(study)
    assert "method for ADSL.AGE has changed" in study.result.reopened["ADSL.AGE"].why[0]

    assert main(["confirm", str(study.folder), "ADSL.AGE", "--by", "programmer"]) == 0
    approve(study.case, "ADSL.AGE", by="qc-lead")
    assert study.statuses["ADSL.AGE"] == "approved"


def test_a_departure_from_the_spec_is_a_note_until_the_spec_is_corrected(study):
    def run_with(spec):
        (study.folder / "spec.yaml").write_text(spec, encoding="utf-8")
        study.configure(spec="spec.yaml")
        study.run()

    for side in ("production", "qc"):
        deliver(study, side, "adsl", USUBJID=["1", "2"], AGEU=["YEAR", "YEAR"])
    run_with(SPEC)
    close(study, accept, "ADSL.AGEU", ground="spec-wrong", reason="The unit is YEAR.")
    assert "depart from the specification" in body(study) and "The unit is YEAR." in body(study)
    assert re.search("has not answered.*ADSL.AGEU.slip", study.adrg())
    run_with(SPEC.replace("YEARS", "YEAR"))
    assert "AGEU" not in body(study)


def test_answers_name_no_subject_and_no_dataset_that_is_not_submitted():
    def answered(name, *places):
        fields = {"format": 2, "meaning": "", "by": "author", "account": "", "at": datetime.now()}
        text = f"Is it so?{ABOUT_ROWS}1 row: S-01." if name.endswith("custom") else "S-01 is odd."
        datasets = [place.partition(".")[0] for place in places]
        return (
            Entry(action="answer", query=name, places=places, bears_on=datasets, **fields),
            Query(id=name, dataset=datasets[0], text=text, raised_by=["qc"]),
        )

    answers, queries = zip(
        answered("ADAE.AGE.assumption", "ADAE.AGE"),
        answered("ADVS.AGE.custom", "ADVS.AGE"),
        answered("ADSL.RACE.custom", "ADVS.RACE", "ADSL.RACE"),
        answered("ADSL.RACE.records", "ADAE.RACE", "ADSL.RACE"),
        strict=True,
    )
    result = SimpleNamespace(answers=answers, queries=queries)
    text = markdown_bytes(list(clarifications(result, {"ADSL", "ADAE"}, {}))).decode()
    assert re.findall("### (.*)", text) == ["ADSL.RACE", "ADAE.AGE"]
    assert "Is it so?" in text and "S-01" not in text and "ADVS" not in text

    queries[0].earlier_answer = "It was given before the question changed."
    assert "ADAE.AGE\n" not in markdown_bytes(list(clarifications(result, {"ADAE"}, {}))).decode()


def test_a_note_names_what_else_it_covers(study):
    study.deliver("qc", TRT01A={4: "Active"}, TRT01AN={4: 1})
    study.run()
    explained(study, "ADSL.TRT01A")
    assert "1 subject. It also affects ADSL.TRT01AN." in body(study)


def test_one_text_is_one_note_and_counts_each_subject_once(study, cli):
    study.deliver("qc", AGE={0: 1, 1: 2, 2: 3}, RACE={2: "ASIAN", 7: "ASIAN"})
    study.run()
    entries = explained(study, "ADSL.AGE", "ADSL.RACE")
    text = body(study)
    assert text.count("The plan says so.") == 1 and "result differed for:** 4 subjects.\n" in text
    assert "S-00, S-01, S-02, S-07" in study.adrg()
    for entry in entries:
        assert entry.short in text and entry.topic in cli("trace", study.folder, entry.short).out


def test_subjects_and_records_are_counted_apart(study):
    keys = {"USUBJID": ["A", "A", "B", "C"], "SEQ": [1, 2, 1, 1]}
    deliver(study, "production", "adxx", **keys, X=[1, 2, 3, 4])
    deliver(study, "qc", "adxx", **keys, X=[5, 7, 0, 4])
    study.configure(compare={"ADSL": {"keys": ["USUBJID"]}, "ADXX": {"keys": ["USUBJID", "SEQ"]}})
    study.run()
    explained(study, "ADXX.X")
    assert "2 subjects (3 records)." in body(study)


def test_no_heading_stands_twice(study):
    explained(study, "ADSL.AGE", where="AGE < 52")
    explained(study, "ADSL.AGE", reason="For another reason.")
    for title in ("Sites", "SITES"):
        close(study, note, reason=f"A note under {title}.", section=title)
    headings = re.findall(r"(?m)^#.*", study.adrg().lower())
    assert len(headings) == len(set(headings))
    assert all(text in body(study) for text in ("says so", "another reason", "Sites.", "SITES."))


def test_nothing_about_the_qc_side_alone_or_file_dates(study, cli):
    for side in ("production", "qc"):
        (study.folder / side / "adsl.parquet").unlink()
        extra = {"SCRATCH": [1.0]} if side == "qc" else {}
        for name, year, more in (("adsl", 2024, extra), ("adae", 2020, {})):
            path = study.folder / side / f"{name}.json"
            clinic.write(pl.DataFrame({"USUBJID": ["A"], "AGE": [50.0], **more}), path)
            created = datetime(year, 1, 1 + len(side)).isoformat()
            text = re.sub(r'(CreationDateTime": ?")[^"]*', rf"\g<1>{created}", path.read_text())
            path.write_text(text)
    spec = "datasets: {ADSL: {variables: [{name: USUBJID}, {name: AGE}], keys: [USUBJID]}, "
    spec += "ADAE: {variables: [{name: USUBJID}, {name: AGE, source: ADSL.AGE}], keys: [USUBJID]}}"
    (study.folder / "spec.yaml").write_text(spec, encoding="utf-8")
    study.configure(spec="spec.yaml")
    findings = study.run().findings
    assert {"stale", "missing_variable"} <= {finding.kind for finding in findings}
    explained(study, *(finding.id for finding in findings))
    assert "The plan says so." not in study.adrg() and "Warning" not in study.adrg()
    said = cli("adrg", study.folder, "-o", study.folder / "adrg.docx").out
    assert "they concern only QC" in said and "ADSL.SCRATCH" in said


def test_a_data_issue_is_in_the_guide_and_a_wrong_qc_side_in_its_appendix(study):
    study.deliver("qc", AGE={0: 1, 1: 2}, RACE={2: "ASIAN"})
    study.run()
    close(study, accept, "ADSL.AGE", ground="data-issue", reason="Two birth dates are in error.")
    close(study, accept, "ADSL.RACE", ground="qc-wrong", reason="QC read an old file.")
    assert "no independent confirmation of 1 cell. This concerns ADSL.RACE." in study.adrg()
    text = body(study)
    assert "## Subject Issues" in text and "source data:** Two birth dates" in text
    assert not any(words in text for words in ("old file", "QC side", "RACE"))


def test_a_table_is_not_listed_as_a_dataset(study):
    for side, count in (("production", 86), ("qc", 85)):
        document = docx.Document()
        table = document.add_table(3, 2)
        texts = ["", "Placebo", "Randomised", "90", "Treated", str(count)]
        for place, text in enumerate(texts):
            table.cell(*divmod(place, 2)).text = text
        document.save(study.folder / side / "t_pop.docx")
    explained(study, *(it.id for it in study.run().findings if it.dataset == "T_POP"))
    text = study.adrg()
    assert "## Tables and Listings\n\n### T_POP" in text and "1 printed cell." in text
    assert "## Analysis Datasets" not in text and "| T_POP |" not in text


def test_a_wildcard_lists_the_note_that_it_leaves(study):
    study.deliver("qc", AGE={0: 1})
    study.run()
    explain(study.case, "ADSL.AGE", by="programmer", chosen="base", **TEXTS)
    (entry,) = note(study.case, "ADSL.RACE", by="programmer", reason="As collected.").entries
    left = approve(study.case, "*", by="qc-lead").left
    assert f"the note on ADSL.RACE (entry {entry.short})" in left


def test_the_records_of_a_joined_note_are_traced_as_it_lists_them(study, cli):
    study.deliver("qc", AGE={0: 51}, RACE={1: "ASIAN"})
    study.run()
    explained(study, "ADSL.AGE", "ADSL.RACE")
    records = re.search(r"QC record (\w+, \w+)", body(study))[1]
    traced = cli("trace", study.folder, *records.split()).out
    assert "ADSL.AGE" in traced and "ADSL.RACE" in traced
