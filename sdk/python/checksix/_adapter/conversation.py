"""An app that keeps the history itself may name no conversation. A later turn is then known by its earlier calls.

The server knows those of every process. This process also knows its own when their results were pruned.
"""

from .history import Reading
from .memory import Memory, digest

#: Some providers number their calls, so a call is known by its id and by all that the user had said before it.
_of_calls: Memory[str] = Memory()
#: In place of a name, where several conversations have made the call.
SEVERAL = ""
#: For each agent's part in a task: its conversation, and a digest of what the user has said.
_of_turns: Memory[tuple[str, str]] = Memory()


def recognise(agent: str, task: str, reading: Reading) -> str:
    """A conversation is named after its first task."""
    name, user_said = task, ""
    for words in reading.history:
        if words.role == "user":
            user_said = digest(user_said, words.text)
        elif words.call_id:
            if reading.is_ambiguous:
                _of_calls.keep(SEVERAL, user_said, words.call_id)
            name = _of_calls.get(user_said, words.call_id) or name
    name = reading.conversation or name
    _of_turns.keep((name, user_said), agent, task)
    return name


def note_call(agent: str, task: str, call_id: str) -> None:
    if turn := _of_turns.get(agent, task):
        name, user_said = turn
        is_only = _of_calls.get(user_said, call_id) in (None, name)
        _of_calls.keep(name if is_only else SEVERAL, user_said, call_id)
