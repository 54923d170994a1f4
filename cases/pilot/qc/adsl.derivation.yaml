- variable: TRT01A
  sources: [DM.ARM]
  rule: The randomised arm.
  assumptions:
    - A regimen includes its titration. A high-dose subject who stopped while still on 54 mg was treated as
      randomised, so DM.ACTARM is not used.
- {variable: SITEGR1, sources: [SITEID, TRT01P], rule: Pooled if any arm of the codelist has fewer than 3 at the site.}
- {variable: AGEGR1, sources: [AGE], rule: Both 65 and 80 belong to the middle group.}
- {variable: TRTEDT, sources: [EX.EXENDTC, RFENDT], rule: "End of the latest dosing record; RFENDT when it is open."}
- variable: CUMDOSE
  sources: [TRT01PN, TRTDURD, SV.SVSTDTC]
  rule: For the high dose, 54 mg a day plus a top-up of 27 mg from the day after week 2 to week 24.
- {variable: AVGDD, sources: [CUMDOSE, TRTDURD], rule: Dose per day; a half rounds away from zero.}
- variable: EFFFL
  sources: [SAFFL, QS.QSCAT, QS.VISITNUM, QS.QSSTRESN]
  rule: Needs a post-baseline ADAS-Cog and a post-baseline CIBIC+.
  assumptions: [One answered ADAS-Cog item is enough; the total score is not required.]
- {variable: DCSREAS, sources: [DCDECOD, DS.DSTERM], rule: "A look-up, with unmet entry criteria set apart."}
- variable: BMIBL
  sources: [HEIGHTBL, WEIGHTBL]
  rule: 10,000 times weight over height squared.
  assumptions: ["Height is in cm and weight in kg, as the labels say."]
- {variable: DURDIS, sources: [VISIT1DT, DISONSDT], rule: Inclusive days over 30.4375.}
