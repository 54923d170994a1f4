# Written after tuning ended, without sight of the diagnosis code or its results.
- is: Single
  id: pilot-pooling-by-site-total
  study: pilot
  kind: wrong grouping
  edits:
  - file: adsl.py
    old: transform("sum").min(axis=1)
    new: transform("sum").sum(axis=1)
  roots: [ADSL.SITEGR1]
  patterns: [recode, other_variable]
  about: [SITEGR1, SITEID, TRT01P, ARM]
- is: Single
  id: pilot-height-in-inches
  study: pilot
  kind: original units
  edits:
  - file: adsl.py
    old: round_half_up(vital_sign("HEIGHT", 1), 1)
    new: round_half_up(last_record(vs[vs["VSTESTCD"] == "HEIGHT"], ["VSSEQ"])["VSORRES"].astype(float), 1)
  roots: [ADSL.HEIGHTBL]
  patterns: [factor, other_variable]
  about: [HEIGHTBL, VSORRES, VSORRESU, VSSTRESN, VSSTRESU, VSTESTCD]
- is: Single
  id: pilot-week-16-is-visit-11
  study: pilot
  kind: wrong visit
  edits:
  - file: adsl.py
    old: visit_date(10)
    new: visit_date(11)
  roots: [ADSL.COMP16FL]
  patterns: [recode]
  about: [COMP16FL, RFENDT, RFENDTC, SV, SVSTDTC, VISITNUM, VISIT, VISNUMEN, TRTDURD]
- is: Single
  id: pilot-entry-criteria-not-split
  study: pilot
  kind: omitted rule
  edits:
  - file: adsl.py
    old: .map(REASONS).mask(ineligible, "I/E Not Met")
    new: .map(REASONS)
  roots: [ADSL.DCSREAS]
  patterns: [recode]
  about: [DCSREAS, DCDECOD, DSDECOD, DSTERM]
- is: Single
  id: pilot-no-down-titration
  study: pilot
  kind: omitted rule
  edits:
  - file: adsl.py
    old: np.minimum(visit_date(12).fillna(adsl["TRTEDT"]), adsl["TRTEDT"])
    new: adsl["TRTEDT"]
  roots: [ADSL.CUMDOSE]
  patterns: []
  about: [CUMDOSE, ARM, ARMCD, TRT01P, TRT01PN, TRT01A, TRT01AN, TRTEDT, TRTDURD, SV, SVSTDTC, VISITNUM, VISNUMEN, COMP24FL]
- is: Single
  id: pilot-onset-from-any-history
  study: pilot
  kind: lost filter
  edits:
  - file: adsl.py
    old: mh[mh["MHCAT"] == "PRIMARY DIAGNOSIS"]
    new: mh
  roots: [ADSL.DISONSDT]
  patterns: []
  about: [DISONSDT, MH, MHCAT, MHSTDTC]
- is: Single
  id: pilot-mmse-highest-item
  study: pilot
  kind: wrong statistic
  edits:
  - file: adsl.py
    old: '["QSSTRESN"].sum(min_count=1)'
    new: '["QSSTRESN"].max()'
  roots: [ADSL.MMSETOT]
  patterns: []
  about: [MMSETOT, QS, QSCAT, QSSTRESN]
- is: Single
  id: pilot-months-floored
  study: pilot
  kind: cut instead of rounded
  edits:
  - file: adsl.py
    old: round_half_up(duration(adsl["DISONSDT"], adsl["VISIT1DT"]) / 30.4375, 1)
    new: np.floor(duration(adsl["DISONSDT"], adsl["VISIT1DT"]) / 30.4375)
  roots: [ADSL.DURDIS]
  patterns: [rounding, truncation]
  about: [DURDIS, DISONSDT, VISIT1DT]
- is: Single
  id: pilot-withdrawal-wording
  study: pilot
  kind: wording
  edits:
  - file: adsl.py
    old: '"Withdrew Consent"'
    new: '"Withdrew consent"'
  roots: [ADSL.DCSREAS]
  patterns: [case_or_space, recode]
  about: [DCSREAS, DCDECOD, DSDECOD, DSTERM]
- is: Single
  id: pilot-last-dose-start-date
  study: pilot
  kind: wrong variable
  edits:
  - file: adsl.py
    old: to_date(last_dose["EXENDTC"])
    new: to_date(last_dose["EXSTDTC"])
  roots: [ADSL.TRTEDT]
  patterns: [other_variable]
  about: [TRTEDT, EX, EXSTDTC, EXENDTC, EXSTDY, EXENDY]
