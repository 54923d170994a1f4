- variable: AVISIT
  sources: [VISITNUM]
  rule: The nominal visit, with no windowing. The last on-treatment row is appended as End of Treatment.
- {variable: ABLFL, sources: [VISITNUM, LB.LBBLFL, LBSEQ], rule: The last flagged screening record.}
- {variable: BASE, sources: [ABLFL, AVAL], rule: Joined from the baseline row by subject and parameter.}
- variable: CHG
  sources: [AVAL, BASE, ABLFL]
  rule: AVAL - BASE, except at baseline.
  assumptions: [An unscheduled sample taken before the first dose gets a change too.]
- {variable: ANL01FL, sources: [ALBTRVAL, AVISITN, VISITNUM, LBSEQ], rule: "The earliest largest ALBTRVAL, weeks 2 to 24."}
- {variable: AENTMTFL, sources: [AVISITN, VISITNUM, LBSEQ], rule: The last record of weeks 2 to 24.}
