import pandas as pd
from common import read, when, write

PARAMETERS = pd.DataFrame(
    [
        ("TTAE", "Time to First Adverse Event (days)", 1, "ADVERSE EVENT"),
        ("TTHEP", "Time to First Hepatic Event (days)", 2, "HEPATIC EVENT"),
        ("TTRESP", "Time to Urate Response (days)", 3, "URATE RESPONSE"),
        ("OS", "Overall Survival (days)", 4, "DEATH"),
    ],
    columns=["PARAMCD", "PARAM", "PARAMN", "EVENT"],
)
CENSORING = {
    "SFUEDT": "END OF SAFETY WINDOW",
    "EOSDT": "END OF STUDY",
    "LSTALVDT": "LAST KNOWN ALIVE",
    "ADT": "LAST URATE SAMPLE",
    "TRTSDT": "FIRST DOSE",
}

adsl, adae, adlb = map(read, ("ADSL", "ADAE", "ADLB"))
treated, randomised = adsl[adsl.SAFFL == "Y"], adsl[adsl.RANDFL == "Y"]


def dated(records, dataset, variable, censor):
    """A candidate for each record that has the date."""
    sequence = {"ADAE": "AESEQ", "ADLB": "LBSEQ"}.get(dataset)
    candidates = records[["USUBJID"]].assign(ADT=records[variable], CNSR=censor, SRCDOM=dataset, SRCVAR=variable)
    return candidates.assign(SRCSEQ=records[sequence] if sequence else float("nan")).dropna(subset="ADT")


def parameter(code, subjects, origin, candidates):
    """Each subject takes the first candidate that they have."""
    chosen = pd.concat(candidates).drop_duplicates("USUBJID")
    return subjects.assign(PARAMCD=code, STARTDT=subjects[origin]).merge(chosen, on="USUBJID")


def adverse_event(code, flag):
    events = adae[adae[flag] == "Y"]
    window_closed = treated[treated.SFUEDT.le(treated.EOSDT.fillna(treated.LSTALVDT))]
    candidates = [
        dated(events, "ADAE", "ASTDT", 0),
        dated(events, "ADSL", "TRTSDT", 0),
        dated(window_closed, "ADSL", "SFUEDT", 1),
        dated(treated, "ADSL", "EOSDT", 1),
        dated(treated, "ADSL", "LSTALVDT", 1),
    ]
    return parameter(code, treated, "TRTSDT", candidates)


urate = adlb[(adlb.PARAMCD == "URATE") & adlb.DTYPE.isna()].sort_values(["ADT", "LBSEQ"])
response = [
    dated(urate[(urate.ONTRTFL == "Y") & (urate.CRIT1FL == "Y")], "ADLB", "ADT", 0),
    dated(urate[urate.LVOTFL == "Y"], "ADLB", "ADT", 1),
    dated(treated, "ADSL", "TRTSDT", 1),
]
survival = [dated(randomised, "ADSL", "DTHDT", 0), dated(randomised, "ADSL", "LSTALVDT", 1)]
parts = [
    adverse_event("TTAE", "AOCCFL"),
    adverse_event("TTHEP", "AOCC01FL"),
    parameter("TTRESP", treated, "TRTSDT", response),
    parameter("OS", randomised, "RANDDT", survival),
]

adtte = pd.concat(parts).merge(PARAMETERS, on="PARAMCD")
adtte["TRTP"] = adtte.TRT01P
adtte["TRTA"] = adtte.TRT01A
adtte["AVAL"] = (adtte.ADT - adtte.STARTDT).dt.days + 1
adtte["EVNTDESC"] = when(adtte.CNSR == 0, adtte.EVENT, "CENSORED")
adtte["CNSDTDSC"] = adtte.SRCVAR.map(CENSORING).where(adtte.CNSR == 1)

write(adtte, "ADTTE")
