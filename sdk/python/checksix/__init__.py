"""Put a Python agent under Checksix: permits, holds, and a kill switch that reaches running tools."""

from .async_run import AsyncRun
from .ballots import Ballot
from .client import Checksix
from .errors import ChecksixError, DeniedError, HaltedError, RequestError, UnreachableError
from .loop import Cycle, Decision, Finish, Finished, LastCycle, async_supervise, supervise
from .randomization import Draw
from .run import Run, ToolContext, current_run, current_signal
from .stop_signal import StopSignal
from .tools import tool
from .types import Answer, Claim, Finding, Halt, Source, Usage

__all__ = [
    "Answer",
    "AsyncRun",
    "Ballot",
    "Checksix",
    "ChecksixError",
    "Claim",
    "Cycle",
    "Decision",
    "DeniedError",
    "Draw",
    "Finding",
    "Finish",
    "Finished",
    "Halt",
    "HaltedError",
    "LastCycle",
    "RequestError",
    "Run",
    "Source",
    "StopSignal",
    "ToolContext",
    "UnreachableError",
    "Usage",
    "async_supervise",
    "current_run",
    "current_signal",
    "supervise",
    "tool",
]
