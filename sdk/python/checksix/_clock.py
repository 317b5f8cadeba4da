"""The monotonic clock on which leases and patience run out."""

import os
import threading
import time

TICK_S = 0.1
#: A longer gap between ticks means that the process was not running.
FREEZE_S = 0.5


class _Clock:
    def __init__(self) -> None:
        self._frozen = 0.0
        self.forget_ticker()

    def forget_ticker(self) -> None:
        self._lock = threading.Lock()
        self._ticked_at: float | None = None

    def awake(self) -> float:
        if self._ticked_at is None:
            return time.monotonic() - self._frozen
        with self._lock:
            now = time.monotonic()
            if now - self._ticked_at > FREEZE_S:
                self._frozen += now - self._ticked_at - TICK_S
            self._ticked_at = now
            return now - self._frozen

    def discount_freezes(self) -> None:
        """From now on it stands still while the process is frozen. Safe only where a wrapper keeps the lease."""
        if self._ticked_at is None:
            self._ticked_at = time.monotonic()
            threading.Thread(target=self._tick, name="checksix_clock", daemon=True).start()

    def _tick(self) -> None:
        while True:
            time.sleep(TICK_S)
            self.awake()


clock = _Clock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=clock.forget_ticker)
