# The faults that probe was tuned on. The fields are described in ../probing.py.
- id: pilot-missing-age-is-oldest
  study: pilot
  kind: missing value
  root: ADSL.AGEGR1
  edits:
  - file: adsl.py
    old: '["<65", "65-80", ">80"], None)'
    new: '["<65", "65-80", ">80"], ">80")'
- id: pilot-asian-code
  study: pilot
  kind: recode
  root: ADSL.RACEN
  edits:
  - file: adsl.py
    old: '"ASIAN": 7'
    new: '"ASIAN": 3'
- id: pilot-bmi-30
  study: pilot
  kind: boundary
  root: ADSL.BMIBLGR1
  edits:
  - file: adsl.py
    old: '[-np.inf, 25, 30, np.inf]'
    new: '[-np.inf, 25, 30.05, np.inf]'
- id: pilot-everyone-is-safe
  study: pilot
  kind: no exposure
  root: ADSL.SAFFL
  edits:
  - file: adsl.py
    old: (adsl["ITTFL"] == "Y") & adsl["TRTSDT"].notna()
    new: adsl["ITTFL"] == "Y"
- id: pilot-no-ongoing
  study: pilot
  kind: absent record
  root: ADSL.EOSSTT
  edits:
  - file: adsl.py
    old: adsl.loc[adsl["DCDECOD"].isna(), "EOSSTT"] = "ONGOING"
    new: ''
- id: pilot-empty-sum-is-zero
  study: pilot
  kind: missing value
  root: ADSL.MMSETOT
  edits:
  - file: adsl.py
    old: .sum(min_count=1)
    new: .sum()
- id: pilot-education-first
  study: pilot
  kind: tie
  root: ADSL.EDUCLVL
  edits:
  - file: adsl.py
    old: last_record(education, ["SCSEQ"])["SCSTRESN"]
    new: education.groupby("USUBJID")["SCSTRESN"].first()
- id: pilot-onset-imputed
  study: pilot
  kind: partial date
  root: ADSL.DISONSDT
  edits:
  - file: adsl.py
    old: adsl["DISONSDT"] = earliest_date(mh[mh["MHCAT"] == "PRIMARY DIAGNOSIS"], "MHSTDTC")
    new: adsl["DISONSDT"] = earliest_date(mh[mh["MHCAT"] == "PRIMARY DIAGNOSIS"].assign(MHSTDTC=mh["MHSTDTC"] + "-01"),
      "MHSTDTC")
- id: pilot-first-row-is-first-dose
  study: pilot
  kind: row order
  root: ADSL.TRTSDT
  edits:
  - file: adsl.py
    old: earliest_date(ex, "EXSTDTC")
    new: ex.groupby("USUBJID")["start"].first()
- id: pilot-age-unit-constant
  study: pilot
  kind: hard-coded
  root: ADSL.AGEU
  edits:
  - file: adsl.py
    old: adsl["RACEN"] =
    new: 'adsl["AGEU"] = "YEARS"

      adsl["RACEN"] ='
- id: pilot-height-patched
  study: pilot
  kind: hard-coded
  root: ADSL.HEIGHTBL
  edits:
  - file: adsl.py
    old: adsl["WEIGHTBL"] = round
    new: 'adsl.loc["01-701-1015", "HEIGHTBL"] = 147.3

      adsl["WEIGHTBL"] = round'
- id: pilot-week16-partial
  study: pilot
  kind: partial date
  root: ADSL.COMP16FL
  edits:
  - file: adsl.py
    old: adsl["RFENDT"] >= visit_date(10)
    new: ~(adsl["RFENDT"] < visit_date(10)) & visit_date(10).notna()
- id: pilot-strict-end-date
  study: pilot
  kind: partial date
  root: ADSL.crash
  edits:
  - file: adsl.py
    old: to_date(adsl["RFENDTC"])
    new: pd.to_datetime(adsl["RFENDTC"], format="%Y-%m-%d")
- id: pilot-end-date-imputed
  study: pilot
  kind: partial date
  root: ADAE.AENDT
  edits:
  - file: adae.py
    old: to_date(adae["AEENDTC"])
    new: to_date(adae["AEENDTC"] + "-01")
- id: pilot-serious-tie
  study: pilot
  kind: tie
  root: ADAE.AOCC02FL
  edits:
  - file: adae.py
    old: flag_first(serious, ["USUBJID"], onset)
    new: flag_first(serious, ["USUBJID"], onset, ascending=[True, False])
- id: pilot-query-missing-system
  study: pilot
  kind: missing value
  root: ADAE.CQ01NAM
  edits:
  - file: adae.py
    old: adae["AEBODSYS"] == "SKIN AND SUBCUTANEOUS TISSUE DISORDERS"
    new: adae["AEBODSYS"].fillna("SKIN").str.startswith("SKIN")
