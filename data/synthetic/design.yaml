# What generate.py draws from, and the variables that it writes.
sites: {"101": USA, "102": USA, "103": USA, "201": CAN, "301": DEU, "302": POL, "303": ESP, "401": AUS, "402": ZAF}
reasons: [ADVERSE EVENT, ADVERSE EVENT, DEATH, LACK OF EFFICACY, LOST TO FOLLOW-UP, WITHDRAWAL BY SUBJECT]
causality: [NOT RELATED, NOT RELATED, UNLIKELY RELATED, POSSIBLY RELATED, RELATED]
events:
  Gastrointestinal disorders: [Nausea, Diarrhoea, Dyspepsia]
  Hepatobiliary disorders: [Hepatic steatosis, Cholelithiasis]
  Infections and infestations: [Nasopharyngitis, Urinary tract infection]
  Investigations: [Alanine aminotransferase increased, Aspartate aminotransferase increased, Blood creatinine increased]
  Musculoskeletal and connective tissue disorders: [Arthralgia, Back pain]
  Nervous system disorders: [Headache, Dizziness]
  Skin and subcutaneous tissue disorders: [Rash, Pruritus]

# `times` is the multiple of the upper limit around which a liver injury lies.
tests:
  ALT: {name: Alanine Aminotransferase, unit: U/L, usual: 26, spread: 0.9, digits: 0, low: 10, high: {M: 41, F: 33}, quantifiable: 7, times: 3}
  AST: {name: Aspartate Aminotransferase, unit: U/L, usual: 25, spread: 0.7, digits: 0, low: 12, high: {M: 40, F: 32}, quantifiable: 5, times: 3}
  BILI: {name: Bilirubin, unit: umol/L, usual: 11, spread: 0.95, digits: 1, low: 4, high: {M: 21, F: 21}, quantifiable: 3, times: 2}
  CREAT: {name: Creatinine, unit: umol/L, usual: 86, spread: 0.4, digits: 0, low: 55, high: {M: 106, F: 90}, quantifiable: 15, times: null}
  URATE: {name: Urate, unit: umol/L, usual: 510, spread: 0.25, digits: 0, low: 180, high: {M: 420, F: 360}, quantifiable: 30, times: null}
  GLUC: {name: Glucose, unit: mmol/L, usual: 5.6, spread: 0.3, digits: 1, low: 3.9, high: {M: 6.1, F: 6.1}, quantifiable: 1, times: null}

identifiers: {STUDYID: Study Identifier, DOMAIN: Domain Abbreviation, USUBJID: Unique Subject Identifier}
domains:
  DM:
    SUBJID: Subject Identifier for the Study
    RFSTDTC: Subject Reference Start Date/Time
    RFENDTC: Subject Reference End Date/Time
    RFICDTC: Date/Time of Informed Consent
    DTHDTC: Date/Time of Death
    DTHFL: Subject Death Flag
    SITEID: Study Site Identifier
    BRTHDTC: Date/Time of Birth
    AGE: Age
    AGEU: Age Units
    SEX: Sex
    RACE: Race
    ARMCD: Planned Arm Code
    ARM: Description of Planned Arm
    ACTARMCD: Actual Arm Code
    ACTARM: Description of Actual Arm
    ARMNRS: Reason Arm and/or Actual Arm is Null
    COUNTRY: Country
  EX:
    EXSEQ: Sequence Number
    EXTRT: Name of Treatment
    EXDOSE: Dose
    EXDOSU: Dose Units
    EXDOSFRQ: Dosing Frequency per Interval
    EXSTDTC: Start Date/Time of Treatment
    EXENDTC: End Date/Time of Treatment
  DS:
    DSSEQ: Sequence Number
    DSTERM: Reported Term for the Disposition Event
    DSDECOD: Standardized Disposition Term
    DSCAT: Category for Disposition Event
    DSSCAT: Subcategory for Disposition Event
    DSSTDTC: Start Date/Time of Disposition Event
  SV:
    VISITNUM: Visit Number
    VISIT: Visit Name
    SVSTDTC: Start Date/Time of Visit
    SVENDTC: End Date/Time of Visit
  AE:
    AESEQ: Sequence Number
    AETERM: Reported Term for the Adverse Event
    AEDECOD: Dictionary-Derived Term
    AEBODSYS: Body System or Organ Class
    AESEV: Severity/Intensity
    AESER: Serious Event
    AEREL: Causality
    AEOUT: Outcome of Adverse Event
    AESTDTC: Start Date/Time of Adverse Event
    AEENDTC: End Date/Time of Adverse Event
  LB:
    LBSEQ: Sequence Number
    LBTESTCD: Lab Test or Examination Short Name
    LBTEST: Lab Test or Examination Name
    LBSTRESC: Character Result/Finding in Std Format
    LBSTRESN: Numeric Result/Finding in Standard Units
    LBSTRESU: Standard Units
    LBSTNRLO: Reference Range Lower Limit-Std Units
    LBSTNRHI: Reference Range Upper Limit-Std Units
    LBSTAT: Completion Status
    VISITNUM: Visit Number
    VISIT: Visit Name
    LBDTC: Date/Time of Specimen Collection
  VS:
    VSSEQ: Sequence Number
    VSTESTCD: Vital Signs Test Short Name
    VSTEST: Vital Signs Test Name
    VSSTRESN: Numeric Result/Finding in Standard Units
    VSSTRESU: Standard Units
    VSSTAT: Completion Status
    VISITNUM: Visit Number
    VISIT: Visit Name
    VSDTC: Date/Time of Measurements
