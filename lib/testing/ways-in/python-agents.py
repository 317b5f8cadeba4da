"""Builds agents on the real Python frameworks, and works them. python-frameworks.ts describes the commands."""

import asyncio
import json
import sys
import threading
import traceback
import warnings
from functools import reduce
from importlib import import_module
from operator import add
from typing import Annotated

import agents
import httpx
from langchain.agents import create_agent
from langchain.agents.middleware import LLMToolSelectorMiddleware, SummarizationMiddleware, TodoListMiddleware
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.tools import InjectedToolCallId, StructuredTool, ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, Send, interrupt
from openai import AsyncOpenAI

warnings.simplefilter("ignore", DeprecationWarning)
agents.set_tracing_disabled(True)
loop, printing, teams = asyncio.new_event_loop(), threading.Lock(), {}
http = {"http_client": httpx.Client(trust_env=False), "http_async_client": httpx.AsyncClient(trust_env=False)}


def say(**line):
    with printing:
        print(json.dumps(line, default=str), flush=True)


def wait_for(work):
    return asyncio.run_coroutine_threadsafe(work, loop).result()


class Team:
    def __init__(self, id, spec):
        self.id, self.spec, self.how = id, spec, spec["how"]
        self.members = {member["name"]: member for member in spec["agents"]}
        self.saver = InMemorySaver() if spec.get("persists") else None
        self.let_go, self.history, self.state = threading.Event(), [], None
        self.start()

    def start(self):
        self.sdk = import_module("checksix")
        self.clients = {
            name: self.sdk.Checksix(url=member["url"], key=member["key"], patience=self.spec.get("patience", 30))
            for name, member in self.members.items()
        }
        self.by = {name: client.run() if self.spec.get("inOneRun") else client for name, client in self.clients.items()}
        self.build(self.spec.get("options", {}))

    def ready(self):
        for client in self.clients.values():
            client.ready()

    def restart(self):
        self.close()
        for name in [name for name in sys.modules if name.partition(".")[0] == "checksix"]:
            del sys.modules[name]
        self.start()

    def close(self):
        self.let_go.set()
        for client in self.clients.values():
            client.close()

    def function(self, name, plans, is_async, failure):
        def begin():
            plan = plans.pop(0) if len(plans) > 1 else plans[0]
            say(team=self.id, event="started" if plan.get("waits") else name)
            if plan.get("pauses"):
                interrupt({"checksix": "Are you sure?"})
            if "error" in plan:
                raise failure(plan["error"])
            return plan

        def work():
            plan = begin()
            if plan.get("waits") == "ignores":
                self.let_go.wait()
            elif plan.get("waits"):
                self.sdk.current_signal().wait()
                say(team=self.id, event="cancelled")
                self.sdk.current_signal().raise_if_stopped()
            return plan.get("result", "Done.")

        async def async_work():
            plan = begin()
            try:
                await asyncio.sleep(600 if plan.get("waits") else 0)
            except asyncio.CancelledError:
                say(team=self.id, event="cancelled")
                raise
            return plan.get("result", "Done.")

        return async_work if is_async and plans[0].get("waits") != "ignores" else work

    def finish(self):
        self.let_go.set()


def handoff_tool(to, with_brief):
    @tool(f"transfer_to_{to}", description="Hands the task on.")
    def transfer(state: Annotated[dict, InjectedState], id: Annotated[str, InjectedToolCallId], brief: str = ""):
        update = {"messages": [*state["messages"], ToolMessage(f"Transferred to {to}", tool_call_id=id)]}
        goto = [Send(to, {"messages": [{"role": "user", "content": brief}]})] if with_brief else to
        return Command(graph=Command.PARENT, goto=goto, update=update)

    return transfer


