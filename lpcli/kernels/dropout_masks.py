"""The masks of dropout on a CPU, drawn from the Mersenne Twister (Matsumoto and Nishimura 1998).

torch uses this generator too, but asks it for one number at a time, which can take half of a
training step. These kernels make the same numbers in loops that the compiler vectorises.

The generator's state is its `key`, which is 624 words of 32 bits, and the number of those words
that it has `used`.
"""

import numpy as np

from lpcli.arrays import Array, Floats
from lpcli.kernels.jit import inlined, kernel

KEY_WORDS = 624
_FAR_WORD = 397  # how far ahead the third word lies from which a new word is made
_DRAWS_AT_ONCE = 1024  # so that their words stay in the fastest cache


@kernel
def draw_mask(key: Array, used: int, keep_probability: float, is_kept: Array) -> int:
    """Fill the flat array `is_kept` with random truth values.

    Each value takes two words, of which 53 bits make a uniform number between 0 and 1, as they do
    for `torch.rand` in double precision. The key is updated in place.

    Returns:
        The number of the key's words that have been used afterwards.
    """
    words = np.empty(2 * _DRAWS_AT_ONCE, np.uint32)
    for start in range(0, len(is_kept), _DRAWS_AT_ONCE):
        block = is_kept[start : start + _DRAWS_AT_ONCE]
        used = _draw_words(key, used, words[: 2 * len(block)])
        for draw in range(len(block)):
            high_bits = np.int64(words[2 * draw] & 0x1FFFFF)
            low_bits = np.int64(words[2 * draw + 1])
            uniform = ((high_bits << 32) | low_bits) * 2.0**-53
            block[draw] = uniform < keep_probability
    return used


@kernel
def apply_mask(values: Floats, is_kept: Array, scale: np.float32, result: Floats) -> None:
    """Write the kept values, times `scale`, into `result`, and zeros in place of the others."""
    for position in range(len(values)):
        factor = scale if is_kept[position] else np.float32(0)
        result[position] = values[position] * factor


@kernel
def _draw_words(key: Array, used: int, words: Array) -> int:
    """Fill `words` with the generator's next outputs, and return the new number of used words."""
    filled = 0
    while filled < len(words):
        if used == KEY_WORDS:
            _renew_key(key)
            used = 0
        count = min(KEY_WORDS - used, len(words) - filled)
        source = key[used : used + count]
        target = words[filled : filled + count]
        for position in range(count):
            target[position] = _tempered(source[position])
        used += count
        filled += count
    return used


@kernel
def _renew_key(key: Array) -> None:
    """Replace every word of the key. Positions wrap around, so the loop is cut where they do."""
    wrap = KEY_WORDS - _FAR_WORD
    last = KEY_WORDS - 1
    for position in range(wrap):
        key[position] = _twisted(key[position], key[position + 1], key[position + _FAR_WORD])
    for position in range(wrap, last):
        key[position] = _twisted(key[position], key[position + 1], key[position - wrap])
    key[last] = _twisted(key[last], key[0], key[last - wrap])


@inlined
def _twisted(word: np.uint32, next_word: np.uint32, far_word: np.uint32) -> np.uint32:
    """Make a new word of the key from three old ones."""
    joined = np.uint32((word & 0x80000000) | (next_word & 0x7FFFFFFF))
    twist = np.uint32(0x9908B0DF) if joined & 1 else np.uint32(0)
    return np.uint32(far_word ^ (joined >> 1) ^ twist)


@inlined
def _tempered(word: np.uint32) -> np.uint32:
    """Scramble the bits of a word of the key, which makes it an output of the generator."""
    word = np.uint32(word ^ (word >> 11))
    word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
    word = np.uint32(word ^ ((word << 15) & 0xEFC60000))
    return np.uint32(word ^ (word >> 18))
