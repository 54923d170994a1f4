import polars as pl


def test_groups_rows_by_what_they_share(diagnosed, adlb):
    carried = adlb.filter(AVISIT="Week 4", PARAMCD="ALT").with_columns(
        AVISIT=pl.lit("Week 8"), DTYPE=pl.lit("LOCF")
    )
    base = pl.concat([adlb, carried], how="diagonal")
    found = diagnosed(
        ADLB=(base, base.filter(pl.col("DTYPE").is_null(), pl.col("PARAMCD") != "GLUC"))
    )
    assert [(f.condition, f.count) for f in found] == [
        ("PARAMCD = 'GLUC'", 480),
        ("DTYPE = 'LOCF'", 160),
    ]


def test_rows_that_would_match_but_for_one_key(diagnosed, adlb):
    compare = adlb.with_columns(pl.col("AVISIT").replace("Week 2", "WEEK 2")).slice(1)
    lost, near, other_side = diagnosed(ADLB=(adlb, compare))
    assert (near.variable, near.pattern, near.count) == ("AVISIT", "case_or_space", 480)
    assert (lost.variable, lost.count, other_side.caused_by) == (None, 1, "ADLB.AVISIT")


def test_another_subject_is_no_near_match(diagnosed, adsl):
    assert [f.variable for f in diagnosed(ADSL=(adsl[1:], adsl[:-1]))] == [None, None]
    respelt = adsl.with_columns(pl.col("USUBJID").str.to_lowercase())
    assert diagnosed(ADSL=(adsl, respelt))[0].pattern == "case_or_space"


def test_whole_subjects(diagnosed, adlb):
    (finding,) = diagnosed(ADLB=(adlb, adlb[18:]))
    assert "2 subjects for whom compare has no row" in finding.summary
    assert "subject" not in diagnosed(ADLB=(adlb, adlb[17:]))[0].summary


def test_rows_that_are_not_in_the_sdtm(diagnosed, adsl):
    adae = adsl.select("USUBJID").join(pl.DataFrame({"AESEQ": [1.0, 2.0]}), how="cross")
    ae = adae[:-10].cast({"AESEQ": pl.Int64})
    found = diagnosed(sdtm={"AE": ae}, ADAE=(adae, adae[1:-10]))
    assert [(f.pattern, f.count) for f in found] == [("not_in_sdtm", 10), (None, 1)]
    assert "different inputs" in found[0].summary


def test_copied_values_that_are_not_in_the_sdtm(diagnosed, adsl):
    spec = {"ADSL": {"variables": [{"name": "AGE", "source": "DM.AGE"}]}}
    older = adsl.with_columns(pl.col("AGE") + pl.col("SCORE") % 13 * (pl.col("SCORE") % 5 == 0))
    (finding,) = diagnosed(spec, {"DM": adsl.select("USUBJID", "AGE")}, ADSL=(older, adsl))
    assert finding.pattern == "not_in_sdtm"
    assert "compare's value is in DM.AGE and base's is not" in finding.summary


def test_a_rounded_result_among_the_keys_pairs_the_right_records(diagnosed):
    number = pl.int_range(60)
    base = pl.select(
        USUBJID=(number // 6).cast(pl.String),
        VSSEQ=number % 6,
        VISIT=(number % 6).cast(pl.String),
        AVAL=36.65 + number * 7 % 9 / 10 + number // 6,
    )
    compare = base.with_columns(pl.col("AVAL").round())
    found = diagnosed(keys=["USUBJID", "AVAL"], ADVS=(base, compare))
    assert not [finding for finding in found if finding.kind == "values"]
    (rows,) = [it for it in found if it.kind == "unmatched_rows" and not it.caused_by]
    assert rows.pattern == "rounding"
    assert "compare: {ADVS: {keys: [USUBJID, VSSEQ]}}" in rows.summary


def test_other_keys_are_suggested_only_if_both_sides_repeat_theirs(diagnosed):
    events = pl.DataFrame({"USUBJID": list("11222"), "AESEQ": [1, 2, 1, 2, 3]})

    def repeats(base):
        found = diagnosed(keys=["USUBJID"], ADAE=(base, events))
        return [it for it in found if it.kind == "duplicate_keys" and not it.caused_by]

    assert ["--keys USUBJID,AESEQ" in it.summary for it in repeats(events[:4])] == [True]
    assert ["--keys" in it.summary for it in repeats(events[1:3])] == [False]
