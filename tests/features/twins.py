"""A slow, obvious twin of each feature column, by dense algebra and networkx on a tiny graph.

Each function gives {name: [nodes, nodes] matrix}, whose entry [u, v] is the feature of the pair
with the ends u and v in that order. A graph must be so small that no budget and no width cuts in.
"""

from itertools import product

import networkx as nx
import numpy as np
from numpy.linalg import matrix_power
from scipy.stats import rankdata
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler, normalize


def raw_weights(graph):
    """The weight of u→v, or of {u, v} above the diagonal."""
    matrix = np.zeros((graph.num_nodes, graph.num_nodes))
    matrix[*graph.links.T] = 1 if graph.weights is None else graph.weights
    return matrix


def adjacency(graph):
    return 1.0 * (raw_weights(graph) + raw_weights(graph).T > 0)


def relative_weights(graph):
    """The weights of both directions added up, over their mean. Without weights, 1 for a link."""
    if graph.weights is None:
        return adjacency(graph)
    both = raw_weights(graph) + raw_weights(graph).T
    return both / both[both > 0].mean()


def cosines(vectors, others=None):
    return normalize(vectors) @ normalize(vectors if others is None else others).T


def normalised(matrix):
    sums = matrix.sum(1)
    return matrix / np.sqrt(np.outer(sums, sums))


def of_first(values):
    return np.tile(values[:, None], len(values))


def of_second(values):
    return of_first(values).T


def of_each_end(statistics, first, second):
    at_first = {f"{name}_{first}": of_first(values) for name, values in statistics.items()}
    return at_first | {f"{name}_{second}": of_second(values) for name, values in statistics.items()}


def of_each_pair(function, size):
    return np.array([[function(u, v) for v in range(size)] for u in range(size)], float)


def highest_over_neighbours(similarities, a):
    """[u, v] is the highest similarity of u with a neighbour of v."""
    return of_each_pair(lambda u, v: max(similarities[u, a[v] > 0], default=np.nan), len(a))


def from_the_source(graph, matrices):
    """In a bipartite graph, give (target, source) the value of (source, target)."""
    if not graph.bipartite:
        return matrices
    is_source = of_first(np.arange(graph.num_nodes) < len(graph.sources))
    return {name: np.where(is_source, matrix, matrix.T) for name, matrix in matrices.items()}


def walks(graph):
    a = adjacency(graph)
    size = len(a)
    degrees = a.sum(1)
    oracle = nx.from_numpy_array(a)
    distances = nx.floyd_warshall_numpy(oracle)
    step = a / degrees.clip(1)[:, None]
    damping = np.diag(degrees.clip(1) ** -0.5)
    others = 1 - np.eye(size)
    two = a @ a * others  # the walks of two steps that do not return
    damped_two = a @ damping @ a * others
    within = {k: 1.0 * (distances <= k) * of_first(degrees > 0) for k in (2, 3)}
    flows = {k: matrix_power(step, k) / degrees.clip(1) for k in range(2, 9)}
    pagerank = sum(0.8**k * flow for k, flow in flows.items())
    low, high = of_first(degrees), of_second(degrees)

    def common(u, v):
        return np.flatnonzero(a[u] * a[v]).tolist()

    of_nodes = {f"return_{k}": matrix_power(step, k).diagonal() for k in (2, 3, 4, 6, 8)}
    of_nodes |= {f"reach_{k}": (within[k] * others).sum(1) for k in (2, 3)}
    return {
        "common_neighbours": a @ a,
        "adamic_adar": a / np.log(degrees.clip(2)) @ a,
        "rarest_common_degree": of_each_pair(
            lambda u, v: min(degrees[common(u, v)], default=np.inf), size
        ),
        "common_neighbour_links": of_each_pair(
            lambda u, v: oracle.subgraph(common(u, v)).number_of_edges(), size
        ),
        "walks_3": (a @ two + two @ a) / 2,
        "walks_4": two @ two,
        "damped_walks_3": (a @ damping @ damped_two + damped_two @ damping @ a) / 2,
        "damped_walks_4": damped_two @ damping @ damped_two,
        "neighbours_within_2_low": a @ within[2],
        "neighbours_within_2_high": within[2] @ a,
        "share_within_2_low": a @ within[2] / low.clip(1),
        "share_within_2_high": within[2] @ a / high.clip(1),
        "within_2_of_both": within[2] @ within[2],
        "within_3_of_both": within[3] @ within[3],
        "distance": distances,
        **{f"flow_{k}": flow for k, flow in flows.items()},
        **of_each_end(of_nodes, "low", "high"),
        "degree_product": low * high,
        "jaccard": a @ a / (low + high - a @ a).clip(1),
        "common_share": a @ a / low.clip(1),
        "resource_allocation": a @ step,
        "resource_allocation_3": a @ step @ step,
        "resource_allocation_4": a @ step @ step @ step,
        "density_3": (a @ two + two @ a) / 2 / (low * high).clip(1),
        "pagerank": pagerank,
        "pagerank_at_low": pagerank * low,
        "pagerank_at_high": pagerank * high,
        "pagerank_times_degrees": pagerank * low * high,
    }


