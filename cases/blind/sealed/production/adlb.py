"""ADLB: the observed laboratory records of treated subjects, and urate carried forward to Week 24."""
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
URATE_LIMIT = 360
WINDOW_LAST_DAYS = {"Screening": 1, "Week 4": 42, "Week 8": 70, "Week 12": 126, "Week 24": 196, "Follow-up": np.inf}
VISIT_CODES = {"Screening": -1, "Baseline": 0, "Week 4": 4, "Week 8": 8, "Week 12": 12, "Week 24": 24, "Follow-up": 99}
TARGET_DAYS = {"Week 4": 29, "Week 8": 57, "Week 12": 85, "Week 24": 169}
BY_PARAMETER = ["USUBJID", "PARAMCD"]


def extract(text, pattern):
    return text.astype("string").str.strip().str.extract(pattern, expand=False)


def complete_date(dtc):
    date = extract(dtc, r"^(\d{4}-\d{2}-\d{2})(?:T.*)?$")
    return pd.to_datetime(date, format="%Y-%m-%d", errors="coerce")


def complete_datetime(dtc):
    minute = extract(dtc, r"^(\d{4}-\d{2}-\d{2}T\d{2}:\d{2})")
    second = extract(dtc, r"T\d{2}:\d{2}:(\d{2})").fillna("00")
    return pd.to_datetime(minute + ":" + second, format="%Y-%m-%dT%H:%M:%S", errors="coerce")


def first_match(*cases):
    """The label of the first (condition, label) that is met; missing if none is."""
    result = pd.Series(None, index=cases[0][0].index, dtype=object)
    for condition, label in reversed(cases):
        result.loc[condition] = label
    return result


def flag_one(records, group, keep):
    """Flags the "first" or "last" of the ordered records in each group."""
    return pd.Series("Y", index=records.drop_duplicates(group, keep=keep).index, dtype=object)


def with_visit_variables(records):
    """Adds the variables that follow from AVISIT."""
    target = records["AVISIT"].map(TARGET_DAYS).astype(float)
    return records.assign(AVISITN=records["AVISIT"].map(VISIT_CODES), AWTARGET=target, AWTDIFF=(records["ADY"] - target).abs())


lb = clinic.read_domain(os.environ["CLINIC_SDTM"], "LB").to_pandas()
adsl = clinic.read_domain(os.environ["CLINIC_ADAM"], "ADSL").to_pandas()

treated = adsl.loc[adsl["SAFFL"].eq("Y"), ["USUBJID", "SAFFL", "FASFL", "TRT01P", "TRT01A", "TRTSDT", "TRTEDT"]]
obs = (
    lb.rename(columns={"LBTESTCD": "PARAMCD", "LBSTNRLO": "ANRLO", "LBSTNRHI": "ANRHI"})
    .merge(PARAMETERS, on="PARAMCD", validate="many_to_one")
    .merge(treated.rename(columns={"TRT01P": "TRTP", "TRT01A": "TRTA"}), on="USUBJID", validate="many_to_one")
)

# Timing. From here on, the records stay in collection order.
obs["ADT"] = complete_date(obs["LBDTC"])
obs["ADTM"] = complete_datetime(obs["LBDTC"])
days = (obs["ADT"] - obs["TRTSDT"]).dt.days
obs["ADY"] = days.mask(days >= 0, days + 1)
obs = obs.sort_values([*BY_PARAMETER, "ADT", "ADTM", "LBSEQ"], na_position="first", ignore_index=True)

# Result and reference range
quantification_limit = extract(obs["LBSTRESC"], r"^<\s*(\d+\.?\d*|\.\d+)$").astype("Float64").astype(float)
obs["AVAL"] = obs["LBSTRESN"].fillna(quantification_limit / 2)
has_result = obs["AVAL"].notna()
obs["ANRIND"] = first_match(
    (obs["AVAL"] < obs["ANRLO"], "LOW"),
    (obs["AVAL"] > obs["ANRHI"], "HIGH"),
    (has_result & (obs["ANRLO"].notna() | obs["ANRHI"].notna()), "NORMAL"),
)
obs["R2ANRHI"] = obs["AVAL"] / obs["ANRHI"].where(obs["ANRHI"].ne(0))

