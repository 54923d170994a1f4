"""ADLB: observed laboratory records of treated subjects, plus Week 24 LOCF records for urate."""
import os

import numpy as np
import pandas as pd

import clinic

PARAMETERS = pd.DataFrame(
    [
        ("ALT", "Alanine Aminotransferase (U/L)", 1, "LIVER", "ALT > 3 x ULN"),
        ("AST", "Aspartate Aminotransferase (U/L)", 2, "LIVER", "AST > 3 x ULN"),
        ("BILI", "Bilirubin (umol/L)", 3, "LIVER", "BILI > 2 x ULN"),
        ("CREAT", "Creatinine (umol/L)", 4, "RENAL", None),
        ("URATE", "Urate (umol/L)", 5, "EFFICACY", "URATE < 360 umol/L"),
    ],
    columns=["PARAMCD", "PARAM", "PARAMN", "PARCAT1", "CRIT1"],
)
ULN_MULTIPLES = {"ALT": 3, "AST": 3, "BILI": 2}
WINDOW_LAST_DAYS = {"Screening": 1, "Week 4": 42, "Week 8": 70, "Week 12": 126, "Week 24": 196, "Follow-up": np.inf}
VISIT_CODES = {"Screening": -1, "Baseline": 0, "Week 4": 4, "Week 8": 8, "Week 12": 12, "Week 24": 24, "Follow-up": 99}
TARGET_DAYS = {"Week 4": 29, "Week 8": 57, "Week 12": 85, "Week 24": 169}
BY = ["USUBJID", "PARAMCD"]


def read(folder, domain):
    return clinic.read_domain(os.environ[folder], domain).to_pandas()


def as_text(values):
    return values.astype(object).fillna("").astype(str).str.strip()


def complete_date(dtc):
    ymd = as_text(dtc).str.extract(r"^(\d{4}-\d{2}-\d{2})(?:[T ].*)?$", expand=False)
    return pd.to_datetime(ymd, format="%Y-%m-%d", errors="coerce").astype("datetime64[ns]")


def complete_datetime(dtc):
    parts = as_text(dtc).str.extract(r"^\d{4}-\d{2}-\d{2}[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?").astype(float)
    return complete_date(dtc) + pd.to_timedelta(parts[0] * 3600 + parts[1] * 60 + parts[2].fillna(0), unit="s")


def first_match(*cases):
    """The label of the first (condition, label) that is met, else missing."""
    result = pd.Series(None, index=cases[0][0].index, dtype=object)
    for condition, label in reversed(cases):
        result.loc[condition] = label
    return result


def flag(index):
    return pd.Series("Y", index=index, dtype=object)


def with_visit_details(records):
    """Adds the variables that follow from AVISIT."""
    target = records["AVISIT"].map(TARGET_DAYS)
    return records.assign(AVISITN=records["AVISIT"].map(VISIT_CODES), AWTARGET=target, AWTDIFF=(records["ADY"] - target).abs())


# Observed records
adsl = read("CLINIC_ADAM", "ADSL").rename(columns={"TRT01P": "TRTP", "TRT01A": "TRTA"})
adsl = adsl.loc[adsl["SAFFL"] == "Y", ["USUBJID", "SAFFL", "FASFL", "TRTP", "TRTA", "TRTSDT", "TRTEDT"]]
adlb = (
    read("CLINIC_SDTM", "LB")
    .rename(columns={"LBTESTCD": "PARAMCD", "LBSTNRLO": "ANRLO", "LBSTNRHI": "ANRHI"})
    .merge(PARAMETERS, on="PARAMCD", validate="many_to_one")
    .merge(adsl, on="USUBJID", validate="many_to_one")
)
adlb["ADT"] = complete_date(adlb["LBDTC"])
adlb["ADTM"] = complete_datetime(adlb["LBDTC"])
days = (adlb["ADT"] - adlb["TRTSDT"]).dt.days
adlb["ADY"] = days + (days >= 0).astype(int)

