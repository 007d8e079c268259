"""Bounds on the digits of every number in some text, found without parsing it.

Polars parses fast, but rounds in silence: to a double, or to the places that it is given.
"""

from __future__ import annotations

import numpy as np

# A decimal of Polars has 38 digits in all.
MOST_PLACES = 30
# Small enough to stay in the processor's cache.
_STEP = 2**18
_OVERLAP = 64


def most_places(data: bytes, mark: str = ".") -> int:
    """No number in the text has more places than this, unless it is above `MOST_PLACES`.

    >>> most_places(b"1.25,3\\n10.5,7\\n"), most_places(b"1.25e-07\\n")
    (2, 9)
    """
    return max(_longest_run_after(mark, part) for part in _parts(data)) + _lowest_power(data)


def survives_doubles(data: bytes, mark: str = ".") -> bool:
    """Whether each number in the text is the decimal that its double prints as, if that is finite.

    So it is with at most 15 digits, away from underflow: no two such decimals share a double.

    >>> survives_doubles(b"1.25,3e-7\\n"), survives_doubles(b"0.10000000000000001\\n")
    (True, False)
    """
    is_short = not any(_has_run_of_16(mark, part) for part in _parts(data))
    return is_short and _lowest_power(data) <= MOST_PLACES


def _parts(data: bytes) -> list[np.ndarray]:
    codes = np.frombuffer(data, dtype=np.uint8)
    return [codes[start : start + _STEP + _OVERLAP] for start in range(0, len(codes), _STEP)]


def _lowest_power(data: bytes) -> int:
    return max(map(_largest_negative_exponent, _parts(data))) if b"e" in data or b"E" in data else 0


def _has_run_of_16(mark: str, codes: np.ndarray) -> bool:
    """Of bytes from the mark to "9". One range is one test, and errs on the safe side."""
    runs = _bits(codes - ord(mark) <= ord("9") - ord(mark))
    # Any such run fills a whole byte of the bits, which short numbers never do.
    if runs.view(np.uint8).max() < 255:
        return False
    for length in (1, 2, 4, 8):
        runs &= _moved(runs, length)
    return bool(runs.any())


def _longest_run_after(mark: str, codes: np.ndarray) -> int:
    """With one bit for each byte, move every mark along for as long as it lands on a digit."""
    reached, digits, places = _bits(codes == ord(mark)), _bits(codes - ord("0") < 10), 0
    while places <= MOST_PLACES:
        reached = _moved(reached, 1) & digits
        if not reached.any():
            break
        places += 1
    return places


def _moved(words: np.ndarray, steps: int) -> np.ndarray:
    moved = words << steps
    moved[1:] |= words[:-1] >> (64 - steps)
    return moved


def _bits(mask: np.ndarray) -> np.ndarray:
    words = np.zeros(len(mask) // 64 + 1, dtype="<u8")
    words.view(np.uint8)[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
    return words


def _largest_negative_exponent(codes: np.ndarray) -> int:
    signs = np.flatnonzero(((codes[:-1] | 0x20) == ord("e")) & (codes[1:] == ord("-"))) + 1
    sizes, is_running = np.zeros(len(signs), dtype=int), np.ones(len(signs), dtype=bool)
    for offset in range(1, 5):
        digit = codes.take(signs + offset, mode="clip") - ord("0")
        is_running &= digit < 10
        sizes = np.where(is_running, 10 * sizes + digit, sizes)
    return MOST_PLACES + 1 if is_running.any() else int(sizes.max(initial=0))
