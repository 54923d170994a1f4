"""`clinic demo --agents`: the recording that comes with clinic, and live runs of a scripted model."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import polars as pl
import pytest

from clinic.execution.sandboxes import working_sandbox
from clinic.setup.demo_agents import RECORDING

pytestmark = pytest.mark.skipif(not working_sandbox(), reason="a model's code needs a sandbox")

PANDAS = """import os, clinic, yaml
dm = clinic.read_domain(os.environ["CLINIC_SDTM"], "DM").to_pandas()
spec = yaml.safe_load(open(os.environ["CLINIC_SPEC"]))["datasets"]["ADSL"]
dm = dm.assign(TRT01P=dm.ARM, TRT01A=dm.ACTARM).query("ARMCD != 'Scrnfail'")
for variable in spec["variables"]:
    dm[variable["name"]] = dm.get(variable["name"])
clinic.write(clinic.conform(dm, os.environ["CLINIC_SPEC"], "ADSL"), os.environ["CLINIC_OUT"] + "/adsl.parquet")
"""
POLARS = """from os import environ as env
from re import findall
from pathlib import Path
from polars import col, lit, read_parquet
from clinic import conform, write
people = read_parquet(Path(env["CLINIC_SDTM"], "dm.parquet")).filter(col("RFSTDTC") > "")
people = people.with_columns(col("ARM").alias(name) for name in ("TRT01P", "TRT01A"))
lacking = set(findall(r"name: (\\w+)", Path(env["CLINIC_SPEC"]).read_text())) - set(people.columns)
write(conform(people.with_columns(**dict.fromkeys(lacking, lit(None))), env["CLINIC_SPEC"], "ADSL"),
      Path(env["CLINIC_OUT"], "adsl.parquet"))
"""


def words(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """Runs clinic from the files that a wheel holds, away from the checkout and with no key."""
    library = tmp_path_factory.mktemp("site")
    project = tomllib.loads((repository / "pyproject.toml").read_text(encoding="utf-8"))
    included = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    for source, target in {"clinic": "clinic", **included}.items():
        (library / target).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (repository / source).is_dir() else shutil.copy
        copy(repository / source, library / target)

    def run(folder, *arguments, **variables):
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(library), "COLUMNS": "80"}
        command = [sys.executable, "-m", "clinic", *arguments]
        return subprocess.run(
            command, cwd=folder, env=environment | variables, capture_output=True, text=True
        )

    return run


@pytest.fixture
def recording(tmp_path):
    """Gives a copy of clinic's own recording, after a change to it."""

    def changed(change):
        content = json.loads(RECORDING.read_bytes())
        change(content)
        (tmp_path / "changed.json").write_text(json.dumps(content), encoding="utf-8")
        return tmp_path / "changed.json"

    return changed


def test_the_replay_runs_from_a_wheel_s_files_and_ends_in_an_approved_note(installed, tmp_path):
    done = installed(tmp_path, "demo", "--agents")
    assert done.returncode == 0, done.stderr
    text, folder = words(done.stdout), tmp_path / "demo-agents"
    assert "REPLAY" in done.stdout.splitlines()[0] and "Independence: enforced" in text
    assert max(map(len, done.stdout.splitlines())) <= 80
    for side, conversation in json.loads(RECORDING.read_bytes())["conversations"].items():
        steps = conversation["steps"]
        shown = re.findall(rf"^  {side} +(\d+)  ", done.stdout, re.M)
        assert list(map(int, shown)) == list(range(1, len(steps) + 1))
        submitted = json.loads(steps[-1]["calls"][0]["arguments"])["code"]
        assert (folder / "sealed" / side / "adsl.py").read_text(encoding="utf-8") == submitted
    assert re.findall(r"^(major|explainable) +ADSL.(\w+)  (\w+)", done.stdout, re.M) == [
        ("major", "SKNHISFL", "open"),
        ("major", "DCSRGR1", "open"),
        ("major", "SYSBPBL", "open"),
        ("explainable", "ORTHOFL", "approved"),
    ]
    assert "production assumed: The supine SYSBP with VSBLFL = Y" in text
    assert "qc assumed: The last non-missing supine SYSBP" in text

    adrg = (folder / "out" / "adrg.md").read_text(encoding="utf-8")
    assert "57 subjects" in adrg and "example-qc-lead" in adrg
    for side, flagged in (("production", 103), ("qc", 46)):  # as the note says
        adsl = pl.read_parquet(folder / ".clinic" / "sides" / side / "adsl" / "adsl.parquet")
        assert (adsl["ORTHOFL"] == "Y").sum() == flagged and str(flagged) in adrg

    again = installed(tmp_path, "demo", "--agents")
    assert "only run again" in again.stdout and "REPLAY" not in again.stdout
    assert len(list(folder.glob("ledger/*.json"))) == 2


