"""Each variable's rules, and where they come from.

A variable takes the first of: rules.yaml, its method, and ADaM's definition of its name.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from sqlglot import exp

from clinic import cdisc
from clinic.checks import adam_definitions
from clinic.datasets import Dataset
from clinic.errors import ClinicError, did_you_mean
from clinic.rules import methods
from clinic.rules.catalog import Catalog, Reference
from clinic.rules.evaluation import DatasetCatalog, Tables
from clinic.rules.method_words import Wording
from clinic.rules.notation import RuleError
from clinic.rules.parsing import Expression, parse
from clinic.rules.resolving import is_on_row, reference, resolve
from clinic.rules.rule import Rule
from clinic.rules.rules_file import RECORDS, Entries, RuleEntry, as_rule, read_rules
from clinic.rules.target import RuleTarget
from clinic.spec.answers import CLARIFIED, SpecAnswer, amendments, as_first_written, without_answers
from clinic.spec.model import Spec, ValueRule, VariableSpec
from clinic.spec.renumbering import renumbered


@dataclass
class ChosenRules:
    """What is known of one variable's values, or of one dataset's records."""

    rules: list[Rule] = field(default_factory=list)  # several, where each speaks for some rows
    reason: str | None = None  # why it has none, or why they cover only a part of the method
    definitions: list[Rule] = field(default_factory=list)  # ADaM's, where `rules` displace them
    coded_from: Reference | None = None  # the variable that it is a code or decode of
    unused: list[str] = field(default_factory=list)  # why its entry in rules.yaml is not used


class RuleBook:
    """`sdtm` may also hold datasets that the spec lacks. Only their names are read."""

    def __init__(
        self,
        spec: Spec,
        sdtm: Mapping[str, Dataset],
        written: Entries,
        answers: Sequence[SpecAnswer] = (),
    ) -> None:
        self.spec, self.written, self.answers = as_first_written(spec), written, answers
        described = {
            name: list(dict.fromkeys(variable.name for variable in dataset.variables))
            for name, dataset in spec.datasets.items()
        }
        self.catalog: Catalog = ChainMap(described, DatasetCatalog(sdtm))  # type: ignore[arg-type]
        self.renumbered = renumbered(spec)
        self.ruling, self.wording = cache(self._ruling), cache(self._wording)

    def rules(self, dataset: str, variable: str) -> list[Rule]:
        return self.ruling(dataset, variable).rules

    def tables(self, datasets: Mapping[str, Dataset], sdtm: Mapping[str, Dataset]) -> Tables:
        """One side's datasets and the SDTM, ready for its rules to be evaluated on."""
        types = {
            name: {variable.name: variable.type for variable in reversed(dataset.variables)}
            for name, dataset in self.spec.datasets.items()
        }
        return Tables(ChainMap(datasets, sdtm), types, self.renumbered)  # type: ignore[arg-type]

    def method(self, dataset: str, variable: str) -> str:
        """The spec's words and the answers on a variable, or with RECORDS on a dataset's rows."""
        return "\n".join([self._as_stated(dataset, variable), *self._amendments(dataset, variable)])

    def predates_answers(self, dataset: str, variable: str) -> bool:
        """Whether its rules were made without today's answers. They stay in force even so."""
        if entries := self.written.get(dataset, {}).get(variable):
            return any(entry.is_stale(self.method(dataset, variable)) for entry in entries)
        return bool(self._amendments(dataset, variable))

    def _amendments(self, dataset: str, variable: str) -> list[str]:
        place = dataset if variable == RECORDS else f"{dataset}.{variable}"
        return amendments(place, self.answers)

    def _as_stated(self, dataset: str, variable: str) -> str:
        described = self.spec.datasets[dataset]
        if variable == RECORDS:
            return described.method or ""
        stated = described.variable(variable)
        return stated.text if stated else ""

    def _wording(self, dataset: str, variable: str) -> Wording:
        return Wording(self._as_stated(dataset, variable), dataset, variable, self.catalog)

    def _ruling(self, dataset: str, variable: str) -> ChosenRules:
        """`variable` may be RECORDS."""
        rules, unused = self._from_file(dataset, variable)
        if rules:
            return ChosenRules(rules, unused=unused)
        stated = self.spec.datasets[dataset].variable(variable)
        if variable == RECORDS:
            ruling = self._records(dataset)
        elif stated is None:
            ruling = ChosenRules(reason="it is not in the spec")
        else:
            ruling = self._from_spec(dataset, stated)
        ruling.unused = unused
        return ruling

    def _from_file(self, dataset: str, variable: str) -> tuple[list[Rule], list[str]]:
        rules, unused = [], []
        for entry in self.written.get(dataset, {}).get(variable, []):
            if _is_stale(entry, self._as_stated(dataset, variable)):
                unused.append("the method has changed since the rule was written")
                continue
            try:
                rules.append(as_rule(entry, dataset, variable, self.catalog))
            except RuleError as error:
                unused.append(str(error))
        return rules, unused

    def _records(self, dataset: str) -> ChosenRules:
        rule = methods.records_rule(self.wording(dataset, RECORDS))
        if rule is None:
            return ChosenRules(reason="the spec does not state it as a formal rule")
        return ChosenRules([rule])

    def _from_spec(self, dataset: str, stated: VariableSpec) -> ChosenRules:
        general = self._translate(dataset, stated, stated)
        ruling = ChosenRules(reason=general.reason, coded_from=general.coded_from)
        ruling.rules = self._by_value(dataset, stated, general)
        if stated.rules and ruling.rules and general.is_remark:
            ruling.reason = None
        if self.spec.datasets[dataset].table or stated.name in self.renumbered[dataset]:
            return ruling
        wording = self.wording(dataset, stated.name)
        target = RuleTarget(dataset, stated.name, stated.type)
        is_qualified_copy = bool(stated.source and stated.method)
        definitions = adam_definitions.definitions(target, wording, self.baseline_keys(dataset))
        is_made_anew = (stated.origin or "").lower() in ("derived", "assigned")
        if is_made_anew or not general.is_remark:
            definitions = [_as_rederived(rule, self.catalog) for rule in definitions]
        if ruling.rules:
            ruling.definitions = [self._on_its_rows(rule) for rule in definitions]
        elif not stated.rules and not is_qualified_copy:
            fitting = [rule for rule in definitions if adam_definitions.fits_method(rule, wording)]
            ruling.rules = [self._on_its_rows(rule) for rule in fitting]
        if ruling.rules and general.is_remark and not stated.rules:
            ruling.reason = None
        return ruling

    def _by_value(
        self, dataset: str, stated: VariableSpec, general: methods.Translation
    ) -> list[Rule]:
        """The value-level rules, and the variable's own for the rows that they leave."""
        wording = self.wording(dataset, stated.name)
        alike: dict[tuple[str | None, ...], list[ValueRule]] = {}
        for level in stated.rules:
            if level.source or level.method or level.comment:
                alike.setdefault((level.source, level.method, level.comment), []).append(level)
        rules, spoken_for, is_all_read = [], [], True
        for levels in alike.values():
            translation = self._translate(dataset, stated, levels[0])
            if translation.is_remark:
                continue
            parsed = [methods.condition(level.where, wording) for level in levels]
            conditions = [condition for condition in parsed if condition is not None]
            is_all_read &= len(conditions) == len(parsed)
            spoken_for += conditions
            if translation.rule and conditions:
                rules.append(_limited(translation.rule, _any_of(conditions)))
        if general.rule and is_all_read:
            rest = exp.not_(_holds(_any_of(spoken_for))) if spoken_for else None
            rules.append(_limited(general.rule, rest))
        return [self._on_its_rows(rule) for rule in rules]

    def _translate(
        self, dataset: str, stated: VariableSpec, said: VariableSpec | ValueRule
    ) -> methods.Translation:
        text = said.method or said.source or said.comment or ""
        if said.method and said.comment:
            comment = Wording(said.comment, dataset, stated.name, self.catalog)
            if comment.mentions("qualifying"):
                text = f"{said.method.rstrip().removesuffix('.')}. {said.comment}"
        wording = Wording(text, dataset, stated.name, self.catalog, said.source)
        half_away = self.wording(dataset, RECORDS).mentions("half_away")
        target = RuleTarget(
            dataset, stated.name, said.type or stated.type, self.renumbered[dataset]
        )
        translation = methods.translate(wording, target, half_away)
        # The source of a derived variable may be only its input, and a comment only an example.
        is_derived = (said.origin or stated.origin or "").lower() == "derived"
        is_namesake = (said.source or "").endswith(f".{stated.name}")
        may_be_input = is_derived and not is_namesake
        if translation.rule and not said.method and (may_be_input or not said.source):
            translation.rule = replace(translation.rule, is_guess=True)
        return translation

    def _on_its_rows(self, rule: Rule) -> Rule:
        """Leaves out the rows that have no source record, and those that were imputed."""
        columns = [column for column in rule.value.find_all(exp.Column) if is_on_row(column)]
        sources = {name.dataset for column in columns if (name := reference(column))}
        sources.discard(rule.dataset)
        conditions = [f"{name}.USUBJID IS NOT NULL" for name in sorted(sources)]
        is_of_subject = all(name.dataset in cdisc.SUBJECT_LEVEL_DATASETS for name in rule.reads)
        holds_for_imputed = rule.variable in cdisc.FORMULAS or rule.check == "baseline"
        if not (holds_for_imputed or (is_of_subject and rule.reads)):
            if "DTYPE" in self.catalog[rule.dataset]:
                conditions.append("DTYPE IS NULL")
            if "PARAMTYP" in self.catalog[rule.dataset] and sources:
                conditions.append("PARAMTYP <> 'DERIVED'")
        if not conditions:
            return rule
        return _limited(rule, resolve(parse(" AND ".join(conditions)), rule.dataset, self.catalog))

    def baseline_keys(self, dataset: str) -> list[str]:
        """The variables within which there is one baseline."""
        named = [self.wording(dataset, name) for name in ("ABLFL", "BASE")]
        return adam_definitions.baseline_keys(
            self.catalog[dataset], self.spec.datasets[dataset].keys, named
        )


