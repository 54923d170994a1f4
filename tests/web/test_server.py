import csv
import io
import json
import time
from http.client import HTTPConnection
from urllib.parse import urlencode

import docx
import lxml.html
import polars as pl
import pytest
from msgspec.structs import replace

from clinic.records.runs import reports_lock
from clinic.reports.result_outline import Outline
from clinic.review.approvals import approve, reject, withdraw
from clinic.review.proposals import accept, assign
from clinic.review.standing import last_standing
from clinic.web import refreshing

MARKUP = "=1+1 <img src=x onerror=alert(1)></textarea>\"'> [l](u) ![i](u) {{ 7*7 }}"


def request(server, path, form=None, headers=()):
    connection = HTTPConnection(*server.server_address)
    body = form and urlencode(form, doseq=True)
    connection.request("POST" if form else "GET", path, body, dict(headers))
    with connection.getresponse() as reply:
        content = reply.read()
        return reply.status, content if path.startswith("/adrg.docx") else content.decode()


def get(server, name, **fields):
    return request(server, f"/{name}?{urlencode({'token': server.token, **fields}, doseq=True)}")


def part(server, name, **fields):
    status, text = get(server, "parts", part=name, **fields)
    assert status == 200, text
    return lxml.html.fromstring(text)


def form(server, action, in_part="detail", **typed):
    """The address and the fields of a form on the page as it is now."""
    forms = part(server, in_part).xpath(f"//form[starts-with(@action, '/{action}?')]")
    return forms[0].action, dict(forms[0].form_values()) | typed


def listed(server, **fields):
    return part(server, "list", **fields).xpath("//li/@data-finding")


def rows(server, **fields):
    table = part(server, "rows", **fields).xpath("//tbody/tr")
    return [[cell.text_content().strip() for cell in row[1:]] for row in table]


def see(server, finding, by=""):
    mark = part(server, "detail", finding=finding).xpath("//@data-mark")
    assert request(server, f"/seen?token={server.token}", {"by": by, "mark": mark})[0] == 200


@pytest.mark.parametrize(
    "path",
    ["/", "/?token=", "/?token=wrong", "/?token=%C3%A9", "/cells.csv", "/parts", "/adrg.md"],
)
def test_nothing_is_served_without_the_token(server, path):
    assert request(server, path)[0] == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Host": "other.invalid", "Origin": "http://other.invalid"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_nothing_is_decided_from_another_origin(study, server, headers):
    path, fields = form(server, "accept", by="programmer", reason="Small.")
    assert request(server, path, fields, headers)[0] == request(server, "/accept", fields)[0] == 403
    assert study.result.decisions == []
    assert request(server, path, fields)[0] == 200


def test_a_stale_page_cannot_approve_another_run_or_another_proposal(study, server):
    study.explain("ADSL.AGE")
    stale = form(server, "approve", by="qc-lead")
    study.explain("ADSL.AGE", reason="Something that the page never showed.")
    assert request(server, *stale)[0] == 409
    stale = form(server, "approve", by="qc-lead")
    study.run()
    assert request(server, *stale)[0] == 409
    path, fields = form(server, "approve", by="qc-lead")
    by_id, unbound = {**fields, "finding": "ADSL.AGE"}, {"finding": fields["finding"], "by": "a"}
    for incomplete in (by_id, unbound, {"x": "y"}):
        assert request(server, path, incomplete)[0] == 409
    assert study.statuses == {"ADSL.AGE": "proposed"}


def test_a_stale_page_cannot_accept_more_cells_than_it_showed(study, server):
    entry = study.settle("ADSL.AGE", where="AGE = 50")
    stale = form(server, "accept", by="programmer", reason="Small.")
    withdraw(study.case, entry.id, by="qc-lead")
    assert "Reload" in request(server, *stale)[1]


@pytest.mark.parametrize("bad", [{"ticked": "1 x"}, {"ticked": "99"}, {"case": "x"}, {"to": "qc"}])
def test_a_form_that_does_not_fit_is_refused(study, server, bad):
    assert request(server, *form(server, "accept", by="a", reason="Small.", **bad))[0] == 409
    assert study.result.decisions == []


