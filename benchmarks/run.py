"""Print the benchmark table: python -m benchmarks.run [SUITE...] [--only TEXT].

Each workload runs in a process of its own, so that its peak memory is its own. The exit status is
1 if a target is missed or an answer differs from a peer's.
"""

import argparse
import importlib
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import best_time

SUITES = ("finite", "infinite", "derivations", "regression", "interface")


def workloads(suite):
    return importlib.import_module(f"benchmarks.{suite}").WORKLOADS


def names(suite):
    return [work.name for work in workloads(suite)]


def in_own_process(function, *arguments):
    """This one stays small, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def times_as(ratio):
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.2g}x"


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def row(suite, place):
    """The cells of one workload's row."""
    work = workloads(suite)[place]
    arguments = work.setup()
    answer, ours = best_time(work.ours, arguments)
    megabytes = peak_megabytes()
    faults, times = [], {}
    for name, peer in work.peers.items():
        theirs, times[name] = best_time(peer, arguments)
        faults += [f"DIFFERS from {name}"] * (not work.agree(answer, theirs))
    peer = ratio = ""
    if times:
        fastest = min(times, key=times.get)
        peer, ratio = f"{fastest}, {duration(times[fastest])}", times_as(times[fastest] / ours)
        faults += ["MISSED"] * (work.ratio is not None and times[fastest] / ours < work.ratio)
    faults += ["MISSED"] * (work.seconds is not None and ours > work.seconds)
    faults += ["MEMORY"] * (work.megabytes is not None and megabytes > work.megabytes)
    targets = [f"{work.ratio:g}x"] if work.ratio else []
    targets += [duration(work.seconds)] if work.seconds else []
    return [
        work.name,
        duration(ours),
        peer,
        ratio,
        ", ".join(targets),
        f"{megabytes:.0f}",
        ", ".join(faults) or "ok",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default, all")
    parser.add_argument("--only", default="", help="text that a workload's name must hold")
    options = parser.parse_args()
    print("| Work | exactest | Fastest peer | Ratio | Target | Peak MB | |\n" + "|---" * 7 + "|")
    failed = False
    for suite in options.suites or SUITES:
        for place, name in enumerate(in_own_process(names, suite)):
            if options.only in name:
                cells = in_own_process(row, suite, place)
                print("| " + " | ".join(cells) + " |", flush=True)
                failed |= cells[-1] != "ok"
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
