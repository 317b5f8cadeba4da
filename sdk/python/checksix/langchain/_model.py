import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from queue import SimpleQueue
from typing import Any, cast

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import (
    Runnable,
    RunnableBinding,
    RunnableConfig,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
    ensure_config,
)
from langchain_core.runnables.config import ContextThreadPoolExecutor, merge_configs
from langchain_core.tools import StructuredTool
from langgraph.constants import TAG_NOSTREAM

from .._adapter.agent import Agent, Origin
from .._adapter.member import Member
from .._adapter.reply import Call, Reply
from ..errors import ChecksixError
from ..stop_signal import StopSignal
from ..types import Json, Usage
from ._history import History, mark_reply, thread_of
from ._tokens import Progress, Relay
from ._tools import expect_call

#: The packages whose models take `extra_headers`, and whose protocols the model proxy speaks.
PROVIDERS = {"langchain_openai": "openai", "langchain_anthropic": "anthropic"}

_aside_from: ContextVar[list[BaseMessage] | None] = ContextVar("checksix_aside_from", default=None)


@contextmanager
def aside_from(messages: list[BaseMessage] | None) -> Iterator[None]:
    """A model that middleware calls, as for a summary, works aside from the graph's messages.

    Those name its task, and are what is checked: its own prompt is no user's, and its reply is no answer.
    """
    token = _aside_from.set(messages)
    try:
        yield
    finally:
        _aside_from.reset(token)


def _usage_of(message: AIMessage) -> Usage:
    if not (used := message.usage_metadata):
        return {}
    details = cast(dict[str, int | None], used.get("input_token_details", {}))
    hour = details.get("ephemeral_1h_input_tokens") or 0
    return {
        "inputTokens": used["input_tokens"],
        # Some providers count thinking only in the total.
        "outputTokens": max(used["output_tokens"], used["total_tokens"] - used["input_tokens"]),
        "cacheReadTokens": details.get("cache_read") or 0,
        "cacheWriteTokens": details.get("cache_creation") or hour + (details.get("ephemeral_5m_input_tokens") or 0),
        "cacheWriteHourTokens": hour,
    }


class SupervisedModel(BaseChatModel):
    """It hands each call whole to the real model, which alone is traced and streams to the graph."""

    inner: Any
    agent: Agent
    asks_permits: bool
    #: Tools by which the model gives a structured answer. None if every call is one.
    answer_tools: frozenset[str] | None = frozenset()
    #: Frameworks read it to learn what the model can do.
    model_name: str | None = None

    @property
    def _llm_type(self) -> str:
        return "checksix"

    def _get_ls_params(self, *args: Any, **named: Any) -> Any:
        return self.inner._get_ls_params(*args, **named)

    @property
    def bind_tools(self) -> Callable[..., Any]:
        # Frameworks read its signature too.
        @wraps(self.inner.bind_tools)
        def bind(tools: Sequence[Any], **options: Any) -> Any:
            answers = {
                tool.name for tool in tools if type(tool) is StructuredTool and not (tool.func or tool.coroutine)
            }
            return self._around(self.inner.bind_tools(tools, **options), frozenset(answers))

        return bind

    def with_structured_output(self, *schema: Any, **options: Any) -> Any:
        return self._around(self.inner.with_structured_output(*schema, **options), None)

    def invoke(self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        turn = _Turn(self, input, ensure_config(config), options)

        def ask(reply: Reply, signal: StopSignal) -> AIMessage:
            return turn.read(reply, self.inner.invoke(turn.messages, turn.config_for(reply, signal), **turn.options))

        return turn.finish(*turn.member.ask(turn.history.words, turn.history.handoff, turn.blank, ask))

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> AIMessage:
        turn = _Turn(self, input, ensure_config(config), options)

        async def ask(reply: Reply) -> AIMessage:
            config = turn.config_for(reply, StopSignal())
            return turn.read(reply, await self.inner.ainvoke(turn.messages, config, **turn.options))

        return turn.finish(*await turn.member.async_ask(turn.history.words, turn.history.handoff, turn.blank, ask))

    def stream(self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        passed: SimpleQueue[Any] = SimpleQueue()
        relay = Relay(passed.put)
        with ContextThreadPoolExecutor(1) as executor:
            reading = executor.submit(self.invoke, input, relay.added_to(config), **self._streaming(options))
            reading.add_done_callback(lambda _: passed.put(None))
            yield from iter(passed.get, None)
        yield from relay.rest(reading.result())

    async def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        passed: asyncio.Queue[Any] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        relay = Relay(lambda chunk: loop.call_soon_threadsafe(passed.put_nowait, chunk))
        reading = asyncio.create_task(self.ainvoke(input, relay.added_to(config), **self._streaming(options)))
        reading.add_done_callback(lambda _: passed.put_nowait(None))
        try:
            while (chunk := await passed.get()) is not None:
                yield chunk
            for chunk in relay.rest(await reading):
                yield chunk
        finally:
            reading.cancel()

    def _streaming(self, options: Json) -> Json:
        return options if self.inner.disable_streaming else options | {"stream": True}

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.invoke(messages, stop=stop, **options))])

    def _around(self, model: Any, answer_tools: frozenset[str] | None) -> Any:
        return supervise_model(self.agent, model, asks_permits=self.asks_permits, answer_tools=answer_tools)


