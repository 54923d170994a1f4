"""ADSL, production. Three faults are planted here on purpose: the case's README lists them."""

import numpy as np
import pandas as pd
from common import duration, read_sdtm, round_half_up, save, to_date, yes_blank, yes_no

TARGET_DOSES = {"Placebo": 0, "Xanomeline Low Dose": 54, "Xanomeline High Dose": 81}
RACE_CODES = {"WHITE": 1, "BLACK OR AFRICAN AMERICAN": 2, "AMERICAN INDIAN OR ALASKA NATIVE": 6, "ASIAN": 7}
REASONS = {
    "ADVERSE EVENT": "Adverse Event",
    "DEATH": "Death",
    "LACK OF EFFICACY": "Lack of Efficacy",
    "LOST TO FOLLOW-UP": "Lost to Follow-up",
    "PHYSICIAN DECISION": "Physician Decision",
    "PROTOCOL DEVIATION": "Protocol Violation",
    "STUDY TERMINATED BY SPONSOR": "Sponsor Decision",
    "WITHDRAWAL BY SUBJECT": "Withdrew Consent",
}

dm, ds, ex, mh, qs, sc, sv, vs = map(read_sdtm, ["DM", "DS", "EX", "MH", "QS", "SC", "SV", "VS"])

# ADSL is indexed by subject, so that assigning a series with that index is a left join.
adsl = dm[dm["ARMCD"] != "Scrnfail"].set_index("USUBJID")


