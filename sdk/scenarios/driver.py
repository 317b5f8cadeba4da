"""Works the Python SDK, sync or async, for the shared scenarios. harness.ts describes the commands."""

import asyncio
import dataclasses
import json
import re
import sys
import threading
from contextlib import suppress

from checksix import Checksix, async_supervise, current_signal, supervise, tool

is_async = sys.argv[1] == "async"
client, runs, tools = None, {}, {}
printing = threading.Lock()


class OpenAIError(Exception):
    pass


class Unprintable:
    def __str__(self):
        raise LookupError()


def snake(name):
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def start(name, signal, finished):
    tools[name] = {"calls": tools.get(name, {}).get("calls", 0) + 1, "signal": signal, "finished": finished}
    return finished


def result_of(plan):
    if throws := plan.get("throws"):
        error = (OpenAIError if throws.get("provider") else Exception)(throws["message"])
        error.layer = throws.get("layer")
        raise error
    return Unprintable() if plan.get("unsendable") else "x" * plan.get("bytes", 0) or plan.get("returns", "done")


def work(name, plan, signal):
    finished = start(name, signal, threading.Event())
    if plan.get("waits") == "obeys":
        with signal.on_stop(finished.set):
            finished.wait()
        if signal.stopped:
            raise OSError("aborted")
    elif plan.get("waits"):
        finished.wait()
    return result_of(plan)


async def async_work(name, plan, signal):
    finished = start(name, signal, asyncio.Event())
    if plan.get("waits") == "obeys":
        await finished.wait()
    while plan.get("waits") and not finished.is_set():
        with suppress(asyncio.CancelledError):
            await finished.wait()
    return result_of(plan)


def supervised(function, name, args=None, usage=None, **options):
    return tool(function, name=name, usage=usage and (lambda _: usage), **options)(**args or {})


def snakes(options):
    return {snake(name): value for name, value in options.items()}


def loop_of(decision, plan, work):
    def decide(_, cycle):
        last = cycle.last
        return {"done": True, "response": last.result if last.ok else type(last.error).__name__} if last else decision

    return {
        "client": client,
        "observe": lambda _: "A refund is due.",
        "orient": lambda _, cycle: cycle.describe({"model": "gpt-4o"}) or "Refund it.",
        "decide": decide,
        "act": lambda _, context: work(decision["tool"], plan, context.signal),
    }


class Sync:
    def connect(url, key, patience_ms):
        global client, runs, tools
        client, runs, tools = Checksix(url=url, key=key, patience=patience_ms / 1000, instance="one"), {}, {}

    def ready():
        client.ready()

    def close():
        client.close()

    def open(run, options):
        runs[run] = (client.async_run if is_async else client.run)(id=run, **snakes(options))

    def run(run, method, args, options):
        return getattr(runs[run], snake(method))(*args, **options)

    def stopped(run):
        return runs[run].signal.stopped

    def call(run, name, plan, options):
        with runs[run].use():
            return supervised(lambda **_: work(name, plan, current_signal()), name, **options)

    def callDrawn(run, request):
        draw = runs[run].draw(**snakes(request))
        return runs[run].call("buy", {"venue": draw.choice}, lambda _: draw.choice, **draw.decision)

    def peerAction(run, action):
        return runs[run].peer_action(**action)

    def ballots():
        return (client.async_ballots if is_async else client.ballots).list()

    def vote(id, vote, options):
        return (client.async_ballots if is_async else client.ballots).vote(id, vote, **options)

    def supervise(decision, plan):
        return supervise(**loop_of(decision, plan, work))

    def track(run, name, plan):
        with runs[run].track() as signal:
            return work(name, plan, signal)

    def tool(name):
        return (
            {"calls": tools[name]["calls"], "stopped": tools[name]["signal"].stopped} if name in tools else {"calls": 0}
        )

    def finish(name):
        tools[name]["finished"].set()


class Async(Sync):
    async def close():
        await client.__aexit__()

    async def call(run, name, plan, options):
        async def function(**_):
            return await async_work(name, plan, current_signal())

        with runs[run].sync.use():
            return await supervised(function, name, **options)

    async def callDrawn(run, request):
        draw = await runs[run].draw(**snakes(request))
        return await runs[run].call(
            "buy", {"venue": draw.choice}, lambda _: asyncio.sleep(0, draw.choice), **draw.decision
        )

    async def supervise(decision, plan):
        return await async_supervise(**loop_of(decision, plan, async_work))

    async def track(run, name, plan):
        async with runs[run].track() as signal:
            return await async_work(name, plan, signal)


def reply(request, value=None, error=None):
    if error:
        fields = {name: getattr(error, name, None) for name in ("reason", "drill", "review", "status", "code")}
        error = {"name": type(error).__name__, "message": str(error), **fields}
    with printing:
        print(json.dumps({"id": request["id"], "value": value, "error": error}, default=dataclasses.asdict), flush=True)


def perform(request):
    try:
        reply(request, getattr(Sync, request["command"])(*request["args"]))
    except BaseException as error:
        reply(request, error=error)


async def async_perform(request):
    try:
        value = getattr(Async, request["command"])(*request["args"])
        reply(request, await value if asyncio.iscoroutine(value) else value)
    except BaseException as error:
        reply(request, error=error)


async def async_main():
    lines, tasks = asyncio.StreamReader(), []
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    async for line in lines:
        if (request := json.loads(line)).get("uncaught"):
            await getattr(Async, request["command"])(*request["args"])
        tasks.append(asyncio.create_task(async_perform(request)))


def main():
    for line in sys.stdin:
        if (request := json.loads(line)).get("uncaught"):
            getattr(Sync, request["command"])(*request["args"])
        threading.Thread(target=perform, args=(request,), daemon=True).start()


asyncio.run(async_main()) if is_async else main()
