"""Turns what is formal in a method into a rule.

The grammar reads each sentence as clauses, and this module puts the clauses together. Where the
words leave something open, the rule allows every reading, so that it never blames a right value.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlglot import exp

from clinic import cdisc
from clinic.rules.catalog import Reference
from clinic.rules.lookups import UNKNOWN, tied_condition, tied_value
from clinic.rules.method_words import Clause, Wording
from clinic.rules.notation import RuleError
from clinic.rules.parsing import COMPARISONS, Expression, as_sql, call, is_call, is_missing, parse
from clinic.rules.resolving import resolve
from clinic.rules.rule import Origin, Rule, has_too_many_readings
from clinic.rules.selections import SELECTION_CLAUSES, selection
from clinic.rules.target import RuleTarget

SAS_SIGNS = {"THEN", "<", "<=", ">", ">=", "^=", "~=", "LT", "LE", "GT", "GE", "NE"}
SHOWN_LENGTH = 80  # a longer rule is not quoted in a finding's summary


@dataclass
class Translation:
    rule: Rule | None = None
    reason: str | None = None  # why there is no rule, or why it covers only a part of the method
    coded_from: Reference | None = None  # the variable whose code or decode this one is
    is_remark: bool = False  # it says nothing of the values, like "See ADRG"


@dataclass
class _Statements:
    """A method's clauses, by what they do. Values and conditions are text for the parser."""

    cases: list[tuple[str, str]] = field(default_factory=list)
    is_ordered: bool = True  # each case after the first starts with "else"
    fields: dict[str, list[list[str]]] = field(default_factory=lambda: defaultdict(list))

    def firsts(self, kind: str) -> list[str]:
        return [fields[0] for fields in self.fields[kind] if fields]


def translate(wording: Wording, target: RuleTarget, half_away: bool = False) -> Translation:
    """`half_away` says that the spec, somewhere else, rounds a half away from zero."""
    clauses, unread = _read(wording, target)
    if not unread and all(clause.kind == "remark" for clause in clauses):
        return Translation(reason="the spec gives no method", is_remark=True)
    reason = _unread_reason(wording) if unread else None
    if unread:
        # "Missing if" holds whatever the rest of the method says.
        clauses = [clause for clause in clauses if clause.kind in ("missing", "not_imputed")]
    coded = [wording.reference(c.fields[0].strip("`")) for c in clauses if c.kind == "coded"]
    try:
        builder = _Builder(wording, target, half_away or wording.mentions("half_away"))
        rule = builder.rule(clauses)
    except RuleError as error:
        return Translation(reason=f"its method cannot be applied: {error}")
    if _names(clauses, UNKNOWN) or (rule is None and not coded):
        reason = _unread_reason(wording)
    return Translation(rule, reason, coded[0] if coded else None)


def condition(text: str, wording: Wording) -> Expression | None:
    """A condition on a row, such as a value-level one, resolved. None if it is not all formal."""
    own_words = Wording(text, wording.dataset, wording.variable, wording.catalog)
    sentences = own_words.sentences
    meaning = sentences[0].matcher.whole("known") if len(sentences) == 1 else None
    try:
        tree = parse(meaning or text, wording.catalog.get(wording.dataset, ()))
        return resolve(tree, wording.dataset, wording.catalog)
    except RuleError:
        return None


def records_rule(wording: Wording) -> Rule | None:
    """The source records that a dataset's method asks for, if its first sentence is formal."""
    others = wording.sentences[1:]
    said = wording.sentences[0].read("dataset_records") if wording.sentences else None
    if not said or any(sentence.matcher.anywhere("leaves_out") for sentence in others):
        return None
    source, text = said[0].fields
    try:
        tree = parse(text or "TRUE")
        named = {column.table for column in tree.find_all(exp.Column)} - {""}
        if len(named) > 1:
            named -= {"ADSL"}
        source = source or (named.pop() if len(named) == 1 else "")
        if not source or source == wording.dataset or tree.find(exp.Select):
            return None
        tree = resolve(tree, source, wording.catalog)
    except RuleError:
        return None
    return Rule(wording.dataset, None, tree, origin="method", check="records", source=source)


