import polars as pl
import pytest

from clinic.datasets import as_dataset
from clinic.setup.pilot_data import unpack
from clinic.spec.lint import lint_spec

DM = pl.DataFrame(
    {"USUBJID": ["1", "2", "3"], "AGE": [60, None, 81], "ARM": ["Placebo", "Active", "Active"]}
)
VS = pl.DataFrame(
    {
        "USUBJID": ["1", "1", "2", "3"],
        "VSTESTCD": ["WEIGHT", "WEIGHT", "WEIGHT", "HEIGHT"],
        "VSSTRESN": [70.0, 71.0, 80.0, 170.0],
        "VSDTC": ["2020-01-02", "2020-01-02", "2020-01-03", "2020-01"],
    }
)
SDTM = {"DM": as_dataset(DM), "VS": as_dataset(VS)}
ADSL = {
    "AGE": {"type": "integer", "source": "DM.AGE"},
    "BMIBL": {"type": "float", "method": "By the plan"},
    "TRTSDT": {"type": "date", "method": "By the plan"},
}
CODELISTS = {"NY": ["N", "Y"], "OLD": ["<65", ">65"], "N": [1, 2]}


@pytest.fixture(scope="module")
def pilot_sdtm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdtm")
    unpack("sdtm", folder)
    return folder


@pytest.fixture
def findings(spec_of):
    """For a variable X that is added to a small ADSL."""

    def lint(said, sdtm=None, name="X"):
        found = lint_spec(spec_of(CODELISTS, ADSL=ADSL | {name: said}), sdtm).findings
        return [one for one in found if one.variable == name]

    return lint


def test_no_other_variable_is_suggested_for_a_standard_one_that_is_absent(findings):
    sdtm = SDTM | {"VS": as_dataset(VS.with_columns(VSSTRESU=pl.lit("kg")))}
    [finding] = findings("VS.VSSTRESC", sdtm)
    assert finding.kind == "dead_reference" and "Did you mean" not in finding.summary


@pytest.mark.parametrize(
    ("said", "kind", "words"),
    [
        (
            "ADSL.TRTSTDT + 1",
            "dead_reference",
            "ADSL.TRTSTDT does not exist. Did you mean ADSL.TRTSDT?",
        ),
        ("'Y' if BMI > 30", "dead_reference", "Did you mean BMIBL?"),
        ("The day after RANDDT", "dead_reference", "RANDDT is not a variable"),
        ({"origin": "Derived"}, "no_method", "has no method"),
        ({}, "no_method", "neither a source nor a method"),
        ("MT.ADSL.X", "no_method", "only the name"),
        ("If AGE > 80 then BMIBL = 1", "wrong_target", "sets BMIBL, not X"),
        (
            {"type": "text", "length": 2, "method": "'Old' if AGE > 80"},
            "length",
            "'Old', which needs 3 bytes",
        ),
        (
            {"type": "text", "length": 2, "codelist": "OLD", "method": "By the plan"},
            "length",
            "its length is 2",
        ),
        (
            {"type": "integer", "codelist": "NY", "method": "By the plan"},
            "type",
            "its type is integer",
        ),
        ({"type": "float", "method": "Set to 'none'"}, "type", "'none'"),
        ({"type": "text", "source": "ADSL.AGE"}, "type", "which is numeric"),
        (
            {"codelist": "NY", "method": "“Yes” if AGE > 80, otherwise “N”"},
            "codelist_mismatch",
            "gives 'Yes'",
        ),
        (
            {"type": "integer", "codelist": "N", "method": "If AGE > 80 then X = 3"},
            "codelist_mismatch",
            "gives '3'",
        ),
        (
            {"type": "integer", "codelist": "N", "method": "1 if AGE < 9, else 3"},
            "codelist_mismatch",
            "gives '3'",
        ),
        ({"codelist": "NYY", "method": "By the plan"}, "undefined_codelist", "Did you mean NY?"),
        ("1 if AGE < 65; 2 if AGE > 65", "range_gap", "AGE = 65 is in no group"),
        ("1 if BMIBL <= 24; 2 if BMIBL >= 25", "range_gap", "BMIBL = 24.5"),
        ("AGE: 1 if under 65, 2 if 66 or over", "range_gap", "AGE = 65"),
        ({"codelist": "OLD", "method": "Group AGE"}, "range_gap", "According to the labels"),
        (
            "1 if AGE <= 65; 2 if AGE 65-80; 3 if AGE > 80",
            "range_overlap",
            "AGE = 65 is in more than one",
        ),
        ({"label": "é" * 21, "method": "By the plan"}, "adam_rule", "42 bytes"),
        ({"type": "text", "length": 201, "method": "By the plan"}, "adam_rule", "the limit is 200"),
    ],
)
def test_faults_that_the_spec_alone_shows(findings, said, kind, words):
    (finding,) = findings(said)
    assert (finding.id, finding.kind) == (f"ADSL.X.{kind}", kind)
    assert words in finding.summary + finding.hint


