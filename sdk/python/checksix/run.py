import inspect
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar, Token
from dataclasses import dataclass
from typing import Self, TypeVar, Unpack, cast

from ._attribution import Attribution, failure_of
from ._instance import Instance
from ._json import jsonable
from ._standing import Standing
from ._steps import StepSender
from ._transport import proxy_headers, segment
from .errors import ChecksixError, DeniedError, HaltedError, RequestError
from .randomization import RandomizingRun
from .stop_signal import StopSignal
from .types import (
    ActOptions,
    Answer,
    Content,
    DecideOptions,
    Json,
    ObserveOptions,
    OrientOptions,
    RespondOptions,
    RunOptions,
    Usage,
)

#: Time for a freeze to arrive, before a step that its drill refused is asked again.
AWAIT_FREEZE_S = 0.5

Result = TypeVar("Result")

_current_run: ContextVar["Run | None"] = ContextVar("checksix_run", default=None)
_current_signal: ContextVar[StopSignal | None] = ContextVar("checksix_signal", default=None)
#: Fires when the task that waits for this thread is cancelled.
abandoned: ContextVar[StopSignal | None] = ContextVar("checksix_abandoned", default=None)


def _too_big(error: Exception) -> bool:
    return isinstance(error, RequestError) and error.code in ("body_too_large", "body_too_deep")


def reporting(usage: Callable[[Result], Usage] | None) -> Callable[[Result], Json]:
    """How a tool that returned is reported."""
    return lambda output: {"ok": True, "output": output, "usage": usage(output) if usage else None}


def new_start() -> str:
    """Names one start of a tool. Checksix gives an approval to only one."""
    return uuid.uuid4().hex


def call_fields(tool: str, args: object, options: DecideOptions) -> Json:
    """Only a call with an id of the program's own can be started twice."""
    return {"tool": tool, "args": args, **options, "startId": new_start() if "id" in options else None}


def current_run() -> "Run":
    """The run of the `with` block that this code is in."""
    if run := _current_run.get():
        return run
    raise ChecksixError(
        "No run is open here. Call tools inside `with checksix.run():`, and on other threads inside `with run.use():`."
    )


def current_signal() -> StopSignal:
    """The signal that the tool in progress must obey."""
    return _current_signal.get() or current_run().signal


@dataclass(frozen=True)
class ToolContext:
    signal: StopSignal
    #: The id of the step that permitted this call.
    decision: str


