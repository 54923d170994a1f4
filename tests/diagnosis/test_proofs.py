import polars as pl
import pytest

AVAL, BASE, AGE = pl.col("AVAL"), pl.col("BASE"), pl.col("AGE")
ROW = pl.int_range(pl.len())


def proofs(found):
    return {f"{f.dataset}.{f.variable or 'rows'}": f.proved for f in found if f.caused_by}


def grouped(adsl, limit):
    groups = pl.when(limit > AGE).then(pl.lit("<65")).otherwise(pl.lit(">=65"))
    return adsl.with_columns(AGEGR1=groups, AGEGR1N=1 + (limit <= AGE).cast(pl.Int64))


def copied(adlb, adsl):
    copies = adsl.select("USUBJID", "AGEGR1", "AGEGR1N", TRTA="TRT01A")
    return adlb.drop("AGEGR1").join(copies, on="USUBJID", maintain_order="left")


def test_copies_confirmed_codes_and_copies_of_those_are_proved(diagnosed, adsl, adlb):
    arm = pl.when(ROW < 5).then(pl.lit("High")).otherwise("TRT01A")
    other = grouped(adsl, 66).with_columns(TRT01A=arm)
    found = diagnosed(ADSL=(adsl, other), ADLB=(copied(adlb, adsl), copied(adlb, other)))
    names = ["ADSL.AGEGR1N", "ADLB.AGEGR1", "ADLB.AGEGR1N", "ADLB.TRTA"]
    assert proofs(found) == dict.fromkeys(names, True)


def test_a_copy_of_an_unproved_knock_on_is_not_proved(diagnosed, adsl, adlb):
    other = grouped(adsl.with_columns(AGE + 50 * (ROW < 20)), 65)
    found = diagnosed(ADSL=(adsl, other), ADLB=(copied(adlb, adsl), copied(adlb, other)))
    assert len(proofs(found)) == 4 and not any(proofs(found).values())


@pytest.mark.parametrize("changed", [4, 160])
def test_a_second_fault_in_the_same_rows_is_not_proved(diagnosed, adsl, changed):
    variables = [{"name": "SCORE"}, {"name": "CRCL", "method": "From SCORE."}]
    base = adsl.with_columns(CRCL=pl.col("SCORE") * 1.2)
    other = adsl.with_columns(pl.col("SCORE") + (changed > ROW))
    other = other.with_columns(CRCL=pl.col("SCORE") * 1.2 * pl.when(ROW < 2).then(10).otherwise(1))
    found = diagnosed({"ADSL": {"variables": variables}}, ADSL=(base, other))
    assert any(f.variable == "CRCL" for f in found) and not any(f.proved for f in found)


def test_a_formula_is_proved_unless_a_cell_also_rests_on_another_root(diagnosed, adlb):
    other = adlb.with_columns(AVAL + (pl.col("AVISIT") == "Week 4"))
    assert proofs(diagnosed(ADLB=(adlb, other.with_columns(CHG=AVAL - BASE)))) == {"ADLB.CHG": True}
    other = other.with_columns(BASE + 7 * (ROW == 2))
    assert proofs(diagnosed(ADLB=(adlb, other.with_columns(CHG=AVAL - BASE)))) == {
        "ADLB.CHG": False
    }


def test_a_code_that_no_agreeing_row_confirms_is_not_proved(diagnosed, adsl):
    other = adsl.with_columns(
        AGEGR1=pl.when(AGE == 65).then(pl.lit("65")).otherwise("AGEGR1"),
        AGEGR1N=pl.when(AGE == 65).then(9).otherwise("AGEGR1N"),
    )
    assert proofs(diagnosed(ADSL=(adsl, other))) == {"ADSL.AGEGR1N": False}


def test_lost_rows_are_not_proved(diagnosed, adsl, adlb):
    assert proofs(diagnosed(ADSL=(adsl, adsl[2:]), ADLB=(adlb, adlb[18:]))) == {"ADLB.rows": False}


def test_the_other_half_of_a_near_match_is_proved_only_if_all_else_is_equal(diagnosed, adlb):
    other = adlb.with_columns(pl.col("AVISIT").replace("Week 4", "Week 04"))
    assert proofs(diagnosed(ADLB=(adlb, other))) == {"ADLB.AVISIT": True}
    other = other.with_columns(AVAL + 8 * (ROW == 2))
    assert proofs(diagnosed(ADLB=(adlb, other))) == {"ADLB.AVISIT": False}


def test_a_second_name_is_proved_and_a_copied_type_conflict_is_not(diagnosed, adsl, adlb):
    renamed = diagnosed(ADSL=(adsl, adsl.rename({"SCORE": "TOTAL"})))
    assert proofs(renamed) == {"ADSL.TOTAL": True}
    other = adsl.with_columns(pl.col("AGEGR1N").cast(pl.String))
    found = diagnosed(ADSL=(adsl, other), ADLB=(copied(adlb, adsl), copied(adlb, other)))
    assert proofs(found) == {"ADLB.AGEGR1N": False}


