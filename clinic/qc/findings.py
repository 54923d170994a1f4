"""A finding, and the cells that stand behind it."""

import dataclasses
from typing import Literal, NamedTuple

import polars as pl
from msgspec import Struct, field

from clinic.qc.summary import Example

Grade = Literal["critical", "major", "minor", "explainable"]
GRADES: tuple[Grade, ...] = ("critical", "major", "minor", "explainable")
# To add a kind of finding, name it here, give it a row in `KINDS`, and hand its `Discrepancy` to
# `assess` in study/assessment.py. It is then graded and shown, with its count in cells, and must be
# decided. If its cells do not show every value that it rests on, add that to study/binding.py.
Kind = Literal[
    "values",
    "unmatched_rows",
    "duplicate_keys",
    "missing_variable",
    "missing_dataset",
    "type_conflict",
    "attribute",
    "check",  # of one side alone
    "format",  # a table has equal numbers, written differently
    "wording",  # of a table's labels, titles or footnotes
    "order",  # of a table's rows or columns
    "stale",
    "log",
    "not_compared",  # a file that could not be read, and is not the same on both sides
    "revised",  # the sides agree, but one wrote its program again after they were compared
    "probe",  # `clinic probe` saw it on changed data; `check` says what it saw
]


class KindOfFinding(NamedTuple):
    id_word: str  # what follows the dataset's name in an id, where there is no variable
    grade: Grade | None  # None if the variable or the cells decide it
    blames_its_side: bool = False  # `side` is at fault; for other kinds it only has the thing


KINDS: dict[Kind, KindOfFinding] = {
    "values": KindOfFinding("values", None),
    "unmatched_rows": KindOfFinding("rows", "critical"),
    "duplicate_keys": KindOfFinding("duplicates", "critical", blames_its_side=True),
    "missing_variable": KindOfFinding("missing_variable", None),
    "missing_dataset": KindOfFinding("dataset", "critical"),
    "type_conflict": KindOfFinding("type_conflict", None),
    "attribute": KindOfFinding("attributes", None),
    "check": KindOfFinding("check", None, blames_its_side=True),
    "format": KindOfFinding("format", None),
    "wording": KindOfFinding("wording", None),
    "order": KindOfFinding("order", None),
    "stale": KindOfFinding("stale", "major", blames_its_side=True),
    "log": KindOfFinding("log", "major", blames_its_side=True),
    "not_compared": KindOfFinding("file", "major"),
    "revised": KindOfFinding("revised", None),
    "probe": KindOfFinding("probe", None),
}
ROW_KINDS: tuple[Kind, ...] = ("unmatched_rows", "duplicate_keys")
# The kinds that are a difference between two derivations.
DIFFERENCES: tuple[Kind, ...] = ("values", *ROW_KINDS, "missing_variable", "type_conflict")
Fault = Literal["base", "compare", "both"]
BOTH = "both"  # the `side` of a check that the two sides fail alike
# The `check` of a stale finding on a file in the study's ADaM folder that is not what was compared.
SUBMITTED_FILE = "submitted_file"
COMMONEST_VALUES = "Most common values"  # the title of a check's table of evidence
STORAGE_CHECKS = ("type", "width")  # of a variable against the type and the length in the spec

# A row for each thing that a finding counts. `key` reads "USUBJID=01-701-1015, AESEQ=2". Values are
# exact text, so that unequal values never look alike; null is missing. The row numbers count from 0
# and change between data cuts.
CELLS = pl.Schema(
    {
        **dict.fromkeys(("finding", "subject", "key", "base", "compare"), pl.String()),
        **dict.fromkeys(("base_row", "compare_row"), pl.UInt32()),
    }
)


class LogEntry(Struct, kw_only=True):
    """How one implementer says that it derived a variable."""

    variable: str
    sources: list[str] = []
    rule: str
    assumptions: list[str] = []


class Table(Struct, kw_only=True):
    """A small table of text, ready to show."""

    title: str
    columns: list[str]
    rows: list[list[str | None]]


