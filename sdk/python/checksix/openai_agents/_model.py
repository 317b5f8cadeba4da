import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agents import (
    FunctionTool,
    Model,
    ModelResponse,
    ModelSettings,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
)
from agents.items import TResponseStreamEvent

from .._adapter.reply import Reply
from ..errors import ChecksixError
from ._items import read_output, words_in
from ._task import Loop
from ._tools import adopt, adopt_handoff, mark_pausing_calls

#: A stream ends with one of these, which holds the whole reply.
ENDINGS = {"response.completed", "response.incomplete", "response.failed"}

#: Asks the real model with the given settings, fills in the reply, and returns the items that the model wrote.
Ask = Callable[[Model, ModelSettings, Reply], Awaitable[Sequence[Any]]]


@dataclass
class SupervisedModel(Model):
    """Stands in for the model of whichever agent has the turn."""

    #: As the program gave it.
    config: RunConfig

    async def get_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: Any,
        output_schema: Any,
        handoffs: Any,
        *more: Any,
        **named: Any,
    ) -> ModelResponse:
        responses: list[ModelResponse] = []

        async def ask(model: Model, settings: ModelSettings, reply: Reply) -> Sequence[Any]:
            asked = (system_instructions, input, settings, tools, output_schema, handoffs)
            responses.append(await model.get_response(*asked, *more, **named))
            read_output(reply, responses[-1].output, responses[-1].usage, responses[-1].response_id)
            return responses[-1].output

        await self._supervise(system_instructions, input, model_settings, tools, handoffs, named, ask)
        return responses[-1]

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: Any,
        output_schema: Any,
        handoffs: Any,
        *more: Any,
        **named: Any,
    ) -> AsyncIterator[TResponseStreamEvent]:
        """The reply is read in a task of its own, so that a consumer that stops reading cannot delay a halt."""
        passed: asyncio.Queue[TResponseStreamEvent | None] = asyncio.Queue()
        held: list[TResponseStreamEvent] = []
        holds_text = Loop.current().agent.options.get("hold_text")

        async def ask(model: Model, settings: ModelSettings, reply: Reply) -> Sequence[Any]:
            asked = (system_instructions, input, settings, tools, output_schema, handoffs)
            output: Sequence[Any] = []
            held.clear()
            events: AsyncIterator[Any] = model.stream_response(*asked, *more, **named)
            async for event in events:
                if event.type == "response.output_text.delta":
                    reply.text += event.delta
                if event.type in ENDINGS and (response := getattr(event, "response", None)):
                    output = response.output
                    read_output(reply, output, response.usage, response.id)
                # Once an event has to wait for the checks, all that follow do.
                is_call = event.type == "response.output_item.added" and event.item.type == "function_call"
                (held.append if holds_text or held or is_call or event.type in ENDINGS else passed.put_nowait)(event)
            return output

        reading = asyncio.create_task(
            self._supervise(system_instructions, input, model_settings, tools, handoffs, named, ask)
        )
        reading.add_done_callback(lambda _: passed.put_nowait(None))
        try:
            while event := await passed.get():
                yield event
            await reading
        finally:
            reading.cancel()
        for event in held:
            yield event

    async def _supervise(
        self,
        instructions: str | None,
        input: Any,
        settings: ModelSettings,
        tools: Any,
        handoffs: Any,
        named: Any,
        ask: Ask,
    ) -> None:
        loop = Loop.current()
        if loop.speaker is None:
            raise ChecksixError("This model belongs to a supervised run. Use it only with that runner.")
        chosen = self.config.model or loop.speaker.model
        model = chosen if isinstance(chosen, Model) else self.config.model_provider.get_model(chosen)
        for tool in tools:
            adopt(tool)
        for handoff in handoffs:
            adopt_handoff(handoff)
        member = loop.member
        settings = replace(
            settings, extra_headers={**member.headers(asks_permits=True), **(settings.extra_headers or {})}
        )
        schemas = [[tool.description, tool.params_json_schema] for tool in tools if isinstance(tool, FunctionTool)]
        name = getattr(model, "model", None)
        provider = "openai" if isinstance(model, OpenAIResponsesModel | OpenAIChatCompletionsModel) else None
        blank = Reply([instructions, input, schemas], provider, name if isinstance(name, str) else None)
        blank.continues = named.get("previous_response_id") or named.get("conversation_id")
        with loop.task.noting_halts():
            history = list(words_in(instructions, input))
            output, origin = await member.async_ask(history, loop.handoff, blank, partial(ask, model, settings))
        loop.handoff = None
        mark_pausing_calls(output, tools, origin)
