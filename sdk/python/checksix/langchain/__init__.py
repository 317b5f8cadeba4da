"""The adapter for LangChain and LangGraph: `create_agent(**supervised(checksix, model=model, tools=tools))`."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from .._adapter.agent import AdapterOptions, Agent, Supervisor
from ..errors import ChecksixError
from ._middleware import supervise_middleware
from ._model import supervise_model
from ._tools import supervise_tools

__all__ = ["supervised"]


def _handoff_tools(options: Mapping[str, Any]) -> list[object]:
    """The tools that `create_supervisor` would make itself, where they could not be supervised."""
    if any("__handoff_destination" in (getattr(tool, "metadata", None) or {}) for tool in options.get("tools") or []):
        return []
    prefix = options.get("handoff_tool_prefix")
    return [
        import_module("langgraph_supervisor").create_handoff_tool(
            agent_name=worker.name,
            name=None if prefix is None else prefix + "_".join(worker.name.lower().split()),
            add_handoff_messages=options.get("add_handoff_messages", True),
        )
        for worker in options["agents"]
    ]


def supervised(by: Supervisor, /, **options: Any) -> dict[str, Any]:
    """Wraps the keywords of `create_agent`, `create_react_agent` or `create_supervisor`, for one Checksix agent.

    For a graph of your own, take `model` and `tools` from what it returns. It also takes `hold_text`, `conversation`
    and `holds`. A denied call is an error that the model reads; a halt ends the graph with a `HaltedError`.
    """
    own: Any = {name: options.pop(name) for name in AdapterOptions.__annotations__ if name in options}
    agent = Agent(by, own)
    if not options.keys() & {"model", "tools"}:
        raise ChecksixError("Give `supervised` the agent's `model` and `tools` as keywords.")
    if "agents" in options:
        options["tools"] = [*supervise_tools(agent, options.get("tools") or []), *_handoff_tools(options)]
    if options.get("tools") is not None:
        options["tools"] = supervise_tools(agent, options["tools"])
    if "model" in options:
        options["model"] = supervise_model(agent, options["model"], asks_permits="tools" in options)
    if options.get("middleware"):
        options["middleware"] = supervise_middleware(agent, options["middleware"])
    return options
