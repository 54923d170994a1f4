import pandas as pd
from common import DAY, complete_date, flag_one, parse, read, relative_day, when, write

PARAMETERS = pd.DataFrame(
    [
        ("ALT", "Alanine Aminotransferase (U/L)", 1, "LIVER", "ALT > 3 x ULN", 3),
        ("AST", "Aspartate Aminotransferase (U/L)", 2, "LIVER", "AST > 3 x ULN", 3),
        ("BILI", "Bilirubin (umol/L)", 3, "LIVER", "BILI > 2 x ULN", 2),
        ("CREAT", "Creatinine (umol/L)", 4, "RENAL", None, None),
        ("URATE", "Urate (umol/L)", 5, "EFFICACY", "URATE < 360 umol/L", None),
    ],
    columns=["PARAMCD", "PARAM", "PARAMN", "PARCAT1", "CRIT1", "TIMES"],
)
LAST_DAYS = {"Screening": 1, "Week 4": 42, "Week 8": 70, "Week 12": 126, "Week 24": 196, "Follow-up": float("inf")}
VISIT_CODES = {"Screening": -1, "Baseline": 0, "Week 4": 4, "Week 8": 8, "Week 12": 12, "Week 24": 24, "Follow-up": 99}
TARGETS = {"Week 4": 29, "Week 8": 57, "Week 12": 85, "Week 24": 169}
SERIES = ["USUBJID", "PARAMCD"]
COLLECTION = ["ADT", "ADTM", "LBSEQ"]


def in_visit(records, visit):
    records = records.assign(AVISIT=visit)
    records["AVISITN"] = records.AVISIT.map(VISIT_CODES)
    records["AWTARGET"] = records.AVISIT.map(TARGETS)
    records["AWTDIFF"] = (records.ADY - records.AWTARGET).abs()
    return records


adsl = read("ADSL").drop(columns="STUDYID")
adlb = read("LB").merge(adsl[adsl.SAFFL == "Y"], on="USUBJID").merge(PARAMETERS, left_on="LBTESTCD", right_on="PARAMCD")
adlb["TRTP"] = adlb.TRT01P
adlb["TRTA"] = adlb.TRT01A

# Timing
adlb["ADT"] = complete_date(adlb.LBDTC)
adlb["ADTM"] = parse(adlb.LBDTC, "%Y-%m-%dT%H:%M:%S").fillna(parse(adlb.LBDTC, "%Y-%m-%dT%H:%M"))
adlb["ADY"] = relative_day(adlb.ADT, adlb.TRTSDT)
adlb["ONTRTFL"] = when((adlb.ADT > adlb.TRTSDT) & (adlb.ADT <= adlb.TRTEDT + 7 * DAY), "Y")

# Values
limit = adlb.LBSTRESC.str.extract(r"^<\s*(\d*\.?\d+)$", expand=False).astype(float)
adlb["AVAL"] = adlb.LBSTRESN.fillna(limit / 2)
adlb["ANRLO"] = adlb.LBSTNRLO
adlb["ANRHI"] = adlb.LBSTNRHI
measured = adlb.AVAL.notna()
indicator = when(adlb.AVAL < adlb.ANRLO, "LOW", when(adlb.AVAL > adlb.ANRHI, "HIGH", "NORMAL"))
adlb["ANRIND"] = indicator.where(measured & (adlb.ANRLO.notna() | adlb.ANRHI.notna()))
adlb["R2ANRHI"] = adlb.AVAL / adlb.ANRHI.where(adlb.ANRHI != 0)
threshold = adlb.TIMES * adlb.ANRHI
liver = when(threshold < adlb.AVAL, "Y", "N").where(threshold.notna())
adlb["CRIT1FL"] = when(adlb.PARAMCD == "URATE", when(adlb.AVAL < 360, "Y", "N"), liver).where(measured)

# Baseline and change
adlb["ABLFL"] = flag_one(adlb, measured & (adlb.ADT <= adlb.TRTSDT), SERIES, COLLECTION, "last")
baseline = adlb[adlb.ABLFL == "Y"].rename(columns={"AVAL": "BASE", "ANRIND": "BNRIND"})
adlb = adlb.merge(baseline[[*SERIES, "BASE", "BNRIND"]], on=SERIES, how="left")
post_baseline = adlb.ADY > 1
adlb["CHG"] = (adlb.AVAL - adlb.BASE).where(post_baseline)
adlb["PCHG"] = 100 * adlb.CHG / adlb.BASE.where(adlb.BASE != 0)
adlb["SHIFT1"] = adlb.BNRIND.astype("string").str.cat(adlb.ANRIND.astype("string"), sep=" to ").where(post_baseline)

# Visits and selection
window = pd.cut(adlb.ADY, [-float("inf"), *LAST_DAYS.values()], labels=list(LAST_DAYS)).astype(object)
adlb = in_visit(adlb, window.mask(adlb.ABLFL == "Y", "Baseline"))
windowed = measured & adlb.AWTARGET.notna()
nearest = flag_one(adlb, windowed, [*SERIES, "AVISIT"], ["AWTDIFF", *COLLECTION], "last", descending=["AWTDIFF"])
adlb["ANL01FL"] = when((nearest == "Y") | (adlb.ABLFL == "Y"), "Y")
on_treatment = measured & (adlb.ONTRTFL == "Y")
adlb["ANL02FL"] = flag_one(adlb, on_treatment, SERIES, ["AVAL", *COLLECTION], "first", descending=["AVAL"])
adlb["LVOTFL"] = flag_one(adlb, on_treatment, SERIES, COLLECTION, "last")

# Last observation carried forward
selected = adlb[(adlb.PARAMCD == "URATE") & (nearest == "Y")]
last = selected.sort_values("AVISITN").drop_duplicates("USUBJID", keep="last")
carried = in_visit(last[last.AVISIT != "Week 24"], "Week 24").assign(DTYPE="LOCF", ANL02FL=None, LVOTFL=None)

write(pd.concat([adlb, carried]), "ADLB")
