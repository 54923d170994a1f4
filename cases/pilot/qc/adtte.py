"""QC of ADTTE: list each subject's possible outcomes, and let an event take precedence over censoring."""

import polars as pl
from polars import col, lit
from toolbox import days_after, deliver, upstream

treated = upstream("ADSL").filter(SAFFL="Y")

events = (
    upstream("ADAE")
    .filter(AOCC01FL="Y")
    .select(
        "USUBJID",
        ADT=col("ASTDT"),
        CNSR=lit(0),
        EVNTDESC=lit("Dermatologic event"),
        SRCDOM=lit("ADAE"),
        SRCVAR=lit("ASTDT"),
        SRCSEQ=col("AESEQ"),
    )
)
censorings = treated.select(
    "USUBJID",
    ADT=col("RFENDT"),
    CNSR=lit(1),
    EVNTDESC=lit("End of study"),
    SRCDOM=lit("ADSL"),
    SRCVAR=lit("RFENDT"),
)
outcomes = pl.concat([events, censorings], how="diagonal").unique("USUBJID", keep="first")

adtte = (
    treated.join(outcomes, on="USUBJID")
    .with_columns(
        TRTP=col("TRT01P"),
        TRTA=col("TRT01A"),
        TRTAN=col("TRT01AN"),
        TRTDUR=col("TRTDURD"),
        PARAM=lit("Time to First Dermatologic Event"),
        PARAMCD=lit("TTDE"),
        STARTDT=col("TRTSDT"),
    )
    .with_columns(AVAL=days_after("ADT", "STARTDT") + 1)
)
deliver("ADTTE", adtte)
