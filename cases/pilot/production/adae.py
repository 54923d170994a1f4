"""ADAE, production."""

import numpy as np
from common import duration, flag_first, read_adam, read_sdtm, save, study_day, to_date, yes_blank

adsl = read_adam("ADSL").rename(columns={"TRT01A": "TRTA", "TRT01AN": "TRTAN"})
adae = read_sdtm("AE").drop(columns="STUDYID").merge(adsl, on="USUBJID", validate="many_to_one")

# Dates
reported_start = to_date(adae["AESTDTC"])
first_of_month = to_date(adae["AESTDTC"].str[:7] + "-01")
adae["ASTDT"] = reported_start.fillna(first_of_month)
adae["ASTDTF"] = np.where(reported_start.isna() & adae["ASTDT"].notna(), "D", None)
adae["AENDT"] = to_date(adae["AEENDTC"])
adae["ASTDY"] = study_day(adae["ASTDT"], adae["TRTSDT"])
adae["AENDY"] = study_day(adae["AENDT"], adae["TRTSDT"])
adae["ADURN"] = duration(adae["ASTDT"], adae["AENDT"]).where(adae["ASTDTF"].isna())
adae["ADURU"] = np.where(adae["ADURN"].notna(), "DAY", None)
adae["TRTEMFL"] = yes_blank(adae["ASTDT"] >= adae["TRTSDT"])

# The dermatologic query
skin_term = adae["AEDECOD"].str.contains("APPLICATION|BLISTER|DERMATITIS|ERYTHEMA", na=False)
skin_system = adae["AEBODSYS"] == "SKIN AND SUBCUTANEOUS TISSUE DISORDERS"
excluded = adae["AEDECOD"].isin(["ALOPECIA", "COLD SWEAT", "HYPERHIDROSIS"])
adae["CQ01NAM"] = np.where(skin_term | (skin_system & ~excluded), "DERMATOLOGIC EVENTS", None)

# First occurrences
emergent = adae[adae["TRTEMFL"] == "Y"]
serious = emergent[emergent["AESER"] == "Y"]
dermatologic = emergent[emergent["CQ01NAM"].notna()]
onset = ["ASTDT", "AESEQ"]
adae["AOCCFL"] = flag_first(emergent, ["USUBJID"], onset)
adae["AOCCSFL"] = flag_first(emergent, ["USUBJID", "AEBODSYS"], onset)
adae["AOCCPFL"] = flag_first(emergent, ["USUBJID", "AEBODSYS", "AEDECOD"], onset)
adae["AOCC01FL"] = flag_first(dermatologic, ["USUBJID"], onset)
adae["AOCC02FL"] = flag_first(serious, ["USUBJID"], onset)
adae["AOCC03FL"] = flag_first(serious, ["USUBJID", "AEBODSYS"], onset)
adae["AOCC04FL"] = flag_first(serious, ["USUBJID", "AEBODSYS", "AEDECOD"], onset)

save(adae, "ADAE")
