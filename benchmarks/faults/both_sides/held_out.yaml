# Misreadings written after tuning ended, without sight of the checks or their results.
- id: pilot-baseline-weight-at-screening
  study: pilot
  kind: wrong visit
  edits:
  - file: adsl.py
    old: vital_sign("WEIGHT", 3)
    new: vital_sign("WEIGHT", 1)
- id: pilot-three-subjects-is-small
  study: pilot
  kind: boundary
  edits:
  - file: adsl.py
    old: smallest_arm < 3
    new: smallest_arm <= 3
- id: pilot-efficacy-counts-baseline
  study: pilot
  kind: boundary
  edits:
  - file: adsl.py
    old: qs["VISITNUM"] > 3
    new: qs["VISITNUM"] >= 3
- id: pilot-high-dose-not-titrated
  study: pilot
  kind: omitted rule
  edits:
  - file: adsl.py
    old: titrated.where(adsl["TRT01PN"] == 81, adsl["TRT01PN"] * adsl["TRTDURD"])
    new: adsl["TRT01PN"] * adsl["TRTDURD"]
- id: pilot-race-coded-in-sequence
  study: pilot
  kind: recode
  edits:
  - file: adsl.py
    old: 'NATIVE": 6'
    new: 'NATIVE": 3'
- id: pilot-discontinued-flag-yes-no
  study: pilot
  kind: flag convention
  edits:
  - file: adsl.py
    old: yes_blank(adsl["EOSSTT"]
    new: yes_no(adsl["EOSSTT"]
- id: pilot-disease-duration-to-first-dose
  study: pilot
  kind: wrong variable
  edits:
  - file: adsl.py
    old: duration(adsl["DISONSDT"], adsl["VISIT1DT"])
    new: duration(adsl["DISONSDT"], adsl["TRTSDT"])
- id: pilot-year-only-onset-imputed
  study: pilot
  kind: imputation
  edits:
  - file: adae.py
    old: reported_start.fillna(first_of_month)
    new: reported_start.fillna(first_of_month).fillna(to_date(adae["AESTDTC"].str[:4] + "-01-01"))
- id: pilot-undated-events-are-emergent
  study: pilot
  kind: missing value
  edits:
  - file: adae.py
    old: yes_blank(adae["ASTDT"] >= adae["TRTSDT"])
    new: yes_blank(~(adae["ASTDT"] < adae["TRTSDT"]))
- id: pilot-query-needs-both-kinds
  study: pilot
  kind: logic
  edits:
  - file: adae.py
    old: skin_term | (skin_system
    new: skin_term & (skin_system
- id: pilot-first-occurrence-by-sequence
  study: pilot
  kind: sort order
  edits:
  - file: adae.py
    old: onset = ["ASTDT", "AESEQ"]
    new: onset = ["AESEQ"]
- id: pilot-censoring-at-end-of-dosing
  study: pilot
  kind: wrong variable
  edits:
  - file: adtte.py
    old: fillna(adtte["RFENDT"])
    new: fillna(adtte["TRTEDT"])
- id: pilot-time-to-event-in-efficacy-set
  study: pilot
  kind: population
  edits:
  - file: adtte.py
    old: adsl["SAFFL"] == "Y"
    new: adsl["EFFFL"] == "Y"
- id: pilot-indicator-against-plain-limits
  study: pilot
  kind: omitted rule
  edits:
  - file: adlbc.py
    old: '[adlbc["AVAL"] < low, adlbc["AVAL"] > high,'
    new: '[adlbc["AVAL"] < adlbc["A1LO"], adlbc["AVAL"] > adlbc["A1HI"],'
- id: pilot-unscheduled-labs-dropped
  study: pilot
  kind: population
  edits:
  - file: adlbc.py
    old: ~lb["VISITNUM"].isin([6, 201])
    new: lb["VISITNUM"].isin([1, *WEEKS])
- id: pilot-end-of-treatment-keeps-week-code
  study: pilot
  kind: omitted rule
  edits:
  - file: adlbc.py
    old: AVISIT="End of Treatment", AVISITN=99
    new: AVISIT="End of Treatment"
- id: pilot-percent-of-all-arms
  study: pilot
  kind: denominator
  edits:
  - file: teaesoc.py
    old: table["NSUBJ"] / table["BIGN"]
    new: table["NSUBJ"] / population.sum()
- id: pilot-table-counts-every-event
  study: pilot
  kind: population
  edits:
  - file: teaesoc.py
    old: ' & (adae["TRTEMFL"] == "Y")'
    new: ''
- id: synthetic-unreported-race-is-non-white
  study: synthetic
  kind: missing value
  edits:
  - file: adsl.py
    old: ' & (adsl.RACE != "NOT REPORTED")'
    new: ''
- id: synthetic-age-groups-from-collected-age
  study: synthetic
  kind: wrong variable
  edits:
  - file: adsl.py
    old: when(adsl.AAGE < 65, "<65", when(adsl.AAGE < 75,
    new: when(adsl.AGE < 65, "<65", when(adsl.AGE < 75,
- id: synthetic-duration-less-interruptions
  study: synthetic
  kind: formula
  edits:
  - file: adsl.py
    old: (adsl.TRTEDT - adsl.TRTSDT).dt.days + 1
    new: ((dosing.obj.END - dosing.obj.START).dt.days + 1).groupby(dosing.obj.USUBJID).sum()
- id: synthetic-safety-set-is-randomised
  study: synthetic
  kind: population
  edits:
  - file: adsl.py
    old: when(adsl.TRTSDT.notna(), "Y", "N")
    new: adsl.RANDFL
- id: synthetic-last-alive-ignores-events
  study: synthetic
  kind: omitted rule
  edits:
  - file: adsl.py
    old: 'latest(ae, "AESTDTC"), latest(ae, "AEENDTC"), '
    new: ''
- id: synthetic-partial-end-on-first-day
  study: synthetic
  kind: imputation
  edits:
  - file: adae.py
    old: = last_day(adae.AEENDTC).mask
    new: = first_day(adae.AEENDTC).mask
- id: synthetic-missing-causality-left-blank
  study: synthetic
  kind: missing value
  edits:
  - file: adae.py
    old: .mask(adae.AEREL.isna() & emergent, "RELATED")
    new: ''
- id: synthetic-emergent-only-while-dosed
  study: synthetic
  kind: window
  edits:
  - file: adae.py
    old: adae.ASTDT <= adae.SFUEDT
    new: adae.ASTDT <= adae.TRTEDT
- id: synthetic-baseline-before-dosing-day
  study: synthetic
  kind: boundary
  edits:
  - file: adlb.py
    old: (adlb.ADT <= adlb.TRTSDT)
    new: (adlb.ADT < adlb.TRTSDT)
- id: synthetic-percent-change-as-fraction
  study: synthetic
  kind: unit
  edits:
  - file: adlb.py
    old: 100 * adlb.CHG
    new: adlb.CHG
- id: synthetic-equally-near-takes-earlier
  study: synthetic
  kind: tie
  edits:
  - file: adlb.py
    old: '["AWTDIFF", *COLLECTION], "last", descending=["AWTDIFF"])'
    new: '["AWTDIFF", *COLLECTION], "first")'
- id: synthetic-carried-row-keeps-flags
  study: synthetic
  kind: omitted rule
  edits:
  - file: adlb.py
    old: DTYPE="LOCF", ANL02FL=None, LVOTFL=None
    new: DTYPE="LOCF"
- id: synthetic-survival-starts-at-dosing
  study: synthetic
  kind: wrong variable
  edits:
  - file: adtte.py
    old: randomised, "RANDDT", survival
    new: randomised, "TRTSDT", survival
- id: synthetic-response-after-treatment-counts
  study: synthetic
  kind: window
  edits:
  - file: adtte.py
    old: (urate.ONTRTFL == "Y") & (urate.CRIT1FL
    new: (urate.ADY > 1) & (urate.CRIT1FL
