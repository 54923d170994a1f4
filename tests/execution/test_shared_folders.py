"""A study as it lies: both sides' programs in one folder, and one ADaM folder."""

import re

import pytest

from clinic.execution.layout_advice import comparing_lines
from clinic.execution.shared_files import derivation_lines
from clinic.spec.model import DatasetSpec, Spec, VariableSpec

PRODUCTION = """
    import shutil
    exec(open("setup.py").read())
    shutil.copy(SDTM + "/dm.csv", ADAM + "/adsl.csv")
"""
QC = """
    exec(open("setup.py").read())
    with open(f"{SDTM}/dm.csv") as source, open(f"{ADAM}/qc_adsl.csv", "w") as target:
        for line in source:
            target.write(line)
"""
OWN_FILE = 'USUBJID\n"A"\n"B"\n'  # the values that production writes, in other bytes
LIST_FILES = """
import os
for parent, _, names in os.walk("."):
    for name in names:
        print("sees", os.path.join(parent, name)[2:], repr(open(os.path.join(parent, name)).read()))
"""


@pytest.fixture
def laid_out(study):
    def configure(production=(), qc=(), **settings):
        side = {"programs": "programs", "start_in": "."}
        settings = {"adam": "adam", "shared": ["setup.py"], "datasets": ["ADSL"]} | settings
        study.configure(side | dict(production), side | dict(qc), **settings)

    study.write("setup.py", 'SDTM, ADAM = "sdtm", "adam"\n')
    study.write("programs/adsl.py", PRODUCTION)
    study.write("programs/qc_adsl.py", QC)
    study.write("adam/adsl.csv", OWN_FILE)
    study.lay_out = configure
    configure()
    return study


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and not {".clinic", "out"} & set(path.parts)
    }


def seen_by(study, side):
    name = "programs/qc_adsl.py" if side == "qc" else "programs/adsl.py"
    study.write(name, LIST_FILES)
    lines = study.run(side).log.splitlines()
    assert all(line.startswith("sees") for line in lines), lines
    return {line.split()[1] for line in lines}


def test_a_common_folder_runs_enforced_and_stays_untouched(laid_out, sandbox, cli):
    before = contents(laid_out.folder)
    outcome = cli("run", laid_out.folder, "--json")
    assert outcome.status == 0, outcome.err
    independence = outcome.json["independence"]
    assert independence["level"] == "enforced"
    assert independence["shared_files"] == ["setup.py"]
    assert contents(laid_out.folder) == before


def test_each_side_sees_only_its_own(laid_out, sandbox):
    for name in ("utils.py", "qc_utils.py", "qc/more.py", "checks.py", "adsl_qc.txt"):
        laid_out.write(f"programs/{name}", "")
    for name in ("lib/production.py", "notes.txt", "adam/adae.csv", "programs/adsl.log"):
        laid_out.write(name, "")
    (laid_out.folder / "programs/qc_link.py").symlink_to("utils.py")
    laid_out.lay_out({"helpers": ["lib"]}, {"helpers": ["programs/checks.py"]})

    both = {"setup.py", "spec.yaml", "sdtm/dm.csv"}
    production = {"programs/adsl.py", "programs/utils.py", "lib/production.py"}
    qc = {"qc_adsl.py", "qc_utils.py", "qc/more.py", "checks.py", "adsl_qc.txt"}
    assert seen_by(laid_out, "production") == both | production
    assert seen_by(laid_out, "qc") == both | {f"programs/{name}" for name in qc}


@pytest.mark.parametrize("name", ["programs/adsl.py", "adam/adsl.csv"])
def test_the_real_files_cannot_be_read_through_a_folder_under_reads(laid_out, sandbox, name):
    laid_out.lay_out(qc={"reads": [str(laid_out.folder.parent)]})
    laid_out.write("programs/qc_adsl.py", f"open('/' + {str(laid_out.folder / name)[1:]!r})")
    assert re.search("FileNotFoundError|PermissionError", laid_out.run().log)


def test_a_later_program_reads_its_own_sides_adsl(laid_out, sandbox):
    laid_out.write("programs/qc_adsl.py", "open('adam/qc_adsl.csv', 'w').write('USUBJID\\nQ\\n')")
    copy = "import shutil; shutil.copy('adam/adsl.csv', 'adam/adae.csv')"
    laid_out.write("programs/qc_adae.py", copy)
    derived = laid_out.derive(datasets=["ADAE"])
    assert derived.work.datasets["ADAE"].frame()["USUBJID"].to_list() == ["Q"]


