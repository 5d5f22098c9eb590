"""Trust against distrust on Bitcoin Alpha: `stack` beside two biases, on the same splits.

A node has one bias as a rater and one as the rated. Each is the sum of its training labels'
deviations from their mean, over the number of those ratings plus five.
"""

import argparse
import tempfile

import numpy as np
from sklearn.metrics import roc_auc_score

import lpcli
from benchmarks.timing import add_data_option
from lpcli.tasks.splitting import split_dataset

UNSEEN_RATINGS = 5


def labelled(links, negatives):
    """Join links and negatives into [pairs, 2], with the labels 1 and 0."""
    labels = np.repeat([1, 0], [len(links), len(negatives)])
    return np.concatenate([links, negatives]), labels


def auc_of_biases(task):
    """Fit the biases to a task's training ratings, and give their AUC on its test."""
    pairs, labels = labelled(task.train.links, task.train.labelled_negatives.links)
    test_pairs, test_labels = labelled(task.test.positives, task.test.negatives.pairs)
    num_nodes = task.train.num_nodes
    scores = np.zeros(len(test_pairs))
    for nodes, test_nodes in zip(pairs.T, test_pairs.T, strict=True):
        deviations = np.bincount(nodes, labels - labels.mean(), num_nodes)
        biases = deviations / (np.bincount(nodes, minlength=num_nodes) + UNSEEN_RATINGS)
        scores += biases[test_nodes]
    return roc_auc_score(test_labels, scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    add_data_option(parser)
    arguments = parser.parse_args()

    data = lpcli.load(
        arguments.data_dir / "own" / "soc-sign-bitcoinalpha.csv.gz",
        weight="3",
        min_weight=1,
        negatives="labelled",
        directed=True,
        time=False,
    )
    with tempfile.TemporaryDirectory() as runs:
        trained = lpcli.train("stack", data, seeds=arguments.seeds, runs=runs)
    of_stack = np.array([run.result.test["auc"] for run in trained.runs])
    seeds = [run.spec.split_seed for run in trained.runs]
    tasks = (split_dataset(data.dataset, data.source.protocol, seed) for seed in seeds)
    of_biases = np.array([auc_of_biases(task) for task in tasks])

    rows = {"stack": of_stack, "two biases": of_biases, "lead": of_stack - of_biases}
    for name, aucs in rows.items():
        print(f"{name:12}{100 * aucs.mean():6.2f} ± {100 * aucs.std(ddof=1):.2f}")


if __name__ == "__main__":
    main()
