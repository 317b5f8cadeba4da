from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Self, TypeVar, Unpack

from ._threads import cancelled_by, in_thread
from .randomization import Draw, DrawOptions, PeerAction, RecordedPeerAction
from .run import Run, ToolContext, call_fields, reporting
from .stop_signal import StopSignal
from .types import (
    ActOptions,
    Answer,
    Content,
    DecideOptions,
    Json,
    ObserveOptions,
    OrientOptions,
    RespondOptions,
    Usage,
)

Result = TypeVar("Result")


class AsyncRun:
    """A `Run` for asyncio. A halt cancels the tool in flight, and comes out of it as a `HaltedError`."""

    def __init__(self, run: Run) -> None:
        self.id = run.id
        #: The same run, for code on other threads.
        self.sync = run

    async def __aenter__(self) -> Self:
        self.sync.__enter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.sync.__exit__()

    @property
    def signal(self) -> StopSignal:
        return self.sync.signal

    async def observe(self, content: Content, **options: Unpack[ObserveOptions]) -> Answer:
        return await in_thread(lambda: self.sync.observe(content, **options))

    async def orient(self, content: Content, **options: Unpack[OrientOptions]) -> Answer:
        return await in_thread(lambda: self.sync.orient(content, **options))

    async def decide(self, tool: str, args: object, **options: Unpack[DecideOptions]) -> Answer:
        return await self._decide({"tool": tool, "args": args, **options})

    async def act(self, decision: str, *, ok: bool, **options: Unpack[ActOptions]) -> Answer:
        return await in_thread(lambda: self.sync.act(decision, ok=ok, **options))

    async def respond(self, content: Content, **options: Unpack[RespondOptions]) -> Answer:
        return await in_thread(lambda: self.sync.respond(content, **options))

    async def call(
        self,
        name: str,
        args: object,
        tool: Callable[[ToolContext], Awaitable[Result]],
        *,
        usage: Callable[[Result], Usage] | None = None,
        interruptible: bool = True,
        **options: Unpack[DecideOptions],
    ) -> Result:
        """Decides, runs the tool, and reports the act. `usage` gives the real cost, in place of the estimate."""
        permit = await self._decide(call_fields(name, args, options))
        return await self._carry_out(name, permit, tool, reporting(usage), interruptible)

    @asynccontextmanager
    async def track(self) -> AsyncIterator[StopSignal]:
        """For work that needs no permit, such as a model call. A halt cancels it."""
        self.sync._instance.expect_jobs()
        with self.sync.track() as signal, cancelled_by(signal):
            yield signal

    async def draw(self, **request: Unpack[DrawOptions]) -> Draw:
        return await in_thread(lambda: self.sync.draw(**request))

    async def commit(self, tool: str, args: object = None) -> DecideOptions:
        return await in_thread(lambda: self.sync.commit(tool, args))

    async def peer_action(self, **action: Unpack[PeerAction]) -> RecordedPeerAction:
        return await in_thread(lambda: self.sync.peer_action(**action))

    async def resumed(self) -> None:
        await in_thread(self.sync.resumed)

    async def sit_out_drill(self) -> None:
        await in_thread(self.sync.sit_out_drill)

    async def parent_token(self) -> str:
        return await in_thread(self.sync.parent_token)

    def headers(self) -> dict[str, str]:
        return self.sync.headers()

    def end(self) -> None:
        self.sync.end()

    async def _decide(self, fields: Json) -> Answer:
        return await in_thread(lambda: self.sync._decide(fields), undo=lambda permit: self.sync._hand_back(permit.id))

    async def _carry_out(
        self,
        name: str,
        permit: Answer,
        tool: Callable[[ToolContext], Awaitable[Result]],
        report: Callable[[Result], Json],
        interruptible: bool = True,
    ) -> Result:
        run = self.sync
        run._instance.expect_jobs()
        with run._permitted(name, permit, interruptible) as context:
            try:
                run.signal.raise_if_stopped()
                with cancelled_by(context.signal):
                    output = await tool(context)
            except BaseException as error:
                await in_thread(partial(run._report_failure, context, error))
                raise
            await in_thread(lambda: run._report_result(context, output, report))
            return output
