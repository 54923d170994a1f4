"""The commands `check` and `rules`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from clinic.cli.commands import Commands, chosen_agent, names, print_json, progress
from clinic.cli.running import declare_reading, declare_verdict, print_result
from clinic.errors import ClinicError

if TYPE_CHECKING:
    from clinic.agents.drafting import Drafts
    from clinic.study.rule_listing import VariableRules

ORIGINS = {
    "file": "rules.yaml",
    "method": "its method",
    "source": "its source",
    "adam": "ADaM's definition",
}


def declare(commands: Commands) -> None:
    parser = commands.add(check, json=True)
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="a dataset or a table, or a folder of them"
    )
    parser.add_argument(
        "--spec",
        type=Path,
        metavar="FILE",
        help="the spec; without one, only ADaM's own rules are checked",
    )
    parser.add_argument("--sdtm", type=Path, metavar="DIR", help="the folder of SDTM datasets")
    parser.add_argument(
        "--rules", type=Path, metavar="FILE", help="a rules.yaml with your own rules"
    )
    parser.add_argument(
        "--adsl", type=Path, metavar="FILE", help="the ADSL to check against, if PATH has none"
    )
    declare_reading(parser)
    declare_verdict(parser, "default: write nothing")

    parser = commands.add(rules, case=True, json=True)
    parser.add_argument(
        "--dataset",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="only these datasets",
    )
    parser.add_argument(
        "--draft",
        action="store_true",
        help="ask a model to draft the missing rules, from the spec alone",
    )
    parser.add_argument(
        "--agent",
        type=Path,
        metavar="FILE",
        help="a YAML file with the settings of `agent`; default: the case's first agent",
    )


def check(options: Namespace) -> int:
    """Check one side alone against its spec, its sources and ADaM."""
    from clinic.records.runs import Run
    from clinic.reports.console import print_wrapped
    from clinic.reports.query_list import query_lines
    from clinic.reports.rule_text import coverage_lines
    from clinic.study.checking import CheckInputs, check_path
    from clinic.study.outputs import clear_outputs, write_outputs

    out = options.out
    if out and out.resolve() == options.path.resolve():
        raise ClinicError(f"{out} is being checked. Give --out a folder of its own.")
    clear_outputs(out)
    checked = check_path(
        options.path,
        CheckInputs(options.spec, options.sdtm, options.rules, options.adsl),
        datasets=options.dataset,
        ignore=options.ignore,
        encoding=options.encoding,
        fail_on=options.fail_on,
        out=out,
    )
    result = checked.result
    if out:
        write_outputs(Run(result, checked.assessment.cells()), out)
    if not options.json:
        print_wrapped([*coverage_lines(result), ""])
    if result.queries and not options.json:
        print_wrapped(["Queries for the spec's author", *query_lines(result.queries), ""])
    return print_result(result, options, [f"\nReport: {out / 'report.html'}"] if out else [])


def rules(options: Namespace) -> int:
    """Show each variable's rule and where it came from, or why it has none."""
    from clinic.records.case import load_case
    from clinic.reports.console import print_wrapped
    from clinic.setup.pilot_data import unpack_for
    from clinic.study.rule_listing import draft_rules, list_rules

    if options.agent and not options.draft:
        raise ClinicError("--agent names the model for --draft. Give both.")
    case = load_case(options.case)
    unpack_for(case)
    drafted = []
    if options.draft:
        agent = chosen_agent(options.agent) or case.first_agent()
        with progress() as show_step:
            drafted = draft_rules(case, agent, options.dataset, show_step)
    listing = list_rules(case, options.dataset)
    if options.json:
        print_json({"rules": listing})
    elif options.draft:
        print_wrapped([*_draft_lines(drafted, case.rules_file), _share(listing)])
    else:
        print_wrapped([*_listing_lines(listing), "", _share(listing)])
    return 1 if any(drafts.refused for drafts in drafted) else 0


def _listing_lines(listing: "list[VariableRules]") -> list[str]:
    lines = []
    for entry in listing:
        name = f"{entry.dataset}.{entry.variable or 'records'}"
        for rule in entry.rules:
            author = f", by {rule.author}" if rule.author else ""
            lines += [f"{name}  from {ORIGINS[rule.origin]}{author}", f"    {rule.rule}"]
            if rule.rows:
                lines.append(f"    for the rows where {rule.rows}")
        if not entry.rules:
            lines.append(f"{name}  no rule: {entry.reason}")
        elif entry.reason:
            lines.append(f"    checked only in part: {entry.reason}")
        lines += [f"    its entry in rules.yaml is not used: {why}" for why in entry.unused]
        if entry.declined:
            lines.append(f"    declined by {entry.declined}")
    return lines


def _draft_lines(drafted: "list[Drafts]", file: Path) -> list[str]:
    lines = []
    for drafts in drafted:
        lines.append(f"{drafts.dataset}  {len(drafts.entries)} of {len(drafts.wanted)} drafted")
        lines += [f"  {name} was declined: {why}" for name, why in drafts.declined.items()]
        lines += [f"  {name} got no valid rule: {why}" for name, why in drafts.refused.items()]
    if any(drafts.entries for drafts in drafted):
        lines.append(
            f"A model wrote these rules. Check each rule in {file} against its method before "
            "you commit the file."
        )
    return lines or ["There is nothing to draft."]


def _share(listing: "list[VariableRules]") -> str:
    variables = [entry for entry in listing if entry.variable]
    ruled = [entry for entry in variables if entry.rules]
    partial = sum(bool(entry.reason) for entry in ruled)
    share = f"Variables with a rule: {len(ruled)} of {len(variables)}"
    return f"{share}, of which {partial} are checked only in part." if partial else f"{share}."
