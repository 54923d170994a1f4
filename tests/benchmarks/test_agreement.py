import pytest


@pytest.fixture
def agreement(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "benchmarks" / "faults")
    import agreement

    return agreement


def test_every_shared_fault_can_be_planted(agreement):
    faults = [
        fault
        for one in agreement.catalogues("both_sides", agreement.Fault).values()
        for fault in one
    ]
    with agreement.studies() as studies:
        for fault in faults:
            edit = fault.edits[-1]
            assert edit.new in (studies[fault.study].plant(fault.edits) / edit.file).read_text(
                encoding="utf-8"
            )
    assert len({fault.id for fault in faults}) == len(faults)


@pytest.mark.slow
def test_correct_programs_pass_and_a_shared_fault_escapes_only_the_comparison(agreement):
    faults = {
        fault.id: fault for fault in agreement.catalogues("both_sides", agreement.Fault)["tuning"]
    }
    with agreement.studies() as studies:
        study = studies["synthetic"]
        assert agreement.findings(study, study.clean) == []
        score = agreement.score(study, faults["synthetic-time-excludes-first-day"], show=False)
    assert (score["comparison"], score["checks"]) == (0, 1)
