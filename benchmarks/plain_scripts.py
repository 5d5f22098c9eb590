"""What a user would write without lpcli, as the rivals in `benchmarks.waiting`.

    python plain_scripts.py NAME

Each script reads the files of the current folder, and imports only what it needs. None of them
checks its input, stores a run, or says how far to trust its result.
"""

import sys

import numpy as np
import pandas as pd

NODES_PER_BLOCK = 2000


def read_links():
    """Read links.csv, and give its distinct undirected links as numbers, with the nodes' ids."""
    table = pd.read_csv("links.csv", engine="pyarrow")
    numbers, ids = pd.factorize(pd.concat([table.source, table.target]))
    ends = np.sort(numbers.reshape(2, -1).T, axis=1)
    keys = pd.unique(ends[:, 0] * len(ids) + ends[:, 1])
    return np.column_stack(np.divmod(keys, len(ids))), ids


def split():
    """Hold out a tenth of the links for the test, with as many random pairs as negatives."""
    links, ids = read_links()
    random = np.random.default_rng(0)
    links = random.permutation(links)
    tenth = len(links) // 10
    negatives = random.integers(len(ids), size=(tenth, 2))
    test_pairs = np.concatenate([links[:tenth], negatives])
    labels = np.arange(len(test_pairs)) < tenth
    return links[2 * tenth :], test_pairs, labels, len(ids)


def adamic_adar_factors(links, num_nodes):
    """Give the two sparse matrices whose product is the Adamic-Adar index."""
    from scipy import sparse

    adjacency = sparse.csr_array((np.ones(len(links)), links.T), shape=(num_nodes, num_nodes))
    adjacency = adjacency + adjacency.T
    weights = 1 / np.log(np.maximum(adjacency.sum(axis=0), 2))
    return adjacency, (adjacency * weights).tocsr()


def print_auc(labels, scores):
    from sklearn.metrics import roc_auc_score

    print(roc_auc_score(labels, scores))


def adamic_adar():
    """Test the Adamic-Adar index on a random split."""
    train_links, test_pairs, labels, num_nodes = split()
    adjacency, weighted = adamic_adar_factors(train_links, num_nodes)
    scores = (adjacency[test_pairs[:, 0]] * weighted[test_pairs[:, 1]]).sum(axis=1)
    print_auc(labels, scores)


def autoencoder():
    """Train PyG's graph autoencoder for ten epochs on one-hot nodes, and test it."""
    import torch
    from torch_geometric.nn import GAE, GCN

    train_links, test_pairs, labels, num_nodes = split()
    links = torch.from_numpy(train_links.T)
    edge_index = torch.cat([links, links.flip(0)], dim=1)
    embeddings = torch.nn.Embedding(num_nodes, 32)
    model = GAE(GCN(32, 32, num_layers=2, out_channels=16))
    optimizer = torch.optim.Adam([*model.parameters(), *embeddings.parameters()], lr=0.01)
    for _ in range(10):
        optimizer.zero_grad()
        model.recon_loss(model.encode(embeddings.weight, edge_index), links).backward()
        optimizer.step()
    with torch.no_grad():
        vectors = model.encode(embeddings.weight, edge_index)
        print_auc(labels, model.decode(vectors, torch.from_numpy(test_pairs.T)))


def judge_scores():
    """Compute the AUC of scores.csv on the exported test pairs."""
    test = pd.read_csv("export/test.csv", engine="pyarrow")
    scores = pd.read_csv("scores.csv", engine="pyarrow")
    scored = test.merge(scores, on=["source", "target"])
    print_auc(scored.label, scored.score)


def top_partners():
    """Write every node's ten best unlinked partners by the Adamic-Adar index."""
    links, ids = read_links()
    adjacency, weighted = adamic_adar_factors(links, len(ids))
    rows = []
    for first in range(0, len(ids), NODES_PER_BLOCK):
        block = slice(first, first + NODES_PER_BLOCK)
        scores = weighted[block] @ adjacency
        scores = scores - scores * adjacency[block]
        for row in range(scores.shape[0]):
            entries = slice(scores.indptr[row], scores.indptr[row + 1])
            partners = scores.indices[entries]
            values = np.where(partners == first + row, 0, scores.data[entries])
            best = np.argpartition(-values, min(10, len(values) - 1))[:10] if len(values) else []
            rows += [(first + row, partners[each], values[each]) for each in best]
    top = pd.DataFrame(rows, columns=["source", "target", "score"])
    top.assign(source=ids[top.source], target=ids[top.target]).to_csv("top.csv", index=False)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
