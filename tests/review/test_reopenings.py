import io
import sys

import pytest
from msgspec.structs import replace

from clinic.errors import ClinicError
from clinic.records.result import Failure
from clinic.records.runs import last_run
from clinic.reports.wording import since_last_run
from clinic.review.approvals import approve
from clinic.review.cell_matching import RunCells
from clinic.review.proposals import accept, confirm
from clinic.review.since_last_run import mark_changes
from clinic.review.standing import apply_ledger

NEXT_CUT = {0: 51, 1: 52, 3: 99, 7: 58}  # S-02 is gone, S-03 has changed, and S-07 is new


@pytest.fixture
def reopened(study):
    study.settle("ADSL.AGE")
    study.deliver("qc", AGE=NEXT_CUT)
    study.run()
    return study


def changes(result):
    """Diagnosis may divide the cells among several findings."""
    cells = [cell for reopening in result.reopened.values() for cell in reopening.examples]
    return sorted((cell.change, cell.key, cell.compare) for cell in cells)


def test_what_changed_is_known_until_it_is_approved_and_no_wildcard_takes_it(reopened):
    expected = [("changed", "USUBJID=S-03", "99"), ("new", "USUBJID=S-07", "58")]
    result = reopened.result
    assert changes(result) == expected and result.reopened["ADSL.AGE"].gone == 1
    with pytest.raises(ClinicError, match="was reopened, so it must be named"):
        confirm(reopened.case, "*", by="programmer")
    confirm(reopened.case, *result.reopened, by="programmer")
    assert changes(reopened.result) == expected

    # A second proposal is still held against what was last approved.
    accept(reopened.case, *result.reopened, by="programmer", reason="Small.")
    assert changes(reopened.result) == expected
    with pytest.raises(ClinicError, match="was reopened, so it must be named"):
        approve(reopened.case, "*", by="qc-lead")
    approve(reopened.case, *result.reopened, by="qc-lead")
    assert (reopened.result.verdict, reopened.result.reopened) == ("pass", {})


def test_a_command_shows_the_changed_rows_and_asks_at_a_terminal(study, cli, monkeypatch):
    study.settle("ADSL.AGE")
    study.deliver("qc", AGE={0: 51, 1: 52, 2: 53, 7: 58})
    study.run()
    assert "reopened (1 new or changed, 1 gone)" in cli("status", study.folder).out
    assert (
        "USUBJID=S-07  57          58" in cli("confirm", study.folder, "ADSL.AGE", "--by", "a").out
    )
    entry = study.result.decisions[-1].entry.short
    monkeypatch.setattr("clinic.cli.deciding._is_at_terminal", lambda: True)
    for answer, status in (("\n", "proposed"), ("y\n", "approved")):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        assert "USUBJID=S-07" in cli("approve", study.folder, entry, "--by", "qc-lead").out
        assert study.statuses == {"ADSL.AGE": status}


def test_a_proposal_that_only_lost_cells_can_be_confirmed_by_a_wildcard(study):
    study.explain("ADSL.AGE")
    study.deliver("qc", AGE={0: 51})
    study.run()
    confirm(study.case, "*", by="programmer")
    approve(study.case, "*", by="qc-lead")


def test_new_blame_reopens_for_that_reason_and_marks_no_cell(study):
    spec = "datasets: {ADSL: {table: true, variables: [{name: USUBJID}, {name: AGE}]}}"
    number = "CAST(substr(USUBJID, 3) AS INT)"
    rule = f"ADSL:\n  AGE: {number} + CASE WHEN {number} < 4 THEN 51 ELSE 50 END"
    study.settle("ADSL.AGE")
    (study.folder / "spec.yaml").write_text(spec, encoding="utf-8")
    (study.folder / "rules.yaml").write_text(rule, encoding="utf-8")
    study.configure(spec="spec.yaml")
    reopening = study.run().reopened["ADSL.AGE"]
    assert reopening.changed == 0
    assert reopening.why == [
        "A rule now shows that the base is wrong in ADSL.AGE. It did not when this was decided."
    ]

    approve(study.case, confirm(study.case, "ADSL.AGE", by="a").entries[0].id, by="qc-lead")
    study.configure()
    (study.folder / "rules.yaml").unlink()
    assert study.run().verdict == "pass"


@pytest.fixture
def treated(study):
    """TRT01AN is proved to follow from TRT01A, and both are approved."""
    study.deliver("qc", TRT01A={4: "Active", 5: "Active"}, TRT01AN={4: 1, 5: 1})
    study.run()
    accept(study.case, "ADSL.TRT01A", by="programmer", reason="Old.", ground="qc-wrong")
    approve(study.case, "ADSL.TRT01A", by="qc-lead")
    return study


def without_proof(study):
    """The last run, as if a fault in another row had spoiled the proof."""
    run = last_run(study.case)
    run.result.findings[1].proved, run.result.findings[1].follows_from = False, []
    return run


def statuses(study, run):
    result = apply_ledger(study.case, RunCells(run)).run.result
    return {finding.id: finding.status for finding in result.findings}


def test_an_unchanged_knock_on_keeps_its_earlier_proof_while_its_cause_keeps_every_cell(treated):
    run = without_proof(treated)
    assert statuses(treated, run) == {"ADSL.TRT01A": "approved", "ADSL.TRT01AN": "approved"}
    run.cells = run.cells.slice(1)
    assert statuses(treated, run) == {"ADSL.TRT01A": "approved", "ADSL.TRT01AN": "open"}


def test_a_changed_cell_that_is_a_finding_of_its_own_leaves_the_rest_of_a_knock_on(treated):
    run = last_run(treated.case)
    run.result.findings.append(replace(run.result.findings[1], id="OWN", caused_by=None))
    run.cells[3, "finding"], run.cells[3, "compare"] = "OWN", "7"
    assert statuses(treated, run) == {
        "ADSL.TRT01A": "approved",
        "ADSL.TRT01AN": "approved",
        "OWN": "open",
    }


def test_nothing_is_fixed_that_the_last_run_did_not_compare_or_that_another_side_fails_too(study):
    def run_with(side):
        run = last_run(study.case)
        run.result.findings = [replace(run.result.findings[0], kind="check", side=side)]
        return run

    earlier, run = run_with("production"), run_with("both")
    mark_changes(run, earlier)
    assert since_last_run(run.result) == "Since the last run: 0 new, 1 changed, 0 fixed."
    earlier.result.failures = [Failure(dataset="ADSL", message="It crashed.")]
    run = last_run(study.case)
    mark_changes(run, earlier)
    assert since_last_run(run.result) is None and run.result.newly_compared == ["ADSL"]


def test_a_verdict_with_nothing_open_counts_what_is_approved(study, cli):
    study.settle("ADSL.AGE")
    assert "1 of 1 finding is approved." in cli("run", study.folder).out
