implementers:
  production: {delivered: a}
  qc: {delivered: b}
compare:
  ADXX: {keys: [USUBJID]}
  ADYY: {keys: [USUBJID]}
