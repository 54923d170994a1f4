"""Ties the queries of a method to its row: the same subject, or the same subject and parameter."""

from sqlglot import exp

from clinic import cdisc
from clinic.rules.catalog import Catalog
from clinic.rules.links import link_keys
from clinic.rules.notation import RuleError
from clinic.rules.parsing import Expression, as_sql, call, is_call, parse
from clinic.rules.rule import EITHER
from clinic.rules.target import RuleTarget

OF_SUBJECT, OF_SERIES = "SUBJECT_RECORDS", "SERIES_RECORDS"  # the grammar's names for the tables
OTHER = "OTHER"  # the records, where their dataset's name already stands for the row's own record
UNKNOWN = "either(TRUE, FALSE)"


def tied_value(value: Expression, target: RuleTarget, catalog: Catalog) -> Expression:
    """A value that names records without saying which is the value of any one of the subject's."""
    if _loose_sources(value, target.dataset, catalog):
        any_record = f"(SELECT first({as_sql(value)}) FROM {OF_SUBJECT})"
        value = parse(f"either({any_record}, NULL)")
    return _tied(value, target, catalog)


def tied_condition(condition: Expression, target: RuleTarget, catalog: Catalog) -> Expression:
    """A condition that names records without saying which can hold only if some record meets it."""
    if _loose_sources(condition, target.dataset, catalog):
        may_hold_with_no_record = condition.find(exp.Is, exp.Not, exp.NEQ, exp.Or)
        some_record = f"EXISTS (SELECT 1 FROM {OF_SUBJECT} WHERE {as_sql(condition)})"
        condition = parse(UNKNOWN if may_hold_with_no_record else f"either({some_record}, FALSE)")
    return _tied(condition, target, catalog)


def _loose_sources(tree: Expression, dataset: str, catalog: Catalog) -> list[str]:
    """The datasets that are named outside any query, though the row has no one record in them."""
    outside = [name for name in tree.find_all(exp.Column) if not name.find_ancestor(exp.Select)]
    return _unlinked(outside, dataset, catalog)


def _unlinked(columns: list[exp.Column], dataset: str, catalog: Catalog) -> list[str]:
    named = dict.fromkeys(column.table for column in columns if column.table not in ("", dataset))
    return [source for source in named if not link_keys(dataset, source, catalog)]


def _tied(tree: Expression, target: RuleTarget, catalog: Catalog) -> Expression:
    root = exp.Paren(this=tree)
    for query in reversed(list(root.find_all(exp.Select))):
        table = query.args["from_"].this
        if table.name in (OF_SUBJECT, OF_SERIES):
            _tie(query, table, target, catalog)
    return root.this.pop()


def _tie(query: exp.Select, table: exp.Table, target: RuleTarget, catalog: Catalog) -> None:
    columns = [name for name in query.find_all(exp.Column) if name.parent_select is query]
    dataset, is_series = target.dataset, table.name == OF_SERIES
    source = _series_source(columns, dataset) if is_series else _source(columns, dataset, catalog)
    if source is None:
        if not isinstance(query.parent, exp.Exists):
            raise RuleError("its lookup does not name one dataset")
        query.parent.replace(parse(UNKNOWN))
        return
    is_shadowing = source == dataset or bool(link_keys(dataset, source, catalog))
    name = OTHER if is_shadowing else source
    for column in columns:
        if column.table in ("", source) and column.name in catalog[source]:
            column.set("table", exp.to_identifier(name, quoted=True))
    records = exp.Table(this=exp.to_identifier(source, quoted=True))
    table.replace(records.as_(OTHER, quoted=True) if is_shadowing else records)
    ties = _series_ties if is_series else _subject_ties
    for tie in ties(name, source, target, catalog):
        query.where(parse(tie), copy=False)
    if isinstance(query.parent, exp.Subquery):
        is_for_some_parameters = "PARAMCD" in catalog[dataset] and not is_series
        is_for_some_records = parent_number(source) in target.renumbered
        query.parent.replace(_summary(query, target, is_for_some_parameters or is_for_some_records))


def _source(columns: list[exp.Column], dataset: str, catalog: Catalog) -> str | None:
    sources = _unlinked(columns, dataset, catalog)
    return sources[0] if len(sources) == 1 else None


def _series_source(columns: list[exp.Column], dataset: str) -> str | None:
    sources = {column.table for column in columns} - {"", *cdisc.SUBJECT_LEVEL_DATASETS}
    if len(sources) > 1:
        return None
    return sources.pop() if sources else dataset


def parent_number(source: str) -> str | None:
    """AESEQ for SUPPAE."""
    return f"{source.removeprefix('SUPP')}SEQ" if source.startswith("SUPP") else None


def _subject_ties(name: str, source: str, target: RuleTarget, catalog: Catalog) -> list[str]:
    dataset, number = target.dataset, parent_number(source)
    ties = [f"{name}.USUBJID = {dataset}.USUBJID"]
    if number in catalog[dataset] and number not in target.renumbered:
        ties.append(f"cast({name}.IDVARVAL AS DOUBLE) = {dataset}.{number}")
    return ties


def _series_ties(name: str, source: str, target: RuleTarget, catalog: Catalog) -> list[str]:
    dataset = target.dataset
    ties = _subject_ties(name, source, target, catalog)
    test = f"{source[:2]}TESTCD"
    if test in catalog[source] and link_keys(dataset, source, catalog):
        return [*ties, f"{name}.{test} = {source}.{test}"]
    for key in ("PARAMCD", "BASETYPE"):
        if key in catalog[source] and key in catalog[dataset]:
            ties.append(f"{name}.{key} IS NOT DISTINCT FROM {dataset}.{key}")
    return ties


def _summary(query: exp.Select, target: RuleTarget, is_for_some_rows: bool) -> Expression:
    """The query's value. Where the method does not choose among the records, any is allowed."""
    summary = query.expressions[0]
    value = summary.this
    is_iso_text = isinstance(value, exp.Column) and value.name.endswith("DTC")
    if is_iso_text and target.kind != "text":
        value = call("ISO_DATE", value.copy())
        summary.set("this", value)
    if isinstance(summary, exp.Sum):
        total = as_sql(exp.Subquery(this=query.copy()))
        return parse(f"either({total}, coalesce({total}, 0))")
    if not isinstance(summary, exp.First):
        return exp.Subquery(this=query.copy())
    own = target.own
    lowest = as_sql(exp.Subquery(this=query.select(exp.Min(this=value.copy()), append=False)))
    value_sql = as_sql(value)
    as_text = f"ifn(cast({value_sql} AS VARCHAR) = cast({own} AS VARCHAR), 0, 1)"
    as_number = f"abs(cast({value_sql} AS DOUBLE) - cast({own} AS DOUBLE))"
    if target.kind is None:  # the spec gives no type
        distance = f"coalesce({as_number}, {as_text})"
    else:
        distance = as_text if target.kind == "text" else as_number
    nearest_query = query.select(parse(f"arg_min({value_sql}, {distance})"), append=False)
    nearest = as_sql(exp.Subquery(this=nearest_query))
    allowed = [lowest, f"coalesce({nearest}, {lowest})"]
    is_partly_read = any(is_call(node, EITHER) for node in query.walk())
    if is_partly_read:
        # The records are among those that meet the part that was read.
        return parse(f"either({nearest.replace(as_sql(parse(UNKNOWN)), 'TRUE')}, NULL)")
    if is_for_some_rows:
        allowed.append("NULL")
    return parse(f"either({', '.join(allowed)})")