- is: Single
  id: pilot-onset-mid-month
  study: pilot
  kind: imputation
  edits:
  - file: adae.py
    old: .str[:7] + "-01"
    new: .str[:7] + "-15"
  roots: [ADAE.ASTDT]
  patterns: [offset]
  about: [ASTDT, ASTDTF, AESTDTC]
- is: Single
  id: pilot-query-exact-terms
  study: pilot
  kind: text matching
  edits:
  - file: adae.py
    old: .str.contains("APPLICATION|BLISTER|DERMATITIS|ERYTHEMA", na=False)
    new: .isin(["APPLICATION", "BLISTER", "DERMATITIS", "ERYTHEMA"])
  roots: [ADAE.CQ01NAM]
  patterns: [missing_one_side]
  about: [CQ01NAM, AEDECOD, AEBODSYS, AESOC, AETERM, AELLT]
- is: Single
  id: pilot-emergent-ends-at-last-dose
  study: pilot
  kind: extra rule
  edits:
  - file: adae.py
    old: yes_blank(adae["ASTDT"] >= adae["TRTSDT"])
    new: yes_blank(adae["ASTDT"].between(adae["TRTSDT"], adae["TRTEDT"]))
  roots: [ADAE.TRTEMFL]
  patterns: [missing_one_side]
  about: [TRTEMFL, ASTDT, ASTDY, AESTDTC, TRTSDT, TRTEDT, EPOCH]
- is: Single
  id: pilot-serious-read-as-severe
  study: pilot
  kind: wrong variable
  edits:
  - file: adae.py
    old: emergent["AESER"] == "Y"
    new: emergent["AESEV"] == "SEVERE"
  roots: [ADAE.AOCC02FL, ADAE.AOCC03FL, ADAE.AOCC04FL]
  patterns: [missing_one_side, swapped]
  about: [AOCC02FL, AOCC03FL, AOCC04FL, AESER, AESEV, TRTEMFL]
- is: Single
  id: pilot-repeated-events-deduplicated
  study: pilot
  kind: deduplication
  edits:
  - file: adae.py
    old: read_sdtm("AE").drop(columns="STUDYID")
    new: read_sdtm("AE").drop_duplicates(["USUBJID", "AEDECOD", "AESTDTC"]).drop(columns="STUDYID")
  roots: [ADAE.rows]
  patterns: []
  about: [AEDECOD, AETERM, AESTDTC, ASTDT, AESEQ]
- is: Single
  id: pilot-end-day-from-onset
  study: pilot
  kind: copy and paste
  edits:
  - file: adae.py
    old: study_day(adae["AENDT"], adae["TRTSDT"])
    new: study_day(adae["ASTDT"], adae["TRTSDT"])
  roots: [ADAE.AENDY]
  patterns: [other_variable, missing_one_side]
  about: [AENDY, AENDT, AEENDTC, ASTDT, ASTDY, ADURN, ADURU, AESTDTC]
- is: Single
  id: pilot-body-system-cut-to-40
  study: pilot
  kind: length
  edits:
  - file: adae.py
    old: save(adae, "ADAE")
    new: save(adae.assign(AESOC=adae["AESOC"].str[:40]), "ADAE")
  roots: [ADAE.AESOC]
  patterns: [truncation]
  about: [AESOC, AEBODSYS]
- is: Single
  id: pilot-event-from-any-first-event
  study: pilot
  kind: copy and paste
  edits:
  - file: adtte.py
    old: adae["AOCC01FL"] == "Y"
    new: adae["AOCCFL"] == "Y"
  roots: [ADTTE.ADT|ADTTE.CNSR]
  patterns: [recode]
  about: [ADT, CNSR, ADAE, AOCCFL, AOCC01FL, CQ01NAM, ASTDT, SRCSEQ, SRCDOM, SRCVAR, EVNTDESC]
- is: Single
  id: pilot-censored-subjects-lost
  study: pilot
  kind: join
  edits:
  - file: adtte.py
    old: on="USUBJID", how="left")
    new: on="USUBJID")
  roots: [ADTTE.rows]
  patterns: []
  about: [CNSR, EVNTDESC, SRCDOM, SRCVAR, SRCSEQ, ADAE, AOCC01FL]
