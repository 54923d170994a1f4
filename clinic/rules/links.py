"""Links each row of a dataset to its own record in a source. Checks and diagnosis both ask here."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from clinic import cdisc

SUBJECT = cdisc.SUBJECT


class Key(NamedTuple):
    """A variable of the row, and the variable of the source's record that it equals."""

    of_row: str
    of_record: str


def link_keys(
    dataset: str,
    source: str,
    catalog: Mapping[str, Collection[str]],
    renumbered: Collection[str] = (),
) -> list[Key]:
    """What leads from a row to one record of the source. Empty if nothing does.

    That is the subject, for a source with one record for each; else the subject and the sequence
    number; else the subject, the test and the time at which it was done. A `renumbered` number
    does not lead into the SDTM, so at worst the subject alone leads to several records.
    """
    own, theirs = catalog.get(dataset, ()), catalog.get(source, ())
    if SUBJECT not in own or SUBJECT not in theirs:
        return []
    subject = Key(SUBJECT, SUBJECT)
    if source in cdisc.SUBJECT_LEVEL_DATASETS:
        return [subject]
    if source in cdisc.ADAM_DATASETS:
        tests = [Key("PARAMCD", "PARAMCD")]
        times = ["AVISIT", "VISITNUM", "ADT", "ATPT", "DTYPE"]
        numbers = [name for name in theirs if name[2:] == "SEQ"]
    else:
        prefix = source[:2]
        tests = [Key(f"{prefix}TESTCD", f"{prefix}TESTCD"), Key("PARAMCD", f"{prefix}TESTCD")]
        times = ["VISITNUM", "VISIT", f"{prefix}DTC", f"{prefix}TPT"]
        numbers = [f"{prefix}SEQ"]
    numbers = [name for name in numbers if name in own and name in theirs]
    if numbers and (numbers[0] not in renumbered or source in cdisc.ADAM_DATASETS):
        return [subject, Key(numbers[0], numbers[0])]
    tests = [key for key in tests if key.of_row in own and key.of_record in theirs]
    shared_times = [Key(name, name) for name in times if name in own and name in theirs]
    if tests and shared_times:
        return [subject, tests[0], *shared_times]
    return [subject] if numbers else []


class Link:
    """The records of a source that each row's keys lead to. The frames' columns pair in order."""

    def __init__(self, rows: pl.DataFrame, records: pl.DataFrame) -> None:
        # One number for each combination of values joins several times faster than they do.
        self._record_keys = records.hash_rows().alias("key")
        row_keys = rows.hash_rows().to_frame("key")
        numbered = self._record_keys.to_frame().with_row_index("record")
        if len(row_keys) * 8 < len(numbered):  # a few example rows
            numbered = numbered.filter(self._record_keys.is_in(row_keys["key"].implode()))
        first_records = numbered.unique("key", keep="first")
        matched = row_keys.join(first_records, "key", how="left", maintain_order="left")
        self.records = matched["record"]  # each row's first record, or null
        self.is_unique = first_records.height == numbered.height

    def is_ambiguous(self, values: pl.Series) -> pl.Series:
        """The rows that have several records, which differ in these values of the source."""
        if self.is_unique:
            return pl.repeat(False, len(self.records), eager=True)
        records = pl.DataFrame({"key": self._record_keys, "value": values})
        varies = records.select(pl.col("value").n_unique().over("key") > 1).to_series()
        return varies.gather(self.records).fill_null(False)

    def has_value(self, values: pl.Series, of_rows: pl.Series) -> pl.Series:
        """For each row, whether one of its records has the row's value among the source's."""
        records = pl.DataFrame({"key": self._record_keys, "value": values})
        rows = pl.DataFrame({"key": self._record_keys.gather(self.records), "value": of_rows})
        return rows.hash_rows().is_in(records.hash_rows().implode())

    def is_used(self) -> pl.Series:
        """For each record of the source, whether a row leads to it."""
        used_keys = self._record_keys.gather(self.records.drop_nulls())
        return self._record_keys.is_in(used_keys.implode())
