"""The commands `mcp`, `reconcile` and `experiment`."""

import sys
from argparse import Namespace
from pathlib import Path

from clinic.cli.commands import Commands, chosen_agent, progress
from clinic.errors import ClinicError, did_you_mean, safe


def declare(commands: Commands) -> None:
    parser = commands.add(mcp, case=True)
    parser.add_argument("--implementer", required=True, metavar="NAME", help="the side to program")

    parser = commands.add(reconcile, case=True)
    parser.add_argument(
        "--finding",
        action="append",
        default=[],
        metavar="ID",
        help="only this finding; may be repeated",
    )
    parser.add_argument(
        "--agent",
        type=Path,
        metavar="FILE",
        help=("a YAML file with the settings of `agent`; default: the case's first agent"),
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the folder for reconcile.md and reconcile.json; default: out, in the case's folder",
    )

    parser = commands.add(experiment)
    parser.add_argument("file", type=Path, metavar="FILE", help="the experiment's YAML file")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the folder for the traces and the report; default: out, beside FILE",
    )
    parser.add_argument(
        "--report-only", action="store_true", help="run nothing; make the report from traces.csv"
    )


def mcp(options: Namespace) -> None:
    """Offer one side's tools to a coding assistant, over MCP on standard input and output.

    It needs the extra clinic[mcp].
    """
    from clinic.records.case import load_case
    from clinic.spec import read_spec
    from clinic.study.case_answers import case_answers
    from clinic.study.run import one_at_a_time
    from clinic.teams.pipeline import seat_for

    try:
        from clinic.agents.mcp_seat import serve
    except ImportError as error:
        raise ClinicError(
            f"`clinic mcp` needs the extra clinic[mcp], which is not installed ({error}). "
            'In the folder of clinic\'s source, run: pip install ".[mcp]"'
        ) from error

    case, name = load_case(options.case), options.implementer
    if name not in case.implementers:
        hint = did_you_mean(name, case.implementers)
        raise ClinicError(f"{case.file} has no side {name}.{hint}")
    if case.spec is None:
        raise ClinicError(
            f"{case.file}: give `spec` and `sdtm`. An agent needs both to program a side."
        )
    spec = read_spec(case.spec, case.spec_columns)
    serve(seat_for(case, name, spec, answers=case_answers(case)), lock=one_at_a_time)


def reconcile(options: Namespace) -> int:
    """Ask a team of agents why each open root cause differs. The team closes no finding."""
    from clinic.records.case import load_case
    from clinic.study.reconciling import reconcile_case

    case = load_case(options.case)
    agent = chosen_agent(options.agent)
    out = options.out or case.folder / "out"
    with progress() as show_step:
        report = reconcile_case(case, agent, options.finding, out, show_step)
    if not report.outcomes:
        print("No root cause is open.")
        return 0
    for advice in report.outcomes:
        if advice.challenge:
            result = f"a challenge to {advice.challenge.side}"
            if command := report.commands.get(advice.finding):
                result += f", not sent. {advice.held} "
                result += f"To approve it, run this in the case's folder: {command}"
        elif advice.result == "explanation":
            result = "a draft explanation"
        else:
            result = f"a person must decide. {advice.reason}"
        print(safe(f"{advice.finding}: {result}"))
    for revision in report.revisions:
        print(safe(f"{revision}. Run the case again to compare it."))
    for reason in report.unsent:
        print(safe(reason))
    print(f"Used {report.usage}. Report: {out / 'reconcile.md'}")
    return 1


def experiment(options: Namespace) -> None:
    """Run structures of agents against each other on one set of tasks.

    A second run resumes the first.
    """
    from clinic.teams.experiment.experiment_file import load_experiment
    from clinic.teams.experiment.trial_report import write_report, write_traces
    from clinic.teams.experiment.trials import plan_trials, run_trials

    design, tasks = load_experiment(options.file)
    out = (options.out or options.file.parent / "out").resolve()
    if not options.report_only:
        trials = plan_trials(design, tasks, out)
        with progress() as show_step:
            rows = run_trials(trials, show_step, lambda text: print(safe(text), file=sys.stderr))
        write_traces(rows, out)
    print(safe(write_report(out, design.price)))
    print(f"Traces, report and plot: {out}")
