import json
import shutil
from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest

from clinic.datasets import as_dataset, write
from clinic.errors import ClinicError
from clinic.execution.independence import independence

HELPER = "def group(age):\n    return age < 65"


def judge(study):
    return independence(study.case, study.derive("production"), study.derive("qc"))


def test_two_sandboxed_programs_are_enforced_though_their_outputs_are_equal(study, confined):
    study.copier("production/adsl.py"), study.copier("qc/adsl.py", before="print(1)")
    study.write("production/unused.py", HELPER), study.write("qc/unused.py", HELPER)
    assert (judge(study).level, judge(study).reasons) == ("enforced", [])
    base, compare = study.derive("production"), study.derive("qc")
    base.side.models = compare.side.models = ["m"]
    assert "may share its mistakes" in independence(study.case, base, compare).reasons[0]
    compare.side.unproven = "Its host can read files."
    assert independence(study.case, base, compare).level == "attested"


@pytest.mark.parametrize("document", ["production/notes.md", "reference/adsl.csv.gz", "rules.yaml"])
def test_a_document_cannot_carry_an_answer_or_the_other_sides_work(study, document):
    study.configure(documents=[document])
    study.write(document, "USUBJID\nA\n"), study.copier("qc/adsl.py")
    with pytest.raises(ClinicError, match="Remove it from `documents`"):
        study.derive("qc")


def test_delivered_and_unconfined_sides_are_attested_with_the_reason(study):
    study.configure(
        {"delivered": "production"},
        {"programs": "qc", "unconfined": "SAS needs its licence server"},
    )
    study.write("production/adsl.csv", "USUBJID\nA\nB\n"), study.copier("qc/adsl.py")
    judged = judge(study)
    assert judged.level == "attested"
    assert judged.reasons[0].startswith("production was delivered")
    assert judged.reasons[1] == "qc ran unconfined: SAS needs its licence server."


@pytest.mark.parametrize("how", ["folder", "link", "hard link", "copy", "command"])
def test_one_program_on_both_sides_is_broken(study, how):
    program, twin = study.copier("production/adsl.py"), study.folder / "qc/adsl.py"
    if how in ("folder", "command"):
        study.configure(
            qc={"programs": "production"}
            if how == "folder"
            else {"command": "python production/adsl.py"}
        )
    elif how == "copy":
        study.copier("qc/adsl.py", before="# mine")
    else:
        (twin.symlink_to if how == "link" else twin.hardlink_to)(program)
    judged = judge(study)
    assert judged.level == "broken"
    assert ("is a copy" if how == "copy" else "the same program") in judged.reasons[0]


@pytest.mark.parametrize(("name", "level"), [("adsl.xpt", "broken"), ("adsl.csv", "attested")])
def test_a_byte_copy_is_broken_only_where_the_format_records_a_time(study, name, level):
    study.configure({"delivered": "production"}, {"delivered": "qc"})
    dataset = replace(as_dataset(pl.DataFrame({"USUBJID": ["A"]})), created=datetime(2020, 1, 1))
    write(dataset, study.folder / "production" / name)
    shutil.copy(study.folder / "production" / name, study.folder / "qc" / f"qc_{name}")
    assert judge(study).level == level
    study.configure({"delivered": "production"}, {"delivered": "production"})
    assert judge(study).level == "broken"


def test_a_launcher_that_both_commands_use_is_no_shared_program(study, confined):
    study.write("launch.py", "import runpy, sys; runpy.run_path(sys.argv[1])")
    study.copier("production/adsl.py"), study.copier("qc/adsl.py", before="print(1)")
    study.configure(
        *({"command": f"python launch.py {side}/{{dataset}}.py"} for side in ("production", "qc"))
    )
    assert not study.derive().failures and judge(study).level == "enforced"


def test_a_helper_that_both_sides_link_to_is_broken(study):
    shared = study.write("shared/rules.py", "CUT = 65")
    for side, before in (("production", "import rules"), ("qc", "import rules; print(rules.CUT)")):
        study.copier(f"{side}/adsl.py", before=before)
        (study.folder / side / "rules.py").symlink_to(shared)
    assert judge(study).reasons[0] == f"Both sides point at the same program, {shared}."


DERIVING = """
    import csv
    rows = list(csv.DictReader(open(os.environ["CLINIC_SDTM"] + "/dm.csv")))
    for row in rows:
        row["AGE"] = int(row.get("AGE") or 0)
        row["AGEGR1"] = "Elderly" if row["AGE"] > 65 else "Adult"
        row["SAFFL"] = "Y" if row["AGE"] >= 18 and row["AGEGR1"].isalpha() else "N"
"""


