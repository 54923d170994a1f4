"""What ADaM defines a variable's name to mean, as rules."""

from collections.abc import Collection, Iterator, Sequence

from clinic import cdisc
from clinic.rules.catalog import Reference
from clinic.rules.links import link_keys
from clinic.rules.method_words import Wording
from clinic.rules.notation import RuleError
from clinic.rules.parsing import parse
from clinic.rules.resolving import resolve
from clinic.rules.rule import Rule
from clinic.rules.target import RuleTarget

RELATIVE_DAYS = cdisc.Names(r"ADY|A\w*(ST|EN)DY")
# A method may name these beside a definition's own inputs, and still mean the same.
CONTEXT = {"USUBJID", "PARAMCD", "PARAM", "BASETYPE", "ABLFL", "CHG", "ATPT", "ATPTN", "APERIOD"}
# Namesakes that ADaM datasets give a value of their own.
NOT_COPIED = {cdisc.SUBJECT, "DOMAIN"}
Definition = tuple[str, str, str | None, str]  # the check, the value, its rows, and the problem


def definitions(target: RuleTarget, wording: Wording, baseline_keys: Sequence[str]) -> list[Rule]:
    """Those whose inputs the study has."""
    rules = []
    for check, value, rows, problem in _candidates(target, wording, baseline_keys):
        try:
            value_tree, rows_tree = (
                resolve(parse(text), target.dataset, wording.catalog) if text else None
                for text in (value, rows)
            )
        except RuleError:
            continue
        assert value_tree is not None
        rules.append(
            Rule(target.dataset, target.variable, value_tree, rows_tree, "adam", check, problem)
        )
    return rules


def fits_method(rule: Rule, wording: Wording) -> bool:
    """Whether a method that could not be read may mean this definition."""
    if not wording.tokens:
        return True
    if rule.check in ("copy", "age"):  # the same name means the same values
        return True
    named = {variable.variable for variable in wording.inputs}
    if named - {variable.variable for variable in rule.reads} - CONTEXT or wording.unknown_names:
        return False
    if rule.check == "relative_day":
        return (
            "TRTSDT" in named or wording.mentions("first_dose") or rule.reads[-1].variable in named
        )
    if rule.check == "baseline":
        return not wording.mentions("averaging")
    if rule.check == "reference_range":
        return not wording.mentions("scaled_limit")
    return rule.check != "formula" or not wording.mentions("other_arithmetic")


def baseline_keys(
    names: Collection[str], keys: Sequence[str], wordings: Sequence[Wording]
) -> list[str]:
    """The variables within which there is one baseline. `wordings` are of ABLFL and BASE."""
    scopes = [clause.kind for wording in wordings for clause in wording.find("baseline_scope")]
    if "BASETYPE" not in names:
        scopes += [name for name in keys if name.startswith("ATPT")]
    scopes += [f"{name}N" for name in scopes if name not in names]
    wanted = dict.fromkeys([cdisc.SUBJECT, "PARAMCD", "BASETYPE", *scopes])
    return [name for name in wanted if name in names]


def _candidates(
    target: RuleTarget, wording: Wording, baseline_keys: Sequence[str]
) -> Iterator[Definition]:
    name, names = target.variable, wording.catalog[target.dataset]
    if name in cdisc.FORMULAS:
        formula = cdisc.FORMULAS[name]
        # Some divide by the size of a negative baseline.
        rows = "BASE > 0" if name == "PCHG" else f"({formula}) IS NOT NULL"
        shown = formula.replace("NULLIF(", "").replace(", 0)", "")
        yield "formula", formula, f"{name} IS NOT NULL AND {rows}", f"is not {shown}"
    if name in cdisc.BASELINE_OF and "PARAMCD" in baseline_keys:
        yield _baseline(target, wording, baseline_keys)
    if name in RELATIVE_DAYS:
        yield from _relative_day(name, wording)
    if name.endswith("DT") and f"{name}M" in names:
        both_given = f"{name} IS NOT NULL AND {name}M IS NOT NULL"
        yield "datetime", f"datepart({name}M)", both_given, f"is not part of {name}M"
    if name.endswith("TM") and (datetime := f"{name[:-2]}DTM") in names:
        both_given = f"{name} IS NOT NULL AND {datetime} IS NOT NULL"
        yield "datetime", f"timepart({datetime})", both_given, f"is not part of {datetime}"
    if name == "AWTDIFF":
        # Across day 0, which does not exist, it is 1 less.
        rows = "AWTDIFF IS NOT NULL AND ADY * AWTARGET > 0"
        rows += " AND upper(AWU) LIKE 'DAY%'" if "AWU" in names else ""
        value = "either(abs(ADY - AWTARGET), -abs(ADY - AWTARGET))"
        yield "window", value, rows, "is not the distance from ADY to AWTARGET"
    if name == "ANRIND":
        yield _reference_range(wording)
    if name in ("AGE", "AAGE") and wording.mentions("birthdays"):
        yield from _age(name, wording)
    yield from _namesake(target, wording)


