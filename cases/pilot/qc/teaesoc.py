"""QC of the table of treatment-emergent adverse events by body system and actual treatment."""

import polars as pl
from polars import col, lit
from toolbox import deliver, one_decimal, upstream

arms = upstream("ADSL").filter(SAFFL="Y").drop_nulls("TRT01A").group_by(TRTA="TRT01A").agg(BIGN=pl.len())
teaes = upstream("ADAE").filter(SAFFL="Y", TRTEMFL="Y").drop_nulls("TRTA")


def table_line(system: str, events: pl.DataFrame) -> pl.DataFrame:
    """One printed line: a cell for every arm, with or without events."""
    counts = events.group_by("TRTA").agg(
        NSUBJ=col("USUBJID").n_unique(),
        NEVENTS=pl.len(),
    )
    return arms.join(counts, on="TRTA", how="left").fill_null(0).with_columns(AEBODSYS=lit(system))


lines = [table_line("ANY BODY SYSTEM", teaes)]
lines += [table_line(system or "UNCODED", events) for (system,), events in teaes.group_by("AEBODSYS")]
deliver("TEAESOC", pl.concat(lines).with_columns(PCT=one_decimal(col("NSUBJ") / col("BIGN") * 100)))
