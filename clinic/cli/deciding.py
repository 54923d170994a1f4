"""The commands that write to the ledger."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from clinic.cli.commands import Commands, Handler
from clinic.errors import ClinicError

if TYPE_CHECKING:
    from clinic.review.request import LedgerRequest

FINDINGS = "ids of findings, or wildcards such as 'ADAE.*'"
DECISIONS = f"{FINDINGS}; also a note's topic, or the start of an entry's hash"


def explain(options: Namespace) -> None:
    """Propose that the spec allows both interpretations. Once approved, it goes into the ADRG."""
    from clinic.review import proposals

    _show_what_changed(options)
    _decide(proposals.explain, options)


def accept(options: Namespace) -> None:
    """Propose that a difference stays. For a critical finding, say why with --as."""
    from clinic.review import proposals

    _show_what_changed(options)
    _decide(proposals.accept, options)


def confirm(options: Namespace) -> None:
    """Propose a reopened finding's earlier text again, for its cells as they are now."""
    from clinic.review import proposals

    _show_what_changed(options)
    _decide(proposals.confirm, options)


def note(options: Namespace) -> None:
    """Propose a note for the ADRG where there is no finding."""
    from clinic.review import proposals

    _decide(proposals.note, options)


def comment(options: Namespace) -> None:
    """Comment on a finding."""
    from clinic.review import proposals

    _decide(proposals.comment, options)


def assign(options: Namespace) -> None:
    """Say which side must fix a finding. It stays open."""
    from clinic.review import proposals

    _decide(proposals.assign, options)


def approve(options: Namespace) -> None:
    """Approve someone else's proposal."""
    from clinic.review import approvals

    _show_what_changed(options)
    _decide(approvals.approve, options)


def reject(options: Namespace) -> None:
    """Reject a proposal."""
    from clinic.review import approvals

    _decide(approvals.reject, options)


def withdraw(options: Namespace) -> None:
    """End a decision, a note, an assignment, an answer or a sign-off. The ledger keeps it."""
    from clinic.review import approvals

    _decide(approvals.withdraw, options)


def signoff(options: Namespace) -> None:
    """Record that a dataset passed. This expires if its files, the spec or the rules change."""
    from clinic.review import approvals

    _decide(approvals.signoff, options)


def _show_what_changed(options: Namespace) -> None:
    """Of the reopened findings that are named. At a terminal, the person can then still stop."""
    from clinic.records.case import load_case
    from clinic.reports.console import say
    from clinic.reports.receipts import changed_rows
    from clinic.review.lookup import reopened_among
    from clinic.review.standing import last_standing

    standing = last_standing(load_case(options.case), options.run)
    result = standing.run.result
    options.run, options.seen = result.run, result.ledger_heads
    reopened = reopened_among(standing, options.names)
    if not reopened:
        return
    say(changed_rows(result, reopened))
    if _is_at_terminal():
        print("Record your decision for these findings as they are now? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise ClinicError("Nothing was recorded.")


def _is_at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _decide(action: Callable[..., "LedgerRequest"], options: Namespace) -> None:
    """A command's options are its action's arguments, under the same names."""
    from clinic.records.case import load_case
    from clinic.reports.console import say
    from clinic.reports.receipts import receipt
    from clinic.study.outputs import refresh_outputs

    arguments = dict(vars(options))
    del arguments["handler"]
    case = load_case(arguments.pop("case"))
    request = action(case, *arguments.pop("names", ()), **arguments)
    say(receipt(request, options.case))
    try:
        refresh_outputs(case)
    except OSError as error:  # the decision itself is recorded
        say([f"The reports in {case.out} are out of date, and could not be written: {error}"])


def declare(commands: Commands) -> None:
    def add(handler: Handler, about: str | None, metavar: str = "FINDING") -> ArgumentParser:
        parser = commands.add(handler, case=True)
        if about:
            parser.add_argument("names", nargs="+", metavar=metavar, help=about)
        parser.add_argument("--by", required=True, metavar="NAME", help="who is deciding")
        parser.add_argument(
            "--run", metavar="ID", help="record nothing unless ID is the case's last run"
        )
        return parser

    parser = add(explain, FINDINGS)
    _add_reason(parser)
    for side in ("base", "compare"):
        parser.add_argument(
            f"--{side}-reading",
            required=True,
            metavar="TEXT",
            help=f"how the {side} side interpreted the spec",
        )
    parser.add_argument(
        "--chosen",
        required=True,
        choices=("base", "compare"),
        help="the side whose interpretation is chosen",
    )
    _add_where(parser)
    _add_section(parser)

    parser = add(accept, FINDINGS)
    _add_reason(parser)
    parser.add_argument(
        "--as",
        dest="ground",
        choices=("qc-wrong", "spec-wrong", "data-issue"),
        help=(
            "why the difference stays: the QC side is wrong, the spec is wrong, or the source "
            "data has a known issue; the ADRG publishes the reason for the last two"
        ),
    )
    _add_where(parser)

    parser = add(assign, FINDINGS)
    parser.add_argument(
        "--to", required=True, metavar="SIDE", help="the name of the side that must fix it"
    )
    _add_reason(parser, required=False)

    add(confirm, FINDINGS)

    parser = add(note, None)
    parser.add_argument(
        "topic",
        nargs="?",
        metavar="TOPIC",
        help="DATASET.VARIABLE or DATASET; leave it out for the whole study",
    )
    _add_reason(parser)
    parser.add_argument("--rule", metavar="TEXT", help="the rule that was applied")
    _add_section(parser)

    _add_reason(add(comment, FINDINGS))
    for handler in (approve, reject, withdraw):
        _add_reason(add(handler, DECISIONS), required=False)

    parser = add(signoff, "names of datasets, or wildcards such as '*'", "DATASET")
    parser.add_argument("--cut", metavar="NAME", help="the name of the data cut")


def _add_reason(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--reason", required=required, metavar="TEXT", help="your reason")


def _add_where(parser: ArgumentParser) -> None:
    parser.add_argument("--where", metavar="SQL", help="only the rows that meet this condition")


def _add_section(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--section",
        metavar="TITLE",
        help="the ADRG section, if you do not want the one that clinic chooses",
    )
