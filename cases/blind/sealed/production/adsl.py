"""ADSL: one record per subject in DM. Every subject-level series is indexed by USUBJID."""
import os

import numpy as np
import pandas as pd

import clinic

TREATMENT_CODES = {"Placebo": 0, "SYN-417 50 mg": 50, "SYN-417 100 mg": 100}
AGE_GROUP_CODES = {"<65": 1, "65-74": 2, ">=75": 3}
REGIONS = {"USA": "North America", "CAN": "North America", "DEU": "Europe", "ESP": "Europe", "POL": "Europe"}


def read(domain):
    return clinic.read_domain(os.environ["CLINIC_SDTM"], domain).to_pandas()


def parse_date(dtc, pattern, suffix=""):
    """The date of the values that match the pattern, completed by the suffix; else missing."""
    text = dtc.astype("string").str.strip().str.extract(pattern, expand=False) + suffix
    return pd.to_datetime(text, format="%Y-%m-%d", errors="coerce").astype("datetime64[ns]")


def complete_date(dtc):
    return parse_date(dtc, r"^(\d{4}-\d{2}-\d{2})(?:[T ].*)?$")


def impute_partial(dtc, day, month_day):
    """The imputed date and its flag for partial dates; both are missing for any other value."""
    no_day = parse_date(dtc, r"^(\d{4}-\d{2})$", "-" + day)
    no_month = parse_date(dtc, r"^(\d{4})$", "-" + month_day)
    return no_day.fillna(no_month), first_match((no_day.notna(), "D"), (no_month.notna(), "M"))


def first_match(*cases):
    """The label of the first (condition, label) that is met; missing if none is."""
    result = pd.Series(None, index=cases[0][0].index, dtype=object)
    for condition, label in reversed(cases):
        result.loc[condition] = label
    return result


def yes_no(condition):
    return condition.map({True: "Y", False: "N"})


def round_half_away(x, digits):
    return np.sign(x) * np.floor(x.abs() * 10**digits + 0.5 + 1e-9) / 10**digits


def latest(*dates):
    """The latest of several date series, leaving out missing dates."""
    return pd.concat(dates, axis=1).max(axis=1)


dm, ds, ex, sv, ae, lb, vs = (read(d) for d in ["DM", "DS", "EX", "SV", "AE", "LB", "VS"])
dm = dm.set_index("USUBJID").sort_index()
assert dm.index.is_unique, "DM must have one record per subject"
adsl = dm[["STUDYID", "SUBJID", "SITEID", "COUNTRY", "AGE", "AGEU", "SEX", "RACE", "ARM", "ACTARM", "DTHFL"]].copy()


def subject_value(records, variable):
    """A subject-level variable, repeated on each of the subject's records."""
    return adsl[variable].reindex(records["USUBJID"]).set_axis(records.index)


def last_complete_date(records, variable):
    return complete_date(records[variable]).groupby(records["USUBJID"]).max().reindex(adsl.index)


def last_record(records, order):
    """Each subject's last whole record in the given order; an empty row where there is none."""
    ordered = records.sort_values(["USUBJID", *order], na_position="first")
    return ordered.drop_duplicates("USUBJID", keep="last").set_index("USUBJID").reindex(adsl.index)


# Demographics and milestones
adsl["REGION1"] = dm["COUNTRY"].map(REGIONS).fillna("Rest of World").where(dm["COUNTRY"].notna())
race_known = dm["RACE"].notna() & dm["RACE"].ne("NOT REPORTED")
adsl["RACEGR1"] = first_match((dm["RACE"].eq("WHITE"), "White"), (race_known, "Non-white"))
adsl["RFICDT"] = complete_date(dm["RFICDTC"])
ds["DATE"] = complete_date(ds["DSSTDTC"])
adsl["RANDDT"] = ds[ds["DSDECOD"].eq("RANDOMIZED")].groupby("USUBJID")["DATE"].min()
adsl["RANDFL"] = yes_no(adsl["RANDDT"].notna())
adsl["LSTVISDT"] = last_complete_date(sv, "SVSTDTC")

imputed_birth, adsl["BRTHDTF"] = impute_partial(dm["BRTHDTC"], day="15", month_day="07-01")
adsl["BRTHDT"] = complete_date(dm["BRTHDTC"]).fillna(imputed_birth)
# Comparing month and day puts a 29 February birthday on 1 March in a common year.
birth, reference = adsl["BRTHDT"].dt, adsl["RANDDT"].fillna(adsl["RFICDT"]).dt
before_birthday = reference.month * 100 + reference.day < birth.month * 100 + birth.day
adsl["AAGE"] = (reference.year - birth.year - before_birthday.astype(int)).fillna(dm["AGE"])
age = adsl["AAGE"]
adsl["AGEGR1"] = first_match((age < 65, "<65"), (age < 75, "65-74"), (age >= 75, ">=75"))
adsl["AGEGR1N"] = adsl["AGEGR1"].map(AGE_GROUP_CODES)

# End-of-treatment and end-of-study records
events = ds[ds["DSCAT"].eq("DISPOSITION EVENT")]
eot = last_record(events[events["DSSCAT"].eq("STUDY TREATMENT")], ["DSSEQ"])
eos = last_record(events[events["DSSCAT"].eq("STUDY PARTICIPATION")], ["DSSEQ"])
adsl["EOTDT"] = eot["DATE"]

