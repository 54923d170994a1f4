"""Release 0.1.0 made this frozen ledger, with every kind of entry, and the last run."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def history(case):
    shutil.copytree(Path(__file__).with_name("history_format_1"), case.folder, dirs_exist_ok=True)
    (case.folder / ".clinic").mkdir()
    (case.folder / "last").rename(case.folder / ".clinic" / "last")
    return case


def test_the_last_run_is_read_before_the_case_is_run_again(history):
    status = history("status")
    assert status.status == 0 and "signed off" in status.out and "Final" in status.out
    assert "Not small." in history("trace", "ADXX.HEIGHT").out
    assert history("adrg", "-o", history.folder / "adrg.md").status == 0
    assert "As collected." in (history.folder / "adrg.md").read_text(encoding="utf-8")
    assert history("verify").status == 0


def test_every_kind_of_entry_keeps_its_meaning(history):
    result = history.run()
    states = [(decision["entry"]["action"], decision["state"]) for decision in result["decisions"]]
    assert states == [
        ("accept", "approved"),
        ("accept", "rejected"),
        ("explain", "replaced"),
        ("explain", "awaiting_base"),
        ("explain", "reopened"),  # of a missing dataset
        ("note", "approved"),
        ("note", "withdrawn"),
        ("note", "proposed"),
    ]
    assert [comment["reason"] for comment in result["comments"]] == ["Please fix it."]
    (signoff,) = result["signoffs"]
    assert (signoff["entry"]["cut"], signoff["lapsed"]) == ("Final", None)


def test_a_decision_on_some_rows_covers_no_others(history):
    on_age = [finding for finding in history.run()["findings"] if finding["variable"] == "AGE"]
    counts = sorted((finding["status"], finding["count"]) for finding in on_age)
    assert counts == [("approved", 1), ("open", 1)]


def test_a_decision_on_a_missing_dataset_is_reopened_without_blaming_the_files(history):
    decisions = history.run()["decisions"]
    (decision,) = (it for it in decisions if it["state"] == "reopened")
    assert "may have changed" in decision["why"]
    assert "QC does not derive it." in history("confirm", "ADZZ.dataset", "--by", "programmer").out
