- variable: CNSR
  sources: [ADAE.AOCC01FL, ADSL.SAFFL]
  rule: Every treated subject has a censoring row, which an event row displaces.
  assumptions: [An event counts even if it begins after ADSL.RFENDT.]
- {variable: AVAL, sources: [ADT, STARTDT], rule: The day of the first dose is day 1.}
