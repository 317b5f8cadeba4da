"""An agent as an adapter knows it, and the marks by which agents know each other's work in a framework's state."""

import hmac
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypedDict

from ..async_run import AsyncRun
from ..client import Checksix
from ..errors import ChecksixError
from ..run import Run
from ..types import Json
from .memory import Memory, digest

#: Given a client, each task is a run of its own. Given a run, all is in that run.
Supervisor = Checksix | Run | AsyncRun


class AdapterOptions(TypedDict, total=False):
    #: Keeps streamed text back until it has passed its checks. Set it if the policy can deny or hold a response.
    hold_text: bool
    #: By default the framework's own name for it.
    conversation: str
    #: Whether a held call becomes the framework's interrupt, or waits where it is.
    holds: Literal["interrupt", "wait"]


def new_task() -> str:
    return f"task_{uuid.uuid4()}"


class Agent:
    def __init__(self, by: Supervisor, options: AdapterOptions) -> None:
        if not isinstance(by, Supervisor):
            raise ChecksixError(f"Give `supervised` a Checksix client or a run, not a {type(by).__name__}.")
        if options.get("holds") not in (None, "interrupt", "wait"):
            raise ChecksixError(f'`holds` must be "interrupt" or "wait", not {options["holds"]!r}.')
        self.options = options
        self.instance = (by.sync if isinstance(by, AsyncRun) else by)._instance
        self.run = None if isinstance(by, Checksix) else by.sync if isinstance(by, AsyncRun) else by
        #: The same for every client with this key.
        self.identity = self.instance.transport.sign("identity")[:16]
        _agents.keep(self, self.identity)

    @contextmanager
    def open(self, task: str, conversation: str | None) -> Iterator[Run]:
        """Frameworks do not say when a task fails, so each piece of work has a handle of its own on the task's run."""
        if self.run:
            yield self.run
            return
        run = Run(self.instance, {"id": task, "conversation": conversation} if conversation else {"id": task})
        try:
            yield run
        finally:
            run.end()


_agents: Memory[Agent] = Memory()


@dataclass(frozen=True)
class Origin:
    """The step with which an agent said or did something."""

    agent: Agent
    #: The id of every agent's run in the task.
    task: str
    seq: int

    def mark(self, **facts: object) -> Json:
        """For a framework to persist. It holds no secret, and only this agent's key can make it."""
        signed = {"by": self.agent.identity, "task": self.task, "seq": self.seq, **facts}
        return signed | {"mac": self.agent.instance.transport.sign(digest(signed))}

    @staticmethod
    def of(mark: object) -> "Origin | None":
        """None unless an agent of this process made the mark, now or before a restart."""
        if not (isinstance(mark, dict) and (agent := _agents.get(mark.get("by")))):
            return None
        mac = agent.instance.transport.sign(digest({name: fact for name, fact in mark.items() if name != "mac"}))
        is_genuine = hmac.compare_digest(ascii(mac), ascii(mark.get("mac")))
        return Origin(agent, mark["task"], mark["seq"]) if is_genuine else None