- is: Single
  id: pilot-time-in-weeks
  study: pilot
  kind: unit
  edits:
  - file: adtte.py
    old: duration(adtte["STARTDT"], adtte["ADT"])
    new: np.ceil(duration(adtte["STARTDT"], adtte["ADT"]) / 7)
  - file: adtte.py
    old: from common import
    new: 'import numpy as np

      from common import'
  roots: [ADTTE.AVAL]
  patterns: [factor]
  about: [AVAL, ADT, STARTDT]
- is: Single
  id: pilot-retrieval-visit-kept
  study: pilot
  kind: lost filter
  edits:
  - file: adlbc.py
    old: .isin([6, 201])
    new: .isin([6])
  roots: [ADLBC.rows]
  patterns: []
  about: [VISITNUM, VISIT, AVISIT, AVISITN]
- is: Single
  id: pilot-week-26-on-treatment
  study: pilot
  kind: window
  edits:
  - file: adlbc.py
    old: .between(2, 24)
    new: .between(2, 26)
  roots: [ADLBC.AENTMTFL, ADLBC.ANL01FL]
  patterns: [missing_one_side, swapped]
  about: [AENTMTFL, ANL01FL, AVISIT, AVISITN, VISIT, VISITNUM, ALBTRVAL]
- is: Single
  id: pilot-parameter-with-original-unit
  study: pilot
  kind: original units
  edits:
  - file: adlbc.py
    old: adlbc["LBSTRESU"]
    new: adlbc["LBORRESU"]
  roots: [ADLBC.PARAM]
  patterns: [recode]
  about: [PARAM, PARAMCD, PARAMN, LBTEST, LBTESTCD, LBORRESU, LBSTRESU]
- is: Single
  id: pilot-ratio-upside-down
  study: pilot
  kind: formula
  edits:
  - file: adlbc.py
    old: adlbc["AVAL"] / adlbc["A1HI"].replace(0, np.nan)
    new: adlbc["A1HI"] / adlbc["AVAL"].replace(0, np.nan)
  roots: [ADLBC.R2A1HI]
  patterns: [missing_one_side]
  about: [R2A1HI, AVAL, A1HI, LBSTRESN, LBSTNRHI]
