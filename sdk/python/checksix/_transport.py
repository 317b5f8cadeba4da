import hmac
import json
import os
import random
import socket
import ssl
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

from ._clock import clock
from .errors import ChecksixError, RequestError, UnreachableError
from .stop_signal import StopSignal
from .types import Json

ATTEMPT_TIMEOUT_S = 5.0
FIRST_RETRY_S = 0.05
LONGEST_RETRY_S = 1.0
MAX_IDLE_CONNECTIONS = 8
#: Below the time after which servers and proxies drop an idle connection.
MAX_IDLE_S = 4.0
MAX_BODY_BYTES = 4 * 1024 * 1024

#: What a server that is away, or something in its place, can cause. ValueError is an answer that is not JSON.
NO_ANSWER = (OSError, HTTPException, ValueError)


def segment(name: str) -> str:
    return quote(name, safe="")


def proxy_headers(fields: Mapping[str, str | None]) -> dict[str, str]:
    """A value that a header cannot carry is percent-encoded, which a star on its name says."""
    headers = {}
    for name, value in fields.items():
        if value and value.isascii() and value.isprintable() and value == value.strip():
            headers[f"x-checksix-{name}"] = value
        elif value:
            headers[f"x-checksix-{name}*"] = segment(value)
    return headers


def retry_delay(attempt: int) -> float:
    """With jitter, so that a fleet does not come back all at once."""
    return min(LONGEST_RETRY_S, FIRST_RETRY_S * 2.0 ** min(attempt, 16)) * random.uniform(0.5, 1)


def _refusal(status: int, body: bytes) -> RequestError:
    try:
        problem = json.loads(body)
        return RequestError(status, problem["code"], problem["detail"], problem.get("layer"), problem.get("path"))
    except (ValueError, KeyError, TypeError):
        # A proxy in between answers in its own way.
        return RequestError(status, "unexpected_answer", f"The server answered with status {status}.")


@contextmanager
def _cut_on(signal: StopSignal, connection: HTTPConnection) -> Iterator[None]:
    """Closing a socket does not wake a thread that is reading it, but shutting it down does."""
    if connection.sock is None:
        connection.connect()
    held = connection.sock

    def cut() -> None:
        with suppress(OSError):
            socket.socket.shutdown(held, socket.SHUT_RDWR)

    with signal.on_stop(cut):
        yield


class Transport:
    """HTTP with retries. Every request carries its own id, so sending it twice is safe."""

    def __init__(self, url: str, key: str, patience: float) -> None:
        try:
            self._address = urlsplit(url.rstrip("/"))
            valid = self._address.scheme in ("http", "https") and self._address.hostname and self._address.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ChecksixError(f"{url!r} is not an http or https address.")
        if not (key.isascii() and key.isprintable()):
            raise ChecksixError("The key holds characters that no key has.")
        self.url = url
        self._key = key
        self.patience = patience
        self._headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
        self._tls = ssl.create_default_context() if self._address.scheme == "https" else None
        self._idle: deque[tuple[HTTPConnection, float]] = deque()
        self._pid = os.getpid()

    @property
    def forked(self) -> bool:
        return os.getpid() != self._pid

    def sign(self, text: str) -> str:
        """Only a holder of the agent's key can make this, and it tells nothing of the key."""
        return hmac.new(self._key.encode(), text.encode(errors="backslashreplace"), "sha256").hexdigest()

    def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        signal: StopSignal | None = None,
        wait: float = 0,
        patience: float | None = None,
        finish_attempt: bool = False,
    ) -> Json:
        """`wait` is the length of a long poll. With `finish_attempt` a halt ends only the retries."""
        signal = signal or StopSignal()
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        # The server would close the connection midway, which looks like an outage.
        if data and len(data) > MAX_BODY_BYTES:
            raise RequestError(413, "body_too_large", f"The body is larger than the limit of {MAX_BODY_BYTES} bytes.")
        deadline = clock.awake() + wait + (self.patience if patience is None else patience)
        attempt = 0
        while True:
            signal.raise_if_stopped()
            timeout = min(ATTEMPT_TIMEOUT_S + wait, max(0.001, deadline - clock.awake()))
            try:
                return self._attempt(method, path, data, timeout, StopSignal() if finish_attempt else signal)
            except (RequestError, *NO_ANSWER) as error:
                signal.raise_if_stopped()
                if isinstance(error, RequestError) and error.final:
                    raise
                delay = retry_delay(attempt)
                if clock.awake() + delay >= deadline:
                    raise UnreachableError(f"Checksix at {self.url} did not confirm the request: {error}") from error
            signal.wait(delay)
            attempt += 1

    def events(self, path: str, silence: float, signal: StopSignal) -> Iterator[tuple[str, Json]]:
        """Reads the server-sent events that Checksix writes: one `event` line and one `data` line each."""
        with closing(self._connection(silence)) as connection, _cut_on(signal, connection):
            connection.request("GET", self._address.path + path, headers=self._headers)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise _refusal(response.status, response.read())
                event = ""
                for line in response:
                    name, _, value = line.decode().partition(": ")
                    if name == "event":
                        event = value.strip()
                    elif name == "data":
                        yield event, json.loads(value)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def _connection(self, timeout: float) -> HTTPConnection:
        host, port = self._address.hostname or "", self._address.port
        if self._tls:
            return HTTPSConnection(host, port or 443, timeout=timeout, context=self._tls)
        return HTTPConnection(host, port or 80, timeout=timeout)

    def _reuse(self, timeout: float) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if connection.sock and time.monotonic() - since < MAX_IDLE_S:
                    connection.sock.settimeout(timeout)
                    return connection
                connection.close()
        return None

    def _attempt(self, method: str, path: str, data: bytes | None, timeout: float, signal: StopSignal) -> Json:
        connection = self._reuse(timeout) or self._connection(timeout)
        try:
            with _cut_on(signal, connection):
                connection.request(method, self._address.path + path, data, self._headers)
                response = connection.getresponse()
                text = response.read()
        except BaseException:
            connection.close()
            raise
        if signal.stopped or len(self._idle) >= MAX_IDLE_CONNECTIONS:
            connection.close()
        else:
            self._idle.append((connection, time.monotonic()))
        if response.status != 200:
            raise _refusal(response.status, text)
        answer = json.loads(text)
        if not isinstance(answer, dict):
            raise ValueError("The answer is not a JSON object.")
        return answer
