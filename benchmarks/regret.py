"""Set the default predictor beside the best simple rule, on links that lpcli never saw.

    python -m benchmarks.regret [--splits 10] [GRAPH ...]

The first table has the regret, with the worst case first. Lists by node are judged by their
Recall@10, as a mean over the linked sources that have a withheld link. The list for the whole graph
is as long as there are withheld links, up to 2,000, and is judged by its precision. Only new links
between linked nodes count. The best rule is chosen with hindsight, by its mean over the cuts.

The second table sets what lpcli states about its lists by node beside what comes true.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

import lpcli
from benchmarks.simple_rules import simple_rules
from benchmarks.timing import add_data_option
from benchmarks.withholding import graphs

TOP = 10
LONGEST_LIST = 2000
SCORES_AT_ONCE = 2**23
DEFAULT = "lpcli"


class Judge:
    """Numbers the linked nodes of a cut, and says which proposed pairs come true."""

    def __init__(self, cut):
        self.cut = cut
        given = cut.given
        all_ids = np.union1d(given.source, given.target)
        self.source_ids = pd.Index(np.unique(given.source) if cut.bipartite else all_ids)
        self.target_ids = pd.Index(np.unique(given.target) if cut.bipartite else all_ids)
        self.is_undirected = not (cut.directed or cut.bipartite)
        self.known = self.matrix(given)
        self.new = csr_array(self.matrix(cut.withheld) > self.known)
        self.list_length = min(self.new.nnz // (1 + self.is_undirected), LONGEST_LIST)

    def numbers(self, pairs):
        """Give the rows and the columns of a table of pairs, with -1 for a node without a link."""
        rows = self.source_ids.get_indexer(pairs.source.astype(int))
        return rows, self.target_ids.get_indexer(pairs.target.astype(int))

    def matrix(self, pairs):
        """Make the matrix with a 1 for each pair of two different linked nodes."""
        rows, columns = self.numbers(pairs)
        kept = (rows >= 0) & (columns >= 0) & (self.cut.bipartite | (rows != columns))
        shape = len(self.source_ids), len(self.target_ids)
        counts = csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), shape)
        return csr_array((counts + counts.T if self.is_undirected else counts) > 0, dtype="float32")

    def recall(self, rows, columns):
        """Give the mean recall of some lists, over the sources that have a new link."""
        wanted = self.new.sum(axis=1)
        found = np.bincount(rows, self.new[rows, columns], len(wanted))
        return np.mean(found[wanted > 0] / wanted[wanted > 0])

    def precision(self, rows, columns):
        """Give the share of some pairs that are new links."""
        return self.new[rows, columns].mean()


def rule_lists(rule, judge):
    """Give a rule's best pairs for each source that has a new link, and for the whole graph."""
    random = np.random.default_rng(0)
    num_sources, num_targets = judge.known.shape
    has_new_link = judge.new.sum(axis=1) > 0
    by_node = []
    best = np.empty((3, 0))  # rows, columns and scores
    num_blocks = num_sources * num_targets // SCORES_AT_ONCE + 1
    for rows in np.array_split(random.permutation(num_sources), num_blocks):
        scores = rule(rows).astype(np.float64)
        scores += 1e-9 * random.random(num_targets)  # which breaks the ties
        scores[judge.known[rows].nonzero()] = -np.inf
        if not judge.cut.bipartite:
            scores[np.arange(len(rows)), rows] = -np.inf
        asked = has_new_link[rows]
        columns = np.argpartition(-scores[asked], TOP, axis=1)[:, :TOP]
        by_node.append([np.repeat(rows[asked], TOP), columns.ravel()])

        if judge.is_undirected:
            scores[rows[:, None] > np.arange(num_targets)] = -np.inf
        least = best[2].min() if best.shape[1] == judge.list_length else -np.inf
        places, columns = np.nonzero(scores > least)
        best = np.hstack([best, [rows[places], columns, scores[places, columns]]])
        best = best[:, np.argpartition(-best[2], judge.list_length - 1)[: judge.list_length]]
    return np.hstack(by_node), best[:2].astype(int)


def judge_cut(cut, threads):
    """Give the scores of lpcli and of each rule on one cut, and lpcli's promises."""
    judge = Judge(cut)
    model = lpcli.LinkPredictor(threads=threads).fit(cut.data)
    lists = model.recommend(top=TOP)
    lists = lists[judge.numbers(lists)[0] >= 0]  # without those of the newcomers
    whole = model.top_links(judge.list_length)
    scores = {
        DEFAULT: (judge.recall(*judge.numbers(lists)), judge.precision(*judge.numbers(whole)))
    }
    for name, rule in simple_rules(cut, *judge.numbers(cut.given), judge.known).items():
        by_node, best = rule_lists(rule, judge)
        scores[name] = judge.recall(*by_node), judge.precision(*best)

    stated = model.backtest.loc["recommend"]
    promises = {
        "stated precision": stated.precision,
        "mean probability": lists.probability.mean(),
        "true precision": judge.precision(*judge.numbers(lists)),
        "stated recall": stated.recall,
        "true recall": scores[DEFAULT][0],
    }
    return pd.DataFrame(scores, index=["by node", "whole graph"]), pd.Series(promises)


def regrets(graph, scores):
    """Make the table's row for each kind of list, from the mean scores of lpcli and the rules."""
    for kind, row in scores.iterrows():
        rules = row.drop(DEFAULT)
        yield {
            "graph": graph,
            "list": kind,
            DEFAULT: row[DEFAULT],
            "best rule": rules.idxmax(),
            "its score": rules.max(),
            "lead, %": 100 * (row[DEFAULT] / rules.max() - 1),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graphs", nargs="*", help="by default, all")
    parser.add_argument("--splits", type=int, default=10, help="of each small graph")
    parser.add_argument("--threads", type=int)
    add_data_option(parser)
    arguments = parser.parse_args()
    all_graphs = graphs(arguments.data_dir, arguments.splits)
    threadpool_limits(arguments.threads)

    rows = []
    promises = {}
    for graph in arguments.graphs or all_graphs:
        started = time.perf_counter()
        results = [judge_cut(cut, arguments.threads) for cut in all_graphs[graph]()]
        scores = 100 * sum(scores for scores, _ in results) / len(results)
        promises[graph] = 100 * sum(promised for _, promised in results) / len(results)
        rows += regrets(graph, scores)
        seconds = time.perf_counter() - started
        so_far = [f"{graph}, {seconds:.0f} s", scores.round(2), promises[graph].round(2).to_dict()]
        with pd.option_context("display.max_columns", None, "display.width", 200):
            print(*so_far, sep="\n", file=sys.stderr)
    print(pd.DataFrame(rows).sort_values("lead, %").round(2).to_string(index=False))
    print(pd.DataFrame(promises).T.round(2).to_string())


if __name__ == "__main__":
    main()