def _read(wording: Wording, target: RuleTarget) -> tuple[list[Clause], bool]:
    """The clauses, and whether a sentence that may change them was not read."""
    is_sql = wording.text.upper().startswith("CASE WHEN ") and "SELECT" not in wording.text.upper()
    if is_sql:
        return [Clause("value", [wording.text])], False
    clauses: list[Clause] = []
    unread = []
    for sentence in wording.sentences:
        said = sentence.read("sentence")
        converts_text = target.kind in ("date", "datetime") and _names(clauses, "DTC")
        is_understood = said is not None and not _names(said, UNKNOWN)
        if converts_text and not is_understood and sentence.matcher.anywhere("partial_dates"):
            said = [Clause("fallback", [])]  # imputing cannot change a date that is complete
        clauses += said or []
        if said is None:
            unread.append(sentence)
    if any(clause.kind in ("position", "order") for clause in clauses):
        # Beside the choice of a record, words that name nothing and narrow nothing only explain it.
        unread = [sentence for sentence in unread if sentence.matcher.anywhere("narrowing")]
    return clauses, bool(unread)


def _names(clauses: list[Clause], text: str) -> bool:
    return any(text in part for clause in clauses for part in clause.fields)


def _unread_reason(wording: Wording) -> str:
    if wording.unknown_names:
        return f"its method names {wording.unknown_names[0]}, which is in neither spec nor SDTM"
    return "its method is not formal"


