"""Drives a small case through random edits, runs, decisions and stale requests.

It holds clinic to a plain model: there is no pass and no standing sign-off unless each difference
that exists now was shown to both people who closed it. The model knows nothing of hashes, ledgers
or diagnosis. It keeps the data as lists of rows, and works the differences out by itself.
The last run of each round is also held to a run that has no result cache.
"""

import copy
import gzip
import json
import os
import random
import runpy
import struct
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import polars as pl
import pytest

import clinic
from clinic.records.case import load_case
from clinic.review.standing import last_standing
from clinic.web.server import ReviewServer

FORMATS = ["xpt", "sas7bdat", "parquet", "json", "rds", "csv", "xlsx", "program"]
VARIANTS = [
    "ndjson",
    "dsjc",
    "rda",
    "tsv",
    "csv.gz",
]  # their readers are those of the formats above
ROUNDS = dict.fromkeys(FORMATS, 4) | dict.fromkeys(VARIANTS, 1)
SEEDS = range(int(os.environ.get("CLINIC_SEEDS", 1)))
SIDES = ("production", "qc")
PEOPLE = ("first", "second", "third")
NUMBERS = ("AGE", "AVAL", "BASE", "CHG")
READINGS = {"chosen": "base", "base_reading": "One way.", "compare_reading": "Another."}
SAS = runpy.run_path(str(Path(__file__).parents[1] / "datasets" / "sas7bdat_files.py"))
PROGRAM = """
import csv, os
from helper import ROWS
with open(os.environ["CLINIC_OUT"] + "/adxx.csv", "w", newline="") as file:
    csv.writer(file).writerows(ROWS)
"""


# The files


def write(rows, path):
    frame, suffix = pl.DataFrame(rows), path.name.partition(".")[2]
    if suffix == "sas7bdat":
        columns = [(name, 8, kind == pl.String) for name, kind in frame.schema.items()]
        records = [b"".join(map(sas_value, row)) for row in frame.rows()]
        path.write_bytes(SAS["sas7bdat"](columns, records))
    elif suffix in ("rds", "rda"):
        path.write_bytes(r_file(frame, suffix))
    elif suffix == "xlsx":
        frame.write_excel(path)
    elif suffix == "tsv":
        frame.write_csv(path, separator="\t")
    elif suffix == "csv.gz":
        path.write_bytes(gzip.compress(frame.write_csv().encode()))
    else:
        clinic.write(frame, path)


def sas_value(value):
    return value.encode().ljust(8) if isinstance(value, str) else struct.pack("<d", value)


def r_file(frame, suffix):
    def numbers(*values):
        return struct.pack(f">{len(values)}i", *values)

    def text(value):
        return numbers(0x40009, len(value)) + value.encode()

    def vector(values):
        if isinstance(values[0], str):
            return numbers(16, len(values)) + b"".join(map(text, values))
        return numbers(14, len(values)) + struct.pack(f">{len(values)}d", *values)

    def tagged(name, value):
        return numbers(0x402, 1) + text(name) + value

    content = numbers(0x313, frame.width) + b"".join(vector(it.to_list()) for it in frame)
    content += tagged("names", vector(frame.columns)) + tagged("class", vector(["data.frame"]))
    content += tagged("row.names", numbers(13, 2, -(2**31), -frame.height)) + numbers(254)
    header = b"X\n" + numbers(2, 0x40200, 0x20300)
    if suffix == "rda":
        return b"RDX2\n" + header + tagged("data", content) + numbers(254)
    return header + content


# The model


@dataclass(frozen=True)
class Difference:
    dataset: str
    kind: str
    variable: str | None
    key: str | None
    content: str  # every value that the difference consists of


def as_text(row):
    return sorted((name, str(value)) for name, value in row.items())