def _baseline(target: RuleTarget, wording: Wording, keys: Sequence[str]) -> Definition:
    name, value = target.variable, cdisc.BASELINE_OF[target.variable]
    at_baseline = f"FILTER (WHERE ABLFL = 'Y') OVER (PARTITION BY {', '.join(keys)})"
    # Two baselines are a finding of their own.
    either = f"either(min({value}) {at_baseline}, max({value}) {at_baseline})"
    rows = None if wording.mentions("every_record") else f"{name} IS NOT NULL"
    return "baseline", either, rows, f"is not {value} of the baseline record"


def _relative_day(name: str, wording: Wording) -> Iterator[Definition]:
    date = f"{name[:-1]}T"
    others = [variable for variable in wording.inputs if variable.variable != date]
    anchor = str(others[0]) if len(others) == 1 and others[0].variable.endswith("DT") else "TRTSDT"
    if not wording.tokens and wording.reference("RANDDT"):
        return  # either may be the anchor
    value = f"{date} - {anchor} + ifn({date} >= {anchor}, 1, 0)"
    rows = f"{name} IS NOT NULL AND {date} - {anchor} IS NOT NULL"
    problem = f"is not the day of {date} counted from {anchor.rpartition('.')[2]}"
    yield "relative_day", value, rows, problem


def _reference_range(wording: Wording) -> Definition:
    named = {variable.variable for variable in wording.inputs}
    low, high = ("A1LO", "A1HI") if "A1HI" in named else ("ANRLO", "ANRHI")
    level = f"WHEN AVAL < {low} THEN 'LOW' WHEN AVAL > {high} THEN 'HIGH' ELSE 'NORMAL'"
    value = f"CASE WHEN upper(ANRIND) = CASE {level} END THEN ANRIND {level} END"
    rows = "upper(ANRIND) IN ('LOW', 'NORMAL', 'HIGH')"
    rows += f" AND (AVAL < {low} OR AVAL > {high} OR AVAL BETWEEN {low} AND {high})"
    if wording.mentions("inclusive_limit"):
        rows += f" AND AVAL <> {low} AND AVAL <> {high}"
    return "reference_range", value, rows, f"does not fit AVAL, {low} and {high}"


def _age(name: str, wording: Wording) -> Iterator[Definition]:
    """Counted by birthdays, to the date that the method names or to its stand-in."""
    dates = [
        str(variable)
        for variable in wording.inputs
        if variable.variable.endswith("DT") and variable.variable != "BRTHDT"
    ]
    if len(dates) == 1 or (len(dates) == 2 and wording.mentions("stand_in")):
        value = f"date_sub('year', BRTHDT, coalesce({', '.join(dates)}))"
        # A birthday on 29 February has two conventions.
        rows = f"{name} - {value} IS NOT NULL AND strftime(BRTHDT, '%m%d') <> '0229'"
        yield "age", value, rows, "is not the number of birthdays since BRTHDT"


def _namesake(target: RuleTarget, wording: Wording) -> Iterator[Definition]:
    """A variable that has the name of one in ADSL or in its source has the same values."""
    dataset, name, catalog = target.dataset, target.variable, wording.catalog
    numbered = cdisc.numbered_domains(catalog[dataset])
    for source in ("ADSL", cdisc.usual_domain(name), *numbered, "DM"):
        is_other = source and source != dataset and name in catalog.get(source, ())
        if source and is_other and link_keys(dataset, source, catalog) and name not in NOT_COPIED:
            copied = Reference(source, name)
            yield "copy", str(copied), None, f"differs from {copied}"
            return
