"""QC of ADSL: reduce each domain to one row per subject, join them to DM, then derive."""

import polars as pl
from polars import col, lit, when
from toolbox import coded, codes, complete_date, days_after, deliver, domain, one_decimal, text_if


def per_subject(records: pl.DataFrame, **facts: pl.Expr) -> pl.DataFrame:
    return records.group_by("USUBJID").agg(**facts)


def visit(number: int) -> pl.Expr:
    return complete_date("SVSTDTC").filter(col("VISITNUM") == number).min()


def measurement(test: str, number: int) -> pl.Expr:
    return col("VSSTRESN").filter(col("VSTESTCD") == test, col("VISITNUM") == number).drop_nulls().last()


def followed_up(scale: str) -> pl.Expr:
    return ((col("QSCAT") == scale) & (col("VISITNUM") > 3)).any()


scores = domain("QS").drop_nulls("QSSTRESN")
facts = [
    per_subject(
        domain("EX").with_columns(began=complete_date("EXSTDTC")).drop_nulls("began").sort("began", "EXSEQ"),
        TRTSDT=col("began").first(),
        last_dose=complete_date("EXENDTC").last(),
    ),
    per_subject(domain("SV"), VISIT1DT=visit(1), week2=visit(4), week8=visit(8), week16=visit(10), week24=visit(12)),
    per_subject(
        domain("DS").filter(DSCAT="DISPOSITION EVENT").sort("DSSEQ"),
        DCDECOD=col("DSDECOD").last(),
        reported_reason=col("DSTERM").last(),
        last_visit=col("VISITNUM").last(),
    ),
    per_subject(domain("VS").sort("VSSEQ"), height=measurement("HEIGHT", 1), weight=measurement("WEIGHT", 3)),
    per_subject(domain("SC").filter(SCTESTCD="EDULEVEL").sort("SCSEQ"), EDUCLVL=col("SCSTRESN").drop_nulls().last()),
    per_subject(domain("MH").filter(MHCAT="PRIMARY DIAGNOSIS"), DISONSDT=complete_date("MHSTDTC").min()),
    per_subject(scores, adas=followed_up("ADAS-COG"), cibic=followed_up("ADCS-CGIC")),
    per_subject(scores.filter(QSCAT="MMSE", VISITNUM=1), MMSETOT=col("QSSTRESN").sum()),
]
subjects = domain("DM").filter(col("ARMCD").ne_missing("Scrnfail"))
for fact in facts:
    subjects = subjects.join(fact, on="USUBJID", how="left")

small_site = pl.any_horizontal((col("TRT01P") == arm).sum().over("SITEID") < 3 for arm in codes("TRTN"))

# Counted from the first dose, the top-up from 54 to 81 mg runs from the day after week 2 to the day of week 24.
top_up_from = (days_after("week2", "TRTSDT") + 1).clip(lower_bound=0)
top_up_until = pl.min_horizontal(days_after("week24", "TRTSDT") + 1, "TRTDURD")
top_up_days = pl.max_horizontal(top_up_until - top_up_from, 0)

reason = col("DCDECOD").replace_strict(
    {
        "WITHDRAWAL BY SUBJECT": "Withdrew Consent",
        "STUDY TERMINATED BY SPONSOR": "Sponsor Decision",
        "PROTOCOL DEVIATION": "Protocol Violation",
        "LOST TO FOLLOW-UP": "Lost to Follow-up",
        "LACK OF EFFICACY": "Lack of Efficacy",
    }
    | {term: term.title() for term in ("ADVERSE EVENT", "DEATH", "PHYSICIAN DECISION")},
    default=None,
)

adsl = (
    subjects.with_columns(
        TRT01P=col("ARM"),
        TRT01A=col("ARM"),
        RFENDT=complete_date("RFENDTC"),
        ITTFL=text_if(col("ARMCD").is_not_null(), "Y", "N"),
        RACEN=coded("RACE", "RACEN"),
        AGEGR1=pl.coalesce(
            text_if(col("AGE") > 80, ">80"),
            text_if(col("AGE") >= 65, "65-80"),
            text_if(col("AGE") < 65, "<65"),
        ),
        HEIGHTBL=one_decimal(col("height")),
        WEIGHTBL=one_decimal(col("weight")),
        DURDIS=one_decimal((days_after("VISIT1DT", "DISONSDT") + 1) / 30.4375),
        VISNUMEN=when(col("last_visit") == 13).then(12).otherwise("last_visit"),
        EOSSTT=col("DCDECOD").replace_strict({"COMPLETED": "COMPLETED", None: "ONGOING"}, default="DISCONTINUED"),
        DSRAEFL=text_if(col("DCDECOD") == "ADVERSE EVENT", "Y"),
        DCSREAS=when(DCDECOD="PROTOCOL DEVIATION", reported_reason="PROTOCOL ENTRY CRITERIA NOT MET")
        .then(lit("I/E Not Met"))
        .otherwise(reason),
    )
    .with_columns(
        SITEGR1=when(small_site, col("SITEID").is_not_null()).then(lit("900")).otherwise("SITEID"),
        TRT01PN=coded("TRT01P", "TRTN"),
        TRT01AN=coded("TRT01A", "TRTN"),
        TRTEDT=when(col("TRTSDT").is_not_null()).then(pl.coalesce("last_dose", "RFENDT")),
        AGEGR1N=coded("AGEGR1", "AGEGR1N"),
        SAFFL=text_if((col("ITTFL") == "Y") & col("TRTSDT").is_not_null(), "Y", "N"),
        COMP8FL=text_if(col("week8") <= col("RFENDT"), "Y", "N"),
        COMP16FL=text_if(col("week16") <= col("RFENDT"), "Y", "N"),
        COMP24FL=text_if(col("week24") <= col("RFENDT"), "Y", "N"),
        DISCONFL=text_if(col("EOSSTT") == "DISCONTINUED", "Y"),
        BMIBL=when(col("HEIGHTBL") > 0).then(one_decimal(10_000 * col("WEIGHTBL") / col("HEIGHTBL") ** 2)),
        DURDSGR1=when(col("DURDIS") >= 12).then(lit(">=12")).when(col("DURDIS") < 12).then(lit("<12")),
    )
    .with_columns(
        TRTDURD=days_after("TRTEDT", "TRTSDT") + 1,
        EFFFL=text_if((col("SAFFL") == "Y") & col("adas") & col("cibic"), "Y", "N"),
        BMIBLGR1=pl.coalesce(
            text_if(col("BMIBL") >= 30, ">=30"),
            text_if(col("BMIBL") >= 25, "25-<30"),
            text_if(col("BMIBL") < 25, "<25"),
        ),
    )
    .with_columns(
        CUMDOSE=when(col("TRT01PN") == 81)
        .then(54 * col("TRTDURD") + 27 * top_up_days)
        .otherwise(col("TRT01PN") * col("TRTDURD"))
    )
    .with_columns(AVGDD=when(col("TRTDURD") > 0).then(one_decimal(col("CUMDOSE") / col("TRTDURD"))))
)
deliver("ADSL", adsl)
