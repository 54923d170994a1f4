"""Knock-ons that are proved by running the programs on patched upstream datasets."""

import json
import shutil

import polars as pl
import pytest

from clinic.execution.sandboxes import working_sandbox
from clinic.records.case import load_case
from clinic.setup.pilot_data import unpack
from clinic.study.run import run_case

pytestmark = pytest.mark.skipif(not working_sandbox(), reason="no sandbox works here")

START = "import os, polars as pl\nfolder = lambda name: os.environ['CLINIC_' + name]\n"
ADSL = """adsl = pl.read_parquet(folder('SDTM') + '/dm.parquet')
adsl = adsl.filter({kept}).select('USUBJID', 'SITEID', OLDFL={old}, SCORE={score})
adsl.write_parquet(folder('OUT') + '/adsl.parquet')
"""
COUNTS = """adsl = pl.read_parquet(folder('ADAM') + '/adsl.parquet')
counts = adsl.group_by('SITEID').agg(N={count})
counts.write_parquet(folder('OUT') + '/counts.parquet')
"""
RIGHT = {
    "kept": "True",
    "old": "pl.col('AGE') >= 65",
    "score": "1",
    "count": "(pl.col('OLDFL') * pl.col('SCORE')).sum()",
}
SPEC = {
    "ADSL": {
        "keys": ["USUBJID"],
        "variables": [{"name": name} for name in ("USUBJID", "SITEID", "OLDFL", "SCORE")],
    },
    "COUNTS": {
        "table": True,
        "keys": ["SITEID"],
        "variables": [
            {"name": "SITEID"},
            {"name": "N", "method": "As the plan weighs ADSL.OLDFL."},
        ],
    },
}


@pytest.fixture
def run(tmp_path):
    """Runs a case of three sites, in which QC's programs have the given faults."""
    (tmp_path / "sdtm").mkdir()
    ages = [65, 70, 50, 65, 71, 51, 66, 72, 52]
    dm = {"USUBJID": list("abcdefghi"), "SITEID": list("111222333"), "AGE": ages}
    pl.DataFrame(dm).write_parquet(tmp_path / "sdtm" / "dm.parquet")
    (tmp_path / "spec.yaml").write_text(json.dumps({"datasets": SPEC}), encoding="utf-8")

    def run(production=None, qc=None, **faults):
        for side, code in (("production", RIGHT), ("qc", RIGHT | faults)):
            (tmp_path / side).mkdir(exist_ok=True)
            for name, program in (("adsl", ADSL), ("counts", COUNTS)):
                text = START + program.format(**code)
                (tmp_path / side / f"{name}.py").write_text(text, encoding="utf-8")
        sides = {
            "production": production or {"programs": "production"},
            "qc": qc or {"programs": "qc"},
        }
        case = {"spec": "spec.yaml", "sdtm": "sdtm", "implementers": sides}
        (tmp_path / "case.yaml").write_text(json.dumps(case), encoding="utf-8")
        run.steps = []
        result = run_case(load_case(tmp_path), progress=run.steps.append).result
        assert not result.failures
        in_table = [finding for finding in result.findings if finding.dataset == "COUNTS"]
        return {(it.count, it.proved, *it.follows_from) for it in in_table}

    return run


def reruns(run):
    return [step for step in run.steps if "again" in step]


def test_a_knock_on_is_proved_once_and_leaves_the_sides_outputs_alone(run, tmp_path):
    assert run(old="pl.col('AGE') > 65") == {(2, True, "ADSL.OLDFL")}
    assert len(reruns(run)) == 2
    assert run(old="pl.col('AGE') > 65") == {(2, True, "ADSL.OLDFL")}
    assert not reruns(run)
    output = pl.read_parquet(tmp_path / ".clinic/sides/qc/counts/counts.parquet")
    assert output.sort("SITEID")["N"].to_list() == [1, 1, 2]

    second_fault = f"{RIGHT['count']} + 5 * (pl.col('SITEID').first() == '1')"
    found = run(old="pl.col('AGE') > 65", count=second_fault)
    assert found == {(1, True, "ADSL.OLDFL"), (1, None)}
    assert len(list((tmp_path / ".clinic/proofs/counts").iterdir())) == 2


def test_a_cell_with_two_roots_needs_both_even_where_the_spec_names_one(run):
    score = "pl.when(pl.col('USUBJID') == 'b').then(9).otherwise(1)"
    assert run(old="pl.col('AGE') > 65", score=score) == {
        (1, True, "ADSL.OLDFL"),
        (1, False, "ADSL.OLDFL", "ADSL.SCORE"),
    }


def test_lost_subjects_are_proved_to_lose_a_row_and_a_count(run):
    found = run(kept="~pl.col('USUBJID').is_in(list('aghi'))")
    assert found == {(1, True, "ADSL.rows")}


def test_one_program_is_enough_and_an_unconfined_one_is_never_given_the_others_data(run, tmp_path):
    unconfined = {"programs": "production", "unconfined": "A licence server."}
    assert run(unconfined, old="pl.col('AGE') > 65") == {(2, True, "ADSL.OLDFL")}
    assert {step.partition(":")[0] for step in reruns(run)} == {"qc"}
    found = run(unconfined, unconfined | {"programs": "qc"}, old="pl.col('AGE') > 65")
    assert found == {(2, False)} and not reruns(run)


@pytest.mark.slow
def test_the_demos_table_is_proved_without_rules_and_a_second_fault_stays_open(
    repository, tmp_path
):
    for folder in ("cases/pilot", "specs"):
        leave = shutil.ignore_patterns(".clinic", "out", "ledger", "rules.yaml")
        shutil.copytree(repository / folder, tmp_path / folder, ignore=leave)
    unpack("sdtm", tmp_path / "data/pilot/sdtm")
    program = tmp_path / "cases/pilot/production/teaesoc.py"
    text = program.read_text(encoding="utf-8")
    fault = 'table["NEVENTS"] += 100 * (table["AEBODSYS"] == "CARDIAC DISORDERS")\nsave(table'
    program.write_text(text.replace("save(table", fault), encoding="utf-8")

    result = run_case(load_case(tmp_path / "cases/pilot"), ["ADSL", "ADAE", "TEAESOC"]).result
    in_table = {it.id: it for it in result.findings if it.dataset == "TEAESOC"}
    planted = in_table.pop("TEAESOC.NEVENTS")
    assert (planted.count, planted.caused_by) == (3, None)
    assert {(it.caused_by, it.proved) for it in in_table.values()} == {("ADSL.TRT01A", True)}
    assert "A run of the programs" in in_table["TEAESOC.NSUBJ"].summary