def degree_statistics(graph, end_names):
    oracle = nx.from_numpy_array(adjacency(graph))
    around = nx.average_neighbor_degree(oracle)
    functions = {
        "degree": oracle.degree,
        "neighbour_degree": around.get,
        "second_neighbour_degree": lambda u: np.mean([around[v] for v in oracle[u]] or [0]),
        "leaf_neighbours": lambda u: sum(oracle.degree(v) == 1 for v in oracle[u]),
        "component_size": lambda u: len(nx.node_connected_component(oracle, u)),
    }
    statistics = {name: np.array([f(u) for u in oracle]) for name, f in functions.items()}
    return of_each_end(statistics, *end_names)


def diffusion(prefix, ties, signals, steps):
    return {f"{prefix}_{k}": cosines(matrix_power(normalised(ties), k) @ signals) for k in steps}


def low_ranks(prefix, matrix, degrees):
    scale = (degrees + 1) ** 0.25
    values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
    order = np.argsort(-np.abs(values))
    values, vectors = values[order], vectors[:, order] * scale[:, None]
    return {
        f"{prefix}_4": vectors[:, :4] * values[:4] @ vectors[:, :4].T,
        f"{prefix}_12": vectors[:, :12] * values[:12] @ vectors[:, :12].T,
        f"{prefix}_32": matrix,  # which is the full rank
        f"{prefix}_cosine": cosines((vectors * values).round(12)),
    }


def smoothing(graph, signals):
    a = adjacency(graph)
    diffused = diffusion("diffusion", a + np.eye(len(a)), signals, (3, 6, 12, 24))
    return diffused | low_ranks("low_rank", a, a.sum(1))


def standardised(graph):
    """The few features' principal components are these, rotated. No twin depends on rotation."""
    return StandardScaler().fit_transform(graph.features.astype(float))


def directions(graph):
    unit = normalize(standardised(graph))
    return normalize(unit - unit.mean(0))


def content(graph, end_names):
    a = adjacency(graph)
    identity = np.eye(len(a))
    smooth = normalised(a + identity)
    features = standardised(graph)
    unit = normalize(features)
    own = directions(graph)
    walk = [matrix_power(0.85 * smooth, k) for k in range(7)]
    ridge = Ridge(alpha=1, fit_intercept=False)
    views = {
        "own": own,
        "neighbours": a @ own,
        "smoothed": smooth @ smooth @ own,
        "pagerank": walk[6] @ smooth @ smooth @ own + 0.15 * sum(walk[:6]) @ own,
        "expected": ridge.fit(unit, smooth * (1 - identity) @ own).predict(unit),
    }
    fitted_by_rows = ridge.fit(unit, a).predict(unit)
    closest = highest_over_neighbours(own @ own.T, a)
    statistics = {
        "non_zero_features": np.count_nonzero(graph.features, axis=1),
        "likeness_to_neighbours": cosines(own, a @ own).diagonal(),
    }
    return {
        **{f"content_{x}_{y}": cosines(views[x], views[y]) for x, y in product(views, repeat=2)},
        "topics": cosines(features),
        "topics_smoothed": cosines(smooth @ smooth @ unit),
        "learned_affinity": ridge.fit(unit, fitted_by_rows.T).predict(unit),
        "content_distance": np.linalg.norm(features[:, None] - features, axis=2),
        f"closest_neighbour_to_{end_names[0]}": closest,
        f"closest_neighbour_to_{end_names[1]}": closest.T,
        **of_each_end(statistics, *end_names),
    }


