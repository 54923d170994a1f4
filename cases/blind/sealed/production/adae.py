"""ADAE: one record for every record in AE."""
import os

import pandas as pd

import clinic

SEVERITY_CODES = {"MILD": 1, "MODERATE": 2, "SEVERE": 3}
CAUSALITY_GROUPS = {
    "POSSIBLY RELATED": "RELATED",
    "RELATED": "RELATED",
    "NOT RELATED": "NOT RELATED",
    "UNLIKELY RELATED": "NOT RELATED",
}
LIVER_ENZYME_TERMS = ["Alanine aminotransferase increased", "Aspartate aminotransferase increased"]


def parse_date(dtc, pattern, suffix=""):
    """The date of the values that match the pattern, completed by the suffix; else missing."""
    text = dtc.astype("string").str.strip().str.extract(pattern, expand=False) + suffix
    return pd.to_datetime(text, format="%Y-%m-%d", errors="coerce").astype("datetime64[ns]")


def complete_date(dtc):
    return parse_date(dtc, r"^(\d{4}-\d{2}-\d{2})(?:[T ].*)?$")


def partial_period(dtc):
    """A partial date's first day, last day and imputation flag; all missing for any other value."""
    month = parse_date(dtc, r"^(\d{4}-\d{2})$", "-01")
    year = parse_date(dtc, r"^(\d{4})$", "-01-01")
    last = (month + pd.offsets.MonthEnd(0)).fillna(year + pd.offsets.YearEnd(0))
    return month.fillna(year), last, first_match((month.notna(), "D"), (year.notna(), "M"))


def first_match(*cases):
    """The label of the first (condition, label) that is met; missing if none is."""
    result = pd.Series(None, index=cases[0][0].index, dtype=object)
    for condition, label in reversed(cases):
        result.loc[condition] = label
    return result


def study_day(date, start):
    days = (date - start).dt.days
    return days.mask(days >= 0, days + 1)


ae = clinic.read_domain(os.environ["CLINIC_SDTM"], "AE").to_pandas()
ex = clinic.read_domain(os.environ["CLINIC_SDTM"], "EX").to_pandas()
adsl = clinic.read_domain(os.environ["CLINIC_ADAM"], "ADSL").to_pandas()

subjects = adsl[["USUBJID", "SITEID", "AGEGR1", "SEX", "SAFFL", "TRT01A", "TRT01AN", "TRTSDT", "TRTEDT", "SFUEDT", "DTHDT"]]
subjects = subjects.rename(columns={"TRT01A": "TRTA", "TRT01AN": "TRTAN"})
adae = ae.merge(subjects, on="USUBJID", how="left", validate="many_to_one")
for variable in ["TRTSDT", "TRTEDT", "SFUEDT", "DTHDT"]:
    adae[variable] = adae[variable].astype("datetime64[ns]")
first_dose = adae["TRTSDT"]

# Dates. The end date comes first, because the imputation of the start date depends on it.
first, last, adae["AENDTF"] = partial_period(adae["AEENDTC"])
imputed_end = last.mask(adae["DTHDT"].between(first, last), adae["DTHDT"])
adae["AENDT"] = complete_date(adae["AEENDTC"]).fillna(imputed_end)
ended_before_dosing = adae["AENDT"] < first_dose

first, last, adae["ASTDTF"] = partial_period(adae["AESTDTC"])
imputed_start = first.mask(first_dose.between(first, last) & ~ended_before_dosing, first_dose)
adae["ASTDT"] = complete_date(adae["AESTDTC"]).fillna(imputed_start)

adae["ASTDY"] = study_day(adae["ASTDT"], first_dose)
adae["AENDY"] = study_day(adae["AENDT"], first_dose)
not_imputed = adae["ASTDTF"].isna() & adae["AENDTF"].isna()
adae["ADURN"] = ((adae["AENDT"] - adae["ASTDT"]).dt.days + 1).where(not_imputed)
adae["ADURU"] = first_match((adae["ADURN"].notna(), "DAYS"))

# Treatment emergence and phase
no_start = adae["ASTDT"].isna()
emergent = adae["ASTDT"].between(first_dose, adae["SFUEDT"]) | (no_start & adae["SAFFL"].eq("Y") & ~ended_before_dosing)
pre_treatment = adae["SAFFL"].eq("N") | (adae["ASTDT"] < first_dose) | (no_start & ended_before_dosing)
adae["TRTEMFL"] = first_match((emergent, "Y"))
adae["PREFL"] = first_match((pre_treatment, "Y"))
phase = first_match((pre_treatment, "PRE-TREATMENT"), (adae["ASTDT"] > adae["TRTEDT"], "FOLLOW-UP"))
adae["APHASE"] = phase.fillna("TREATMENT")

# Dose at onset: the latest EX record that starts on or before the event
ex["EXSTDT"] = complete_date(ex["EXSTDTC"])
on_treatment = adae.loc[adae["ASTDT"].between(first_dose, adae["TRTEDT"]), ["USUBJID", "ASTDT"]]
pairs = on_treatment.reset_index(names="EVENT").merge(ex[["USUBJID", "EXSTDT", "EXSEQ", "EXDOSE"]], on="USUBJID")
pairs = pairs[pairs["EXSTDT"] <= pairs["ASTDT"]].sort_values(["EVENT", "EXSTDT", "EXSEQ"], na_position="first")
adae["DOSEON"] = pairs.drop_duplicates("EVENT", keep="last").set_index("EVENT")["EXDOSE"]

# Severity, causality and the hepatic query
adae["ASEV"] = adae["AESEV"].astype(object).mask(adae["AESEV"].isna() & emergent, "SEVERE")
adae["ASEVN"] = adae["ASEV"].map(SEVERITY_CODES)
adae["RELGR1"] = adae["AEREL"].map(CAUSALITY_GROUPS).astype(object).mask(adae["AEREL"].isna() & emergent, "RELATED")
hepatobiliary = adae["AEBODSYS"].eq("Hepatobiliary disorders") & ~adae["AEDECOD"].isin(["Cholelithiasis"])
adae["CQ01NAM"] = first_match((hepatobiliary | adae["AEDECOD"].isin(LIVER_ENZYME_TERMS), "HEPATIC EVENTS"))


# First occurrences
def flag_first(records, group):
    """Flags the first of the ordered records in each group. A missing key is a group of its own."""
    return pd.Series("Y", index=records.drop_duplicates(group).index, dtype=object)


teae = adae[emergent].sort_values(["USUBJID", "ASTDT", "AESEQ"], na_position="first")
most_severe = teae["ASEVN"].eq(teae.groupby("USUBJID")["ASEVN"].transform("max"))
adae["AOCCFL"] = flag_first(teae, ["USUBJID"])
adae["AOCCSFL"] = flag_first(teae, ["USUBJID", "AEBODSYS"])
adae["AOCCPFL"] = flag_first(teae, ["USUBJID", "AEBODSYS", "AEDECOD"])
adae["AOCCIFL"] = flag_first(teae[most_severe], ["USUBJID"])
adae["AOCC01FL"] = flag_first(teae[teae["CQ01NAM"].notna()], ["USUBJID"])

name = os.environ["CLINIC_DATASET"]
adae = adae.sort_values(["USUBJID", "AESEQ"], ignore_index=True)
dataset = clinic.conform(adae, os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
