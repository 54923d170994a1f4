# QC copied production and renamed a few things. The two agree in every cell, and both put a subject of 65 in the wrong
# group. `clinic run cases/copied` finds no difference, and its verdict is untrusted. No setting turns that off.
study: SYN-301
spec: spec.yaml
sdtm: ../../data/synthetic/sdtm
implementers:
  production: {programs: production, author: production-programmer}
  qc: {programs: qc, author: qc-programmer}
