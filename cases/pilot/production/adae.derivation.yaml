- {variable: ASTDT, sources: [AE.AESTDTC], rule: "The complete date, else the first of the month."}
- {variable: ADURN, sources: [ASTDT, ASTDTF, AENDT], rule: "Days, both ends included, unless the start was imputed."}
- variable: TRTEMFL
  sources: [ASTDT, TRTSDT]
  rule: Onset on or after the first dose.
  assumptions: [The sponsor's own flag in SUPPAE is not consulted.]
- {variable: CQ01NAM, sources: [AEDECOD, AEBODSYS], rule: "Four word stems, or the skin class less three terms."}
- {variable: AOCCFL, sources: [TRTEMFL, ASTDT, AESEQ], rule: "Sort, and keep each subject's first; the other flags alike."}
