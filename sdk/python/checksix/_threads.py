"""Where asyncio meets threads."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from ._jobs import OwnRequest
from .errors import HaltedError
from .run import abandoned
from .stop_signal import StopSignal

Result = TypeVar("Result")


async def in_thread(work: Callable[[], Result], undo: Callable[[Result], object] | None = None) -> Result:
    """Runs a blocking request. If the task is cancelled the wait ends, and `undo` gets a result that came too late.

    Each request gets a thread, since a few long holds would fill the loop's executor.
    """
    waiter = StopSignal()
    result: Future[Result] = OwnRequest()
    # A running future cannot be cancelled, so the thread can always settle it.
    result.set_running_or_notify_cancel()

    def perform() -> None:
        abandoned.set(waiter)
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    def undo_when_done() -> None:
        with suppress(BaseException):
            if undo:
                undo(result.result())

    threading.Thread(target=contextvars.Context().run, args=(perform,), name="checksix-step", daemon=True).start()
    try:
        return await asyncio.wrap_future(result)
    except asyncio.CancelledError:
        waiter.fire(HaltedError("cancelled", "The task that waited for this step was cancelled."))
        if undo:
            threading.Thread(target=undo_when_done, name="checksix-undo", daemon=True).start()
        raise


@contextmanager
def cancelled_by(signal: StopSignal) -> Iterator[None]:
    """Within the block, a halt cancels the current task. The block then raises `HaltedError`."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    if task is None:
        raise RuntimeError("An async tool must run in a task.")
    inside, cancelled, earlier_cancels = True, False, task.cancelling()

    def cancel() -> None:
        nonlocal cancelled
        if inside:
            cancelled = task.cancel()

    def from_any_thread() -> None:
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(cancel)

    try:
        with signal.on_stop(from_any_thread):
            yield
    except asyncio.CancelledError:
        if cancelled and task.cancelling() == earlier_cancels + 1:
            signal.raise_if_stopped()
        raise
    finally:
        inside = False
        if cancelled:
            task.uncancel()
