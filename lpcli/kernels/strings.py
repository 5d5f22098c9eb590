"""Numbering strings, which lie as in Arrow: one array of bytes, and the offsets between them."""

import numpy as np

from lpcli.arrays import Array, Ints
from lpcli.kernels.jit import kernel


@kernel
def hash_strings(offsets: Ints, data: Array, seed: int) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        value = np.uint64(seed + 1)
        for byte in data[offsets[row] : offsets[row + 1]]:
            value = (value ^ np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            value ^= value >> np.uint64(29)
        hashes[row] = value
    return hashes


@kernel
def number_hashes(hashes: Array) -> tuple[Ints, Ints]:
    """A number for each value, in the order of first appearance, and each number's first row."""
    numbers, first_rows = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
    slots, count = np.zeros((1024, 2), np.uint64), 0  # a hash, and its number from 1
    for row in range(len(hashes)):
        slot = _find_slot(slots, hashes[row])
        if not slots[slot, 1]:
            first_rows[count], count = row, count + 1
            slots[slot, 0], slots[slot, 1] = hashes[row], count
        numbers[row] = slots[slot, 1] - 1
        if 2 * count > len(slots):
            slots = _grown(slots)
    return numbers, first_rows[:count]


@kernel
def _find_slot(slots: Array, value: int) -> int:
    last = len(slots) - 1
    slot = np.int64(value >> np.uint64(20)) & last
    while slots[slot, 1] and slots[slot, 0] != value:
        slot = (slot + 1) & last
    return int(slot)


@kernel
def _grown(slots: Array) -> Array:
    larger = np.zeros((4 * len(slots), 2), np.uint64)
    for old in range(len(slots)):
        if slots[old, 1]:
            slot = _find_slot(larger, slots[old, 0])
            larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]
    return larger
