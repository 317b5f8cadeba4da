"""Supervises tools and handoffs through their public fields, which it sets in place when a run first offers them.

Copies would not do: a saved `RunState` is bound to the program's own agents and tools. Outside a supervised run, each
works as it did before.
"""

import asyncio
import inspect
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import agents
from agents import (
    ApplyPatchTool,
    ComputerTool,
    FunctionTool,
    HandoffInputData,
    ItemHelpers,
    LocalShellTool,
    RunContextWrapper,
    RunHooks,
    RunState,
    ShellTool,
    default_tool_error_function,
    get_current_span,
)
from agents.tool_context import ToolContext

from .._adapter.agent import Origin
from .._adapter.member import Handoff, NotDone, delegation, outcome
from .._adapter.reply import Call
from .._json import jsonable
from .._steps import Held
from .._threads import in_thread
from ..errors import ChecksixError, DeniedError
from ..run import new_start
from ..types import Json
from ._guard import guard
from ._items import arguments_of, text_of
from ._task import Loop, calling_loop, current_loop

#: In a call's `provider_data`, which a `RunState` keeps and no model is sent.
MARK = "checksix"


async def _settled(function: Callable[..., Any], *args: object) -> Any:
    value = function(*args)
    return await value if inspect.isawaitable(value) else value


async def _call(
    loop: Loop, call: Call, tool: Callable[[], Awaitable[Any]], report: Callable[[Any], Json], is_agent: bool = False
) -> Any:
    async def with_own_loop() -> Any:
        """An agent that is used as a tool has turns of its own."""
        inner = Loop(loop.task, loop.agent, delegation.get(), loop.may_interrupt) if is_agent else None
        current, calling = current_loop.set(inner), calling_loop.set(loop)
        try:
            result = await tool()
        finally:
            current_loop.reset(current)
            calling_loop.reset(calling)
        loop.task.raise_if_failed()
        return result

    member = loop.member
    start = loop.task.starts.pop(call.id, new_start()) if loop.interrupts else None
    with loop.task.noting_halts():
        try:
            result, _ = await member.async_call(call, with_own_loop, report, start=start)
        except NotDone as refusal:
            return str(refusal)
    return result


@dataclass
class _Function:
    """A `FunctionTool`'s `on_invoke_tool`."""

    name: str
    invoke: Callable[[ToolContext[Any], str], Awaitable[Any]]
    own_approval: Any
    is_agent: bool

    async def __call__(self, context: ToolContext[Any], arguments: str) -> Any:
        if (loop := current_loop.get()) is None:
            return await self.invoke(context, arguments)
        loop.take_up(context.tool_call_id)
        if isinstance(context.agent, agents.Agent):
            loop.turn_to(context.agent)
        span = get_current_span()
        checked: list[str] = []

        def report(result: object) -> Json:
            shown = (
                ItemHelpers.tool_call_output_item(context.tool_call, result)["output"] if context.tool_call else result
            )
            text = text_of(jsonable(shown))
            checked.append(text)
            # The library turns a tool's exception into a result, and notes it only in the trace.
            failed = text.startswith(default_tool_error_function(context, Exception())) or bool(span and span.error)
            is_data = isinstance(result, dict | list) and text == str(result)
            return outcome(result if is_data else text, text if failed else None)

        async def tool() -> Any:
            loop.task.unused.pop(context.tool_call_id, None)
            return await self.invoke(context, arguments)

        call = Call(context.tool_call_id, self.name, arguments_of(arguments))
        result = await _call(loop, call, tool, report, self.is_agent)
        for text in checked:
            loop.member.has_checked(text)
        return result

    async def needs_approval(self, context: RunContextWrapper[Any], args: Json, call_id: str) -> bool:
        if (
            await _settled(self.own_approval, context, args, call_id)
            if callable(self.own_approval)
            else self.own_approval
        ):
            return True
        loop = current_loop.get()
        if loop is None or not (loop.take_up(call_id) or loop.speaker) or not loop.interrupts:
            return False
        member, start = loop.member, loop.task.starts.setdefault(call_id, new_start())
        try:
            with loop.task.noting_halts():
                permit = await in_thread(
                    partial(member.ask_ahead, Call(call_id, self.name, args), start), undo=member.hand_back
                )
            loop.task.unused[call_id] = member, permit
        except Held:
            return True
        except DeniedError:
            # The tool is given the same answer, and tells the model.
            pass
        return False


@dataclass
class _Executor:
    """What runs a shell's commands, or one kind of patch."""

    name: str
    execute: Callable[[Any], Any]
    args_of: Callable[[Any], object]

    def __call__(self, request: Any) -> Any:
        if (loop := current_loop.get()) is None:
            return self.execute(request)
        call = Call(str(uuid.uuid4()), self.name, jsonable(self.args_of(request)))
        return _call(loop, call, partial(_settled, self.execute, request), outcome)


class _Editor:
    def __init__(self, name: str, editor: agents.ApplyPatchEditor) -> None:
        def patch_of(operation: agents.ApplyPatchOperation) -> Json:
            return {"type": operation.type, "path": operation.path, "diff": operation.diff}

        self.create_file = _Executor(name, editor.create_file, patch_of)
        self.update_file = _Executor(name, editor.update_file, patch_of)
        self.delete_file = _Executor(name, editor.delete_file, patch_of)