@pytest.mark.parametrize(
    ("said", "kind", "count"),
    [
        ({"source": "DM.ARMM"}, "dead_reference", None),
        ("Twice VSSTRESM", "dead_reference", None),
        ("'Y' if DM.ARM = 'placebo'", "absent_value", None),
        ("Count of VS where VSTESTCD in ('WEIGHT', 'WAIST')", "absent_value", None),
        ({"type": "text", "length": 6, "source": "DM.ARM"}, "length", None),
        ("'Y' if AGE >= 65, otherwise 'N'", "silent_on_missing", 1),
        ("The earliest VS.VSDTC", "silent_on_partial_dates", 1),
        ("VS.VSSTRESN of the last record with VSTESTCD = 'WEIGHT'", "silent_on_ties", 1),
        ("VS.VSSTRESN where VSTESTCD = 'WEIGHT'", "silent_on_ties", 1),
    ],
)
def test_faults_that_only_the_sdtm_shows(findings, said, kind, count):
    assert [(one.kind, one.count) for one in findings(said, SDTM)] == [(kind, count)]
    assert not findings(said)


@pytest.mark.parametrize(
    "method",
    [
        "1 if AGE <= 64; 2 if AGE >= 65; missing if AGE is missing",
        "1 if BMIBL < 25, else if BMIBL < 30 then 2, else 3",
        "1 if BMIBL < 18; 2 if BMIBL > 30; otherwise 3",
        "1 if BMIBL < 0; 2 if BMIBL = 0; 3 if BMIBL > 0",
        "'Y' if BMIBL < 18 or BMIBL > 30",
        "1 if BMIBL < 18; 2 if it lies in the usual band; 3 if BMIBL > 30",
        "1 if BMIBL >= 18 and BMIBL < 25; 2 if BMIBL >= 25",
        "1 if BMIBL > 25 and ARM = 'Active'; 2 if BMIBL > 30 and ARM = 'Placebo'",
        "See the SAP and the CRF: the subject's CIBIC+ score, by LOCF. IF NOT DONE THEN NULL",
        "VS.VSSTRESN where VSTESTCD=HEIGHT",
        "'A' if DM.ARM = 'Active', 'P' if DM.ARM = 'Placebo'",
        "If DM.ARM is 'Active', 'A'.",
        "The earliest VS.VSDTC where VSTESTCD = 'WEIGHT'",
        "VS.VSSTRESN of the last record with VSTESTCD = 'WEIGHT'; of ties, the highest",
    ],
)
def test_a_sound_method_raises_nothing(findings, method):
    assert findings(method, SDTM) == []


