# SYN-301 is made up: a randomised, double-blind, 24-week trial of SYN-417 against placebo in hyperuricaemia.
study: SYN-301
datasets:
  ADSL:
    label: Subject-Level Analysis Dataset
    structure: One record per subject
    keys: [USUBJID]
    method: >-
      One record for every subject in DM, screen failures included.
      An SDTM date is complete when it gives the year, month and day; any time after it is ignored. It is partial
      when it gives only the year, or the year and month. A date in any other form counts as missing, and so does a
      partial date unless the variable's method imputes it. A result that is calculated from a missing value is missing,
      and a comparison with a missing value is not met, unless the method says otherwise.
      Numbers are rounded only where the method says so, with halves away from zero.
      A dosing record is an EX record that has a complete EX.EXSTDTC and has either EX.EXDOSE greater than 0 or
      EX.EXTRT = "PLACEBO". Other EX records, such as interruptions of the active drug, are not dosing records.
      The end-of-treatment record is the subject's DS record with DS.DSCAT = "DISPOSITION EVENT" and
      DS.DSSCAT = "STUDY TREATMENT". The end-of-study record is the one with DS.DSCAT = "DISPOSITION EVENT" and
      DS.DSSCAT = "STUDY PARTICIPATION". Should there be several of either, use the one with the highest DS.DSSEQ.
    variables:
      - {name: STUDYID, label: Study Identifier, type: text, length: 7, source: DM.STUDYID}
      - {name: USUBJID, label: Unique Subject Identifier, type: text, length: 16, source: DM.USUBJID}
      - {name: SUBJID, label: Subject Identifier for the Study, type: text, length: 4, source: DM.SUBJID}
      - {name: SITEID, label: Study Site Identifier, type: text, length: 3, source: DM.SITEID}
      - {name: COUNTRY, label: Country, type: text, length: 3, source: DM.COUNTRY}
      - name: REGION1
        label: Geographic Region 1
        type: text
        length: 13
        origin: Derived
        codelist: REGION1
        method: >-
          "North America" if DM.COUNTRY is "USA" or "CAN"; "Europe" if it is "DEU", "ESP" or "POL"; "Rest of World" for
          any other country. Missing if DM.COUNTRY is missing.
      - {name: AGE, label: Age, type: integer, source: DM.AGE}
      - {name: AGEU, label: Age Units, type: text, length: 5, source: DM.AGEU}
      - {name: SEX, label: Sex, type: text, length: 1, codelist: SEX, source: DM.SEX}
      - {name: RACE, label: Race, type: text, length: 25, source: DM.RACE}
      - name: RACEGR1
        label: Pooled Race Group 1
        type: text
        length: 9
        origin: Derived
        codelist: RACEGR1
        method: >-
          "White" if DM.RACE is "WHITE". Missing if DM.RACE is missing or "NOT REPORTED". Otherwise "Non-white".
      - name: RFICDT
        label: Date of Informed Consent
        type: date
        origin: Derived
        method: The date of DM.RFICDTC, if complete.
      - name: RANDDT
        label: Date of Randomization
        type: date
        origin: Derived
        method: >-
          The earliest complete DS.DSSTDTC among the subject's records with DS.DSDECOD = "RANDOMIZED". Missing if there
          is none.
      - name: BRTHDT
        label: Date of Birth
        type: date
        origin: Derived
        method: >-
          The date of DM.BRTHDTC. If only the day is missing, impute the 15th of the month. If the month and day are
          missing, impute 1 July. Missing if DM.BRTHDTC is missing.
      - name: BRTHDTF
        label: Date of Birth Imputation Flag
        type: text
        length: 1
        origin: Derived
        codelist: DATEFL
        method: >-
          "D" if only the day of ADSL.BRTHDT was imputed, "M" if the month and day were. Otherwise missing.
      - name: AAGE
        label: Analysis Age
        type: integer
        origin: Derived
        method: >-
          Age in completed years, counted by birthdays, from ADSL.BRTHDT to ADSL.RANDDT, or to ADSL.RFICDT if
          ADSL.RANDDT is missing. A subject is a year older on the birthday itself. In a year with no 29 February, a
          birthday on that date falls on 1 March. If the age cannot be calculated, use DM.AGE.
      - name: AGEGR1
        label: Pooled Age Group 1
        type: text
        length: 5
        origin: Derived
        codelist: AGEGR1
        method: >-
          Group ADSL.AAGE: "<65" if under 65, "65-74" if from 65 to 74 inclusive, ">=75" if 75 or over. Missing if
          ADSL.AAGE is missing.
      - name: AGEGR1N
        label: Pooled Age Group 1 (N)
        type: integer
        origin: Derived
        codelist: AGEGR1N
        method: The code of ADSL.AGEGR1, 1 for "<65", 2 for "65-74" and 3 for ">=75". Missing if it is missing.
      - {name: ARM, label: Description of Planned Arm, type: text, length: 14, source: DM.ARM}
      - {name: ACTARM, label: Description of Actual Arm, type: text, length: 14, source: DM.ACTARM}
      - name: TRT01P
        label: Planned Treatment for Period 01
        type: text
        length: 14
        origin: Derived
        codelist: TRT
        method: DM.ARM for subjects with ADSL.RANDFL = "Y". Otherwise missing.
      - name: TRT01PN
        label: Planned Treatment for Period 01 (N)
        type: integer
        origin: Derived
        codelist: TRTN
        method: >-
          The code of ADSL.TRT01P: 0 for "Placebo", 50 for "SYN-417 50 mg" and 100 for "SYN-417 100 mg". Missing if it
          is missing.
      - name: TRT01A
        label: Actual Treatment for Period 01
        type: text
        length: 14
        origin: Derived
        codelist: TRT
        method: >-
          Subjects are analysed for safety under the highest dose that they took at any time, even if from a single
          wrong kit. Take the highest EX.EXDOSE over the subject's dosing records, a missing dose counting as 0:
          "Placebo" if it is 0, "SYN-417 50 mg" if it is above 0 and at most 50, and "SYN-417 100 mg" if it is above 50.
          Missing if the subject has no dosing record.
      - name: TRT01AN
        label: Actual Treatment for Period 01 (N)
        type: integer
        origin: Derived
        codelist: TRTN
        method: >-
          The code of ADSL.TRT01A: 0 for "Placebo", 50 for "SYN-417 50 mg" and 100 for "SYN-417 100 mg". Missing if it
          is missing.
      - name: LSTVISDT
        label: Date of Last Visit
        type: date
        origin: Derived
        method: The latest complete SV.SVSTDTC, unscheduled visits included. Missing if there is none.
      - name: EOTDT
        label: End of Treatment Date
        type: date
        origin: Derived
        method: The date of DS.DSSTDTC on the end-of-treatment record, if complete. Otherwise missing.
      - name: TRTSDT
        label: Date of First Exposure to Treatment
        type: date
        origin: Derived
        method: The earliest date of EX.EXSTDTC over the subject's dosing records. Missing if there is none.
      - name: TRTEDT
        label: Date of Last Exposure to Treatment
        type: date
        origin: Derived
        method: >-
          The latest end date over the subject's dosing records; missing if there is no dosing record. A dosing record's
          end date is the date of EX.EXENDTC. If that is missing or partial, it is ADSL.EOTDT, or ADSL.LSTVISDT when
          ADSL.EOTDT is missing. If the end date is then still missing, or is before the date of the record's own
          EX.EXSTDTC, it is that start date.
      - name: TRTDURD
        label: Total Treatment Duration (Days)
        type: integer
        origin: Derived
        method: ADSL.TRTEDT - ADSL.TRTSDT + 1. Interruptions are not subtracted.
      - name: CUMDOSE
        label: Cumulative Dose (mg)
        type: float
        origin: Derived
        method: >-
          The sum, over the subject's dosing records, of EX.EXDOSE times the record's number of days, which is its end
          date (as defined for ADSL.TRTEDT) minus the date of EX.EXSTDTC plus 1. Records are added as they stand, even
          if they overlap. A missing dose counts as 0. It is 0 for a subject who took only placebo, and missing if there
          is no dosing record.
      - name: AVGDD
        label: Average Daily Dose (mg)
        type: float
        origin: Derived
        method: ADSL.CUMDOSE / ADSL.TRTDURD, rounded to 1 decimal place.
      - name: SFUEDT
        label: End Date of Safety Follow-up Window
        type: date
        origin: Derived
        method: ADSL.TRTEDT plus 30 days, even if that is after the subject left the study.
      - name: RANDFL
        label: Randomized Population Flag
        type: text
        length: 1
        origin: Derived
        codelist: NY
        method: >-
          "Y" if ADSL.RANDDT is not missing. Otherwise "N".
      - name: SAFFL
        label: Safety Population Flag
        type: text
        length: 1
        origin: Derived
        codelist: NY
        method: >-
          "Y" if ADSL.TRTSDT is not missing. Otherwise "N".
      - name: FASFL
        label: Full Analysis Set Population Flag
        type: text
        length: 1
        origin: Derived
        codelist: NY
        method: >-
          "Y" if ADSL.RANDFL and ADSL.SAFFL are both "Y" and the subject has a record with LB.LBTESTCD = "URATE", a
          non-missing LB.LBSTRESN and a complete LB.LBDTC whose date is after ADSL.TRTSDT. Otherwise "N".
      - name: PPROTFL
        label: Per-Protocol Population Flag
        type: text
        length: 1
        origin: Derived
        codelist: NY
        method: >-
          "Y" if ADSL.FASFL is "Y", ADSL.TRT01A equals ADSL.TRT01P and ADSL.TRTDURD is at least 84. Otherwise "N".
      - name: COMPLFL
        label: Completers Population Flag
        type: text
        length: 1
        origin: Derived
        codelist: NY
        method: >-
          "Y" if ADSL.EOTSTT and ADSL.EOSSTT are both "COMPLETED". Otherwise "N".
      - name: EOTSTT
        label: End of Treatment Status
        type: text
        length: 12
        origin: Derived
        codelist: STATUS
        method: >-
          Missing if ADSL.SAFFL is "N". Otherwise "ONGOING" if there is no end-of-treatment record, "COMPLETED" if its
          DS.DSDECOD is "COMPLETED", and "DISCONTINUED" in any other case.
      - name: DCTREAS
        label: Reason for Discontinuation of Treatment
        type: text
        length: 21
        origin: Derived
        method: DS.DSDECOD of the end-of-treatment record if ADSL.EOTSTT is "DISCONTINUED". Otherwise missing.
      - name: EOSSTT
        label: End of Study Status
        type: text
        length: 12
        origin: Derived
        codelist: STATUS
        method: >-
          "ONGOING" if there is no end-of-study record, "COMPLETED" if its DS.DSDECOD is "COMPLETED", and "DISCONTINUED"
          in any other case, screen failures included.
      - name: DCSREAS
        label: Reason for Discontinuation from Study
        type: text
        length: 21
        origin: Derived
        method: DS.DSDECOD of the end-of-study record if ADSL.EOSSTT is "DISCONTINUED". Otherwise missing.
      - name: EOSDT
        label: End of Study Date
        type: date
        origin: Derived
        method: >-
          The date of DS.DSSTDTC on the end-of-study record. If that date is missing or partial, use ADSL.DTHDT when the
          record's DS.DSDECOD is "DEATH", and otherwise leave it missing. Missing if there is no such record.
      - name: LSTALVDT
        label: Date Last Known Alive
        type: date
        origin: Derived
        method: >-
          The latest of ADSL.RFICDT, ADSL.RANDDT, ADSL.LSTVISDT, ADSL.TRTEDT and every complete AE.AESTDTC, AE.AEENDTC,
          LB.LBDTC and VS.VSDTC of the subject, whether or not the record has a result. Missing and partial dates are
          left out.
      - {name: DTHFL, label: Subject Death Flag, type: text, length: 1, codelist: "Y", source: DM.DTHFL}
      - name: DTHDT
        label: Date of Death
        type: date
        origin: Derived
        method: >-
          The date of DM.DTHDTC. If it is partial, impute the first day of the month or year that it gives, or
          ADSL.LSTALVDT if that is later. Missing if DM.DTHDTC is missing.
      - name: DTHDTF
        label: Date of Death Imputation Flag
        type: text
        length: 1
        origin: Derived
        codelist: DATEFL
        method: >-
          "D" if DM.DTHDTC gives only the year and month, "M" if it gives only the year. Otherwise missing.
      - name: HEIGHTBL
        label: Baseline Height (cm)
        type: float
        origin: Derived
        method: >-
          The last non-missing VS.VSSTRESN with VS.VSTESTCD = "HEIGHT" and a complete VS.VSDTC whose date is on or
          before ADSL.TRTSDT. If ADSL.TRTSDT is missing, every complete date qualifies. Of several on the last date,
          take the one with the highest VS.VSSEQ. Missing if there is none.
      - name: WEIGHTBL
        label: Baseline Weight (kg)
        type: float
        origin: Derived
        method: >-
          The last non-missing VS.VSSTRESN with VS.VSTESTCD = "WEIGHT" and a complete VS.VSDTC whose date is on or
          before ADSL.TRTSDT. If ADSL.TRTSDT is missing, every complete date qualifies. Of several on the last date,
          take the one with the highest VS.VSSEQ. Missing if there is none.
      - name: BMIBL
        label: Baseline BMI (kg/m2)
        type: float
        origin: Derived
        method: ADSL.WEIGHTBL / (ADSL.HEIGHTBL / 100) ** 2, rounded to 1 decimal place.
      - name: BMIGR1
        label: Pooled Baseline BMI Group 1
        type: text
        length: 6
        origin: Derived
        codelist: BMIGR1
        method: >-
          Group ADSL.BMIBL, as rounded: "<25" if under 25, "25-<30" if at least 25 and under 30, ">=30" if 30 or over.
          Missing if ADSL.BMIBL is missing.
      - name: SYSBPBL
        label: Baseline Systolic Blood Pressure (mmHg)
        type: float
        origin: Derived
        method: >-
          Among the non-missing VS.VSSTRESN with VS.VSTESTCD = "SYSBP" and a complete VS.VSDTC whose date is on or
          before ADSL.TRTSDT, the mean of all readings on the last date, rounded to a whole number. If ADSL.TRTSDT is
          missing, every complete date qualifies. Missing if there is none.

  ADAE:
    label: Adverse Events Analysis Dataset
    structure: One record per subject per adverse event
    keys: [USUBJID, AESEQ]
    method: >-
      One record for every record in AE, whether or not the subject was treated.
      An SDTM date is complete when it gives the year, month and day; any time after it is ignored. It is partial
      when it gives only the year, or the year and month, and its period is then that year or that month. A date in any
      other form counts as missing. A result that is calculated from a missing value is missing, and a comparison with a
      missing value is not met, unless the method says otherwise.
      Onset order is by ADAE.ASTDT, with missing dates first, and then by AE.AESEQ.
    variables:
      - {name: STUDYID, label: Study Identifier, type: text, length: 7, source: AE.STUDYID}
      - {name: USUBJID, label: Unique Subject Identifier, type: text, length: 16, source: AE.USUBJID}
      - {name: SITEID, label: Study Site Identifier, type: text, length: 3, source: ADSL.SITEID}
      - {name: AGEGR1, label: Pooled Age Group 1, type: text, length: 5, codelist: AGEGR1, source: ADSL.AGEGR1}
      - {name: SEX, label: Sex, type: text, length: 1, codelist: SEX, source: ADSL.SEX}
      - {name: SAFFL, label: Safety Population Flag, type: text, length: 1, codelist: NY, source: ADSL.SAFFL}
      - {name: TRTA, label: Actual Treatment, type: text, length: 14, codelist: TRT, source: ADSL.TRT01A}
      - {name: TRTAN, label: Actual Treatment (N), type: integer, codelist: TRTN, source: ADSL.TRT01AN}
      - {name: TRTSDT, label: Date of First Exposure to Treatment, type: date, source: ADSL.TRTSDT}
      - {name: TRTEDT, label: Date of Last Exposure to Treatment, type: date, source: ADSL.TRTEDT}
      - {name: AESEQ, label: Sequence Number, type: integer, source: AE.AESEQ}
      - {name: AETERM, label: Reported Term for the Adverse Event, type: text, length: 40, source: AE.AETERM}
      - {name: AEDECOD, label: Dictionary-Derived Term, type: text, length: 40, source: AE.AEDECOD}
      - {name: AEBODSYS, label: Body System or Organ Class, type: text, length: 50, source: AE.AEBODSYS}
      - {name: AESEV, label: Severity/Intensity, type: text, length: 8, codelist: SEVERITY, source: AE.AESEV}
      - {name: AESER, label: Serious Event, type: text, length: 1, codelist: NY, source: AE.AESER}
      - {name: AEREL, label: Causality, type: text, length: 16, source: AE.AEREL}
      - {name: AEOUT, label: Outcome of Adverse Event, type: text, length: 26, source: AE.AEOUT}
      - {name: AESTDTC, label: Start Date/Time of Adverse Event, type: text, length: 10, source: AE.AESTDTC}
      - {name: AEENDTC, label: End Date/Time of Adverse Event, type: text, length: 10, source: AE.AEENDTC}
      - name: ASTDT
        label: Analysis Start Date
        type: date
        origin: Derived
        method: >-
          The date of AE.AESTDTC. If it is partial, impute the first day of its period. However, if ADSL.TRTSDT falls
          within that period, and ADAE.AENDT is missing or is on or after ADSL.TRTSDT, impute ADSL.TRTSDT instead.
          Missing if AE.AESTDTC is missing.
      - name: ASTDTF
        label: Analysis Start Date Imputation Flag
        type: text
        length: 1
        origin: Derived
        codelist: DATEFL
        method: >-
          "D" if AE.AESTDTC gives only the year and month, "M" if it gives only the year. Otherwise missing.
      - name: AENDT
        label: Analysis End Date
        type: date
        origin: Derived
        method: >-
          The date of AE.AEENDTC. If it is partial, impute the last day of its period, or ADSL.DTHDT if that falls
          within the period. Missing if AE.AEENDTC is missing.
      - name: AENDTF
        label: Analysis End Date Imputation Flag
        type: text
        length: 1
        origin: Derived
        codelist: DATEFL
        method: >-
          "D" if AE.AEENDTC gives only the year and month, "M" if it gives only the year. Otherwise missing.
      - name: ASTDY
        label: Analysis Start Relative Day
        type: integer
        origin: Derived
        method: >-
          ADAE.ASTDT - ADSL.TRTSDT + 1 if ADAE.ASTDT is on or after ADSL.TRTSDT, and ADAE.ASTDT - ADSL.TRTSDT if it is
          before. Imputed dates are used.
      - name: AENDY
        label: Analysis End Relative Day
        type: integer
        origin: Derived
        method: >-
          ADAE.AENDT - ADSL.TRTSDT + 1 if ADAE.AENDT is on or after ADSL.TRTSDT, and ADAE.AENDT - ADSL.TRTSDT if it is
          before. Imputed dates are used.
      - name: ADURN
        label: Analysis Duration (N)
        type: integer
        origin: Derived
        method: ADAE.AENDT - ADAE.ASTDT + 1. Missing if either date is missing or was imputed.
      - name: ADURU
        label: Analysis Duration Units
        type: text
        length: 4
        origin: Derived
        method: >-
          "DAYS" if ADAE.ADURN is not missing. Otherwise missing.
      - name: TRTEMFL
        label: Treatment Emergent Analysis Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" if ADAE.ASTDT is on or after ADSL.TRTSDT and on or before ADSL.SFUEDT. If ADAE.ASTDT is missing, "Y" for a
          subject with ADSL.SAFFL = "Y" unless ADAE.AENDT is before ADSL.TRTSDT. Otherwise missing.
      - name: PREFL
        label: Pre-treatment Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" if ADSL.SAFFL is "N", if ADAE.ASTDT is before ADSL.TRTSDT, or if ADAE.ASTDT is missing and ADAE.AENDT is
          before ADSL.TRTSDT. Otherwise missing.
      - name: APHASE
        label: Phase
        type: text
        length: 13
        origin: Derived
        codelist: APHASE
        method: >-
          "PRE-TREATMENT" if ADAE.PREFL is "Y". Otherwise "FOLLOW-UP" if ADAE.ASTDT is after ADSL.TRTEDT. Otherwise
          "TREATMENT", which includes the remaining events with no start date.
      - name: DOSEON
        label: Treatment Dose at Record Start
        type: float
        origin: Derived
        method: >-
          For an event whose ADAE.ASTDT is from ADSL.TRTSDT to ADSL.TRTEDT inclusive, EX.EXDOSE of the subject's EX
          record with the latest complete EX.EXSTDTC on or before ADAE.ASTDT. Every EX record counts, interruptions
          with a dose of 0 included, whatever its end date. Of several that start on that date, take the one with the
          highest EX.EXSEQ. Otherwise missing.
      - name: ASEV
        label: Analysis Severity/Intensity
        type: text
        length: 8
        origin: Derived
        codelist: SEVERITY
        method: >-
          AE.AESEV. If it is missing, impute "SEVERE" when ADAE.TRTEMFL is "Y", and otherwise leave it missing.
      - name: ASEVN
        label: Analysis Severity/Intensity (N)
        type: integer
        origin: Derived
        codelist: SEVERITYN
        method: The code of ADAE.ASEV, 1 for "MILD", 2 for "MODERATE" and 3 for "SEVERE". Missing if it is missing.
      - name: RELGR1
        label: Pooled Causality Group 1
        type: text
        length: 11
        origin: Derived
        codelist: RELGR1
        method: >-
          "RELATED" if AE.AEREL is "POSSIBLY RELATED" or "RELATED"; "NOT RELATED" if it is "NOT RELATED" or
          "UNLIKELY RELATED". If AE.AEREL is missing, "RELATED" when ADAE.TRTEMFL is "Y". Otherwise missing.
      - name: CQ01NAM
        label: Customized Query 01 Name
        type: text
        length: 14
        origin: Derived
        method: >-
          "HEPATIC EVENTS" if AE.AEBODSYS is "Hepatobiliary disorders" and AE.AEDECOD is anything but "Cholelithiasis"
          (a missing term qualifies), or if AE.AEDECOD is "Alanine aminotransferase increased" or
          "Aspartate aminotransferase increased". Otherwise missing.
      - name: AOCCFL
        label: 1st Occurrence within Subject Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" on each subject's first record in onset order among those with ADAE.TRTEMFL = "Y". Otherwise missing.
      - name: AOCCSFL
        label: 1st Occurrence of SOC Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" on the first record in onset order for each subject and AE.AEBODSYS, among those with ADAE.TRTEMFL = "Y".
          A missing body system is a group of its own. Otherwise missing.
      - name: AOCCPFL
        label: 1st Occurrence of Preferred Term Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" on the first record in onset order for each subject, AE.AEBODSYS and AE.AEDECOD, among those with
          ADAE.TRTEMFL = "Y". A missing body system or term is a group of its own. Otherwise missing.
      - name: AOCCIFL
        label: 1st Max Sev./Int. Occurrence Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          Among each subject's records with ADAE.TRTEMFL = "Y", take those with the highest ADAE.ASEVN. "Y" on the first
          of them in onset order. Otherwise missing.
      - name: AOCC01FL
        label: 1st Occurrence of Hepatic Event Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" on each subject's first record in onset order among those with ADAE.TRTEMFL = "Y" and a non-missing
          ADAE.CQ01NAM. Otherwise missing.

  ADLB:
    label: Laboratory Analysis Dataset
    structure: One record per subject per parameter per sample, and one for each value carried forward
    keys: [USUBJID, PARAMCD, LBSEQ, DTYPE]
    method: >-
      One observed record for every LB record whose LB.LBTESTCD is "ALT", "AST", "BILI", "CREAT" or "URATE", for
      subjects with ADSL.SAFFL = "Y". Records with no result or no date are kept. Derive every variable on the observed
      records first, and then add the carried-forward records that ADLB.DTYPE describes.
      An SDTM date is complete when it gives the year, month and day. Dates are not imputed. A result that is calculated
      from a missing value is missing, and a comparison with a missing value is not met, unless the method says
      otherwise. Nothing is rounded.
      A record is post-baseline when ADLB.ADY is greater than 1. Collection order is by ADLB.ADT, then by ADLB.ADTM with
      missing times first, and then by LB.LBSEQ.
    variables:
      - {name: STUDYID, label: Study Identifier, type: text, length: 7, source: LB.STUDYID}
      - {name: USUBJID, label: Unique Subject Identifier, type: text, length: 16, source: LB.USUBJID}
      - {name: SAFFL, label: Safety Population Flag, type: text, length: 1, codelist: NY, source: ADSL.SAFFL}
      - {name: FASFL, label: Full Analysis Set Population Flag, type: text, length: 1, codelist: NY, source: ADSL.FASFL}
      - {name: TRTP, label: Planned Treatment, type: text, length: 14, codelist: TRT, source: ADSL.TRT01P}
      - {name: TRTA, label: Actual Treatment, type: text, length: 14, codelist: TRT, source: ADSL.TRT01A}
      - {name: TRTSDT, label: Date of First Exposure to Treatment, type: date, source: ADSL.TRTSDT}
      - {name: TRTEDT, label: Date of Last Exposure to Treatment, type: date, source: ADSL.TRTEDT}
      - {name: LBSEQ, label: Sequence Number, type: integer, source: LB.LBSEQ}
      - {name: VISITNUM, label: Visit Number, type: float, source: LB.VISITNUM}
      - {name: VISIT, label: Visit Name, type: text, length: 15, source: LB.VISIT}
      - {name: PARAMCD, label: Parameter Code, type: text, length: 8, codelist: LBPARAMCD, source: LB.LBTESTCD}
      - name: PARAM
        label: Parameter
        type: text
        length: 32
        origin: Derived
        method: >-
          By ADLB.PARAMCD: "Alanine Aminotransferase (U/L)" for "ALT", "Aspartate Aminotransferase (U/L)" for "AST",
          "Bilirubin (umol/L)" for "BILI", "Creatinine (umol/L)" for "CREAT" and "Urate (umol/L)" for "URATE".
      - name: PARAMN
        label: Parameter (N)
        type: integer
        origin: Derived
        method: By ADLB.PARAMCD, 1 for "ALT", 2 for "AST", 3 for "BILI", 4 for "CREAT" and 5 for "URATE".
      - name: PARCAT1
        label: Parameter Category 1
        type: text
        length: 8
        origin: Derived
        codelist: PARCAT1
        method: >-
          "LIVER" if ADLB.PARAMCD is "ALT", "AST" or "BILI"; "RENAL" if it is "CREAT"; "EFFICACY" if it is "URATE".
      - name: ADT
        label: Analysis Date
        type: date
        origin: Derived
        method: The date of LB.LBDTC, if complete. Otherwise missing.
      - name: ADTM
        label: Analysis Datetime
        type: datetime
        origin: Derived
        method: >-
          The date and time of LB.LBDTC, if it gives a complete date with at least hours and minutes; seconds are 0 when
          not given. Otherwise missing.
      - name: ADY
        label: Analysis Relative Day
        type: integer
        origin: Derived
        method: >-
          ADLB.ADT - ADSL.TRTSDT + 1 if ADLB.ADT is on or after ADSL.TRTSDT, and ADLB.ADT - ADSL.TRTSDT if it is before.
      - name: AVISIT
        label: Analysis Visit
        type: text
        length: 9
        origin: Derived
        codelist: AVISIT
        method: >-
          "Baseline" if ADLB.ABLFL is "Y". Every other observed record, scheduled or not and with or without a result,
          is placed by ADLB.ADY: "Screening" up to and including day 1, "Week 4" on days 2 to 42, "Week 8" on days 43 to
          70, "Week 12" on days 71 to 126, "Week 24" on days 127 to 196, and "Follow-up" from day 197. Missing if
          ADLB.ADY is missing. "Week 24" on a carried-forward record.
      - name: AVISITN
        label: Analysis Visit (N)
        type: integer
        origin: Derived
        codelist: AVISITN
        method: >-
          The code of ADLB.AVISIT: -1 for "Screening", 0 for "Baseline", 4 for "Week 4", 8 for "Week 8", 12 for
          "Week 12", 24 for "Week 24" and 99 for "Follow-up". Missing if it is missing.
      - name: AWTARGET
        label: Analysis Window Target
        type: integer
        origin: Derived
        method: >-
          The target day of ADLB.AVISIT: 29 for "Week 4", 57 for "Week 8", 85 for "Week 12" and 169 for "Week 24".
          Otherwise missing.
      - name: AWTDIFF
        label: Analysis Window Diff from Target
        type: integer
        origin: Derived
        method: The absolute difference between ADLB.ADY and ADLB.AWTARGET, on carried-forward records too.
      - name: AVAL
        label: Analysis Value
        type: float
        origin: Derived
        method: >-
          LB.LBSTRESN. If it is missing and LB.LBSTRESC is a less-than sign followed by a number, the result was below
          the limit of quantification: use half of that number. Otherwise missing.
      - {name: ANRLO, label: Analysis Normal Range Lower Limit, type: float, source: LB.LBSTNRLO}
      - {name: ANRHI, label: Analysis Normal Range Upper Limit, type: float, source: LB.LBSTNRHI}
      - name: ANRIND
        label: Analysis Reference Range Indicator
        type: text
        length: 6
        origin: Derived
        codelist: NRIND
        method: >-
          Missing if ADLB.AVAL is missing or both limits are. Otherwise "LOW" if ADLB.AVAL is below ADLB.ANRLO, "HIGH"
          if it is above ADLB.ANRHI, and "NORMAL" in any other case. A value equal to a limit is normal.
      - name: R2ANRHI
        label: Ratio to Upper Limit of Normal
        type: float
        origin: Derived
        method: ADLB.AVAL / ADLB.ANRHI. Missing if ADLB.ANRHI is 0.
      - name: ABLFL
        label: Baseline Record Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          For each subject and parameter, "Y" on the last record in collection order that has a non-missing ADLB.AVAL
          and ADLB.ADT on or before ADSL.TRTSDT. Samples on the day of first dose count as taken before it. Otherwise
          missing. A subject may have no baseline for a parameter.
      - name: BASE
        label: Baseline Value
        type: float
        origin: Derived
        method: >-
          ADLB.AVAL of the record with ADLB.ABLFL = "Y", on every record of that subject and parameter. Missing if there
          is no baseline.
      - name: BNRIND
        label: Baseline Reference Range Indicator
        type: text
        length: 6
        origin: Derived
        codelist: NRIND
        method: >-
          ADLB.ANRIND of the record with ADLB.ABLFL = "Y", on every record of that subject and parameter. Missing if
          there is no baseline.
      - name: CHG
        label: Change from Baseline
        type: float
        origin: Derived
        method: ADLB.AVAL - ADLB.BASE, on post-baseline records. Otherwise missing.
      - name: PCHG
        label: Percent Change from Baseline
        type: float
        origin: Derived
        method: 100 * ADLB.CHG / ADLB.BASE, on post-baseline records. Otherwise missing, as it is when ADLB.BASE is 0.
      - name: SHIFT1
        label: Shift 1
        type: text
        length: 16
        origin: Derived
        method: >-
          On post-baseline records, ADLB.BNRIND and ADLB.ANRIND joined by the word "to" with a blank on either side, as
          in "NORMAL to HIGH". Missing on other records and if either indicator is missing.
      - name: CRIT1
        label: Analysis Criterion 1
        type: text
        length: 18
        origin: Derived
        method: >-
          On every record of the parameter, by ADLB.PARAMCD: "ALT > 3 x ULN" for "ALT", "AST > 3 x ULN" for "AST",
          "BILI > 2 x ULN" for "BILI" and "URATE < 360 umol/L" for "URATE". Missing for "CREAT".
      - name: CRIT1FL
        label: Criterion 1 Evaluation Result Flag
        type: text
        length: 1
        origin: Derived
        codelist: NY
        method: >-
          "Y" if the record meets ADLB.CRIT1 and "N" if it does not, before treatment as well as after. The criterion is
          met when ADLB.AVAL is greater than 3 times ADLB.ANRHI for "ALT" and "AST", greater than 2 times ADLB.ANRHI for
          "BILI", and less than 360 for "URATE". Missing if ADLB.CRIT1 or a value that it needs is missing.
      - name: ONTRTFL
        label: On Treatment Record Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          "Y" if ADLB.ADT is after ADSL.TRTSDT and no more than 7 days after ADSL.TRTEDT, with or without a result.
          Otherwise missing.
      - name: LVOTFL
        label: Last Value On Treatment Record Flag
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          For each subject and parameter, "Y" on the last observed record in collection order that has
          ADLB.ONTRTFL = "Y" and a non-missing ADLB.AVAL. Otherwise missing, as it is on carried-forward records.
      - name: ANL01FL
        label: Analysis Flag 01
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          Selects the records for summaries by visit. For each subject, parameter and ADLB.AVISIT that has a target day,
          "Y" on the observed record with a non-missing ADLB.AVAL and the smallest ADLB.AWTDIFF; of several equally
          near, the last in collection order. Also "Y" on the record with ADLB.ABLFL = "Y" and on carried-forward
          records. Otherwise missing.
      - name: ANL02FL
        label: Analysis Flag 02
        type: text
        length: 1
        origin: Derived
        codelist: "Y"
        method: >-
          Selects the worst value on treatment. For each subject and parameter, among observed records with
          ADLB.ONTRTFL = "Y" and a non-missing ADLB.AVAL, "Y" on the one with the highest ADLB.AVAL; of several equally
          high, the first in collection order. Otherwise missing, as it is on carried-forward records.
      - name: DTYPE
        label: Derivation Type
        type: text
        length: 4
        origin: Derived
        codelist: DTYPE
        method: >-
          Missing on observed records, and "LOCF" on carried-forward records. One is added, for the parameter "URATE"
          only, for each subject who has no observed record selected for the summary of "Week 24" but has one selected
          for "Week 4", "Week 8" or "Week 12". It is a copy of the selected record of the latest of those visits;
          baseline is never carried forward. The copy keeps every value, including its sequence number, date and
          relative day, except that its analysis visit is "Week 24", the visit's code, target and difference from
          target follow from that, and the flags for the last and the worst value on treatment are missing.

  ADTTE:
    label: Time-to-Event Analysis Dataset
    structure: One record per subject per parameter
    keys: [USUBJID, PARAMCD]
    method: >-
      One record for each of the parameters "TTAE", "TTHEP" and "TTRESP" for every subject with ADSL.SAFFL = "Y", and
      one for the parameter "OS" for every subject with ADSL.RANDFL = "Y". Imputed dates are used as they stand.
    variables:
      - {name: STUDYID, label: Study Identifier, type: text, length: 7, source: ADSL.STUDYID}
      - {name: USUBJID, label: Unique Subject Identifier, type: text, length: 16, source: ADSL.USUBJID}
      - {name: RANDFL, label: Randomized Population Flag, type: text, length: 1, codelist: NY, source: ADSL.RANDFL}
      - {name: SAFFL, label: Safety Population Flag, type: text, length: 1, codelist: NY, source: ADSL.SAFFL}
      - {name: TRTP, label: Planned Treatment, type: text, length: 14, codelist: TRT, source: ADSL.TRT01P}
      - {name: TRTA, label: Actual Treatment, type: text, length: 14, codelist: TRT, source: ADSL.TRT01A}
      - name: PARAMCD
        label: Parameter Code
        type: text
        length: 8
        origin: Assigned
        codelist: TTEPARAMCD
        method: >-
          "TTAE", "TTHEP", "TTRESP" or "OS".
      - name: PARAM
        label: Parameter
        type: text
        length: 40
        origin: Derived
        method: >-
          By ADTTE.PARAMCD: "Time to First Adverse Event (days)" for "TTAE", "Time to First Hepatic Event (days)" for
          "TTHEP", "Time to Urate Response (days)" for "TTRESP" and "Overall Survival (days)" for "OS".
      - name: PARAMN
        label: Parameter (N)
        type: integer
        origin: Derived
        method: By ADTTE.PARAMCD, 1 for "TTAE", 2 for "TTHEP", 3 for "TTRESP" and 4 for "OS".
      - name: STARTDT
        label: Time-to-Event Origin Date for Subject
        type: date
        origin: Derived
        method: ADSL.RANDDT for the parameter "OS", and ADSL.TRTSDT for the other parameters.
      - name: CNSR
        label: Censor
        type: integer
        origin: Derived
        codelist: CNSR
        method: >-
          0 if the subject has the event, and otherwise 1. For "TTAE" the event is the subject's record with
          ADAE.AOCCFL = "Y". For "TTHEP" it is the record with ADAE.AOCC01FL = "Y". For "TTRESP" it is the earliest
          record with ADLB.PARAMCD = "URATE", a missing ADLB.DTYPE, ADLB.ONTRTFL = "Y" and ADLB.CRIT1FL = "Y", by
          ADLB.ADT and then by the lowest ADLB.LBSEQ. For "OS" the subject has the event if ADSL.DTHDT is not missing.
      - name: ADT
        label: Analysis Date
        type: date
        origin: Derived
        method: >-
          The date of the event (see ADTTE.CNSR) or of censoring.
          For "TTAE" and "TTHEP", an event is dated ADAE.ASTDT, or ADSL.TRTSDT if that is missing. A subject with no
          event is censored at the end of observation, which is ADSL.EOSDT, or ADSL.LSTALVDT if that is missing; but if
          ADSL.SFUEDT is on or before the end of observation, at ADSL.SFUEDT.
          For "TTRESP", an event is dated ADLB.ADT. A subject with no event is censored at ADLB.ADT of the record with
          ADLB.PARAMCD = "URATE" and ADLB.LVOTFL = "Y", or at ADSL.TRTSDT if there is no such record.
          For "OS", an event is dated ADSL.DTHDT, and a subject with no event is censored at ADSL.LSTALVDT.
      - name: AVAL
        label: Analysis Value
        type: float
        origin: Derived
        method: ADTTE.ADT - ADTTE.STARTDT + 1, in days.
      - name: EVNTDESC
        label: Event or Censoring Description
        type: text
        length: 14
        origin: Derived
        codelist: EVNTDESC
        method: >-
          If ADTTE.CNSR is 0: "ADVERSE EVENT" for "TTAE", "HEPATIC EVENT" for "TTHEP", "URATE RESPONSE" for "TTRESP" and
          "DEATH" for "OS". If it is 1, "CENSORED".
      - name: CNSDTDSC
        label: Censor Date Description
        type: text
        length: 20
        origin: Derived
        codelist: CNSDTDSC
        method: >-
          Missing if ADTTE.CNSR is 0. Otherwise it names the date that the rule for ADTTE.ADT chose:
          "END OF SAFETY WINDOW" for ADSL.SFUEDT, "END OF STUDY" for ADSL.EOSDT, "LAST KNOWN ALIVE" for ADSL.LSTALVDT,
          "LAST URATE SAMPLE" for ADLB.ADT and "FIRST DOSE" for ADSL.TRTSDT.
      - name: SRCDOM
        label: Source Data
        type: text
        length: 4
        origin: Derived
        method: >-
          The dataset that the rule for ADTTE.ADT took the date from: "ADSL", "ADAE" or "ADLB". It is "ADSL" for an
          adverse event with no start date.
      - name: SRCVAR
        label: Source Variable
        type: text
        length: 8
        origin: Derived
        method: >-
          The name, without its dataset, of the variable that the rule for ADTTE.ADT took the date from: "ASTDT", "ADT",
          "TRTSDT", "SFUEDT", "EOSDT", "LSTALVDT" or "DTHDT".
      - name: SRCSEQ
        label: Source Sequence Number
        type: integer
        origin: Derived
        method: >-
          ADAE.AESEQ of the source record if ADTTE.SRCDOM is "ADAE", and ADLB.LBSEQ of the source record if it is
          "ADLB". Missing if it is "ADSL".

