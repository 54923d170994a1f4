"""How far the two sides are shown to be independent."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from clinic.execution import program_files, r_projects, visibility
from clinic.execution.command_line import named_files, own_files
from clinic.execution.copy_detection import SideCode, shared_code
from clinic.execution.finished_datasets import domains_derived, finished_datasets_given
from clinic.execution.normal_form import study_variables
from clinic.execution.ownership import is_of_other_side
from clinic.execution.shared_files import derivation_lines
from clinic.execution.sides import UNCONFINED, Derived
from clinic.files import relative
from clinic.records.case import Case
from clinic.records.result import Independence, SharedCode, Side
from clinic.result_cache import ResultCache
from clinic.spec.model import Spec

MATCHES_IN_REASON = 3


def independence(
    case: Case, base: Derived, compare: Derived, cache: ResultCache | None = None
) -> Independence:
    sides = [base.side, compare.side]
    base_reads, compare_reads = _named_in_reads(case, base), _named_in_reads(case, compare)
    unproven = [*_why_unproven(base.side), *_why_unproven(compare.side)]
    unproven += [*domains_derived(base), *domains_derived(compare)]
    remarks = list(_remarks(case, base.side, compare.side))
    measures = []
    shared: dict[str, Path] = {}
    if base.spec and compare.spec:
        paths = sorted(visibility.shared_files(case, base.spec))
        shared = {relative(path, case.folder): path for path in paths}
        base_code = _side_code(case, base, base_reads, shared)
        compare_code = _side_code(case, compare, compare_reads, shared)
        measure = partial(shared_code, base_code, compare_code, study_variables(base.spec))
        cache = cache or ResultCache()
        measures = cache.get(
            "shared code", list[SharedCode], measure, inputs=[base_code, compare_code]
        )
        unproven += _shared_derivations(shared, [base_code, compare_code], base.spec)
    if shared:
        remarks.append(f"Both sides were given {', '.join(shared)}.")

    broken = list(_same_programs(case, base, compare)) or list(_copied_programs(measures, sides))
    broken += _same_outputs(case, base.side, compare.side)
    broken += finished_datasets_given(case, base, compare.side, base_reads)
    broken += finished_datasets_given(case, compare, base.side, compare_reads)

    reasons = list(dict.fromkeys([*broken, *unproven, *remarks]))
    result = Independence(level="enforced", reasons=reasons, sides=sides, shared_code=measures)
    result.shared_files = list(shared)
    if broken:
        result.level = "broken"
    elif unproven:
        result.level = "attested"
    return result


def _why_unproven(side: Side) -> Iterator[str]:
    if side.execution == "delivered":
        yield f"{side.name} was delivered: it was made outside clinic."
    if side.execution == "unconfined":
        note = next((note for note in side.notes if note.startswith(UNCONFINED)), UNCONFINED)
        yield f"{side.name} ran unconfined: {note.removeprefix(UNCONFINED)}"
    if side.execution == "sandboxed" and not side.outputs:
        yield f"{side.name} made no dataset in the sandbox."
    if side.unproven:
        yield side.unproven


def _shared_derivations(
    shared: Mapping[str, Path], sides: Sequence[SideCode], spec: Spec
) -> Iterator[str]:
    texts = program_files.sources(shared)
    if not texts:
        return
    programs: dict[str, str] = {}
    for code in sides:
        programs |= {f"{code.side}/{name}": text for name, text in code.files.items()}
    for line in derivation_lines(texts, programs, spec):
        yield (
            f"Both sides were given derivation code ({line}), so a mistake in it causes no "
            "difference. Give each side its own code."
        )


def _remarks(case: Case, base: Side, compare: Side) -> Iterator[str]:
    """What the sides share without changing the level."""
    for model in sorted(set(base.models) & set(compare.models)):
        yield f"Both sides were written by {model} and may share its mistakes."
    if base.execution == compare.execution == "delivered":
        for output, other in product(base.outputs, compare.outputs):
            if output.sha256 == other.sha256 and not output.created:
                yield (
                    f"{output.path} and {other.path} have the same bytes. They record no time of "
                    "creation, so clinic cannot tell whether one is a copy or the two match "
                    "perfectly."
                )
    for path in case.implementers[base.name].reads:
        if path in case.implementers[compare.name].reads:
            shared = relative(path, case.folder)
            yield f"Both sides could read {shared}, and may share its mistakes."


def _same_programs(case: Case, base: Derived, compare: Derived) -> Iterator[str]:
    for path, other_path in product(_program_paths(case, base), _program_paths(case, compare)):
        if path.samefile(other_path):
            yield f"Both sides point at the same program, {path.resolve()}."


def _program_paths(case: Case, derived: Derived) -> list[Path]:
    """The folder is read again, since a link to the other side's program is hidden and not run."""
    folder = visibility.programs_folder(case, derived.side.name)
    if folder is None:
        return own_files(case, derived.side.name)
    in_folder = [
        path.name
        for path in folder.glob("*")
        if path.is_file() and not is_of_other_side(case, derived.side.name, path)
    ]
    failed = [failure.dataset for failure in derived.failures]
    names = []
    for dataset in (*derived.work.datasets, *failed):
        names += program_files.programs_for(dataset, in_folder)
    for texts in derived.work.programs.values():
        names += [name for name, text in texts.items() if text.strip()]
    return [folder / name for name in dict.fromkeys(names) if (folder / name).is_file()]


