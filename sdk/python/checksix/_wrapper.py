import hashlib
import json
import os
from dataclasses import dataclass


@dataclass
class Wrapper:
    """The `checksix run` around this process. It relays the signal at `url`, and answers for the whole instance."""

    url: str
    instance: str


def wrapper_for(key: str) -> Wrapper | None:
    """A client with another agent's key is an instance of that agent, wherever it runs."""
    told = json.loads(os.environ.get("CHECKSIX_WRAPPER") or "{}")
    is_ours = told.get("keyDigest") == hashlib.sha256(key.encode()).hexdigest()
    return Wrapper(told["url"], told["instance"]) if is_ours else None
