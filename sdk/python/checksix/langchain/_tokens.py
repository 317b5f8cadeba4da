"""Listeners to a model's stream."""

from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import merge_configs

from .._adapter.reply import Reply
from ..stop_signal import StopSignal
from ._history import REPLY_MARK


class Progress(BaseCallbackHandler):
    """Notes streamed text, which is paid for even if the reply is cut short. It is how a halt cuts a sync stream."""

    raise_error = run_inline = True

    def __init__(self, reply: Reply, signal: StopSignal) -> None:
        self._reply, self._signal = reply, signal

    def on_llm_new_token(self, token: str, *, chunk: Any = None, **_: Any) -> None:
        self._reply.text += getattr(chunk, "text", "")
        self._signal.raise_if_stopped()


class Relay(BaseCallbackHandler):
    """Passes text on at once. A call, and all that follows it, waits until the reply has passed its checks."""

    run_inline = True

    def __init__(self, pass_on: Callable[[AIMessageChunk], object]) -> None:
        self._pass_on = pass_on
        self._held: list[AIMessageChunk] = []
        self._has_streamed = False

    def added_to(self, config: RunnableConfig | None) -> RunnableConfig:
        return merge_configs(ensure_config(config), {"callbacks": [self]})

    def on_llm_new_token(self, token: str, *, chunk: Any = None, **_: Any) -> None:
        if isinstance(piece := getattr(chunk, "message", None), AIMessageChunk):
            self._has_streamed = True
            (self._held.append if self._held or piece.tool_call_chunks else self._pass_on)(piece)

    def rest(self, reply: AIMessage) -> list[AIMessage]:
        if not self._has_streamed:
            return [reply]
        mark = {REPLY_MARK: reply.response_metadata[REPLY_MARK]}
        return [*self._held, AIMessageChunk(content="", id=reply.id, response_metadata=mark)]
