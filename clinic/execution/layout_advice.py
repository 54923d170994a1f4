"""What to tell the author of a program whose paths do not work in its copy of the study."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath  # the latter takes both kinds of slash

from clinic.errors import ClinicError
from clinic.execution.jobs import Job
from clinic.execution.lexing import PIPES, Token, language_of, read_statements
from clinic.execution.missing_files import missing_files
from clinic.execution.named_variables import variable_values
from clinic.execution.visibility import is_file_of

READS = re.compile(r"(?i)read|^load$|^import$|^scan_")
NEEDS_BUBBLEWRAP = (
    "Absolute paths need bubblewrap, which shows each side its own data there. "
    "Install bubblewrap, or use relative paths."
)


def require_usable_paths(job: Job, sandbox: str | None) -> None:
    """Without bubblewrap, an absolute path leads to the user's own ADaM folder."""
    if sandbox == "bubblewrap" or not job.adam_folders:
        return
    paths = [(f"${name}", value) for name, value in variable_values(job.case, job.side).items()]
    paths += [(f"{name}:{string.line}", string.text) for name, string in _strings(job)]
    for place, text in paths:
        if os.path.isabs(text) and _leads_to_adam(job, Path(os.path.realpath(text))):
            how = "has only Landlock" if sandbox else "runs unconfined"
            raise ClinicError(
                f"{place} gives an absolute path to the ADaM folder, and {job.side} {how}. "
                f"{NEEDS_BUBBLEWRAP}"
            )


def _leads_to_adam(job: Job, path: Path) -> bool:
    for folder in job.adam_folders:
        is_study = path in (job.case.folder, folder.parent) and folder.is_relative_to(path)
        if is_study or path.is_relative_to(folder):
            return True
    return False


def advice_on_failure(job: Job, sandbox: str | None, log: str, tail: str) -> str:
    """Sentences on the likely cause, or nothing. Each rests on a file that the log names."""
    advice = [*_self_comparisons(job, log), *missing_files(job, tail)]
    names_real_folder = any(f"{folder}/" in log for folder in job.adam_folders)
    if sandbox == "landlock" and names_real_folder and not advice:
        advice.append(NEEDS_BUBBLEWRAP)
    return "".join(f" {sentence}" for sentence in dict.fromkeys(advice))


def _strings(job: Job) -> Iterator[tuple[str, Token]]:
    for name, text in job.used_sources.items():
        for statement in read_statements(text, language_of(name)):
            yield from ((name, token) for token in statement if token.kind == "string")


def _self_comparisons(job: Job, log: str) -> Iterator[str]:
    for name, text in job.sources.items():
        if lines := comparing_lines(name, text, job.dataset, log):
            yield (
                f"{name} reads the other side's {job.dataset}, which it cannot see. Remove "
                f"{lines}, because clinic makes that comparison itself."
            )


def comparing_lines(file: str, text: str, dataset: str, log: str) -> str | None:
    """The lines that read a finished file of the dataset, and those that use what was read."""
    language = language_of(file)
    source_lines = text.split("\n")
    lines: set[int] = set()
    results: set[str] = set()  # the names that those lines assign
    for statement in read_statements(text, language):
        first, last = statement[0].line, statement[-1].line
        words = [token.text for token in statement if token.kind != "string"]
        if language == "sas":
            is_in_step = first - 1 in lines and not re.search(
                r"(?i)\b(run|quit)\s*;", source_lines[first - 2]
            )
            is_dropped = is_in_step or [word.lower() for word in words[:2]] == ["proc", "compare"]
        else:
            is_piped = first - 1 in lines and source_lines[first - 2].rstrip().endswith(PIPES)
            uses_result = not results.isdisjoint(words)
            is_dropped = is_piped or uses_result or _reads_dataset(statement, dataset, log)
        if is_dropped:
            lines.update(range(first, last + 1))
            if words[1:2] in (["<-"], ["="]):
                results.add(words[0])
    return _line_ranges(sorted(lines)) if lines else None


def _reads_dataset(statement: list[Token], dataset: str, log: str) -> bool:
    reads = any(token.kind == "name" and READS.search(token.text) for token in statement)
    files = [PureWindowsPath(token.text).name for token in statement if token.kind == "string"]
    return reads and any(is_file_of(dataset, Path(file)) and file in log for file in files)


def _line_ranges(lines: list[int]) -> str:
    firsts = [line for line in lines if line - 1 not in lines]
    lasts = [line for line in lines if line + 1 not in lines]
    ranges = [
        str(first) if first == last else f"{first}-{last}"
        for first, last in zip(firsts, lasts, strict=True)
    ]
    return f"{'line' if len(lines) == 1 else 'lines'} {', '.join(ranges)}"
