"""QC of ADLBC."""

import polars as pl
from polars import col, lit, when
from toolbox import coded, complete_date, deliver, domain, mark_first, relative_day, text_if, upstream

schedule = pl.DataFrame(
    {
        "VISITNUM": [1.0, 4.0, 5.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0],
        "AVISIT": ["Baseline", *(f"Week {week}" for week in (2, 4, 6, 8, 12, 16, 20, 24, 26))],
    }
)
subjects = upstream("ADSL").rename({"TRT01P": "TRTP", "TRT01PN": "TRTPN", "TRT01A": "TRTA", "TRT01AN": "TRTAN"})
samples = domain("LB").filter(LBCAT="CHEMISTRY").remove(col("VISITNUM").is_in([6.0, 201.0]))

floor, ceiling = col("A1LO") * 0.5, col("A1HI") * 1.5
in_treatment = col("AVISITN").is_between(2, 24)


def at_baseline(variable: str) -> pl.Expr:
    return when(ABLFL="Y").then(variable).max().over("USUBJID", "PARAMCD")


observed = (
    subjects.join(samples, on="USUBJID")
    .join(schedule, on="VISITNUM", how="left")
    .with_columns(
        PARAMCD=col("LBTESTCD"),
        PARAM=pl.coalesce(pl.format("{} ({})", "LBTEST", "LBSTRESU"), "LBTEST"),
        PARAMN=coded("LBTESTCD", "PARAMN"),
        PARCAT1=lit("CHEM"),
        AVISITN=coded("AVISIT", "AVISITN"),
        ADT=complete_date("LBDTC"),
        AVAL=col("LBSTRESN"),
        A1LO=col("LBSTNRLO"),
        A1HI=col("LBSTNRHI"),
    )
    .sort("VISITNUM", "LBSEQ", descending=True)
    .with_columns(
        ADY=relative_day("ADT"),
        R2A1LO=when(col("A1LO") != 0).then(col("AVAL") / col("A1LO")),
        R2A1HI=when(col("A1HI") != 0).then(col("AVAL") / col("A1HI")),
        ALBTRVAL=when(col("AVAL") < (floor + ceiling) / 2)
        .then(ceiling - col("AVAL"))
        .when(col("AVAL") >= (floor + ceiling) / 2)
        .then(col("AVAL") - floor),
        ANRIND=pl.coalesce(
            text_if(col("AVAL") < floor, "L"),
            text_if(col("AVAL") > ceiling, "H"),
            text_if(col("AVAL").is_not_null(), "N"),
        ),
        ABLFL=mark_first((col("VISITNUM") == 1) & (col("LBBLFL") == "Y"), "USUBJID", "PARAMCD"),
        AENTMTFL=mark_first(in_treatment, "USUBJID", "PARAMCD"),
    )
    .sort(-col("ALBTRVAL").round(8), "VISITNUM", "LBSEQ")
    .with_columns(
        ANL01FL=mark_first(in_treatment & col("ALBTRVAL").is_not_null(), "USUBJID", "PARAMCD"),
        BASE=at_baseline("AVAL"),
        BNRIND=at_baseline("ANRIND"),
        BR2A1LO=at_baseline("R2A1LO"),
        BR2A1HI=at_baseline("R2A1HI"),
    )
    .with_columns(CHG=when(col("ABLFL").is_null()).then(col("AVAL") - col("BASE")))
)
endpoints = observed.filter(AENTMTFL="Y").with_columns(AVISIT=lit("End of Treatment"), AVISITN=lit(99, pl.Int64))
deliver("ADLBC", observed.vstack(endpoints))
