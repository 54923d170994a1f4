"""ADAE: one record per record in AE."""
import os

import pandas as pd

import clinic

SEVERITY_CODES = {"MILD": 1, "MODERATE": 2, "SEVERE": 3}
HEPATIC_TERMS = ["Alanine aminotransferase increased", "Aspartate aminotransferase increased"]


def read(folder, domain):
    return clinic.read_domain(os.environ[folder], domain).to_pandas()


def as_text(dtc):
    return dtc.astype(object).fillna("").astype(str).str.strip()


def complete_date(dtc):
    """The date of a --DTC with year, month and day (time ignored), else missing."""
    ymd = as_text(dtc).str.extract(r"^(\d{4}-\d{2}-\d{2})(?:[T ].*)?$", expand=False)
    return pd.to_datetime(ymd, format="%Y-%m-%d", errors="coerce").astype("datetime64[ns]")


def first_match(*cases):
    """The label of the first (condition, label) that is met, else missing."""
    result = pd.Series(None, index=cases[0][0].index, dtype=object)
    for condition, label in reversed(cases):
        result.loc[condition] = label
    return result


def partial_period(dtc):
    """First day, last day and imputation flag of a partial date; missing for any other value."""
    text = as_text(dtc)
    month = text.where(text.str.fullmatch(r"\d{4}-\d{2}"), "")
    year = text.where(text.str.fullmatch(r"\d{4}"), "")
    month_start, year_start = complete_date(month + "-01"), complete_date(year + "-01-01")
    last = (month_start + pd.offsets.MonthEnd(0)).fillna(complete_date(year + "-12-31"))
    flag = first_match((month_start.notna(), "D"), (year_start.notna(), "M"))
    return month_start.fillna(year_start), last, flag


def study_day(date, start):
    days = (date - start).dt.days
    return days + (days >= 0).astype(int)


adsl = read("CLINIC_ADAM", "ADSL").rename(columns={"TRT01A": "TRTA", "TRT01AN": "TRTAN"})
adsl_dates = ["TRTSDT", "TRTEDT", "SFUEDT", "DTHDT"]
adsl[adsl_dates] = adsl[adsl_dates].astype("datetime64[ns]")
adae = read("CLINIC_SDTM", "AE").merge(
    adsl[["USUBJID", "SITEID", "AGEGR1", "SEX", "SAFFL", "TRTA", "TRTAN", *adsl_dates]],
    on="USUBJID", how="left", validate="many_to_one",
)
trtsdt, trtedt = adae["TRTSDT"], adae["TRTEDT"]

# Dates: the end comes first, because the imputed start depends on it.
first, last, adae["AENDTF"] = partial_period(adae["AEENDTC"])
imputed_end = last.mask(adae["DTHDT"].between(first, last), adae["DTHDT"])
adae["AENDT"] = complete_date(adae["AEENDTC"]).fillna(imputed_end)
ended_before_treatment = adae["AENDT"] < trtsdt

first, last, adae["ASTDTF"] = partial_period(adae["AESTDTC"])
imputed_start = first.mask(trtsdt.between(first, last) & ~ended_before_treatment, trtsdt)
adae["ASTDT"] = complete_date(adae["AESTDTC"]).fillna(imputed_start)
onset = adae["ASTDT"]

adae["ASTDY"] = study_day(onset, trtsdt)
adae["AENDY"] = study_day(adae["AENDT"], trtsdt)
adae["ADURN"] = ((adae["AENDT"] - onset).dt.days + 1).where(adae["ASTDTF"].isna() & adae["AENDTF"].isna())
adae["ADURU"] = first_match((adae["ADURN"].notna(), "DAYS"))

# Timing relative to treatment
emergent = onset.between(trtsdt, adae["SFUEDT"]) | (onset.isna() & (adae["SAFFL"] == "Y") & ~ended_before_treatment)
pre_treatment = (adae["SAFFL"] == "N") | (onset < trtsdt) | (onset.isna() & ended_before_treatment)
adae["TRTEMFL"] = first_match((emergent, "Y"))
adae["PREFL"] = first_match((pre_treatment, "Y"))
adae["APHASE"] = first_match((pre_treatment, "PRE-TREATMENT"), (onset > trtedt, "FOLLOW-UP"), (~pre_treatment, "TREATMENT"))

# Dose at onset: the last EX record started by then
ex = read("CLINIC_SDTM", "EX")
ex["EXSTDT"] = complete_date(ex["EXSTDTC"])
on_treatment = adae.loc[onset.between(trtsdt, trtedt), ["USUBJID", "ASTDT"]].rename_axis("ROW").reset_index()
pairs = on_treatment.merge(ex[["USUBJID", "EXSTDT", "EXSEQ", "EXDOSE"]], on="USUBJID")
pairs = pairs[pairs["EXSTDT"] <= pairs["ASTDT"]].sort_values(["EXSTDT", "EXSEQ"], na_position="first")
adae["DOSEON"] = pairs.drop_duplicates("ROW", keep="last").set_index("ROW")["EXDOSE"]

# Severity, causality and the hepatic query
adae["ASEV"] = adae["AESEV"].astype(object).mask(adae["AESEV"].isna() & emergent, "SEVERE")
adae["ASEVN"] = adae["ASEV"].map(SEVERITY_CODES)
adae["RELGR1"] = first_match(
    (adae["AEREL"].isin(["POSSIBLY RELATED", "RELATED"]), "RELATED"),
    (adae["AEREL"].isin(["NOT RELATED", "UNLIKELY RELATED"]), "NOT RELATED"),
    (adae["AEREL"].isna() & emergent, "RELATED"),
)
hepatobiliary = (adae["AEBODSYS"] == "Hepatobiliary disorders") & (adae["AEDECOD"] != "Cholelithiasis")
adae["CQ01NAM"] = first_match((hepatobiliary | adae["AEDECOD"].isin(HEPATIC_TERMS), "HEPATIC EVENTS"))


def flag_first(records, *by):
    """Y on the first of the ordered records for each subject and group; missing is a group of its own."""
    return pd.Series("Y", index=records.drop_duplicates(["USUBJID", *by]).index, dtype=object)


teae = adae[emergent].sort_values(["USUBJID", "ASTDT", "AESEQ"], na_position="first")
adae["AOCCFL"] = flag_first(teae)
adae["AOCCSFL"] = flag_first(teae, "AEBODSYS")
adae["AOCCPFL"] = flag_first(teae, "AEBODSYS", "AEDECOD")
adae["AOCCIFL"] = flag_first(teae[teae["ASEVN"] == teae.groupby("USUBJID")["ASEVN"].transform("max")])
adae["AOCC01FL"] = flag_first(teae[teae["CQ01NAM"].notna()])

name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adae.sort_values(["USUBJID", "AESEQ"], ignore_index=True), os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