# Exposure
ex["START"] = complete_date(ex["EXSTDTC"])
dosing = ex[ex["START"].notna() & (ex["EXDOSE"].gt(0) | ex["EXTRT"].eq("PLACEBO"))].copy()
end = complete_date(dosing["EXENDTC"]).fillna(subject_value(dosing, "EOTDT")).fillna(subject_value(dosing, "LSTVISDT"))
dosing["END"] = end.where(end >= dosing["START"], dosing["START"])
dosing["DOSE"] = dosing["EXDOSE"].fillna(0)
dosing["AMOUNT"] = dosing["DOSE"] * ((dosing["END"] - dosing["START"]).dt.days + 1)
exposure = dosing.groupby("USUBJID")
adsl["TRTSDT"] = exposure["START"].min()
adsl["TRTEDT"] = exposure["END"].max()
adsl["TRTDURD"] = (adsl["TRTEDT"] - adsl["TRTSDT"]).dt.days + 1
adsl["CUMDOSE"] = exposure["AMOUNT"].sum()
adsl["AVGDD"] = round_half_away(adsl["CUMDOSE"] / adsl["TRTDURD"], 1)
adsl["SFUEDT"] = adsl["TRTEDT"] + pd.Timedelta(days=30)
adsl["SAFFL"] = yes_no(adsl["TRTSDT"].notna())

# Treatments
adsl["TRT01P"] = dm["ARM"].where(adsl["RANDFL"].eq("Y"))
adsl["TRT01PN"] = adsl["TRT01P"].map(TREATMENT_CODES)
highest_dose = exposure["DOSE"].max().reindex(adsl.index)
adsl["TRT01A"] = first_match(
    (highest_dose > 50, "SYN-417 100 mg"), (highest_dose > 0, "SYN-417 50 mg"), (highest_dose == 0, "Placebo")
)
adsl["TRT01AN"] = adsl["TRT01A"].map(TREATMENT_CODES)


# Disposition
def status(record):
    exists = record["DSCAT"].notna()
    return first_match((~exists, "ONGOING"), (record["DSDECOD"].eq("COMPLETED"), "COMPLETED"), (exists, "DISCONTINUED"))


adsl["EOTSTT"] = status(eot).where(adsl["SAFFL"].eq("Y"))
adsl["DCTREAS"] = eot["DSDECOD"].where(adsl["EOTSTT"].eq("DISCONTINUED"))
adsl["EOSSTT"] = status(eos)
adsl["DCSREAS"] = eos["DSDECOD"].where(adsl["EOSSTT"].eq("DISCONTINUED"))

# Last known alive, death and end of study
adsl["LSTALVDT"] = latest(
    adsl["RFICDT"], adsl["RANDDT"], adsl["LSTVISDT"], adsl["TRTEDT"],
    last_complete_date(ae, "AESTDTC"), last_complete_date(ae, "AEENDTC"),
    last_complete_date(lb, "LBDTC"), last_complete_date(vs, "VSDTC"),
)
imputed_death, adsl["DTHDTF"] = impute_partial(dm["DTHDTC"], day="01", month_day="01-01")
imputed_death = imputed_death.mask(adsl["LSTALVDT"] > imputed_death, adsl["LSTALVDT"])
adsl["DTHDT"] = complete_date(dm["DTHDTC"]).fillna(imputed_death)
adsl["EOSDT"] = eos["DATE"].fillna(adsl["DTHDT"].where(eos["DSDECOD"].eq("DEATH")))

# Analysis populations
after_first_dose = complete_date(lb["LBDTC"]) > subject_value(lb, "TRTSDT")
urate = lb[lb["LBTESTCD"].eq("URATE") & lb["LBSTRESN"].notna() & after_first_dose]
adsl["FASFL"] = yes_no(adsl["RANDFL"].eq("Y") & adsl["SAFFL"].eq("Y") & adsl.index.isin(urate["USUBJID"]))
as_planned = adsl["TRT01A"].notna() & adsl["TRT01A"].eq(adsl["TRT01P"])
adsl["PPROTFL"] = yes_no(adsl["FASFL"].eq("Y") & as_planned & adsl["TRTDURD"].ge(84))
adsl["COMPLFL"] = yes_no(adsl["EOTSTT"].eq("COMPLETED") & adsl["EOSSTT"].eq("COMPLETED"))

# Baseline vital signs
vs["DATE"] = complete_date(vs["VSDTC"])
first_dose = subject_value(vs, "TRTSDT")
baseline = vs[vs["VSSTRESN"].notna() & vs["DATE"].notna() & (first_dose.isna() | (vs["DATE"] <= first_dose))]
for variable, test in [("HEIGHTBL", "HEIGHT"), ("WEIGHTBL", "WEIGHT")]:
    adsl[variable] = last_record(baseline[baseline["VSTESTCD"].eq(test)], ["DATE", "VSSEQ"])["VSSTRESN"]
height_m = adsl["HEIGHTBL"].where(adsl["HEIGHTBL"].ne(0)) / 100
adsl["BMIBL"] = round_half_away(adsl["WEIGHTBL"] / height_m**2, 1)
bmi = adsl["BMIBL"]
adsl["BMIGR1"] = first_match((bmi < 25, "<25"), (bmi < 30, "25-<30"), (bmi >= 30, ">=30"))
sysbp = baseline[baseline["VSTESTCD"].eq("SYSBP")]
sysbp = sysbp[sysbp["DATE"].eq(sysbp.groupby("USUBJID")["DATE"].transform("max"))]
adsl["SYSBPBL"] = round_half_away(sysbp.groupby("USUBJID")["VSSTRESN"].mean(), 0)

name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adsl.reset_index(), os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