def look_alikes(graph, signals, end_names):
    a = adjacency(graph)
    identity = np.eye(len(a))
    similarities = cosines(standardised(graph)) - 3 * identity
    nearest = similarities.clip(0) * (rankdata(-similarities, axis=1) <= 8)
    ties = a + (nearest + nearest.T) / 4 + identity / 2
    statistics = {
        "look_alike_cosines": nearest.sum(1),
        "look_alike_of": nearest.sum(0),
        "look_alike_degree": nearest @ np.log1p(a.sum(1)) / nearest.sum(1),
    }
    return {
        **diffusion("look_alike_diffusion", ties, signals, (2, 4, 8)),
        "look_alike_content": cosines(matrix_power(normalised(ties), 3) @ directions(graph)),
        **of_each_end(statistics, *end_names),
    }


def ease(graph):
    """Regress each target's column on those of all the other targets."""
    links = relative_weights(graph)[np.ix_(graph.sources, graph.targets)]
    ridge = Ridge(15 + 0.6 * np.count_nonzero(links) / links.any(0).sum(), fit_intercept=False)
    scores = np.zeros((graph.num_nodes, graph.num_nodes))
    for column, target in enumerate(graph.targets):
        others = np.delete(links, column, axis=1)
        scores[graph.sources, target] = ridge.fit(others, links[:, column]).predict(others)
    return {"ease": scores + scores.T, "ease_onward": scores, "ease_back": scores.T}


def weights(graph, signals):
    a = adjacency(graph)
    degrees = a.sum(1)
    weighted = relative_weights(graph)
    upper = np.triu(a) > 0
    ranked = np.zeros_like(a)
    ranked[upper] = 2 * (rankdata(weighted[upper]) - 0.5) / upper.sum() - 1
    ranked += ranked.T
    ranks_at = [row[linked > 0].tolist() or [0] for row, linked in zip(ranked, a, strict=True)]
    statistics = {
        "strength": weighted.sum(1),
        "mean_weight": weighted.sum(1) / degrees.clip(1),
        "mean_weight_rank": np.array([np.mean(ranks) for ranks in ranks_at]),
        "weight_rank_spread": np.array([np.var(ranks) for ranks in ranks_at]),
    }
    twins = of_each_end(statistics, "low", "high") | low_ranks("ranked_low_rank", ranked, degrees)
    twins["strength_product"] = np.outer(weighted.sum(1), weighted.sum(1))
    for name, values in statistics.items():
        twins[f"{name}_gap"] = np.abs(of_first(values) - of_second(values))
    damping = np.diag(degrees.clip(1) ** -0.5)
    for form, m in {"weighted": weighted, "ranked": ranked, "heavy": ranked.clip(0)}.items():
        twins[f"{form}_walks_2"] = m @ m
        twins[f"{form}_damped_walks_2"] = m @ damping @ m
        twins[f"{form}_damped_walks_3"] = m @ damping @ m @ damping @ m
        if form != "ranked":
            twins |= diffusion(f"{form}_diffusion", m + np.eye(len(a)) / 2, signals, (2, 4, 8))
    return twins


