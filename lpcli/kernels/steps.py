"""Exact sums over weighted walks of two and three steps, each step on a matrix of its own.

There are two kinds of walk of two steps here, because they cost different things. `two_step_sums`
knows both ends, and intersects their rows without scratch memory. `spread_two_steps` knows only
the start, and visits every walk from it.

A kernel for pairs needs sorted rows, and takes its last matrix transposed, so that row v lists the
steps that arrive at v. `through` is a [nodes] factor for each node that a walk passes through.
"""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.csr import CsrArrays, lower_bound, sample_stride
from lpcli.kernels.jit import kernel

ANY_DEGREE = 2**62  # a `max_degree` that excludes no node
_ENTRIES_PER_INTERSECTION = 500  # that can be scanned in the time that two rows are intersected


@kernel
def two_step_sums(first: CsrArrays, last: CsrArrays, through: Floats, pairs: Pairs) -> Floats:
    """Sum first[u, z] · through[z] · last[v, z] over the nodes z, for each pair (u, v).

    The shorter row is looked up in the longer, so a hub costs only the logarithm of its degree.
    """
    first_indptr, first_indices, first_weights = first
    last_indptr, last_indices, last_weights = last
    sums = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        first_start = first_indptr[pairs[pair, 0]]
        first_stop = first_indptr[pairs[pair, 0] + 1]
        last_start = last_indptr[pairs[pair, 1]]
        last_stop = last_indptr[pairs[pair, 1] + 1]
        # The loop is written for each order. To swap the arrays, or to pass them to a helper,
        # would update their reference counts, which costs as much as two short rows.
        if first_stop - first_start <= last_stop - last_start:
            match = last_start
            for entry in range(first_start, first_stop):
                middle = first_indices[entry]
                match = lower_bound(last_indices, match, last_stop, middle)
                if match < last_stop and last_indices[match] == middle:
                    sums[pair] += through[middle] * first_weights[entry] * last_weights[match]
        else:
            match = first_start
            for entry in range(last_start, last_stop):
                middle = last_indices[entry]
                match = lower_bound(first_indices, match, first_stop, middle)
                if match < first_stop and first_indices[match] == middle:
                    sums[pair] += through[middle] * last_weights[entry] * first_weights[match]
    return sums


@kernel
def three_step_sums(
    first: CsrArrays, second: CsrArrays, last: CsrArrays, through: Floats, pairs: Pairs, most: int
) -> Floats:
    """Sum first[u, y] · through[y] · second[y, z] · through[z] · last[v, z], for each pair (u, v).

    If u has more than `most` first steps, only every k-th is followed, and the sum is scaled up.
    Pairs that follow each other with the same u share the first two steps, where that is cheaper.
    """
    indptr, indices, weights = first
    second_indptr = second[0]
    last_indptr = last[0]
    sums = np.zeros(len(pairs))
    totals = np.zeros(len(through))
    start = 0
    while start < len(pairs):
        source = pairs[start, 0]
        stop = start + 1
        while stop < len(pairs) and pairs[stop, 0] == source:
            stop += 1
        targets = pairs[start:stop, 1]

        degree = indptr[source + 1] - indptr[source]
        followed = slice(indptr[source], indptr[source + 1], sample_stride(degree, most))
        middles = indices[followed]
        first_steps = weights[followed] * through[middles]

        cost_of_sharing = 0
        for middle in middles:
            cost_of_sharing += second_indptr[middle + 1] - second_indptr[middle]
        for target in targets:
            cost_of_sharing += last_indptr[target + 1] - last_indptr[target]
        if cost_of_sharing < _ENTRIES_PER_INTERSECTION * len(middles) * len(targets):
            sums[start:stop] = _by_spreading(
                middles, first_steps, second, last, through, targets, totals
            )
        elif len(middles):
            sums[start:stop] = _by_intersecting(
                middles, first_steps, second, last, through, targets
            )
        sums[start:stop] *= degree / max(len(middles), 1)
        start = stop
    return sums


