"""Picks rows by a WHERE clause, in SQL or with SAS's spellings."""

import re

import polars as pl

from clinic.datasets.dataset import Dataset, Positions
from clinic.errors import ClinicError

TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|[\^~]=|(\w+)\s+is\s+(not\s+)?(?:null|missing)\b|[^\W\d]\w*""", re.I)
OPERATORS = {"EQ": "=", "NE": "<>", "^=": "<>", "~=": "<>", "GT": ">", "GE": ">=", "LT": "<", "LE": "<="}


def where(dataset: Dataset, sql: str) -> Positions:
    """The positions of the rows for which `sql` holds. As in SAS, missing text is '', so `FL <> 'Y'` includes it."""

    def translate(match: re.Match[str]) -> str:
        token, tested, negated = match[0], match[1], match[2]
        if tested:
            blank = "= ''" if dataset.variable(tested).type == "text" else "IS NULL"
            return f'({"NOT " if negated else ""}("{tested.upper()}" {blank}))'
        if token.upper() == "SELECT":
            raise ClinicError(f"Give a condition on the variables, not a query: {sql}")
        if token.startswith('"'):
            return "'" + token[1:-1].replace("'", "''") + "'"
        called = sql[match.end() :].lstrip().startswith("(")
        return f'"{token.upper()}"' if token in dataset and not called else OPERATORS.get(token.upper(), token)

    try:
        condition = pl.sql_expr(f"({TOKEN.sub(translate, sql)})")
        frame = dataset.frame(condition.meta.root_names() or dataset.names[:1])
        frame = frame.with_columns(pl.col(pl.String).fill_null("")).with_row_index("row")
        return frame.filter(condition)["row"].to_numpy()
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise ClinicError(f"{dataset.name}: cannot apply the condition {sql} ({cause}).") from error
