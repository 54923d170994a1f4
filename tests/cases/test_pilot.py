"""The two example cases give what their READMEs say, and nothing else."""

import json
import shutil
import subprocess
import sys

import polars as pl
import pytest

import clinic
from clinic.setup.pilot_data import unpack

pytestmark = pytest.mark.slow

KNOCK_ONS = {
    "ADSL.TRT01A": {
        "ADSL.TRT01AN",
        *(
            f"{dataset}.{name}"
            for dataset in ("ADAE", "ADTTE", "ADLBC")
            for name in ("TRTA", "TRTAN")
        ),
        *(f"TEAESOC.{name}" for name in ("BIGN", "NSUBJ", "PCT", "NEVENTS")),
    },
    "ADSL.AGEGR1": {
        "ADSL.AGEGR1N",
        *(
            f"{dataset}.{name}"
            for dataset in ("ADAE", "ADTTE", "ADLBC")
            for name in ("AGEGR1", "AGEGR1N")
        ),
    },
}


@pytest.fixture(scope="module")
def checkout(repository, tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for folder in ("cases/pilot", "cases/published", "specs"):
        shutil.copytree(
            repository / folder,
            root / folder,
            ignore=shutil.ignore_patterns(".clinic", "out", "ledger"),
        )
    for kind in ("sdtm", "adam"):
        unpack(kind, root / "data" / "pilot" / kind)
    return root


def run(case):
    done = subprocess.run(
        [sys.executable, "-m", "clinic", "run", case, "--json"], capture_output=True, check=False
    )
    assert done.returncode == 1 and done.stdout, done.stderr.decode()  # a crash exits 1 too
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def pilot(checkout):
    return run(checkout / "cases" / "pilot")


def qc_output(checkout, result, dataset):
    paths = (
        checkout / "cases" / "pilot" / file["path"]
        for file in result["independence"]["sides"][1]["outputs"]
    )
    return clinic.read(next(path for path in paths if path.stem == dataset.lower()))


def test_both_sides_derive_the_same_rows(pilot):
    rows = {"ADSL": 254, "ADAE": 961, "ADTTE": 254, "ADLBC": 37_132, "TEAESOC": 72}
    rows["T_DEMOG"] = 14
    assert {dataset["name"]: dataset["rows"] for dataset in pilot["datasets"]} == {
        name: {"base": count, "compare": count, "only_base": 0, "only_compare": 0}
        for name, count in rows.items()
    }


def test_the_roots_are_the_five_planted_differences(pilot):
    roots = {finding["id"]: finding for finding in pilot["findings"] if not finding["caused_by"]}
    assert {name: (root["count"], root["grade"]) for name, root in roots.items()} == {
        "ADSL.TRT01A": (12, "critical"),
        "ADSL.EFFFL": (3, "critical"),
        "ADSL.AGEGR1": (4, "major"),
        "ADSL.AVGDD": (2, "minor"),
        "T_DEMOG.CELLS": (2, "major"),
    }
    assert roots["ADSL.AGEGR1"]["condition"] == "AGE = 65"
    assert roots["ADSL.AVGDD"]["pattern"] == "rounding"


def test_every_other_difference_is_folded_under_its_root(pilot):
    folded = [
        finding
        for finding in pilot["findings"]
        if finding["caused_by"] and finding["kind"] != "check"
    ]
    causes = {finding["id"]: finding["caused_by"] for finding in folded}
    assert causes == {effect: root for root, effects in KNOCK_ONS.items() for effect in effects}


def test_only_the_side_with_the_faults_breaks_the_spec(pilot):
    blamed = {it["variable"]: it["at_fault"] for it in pilot["findings"] if it["at_fault"]}
    assert blamed == dict.fromkeys(["EFFFL", "AGEGR1", "AVGDD", "CELLS"], "base")


@pytest.mark.parametrize(
    ("dataset", "unmatched", "different"),
    [
        ("ADAE", 230, {"AOCCFL": 65, "AOCCSFL": 141, "AOCCPFL": 191, "AOCC01FL": 35}),
        ("ADTTE", 0, {"EVNTDESC": 254, "SRCSEQ": 35}),
        ("ADLBC", 0, {"PARAM": 2072, "ANRIND": 10}),
    ],
)
def test_qc_reproduces_the_published_dataset_but_for_known_causes(
    checkout, pilot, dataset, unmatched, different
):
    published = clinic.read(
        checkout / "data" / "pilot" / "adam" / f"{dataset.lower()}.parquet"
    ).to_polars()
    if dataset == "ADLBC":
        published = published.with_columns(pl.col("PARAMCD").replace("BUN", "UREAN"))
    keys = clinic.read_spec(checkout / "specs" / "pilot.yaml").datasets[dataset].keys
    comparison = clinic.compare_frames(published, qc_output(checkout, pilot, dataset), keys=keys)
    assert (comparison.summary.rows.only_base, comparison.summary.rows.only_compare) == (
        unmatched,
        0,
    )
    assert comparison.differences()["variable"].value_counts().to_dict() == different


def test_the_table_counts_the_subjects_that_the_published_data_has(checkout, pilot):
    adae = pl.read_parquet(checkout / "data" / "pilot" / "adam" / "adae.parquet").filter(
        TRTEMFL="Y"
    )
    lines = pl.concat([adae, adae.with_columns(AEBODSYS=pl.lit("ANY BODY SYSTEM"))])
    expected = lines.group_by("AEBODSYS", "TRTA").agg(pl.col("USUBJID").n_unique())
    table = (
        qc_output(checkout, pilot, "TEAESOC")
        .frame(["AEBODSYS", "TRTA", "NSUBJ"])
        .filter(pl.col("NSUBJ") > 0)
    )
    assert set(table.rows()) == set(expected.rows())


def test_every_difference_from_the_published_adsl_is_accounted_for(checkout):
    result = run(checkout / "cases" / "published")
    assert result["independence"]["level"] == "attested"
    assert {it["id"]: (it["count"], it["at_fault"]) for it in result["findings"]} == {
        "ADSL.BMIBLGR1": (1, "base"),
        "ADSL.DCDECOD": (6, "base"),
        "ADSL.attributes": (1, "base"),
    }


def test_the_spec_is_clean(checkout, cli):
    linted = cli(
        "lint",
        checkout / "specs" / "pilot.yaml",
        "--sdtm",
        checkout / "data" / "pilot" / "sdtm",
        "--json",
    )
    assert linted.json["findings"] == []
