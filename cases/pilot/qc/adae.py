"""QC of ADAE."""

import polars as pl
from polars import col, when
from toolbox import complete_date, days_after, deliver, domain, mark_first, relative_day, text_if, upstream

subjects = upstream("ADSL").with_columns(TRTA=col("TRT01A"), TRTAN=col("TRT01AN"))

month_of_onset = col("AESTDTC").str.extract(r"^(\d{4}-\d\d)").str.to_date("%Y-%m", strict=False)
named_as_dermal = col("AEDECOD").str.contains_any(["ERYTHEMA", "DERMATITIS", "BLISTER", "APPLICATION"])
hair_or_sweat = col("AEDECOD").is_in(["HYPERHIDROSIS", "COLD SWEAT", "ALOPECIA"]).fill_null(False)
other_dermal = (col("AEBODSYS") == "SKIN AND SUBCUTANEOUS TISSUE DISORDERS") & ~hair_or_sweat
teae = col("TRTEMFL") == "Y"
serious_teae = teae & (col("AESER") == "Y")

adae = (
    subjects.join(domain("AE"), on="USUBJID")
    .with_columns(
        ASTDT=pl.coalesce(complete_date("AESTDTC"), month_of_onset),
        ASTDTF=text_if(complete_date("AESTDTC").is_null() & month_of_onset.is_not_null(), "D"),
        AENDT=complete_date("AEENDTC"),
        CQ01NAM=text_if(named_as_dermal | other_dermal, "DERMATOLOGIC EVENTS"),
    )
    .with_columns(
        ASTDY=relative_day("ASTDT"),
        AENDY=relative_day("AENDT"),
        ADURN=when(col("ASTDTF").is_null()).then(days_after("AENDT", "ASTDT") + 1),
        TRTEMFL=text_if(days_after("ASTDT", "TRTSDT") >= 0, "Y"),
    )
    .sort("ASTDT", "AESEQ")
    .with_columns(
        ADURU=text_if(col("ADURN").is_not_null(), "DAY"),
        AOCCFL=mark_first(teae, "USUBJID"),
        AOCCSFL=mark_first(teae, "USUBJID", "AEBODSYS"),
        AOCCPFL=mark_first(teae, "USUBJID", "AEBODSYS", "AEDECOD"),
        AOCC01FL=mark_first(teae & col("CQ01NAM").is_not_null(), "USUBJID"),
        AOCC02FL=mark_first(serious_teae, "USUBJID"),
        AOCC03FL=mark_first(serious_teae, "USUBJID", "AEBODSYS"),
        AOCC04FL=mark_first(serious_teae, "USUBJID", "AEBODSYS", "AEDECOD"),
    )
)
deliver("ADAE", adae)