def _named_in_reads(case: Case, derived: Derived) -> list[Path]:
    """The files under the side's `reads` whose names its programs mention."""
    reads = case.implementers[derived.side.name].reads
    words: set[str] = set()
    for texts in derived.work.programs.values():
        words.update(re.findall(r"\w+", "\n".join(texts.values()).lower()))

    def is_mentioned(file: Path) -> bool:
        return words.issuperset(re.findall(r"\w+", file.name.lower().partition(".")[0]))

    files: list[Path] = []
    for path in reads:
        files += filter(is_mentioned, visibility.files_under_reads(case, path))
    return [file for file in files if file.is_file()]


def _side_code(
    case: Case, derived: Derived, named_in_reads: Sequence[Path], shared: Collection[str]
) -> SideCode:
    """Its libraries are its R profile, a command's launcher, and what it uses from `reads`."""
    name = derived.side.name
    used: set[str] = set()
    for texts in derived.work.programs.values():
        used.update(texts.values())
    outside = [*named_in_reads, *named_files(case, name)]
    for record in derived.side.programs:
        if record.path.endswith(r_projects.PROFILE):
            outside.append(case.folder / record.path)
    sources = program_files.sources({relative(path, case.folder): path for path in outside})
    libraries = {
        file: text for file, text in sources.items() if text not in used and file not in shared
    }
    return SideCode(name, derived.work.programs, derived.entries, libraries)


def _copied_programs(measures: Sequence[SharedCode], sides: Sequence[Side]) -> Iterator[str]:
    """A copy is usually found from both sides, and is then told of once."""
    told: set[tuple[str, str]] = set()
    for measure in measures:
        other = next(side.name for side in sides if side.name != measure.side)
        if not measure.copied or (other, measure.program) in told:
            continue
        told.add((measure.side, measure.program))
        matches = measure.matches[:MATCHES_IN_REASON]
        lines = ", ".join(f"{match.lines} matches {match.other_lines}" for match in matches)
        yield (
            f"One side's code is a copy of the other's: {measure.share:.0%} of what "
            f"{measure.side} has for {measure.program} is also in the code of {other} ({lines})."
        )


def _same_outputs(case: Case, base: Side, compare: Side) -> Iterator[str]:
    """Equal bytes alone show no copy, since two correct programs can write the same file.

    They do where a delivered file also records the very time at which the other was created.
    """
    is_delivery = "delivered" in (base.execution, compare.execution)
    for output, other in product(base.outputs, compare.outputs):
        if output.sha256 != other.sha256:
            continue
        if (case.folder / output.path).samefile(case.folder / other.path):
            yield f"Both sides point at the same file, {output.path}."
        elif output.created and is_delivery:
            yield (
                f"{other.path} is a byte copy of {output.path}, including the time of creation "
                "that it records."
            )