- id: synthetic-missing-race
  study: synthetic
  kind: missing value
  root: ADSL.RACEGR1
  edits:
  - file: adsl.py
    old: adsl.RACE.notna() & (adsl.RACE != "NOT REPORTED")
    new: adsl.RACE != "NOT REPORTED"
- id: synthetic-no-age-fallback
  study: synthetic
  kind: missing value
  root: ADSL.AAGE
  edits:
  - file: adsl.py
    old: (reference.year - born.year - before_birthday).fillna(adsl.AGE)
    new: reference.year - born.year - before_birthday
- id: synthetic-dose-over-50
  study: synthetic
  kind: boundary
  root: ADSL.TRT01A
  edits:
  - file: adsl.py
    old: highest > 50
    new: highest >= 100
- id: synthetic-latest-randomisation
  study: synthetic
  kind: tie
  root: ADSL.RANDDT
  edits:
  - file: adsl.py
    old: groupby(randomised.USUBJID).min()
    new: groupby(randomised.USUBJID).max()
- id: synthetic-last-row-is-last-visit
  study: synthetic
  kind: row order
  root: ADSL.LSTVISDT
  edits:
  - file: adsl.py
    old: latest(sv, "SVSTDTC")
    new: complete_date(sv.SVSTDTC).groupby(sv.USUBJID).last()
- id: synthetic-consent-imputed
  study: synthetic
  kind: partial date
  root: ADSL.RFICDT
  edits:
  - file: adsl.py
    old: complete_date(adsl.RFICDTC)
    new: first_day(adsl.RFICDTC)
- id: synthetic-placebo-missing-dose
  study: synthetic
  kind: missing value
  root: ADSL.TRT01A
  edits:
  - file: adsl.py
    old: ex.EXDOSE.fillna(0)
    new: ex.EXDOSE.fillna(50)
- id: synthetic-height-mean
  study: synthetic
  kind: tie
  root: ADSL.HEIGHTBL
  edits:
  - file: adsl.py
    old: baseline_readings("HEIGHT").last()
    new: baseline_readings("HEIGHT").mean()
- id: synthetic-dosed-not-randomised
  study: synthetic
  kind: absent record
  root: ADSL.FASFL
  edits:
  - file: adsl.py
    old: (adsl.RANDFL == "Y") & (adsl.SAFFL == "Y") & (last
    new: (adsl.SAFFL == "Y") & (last
- id: synthetic-completer
  study: synthetic
  kind: absent record
  root: ADSL.COMPLFL
  edits:
  - file: adsl.py
    old: (adsl.EOTSTT == "COMPLETED") & (adsl.EOSSTT
    new: (adsl.EOTSTT != "DISCONTINUED") & (adsl.EOSSTT
- id: synthetic-death-month-only
  study: synthetic
  kind: partial date
  root: ADSL.DTHDTF
  edits:
  - file: adsl.py
    old: imputation_flag(adsl.DTHDTC)
    new: imputation_flag(adsl.DTHDTC).replace("M", "D")
- id: synthetic-undated-ended
  study: synthetic
  kind: missing value
  root: ADAE.PREFL
  edits:
  - file: adae.py
    old: ' | (undated & ended_before_dosing), "Y")'
    new: ', "Y")'
- id: synthetic-dose-tie
  study: synthetic
  kind: tie
  root: ADAE.DOSEON
  edits:
  - file: adae.py
    old: sort_values(["START", "EXSEQ"])
    new: sort_values(["START", "EXSEQ"], ascending=[True, False])
- id: synthetic-zero-limit
  study: synthetic
  kind: zero
  root: ADLB.R2ANRHI
  edits:
  - file: adlb.py
    old: adlb.AVAL / adlb.ANRHI.where(adlb.ANRHI != 0)
    new: (adlb.AVAL / adlb.ANRHI).mask(adlb.ANRHI == 0, 0)
- id: synthetic-zero-baseline
  study: synthetic
  kind: zero
  root: ADLB.PCHG
  edits:
  - file: adlb.py
    old: 100 * adlb.CHG / adlb.BASE.where(adlb.BASE != 0)
    new: 100 * adlb.CHG / adlb.BASE.replace(0, 1)
- id: synthetic-one-limit-missing
  study: synthetic
  kind: missing value
  root: ADLB.ANRIND
  edits:
  - file: adlb.py
    old: adlb.ANRLO.notna() | adlb.ANRHI.notna()
    new: adlb.ANRHI.notna()
- id: synthetic-window-196
  study: synthetic
  kind: boundary
  root: ADLB.AVISIT
  edits:
  - file: adlb.py
    old: '"Week 24": 196'
    new: '"Week 24": 195'
- id: synthetic-window-126
  study: synthetic
  kind: boundary
  root: ADLB.AVISIT
  edits:
  - file: adlb.py
    old: '"Week 12": 126'
    new: '"Week 12": 125'