def test_messages_name_findings_and_say_to_add_quotes(study, server):
    fields = {"by": "programmer", "reason": "Small."}
    assert "quotes" in request(server, *form(server, "accept", where="SITEID = 715", **fields))[1]
    entry = study.explain("ADSL.AGE")
    path, fields = form(server, "reject", by="qc-lead")
    assert request(server, path, fields)[1] == "Saved. Rejected: ADSL.AGE, by qc-lead."
    status, message = request(server, path, fields | {"seen": study.result.ledger_heads})
    assert status == 409 and "ADSL.AGE" in message and entry.short not in message


def test_a_rejected_proposal_is_offered_again_for_no_more_than_its_rows(study, server):
    reject(study.case, study.explain("ADSL.AGE", where="AGE = 50").id, by="qc-lead")
    assert form(server, "explain")[1]["where"] == "AGE = 50"

    reject(study.case, study.explain("ADSL.AGE", ticked=[1]).id, by="qc-lead")
    path, fields = form(server, "explain", by="programmer")
    assert fields["reason"] == "The plan says so."
    assert "none is ticked" in request(server, path, fields)[1]
    assert study.statuses == {"ADSL.AGE": "open"}
    assert request(server, path, fields | {"ticked": "1"})[0] == 200
    assert sorted(finding.count for finding in study.result.findings) == [1, 3]


@pytest.fixture
def long_study(study):
    """AGE differs for 120 subjects, and RACE for two of them."""
    study.deliver("production", range(120))
    study.deliver(
        "qc", range(120), AGE={n: 3 * n + 51 for n in range(120)}, RACE={11: "Ésé", 110: "Ésé"}
    )
    study.run()
    return study


def test_the_search_reaches_every_cell(long_study, server):
    assert listed(server, search="s-119") == ["ADSL.AGE"]
    assert listed(server, search="S-110") == ["ADSL.AGE", "ADSL.RACE"]
    assert listed(server, search="éSÉ") == listed(server, search="race s-11") == ["ADSL.RACE"]
    assert listed(server, search="race s-119") == listed(server, search=".*") == []
    assert [row[0] for row in rows(server, finding="ADSL.AGE", rows="S-11")] == ["S-11"]
    subject = part(server, "detail", subject="S-11").text_content()
    assert "2 differences" in subject and "Ésé" in subject and "S-110" not in subject


def test_rows_are_paged_sorted_by_value_and_downloaded_whole(long_study, server):
    pages = [rows(server, finding="ADSL.AGE", sort="-compare", page=page) for page in (1, 2, 3)]
    ages = [str(3 * n + 51) for n in reversed(range(120))]
    assert [row[2] for page in pages for row in page] == ages
    assert rows(server, finding="ADSL.AGE", sort="difference")[0] == ["S-00", "50", "51", "1"]
    listing = get(server, "cells.csv", finding="ADSL.AGE", sort="-compare")[1]
    assert [row["compare"] for row in csv.DictReader(io.StringIO(listing))] == ages
    assert get(server, "cells.csv")[1].count("USUBJID=") == 122


def test_a_finding_is_new_to_a_person_until_they_see_it_or_it_is_decided(study, server):
    study.deliver("qc", AGE={0: 51}, RACE={1: "ASIAN"}, SITEID={2: "9"})
    study.run()
    see(server, "ADSL.AGE", by="QC Lead")
    study.settle("ADSL.SITEID")
    study.run()
    assert listed(server, show="new", by="qc-lead") == ["ADSL.RACE"]
    assert listed(server, show="new", by="programmer") == ["ADSL.AGE", "ADSL.RACE"]
    assert listed(server, show="changed", by="qc-lead") == []

    study.deliver("qc", AGE={0: 52}, RACE={1: "ASIAN"}, SITEID={2: "8"})
    study.run()
    study.run()
    assert set(listed(server, show="changed", by="qc-lead")) == {"ADSL.AGE", "ADSL.SITEID"}
    see(server, "ADSL.SITEID", by="qc-lead")
    assert listed(server, show="changed", by="qc-lead") == ["ADSL.AGE"]
    assert listed(server, show="reopened", by="qc-lead") == ["ADSL.SITEID"]


