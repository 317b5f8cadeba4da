from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Self, TypedDict

Json = dict[str, Any]
Outcome = Literal["proceed", "flag", "deny", "hold", "halt"]
Mode = Literal["enforce", "watch"]
Layer = Literal["agent", "model", "provider", "tool", "retrieval", "memory", "gateway", "store", "interface"]
#: Text, or anything that JSON can carry as an object or an array.
Content = str | Mapping[str, object] | Sequence[object]


@dataclass(frozen=True)
class Halt:
    id: str
    drill: bool = False
    reason: str = ""
    #: None until the store has recorded it.
    seq: int | None = None
    #: Set when it covers only these runs.
    runs: Sequence[str] | None = None

    @classmethod
    def from_json(cls, halt: Json) -> Self:
        return cls(halt["id"], halt.get("drill", False), halt.get("reason", ""), halt.get("seq"), halt.get("runs"))

    def covers(self, run: str) -> bool:
        return self.runs is None or run in self.runs


@dataclass(frozen=True)
class Finding:
    check: str
    action: str
    message: str
    code: str | None = None
    path: str | None = None
    #: In `watch` mode, the action that `enforce` would have taken.
    would_have: str | None = None

    @classmethod
    def from_json(cls, found: Json) -> Self:
        details = (found.get("code"), found.get("path"), found.get("wouldHave"))
        return cls(found["check"], found["action"], found["message"], *details)


@dataclass(frozen=True)
class Answer:
    #: The step's id, for `act`, `cites` and `claims`.
    id: str
    outcome: Outcome
    message: str
    #: The step's position in the ledger.
    seq: int
    reason: str | None = None
    findings: Sequence[Finding] = ()
    review: str | None = None
    halt: Halt | None = None
    mode: Mode | None = None
    #: False on a permit for a tool that the policy lets finish during a drill.
    interruptible: bool = True
    #: Checksix did not see this step: it was out of reach, and the agent is only watched. `seq` is then 0.
    unrecorded: bool = False
    #: The answer as it came, with the guard's manifest and the spans of findings.
    raw: Json = field(default_factory=dict, repr=False)

    @classmethod
    def from_json(cls, step: str, answer: Json) -> Self:
        return cls(
            id=step,
            outcome=answer["outcome"],
            message=answer["message"],
            seq=answer["seq"],
            reason=answer.get("reason"),
            findings=[Finding.from_json(found) for found in answer["findings"]],
            review=answer.get("review"),
            halt=Halt.from_json(answer["halt"]) if "halt" in answer else None,
            mode=answer.get("mode"),
            interruptible=answer.get("interruptible", True),
            raw=answer,
        )

    @property
    def allows(self) -> bool:
        return self.outcome in ("proceed", "flag")


class Usage(TypedDict, total=False):
    tokens: int
    usd: float
    inputTokens: int
    outputTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    cacheWriteHourTokens: int
    estimated: bool


class Source(TypedDict):
    kind: Literal["SELF", "EXTERNAL", "PEER_INFLUENCED"]
    channel: NotRequired[str]
    peer: NotRequired[str]
    #: The `seq` of the other agent's step that wrote the words.
    origin: NotRequired[int]


class Claim(TypedDict):
    text: str
    confidence: Literal["known", "uncertain", "unknown", "inferred"]
    cites: NotRequired[Sequence[str]]
    #: The decision that is said to be done.
    action: NotRequired[str]


class Failure(TypedDict):
    layer: Layer
    message: str


class Commitment(TypedDict):
    id: str
    nonce: str


class StepOptions(TypedDict, total=False):
    #: Unique within the run. Give your own to pick a step up again after your program restarts.
    id: str
    #: Dependencies that are down.
    degraded: Sequence[str]


class ObserveOptions(StepOptions, total=False):
    source: Source
    influence: float


class OrientOptions(StepOptions, total=False):
    cites: Sequence[str]
    provider: str
    model: str
    usage: Usage


class RespondOptions(OrientOptions, total=False):
    claims: Sequence[Claim]


class DecideOptions(StepOptions, total=False):
    estimate: Usage
    point: str
    choice: str
    options: Sequence[str]
    draw: str
    commitment: Commitment


class ActOptions(StepOptions, total=False):
    output: object
    error: Failure
    usage: Usage
    #: Where the output came from, if the tool is another agent.
    source: Source


class RunOptions(TypedDict, total=False):
    #: Unique within the agent. A random one by default.
    id: str
    #: A run of the same agent, whose halts and budget this one shares.
    parent_run: str
    #: The same for another agent's run, from its `parent_token()`.
    parent_token: str
    #: An agent's runs that name the same one share their history.
    conversation: str