def last_record(records: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    return records.sort_values(order).drop_duplicates("USUBJID", keep="last").set_index("USUBJID")


def earliest_date(records: pd.DataFrame, dtc: str) -> pd.Series:
    return to_date(records[dtc]).groupby(records["USUBJID"]).min().reindex(adsl.index)


def visit_date(number: int) -> pd.Series:
    return earliest_date(sv[sv["VISITNUM"] == number], "SVSTDTC")


def vital_sign(test: str, visit: int) -> pd.Series:
    results = vs[(vs["VSTESTCD"] == test) & (vs["VISITNUM"] == visit) & vs["VSSTRESN"].notna()]
    return last_record(results, ["VSSEQ"])["VSSTRESN"]


def assessed_after_baseline(scale: str) -> np.ndarray:
    results = (qs["QSCAT"] == scale) & (qs["VISITNUM"] > 3) & qs["QSSTRESN"].notna()
    return adsl.index.isin(qs.loc[results, "USUBJID"].unique())


# Treatment and site
adsl["TRT01P"] = adsl["ARM"]
adsl["TRT01PN"] = adsl["TRT01P"].map(TARGET_DOSES)
adsl["TRT01A"] = adsl["ACTARM"]
adsl["TRT01AN"] = adsl["TRT01A"].map(TARGET_DOSES)
on_arm = pd.get_dummies(adsl["TRT01P"]).reindex(columns=list(TARGET_DOSES), fill_value=False)
smallest_arm = on_arm.groupby(adsl["SITEID"]).transform("sum").min(axis=1)
adsl["SITEGR1"] = adsl["SITEID"].mask(smallest_arm < 3, "900")

# Demographics
adsl["AGEGR1"] = np.select([adsl["AGE"] <= 65, adsl["AGE"] <= 80, adsl["AGE"] > 80], ["<65", "65-80", ">80"], None)
adsl["AGEGR1N"] = adsl["AGEGR1"].map({"<65": 1, "65-80": 2, ">80": 3})
adsl["RACEN"] = adsl["RACE"].map(RACE_CODES)

# Disposition
disposition = last_record(ds[ds["DSCAT"] == "DISPOSITION EVENT"], ["DSSEQ"]).reindex(adsl.index)
adsl["RFENDT"] = to_date(adsl["RFENDTC"])
adsl["DCDECOD"] = disposition["DSDECOD"]
adsl["VISNUMEN"] = disposition["VISITNUM"].replace(13, 12)
adsl["EOSSTT"] = np.where(adsl["DCDECOD"] == "COMPLETED", "COMPLETED", "DISCONTINUED")
adsl.loc[adsl["DCDECOD"].isna(), "EOSSTT"] = "ONGOING"
ineligible = (adsl["DCDECOD"] == "PROTOCOL DEVIATION") & (disposition["DSTERM"] == "PROTOCOL ENTRY CRITERIA NOT MET")
adsl["DCSREAS"] = adsl["DCDECOD"].map(REASONS).mask(ineligible, "I/E Not Met")
adsl["DISCONFL"] = yes_blank(adsl["EOSSTT"] == "DISCONTINUED")
adsl["DSRAEFL"] = yes_blank(adsl["DCDECOD"] == "ADVERSE EVENT")

# Exposure
ex["start"] = to_date(ex["EXSTDTC"])
last_dose = last_record(ex[ex["start"].notna()], ["start", "EXSEQ"])
adsl["TRTSDT"] = earliest_date(ex, "EXSTDTC")
adsl["TRTEDT"] = to_date(last_dose["EXENDTC"]).fillna(adsl["RFENDT"])
adsl["TRTDURD"] = duration(adsl["TRTSDT"], adsl["TRTEDT"])

# The high dose is titrated: 54 mg up to visit 4, 81 mg up to visit 12, then 54 mg again.
first_day_on_81 = np.maximum(visit_date(4) + pd.Timedelta(days=1), adsl["TRTSDT"])
last_day_on_81 = np.minimum(visit_date(12).fillna(adsl["TRTEDT"]), adsl["TRTEDT"])
days_on_81 = duration(first_day_on_81, last_day_on_81).clip(lower=0).fillna(0)
titrated = 81 * days_on_81 + 54 * (adsl["TRTDURD"] - days_on_81)
adsl["CUMDOSE"] = titrated.where(adsl["TRT01PN"] == 81, adsl["TRT01PN"] * adsl["TRTDURD"])
adsl["AVGDD"] = (adsl["CUMDOSE"] / adsl["TRTDURD"].where(adsl["TRTDURD"] > 0)).round(1)

# Populations
has_adas, has_cibic = assessed_after_baseline("ADAS-COG"), assessed_after_baseline("ADCS-CGIC")
adsl["ITTFL"] = yes_no(adsl["ARMCD"].notna())
adsl["SAFFL"] = yes_no((adsl["ITTFL"] == "Y") & adsl["TRTSDT"].notna())
adsl["EFFFL"] = yes_no((adsl["SAFFL"] == "Y") & (has_adas | has_cibic))
adsl["COMP8FL"] = yes_no(adsl["RFENDT"] >= visit_date(8))
adsl["COMP16FL"] = yes_no(adsl["RFENDT"] >= visit_date(10))
adsl["COMP24FL"] = yes_no(adsl["RFENDT"] >= visit_date(12))

# Baseline characteristics
adsl["HEIGHTBL"] = round_half_up(vital_sign("HEIGHT", 1), 1)
adsl["WEIGHTBL"] = round_half_up(vital_sign("WEIGHT", 3), 1)
metres = adsl["HEIGHTBL"].where(adsl["HEIGHTBL"] > 0) / 100
adsl["BMIBL"] = round_half_up(adsl["WEIGHTBL"] / metres**2, 1)
adsl["BMIBLGR1"] = pd.cut(adsl["BMIBL"], [-np.inf, 25, 30, np.inf], right=False, labels=["<25", "25-<30", ">=30"])
education = sc[(sc["SCTESTCD"] == "EDULEVEL") & sc["SCSTRESN"].notna()]
adsl["EDUCLVL"] = last_record(education, ["SCSEQ"])["SCSTRESN"]
mmse = qs[(qs["QSCAT"] == "MMSE") & (qs["VISITNUM"] == 1)]
adsl["MMSETOT"] = mmse.groupby("USUBJID")["QSSTRESN"].sum(min_count=1)

# Disease history
adsl["VISIT1DT"] = visit_date(1)
adsl["DISONSDT"] = earliest_date(mh[mh["MHCAT"] == "PRIMARY DIAGNOSIS"], "MHSTDTC")
adsl["DURDIS"] = round_half_up(duration(adsl["DISONSDT"], adsl["VISIT1DT"]) / 30.4375, 1)
adsl["DURDSGR1"] = np.select([adsl["DURDIS"] < 12, adsl["DURDIS"] >= 12], ["<12", ">=12"], None)

save(adsl.reset_index(), "ADSL")