def test_filters_by_who_must_act_grade_and_assignee(study, server):
    sides = {side: {"delivered": side, "author": f"{side}-author"} for side in ("production", "qc")}
    study.configure(implementers=sides, primary=["ADSL.RACE"])
    study.deliver("qc", AGE={0: 51}, RACE={1: "ASIAN"}, SITEID={2: "9"})
    study.run()
    study.explain("ADSL.AGE")
    assign(study.case, "ADSL.RACE", by="qc-lead", to="qc")
    reject(study.case, study.explain("ADSL.SITEID").id, by="qc-lead")
    assert listed(server, show="mine", by="qc-lead") == ["ADSL.AGE"]
    assert listed(server, show="mine", by="Programmer") == ["ADSL.SITEID"]
    assert listed(server, show="mine", by="qc-author") == ["ADSL.RACE", "ADSL.AGE"]
    assert listed(server, assignee="qc") == listed(server, grade="critical") == ["ADSL.RACE"]
    assert listed(server, assignee="production") == []


def test_a_proved_knock_on_is_listed_under_its_cause_until_it_is_searched_for(study, server):
    for side, change in (("production", 0), ("qc", 1)):
        values = [5 + change * (n < 3) + n * n for n in range(12)]
        frame = pl.DataFrame({"USUBJID": [f"S-{n:02}" for n in range(12)], "AVAL": values})
        frame = frame.with_columns(BASE=pl.int_range(12), CHG=pl.col("AVAL") - pl.int_range(12))
        frame.write_parquet(study.folder / side / "adsl.parquet")
    study.run()
    assert listed(server) == ["ADSL.AVAL"]
    assert "ADSL.CHG" in listed(server, search="S-01")
    assert "because it is proved" in part(server, "detail", finding="ADSL.AVAL").text_content()


@pytest.mark.parametrize("unblinded", [False, True])
def test_the_arm_is_shown_only_with_its_own_finding_or_a_whole_row_to_decide(
    study, server, unblinded
):
    study.configure(unblinded=unblinded)
    for side, subjects, changes in (
        ("production", range(40), {}),
        ("qc", range(39), {"AGE": {8: 1}, "TRT01A": {8: "Other drug"}}),
    ):
        study.deliver(side, subjects, **changes)
        path = study.folder / side / "adsl.parquet"
        frame = pl.read_parquet(path)
        is_even = pl.int_range(pl.len()) % 2 == 0
        frame.with_columns(
            TRT01P=pl.when(is_even).then(pl.lit("Active")).otherwise(pl.lit("Placebo")),
            KIT=pl.when(is_even).then(pl.lit("Red box")).otherwise(pl.lit("Blue box")),
        ).write_parquet(path)
    study.run()
    cells = last_standing(study.case).run.cells.with_row_index()
    ticked = cells.filter(finding="ADSL.AGE")["index"][0]

    beside_age = part(server, "evidence", finding="ADSL.AGE", ticked=ticked).text_content()
    assert "WHITE" in beside_age
    assert ("Active" in beside_age) == ("Red box" in beside_age) == unblinded
    for others in ({"subject": "S-08"}, {"selected": ["ADSL.AGE", "ADSL.TRT01A"]}):
        tables = part(server, "detail", **others).xpath("//table")
        assert any("Other drug" in table.text_content() for table in tables) == unblinded
    assert rows(server, finding="ADSL.TRT01A") == [["S-08", "Active", "Other drug"]]
    assert "Blue box" in part(server, "evidence", finding="ADSL.rows").text_content()


def test_rows_of_files_that_have_changed_are_not_shown_as_the_runs(study, server):
    study.deliver("qc", AGE={0: 999})
    assert "Out of date" in part(server, "status").text_content()
    evidence = part(server, "evidence", finding="ADSL.AGE", ticked=0).text_content()
    assert "has changed" in evidence and "999" not in evidence


def test_users_text_stays_text_in_every_part(study, server):
    study.configure(study=MARKUP)
    study.deliver("production", USUBJID={1: MARKUP})
    study.deliver("qc", USUBJID={1: MARKUP}, RACE={1: f"{MARKUP}\x1b\u202e"}, AGE={1: 0})
    study.run()
    texts = dict.fromkeys(("reason", "base_reading", "compare_reading", "section"), MARKUP)
    study.settle("ADSL.RACE", by=MARKUP, **texts)
    reject(study.case, study.explain("ADSL.AGE", **texts).id, by=MARKUP)
    pages = [get(server, "")[1], get(server, "report.html")[1]]
    for fields in (
        {"part": ["decisions", "datasets", "adrg"]},
        {"part": ["list", "detail"], "subject": MARKUP, "search": MARKUP},
        {"part": "detail", "selected": ["ADSL.AGE", "ADSL.RACE"]},
        {"part": "detail", "finding": MARKUP},
        {"part": ["detail", "evidence"], "finding": "ADSL.RACE", "rows": MARKUP, "sort": MARKUP},
    ):
        pages.append(get(server, "parts", **fields)[1])
    for page in pages:
        tree = lxml.html.fromstring(page)
        assert MARKUP in tree.text_content()
        assert not tree.xpath("//img | //*[@src] | //*[@onerror] | //a[@href='u']")
        assert not {"\x1b", "\u202e"} & set(page)


