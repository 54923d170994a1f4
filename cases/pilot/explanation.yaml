# What `clinic demo` passes to `clinic explain`.
finding: ADSL.TRT01A
base_reading: >-
  The dose that the subject reached (DM.ACTARM): a high-dose subject who only ever received 54 mg counts under the
  low dose.
compare_reading: >-
  The regimen that the subject was following (DM.ARM): titration at 54 mg is part of the high-dose regimen.
chosen: base
reason: >-
  Safety is summarised by the dose that a subject received. These subjects were randomised to the high dose but
  stopped during titration, before their first 81 mg patch.
