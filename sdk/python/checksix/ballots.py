from dataclasses import dataclass
from typing import Literal, Self, TypedDict, Unpack

from ._threads import in_thread
from ._transport import Transport, segment
from .types import Json

Vote = Literal["approve", "reject"]


@dataclass(frozen=True)
class Tally:
    electorate: int
    #: More than two thirds of the electorate.
    needed: int
    approvals: int
    rejections: int

    @classmethod
    def from_json(cls, tally: Json) -> Self:
        return cls(tally["electorate"], tally["needed"], tally["approvals"], tally["rejections"])


@dataclass(frozen=True)
class Ballot:
    #: The review's id.
    id: str
    #: The proposer.
    agent: str
    run: str
    step: str
    tool: str
    #: Whole, as the proposer wrote them, so treat them as data.
    args: object
    #: False once the step is erased. Then `args` is None, and only a rejection is taken.
    approvable: bool
    #: A halt covers the run, so `left_ms` does not count down.
    paused: bool
    #: Whether one rejection blocks.
    veto: bool
    left_ms: int
    tally: Tally

    @classmethod
    def from_json(cls, ballot: Json) -> Self:
        names = ("id", "agent", "run", "step", "tool", "args", "approvable", "paused", "veto")
        alike = {name: ballot[name] for name in names}
        return cls(**alike, left_ms=ballot["leftMs"], tally=Tally.from_json(ballot["tally"]))


@dataclass(frozen=True)
class Count:
    """Where a ballot stands after a vote."""

    state: Literal["open", "approved", "rejected", "expired"]
    tally: Tally


class VoteOptions(TypedDict, total=False):
    #: The provider of the model that chose the vote. It is recorded with the vote.
    provider: str
    note: str


class Ballots:
    """The votes that this agent is asked for, as `checksix.ballots`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def list(self) -> list[Ballot]:
        """The oldest open ballots on which this agent has not voted."""
        return [Ballot.from_json(ballot) for ballot in self._transport.call("GET", "/v1/ballots")["ballots"]]

    def vote(self, id: str, vote: Vote, **options: Unpack[VoteOptions]) -> Count:
        """A vote cannot be changed. Sending the same one again is safe."""
        count = self._transport.call("POST", f"/v1/reviews/{segment(id)}/votes", {"vote": vote, **options})
        return Count(count["state"], Tally.from_json(count["tally"]))


class AsyncBallots:
    """The same for asyncio, as `checksix.async_ballots`."""

    def __init__(self, ballots: Ballots) -> None:
        self._sync = ballots

    async def list(self) -> list[Ballot]:
        return await in_thread(self._sync.list)

    async def vote(self, id: str, vote: Vote, **options: Unpack[VoteOptions]) -> Count:
        return await in_thread(lambda: self._sync.vote(id, vote, **options))
