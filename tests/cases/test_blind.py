import shutil

import pytest

from clinic.execution.sandboxes import working_sandbox


@pytest.mark.slow
def test_the_sealed_programs_rerun_and_agree_with_no_model(cli, repository, tmp_path):
    if not working_sandbox():
        pytest.skip("a model's code needs a sandbox")
    for part in ("cases/blind", "specs", "data/synthetic/sdtm"):
        shutil.copytree(
            repository / part, tmp_path / part, ignore=shutil.ignore_patterns(".clinic", "out")
        )
    outcome = cli("run", tmp_path / "cases" / "blind", "--json")
    assert (outcome.status, outcome.err, len(outcome.json["datasets"])) == (0, "", 4)
    independence = outcome.json["independence"]
    assert independence["level"] == "enforced"
    assert [side["authorship"] for side in independence["sides"]] == ["blind_agent"] * 2
