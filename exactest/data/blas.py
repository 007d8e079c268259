"""Keeping BLAS to one thread while it multiplies narrow blocks.

Its threads wait for each other every few hundred rows. When another program holds a core, that
made a fit thirty times slower, and on an idle machine they gain little.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

# Narrower products get one thread anyway, and wider ones have work enough to share.
_WIDTHS = range(8, 1024)


class _Limit:
    """The setting belongs to the whole process, so the last user to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._libraries: Any = None

    @contextmanager
    def __call__(self, width: int) -> Iterator[None]:
        if width not in _WIDTHS:
            yield
            return
        with self._lock:
            self._libraries = self._libraries or ThreadpoolController().select(user_api="blas")
            if not self._users:
                self._setting = self._libraries.limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._setting.restore_original_limits()


one_thread = _Limit()
