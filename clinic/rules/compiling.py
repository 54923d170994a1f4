"""Writes a resolved tree as DuckDB's SQL, with the meaning that docs/reference/rules.md gives it.

DuckDB's own meaning differs in small ways: it stops at a bad date, divides by zero to infinity, and
rounds 2.675 down. It also knows nothing of SAS, where a date is a number and blank text is missing.
"""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time

from sqlglot import exp

from clinic.rules.catalog import Reference
from clinic.rules.functions import FUNCTIONS, JOIN_TEXT, Kind
from clinic.rules.notation import RuleError, identifier
from clinic.rules.parsing import COMPARISONS, MISSING_ORDER, MISSING_RANK, Expression, as_sql
from clinic.rules.resolving import is_on_row, reference

ROW = "_row"  # the table that holds the rule's own rows, and the values of their linked records
RANK_SUFFIX = " rank"  # ends the name of the column that tells a variable's missing values apart
MAX_SQL = 1_000_000  # characters
# SAS has no leap day in the years 4000 and 8000, which matters for '31DEC9999'd.
_DAYS_THAT_SAS_LACKS = "({0} > DATE '4000-02-28')::INTEGER - ({0} > DATE '8000-02-28')::INTEGER"
TEXT_OF_NUMBER = "regexp_replace({0}::VARCHAR, '\\.0$', '')"
CONVERSIONS: dict[tuple[Kind, Kind], str] = {
    ("text", "number"): "try_cast({0} AS DOUBLE)",
    ("text", "date"): FUNCTIONS["ISO_DATE"].sql[1],
    ("text", "datetime"): FUNCTIONS["ISO_DATETIME"].sql[1],
    ("text", "time"): "try_cast({0} AS TIME)",
    ("text", "boolean"): "coalesce({0}, '') <> ''",
    ("number", "text"): TEXT_OF_NUMBER,
    ("number", "boolean"): "coalesce({0}, 0) <> 0",
    ("number", "date"): "try(DATE '1960-01-01' + try_cast(floor({0}) AS INTEGER))",
    ("boolean", "number"): "{0}::INTEGER",
    ("date", "number"): "{0} - DATE '1960-01-01' - " + _DAYS_THAT_SAS_LACKS,
    ("date", "text"): "{0}::VARCHAR",
    ("date", "datetime"): "{0}::TIMESTAMP",
    ("date", "boolean"): "{0} IS NOT NULL",
    ("datetime", "number"): "epoch({0} - TIMESTAMP '1960-01-01')",
    ("datetime", "text"): "strftime({0}, '%Y-%m-%dT%H:%M:%S')",
    ("datetime", "boolean"): "{0} IS NOT NULL",
    ("time", "number"): "epoch({0})",
}
ISO_READERS: dict[Kind | None, Callable[[str], object]] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
}
# Of two kinds that meet, the earlier one here is converted to the later one.
WIDENING: list[Kind] = ["boolean", "text", "time", "date", "datetime", "number"]
OPERATORS: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "//",
}
COUNTS = (exp.Count, exp.Sum, exp.Avg, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Extract)
CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Boolean, exp.LogicalAnd, exp.LogicalOr)


def kind_of(node: Expression) -> Kind | None:
    """What a compiled node gives. None for NULL, and where it cannot be told."""
    return node.meta.get("kind")


