import time
import uuid
from collections import deque
from dataclasses import dataclass, field

from .types import Json

#: A watched agent asks again this often during an outage, and spends no time on the steps between.
ASK_AGAIN_S = 5.0
MAX_KEPT_ACTS = 1000


@dataclass
class Gap:
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    began: float = field(default_factory=time.monotonic)
    ended: float = field(default_factory=time.monotonic)
    steps: int = 0
    tool_calls: int = 0

    def to_json(self) -> Json:
        return {
            "id": self.id,
            "steps": self.steps,
            "toolCalls": self.tool_calls,
            "durationMs": round(1000 * (self.ended - self.began)),
            "endedAgoMs": round(1000 * (time.monotonic() - self.ended)),
        }


class Outage:
    """The acts and the gap to report after an outage. Use it only under the instance's lock."""

    def __init__(self) -> None:
        #: An unreported act would leave its permit open for ever.
        self.acts: deque[Json] = deque()
        self._open: Gap | None = None
        #: Being reported. It no longer grows, since the server keeps only its first report.
        self._closed: Gap | None = None
        self._ask_again_at = 0.0

    @property
    def worth_asking(self) -> bool:
        return time.monotonic() >= self._ask_again_at

    @property
    def owes(self) -> bool:
        return bool(self.acts or self._open or self._closed)

    def failed(self) -> None:
        if self.worth_asking:
            self._ask_again_at = time.monotonic() + ASK_AGAIN_S

    def over(self) -> None:
        self._ask_again_at = 0.0

    def keep(self, act: Json) -> None:
        if len(self.acts) < MAX_KEPT_ACTS:
            self.acts.append(act)

    def skip(self, step: Json) -> None:
        gap = self._open = self._open or Gap()
        gap.ended = time.monotonic()
        gap.steps += 1
        gap.tool_calls += step["stage"] == "decide"

    def gap_to_report(self) -> Gap | None:
        if self._closed is None:
            self._closed, self._open = self._open, None
        return self._closed

    def gap_reported(self) -> None:
        self._closed = None
