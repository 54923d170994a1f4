import importlib
from textwrap import dedent

import pytest

from clinic.execution.copy_detection import SideCode, shared_code
from clinic.execution.lexing import read_statements

VARIABLES = {"USUBJID", "AGE", "AGEGR1", "ARM", "TRT01A", "SEX", "RACE", "ASTDT", "TRTSDT"}
PYTHON = """
    import os
    import pandas as pd

    def group(age, cut=65):
        return f"<{cut}" if age < cut else "65+"

    def load(name):
        return pd.read_parquet(os.environ["CLINIC_SDTM"] + name)

    by = ["USUBJID"]
    dm = load("dm").sort_values(by=by)
    dm["TRT01A"], dm["AGEGR1"] = dm.ARM, dm.AGE.map(group)
"""
PYTHON_COPY = """
    '''My own work.'''
    from os import environ
    import pandas

    def fetch(domain: str):
        # Read it
        return pandas.read_parquet(
            environ['CLINIC_SDTM'] + domain,
        )
    def band(years, limit=65): return (f'<{limit}' if years < limit else '65+')
    keys: list = ['USUBJID']; out = fetch('dm').sort_values(by=keys)
    out['TRT01A'], out['AGEGR1'] = out.ARM, out.AGE.map(band)
"""
R = """
    group <- function(age, cut = 65) { ifelse(age < cut, "#young", "old") }
    dm <- read_xpt("dm.xpt")
    for (name in names(dm)) print(name)
    adsl <- dm |> mutate(TRT01A = ARM, AGEGR1 = group(AGE))
"""
R_COPY = """
    # It's mine
    band = function(years, limit=65) ifelse(years<limit, '#young', 'old')
    demog=read_xpt('dm.xpt'); for (v in names(demog)) { print(v) }
    out <- demog |>
      mutate(TRT01A = ARM,   # planned
             AGEGR1 = band(AGE))
"""
SAS = """
    %let cut = 65;
    %macro group(from); agegr1 = ifc(&from < &cut, "<&cut", 'old'); %mend;
    proc sort data=sdtm.dm out=sorted; by usubjid; run;
    data adsl; set sorted; trt01a = arm; %group(age); run;
"""
SAS_COPY = """
    /* mine; all mine */ %LET limit=65;
    * it's new;
    %MACRO band(source);
      AGEGR1 = IFC(&source < &limit, "<&limit", "old");
    %MEND;
    PROC SORT DATA=SDTM.DM OUT=DM1; BY USUBJID; RUN;
    DATA FINAL; SET DM1; TRT01A=ARM; %* more; %band(AGE); RUN;
"""
PAIRS = {"py": (PYTHON, PYTHON_COPY), "R": (R, R_COPY), "sas": (SAS, SAS_COPY)}


def side(name, files):
    """The first file is the one that starts the program."""
    texts = {file: dedent(text) for file, text in files.items()}
    return SideCode(name, {"ADSL": texts}, {"ADSL": next(iter(files))})


def copies(files, other_files):
    measures = shared_code(side("a", files), side("b", other_files), VARIABLES)
    return [(measure.side, measure.program) for measure in measures if measure.copied]


@pytest.fixture
def benchmark(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "benchmarks/copies")
    return importlib.import_module("similarity")


@pytest.mark.slow
def test_every_disguised_copy_of_the_benchmark_is_found(benchmark):
    pairs = [*benchmark.copies(benchmark.DISGUISES), *benchmark.joined_copies()]
    assert len(pairs) > 100
    assert [pair.name for pair in pairs if not pair.measure()[1]] == []


def test_no_independent_pair_of_the_benchmark_is_near_a_copy(benchmark):
    measures = [pair.measure() for pair in benchmark.independent_pairs()]
    assert len(measures) > 10
    assert all(share < 0.75 and not copied for share, copied in measures)


@pytest.mark.parametrize("suffix", PAIRS)
def test_comments_layout_and_names_do_not_hide_a_copy(suffix):
    original, copy = PAIRS[suffix]
    assert copies({f"adsl.{suffix}": original}, {f"qc_adae.{suffix}": copy})