@pytest.mark.slow
def test_without_a_sandbox_the_replay_says_what_it_cannot_show(cli, model, tmp_path, monkeypatch):
    monkeypatch.setenv("CLINIC_SANDBOX", "none")
    outcome = cli("demo", tmp_path, "--agents")
    text = words(outcome.out)
    assert outcome.status == 0, outcome.err
    assert "runs without a sandbox" in text and "Independence: attested" in text
    assert "not as recorded in 2 of the steps" in text and "ADSL.ORTHOFL approved" in text

    shutil.rmtree(tmp_path / "sealed")  # a live model does not inherit the leave to run unconfined
    live = cli("demo", tmp_path, "--agents", "--model", "m", "--base-url", model.url)
    assert "no sandbox works" in live.err and not model.requests


def test_another_profile_stops_the_replay(cli, recording, tmp_path):
    def change(content):
        for conversation in content["conversations"].values():
            conversation["briefing"] = conversation["briefing"].replace("DM: 306", "DM: 307")

    outcome = cli("demo", tmp_path / "demo", "--agents", "--replay", recording(change))
    assert outcome.status == 2 and "--record" in outcome.err
    assert "-DM: 307 rows, 306 subjects\n+DM: 306 rows" in outcome.err
    assert not list(tmp_path.glob("demo/sealed/*/*")) and not (tmp_path / "demo/ledger").exists()


def test_only_clinic_s_own_recording_runs_without_a_sandbox(
    cli, recording, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLINIC_SANDBOX", "none")
    live = ["--model", "m", "--base-url", model.url]
    for number, options in enumerate([["--replay", recording(lambda _: None)], live]):
        outcome = cli("demo", tmp_path / str(number), "--agents", *options)
        assert outcome.status == 2 and "no sandbox works" in outcome.err
    assert not model.requests


@pytest.mark.slow
def test_a_live_run_approves_nothing_and_its_recording_replays(cli, model, tmp_path, monkeypatch):
    def submit(code, **entry):
        log = [{"variable": "TRT01A", "rule": "From DM.", **entry}]
        return model.call("submit_program", code=code, derivation_log=log, known_limitations=[])

    query = {"variables": ["TRT01A"], "question": "Which arm?", "assumed": "The actual arm."}
    model.script("first", (429, "slow down"), model.call("raise_queries", queries=[query]))
    model.script("first", submit(PANDAS))
    model.script("second", model.call("describe_dataset", name="NOPE"), submit(POLARS))
    monkeypatch.setenv("DEMO_KEY", "a-secret-key")
    live = ["demo", tmp_path / "live", "--agents", "--base-url", model.url]
    live += ["--api-key-env", "DEMO_KEY", "--record", tmp_path / "new.json"]
    models = ["--model", "first", "--model", "second"]

    outcome = cli(*live, *models)
    assert outcome.status == 0, outcome.err
    text = words(outcome.out)
    assert "LIVE run with first and second" in text and "REPLAY" not in text
    assert "after a rate limit" in text
    assert "production 1 puts 1 question" in text
    assert "TRT01A differs in 12 of 254 rows" in text
    assert "production assumed: The actual arm. qc raised no doubt, and logged: From DM." in text
    assert "approved nothing" in text and not list(tmp_path.glob("live/ledger/*.json"))
    assert set(model.keys) == {"Bearer a-secret-key"}
    assert b"a-secret-key" not in (tmp_path / "new.json").read_bytes()

    assert "holds the work of first" in cli(*live, "--model", "third").err
    assert "holds the work of first" in cli("demo", tmp_path / "live", "--agents").err

    content = json.loads((tmp_path / "new.json").read_bytes())
    content["conversations"]["qc"]["system"] += " Be brief."
    (tmp_path / "reworded.json").write_text(json.dumps(content), encoding="utf-8")
    asked = len(model.requests)
    replay = cli("demo", tmp_path / "again", "--agents", "--replay", tmp_path / "reworded.json")
    text = words(replay.out)
    assert "written blind by first (replayed)" in text and len(model.requests) == asked
    assert "prompts have been reworded" in text and "approved nothing" in text

    content["values_sha256"] = "other"
    (tmp_path / "other.json").write_text(json.dumps(content), encoding="utf-8")
    other = cli("demo", tmp_path / "other", "--agents", "--replay", tmp_path / "other.json")
    assert other.status == 2 and "no longer give the recorded values" in other.err
    assert not list(tmp_path.glob("other/sealed/*/*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model m", "Add --agents"),
        ("--agents --base-url http://127.0.0.1/v1", "Add --model"),
        ("--agents --record new.json", "Add --model"),
        ("--agents --model m --replay old.json", "not both"),
        ("--agents --model a --model b --model c", "once or twice"),
        ("--agents --replay absent.json", "absent.json: No such file"),
        ("--agents --replay notes.txt", "is no recording"),
        (". --agents", "contains other files"),
    ],
)
def test_bad_options_lay_nothing_out(options, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    outcome = cli("demo", *options.split())
    assert outcome.status == 2 and message in outcome.err
    assert os.listdir() == ["notes.txt"]
