"""Joining the rows of a workbook or a define.xml into the one model."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from clinic.spec.codelists import codelist_name, listed_codelists
from clinic.spec.headings import plain
from clinic.spec.model import DatasetSpec, Spec, ValueRule, VariableSpec
from clinic.spec.predecessors import read_derivation
from clinic.spec.spec_rows import SpecRow, SpecRows, grouped
from clinic.spec.variable_types import UNSTATED, read_format, read_length, read_type, type_named
from clinic.spec.where_clauses import WhereClauses

IS_KEY = re.compile(r"(?i)[1-9]\d*|y|yes|x|true|key|pk")
IS_NO_KEY = re.compile(r"(?i)0|n|no|false|.*SUBJID.*")  # the last is the dataset's list of keys
MOVE_IT = "If this value is the right one, move it there."
NUMBER = re.compile(r"\d+(\.\d+)?")


def assemble(rows: SpecRows) -> Spec:
    _look_up(rows, "method", rows.methods)
    _look_up(rows, "comment", rows.comments)
    spec = Spec(
        study=rows.study,
        datasets={},
        codelists=listed_codelists(rows.terms),
        dictionaries=_dictionaries(rows),
    )
    clauses = WhereClauses(rows)
    descriptions = grouped(rows.datasets, "dataset")
    rules: dict[tuple[str, str], list[SpecRow]] = {}
    for rule in rows.rules:
        rules.setdefault(rule.reference, []).append(rule)
    for name, listed in grouped(rows.variables, "dataset").items():
        listed = _in_order(_once_across_sheets(rows, listed), "order")
        variables = [
            _variable(spec, rows, row, rules.get(row.reference, []), clauses) for row in listed
        ]
        spec.datasets[name] = _dataset(
            rows, _description(rows, descriptions[name]), listed, variables
        )
    _list_unattached(spec, rows)
    clauses.report_unused()
    spec.unread.extend(dict.fromkeys(rows.unread))
    spec.odd_cells.extend(dict.fromkeys(rows.odd_cells))
    return spec


def _dictionaries(rows: SpecRows) -> dict[str, str]:
    dictionaries = {}
    for row in rows.dictionaries + rows.terms:
        name = row["dictionary"] or row["name"]
        if row["id"] and name:
            dictionaries[row["id"]] = f"{name} {row['version']}".strip()
    return dictionaries


def _look_up(rows: SpecRows, field: Literal["method", "comment"], defined: list[SpecRow]) -> None:
    """Replaces the IDs of methods or comments with their text, and lists those that none names."""
    by_id = grouped(defined, "id")
    by_name = {name: lines for name, lines in grouped(defined, "name").items() if len(lines) == 1}
    texts: dict[str, str] = {}  # by the IDs that are used
    for row in rows.datasets + rows.variables + rows.rules:
        cells = []
        for cell in row.all(field):
            lines = by_id.get(cell.upper()) or by_name.get(cell.upper())
            name = lines[0]["id"].upper() if lines else ""
            if name and name not in texts:
                texts[name] = _defined_text(rows, field, by_id[name])
            cells.append(texts.get(name, cell))
        row.cells[field] = [cell for cell in cells if not UNSTATED.fullmatch(cell)]
        if field == "method" and row["expression"]:
            _take_expression(rows, row, f"{row['dataset']}.{row['variable']}", "method")
    for name, lines in by_id.items():
        first, text = lines[0], " ".join(line.words() for line in lines).strip()
        if name not in texts and text:
            reason = "no variable refers to it"
            remedy = f"Give its ID as the {field} of the variable that it is for."
            is_repeated = field == "method" and _variable_has_method(rows, first)
            needed = not (first["is_for_analysis"] or is_repeated)
            rows.leave_unread(
                field, first.sheet, first["id"], reason, remedy if needed else None, text
            )


def _variable_has_method(rows: SpecRows, method: SpecRow) -> bool:
    """Whether a method is named for a variable that has its own method or source already."""
    namesakes = [row for row in rows.variables if row["variable"].upper() == method["name"].upper()]
    of_dataset = [row for row in namesakes if row["dataset"].upper() in method["id"].upper()]
    variables = of_dataset or namesakes
    return bool(variables) and all(row["method"] or row["source"] for row in variables)


def _defined_text(rows: SpecRows, field: Literal["method", "comment"], lines: list[SpecRow]) -> str:
    """The text of one ID, with the rows that go on from it."""
    first = lines[0]
    first.add("text", first.all("method"))
    for above, line in pairwise(lines):
        texts = line.all("text") + line.all("method") + line.all("expression")
        if line["goes_on"] or not first["text"]:
            first.continue_with("text", texts, above.all("text") + above.all("method"))
        elif not set(texts) <= {*first.all("text"), first["expression"]}:
            reason, remedy = "an earlier one has the same ID", "Give it an ID of its own."
            rows.leave_unread(field, line.sheet, line["id"], reason, remedy, line.words())
    if first["expression"]:
        _take_expression(rows, first, first["id"], "text")
    return "\n".join(first.all("text"))


def _take_expression(rows: SpecRows, row: SpecRow, name: str, field: str) -> None:
    """Program code stands in for a description. Beside one, it is withheld from the two sides."""
    code = row["expression"]
    if not row[field]:
        row.cells[field] = [code]
    elif code not in row.all(field):
        reason = "the description was read, but not the program code beside it"
        remedy = "To give both sides that code, copy it into the description."
        if row.sheet:
            remedy = "To give both sides that code, map its column to `method` in `spec_columns`."
        rows.leave_unread("method", row.sheet, name, reason, remedy, code)


def _merged(rows: list[SpecRow]) -> SpecRow:
    """Each field from the first row that has it, and the methods of all."""
    if not rows:
        return SpecRow("")
    merged = replace(rows[0], cells=dict(rows[0].cells))
    for row in rows[1:]:
        merged.unread_cells = merged.unread_cells + row.unread_cells
        for name, texts in row.cells.items():
            if name == "method" or not merged[name]:
                merged.add(name, texts)
    return merged


def _description(rows: SpecRows, descriptions: list[SpecRow]) -> SpecRow:
    """What tables of datasets and captions say of one dataset."""
    merged = _merged(descriptions)
    for row in descriptions:
        for name in ("label", "keys", "structure", "comment"):
            if not set(map(plain, row.all(name))) <= set(map(plain, merged.all(name))):
                reason = f"an earlier row has something else as the {name} of {row['dataset']}"
                text = " ".join(row.all(name))
                rows.leave_unread("text", row.sheet, f"the {name}", reason, MOVE_IT, text)
    return merged


def _once_across_sheets(rows: SpecRows, listed: list[SpecRow]) -> list[SpecRow]:
    """A variable on an overview and on its dataset's sheet is one variable.

    One that is twice on one sheet stays so, for lint to report.
    """
    kept = {}
    for first, *others in grouped(listed, "variable").values():
        elsewhere = [row for row in others if row.sheet != first.sheet]
        kept.update({row: row for row in others if row.sheet == first.sheet})
        defining_first = sorted([first, *elsewhere], key=lambda row: row.is_secondary)
        kept[first] = _merged(defining_first)
        for row in defining_first[1:]:
            _report_conflicts(rows, kept[first], row)
    return [kept[row] for row in listed if row in kept]


def _report_conflicts(rows: SpecRows, kept: SpecRow, other: SpecRow) -> None:
    """What a second sheet says of a variable, where the first has said something else."""
    for name in ("label", "type", "length", "format", "source", "codelist", "comment"):
        text = other[name]
        is_same_type = name == "type" and type_named(text) == type_named(kept[name])
        if not text or text.lower() == kept[name].lower() or is_same_type:
            continue
        problem = f"the {name} is {text!r}, but {kept[name]!r} on sheet {kept.sheet!r}"
        if name != "comment" and not other.is_secondary:
            rows.report_odd_cell(other, problem, text)
        elif name in ("label", "source", "comment"):
            reason = f"sheet {kept.sheet!r} gives the variable another {name}"
            place = f"row {other.numbers[0] + 1}"
            rows.leave_unread("cell", other.sheet, place, reason, MOVE_IT, text)


def _in_order(rows: list[SpecRow], field: str) -> list[SpecRow]:
    """By the field's numbers if each row has one, and else as they stand."""
    if all(NUMBER.fullmatch(row[field]) for row in rows):
        return sorted(rows, key=lambda row: float(row[field]))
    return rows


