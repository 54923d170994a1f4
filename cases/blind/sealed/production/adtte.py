"""ADTTE: one record per subject per parameter.

Each parameter lists its candidate dates in order of precedence, and a subject takes the first that applies.
"""
import os

import numpy as np
import pandas as pd

import clinic

# PARAMCD: (PARAMN, PARAM, description of the event)
PARAMETERS = {
    "TTAE": (1, "Time to First Adverse Event (days)", "ADVERSE EVENT"),
    "TTHEP": (2, "Time to First Hepatic Event (days)", "HEPATIC EVENT"),
    "TTRESP": (3, "Time to Urate Response (days)", "URATE RESPONSE"),
    "OS": (4, "Overall Survival (days)", "DEATH"),
}
SEQUENCE_VARIABLES = {"ADAE": "AESEQ", "ADLB": "LBSEQ"}

adsl, adae, adlb = (clinic.read_domain(os.environ["CLINIC_ADAM"], d).to_pandas() for d in ["ADSL", "ADAE", "ADLB"])
treated = adsl[adsl["SAFFL"].eq("Y")]
randomized = adsl[adsl["RANDFL"].eq("Y")]


def candidate(records, dataset, variable, censor=None):
    """At most one date per subject, with its source: an event, unless a censoring description is given."""
    assert records["USUBJID"].is_unique, f"Several source records per subject for {dataset}.{variable}"
    return records[["USUBJID"]].assign(
        ADT=records[variable].astype("datetime64[ns]"),
        CNSR=0 if censor is None else 1,
        CNSDTDSC=censor,
        SRCDOM=dataset,
        SRCVAR=variable,
        SRCSEQ=records[SEQUENCE_VARIABLES[dataset]] if dataset in SEQUENCE_VARIABLES else np.nan,
    )


def parameter(code, population, origin, candidates):
    """The parameter's record for each subject of the population."""
    number, label, event = PARAMETERS[code]
    chosen = pd.concat(candidates, ignore_index=True).drop_duplicates("USUBJID", keep="first")
    subjects = population[["STUDYID", "USUBJID", "RANDFL", "SAFFL"]].assign(
        TRTP=population["TRT01P"], TRTA=population["TRT01A"], STARTDT=population[origin]
    )
    records = subjects.merge(chosen, on="USUBJID", how="left", validate="one_to_one")
    return records.assign(
        PARAMCD=code,
        PARAM=label,
        PARAMN=number,
        AVAL=(records["ADT"] - records["STARTDT"]).dt.days + 1,
        EVNTDESC=records["CNSR"].map({0: event, 1: "CENSORED"}),
    )


def adverse_event_candidates(flag):
    events = adae[adae[flag].eq("Y")]
    end_of_observation = treated["EOSDT"].fillna(treated["LSTALVDT"])
    return [
        candidate(events[events["ASTDT"].notna()], "ADAE", "ASTDT"),
        candidate(treated[treated["USUBJID"].isin(events["USUBJID"])], "ADSL", "TRTSDT"),  # event with no start date
        candidate(treated[treated["SFUEDT"] <= end_of_observation], "ADSL", "SFUEDT", "END OF SAFETY WINDOW"),
        candidate(treated[treated["EOSDT"].notna()], "ADSL", "EOSDT", "END OF STUDY"),
        candidate(treated, "ADSL", "LSTALVDT", "LAST KNOWN ALIVE"),
    ]


urate = adlb[adlb["PARAMCD"].eq("URATE")]
responses = urate[urate["DTYPE"].isna() & urate["ONTRTFL"].eq("Y") & urate["CRIT1FL"].eq("Y")]
first_response = responses.sort_values(["USUBJID", "ADT", "LBSEQ"]).drop_duplicates("USUBJID", keep="first")
response_candidates = [
    candidate(first_response, "ADLB", "ADT"),
    candidate(urate[urate["LVOTFL"].eq("Y")], "ADLB", "ADT", "LAST URATE SAMPLE"),
    candidate(treated, "ADSL", "TRTSDT", "FIRST DOSE"),
]
survival_candidates = [
    candidate(randomized[randomized["DTHDT"].notna()], "ADSL", "DTHDT"),
    candidate(randomized, "ADSL", "LSTALVDT", "LAST KNOWN ALIVE"),
]

adtte = pd.concat(
    [
        parameter("TTAE", treated, "TRTSDT", adverse_event_candidates("AOCCFL")),
        parameter("TTHEP", treated, "TRTSDT", adverse_event_candidates("AOCC01FL")),
        parameter("TTRESP", treated, "TRTSDT", response_candidates),
        parameter("OS", randomized, "RANDDT", survival_candidates),
    ]
).sort_values(["USUBJID", "PARAMCD"], ignore_index=True)

name = os.environ["CLINIC_DATASET"]
dataset = clinic.conform(adtte, os.environ["CLINIC_SPEC"], name)
clinic.write(dataset, os.path.join(os.environ["CLINIC_OUT"], name.lower() + ".parquet"))
