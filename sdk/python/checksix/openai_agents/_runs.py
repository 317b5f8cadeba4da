"""Puts the adapter into a run, and into every run that begins inside it.

`as_tool`, tools and guardrails call `Runner` themselves, and the library has no public hook for that. So its three
methods are wrapped. Outside a supervised run, they are as before.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, wraps
from typing import Any

from agents import RunConfig, Runner, RunState
from agents.run import CallModelData, ModelInputData
from agents.tool_context import ToolContext

from ._model import SupervisedModel
from ._task import Loop, current_loop
from ._tools import Hooks


@contextmanager
def running(loop: Loop, options: dict[str, Any]) -> Iterator[None]:
    """Puts the adapter's own model and hooks into a run's `options`."""
    config: RunConfig = options.get("run_config") or RunConfig()

    async def note_agent(data: CallModelData[Any]) -> ModelInputData:
        Loop.current().turn_to(data.agent)
        filtered = config.call_model_input_filter(data) if config.call_model_input_filter else data.model_data
        return await filtered if inspect.isawaitable(filtered) else filtered

    # An agent that is used as a tool may have inherited both.
    if not isinstance(config.model, SupervisedModel):
        options["run_config"] = replace(config, model=SupervisedModel(config), call_model_input_filter=note_agent)
    options["hooks"] = Hooks(options.get("hooks"))
    token = current_loop.set(loop)
    try:
        yield
    finally:
        current_loop.reset(token)


def _nested(input: object, options: dict[str, Any]) -> AbstractContextManager[None]:
    outer = current_loop.get()
    if outer is None or isinstance(options.get("hooks"), Hooks):
        return nullcontext()
    # Only `as_tool` passes an interruption on to the program.
    is_agent_tool = isinstance(options.get("context"), ToolContext) or isinstance(input, RunState)
    return running(Loop(outer.task, outer.agent, outer.within, outer.may_interrupt and is_agent_tool), options)


def _wrapped(method: Callable[..., Any]) -> Callable[..., Any]:
    def run(starting_agent: object, input: object, **options: Any) -> Any:
        with _nested(input, options):
            return method(starting_agent, input, **options)

    async def async_run(starting_agent: object, input: object, **options: Any) -> Any:
        with _nested(input, options):
            return await method(starting_agent, input, **options)

    return wraps(method)(async_run if inspect.iscoroutinefunction(method) else run)


@cache
def supervise_nested_runs() -> None:
    for name in ("run", "run_sync", "run_streamed"):
        setattr(Runner, name, staticmethod(_wrapped(getattr(Runner, name))))
