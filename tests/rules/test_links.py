import polars as pl

from clinic.rules.links import Link


def test_a_few_rows_find_the_records_that_they_find_among_all_rows():
    records = pl.DataFrame({"USUBJID": [*map(str, range(100)), "7", "8"]})
    values = pl.Series([*range(100), -1, 8])  # only subject 7's two records disagree
    for subjects, first_records, ambiguous in (
        (["8", "7", "none"], [8, 7, None], [False, True, False]),
        (["3"], [3], [False]),
    ):
        link = Link(pl.DataFrame({"USUBJID": subjects}), records)
        assert link.records.to_list() == first_records
        assert link.is_ambiguous(values).to_list() == ambiguous
