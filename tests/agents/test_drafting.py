"""`clinic rules`, and the rules that a scripted model drafts."""

import pytest

from clinic.rules.rules_file import read_rules

VAGUE = "The usual age groups. MARK-ID-0007 is young."
GROUPS = "CASE WHEN AGE >= 65 THEN 'Old' ELSE 'Young' END"
NO_RECORDS = {"variable": "records", "cannot": "The spec is silent."}


@pytest.fixture(autouse=True)
def vague_method(study):
    study.edit("spec.yaml", "Old if AGE is 65 or more, else Young.", VAGUE)


def submit(model, *rules):
    drafts = [{"variable": "AGEGR1", "rule": it} if isinstance(it, str) else it for it in rules]
    return model.call("submit_rules", rules=drafts)


def listed(cli, study, variable):
    entries = cli("rules", study.folder, "--json").json["rules"]
    return next(entry for entry in entries if entry["variable"] == variable)


def test_each_variable_has_its_rule_or_the_reason_for_none(cli, study):
    assert listed(cli, study, "AGE")["rules"][0]["rule"] == "DM.AGE"
    assert listed(cli, study, "AGEGR1")["reason"]
    assert "ADSL.AGE  from its source" in cli("rules", study.folder).out


def test_a_draft_is_stored_beside_its_method_and_no_data_is_sent(cli, study, model):
    study.configure(share="rows")
    model.script("rule_writer", submit(model, GROUPS, NO_RECORDS))
    assert cli("rules", study.folder, "--draft").status == 0

    (entry,) = read_rules(study.folder / "rules.yaml")["ADSL"]["AGEGR1"]
    assert (entry.rule, entry.author, entry.method) == (GROUPS, "scripted (model)", VAGUE)
    assert not entry.is_stale(VAGUE)
    assert listed(cli, study, "AGEGR1")["rules"][0]["origin"] == "file"
    assert listed(cli, study, None)["declined"] == "scripted (model): The spec is silent."
    assert "RFSTDTC" in model.heard()
    assert not study.leaks(model.heard())
    assert "Placebo" not in model.heard()

    assert "nothing to draft" in cli("rules", study.folder, "--draft").out
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ("CASE WHEN AGEE > 1 THEN 'Old' END", "AGEE"),
        ("CASE WHEN", "AGEGR1: "),
        ("AGEGR1", "the value that it should check"),
        ("either('Old', AGEGR1)", "the value that it should check"),
        ("(SELECT max(x) FROM read_csv('a.csv'))", "AGEGR1: "),
        ("either('Old', upper(year(AGE, 1, 2)))", "AGEGR1: "),
    ],
)
def test_an_error_goes_back_to_the_model(cli, study, model, rule, error):
    model.script("rule_writer", submit(model, rule, NO_RECORDS), submit(model, GROUPS))
    assert cli("rules", study.folder, "--draft").status == 0
    (answer,) = model.answers("rule_writer")
    assert error in answer
    assert answer.endswith("Still needed: AGEGR1.")
    assert read_rules(study.folder / "rules.yaml")["ADSL"]["AGEGR1"][0].rule == GROUPS


def test_a_variable_is_given_up_after_three_tries(cli, study, model):
    model.script("rule_writer", *[submit(model, "NOSUCH", NO_RECORDS)] * 3)
    outcome = cli("rules", study.folder, "--draft")
    assert outcome.status == 1
    assert "AGEGR1 got no valid rule" in outcome.out
    assert not (study.folder / "rules.yaml").exists()


def test_valid_drafts_are_kept_when_the_endpoint_fails(cli, study, model):
    model.script("rule_writer", submit(model, GROUPS))
    assert cli("rules", study.folder, "--draft").status == 2
    assert "AGEGR1" in read_rules(study.folder / "rules.yaml")["ADSL"]


@pytest.mark.parametrize(
    "typed",
    [
        "# Mine\nadsl:\n    AGE: DM.AGE  # as collected\n\n# Events\nADAE:\n  AESEQ: AE.AESEQ",
        "\ufeffADSL:\r\n  AGE: >\r\n    DM.AGE\r\n\r\n# The end\r\n",
        "ADSL:\n# none yet\nADAE:\n  AESEQ:\n  - {rule: AE.AESEQ}\n",
        "ADAE:\n  AESEQ: AE.AESEQ # café\n",
        "ADSL:\n  AGE:\n",
    ],
)
def test_every_line_that_a_person_typed_stays(cli, study, model, typed):
    file = study.folder / "rules.yaml"
    file.write_bytes(typed.encode())
    model.script("rule_writer", submit(model, GROUPS, NO_RECORDS))
    assert cli("rules", study.folder, "--draft").status == 0
    lines = iter(file.read_bytes().decode().split("\n"))
    assert all(line in lines for line in typed.split("\n"))
    assert "AGEGR1" in read_rules(file)["ADSL"]


def test_a_file_that_cannot_be_added_to_is_left_alone(cli, study, model):
    study.write("rules.yaml", "{ADSL: {AGE: DM.AGE}}\n")
    model.script("rule_writer", submit(model, GROUPS, NO_RECORDS))
    assert "a line of its own" in cli("rules", study.folder, "--draft").err
    assert study.read("rules.yaml") == "{ADSL: {AGE: DM.AGE}}\n"


def test_a_stale_draft_becomes_a_comment_and_a_persons_stale_rule_stays(cli, study, model):
    model.script("rule_writer", submit(model, GROUPS, NO_RECORDS), submit(model, "'Young'"))
    cli("rules", study.folder, "--draft")
    study.edit("spec.yaml", "usual", "other")
    assert cli("rules", study.folder, "--draft").status == 0
    assert f"#     rule: {GROUPS}" in study.read("rules.yaml")
    assert listed(cli, study, "AGEGR1")["rules"][0]["rule"] == "'Young'"

    study.edit("rules.yaml", "scripted (model)", "The programmer")
    study.edit("spec.yaml", "other", "third")
    assert "nothing to draft" in cli("rules", study.folder, "--draft").out
    assert listed(cli, study, "AGEGR1")["unused"]


def test_an_answer_asks_for_a_new_draft_and_reaches_the_model_without_subjects(cli, study, model):
    study.edit("spec.yaml", "The usual age groups.", "The groups at RANDDT.")
    model.script("rule_writer", submit(model, GROUPS, NO_RECORDS), submit(model, "'Young'"))
    cli("rules", study.folder, "--draft")
    text = "All are young.\nBut MARK-ID-0003 died."
    cli("answer", study.folder, "ADSL.RANDDT.dead_reference", "--by", "Author", "--text", text)
    assert listed(cli, study, "AGEGR1")["rules"]

    assert cli("rules", study.folder, "--draft").status == 0
    assert [rule["rule"] for rule in listed(cli, study, "AGEGR1")["rules"]] == ["'Young'"]
    assert "All are young." in model.heard()
    assert "died" not in model.heard()