def _dataset(
    rows: SpecRows, description: SpecRow, listed: list[SpecRow], variables: list[VariableSpec]
) -> DatasetSpec:
    keys = _keys(description, listed)
    for row in listed:
        key = row["key"]
        if not (IS_KEY.fullmatch(key) or IS_NO_KEY.fullmatch(key) or UNSTATED.fullmatch(key)):
            rows.report_odd_cell(row, f"the key {key!r} is neither a position nor Y or N", key)
        if not (NUMBER.fullmatch(row["order"]) or UNSTATED.fullmatch(row["order"])):
            rows.report_odd_cell(row, f"the order {row['order']!r} is not a number", row["order"])
    return DatasetSpec(
        label=description["label"] or None,
        structure=description["structure"] or None,
        method="\n".join(description.all("method") + description.all("comment")) or None,
        keys=list(dict.fromkeys(key.upper() for key in keys)),
        variables=variables,
    )


def _keys(description: SpecRow, listed: list[SpecRow]) -> list[str]:
    """The dataset's list of keys, which may stand on a variable's row; or else the marked rows."""
    lists_on_rows = [row["key"] for row in listed if "SUBJID" in row["key"].upper()]
    text = description["keys"] or next(iter(lists_on_rows), "")
    names = [] if UNSTATED.fullmatch(text) else re.findall(r"\w+", text.replace(" and ", " "))
    marked = [row for row in listed if IS_KEY.fullmatch(row["key"])]
    return names or [row["variable"] for row in _in_order(marked, "key")]


