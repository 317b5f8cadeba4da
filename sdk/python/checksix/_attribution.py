"""Fills in the provider, model and failing layer of a step, which the invariants' checks need."""

import re
from typing import cast, get_args

from .types import Failure, Json, Layer

_PROVIDERS_BY_MODEL = {r"gpt-|chatgpt|o\d": "openai", "claude": "anthropic", "gemini": "google"}
_PROVIDER_ERRORS = {"OpenAIError", "AnthropicError"}


def failure_of(error: BaseException) -> Failure:
    """How a tool's exception is reported. Its own `layer` attribute, if it has one, names the layer."""
    layer = getattr(error, "layer", None)
    if layer not in get_args(Layer):
        layer = "provider" if any(kind.__name__ in _PROVIDER_ERRORS for kind in type(error).__mro__) else "tool"
    return {"layer": cast(Layer, layer), "message": str(error) or type(error).__name__}


class Attribution:
    def __init__(self) -> None:
        self._latest: Json = {}

    def complete(self, step: Json) -> Json:
        if step["stage"] == "act" and not step["ok"]:
            return {"error": {"layer": "tool", "message": "The tool failed."}} | step
        if step["stage"] not in ("orient", "respond"):
            return step
        named: Json = {field: step[field] for field in ("provider", "model") if field in step}
        if not named.items() <= self._latest.items():
            model = named.get("model", "")
            maker = next((maker for names, maker in _PROVIDERS_BY_MODEL.items() if re.match(names, model)), None)
            self._latest = {"provider": maker} | named if maker else named
        # A response gets the model that the run last named. An orientation does not: it may come from plain code.
        return step | self._latest if step["stage"] == "respond" or "model" in named else step
