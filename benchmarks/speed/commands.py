"""Times every command that needs no model, on real studies and on a large one. Linux only.

CLINIC_CORPUS=DIR python benchmarks/speed/commands.py [pilot3] [viralblock] [teams] [large] [other]
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

from jobs import CLINIC, READINGS, cost, cpu_of_children, large_case, prepare

from clinic.setup.pilot_data import unpack

CORPUS = Path(os.environ["CLINIC_CORPUS"])
FIRST, SECOND = ("--by", "first"), ("--by", "second")
REASON = "--reason", "It is timed."
Timings = Iterator[tuple[str, str]]  # a job, and its seconds by the clock and of CPU


def timed(job: str, *arguments: object) -> tuple[str, str]:
    measured = cost(job.split()[0].rstrip(","), *arguments)
    return job, f"{measured.seconds:.1f}; {measured.cpu:.1f}"


def with_pilot_sdtm(folder: Path) -> None:
    unpack("sdtm", folder / "sdtm")
    for file in CORPUS.glob("sdtm/*.xpt"):
        (folder / "sdtm" / f"{file.stem}.parquet").unlink()
        shutil.copyfile(file, folder / "sdtm" / file.name)


def pilot3(folder: Path) -> Timings:
    for pair in (CORPUS / "pairs/adsl_cdisc_vs_pilot3", *CORPUS.glob("pairs/*_vs_pilot5")):
        for side, stem in (("production", "compare"), ("qc", "base")):
            (file,) = pair.glob(f"{stem}.*")
            (folder / side).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / side / f"{pair.name.partition('_')[0]}{file.suffix}")
    with_pilot_sdtm(folder)
    return study(folder, CORPUS / "specs/p21_new_pilot3.xlsx")


def viralblock(folder: Path) -> Timings:
    """It has one side, so the other is that side as Parquet."""
    shutil.copytree(CORPUS / "viralblock/sdtm", folder / "sdtm")
    shutil.copytree(CORPUS / "viralblock/adam", folder / "production")
    cost("convert", folder / "production", folder / "qc", "--to", "parquet")
    return study(folder, CORPUS / "viralblock/spec.xlsx")


def teams(folder: Path) -> Timings:
    shutil.copytree(CORPUS / "teams/reference", folder / "production")
    shutil.copytree(CORPUS / "teams/team_a", folder / "qc")
    shutil.copy(CORPUS / "teams/team_d/adadas.xpt", folder / "qc")
    with_pilot_sdtm(folder)
    return study(folder, CORPUS / "teams/spec.xlsx")


def large(folder: Path) -> Timings:
    cost("demo", folder / "demo")
    case = large_case(folder / "case", folder / "demo", "xpt")
    (case / "case.yaml").unlink()
    return study(case, case / "spec.yaml", "datasets: [ADSL, ADLBC]\n")


def study(case: Path, spec: Path, settings: str = "") -> Timings:
    """From two folders of datasets to the ADRG."""
    base, compare = case / "production", case / "qc"
    inputs = "--spec", spec, "--sdtm", case / "sdtm"
    largest = max(base.iterdir(), key=lambda file: file.stat().st_size)
    yield timed("inspect a spec", spec)
    yield timed("inspect a dataset", largest)
    yield timed("convert to Parquet", base, case / "converted", "--to", "parquet")
    yield timed("lint", spec, "--sdtm", case / "sdtm")
    yield timed("check", base, *inputs)
    yield timed("compare --spec", base, compare, "--spec", spec)
    yield timed("init", case, *inputs, "--base", base, "--compare", compare)
    with (case / "case.yaml").open("a", encoding="utf-8") as file:
        file.write(settings)
    yield timed("rules", case)
    yield timed("run", case)
    yield timed("run, again", case)
    yield timed("status", case)
    yield "review, to its first page", first_page(case)
    yield timed("queries", case)
    yield from decisions(case)


def decisions(case: Path) -> Timings:
    result = json.loads((case / "out" / "result.json").read_bytes())
    roots = [finding for finding in result["findings"] if not finding["proved"]]
    names = [finding["id"] for finding in roots]
    one = max(roots, key=lambda finding: finding["count"] * (not finding["caused_by"]))["id"]
    yield timed("comment", case, one, *FIRST, *REASON)
    yield timed("assign", case, one, *FIRST, "--to", "qc")
    yield timed("explain", case, one, *FIRST, *REASON, *READINGS)
    yield timed("reject", case, one, *SECOND, *REASON)
    yield timed("confirm", case, one, *FIRST)
    yield timed("withdraw", case, one, *FIRST)
    yield timed("accept all", case, *names, *FIRST, *REASON, "--as", "data-issue")
    yield timed("approve all", case, *names, *SECOND)
    yield timed("note", case, *FIRST, *REASON)
    yield timed("signoff", case, "*", *SECOND)
    yield timed("adrg to Word", case, "-o", case / "adrg.docx")
    yield timed("trace", case, one)
    yield timed("verify", case)
    if result["queries"]:
        yield timed("answer", case, result["queries"][0]["id"], *FIRST, "--text", "It is right.")


def first_page(case: Path) -> str:
    start, cpu = time.perf_counter(), cpu_of_children()
    command = [CLINIC, "review", case, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://\S+", line) for line in server.stdout)
            build_opener(HTTPCookieProcessor).open(next(filter(None, addresses))[0]).read()
            seconds = time.perf_counter() - start
        finally:
            server.terminate()
    return f"{seconds:.1f}; {cpu_of_children() - cpu:.1f}"


def other(folder: Path) -> Timings:
    """The commands that take no delivered study."""
    tables = CORPUS / "tables"
    yield timed("schema", "result")
    yield timed("inspect a table", tables / "r2rtf-ae-listing.rtf")
    yield timed("check 31 tables", tables, "--ignore", "expected.json")
    yield timed("selftest", "--out", folder / "selftest")
    yield timed("demo --agents", folder / "agents", "--agents")
    yield timed("demo", folder / "demo")
    yield timed("probe of the demo's ADSL", folder / "demo", "--dataset", "ADSL")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pilot3, viralblock, teams, large, other)}
    chosen = sys.argv[1:] or list(parts)
    table: dict[str, dict[str, str]] = defaultdict(dict)
    prepare()
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            for job, seconds in parts[name](Path(scratch)):
                print(name, job, seconds, file=sys.stderr)
                table[job][name] = seconds
    print(f"| Seconds; CPU | {' | '.join(chosen)} |\n|---|{'--:|' * len(chosen)}")
    for job, row in table.items():
        print(f"| {job} | {' | '.join(row.get(name, '') for name in chosen)} |")
