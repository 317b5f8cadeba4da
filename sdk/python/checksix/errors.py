from typing import Literal

from .types import Answer, Halt


class HaltedError(BaseException):
    """Stop. Like KeyboardInterrupt it is no Exception, so `except Exception` cannot swallow it."""

    def __init__(self, reason: str, message: str, *, halt: Halt | None = None, answer: Answer | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.halt = halt
        self.answer = answer

    @property
    def drill(self) -> bool:
        """True for a rehearsal, which ends by itself. Call `run.sit_out_drill()`, then carry on."""
        return self.halt is not None and self.halt.drill

    @staticmethod
    def by_switch(halt: Halt) -> "HaltedError":
        cause = "A drill halted this run" if halt.drill else "Halted"
        return HaltedError("kill_switch", f"{cause}: {halt.reason}", halt=halt)

    @staticmethod
    def by_answer(answer: Answer) -> "HaltedError":
        return HaltedError(answer.reason or "check_failed", answer.message, halt=answer.halt, answer=answer)


class UnreachableError(HaltedError):
    """Checksix could not be reached, or could not record the step. That stops an agent as a halt does."""

    def __init__(self, message: str) -> None:
        super().__init__("supervisor_unreachable", message)


class ChecksixError(Exception):
    """A failure after which the agent may go on."""


class DeniedError(ChecksixError):
    """Not this step. The run may go on with another."""

    def __init__(self, answer: Answer, review: Literal["rejected", "expired"] | None = None) -> None:
        super().__init__(answer.message)
        self.answer = answer
        self.reason = answer.reason
        #: How its review ended, if it was held first.
        self.review = review


class RequestError(ChecksixError):
    """Checksix refused the request itself, for example for a revoked key or a body that is too large."""

    def __init__(self, status: int, code: str, message: str, layer: str | None = None, path: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.layer = layer
        self.path = path

    @property
    def final(self) -> bool:
        """Sending the request again would not help."""
        return self.status < 500 and self.status not in (408, 429)
