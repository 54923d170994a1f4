import pandas as pd
from common import DAY, complete_date, first_day, imputation_flag, imputed, read, rounded, when, write

TREATMENTS = {"Placebo": 0, "SYN-417 50 mg": 50, "SYN-417 100 mg": 100}
REGIONS = {"USA": "North America", "CAN": "North America", "DEU": "Europe", "ESP": "Europe", "POL": "Europe"}

adsl = read("DM").set_index("USUBJID")
ae, ds, ex, lb, sv, vs = map(read, ("AE", "DS", "EX", "LB", "SV", "VS"))


def latest(records, dtc):
    return complete_date(records[dtc]).groupby(records.USUBJID).max().reindex(adsl.index)


def of_subject(records, variable):
    return adsl[variable].reindex(records.USUBJID).set_axis(records.index)


def disposition(scope):
    events = ds[(ds.DSCAT == "DISPOSITION EVENT") & ds.DSSCAT.eq(scope)].sort_values("DSSEQ")
    return events.drop_duplicates("USUBJID", keep="last").set_index("USUBJID").reindex(adsl.index)


def status(event):
    return when(event.DSDECOD == "COMPLETED", "COMPLETED", "DISCONTINUED").where(event.DSCAT.notna(), "ONGOING")


def baseline_readings(test):
    """The results on each subject's last date on or before the first dose."""
    readings = vs.assign(DATE=complete_date(vs.VSDTC), TRTSDT=of_subject(vs, "TRTSDT"))
    readings = readings[readings.VSTESTCD.eq(test)].dropna(subset=["VSSTRESN", "DATE"])
    readings = readings[readings.DATE.le(readings.TRTSDT) | readings.TRTSDT.isna()]
    readings = readings[readings.DATE.eq(readings.groupby("USUBJID").DATE.transform("max"))]
    return readings.sort_values("VSSEQ").groupby("USUBJID").VSSTRESN


# Demography
adsl["REGION1"] = adsl.COUNTRY.map(REGIONS).fillna("Rest of World").where(adsl.COUNTRY.notna())
race_known = adsl.RACE.notna() & (adsl.RACE != "NOT REPORTED")
adsl["RACEGR1"] = when(adsl.RACE == "WHITE", "White", "Non-white").where(race_known)
adsl["RFICDT"] = complete_date(adsl.RFICDTC)
randomised = ds[ds.DSDECOD == "RANDOMIZED"]
adsl["RANDDT"] = complete_date(randomised.DSSTDTC).groupby(randomised.USUBJID).min()
adsl["RANDFL"] = when(adsl.RANDDT.notna(), "Y", "N")
adsl["BRTHDT"] = imputed(adsl.BRTHDTC, "-15", "-07-01")
adsl["BRTHDTF"] = imputation_flag(adsl.BRTHDTC)
born, reference = adsl.BRTHDT.dt, adsl.RANDDT.fillna(adsl.RFICDT).dt
before_birthday = reference.month * 100 + reference.day < born.month * 100 + born.day
adsl["AAGE"] = (reference.year - born.year - before_birthday).fillna(adsl.AGE)
adsl["AGEGR1"] = when(adsl.AAGE < 65, "<65", when(adsl.AAGE < 75, "65-74", ">=75")).where(adsl.AAGE.notna())
adsl["AGEGR1N"] = adsl.AGEGR1.map({"<65": 1, "65-74": 2, ">=75": 3})

