"""ADSL: one record per subject in DM. Subject-level series are indexed by USUBJID."""
import os

import numpy as np
import pandas as pd

import clinic

TREATMENT_CODES = {"Placebo": 0, "SYN-417 50 mg": 50, "SYN-417 100 mg": 100}
AGE_GROUP_CODES = {"<65": 1, "65-74": 2, ">=75": 3}


def read(domain):
    return clinic.read_domain(os.environ["CLINIC_SDTM"], domain).to_pandas()


def as_text(dtc):
    return dtc.astype(object).fillna("").astype(str).str.strip()


def complete_date(dtc):
    """The date of a --DTC with year, month and day (time ignored), else missing."""
    ymd = as_text(dtc).str.extract(r"^(\d{4}-\d{2}-\d{2})(?:[T ].*)?$", expand=False)
    return pd.to_datetime(ymd, format="%Y-%m-%d", errors="coerce").astype("datetime64[ns]")


def impute_date(dtc, day, month_day):
    """The date with partial values filled in, and its imputation flag."""
    text = as_text(dtc)
    no_day = text.str.fullmatch(r"\d{4}-\d{2}")
    no_month = text.str.fullmatch(r"\d{4}")
    date = complete_date(text.mask(no_day, text + "-" + day).mask(no_month, text + "-" + month_day))
    return date, first_match((no_day & date.notna(), "D"), (no_month & date.notna(), "M"))


def first_match(*cases):
    """The label of the first (condition, label) that is met, else missing."""
    result = pd.Series(None, index=cases[0][0].index, dtype=object)
    for condition, label in reversed(cases):
        result.loc[condition] = label
    return result


def yes_no(condition):
    return condition.map({True: "Y", False: "N"})


def round_half_away(x, digits):
    return np.sign(x) * np.floor(x.abs() * 10**digits + 0.5 + 1e-9) / 10**digits


dm = read("DM").set_index("USUBJID")
ae, ds, ex, lb, sv, vs = (read(d) for d in ("AE", "DS", "EX", "LB", "SV", "VS"))
for frame, dtc in ((ds, "DSSTDTC"), (ex, "EXSTDTC"), (lb, "LBDTC"), (sv, "SVSTDTC"), (vs, "VSDTC")):
    frame["DATE"] = complete_date(frame[dtc])

adsl = dm[["STUDYID", "SUBJID", "SITEID", "COUNTRY", "AGE", "AGEU", "SEX", "RACE", "ARM", "ACTARM", "DTHFL"]].copy()


def subject_value(records, variable):
    """An ADSL variable, aligned with the rows of a domain."""
    return adsl[variable].reindex(records["USUBJID"]).set_axis(records.index)


def disposition(subcategory):
    """Each subject's disposition event with the highest DSSEQ; FOUND says whether there is one."""
    records = ds[(ds["DSCAT"] == "DISPOSITION EVENT") & (ds["DSSCAT"] == subcategory)]
    last = records.sort_values("DSSEQ", na_position="first").drop_duplicates("USUBJID", keep="last")
    last = last.set_index("USUBJID").reindex(adsl.index)
    return last.assign(FOUND=last["DSCAT"].notna())


def status(record):
    return first_match(
        (~record["FOUND"], "ONGOING"),
        (record["DSDECOD"] == "COMPLETED", "COMPLETED"),
        (record["FOUND"], "DISCONTINUED"),
    )


def baseline_readings(testcd):
    """The non-missing readings on each subject's last qualifying date, in VSSEQ order."""
    start = subject_value(vs, "TRTSDT")
    usable = (vs["VSTESTCD"] == testcd) & vs["VSSTRESN"].notna() & vs["DATE"].notna()
    records = vs[usable & (start.isna() | (vs["DATE"] <= start))]
    records = records[records["DATE"] == records.groupby("USUBJID")["DATE"].transform("max")]
    return records.sort_values("VSSEQ", na_position="first").groupby("USUBJID")["VSSTRESN"]


# Demographics and milestones
adsl["REGION1"] = first_match(
    (dm["COUNTRY"].isin(["USA", "CAN"]), "North America"),
    (dm["COUNTRY"].isin(["DEU", "ESP", "POL"]), "Europe"),
    (dm["COUNTRY"].notna(), "Rest of World"),
)
adsl["RACEGR1"] = first_match(
    (dm["RACE"] == "WHITE", "White"),
    (dm["RACE"].notna() & (dm["RACE"] != "NOT REPORTED"), "Non-white"),
)
adsl["RFICDT"] = complete_date(dm["RFICDTC"])
adsl["RANDDT"] = ds[ds["DSDECOD"] == "RANDOMIZED"].groupby("USUBJID")["DATE"].min()
adsl["LSTVISDT"] = sv.groupby("USUBJID")["DATE"].max()
adsl["BRTHDT"], adsl["BRTHDTF"] = impute_date(dm["BRTHDTC"], day="15", month_day="07-01")