def test_a_query_is_answered_as_it_was_shown(study, server):
    assert part(server, "queries").xpath("//form") == []
    accept(study.case, "ADSL.AGE", by="programmer", reason="No unit.", ground="spec-wrong")
    approve(study.case, "ADSL.AGE", by="qc-lead")
    stale = form(server, "answer", "queries", by="statistician", text="Months.")
    assert request(server, *form(server, "answer", "queries", by="author", text="Years."))[0] == 200
    assert request(server, *stale)[0] == 409
    assert request(server, *form(server, "answer", "queries", by="author", text="Years."))[0] == 200
    assert "About: ADSL.AGE" in " ".join(part(server, "queries").text_content().split())
    assert "Answer: Years." in " ".join(part(server, "queries").text_content().split())
    assert "Years." in get(server, "report.html")[1]
    assert request(server, *form(server, "withdraw", "queries", by="author"))[0] == 200
    assert [query.answer for query in study.result.queries] == [None]


def test_a_rendered_table_is_shown_with_its_finding_and_in_the_report(study, server):
    for side, count in (("production", 12), ("qc", 13)):
        document = docx.Document()
        table = document.add_table(3, 2)
        for row, texts in zip(
            table.rows, [("", "Placebo"), ("Women", count), ("Men", 7)], strict=True
        ):
            row.cells[0].text, row.cells[1].text = map(str, texts)
        document.save(study.folder / side / "t14.docx")
    (finding,) = [it for it in study.run().findings if it.dataset != "ADSL"]
    report = lxml.html.fromstring(get(server, "report.html")[1])
    for page in (part(server, "detail", finding=finding.id), report):
        assert "qc 13" in page.find_class("rendered")[0].text_content()


def test_the_adrg_is_read_and_downloaded(study, server):
    study.settle("ADSL.AGE")
    word = docx.Document(io.BytesIO(get(server, "adrg.docx")[1]))
    assert "The plan says so." in "".join(paragraph.text for paragraph in word.paragraphs)
    assert "The plan says so." in part(server, "adrg").text_content()
    assert get(server, "adrg.md")[1] == study.adrg()


def filed_verdict(study):
    with reports_lock(study.case):
        return json.loads((study.case.out / "result.json").read_bytes())["verdict"]


def test_the_reports_are_refreshed_apart_from_the_saves_and_before_the_server_ends(
    study, serving, monkeypatch
):
    monkeypatch.setattr(refreshing, "QUIET_SECONDS", 0)
    study.run(out=study.case.out)
    with serving(study.case) as server:
        with reports_lock(study.case):  # a refresh is waiting, and the saves are not
            assert request(server, *form(server, "accept", by="a", reason="Small."))[0] == 200
            assert request(server, *form(server, "approve", by="qc-lead"))[0] == 200
        deadline = time.monotonic() + 60
        while filed_verdict(study) != "pass":
            assert time.monotonic() < deadline, server.refresher.failure
            time.sleep(0.1)
        monkeypatch.setattr(refreshing, "QUIET_SECONDS", 600)
        assert request(server, *form(server, "withdraw", by="qc-lead"))[0] == 200
    assert filed_verdict(study) == "fail"


def test_a_refresh_that_fails_is_shown_and_tried_again_at_the_end(study, serving, monkeypatch):
    monkeypatch.setattr(refreshing, "QUIET_SECONDS", 0)
    monkeypatch.setattr(refreshing, "_refresh_in_a_process", lambda case: "The disk is full.")
    study.run(out=study.case.out)
    approve(study.case, study.explain("ADSL.AGE").id, by="qc-lead")
    with serving(study.case) as server:
        assert request(server, *form(server, "comment", by="a", reason="Seen."))[0] == 200
        deadline = time.monotonic() + 60
        while "The disk is full." not in part(server, "status").text_content():
            assert time.monotonic() < deadline
    assert filed_verdict(study) == "pass"