@pytest.mark.parametrize(
    ("name", "original", "copy"),
    [
        (
            "a.py",
            "try: f()\nexcept OSError as e: print(e)",
            "try: f()\nexcept OSError as why: print(why)",
        ),
        ("a.py", "cut = 65\ndm.query('AGE > @cut')", "old = 65\ndm.query('AGE > @old')"),
        (
            "a.py",
            "class A:\n def f(self): self.dm = 1 + 1",
            "class B:\n def g(self): self.people = 1 + 1",
        ),
        (
            "a.py",
            "def f(x, y): x + y\ndef g(y, x): x - y",
            "def f(a, b): a + b\ndef g(a, b): b - a",
        ),
        (
            "a.py",
            "def f(x): x.min()\ndef g(x): x.max()\nf(g)",
            "def h(x): x.max()\ndef k(x): x.min()\nk(h)",
        ),
        ("a.py", "def f(cut): f(cut=cut + 1)\nf(cut=1)", "def g(old): g(old=old + 1)\ng(old=1)"),
        ("a.R", 'In <- getwd(); glue("{In}/dm.csv")', 'src <- getwd(); glue("{src}/dm.csv")'),
        ("a.R", "f <- function(a = c(1), b) a + b", "g <- function(x = c(1), y) x + y"),
        (
            "a.R",
            "library(dplyr)\nlibrary(haven)\nx <- c(1)",
            "library(haven)\nlibrary(dplyr)\nx <- c(1)",
        ),
    ],
)
def test_no_kind_of_name_hides_a_copy(name, original, copy):
    assert copies({name: original}, {name: copy})


def test_a_very_short_derivation_is_a_copy_only_with_the_same_literals():
    program = 'dm$AGEGR1 <- ifelse(dm$AGE > 65, "Old", "Young")'
    assert copies({"a.R": program}, {"a.R": program + "\nprint(dm)"})
    assert not copies({"a.R": program}, {"a.R": program.replace("65", "64.5")})


def test_a_copied_helper_is_found_under_any_name():
    helper = (
        PYTHON + "    dm = dm[dm.AGE.notna() & (dm.SEX != 'U')].drop_duplicates().reset_index()"
    )
    own = "\n".join(f"adae.ASTDT = adae.TRTSDT.{step}(1) + 1" for step in "abcdefgh")
    other_own = "\n".join(f"adae.RACE = adae.SEX.{step}() * 2" for step in "ijklmnop")
    files = {"adsl.py": own, "rules.py": helper}
    other_files = {"adsl.py": other_own, "lib/mine.py": helper.replace("group", "band")}
    assert copies(files, other_files) == [("a", "rules.py"), ("b", "lib/mine.py")]


def test_honest_programs_may_share_short_idioms():
    rounding = """
        def half_up(x, n=0):
            return math.copysign(math.floor(abs(x) * 10**n + 0.5) / 10**n, x)
    """
    shared = {"adsl.py": "import rules\nrules.main()", "sas.py": rounding, "__init__.py": ""}
    other = "dm = scan().with_columns(AGEGR1=col('AGE').cut([65]), TRT01A=col('ARM'))"
    assert not copies(shared | {"rules.py": PYTHON}, shared | {"rules.py": other})


def test_labels_and_lists_from_the_spec_are_boilerplate():
    labels = "".join(f'attr(dm${name}, "label") <- "A label"\n' for name in sorted(VARIABLES))
    footer = f"{labels}dm <- dm[c({', '.join(map(repr, sorted(VARIABLES)))})]"
    first = f'dm$AGEGR1 <- ifelse(dm$AGE > 65, "Old", "Young")\n{footer}'
    second = f"dm$AGEGR1 <- cut(dm$AGE, c(0, 65, Inf))\n{footer}"
    assert not copies({"a.R": first}, {"a.R": second})


def test_sql_in_a_string_is_read_as_code():
    program = 'frame = duckdb.sql("""select usubjid, {} from dm order by usubjid""").pl()'
    by_case = "case when age > 65 then 'Old' when age <= 65 then 'Young' end as agegr1"
    by_list = "['Young', 'Old'][1 + cast(age > 65 as int)] as agegr1"
    files = {"a.py": program.format(by_case)}
    assert not copies(files, {"a.py": program.format(by_list)})
    assert copies(files, {"a.py": program.format(by_case.upper()) + "\nprint(frame)"})


def test_a_star_starts_a_sas_comment_only_at_the_start_of_a_statement():
    program = "path = 'C:\\'; * it's a comment; total = dose\n * days;"
    statements = [[token.text for token in tokens] for tokens in read_statements(program, "sas")]
    assert statements == [["path", "=", "C:\\"], ["total", "=", "dose", "*", "days"]]


def test_a_short_copy_with_its_bound_mended_is_still_a_copy(repository):
    original = (repository / "cases/copied/production/ages.py").read_text(encoding="utf-8")
    assert copies(
        {"ages.py": original}, {"ages.py": original.replace("> 65", ">= 65") + "print(1)"}
    )