class LangChain(Team):
    def agent(self, name, options):
        member, is_async = self.members[name], self.how.startswith("a")
        tools = [handoff_tool(to, self.spec.get("briefs")) for to in member.get("handsTo", [])]
        for tool_name, plans in member.get("tools", {}).items():
            work = self.function(tool_name, plans, is_async, ToolException)
            kind = "coroutine" if asyncio.iscoroutinefunction(work) else "func"
            about = {"name": tool_name, "description": "A tool.", "handle_tool_error": True}
            about["return_direct"] = member.get("returnsDirectly", False)
            tools.append(StructuredTool.from_function(**{kind: work}, **about))
        tools += [self.as_tool(used, self.agent(used, options)) for used in member.get("uses", [])]
        model = ChatOpenAI(model=name, **member["model"], **http, stream_usage=True, max_retries=0)
        supervised = import_module("checksix.langchain").supervised
        if member.get("hasNoAdapter"):
            return create_agent(model, tools, name=name)
        given = {"model": model, "tools": tools, **options}
        saver = self.saver if name == next(iter(self.members)) and not member.get("handsTo") else None
        if member.get("builtBy") == "hand":
            return self.by_hand(**supervised(self.by[name], **given)).compile(saver)
        given |= {"name": name, "checkpointer": saver}
        if member.get("builtBy") == "create_react_agent":
            return create_react_agent(**supervised(self.by[name], **given, prompt=member.get("system")))
        given |= {"middleware": [TodoListMiddleware()]} if member.get("keepsTodos") else {}
        if member.get("summarises"):
            summaries = SummarizationMiddleware(model, trigger=("messages", 3), keep=("messages", 2))
            given |= {"middleware": [summaries, LLMToolSelectorMiddleware()]}
        given |= {"response_format": member["answers"]} if "answers" in member else {}
        return create_agent(**supervised(self.by[name], **given, system_prompt=member.get("system")))

    def by_hand(self, model, tools):
        graph = StateGraph(MessagesState)
        chat = model.bind_tools(tools)
        graph.add_node("model", lambda state: {"messages": [reduce(add, chat.stream(state["messages"]))]})
        graph.add_node("tools", ToolNode(tools))
        return graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")

    def as_tool(self, name, agent):
        def ask(input: str):
            return agent.invoke({"messages": [input]})["messages"][-1].text

        async def async_ask(input: str):
            return (await agent.ainvoke({"messages": [input]}))["messages"][-1].text

        return StructuredTool.from_function(ask, async_ask, name=name, description="Asks an agent.")

    def build(self, options):
        boss = next(iter(self.members))
        self.graph = self.agent(boss, options)
        if not (workers := self.members[boss].get("handsTo")):
            return
        graph = StateGraph(MessagesState).add_node(boss, self.graph, destinations=(*workers, END)).add_edge(START, boss)
        for name in workers:
            graph.add_node(name, self.agent(name, options) | report_back).add_edge(name, boss)
        self.graph = graph.compile(self.saver)

    def ask(self, prompt, thread):
        return self.play({"messages": [*([] if self.saver else self.history), HumanMessage(prompt)]}, thread)

    def rewrite(self, text):
        self.history[-1].content = text

    def resume(self, thread):
        return self.play(Command(resume="approved"), thread)

    def play(self, input, thread):
        config, modes = {"configurable": {"thread_id": thread} if thread else {}}, ["messages", "values"]

        async def async_parts():
            async for part in self.graph.astream(input, config, stream_mode=modes):
                hear(*part)

        def hear(mode, part):
            nonlocal result
            if mode == "values":
                result = part
            elif isinstance(part[0], AIMessageChunk) and part[0].text:
                say(team=self.id, text=part[0].text)

        result = None
        if self.how == "stream":
            for part in self.graph.stream(input, config, stream_mode=modes):
                hear(*part)
        elif self.how == "astream":
            wait_for(async_parts())
        else:
            result = (
                self.graph.invoke(input, config)
                if self.how == "invoke"
                else wait_for(self.graph.ainvoke(input, config))
            )
        if self.spec.get("remembers"):
            self.history = result["messages"]
        held = [pause.value["checksix"] for pause in result.get("__interrupt__", [])]
        return {"held": held} if held else {"answer": result["messages"][-1].text}


def report_back(state):
    """As langgraph-supervisor does: the worker's last message, and a call that no model made."""
    call = {"id": f"back-{state['messages'][-1].id}", "name": "transfer_back", "args": {}}
    back = [AIMessage("Transferring back", tool_calls=[call]), ToolMessage("Transferred back", tool_call_id=call["id"])]
    return {"messages": [state["messages"][-1], *back]}


