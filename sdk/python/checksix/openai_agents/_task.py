from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import agents

from .._adapter.agent import Agent, Origin
from .._adapter.member import Delegation, Handoff, Member
from ..errors import ChecksixError, HaltedError


@dataclass
class Task:
    """One call of the runner."""

    id: str
    conversation: str | None
    #: By the name of the framework's agent.
    team: Mapping[str, Agent]
    #: Who made each call at which the task was interrupted, by the call's id.
    resumed: Mapping[str, Origin]
    #: The halt or refusal that ended it.
    failure: HaltedError | ChecksixError | None = None
    #: Permits that were asked for ahead of their tools, by the call's id.
    unused: dict[str, tuple[Member, str]] = field(default_factory=dict)
    #: The start for which each was asked.
    starts: dict[str, str] = field(default_factory=dict)

    def raise_if_failed(self) -> None:
        if self.failure:
            raise self.failure

    @contextmanager
    def noting_halts(self) -> Iterator[None]:
        """The library loses a halt in places, so the task remembers it, and does nothing more."""
        self.raise_if_failed()
        try:
            yield
        except HaltedError as error:
            if not error.drill:
                self.failure = self.failure or error
            raise

    def end(self) -> None:
        while self.unused:
            member, permit = self.unused.popitem()[1]
            member.hand_back(permit)


@dataclass
class Loop:
    """The agents that take turns in a task, or in one of its tools."""

    task: Task
    agent: Agent
    within: Delegation | None
    #: Whether the program would see an interruption of this loop.
    may_interrupt: bool = True
    speaker: agents.Agent[Any] | None = None
    #: Permitted, and yet to be read by its receiver.
    handoff: Handoff | None = None
    #: What the model is told of its last handoff, if that was denied.
    denial: str | None = None

    @staticmethod
    def current() -> "Loop":
        if loop := current_loop.get():
            return loop
        raise ChecksixError("This `run_config` belongs to a supervised run. Use it only with that runner.")

    @property
    def member(self) -> Member:
        return Member(self.agent, self.task.id, self.task.conversation, self.within)

    @property
    def interrupts(self) -> bool:
        return self.may_interrupt and self.agent.options.get("holds") == "interrupt"

    def turn_to(self, speaker: agents.Agent[Any]) -> None:
        self.speaker, self.agent = speaker, self.task.team.get(speaker.name, self.agent)

    def take_up(self, call_id: str) -> bool:
        """False unless the task was interrupted at this call, which then says whose turn it is."""
        if origin := self.task.resumed.get(call_id) if self.speaker is None else None:
            team = {agent.identity: agent for agent in self.task.team.values()}
            self.agent = team.get(origin.agent.identity, self.agent)
        return origin is not None


#: None in a tool's own code.
current_loop: ContextVar[Loop | None] = ContextVar("checksix_loop", default=None)
#: The loop whose tool is at work.
calling_loop: ContextVar[Loop | None] = ContextVar("checksix_calling_loop", default=None)