# From here on the rows are in collection order, which ORDER numbers.
adlb = adlb.sort_values([*BY, "ADT", "ADTM", "LBSEQ"], na_position="first", ignore_index=True)
adlb["ORDER"] = adlb.index

# Values, ranges and the criterion
quantification_limit = as_text(adlb["LBSTRESC"]).str.extract(r"^<\s*(\d+\.?\d*|\.\d+)$", expand=False).astype(float)
adlb["AVAL"] = adlb["LBSTRESN"].fillna(quantification_limit / 2)
aval, low, high = adlb["AVAL"], adlb["ANRLO"], adlb["ANRHI"]
has_value = aval.notna()
adlb["ANRIND"] = first_match((aval < low, "LOW"), (aval > high, "HIGH"), (has_value & (low.notna() | high.notna()), "NORMAL"))
adlb["R2ANRHI"] = aval / high.where(high != 0)

urate = adlb["PARAMCD"] == "URATE"
liver_limit = adlb["PARAMCD"].map(ULN_MULTIPLES) * high
above_limit = aval - liver_limit > 1e-9  # float error must not turn an exact multiple into an excess
adlb["CRIT1FL"] = first_match((above_limit | (urate & (aval < 360)), "Y"), (has_value & (urate | liver_limit.notna()), "N"))

# Baseline and change
baseline = adlb[has_value & (adlb["ADT"] <= adlb["TRTSDT"])].drop_duplicates(BY, keep="last")
adlb["ABLFL"] = flag(baseline.index)
adlb = adlb.join(baseline.set_index(BY)[["AVAL", "ANRIND"]].rename(columns={"AVAL": "BASE", "ANRIND": "BNRIND"}), on=BY)
post_baseline = adlb["ADY"] > 1
adlb["CHG"] = (aval - adlb["BASE"]).where(post_baseline)
adlb["PCHG"] = 100 * adlb["CHG"] / adlb["BASE"].where(adlb["BASE"] != 0)
has_shift = post_baseline & adlb["BNRIND"].notna() & adlb["ANRIND"].notna()
adlb["SHIFT1"] = (as_text(adlb["BNRIND"]) + " to " + as_text(adlb["ANRIND"])).where(has_shift)

# Visits
windows = [(adlb["ADY"] <= last_day, visit) for visit, last_day in WINDOW_LAST_DAYS.items()]
adlb["AVISIT"] = first_match((adlb["ABLFL"] == "Y", "Baseline"), *windows)
adlb = with_visit_details(adlb)
nearest = (
    adlb[has_value & adlb["AWTARGET"].notna()]
    .sort_values(["AWTDIFF", "ORDER"], ascending=[True, False])
    .drop_duplicates([*BY, "AVISIT"])
)
adlb["ANL01FL"] = flag(nearest.index.union(baseline.index))

# On treatment
on_treatment = (adlb["ADT"] > adlb["TRTSDT"]) & (adlb["ADT"] <= adlb["TRTEDT"] + pd.Timedelta(days=7))
adlb["ONTRTFL"] = first_match((on_treatment, "Y"))
results = adlb[on_treatment & has_value]
adlb["LVOTFL"] = flag(results.drop_duplicates(BY, keep="last").index)
adlb["ANL02FL"] = flag(results.sort_values(["AVAL", "ORDER"], ascending=[False, True]).drop_duplicates(BY).index)

# Carry urate forward where the latest selected visit is before Week 24.
adlb["DTYPE"] = None
selected = adlb[urate & (adlb["ANL01FL"] == "Y") & adlb["AWTARGET"].notna()]
latest = selected.sort_values("AVISITN").drop_duplicates("USUBJID", keep="last")
locf = latest[latest["AVISIT"] != "Week 24"].assign(AVISIT="Week 24", DTYPE="LOCF", LVOTFL=None, ANL02FL=None)
adlb = pd.concat([adlb, with_visit_details(locf)]).sort_values(["ORDER", "DTYPE"], na_position="first", ignore_index=True)

name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adlb, os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