@kernel
def _by_spreading(
    middles: Ints,
    first_steps: Floats,
    second: CsrArrays,
    last: CsrArrays,
    through: Floats,
    targets: Ints,
    totals: Floats,
) -> Floats:
    """Finish one source's walks by taking every second step once, and then each target's last.

    Args:
        middles: The nodes y that the first steps lead to.
        first_steps: The weight of each first step, with the factor of its y.
        totals: [nodes] scratch memory, which is all 0 before and afterwards.
    """
    second_indptr, second_indices, second_weights = second
    last_indptr, last_indices, last_weights = last
    for step, middle in enumerate(middles):
        for entry in range(second_indptr[middle], second_indptr[middle + 1]):
            node = np.uint32(second_indices[entry])
            totals[node] += first_steps[step] * second_weights[entry] * through[node]

    sums = np.empty(len(targets))
    for position, target in enumerate(targets):
        total = 0.0
        for entry in range(last_indptr[target], last_indptr[target + 1]):
            total += totals[np.uint32(last_indices[entry])] * last_weights[entry]
        sums[position] = total

    for middle in middles:
        for entry in range(second_indptr[middle], second_indptr[middle + 1]):
            totals[np.uint32(second_indices[entry])] = 0
    return sums


@kernel
def _by_intersecting(
    middles: Ints,
    first_steps: Floats,
    second: CsrArrays,
    last: CsrArrays,
    through: Floats,
    targets: Ints,
) -> Floats:
    """Finish one source's walks for each target on its own, which never scans a hub's whole row."""
    sums = np.zeros(len(targets))
    remainders = np.empty((len(middles), 2), np.int64)  # (y, v) for each first step
    remainders[:, 0] = middles
    for position, target in enumerate(targets):
        remainders[:, 1] = target
        onward = two_step_sums(second, last, through, remainders)
        for step in range(len(middles)):
            sums[position] += first_steps[step] * onward[step]
    return sums


@kernel
def two_step_rows(links: CsrArrays, through: Floats, nodes: Ints) -> CsrArrays:
    """Sum links[u, z] · through[z] · links[z, v] over z, from each u in `nodes` to every v.

    Returns:
        A row for each node with its positive sums, in the order in which they were reached.
    """
    indptr, indices, _ = links
    degrees = np.diff(indptr)
    num_nodes = len(degrees)
    capacity = 1
    for node in nodes:
        num_walks = degrees[indices[indptr[node] : indptr[node + 1]]].sum()
        capacity += min(num_walks, num_nodes)

    row_starts = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(capacity, np.int32)
    sums = np.empty(capacity)
    totals = np.zeros(num_nodes)
    for row, node in enumerate(nodes):
        start = row_starts[row]
        count = spread_two_steps(links, links, through, ANY_DEGREE, node, totals, partners[start:])
        for entry in range(start, start + count):
            sums[entry] = totals[partners[entry]]
            totals[partners[entry]] = 0
        row_starts[row + 1] = start + count
    num_entries = row_starts[-1]
    return row_starts, partners[:num_entries], sums[:num_entries]


@kernel
def spread_two_steps(
    first: CsrArrays,
    second: CsrArrays,
    through: Floats,
    max_degree: int,
    source: int,
    totals: Floats,
    reached: Ints,
) -> int:
    """Add first[source, z] · through[z] · second[z, v] to totals[v], for every z and v.

    Args:
        max_degree: A node z with more entries in `second` than this is not passed through.
        totals: [nodes], all 0. The caller sets the reached nodes back to 0 afterwards.
        reached: Receives each v with a positive total, in the order of first arrival. It needs
            room for one more.

    Returns:
        The number of nodes in `reached`.
    """
    first_indptr, first_indices, first_weights = first
    second_indptr, second_indices, second_weights = second
    count = 0
    for entry in range(first_indptr[source], first_indptr[source + 1]):
        middle = first_indices[entry]
        start = second_indptr[middle]
        stop = second_indptr[middle + 1]
        if stop - start > max_degree:
            continue
        first_step = through[middle] * first_weights[entry]
        for onward in range(start, stop):
            target = np.uint32(second_indices[onward])
            walk_weight = first_step * second_weights[onward]
            reached[count] = target
            count += (totals[target] == 0) & (walk_weight > 0)
            totals[target] += walk_weight
    return count
