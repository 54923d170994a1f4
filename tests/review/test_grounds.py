import pytest

from clinic.errors import ClinicError
from clinic.records.runs import last_run
from clinic.review.approvals import approve, signoff, withdraw
from clinic.review.proposals import accept, assign, confirm

TREATED = {"TRT01A": {4: "Active", 5: "Active"}, "TRT01AN": {4: 1, 5: 1}}


@pytest.fixture
def critical(study):
    study.deliver("qc", **TREATED)
    study.run()
    return study


@pytest.mark.parametrize("ground", ["qc-wrong", "spec-wrong", "data-issue"])
def test_a_ground_closes_a_named_critical_finding_and_is_counted(critical, cli, ground):
    options = "--by", "programmer", "--reason", "Known since May.", "--as", ground
    assert cli("accept", critical.folder, "ADSL.*", *options).status == 2
    assert cli("accept", critical.folder, "ADSL.TRT01A", *options).status == 0
    assert critical.run().verdict == "fail"
    approve(critical.case, "ADSL.TRT01A", by="qc-lead")
    result = critical.run()
    assert (result.verdict, result.totals.grades["critical"]) == ("pass", 2)
    (signed,) = signoff(critical.case, "ADSL", by="qc-lead").entries
    assert signed.accepted == result.totals.accepted and signed.accepted[ground].critical == 2
    shown = cli("status", critical.folder).out
    assert shown.count("2 findings (2 critical) are accepted because") == 2
    assert ("no independent confirmation of 4 cells" in shown) == (ground == "qc-wrong")
    assert ("Known since May." in critical.adrg()) == (ground != "qc-wrong")


def test_a_fault_of_production_cannot_be_blamed_on_qc(study):
    study.deliver("production", [*range(12), 3])
    study.run()
    with pytest.raises(ClinicError, match="shows production to be wrong"):
        accept(study.case, "ADSL.duplicates", by="programmer", reason="No.", ground="qc-wrong")


def test_confirming_keeps_the_ground(critical):
    accept(critical.case, "ADSL.TRT01A", by="programmer", reason="Old.", ground="qc-wrong")
    critical.deliver("qc", TRT01A={4: "Active"})
    critical.run()
    assert confirm(critical.case, "ADSL.TRT01A", by="programmer").entries[0].ground == "qc-wrong"


def test_an_assigned_finding_stays_open_and_assigned_while_its_cells_change(study):
    assign(study.case, "ADSL.AGE", to="QC", by="qc-lead")
    with pytest.raises(ClinicError, match="assigned to qc"):
        accept(study.case, "*", by="programmer", reason="Small.")
    study.deliver("qc", AGE={7: 1})
    result = study.run()
    assert (result.verdict, result.assignments["ADSL.AGE"].to) == ("fail", "qc")
    assign(study.case, "ADSL.AGE", to="base", by="qc-lead")
    assert study.result.assignments["ADSL.AGE"].to == "production"
    withdraw(study.case, "ADSL.AGE", by="qc-lead")
    assert study.result.assignments == {}
    with pytest.raises(ClinicError, match="production or qc"):
        assign(study.case, "ADSL.AGE", to="nobody", by="qc-lead")


def test_ticked_rows_are_decided_and_the_others_stay_open(study):
    cells = last_run(study.case).cells.with_row_index("cell")
    ticked = cells.filter(subject="S-02")["cell"].to_list()
    study.settle("ADSL.AGE", ticked=ticked)
    parts = {it.status: [cell.key for cell in it.examples] for it in study.result.findings}
    assert parts["approved"] == ["USUBJID=S-02"] and len(parts["open"]) == 3
    with pytest.raises(ClinicError, match="not rows of ADSL.AGE"):
        study.explain("ADSL.AGE", ticked=ticked)
