"""After any edits, a run equals a run with no result cache, and repeats no more than it must."""

import json
import os
import random
import shutil

import polars as pl
import pytest

from clinic.checks import all_checks
from clinic.study import assessment, kept_comparisons, run_inputs

SEEDS = range(int(os.environ.get("CLINIC_SEEDS", 1)))
SUBJECTS = {"USUBJID": ["A", "B", "C", "D"], "AGE": [50, 60, 70, 80]}
DATASETS = {
    "adsl": SUBJECTS | {"RISK": [5, 6, 7, 8]},
    "advs": SUBJECTS | {"AVAL": [1, 2, 3, 4], "SCORE": [2, 4, 6, 8]},
    "adqs": SUBJECTS | {"TOTAL": [1, 2, 3, 4]},
}


class EditedCase:
    """ADQS reads ADVS only through rules.yaml. Every edit keeps its file's time."""

    def __init__(self, case):
        self.case, self.folder = case, case.folder
        self.factor, self.total, self.settings = 2, "max", {}
        for name, columns in DATASETS.items():
            for side in "ab":
                self.write(f"{side}/{name}.csv", pl.DataFrame(columns).write_csv())
        self.write("sdtm/dm.csv", pl.DataFrame(SUBJECTS).write_csv())
        self.write_settings()

    def write(self, name, text):
        self.case.write(name, text)
        os.utime(self.folder / name, (1e9, 1e9))

    def write_settings(self):
        methods = {"SCORE": f"AVAL * {self.factor}", "RISK": "See DM.NOSUCH."}
        datasets = {}
        for name, columns in DATASETS.items():
            variables = [{"name": it, "method": methods.get(it)} for it in columns]
            variables[1]["source"] = "DM.AGE" if name == "adsl" else "ADSL.AGE"
            datasets[name.upper()] = {"keys": ["USUBJID"], "variables": variables}
        self.write("spec.yaml", json.dumps({"datasets": datasets}))
        total = f"(SELECT {self.total}(AVAL) FROM ADVS WHERE ADVS.USUBJID = ADQS.USUBJID)"
        self.write("rules.yaml", json.dumps({"ADQS": {"TOTAL": total}}))
        self.case.configure(spec="spec.yaml", sdtm="sdtm", **self.settings)

    def change(self, name, variable, row=0):
        """The file keeps its size too."""
        frame = pl.read_csv(self.folder / name)
        value = frame[row, variable]
        frame[row, variable] = value - value % 10 + (value + 1) % 10
        self.write(name, frame.write_csv())


class Edits:
    """Each method is one thing that may happen between two runs."""

    def __init__(self, edited, chance):
        self.edited, self.case, self.chance = edited, edited.case, chance

    def one_side(self):
        name = self.chance.choice(list(DATASETS))
        variable = self.chance.choice(list(DATASETS[name])[1:])
        side = self.chance.choice("ab")
        self.edited.change(f"{side}/{name}.csv", variable, self.chance.randrange(4))

    def upstream_on_both_sides(self):
        for side in "ab":
            self.edited.change(f"{side}/advs.csv", "AVAL", 3)

    def sdtm(self):
        self.edited.change("sdtm/dm.csv", "AGE", self.chance.randrange(4))

    def spec(self):
        self.edited.factor = 5 - self.edited.factor
        self.edited.write_settings()

    def rules(self):
        self.edited.total = "count" if self.edited.total == "max" else "max"
        self.edited.write_settings()

    def settings(self):
        options = [{"tolerance": 5}, {"primary": ["ADQS"]}, {"unblinded": True}]
        options.append({"compare": {"ADVS": {"where": "AVAL > 1"}}})
        self.edited.settings = self.chance.choice(options)
        self.edited.write_settings()

    def lost_dataset(self):
        path = self.case.folder / "b" / "advs.csv"
        text = path.read_text()
        path.unlink()
        self.run()
        self.edited.write("b/advs.csv", text)

    def other_file(self):
        self.edited.write("a/figure.pdf", str(self.chance.random()))

    def narrowed_run(self):
        self.run("--dataset", self.chance.choice(list(DATASETS)), "--fail-on", "critical")

    def answer(self):
        query = self.chance.choice(self.case("queries", "--json").json["queries"])["id"]
        assert self.case("answer", query, "--by", "author", "--text", "Any value.").status == 0

    def decision(self):
        findings = json.loads((self.case.folder / "out/result.json").read_bytes())["findings"]
        for finding in [it for it in findings if it["status"] == "open"][:2]:
            if self.case.explain(finding["id"]).status == 0:
                self.case("approve", finding["id"], "--by", "qc-lead")

    def lost_ledger(self):
        shutil.rmtree(self.case.folder / "ledger", ignore_errors=True)

    def lost_reports(self):
        shutil.rmtree(self.case.folder / "out")

    def damaged_cache(self):
        files = sorted((self.case.folder / ".clinic" / "cache").iterdir())
        contents = [file.read_bytes() for file in files]
        for file, content in zip(files, contents, strict=True):
            place = self.chance.randrange(len(content))
            flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
            another = self.chance.choice(contents)
            file.write_bytes(self.chance.choice([content[:place], flipped, another, b""]))


