import hashlib
import json
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")

#: About 20 MB when full. What is forgotten is checked again.
MAX_REMEMBERED = 100_000


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


class Memory(Generic[Value]):
    """Keeps what was used last, by a digest of its key. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: OrderedDict[str, Value] = OrderedDict()

    def get(self, *key: object) -> Value | None:
        name = digest(*key)
        with self._lock:
            if name in self._values:
                self._values.move_to_end(name)
            return self._values.get(name)

    def keep(self, value: Value, *key: object) -> None:
        name = digest(*key)
        with self._lock:
            self._values[name] = value
            self._values.move_to_end(name)
            if len(self._values) > MAX_REMEMBERED:
                self._values.popitem(last=False)
