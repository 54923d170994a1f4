# Misreadings of the specs, to plant in both sides alike. The checks were tuned on these.
- id: pilot-screen-failures-kept
  study: pilot
  kind: population
  edits:
  - file: adsl.py
    old: dm[dm["ARMCD"] != "Scrnfail"].set_index
    new: dm.set_index
- id: pilot-age-80-in-top-group
  study: pilot
  kind: boundary
  edits:
  - file: adsl.py
    old: adsl["AGE"] <= 80, adsl["AGE"] > 80
    new: adsl["AGE"] < 80, adsl["AGE"] >= 80
- id: pilot-missing-bmi-is-low
  study: pilot
  kind: missing value
  edits:
  - file: adsl.py
    old: pd.cut(adsl["BMIBL"],
    new: pd.cut(adsl["BMIBL"].fillna(0),
- id: pilot-duration-excludes-last-day
  study: pilot
  kind: off by one
  edits:
  - file: adsl.py
    old: duration(adsl["TRTSDT"], adsl["TRTEDT"])
    new: (adsl["TRTEDT"] - adsl["TRTSDT"]).dt.days
- id: pilot-thirty-day-month
  study: pilot
  kind: constant
  edits:
  - file: adsl.py
    old: / 30.4375
    new: / 30
- id: pilot-open-exposure-left-missing
  study: pilot
  kind: missing value
  edits:
  - file: adsl.py
    old: .fillna(adsl["RFENDT"])
    new: ''
- id: pilot-efficacy-on-either-scale
  study: pilot
  kind: logic
  edits:
  - file: adsl.py
    old: has_adas & has_cibic
    new: has_adas | has_cibic
- id: pilot-site-pooled-on-its-total
  study: pilot
  kind: logic
  edits:
  - file: adsl.py
    old: .transform("sum").min(axis=1)
    new: .transform("sum").sum(axis=1)
- id: pilot-weight-at-screening
  study: pilot
  kind: wrong record
  edits:
  - file: adsl.py
    old: vital_sign("WEIGHT", 3)
    new: vital_sign("WEIGHT", 1)
- id: pilot-titration-ignored
  study: pilot
  kind: omitted clause
  edits:
  - file: adsl.py
    old: titrated.where(adsl["TRT01PN"] == 81, adsl["TRT01PN"] * adsl["TRTDURD"])
    new: adsl["TRT01PN"] * adsl["TRTDURD"]
- id: pilot-study-day-adds-one-before-dosing
  study: pilot
  kind: off by one
  edits:
  - file: common.py
    old: days.where(days < 0, days + 1)
    new: days + 1
- id: pilot-first-day-not-emergent
  study: pilot
  kind: boundary
  edits:
  - file: adae.py
    old: adae["ASTDT"] >= adae["TRTSDT"]
    new: adae["ASTDT"] > adae["TRTSDT"]
- id: pilot-start-imputed-mid-month
  study: pilot
  kind: imputation
  edits:
  - file: adae.py
    old: .str[:7] + "-01"
    new: .str[:7] + "-15"
- id: pilot-duration-from-imputed-start
  study: pilot
  kind: omitted clause
  edits:
  - file: adae.py
    old: .where(adae["ASTDTF"].isna())
    new: ''
- id: pilot-first-event-by-sequence
  study: pilot
  kind: order
  edits:
  - file: adae.py
    old: onset = ["ASTDT", "AESEQ"]
    new: onset = ["AESEQ"]
- id: pilot-query-without-exclusions
  study: pilot
  kind: omitted clause
  edits:
  - file: adae.py
    old: (skin_system & ~excluded)
    new: skin_system
- id: pilot-censored-at-last-dose
  study: pilot
  kind: wrong variable
  edits:
  - file: adtte.py
    old: .fillna(adtte["RFENDT"])
    new: .fillna(adtte["TRTEDT"])
- id: pilot-censor-coded-as-status
  study: pilot
  kind: reversed
  edits:
  - file: adtte.py
    old: adtte["ASTDT"].isna().astype(int)
    new: adtte["ASTDT"].notna().astype(int)
  - file: adtte.py
    old: '{0: "Dermatologic event", 1: "End of study"}'
    new: '{1: "Dermatologic event", 0: "End of study"}'
  - file: adtte.py
    old: '{0: "ADAE", 1: "ADSL"}'
    new: '{1: "ADAE", 0: "ADSL"}'
  - file: adtte.py
    old: '{0: "ASTDT", 1: "RFENDT"}'
    new: '{1: "ASTDT", 0: "RFENDT"}'
- id: pilot-original-units
  study: pilot
  kind: wrong variable
  edits:
  - file: adlbc.py
    old: adlbc["AVAL"] = adlbc["LBSTRESN"]
    new: adlbc["AVAL"] = pd.to_numeric(adlbc["LBORRES"], errors="coerce")
- id: pilot-change-of-zero-at-baseline
  study: pilot
  kind: omitted clause
  edits:
  - file: adlbc.py
    old: .mask(adlbc["ABLFL"] == "Y")
    new: ''
- id: pilot-follow-up-is-end-of-treatment
  study: pilot
  kind: boundary
  edits:
  - file: adlbc.py
    old: .between(2, 24)
    new: .between(2, 26)
- id: pilot-table-counts-events
  study: pilot
  kind: wrong unit
  edits:
  - file: teaesoc.py
    old: cells["USUBJID"].nunique()
    new: cells["USUBJID"].count()
- id: synthetic-only-randomised-subjects
  study: synthetic
  kind: population
  edits:
  - file: adsl.py
    old: write(adsl.reset_index(), "ADSL")
    new: write(adsl[adsl.RANDFL == "Y"].reset_index(), "ADSL")
- id: synthetic-age-by-365.25
  study: synthetic
  kind: formula
  edits:
  - file: adsl.py
    old: (reference.year - born.year - before_birthday)
    new: ((adsl.RANDDT.fillna(adsl.RFICDT) - adsl.BRTHDT).dt.days // 365.25)
- id: synthetic-group-from-collected-age
  study: synthetic
  kind: wrong variable
  edits:
  - file: adsl.py
    old: when(adsl.AAGE < 65, "<65", when(adsl.AAGE < 75,
    new: when(adsl.AGE < 65, "<65", when(adsl.AGE < 75,
- id: synthetic-birth-imputed-to-first
  study: synthetic
  kind: imputation
  edits:
  - file: adsl.py
    old: imputed(adsl.BRTHDTC, "-15", "-07-01")
    new: first_day(adsl.BRTHDTC)
- id: synthetic-actual-arm-from-dm
  study: synthetic
  kind: wrong variable
  edits:
  - file: adsl.py
    old: when(highest > 50, "SYN-417 100 mg", when(highest > 0, "SYN-417 50 mg", "Placebo"))
    new: adsl.ACTARM
- id: synthetic-placebo-is-no-dose
  study: synthetic
  kind: omitted clause
  edits:
  - file: adsl.py
    old: ((ex.EXDOSE > 0) | (ex.EXTRT == "PLACEBO"))
    new: (ex.EXDOSE > 0)
- id: synthetic-safety-is-randomised
  study: synthetic
  kind: population
  edits:
  - file: adsl.py
    old: when(adsl.TRTSDT.notna(), "Y", "N")
    new: when(adsl.RANDDT.notna(), "Y", "N")
- id: synthetic-per-protocol-over-84
  study: synthetic
  kind: boundary
  edits:
  - file: adsl.py
    old: adsl.TRTDURD >= 84
    new: adsl.TRTDURD > 84
- id: synthetic-halves-to-even
  study: synthetic
  kind: rounding
  edits:
  - file: common.py
    old: np.sign(values) * np.floor(values.abs() * 10**digits + 0.5 + 1e-9) / 10**digits
    new: values.round(digits)
- id: synthetic-last-visit-scheduled-only
  study: synthetic
  kind: wrong record
  edits:
  - file: adsl.py
    old: latest(sv, "SVSTDTC")
    new: latest(sv[sv.VISITNUM % 1 == 0], "SVSTDTC")
- id: synthetic-end-imputed-to-first
  study: synthetic
  kind: imputation
  edits:
  - file: adae.py
    old: last_day(adae.AEENDTC).mask(
    new: first_day(adae.AEENDTC).mask(
- id: synthetic-partial-start-ignores-first-dose
  study: synthetic
  kind: omitted clause
  edits:
  - file: adae.py
    old: .mask(dosed_in_period & ~ended_before_dosing, adae.TRTSDT)
    new: ''
- id: synthetic-emergent-without-end
  study: synthetic
  kind: omitted clause
  edits:
  - file: adae.py
    old: ' & (adae.ASTDT <= adae.SFUEDT)'
    new: ''
- id: synthetic-undated-not-emergent
  study: synthetic
  kind: missing value
  edits:
  - file: adae.py
    old: ' | (undated & (adae.SAFFL == "Y") & ~ended_before_dosing)'
    new: ''
- id: synthetic-events-under-planned-arm
  study: synthetic
  kind: wrong variable
  edits:
  - file: adae.py
    old: 'adae.TRT01A

      '
    new: 'adae.TRT01P

      '
  - file: adae.py
    old: adae.TRT01AN
    new: adae.TRT01PN
- id: synthetic-first-of-all-events
  study: synthetic
  kind: omitted clause
  edits:
  - file: adae.py
    old: flag_one(adae, emergent, ["USUBJID"], ONSET
    new: flag_one(adae, adae.AESEQ.notna(), ["USUBJID"], ONSET
- id: synthetic-baseline-before-day-1
  study: synthetic
  kind: boundary
  edits:
  - file: adlb.py
    old: (adlb.ADT <= adlb.TRTSDT)
    new: (adlb.ADT < adlb.TRTSDT)
- id: synthetic-percent-of-value
  study: synthetic
  kind: formula
  edits:
  - file: adlb.py
    old: adlb.BASE.where(adlb.BASE != 0)
    new: adlb.AVAL
- id: synthetic-limit-is-abnormal
  study: synthetic
  kind: boundary
  edits:
  - file: adlb.py
    old: adlb.AVAL < adlb.ANRLO, "LOW", when(adlb.AVAL > adlb.ANRHI
    new: adlb.AVAL <= adlb.ANRLO, "LOW", when(adlb.AVAL >= adlb.ANRHI
- id: synthetic-criterion-at-least
  study: synthetic
  kind: boundary
  edits:
  - file: adlb.py
    old: threshold < adlb.AVAL
    new: threshold <= adlb.AVAL
- id: synthetic-below-limit-left-missing
  study: synthetic
  kind: omitted clause
  edits:
  - file: adlb.py
    old: .fillna(limit / 2)
    new: ''
- id: synthetic-window-open-at-its-end
  study: synthetic
  kind: boundary
  edits:
  - file: adlb.py
    old: labels=list(LAST_DAYS))
    new: labels=list(LAST_DAYS), right=False)
- id: synthetic-tie-goes-to-earlier
  study: synthetic
  kind: order
  edits:
  - file: adlb.py
    old: '"last", descending=["AWTDIFF"])'
    new: '"first")'
- id: synthetic-survival-from-first-dose
  study: synthetic
  kind: wrong variable
  edits:
  - file: adtte.py
    old: parameter("OS", randomised, "RANDDT", survival)
    new: parameter("OS", randomised, "TRTSDT", survival)
- id: synthetic-time-excludes-first-day
  study: synthetic
  kind: off by one
  edits:
  - file: adtte.py
    old: (adtte.ADT - adtte.STARTDT).dt.days + 1
    new: (adtte.ADT - adtte.STARTDT).dt.days
- id: synthetic-censored-past-safety-window
  study: synthetic
  kind: omitted clause
  edits:
  - file: adtte.py
    old: '        dated(window_closed, "ADSL", "SFUEDT", 1),

      '
    new: ''
