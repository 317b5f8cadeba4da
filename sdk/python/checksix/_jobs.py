"""Finds work that outlives an async tool.

Cancelling `asyncio.to_thread` or `run_in_executor` ends the wait but not the job, and asyncio does not say which task
submitted a job. Every job is a `concurrent.futures.Future`, so those are looked up, and all of them count.
"""

import gc
from concurrent.futures import Future
from typing import Any

Job = Future[Any]


class OwnRequest(Job):
    """One of the client's own requests, which is no tool's work."""


def _with_subclasses(kind: type) -> list[type]:
    return [kind, *(found for subclass in kind.__subclasses__() for found in _with_subclasses(subclass))]


def _is_unfinished(job: Job) -> bool:
    try:
        return not job.done()
    except AttributeError:
        # Another thread is still constructing it, so it was not submitted before now.
        return False


def unfinished_jobs() -> set[Job]:
    """This reads the whole heap, so it is not for every tool call."""
    kinds = set(_with_subclasses(Future)) - {OwnRequest}
    return {found for found in gc.get_referrers(*kinds) if type(found) in kinds and _is_unfinished(found)}
