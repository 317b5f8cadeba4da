"""Says goodbye for a process that SIGTERM is about to end, and leaves that ending as it would have been.

A program with a handler of its own keeps it, and says goodbye when it exits.
"""

import os
import signal
from collections.abc import Callable
from contextlib import suppress

_owed: set[Callable[[], None]] = set()


def _terminate(*_: object) -> None:
    # A later handler may call the one that it replaced. It would not have called the default.
    if signal.getsignal(signal.SIGTERM) is not _terminate:
        return
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        for say_goodbye in list(_owed):
            say_goodbye()
    finally:
        os.kill(os.getpid(), signal.SIGTERM)


def _replace(old: Callable[..., None] | signal.Handlers, new: Callable[..., None] | signal.Handlers) -> None:
    # Only the main thread may set a handler.
    with suppress(ValueError):
        if signal.getsignal(signal.SIGTERM) is old:
            signal.signal(signal.SIGTERM, new)


def owe_goodbye(say_goodbye: Callable[[], None]) -> None:
    _owed.add(say_goodbye)
    # The first process of a container does not end by a signal that it leaves unhandled.
    if os.getpid() != 1:
        _replace(signal.SIG_DFL, _terminate)


def forget_goodbye(say_goodbye: Callable[[], None]) -> None:
    _owed.discard(say_goodbye)
    if not _owed:
        _replace(_terminate, signal.SIG_DFL)


def _forget_all() -> None:
    _owed.clear()
    _replace(_terminate, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
