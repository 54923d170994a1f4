# What `clinic demo` records for TRT01A, as a programmer would with `clinic explain`.
finding: ADSL.TRT01A
chosen: base
reason: >-
  Safety is summarised by the dose that a subject received. These subjects were randomised to the high dose but
  stopped during titration, before their first 81 mg patch.
base_reading: >-
  The dose that the subject reached (DM.ACTARM): a high-dose subject who only ever received 54 mg counts under the
  low dose.
compare_reading: >-
  The regimen that the subject was following (DM.ARM): titration at 54 mg is part of the high-dose regimen.
