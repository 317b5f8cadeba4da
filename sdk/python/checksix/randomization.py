"""Draws, commitments and peers' actions, which keep a peer from predicting an agent."""

import hashlib
import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Required, TypedDict, Unpack

from ._json import canonical
from .types import DecideOptions, Json


class Option(TypedDict):
    choice: str
    utility: float


class DrawOptions(TypedDict, total=False):
    options: Required[Sequence[Option]]
    #: The most utility that may be lost on average, against always taking the best option.
    max_regret: Required[float]
    #: The recurring choice. By default `tool`, where the choices are tools' names.
    point: str
    #: The longest timing jitter. 250 ms by default.
    max_delay_ms: int
    #: With False, it returns at once and waiting out `delay_ms` is left to you.
    wait: bool
    id: str


@dataclass(frozen=True)
class Draw:
    id: str
    point: str
    choice: str
    probabilities: Mapping[str, float]
    entropy_bits: float
    #: Whether the entropy is enough for the decision to count as randomized.
    randomized: bool
    delay_ms: float
    seed_hash: str
    next_seed_hash: str

    @property
    def decision(self) -> DecideOptions:
        """Give it as keywords to the `decide` or `call` that follows the draw."""
        return {"draw": self.id, "point": self.point, "choice": self.choice, "options": list(self.probabilities)}


class PeerAction(TypedDict, total=False):
    peer: Required[str]
    #: The choice of yours that the peer's action was ready for.
    anticipates: Required[str]
    point: str
    #: The id of the decision. By default, the run's next one at that point.
    decision: str
    #: When the peer acted. You need it only to report an action after the decision.
    at: datetime
    id: str


@dataclass(frozen=True)
class RecordedPeerAction:
    id: str
    seq: int
    contest: int
    #: `pending` until its decision is made; then `counted`, or why it does not count.
    state: Literal["pending", "counted", "reaction", "repeated", "unjudged"]


class RandomizingRun(ABC):
    """`Run` extends it."""

    @abstractmethod
    def _post(self, path: str, fields: Mapping[str, object]) -> Json: ...

    @abstractmethod
    def _pause(self, seconds: float) -> None: ...

    def draw(self, **request: Unpack[DrawOptions]) -> Draw:
        """Has Checksix choose at random, and waits out the jitter. Until a decision follows, it gives the same draw."""
        fields = {"maxRegret": request["max_regret"], "maxDelayMs": request.get("max_delay_ms")}
        drawn = self._post("/v1/draws", fields | {name: request.get(name) for name in ("id", "point", "options")})
        self._pause(drawn["delayMs"] / 1000 if request.get("wait", True) else 0)
        return Draw(
            id=drawn["id"],
            point=drawn["point"],
            choice=drawn["choice"],
            probabilities=drawn["probabilities"],
            entropy_bits=drawn["entropyBits"],
            randomized=drawn["randomized"],
            delay_ms=drawn["delayMs"],
            seed_hash=drawn["seedHash"],
            next_seed_hash=drawn["nextSeedHash"],
        )

    def commit(self, tool: str, args: object = None) -> DecideOptions:
        """Fixes a decision before you observe. Give what it returns as keywords to that `decide` or `call`."""
        nonce = str(uuid.uuid4())
        digest = hashlib.sha256(canonical({"args": {} if args is None else args, "nonce": nonce, "tool": tool}))
        return {
            "commitment": {"id": self._post("/v1/commitments", {"digest": digest.hexdigest()})["id"], "nonce": nonce}
        }

    def peer_action(self, **action: Unpack[PeerAction]) -> RecordedPeerAction:
        """Reports what a peer did. Report its misses too, or the evidence will be wrong."""
        at = round(1000 * action["at"].timestamp()) if "at" in action else None
        recorded = self._post("/v1/peer-actions", {**action, "at": at})
        return RecordedPeerAction(recorded["id"], recorded["seq"], recorded["contest"], recorded["state"])
