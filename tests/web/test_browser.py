"""A reviewer's jobs, done in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from clinic.review.approvals import withdraw
from clinic.review.proposals import note

READINGS = {"How production interpreted": "At consent.", "How qc interpreted": "At first dose."}


@pytest.fixture
def three(study):
    """AGE differs for 120 subjects, SITEID for one and RACE, which is critical, for two."""
    study.configure(primary=["ADSL.RACE"])
    study.deliver("production", range(120))
    ages = {n: 51 + n for n in range(120)}
    study.deliver("qc", range(120), AGE=ages, RACE={3: "ASIAN", 117: "ASIAN"}, SITEID={5: "9"})
    study.run()
    return study


def test_from_a_failed_run_to_a_sign_off_and_the_adrg(study, server, open_tab):
    tab = open_tab(server.url)
    page = tab.page
    expect(tab.verdict).to_have_text("Fail")
    tab.save("Explain", {**READINGS, "Reason": "Âge <b>per</b> plan.", "Your name": "programmer"})
    expect(tab.receipt).to_contain_text("ADSL.AGE")
    assert "Someone else" in tab.refusal("Approve")

    tab.view("Decisions")
    tab.save("Approve", {"Your name": "qc-lead"})
    expect(tab.verdict).to_have_text("Pass")
    tab.save("Write a note", {"Reason": "No pooling."})
    tab.save("Approve", {"Your name": "statistician"})

    page.get_by_role("link", name="ready to sign off").click()
    expect(tab.fill("Sign off")).to_contain_text("Âge <b>per</b> plan.")
    tab.save("Sign off", {"Data cut": "Lock"})
    assert [signoff.lapsed for signoff in study.result.signoffs] == [None]
    tab.save("Withdraw sign-off")
    assert study.result.signoffs[0].lapsed

    tab.view("ADRG")
    expect(page.locator(".document")).to_contain_text("Âge <b>per</b> plan.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as Markdown").click()
    assert "No pooling." in download.value.path().read_text(encoding="utf-8")


def test_a_subject_is_found_and_rows_are_ticked_across_pages(three, server, open_tab):
    tab = open_tab(server.url, "programmer")
    page = tab.page
    tab.search.fill("s-117")
    expect(tab.listed).to_have_text(["ADSL.RACE", "ADSL.AGE"])
    page.get_by_role("link", name="Subject S-117").click()
    expect(tab.details).to_contain_text("2 differences in 2 findings")
    tab.open("ADSL.AGE")
    expect(tab.rows).to_have_count(1)

    page.get_by_label("Find in these rows").fill("")
    expect(tab.rows).to_have_count(50)
    page.get_by_role("button", name="qc", exact=True).click()
    expect(page.locator("[aria-sort]")).to_have_count(1)
    tab.tick("S-02")
    page.get_by_role("button", name="Last").click()
    tab.tick("S-119")
    evidence = page.get_by_role("region", name="Evidence from these rows")
    expect(evidence).to_contain_text(re.compile("2 ticked rows.*S-02.*S-119", re.DOTALL))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all 120").click()
    assert download.value.path().read_bytes().count(b"ADSL.AGE") == 120

    page.reload()
    expect(tab.fill("Accept", {"Reason": "Small."})).to_contain_text("covers the 2 ticked rows")
    tab.save("Accept")
    (proposed,) = [finding for finding in three.result.findings if finding.status == "proposed"]
    assert {cell.key for cell in proposed.examples} == {"USUBJID=S-02", "USUBJID=S-119"}


def test_a_save_keeps_the_filter_the_place_the_name_and_other_text(three, server, open_tab):
    tab = open_tab(server.url, "programmer")
    page = tab.page
    tab.open("ADSL.SITEID")
    tab.fill("Comment", {"Your comment": "Ask the site"})
    tab.show("Open")
    tab.open("ADSL.AGE")
    page.get_by_role("button", name="Next").click()
    expect(tab.rows.first).not_to_contain_text("S-00")
    tab.fill("Comment", {"Your comment": "Half a thou"})
    first_row = tab.rows.first.element_handle()
    other_finding = tab.listed.first.element_handle()
    scrolled = page.locator(".rows").evaluate("rows => (rows.scrollTop = 200, rows.scrollTop)")

    tab.save("Accept", {"Reason": "Small."})
    expect(page.get_by_role("radio", name="Open", exact=True)).to_be_checked()
    expect(page.locator("#worklist [aria-current]")).to_contain_text("proposed")
    assert all(it.evaluate("node => node.isConnected") for it in (first_row, other_finding))
    assert page.locator(".rows").evaluate("rows => rows.scrollTop") == scrolled == 200
    comment = tab.fill("Comment")
    expect(comment.get_by_label("Your comment")).to_have_value("Half a thou")
    expect(comment.get_by_label("Your name")).to_have_value("programmer")
    tab.open("ADSL.SITEID")
    expect(tab.fill("Comment").get_by_label("Your comment")).to_have_value("Ask the site")


def test_the_keyboard_alone_works_through_the_list(three, server, open_tab):
    tab = open_tab(server.url, "programmer")
    keyboard, heading = tab.page.keyboard, tab.details.get_by_role("heading", level=2)
    keyboard.press("Escape")
    critical, *others = tab.listed.all_inner_texts()
    expect(heading).to_have_text(critical)
    for finding in others:
        keyboard.press("j")
        keyboard.press("a")
        expect(tab.page.get_by_role("form", name="Accept").get_by_label("Reason")).to_be_focused()
        expect(heading).to_have_text(finding)
        keyboard.type("A jot: keys are text here.")
        keyboard.press("Control+Enter")
        expect(tab.receipt).to_contain_text(finding)
    assert three.statuses == {
        "ADSL.RACE": "open",
        "ADSL.AGE": "proposed",
        "ADSL.SITEID": "proposed",
    }
    tab.show("New")
    expect(tab.listed).to_have_text(["ADSL.RACE"])
    keyboard.press("/")
    keyboard.type("asian")
    keyboard.press("Enter")
    expect(heading).to_have_text("ADSL.RACE")


def test_many_findings_are_decided_at_once_and_a_critical_one_only_by_name(three, server, open_tab):
    tab = open_tab(server.url, "programmer")
    page = tab.page
    page.get_by_label("Select all").check()
    expect(tab.details).to_contain_text("2 findings selected")
    expect(tab.receipt).to_contain_text("1 left out")
    tab.save("Assign", {"Side that must fix it": "qc"})
    assert set(three.result.assignments) == {"ADSL.AGE", "ADSL.SITEID"}
    expect(page.locator("#worklist :checked")).to_have_count(0)

    def select(*findings):
        for finding in findings:
            page.get_by_label(f"Select {finding}").check()
        expect(tab.details).to_contain_text(f"{len(findings)} findings selected")

    select("ADSL.AGE", "ADSL.SITEID", "ADSL.RACE")
    page.get_by_label("Grade").select_option("major")
    expect(tab.details).to_contain_text("2 findings selected")
    page.get_by_label("Grade").select_option("")
    tab.save("Withdraw assignment")

    select("ADSL.AGE", "ADSL.SITEID", "ADSL.RACE")
    tab.save("Accept", {"Reason": "An old extract.", "Why it stays": "the QC side is wrong"})
    select("ADSL.AGE", "ADSL.SITEID", "ADSL.RACE")
    tab.save("Approve", {"Your name": "qc-lead"})
    expect(tab.verdict).to_have_text("Pass")
    assert [decision.entry.ground for decision in three.result.decisions] == ["qc-wrong"] * 3


def test_a_new_data_cut_is_noticed_and_a_reopened_finding_confirmed(study, server, open_tab):
    study.settle("ADSL.AGE", ticked=[0])
    tab = open_tab(server.url, "programmer")
    tab.tick("S-01")
    tab.fill("Accept", {"Reason": "Small."})
    study.deliver("qc", AGE={0: 59, 1: 52, 2: 53, 3: 54})
    expect(tab.verdict).to_have_text("Out of date")
    study.run()
    assert "last run" in tab.refusal("Accept")
    tab.details.get_by_role("button", name="Reload").click()

    # The ticks were positions in the earlier run. Without them, the text would cover every row.
    form = tab.fill("Accept")
    expect(form).to_contain_text("It covers all 3 cells of ADSL.AGE.")
    form.get_by_role("button", name="Accept").click()
    expect(form.get_by_role("alert")).to_contain_text("Nothing was saved")

    tab.show("Reopened")
    expect(tab.listed).to_have_count(1)
    tab.open(tab.listed.inner_text())
    tab.save("Confirm")
    assert {it.count: it.status for it in study.result.findings} == {3: "open", 1: "proposed"}


def test_a_second_tab_decides_only_on_what_it_has_shown(study, server, open_tab):
    first_part = study.settle("ADSL.AGE", ticked=[0, 1, 2])
    stale, other = open_tab(server.url, "programmer"), open_tab(server.url, "statistician")
    expect(stale.rows).to_have_text([re.compile("S-03")])
    stale.fill("Accept", {"Reason": "Small."})

    other.save("Accept", {"Reason": "Tiny."})
    withdraw(study.case, first_part.id, by="qc-lead")
    # The list follows what others do. The finding that is being read stays as it was shown.
    expect(stale.page.locator("#stale")).to_be_visible()
    expect(stale.page.locator("main")).to_have_css("filter", "grayscale(1)")
    expect(stale.rows).to_have_text([re.compile("S-03")])
    assert "out of date" in stale.refusal("Accept")

    stale.save("Comment", {"Your comment": "Shows the finding again."})
    expect(stale.rows).to_have_count(3)
    expect(stale.details).to_contain_text("This has changed since it was last shown to you")
    expect(stale.details.locator(".changed-notice")).to_be_visible()
    stale.save("Accept")
    assert study.result.decisions[-1].entry.covers[0].count == 3


def test_a_second_tab_cannot_withdraw_or_sign_over_what_it_never_showed(study, server, open_tab):
    study.explain("ADSL.AGE")
    stale, other = open_tab(server.url, "programmer"), open_tab(server.url, "qc-lead")
    other.save("Approve")
    assert "ADSL.AGE is out of date" in stale.refusal("Withdraw")

    stale.view("Datasets")
    note(study.case, "ADSL", by="statistician", reason="No pooling.")
    assert "out of date" in stale.refusal("Sign off")
    assert study.result.signoffs == []


def test_the_report_needs_no_server_and_finds_a_subject(three, open_tab):
    three.run(out=three.case.out)
    page = open_tab((three.case.out / "report.html").as_uri()).page
    page.get_by_label("Search").fill("S-117")
    expect(page.locator(".finding:visible")).to_have_text([re.compile("ADSL.RACE")])
    page.locator(".attention").get_by_role("link", name="ADSL.AGE").click()
    expect(page.get_by_text("These are the first 25 of 120")).to_be_visible()
