- variable: AVAL
  sources: [LB.LBSTRESN]
  rule: The numeric standard result.
  assumptions: [A result below the limit of quantification stays missing.]
- {variable: AVISIT, sources: [VISITNUM], rule: Joined from the visit schedule.}
- {variable: BASE, sources: [ABLFL, AVAL], rule: The baseline row's value spread over the subject's parameter.}
- {variable: ALBTRVAL, sources: [AVAL, A1LO, A1HI], rule: The distance to the farther of the two thresholds.}
- {variable: ANL01FL, sources: [ALBTRVAL, AVISITN], rule: First on-treatment row by falling ALBTRVAL and rising visit.}
- {variable: AENTMTFL, sources: [AVISITN, VISITNUM, LBSEQ], rule: First on-treatment row by falling visit and sequence.}