class Compiler:
    """`kinds` gives each variable's kind.

    A filter is strict: text that meets a number is refused, and missing text is always ''. In a
    rule such text is converted, and missing text is '' only when it is compared with a constant.
    """

    def __init__(self, kinds: Callable[[Reference], Kind | None], is_filter: bool = False) -> None:
        self._kinds = kinds
        self._is_filter = is_filter

    def sql(self, tree: Expression, kind: Kind | None = None) -> str:
        """The SQL of a tree, converted to `kind` if one is given."""
        try:
            node = self._compile(tree.copy())
            node = self._condition(node) if kind == "boolean" else _converted(node, kind)
            return node.sql("duckdb")
        except RecursionError as error:
            raise RuleError("it is nested too deeply. Write a long list with IN") from error

    def _compile(self, node: Expression) -> Expression:
        if isinstance(node, exp.Column):
            return self._variable(node)
        exp.replace_children(node, self._compile)
        for classes, handler in self._handlers():
            if isinstance(node, classes):
                return handler(node)
        node.meta["kind"] = _inferred_kind(node)
        return node

    def _handlers(self) -> Sequence[tuple[tuple[type, ...], Callable[[Expression], Expression]]]:
        return (
            ((*COMPARISONS, exp.Between, exp.In, exp.Like, exp.ILike), self._comparison),
            ((exp.And, exp.Or, exp.Not, exp.Where, exp.If), self._logic),
            (tuple(OPERATORS), self._arithmetic),
            ((exp.Anonymous,), self._call),
            ((exp.Case,), _case),
            ((exp.Cast,), _cast),
            ((exp.Is,), _is),
            ((exp.DPipe,), _joined),
            ((exp.Sum, exp.Avg), _total),
            ((exp.Window,), _window),
        )

    def _variable(self, column: exp.Column) -> Expression:
        variable = reference(column)
        if variable is None:
            return column
        kind = self._kinds(variable)
        sql = f"{ROW}.{identifier(str(variable))}" if is_on_row(column) else column.sql("duckdb")
        if self._is_filter and kind == "text":
            sql = f"coalesce({sql}, '')"
        elif kind == "time":  # Polars counts it in nanoseconds
            sql = f"{sql}::TIME"
        node = exp.Var(this=sql)
        node.meta.update(kind=kind, variable=variable, shown=as_sql(column))
        return node

    def _condition(self, node: Expression) -> Expression:
        """As in SAS, a number holds unless it is 0 or missing, and text unless it is blank."""
        if isinstance(node.unnest(), exp.Literal):
            raise RuleError(f"{node.sql()} alone is no condition. For a list, write AVAL in (1, 2)")
        return _converted(node, "boolean")

    def _logic(self, node: Expression) -> Expression:
        is_value_of_case = isinstance(node.parent, exp.Case) and node.parent.this is not None
        if not is_value_of_case or not isinstance(node, exp.If):
            node.set("this", self._condition(node.this))
        if isinstance(node, exp.Connector):
            node.set("expression", self._condition(node.expression))
        node.meta["kind"] = "boolean"
        return node

    def _comparison(self, node: Expression) -> Expression:
        node.meta["kind"] = "boolean"
        values = list(node.iter_expressions())
        if node.args.get("query") or any(isinstance(part, exp.Any | exp.All) for part in values):
            return node
        kind = self._common_kind(values)
        has_constant = any(value.is_string for value in values)
        is_ordering = isinstance(node, exp.LT | exp.LTE | exp.GT | exp.GTE | exp.Between)

        def prepared(value: Expression) -> Expression:
            if kind != "text":
                return _converted(value, kind)
            if value.is_string:
                return exp.Literal.string(value.name.rstrip(" "))
            if "variable" not in value.meta:  # a variable has no trailing blanks
                value = _sql("rtrim({0}, ' ')", "text", value)
            if self._is_filter or (has_constant and not is_ordering):
                return _sql("coalesce({0}, '')", "text", value)
            return value

        exp.replace_children(node, prepared)
        return node

    def _common_kind(self, values: list[Expression]) -> Kind | None:
        kind = _widest(values)
        for value in values:
            if kind == "text" or kind_of(value) != "text":
                continue
            if value.is_string and kind in ISO_READERS:
                value.set("this", _iso_constant(value.name, kind))
            elif self._is_filter:
                other = next(part for part in values if kind_of(part) == kind)
                raise RuleError(
                    f"{_shown(value)} is text, and {_shown(other)} is a {kind}. "
                    "Put quotes around text, and none around a number"
                )
        return kind

    def _arithmetic(self, node: Expression) -> Expression:
        left, right = node.this, node.expression
        operator = OPERATORS[type(node)]
        if isinstance(right, exp.Interval):
            return _sql(f"{{0}} {operator} {{1}}", "datetime", left, right)
        if self._is_filter and "text" in (kind_of(left), kind_of(right)):
            raise RuleError("text cannot be used in arithmetic. Join text with ||")
        if operator in "+-" and (moment := _date_arithmetic(left, operator, right)):
            return moment
        if kind_of(left) is None and operator in "+-":  # it may be a date
            return _sql(f"{{0}} {operator} {{1}}", None, left, right)
        left, right = _converted(left, "number"), _converted(right, "number")
        if operator == "//":
            return _sql("trunc({0} / nullif({1}, 0))", "number", left, right)
        divisor = "nullif({1}, 0)" if operator in "/%" else "{1}"
        return _sql(f"{{0}}::DOUBLE {operator} {divisor}", "number", left, right)

    def _call(self, node: Expression) -> Expression:
        name, arguments = node.name.upper(), node.expressions
        if name == MISSING_RANK:
            return _missing_rank(arguments[0])
        function = FUNCTIONS[name]
        kind = function.gives
        if name in JOIN_TEXT:
            arguments = [_converted(argument, "text") for argument in arguments]
        elif name.startswith("ISO_") and kind_of(arguments[0]) in ("date", "datetime"):
            return _converted(arguments[0], kind)
        elif name.startswith("IF") and len(arguments) == 3:
            kind = _kind_of_choice(arguments[1:])
            arguments = [self._condition(arguments[0]), *arguments[1:]]
        elif kind is None:
            kind = _kind_of_choice(arguments) if name == "COALESCE" else _widest(arguments)
            arguments = [_converted(argument, kind) for argument in arguments]
        template = function.sql.get(len(arguments)) or function.sql.get(None) or name + "({all})"
        return _sql(template, kind, *arguments)