# Criterion. The margin keeps a value that equals the limit from exceeding it by binary float error.
upper_limit = obs["PARAMCD"].map(ULN_MULTIPLES) * obs["ANRHI"]
is_urate = obs["PARAMCD"].eq("URATE")
criterion_met = (obs["AVAL"] > upper_limit + 1e-9) | (is_urate & (obs["AVAL"] < URATE_LIMIT))
obs["CRIT1FL"] = first_match((criterion_met, "Y"), (has_result & (is_urate | upper_limit.notna()), "N"))

# Baseline and change from it
obs["ABLFL"] = flag_one(obs[has_result & (obs["ADT"] <= obs["TRTSDT"])], BY_PARAMETER, "last")
is_baseline = obs["ABLFL"].eq("Y")
baseline = obs[is_baseline].set_index(BY_PARAMETER)[["AVAL", "ANRIND"]].rename(columns={"AVAL": "BASE", "ANRIND": "BNRIND"})
obs = obs.join(baseline, on=BY_PARAMETER, validate="many_to_one")
post_baseline = obs["ADY"] > 1
obs["CHG"] = (obs["AVAL"] - obs["BASE"]).where(post_baseline)
obs["PCHG"] = 100 * obs["CHG"] / obs["BASE"].where(obs["BASE"].ne(0))
shifts = obs[post_baseline & obs["BNRIND"].notna() & obs["ANRIND"].notna()]
obs["SHIFT1"] = shifts["BNRIND"] + " to " + shifts["ANRIND"]

# Analysis visits, and the record nearest to each target day
windows = [(obs["ADY"] <= last_day, visit) for visit, last_day in WINDOW_LAST_DAYS.items()]
obs["AVISIT"] = first_match((is_baseline, "Baseline"), *windows)
obs = with_visit_variables(obs)
by_visit = [*BY_PARAMETER, "AVISIT"]
windowed = obs[has_result & obs["AWTARGET"].notna()]
nearest = windowed[windowed["AWTDIFF"].eq(windowed.groupby(by_visit)["AWTDIFF"].transform("min"))]
obs["ANL01FL"] = flag_one(nearest, by_visit, "last")
obs.loc[is_baseline, "ANL01FL"] = "Y"

# The last and the worst value on treatment
on_treatment = (obs["ADT"] > obs["TRTSDT"]) & (obs["ADT"] <= obs["TRTEDT"] + pd.Timedelta(days=7))
obs["ONTRTFL"] = first_match((on_treatment, "Y"))
results = obs[on_treatment & has_result]
obs["LVOTFL"] = flag_one(results, BY_PARAMETER, "last")
highest = results[results["AVAL"].eq(results.groupby(BY_PARAMETER)["AVAL"].transform("max"))]
obs["ANL02FL"] = flag_one(highest, BY_PARAMETER, "first")
obs["DTYPE"] = None

# Carry urate forward where a subject's latest selected visit is before Week 24
selected = obs[is_urate & obs["ANL01FL"].eq("Y") & obs["AWTARGET"].notna()]
latest = selected.sort_values(["USUBJID", "AVISITN"]).drop_duplicates("USUBJID", keep="last")
locf = latest[latest["AVISIT"].ne("Week 24")].assign(AVISIT="Week 24", DTYPE="LOCF", LVOTFL=None, ANL02FL=None)

adlb = pd.concat([obs, with_visit_variables(locf)], ignore_index=True)
adlb = adlb.sort_values([*BY_PARAMETER, "LBSEQ", "DTYPE"], na_position="first", ignore_index=True)
name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adlb, os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
