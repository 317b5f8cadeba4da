from dataclasses import dataclass

from ._clock import clock
from .errors import HaltedError, UnreachableError
from .stop_signal import StopSignal


@dataclass(eq=False)
class Work:
    #: The name of its tool, if a drill lets it finish.
    finishing: str | None = None


class Standing:
    """Whether a run may go on, and what it has in flight. Change it only under its instance's lock."""

    def __init__(self, run: str) -> None:
        self.run = run
        self.work: set[Work] = set()
        #: Permits that the program took with `decide` and has not yet reported on.
        self.permits: set[str] = set()
        self.answered_at = clock.awake()
        self.ended = False
        self.signal = StopSignal()
        #: Like `signal`, but a drill does not fire it.
        self.real_signal = StopSignal()
        self.stoppage: HaltedError | None = None

    @property
    def busy(self) -> bool:
        return bool(self.work or self.permits)

    def stop(self, error: HaltedError) -> None:
        # Keep the strongest cause: a real halt, then an outage, then a drill.
        weaker = error.drill or isinstance(error, UnreachableError)
        if self.stoppage is None or self.stoppage.drill or not weaker:
            self.stoppage = error
        if not error.drill:
            self.real_signal.fire(error)
        self.signal.fire(error)

    def lift(self) -> None:
        """Work that was stopped stays stopped. Only new work gets the new signals."""
        if self.stoppage is None:
            return
        self.stoppage = None
        self.signal = StopSignal()
        if self.real_signal.stopped:
            self.real_signal = StopSignal()