# Comparing month and day puts a 29 February birthday on 1 March in other years.
birth, age_date = adsl["BRTHDT"].dt, adsl["RANDDT"].fillna(adsl["RFICDT"]).dt
before_birthday = age_date.month * 100 + age_date.day < birth.month * 100 + birth.day
adsl["AAGE"] = (age_date.year - birth.year - before_birthday.astype(int)).fillna(dm["AGE"])
adsl["AGEGR1"] = first_match((adsl["AAGE"] < 65, "<65"), (adsl["AAGE"] < 75, "65-74"), (adsl["AAGE"] >= 75, ">=75"))
adsl["AGEGR1N"] = adsl["AGEGR1"].map(AGE_GROUP_CODES)

eot = disposition("STUDY TREATMENT")
eos = disposition("STUDY PARTICIPATION")
adsl["EOTDT"] = eot["DATE"]

# Exposure
dosing = ex[ex["DATE"].notna() & ((ex["EXDOSE"] > 0) | (ex["EXTRT"] == "PLACEBO"))].copy()
end = complete_date(dosing["EXENDTC"]).fillna(subject_value(dosing, "EOTDT")).fillna(subject_value(dosing, "LSTVISDT"))
dosing["END"] = end.where(end >= dosing["DATE"], dosing["DATE"])
dosing["DOSE"] = dosing["EXDOSE"].fillna(0)
dosing["AMOUNT"] = dosing["DOSE"] * ((dosing["END"] - dosing["DATE"]).dt.days + 1)
doses = dosing.groupby("USUBJID")
adsl["TRTSDT"] = doses["DATE"].min()
adsl["TRTEDT"] = doses["END"].max()
adsl["TRTDURD"] = (adsl["TRTEDT"] - adsl["TRTSDT"]).dt.days + 1
adsl["CUMDOSE"] = doses["AMOUNT"].sum()
adsl["AVGDD"] = round_half_away(adsl["CUMDOSE"] / adsl["TRTDURD"], 1)
adsl["SFUEDT"] = adsl["TRTEDT"] + pd.Timedelta(days=30)

# Treatments and populations
randomized, treated = adsl["RANDDT"].notna(), adsl["TRTSDT"].notna()
highest = doses["DOSE"].max().reindex(adsl.index)
adsl["TRT01P"] = dm["ARM"].where(randomized)
adsl["TRT01A"] = first_match((highest > 50, "SYN-417 100 mg"), (highest > 0, "SYN-417 50 mg"), (highest == 0, "Placebo"))
adsl["TRT01PN"] = adsl["TRT01P"].map(TREATMENT_CODES)
adsl["TRT01AN"] = adsl["TRT01A"].map(TREATMENT_CODES)

later_urate = lb[(lb["LBTESTCD"] == "URATE") & lb["LBSTRESN"].notna() & (lb["DATE"] > subject_value(lb, "TRTSDT"))]
full_analysis = randomized & treated & adsl.index.isin(later_urate["USUBJID"])
as_planned = adsl["TRT01A"].notna() & (adsl["TRT01A"] == adsl["TRT01P"])
adsl["RANDFL"] = yes_no(randomized)
adsl["SAFFL"] = yes_no(treated)
adsl["FASFL"] = yes_no(full_analysis)
adsl["PPROTFL"] = yes_no(full_analysis & as_planned & (adsl["TRTDURD"] >= 84))

# Last known alive, and death
alive_dates = [adsl[v] for v in ("RFICDT", "RANDDT", "LSTVISDT", "TRTEDT")]
for frame, dtc in ((ae, "AESTDTC"), (ae, "AEENDTC"), (lb, "LBDTC"), (vs, "VSDTC")):
    alive_dates.append(complete_date(frame[dtc]).set_axis(frame["USUBJID"]))
adsl["LSTALVDT"] = pd.concat(alive_dates).groupby(level=0).max()
death, adsl["DTHDTF"] = impute_date(dm["DTHDTC"], day="01", month_day="01-01")
adsl["DTHDT"] = death.mask(adsl["DTHDTF"].notna() & (adsl["LSTALVDT"] > death), adsl["LSTALVDT"])

# Disposition
adsl["EOTSTT"] = status(eot).where(treated)
adsl["DCTREAS"] = eot["DSDECOD"].where(adsl["EOTSTT"] == "DISCONTINUED")
adsl["EOSSTT"] = status(eos)
adsl["DCSREAS"] = eos["DSDECOD"].where(adsl["EOSSTT"] == "DISCONTINUED")
adsl["EOSDT"] = eos["DATE"].fillna(adsl["DTHDT"].where(eos["DSDECOD"] == "DEATH"))
adsl["COMPLFL"] = yes_no((adsl["EOTSTT"] == "COMPLETED") & (adsl["EOSSTT"] == "COMPLETED"))

# Baseline vital signs
adsl["HEIGHTBL"] = baseline_readings("HEIGHT").last()
adsl["WEIGHTBL"] = baseline_readings("WEIGHT").last()
adsl["SYSBPBL"] = round_half_away(baseline_readings("SYSBP").mean(), 0)
height_m = adsl["HEIGHTBL"].where(adsl["HEIGHTBL"] != 0) / 100
adsl["BMIBL"] = round_half_away(adsl["WEIGHTBL"] / height_m**2, 1)
adsl["BMIGR1"] = first_match((adsl["BMIBL"] < 25, "<25"), (adsl["BMIBL"] < 30, "25-<30"), (adsl["BMIBL"] >= 30, ">=30"))

name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adsl.sort_index().reset_index(), os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
