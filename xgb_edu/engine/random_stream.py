"""The random numbers of XGBoost on Linux: C++'s MT19937, and libstdc++'s `shuffle`.

The generator is the same on every platform, so row samples are too. Other standard libraries shuffle
differently, so on macOS and Windows XGBoost draws other columns. NumPy's generators cannot be seeded in compiled
code, which column sampling needs at every node.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from .compilation import jit_kernel

WORD_COUNT = 624  # A stream is an int64 array: the generator's words, then the index of the next one.
MAX_PAIRED_SHUFFLE_LENGTH = 65_535


def create_stream(seed: int) -> NDArray:
    stream = np.empty(WORD_COUNT + 1, np.int64)
    seed_stream(stream, seed)
    return stream


@jit_kernel
def seed_stream(stream: NDArray, seed: int) -> None:
    word = seed
    for index in range(WORD_COUNT):
        stream[index] = word
        word = (1812433253 * (word ^ (word >> 30)) + index + 1) & 0xFFFFFFFF
    stream[WORD_COUNT] = 0


@jit_kernel
def draw_word(stream: NDArray) -> int:
    """Return the next 32 bits."""
    index = stream[WORD_COUNT]
    next_index = stream[WORD_COUNT] = (index + 1) % WORD_COUNT
    joined = (stream[index] & 0x80000000) | (stream[next_index] & 0x7FFFFFFF)
    word = stream[index] = stream[(index + 397) % WORD_COUNT] ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@jit_kernel
def draw_below(stream: NDArray, limit: int) -> int:
    """Return a uniform integer from 0 to `limit` − 1, by Lemire's method."""
    while True:
        product = uint64(draw_word(stream)) * uint64(limit)
        if product & uint64(0xFFFFFFFF) >= uint64(2**32 % limit):
            return int(np.int64(product >> uint64(32)))


@jit_kernel
def shuffle_items(stream: NDArray, items: NDArray) -> None:
    """Swap each item with a random earlier one, or itself. One draw serves two items while its range allows."""
    index = 1
    while index < len(items):
        if len(items) > MAX_PAIRED_SHUFFLE_LENGTH or (len(items) - index) % 2:
            other = draw_below(stream, index + 1)
        else:
            first, other = divmod(draw_below(stream, (index + 1) * (index + 2)), index + 2)
            items[index], items[first] = items[first], items[index]
            index += 1
        items[index], items[other] = items[other], items[index]
        index += 1
