import json
import re
import shlex
from xml.etree import ElementTree

import lxml.html
import openpyxl
import polars as pl
import pytest

import clinic


@pytest.fixture
def mixed(study):
    """Of six variables, two differ in values, one in its label, and one in type and values."""
    study.deliver("qc", range(11), AGE={0: 1, 1: 2}, RACE={2: "ASIAN"})
    for side, label in (("production", "Site"), ("qc", "Centre")):
        path = study.folder / side / "adsl.parquet"
        frame = pl.read_parquet(path)
        if side == "qc":
            frame = frame.with_columns(pl.col("TRT01AN").cast(str).replace("1", "X"))
        clinic.write(frame, path)
        dataset = clinic.read(path)
        dataset.variable("SITEID").label = label
        clinic.write(dataset, path)
    return study


def outputs(study, cli):
    """The text of each, with single blanks between words and cells."""
    out = study.folder / "out"
    book = openpyxl.load_workbook(out / "tracker.xlsx")
    cells = [
        str(cell) for sheet in book for row in sheet.values for cell in row if cell is not None
    ]
    page = lxml.html.fromstring((out / "report.html").read_bytes())
    texts = {
        "workbook": " ".join(cells),
        "page": " ".join(page.itertext()),
        "listing": (out / "listing.txt").read_text(encoding="utf-8"),
        "adrg": (out / "adrg.md").read_text(encoding="utf-8").replace("|", " "),
        "status": cli("status", study.folder).out,
    }
    return {name: " ".join(text.split()) for name, text in texts.items()}


def test_every_output_gives_the_same_counts(mixed, cli):
    mixed.run()
    mixed.settle("ADSL.AGE")
    mixed.explain("ADSL.RACE")
    terminal = " ".join(cli("run", mixed.folder).out.split())
    texts = outputs(mixed, cli) | {"terminal": terminal}
    result = json.loads((mixed.folder / "out" / "result.json").read_bytes())
    total, unapproved = len(result["findings"]), result["totals"]["open"]
    assert unapproved == total - 1

    for name, text in texts.items():
        assert f"{unapproved} of {total} findings are not approved" in text, name
        assert set(re.findall(r"\b(\d) of 6\b(?! findings| root)", text)) == {"3"}, name
    for name in ("terminal", "workbook", "listing", "adrg"):
        assert f"ADSL 11 1 at most 3 of 6 variables 5 {unapproved}" in texts[name], name
    assert "5 differing cells" in texts["listing"]
    share = re.search(r"The explainable share is \S+ of \d+ root causes", terminal)[0]
    assert all(share in texts[name] for name in ("workbook", "listing", "status"))

    suite = ElementTree.parse(mixed.folder / "out" / "junit.xml").find("testsuite[@name='ADSL']")
    assert int(suite.get("failures")) == unapproved
    assert sum(len(test) == 0 for test in suite.iter("testcase")) == 2
    values = [item.get("value") for item in suite.iter("property")]
    assert values == ["11", "1", "at most 3 of 6 variables", "5", str(unapproved)]


def test_a_decision_refreshes_every_output_and_the_listing_keeps_its_cells(study, cli):
    cli("run", study.folder)
    reason = "--reason", "QC rounds up."
    cli("accept", study.folder, "ADSL.AGE", "--as", "qc-wrong", "--by", "programmer", *reason)
    cli("approve", study.folder, "ADSL.AGE", "--by", "qc-lead")
    cli("signoff", study.folder, "ADSL", "--by", "qc-lead", "--cut", "Lock")
    texts = outputs(study, cli)
    for name in ("workbook", "page", "listing", "status"):
        assert "no independent confirmation of 4 cells" in texts[name], name
        assert "signed off for data cut Lock" in texts[name], name
    assert "Verdict: pass." in texts["listing"] and "USUBJID=S-03 53 54" in texts["listing"]
    assert "no independent confirmation" in (study.folder / "out" / "junit.xml").read_text("utf-8")


def test_wrapped_text_has_room_and_many_cells_print_on_few_rows(study, cli):
    study.deliver("qc", AGE=dict.fromkeys(range(12), 0))
    study.run()
    study.explain("ADSL.AGE", reason="A reason of some length. " * 40)
    cli("run", study.folder)
    book = openpyxl.load_workbook(study.folder / "out" / "tracker.xlsx")
    assert book["Decisions"].row_dimensions[2].height > 100
    folded = [row for row, layout in book["Cells"].row_dimensions.items() if layout.hidden]
    assert folded == list(range(7, 14))


def test_the_terminal_leads_with_an_error_and_says_a_common_note_once(study, cli):
    for name in ("adxx", "adyy", "adzz"):
        frame = pl.DataFrame({"USUBJID": ["A", "B"]})
        frame.write_parquet(study.folder / "production" / f"{name}.parquet")
        frame.reverse().write_parquet(study.folder / "qc" / f"{name}.parquet")
    (study.folder / "qc" / "adsl.parquet").write_bytes(b"")
    outcome = cli("run", study.folder)
    first_line = outcome.out.splitlines()[0]
    assert first_line.startswith("Error: ") and "adsl.parquet" in first_line
    assert "adsl.parquet" in outcome.err
    assert outcome.out.count("The rows are in a different order.") == 1


def test_the_commands_that_status_gives_lead_to_the_adrg(mixed, cli, monkeypatch):
    monkeypatch.chdir(mixed.folder.parent)
    used = []
    while "adrg" not in used and len(used) < 12:
        advice = cli("status", mixed.folder).out.partition("Next:")[2]
        for line in re.findall(r"(?m)^ +clinic (?!review)(.*)", advice):
            words = shlex.split(line)
            person = "programmer" if words[0] in ("explain", "accept") else "qc-lead"
            outcome = cli(*(person if word == "NAME" else word for word in words))
            assert outcome.status == (words[0] == "run"), (line, outcome.err)
            used.append(words[0])
    assert used == ["run", "explain", "accept", "approve", "signoff", "adrg"]
    assert (mixed.result.verdict, mixed.result.signoffs[0].lapsed) == ("pass", None)


def test_status_does_not_offer_to_blame_qc_for_a_fault_of_production(study, cli):
    study.deliver("production", [*range(12), 3])
    study.deliver("qc")
    study.run()
    advice = cli("status", study.folder).out
    assert re.search(r"clinic assign .* ADSL.duplicates.* --to production", advice)
    assert not re.search(r"clinic accept .*ADSL.duplicates", advice)


def test_no_confirmation_counts_differing_cells_and_the_rows_of_a_missing_variable(study, cli):
    spec = "datasets: {ADSL: {keys: [USUBJID], variables: [{name: USUBJID}, {name: AGE}, "
    spec += "{name: RACE, codelist: R}]}}\ncodelists: {R: [WHITE]}"
    (study.folder / "spec.yaml").write_text(spec, encoding="utf-8")
    study.configure(spec="spec.yaml")
    for side, race, more in (("production", "WHITE", {"AGE": [1, 2, 3]}), ("qc", "W", {})):
        frame = pl.DataFrame({"USUBJID": list("ABC"), "RACE": [race, race, "WHITE"], **more})
        frame.write_parquet(study.folder / side / "adsl.parquet")
    names = [finding.id for finding in study.run().findings]
    cli("accept", study.folder, *names, "--as", "qc-wrong", "--by", "a", "--reason", "Old files.")
    cli("approve", study.folder, *names, "--by", "b")
    assert "no independent confirmation of 5 cells" in cli("status", study.folder).out