@pytest.fixture
def edited(case):
    return EditedCase(case)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_equals_a_run_with_no_cache(edited, run_both_ways, seed):
    edits = Edits(edited, random.Random(seed))
    names = [name for name in vars(Edits) if not name.startswith("_")]
    names += ["one_side", "one_side", "decision"]
    edits.chance.shuffle(names)
    edits.run = lambda *arguments: run_both_ways(edited.folder, *arguments)
    assert edits.run().status == 0
    for name in names:
        getattr(edits, name)()
        edits.run()


@pytest.fixture
def steps(edited, monkeypatch):
    """Runs the case, and gives the steps that were worked out anew."""
    done = []

    def watch(module, function, name_of):
        original = getattr(module, function)

        def watched(*arguments):
            done.append(name_of(*arguments))
            return original(*arguments)

        monkeypatch.setattr(module, function, watched)

    watch(kept_comparisons, "compare_datasets", lambda name, *_: f"compare {name}")
    watch(all_checks, "_check_dataset", lambda _, __, name, *___: f"check {name}")
    watch(assessment, "diagnose", lambda *_: "diagnose")

    def run():
        done.clear()
        edited.case.run()
        return set(done)

    assert len(run()) == 7
    return run


def test_only_what_depends_on_an_edit_is_worked_out_again(edited, steps):
    assert steps() == set()
    edited.change("b/adqs.csv", "TOTAL")
    assert steps() == {"compare ADQS", "check ADQS", "diagnose"}
    edited.case.close("ADQS.TOTAL")
    assert steps() == set()
    edited.change("b/advs.csv", "AVAL")
    assert steps() == {"compare ADVS", "check ADVS", "check ADQS", "diagnose"}


def test_an_answer_changes_what_a_finding_quotes(edited, run_both_ways):
    for side in "ab":
        edited.change(f"{side}/advs.csv", "SCORE")
    run_both_ways(edited.folder)
    edited.case("accept", "ADVS.SCORE", "--as", "spec-wrong", "--by", "a", "--reason", "Odd.")
    assert edited.case("answer", "ADVS.SCORE.slip", "--by", "b", "--text", "Halve it.").status == 0
    assert "Answer to a query: Halve it." in run_both_ways(edited.folder, "--json").out


def test_a_cache_of_another_installation_is_not_used(steps, monkeypatch):
    monkeypatch.setattr(run_inputs, "_software", lambda: "another")
    assert len(steps()) == 7


def test_nothing_is_kept_of_a_run_during_which_a_file_changed(edited, run_both_ways, monkeypatch):
    """Else the values that were read would be kept under the hash of other values."""
    edited.change("b/adqs.csv", "TOTAL")
    differing = (edited.folder / "b/adqs.csv").read_text()
    original = kept_comparisons.compare_datasets

    def compare_after_an_edit(name, base, _compare, options):
        edited.write("b/adqs.csv", (edited.folder / "a/adqs.csv").read_text())
        return original(name, base, base, options)

    with monkeypatch.context() as patch:
        patch.setattr(kept_comparisons, "compare_datasets", compare_after_an_edit)
        assert "changed during the run" in edited.case("run").err
    edited.write("b/adqs.csv", differing)
    assert run_both_ways(edited.folder).status == 1


def test_an_entry_that_was_altered_is_not_used(edited, run_both_ways):
    edited.change("b/adqs.csv", "TOTAL")
    edited.case.run()
    for file in (edited.folder / ".clinic" / "cache").iterdir():
        file.write_bytes(file.read_bytes().replace(b"major", b"minor"))
    assert run_both_ways(edited.folder, "--fail-on", "major").status == 1
