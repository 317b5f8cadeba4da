import functools
import inspect
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, Unpack, cast, overload

from .async_run import AsyncRun
from .run import current_run
from .types import Usage

Function = TypeVar("Function", bound=Callable[..., Any])


class ToolOptions(TypedDict, total=False):
    estimate: Usage
    #: What a call really cost, from its result. Without it, the estimate is charged.
    usage: Callable[[Any], Usage]
    #: False lets the tool finish during a drill, as the same setting in the policy does. A real halt still stops it.
    interruptible: bool


def _arguments(signature: inspect.Signature, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
    """By name and with defaults, so that the permit covers all that the tool will get."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    named: dict[str, object] = {}
    for position, (name, value) in enumerate(bound.arguments.items()):
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named = value | named
        elif position > 0 or name not in ("self", "cls"):
            named[name] = value
    return named


@overload
def tool(function: Function, /, *, name: str | None = None, **options: Unpack[ToolOptions]) -> Function: ...
@overload
def tool(*, name: str | None = None, **options: Unpack[ToolOptions]) -> Callable[[Function], Function]: ...
def tool(
    function: Function | None = None, /, *, name: str | None = None, **options: Unpack[ToolOptions]
) -> Function | Callable[[Function], Function]:
    """Makes each call of a function, sync or async, need a permit from the current run and report its result."""

    def decorate(function: Function) -> Function:
        tool_name = name or function.__name__
        signature = inspect.signature(function)

        @functools.wraps(function)
        def supervised(*args: object, **kwargs: object) -> object:
            named = _arguments(signature, args, kwargs)
            return current_run().call(tool_name, named, lambda _: function(*args, **kwargs), **options)

        @functools.wraps(function)
        async def supervised_async(*args: object, **kwargs: object) -> object:
            named = _arguments(signature, args, kwargs)
            return await AsyncRun(current_run()).call(tool_name, named, lambda _: function(*args, **kwargs), **options)

        return cast(Function, supervised_async if inspect.iscoroutinefunction(function) else supervised)

    return decorate(function) if function else decorate