def direction(graph):
    """Here entry [u, v] is that of the source u and the target v."""
    d = 1.0 * (raw_weights(graph) > 0)
    identity = np.eye(len(d))
    outs, ins, degrees = d.sum(1), d.sum(0), adjacency(graph).sum(1)
    walk = [matrix_power(0.85 * d.T / outs.clip(1), k) for k in range(11)]
    # SpringRank's system is (diagonal - d - dᵀ) levels = ins - outs; these are 30 halved steps.
    diagonal = ins + outs + 0.1
    relaxation = (identity + (d + d.T) / diagonal[:, None]) / 2
    levels = sum(matrix_power(relaxation, k) for k in range(30)) @ ((ins - outs) / diagonal / 2)
    statistics = {
        "out_degree": outs,
        "in_degree": ins,
        "out_share": (outs + 0.5) / (outs + ins + 1),
        "two_way_share": (d * d.T).sum(1) / degrees.clip(1),
        "log_pagerank": np.log((walk[10] + 0.15 * sum(walk[:10])).sum(1)),
        "in_degree_of_targets": d @ np.log1p(ins) / outs.clip(1),
        "out_degree_of_sources": d.T @ np.log1p(outs) / ins.clip(1),
        "level": levels,
    }
    twins = of_each_end(statistics, "source", "target")
    twins |= {f"{name}_gap": of_second(each) - of_first(each) for name, each in statistics.items()}
    twins |= {"reverse_link": d.T, "out_times_in_degree": np.outer(outs, ins)}
    steps = {"out": d, "in": d.T}
    damping = np.diag(degrees.clip(1) ** -0.5)
    for x, y in product(steps, repeat=2):
        twins[f"walks_{x}_{y}"] = steps[x] @ steps[y]
        twins[f"damped_walks_{x}_{y}"] = steps[x] @ damping @ steps[y]
        for z in steps:
            twins[f"damped_walks_{x}_{y}_{z}"] = steps[x] @ damping @ steps[y] @ damping @ steps[z]
    if graph.features is not None:
        own = directions(graph)
        views = {"own": own, "out": d @ own, "in": d.T @ own}
        for x, y in product(views, repeat=2):
            twins[f"content_source_{x}_target_{y}"] = cosines(views[x], views[y])
    return twins


def signs(graph):
    """Here entry [u, v] is that of the rater u and the rated v, in a directed graph."""
    negatives = graph.labelled_negatives
    good, bad = 1.0 * (raw_weights(graph) > 0), 1.0 * (raw_weights(negatives) > 0)
    rated = good + bad
    deviations = good - rated * good.sum() / rated.sum()
    given_counts, received_counts = rated.sum(1) + 5, rated.sum(0) + 5
    given = np.zeros(len(good))
    for _ in range(10):
        received = (deviations.sum(0) - given @ rated) / received_counts
        given = (deviations.sum(1) - rated @ received) / given_counts
    statistics = {
        "fitted_bias_given": given,
        "fitted_bias_received": received,
        "bias_given": deviations.sum(1) / given_counts,
        "bias_received": deviations.sum(0) / received_counts,
    }
    links = {}
    for sign, matrix in {"good": good, "bad": bad}.items():
        statistics[f"{sign}_given"] = matrix.sum(1)
        statistics[f"{sign}_received"] = matrix.sum(0)
        statistics[f"company_{sign}_given"] = matrix @ received / given_counts
        statistics[f"company_{sign}_received"] = received @ matrix / received_counts
        links |= {f"{sign}_outgoing": matrix, f"{sign}_incoming": matrix.T}
    twins = of_each_end(statistics, "source", "target")
    for name in ("bias", "fitted_bias"):
        twins[f"{name}_sum"] = twins[f"{name}_given_source"] + twins[f"{name}_received_target"]

    signed = adjacency(graph) - adjacency(negatives)
    degrees = np.count_nonzero(signed, axis=1)
    damping = np.diag(degrees.clip(1) ** -0.5)
    for first, second in product(links, repeat=2):
        twins[f"triads_{first}_{second}"] = links[first] @ damping @ links[second].T
    twins["of_reverse"] = (good - bad).T
    twins["walks_2"] = signed @ damping @ signed
    twins["walks_3"] = signed @ damping @ signed @ damping @ signed
    twins |= low_ranks("low_rank", signed, degrees)
    return {f"sign_{name}": matrix for name, matrix in twins.items()}


