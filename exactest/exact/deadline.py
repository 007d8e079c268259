"""A time limit for SymPy's open-ended searches, so that no query waits without end."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from exactest.errors import ExactestError, LimitError

T = TypeVar("T")

SEARCH_SECONDS = 4.0
CALCULUS_SECONDS = 15.0


class _Allowance(threading.local):
    """The time that this thread's current query may still spend."""

    is_open = False
    searching = SEARCH_SECONDS
    calculus_ends: float | None = None


_ALLOWANCE = _Allowance()


@contextmanager
def one_query() -> Iterator[None]:
    """Share one allowance for failed searches among all that happens inside."""
    was_open, _ALLOWANCE.is_open = _ALLOWANCE.is_open, True
    try:
        yield
    finally:
        _ALLOWANCE.is_open = was_open
        if not was_open:
            _ALLOWANCE.searching = SEARCH_SECONDS


def search(step: Callable[[], T | None]) -> T | None:
    """`attempt`, until the failures of one query have used up its allowance."""
    if _ALLOWANCE.searching <= 0:
        return None
    start = time.monotonic()
    found = attempt(step, _ALLOWANCE.searching)
    if found is None and _ALLOWANCE.is_open:
        _ALLOWANCE.searching -= time.monotonic() - start
    return found


@contextmanager
def one_calculation() -> Iterator[None]:
    """Limit the time of the cutting and integrating inside; `check_time` enforces it."""
    before = _ALLOWANCE.calculus_ends
    _ALLOWANCE.calculus_ends = before or time.monotonic() + CALCULUS_SECONDS
    try:
        yield
    finally:
        _ALLOWANCE.calculus_ends = before


def check_time() -> None:
    """Refuse a calculation that has run past its limit."""
    if _ALLOWANCE.calculus_ends is not None and time.monotonic() > _ALLOWANCE.calculus_ends:
        raise LimitError(
            f"Cutting this into cases and integrating took over {CALCULUS_SECONDS:g} s. "
            "Use fewer variables or conditions."
        )


class _Late(BaseException):
    """Not an Exception, so that the search cannot swallow it."""


def attempt(step: Callable[[], T], seconds: float = SEARCH_SECONDS) -> T | None:
    """The result of a SymPy search, or None if it fails or takes too long.

    A signal would reach only the main thread, and only on Unix; an exception sent through the
    interpreter reaches any thread.
    """
    thread = ctypes.c_ulong(threading.get_ident())
    finished = threading.Lock()

    def interrupt() -> None:
        if finished.acquire(blocking=False):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Late))

    timer = threading.Timer(seconds, interrupt)
    timer.daemon = True
    try:
        try:
            timer.start()
            return step()
        finally:
            timer.cancel()
            if not finished.acquire(blocking=False):
                # The interrupt is on its way, and must land here and not in the caller.
                timer.join()
    except ExactestError:
        raise
    except (_Late, Exception):
        return None
