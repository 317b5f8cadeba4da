import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ._clock import clock
from ._farewell import forget_goodbye, owe_goodbye
from ._jobs import Job, unfinished_jobs
from ._outage import Outage
from ._standing import Standing, Work
from ._transport import NO_ANSWER, Transport, retry_delay, segment
from .errors import ChecksixError, HaltedError, RequestError, UnreachableError
from .stop_signal import StopSignal
from .types import Halt, Json, Mode

DEFAULT_LEASE_S = 10.0
LEASE_CHECK_S = 0.1
#: A stream that misses two heartbeats is taken to be half-open, and is opened again.
STREAM_SILENCE_S = 5.0
AFTER_REFUSAL_S = 5.0
#: How long a request waits once Checksix is known to be away, or when the agent would go on regardless.
SHORT_PATIENCE_S = 1.5
#: How long closing waits for stopped work and for the reports of it.
CLOSE_GRACE_S = 2.0
#: How long a goodbye is tried if the server never answered. It may still have registered the instance.
LAST_WORD_S = 0.5
MAX_FINISHING_TOOLS = 50


@dataclass
class Line:
    """Whom an instance answers to, and under what name: the server, or the `checksix run` around this process."""

    transport: Transport
    name: str
    labels: str


@dataclass
class Message:
    to: Transport
    path: str
    body: Json
    on_sent: Callable[[], object]


Reach = tuple[str, frozenset[str] | None]


def _reach(halt: Halt) -> Reach:
    """A halt and the runs that it covers. When those change, it must be acknowledged again."""
    return halt.id, None if halt.runs is None else frozenset(halt.runs)


