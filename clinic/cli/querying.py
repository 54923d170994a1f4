"""The commands `queries` and `answer`."""

from argparse import Namespace
from pathlib import Path

from clinic.cli.commands import Commands, print_json
from clinic.errors import ClinicError


def declare(commands: Commands) -> None:
    parser = commands.add(queries, case=True, json=True)
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="also write a .xlsx file")
    parser.add_argument(
        "--spec-out", type=Path, metavar="FILE", help="write the spec with its answers, as YAML"
    )

    parser = commands.add(answer, case=True)
    parser.add_argument(
        "query", nargs="?", metavar="QUERY", help="its id, as `clinic queries` shows it"
    )
    parser.add_argument("--by", required=True, metavar="NAME", help="who is answering")
    parser.add_argument("--text", metavar="TEXT", help="the answer, as a full statement")
    parser.add_argument(
        "--from",
        dest="workbook",
        type=Path,
        metavar="FILE",
        help="the filled-in workbook of `clinic queries -o`, in place of QUERY and --text",
    )


def queries(options: Namespace) -> None:
    """List the questions for the spec's author, with their answers. It needs no run."""
    from clinic.records.case import load_case
    from clinic.reports.console import print_wrapped
    from clinic.reports.query_list import query_lines, write_queries
    from clinic.setup.pilot_data import unpack_for
    from clinic.study.queries import case_queries, write_answered_spec

    case = load_case(options.case)
    unpack_for(case)
    listed = case_queries(case)
    if options.out:
        title = f"Queries on the spec of {case.study or case.folder.name}"
        write_queries(listed.queries, title, options.out)
    if options.spec_out:
        write_answered_spec(case, options.spec_out)
    if options.json:
        print_json({"queries": listed.queries, "limits": listed.limits})
        return
    unanswered = sum(query.answer is None for query in listed.queries)
    total = f"Queries: {len(listed.queries)}, of which {unanswered} have no answer."
    written = [f"Wrote {file}." for file in (options.out, options.spec_out) if file]
    print_wrapped([*query_lines(listed.queries), "", total, *listed.limits, *written])


def answer(options: Namespace) -> None:
    """Record the answer to a query. The ADRG publishes it, and affected sign-offs expire."""
    from clinic.records.case import load_case
    from clinic.reports.console import print_wrapped
    from clinic.reports.query_list import PUBLISHED
    from clinic.reports.receipts import receipt
    from clinic.setup.pilot_data import unpack_for
    from clinic.study import queries
    from clinic.study.outputs import refresh_outputs

    case = load_case(options.case)
    unpack_for(case)
    if options.workbook and not (options.query or options.text):
        request = queries.answer_from_workbook(case, options.workbook, by=options.by)
    elif options.query and options.text is not None and not options.workbook:
        request = queries.answer(case, options.query, by=options.by, text=options.text)
    else:
        raise ClinicError("Give either a query and --text, or a workbook with --from.")
    lines = "\n".join(receipt(request, options.case)).splitlines()
    print_wrapped([*lines, f"{PUBLISHED} It closes no finding."])
    refresh_outputs(case)
