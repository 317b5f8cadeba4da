"""Put a Python agent under Checksix: permits, holds, and a kill switch that reaches running tools."""

from .async_run import AsyncRun
from .client import Checksix
from .errors import ChecksixError, DeniedError, HaltedError, RequestError, UnreachableError
from .run import Run, ToolContext, current_run, current_signal
from .stop_signal import StopSignal
from .tools import tool
from .types import Answer, Claim, Finding, Halt, Source, Usage

__all__ = [
    "Answer",
    "AsyncRun",
    "Checksix",
    "ChecksixError",
    "Claim",
    "DeniedError",
    "Finding",
    "Halt",
    "HaltedError",
    "RequestError",
    "Run",
    "Source",
    "StopSignal",
    "ToolContext",
    "UnreachableError",
    "Usage",
    "current_run",
    "current_signal",
    "tool",
]
