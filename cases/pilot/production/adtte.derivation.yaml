- variable: ADT
  sources: [ADAE.AOCC01FL, ADAE.ASTDT, ADSL.RFENDT]
  rule: The onset of the flagged event, else the end of the study.
- {variable: CNSR, sources: [ADAE.AOCC01FL], rule: 1 where the left join finds no event.}
- {variable: AVAL, sources: [STARTDT, ADT], rule: "Days, both ends included."}
