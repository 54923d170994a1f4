"""Subjects with treatment-emergent adverse events by body system and actual treatment, production."""

import pandas as pd
from common import read_adam, round_half_up, save

TOTAL = "ANY BODY SYSTEM"

adsl = read_adam("ADSL")
adae = read_adam("ADAE")

population = adsl.loc[adsl["SAFFL"] == "Y", "TRT01A"].value_counts()
events = adae[(adae["SAFFL"] == "Y") & (adae["TRTEMFL"] == "Y") & adae["TRTA"].notna()].fillna({"AEBODSYS": "UNCODED"})

# Each event counts in its own body system and in the total; the grid supplies the cells that have no event.
cells = pd.concat([events, events.assign(AEBODSYS=TOTAL)]).groupby(["AEBODSYS", "TRTA"])
grid = pd.MultiIndex.from_product([[TOTAL, *events["AEBODSYS"].unique()], population.index], names=["AEBODSYS", "TRTA"])

table = pd.DataFrame(index=grid)
table["NSUBJ"] = cells["USUBJID"].nunique()
table["NEVENTS"] = cells.size()
table = table.fillna(0).reset_index()
table["BIGN"] = table["TRTA"].map(population)
table["PCT"] = round_half_up(100 * table["NSUBJ"] / table["BIGN"], 1)

save(table, "TEAESOC")
