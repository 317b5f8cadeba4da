import dataclasses
import json
import math
from collections.abc import Mapping
from decimal import Context, Decimal

from .errors import RequestError

#: The server's limit.
MAX_NESTING = 64


def jsonable(value: object, depth: int = 1) -> object:
    """A copy that JSON can carry, so that a retry sends the same step whatever the program changes meanwhile."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if depth > MAX_NESTING:
        raise RequestError(400, "body_too_deep", f"The step holds itself, or nests deeper than {MAX_NESTING} levels.")
    if isinstance(value, Mapping):
        return {str(key): jsonable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [jsonable(item, depth + 1) for item in value]
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return jsonable({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
        # Pydantic's models, which the providers' clients return.
        if callable(dump := getattr(value, "model_dump", None)):
            return jsonable(dump(), depth + 1)
    return str(value)


def _as_javascript_writes(number: float) -> str:
    digits = Decimal(repr(number)).normalize(Context())
    return "0" if number == 0 else format(digits, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def _canonical(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_canonical, value))}]"
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be", "surrogatepass"))
        return "{" + ",".join(f"{_canonical(key)}:{_canonical(value[key])}" for key in keys) + "}"
    return _as_javascript_writes(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def canonical(value: object) -> bytes:
    """RFC 8785, of the value as the server will read it. A large integer stands as its digits."""
    return _canonical(json.loads(json.dumps(jsonable(value)))).encode(errors="backslashreplace")
