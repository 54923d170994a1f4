"""ADTTE, production."""

from common import duration, read_adam, save

adsl = read_adam("ADSL").rename(columns={"TRT01P": "TRTP", "TRT01A": "TRTA", "TRT01AN": "TRTAN", "TRTDURD": "TRTDUR"})
adae = read_adam("ADAE")

first_event = adae.loc[adae["AOCC01FL"] == "Y", ["USUBJID", "ASTDT", "AESEQ"]]
adtte = adsl[adsl["SAFFL"] == "Y"].merge(first_event, on="USUBJID", how="left")

adtte["PARAMCD"] = "TTDE"
adtte["PARAM"] = "Time to First Dermatologic Event"
adtte["STARTDT"] = adtte["TRTSDT"]
adtte["ADT"] = adtte["ASTDT"].fillna(adtte["RFENDT"])
adtte["AVAL"] = duration(adtte["STARTDT"], adtte["ADT"])
adtte["CNSR"] = adtte["ASTDT"].isna().astype(int)
adtte["EVNTDESC"] = adtte["CNSR"].map({0: "Dermatologic event", 1: "End of study"})
adtte["SRCDOM"] = adtte["CNSR"].map({0: "ADAE", 1: "ADSL"})
adtte["SRCVAR"] = adtte["CNSR"].map({0: "ASTDT", 1: "RFENDT"})
adtte["SRCSEQ"] = adtte["AESEQ"]

save(adtte, "ADTTE")
