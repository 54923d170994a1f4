"""mcp, reconcile and experiment."""

from argparse import Namespace

from clinic.cli.commands import Commands
from clinic.errors import ClinicError, did_you_mean


def declare(commands: Commands) -> None:
    commands.add(mcp, case=True).add_argument("--implementer", required=True, metavar="NAME", help="the seat to take")


def mcp(options: Namespace) -> None:
    """Offer one implementer's tools to a coding assistant, over MCP on standard input and output."""
    from clinic.agents.seat import Seat
    from clinic.records.case import load_case
    from clinic.spec import read_spec
    from clinic.study.mcp_seat import serve

    case, name = load_case(options.case), options.implementer
    if name not in case.implementers:
        raise ClinicError(f"{case.file} has no implementer {name}.{did_you_mean(name, case.implementers)}")
    if case.spec is None:
        raise ClinicError(f"{case.file}: a seat needs `spec` and `sdtm`.")
    serve(Seat(case, name, read_spec(case.spec, case.spec_columns)))
