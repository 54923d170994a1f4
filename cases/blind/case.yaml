# Both sides were written by a model that saw neither the other side nor the reference programs, and no subject's data.
# Their programs are in sealed/, so a run needs no key and no endpoint. To have a side written again, delete its
# folder there and give it a model that you can reach.
study: SYN-301
spec: ../../specs/synthetic.yaml
sdtm: ../../data/synthetic/sdtm
implementers:
  production:
    agent: {}
  qc:
    agent: {}
