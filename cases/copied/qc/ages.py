"""QC of the table of age groups."""

import os

import polars as pl

import clinic

subjects = clinic.read_domain(os.environ["CLINIC_SDTM"], "DM").to_polars()

# Band the ages, then count.
band = pl.when(pl.col("AGE") > 65).then(pl.lit("Elderly")).otherwise(pl.lit("Adult"))
table = subjects.group_by(AGEGR1=band).agg(N=pl.len()).sort("AGEGR1")

result = clinic.conform(table, os.environ["CLINIC_SPEC"], "AGES")
clinic.write(result, os.path.join(os.environ["CLINIC_OUT"], "ages.parquet"))