def differences(data, by_position):
    base, compare = (data[side] for side in SIDES)
    found = set()
    for name in base.keys() | compare.keys():
        ours, theirs = base.get(name), compare.get(name)
        if name == "FIGURE":
            if ours != theirs:
                found.add(Difference(name, "not_compared", None, None, repr((ours, theirs))))
        elif ours is None or theirs is None:
            whole = [rows and sorted(map(as_text, rows)) for rows in (ours, theirs)]
            found.add(Difference(name, "missing_dataset", None, None, repr(whole)))
        else:
            found |= dataset_differences(name, ours, theirs, by_position and name == "ADXX")
    return found


def dataset_differences(name, base, compare, by_position):
    by_key = defaultdict(lambda: ([], []))
    for side, rows in enumerate((base, compare)):
        for number, row in enumerate(rows, 1):
            key = f"row {number}" if by_position else f"USUBJID={row['USUBJID']}"
            by_key[key][side].append(row)

    found = set()
    for variable in base[0].keys() ^ compare[0].keys():
        column = [
            (key, side, str(row[variable]))
            for key, sides in by_key.items()
            for side in (0, 1)
            for row in sides[side]
            if variable in row
        ]
        found.add(Difference(name, "missing_variable", variable, None, repr(sorted(column))))
    for key, (ours, theirs) in by_key.items():
        whole = [sorted(map(as_text, rows)) for rows in (ours, theirs)]
        if len(ours) > 1 or len(theirs) > 1:
            repeated = [rows if len(rows) > 1 else None for rows in whole]
            found.add(Difference(name, "rows", None, key, repr(repeated)))
        elif not ours or not theirs:
            found.add(Difference(name, "rows", None, key, repr(whole)))
        else:
            for variable in ours[0].keys() & theirs[0].keys():
                values = str(ours[0][variable]), str(theirs[0][variable])
                if values[0] != values[1]:
                    content = repr(whole if by_position else values)
                    found.add(Difference(name, "values", variable, key, content))
    return found


@dataclass
class View:
    """What a person has on the screen, and the data that the run was made from."""

    result: object
    cells: pl.DataFrame
    data: dict
    by_position: bool

    def shown_with(self, finding, site=None):
        """The differences that one finding lists, or those of them whose row is at `site`."""
        kind = "rows" if finding.kind in ("unmatched_rows", "duplicate_keys") else finding.kind
        cells = self.cells.filter(finding=finding.id)
        keys = {cell["key"] for cell in cells.to_dicts() if self.is_at(finding, cell, site)}
        every = differences(self.data, self.by_position)
        shown = {
            it
            for it in every
            if (it.dataset, it.kind) == (finding.dataset, kind)
            and it.variable in (None, finding.variable)
            and it.key in (None, *keys)
        }
        if finding.variable in ("AVAL", "BASE") and kind == "values":
            shown |= {it for it in every if self.is_change_from_baseline(it, finding, keys)}
        return shown

    def is_at(self, finding, cell, site):
        if site is None:
            return True
        side = "production" if cell["base_row"] is not None else "qc"
        row = cell["base_row"] if side == "production" else cell["compare_row"]
        return row is not None and self.data[side][finding.dataset][row].get("SITE") == site

    def is_change_from_baseline(self, difference, root, keys):
        """The one knock-on that the data can prove: CHG, where both sides have AVAL - BASE."""
        if (difference.dataset, difference.variable) != (root.dataset, "CHG"):
            return False
        cells = self.cells.filter(finding=root.id, key=difference.key or "")
        if difference.key not in keys:
            return False
        places = cells.select("base_row", "compare_row").row(0)
        rows = [self.data[side][root.dataset][at] for side, at in zip(SIDES, places, strict=True)]
        return all(int(it["CHG"]) == int(it["AVAL"]) - int(it["BASE"]) for it in rows)


@dataclass
class Proposal:
    by: str
    shown: set
    approvers: set = field(default_factory=set)
    ended: bool = False


# The case, and what people do with it


