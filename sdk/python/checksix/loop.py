"""Runs an agent's loop of observe, orient, decide and act."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Required, TypeVar, cast

from .client import Checksix
from .errors import ChecksixError, DeniedError, HaltedError
from .run import Run, ToolContext
from .stop_signal import StopSignal
from .types import Content, DecideOptions, Json, ObserveOptions, OrientOptions, RespondOptions, RunOptions

#: A denied observation or orientation uses no cycle, so the cycle limit would never end such a loop.
MAX_DENIALS_IN_A_ROW = 10

Value = TypeVar("Value")
Observation = TypeVar("Observation", bound=Content)
Orientation = TypeVar("Orientation", bound=Content)


class Decision(DecideOptions, total=False):
    tool: Required[str]
    args: Required[Any]
    interruptible: bool


class Finish(RespondOptions, total=False):
    """Returned from `decide` to end the run, with or without a last word."""

    done: Required[Literal[True]]
    response: Content


@dataclass(frozen=True)
class LastCycle:
    decision: Decision | None
    result: Any = None
    #: What the tool raised, a `DeniedError`, or the `HaltedError` of a drill that cut the cycle short.
    error: BaseException | None = None

    @property
    def ok(self) -> bool:
        return self.error is None


@dataclass(frozen=True)
class Cycle:
    #: From 1.
    cycle: int
    run: Run
    signal: StopSignal
    last: LastCycle | None
    _details: Json = field(default_factory=dict, repr=False)

    def describe(self, details: ObserveOptions | OrientOptions) -> None:
        """Adds to the report of the stage in progress: an observation's source, or an orientation's model and usage."""
        self._details.update(details)


@dataclass(frozen=True)
class Finished:
    run: str
    cycles: int
    response: Content | None


def _without(chosen: Decision | Finish, *names: str) -> Json:
    return {name: value for name, value in chosen.items() if name not in names}


class _Progress:
    """What the sync and the async loop share: how one cycle's end leads to the next."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._signal = run.signal
        self._last: LastCycle | None = None
        self._cycles = self._denials = 0
        self.decision: Decision | None = None
        self.result: object = None

    def stage(self) -> Cycle:
        # A halt during an earlier stage ends the cycle, even if it was released since.
        self._signal.raise_if_stopped()
        return Cycle(self._cycles, self._run, self._signal, self._last)

    def finished(self, finish: Finish) -> Finished:
        return Finished(self._run.id, self._cycles - 1, finish.get("response"))

    @contextmanager
    def cycle(self) -> Iterator[None]:
        self._cycles += 1
        self._signal, self.decision = self._run.signal, None
        try:
            yield
        except HaltedError as error:
            if not error.drill:
                raise
            # A cycle that a drill cut short before it decided has done nothing, so `last` stays as it was.
            if self.decision or not self._last:
                self._last = LastCycle(self.decision, error=error)
        except DeniedError as error:
            self._last, self._denials = LastCycle(self.decision, error=error), self._denials + 1
            if self._denials >= MAX_DENIALS_IN_A_ROW:
                raise
        except Exception as error:
            if self.decision is None or isinstance(error, ChecksixError):
                raise
            self._last, self._denials = LastCycle(self.decision, error=error), 0
        else:
            self._last, self._denials = LastCycle(self.decision, self.result), 0


def supervise(
    *,
    observe: Callable[[Cycle], Observation],
    orient: Callable[[Observation, Cycle], Orientation],
    decide: Callable[[Orientation, Cycle], Decision | Finish],
    act: Callable[[Decision, ToolContext], object],
    client: Checksix | None = None,
    run: RunOptions | None = None,
) -> Finished:
    """Runs the loop until `decide` returns `{"done": True}`. A halt raises a `HaltedError`.

    A drill only pauses it: the next cycle starts from `observe`, and no tool is repeated unless `decide` asks again.
    Without a `client`, one is opened for this run and closed after it.
    """
    with ExitStack() as opened:
        task = opened.enter_context((client or opened.enter_context(Checksix())).run(**run or {}))
        progress = _Progress(task)

        def stage(work: Callable[..., Value], *given: object) -> tuple[Value, Json]:
            cycle = progress.stage()
            with task.track():
                return work(*given, cycle), cycle._details

        while True:
            task.sit_out_drill()
            with progress.cycle():
                observation, details = stage(observe)
                task.observe(observation, **details)
                orientation, details = stage(orient, observation)
                task.orient(orientation, **details)
                chosen, _ = stage(decide, orientation)
                if chosen.get("done"):
                    finish = cast(Finish, chosen)
                    if "response" in finish:
                        task.respond(finish["response"], **_without(finish, "done", "response"))
                    return progress.finished(finish)
                decision = progress.decision = cast(Decision, chosen)
                options = _without(decision, "tool", "args")
                progress.result = task.call(decision["tool"], decision["args"], partial(act, decision), **options)


async def _settled(work: Callable[..., Awaitable[Value] | Value], *given: object) -> Value:
    value = work(*given)
    return cast(Value, await value if inspect.isawaitable(value) else value)


async def async_supervise(
    *,
    observe: Callable[[Cycle], Awaitable[Observation] | Observation],
    orient: Callable[[Observation, Cycle], Awaitable[Orientation] | Orientation],
    decide: Callable[[Orientation, Cycle], Awaitable[Decision | Finish] | Decision | Finish],
    act: Callable[[Decision, ToolContext], object],
    client: Checksix | None = None,
    run: RunOptions | None = None,
) -> Finished:
    """`supervise` for asyncio. Each stage may be async, and a halt cancels it."""
    async with AsyncExitStack() as opened:
        checksix: Checksix = client if client else await opened.enter_async_context(Checksix())
        task = await opened.enter_async_context(checksix.async_run(**run or {}))
        progress = _Progress(task.sync)

        async def stage(work: Callable[..., Any], *given: object) -> tuple[Any, Json]:
            cycle = progress.stage()
            async with task.track():
                return await _settled(work, *given, cycle), cycle._details

        while True:
            await task.sit_out_drill()
            with progress.cycle():
                observation, details = await stage(observe)
                await task.observe(observation, **details)
                orientation, details = await stage(orient, observation)
                await task.orient(orientation, **details)
                chosen, _ = await stage(decide, orientation)
                if chosen.get("done"):
                    if "response" in chosen:
                        await task.respond(chosen["response"], **_without(chosen, "done", "response"))
                    return progress.finished(chosen)
                progress.decision = chosen
                work, options = partial(_settled, act, chosen), _without(chosen, "tool", "args")
                progress.result = await task.call(chosen["tool"], chosen["args"], work, **options)