class Evidence(Struct, kw_only=True, omit_defaults=True):
    spec: str | None = None
    logs: dict[str, LogEntry] = {}  # by implementer
    program_lines: dict[str, list[str]] = {}  # by implementer, each as "adsl.py:12: code"
    tables: list[Table] = []  # value pairs, source records, impact


class Remark(Struct, kw_only=True, omit_defaults=True):
    """What an agent said of a finding, or did while it worked. It decides nothing."""

    kind: Literal[
        "conclusion", "handover", "challenge", "dissent", "unverified", "rejection", "forbidden_act"
    ]
    by: str
    text: str
    severity: Grade | None = None  # a dissent's, as is the recommendation
    recommendation: str | None = None


class HeldChallenge(Struct, kw_only=True):
    """A challenge that is sent to an agent only once a person assigns the finding to its side."""

    side: str
    why: str
    sha256: str  # of the challenge and its run; the assignment records it


class Finding(Struct, kw_only=True):
    id: str = ""
    dataset: str
    variable: str | None = None
    side: str | None = None  # the implementer's name, "base" or "compare" outside a case, or BOTH
    kind: Kind
    check: str | None = None  # which check, for the kinds check, stale and log
    grade: Grade = "major"
    rule: str = ""  # the rule that gave the grade
    status: Literal["open", "proposed", "approved"] = "open"
    count: int
    subjects: int | None = None
    pattern: str | None = None
    condition: str | None = None
    caused_by: str | None = None
    proved: bool | None = None  # with `caused_by`: fixing that finding is shown to remove this one
    follows_from: list[str] = []  # the findings that it is proved to follow from, all together
    at_fault: Fault | None = None  # who breaks the variable's rule, where it has one
    method_digest: str | None = None  # of the spec's words on it; a decision is bound to them
    summary: str
    change: Literal["new", "changed", "unchanged"] | None = None  # since the case's last run
    decision: str | None = None  # the ledger entry that holds for it, or that last did
    foretold_by: str | None = None  # the finding of `clinic probe` that warned of it
    queries: list[str] = []  # the ids of the queries that may explain it
    bears_on: list[str] = []  # the datasets that cannot be signed off either while it is open
    remarks: list[Remark] = []
    held_challenge: HeldChallenge | None = None
    examples: list[Example] = []
    evidence: Evidence = field(default_factory=Evidence)

    def urgency(self) -> tuple[bool, int]:
        """A key to sort by: those that are not approved come first, and then the worst."""
        return self.status == "approved", GRADES.index(self.grade)


class Coverage(Struct, kw_only=True):
    """What holds a variable's values to anything but the other side."""

    dataset: str
    variable: str
    checked_by: list[str] = []  # the checks that can notice a wrong value
    reason: str | None = None  # why there is none, or why they cover only a part of its method


class Query(Struct, kw_only=True):
    """A question for the spec's author. It is no finding, and blames nobody."""

    id: str
    dataset: str
    variable: str | None = None
    text: str
    spec: str = ""  # what the spec says of its places
    raised_by: list[str] = []  # the implementers whose data or logs raised it, or else its source
    answer: str | None = None
    answered_by: str | None = None
    earlier_answer: str | None = None  # given before the question changed or grew
    places: list[str] = []  # each DATASET or DATASET.VARIABLE that it is about, if several
    basis: list[str] = []  # digests of the texts that raised it; an answer is for these


@dataclasses.dataclass(eq=False)
class Discrepancy:
    """A finding while it is being worked out. Its id, `caused_by`, grade and examples come last.

    `cells` has a row for each thing that the finding counts, and any of these columns:
    - `base_row`, `compare_row`: the position of the row in that side's dataset;
    - `key`: text that says which cell this is, where the rows' keys do not, such as an attribute;
    - `base`, `compare`: the two values, typed;
    - `base_missing`, `compare_missing`: special missing codes;
    - `expected`: the value that a rule gives.
    """

    finding: Finding
    cells: pl.DataFrame
    cause: "Discrepancy | None" = None
    follows_from: "list[Discrepancy]" = dataclasses.field(default_factory=list)
    allows_others: bool = False  # the rule has other readings, which do not give `expected`
    habit: str | None = None  # what other variables with the same cause would share
