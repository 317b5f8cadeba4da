"""One agent's part in one task: what it reads, and its calls to models and tools, sync and async."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from .._json import jsonable
from .._steps import Spent
from .._threads import cancelled_by, in_thread
from .._transport import proxy_headers, segment
from ..async_run import AsyncRun
from ..errors import ChecksixError, DeniedError, HaltedError, UnreachableError
from ..run import Run, ToolContext, abandoned, new_start
from ..stop_signal import StopSignal
from ..types import Answer, Content, Json, Source
from .agent import Agent, Origin
from .conversation import note_call, recognise
from .history import Reading, Words
from .memory import Memory, digest
from .reply import Call, Reply, without_encoded

#: Longer text is observed in pieces, so that all of it is checked and no step passes the limit on a body.
#: The server's own adapters cut it alike, so its rules take no piece for the whole.
MAX_STEP_CHARS = 1_000_000
OVERLAP_CHARS = 2000
MAX_ERROR_CHARS = 2000
DENIED = "Checksix denied this call"
WITHHELD = "Checksix withheld the result of this call"

Result = TypeVar("Result")

#: What each agent has read of a conversation, or of a task that has none.
_read: Memory[bool] = Memory()
#: Who wrote which words there.
_written: Memory[Origin] = Memory()


def author_of(text: str, scope: str) -> Origin | None:
    return _written.get(scope, text)


@dataclass(frozen=True)
class Handoff:
    origin: Origin
    content: Content


@dataclass
class Delegation:
    """A tool call in progress, as an agent that starts inside it sees it."""

    origin: Origin
    signal: StopSignal
    may_interrupt: bool
    #: That agent's last answer.
    answer: Origin | None = None


delegation: ContextVar[Delegation | None] = ContextVar("checksix_delegation", default=None)


class NotDone(Exception):
    """A call was denied, or a drill stopped it. The model reads this in place of a result."""


def outcome(output: object, failure: str | None = None) -> Json:
    """The fields of an act."""
    error = None if failure is None else {"layer": "tool", "message": failure[:MAX_ERROR_CHARS] or "The tool failed."}
    return {"ok": failure is None, "output": output, "error": error}


def _from_peer(seq: int, channel: str) -> Source:
    source: Source = {"kind": "PEER_INFLUENCED", "channel": channel}
    # A step that an outage kept from the ledger has no place in it.
    return {**source, "origin": seq} if seq else source


def _pieces(content: Content) -> list[Json]:
    """The fields of each observation. A later piece is named after the first."""
    if not isinstance(content, str):
        return [{"content": content}]
    name = str(uuid.uuid4())
    return [
        {"id": f"{name}_{at}" if at else name, "content": content[at : at + MAX_STEP_CHARS + OVERLAP_CHARS]}
        for at in range(0, len(content), MAX_STEP_CHARS)
    ]


class Member:
    def __init__(self, agent: Agent, task: str, conversation: str | None, within: Delegation | None) -> None:
        self.agent = agent
        self.task = agent.run.id if agent.run else task
        self.conversation = agent.options.get("conversation") or conversation
        self.within = within
        self._scope = self.conversation or self.task
        self._open = partial(agent.open, self.task, self.conversation)

    def headers(self, *, asks_permits: bool) -> dict[str, str]:
        """They tell the model proxy, if the request goes through it, what to leave to the adapter."""
        return proxy_headers({"run": self.task, "supervised": "*" if asks_permits else ","})

    def has_checked(self, result: str) -> None:
        _read.keep(True, self.agent.identity, self._scope, "tool", result)

    def ask(
        self,
        history: Sequence[Words],
        handoff: Handoff | None,
        blank: Reply,
        model: Callable[[Reply, StopSignal], Result],
    ) -> tuple[Result, Origin]:
        """`model` fills in a reply. Unlike a tool it changes nothing, so it is repeated after a drill."""
        reading = Reading(self.agent.identity, self.task, history, blank.continues)
        while True:
            with self._open() as run:
                try:
                    self._observe(run, reading, handoff)
                    reply = replace(blank)
                    with run.track() as signal:
                        try:
                            result = model(reply, signal)
                        except BaseException as error:
                            self._report_failure(run, reading, reply, error)
                            raise
                        return result, self._report(run, reading, reply)
                except HaltedError as error:
                    self._sit_out(run, error)

    async def async_ask(
        self,
        history: Sequence[Words],
        handoff: Handoff | None,
        blank: Reply,
        model: Callable[[Reply], Awaitable[Result]],
    ) -> tuple[Result, Origin]:
        self.agent.instance.expect_jobs()
        reading = Reading(self.agent.identity, self.task, history, blank.continues)
        while True:
            with self._open() as run:
                try:
                    await in_thread(partial(self._observe, run, reading, handoff))
                    reply = replace(blank)
                    with run.track() as signal:
                        try:
                            with cancelled_by(signal):
                                result = await model(reply)
                        except BaseException as error:
                            await in_thread(partial(self._report_failure, run, reading, reply, error))
                            raise
                        return result, await in_thread(partial(self._report, run, reading, reply))
                except HaltedError as error:
                    await in_thread(partial(self._sit_out, run, error))

    def call(
        self, call: Call, tool: Callable[[], Result], report: Callable[[Result], Json], *, interrupts: bool = False
    ) -> tuple[Result, Origin]:
        """If it `interrupts`, a hold raises `Held`, and the same call takes the hold up again."""
        with self._open() as run, self._telling_the_model(DENIED):
            permit = self._permit(run, call, new_start() if interrupts else None, waits=not interrupts)
            work = Delegation(Origin(self.agent, self.task, permit.seq), run.signal, interrupts)

            def delegate(context: ToolContext) -> Result:
                with _during(work, context):
                    return tool()

            with self._telling_the_model(WITHHELD):
                return run._carry_out(call.tool, permit, delegate, partial(self._act_of, work, report)), work.origin

    async def async_call(
        self,
        call: Call,
        tool: Callable[[], Awaitable[Result]],
        report: Callable[[Result], Json],
        *,
        interrupts: bool = False,
        start: str | None = None,
    ) -> tuple[Result, Origin]:
        """With a `start`, the call takes up its earlier hold and waits for it, or the permit of `ask_ahead`."""
        with self._open() as run, self._telling_the_model(DENIED):
            asking = partial(self._permit, run, call, new_start() if interrupts else start, waits=not interrupts)
            permit = await in_thread(asking, undo=lambda late: run._hand_back(late.id))
            work = Delegation(Origin(self.agent, self.task, permit.seq), run.signal, interrupts)

            async def delegate(context: ToolContext) -> Result:
                with _during(work, context):
                    return await tool()

            with self._telling_the_model(WITHHELD):
                act = partial(self._act_of, work, report)
                return await AsyncRun(run)._carry_out(call.tool, permit, delegate, act), work.origin

    def ask_ahead(self, call: Call, start: str) -> str:
        """For a framework that must know of a hold before the tool starts. Use the permit, or hand it back."""
        with self._open() as run:
            return self._permit(run, call, start, waits=False).id

    def hand_back(self, permit: str) -> None:
        with self._open() as run, suppress(ChecksixError, HaltedError):
            run._hand_back(permit)

    def _is_peer(self, origin: Origin) -> bool:
        return origin.agent.identity != self.agent.identity

    def _sit_out(self, run: Run, error: HaltedError | None = None) -> None:
        """Raises unless it is a drill. It also ends with the tool around this agent, which the drill waits for."""
        if error and not error.drill:
            raise error
        stoppage = error or run._standing.stoppage
        if stoppage and stoppage.drill:
            outer = self.within.signal if self.within else StopSignal()
            with StopSignal.either(outer, abandoned.get() or StopSignal()) as signal:
                run._sit_out_drill(signal)

    def _observe(self, run: Run, reading: Reading, handoff: Handoff | None) -> None:
        self._observe_news(run, reading, handoff)
        # The halt ended before any step met it.
        if reading.is_withheld:
            self._observe_news(run, reading, handoff)
        reading.mark_read()

    def _observe_news(self, run: Run, reading: Reading, handoff: Handoff | None) -> None:
        history, was_withheld = reading.history, reading.is_withheld
        has_unknown_words = any(map(self._is_unknown, history))
        # A stopped agent asks all the same, since that closes its giver's permit, for which a receipt waits.
        if run.signal.stopped:
            reading.find_authors(run, has_unknown_words)
        self._sit_out(run)
        reading.find_authors(run, has_unknown_words)
        if self.conversation is None and self.agent.run is None:
            # A run's first step fixes its conversation, and that step is sent with this handle.
            run._lineage["conversation"] = recognise(self.agent.identity, self.task, reading)
        prompts = [words for words in history if words.role == "user"]
        # The server may know of a later handoff than this process does.
        given = handoff or self.within
        giver = reading.giver
        parent = {"parentToken": giver.parent_token} if giver and giver.is_lasting and self.agent.run is None else {}
        if giver and not giver.is_lasting and giver.seq > (given.origin.seq if given else 0):
            self._take_over(run, giver.seq, giver.content, lambda: giver.parent_token)
            handoff = None
        if handoff is None and self.within and prompts:
            handoff = Handoff(self.within.origin, prompts[-1].text)
        if handoff and self._is_peer(handoff.origin):
            self._take_over(
                run, handoff.origin.seq, handoff.content, partial(self._token_of, handoff.origin, run.signal)
            )
        for words in history:
            # The prompt of a new task may repeat an earlier one, and rules must still see it as the latest.
            is_prompt = bool(prompts) and words is prompts[-1]
            key = (self.agent.identity, self._scope, words.role, words.text)
            turn = (*key, self.task, len(prompts)) if is_prompt else key
            if _read.get(*turn) and not (is_prompt and parent and was_withheld):
                continue
            if source := self._source_of(words, is_prompt):
                if source["kind"] == "EXTERNAL":
                    source = reading.source_of(words) or source
                for piece in _pieces(words.text or ("[A message with no text]" if is_prompt else "")):
                    run._step("observe", piece | {"source": source} | parent)
            _read.keep(True, *key)
            _read.keep(True, *turn)

    def _is_unknown(self, words: Words) -> bool:
        """Whether it is unread, and in a model's place, though no agent of this process wrote it."""
        if words.role != "assistant" or not words.text or words.origin or author_of(words.text, self._scope):
            return False
        return not _read.get(self.agent.identity, self._scope, words.role, words.text)

    def _source_of(self, words: Words, is_prompt: bool) -> Source | None:
        """None for the agent's own words, and for a task that it has already read as a handoff."""
        if words.role == "system":
            return {"kind": "SELF", "channel": "system"}
        if is_prompt and self.within:
            return None if self._is_peer(self.within.origin) else {"kind": "EXTERNAL", "channel": "assistant"}
        origin = words.origin or (author_of(words.text, self._scope) if words.role == "assistant" else None)
        if origin is None:
            return {"kind": "EXTERNAL", "channel": words.role}
        return _from_peer(origin.seq, "assistant") if self._is_peer(origin) else None

    def _take_over(self, run: Run, seq: int, content: Content, token_of: Callable[[], object]) -> None:
        """The parent is named on this step alone, so that a held call is the same step after a restart."""
        key = (self.agent.identity, self.task, "handoff", seq, content)
        if _read.get(*key):
            return
        token = token_of() if self.agent.run is None and seq else None
        for piece in _pieces(content or "[A message with no text]"):
            run._step("observe", piece | {"source": _from_peer(seq, "handoff"), "parentToken": token})
        _read.keep(True, *key)

    def _token_of(self, giver: Origin, signal: StopSignal) -> object:
        path = f"/v1/runs/{segment(giver.task)}/parent-token"
        try:
            return giver.agent.instance.transport.call("POST", path, {}, signal=signal)["parentToken"]
        except UnreachableError:
            if self.agent.instance.mode != "watch":
                raise
            return None

    def _report(self, run: Run, reading: Reading, reply: Reply) -> Origin:
        """A reply is charged even if what its provider found is refused."""
        try:
            for found in reply.found:
                run.observe([without_encoded(jsonable(found))], source={"kind": "EXTERNAL", "channel": "tool"})
        finally:
            answer = self._report_words(run, reading, reply)
        origin = Origin(self.agent, self.task, answer.seq)
        for scope in {self._scope, self.task}:
            _written.keep(origin, scope, reply.text)
        if self.within and self._is_peer(self.within.origin):
            self.within.answer = origin
        return origin

    def _report_words(self, run: Run, reading: Reading, reply: Reply) -> Answer:
        stage = "respond" if reply.text and not (reply.calls or reply.is_aside) else "orient"
        content = reply.text or {"toolCalls": [call.tool for call in reply.calls]}
        details: Json = {
            "id": str(uuid.uuid4()),
            "provider": reply.provider,
            "model": reply.model,
            "usage": reply.usage,
        }
        details["reply"] = None if reply.is_aside else reading.place(reply)
        was_running = not run.signal.stopped
        try:
            return run._step(stage, {"content": content, **details})
        except HaltedError as error:
            # A halt can overtake the step on its way. Sent twice, it is still recorded once.
            if was_running and error.answer is None and not isinstance(error, UnreachableError):
                with suppress(ChecksixError, HaltedError):
                    run._step(stage, {"content": content, **details})
            raise

    def _report_failure(self, run: Run, reading: Reading, reply: Reply, error: BaseException) -> None:
        # The model proxy may meet a halt before the signal does. The answer to a step then names it.
        if getattr(error, "status_code", None) == 403 or "Checksix halted" in str(error):
            run.orient("[No reply]")
        # A provider charges for a request that is cut short, and not for one that it refuses.
        elif reply.text or isinstance(error, HaltedError | asyncio.CancelledError):
            with suppress(ChecksixError, HaltedError):
                self._report(run, reading, reply)

    def _permit(self, run: Run, call: Call, start: str | None, *, waits: bool) -> Answer:
        """A call that names its `start` has the same id after a restart, and so takes up its hold."""
        same = (self.agent.identity, self.task, call.id, call.tool, jsonable(call.args))
        name = digest(*same) if start else uuid.uuid4().hex
        note_call(self.agent.identity, self.task, call.id)
        self._sit_out(run)
        attempt = 0
        while True:
            attempt += 1
            fields = {"id": f"call_{name}.{attempt}", "tool": call.tool, "args": call.args, "startId": start}
            try:
                return run._decide(fields, resumable=True, waits=waits)
            except Spent:
                pass
            except HaltedError as error:
                self._sit_out(run, error)

    def _act_of(self, work: Delegation, report: Callable[[Result], Json], result: Result) -> Json:
        return report(result) | {"source": _from_peer(work.answer.seq, "tool") if work.answer else None}

    @contextmanager
    def _telling_the_model(self, denial: str) -> Iterator[None]:
        try:
            yield
        except (DeniedError, HaltedError) as error:
            if isinstance(error, DeniedError):
                told = f"{denial} ({error.reason}): {error}"
            elif error.drill:
                told = "A drill stopped this call. It may have done part of its work."
            else:
                raise
            self.has_checked(told)
            raise NotDone(told) from error


@contextmanager
def _during(work: Delegation, context: ToolContext) -> Iterator[None]:
    work.signal = context.signal
    token = delegation.set(work)
    try:
        yield
    finally:
        delegation.reset(token)
