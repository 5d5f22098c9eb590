"""Which states of a Bellman-Ford iteration have to be computed, and what each is computed from.

The iteration has a state for every source, node and layer, but few of them matter:

- Until the layer that equals a node's distance from the source, nothing from the source has reached
  the node. Its state is then the same for all sources, and is called its *background* state.
- Once fewer layers remain than the node's distance from the source's nearest target, its state can
  no longer reach a target.

So a source needs states of its own only for the nodes on its short paths to its targets. The states
of one layer are the rows of a table. First come the background states, in the order of the nodes,
and then the states that belong to a source.
"""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Ints, Pairs
from lpcli.kernels.csr import AdjacencyArrays
from lpcli.kernels.jit import kernel


class PathNodes(NamedTuple):
    """The nodes on the short paths from some sources to their targets, listed source by source.

    Attributes:
        starts: [sources + 1] where each source's entries start.
        nodes: [entries] the node of each entry.
        first_layers: [entries] the first layer in which the node's state depends on the source.
        last_layers: [entries] the last layer in which that state can still reach a target.
        target_entries: [pairs] the entry of each pair's target, or −1 if it is too far away.
    """

    starts: Ints
    nodes: Ints
    first_layers: Ints
    last_layers: Ints
    target_entries: Ints


@kernel
def find_path_nodes(
    adjacency: AdjacencyArrays, pairs: Pairs, num_layers: int, enough_entries: int
) -> PathNodes:
    """Find the nodes on the paths of at most `num_layers` links between the ends of some pairs.

    Args:
        adjacency: A symmetric matrix.
        pairs: Each is a source and a target. The pairs of one source must follow each other.
        enough_entries: Once there are so many entries, the remaining sources are left out. The
            length of the result's `target_entries` says how many of the pairs it covers.
    """
    num_nodes = len(adjacency[0]) - 1
    too_far = num_layers + 1
    from_source = np.full(num_nodes, too_far, np.int32)
    to_target = np.full(num_nodes, too_far, np.int32)
    no_distances = np.zeros(num_nodes, np.int32)
    near_source = np.empty(num_nodes, np.int32)
    entry_of = np.empty(num_nodes, np.int64)

    starts = [0]
    nodes = np.empty(enough_entries + num_nodes, np.int32)
    first_layers = np.empty_like(nodes)
    last_layers = np.empty_like(nodes)
    target_entries = np.full(len(pairs), -1, np.int64)
    pair = 0
    while pair < len(pairs) and starts[-1] < enough_entries:
        source = pairs[pair, 0]
        near_source[0] = source
        from_source[source] = 0
        num_near = _search(adjacency, near_source, 1, from_source, no_distances, num_layers)

        start = starts[-1]
        on_paths = nodes[start:]
        num_targets = 0
        while pair < len(pairs) and pairs[pair, 0] == source:
            target = pairs[pair, 1]
            if from_source[target] < too_far:
                if to_target[target] == too_far:  # or else the pair is a repeat
                    to_target[target] = 0
                    on_paths[num_targets] = target
                    entry_of[target] = start + num_targets
                    num_targets += 1
                target_entries[pair] = entry_of[target]
            pair += 1
        stop = start + _search(adjacency, on_paths, num_targets, to_target, from_source, num_layers)

        for entry in range(start, stop):
            first_layers[entry] = from_source[nodes[entry]]
            last_layers[entry] = num_layers - to_target[nodes[entry]]
            to_target[nodes[entry]] = too_far
        for node in near_source[:num_near]:
            from_source[node] = too_far
        starts.append(stop)

    count = starts[-1]
    return PathNodes(
        np.array(starts),
        nodes[:count].copy(),
        first_layers[:count].copy(),
        last_layers[:count].copy(),
        target_entries[:pair].copy(),
    )


@kernel
def has_state(paths: PathNodes, layer: int) -> Array:
    """Say for each entry whether it has a row in the table of this layer."""
    return (paths.first_layers <= layer) & (layer <= paths.last_layers)


@kernel
def layer_senders(adjacency: AdjacencyArrays, paths: PathNodes, layer: int) -> AdjacencyArrays:
    """List, for each state of a layer, the rows of the previous layer that send it a message.

    Returns:
        A CSR matrix without values, with one row for each state. The first entry of a row is the
        earlier state of the same node, and the other entries are those of the node's neighbours.
    """
    indptr, _ = adjacency
    num_nodes = len(indptr) - 1
    is_in_layer = has_state(paths, layer)
    was_in_layer = has_state(paths, layer - 1)
    row_nodes = np.concatenate((np.arange(num_nodes, dtype=np.int32), paths.nodes[is_in_layer]))
    row_starts = np.zeros(len(row_nodes) + 1, np.int64)
    row_starts[1:] = np.cumsum(np.diff(indptr)[row_nodes] + 1)
    senders = np.empty(row_starts[-1], np.int32)

    earlier_row_of = np.arange(num_nodes, dtype=np.int32)  # at first, the background's rows
    _fill_rows(adjacency, row_nodes, 0, num_nodes, earlier_row_of, row_starts, senders)
    row = num_nodes
    earlier_row = num_nodes
    for source in range(len(paths.starts) - 1):
        entries = range(paths.starts[source], paths.starts[source + 1])
        num_rows = 0
        for entry in entries:
            num_rows += is_in_layer[entry]
            if was_in_layer[entry]:
                earlier_row_of[paths.nodes[entry]] = earlier_row
                earlier_row += 1
        _fill_rows(adjacency, row_nodes, row, row + num_rows, earlier_row_of, row_starts, senders)
        row += num_rows
        for entry in entries:
            earlier_row_of[paths.nodes[entry]] = paths.nodes[entry]
    return row_starts, senders


@kernel
def _fill_rows(
    adjacency: AdjacencyArrays,
    row_nodes: Ints,
    first_row: int,
    end_row: int,
    earlier_row_of: Ints,
    row_starts: Ints,
    senders: Ints,
) -> None:
    """Write the senders of some rows that belong to one source, or to the background."""
    indptr, indices = adjacency
    for row in range(first_row, end_row):
        node = row_nodes[row]
        position = row_starts[row]
        senders[position] = earlier_row_of[node]
        for entry in range(indptr[node], indptr[node + 1]):
            position += 1
            senders[position] = earlier_row_of[indices[entry]]


@kernel
def _search(
    adjacency: AdjacencyArrays,
    queue: Ints,
    num_found: int,
    distances: Ints,
    other_distances: Ints,
    longest_path: int,
) -> int:
    """Search breadth first from the `num_found` nodes in the queue, and append what is found.

    A node is found only if its two distances add up to at most `longest_path`. Until a node is
    found, its entry of `distances` must be greater than that.

    Returns:
        The number of nodes in the queue afterwards.
    """
    indptr, indices = adjacency
    head = 0
    while head < num_found and distances[queue[head]] < longest_path:
        node = queue[head]
        head += 1
        distance = distances[node] + 1
        for entry in range(indptr[node], indptr[node + 1]):
            neighbour = indices[entry]
            is_new = distances[neighbour] > longest_path
            if is_new and distance + other_distances[neighbour] <= longest_path:
                distances[neighbour] = distance
                queue[num_found] = neighbour
                num_found += 1
    return num_found
