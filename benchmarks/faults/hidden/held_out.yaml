# Written after tuning ended, without sight of probe's code or its results.
- id: pilot-education-first-of-several
  study: pilot
  kind: repeated record
  root: ADSL.EDUCLVL
  edits:
  - file: adsl.py
    old: last_record(education, ["SCSEQ"])["SCSTRESN"]
    new: education.sort_values("SCSEQ").groupby("USUBJID")["SCSTRESN"].first()
- id: pilot-mmse-from-every-visit
  study: pilot
  kind: lost filter
  root: ADSL.MMSETOT
  edits:
  - file: adsl.py
    old: ' & (qs["VISITNUM"] == 1)]'
    new: ']'
- id: pilot-first-dose-by-sequence
  study: pilot
  kind: sort order
  root: ADSL.TRTSDT
  edits:
  - file: adsl.py
    old: earliest_date(ex, "EXSTDTC")
    new: ex.sort_values("EXSEQ").drop_duplicates("USUBJID").set_index("USUBJID")["start"]
- id: pilot-unlisted-reason-kept
  study: pilot
  kind: unseen value
  root: ADSL.DCSREAS
  edits:
  - file: adsl.py
    old: .map(REASONS).mask
    new: '.replace(REASONS | {"COMPLETED": None}).mask'
- id: pilot-partial-end-imputed
  study: pilot
  kind: partial date
  root: ADAE.AENDT
  edits:
  - file: adae.py
    old: to_date(adae["AEENDTC"])
    new: to_date(adae["AEENDTC"]).fillna(to_date(adae["AEENDTC"].str[:7] + "-01"))
- id: pilot-serious-term-flag-by-system
  study: pilot
  kind: wrong grouping
  root: ADAE.AOCC04FL
  edits:
  - file: adae.py
    old: flag_first(serious, ["USUBJID", "AEBODSYS", "AEDECOD"]
    new: flag_first(serious, ["USUBJID", "AEBODSYS"]
- id: pilot-query-by-primary-class
  study: pilot
  kind: wrong variable
  root: ADAE.CQ01NAM
  edits:
  - file: adae.py
    old: adae["AEBODSYS"] == "SKIN
    new: adae["AESOC"] == "SKIN
- id: pilot-origin-from-reference-start
  study: pilot
  kind: wrong variable
  root: ADTTE.STARTDT
  edits:
  - file: adtte.py
    old: adtte["STARTDT"] = adtte["TRTSDT"]
    new: adtte["STARTDT"] = to_date(adtte["RFSTDTC"])
  - file: adtte.py
    old: read_adam, save
    new: read_adam, save, to_date
- id: pilot-parameter-needs-a-unit
  study: pilot
  kind: missing value
  root: ADLBC.PARAM
  edits:
  - file: adlbc.py
    old: (" (" + adlbc["LBSTRESU"] + ")").fillna("")
    new: '" (" + adlbc["LBSTRESU"].fillna("") + ")"'
- id: pilot-threshold-skips-missing-limit
  study: pilot
  kind: missing value
  root: ADLBC.ALBTRVAL
  edits:
  - file: adlbc.py
    old: np.maximum(high
    new: np.fmax(high
- id: pilot-uncoded-events-left-out
  study: pilot
  kind: missing value
  root: TEAESOC.rows
  edits:
  - file: teaesoc.py
    old: '.fillna({"AEBODSYS": "UNCODED"})'
    new: .dropna(subset="AEBODSYS")
- id: synthetic-no-country-is-rest-of-world
  study: synthetic
  kind: missing value
  root: ADSL.REGION1
  edits:
  - file: adsl.py
    old: .where(adsl.COUNTRY.notna())
    new: ''
- id: synthetic-randomised-twice
  study: synthetic
  kind: repeated record
  root: ADSL.RANDDT
  edits:
  - file: adsl.py
    old: groupby(randomised.USUBJID).min()
    new: groupby(randomised.USUBJID).max()
- id: synthetic-actual-arm-by-exact-dose
  study: synthetic
  kind: unseen value
  root: ADSL.TRT01A
  edits:
  - file: adsl.py
    old: when(highest > 50, "SYN-417 100 mg", when(highest > 0, "SYN-417 50 mg", "Placebo"))
    new: 'highest.map({dose: arm for arm, dose in TREATMENTS.items()})'
- id: synthetic-uncoded-hepatic-term-left-out
  study: synthetic
  kind: missing value
  root: ADAE.CQ01NAM
  edits:
  - file: adae.py
    old: (adae.AEDECOD != "Cholelithiasis")
    new: adae.AEDECOD.notna() & (adae.AEDECOD != "Cholelithiasis")
- id: synthetic-same-day-doses-take-first
  study: synthetic
  kind: tie
  root: ADAE.DOSEON
  edits:
  - file: adae.py
    old: .sort_values(["START", "EXSEQ"])
    new: .sort_values(["START", "EXSEQ"], ascending=[True, False])
- id: synthetic-percent-of-zero-baseline
  study: synthetic
  kind: division by zero
  root: ADLB.PCHG
  edits:
  - file: adlb.py
    old: adlb.BASE.where(adlb.BASE != 0)
    new: adlb.BASE
- id: synthetic-indicator-needs-both-limits
  study: synthetic
  kind: missing value
  root: ADLB.ANRIND
  edits:
  - file: adlb.py
    old: adlb.ANRLO.notna() | adlb.ANRHI.notna()
    new: adlb.ANRLO.notna() & adlb.ANRHI.notna()
- id: synthetic-limit-read-as-whole-number
  study: synthetic
  kind: text parsing
  root: ADLB.AVAL
  edits:
  - file: adlb.py
    old: (\d*\.?\d+)$
    new: (\d+)$
- id: pilot-intent-to-treat-for-all
  study: pilot
  kind: hard-coded value
  root: ADSL.ITTFL
  edits:
  - file: adsl.py
    old: yes_no(adsl["ARMCD"].notna())
    new: '"Y"'
- id: synthetic-death-needs-disposition
  study: synthetic
  kind: wrong variable
  root: ADTTE.CNSR
  edits:
  - file: adtte.py
    old: dated(randomised, "ADSL", "DTHDT", 0)
    new: dated(randomised[randomised.DCSREAS == "DEATH"], "ADSL", "DTHDT", 0)
- id: synthetic-partial-consent-imputed
  study: synthetic
  kind: partial date
  root: ADSL.RFICDT
  edits:
  - file: adsl.py
    old: complete_date(adsl.RFICDTC)
    new: first_day(adsl.RFICDTC)
