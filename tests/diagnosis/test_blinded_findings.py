import msgspec
import polars as pl
import pytest

ROW = pl.int_range(pl.len())
IS_HIGH = pl.col("TRT01A") == "High"
DOSE = pl.col("TRT01A").replace_strict({"Placebo": 0, "Low": 5454, "High": 8181})


def flagged(frame, where):
    base = frame.with_columns(COMPLFL=pl.lit("Y"))
    return base, base.with_columns(COMPLFL=pl.when(where).then(pl.lit("N")).otherwise("COMPLFL"))


@pytest.mark.parametrize(
    "given", [DOSE, DOSE + ROW, pl.format("{} mg", DOSE), pl.when(IS_HIGH).then(ROW)]
)
def test_no_condition_or_source_record_uses_what_goes_with_the_arm(diagnosed, adsl, given):
    pair = flagged(adsl.with_columns(GIVEN=given), IS_HIGH)
    spec = {"ADSL": {"variables": [{"name": "GIVEN"}, {"name": "COMPLFL", "method": "By GIVEN."}]}}
    (finding,) = diagnosed(spec, ADSL=pair)
    assert "GIVEN" not in finding.summary + str(finding.evidence.tables)
    (finding,) = diagnosed(spec, unblinded=True, ADSL=pair)
    assert "GIVEN" in finding.condition


def test_the_arm_may_be_in_adsl_or_dm(diagnosed, adsl):
    frame = adsl.with_columns(GIVEN=DOSE)
    pair = flagged(frame.drop("TRT01A"), pl.col("GIVEN") == 8181)
    assert diagnosed(ADX=pair)[0].condition == "GIVEN = 8181"
    assert diagnosed(ADX=pair, ADSL=(adsl, adsl))[0].condition is None
    dm = adsl.select("USUBJID", ARM="TRT01A")
    assert diagnosed(sdtm={"DM": dm}, ADX=pair)[0].condition is None


def test_a_harmless_condition_stays_while_blind(diagnosed, adsl):
    (finding,) = diagnosed(ADSL=flagged(adsl.with_columns(GIVEN=DOSE), pl.col("SITEID") == "703"))
    assert finding.condition == "SITEID = '703'"


def test_only_a_parameter_that_marks_an_arm_is_kept_out_of_conditions(diagnosed, adsl, adlb):
    rows = adlb.join(adsl.select("USUBJID", "TRT01A"), on="USUBJID", maintain_order="left")
    rows = rows.filter((pl.col("PARAMCD") != "GLUC") | IS_HIGH)
    for parameter, condition in (("GLUC", None), ("ALT", "PARAMCD = 'ALT'")):
        (finding,) = diagnosed(ADLB=flagged(rows, pl.col("PARAMCD") == parameter))
        assert finding.condition == condition and "GLUC" not in str(finding.evidence.tables)


@pytest.mark.parametrize("other", ["8181 MG", "eighty", None])
def test_no_count_stands_beside_a_value_that_gives_the_arm(diagnosed, adsl, other):
    base = adsl.with_columns(GIVEN=pl.format("{} mg", DOSE))
    changed = base.with_columns(GIVEN=pl.when(IS_HIGH).then(pl.lit(other)).otherwise("GIVEN"))
    (finding,) = diagnosed(ADSL=(base, changed))
    assert finding.pattern and "8181" not in finding.summary
    assert [table.columns for table in finding.evidence.tables if "rows" in table.columns] == []
    assert not any(table.title.startswith("Impact") for table in finding.evidence.tables)


def test_records_that_only_some_arms_have_are_not_shown(diagnosed, adsl):
    samples = adsl.filter(IS_HIGH).select("USUBJID", XPDTC=pl.lit("2020-01-01"))
    spec = {"ADSL": {"variables": [{"name": "COMPLFL", "method": "By XP.XPDTC."}]}}
    arguments = {"spec": spec, "sdtm": {"XP": samples}, "ADSL": flagged(adsl, IS_HIGH)}
    (finding,) = diagnosed(**arguments)
    assert b"XPDTC" not in msgspec.json.encode([finding.summary, finding.evidence.tables])
    assert "Source records in XP" in str(diagnosed(**arguments, unblinded=True)[0].evidence.tables)


def test_the_result_says_when_there_was_no_arm(cli, adsl, tmp_path):
    for frame, is_noted in ((adsl, False), (adsl.drop("TRT01A"), True)):
        files = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
        for side, file in zip(flagged(frame, ROW < 9), files, strict=True):
            side.write_parquet(file)
        result = cli("compare", *files, "--keys", "USUBJID", "--json")
        assert ("No treatment arm was found" in result.out) == is_noted


def test_dates_past_the_year_9999_are_diagnosed(diagnosed, adsl):
    base = adsl.with_columns(ENDT=(4_000_000 + ROW % 2).cast(pl.Date))
    assert diagnosed(ADSL=flagged(base, ROW % 2 == 0))[0].condition.startswith("ENDT")
    later = base.with_columns(ENDT=(5_000_000 + ROW).cast(pl.Date))
    assert diagnosed(ADSL=(base, later))[0].count == 160


def test_doses_are_not_called_codes(diagnosed, adsl):
    dose = pl.col("TRT01A").replace_strict({"Placebo": 0.0, "Low": 54.0, "High": 81.0})
    base = adsl.with_columns(AVGDD=dose)
    lower = pl.when(pl.col("AGE") < 53).then(dose * pl.col("SCORE") / 131).otherwise(dose)
    (finding,) = diagnosed(ADSL=(base, base.with_columns(AVGDD=lower)))
    assert finding.pattern is None and "codes" not in finding.summary