class Run(RandomizingRun):
    """One task of an agent. Each method returns when the agent may go on, and raises when it may not."""

    def __init__(self, instance: Instance, options: RunOptions) -> None:
        self.id = options.get("id") or str(uuid.uuid4())
        self._instance = instance
        self._standing = Standing(self.id)
        self._sender = StepSender(instance, self._standing, self._hand_back)
        self._attribution = Attribution()
        self._lineage = {
            "parentRun": options.get("parent_run"),
            "parentToken": options.get("parent_token"),
            "conversation": options.get("conversation"),
        }
        self._entered: list[tuple[Token[Run | None], Token[StopSignal | None]]] = []
        instance.watch(self._standing)

    def __enter__(self) -> Self:
        self._entered.append((_current_run.set(self), _current_signal.set(None)))
        return self

    def __exit__(self, *_: object) -> None:
        run, signal = self._entered.pop()
        _current_run.reset(run)
        _current_signal.reset(signal)
        self.end()

    @contextmanager
    def use(self, signal: StopSignal | None = None) -> Iterator[Self]:
        """Makes this the run of decorated tools without ending it afterwards, as a pool's threads need."""
        run, tool_signal = _current_run.set(self), _current_signal.set(signal)
        try:
            yield self
        finally:
            _current_run.reset(run)
            _current_signal.reset(tool_signal)

    @property
    def signal(self) -> StopSignal:
        """Fires when the run must stop. Once the run may go on again, this is a new signal."""
        return self._standing.signal

    def observe(self, content: Content, **options: Unpack[ObserveOptions]) -> Answer:
        return self._step("observe", {"content": content, **options})

    def orient(self, content: Content, **options: Unpack[OrientOptions]) -> Answer:
        return self._step("orient", {"content": content, **options})

    def decide(self, tool: str, args: object, **options: Unpack[DecideOptions]) -> Answer:
        """Asks for a permit, which is work in flight until you report on it with `act`. `call` does both."""
        return self._decide({"tool": tool, "args": args, **options})

    def act(self, decision: str, *, ok: bool, **options: Unpack[ActOptions]) -> Answer:
        """It is sent even after a halt, since it reports what has already happened."""
        with self._instance.working(self._standing):
            with self._instance.lock:
                self._standing.permits.discard(decision)
            try:
                return self._step("act", {"decision": decision, "ok": ok, **options})
            except RequestError as error:
                # The output cannot be checked, so the agent does not get it. The permit must still be closed.
                if _too_big(error):
                    self._step("act", {"decision": decision, "ok": ok, "usage": options.get("usage")})
                raise

    def respond(self, content: Content, **options: Unpack[RespondOptions]) -> Answer:
        return self._step("respond", {"content": content, **options})

    def call(
        self,
        name: str,
        args: object,
        tool: Callable[[ToolContext], Result],
        *,
        usage: Callable[[Result], Usage] | None = None,
        interruptible: bool = True,
        **options: Unpack[DecideOptions],
    ) -> Result:
        """Decides, runs the tool, and reports the act. `usage` gives the real cost, in place of the estimate."""
        permit = self._decide(call_fields(name, args, options))
        return self._carry_out(name, permit, tool, reporting(usage), interruptible)

    @contextmanager
    def track(self) -> Iterator[StopSignal]:
        """For work that needs no permit, such as a model call. The instance is not `stopped` until the block ends."""
        self._instance.watch(self._standing)
        with self._instance.working(self._standing):
            signal = self.signal
            signal.raise_if_stopped()
            try:
                yield signal
            except Exception:
                signal.raise_if_stopped()
                raise
            # The block may have ignored the signal. The halt still counts, even if it was released since.
            signal.raise_if_stopped()

    def resumed(self) -> None:
        """Waits until the halt is released, or Checksix is back. A check's halt is raised: only a person lifts it."""
        stoppage = self._standing.stoppage
        if stoppage and stoppage.reason not in ("kill_switch", "supervisor_unreachable"):
            raise stoppage
        self._instance.wait_until_lifted(self._standing, abandoned.get() or StopSignal())

    def sit_out_drill(self) -> None:
        """Waits for the end of a drill, if there is one. It raises if the run is stopped for real, now or meanwhile."""
        self._sit_out_drill(abandoned.get() or StopSignal())

    def parent_token(self) -> str:
        """Hand it to another agent, whose run then shares this one's halts and budget."""
        path = f"/v1/runs/{segment(self.id)}/parent-token"
        return str(self._instance.transport.call("POST", path, {}, signal=self.signal)["parentToken"])

    def headers(self) -> dict[str, str]:
        """For a provider's client that points at the model proxy, so that its calls count once, in this run."""
        fields = {
            "instance": self._instance.name,
            "conversation": self._lineage["conversation"],
            "parent-run": self._lineage["parentRun"],
            "parent-token": self._lineage["parentToken"],
        }
        return proxy_headers({"run": self.id, **fields})

    def end(self) -> None:
        """Call it when the task is over, so that the run is no longer watched. A `with` block does."""
        with self._instance.changing(self._standing):
            self._standing.ended = True
            self._standing.permits.clear()

    def _sit_out_drill(self, unless: StopSignal) -> None:
        with StopSignal.either(self._standing.real_signal, unless) as signal:
            self._instance.wait_until_lifted(self._standing, signal)

    def _decide(self, fields: Mapping[str, object], **manner: bool) -> Answer:
        with self._instance.working(self._standing):
            permit = self._step("decide", fields, **manner)
            with self._instance.lock:
                self._standing.permits.add(permit.id)
            return permit

    def _carry_out(
        self,
        name: str,
        permit: Answer,
        tool: Callable[[ToolContext], Result],
        report: Callable[[Result], Json],
        interruptible: bool = True,
    ) -> Result:
        with self._permitted(name, permit, interruptible) as context:
            try:
                self.signal.raise_if_stopped()
                output = tool(context)
                if inspect.isawaitable(output) or inspect.isgenerator(output) or inspect.isasyncgen(output):
                    raise TypeError(f"{name} returned work that is yet to run, which no halt could reach.")
            except BaseException as error:
                self._report_failure(context, error)
                raise
            self._report_result(context, output, report)
            return output

    @contextmanager
    def _permitted(self, name: str, permit: Answer, interruptible: bool) -> Iterator[ToolContext]:
        may_finish = not (interruptible and permit.interruptible)
        signal = self._standing.real_signal if may_finish else self.signal
        with self._instance.working(self._standing, name if may_finish else None), self.use(signal):
            yield ToolContext(signal, permit.id)

    def _report_result(self, context: ToolContext, output: Result, report: Callable[[Result], Json]) -> None:
        """A result that cannot be sent is not checked, so the agent does not get it. Its permit is still closed."""
        try:
            self.act(context.decision, **report(output))
        except Exception as error:
            # A denied act was recorded, and `act` itself closes the permit of one that is too big.
            if not (isinstance(error, DeniedError) or _too_big(error)):
                self.act(context.decision, ok=True)
            raise

    def _report_failure(self, context: ToolContext, error: BaseException) -> None:
        if not isinstance(error, Exception):
            # A halt or an interrupt must reach the caller, whatever the server answers to this report.
            with suppress(ChecksixError, HaltedError):
                self.act(context.decision, ok=False, error=failure_of(error))
            return
        try:
            self.act(context.decision, ok=False, error=failure_of(error))
        finally:
            # A tool that was stopped raises whatever its library likes. The halt is the real cause.
            context.signal.raise_if_stopped()

    def _hand_back(self, decision: str) -> None:
        """Closes a permit that arrived too late to be used, so that no receipt shows it as open."""
        self.act(decision, ok=False, error={"layer": "gateway", "message": "The tool was stopped before it started."})

    def _post(self, path: str, fields: Mapping[str, object]) -> Json:
        given = {name: value for name, value in fields.items() if value is not None}
        body = cast(Json, jsonable({"id": str(uuid.uuid4()), **given, "run": self.id}))
        with StopSignal.either(self.signal, abandoned.get() or StopSignal()) as signal:
            return self._instance.transport.call("POST", path, body, signal=signal)

    def _pause(self, seconds: float) -> None:
        with StopSignal.either(self.signal, abandoned.get() or StopSignal()) as signal:
            signal.sleep(seconds)

    def _find_authors(self, history: Json) -> Json | None:
        given = history | {"parentToken": self._lineage.get("parentToken")}
        return self._sender.find_authors(self.id, {name: value for name, value in given.items() if value is not None})

    def _step(self, stage: str, fields: Mapping[str, object], **manner: bool) -> Answer:
        identity = {"run": self.id, "stage": stage, "instance": self._instance.name}
        given = {"id": str(uuid.uuid4())} | {
            name: value for name, value in {**self._lineage, **fields, **identity}.items() if value is not None
        }
        step = self._attribution.complete(cast(Json, jsonable(given)))
        waiter = abandoned.get() or StopSignal()
        try:
            return self._sender.report(step, waiter) if stage == "act" else self._sender.ask(step, waiter, **manner)
        except HaltedError as error:
            # It takes a new id, since a refusal stands. An id of the program's own cannot be changed.
            if stage != "act" and fields.get("id") is None and self._instance.is_frozen_for(error.halt):
                waiter.sleep(AWAIT_FREEZE_S)
                return self._step(stage, fields, **manner)
            if error is not waiter.error:
                with self._instance.lock:
                    self._standing.stop(error)
            raise
        finally:
            # Sending the step put the run on the instance's list. This takes it off again if it has ended.
            with self._instance.changing(self._standing):
                pass