class _Turn:
    """One call to a model."""

    def __init__(
        self, model: SupervisedModel, input: LanguageModelInput, config: RunnableConfig, options: Json
    ) -> None:
        given = input.to_messages() if isinstance(input, PromptValue) else [input] if isinstance(input, str) else input
        self.messages = convert_to_messages(given)
        aside = _aside_from.get()
        self.history = History(model.agent, aside or self.messages, config)
        self.member: Member = self.history.join(is_aside=bool(aside))
        self._model, self._config = model, config
        packages = (kind.__module__.partition(".")[0] for kind in type(model.inner).__mro__)
        provider = next((PROVIDERS[package] for package in packages if package in PROVIDERS), None)
        request = [[message.content for message in self.messages], options]
        self.blank = Reply(request, provider, model.model_name, is_aside=bool(aside), asks_permits=model.asks_permits)
        self.options = options
        if provider:
            theirs = options.get("extra_headers") or getattr(model.inner, "model_kwargs", {}).get("extra_headers") or {}
            headers = self.member.headers(asks_permits=model.asks_permits) | theirs
            self.options = options | {"extra_headers": headers}

    def config_for(self, reply: Reply, signal: StopSignal) -> RunnableConfig:
        tags = [TAG_NOSTREAM] if self._model.agent.options.get("hold_text") else []
        return merge_configs(self._config, {"callbacks": [Progress(reply, signal)], "tags": tags})

    def read(self, reply: Reply, message: AIMessage) -> AIMessage:
        about, answer_tools = message.response_metadata, self._model.answer_tools
        reply.provider = about.get("model_provider") or reply.provider
        reply.model = about.get("model_name") or about.get("model") or reply.model
        calls = [Call(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls]
        reply.calls = [call for call in calls if answer_tools is not None and call.tool not in answer_tools]
        answers = [json.dumps(call.args, ensure_ascii=False) for call in calls if call not in reply.calls]
        reply.text = "\n".join(filter(None, [str(message.text), *answers]))
        reply.found = [block for block in message.content_blocks if block["type"] == "server_tool_result"]
        reply.reported = _usage_of(message)
        return message

    def finish(self, message: AIMessage, origin: Origin) -> AIMessage:
        mark_reply(message, origin)
        for call in message.tool_calls:
            expect_call(origin, thread_of(self._config), call)
        return message


def holds_model(part: object) -> bool:
    if isinstance(part, RunnableSequence | RunnableParallel):
        return any(map(holds_model, part.steps if isinstance(part, RunnableSequence) else part.steps__.values()))
    if isinstance(part, RunnableBinding | RunnableWithFallbacks):
        return holds_model(part.bound if isinstance(part, RunnableBinding) else part.runnable)
    return isinstance(part, BaseChatModel)


def supervise_model(agent: Agent, model: Any, **fields: Any) -> Any:
    """Keeps the shape of what it is given, since frameworks look inside a model that has tools bound."""

    def around(part: Any) -> Any:
        return supervise_model(agent, part, **fields)

    if isinstance(model, SupervisedModel):
        return around(model.inner)
    if isinstance(model, str):
        return around(init_chat_model(model))
    if isinstance(model, BaseChatModel):
        name = next(filter(None, (getattr(model, field, None) for field in ("model_name", "model", "model_id"))), None)
        inner = model.model_copy(update={"disable_streaming": True}) if agent.options.get("hold_text") else model
        return SupervisedModel(inner=inner, agent=agent, model_name=name and str(name), profile=model.profile, **fields)
    if isinstance(model, RunnableBinding):
        return model.model_copy(update={"bound": around(model.bound)})
    if isinstance(model, RunnableWithFallbacks):
        return model.model_copy(
            update={"runnable": around(model.runnable), "fallbacks": [*map(around, model.fallbacks)]}
        )
    if isinstance(model, RunnableParallel) and holds_model(model):
        return RunnableParallel(
            {name: around(step) if holds_model(step) else step for name, step in model.steps__.items()}
        )
    if isinstance(model, RunnableSequence) and holds_model(model):
        return RunnableSequence(*(around(step) if holds_model(step) else step for step in model.steps))
    if inspect.iscoroutinefunction(model):

        async def choose(*context: object) -> Any:
            return around(await model(*context))

        return choose
    if callable(model) and not isinstance(model, Runnable):
        return lambda *context: around(model(*context))
    raise ChecksixError(f"Checksix cannot supervise a {type(model).__name__}. Give the chat model itself as `model`.")
