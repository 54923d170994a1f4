"""Every output, rendered from the one result."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clinic.records.case import Case
    from clinic.records.runs import Run


def write_reports(run: "Run", folder: Path, case: "Case | None" = None) -> None:
    from clinic.files import write_whole
    from clinic.records.runs import result_json

    write_whole(folder / "result.json", result_json(run.result))