def retrieval_low_rank(graph):
    """GF-CF's projection, within the space that five steps from the fixed random start span."""
    a = adjacency(graph)
    whole = relative_weights(graph)
    rows = [u for u in graph.sources if a[u].any()]
    columns = [v for v in graph.targets if a[v].any()]
    links = whole[np.ix_(rows, columns)]
    row_roots, column_roots = np.sqrt(links.sum(1) + 2), np.sqrt(links.sum(0) + 2)
    matrix = links / np.outer(row_roots, column_roots)
    rank = min(links.shape) // 12 + 1
    start = np.random.RandomState(0).randn(len(columns), rank)
    basis = np.linalg.qr(matrix_power(matrix.T @ matrix, 5) @ start)[0]
    _, values, rotation = np.linalg.svd(matrix @ basis)
    vectors = basis @ rotation.T
    sources, targets = np.zeros((2, len(a), rank))
    sources[rows] = links / column_roots @ vectors
    targets[columns] = vectors * column_roots[:, None]

    scores = {
        f"low_rank_over_{divisor}": sources[:, : rank // divisor] @ targets[:, : rank // divisor].T
        for divisor in (16, 4, 2, 1)
    }
    scores["low_rank_length"] = of_second(np.linalg.norm(targets, axis=1))
    scores["low_rank_angle"] = cosines(sources, targets)
    scores["low_rank_smooth"] = sources * values**8 @ targets.T
    scores["low_rank_closest"] = highest_over_neighbours(cosines(targets), a).T
    scores = from_the_source(graph, scores)
    partner_roots = of_second(np.sqrt(a.sum(1).clip(1)))
    scores["low_rank_by_degree"] = scores["low_rank_over_1"] / partner_roots
    scores["low_rank_length"] = scores["low_rank_length"] / partner_roots
    return scores


def retrieval_content(graph):
    """A node's cosines are set beside those with the linked nodes of its own side."""
    similarities = cosines(standardised(graph))
    is_source = np.arange(graph.num_nodes) < len(graph.sources)
    is_compared = (of_first(is_source) == of_second(is_source)) & adjacency(graph).any(0)
    mean = of_first(similarities.mean(1, where=is_compared))
    spread = of_first(similarities.std(1, where=is_compared))
    is_other = is_compared & ~np.eye(graph.num_nodes, dtype=bool)
    return {
        "content": similarities,
        "mean_content": mean,
        "content_spread": spread,
        "best_content": of_first(similarities.max(1, where=is_other, initial=-1)),
        "content_standard_score": (similarities - mean) / spread,
    }


def _for_pairs_and_lists(graph, signals, end_names):
    twins = degree_statistics(graph, end_names) | smoothing(graph, signals) | ease(graph)
    if graph.features is not None:
        twins |= content(graph, end_names) | look_alikes(graph, signals, end_names)
    if graph.weights is not None:
        twins |= weights(graph, signals)
    return twins


def of_single_pairs(graph, signals, pairs):
    """Give {name: [pairs]}, with each pair's end of lower degree first, or else its source."""
    oracle = nx.from_numpy_array(adjacency(graph))
    around = nx.average_neighbor_degree(oracle)

    def lowness(node):
        return node if graph.bipartite else (oracle.degree(node), around[node], node)

    ends = np.array([sorted(pair, key=lowness) for pair in pairs.tolist()])
    matrices = walks(graph) | _for_pairs_and_lists(graph, signals, ("low", "high"))
    twins = {name: matrix[*ends.T] for name, matrix in matrices.items()}
    if graph.directed:
        twins |= {name: matrix[*pairs.T] for name, matrix in direction(graph).items()}
        twins["source_is_low"] = pairs[:, 0] == ends[:, 0]
    if graph.labelled_negatives is not None:
        twins |= {name: matrix[*pairs.T] for name, matrix in signs(graph).items()}
    return twins


def of_list_entries(graph, signals, pairs):
    """Give {name: [pairs]} for pairs of a node and its partner, but none that needs their list."""
    matrices = _for_pairs_and_lists(graph, signals, ("node", "partner")) | retrieval_low_rank(graph)
    if graph.features is not None:
        matrices |= retrieval_content(graph)
    if graph.directed:
        matrices |= direction(graph)
    return {name: matrix[*pairs.T] for name, matrix in matrices.items()}


def relative_to_best(name, values, nodes, is_given):
    """Set each value beside the highest among the retrieved candidates of its node."""
    if name == "degree_partner":
        values = values.clip(1)
    is_known = ~is_given & ~np.isnan(values)
    best = np.array([max(values[is_known & (nodes == node)], default=np.nan) for node in nodes])
    return values - best if "_decayed_" in name else values / best.clip(1e-20)