class Instance:
    """Answers to the kill switch for every open run of one process.

    It does so on three threads of its own, so that neither a blocking tool nor a busy event loop delays a halt:
    one listens, one keeps the lease, and one delivers acknowledgements and what an outage left over.
    """

    def __init__(self, transport: Transport, name: str, line: Line) -> None:
        self.transport = transport
        self.name = name
        self._line = line
        #: Guards all of this, and every run's standing. It is never held over a request.
        self.lock = threading.Condition()
        self.outage = Outage()
        #: As the server last gave it, in a state or an answer.
        self.mode: Mode | None = None
        # A step that waits this long for a model is no sign of an outage.
        self.ask_wait = 0.0
        self._runs: set[Standing] = set()
        self._halts: list[Halt] = []
        self._acknowledged: dict[Reach, str] = {}
        #: The halts in force that have covered a run of this instance.
        self._affecting: set[str] = set()
        #: None until an async tool has started.
        self._earlier_jobs: set[Job] | None = None
        #: The executor jobs that each halt waits for. Under None, those that closing waits for.
        self._jobs: dict[Reach | None, set[Job]] = {}
        self._probe: str | None = None
        self._probed = False
        self._lease = DEFAULT_LEASE_S
        self._heard_at = clock.awake()
        self._heard_seq = 0
        self._refusal: RequestError | None = None
        self._closing = False
        self._closed = StopSignal()
        self._mail = threading.Event()
        for task in (self._listen, self._keep_lease, self._deliver):
            threading.Thread(target=task, name=f"checksix{task.__name__}", daemon=True).start()
        # A wrapper sees the process end, and says goodbye itself.
        if line.transport is transport:
            owe_goodbye(self._leave_at_once)

    def watch(self, standing: Standing) -> None:
        if self.transport.forked:
            raise ChecksixError("No halt would reach this process. Make its own Checksix after the fork.")
        with self.lock:
            if self._closing:
                raise UnreachableError("The client was closed.")
            self._include(standing)

    @contextmanager
    def changing(self, standing: Standing) -> Iterator[None]:
        """Holds the lock while a run's work changes, then has halts acknowledged if they are now obeyed."""
        with self.lock:
            yield
            if standing.ended and not standing.busy:
                self._runs.discard(standing)
            for halt in self._halts:
                # This lists the halt's jobs now, before the caller goes on to submit others.
                self._has_work(halt)
            if self._halts or self._closing:
                self._changed()

    @contextmanager
    def working(self, standing: Standing, finishing: str | None = None) -> Iterator[None]:
        """The instance is not `stopped` until the block ends."""
        work = Work(finishing)
        with self.changing(standing):
            self._include(standing)
            standing.work.add(work)
        try:
            yield
        finally:
            with self.changing(standing):
                standing.work.discard(work)

    def expect_jobs(self) -> None:
        """Call it before an async tool starts. Jobs from before the first one cannot be a tool's."""
        with self.lock:
            if self._earlier_jobs is None:
                self._earlier_jobs = unfinished_jobs()

    def halt_over(self, standing: Standing) -> Halt | None:
        """A real halt comes before a drill's."""
        over = [halt for halt in self._halts if halt.covers(standing.run)]
        return min(over, key=lambda halt: halt.drill, default=None)

    def is_frozen_for(self, halt: Halt | None) -> bool:
        """Whether this is a drill that `checksix run` answers with a freeze. It passes on only those of single runs."""
        if self._line.transport is self.transport or halt is None:
            return False
        return halt.drill and all(told.id != halt.id for told in self._halts)

    def answered(self, standing: Standing, mode: Mode | None) -> None:
        with self.lock:
            standing.answered_at = clock.awake()
            self.mode = mode or self.mode
            self.outage.over()
            if self.outage.owes:
                self._changed()

    def wait_until_lifted(self, standing: Standing, signal: StopSignal) -> None:
        self.watch(standing)
        with signal.on_stop(self._changed), self.lock:
            self.lock.wait_for(lambda: standing.stoppage is None or signal.stopped or self._closing)
            signal.raise_if_stopped()
            if standing.stoppage:
                raise standing.stoppage

    def lift(self, standing: Standing) -> None:
        with self.lock:
            # An answer that arrives during the close must not start work that no halt could reach.
            if standing.stoppage and not self._closing:
                standing.lift()
                self.lock.notify_all()

    def ready(self) -> None:
        with self.lock:
            if not self.lock.wait_for(lambda: self._probed or self._refusal, self.transport.patience):
                raise UnreachableError(f"Checksix at {self.transport.url} did not open the signal stream.")
            if self._refusal:
                raise self._refusal

    def close(self, *, at_exit: bool = False) -> None:
        if self.transport.forked:
            return
        with self.lock:
            if self._closing:
                return
            self._closing = True
            for standing in self._runs:
                # The program has ended, so no tool is still using a permit.
                if at_exit:
                    standing.permits.clear()
                # Work that goes on after this could not be halted.
                if standing.busy:
                    standing.stop(UnreachableError("The client was closed."))
            self.outage.over()
            self._changed()
            self.lock.wait_for(lambda: not self._has_work() and not self._next_message(), CLOSE_GRACE_S)
            # A goodbye takes the instance off halt receipts, so it is not sent while work goes on.
            leaves = at_exit or not self._has_work()
        self._closed.fire(UnreachableError("The client was closed."))
        self._mail.set()
        if leaves:
            self._say_goodbye()
        forget_goodbye(self._leave_at_once)
        self.transport.close()
        self._line.transport.close()

    def _say_goodbye(self) -> None:
        patience = LAST_WORD_S if self.mode is None else SHORT_PATIENCE_S
        with suppress(UnreachableError, RequestError):
            self._line.transport.call(
                "POST", f"/v1/instances/{segment(self._line.name)}/goodbye", {}, patience=patience
            )

    def _leave_at_once(self) -> None:
        """The process is about to end. The lock is kept, so that no other thread sends a step after the goodbye."""
        self.lock.acquire(timeout=LAST_WORD_S)
        self._say_goodbye()

    def _covered(self, halt: Halt | None) -> list[Standing]:
        return [standing for standing in self._runs if halt is None or halt.covers(standing.run)]

    def _has_work(self, halt: Halt | None = None) -> bool:
        """Whether tools under the halt, or any tools, may still be at work. Their jobs are listed once they end."""
        if any(standing.busy for standing in self._covered(halt)):
            return True
        reach = _reach(halt) if halt else None
        if reach not in self._jobs:
            self._jobs[reach] = set() if self._earlier_jobs is None else unfinished_jobs() - self._earlier_jobs
            for job in self._jobs[reach]:
                job.add_done_callback(self._changed)
        return not all(job.done() for job in self._jobs[reach])

    def _changed(self, *_: object) -> None:
        with self.lock:
            self._mail.set()
            self.lock.notify_all()

    def _include(self, standing: Standing) -> None:
        if standing not in self._runs:
            self._runs.add(standing)
            self._apply_halts(standing)

    def _apply_halts(self, standing: Standing) -> None:
        self._affecting.update(halt.id for halt in self._halts if halt.covers(standing.run))
        if halt := self.halt_over(standing):
            standing.stop(HaltedError.by_switch(halt))

    def _listen(self) -> None:
        attempt = 0
        while not self._closed.stopped:
            extra_delay = 0.0
            try:
                path = f"/v1/signal?instance={segment(self._line.name)}&labels={segment(self._line.labels)}"
                for event, data in self._line.transport.events(path, STREAM_SILENCE_S, self._closed):
                    attempt = 0
                    self._hear(event, data)
            except RequestError as error:
                # Any other status may come from a proxy whose server is restarting. The lease covers those.
                if error.final and error.code != "unexpected_answer":
                    self._refused(error)
                    extra_delay = AFTER_REFUSAL_S
            except (*NO_ANSWER, KeyError, TypeError):
                pass
            self._closed.wait(extra_delay + retry_delay(attempt))
            attempt += 1

    def _refused(self, error: RequestError) -> None:
        with self.lock:
            self._refusal = error
            for standing in self._runs:
                standing.stop(UnreachableError(str(error)))
            self.lock.notify_all()

    def _hear(self, event: str, data: Json) -> None:
        with self.lock:
            if event == "state":
                self._obey(data)
            elif event == "heartbeat":
                self._renew(data["seq"])
            elif event == "probe":
                self._probe = data["id"]
            self._changed()

    def _obey(self, state: Json) -> None:
        halts = {halt["id"]: Halt.from_json(halt) for halt in state["halts"]}
        # A server that cannot read its store tells of real halts, but may not know of them all.
        if state.get("stale"):
            halts = {halt.id: halt for halt in self._halts} | halts
        self._halts = list(halts.values())
        in_force = {_reach(halt) for halt in self._halts}
        self._acknowledged = {reach: said for reach, said in self._acknowledged.items() if reach in in_force}
        self._jobs = {reach: jobs for reach, jobs in self._jobs.items() if reach is None or reach in in_force}
        self._affecting &= halts.keys()
        self.mode, self._lease, self._refusal = state["mode"], state["leaseMs"] / 1000, None
        self.ask_wait = state.get("askMs", 0) / 1000
        for standing in self._runs:
            self._apply_halts(standing)
        if not state.get("stale"):
            self.outage.over()
            self._renew(state["seq"])

    def _renew(self, seq: int) -> None:
        """Renews the lease and lets released runs go on. The server has told of every halt up to `seq`."""
        self._heard_at, self._heard_seq = clock.awake(), seq
        for standing in self._runs:
            stoppage = standing.stoppage
            if stoppage is None or self._closing or self.halt_over(standing):
                continue
            # The halt is still in force. It does not list a child run that began after it.
            if stoppage.halt and any(halt.id == stoppage.halt.id for halt in self._halts):
                continue
            # A step's answer may tell of a halt before the stream does, so the stream must first catch up.
            released = stoppage.reason == "kill_switch" and seq >= (stoppage.answer.seq if stoppage.answer else 0)
            if released or isinstance(stoppage, UnreachableError):
                standing.lift()

    def _keep_lease(self) -> None:
        while not self._closed.wait(LEASE_CHECK_S):
            with self.lock:
                expired_before = clock.awake() - self._lease
                if self.mode == "watch" or self._heard_at > expired_before:
                    continue
                for standing in self._runs:
                    if standing.answered_at <= expired_before and not standing.real_signal.stopped:
                        standing.stop(UnreachableError(f"Nothing was heard from Checksix for {self._lease:g} s."))

    def _deliver(self) -> None:
        while not self._closed.stopped:
            self._mail.wait()
            self._mail.clear()
            while self._deliver_one():
                pass

    def _deliver_one(self) -> bool:
        with self.lock:
            message = self._next_message()
        if message is None:
            return False
        try:
            message.to.call("POST", message.path, message.body, signal=self._closed, patience=SHORT_PATIENCE_S)
        except (UnreachableError, RequestError) as error:
            # The next heartbeat tries again. Any other refusal would only be repeated.
            if not isinstance(error, RequestError) or error.code == "halt_widened":
                return False
        with self.lock:
            message.on_sent()
            self.lock.notify_all()
        return True

    def _next_message(self) -> Message | None:
        """The most urgent thing that the server has yet to hear. It is worked out afresh, so it is never stale."""
        for halt in self._halts:
            if message := self._acknowledgement(halt):
                return message
        if probe := self._probe:
            path = f"/v1/probes/{segment(probe)}/ack"
            return Message(self._line.transport, path, {"instance": self._line.name}, lambda: self._answered(probe))
        if not self.outage.worth_asking:
            return None
        if self.outage.acts:
            return Message(self.transport, "/v1/steps", self.outage.acts[0], self.outage.acts.popleft)
        if gap := self.outage.gap_to_report():
            path = f"/v1/instances/{segment(self.name)}/gaps"
            return Message(self.transport, path, gap.to_json(), self.outage.gap_reported)
        return None

    def _answered(self, probe: str) -> None:
        self._probed = True
        if self._probe == probe:
            self._probe = None

    def _acknowledgement(self, halt: Halt) -> Message | None:
        covered = self._covered(halt)
        state = "stopping" if self._has_work(halt) else "stopped"
        reach = _reach(halt)
        if self._acknowledged.get(reach) in (state, "stopped"):
            return None
        tools = {work.finishing for standing in covered for work in standing.work if halt.drill and work.finishing}
        body = {
            "instance": self._line.name,
            "state": state,
            "seq": self._heard_seq,
            "affected": halt.id in self._affecting,
            "finishing": sorted(tools)[:MAX_FINISHING_TOOLS],
        }
        path = f"/v1/halts/{segment(halt.id)}/ack"
        return Message(self._line.transport, path, body, lambda: self._acknowledged.update({reach: state}))
