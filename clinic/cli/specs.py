"""Checking a spec."""

from argparse import Namespace
from pathlib import Path

from clinic.cli.commands import Commands
from clinic.errors import ClinicError, safe


def declare(commands: Commands) -> None:
    parser = commands.add(lint, json=True)
    parser.add_argument("spec", type=Path, metavar="SPEC", help="YAML, a workbook or a define.xml")
    parser.add_argument("--sdtm", type=Path, metavar="DIR", help="also check its names and rules against this SDTM")


def lint(options: Namespace) -> int:
    """Find faults in a spec before anyone programs from it."""
    import msgspec

    from clinic.datasets import open_folder
    from clinic.spec import read_spec
    from clinic.spec.lint import lint_spec

    spec = read_spec(options.spec)
    domains = open_folder(options.sdtm) if options.sdtm else None
    if options.sdtm and not domains:
        raise ClinicError(f"{options.sdtm}: holds no datasets. Give the folder of the SDTM files.")
    report = lint_spec(spec, domains)
    print(msgspec.json.format(msgspec.json.encode(report).decode()) if options.json else safe(report.text()))
    return int(bool(report.findings))