# Exposure
end_of_treatment, end_of_study = disposition("STUDY TREATMENT"), disposition("STUDY PARTICIPATION")
adsl["LSTVISDT"] = latest(sv, "SVSTDTC")
adsl["EOTDT"] = complete_date(end_of_treatment.DSSTDTC)
ex["START"] = complete_date(ex.EXSTDTC)
ex["END"] = complete_date(ex.EXENDTC).fillna(of_subject(ex, "EOTDT")).fillna(of_subject(ex, "LSTVISDT"))
ex["END"] = ex.END.where(ex.END >= ex.START, ex.START)
ex["DOSE"] = ex.EXDOSE.fillna(0)
ex["TAKEN"] = ex.DOSE * ((ex.END - ex.START).dt.days + 1)
dosing = ex[ex.START.notna() & ((ex.EXDOSE > 0) | (ex.EXTRT == "PLACEBO"))].groupby("USUBJID")
adsl["TRTSDT"] = dosing.START.min()
adsl["TRTEDT"] = dosing.END.max()
adsl["TRTDURD"] = (adsl.TRTEDT - adsl.TRTSDT).dt.days + 1
adsl["CUMDOSE"] = dosing.TAKEN.sum()
adsl["AVGDD"] = rounded(adsl.CUMDOSE / adsl.TRTDURD, 1)
adsl["SFUEDT"] = adsl.TRTEDT + 30 * DAY
adsl["TRT01P"] = adsl.ARM.where(adsl.RANDFL == "Y")
adsl["TRT01PN"] = adsl.TRT01P.map(TREATMENTS)
highest = dosing.DOSE.max()
adsl["TRT01A"] = when(highest > 50, "SYN-417 100 mg", when(highest > 0, "SYN-417 50 mg", "Placebo"))
adsl["TRT01AN"] = adsl.TRT01A.map(TREATMENTS)
adsl["SAFFL"] = when(adsl.TRTSDT.notna(), "Y", "N")

# Disposition
adsl["EOTSTT"] = status(end_of_treatment).where(adsl.SAFFL == "Y")
adsl["DCTREAS"] = end_of_treatment.DSDECOD.where(adsl.EOTSTT == "DISCONTINUED")
adsl["EOSSTT"] = status(end_of_study)
adsl["DCSREAS"] = end_of_study.DSDECOD.where(adsl.EOSSTT == "DISCONTINUED")
contacts = [latest(ae, "AESTDTC"), latest(ae, "AEENDTC"), latest(lb, "LBDTC"), latest(vs, "VSDTC")]
adsl["LSTALVDT"] = pd.concat([adsl.RFICDT, adsl.RANDDT, adsl.LSTVISDT, adsl.TRTEDT, *contacts], axis=1).max(axis=1)
adsl["DTHDTF"] = imputation_flag(adsl.DTHDTC)
death = first_day(adsl.DTHDTC)
adsl["DTHDT"] = death.mask(adsl.DTHDTF.notna() & (death < adsl.LSTALVDT), adsl.LSTALVDT)
adsl["EOSDT"] = complete_date(end_of_study.DSSTDTC).fillna(adsl.DTHDT.where(end_of_study.DSDECOD == "DEATH"))

# Populations
last_urate = latest(lb[(lb.LBTESTCD == "URATE") & lb.LBSTRESN.notna()], "LBDTC")
adsl["FASFL"] = when((adsl.RANDFL == "Y") & (adsl.SAFFL == "Y") & (last_urate > adsl.TRTSDT), "Y", "N")
adsl["PPROTFL"] = when((adsl.FASFL == "Y") & (adsl.TRT01A == adsl.TRT01P) & (adsl.TRTDURD >= 84), "Y", "N")
adsl["COMPLFL"] = when((adsl.EOTSTT == "COMPLETED") & (adsl.EOSSTT == "COMPLETED"), "Y", "N")

# Baseline
adsl["HEIGHTBL"] = baseline_readings("HEIGHT").last()
adsl["WEIGHTBL"] = baseline_readings("WEIGHT").last()
adsl["BMIBL"] = rounded(adsl.WEIGHTBL / (adsl.HEIGHTBL / 100) ** 2, 1)
adsl["BMIGR1"] = when(adsl.BMIBL < 25, "<25", when(adsl.BMIBL < 30, "25-<30", ">=30")).where(adsl.BMIBL.notna())
adsl["SYSBPBL"] = rounded(baseline_readings("SYSBP").mean(), 0)

write(adsl.reset_index(), "ADSL")
