"""Middleware can bring models and tools of its own, and can call a model itself."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import wraps
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from .._adapter.agent import Agent
from ._history import messages_in
from ._model import aside_from, holds_model, supervise_model
from ._tools import supervise_tool

ToolResult = ToolMessage | Command[Any]
HOOKS = ("before_agent", "before_model", "after_model", "after_agent", "wrap_model_call", "wrap_tool_call")


class ChecksixMiddleware(AgentMiddleware):
    """It runs last, so it sees the model and the tool that the others have settled on."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        with aside_from(None):
            return handler(self._with_model(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        with aside_from(None):
            return await handler(self._with_model(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        with aside_from(None):
            return handler(self._with_tool(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        with aside_from(None):
            return await handler(self._with_tool(request))

    def _with_model(self, request: ModelRequest) -> ModelRequest:
        return request.override(model=supervise_model(self._agent, request.model, asks_permits=True))

    def _with_tool(self, request: ToolCallRequest) -> ToolCallRequest:
        if request.tool is None:
            return request
        return replace(request, tool=supervise_tool(self._agent, request.tool, request.state))


def _as_aside(hook: Callable[..., Any]) -> Callable[..., Any]:
    """A hook is given the graph's state, or a request that holds it."""

    def run(given: object, *args: Any, **named: Any) -> Any:
        with aside_from(messages_in(getattr(given, "state", given))):
            return hook(given, *args, **named)

    async def async_run(given: object, *args: Any, **named: Any) -> Any:
        with aside_from(messages_in(getattr(given, "state", given))):
            return await hook(given, *args, **named)

    return wraps(hook)(async_run if inspect.iscoroutinefunction(hook) else run)


def _with_own_models(agent: Agent, middleware: AgentMiddleware) -> AgentMiddleware:
    """A copy, since another agent may have the same one. One whose `model` is None calls the agent's."""
    models = {name: value for name, value in vars(middleware).items() if holds_model(value)}
    if not models and not hasattr(middleware, "model"):
        return middleware
    own = copy(middleware)
    for name, model in models.items():
        setattr(own, name, supervise_model(agent, model, asks_permits=True))
    for name in (*HOOKS, *(f"a{hook}" for hook in HOOKS)):
        setattr(own, name, _as_aside(getattr(own, name)))
    return own


def supervise_middleware(agent: Agent, given: Sequence[AgentMiddleware]) -> list[AgentMiddleware]:
    return [*(_with_own_models(agent, middleware) for middleware in given), ChecksixMiddleware(agent)]
