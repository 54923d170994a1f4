from common import complete_date, first_day, flag_one, imputation_flag, last_day, read, relative_day, when, write

CAUSALITY = {
    "RELATED": "RELATED",
    "POSSIBLY RELATED": "RELATED",
    "UNLIKELY RELATED": "NOT RELATED",
    "NOT RELATED": "NOT RELATED",
}
HEPATIC_TERMS = ["Alanine aminotransferase increased", "Aspartate aminotransferase increased"]
ONSET = ["ASTDT", "AESEQ"]

adae = read("AE").merge(read("ADSL").drop(columns="STUDYID"), on="USUBJID", how="left")
adae["TRTA"] = adae.TRT01A
adae["TRTAN"] = adae.TRT01AN

# Dates
adae["AENDTF"] = imputation_flag(adae.AEENDTC)
died_in_period = adae.DTHDT.between(first_day(adae.AEENDTC), last_day(adae.AEENDTC))
adae["AENDT"] = last_day(adae.AEENDTC).mask(died_in_period, adae.DTHDT)
adae["ASTDTF"] = imputation_flag(adae.AESTDTC)
ended_before_dosing = adae.AENDT < adae.TRTSDT
dosed_in_period = adae.TRTSDT.between(first_day(adae.AESTDTC), last_day(adae.AESTDTC))
adae["ASTDT"] = first_day(adae.AESTDTC).mask(dosed_in_period & ~ended_before_dosing, adae.TRTSDT)
adae["ASTDY"] = relative_day(adae.ASTDT, adae.TRTSDT)
adae["AENDY"] = relative_day(adae.AENDT, adae.TRTSDT)
adae["ADURN"] = ((adae.AENDT - adae.ASTDT).dt.days + 1).where(adae.ASTDTF.isna() & adae.AENDTF.isna())
adae["ADURU"] = when(adae.ADURN.notna(), "DAYS")

# Timing against treatment
undated = adae.ASTDT.isna()
in_window = (adae.ASTDT >= adae.TRTSDT) & (adae.ASTDT <= adae.SFUEDT)
emergent = in_window | (undated & (adae.SAFFL == "Y") & ~ended_before_dosing)
adae["TRTEMFL"] = when(emergent, "Y")
adae["PREFL"] = when((adae.SAFFL == "N") | (adae.ASTDT < adae.TRTSDT) | (undated & ended_before_dosing), "Y")
adae["APHASE"] = when(adae.PREFL == "Y", "PRE-TREATMENT", when(adae.ASTDT > adae.TRTEDT, "FOLLOW-UP", "TREATMENT"))

ex = read("EX")
ex["START"] = complete_date(ex.EXSTDTC)
doses = adae[adae.ASTDT.between(adae.TRTSDT, adae.TRTEDT)].reset_index(names="EVENT").merge(ex, on="USUBJID")
doses = doses[doses.START <= doses.ASTDT].sort_values(["START", "EXSEQ"])
adae["DOSEON"] = doses.drop_duplicates("EVENT", keep="last").set_index("EVENT").EXDOSE

# Classification
adae["ASEV"] = adae.AESEV.mask(adae.AESEV.isna() & emergent, "SEVERE")
adae["ASEVN"] = adae.ASEV.map({"MILD": 1, "MODERATE": 2, "SEVERE": 3})
adae["RELGR1"] = adae.AEREL.map(CAUSALITY).mask(adae.AEREL.isna() & emergent, "RELATED")
hepatobiliary = (adae.AEBODSYS == "Hepatobiliary disorders") & (adae.AEDECOD != "Cholelithiasis")
adae["CQ01NAM"] = when(hepatobiliary | adae.AEDECOD.isin(HEPATIC_TERMS), "HEPATIC EVENTS")

# First occurrences
adae["AOCCFL"] = flag_one(adae, emergent, ["USUBJID"], ONSET, "first")
adae["AOCCSFL"] = flag_one(adae, emergent, ["USUBJID", "AEBODSYS"], ONSET, "first")
adae["AOCCPFL"] = flag_one(adae, emergent, ["USUBJID", "AEBODSYS", "AEDECOD"], ONSET, "first")
worst = adae.ASEVN.eq(adae.ASEVN.where(emergent).groupby(adae.USUBJID).transform("max"))
adae["AOCCIFL"] = flag_one(adae, emergent & worst, ["USUBJID"], ONSET, "first")
adae["AOCC01FL"] = flag_one(adae, emergent & adae.CQ01NAM.notna(), ["USUBJID"], ONSET, "first")

write(adae, "ADAE")
