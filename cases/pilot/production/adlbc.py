"""ADLBC, production."""

import numpy as np
import pandas as pd
from common import flag_first, read_adam, read_sdtm, save, study_day, to_date

WEEKS = {4: 2, 5: 4, 7: 6, 8: 8, 9: 12, 10: 16, 11: 20, 12: 24, 13: 26}  # by visit number
TESTS = "SODIUM K CL BILI ALP GGT ALT AST UREAN CREAT URATE PHOS CA GLUC PROT ALB CHOL CK"
SERIES = ["USUBJID", "PARAMCD"]

adsl = read_adam("ADSL").rename(columns={"TRT01P": "TRTP", "TRT01PN": "TRTPN", "TRT01A": "TRTA", "TRT01AN": "TRTAN"})
lb = read_sdtm("LB").drop(columns="STUDYID")
chemistry = lb[(lb["LBCAT"] == "CHEMISTRY") & ~lb["VISITNUM"].isin([6, 201])]
adlbc = chemistry.merge(adsl, on="USUBJID", validate="many_to_one")

# Parameters
adlbc["PARAMCD"] = adlbc["LBTESTCD"]
adlbc["PARAM"] = adlbc["LBTEST"] + (" (" + adlbc["LBSTRESU"] + ")").fillna("")
adlbc["PARAMN"] = adlbc["PARAMCD"].map({test: number for number, test in enumerate(TESTS.split(), start=18)})
adlbc["PARCAT1"] = "CHEM"

# Timing
adlbc["ADT"] = to_date(adlbc["LBDTC"])
adlbc["ADY"] = study_day(adlbc["ADT"], adlbc["TRTSDT"])
adlbc["AVISIT"] = adlbc["VISITNUM"].map({1: "Baseline"} | {visit: f"Week {week}" for visit, week in WEEKS.items()})
adlbc["AVISITN"] = adlbc["VISITNUM"].map({1: 0} | WEEKS)

# Results against the reference range
adlbc["AVAL"] = adlbc["LBSTRESN"]
adlbc["A1LO"] = adlbc["LBSTNRLO"]
adlbc["A1HI"] = adlbc["LBSTNRHI"]
adlbc["R2A1LO"] = adlbc["AVAL"] / adlbc["A1LO"].replace(0, np.nan)
adlbc["R2A1HI"] = adlbc["AVAL"] / adlbc["A1HI"].replace(0, np.nan)
low, high = 0.5 * adlbc["A1LO"], 1.5 * adlbc["A1HI"]
adlbc["ANRIND"] = np.select([adlbc["AVAL"] < low, adlbc["AVAL"] > high, adlbc["AVAL"].notna()], ["L", "H", "N"], None)
adlbc["ALBTRVAL"] = np.maximum(high - adlbc["AVAL"], adlbc["AVAL"] - low)

# Baseline
screening = adlbc[(adlbc["VISITNUM"] == 1) & (adlbc["LBBLFL"] == "Y")]
adlbc["ABLFL"] = flag_first(screening, SERIES, ["LBSEQ"], ascending=False)
baseline = adlbc[SERIES].join(adlbc[adlbc["ABLFL"] == "Y"].set_index(SERIES), on=SERIES)
adlbc["BASE"] = baseline["AVAL"]
adlbc["BNRIND"] = baseline["ANRIND"]
adlbc["BR2A1LO"] = baseline["R2A1LO"]
adlbc["BR2A1HI"] = baseline["R2A1HI"]
adlbc["CHG"] = (adlbc["AVAL"] - adlbc["BASE"]).mask(adlbc["ABLFL"] == "Y")

# The most extreme and the last record on treatment
on_treatment = adlbc[adlbc["AVISITN"].between(2, 24)]
measured = on_treatment.dropna(subset="ALBTRVAL").round({"ALBTRVAL": 8})
adlbc["ANL01FL"] = flag_first(measured, SERIES, ["ALBTRVAL", "VISITNUM", "LBSEQ"], ascending=[False, True, True])
adlbc["AENTMTFL"] = flag_first(on_treatment, SERIES, ["VISITNUM", "LBSEQ"], ascending=False)
end_of_treatment = adlbc[adlbc["AENTMTFL"] == "Y"].assign(AVISIT="End of Treatment", AVISITN=99)

save(pd.concat([adlbc, end_of_treatment], ignore_index=True), "ADLBC")