def adopt(tool: object) -> None:
    if isinstance(tool, FunctionTool):
        invoke, approval = tool.on_invoke_tool, tool.needs_approval
        # It may be a copy of one that was adopted, under another name.
        if isinstance(earlier := tool.on_invoke_tool, _Function):
            invoke, approval = earlier.invoke, earlier.own_approval if approval == earlier.needs_approval else approval
        # Nothing public tells the tool of `as_tool` from any other, so this one private field is read.
        if agent := getattr(tool, "_agent_instance", None):
            guard(agent)
        tool.on_invoke_tool = function = _Function(tool.name, invoke, approval, agent is not None)
        tool.needs_approval = function.needs_approval
    elif isinstance(tool, ShellTool | LocalShellTool) and tool.executor and not isinstance(tool.executor, _Executor):
        tool.executor = _Executor(tool.name, tool.executor, lambda request: request.data.action)
    elif isinstance(tool, ApplyPatchTool) and not isinstance(tool.editor, _Editor):
        tool.editor = cast(agents.ApplyPatchEditor, _Editor(tool.name, tool.editor))
    elif isinstance(tool, ComputerTool):
        raise ChecksixError("Checksix cannot ask before a ComputerTool acts. Offer its actions as function tools.")


def mark_pausing_calls(output: Sequence[Any], tools: Sequence[object], origin: Origin) -> None:
    """A run that stops for an approval must find its task again, perhaps in another process."""
    functions = (tool.on_invoke_tool for tool in tools if isinstance(tool, FunctionTool))
    own = {function.name for function in functions if isinstance(function, _Function) and function.own_approval}
    for item in output:
        if item.type == "function_call" and (item.name in own or Loop.current().interrupts):
            item.provider_data = {**(getattr(item, "provider_data", None) or {}), MARK: origin.mark()}


def resume(state: RunState[Any]) -> dict[str, Origin]:
    """Who made each call at which a saved run was interrupted."""
    origins = {}
    for item in state.get_interruptions():
        # The hooks do not reach an agent that is used as a tool.
        for tool in item.agent.tools:
            adopt(tool)
        call = cast(Json, jsonable(item.raw_item))
        if origin := Origin.of((call.get("provider_data") or {}).get(MARK)):
            origins[call["call_id"]] = origin
    return origins


async def _hand_over(loop: Loop, call: Call, invoke: Callable[[], Awaitable[Any]], told: Callable[[Any], str]) -> Any:
    member = loop.member
    with loop.task.noting_halts():
        receiver, origin = await member.async_call(call, invoke, lambda receiver: outcome(told(receiver)))
    member.has_checked(told(receiver))
    loop.handoff = Handoff(origin, {"tool": call.tool, "args": call.args})
    return receiver


class _Transfer:
    """A `Handoff`'s `on_invoke_handoff`. A denied one leads back to the same agent, with the denial as its result."""

    def __init__(self, handoff: agents.Handoff[Any, Any]) -> None:
        self._name, self._invoke = handoff.tool_name, handoff.on_invoke_handoff
        self._message, self._filter = handoff.get_transfer_message, handoff.input_filter

    async def __call__(self, context: RunContextWrapper[Any], arguments: str) -> Any:
        invoke = partial(self._invoke, context, arguments)
        if (loop := current_loop.get()) is None:
            return await invoke()
        try:
            loop.denial = None
            return await _hand_over(loop, Call("", self._name, arguments_of(arguments)), invoke, self._message)
        except NotDone as refusal:
            loop.denial = str(refusal)
            return loop.speaker

    def message(self, receiver: Any) -> str:
        return _denial() or self._message(receiver)

    def filter(self, data: HandoffInputData) -> Any:
        return data if _denial() or self._filter is None else self._filter(data)


def _denial() -> str | None:
    return loop.denial if (loop := current_loop.get()) else None


def adopt_handoff(handoff: agents.Handoff[Any, Any]) -> None:
    if not isinstance(handoff.on_invoke_handoff, _Transfer):
        handoff.on_invoke_handoff = transfer = _Transfer(handoff)
        handoff.get_transfer_message = transfer.message  # type: ignore[method-assign, assignment]
        handoff.input_filter = transfer.filter if handoff.input_filter else None


class Hooks(RunHooks[Any]):
    """A resumed run begins with calls that no model has offered in this process. These hooks meet them first."""

    def __init__(self, theirs: RunHooks[Any] | None) -> None:
        self._theirs = theirs or RunHooks()
        for name in dir(self._theirs):
            if name.startswith("on_") and name not in vars(Hooks):
                setattr(self, name, getattr(self._theirs, name))

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: agents.Agent[Any], tool: agents.Tool) -> None:
        if not isinstance(tool, FunctionTool):
            Loop.current().turn_to(agent)
        adopt(tool)
        await self._theirs.on_tool_start(context, agent, tool)

    async def on_handoff(
        self, context: RunContextWrapper[Any], from_agent: agents.Agent[Any], to_agent: agents.Agent[Any]
    ) -> None:
        loop = Loop.current()
        if loop.denial:
            return
        if loop.handoff is None:
            loop.turn_to(from_agent)
            call = Call("", agents.Handoff.default_tool_name(to_agent), {})
            await _hand_over(loop, call, partial(asyncio.sleep, 0), lambda _: to_agent.name)
        await self._theirs.on_handoff(context=context, from_agent=from_agent, to_agent=to_agent)