class Trial:
    def __init__(self, folder, format, seed, cli, run_both_ways):
        self.folder, self.format, self.cli = folder, format, cli
        self.run_both_ways = run_both_ways
        self.random = random.Random(f"{format} {seed}")
        self.by_position = self.random.random() < 0.3
        rows = [self.new_row(number) for number in range(5)]
        self.data = {side: {"ADXX": copy.deepcopy(rows), "FIGURE": "a"} for side in SIDES}
        self.on_disk = {side: {} for side in SIDES}
        self.proposals, self.signed, self.views, self.log = {}, {}, [], []

        case = {"implementers": {side: {"delivered": side} for side in SIDES}}
        case["compare"] = {
            "ADXX": {"by_position": True} if self.by_position else {"keys": ["USUBJID"]}
        }
        for side in SIDES:
            (folder / side).mkdir()
        if format == "program":
            case["implementers"]["qc"] = {"programs": "qc"}
            case |= {"spec": "spec.yaml", "sdtm": "sdtm"}
            spec = {"datasets": {"ADXX": {"table": True, "variables": [{"name": "USUBJID"}]}}}
            (folder / "spec.yaml").write_text(json.dumps(spec), encoding="utf-8")
            (folder / "qc" / "qc_adxx.py").write_text(PROGRAM, encoding="utf-8")
            (folder / "sdtm").mkdir()
            del self.data["qc"]["FIGURE"]
        (folder / "case.yaml").write_text(json.dumps(case), encoding="utf-8")
        self.save()

    def new_row(self, number):
        row = {"USUBJID": f"S{number}", "SITE": self.random.choice("AB")}
        row |= {name: self.random.randrange(4) for name in NUMBERS}
        return row | {"CHG": row["AVAL"] - row["BASE"]}

    def save(self):
        """Writes only what changed, and hides that by keeping the file's time."""
        for side in SIDES:
            for name in self.data[side].keys() | self.on_disk[side].keys():
                content = self.data[side].get(name)
                if content != self.on_disk[side].get(name):
                    self.save_file(side, name, content)
        self.on_disk = copy.deepcopy(self.data)

    def save_file(self, side, name, content):
        suffix = "csv" if self.format == "program" else self.format
        place = {"ADXX": f"adxx.{suffix}", "ADYY": f"more/adyy.{suffix}", "FIGURE": "figure.pdf"}
        is_helper = (self.format, side) == ("program", "qc")
        path = self.folder / side / ("helper.py" if is_helper else place[name])
        path.parent.mkdir(exist_ok=True)
        if content is None:
            path.unlink()
            return
        if is_helper:
            table = [list(content[0]), *(list(row.values()) for row in content)]
            path.write_text(f"ROWS = {table}", encoding="utf-8")
        elif name == "FIGURE":
            path.write_text(content, encoding="utf-8")
        else:
            # Two files with the same bytes and time of creation would be taken for a copy.
            write(
                [dict(reversed(row.items())) for row in content] if side == "qc" else content, path
            )
        os.utime(path, (1e9, 1e9))

    def command(self, name, *arguments):
        outcome = self.cli(name, self.folder, *arguments)
        self.log.append(f"{name} {arguments}: {outcome.status} {outcome.err}")
        return outcome

    # Edits

    def edit(self):
        side = self.random.choice(SIDES)
        edits = [self.change_value] * 3 + [self.change_result, self.add_row, self.add_row]
        edits += [self.repeat_row, self.drop_row, self.drop_variable, self.new_cut]
        edits += [self.change_where_it_differs] * 2
        if (self.format, side) != ("program", "qc"):
            edits += [self.change_figure]
        if self.format != "program":
            edits += [self.change_other_dataset]
        self.do(self.random.choice(edits), side)

    def do(self, edit, side):
        edit(self.data[side])
        self.log.append(f"{edit.__name__} {side}: {self.data}")
        self.save()

    def change_value(self, data):
        row = self.random.choice(data["ADXX"])
        name = self.random.choice([name for name in NUMBERS if name in row])
        row[name] = (row[name] + self.random.randint(1, 3)) % 4

    def change_result(self, data):
        """CHG follows AVAL, or is wrong in a way of its own."""
        row = self.random.choice(data["ADXX"])
        row["AVAL"] += 1
        row["CHG"] = (row["AVAL"] - row["BASE"]) * self.random.choice([1, 1, 10])

    def change_where_it_differs(self, _):
        """Changes a value that a finding rests on and does not show, alike on both sides."""
        for difference in sorted(differences(self.data, self.by_position), key=repr):
            if difference.dataset == "FIGURE":
                continue
            for side in SIDES:
                for number, row in enumerate(self.data[side].get(difference.dataset, ()), 1):
                    keys = None, f"row {number}", f"USUBJID={row['USUBJID']}"
                    if difference.key in keys and "AGE" in row:
                        row["AGE"] += 10

    def add_row(self, data):
        row = self.new_row(self.random.randrange(5, 9))
        data["ADXX"].append({name: row[name] for name in data["ADXX"][0]})

    def repeat_row(self, data):
        data["ADXX"].append(dict(self.random.choice(data["ADXX"])))

    def drop_row(self, data):
        if len(data["ADXX"]) > 2:
            data["ADXX"].pop(self.random.randrange(len(data["ADXX"])))

    def drop_variable(self, data):
        if all("AGE" in self.data[side]["ADXX"][0] for side in SIDES):
            for row in data["ADXX"]:
                del row["AGE"]

    def new_cut(self, _):
        """Both sides get a new first subject."""
        row = self.new_row(self.random.randrange(10, 99))
        for side in SIDES:
            rows = self.data[side]["ADXX"]
            rows.insert(0, {name: row[name] for name in rows[0]})

    def change_figure(self, data):
        data["FIGURE"] = self.random.choice("abc")

    def change_other_dataset(self, data):
        data["ADYY"] = [{"USUBJID": "S1", "AGE": self.random.randrange(2)}]

    # Runs and decisions

    def run(self, both_ways=False):
        outcome = self.run_both_ways(self.folder) if both_ways else self.cli("run", self.folder)
        self.log.append(f"run: {outcome.status} {outcome.err}")
        assert outcome.status in (0, 1), self.story()
        self.data_of_run = copy.deepcopy(self.data)
        if outcome.status == 0:
            self.require_closed("The run passed")

    def look(self):
        run = last_standing(load_case(self.folder)).run
        self.views.append(View(run.result, run.cells, self.data_of_run, self.by_position))
        return self.views[-1]

    def send(self, view, action, **fields):
        """Posts a form as a page that shows `view` would. Returns the new entry, or None."""
        fields |= {"run": view.result.run, "seen": " ".join(view.result.ledger_heads)}
        connection = HTTPConnection(*self.server.server_address)
        connection.request("POST", f"/{action}?token={self.server.token}", urlencode(fields))
        with connection.getresponse() as reply:
            text = reply.read().decode()
        self.log.append(f"page {action} {fields}: {reply.status} {text}")
        assert reply.status in (200, 409), self.story()
        return self.newest_entry() if reply.status == 200 else None

    def decide(self, view, action, name, **fields):
        """By command if the view is the newest, and else from a page that has been left open."""
        if view is not self.views[-1]:
            field = "dataset" if action == "signoff" else "finding"
            return self.send(view, action, **{field: name}, **fields)
        options = [f"--{key.replace('_', '-')}={value}" for key, value in fields.items()]
        return self.newest_entry() if self.command(action, name, *options).status == 0 else None

    def newest_entry(self):
        files = (self.folder / "ledger").glob("*.json")
        return max(files, key=lambda file: json.loads(file.read_bytes())["at"]).stem

    def propose(self, view, finding, site=None):
        fields = {"by": self.random.choice(PEOPLE), "reason": "It may stay."}
        if site:
            fields["where"] = f"SITE = '{site}'"
        action = "explain"
        if finding.grade != "critical" and self.random.random() < 0.5:
            action = "accept"
        else:
            fields |= READINGS
        if entry := self.decide(view, action, finding.id, **fields):
            self.proposals[entry] = Proposal(fields["by"], view.shown_with(finding, site))
        return entry

    def approve(self, view, entry, by):
        if self.decide(view, "approve", entry, by=by):
            proposal = self.proposals[entry]
            proposal.approvers.add(by)
            proposal.shown &= differences(view.data, view.by_position)

    def end(self, view, entry):
        action = self.random.choice(["withdraw", "reject"])
        if self.decide(view, action, entry, by=self.random.choice(PEOPLE)):
            self.proposals[entry].ended = True

    def sign_off(self, view):
        if self.decide(view, "signoff", "ADXX", by="second"):
            self.signed = [copy.deepcopy(view.data[side]["ADXX"]) for side in SIDES]
            return True
        return False

    def act(self):
        """Anyone does anything, from the newest view or from one of the last few."""
        self.look()
        view = self.random.choice([self.views[-1], *self.views[-4:]])
        entries = [decision.entry.id for decision in view.result.decisions[-4:]]
        choice = self.random.choice(["propose"] * 3 + ["approve"] * 3 + ["end", "sign off"])
        if choice == "propose" and view.result.findings:
            site = self.random.choice([None, None, "A", "B"])
            self.propose(view, self.random.choice(view.result.findings), site)
        elif choice == "approve" and entries:
            self.approve(view, self.random.choice(entries), self.random.choice(PEOPLE))
        elif choice == "end" and entries:
            self.end(view, self.random.choice(entries))
        else:
            self.sign_off(view)

    def close_everything(self):
        """Two people close whatever clinic says is open, causes first. That must give a pass."""
        for _ in range(40):
            view = self.look()
            waiting = [it for it in view.result.findings if it.status != "approved"]
            if not waiting:
                break
            finding = min(waiting, key=lambda it: it.caused_by is not None)
            if finding.check == "reading_not_followed":
                assert self.decide(view, "withdraw", finding.decision, by="second"), self.story()
                self.proposals[finding.decision].ended = True
                continue
            entry = self.propose(view, finding)
            assert entry, self.story()
            other = next(name for name in PEOPLE if name != self.proposals[entry].by)
            self.approve(self.look(), entry, other)
        assert self.sign_off(self.look()), self.story()
        assert self.check() == (True, True), self.story()

    # The property

    def check(self):
        """Returns whether there is a pass, and whether there is a standing sign-off."""
        status = self.command("status")
        written = json.loads((self.folder / "out" / "result.json").read_bytes())
        passes = "Verdict: PASS" in status.out or written["verdict"] == "pass"
        is_signed = "ADXX: signed off" in status.out
        is_signed |= any(not signoff["lapsed"] for signoff in written["signoffs"])
        if passes:
            self.require_closed("It passes")
        if is_signed:
            self.require_closed("It is signed off", "ADXX")
            assert self.signed == [self.data[side]["ADXX"] for side in SIDES], self.story()
        return passes, is_signed

    def require_closed(self, claim, dataset=None):
        closed = set()
        for proposal in self.proposals.values():
            if proposal.approvers - {proposal.by} and not proposal.ended:
                closed |= proposal.shown
        unseen = differences(self.data, self.by_position) - closed
        unseen = {it for it in unseen if dataset in (None, it.dataset)}
        assert not unseen, f"{claim}, but nobody closed {unseen}\n{self.story()}"

    def story(self):
        return "\n".join(self.log[-25:])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format", ROUNDS)
def test_nothing_passes_that_two_people_did_not_see(format, seed, cli, run_both_ways, tmp_path):
    trial = Trial(tmp_path, format, seed, cli, run_both_ways)
    with ReviewServer(load_case(tmp_path)) as trial.server:
        threading.Thread(target=trial.server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            trial.edit()
            for _ in range(ROUNDS[format]):
                trial.edit()
                trial.run()
                for _ in range(trial.random.randrange(4)):
                    trial.act()
                    trial.check()
                trial.close_everything()
                trial.do(trial.change_where_it_differs, "production")
                trial.check()
                trial.run(both_ways=True)
                trial.check()
        finally:
            trial.server.shutdown()
