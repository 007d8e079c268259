"""Timing a workload beside its peers, on equal answers."""

import gc
import importlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import eq
from typing import Any

from sympy.core.cache import clear_cache

SECONDS_PER_SIDE = 1.0
MOST_RUNS = 9


@dataclass
class Workload:
    """Each callable goes from building the model to the answer. The fastest peer sets the ratio."""

    name: str
    ours: Callable[..., Any]
    peers: dict[str, Callable[..., Any]] = field(default_factory=dict)
    ratio: float | None = None
    """The least acceptable peer's time over ours."""
    seconds: float | None = None
    """The most acceptable time."""
    agree: Callable[[Any, Any], bool] = eq
    setup: Callable[[], tuple[Any, ...]] = tuple
    """Makes the arguments of every callable, untimed."""
    megabytes: float | None = 500


def forget():
    """Empty every cache of results, SymPy's too, so that a repeat does the whole job again."""
    clear_cache()
    for name, module in list(sys.modules.items()):
        if name.startswith("exactest"):
            for member in vars(module).values():
                if hasattr(member, "cache_clear"):
                    member.cache_clear()
    # Its evaluators remember their answers, and cannot be told not to.
    if "icepool" in sys.modules:
        for name in [name for name in sys.modules if name.partition(".")[0] == "icepool"]:
            del sys.modules[name]
        importlib.import_module("icepool")
    gc.collect()


def best_time(work, arguments):
    """The answer and the best time, after a first run that loads whatever is imported lazily."""
    times = []
    while len(times) < 2 or (sum(times[1:]) < SECONDS_PER_SIDE and len(times) < MOST_RUNS):
        answer = None
        forget()
        start = time.perf_counter()
        answer = work(*arguments)
        times.append(time.perf_counter() - start)
        if times[0] > 5 * SECONDS_PER_SIDE:
            break
    return answer, min(times)