def test_absolute_paths_need_bubblewrap(laid_out, sandbox, cli):
    folder = laid_out.folder
    laid_out.write("setup.py", f'SDTM, ADAM = "{folder}/sdtm", "{folder}/adam"\n')
    before = contents(folder)
    outcome = cli("run", folder)
    if sandbox == "bubblewrap":
        assert outcome.status == 0 and "enforced" in outcome.out, outcome.err
    else:
        assert outcome.status == 2 and "Absolute paths need bubblewrap" in outcome.err
    assert contents(folder) == before


def test_an_unconfined_side_leaves_the_folders_untouched_too(laid_out, cli, monkeypatch):
    monkeypatch.setenv("CLINIC_SANDBOX", "none")
    before = contents(laid_out.folder)
    assert cli("run", laid_out.folder).status == 0
    assert contents(laid_out.folder) == before

    laid_out.write("setup.py", f'SDTM, ADAM = "sdtm", "{laid_out.folder}/adam"\n')
    assert "Absolute paths need bubblewrap" in cli("run", laid_out.folder).err
    assert (laid_out.folder / "adam/adsl.csv").read_text() == OWN_FILE


def test_a_copy_in_a_common_folder_is_untrusted(laid_out, confined, cli):
    laid_out.write("programs/qc_adsl.py", PRODUCTION)
    assert cli("run", laid_out.folder).status == 3


def test_shared_derivation_code_makes_the_run_attested(laid_out, confined, cli):
    setup = 'SDTM, ADAM = "sdtm", "adam"\ndef group(age):\n    return 1 if age < 65 else 2\n'
    laid_out.write("setup.py", setup)
    independence = cli("run", laid_out.folder, "--json").json["independence"]
    assert independence["level"] == "attested"
    assert "derivation code (setup.py:2)" in independence["reasons"][0]


@pytest.mark.parametrize(
    "listed", ["programs", "programs/adsl.py", "adam", "adam/adsl.csv", "case.yaml", "absent.R"]
)
def test_what_a_side_made_cannot_be_listed_as_shared(laid_out, cli, listed):
    laid_out.lay_out(shared=["setup.py", listed])
    outcome = cli("run", laid_out.folder)
    assert outcome.status == 2 and "`shared`" in outcome.err


@pytest.mark.parametrize("name", ["setup.py", ".Rprofile", "renv.lock", "lib/helper.txt"])
def test_a_change_to_any_given_file_is_noticed(laid_out, confined, cli, name):
    for other in (".Rprofile", "renv.lock", "lib/helper.txt"):
        laid_out.write(other, "{}")
    laid_out.lay_out(qc={"helpers": ["lib"]})
    assert cli("run", laid_out.folder).status == 0
    assert cli("signoff", laid_out.folder, "ADSL", "--by", "Lead").status == 0
    assert laid_out.derive().ran == []

    with (laid_out.folder / name).open("ab") as file:
        file.write(b"\n")
    status = cli("status", laid_out.folder)
    assert status.status != 0 and f"{name} changed" in " ".join(status.out.split())
    assert laid_out.derive().ran == ["ADSL"]


def test_a_qc_program_that_compares_itself_is_told_which_lines_to_drop(laid_out, sandbox):
    ending = """
    from pathlib import Path
    theirs = Path("adam/adsl.csv").read_text()
    print("done")
    assert theirs
    """
    laid_out.write("programs/qc_adsl.py", QC + ending)
    [failure] = laid_out.derive().failures
    assert "qc_adsl.py reads the other side's ADSL" in failure.message
    assert "Remove lines 8, 10," in failure.message


def test_a_helper_that_was_not_given_is_named_with_the_remedy(laid_out, confined):
    laid_out.lay_out(shared=[])
    [failure] = laid_out.derive().failures
    assert "hides setup.py from qc, because case.yaml does not list it" in failure.message


def test_one_failure_names_the_start_and_all_the_helpers_to_share(laid_out, sandbox):
    laid_out.write("setup.py", 'exec(open("lib/paths.py").read())')
    laid_out.write("lib/paths.py", "")
    laid_out.write("lib/groups.py", "")
    helpers = {"helpers": ["setup.py", "lib/paths.py", "lib/groups.py"]}
    laid_out.lay_out(helpers, {"start_in": "programs"}, shared=[])
    [failure] = laid_out.derive().failures
    assert "Give qc `start_in: .`" in failure.message
    assert "move setup.py, lib/paths.py to `shared`" in failure.message


