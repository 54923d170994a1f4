"""A long column is kept as its distinct values. It must read as it does without that."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import clinic
from clinic.datasets.repeated_values import FEWEST_ROWS
from clinic.datasets.values import tagged_nan


@pytest.mark.parametrize("suffix", ["xpt", "parquet", "csv", "json"])
def test_a_long_column_reads_the_same_every_time(suffix, tmp_path):
    special_missing = tagged_nan(np.array([ord("A")], np.uint8))[0]
    few = pl.DataFrame(
        {
            "TEXT": ["é", "a ", " a", "", None],
            "NUMBER": [0.0, 1.5, -2.0, special_missing if suffix == "xpt" else None, None],
            "ADT": [date(2024, 2, 29), date(1959, 12, 31), None, date(1960, 1, 1), None],
        }
    )
    picks = np.random.default_rng(1).integers(0, few.height, FEWEST_ROWS + 1)
    frame = few[picks].with_columns(ID=pl.int_range(len(picks)).cast(pl.Float64))
    clinic.write(frame, tmp_path / f"adlb.{suffix}")

    dataset = clinic.read(tmp_path / f"adlb.{suffix}")
    directly = dataset.frame()
    assert set(directly["TEXT"]) == {"é", "a", " a", None}
    for _ in range(2):
        assert_frame_equal(dataset.frame(["text", "NUMBER", "ADT", "ID"]), directly)
