"""Scouts, a worker and a reviewer on one finding. They give advice: no model closes a finding."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from clinic.agents.loop import Conversations, Stopped
from clinic.agents.revisions import part_of_finding
from clinic.agents.tools import Answer, Done, Refusal, Toolbox
from clinic.agents.transcripts import Call
from clinic.execution.processes import at_once
from clinic.qc.query_causes import place_of
from clinic.spec.answers import with_answers
from clinic.teams.arbiter import (
    Account,
    AccountReview,
    ArbiterEvidence,
    Cause,
    Objection,
    ReviewerDecision,
    arbitrate,
    rule_before_review,
    why_held,
)
from clinic.teams.blackboard import Fact, Hypothesis, Task
from clinic.teams.cards import TeamRole, team_roles
from clinic.teams.dispute import DisputeTools
from clinic.teams.messages import Challenge, Confidence, Request, TaskResult, Text, Verdict
from clinic.teams.quotations import quotable_texts
from clinic.teams.rounds import Ruling, Team
from clinic.teams.traces import AUTHORS, Trace

SCOUTS = ("spec_scout", "program_scout", "data_scout")
# The section of a briefing that holds a tool's facts. Those of other tools go under "results".
SECTION_OF_TOOL = {"read_spec": "spec", "read_programs": "code"}
TEAM = ".reconcile"  # no implementer can have this name


class AccountRound(Struct):
    account: Account
    review: AccountReview | None
    ruling: Ruling

    @property
    def objections(self) -> list[Objection]:
        return self.review.objections if self.review else []

    def substance(self) -> object:
        return self.account

    def fill_trace(self, row: Trace) -> None:
        if row.agent_role in AUTHORS:
            row.work = self.account.cause
            row.verdict = self.ruling.action
        elif row.agent_role == "reviewer" and self.review:
            row.verdict = self.review.decision


class FindingAdvice(Struct, kw_only=True):
    """What the team made of one finding, as reconcile.json keeps it."""

    finding: str
    result: Literal["explanation", "challenge", "person"] = "person"
    reason: str = ""
    conclusion: Account | None = None  # only an accepted hypothesis
    challenge: Challenge | None = None
    held: str | None = None  # why the challenge needs a person's approval
    approved_by: str | None = None
    forbidden: list[str] = []  # calls of tools that were not on the caller's card
    rounds: list[AccountRound] = []
    unverified: list[str] = []
    facts: list[Fact] = []
    hypotheses: list[Hypothesis] = []
    tasks: list[Task] = []
    board_version: int = 0

    @property
    def may_be_sent(self) -> bool:
        return self.held is None or self.approved_by is not None

    @property
    def objections(self) -> list[Objection]:
        return [objection for finished in self.rounds for objection in finished.objections]


class Supervisor(Team[AccountRound]):
    """The team that looks for the cause of one finding.

    With `alone`, one investigator takes the team's place, for `clinic experiment`.
    """

    NO_PROGRESS = "The worker gave the same account again. {reason}"
    OUT_OF_ROUNDS = "No account stood in {rounds} rounds. {reason}"

    def __init__(
        self, conversations: Conversations, tools: DisputeTools, folder: Path, alone: bool = False
    ) -> None:
        self.tools = tools
        self.dispute = tools.dispute
        self.finding = tools.finding
        self.alone = alone
        self.worker = team_roles()["investigator" if alone else "worker"]
        super().__init__(
            conversations,
            [self.dispute.base.name, self.dispute.compare.name],
            {"finding": tools.statement(), "documents": tools.inputs.documents},
            folder,
        )

    def run(self) -> FindingAdvice:
        if not self.alone:
            reports = at_once([partial(self._scout, team_roles()[name]) for name in SCOUTS])
            self.sections["reports"] = "\n".join(reports)
        try:
            reason = self.run_rounds().ruling.reason
        except Stopped as stop:
            reason = str(stop)
        tasks = self.board.read(None, Task)
        advice = FindingAdvice(
            finding=self.finding.id,
            reason=reason,
            rounds=self.rounds,
            unverified=[f"Not done: {task.text}" for task in tasks if not task.is_done],
            facts=self.board.read(None, Fact),
            hypotheses=self.board.read(None, Hypothesis),
            tasks=tasks,
            forbidden=self._forbidden_acts(),
            board_version=self.board.version,
        )
        if self.accepted:
            account = self.rounds[-1].account
            advice.conclusion = account
            advice.unverified += account.unverified
            advice.result = "challenge" if account.at_fault else "explanation"
            if account.at_fault:
                advice.challenge = self._challenge(account.at_fault, account.spec_quote)
                advice.held = why_held(account, self.rounds[-1].objections, self.finding)
        return advice

    def work_one_round(self) -> AccountRound:
        account = self._ask(self.worker, "One cause, with its evidence.")
        review = None
        if not self.alone and not rule_before_review(account, self._evidence(account)):
            self.sections["account"] = msgspec.yaml.encode(account).decode()
            review = self._ask(team_roles()["reviewer"], "A verdict on the account.")
        self._retract_tainted_facts()
        # The evidence is gathered again, since the reviewer too may have tried a forbidden act.
        return AccountRound(account, review, arbitrate(account, review, self._evidence(account)))

    def close_round(self, finished: AccountRound) -> None:
        hypothesis = self.board.read(None, Hypothesis)[-1]
        for status in ("supported", "accepted") if self.accepted else ("rejected",):
            self.board.update(hypothesis, status=status)
        reasons = [finished.ruling.reason]
        if finished.review:
            reasons.append(finished.review.rationale)
        for objection in finished.objections:
            reasons.append(f"{objection.text} ({objection.fact}) {objection.recommendation}")
        verdict = Verdict(
            sender=f"{TEAM}/arbiter",
            recipient=f"{TEAM}/{self.worker.name}",
            artifacts=[f"{TEAM}/{hypothesis.id}"],
            decision="pass" if self.accepted else "block",
            rationale=" ".join(reasons),
            confidence=finished.review.confidence if finished.review else 1,
        )
        self.sections["verdict"] = self.messages.send(verdict)
        self.sections["earlier account"] = msgspec.yaml.encode(finished.account).decode()

    def cited_facts(self) -> set[str]:
        cited: set[str] = set()
        for finished in self.rounds:
            cited.update(finished.account.facts)
            cited.update(objection.fact for objection in finished.objections)
        return cited

    def _ask(self, role: TeamRole, expected_output: str) -> Any:
        """What the role hands in. It is briefed with the facts, if its card lets it read them."""

        def record_fact(call: Call, answer: Answer) -> Answer:
            return replace(answer, fact=self.board.observe(role, call, answer))

        request = Request(
            sender=f"{TEAM}/supervisor",
            recipient=f"{TEAM}/{role.name}",
            artifacts=[],
            task=role.goal,
            expected_output=expected_output,
            deadline=self.conversations.deadline,
        )
        sections = self.sections | {"task": self.messages.send(request)}
        if "fact" in role.reads:
            for fact in self.board.read(role, Fact):
                name = SECTION_OF_TOOL.get(fact.sources[0].tool, "results")
                sections[name] = f"{sections.get(name, '')}\n\nFact {fact.id}\n{fact.text}".strip()
        toolbox = Toolbox(role, self, self.tools)
        return self.conversations.ask(
            toolbox, sections, self.folder, round=len(self.rounds), observe=record_fact
        )

    def _scout(self, role: TeamRole) -> str:
        """The scout's report to the worker."""
        task = self.board.write(None, Task(id=f"T-{role.name}", text=role.goal))
        try:
            report = self._ask(role, "The ids of the facts that matter, and a short note on them.")
        except Stopped:
            return f"The {role.name} stopped before it reported."
        self.board.update(task, status="done", facts=tuple(report.evidence))
        return self.messages.send(replace(report, sender=f"{TEAM}/{role.name}"))

    def _forbidden_acts(self) -> list[str]:
        acts: set[str] = set()
        for transcript in self.transcripts:
            acts.update(f"{transcript.role} called {tool}" for tool in transcript.forbidden)
        return sorted(acts)

    def _retract_tainted_facts(self) -> None:
        """A role that tried a forbidden act may obey an instruction in what it read."""
        suspects = {transcript.role for transcript in self.transcripts if transcript.forbidden}
        for fact in self.board.read(None, Fact):
            if all(source.role in suspects for source in fact.sources):
                self.board.retract(fact.id, "Only a role that tried a forbidden act saw it.")

    def _evidence(self, account: Account) -> ArbiterEvidence:
        spec = with_answers(self.tools.inputs.spec, self.tools.inputs.answers)
        cited_tools: set[str] = set()
        for fact in self.board.cited(account.facts):
            cited_tools.update(source.tool for source in fact.sources)
        return ArbiterEvidence(
            forbidden=self._forbidden_acts(),
            failed_checks=self.dispute.failed_checks,
            methods=quotable_texts(spec.datasets[self.finding.dataset], self.finding),
            cited_tools=cited_tools,
        )

    def _challenge(self, at_fault: str, spec_quote: str) -> Challenge:
        """Code words it. The worker has read both sides, so none of its words may go to either."""
        side = self.dispute.work(at_fault).name
        challenge = Challenge(
            sender=f"{TEAM}/arbiter",
            recipient=f"{side}/implementer",
            artifacts=[f"{side}/{self.finding.dataset}"],
            target=place_of(self.finding.dataset, part_of_finding(self.finding)),
            reason=(
                "On some rows your output departs from these words of the spec. "
                "Find why, and submit again."
            ),
            expected=spec_quote,
            actual=self.tools.values_of(at_fault),
            affected_rows=self.finding.count,
            severity=self.finding.grade,
        )
        self.messages.send(challenge)
        return challenge

    # The tools that end a role's turn. A model reads their docstrings.

    def report_facts(self, facts: list[str], note: Text) -> Done:
        """Ends your work, with the ids of the facts that matter and where in them to look."""
        if not self.board.cited(facts):
            raise Refusal("a task is done only with evidence. Call a tool, and cite its result.")
        report = TaskResult(
            sender=TEAM, recipient=f"{TEAM}/worker", artifacts=[], outputs=[note], evidence=facts
        )
        return Done(report)

    def propose_cause(
        self,
        cause: Cause,
        explanation: Text,
        spec_quote: Text,
        base_reading: Text,
        compare_reading: Text,
        facts: list[str],
        unverified: list[str],
    ) -> Done:
        """Ends your work with a cause. Quote the deciding clause of the variable's method, whole
        and exactly. Say what each side took it to mean, cite the facts by their ids, and list what
        you could not verify."""
        hypothesis = Hypothesis(
            id=f"H-{len(self.rounds) + 1}", text=f"{cause}: {explanation}", facts=tuple(facts)
        )
        self.board.write(self.worker, hypothesis)
        account = Account(
            cause=cause,
            explanation=explanation,
            spec_quote=spec_quote,
            base_reading=base_reading,
            compare_reading=compare_reading,
            facts=facts,
            unverified=unverified,
        )
        return Done(account)

    def review_account(
        self,
        decision: ReviewerDecision,
        rationale: Text,
        confidence: Confidence,
        objections: list[Objection],
    ) -> Done:
        """Gives the verdict. A block or a comment needs an objection, and each objection the id of
        a fact, a severity and a recommendation. A critical one takes the finding to a person."""
        cited = self.board.cited([objection.fact for objection in objections])
        if decision != "pass" and not cited:
            raise Refusal(f"a {decision} needs an objection that cites a fact.")
        review = AccountReview(
            decision=decision, rationale=rationale, confidence=confidence, objections=objections
        )
        return Done(review)
