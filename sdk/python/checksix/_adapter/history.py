"""Agents in other processes, or with no adapter, may have worked on a history. Only the server knows of them."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from .._json import jsonable
from ..run import Run
from ..types import Content, Json, Source
from .agent import Origin
from .memory import Memory
from .reply import Call, Reply

#: The server looks no further back.
MAX_ITEMS = 100
#: With the latest first, so that a request stays within the limit on a body.
MAX_CHARS = 300_000
#: The server knows these words, and no rule takes them for a result.
TOO_LONG = "[Too long to record]"
#: The server's digests leave out what JavaScript counts as white space.
WHITE_SPACE = re.compile(r"[^\S\x1c-\x1f\x85]|\ufeff")

Role = Literal["system", "user", "assistant", "tool"]
#: A message in any other role counts as the user's.
ROLES: dict[str, Role] = {"system": "system", "developer": "system", "assistant": "assistant", "tool": "tool"}

#: The calls that each agent has made or read in a task.
_known_calls: Memory[bool] = Memory()


@dataclass(frozen=True)
class Words:
    """A message that a model is about to read."""

    role: Role
    text: str
    #: Where the framework's state shows who wrote it.
    origin: Origin | None = None
    #: Of the call whose result it is.
    call_id: str | None = None
    calls: Sequence[Call] = ()
    #: Of a prompt or a result: its text as the provider gets it.
    input: str | None = None


@dataclass(frozen=True)
class Giver:
    """Another agent's permitted call, by which this one has the task."""

    seq: int
    parent_token: str
    content: Content
    #: The call is of an earlier turn, which has observed it.
    is_lasting: bool


def _squeezed(text: str) -> bytes:
    return WHITE_SPACE.sub("", text).encode(errors="replace")


def _written(digest: bytes) -> str:
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _within_limit() -> Callable[[str], str]:
    room = MAX_CHARS

    def fit(text: str) -> str:
        nonlocal room
        if len(text) > room:
            return TOO_LONG
        room -= len(text)
        return text

    return fit


def _sent(call: Call, fit: Callable[[str], str]) -> Json:
    args = call.args if isinstance(call.args, str) else json.dumps(jsonable(call.args), ensure_ascii=False)
    return {"id": call.id, "tool": call.tool, "args": fit(args)}


class Reading:
    """What one call to a model reads. `continues` names the history that the provider keeps."""

    def __init__(self, agent: str, task: str, history: Sequence[Words], continues: str | None) -> None:
        self.history = history
        self._member, self._continues = (agent, task), continues
        #: Each message and each of its calls. A call has the digest of the prompts and results before it.
        parts: list[tuple[Words, Call | None, str]] = []
        inputs, self._prompt = hashlib.sha256((continues or "").encode()), ""
        for words in history:
            if words.role != "system":
                parts.append((words, None, ""))
            parts += [(words, call, _written(inputs.digest())) for call in words.calls]
            if words.input is not None:
                inputs.update((b"\n" if words.role == "tool" else b"") + _squeezed(words.input))
                self._prompt = self._prompt if words.role == "tool" else words.input
        self._recent, self._after = parts[-MAX_ITEMS:], _written(inputs.digest())
        self._authors: Json | None = None

    def find_authors(self, run: Run, has_unknown_words: bool) -> None:
        """Asks the server until it has told, and only if another agent may have added something."""
        has_unknown_calls = any(
            not _known_calls.get(self._member, after, call.id) if call else self._continues and words.role == "tool"
            for words, call, after in self._recent
        )
        if self._is_told or not (has_unknown_calls or has_unknown_words):
            return
        fit, items = _within_limit(), []
        for words, call, after in reversed(self._recent):
            if call:
                items.append({"kind": "call", **_sent(call, fit), "after": after})
            elif words.role == "tool":
                items.append({"kind": "result", "callId": words.call_id or "", "output": fit(words.input or "")})
            else:
                items.append({"kind": "assistant" if words.input is None else "user", "text": fit(words.text)})
        self._authors = run._find_authors({"items": items[::-1], "continues": self._continues})

    @property
    def is_withheld(self) -> bool:
        """The agent was halted, and was told nothing of others."""
        return bool((self._authors or {}).get("isWithheld"))

    @property
    def _is_told(self) -> bool:
        return self._authors is not None and not self.is_withheld

    @property
    def is_ambiguous(self) -> bool:
        """Several conversations have made the history's calls."""
        return (self._authors or {}).get("conversation", "") is None

    @property
    def conversation(self) -> str | None:
        """The one in which the agent made the history's earlier calls."""
        name: str | None = (self._authors or {}).get("conversation")
        return name

    @property
    def giver(self) -> Giver | None:
        if not (found := (self._authors or {}).get("giver")):
            return None
        call = self._recent[found["position"]][1]
        content = {"tool": call.tool, "args": jsonable(call.args)} if call else "[A call that the provider keeps]"
        return Giver(found["seq"], found["parentToken"], content, found["isLasting"])

    def source_of(self, words: Words) -> Source | None:
        sources = (self._authors or {}).get("sources", [])
        return next((found["source"] for found in sources if self._recent[found["position"]][0] is words), None)

    def mark_read(self) -> None:
        for _, call, after in self._recent:
            if call and self._is_told:
                _known_calls.keep(True, self._member, after, call.id)

    def place(self, reply: Reply) -> Json:
        """The `reply` of a step, by which the server knows it in another agent's history."""
        fit, calls = _within_limit(), reply.calls[-MAX_ITEMS:] if reply.asks_permits else []
        for call in calls:
            _known_calls.keep(True, self._member, self._after, call.id)
        prompt = _written(hashlib.sha256(_squeezed(self._prompt)).digest())
        place = {"id": reply.id, "after": self._after, "prompt": prompt, "continues": self._continues}
        return {name: value for name, value in place.items() if value} | {"calls": [_sent(call, fit) for call in calls]}
