"""The adapter for OpenAI Agents: `await supervised(checksix).run(agent, "…")`."""

import inspect
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Unpack

import agents
from agents import RunConfig, Runner, RunResult, RunResultStreaming, RunState, StreamEvent, TResponseInputItem
from agents.run import CallModelData, ModelInputData

from .._adapter.agent import AdapterOptions, Agent, Supervisor, new_task
from .._adapter.member import delegation
from .._threads import in_thread
from ..errors import ChecksixError
from ._guard import guard
from ._model import SupervisedModel
from ._task import Loop, Task, calling_loop, current_loop
from ._tools import Hooks, resume

__all__ = ["SupervisedRunner", "supervised"]

Input = str | list[TResponseInputItem] | RunState[Any]
Team = Sequence[tuple[agents.Agent[Any], Supervisor]]


class SupervisedRunner:
    """Like `Runner`. A denied call is an error that the model reads; a halt ends the run with a `HaltedError`."""

    def __init__(self, by: Supervisor | Team, options: AdapterOptions) -> None:
        self._team = {member.name: Agent(own, options) for member, own in by} if isinstance(by, Sequence) else {}
        self._everyone = None if isinstance(by, Sequence) else Agent(by, options)
        if isinstance(by, Sequence) and len(self._team) < len(by):
            raise ChecksixError("Two of the listed agents have one name. Give each its own.")
        for member, _ in by if isinstance(by, Sequence) else ():
            guard(member)

    async def run(self, starting_agent: agents.Agent[Any], input: Input, **options: Any) -> RunResult:
        with self._begin(starting_agent, input, options) as task:
            try:
                return await Runner.run(starting_agent, input, **options)
            finally:
                await in_thread(task.end)

    def run_sync(self, starting_agent: agents.Agent[Any], input: Input, **options: Any) -> RunResult:
        with self._begin(starting_agent, input, options) as task:
            try:
                return Runner.run_sync(starting_agent, input, **options)
            finally:
                task.end()

    def run_streamed(self, starting_agent: agents.Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        with self._begin(starting_agent, input, options) as task:
            result = Runner.run_streamed(starting_agent, input, **options)
        events = result.stream_events

        async def stream_events() -> AsyncIterator[StreamEvent]:
            try:
                async for event in events():
                    yield event
            finally:
                await in_thread(task.end)
            # The library passes on only an `Exception`, and would end a halted stream as if all were well.
            task.raise_if_failed()

        result.stream_events = stream_events  # type: ignore[method-assign]
        return result

    @contextmanager
    def _begin(self, first: agents.Agent[Any], input: Input, options: dict[str, Any]) -> Iterator[Task]:
        """Puts the adapter's own model and hooks into `options`."""
        config: RunConfig = options.get("run_config") or RunConfig()
        # The loop whose guardrail or tool has begun this run.
        outer = current_loop.get() or calling_loop.get()
        agent = self._team.get(first.name, self._everyone) or (outer.agent if outer else None)
        if agent is None:
            raise ChecksixError(f"The run starts with {first.name!r}, so list that agent with its Checksix client.")
        within, resumed = delegation.get(), resume(input) if isinstance(input, RunState) else {}
        origin = next(iter(resumed.values()), within.origin if within else None)
        session = getattr(options.get("session"), "session_id", None)
        conversation = options.get("conversation_id") or session or config.group_id
        task = Task(origin.task if origin else new_task(), conversation, self._team, resumed)
        if outer and not resumed:
            task.id, task.conversation = outer.task.id, outer.task.conversation

        async def note_agent(data: CallModelData[Any]) -> ModelInputData:
            Loop.current().turn_to(data.agent)
            filtered = config.call_model_input_filter(data) if config.call_model_input_filter else data.model_data
            return await filtered if inspect.isawaitable(filtered) else filtered

        # An agent that is used as a tool inherits both, and a tool may pass them on.
        if not isinstance(config.model, SupervisedModel):
            options["run_config"] = replace(config, model=SupervisedModel(config), call_model_input_filter=note_agent)
        options["hooks"] = Hooks(options.get("hooks"))
        # An interruption of an inner run would reach only the code that began it.
        token = current_loop.set(Loop(task, agent, within, may_interrupt=outer is None))
        try:
            yield task
        finally:
            current_loop.reset(token)


def supervised(by: Supervisor | Team, /, **options: Unpack[AdapterOptions]) -> SupervisedRunner:
    """A runner for one Checksix agent, or for a list of `(agent, client)` pairs.

    An agent that is not listed works as the one that hands off to it or starts it.
    """
    return SupervisedRunner(by, options)