def _sql(template: str, kind: Kind | None, *arguments: Expression) -> Expression:
    """A finished piece of SQL."""
    texts = [f"({argument.sql('duckdb', copy=False)})" for argument in arguments]
    text = template.format(*texts, all=", ".join(texts), rest=", ".join(texts[1:]))
    if len(text) > MAX_SQL:
        raise RuleError("it is nested too deeply")
    node = exp.Var(this=f"({text})")
    node.meta["kind"] = kind
    return node


def _converted(node: Expression, kind: Kind | None) -> Expression:
    given = kind_of(node)
    if kind is None or given is None or given == kind:
        return node
    if node.is_string and not node.name.strip():
        return exp.Null()
    if node.is_string and kind == "datetime":
        return _sql("try_cast({0} AS TIMESTAMP)", kind, node)
    if template := CONVERSIONS.get((given, kind)):
        return _sql(template, kind, node)
    if given == "datetime":
        return _sql(f"{{0}}::{kind}", kind, node)
    raise RuleError(f"{_shown(node)} is a {given}, and cannot be used as a {kind}")


def _widest(values: Sequence[Expression]) -> Kind | None:
    kinds = {kind_of(value) for value in values}
    return next((kind for kind in reversed(WIDENING) if kind in kinds), None)


def _kind_of_choice(values: Sequence[Expression]) -> Kind | None:
    """The kind that can hold any of the values. Text can hold a number, but not the reverse."""
    computed = [value for value in values if not value.is_string]
    if {"text", "number"} <= {kind_of(value) for value in computed}:
        return "text"
    return _widest(computed) or _widest(values)


def _shown(node: Expression) -> str:
    if isinstance(node, exp.Literal):
        return node.sql()
    return node.meta.get("shown", "a part of it")


def _iso_constant(text: str, kind: Kind | None) -> str:
    try:
        return str(ISO_READERS[kind](text))
    except ValueError:
        raise RuleError(
            f"'{text}' is not a {kind}. Write a date as '2020-01-31' or '31JAN2020'd"
        ) from None


