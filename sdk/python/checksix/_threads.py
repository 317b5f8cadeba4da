"""Where asyncio meets threads."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from .errors import HaltedError
from .run import abandoned
from .stop_signal import StopSignal

Result = TypeVar("Result")
Begin = Callable[[], Callable[[], None]]

_begin_work: contextvars.ContextVar[Begin | None] = contextvars.ContextVar("checksix_begin_work", default=None)


async def in_thread(work: Callable[[], Result], undo: Callable[[Result], object] | None = None) -> Result:
    """Runs a blocking request. If the task is cancelled the wait ends, and `undo` gets a result that came too late.

    The thread is its own, since a few holds would fill the loop's executor.
    """
    waiter = StopSignal()
    result: Future[Result] = Future()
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
    """Within the block, a halt cancels the current task, and leaves the block as the halt that it is."""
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


@contextmanager
def counting_threads(begin: Begin) -> Iterator[None]:
    """Within the block, what is handed to an executor is work in flight until it really ends.

    Cancelling `asyncio.to_thread` returns at once while the thread runs on, and a receipt would say `stopped`.
    asyncio has no hook for this, so the loop's `run_in_executor` is wrapped. Outside such a block nothing changes.
    """
    loop: Any = asyncio.get_running_loop()
    if not isinstance(loop.run_in_executor, _CountingExecutorCall):
        loop.run_in_executor = _CountingExecutorCall(loop.run_in_executor)
    token = _begin_work.set(begin)
    try:
        yield
    finally:
        _begin_work.reset(token)


class _CountingExecutorCall:
    def __init__(self, original: Callable[..., asyncio.Future[Any]]) -> None:
        self._original = original

    def __call__(self, executor: Executor | None, func: Callable[..., Result], *args: object) -> asyncio.Future[Result]:
        begin = _begin_work.get()
        if begin is None:
            return self._original(executor, func, *args)
        if executor is not None:
            submitted = executor.submit(func, *args)
            _hold_until_done(begin, submitted)
            return asyncio.wrap_future(submitted)
        # The default executor's own future is out of reach, so this one follows it.
        mirror: Future[None] = Future()

        def mirrored() -> Result | None:
            if not mirror.set_running_or_notify_cancel():
                return None
            try:
                return func(*args)
            finally:
                mirror.set_result(None)

        waiting = self._original(None, mirrored)
        _hold_until_done(begin, mirror)
        waiting.add_done_callback(lambda _: mirror.cancel())
        return waiting


def _hold_until_done(begin: Begin, future: Future[Any]) -> None:
    end = begin()
    future.add_done_callback(lambda _: end())
