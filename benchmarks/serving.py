"""A loaded predictor beside the `implicit` library on Gowalla: one user, all users, and recall.

Both are fitted to the training links of LightGCN's split, and judged on its test links. The
settings of `implicit`'s models are chosen on a tenth of the training links.
"""

import argparse
import statistics
import time
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import lpcli
from benchmarks.timing import add_data_option, seconds
from lpcli.datasets.catalog import find_source

TOP = 20
SINGLE_USERS = 200
VALIDATED_USERS = 4000


def recall(proposed, hidden):
    """Give the mean share of a user's `hidden` links that the [pairs, 2] proposed hold."""
    wanted = hidden.getnnz(axis=1)
    users, items = proposed[proposed[:, 1] >= 0].T
    found = np.bincount(users, np.ravel(hidden[users, items]), len(wanted))
    return np.mean(found[wanted > 0] / wanted[wanted > 0])


def implicit_lists(model, links, users):
    """Give the [pairs, 2] that a model of `implicit` proposes to some users."""
    best, _ = model.recommend(users.astype(np.int32), links[users], N=TOP)
    return np.column_stack([np.repeat(users, TOP), best.ravel()])


def best_on_validation(makers, pairs, shape):
    """Give the one of some makers of models that does best on a tenth of the pairs."""
    is_hidden = np.random.default_rng(0).random(len(pairs)) < 0.1
    links = as_matrix(pairs[~is_hidden], shape)
    users = np.arange(0, shape[0], shape[0] // VALIDATED_USERS)
    hidden = as_matrix(pairs[is_hidden & np.isin(pairs[:, 0], users)], shape)

    def validate(make):
        model = make()
        model.fit(links, show_progress=False)
        return recall(implicit_lists(model, links, users), hidden)

    return max(makers, key=validate)


def as_matrix(pairs, shape):
    return csr_matrix((np.ones(len(pairs)), pairs.T), shape)


def measure(fit, lists_of, test):
    """Time a fit, the lists of single users and those of all, and give the latter's recall."""
    users = np.arange(test.shape[0])
    fit_seconds = seconds(fit)
    first_seconds = seconds(lambda: lists_of(users[:1]))
    singles = np.random.default_rng(0).choice(users, (SINGLE_USERS, 1))
    one_user = statistics.median(seconds(partial(lists_of, user)) for user in singles)
    started = time.perf_counter()
    proposed = lists_of(users)
    return {
        "fit and first answer, s": fit_seconds + first_seconds,
        "one user, ms": 1000 * one_user,
        "all users, s": time.perf_counter() - started,
        f"Recall@{TOP}": 100 * recall(proposed, test),
    }


def main():
    from implicit.als import AlternatingLeastSquares  # of the extra `benchmark`
    from implicit.nearest_neighbours import CosineRecommender

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_data_option(parser)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    threads = arguments.threads

    task = find_source("gowalla").load(arguments.data_dir).given[0]
    shape = len(task.known.sources), len(task.known.targets)
    pairs = task.known.links - [0, shape[0]]
    links = as_matrix(pairs, shape)
    test = as_matrix(task.test.positives - [0, shape[0]], shape)

    predictor = lpcli.LinkPredictor(threads=threads)
    frame = pd.DataFrame(pairs, columns=["user", "item"])
    results = {
        "lpcli": measure(
            lambda: predictor.fit(frame, bipartite=True),
            lambda users: predictor.recommend(users, TOP)[["source", "target"]].to_numpy(),
            test,
        )
    }
    threadpool_limits(1, "blas")  # as `implicit` asks
    als = partial(AlternatingLeastSquares, factors=256, num_threads=threads, random_state=0)
    rivals = {
        "cosine": [partial(CosineRecommender, K=k, num_threads=threads) for k in (100, 500)],
        "ALS": [
            partial(als, alpha=alpha, regularization=penalty, iterations=8)
            for alpha, penalty in product((20, 60), (10, 60))
        ],
    }
    for name, makers in rivals.items():
        make = best_on_validation(makers, pairs, shape)
        print(name, make.keywords)
        model = make()
        fit = partial(model.fit, links, show_progress=False)
        results[name] = measure(fit, partial(implicit_lists, model, links), test)
    print(pd.DataFrame(results).T.round(2).to_string())


if __name__ == "__main__":
    main()
