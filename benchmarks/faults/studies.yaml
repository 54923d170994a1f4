# Paths are from the repository's root. `repairs` take out the faults that a study plants on purpose.
pilot:
  programs: cases/pilot/production
  spec: specs/pilot.yaml
  sdtm: data/pilot/sdtm
  unblinded: true
  repairs:
    - {file: adsl.py, old: 'adsl["ACTARM"]', new: 'adsl["ARM"]'}
    - {file: adsl.py, old: 'adsl["AGE"] <= 65', new: 'adsl["AGE"] < 65'}
    - {file: adsl.py, old: has_adas | has_cibic, new: has_adas & has_cibic}
    - file: adsl.py
      old: '(adsl["CUMDOSE"] / adsl["TRTDURD"].where(adsl["TRTDURD"] > 0)).round(1)'
      new: 'round_half_up(adsl["CUMDOSE"] / adsl["TRTDURD"].where(adsl["TRTDURD"] > 0), 1)'
synthetic:
  programs: data/synthetic/reference
  spec: specs/synthetic.yaml
  sdtm: data/synthetic/sdtm