@pytest.fixture
def deriving(study):
    """A study whose ADSL has derived variables, and two programs that have nothing in common."""
    derived = [{"name": name, "type": "text"} for name in ("AGEGR1", "SAFFL", "ITTFL")]
    variables = [{"name": "USUBJID", "type": "text"}, {"name": "AGE", "type": "integer"}, *derived]
    spec = {"datasets": {"ADSL": {"keys": ["USUBJID"], "variables": variables}}}
    study.write("spec.yaml", json.dumps(spec))
    study.copier("production/adsl.py", before=DERIVING)
    study.copier("qc/adsl.py")
    return study


def test_a_copy_with_an_added_line_is_broken_and_its_lines_are_shown(deriving):
    deriving.copier("qc/adsl.py", before=DERIVING + "    print('QC done')")
    judged = judge(deriving)
    assert judged.level == "broken"
    assert "100% of what production has for ADSL" in judged.reasons[0]
    assert "adsl.py:4-" in judged.reasons[0]


def test_the_share_is_given_for_sides_that_are_independent(deriving, confined):
    deriving.copier("qc/adsl.py", before="print(1)")
    judged = judge(deriving)
    assert judged.level == "enforced"
    production, qc = judged.shared_code
    assert (production.side, production.program, production.derivation_share) == (
        "production",
        "ADSL",
        0,
    )
    assert 0 < production.share < 0.5 < qc.share
    assert [(match.lines, match.other_lines) for match in qc.matches] == [
        ("adsl.py:3", "adsl.py:10")
    ]


@pytest.mark.parametrize(("library", "is_broken"), [(DERIVING, True), (HELPER, False)])
def test_a_library_that_both_sides_read_must_not_derive(deriving, library, is_broken):
    deriving.write("lib/house.py", library)
    deriving.configure(*({"programs": side, "reads": ["lib"]} for side in ("production", "qc")))
    deriving.copier("production/adsl.py", before="print('house')")
    deriving.copier("qc/adsl.py", before="len('house')")
    judged = judge(deriving)
    assert (judged.level == "broken") == is_broken
    assert "Both sides could read lib" in judged.reasons[-1]


@pytest.mark.parametrize(
    "place", ["qc/codes/lookup.tsv", "notes.tsv", "lib/old.tsv", "sdtm/final.tsv"]
)
def test_a_finished_dataset_under_another_name_is_broken(deriving, place):
    deriving.write("notes.tsv", "PARAMCD\tAGEGR1\tSAFFL\nA\tB\tC\n")
    deriving.write("lib/old.tsv", "USUBJID\tSAFFL\nA\tY\n")
    deriving.configure(qc={"programs": "qc", "reads": ["lib"]}, documents=["notes.tsv"])
    deriving.copier("qc/adsl.py", before="print('old.tsv')")
    assert judge(deriving).level != "broken"
    deriving.write(place, "USUBJID\tAGEGR1\tSAFFL\tITTFL\nA\tAdult\tY\tY\n")
    judged = judge(deriving)
    assert judged.level == "broken"
    assert place in judged.reasons[0] and "derived variables of ADSL" in judged.reasons[0]


def test_a_byte_copy_of_the_delivered_file_among_the_programs_is_broken(deriving):
    deriving.configure({"delivered": "production"})
    delivered = deriving.write("production/adsl.csv", "USUBJID\nA\n")
    shutil.copy(delivered, deriving.folder / "qc/cache.bin")
    deriving.copier("qc/adsl.py", source="cache.bin")
    judged = judge(deriving)
    assert judged.level == "broken"
    assert "qc/cache.bin, a byte copy of production/adsl.csv" in judged.reasons[0]


@pytest.mark.parametrize(("compared", "level"), [("ADSL", "enforced"), ("SUPPAE", "attested")])
def test_a_domain_that_the_spec_describes_is_an_input(study, confined, compared, level):
    variables = [{"name": "USUBJID"}, {"name": "QVAL", "method": "The body system."}]
    described = {"keys": ["USUBJID"], "variables": variables}
    datasets = {"ADSL": {"variables": variables[:1]}, "SUPPAE": described, "SUPPADSL": described}
    study.write("spec.yaml", json.dumps({"datasets": datasets}))
    study.write("sdtm/suppae.csv", "USUBJID,QVAL\nA,Skin\n")
    for hidden in ("qc_suppae", "suppadsl"):
        study.write(f"sdtm/{hidden}.csv", "USUBJID\nA\n")
    study.copier(f"production/{compared.lower()}.py", "$CLINIC_SDTM/suppae.csv")
    study.write(
        f"qc/{compared.lower()}.py",
        f"""
        from os import environ
        text = open(environ["CLINIC_SDTM"] + "/suppae.csv").read()
        open(environ["CLINIC_OUT"] + "/{compared.lower()}.csv", "w").write(text)
        """,
    )
    study.configure(qc={"programs": "qc", "reads": ["sdtm/suppae.csv"]})
    sides = [study.derive(side, [compared]) for side in ("production", "qc")]
    assert [record.path for record in sides[1].inputs] == ["sdtm/dm.csv", "sdtm/suppae.csv"]
    assert independence(study.case, *sides).level == level