def _date_arithmetic(left: Expression, operator: str, right: Expression) -> Expression | None:
    """Dates count in days and datetimes in seconds. ISO 8601 text beside a date is a date."""
    kinds = (kind_of(left), kind_of(right))
    if operator == "+" and kinds[0] == "number" and kinds[1] in ("date", "datetime"):
        return _date_arithmetic(right, operator, left)
    if kinds == ("date", "number"):
        days = "try_cast(floor({1}) AS INTEGER)"
        return _sql(f"{{0}} {operator} {days}", "date", left, right)
    if kinds == ("datetime", "number"):
        return _sql(f"{{0}} {operator} to_seconds({{1}})", "datetime", left, right)
    if operator == "-" and set(kinds) in ({"date", "text"}, {"date", "datetime"}, {"date", None}):
        kind = _widest([left, right])
        left, right = _converted(left, kind), _converted(right, kind)
        return _sql("{0} - {1}" if kind == "date" else "epoch({0} - {1})", "number", left, right)
    return None


def _case(node: Expression) -> Expression:
    branches = [branch.args["true"] for branch in node.args["ifs"]]
    if default := node.args.get("default"):
        branches.append(default)
    kind = _kind_of_choice(branches)
    for branch in branches:
        branch.replace(_converted(branch.copy(), kind))
    node.meta["kind"] = kind
    return node


def _cast(node: Expression) -> Expression:
    """A value that does not fit gives a missing one."""
    target = node.args["to"]
    kinds: dict[Kind, bool] = {
        "text": target.is_type(*exp.DataType.TEXT_TYPES),
        "number": target.is_type(*exp.DataType.NUMERIC_TYPES),
        "date": target.is_type("date"),
        "time": target.is_type("time"),
        "datetime": target.is_type(*exp.DataType.TEMPORAL_TYPES),
        "boolean": target.is_type("boolean"),
    }
    kind = next((kind for kind, fits in kinds.items() if fits), None)
    if node.this.is_string and kind in ISO_READERS:
        node.this.set("this", _iso_constant(node.this.name, kind))
    value = _converted(node.this, kind)
    return _sql(f"try_cast({{0}} AS {target.sql('duckdb')})", kind, value)


def _is(node: Expression) -> Expression:
    if kind_of(node.this) == "text":
        is_trimmed = "variable" in node.this.meta
        template = "nullif({0}, '')" if is_trimmed else "nullif(rtrim({0}, ' '), '')"
        node.set("this", _sql(template, "text", node.this))
    node.meta["kind"] = "boolean"
    return node


def _joined(node: Expression) -> Expression:
    parts = [_converted(part, "text") for part in (node.this, node.expression)]
    return _sql("{0} || {1}", "text", *parts)


def _total(node: Expression) -> Expression:
    node.set("this", _converted(node.this, "number"))
    node.meta["kind"] = "number"
    return node


def _window(node: Expression) -> Expression:
    """Rows are sorted into partitions twice as fast by a number as by text."""
    for part in node.args.get("partition_by") or ():
        if kind_of(part) == "text":
            part.replace(_sql("hash({0})", "number", part))
    node.meta["kind"] = _inferred_kind(node)
    return node


def _missing_rank(value: Expression) -> Expression:
    ordinary = str(MISSING_ORDER.index("."))
    if kind_of(value) == "text":
        value = _sql("nullif({0}, '')", "text", value)
    elif variable := value.meta.get("variable"):
        column = identifier(f"{variable}{RANK_SUFFIX}").replace("{", "{{").replace("}", "}}")
        ordinary = f"coalesce({ROW}.{column}, {ordinary})"
    template = f"CASE WHEN {{0}} IS NULL THEN {ordinary} ELSE {len(MISSING_ORDER)} END"
    return _sql(template, "number", value)


def _inferred_kind(node: Expression) -> Kind | None:
    if isinstance(node, exp.Literal):
        return "text" if node.is_string else "number"
    if isinstance(node, COUNTS):
        return "number"
    if isinstance(node, (*CONDITIONS, exp.Escape)):
        return "boolean"
    if isinstance(node, exp.Interval | exp.Distinct):
        return None
    first = node.expressions[0] if isinstance(node, exp.Select) else node.this
    return kind_of(first) if isinstance(first, Expression) else None
