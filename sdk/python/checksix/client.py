import atexit
import os
import socket
import uuid
from collections.abc import Mapping
from typing import Self, Unpack

from ._clock import clock
from ._instance import Instance, Line
from ._labels import labels_of_process
from ._threads import in_thread
from ._transport import Transport
from ._wrapper import wrapper_for
from .async_run import AsyncRun
from .ballots import AsyncBallots, Ballots
from .errors import ChecksixError
from .run import Run
from .types import RunOptions

DEFAULT_URL = "http://127.0.0.1:4600"
DEFAULT_PATIENCE_S = 10.0


class Checksix:
    """One instance of an agent. Keep one for the life of the process. It listens for the kill switch from the start.

    `url` and `key` default to CHECKSIX_URL and CHECKSIX_KEY. `instance` names this process on halt receipts,
    unless `checksix run` does. `labels` are shown beside it, with its host, pid and pod.
    `patience` is how many seconds a request is retried before the run stops with `supervisor_unreachable`.
    """

    def __init__(
        self,
        *,
        url: str | None = None,
        key: str | None = None,
        instance: str | None = None,
        labels: Mapping[str, str] | None = None,
        patience: float = DEFAULT_PATIENCE_S,
    ) -> None:
        key = (key or os.environ.get("CHECKSIX_KEY", "")).strip()
        if not key:
            raise ChecksixError("Give the agent's key as `key`, or set CHECKSIX_KEY.")
        transport = Transport(url or os.environ.get("CHECKSIX_URL") or DEFAULT_URL, key, patience)
        written = labels_of_process(labels or {})
        if wrapper := wrapper_for(key):
            clock.discount_freezes()
            self.instance = wrapper.instance
            line = Line(Transport(wrapper.url, key, patience), f"{os.getpid()}-{uuid.uuid4()}", written)
        else:
            self.instance = instance or f"{socket.gethostname()[:100]}-{uuid.uuid4().hex[:8]}"
            line = Line(transport, self.instance, written)
        self._instance = Instance(transport, self.instance, line)
        self.ballots = Ballots(transport)
        self.async_ballots = AsyncBallots(self.ballots)
        atexit.register(self._instance.close, at_exit=True)

    def run(self, **options: Unpack[RunOptions]) -> Run:
        """A handle for one task. The run begins with its first step."""
        return Run(self._instance, options)

    def async_run(self, **options: Unpack[RunOptions]) -> AsyncRun:
        return AsyncRun(self.run(**options))

    def ready(self) -> None:
        """Returns once the kill switch can reach this instance. Steps need not wait for it."""
        self._instance.ready()

    def close(self) -> None:
        """Stops work in flight, and says goodbye if it ends. A program that simply ends does this by itself."""
        atexit.unregister(self._instance.close)
        self._instance.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await in_thread(self.close)