def spec_of(**methods):
    names = ["USUBJID", "AGE", "SCORE"]
    variables = [{"name": name} for name in names if name not in methods]
    variables += [{"name": name, "method": method} for name, method in methods.items()]
    return {"ADSL": {"variables": variables}}


def test_a_cell_with_two_roots_follows_from_both(diagnosed, adlb):
    other = adlb.with_columns(AVAL + (ROW == 2), BASE + 7 * (ROW == 2))
    change = diagnosed(ADLB=(adlb, other.with_columns(CHG=AVAL - BASE)))[-1]
    assert (change.proved, set(change.follows_from)) == (False, {"ADLB.AVAL", "ADLB.BASE"})


def test_a_baseline_and_its_changes_are_proved_from_the_baseline_record(diagnosed, adlb):
    other = adlb.with_columns(AVAL + (ROW == 0))
    other = other.with_columns(BASE=AVAL.first().over("USUBJID", "PARAMCD"))
    found = diagnosed(ADLB=(adlb, other.with_columns(CHG=AVAL - BASE)))
    assert proofs(found) == {"ADLB.BASE": True, "ADLB.CHG": True}


def test_a_formula_that_fits_a_cell_by_luck_proves_nothing(diagnosed, adlb):
    """The wrong sign gives the right value where the change is 0."""
    other = adlb.with_columns(AVAL=pl.when(ROW == 1).then(BASE).otherwise(AVAL))
    found = diagnosed(ADLB=(adlb, other.with_columns(CHG=BASE - AVAL)))
    assert not any(finding.proved for finding in found)


def test_a_wrong_boundary_is_not_hidden_by_an_input_that_steps_over_it(diagnosed, adsl):
    spec = spec_of(OLDFL="If AGE >= 65 then OLDFL = 'Y'; else OLDFL = 'N'.")
    base = adsl.with_columns(OLDFL=pl.when(AGE >= 65).then(pl.lit("Y")).otherwise(pl.lit("N")))
    younger = adsl.with_columns(AGE - (ROW == 25))
    for is_old, proved in ((AGE >= 65, [True]), (AGE > 65, [None, False])):
        other = younger.with_columns(OLDFL=pl.when(is_old).then(pl.lit("Y")).otherwise(pl.lit("N")))
        found = diagnosed(spec, ADSL=(base, other))
        assert [finding.proved for finding in found if finding.variable == "OLDFL"] == proved


def test_a_rule_proves_only_sides_that_round_it_alike(diagnosed, adsl):
    spec, exact = spec_of(RATIO="SCORE / 7"), pl.col("SCORE") / 7
    base = adsl.with_columns(RATIO=exact.round(1))
    other = adsl.with_columns(pl.col("SCORE") + 3)
    found = diagnosed(spec, ADSL=(base, other.with_columns(RATIO=exact.round(1))))
    assert proofs(found) == {"ADSL.RATIO": True}
    found = diagnosed(spec, ADSL=(base, other.with_columns(RATIO=exact)))
    assert not any(finding.proved for finding in found)
    assert "Fixing SCORE" in next(it.summary for it in found if it.variable == "RATIO")


def test_two_roundings_of_the_rules_value_are_rounding(diagnosed, adsl):
    exact = pl.col("SCORE") / 4
    base = adsl.with_columns(QUARTER=exact.round(1, "half_away_from_zero"))
    other = adsl.with_columns(QUARTER=exact.round(1, "half_to_even"))
    (finding,) = diagnosed(spec_of(QUARTER="SCORE / 4"), ADSL=(base, other))
    assert finding.pattern == "rounding" and "compare rounds halves to even" in finding.summary
    assert diagnosed(ADSL=(base, other))[0].pattern != "rounding"


def test_a_codelist_states_a_mapping_that_no_row_confirms(diagnosed, adsl):
    other = adsl.with_columns(
        AGEGR1=pl.when(AGE == 65).then(pl.lit("65")).otherwise("AGEGR1"),
        AGEGR1N=pl.when(AGE == 65).then(9).otherwise("AGEGR1N"),
    )
    coded = {"name": "AGEGR1N", "method": "Numeric code for AGEGR1.", "codelist": "AGEGR1N"}
    spec = {"ADSL": {"variables": [{"name": "AGEGR1"}, coded]}}
    codelists = {"AGEGR1N": {"1": "<65", "2": ">=65", "9": "65"}}
    assert proofs(diagnosed(spec, codelists=codelists, ADSL=(adsl, other))) == {
        "ADSL.AGEGR1N": True
    }
