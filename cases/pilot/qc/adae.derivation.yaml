- variable: ASTDT
  sources: [AE.AESTDTC]
  rule: A year and month alone give day 1.
  assumptions: ["Day 1 stands even in the month of the first dose, where it can make an event not treatment-emergent."]
- {variable: TRTEMFL, sources: [ASTDT, TRTSDT], rule: "Zero or more days after the first dose, with no upper limit."}
- {variable: CQ01NAM, sources: [AEDECOD, AEBODSYS], rule: "A dermal name, or a skin disorder not of hair or sweat."}
- {variable: AOCCFL, sources: [TRTEMFL, ASTDT, AESEQ], rule: Where the running count of eligible rows reaches 1.}
