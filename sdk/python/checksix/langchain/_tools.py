from collections.abc import Mapping
from functools import cached_property, partial
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, InjectedToolArg, Tool
from langchain_core.tools import tool as create_tool
from langchain_core.tools.base import get_all_basemodel_annotations
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel, ConfigDict, create_model

from .._adapter.agent import Agent, Origin, new_task
from .._adapter.member import Member, NotDone, delegation, outcome
from .._adapter.memory import Memory
from .._adapter.reply import Call
from .._json import jsonable
from .._steps import Held
from ..errors import ChecksixError
from ..types import Json
from ._history import History, mark_handoff, messages_in, text_of, thread_of

#: The argument in which a `ToolNode` hands over the graph's state. No model sees it.
STATE = "checksix_state"

#: The task of each call that a model made, for a tool that is run without the graph's state.
_expected: Memory[str] = Memory()


def expect_call(origin: Origin, thread: str | None, call: ToolCall) -> None:
    _expected.keep(origin.task, origin.agent.identity, thread, call["id"], call["name"], call["args"])


def _is_injected(name: str, annotation: object) -> bool:
    notes = (annotation, get_origin(annotation), *get_args(annotation))
    kinds = (note if isinstance(note, type) else type(note) for note in notes)
    return name == "runtime" or any(issubclass(kind, InjectedToolArg | ToolRuntime) for kind in kinds)


class SupervisedTool(BaseTool):
    """It looks like the real tool, and hands each permitted call to it whole."""

    inner: BaseTool
    agent: Agent
    #: The graph's state, where the graph does not know that this tool wants it.
    state: Any = None

    @cached_property
    def injected(self) -> dict[str, Any]:
        """The arguments that come from the graph and not from the model, with their annotations."""
        function = getattr(self.inner, "func", None) or getattr(self.inner, "coroutine", None)
        hints = get_type_hints(function, include_extras=True) if function else {}
        annotations = hints | get_all_basemodel_annotations(self.inner.get_input_schema())
        return {name: annotation for name, annotation in annotations.items() if _is_injected(name, annotation)}

    @property
    def args(self) -> dict[str, Any]:
        return self.inner.args

    @property
    def tool_call_schema(self) -> Any:
        takes_one_text = isinstance(self.inner, Tool) and not self.inner.args_schema
        return convert_to_openai_function(self.inner)["parameters"] if takes_one_text else self.inner.tool_call_schema

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        """A `ToolNode` reads it to learn what to inject."""
        wanted = self.injected | {STATE: Annotated[Any, InjectedState]}
        fields: Json = {name: (kind, None) for name, kind in wanted.items()}
        return create_model(self.name, __config__=ConfigDict(arbitrary_types_allowed=True), **fields)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        use = _Use(self, input, ensure_config(config))
        run = partial(self.inner.invoke, use.input, config, **options)
        while True:
            try:
                return use.finish(*use.member.call(use.call, run, use.report, interrupts=use.interrupts))
            except (Held, NotDone) as refusal:
                if message := use.refused(refusal):
                    return message

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        use = _Use(self, input, ensure_config(config))
        run = partial(self.inner.ainvoke, use.input, config, **options)
        while True:
            try:
                return use.finish(*await use.member.async_call(use.call, run, use.report, interrupts=use.interrupts))
            except (Held, NotDone) as refusal:
                if message := use.refused(refusal):
                    return message

    def _run(self, *args: object, **named: object) -> Any:
        return self.invoke(args[0] if args else named)


class _Use:
    """One call of a tool."""

    def __init__(self, tool: SupervisedTool, input: Any, config: RunnableConfig) -> None:
        self._is_call = isinstance(input, dict) and input.get("type") == "tool_call"
        args, state = input["args"] if self._is_call else input, tool.state
        self.input = input
        if isinstance(args, dict):
            state, args = args.get(STATE, state), {name: value for name, value in args.items() if name != STATE}
            self.input = {**input, "args": args} if self._is_call else args
            args = {name: value for name, value in args.items() if name not in tool.injected}
        self.call = Call((input["id"] if self._is_call else None) or "", tool.name, args)
        agent, thread, within, messages = tool.agent, thread_of(config), delegation.get(), messages_in(state)
        task = within.origin.task if within else History(agent, messages, config).task
        task = task or _expected.get(agent.identity, thread, self.call.id, tool.name, args) or new_task()
        self.member = Member(agent, task, thread, within)
        reply = next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)
        # Resuming runs the whole node again, and so would repeat any other call that it has made.
        is_alone = "__pregel_push" in config.get("metadata", {}).get("langgraph_triggers", ())
        is_alone = reply is not None and (is_alone or len(reply.tool_calls) == 1)
        can_persist = bool(config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER))
        may = agent.options.get("holds") != "wait" and (within is None or within.may_interrupt)
        self.interrupts = may and can_persist and is_alone

    def _message_in(self, result: object) -> ToolMessage | None:
        found = messages_in(result.update) if isinstance(result, Command) else [result]
        ours = (one for one in reversed(found) if isinstance(one, ToolMessage) and one.tool_call_id == self.call.id)
        return next(ours, None)

    def report(self, result: object) -> Json:
        if message := self._message_in(result):
            return outcome(text_of(message), text_of(message) if message.status == "error" else None)
        return outcome(None if isinstance(result, Command) else result)

    def finish(self, result: object, origin: Origin) -> object:
        if message := self._message_in(result):
            self.member.has_checked(text_of(message))
        return mark_handoff(result, origin, self.call) if isinstance(result, Command) and result.goto else result

    def refused(self, refusal: Held | NotDone) -> ToolMessage | str | None:
        """None once a held call is resumed. Checksix is then asked again, whatever value the graph was resumed with."""
        if isinstance(refusal, Held):
            held = {"review": refusal.answer.review, "tool": self.call.tool, "args": jsonable(self.call.args)}
            interrupt({"checksix": held | {"message": refusal.answer.message}})
            return None
        told = str(refusal)
        return (
            ToolMessage(told, tool_call_id=self.call.id, name=self.call.tool, status="error") if self._is_call else told
        )


def supervise_tool(agent: Agent, tool: Any, state: object = None) -> Any:
    # A dict names a tool that the provider runs.
    if isinstance(tool, Mapping) or (isinstance(tool, SupervisedTool) and tool.agent is agent):
        return tool
    inner = (
        tool.inner if isinstance(tool, SupervisedTool) else tool if isinstance(tool, BaseTool) else create_tool(tool)
    )
    shown = ("name", "description", "args_schema", "return_direct", "metadata", "extras")
    return SupervisedTool(inner=inner, agent=agent, state=state, **{name: getattr(inner, name) for name in shown})


def supervise_tools(agent: Agent, tools: Any) -> list[Any]:
    if isinstance(tools, ToolNode):
        raise ChecksixError("Give `supervised` the tools as a list, and make the ToolNode from those that it returns.")
    return [supervise_tool(agent, tool) for tool in tools]
