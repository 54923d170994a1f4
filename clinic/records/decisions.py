"""What people decided: the ledger's entries, and where each decision stands in a run."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from clinic.qc.query_causes import place_of

Action = Literal[
    "explain",
    "accept",
    "note",
    "approve",
    "reject",
    "withdraw",
    "comment",
    "assign",
    "signoff",
    "answer",
]
# Why a difference stays. Only with one of these can a critical finding be accepted.
Ground = Literal["qc-wrong", "spec-wrong", "data-issue"]
Chosen = Literal["base", "compare"]
State = Literal[
    "proposed",
    "approved",
    "awaiting_base",  # the compare side's reading was chosen, and the base does not follow it yet
    "contradicted",  # the sides have come to agree, and not on the reading that was chosen
    "unchecked",  # some of its cells are gone, and the run was made before the ledger had it
    "reopened",
    "conflict",
    "rejected",
    "withdrawn",
    "replaced",
]


class Cover(Struct, kw_only=True, omit_defaults=True):
    """The cells of one finding that an entry is about."""

    finding: str  # the id that was shown; nothing binds to it
    dataset: str
    variable: str | None = None
    kind: str
    side: str | None = None
    check: str | None = None
    count: int
    subjects: int = 0
    partial: bool = False  # the finding had other cells too
    shared: bool = False  # it is a knock-on of other findings too
    method_digest: str | None = None  # the finding's; format 1 has none
    cells: str | None = None  # the hash of the attachment that lists them; a comment has none


class Accepted(Struct, kw_only=True):
    """How much has been closed on one ground."""

    findings: int = 0
    critical: int = 0  # of those findings
    cells: int = 0


class Entry(Struct, kw_only=True, omit_defaults=True):
    """One file of the ledger. It holds no data values but those that a person typed."""

    id: str = ""  # the file's hash, so not in the file
    format: int
    action: Action
    meaning: str
    by: str
    account: str
    at: datetime
    run: str | None = None
    about: str | None = None  # the entry that this one approves, rejects or withdraws
    dataset: str | None = None
    variable: str | None = None
    reason: str | None = None
    base_reading: str | None = None
    compare_reading: str | None = None
    chosen: Chosen | None = None
    ground: Ground | None = None  # an acceptance's
    to: str | None = None  # the side that an assignment is to
    challenge: str | None = None  # the hash of the challenge that an assignment approves
    accepted: dict[Ground, Accepted] = {}  # what a sign-off was given in spite of
    probed: bool | None = None  # a sign-off's: whether its programs had been probed
    probe_findings: list[str] = []  # the ids of those that were then still open
    rule: str | None = None  # a note's
    section: str | None = None  # of the ADRG
    cut: str | None = None
    query: str | None = None  # the id of the query that it answers; `reason` is the answer
    places: list[str] = []  # that query's, as is the basis
    basis: list[str] = []
    bears_on: list[str] = []  # an answer's datasets, and those that are derived from them
    where: str | None = None  # the condition that picked its rows
    covers: list[Cover] = []  # the finding, then its proved knock-ons
    hashes: dict[str, str] = {}  # of the files and settings that it was decided on
    replaces: list[str] = []
    overrides: list[str] = []  # earlier decisions that yield these cells and keep their others
    reopened: list[str] = []  # the earlier decisions on its findings, which no longer applied
    why_reopened: list[str] = []
    parents: list[str] = []

    @property
    def short(self) -> str:
        return self.id[:10]

    @property
    def topic(self) -> str:
        """The query, finding, variable or dataset that a person would call this entry by."""
        if self.query:
            return self.query
        if self.covers:
            return self.covers[0].finding
        return place_of(self.dataset, self.variable)

    @property
    def title(self) -> str:
        """Its topic, in words that also fit a note on the whole study."""
        return self.topic or "all datasets"

    @property
    def datasets(self) -> set[str]:
        """The datasets that it is about."""
        if self.bears_on:
            return set(self.bears_on)
        if self.dataset:
            return {self.dataset}
        return {cover.dataset for cover in self.covers}

    @property
    def is_on_probe(self) -> bool:
        """Whether it is about a finding of `clinic probe`, and so about no real data."""
        return any(cover.kind == "probe" for cover in self.covers)

    @property
    def signature(self) -> str:
        return f"{self.by} (account {self.account}), {self.at:%Y-%m-%d %H:%M:%S} UTC"


class Decision(Struct, kw_only=True):
    """An explanation, an acceptance or a note, with what has become of it."""

    entry: Entry
    state: State
    why: str | None = None  # of a state that needs someone to act
    approval: Entry | None = None
    same_account: bool = False  # the approval came from the author's own system account
    ending: Entry | None = None  # the entry that rejected, withdrew or replaced it
    fixed: bool = False  # its cells no longer differ
    remaining: int = 0  # how many of them still do


class ChangedCell(Struct, kw_only=True):
    change: Literal["changed", "new"]
    key: str
    base: str | None
    compare: str | None


class Reopening(Struct, kw_only=True):
    """How a finding differs from what the earlier decisions on it covered."""

    entries: list[str]  # those decisions
    why: list[str]  # they no longer apply
    changed: int  # how many of its cells are new or changed
    gone: int  # how many of theirs no longer differ
    examples: list[ChangedCell]


class AgreedCells(Struct, kw_only=True):
    """The explained cells that are `gone` from a run, by whose value the sides now share."""

    gone: int
    chosen: int
    other: int
    neither: int


class SignOff(Struct, kw_only=True):
    entry: Entry
    lapsed: str | None = None  # why it no longer holds
