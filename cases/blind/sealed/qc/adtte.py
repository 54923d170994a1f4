"""ADTTE: each parameter lists its candidate dates by priority, and a subject takes the first that applies."""
import os

import numpy as np
import pandas as pd

import clinic

PARAMETERS = {  # PARAMCD: PARAM, PARAMN, description of the event
    "TTAE": ("Time to First Adverse Event (days)", 1, "ADVERSE EVENT"),
    "TTHEP": ("Time to First Hepatic Event (days)", 2, "HEPATIC EVENT"),
    "TTRESP": ("Time to Urate Response (days)", 3, "URATE RESPONSE"),
    "OS": ("Overall Survival (days)", 4, "DEATH"),
}
SEQUENCE_VARIABLES = {"ADAE": "AESEQ", "ADLB": "LBSEQ"}


def read(dataset):
    return clinic.read_domain(os.environ["CLINIC_ADAM"], dataset).to_pandas()


def candidate(records, dataset, variable, censoring=None):
    """Dates taken from dataset.variable: events, unless a censoring description is given."""
    return pd.DataFrame({
        "USUBJID": records["USUBJID"],
        "ADT": records[variable].astype("datetime64[ns]"),
        "CNSR": 0 if censoring is None else 1,
        "CNSDTDSC": censoring,
        "SRCDOM": dataset,
        "SRCVAR": variable,
        "SRCSEQ": records[SEQUENCE_VARIABLES[dataset]] if dataset in SEQUENCE_VARIABLES else np.nan,
    })


def parameter(paramcd, subjects, origin, candidates):
    """One record per subject, from the first candidate that has the subject."""
    param, paramn, event = PARAMETERS[paramcd]
    chosen = pd.concat(candidates, ignore_index=True).drop_duplicates("USUBJID")
    records = subjects.merge(chosen, on="USUBJID", how="left", validate="one_to_one")
    records = records.assign(PARAMCD=paramcd, PARAM=param, PARAMN=paramn, STARTDT=records[origin])
    records["AVAL"] = (records["ADT"] - records["STARTDT"]).dt.days + 1
    records["EVNTDESC"] = records["CNSR"].map({0: event, 1: "CENSORED"})
    return records


adsl = read("ADSL").rename(columns={"TRT01P": "TRTP", "TRT01A": "TRTA"})
adae, adlb = read("ADAE"), read("ADLB")
treated = adsl[adsl["SAFFL"] == "Y"]
randomized = adsl[adsl["RANDFL"] == "Y"]


def adverse_event_candidates(flag):
    events = adae[adae[flag] == "Y"]
    observation_end = treated["EOSDT"].fillna(treated["LSTALVDT"])
    return [
        candidate(events[events["ASTDT"].notna()], "ADAE", "ASTDT"),
        candidate(treated[treated["USUBJID"].isin(events["USUBJID"])], "ADSL", "TRTSDT"),  # event with no start date
        candidate(treated[treated["SFUEDT"] <= observation_end], "ADSL", "SFUEDT", "END OF SAFETY WINDOW"),
        candidate(treated[treated["EOSDT"].notna()], "ADSL", "EOSDT", "END OF STUDY"),
        candidate(treated, "ADSL", "LSTALVDT", "LAST KNOWN ALIVE"),
    ]


urate = adlb[(adlb["PARAMCD"] == "URATE") & adlb["DTYPE"].isna()]
responses = urate[(urate["ONTRTFL"] == "Y") & (urate["CRIT1FL"] == "Y")]
response_candidates = [
    candidate(responses.sort_values(["ADT", "LBSEQ"]).drop_duplicates("USUBJID"), "ADLB", "ADT"),
    candidate(urate[urate["LVOTFL"] == "Y"], "ADLB", "ADT", "LAST URATE SAMPLE"),
    candidate(treated, "ADSL", "TRTSDT", "FIRST DOSE"),
]
survival_candidates = [
    candidate(randomized[randomized["DTHDT"].notna()], "ADSL", "DTHDT"),
    candidate(randomized, "ADSL", "LSTALVDT", "LAST KNOWN ALIVE"),
]

adtte = pd.concat([
    parameter("TTAE", treated, "TRTSDT", adverse_event_candidates("AOCCFL")),
    parameter("TTHEP", treated, "TRTSDT", adverse_event_candidates("AOCC01FL")),
    parameter("TTRESP", treated, "TRTSDT", response_candidates),
    parameter("OS", randomized, "RANDDT", survival_candidates),
]).sort_values(["USUBJID", "PARAMN"], ignore_index=True)

name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adtte, os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