@pytest.mark.parametrize(
    ("name", "said", "words"),
    [
        ("TOOLONGER", "By the plan", "up to 8"),
        ("SAFFN", "By the plan", "only together with SAFFL"),
        ("TRT01AN", "By the plan", "only together with TRT01A"),
        ("EOSDT", {"type": "text", "method": "By the plan"}, "as a number"),
        ("OLDFL", "'Yes' if AGE > 80", "ADaM allows Y, N"),
        ("SAFFL", "Y if TRTSDT is set, else null", "population flag"),
    ],
)
def test_adam_rules_for_a_variable(findings, name, said, words):
    (finding,) = findings(said, name=name)
    assert (finding.kind, words in finding.summary) == ("adam_rule", True)


def test_faults_of_whole_datasets(spec_of):
    spec = spec_of(
        ADSL={"A": "B + ADLB.AVAL", "B": "A + 1"},
        ADLB={"AVAL": "ADSL.A + ADVS.AVAL"},
        SUMMARY={"N": "n"},
    )
    spec.datasets["ADLB"].keys = ["AVALL"]
    spec.datasets["SUMMARY"].table = True
    found = {one.id: one.summary + one.hint for one in lint_spec(spec).findings}
    assert found == {
        "ADSL.cycle": "The datasets need each other: ADSL needs ADLB needs ADSL.",
        "ADSL.adam_rule": "It lacks STUDYID, USUBJID, SUBJID, SITEID, AGE, AGEU, SEX, RACE, ARM, "
        "TRT01P, "
        "which ADaM requires.",
        "ADSL.adam_rule.2": "It has no population flag, such as SAFFL, which ADaM requires.",
        "ADSL.A.cycle": "The variables are derived from each other: A needs B needs A.",
        "ADLB.dead_reference": "It uses the dataset ADVS, which is not in the spec.",
        "ADLB.unknown_key": "The key AVALL is not one of its variables. Did you mean AVAL?",
        "ADLB.adam_rule": "It lacks STUDYID, USUBJID, PARAM, PARAMCD, which ADaM requires.",
    }


def test_the_dead_references_of_pilot_3(cli, corpus, pilot_sdtm):
    outcome = cli("lint", corpus / "specs/p21_new_pilot3.xlsx", "--sdtm", pilot_sdtm, "--json")
    dead = {
        one["reference"]: one["suggestion"]
        for one in outcome.json["findings"]
        if one["kind"] == "dead_reference"
    }
    assert outcome.status == 1
    assert len(dead) >= 11
    assert (dead["LB.TESTCD"], dead["ADSL.SAF01FL"], dead["TRTSTDT"]) == (
        "LB.LBTESTCD",
        "ADSL.SAFFL",
        "TRTSDT",
    )


def test_the_projects_own_specs_are_clean(cli, repository, pilot_sdtm):
    for name, sdtm in (("pilot", pilot_sdtm), ("synthetic", repository / "data/synthetic/sdtm")):
        outcome = cli("lint", repository / f"specs/{name}.yaml", "--sdtm", sdtm)
        assert (outcome.status, outcome.out) == (0, "No findings.\n")


def test_a_folder_without_datasets_is_refused(cli, repository, tmp_path):
    outcome = cli("lint", repository / "specs/pilot.yaml", "--sdtm", tmp_path)
    assert (outcome.status, "contains no datasets" in outcome.err) == (2, True)


def test_a_case_gives_its_spec_its_headings_and_its_sdtm(cli, workbook, pilot_sdtm, tmp_path):
    workbook({"ADSL": ["Feld|Type|Method", "AGE|Num|DM.ALTER"]})
    sides = "{a: {delivered: .}, b: {programs: .}}"
    case = "study: S\nspec: study.xlsx\nspec_columns: {Feld: variable}\n"
    case += f"sdtm: '{pilot_sdtm}'\nimplementers: {sides}"
    (tmp_path / "case.yaml").write_text(case, encoding="utf-8")
    assert "ADSL.AGE  dead_reference: DM.ALTER does not exist." in cli("lint", tmp_path).out
