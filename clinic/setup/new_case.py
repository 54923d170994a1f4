"""Starts a case."""

import json
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from clinic.errors import ClinicError
from clinic.files import relative, write_whole
from clinic.qc.context import Context, Work
from clinic.setup.proposal import Proposal, ProposedSide
from clinic.setup.survey import SIDES, Survey
from clinic.spec import Spec, read_spec
from clinic.study.compare import Folders

TEMPLATES = Path(__file__).parent / "templates"
# Outputs and transcripts name subjects, so git ignores them. Sealed programs are known by their
# hashes, so git must not convert their line ends.
GIT_LINES = {".gitignore": [".clinic/", "out/"], ".gitattributes": ["sealed/** -text"]}


def start_case(
    folder: Path,
    spec: Path | None = None,
    sdtm: Path | None = None,
    base: Path | None = None,
    compare: Path | None = None,
) -> Proposal:
    """Writes case.yaml, from what is given and what the folder holds.

    `base` and `compare` are folders of delivered datasets. A side without one gets programs.
    """
    file = folder / "case.yaml"
    if file.exists():
        raise ClinicError(f"{file} exists already. Edit it, or name another folder.")
    for given in (sdtm, base, compare):
        if given and not given.is_dir():
            raise ClinicError(f"{given} is not a folder.")
    root = folder.resolve()
    proposal = Proposal(spec=spec and spec.resolve(), sdtm=sdtm and sdtm.resolve())
    for side, delivered in zip(SIDES, (base, compare), strict=True):
        if delivered:
            proposal.sides[side] = ProposedSide(delivered=delivered.resolve())

    keys, delivered_names = {}, []
    if base and compare:
        described = read_spec(spec) if spec else None
        context = Context(Work("base"), Work("compare"), spec=described)
        folders = Folders(base, compare, context, None)
        keys, delivered_names = _keys(folders), folders.names
        proposal.to_do += _undelivered_advice(described, delivered_names)
    else:
        survey = Survey(root, proposal)
        survey.propose()
        described = survey.spec
        _make_what_is_missing(folder, proposal)

    templates = Environment(
        loader=FileSystemLoader(TEMPLATES), trim_blocks=True, undefined=StrictUndefined
    )
    templates.filters["quoted"] = _quoted
    templates.filters["path"] = lambda path: _quoted(relative(path, root))
    text = templates.get_template("case.yaml.j2").render(
        case=proposal,
        study=described.study if described else None,
        keys=keys,
        delivered=delivered_names,
    )
    prepare_git(folder)
    write_whole(file, text)
    return proposal


def _make_what_is_missing(folder: Path, proposal: Proposal) -> None:
    root = folder.resolve()
    if proposal.spec is None:
        proposal.spec = root / "spec.yaml"
        proposal.to_do.append(f"Write the spec in {folder / 'spec.yaml'}, or name your own.")
        if not proposal.spec.exists():
            write_whole(proposal.spec, (TEMPLATES / "spec.yaml").read_bytes())
    if proposal.sdtm is None:
        proposal.sdtm = root / "sdtm"
        proposal.sdtm.mkdir(parents=True, exist_ok=True)
        proposal.to_do.append(f"Put the SDTM files in {folder / 'sdtm'}, or name another folder.")
    # Programs that are yet to be written will use the same paths as those that are there.
    found = dict(proposal.sides)
    start_in = next((side.start_in for side in found.values()), None)
    for side in SIDES:
        if side in found:
            continue
        proposal.sides[side] = ProposedSide(programs=root / side, start_in=start_in)
        (root / side).mkdir(parents=True, exist_ok=True)
        proposal.to_do.append(
            f"Put {side}'s programs (adsl.py, adae.R, ...) in {folder / side}, "
            "or name another folder."
        )
        for name, other in found.items():
            if other.helpers:
                proposal.to_do.append(
                    f"{side} cannot see the `helpers` of {name}. Move those that both sides will "
                    "use, such as a setup file and the files that it loads, to `shared`."
                )


def _undelivered_advice(spec: Spec | None, delivered: list[str]) -> list[str]:
    absent = [name for name in spec.datasets if name not in delivered] if spec else []
    if not absent:
        return []
    return [
        f"The spec has {', '.join(absent)}, which neither side has delivered. Each will be a "
        "critical finding. If they are not due yet, remove the # before `datasets` in case.yaml."
    ]


def prepare_git(folder: Path) -> None:
    """Adds the lines that a case needs to git's files, and keeps those that are there."""
    for name, needed in GIT_LINES.items():
        file = folder / name
        lines = file.read_bytes().splitlines() if file.exists() else []
        lines += [line for line in map(str.encode, needed) if line not in lines]
        write_whole(file, b"\n".join(lines) + b"\n")


def _keys(folders: Folders) -> dict[str, tuple[list[str], str]]:
    """The keys of each dataset that both sides have, with a remark on where they come from."""
    keys = {}
    for name in folders.names:
        base, compare = folders.open(name)
        if not base or not compare:
            continue
        names, guessed = folders.keys(name, base, compare)
        if not names:
            remark = "none found: name them, or write {by_position: true}"
        elif guessed:
            remark = "unique in the data"
        else:
            remark = "from the metadata"
        keys[name] = (names, remark)
    return keys


def _quoted(text: str) -> str:
    """The text as a YAML value, in quotes only where it needs them."""
    if re.fullmatch(r"[\w./][\w./-]*", text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=False)