def _variable(
    spec: Spec, rows: SpecRows, row: SpecRow, rules: list[SpecRow], clauses: WhereClauses
) -> VariableSpec:
    codelist = codelist_name(spec, row)
    format = read_format(row, has_codelist=bool(codelist))
    type = read_type(rows, row, format)
    variable = VariableSpec(
        name=row["variable"].upper(),
        label=row["label"].replace("\n", " ") or None,
        type=type,
        length=read_length(rows, row),
        format=format,
        informat=row["informat"] or None,
        codelist=codelist,
        rules=[_rule(spec, rows, rule, clauses) for rule in rules],
        **read_derivation(row, type),
    )
    differs_on_some_rows = any(
        rule.method or rule.source not in (None, variable.source) for rule in variable.rules
    )
    if variable.source and differs_on_some_rows:
        variable.source, variable.method = None, variable.source
    return variable


def _rule(spec: Spec, rows: SpecRows, row: SpecRow, clauses: WhereClauses) -> ValueRule:
    type = read_type(rows, row, row["format"])
    return ValueRule(
        where=clauses.of(row),
        label=row["label"] or None,
        type=type,
        codelist=codelist_name(spec, row),
        **read_derivation(row, type),
    )


def _list_unattached(spec: Spec, rows: SpecRows) -> None:
    """Datasets with no variables, and rules for variables that are not listed."""
    for row in rows.datasets:
        if row["dataset"].upper() not in spec.datasets:
            reason, remedy = "none of its variables is listed", "List them, or delete the row."
            rows.leave_unread("dataset", row.sheet, row["dataset"], reason, remedy, row.words())
    for rule in rows.rules:
        dataset = spec.datasets.get(rule["dataset"].upper())
        if not dataset or not dataset.variable(rule["variable"]):
            name = f"{rule['dataset']}.{rule['variable']}".strip(".")
            reason = "it does not belong to a variable that the spec lists"
            remedy = "Name its dataset and its variable, and list that variable."
            rows.leave_unread("rule", rule.sheet, name, reason, remedy, rule.words())
