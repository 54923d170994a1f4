"""The commands that show the QC record: status, review, adrg, trace and verify."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from clinic.cli.commands import Commands
from clinic.errors import ClinicError


def status(options: Namespace) -> int:
    """Show the study's tracker, its open findings, and the commands that come next."""
    from clinic.records.case import load_case
    from clinic.reports import status as report
    from clinic.reports.console import say
    from clinic.review.standing import last_standing
    from clinic.study.outputs import refresh_outputs

    case = load_case(options.case)
    standing = last_standing(case)
    say(report.status(standing.run.result, str(options.case)))
    with suppress(OSError):  # a reader may have no right to write there
        refresh_outputs(case, standing.run)
    if standing.ledger.problems:
        return 2
    return 1 if standing.run.result.out_of_date else 0


def adrg(options: Namespace) -> None:
    """Write the approved explanations and notes for the Analysis Data Reviewer's Guide."""
    from clinic.records.case import load_case
    from clinic.reports.adrg import left_to_qc, write_adrg
    from clinic.reports.console import say
    from clinic.review.standing import recorded_standing

    standing = recorded_standing(load_case(options.case))
    warnings = write_adrg(standing.ledger, standing.run.result, options.out)
    say([f"Wrote {options.out}.", *(f"Warning. {warning}" for warning in warnings)])
    if names := left_to_qc(standing.ledger, standing.run.result):
        say([f"These are left out, because they concern only QC: {', '.join(names)}."])


def trace(options: Namespace) -> None:
    """Show where a decision came from: its entry, approval, run, files and cells."""
    from clinic.records.case import load_case
    from clinic.reports.console import say
    from clinic.reports.receipts import trail
    from clinic.review.lookup import traced_entries
    from clinic.review.standing import recorded_standing

    standing = recorded_standing(load_case(options.case))
    # A note in the ADRG lists its records with commas.
    names = [name.strip() for given in options.names for name in given.split(",") if name.strip()]
    entries = [entry for name in names or [""] for entry in traced_entries(standing, name)]
    for position, entry in enumerate(entries):
        if position:
            print()
        say(trail(standing, entry))


def verify(options: Namespace) -> int:
    """Check the ledger's chain and attachments, and the hashes of the last run's files."""
    from clinic.execution.case_files import hash_case_files
    from clinic.qc.text import counted
    from clinic.records.case import load_case
    from clinic.records.runs import last_run
    from clinic.reports.console import say
    from clinic.reports.status import heads
    from clinic.review.ledger import open_ledger

    case = load_case(options.case)
    ledger = open_ledger(case)
    run = last_run(case)
    recorded = run.result.hashed_files() if run else []
    files = hash_case_files(case)

    problems = list(ledger.problems)
    for file in recorded:
        if files.hash_of(file.path) != file.sha256:
            problems.append(f"{file.path} has changed since the last run recorded it.")
    if options.head and not any(name.startswith(options.head.lower()) for name in ledger.entries):
        problems.append(
            f"The ledger has no entry {options.head}. Either the hash is mistyped, or the "
            "latest entries have been lost."
        )

    outcome = "Verified."
    if problems:
        outcome = f"Verification failed: {counted(len(problems), 'fault')}."
    checked = (
        f"Entries: {len(ledger.entries):,}. Attachments: {len(ledger.attachments):,}. "
        f"Files: {len(recorded):,}."
    )
    say([*problems, f"{outcome} {checked}", *heads(ledger.heads)])
    return 2 if problems else 0


def review(options: Namespace) -> None:
    """Serve the review page on this machine. Ctrl-C stops it."""
    import signal
    import webbrowser

    from clinic.records.case import load_case
    from clinic.review.standing import last_standing
    from clinic.web.server import ReviewServer

    case = load_case(options.case)
    standing = last_standing(case)  # says so if there is nothing to review
    try:
        server = ReviewServer(case, options.port)
    except (OSError, OverflowError) as error:
        raise ClinicError(
            f"Cannot serve on port {options.port} ({error}). Choose another with --port."
        ) from error
    # Stopped in this way too, the server finishes refreshing the reports.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server:
        server.index_of(standing)
        print(f"Review at {server.url}")
        print(
            "Anyone who has this address can record decisions. Ctrl-C stops the server.", flush=True
        )
        # On a Linux server, all its users would see the token in the browser's command line.
        if sys.stdout.isatty() and sys.platform != "linux":
            webbrowser.open(server.url)
        server.serve_forever()


def declare(commands: Commands) -> None:
    commands.add(status, case=True)

    parser = commands.add(review, case=True)
    parser.add_argument(
        "--port", type=int, default=0, help=("the port to use; default: any free port")
    )

    parser = commands.add(adrg, case=True)
    parser.add_argument(
        "-o", "--out", type=Path, required=True, metavar="FILE", help="a .md or .docx file"
    )

    parser = commands.add(trace, case=True)
    parser.add_argument(
        "names",
        nargs="+",
        metavar="FINDING",
        help="a finding, a variable, a query or the start of an entry's hash",
    )

    parser = commands.add(verify, case=True)
    parser.add_argument(
        "--head",
        metavar="HASH",
        help=("a ledger head from an archived report; the ledger must still have it"),
    )
