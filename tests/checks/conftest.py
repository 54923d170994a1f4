from dataclasses import replace

import polars as pl
import pytest

from clinic import compare_frames
from clinic.checks.all_checks import check_study
from clinic.datasets import as_dataset
from clinic.qc.context import Context, Work
from clinic.spec.model import DatasetSpec, Spec, VariableSpec


def dataset(columns, name):
    return as_dataset(pl.DataFrame(columns) if isinstance(columns, dict) else columns, name)


@pytest.fixture
def context():
    """Two sides with the same dataset. A keyword is a variable's method, or its fields."""

    def build(columns, name="ADXX", *, sources=(), about=None, codelists=None, **described):
        own = dataset(columns, name)
        fields = {
            key: {"method": said} if isinstance(said, str) else said
            for key, said in described.items()
        }
        variables = [
            VariableSpec(name=key, **fields.get(key, {}))
            for key in dict.fromkeys([*own.names, *fields])
        ]
        spec = Spec(
            datasets={name: DatasetSpec(variables=variables, **about or {})},
            codelists=codelists or {},
        )
        inputs = {key: dataset(columns, key) for key, columns in dict(sources).items()}
        work = Work(
            "production",
            {name: own} | {key: one for key, one in inputs.items() if key.startswith("AD")},
        )
        sdtm = {key: one for key, one in inputs.items() if key not in work.datasets}
        comparisons = {name: compare_frames(own, own, by_position=True)}
        return Context(work, replace(work, name="qc"), comparisons, spec, sdtm)

    return build


@pytest.fixture
def broken(context):
    """What the checks find on the base side: the rows, or else the keys, by "VARIABLE check"."""

    def run(*arguments, **keywords):
        found = {}
        for one in check_study(context(*arguments, **keywords)).discrepancies:
            if one.finding.side in ("production", "both"):
                found.setdefault(
                    f"{one.finding.variable or 'rows'} {one.finding.check}", []
                ).extend(one.cells[:, 0])
        return found

    return run