def test_every_kind_of_finding_opens_with_all_its_parts(study, server):
    study.settle("ADSL.AGE")
    study.configure(compare={"ADSL": {"keys": ["USUBJID"]}, "ADPP": {"by_position": True}})
    study.deliver("production", [*range(12), 11, 12], AGE={0: 51, 1: 52, 2: 53, 3: 54})
    study.deliver("qc", [*range(12), 13], AGE={0: 51, 1: 52, 2: 53, 3: 54})
    files = {
        "production/adpp": {"X": [1, 2, 3], "Y": [1, 2, 3], "ONLY": [1, 1, 1]},
        "qc/adpp": {"X": [1, 5, None], "Y": ["1", "2", "x"]},
        "qc/adzz": {"X": [1]},
    }
    for name, columns in files.items():
        pl.DataFrame(columns).write_parquet(study.folder / f"{name}.parquet")
    (study.folder / "qc" / "figure.pdf").write_text("x", encoding="utf-8")
    findings = study.run().findings
    assert len({finding.kind for finding in findings}) >= 8

    cells = last_standing(study.case).run.cells.with_row_index()
    for finding in findings:
        detail = part(server, "detail", finding=finding.id, sort="key0")
        assert finding.summary in detail.text_content()
        if detail.xpath("//*[@data-do='whole-rows']"):
            ticked = cells.filter(finding=finding.id)["index"][0]
            evidence = part(server, "evidence", finding=finding.id, ticked=ticked)
            assert evidence.xpath("//*[@class='whole']//td"), evidence.text_content()
    together = part(server, "detail", selected=[finding.id for finding in findings])
    assert len(together.find_class("brief")) == len(findings)


def test_a_run_with_no_findings_or_a_failure_opens(study, server):
    study.deliver("qc")
    study.run()
    assert "There are no findings" in get(server, "")[1]
    (study.folder / "qc" / "adsl.parquet").write_bytes(b"")
    failure = study.run().failures[0]
    assert failure.message in lxml.html.fromstring(get(server, "")[1]).text_content()
    assert "the run failed" in part(server, "datasets").text_content()


def test_a_changed_row_comes_first_for_author_and_approver_and_is_not_selected_with_all(
    study, server
):
    study.settle("ADSL.AGE")
    study.deliver("qc", AGE={0: 51, 1: 52, 2: 53, 7: 58})
    study.run()
    for person, action in (("programmer", "confirm"), ("qc-lead", "approve")):
        waiting = part(server, "list", show="mine", by=person)
        assert waiting.xpath("//li[input/@data-by-name]/@data-finding") == ["ADSL.AGE"]
        assert "1 new or changed, 1 gone" in part(server, "detail").text_content()
        assert [row[0] for row in rows(server)] == ["new S-07", "S-00", "S-01", "S-02"]
        for shown in (part(server, "detail", selected="ADSL.AGE"), part(server, "decisions")):
            assert "new USUBJID=S-07" in shown.text_content()
        assert request(server, *form(server, action, by=person))[0] == 200


def test_a_side_that_a_check_is_not_about_has_no_column(study):
    finding = study.result.findings[0]
    own_values = [replace(cell, compare=None) for cell in finding.examples]
    check = replace(finding, kind="check", side="production", examples=own_values)
    outline = Outline(study.result)
    assert outline.value_columns(check) == {"base": "production"}
    assert outline.value_columns(replace(check, kind="stale")) == {}


def test_a_changed_row_that_blinding_hides_is_approved_only_in_its_own_finding(study, server):
    study.deliver("qc", AGE={0: 51}, TRT01A={4: "Active"})
    study.run()
    study.settle("ADSL.TRT01A")
    study.deliver("qc", AGE={0: 51}, TRT01A={4: "Active", 5: "Active"})
    study.run()
    hidden, other = study.explain("ADSL.TRT01A"), study.explain("ADSL.AGE")
    approved = "//form[starts-with(@action, '/approve')]//*[@name='finding']/@value"
    both = part(server, "detail", selected=["ADSL.AGE", "ADSL.TRT01A"])
    assert both.xpath(approved) == part(server, "decisions").xpath(approved) == [other.id]
    assert part(server, "detail", finding="ADSL.TRT01A").xpath(approved) == [hidden.id]