@pytest.mark.parametrize(
    ("path", "name", "reason"),
    [
        ("os.getcwd() + '/lib/' + 'a.py'", "lib/a.py", "case.yaml does not list it"),
        ("os.environ['CLINIC_SDTM'] + '/adcm.csv'", "sdtm/adcm.csv", "its name or its folder"),
        ("'adam/adlb.csv'", "adam/adlb.csv", "it is a finished dataset"),
        ("'programs/tools.py'", "programs/tools.py", "it belongs to production"),
    ],
)
def test_a_failure_on_a_hidden_file_says_why_it_is_hidden(laid_out, sandbox, path, name, reason):
    laid_out.write(name, "")
    laid_out.write("programs/qc_adsl.py", f"import os\nopen({path})")
    [failure] = laid_out.derive().failures
    assert failure.message.count("clinic hides") == 1
    assert f"clinic hides {name} from qc, because {reason}" in failure.message


@pytest.mark.parametrize(
    ("file", "text", "lines"),
    [
        (
            "qc_adsl.R",
            'write_xpt(qc, "qc_adsl.xpt")\nprod <- read_xpt(file.path(p, "adsl.xpt")) |>\n'
            "  arrange(USUBJID)\nd <- diffdf(prod,\n  qc)\nprint(d)\n",
            "lines 2-6",
        ),
        (
            "qc_adsl.sas",
            "data a; run;\nproc compare base=a.adsl;\n id x;\nrun;\n%end;",
            "lines 2-4",
        ),
        ("qc_adsl.R", 'dm <- read_xpt("dm.xpt")\nwrite_xpt(dm, "adsl.xpt")', None),
    ],
)
def test_comparing_lines(file, text, lines):
    assert comparing_lines(file, text, "ADSL", "adsl.xpt or dm.xpt does not exist") == lines


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("a.R", 'p <- list(adam = "adam")\nif (getRversion() < "4.1") stop("old")', None),
        ("a.R", 'get <- function(d) {\n  read_xpt(file.path(p, paste0(d, ".xpt")))\n}', None),
        ("a.R", 'keys <- c("USUBJID", "AGE")\noptions(warn = -1)', None),
        ("a.py", 'def get(name):\n    return read(ROOT / "sdtm" / (name + ".xpt"))', None),
        ("a.sas", '%let root=/a/b;\nlibname adam "&root/adam";\n', None),
        ("a.R", "\ndm$AGEGR1 <- ifelse(dm$AGE < 65, 1, 2)", 2),
        ("a.R", "\nyears <- function(days) {\n  days / 365.25\n}", 2),
        ("a.R", "code <- function(x) c(F = 1, M = 2)[x]", 1),
        (".Rprofile", "half_up <- function(x) floor(x + 0.5)", 1),
        ("a.sas", "%macro days(a, b);\n&a - &b + 1;\n%mend;", 1),
    ],
)
def test_derivation_code_is_told_from_a_setup(file, text, line):
    variables = [VariableSpec(name=name) for name in ("USUBJID", "AGE", "AGEGR1")]
    spec = Spec(datasets={"ADSL": DatasetSpec(variables=variables)})
    programs = {"adsl.R": 'dm <- get("dm")\ndm$AGEGR1 <- code(dm$AGE)'}
    lines = list(derivation_lines({file: text}, programs, spec))
    assert lines == ([f"{file}:{line}"] if line else [])


def test_an_unconfined_program_that_reaches_the_real_folder_fails(laid_out, monkeypatch):
    monkeypatch.setenv("CLINIC_SANDBOX", "none")
    pieces = f"'/' + {str(laid_out.folder / 'adam/adsl.csv')[1:]!r}"
    laid_out.write("programs/qc_adsl.py", f"{QC}\n    open({pieces}, 'a').write('Q')")
    assert "adsl.csv changed during the run" in laid_out.derive().failures[0].message


def test_a_sign_off_ends_when_the_adam_folders_change(laid_out, cli):
    laid_out.lay_out(adam=["adam", "more"])
    assert cli("run", laid_out.folder).status == 0
    assert cli("signoff", laid_out.folder, "ADSL", "--by", "Lead").status == 0
    laid_out.lay_out()
    [signoff] = cli("run", laid_out.folder, "--json").json["signoffs"]
    assert signoff["lapsed"] == "where its programs run changed"
