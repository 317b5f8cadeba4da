"""An app that keeps the history itself may name no conversation. A later turn is then known by its earlier calls."""

from collections.abc import Iterable

from .memory import Memory, digest

#: Some providers number their calls, so a call is known by its id and by all that the user had said before it.
_of_calls: Memory[str] = Memory()
#: For each agent's part in a task: its conversation, and a digest of what the user has said.
_of_turns: Memory[tuple[str, str]] = Memory()


def recognise(agent: str, task: str, history: Iterable[tuple[str, str, str | None]]) -> str:
    """Takes each message's role, text and call id. A conversation is named after its first task."""
    name, user_said = task, ""
    for role, text, call_id in history:
        if role == "user":
            user_said = digest(user_said, text)
        elif call_id:
            name = _of_calls.get(user_said, call_id) or name
    _of_turns.keep((name, user_said), agent, task)
    return name


def note_call(agent: str, task: str, call_id: str) -> None:
    if turn := _of_turns.get(agent, task):
        name, user_said = turn
        _of_calls.keep(name, user_said, call_id)
