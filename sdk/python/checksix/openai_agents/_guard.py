"""A run that has the adapter in its `run_config` is supervised. This refuses an agent that a tool starts in another."""

from typing import Any

import agents
from agents import AgentHooks, RunContextWrapper

from ..errors import ChecksixError
from ._task import calling_loop, current_loop


class _Guard(AgentHooks[Any]):
    def __init__(self, theirs: AgentHooks[Any]) -> None:
        self._theirs = theirs
        for name in dir(theirs):
            if name.startswith("on_") and name != "on_llm_start":
                setattr(self, name, getattr(theirs, name))

    async def on_llm_start(self, context: RunContextWrapper[Any], agent: agents.Agent[Any], *args: Any) -> None:
        caller, loop = calling_loop.get(), current_loop.get()
        if caller and not (loop and loop.speaker is agent):
            caller.task.failure = ChecksixError(
                f"{agent.name} would run unsupervised. Start it with `await runner.run(agent, input)` in a tool, on "
                "the runner that `supervised` gave, or with `as_tool` and no `run_config`."
            )
            raise caller.task.failure
        await self._theirs.on_llm_start(context, agent, *args)


def guard(agent: agents.Agent[Any]) -> None:
    if not isinstance(agent.hooks, _Guard):
        agent.hooks = _Guard(agent.hooks or AgentHooks())
