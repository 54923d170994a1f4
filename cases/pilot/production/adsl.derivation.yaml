- variable: TRT01A
  sources: [DM.ACTARM]
  rule: Copied from the actual arm.
  assumptions:
    - The spec names both arm variables. "Treated" is read as the dose that was reached, so a subject who left
      during the titration to the high dose counts under the low dose.
- {variable: SITEGR1, sources: [SITEID, TRT01P], rule: "900 where the site's smallest planned arm is under 3."}
- {variable: AGEGR1, sources: [AGE], rule: Cut at 65 and at 80.}
- {variable: TRTSDT, sources: [EX.EXSTDTC], rule: The earliest complete start date.}
- {variable: TRTEDT, sources: [EX.EXSTDTC, EX.EXSEQ, EX.EXENDTC, RFENDT], rule: "The end of the last record, else RFENDT."}
- variable: CUMDOSE
  sources: [TRT01PN, TRTSDT, TRTEDT, SV.SVSTDTC]
  rule: Target dose times days; on the high dose, 81 mg between visits 4 and 12 and 54 mg on the other days.
- {variable: AVGDD, sources: [CUMDOSE, TRTDURD], rule: "Their ratio, to one decimal."}
- variable: EFFFL
  sources: [SAFFL, QS.QSCAT, QS.VISITNUM, QS.QSSTRESN]
  rule: Safety subjects assessed on the primary scales after visit 3.
- {variable: DCDECOD, sources: [DS.DSCAT, DS.DSSEQ, DS.DSDECOD], rule: From the last disposition event.}
- variable: BMIBL
  sources: [HEIGHTBL, WEIGHTBL]
  rule: From the rounded height and weight.
  assumptions: [The standard units of VS are cm and kg; VS.VSSTRESU is not checked.]
- variable: MMSETOT
  sources: [QS.QSCAT, QS.VISITNUM, QS.QSSTRESN]
  rule: The sum of the items at screening.
  assumptions: [Each item is recorded once; a repeated item would be added twice.]
