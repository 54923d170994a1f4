"""The commands on one file: `inspect` and `convert`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from clinic.cli.commands import Commands
from clinic.errors import ClinicError
from clinic.files import write_whole

if TYPE_CHECKING:
    from clinic.datasets import Dataset


def declare(commands: Commands) -> None:
    inspecting, converting = commands.add(inspect, json=True), commands.add(convert)
    inspecting.add_argument("file", type=Path, metavar="FILE", help="a dataset or a spec")
    inspecting.add_argument("--rows", type=int, default=0, metavar="N", help="also show a dataset's first N rows")
    converting.add_argument("file", type=Path, metavar="FILE", help="a dataset or a spec")
    converting.add_argument("target", type=Path, metavar="TARGET", help="the file to write; its suffix is the format")
    for parser in (inspecting, converting):
        parser.add_argument(
            "--spec", type=Path, metavar="FILE", help="give the dataset this spec's types and attributes"
        )
        parser.add_argument("--dataset", metavar="NAME", help="its name in the spec, if not that of the file")
        parser.add_argument("--encoding", help="of the text, where the file names none or the wrong one")


def inspect(options: Namespace) -> None:
    """Show what was read from a dataset or a spec."""
    from clinic.reports.inspection import show_dataset, show_spec
    from clinic.spec import is_spec, read_spec

    if is_spec(options.file):
        show_spec(read_spec(options.file), options.json)
    else:
        show_dataset(_dataset(options), max(options.rows, 0), options.json)


def convert(options: Namespace) -> None:
    """Write a dataset in another format, or a spec as YAML.

    Datasets are written as .xpt, .parquet, .json, .ndjson, .dsjc or .csv. A value that the format would change is
    refused, and nothing is written.
    """
    from clinic.datasets import write
    from clinic.qc.text import counted
    from clinic.spec import is_spec, read_spec, spec_yaml

    source, target = options.file, options.target
    if source.exists() and target.exists() and source.samefile(target):
        raise ClinicError(f"{target} is the file to convert. Name another to write.")
    if target.suffix.lower() in (".yaml", ".yml"):
        spec = read_spec(source)
        write_whole(target, spec_yaml(spec))
        print(f"Wrote {target}: {', '.join(spec.datasets)}.")
    elif is_spec(source):
        raise ClinicError(f"{source} is a spec, which converts only to YAML. Name a .yaml file to write.")
    else:
        dataset = _dataset(options)
        write(dataset, target)
        print(f"Wrote {target}: {counted(dataset.rows, 'row')}, {counted(len(dataset.variables), 'variable')}.")
        for note in dataset.notes:
            print(f"Note: {note}")


def _dataset(options: Namespace) -> "Dataset":
    from clinic.datasets import read
    from clinic.spec import read_spec
    from clinic.spec.conform import conform

    if not options.spec:
        return read(options.file, encoding=options.encoding)
    spec = read_spec(options.spec)
    only = next(iter(spec.datasets)) if len(spec.datasets) == 1 else None
    name = (options.dataset or only or options.file.stem).upper()
    if name not in spec.datasets:
        raise ClinicError(f"{options.spec} has no dataset {name}. Give --dataset one of {', '.join(spec.datasets)}.")
    dataset = read(options.file, encoding=options.encoding, like=spec.datasets[name].variables)
    conformed = conform(dataset, spec, name)
    return replace(
        conformed,
        path=dataset.path,
        format=dataset.format,
        created=dataset.created,
        notes=dataset.notes + conformed.notes,
    )