def read_rules_for(spec: Spec, path: Path) -> Entries:
    """A rules.yaml. A rule for a variable that the spec lacks would never run, so it is refused."""
    written = read_rules(path)
    for dataset, entries in written.items():
        if dataset not in spec.datasets:
            hint = did_you_mean(dataset, spec.datasets)
            raise ClinicError(f"{path}: the spec has no dataset {dataset}.{hint}")
        names = [variable.name for variable in spec.datasets[dataset].variables]
        for name in entries:
            if name != RECORDS and name not in names:
                hint = did_you_mean(name, names)
                raise ClinicError(f"{path}: the spec has no variable {dataset}.{name}.{hint}")
    return written


def _is_stale(entry: RuleEntry, stated: str) -> bool:
    """Only a change of the spec's own words ends a rule. Else an answer could hide a finding."""
    if entry.method and CLARIFIED in entry.method:
        return (without_answers(entry.method) or "").split() != stated.split()
    return entry.is_stale(stated)


def _as_rederived(rule: Rule, catalog: Catalog) -> Rule:
    """A namesake that the spec derives may fill the gaps of its source, or recode it throughout.

    In a source that is only ever Y or blank, a blank means no. So Y does not fill a gap there.
    """
    if rule.check != "copy":
        return rule
    (source,) = rule.reads
    text = f"cast(OTHER.{source.variable} AS VARCHAR)"
    is_flag = f"(SELECT min({text}) = 'Y' AND max({text}) = 'Y' FROM {source.dataset} AS OTHER)"
    is_set = f"cast(`{rule.variable}` AS VARCHAR) = 'Y'"
    rows = parse(f"{source} IS NOT NULL OR ({is_set} AND {is_flag})")
    return replace(_limited(rule, resolve(rows, rule.dataset, catalog)), is_guess=True)


def _any_of(conditions: list[Expression]) -> Expression:
    """Joined by halves, since a spec may list hundreds of parameters."""
    if len(conditions) == 1:
        return conditions[0]
    middle = len(conditions) // 2
    return exp.or_(_any_of(conditions[:middle]), _any_of(conditions[middle:]))


def _holds(condition: Expression) -> Expression:
    return exp.Anonymous(this="COALESCE", expressions=[condition, exp.false()])


def _limited(rule: Rule, condition: Expression | None) -> Rule:
    if condition is None:
        return rule
    return replace(rule, rows=condition if rule.rows is None else exp.and_(rule.rows, condition))
