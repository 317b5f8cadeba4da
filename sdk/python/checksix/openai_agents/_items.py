"""Reads the items of the Responses API, which the library uses for every model."""

import json
from collections.abc import Iterator, Sequence

from .._adapter.history import ROLES, Words
from .._adapter.reply import Call, Reply, without_encoded
from .._json import jsonable
from ..types import Json

#: Calls that the program answers itself.
LOCAL_CALLS = {
    "function_call",
    "custom_tool_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
    "computer_call",
}
MEDIA = {"input_image", "input_file", "input_audio"}


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(without_encoded(value), ensure_ascii=False)


def text_of(content: object) -> str:
    """Of a message or a result, as JSON."""
    parts = content if isinstance(content, list) else [content]
    readable = (part for part in parts if not (isinstance(part, dict) and part.get("type") in MEDIA))
    return "\n".join(
        _written(part.get("text", part.get("refusal", part)) if isinstance(part, dict) else part) for part in readable
    )


def arguments_of(text: str | None) -> object:
    """What is not JSON stays text, for the tool's schema to judge."""
    try:
        return json.loads(text or "{}")
    except ValueError:
        return text


def _as_json(items: Sequence[object]) -> list[Json]:
    return [item for item in map(jsonable, items) if isinstance(item, dict)]


def words_in(instructions: str | None, input: str | Sequence[object]) -> Iterator[Words]:
    if instructions:
        yield Words("system", instructions)
    for item in [{"role": "user", "content": input}] if isinstance(input, str) else _as_json(input):
        if "role" in item:
            role, text = ROLES.get(item["role"], "user"), text_of(item.get("content") or "")
            yield Words(role, text, input=text if role in ("user", "tool") else None)
        elif item.get("type") == "function_call":
            yield Words("assistant", "", calls=[Call(item["call_id"], item["name"], arguments_of(item["arguments"]))])
        elif item.get("type", "").endswith("_output"):
            text = text_of(item.get("output") or "")
            yield Words("tool", text, call_id=item.get("call_id"), input=text)


def read_output(reply: Reply, output: Sequence[object], usage: object, id: str | None) -> None:
    items, reply.id = _as_json(output), id
    reply.text = "\n".join(text_of(item["content"]) for item in items if item["type"] == "message")
    calls = [item for item in items if item["type"] in LOCAL_CALLS]
    reply.calls = [Call(call["call_id"], call.get("name") or call["type"], call.get("arguments")) for call in calls]
    reply.found = [item for item in items if item["type"] not in {"message", "reasoning", *LOCAL_CALLS}]
    if isinstance(used := jsonable(usage), dict):
        given, written = used["input_tokens"] or 0, used["output_tokens"] or 0
        reply.reported = {
            "inputTokens": given,
            # Some providers count thinking only in the total.
            "outputTokens": max(written, (used.get("total_tokens") or 0) - given),
            "cacheReadTokens": (used.get("input_tokens_details") or {}).get("cached_tokens") or 0,
        }
