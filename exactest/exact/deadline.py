"""A time limit for SymPy's open-ended searches, so that no query waits without end."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

from exactest.errors import ExactestError

T = TypeVar("T")

SEARCH_SECONDS = 4.0


class _Late(BaseException):
    """Not an Exception, so that the search cannot swallow it."""


def attempt(search: Callable[[], T], seconds: float = SEARCH_SECONDS) -> T | None:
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
            return search()
        finally:
            timer.cancel()
            if not finished.acquire(blocking=False):
                # The interrupt is on its way, and must land here and not in the caller.
                timer.join()
    except ExactestError:
        raise
    except (_Late, Exception):
        return None
