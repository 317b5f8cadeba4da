import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .errors import HaltedError


class StopSignal:
    """Fires once, when work must stop. Python cannot kill a thread, so a tool that blocks has to look at it."""

    def __init__(self) -> None:
        self._fired = threading.Event()
        self._lock = threading.Lock()
        self._callbacks: dict[object, Callable[[], object]] = {}
        self.error: HaltedError | None = None

    @property
    def stopped(self) -> bool:
        return self.error is not None

    def raise_if_stopped(self) -> None:
        if self.error is not None:
            raise self.error

    def wait(self, seconds: float | None = None) -> bool:
        """Returns True as soon as it has fired, or False once the time is up."""
        return self._fired.wait(seconds)

    def sleep(self, seconds: float) -> None:
        """Like time.sleep, but a halt ends it at once, by raising."""
        self.wait(seconds)
        self.raise_if_stopped()

    @contextmanager
    def on_stop(self, callback: Callable[[], object]) -> Iterator[None]:
        """Within the block, a halt calls `callback`, such as `process.kill`. It runs on a thread of its own."""
        key = object()
        with self._lock:
            already = self.stopped
            self._callbacks[key] = callback
        try:
            if already:
                callback()
            yield
        finally:
            with self._lock:
                del self._callbacks[key]

    @staticmethod
    @contextmanager
    def either(first: "StopSignal", second: "StopSignal") -> Iterator["StopSignal"]:
        """Within the block, a signal that fires when one of the two does."""
        joined = StopSignal()

        def relay() -> None:
            if error := first.error or second.error:
                joined.fire(error)

        with first.on_stop(relay), second.on_stop(relay):
            yield joined

    def fire(self, error: HaltedError) -> None:
        with self._lock:
            if self.stopped:
                return
            self.error = error
            callbacks = list(self._callbacks.values())
        self._fired.set()
        for callback in callbacks:
            # One that blocks or fails must keep no other work from being told.
            try:
                threading.Thread(target=callback, name="checksix-stop", daemon=True).start()
            except RuntimeError:
                # No thread can start while the interpreter exits.
                callback()
