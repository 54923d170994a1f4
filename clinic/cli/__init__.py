"""The commands. Each module declares its own, and imports what they need only when one runs."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from clinic import __version__
from clinic.cli.commands import Commands
from clinic.errors import ClinicError, safe

MODULES = ("running", "files", "specs", "deciding", "probing", "agents", "qualifying")


def start() -> int:
    """The process's entry. Collecting garbage among the libraries' objects would be a fifth of a short command."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="clinic",
        description="Independent double programming of ADaM datasets. Start with `clinic demo`.",
        epilog="Exit status: 0 pass, 1 open findings, 2 unusable input or a failed implementer, 3 untrusted.",
    )
    parser.add_argument("--version", action="version", version=f"clinic {__version__}")
    commands = Commands(parser)
    for module in MODULES:
        import_module(f"clinic.cli.{module}").declare(commands)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot take every character
    try:
        return options.handler(options) or 0
    except KeyboardInterrupt:
        print("clinic: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (ClinicError, OSError) as error:
        message = (
            f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else str(error)
        )
        print("clinic:", safe(message), file=sys.stderr)
        return 2
