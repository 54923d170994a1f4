import os

import polars as pl

import clinic

dm = clinic.read_domain(os.environ["CLINIC_SDTM"], "DM").to_polars()
group = pl.when(pl.col("AGE") > 65).then(pl.lit("Elderly")).otherwise(pl.lit("Adult"))
counts = dm.group_by(AGEGR1=group).agg(N=pl.len()).sort("AGEGR1")
ages = clinic.conform(counts, os.environ["CLINIC_SPEC"], "AGES")
clinic.write(ages, os.path.join(os.environ["CLINIC_OUT"], "ages.parquet"))
