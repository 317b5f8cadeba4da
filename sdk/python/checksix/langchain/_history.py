"""Finds the task, the handoff and the authors in a graph's messages.

Replies and handoffs carry marks in their `response_metadata`, which a checkpoint keeps and no model reads.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, Send

from .._adapter.agent import Agent, Origin, new_task
from .._adapter.history import ROLES, Role, Words
from .._adapter.member import Handoff, Member, author_of, delegation
from .._adapter.memory import Memory, digest
from .._adapter.reply import Call, without_encoded
from .._json import jsonable

REPLY_MARK = "checksix"
HANDOFF_MARK = "checksix_handoff"
#: `include_agent_name="inline"` puts this around what an agent wrote.
INLINE_NAME = re.compile(r"<name>[^<]*</name><content>(.*)</content>", re.DOTALL)


@dataclass(frozen=True)
class Opening:
    task: str
    #: The identities of the agents that have joined it.
    agents: frozenset[str]


#: The task that each prompt began, for graphs that keep no reply as the model gave it.
_openings: Memory[Opening] = Memory()


def thread_of(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def messages_in(state: object) -> list[BaseMessage]:
    found = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    return [message for message in found if isinstance(message, BaseMessage)] if isinstance(found, list) else []


def text_of(message: BaseMessage) -> str:
    """All that a check can read: the text, and for a tool also any data that is no picture or file."""
    if isinstance(message.content, str) or not isinstance(message, ToolMessage):
        return str(message.text)
    parts = [
        part["text"] if isinstance(part, dict) and part.get("type") == "text" else part for part in message.content
    ]
    return "\n".join(part if isinstance(part, str) else json.dumps(without_encoded(jsonable(part))) for part in parts)


def mark_reply(message: BaseMessage, origin: Origin) -> None:
    message.response_metadata = {**message.response_metadata, REPLY_MARK: origin.mark(text=digest(text_of(message)))}


def mark_handoff(command: Command[Any], origin: Origin, call: Call) -> Command[Any]:
    """Marks the last message that each receiver is given."""
    mark = origin.mark(call={"tool": call.tool, "args": jsonable(call.args)})

    def marked(state: Any) -> Any:
        messages = state.get("messages") if isinstance(state, dict) else None
        if not messages:
            return state
        *earlier, last = convert_to_messages(messages if isinstance(messages, list) else [messages])
        last = last.model_copy(update={"response_metadata": {**last.response_metadata, HANDOFF_MARK: mark}})
        return {**state, "messages": [*earlier, last]}

    def sent(target: Any) -> Any:
        return Send(target.node, marked(target.arg)) if isinstance(target, Send) else target

    goto = [sent(target) for target in command.goto] if isinstance(command.goto, list | tuple) else sent(command.goto)
    return replace(command, update=marked(command.update), goto=goto)


def _role_of(message: BaseMessage) -> Role:
    kind = getattr(message, "role", message.type)
    return "assistant" if isinstance(message, AIMessage) else ROLES.get(kind, "user")


class History:
    """What an agent makes of a list of messages. A prompt ends one task and begins the next."""

    def __init__(self, agent: Agent, messages: Sequence[BaseMessage], config: RunnableConfig) -> None:
        self._agent, self._thread = agent, thread_of(config)
        self.task: str | None = None
        #: The last one that the agent has yet to answer.
        self.handoff: Handoff | None = None
        self._prompt: str | None = None
        self._is_answered = False
        self.words = [self._read(message) for message in messages]

    def join(self, *, is_aside: bool) -> Member:
        within = delegation.get()
        opening = _openings.get(self._thread, self._prompt) if self._prompt else None
        task = self.task
        # A program may send one message object twice. Seen again with no answer, it begins another task.
        if opening and task == opening.task and not self._is_answered and self._agent.identity in opening.agents:
            task = None
        task = (within.origin.task if within else task) or new_task()
        if self._prompt:
            others = opening.agents if opening and opening.task == task else frozenset()
            joined = others if is_aside else others | {self._agent.identity}
            _openings.keep(Opening(task, joined), self._thread, self._prompt)
        return Member(self._agent, task, self._thread, within)

    def _read(self, message: BaseMessage) -> Words:
        role, text, marks = _role_of(message), text_of(message), message.response_metadata
        input = str(message.text) if role in ("user", "tool") else None
        calls = [Call(call["id"] or "", call["name"], call["args"]) for call in getattr(message, "tool_calls", ())]
        origin = Origin.of(marks.get(REPLY_MARK))
        if origin:
            self.task = origin.task
            if origin.agent.identity == self._agent.identity:
                self.handoff = None
            written = named[1] if (named := INLINE_NAME.fullmatch(text)) else text
            origin, text = (origin, written) if marks[REPLY_MARK].get("text") == digest(written) else (None, text)
        # Some graphs pass an agent's answer on as a named user's message.
        elif role == "user" and message.name and self.task and (origin := author_of(text, self.task)):
            role = "assistant"
        elif role == "user":
            opening = _openings.get(self._thread, message.id) if message.id else None
            self.task, self.handoff, self._prompt = opening.task if opening else None, None, message.id
        self._is_answered = role != "user"
        if giver := Origin.of(marks.get(HANDOFF_MARK)):
            self.task, self._is_answered = giver.task, True
            self.handoff = Handoff(giver, marks[HANDOFF_MARK]["call"])
        return Words(role, text, origin, getattr(message, "tool_call_id", None), calls, input)
