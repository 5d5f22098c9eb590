"""MinHash and HyperLogLog sketches of the balls around nodes, and the overlaps they estimate."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.kernels.jit import kernel
from lpcli.kernels.randomness import mix

_MOST_RANK = 31
_LINEAR_COUNTING_BELOW = 2.5  # times the number of registers (Flajolet et al. 2007)


@kernel
def node_sketches(
    num_nodes: int, permutations: int, precision: int, seed: int
) -> tuple[Array, Array]:
    """The sketches of each set {node}: [nodes, permutations] and [nodes, 2^precision].

    The hashes are a function of the seed and the node. Their largest stands for a set, which is
    as good as their smallest and lets both sketches merge by `ball_maxima`.
    """
    hashes = np.empty((num_nodes, permutations), np.uint32)
    registers = np.zeros((num_nodes, 1 << precision), np.uint8)
    for node in range(num_nodes):
        state = mix(mix(np.uint64(seed)) ^ np.uint64(node))
        bits, rank = state >> np.uint64(precision), 1
        while rank < _MOST_RANK and not bits & np.uint64(1):
            bits, rank = bits >> np.uint64(1), rank + 1
        registers[node, state & np.uint64((1 << precision) - 1)] = rank
        for permutation in range(permutations):
            hashes[node, permutation] = mix(state + np.uint64(permutation)) >> np.uint64(32)
    return hashes, registers


@kernel
def ball_maxima(indptr: Ints, indices: Ints, values: Array, hops: int) -> Array:
    """[hops, nodes, columns]: each column's maximum within 1 to `hops` links of each node."""
    maxima = np.empty((hops, *values.shape), values.dtype)
    for hop in range(hops):
        inner = maxima[hop - 1] if hop else values
        for node in range(len(values)):
            row = maxima[hop, node]
            for column in range(len(row)):
                row[column] = inner[node, column]
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                other = inner[neighbour]
                for column in range(len(row)):
                    row[column] = max(row[column], other[column])
    return maxima


@kernel
def _union_size(first: Array, second: Array) -> float:
    """HyperLogLog's estimate. Its sum of powers of two is kept in integers, which vectorises."""
    size, total, empty = len(first), 0, 0
    for register in range(size):
        rank = np.int64(max(first[register], second[register]))
        total += int((1 << _MOST_RANK) >> rank)
        empty += rank == 0
    estimate = 0.7213 / (1 + 1.079 / size) * size**2 * 2.0**_MOST_RANK / total
    if empty and estimate <= _LINEAR_COUNTING_BELOW * size:
        return float(size * np.log(size / empty))
    return float(estimate)


@kernel
def ball_sizes(registers: Array) -> Floats:
    """[nodes, hops], from registers of [hops, nodes, 2^precision]."""
    sizes = np.empty((registers.shape[1], len(registers)))
    for hop in range(len(registers)):
        for node in range(len(sizes)):
            sizes[node, hop] = _union_size(registers[hop, node], registers[hop, node])
    return sizes


@kernel
def ball_overlaps(hashes: Array, registers: Array, pairs: Pairs) -> Floats:
    """[pairs, hops, hops]: the nodes that two balls share, as Jaccard × the size of the union."""
    hops, _, permutations = hashes.shape
    overlaps = np.zeros((len(pairs), hops, hops))
    for pair in range(len(pairs)):
        u, v = pairs[pair, 0], pairs[pair, 1]
        for i in range(hops):
            for j in range(hops):
                first, second, equal = hashes[i, u], hashes[j, v], 0
                for permutation in range(permutations):
                    equal += first[permutation] == second[permutation]
                if equal:
                    union = _union_size(registers[i, u], registers[j, v])
                    overlaps[pair, i, j] = union * equal / permutations
    return overlaps
