"""One seat's tools, served over MCP to a coding assistant. It needs the `mcp` extra."""

import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from clinic import __version__
from clinic.agents.programming_tools import ProgrammingTools, Submission
from clinic.agents.revisions import changed_differences
from clinic.agents.roles import roles
from clinic.agents.sealed_programs import digest
from clinic.agents.seat import Seat
from clinic.agents.tools import Answer, Done, Refusal, Toolbox
from clinic.agents.transcripts import Call, Step, Transcript
from clinic.execution.order import plan
from clinic.json_files import write_json
from clinic.qc.query_causes import place_of
from clinic.records.case import Case
from clinic.records.runs import last_run

CaseLock = Callable[[Case], AbstractContextManager[None]]  # held while programs of the case run
START = (
    "Call read_task for the dataset to program. "
    "Use only these tools: do not open the study's files."
)
PAGE = 24_000  # characters; hosts cut a longer answer
FAILED = "clinic could not do that. A person will find why in this server's log."


class McpSeat:
    """Takes an assistant through the datasets with no sealed program, upstream ones first.

    No data is read and no program is run until a tool needs it: a host waits only a few seconds
    for the server to start.
    """

    def __init__(self, seat: Seat, lock: CaseLock, scratch: Path) -> None:
        self.seat = seat
        self.lock = lock
        self.scratch = scratch
        self.role = roles()["assistant"]
        self.programming: ProgrammingTools | None = None  # of the task that was last read
        self.instructions = f"{self.role.system_prompt(**seat.conversations.settings)}\n\n{START}"
        self.tools = Toolbox(self.role, self, ProgrammingTools).schemas()
        self.transcript = Transcript(
            role=self.role.name,
            round=0,
            model="MCP host",
            system=self.instructions,
            briefing="",
            tools=self.tools,
        )
        file_name = f"mcp-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.json"
        self.transcript_path = seat.case.state / "transcripts" / seat.name / file_name

    @cached_property
    def datasets(self) -> list[str]:
        spec = self.seat.spec
        in_order = plan(spec, self.seat.case.datasets or list(spec.datasets), lambda _: "")
        return [name for name in in_order if not spec.datasets[name].is_rendered]

    def read_task(self, dataset: str | None = None, page: int = 1) -> str:
        """The rules, the spec, the documents and the data's profiles for the next dataset to
        program, or for one to do again. Read every page."""
        current = self.programming.dataset if self.programming and page > 1 else None
        name = dataset.upper() if dataset else current or self._next_dataset()
        if name is None:
            return "Every dataset has a sealed program."
        if name not in self.datasets:
            raise Refusal(f"the case's datasets are {', '.join(self.datasets)}.")
        sections = self.seat.sections(self._tools_for(name))
        pages = _pages(f"{self.instructions}\n\n{self.role.briefing(sections)}")
        if not 1 <= page <= len(pages):
            raise Refusal(f"the task for {name} has the pages 1 to {len(pages)}.")
        following = f' Call read_task with dataset "{name}" and page {page + 1}.'
        ending = f"[Page {page} of {len(pages)}.{following if page < len(pages) else ''}]"
        return f"{pages[page - 1]}\n{ending}"

    def call(self, tool: str, arguments: str) -> Answer:
        """Runs one tool, and adds the call and its answer to the transcript."""
        try:
            answer = self._answer(tool, arguments)
        except Exception as error:  # the SDK would pass the message on, and it may quote data
            print(f"clinic: {error}", file=sys.stderr)
            answer = Answer(FAILED, failed=True)
        step = Step(time=datetime.now(UTC), calls=[Call("", tool, arguments)], answers=[answer])
        self.transcript.steps.append(step)
        write_json(self.transcript_path, self.transcript)
        return answer

    def _answer(self, tool: str, arguments: str) -> Answer:
        repeat = self._repeated_submission(arguments) if tool == "submit_program" else None
        if repeat and self.programming is None:
            return repeat
        provider: object = ProgrammingTools  # read_task needs no dataset at hand
        if tool != "read_task":
            provider = self.programming or self._tools_for(self._next_dataset() or self.datasets[0])
        answer = Toolbox(self.role, self, provider).call(tool, arguments)
        if isinstance(answer, Done):  # also where one program serves two datasets
            return self._seal(answer.value)
        return repeat or answer

    def _repeated_submission(self, arguments: str) -> Answer | None:
        """A host sends a call again if it gave up waiting, even to a server that it restarted.

        The program is then another dataset's sealed one, and gets that dataset's answer.
        """
        code = msgspec.json.decode(arguments).get("code")
        current = self.programming.dataset if self.programming else None
        for seal in self.seat.store.seals():
            is_sealed = isinstance(code, str) and digest(code) == seal.files[seal.program]
            if is_sealed and seal.dataset != current and self.seat.current(seal.dataset):
                return self._acknowledgement(seal.dataset)
        return None

    def _next_dataset(self) -> str | None:
        return next((name for name in self.datasets if not self.seat.current(name)), None)

    def _tools_for(self, dataset: str) -> ProgrammingTools:
        """They are kept while the dataset stays the same, with the queries that were raised."""
        if self.programming is None or self.programming.dataset != dataset:
            folder = Path(tempfile.mkdtemp(dir=self.scratch), "adam")
            with self.lock(self.seat.case):
                adam = self.seat.upstream(dataset, folder)
            self.programming = self.seat.programming_tools(dataset, adam)
        return self.programming

    def _seal(self, submission: Submission) -> Answer:
        assert self.programming is not None
        seal = self.seat.new_seal(self.programming, submission, transcripts=[])
        seal.written_by = "mcp_host"
        seal.revisions = self._revisions(self.programming, submission)
        if earlier := self.seat.store.seal(seal.dataset):  # the host can read it, whoever wrote it
            seal.inherit(earlier)
        self.seat.keep(seal, submission)
        self.programming = None
        return self._acknowledgement(seal.dataset)

    def _revisions(self, tools: ProgrammingTools, submission: Submission) -> list[str]:
        """The host can read the last run's reports, so each difference that it changes counts."""
        run = last_run(self.seat.case)
        if run is None:
            return []
        earlier = self.seat.store.seal(tools.dataset)
        before = self.seat.store.code(earlier) if earlier else None
        changed = changed_differences(tools, run.result.findings, before, submission.code)
        return [
            f"{place_of(tools.dataset, part)} (through MCP, after run {run.result.run})"
            for part in dict.fromkeys(changed)
        ]

    def _acknowledgement(self, dataset: str) -> Answer:
        following = self._next_dataset()
        if following is None:
            return Answer(f"{dataset} is sealed. That was the last: a person can now run the case.")
        return Answer(f"{dataset} is sealed. Call read_task for {following}.")


def _pages(text: str) -> list[str]:
    """Each ends with a line, unless one line is longer than a page."""
    pages = []
    while text:
        is_last = len(text) <= PAGE
        end = PAGE if is_last else (text.rfind("\n", 0, PAGE) + 1 or PAGE)
        pages.append(text[:end])
        text = text[end:]
    return pages


def serve(seat: Seat, lock: CaseLock) -> None:
    """Serves on standard input and output until the host closes them."""
    with tempfile.TemporaryDirectory(prefix="clinic-mcp-") as scratch:
        anyio.run(_serve, McpSeat(seat, lock, Path(scratch)))


async def _serve(seat: McpSeat) -> None:
    one_call_at_a_time = anyio.Lock()

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool["name"], description=tool["description"], input_schema=tool["parameters"]
            )
            for tool in seat.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments = msgspec.json.encode(request.arguments or {}).decode()
        async with one_call_at_a_time:
            answer = await anyio.to_thread.run_sync(seat.call, request.name, arguments)
        content = types.TextContent(text=answer.text)
        return types.CallToolResult(content=[content], is_error=answer.failed)

    server = Server(
        "clinic",
        version=__version__,
        instructions=START,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