class OpenAIAgents(Team):
    def build(self, options):
        made = {}
        for name, member in self.members.items():
            client = AsyncOpenAI(**member["model"], http_client=http["http_async_client"], max_retries=0)
            tools = [
                agents.function_tool(self.function(tool_name, plans, True, RuntimeError), name_override=tool_name)
                for tool_name, plans in member.get("tools", {}).items()
            ]
            if member.get("hasShell"):
                shell = self.function("shell", [{}], False, RuntimeError)
                tools.append(agents.LocalShellTool(lambda _, shell=shell: shell()))
            model = agents.OpenAIResponsesModel(name, client)
            made[name] = agents.Agent(name, instructions=member.get("system"), model=model, tools=tools)
        for name, member in self.members.items():
            made[name].handoffs = [made[to] for to in member.get("handsTo", [])]
            made[name].tools += [self.as_tool(made[used]) for used in member.get("uses", [])]
            made[name].input_guardrails = [self.guardrail(made[asked]) for asked in member.get("asksFirst", [])]
        self.made, self.first = made, next(iter(made.values()))
        listed = [(made[name], by) for name, by in self.by.items() if not self.members[name].get("isUnlisted")]
        by = listed if len(made) > 1 else self.by[self.first.name]
        self.runner = import_module("checksix.openai_agents").supervised(by, **options)

    def guardrail(self, agent):
        async def check(_context, _agent, input):
            await self.runner.run(agent, input)
            return agents.GuardrailFunctionOutput(None, tripwire_triggered=False)

        return agents.InputGuardrail(check, run_in_parallel=False)

    def as_tool(self, agent):
        async def ask(input: str):
            runner = agents.Runner if started_by == "Runner" else self.runner
            return (await runner.run(agent, input)).final_output

        started_by = self.members[agent.name].get("startedBy")
        if started_by in ("Runner", "the supervised runner"):
            return agents.function_tool(ask, name_override=agent.name)
        return agent.as_tool(agent.name, "Asks an agent.", run_config=agents.RunConfig() if started_by else None)

    def ask(self, prompt, thread):
        return wait_for(self.play([*self.history, {"role": "user", "content": prompt}], thread))

    def relay(self, prompt):
        history = [{"role": "user", "content": prompt}]
        self.first.tool_use_behavior = "stop_on_first_tool"
        for name, agent in self.made.items():
            runner = agents.Runner if self.members[name].get("hasNoAdapter") else self.runner
            history = wait_for(runner.run(agent, history)).to_input_list()

    def resume(self, thread):
        state = wait_for(agents.RunState.from_string(self.first, self.state))
        for held in state.get_interruptions():
            state.approve(held)
        return wait_for(self.play(state, thread))

    async def play(self, input, thread):
        config = agents.RunConfig(group_id=thread)
        if self.how == "run":
            result = await self.runner.run(self.first, input, run_config=config)
        else:
            result = self.runner.run_streamed(self.first, input, run_config=config)
            async for event in result.stream_events():
                if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                    say(team=self.id, text=event.data.delta)
        if result.interruptions:
            self.state = result.to_state().to_string()
            return {"held": [{"tool": held.tool_name} for held in result.interruptions]}
        if self.spec.get("remembers"):
            self.history = result.to_input_list()
        return {"answer": result.final_output}


def perform(id, team, command, args):
    try:
        if command == "build":
            teams[team] = (OpenAIAgents if args[0]["how"].startswith("run") else LangChain)(team, *args)
        say(id=id, value=None if command == "build" else getattr(teams[team], command)(*args))
    except BaseException as error:
        name, reason = type(error).__name__, getattr(error, "reason", None)
        message = f"{name} {reason}: {error}" if reason else traceback.format_exc()
        say(id=id, error={"name": name, "reason": reason, "message": message})


threading.Thread(target=loop.run_forever, daemon=True).start()
for line in sys.stdin:
    threading.Thread(target=perform, kwargs=json.loads(line), daemon=True).start()
