from collections.abc import Callable
from contextlib import suppress

from ._instance import SHORT_PATIENCE_S, Instance
from ._standing import Standing
from ._transport import segment
from .errors import ChecksixError, DeniedError, HaltedError, RequestError, UnreachableError
from .stop_signal import StopSignal
from .types import Answer, Json

#: Below the idle time of common proxies.
LONG_POLL_S = 20
#: A server that is shutting down answers at once, and must not be asked in a tight loop.
BETWEEN_POLLS_S = 0.1


class Held(Exception):
    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.message)
        self.answer = answer


class Spent(Exception):
    """The step was sent before, and its permit is used or taken, or its halt has ended. Asking anew takes a new id."""


def _permission(answer: Answer) -> Answer:
    """Raises unless the answer allows the step. An unknown outcome counts as a halt."""
    if answer.allows:
        return answer
    raise DeniedError(answer) if answer.outcome == "deny" else HaltedError.by_answer(answer)


class StepSender:
    """Takes each of a run's steps to its final answer, through retries, holds and outages."""

    def __init__(self, instance: Instance, standing: Standing, hand_back: Callable[[str], None]) -> None:
        self._instance = instance
        self._standing = standing
        self._hand_back = hand_back
        #: Decisions that the server never saw. Their acts would look like acts without a permit.
        self._unrecorded: set[str] = set()

    def ask(self, step: Json, abandoned: StopSignal, *, resumable: bool = False, waits: bool = True) -> Answer:
        """A `resumable` step, which may be a repeat, can raise `Spent`. Unless it `waits`, it can raise `Held`."""
        self._instance.watch(self._standing)
        if self._standing.stoppage:
            # A stopped run asks all the same, since only the server knows whether it was released or reopened.
            first = self._ask_once(step, abandoned, resumable)
            if first.outcome != "hold":
                return _permission(first)
        with StopSignal.either(self._standing.signal, abandoned) as signal:

            def send() -> Answer:
                answer = self._ask_once(step, signal, resumable)
                if answer.outcome == "hold" and not waits:
                    raise Held(answer)
                return answer

            return _permission(self._through_holds(send, signal))

    def report(self, act: Json, abandoned: StopSignal) -> Answer:
        """An act has already happened, so no halt keeps it from being sent."""
        with StopSignal.either(self._standing.signal, abandoned) as signal:
            answer = self._through_holds(lambda: self._send(act, None), signal)
        if answer.outcome != "halt" or not (answer.halt and answer.halt.drill):
            return _permission(answer)
        # The program goes on after a drill, and would run a finished tool again if its result were lost.
        with self._instance.lock:
            if not self._instance.is_frozen_for(answer.halt):
                self._standing.stop(HaltedError.by_answer(answer))
        if any(finding.action not in ("shadow", "flag") for finding in answer.findings):
            raise DeniedError(answer)
        return answer

    def find_authors(self, run: str, history: Json) -> Json | None:
        """None where the agent is stopped, or is only watched, and the server is out of reach."""
        instance, standing, transport = self._instance, self._standing, self._instance.transport
        watched = instance.mode == "watch"
        if watched and not instance.outage.worth_asking:
            return None
        hurried = watched or standing.stoppage
        try:
            return transport.call(
                "POST",
                f"/v1/runs/{segment(run)}/authors",
                history,
                signal=None if standing.stoppage else standing.signal,
                patience=min(SHORT_PATIENCE_S, transport.patience) if hurried else None,
                finish_attempt=True,
            )
        except RequestError as error:
            # An older server has no such route.
            if error.status != 404:
                raise
            return {}
        except UnreachableError:
            if not hurried:
                raise
            with instance.lock:
                instance.outage.failed()
            return None

    def _ask_once(self, step: Json, signal: StopSignal, resumable: bool) -> Answer:
        answer = self._send(step, signal)
        if resumable and answer.raw.get("spent"):
            raise Spent
        if answer.outcome == "halt":
            return answer
        with self._instance.lock:
            # A halt that was recorded after this step may arrive before its answer. The halt wins.
            halt = self._instance.halt_over(self._standing)
            overtaken = HaltedError.by_switch(halt) if halt and (halt.seq is None or halt.seq > answer.seq) else None
            stoppage = overtaken or signal.error
            if stoppage is None:
                self._instance.lift(self._standing)
                return answer
        if step["stage"] == "decide" and answer.allows and not answer.raw.get("spent"):
            with suppress(HaltedError, ChecksixError):
                self._hand_back(answer.id)
        raise stoppage

    def _through_holds(self, send: Callable[[], Answer], signal: StopSignal) -> Answer:
        def state_of(review: str, wait: int) -> object:
            path = f"/v1/reviews/{segment(review)}?waitMs={1000 * wait}"
            return self._instance.transport.call("GET", path, signal=signal, wait=wait).get("state")

        answer = send()
        while answer.outcome == "hold" and answer.review:
            if state_of(answer.review, LONG_POLL_S) == "open":
                signal.sleep(BETWEEN_POLLS_S)
            # Sent again even if the review is still open, since a switch to `watch` mode also ends the hold.
            answer = send()
        if answer.outcome == "deny" and answer.review:
            state = state_of(answer.review, 0)
            if state in ("rejected", "expired"):
                raise DeniedError(answer, "rejected" if state == "rejected" else "expired")
        return answer

    def _send(self, step: Json, signal: StopSignal | None) -> Answer:
        instance, standing, transport = self._instance, self._standing, self._instance.transport
        watched = instance.mode == "watch"
        if step.get("decision") in self._unrecorded:
            self._unrecorded.discard(step["decision"])
            return self._carry_on(step)
        try:
            if watched and not instance.outage.worth_asking:
                raise UnreachableError("Checksix is out of reach.")
            patience = min(SHORT_PATIENCE_S, transport.patience) if watched or standing.stoppage else None
            is_decision = step["stage"] == "decide"
            wait = 0 if standing.stoppage else instance.ask_wait
            reply = transport.call(
                "POST", "/v1/steps", step, signal=signal, wait=wait, patience=patience, finish_attempt=is_decision
            )
            try:
                answer = Answer.from_json(step["id"], reply)
            except (KeyError, TypeError) as error:
                raise UnreachableError(f"What answered at {transport.url} is not Checksix.") from error
        except UnreachableError as error:
            with instance.lock:
                instance.outage.failed()
                if step["stage"] == "act":
                    instance.outage.keep(step)
                # The kill switch stops a watched agent too.
                if halt := instance.halt_over(standing):
                    raise HaltedError.by_switch(halt) from error
                if standing.stoppage and standing.stoppage is not error:
                    raise standing.stoppage from error
                if not watched or standing.stoppage:
                    raise
            return self._carry_on(step, kept=step["stage"] == "act")
        instance.answered(standing, answer.mode)
        return answer

    def _carry_on(self, step: Json, *, kept: bool = False) -> Answer:
        with self._instance.lock:
            if not kept:
                self._instance.outage.skip(step)
        if step["stage"] == "decide":
            self._unrecorded.add(step["id"])
        message = "Checksix is out of reach. This agent is only watched, so it goes on."
        return Answer(step["id"], "proceed", message, seq=0, mode="watch", unrecorded=True)