codelists:
  AGEGR1: ["<65", "65-74", ">=75"]
  AGEGR1N: {1: "<65", 2: "65-74", 3: ">=75"}
  APHASE: [PRE-TREATMENT, TREATMENT, FOLLOW-UP]
  AVISIT: [Screening, Baseline, Week 4, Week 8, Week 12, Week 24, Follow-up]
  AVISITN: {-1: Screening, 0: Baseline, 4: Week 4, 8: Week 8, 12: Week 12, 24: Week 24, 99: Follow-up}
  BMIGR1: ["<25", "25-<30", ">=30"]
  CNSDTDSC: [END OF SAFETY WINDOW, END OF STUDY, LAST KNOWN ALIVE, LAST URATE SAMPLE, FIRST DOSE]
  CNSR: {0: Event, 1: Censored}
  DATEFL: [D, M]
  DTYPE: [LOCF]
  EVNTDESC: [ADVERSE EVENT, HEPATIC EVENT, URATE RESPONSE, DEATH, CENSORED]
  LBPARAMCD: [ALT, AST, BILI, CREAT, URATE]
  NRIND: [LOW, NORMAL, HIGH]
  NY: ["N", "Y"]
  PARCAT1: [LIVER, RENAL, EFFICACY]
  RACEGR1: [White, Non-white]
  REGION1: [North America, Europe, Rest of World]
  RELGR1: [RELATED, NOT RELATED]
  SEVERITY: [MILD, MODERATE, SEVERE]
  SEVERITYN: {1: MILD, 2: MODERATE, 3: SEVERE}
  SEX: [F, M]
  STATUS: [COMPLETED, DISCONTINUED, ONGOING]
  TRT: [Placebo, SYN-417 50 mg, SYN-417 100 mg]
  TRTN: {0: Placebo, 50: SYN-417 50 mg, 100: SYN-417 100 mg}
  TTEPARAMCD: [TTAE, TTHEP, TTRESP, OS]
  "Y": ["Y"]