- is: Single
  id: pilot-baseline-not-by-test
  study: pilot
  kind: wrong grouping
  edits:
  - file: adlbc.py
    old: flag_first(screening, SERIES,
    new: flag_first(screening, ["USUBJID"],
  roots: [ADLBC.ABLFL]
  patterns: [missing_one_side]
  about: [ABLFL, PARAMCD, PARAM, PARAMN, LBTESTCD, LBSEQ, LBBLFL, VISITNUM, VISIT, AVISIT, AVISITN]
- is: Single
  id: pilot-table-without-zero-cells
  study: pilot
  kind: omitted rule
  edits:
  - file: teaesoc.py
    old: table.fillna(0)
    new: table.dropna()
  roots: [TEAESOC.rows]
  patterns: []
  about: [NSUBJ, NEVENTS, PCT]
- is: Single
  id: pilot-denominator-with-events
  study: pilot
  kind: denominator
  edits:
  - file: teaesoc.py
    old: table["TRTA"].map(population)
    new: table["TRTA"].map(events.groupby("TRTA")["USUBJID"].nunique())
  roots: [TEAESOC.BIGN]
  patterns: [recode, offset]
  about: [BIGN, TRTA]
- is: Single
  id: synthetic-poland-left-out
  study: synthetic
  kind: incomplete list
  edits:
  - file: adsl.py
    old: ', "POL": "Europe"'
    new: ''
  roots: [ADSL.REGION1]
  patterns: [recode]
  about: [REGION1, COUNTRY, SITEID]
- is: Single
  id: synthetic-age-by-calendar-year
  study: synthetic
  kind: formula
  edits:
  - file: adsl.py
    old: born.year - before_birthday
    new: born.year
  roots: [ADSL.AAGE]
  patterns: [offset]
  about: [AAGE, BRTHDT, BRTHDTC, RANDDT, RFICDT]
- is: Single
  id: synthetic-scheduled-visits-only
  study: synthetic
  kind: extra rule
  edits:
  - file: adsl.py
    old: latest(sv, "SVSTDTC")
    new: latest(sv[sv.VISITNUM % 1 == 0], "SVSTDTC")
  roots: [ADSL.LSTVISDT]
  patterns: []
  about: [LSTVISDT, SV, SVSTDTC, VISIT, VISITNUM]
- is: Single
  id: synthetic-actual-from-last-kit
  study: synthetic
  kind: wrong record
  edits:
  - file: adsl.py
    old: dosing.DOSE.max()
    new: dosing.DOSE.last()
  roots: [ADSL.TRT01A]
  patterns: [recode, other_variable]
  about: [TRT01A, EX, EXDOSE, EXTRT, ARM, ACTARM, ARMCD, ACTARMCD, TRT01P, TRT01PN]
- is: Single
  id: synthetic-average-of-records
  study: synthetic
  kind: wrong statistic
  edits:
  - file: adsl.py
    old: rounded(adsl.CUMDOSE / adsl.TRTDURD, 1)
    new: rounded(dosing.DOSE.mean(), 1)
  roots: [ADSL.AVGDD]
  patterns: [other_variable]
  about: [AVGDD, EX, EXDOSE, EXTRT, CUMDOSE, TRTDURD, ACTARM, ARM, ARMCD, TRT01P, TRT01PN, TRT01A, TRT01AN]
- is: Single
  id: synthetic-completer-either
  study: synthetic
  kind: logic
  edits:
  - file: adsl.py
    old: (adsl.EOTSTT == "COMPLETED") & (adsl.EOSSTT
    new: (adsl.EOTSTT == "COMPLETED") | (adsl.EOSSTT
  roots: [ADSL.COMPLFL]
  patterns: [recode]
  about: [COMPLFL, EOTSTT, EOSSTT, DCTREAS, DCSREAS]
- is: Single
  id: synthetic-pressure-first-reading
  study: synthetic
  kind: wrong record
  edits:
  - file: adsl.py
    old: baseline_readings("SYSBP").mean()
    new: baseline_readings("SYSBP").first()
  roots: [ADSL.SYSBPBL]
  patterns: []
  about: [SYSBPBL, VS, VSSTRESN, VSSEQ, VSTESTCD]
- is: Single
  id: synthetic-safety-window-four-weeks
  study: synthetic
  kind: constant
  edits:
  - file: adsl.py
    old: 30 * DAY
    new: 28 * DAY
  roots: [ADSL.SFUEDT]
  patterns: [offset]
  about: [SFUEDT, TRTEDT, TRTSDT, SAFFL]
- is: Single
  id: synthetic-reason-for-completers
  study: synthetic
  kind: lost filter
  edits:
  - file: adsl.py
    old: end_of_study.DSDECOD.where(adsl.EOSSTT == "DISCONTINUED")
    new: end_of_study.DSDECOD
  roots: [ADSL.DCSREAS]
  patterns: [missing_one_side, other_variable]
  about: [DCSREAS, EOSSTT, DSDECOD, COMPLFL]
- is: Single
  id: synthetic-unlikely-is-related
  study: synthetic
  kind: recode
  edits:
  - file: adae.py
    old: '"UNLIKELY RELATED": "NOT RELATED"'
    new: '"UNLIKELY RELATED": "RELATED"'
  roots: [ADAE.RELGR1]
  patterns: [recode]
  about: [RELGR1, AEREL]
- is: Single
  id: synthetic-severity-from-zero
  study: synthetic
  kind: recode
  edits:
  - file: adae.py
    old: '{"MILD": 1, "MODERATE": 2, "SEVERE": 3}'
    new: '{"MILD": 0, "MODERATE": 1, "SEVERE": 2}'
  roots: [ADAE.ASEVN]
  patterns: [offset, recode]
  about: [ASEVN, ASEV, AESEV]
- is: Single
  id: synthetic-dose-skips-interruptions
  study: synthetic
  kind: extra rule
  edits:
  - file: adae.py
    old: 'ex = read("EX")

      '
    new: 'ex = read("EX").query("EXDOSE > 0 or EXTRT == ''PLACEBO''").copy()

      '
  roots: [ADAE.DOSEON]
  patterns: [recode, other_variable]
  about: [DOSEON, EX, EXDOSE, EXTRT, EXSTDTC, ASTDT, TRTA, TRTAN]
- is: Single
  id: synthetic-hepatic-terms-in-capitals
  study: synthetic
  kind: text matching
  edits:
  - file: adae.py
    old: adae.AEDECOD.isin(HEPATIC_TERMS)
    new: adae.AEDECOD.str.upper().isin(HEPATIC_TERMS)
  roots: [ADAE.CQ01NAM]
  patterns: [missing_one_side]
  about: [CQ01NAM, AEDECOD, AEBODSYS, AETERM]
- is: Single
  id: synthetic-term-flag-on-last
  study: synthetic
  kind: sort order
  edits:
  - file: adae.py
    old: '"AEDECOD"], ONSET, "first")'
    new: '"AEDECOD"], ONSET, "last")'
  roots: [ADAE.AOCCPFL]
  patterns: [missing_one_side, swapped]
  about: [AOCCPFL, ASTDT, ASTDY, AESEQ, AEDECOD, AEBODSYS, TRTEMFL]
- is: Single
  id: synthetic-ongoing-ends-at-study-end
  study: synthetic
  kind: imputation
  edits:
  - file: adae.py
    old: .mask(died_in_period, adae.DTHDT)
    new: .mask(died_in_period, adae.DTHDT).fillna(adae.EOSDT)
  roots: [ADAE.AENDT]
  patterns: [missing_one_side, other_variable]
  about: [AENDT, AEENDTC, AEOUT, EOSDT, EOSSTT]
- is: Single
  id: synthetic-below-limit-is-zero
  study: synthetic
  kind: imputation
  edits:
  - file: adlb.py
    old: fillna(limit / 2)
    new: fillna(limit * 0)
  roots: [ADLB.AVAL]
  patterns: [recode, offset]
  about: [AVAL, LBSTRESC, LBSTRESN, PARAMCD, PARAM, PARAMN, LBTESTCD]
- is: Single
  id: synthetic-percent-of-current
  study: synthetic
  kind: denominator
  edits:
  - file: adlb.py
    old: adlb.CHG / adlb.BASE.where(adlb.BASE != 0)
    new: adlb.CHG / adlb.AVAL.where(adlb.AVAL != 0)
  roots: [ADLB.PCHG]
  patterns: [missing_one_side]
  about: [PCHG, CHG, BASE, AVAL]
- is: Single
  id: synthetic-shift-backwards
  study: synthetic
  kind: swapped arguments
  edits:
  - file: adlb.py
    old: adlb.BNRIND.astype("string").str.cat(adlb.ANRIND.astype("string")
    new: adlb.ANRIND.astype("string").str.cat(adlb.BNRIND.astype("string")
  roots: [ADLB.SHIFT1]
  patterns: [recode]
  about: [SHIFT1, ANRIND, BNRIND]
- is: Single
  id: synthetic-targets-without-day-one
  study: synthetic
  kind: off by one
  edits:
  - file: adlb.py
    old: '{"Week 4": 29, "Week 8": 57, "Week 12": 85, "Week 24": 169}'
    new: '{"Week 4": 28, "Week 8": 56, "Week 12": 84, "Week 24": 168}'
  roots: [ADLB.AWTARGET]
  patterns: [offset, recode]
  about: [AWTARGET, AVISIT, AVISITN]
- is: Single
  id: synthetic-bilirubin-three-times
  study: synthetic
  kind: copy and paste
  edits:
  - file: adlb.py
    old: '"BILI > 2 x ULN", 2)'
    new: '"BILI > 2 x ULN", 3)'
  roots: [ADLB.CRIT1FL]
  patterns: [recode]
  about: [CRIT1FL, PARAMCD, PARAM, PARAMN, CRIT1, AVAL, ANRHI, R2ANRHI, LBSTRESN, LBTESTCD, ANRIND]
- is: Single
  id: synthetic-carried-for-every-test
  study: synthetic
  kind: lost filter
  edits:
  - file: adlb.py
    old: adlb[(adlb.PARAMCD == "URATE") & (nearest == "Y")]
    new: adlb[nearest == "Y"]
  - file: adlb.py
    old: .drop_duplicates("USUBJID", keep="last")
    new: .drop_duplicates(SERIES, keep="last")
  roots: [ADLB.rows]
  patterns: []
  about: [DTYPE, PARAMCD, PARAM, PARAMN, PARCAT1, AVISIT, AVISITN]
- is: Single
  id: synthetic-limit-counts-as-high
  study: synthetic
  kind: boundary
  edits:
  - file: adlb.py
    old: adlb.AVAL > adlb.ANRHI
    new: adlb.AVAL >= adlb.ANRHI
  roots: [ADLB.ANRIND]
  patterns: [recode]
  about: [ANRIND, AVAL, ANRHI, R2ANRHI, LBSTRESN, LBSTNRHI]
- is: Single
  id: synthetic-minutes-dropped
  study: synthetic
  kind: date handling
  edits:
  - file: adlb.py
    old: adlb["ADY"] = relative_day
    new: 'adlb["ADTM"] = adlb.ADTM.dt.floor("h")

      adlb["ADY"] = relative_day'
  roots: [ADLB.ADTM]
  patterns: [rounding, truncation]
  about: [ADTM, LBDTC]
- is: Single
  id: synthetic-survival-censored-at-visit
  study: synthetic
  kind: wrong variable
  edits:
  - file: adtte.py
    old: dated(randomised, "ADSL", "LSTALVDT", 1)
    new: dated(randomised.assign(LSTALVDT=randomised.LSTVISDT), "ADSL", "LSTALVDT", 1)
  roots: [ADTTE.ADT]
  patterns: [other_variable]
  about: [ADT, PARAMCD, PARAM, PARAMN, CNSR, CNSDTDSC, SRCVAR, EVNTDESC, LSTALVDT, LSTVISDT]
- is: Single
  id: synthetic-survival-of-treated-only
  study: synthetic
  kind: population
  edits:
  - file: adtte.py
    old: parameter("OS", randomised,
    new: parameter("OS", treated,
  roots: [ADTTE.rows]
  patterns: []
  about: [SAFFL, RANDFL, PARAMCD, PARAM, PARAMN, TRTA, TRTSDT, TRT01A]
- is: Single
  id: synthetic-parameter-code-misspelt
  study: synthetic
  kind: wording
  edits:
  - file: adtte.py
    old: ("TTRESP", "Time
    new: ("TTRSP", "Time
  - file: adtte.py
    old: parameter("TTRESP"
    new: parameter("TTRSP"
  roots: [ADTTE.PARAMCD|ADTTE.rows]
  patterns: [recode]
  about: [PARAMCD, PARAM, PARAMN]
- is: Single
  id: synthetic-imputation-flags-exchanged
  study: synthetic
  kind: recode
  edits:
  - file: common.py
    old: '{7: "D", 4: "M"}'
    new: '{7: "M", 4: "D"}'
  - file: common.py
    old: '{"D": day, "M": month_and_day}'
    new: '{"M": day, "D": month_and_day}'
  - file: common.py
    old: imputation_flag(dtc) == "D"
    new: imputation_flag(dtc) == "M"
  roots: [ADSL.BRTHDTF, ADSL.DTHDTF, ADAE.ASTDTF, ADAE.AENDTF]
  patterns: [recode]
  about: [BRTHDTF, DTHDTF, ASTDTF, AENDTF, BRTHDTC, DTHDTC, AESTDTC, AEENDTC]
- is: Single
  id: pilot-day-one-added-before-dosing
  study: pilot
  kind: off by one
  edits:
  - file: common.py
    old: days.where(days < 0, days + 1)
    new: days + 1
  roots: [ADAE.ASTDY, ADAE.AENDY, ADLBC.ADY]
  patterns: [offset]
  about: [ASTDY, AENDY, ADY, ASTDT, AENDT, ADT, TRTSDT, TRTEMFL, AVISIT, AVISITN, VISIT, VISITNUM, LBDY, AESTDY, AEENDY, EPOCH]
- {is: Pair, of: [pilot-height-in-inches, pilot-withdrawal-wording]}
- {is: Pair, of: [pilot-last-dose-start-date, pilot-emergent-ends-at-last-dose]}
- {is: Pair, of: [pilot-onset-mid-month, pilot-query-exact-terms]}
- {is: Pair, of: [pilot-entry-criteria-not-split, pilot-withdrawal-wording]}
- {is: Pair, of: [pilot-retrieval-visit-kept, pilot-ratio-upside-down]}
- {is: Pair, of: [pilot-emergent-ends-at-last-dose, pilot-denominator-with-events]}
- {is: Pair, of: [synthetic-safety-window-four-weeks, synthetic-hepatic-terms-in-capitals]}
- {is: Pair, of: [synthetic-below-limit-is-zero, synthetic-percent-of-current]}
- {is: Pair, of: [synthetic-limit-counts-as-high, synthetic-shift-backwards]}
- {is: Pair, of: [synthetic-actual-from-last-kit, synthetic-survival-of-treated-only]}
- {is: Pair, of: [synthetic-age-by-calendar-year, synthetic-poland-left-out]}
- {is: Pair, of: [synthetic-carried-for-every-test, synthetic-targets-without-day-one]}
- {is: Pair, of: [synthetic-scheduled-visits-only, synthetic-ongoing-ends-at-study-end]}