class _Builder:
    def __init__(self, wording: Wording, target: RuleTarget, half_away: bool) -> None:
        self._wording, self._target, self._half_away = wording, target, half_away
        self._own = target.own

    def rule(self, clauses: list[Clause]) -> Rule | None:
        said = self._sorted(clauses)
        check = "rule"
        value: str | None
        if any(clause.kind in SELECTION_CLAUSES for clause in clauses):
            if not (said.fields["position"] or said.fields["order"]):
                return None
            value, check = selection(clauses, self._target, self._wording.catalog), "selection"
        else:
            value = self._cases(said)
        if value is None and not (said.fields["missing"] or said.fields["not_imputed"]):
            return None
        text = self._finished(value or self._own, said)
        tree = self._resolved(text)
        if has_too_many_readings(tree):
            raise RuleError("it leaves too much open")
        exempt = " OR ".join(f"({self._condition(part)})" for part in said.firsts("exempt"))
        rows = self._resolved(f"NOT coalesce({exempt}, TRUE)") if exempt else None
        check, origin, problem = self._described(said, check, tree)
        texts = {node.name for node in tree.find_all(exp.Literal) if node.is_string}
        words = {text for text in texts if text.isupper() and len(text) > 1}
        return Rule(
            self._target.dataset,
            self._target.variable,
            tree,
            rows,
            origin,
            check,
            problem,
            sas_value=_as_sas_reads(tree) if self._is_in_sas_notation() else None,
            is_guess=bool(said.fields["guess"]),
            unquoted=frozenset(words - self._wording.quoted_texts),
        )

    def _sorted(self, clauses: list[Clause]) -> _Statements:
        said = _Statements()
        for kind, fields in clauses:
            said.fields[kind].append(fields)
            if kind in ("when", "else_when"):
                said.is_ordered &= kind == "else_when" or not said.cases
                said.cases.append((fields[0], fields[1]))
        if codes := self._codes(said):
            subject = self._coded_variable(said)
            said.cases += [(f"{subject} = {key}", value) for key, value in codes]
        return said

    def _codes(self, said: _Statements) -> list[list[str]]:
        """In `1 = 'MILD'`, the side that has the variable's own kind is its value."""
        codes = list(said.fields["code"])
        for pair in said.fields["pair"]:
            is_text = [part[0] in "'\"" for part in pair]
            if is_text[0] == is_text[1] or self._target.kind is None:
                raise RuleError("it does not say which side of each pair is the code")
            is_value_first = is_text[0] == (self._target.kind == "text")
            codes.append(pair[::-1] if is_value_first else pair)
        return codes

    def _coded_variable(self, said: _Statements) -> str:
        named = [*said.firsts("by"), *said.firsts("coded")]
        candidates = named or [str(variable) for variable in self._wording.inputs]
        twin = self._target.variable.removesuffix("N")
        if not candidates and twin != self._target.variable:
            candidates = [twin]
        if len(candidates) != 1:
            raise RuleError("it does not say which variable the codes are for")
        return candidates[0]

    def _cases(self, said: _Statements) -> str | None:
        defaults = [*said.firsts("value"), *said.firsts("else")]
        if len(defaults) == 2 and not said.cases and defaults[1] == "NULL":
            defaults.pop()  # "X. Otherwise missing."
        if len(defaults) > 1:
            raise RuleError("it gives more than one value")
        if not said.cases:
            return self._value(defaults[0]) if defaults else None
        if not defaults and all(when == UNKNOWN for when, _ in said.cases):
            return None
        is_carried = self._target.variable in cdisc.BASELINE_OF
        if is_carried and any("BLFL" in when for when, _ in said.cases):
            return None  # "If ABLFL = 'Y' then BASE = AVAL" takes for granted that it is retained
        branches = [
            f"WHEN {self._condition(when)} THEN {self._value(then)}" for when, then in said.cases
        ]
        default = self._value(defaults[0]) if defaults else self._unstated_default(said)
        orders = [branches]
        is_list_of_codes = bool(said.fields["code"] or said.fields["pair"])
        if not said.is_ordered and not is_list_of_codes:
            orders.append(branches[::-1])  # in SAS the last IF wins, and in prose the first
        return _either([f"CASE {' '.join(order)} ELSE {default} END" for order in orders])

    def _unstated_default(self, said: _Statements) -> str:
        """A row that meets no case may hold anything but a constant that belongs to a case."""
        values = [parse(value) for _, value in said.cases]
        constants = [as_sql(value) for value in values if value.is_string or value.is_number]
        if not constants or said.fields["code"] or said.fields["pair"]:
            return f"either(NULL, {self._own})"
        other = f"CASE WHEN {self._own} NOT IN ({', '.join(constants)}) THEN {self._own} END"
        return f"either(NULL, {other})"

    def _finished(self, value: str, said: _Statements) -> str:
        """The value, with the clauses that qualify it."""
        if said.fields["add_one"]:
            value = f"({value}) + ifn(({value}) >= 0, 1, 0)"
        if self._target.variable.endswith("DY") and not said.cases and value.endswith("+ 1"):
            # The formula is often given only for the days after the anchor.
            value = f"either({value}, ifn({value} <= 0, {value} - 1, {value}))"
        for decimals in said.firsts("round")[:1]:
            halves = [value] if self._half_away else [value, f"({value}) * (1 - 1e-9)"]
            value = _either([f"round({half}, {decimals})" for half in halves])
        for fields in said.fields["fallback"][:1]:
            value = f"coalesce({value}, {self._value(fields[0]) if fields else self._own})"
        if "||" in value:  # SAS joins what is there, and SQL gives nothing if a part is missing
            value = f"coalesce({value}, {self._own})"
        value = self._with_open_dates(value, said)
        # ADaM leaves it to the sponsor whether a change is given at and before baseline.
        name = self._target.variable
        is_relative_to_baseline = "BASE" in cdisc.formula_inputs(name) or "OTHER." in value
        is_on_every_row = self._wording.mentions("every_record")
        if said.fields["maybe_missing"] or (is_relative_to_baseline and not is_on_every_row):
            value = f"either({value}, NULL)"
        if missing := self._missing_where(said):
            value = f"CASE WHEN {missing} THEN NULL ELSE {value} END"
        return value

    def _with_open_dates(self, value: str, said: _Statements) -> str:
        """Unless the method says otherwise, partial ISO 8601 text may have been imputed."""
        kind, own = self._target.kind, self._own
        if kind not in ("date", "datetime") or "DTC" not in value:
            return value
        if kind == "datetime":
            day = value.replace("iso_datetime(", "iso_date(")
            if "SELECT" in value:
                return f"CASE WHEN iso_date({own}) = iso_date({day}) THEN {own} ELSE {day} END"
            return f"either({value}, coalesce(iso_datetime({value}), {own}))"
        if said.fields["fallback"] or said.fields["strict"] or said.cases:
            return value
        return f"either({value}, coalesce(iso_date({value}), {own}))"

    def _missing_where(self, said: _Statements) -> str:
        conditions = [self._condition(part) for part in said.firsts("missing")]
        if said.fields["not_imputed"]:
            flags = [f"{date.variable}F" for date in self._wording.inputs]
            names = self._wording.catalog[self._target.dataset]
            conditions += [f"{flag} IS NOT NULL" for flag in flags if flag in names]
        return " OR ".join(f"({part})" for part in conditions)

    def _value(self, text: str) -> str:
        tree = parse(text.replace("OWN_VALUE", self._own))
        is_words = tree.is_string and tree.name.strip() and not _is_number(tree.name)
        if is_words and self._target.kind not in ("text", None):
            raise RuleError(f"it gives the text {text} to a variable that is not text")
        _refuse_loose_summaries(tree)
        return as_sql(tied_value(tree, self._target, self._wording.catalog))

    def _condition(self, text: str) -> str:
        tree = parse(text)
        _refuse_loose_summaries(tree)
        target = self._target._replace(type="date")  # its ISO 8601 text is compared as dates
        return as_sql(tied_condition(tree, target, self._wording.catalog))

    def _resolved(self, text: str) -> Expression:
        return resolve(parse(text), self._target.dataset, self._wording.catalog)

    def _described(
        self, said: _Statements, check: str, tree: Expression
    ) -> tuple[str, Origin, str]:
        """The check's name, the rule's origin, and the words for a value that breaks it."""
        values = said.firsts("value")
        if check == "selection":
            return check, "method", "is not set on the records that its method picks"
        if said.cases or not values:
            return "rule", "method", "breaks the spec's rule"
        if tree.find(exp.Select):
            if "OTHER." in as_sql(tree):
                return "baseline", "method", "is not the value of the baseline record"
            return "lookup", "method", "is not the value that its method looks up"
        value = parse(values[0])
        if isinstance(value, exp.Column) and not value.name.endswith("DTC"):
            return "copy", "source", f"differs from {as_sql(value)}"
        texts = [name for name in value.find_all(exp.Column) if name.name.endswith("DTC")]
        if texts and (isinstance(value, exp.Column) or is_call(value, "ISO_DATE", "ISO_DATETIME")):
            if self._target.kind == "text":
                return "copy", "source", f"differs from {as_sql(texts[0])}"
            return "date", "method", f"is not the date of {as_sql(texts[0])}"
        shown = values[0].replace("`", "")
        is_short = (
            len(shown) <= SHOWN_LENGTH and "either(" not in shown and "OWN_VALUE" not in shown
        )
        return "formula", "method", f"is not {shown}" if is_short else "breaks the spec's formula"

    def _is_in_sas_notation(self) -> bool:
        return any(token.upper in SAS_SIGNS for token in self._wording.tokens)


def _refuse_loose_summaries(tree: Expression) -> None:
    if any(not summary.find_ancestor(exp.Select) for summary in tree.find_all(exp.AggFunc)):
        raise RuleError("it does not say which rows are summarised")


def _either(values: list[str]) -> str:
    return values[0] if len(values) == 1 else f"either({', '.join(values)})"


def _is_number(text: str) -> bool:
    return text.strip().lstrip("-").replace(".", "", 1).isdigit()


def _as_sas_reads(tree: Expression) -> Expression | None:
    """The tree with a missing value as the lowest of all. None if it compares no values."""
    root = exp.Paren(this=tree.copy())
    comparisons = [
        node
        for node in root.find_all(*COMPARISONS)
        if not any(side.is_string for side in (node.this, node.expression))
        and not (isinstance(node, exp.EQ) and node.find_ancestor(exp.Select))
    ]
    for node in reversed(comparisons):
        is_present = [
            exp.Not(this=is_missing(side.copy())) for side in (node.this, node.expression)
        ]
        order = type(node)(
            this=exp.Paren(this=is_present[0]), expression=exp.Paren(this=is_present[1])
        )
        node.replace(call("COALESCE", node.copy(), order))
    return root.this.pop() if comparisons else None
