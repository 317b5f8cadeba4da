"""What a model has written so far, and what that cost."""

import math
import re
from dataclasses import dataclass, field

from .._json import jsonable
from ..types import Usage

#: Pictures and sealed pages come as base64, alone or in a data URL.
ENCODED = re.compile(r"(data:[^,]{0,100},)?[\w+/=-]{256,}", re.ASCII)
#: Providers charge for an image or a file by its pixels or pages, which are not read.
MEDIA_TOKENS = 1500
#: A character's share of a token, fitted to OpenAI's o200k vocabulary. The first that matches counts.
SHARES = {r"[\u2e80-\U0010ffff]": 0.7, r"[^\x00-\x7f]": 0.3, r"[A-Za-z\x00- ]": 0.22, r"\d": 0.5, r".": 0.55}


def _tokens_in(value: object) -> float:
    if isinstance(value, dict):
        return _tokens_in([*value, *value.values()])
    if isinstance(value, list):
        return sum(map(_tokens_in, value))
    if not isinstance(value, str):
        return 0 if value is None else 1
    if ENCODED.fullmatch(value):
        return MEDIA_TOKENS
    tokens, rest = 0.0, value
    for characters, share in SHARES.items():
        rest, count = re.subn(characters, "", rest)
        tokens += share * count
    return tokens


def estimate_tokens(value: object) -> int:
    return math.ceil(_tokens_in(jsonable(value)))


def without_encoded(value: object) -> object:
    """Of JSON. No check can read what is encoded, and it would pass the limit on a step."""
    if isinstance(value, dict):
        return {name: without_encoded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_encoded(item) for item in value]
    return "" if isinstance(value, str) and ENCODED.fullmatch(value) else value


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    args: object


@dataclass
class Reply:
    #: All that the model was sent, in case its provider reports no usage.
    request: object
    provider: str | None = None
    model: str | None = None
    #: It is the agent's own working, such as a summary, and answers nobody.
    is_aside: bool = False
    #: False where the program runs the calls with no permit from the adapter.
    asks_permits: bool = True
    #: The provider's names for the history that it keeps, and for this reply.
    continues: str | None = None
    id: str | None = None
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    #: The results of tools that the provider ran.
    found: list[object] = field(default_factory=list)
    reported: Usage = field(default_factory=Usage)

    @property
    def usage(self) -> Usage:
        if self.reported.get("inputTokens"):
            return self.reported
        written = estimate_tokens([self.text, *(call.args for call in self.calls)])
        return {"inputTokens": estimate_tokens(self.request), "outputTokens": written, "estimated": True}
