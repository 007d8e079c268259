"""A bound on the decimal places of every number in some text, found without parsing it.

Polars reads decimals fast, but rounds in silence to the number of places that it is given.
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
    codes = np.frombuffer(data, dtype=np.uint8)
    parts = [codes[start : start + _STEP + _OVERLAP] for start in range(0, len(codes), _STEP)]
    exponent = max(map(_largest_negative_exponent, parts)) if b"e" in data or b"E" in data else 0
    return max(_longest_run_after(mark, part) for part in parts) + exponent


def _longest_run_after(mark: str, codes: np.ndarray) -> int:
    """With one bit for each byte, move every mark along for as long as it lands on a digit."""
    reached, digits, places = _bits(codes == ord(mark)), _bits(codes - ord("0") < 10), 0
    while places <= MOST_PLACES:
        carried = reached[:-1] >> 63
        reached <<= 1
        reached[1:] |= carried
        reached &= digits
        if not reached.any():
            break
        places += 1
    return places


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
