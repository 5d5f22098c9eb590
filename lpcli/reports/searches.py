"""What there is to say about a search: what it looked at, and how far its list can be trusted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lpcli.wording import in_prose, plural

if TYPE_CHECKING:
    from lpcli.prediction.accuracy import BacktestMetrics
    from lpcli.prediction.predictor import Horizon, Prediction
    from lpcli.prediction.search import SearchRequest


@dataclass(frozen=True, eq=False)
class SearchSummary:
    """Words an answer in three or four lines, and in one more for each thing that is amiss.

    Attributes:
        request: None if pairs were given, so that there was no search.
        backtest: None if no test link is like those that the search seeks.
        horizon: The period that is forecast. None if this is no forecast.
        tried_on: The name of the run's own graph, if the search was made on another.
        changed_file: The name of the run's file, if its links have changed since training.
        left_out: How many nodes without a link took no part.
        is_optimistic: Whether the backtest knew of filtered rows from after its cutoff.
        rule: The simple rule that gave the scores, if the model has delivered one.
        is_typed: Whether the links have relations, so that a node has a list for each.
    """

    prediction: "Prediction"
    request: "SearchRequest | None"
    backtest: "BacktestMetrics | None"
    horizon: "Horizon | None"
    tried_on: str | None
    changed_file: str | None
    left_out: int
    is_optimistic: bool
    rule: str | None
    is_typed: bool = False

    def lines(self) -> list[str]:
        """Say from when the answer holds, what was searched, and its precision and recall."""
        lines = [self._starting_point()]
        if self.request:
            lines.append(self._coverage())
            if self.backtest:
                lines += [self._precision(self.backtest), self._recall(self.backtest, self.request)]
            else:
                lines.append(
                    "No precision is claimed: no test link is like those that this search seeks."
                )
            scores = self.prediction.scores
            if len(scores) > 1 and scores.min() == scores.max():
                lines.append("These scores are all equal, so their order means nothing.")
        if self.is_optimistic:
            lines.append(
                "This backtest is optimistic, and so are the probabilities. The run's graph was "
                "stored without the times of the rows under --min-weight, so the backtest also "
                "left out those that came later. Train again for true figures."
            )
        return [line for line in lines if line]

    def _starting_point(self) -> str:
        """Say which period is forecast, whether a rule answers, and if the file has moved on."""
        sentences = []
        if self.horizon:
            sentences.append(
                f"This is a forecast for the {self.horizon.words} after the last event, "
                f"at {self.horizon.start}."
            )
        if self.rule:
            sentences.append(
                f"A simple rule, {self.rule}, scored the nodes that have links, because the "
                "trees did no better on held-out links."
            )
        if self.changed_file:
            sentences.append(
                f"{self.changed_file} has changed since training, and this answer is from its old "
                "links. Give it as --dataset to use the new ones."
            )
        return " ".join(sentences)

    def _coverage(self) -> str:
        """Say how many pairs were scored, and how many nodes without a link were left out."""
        count = f"{self.prediction.num_scored:,}"
        if self.prediction.exhaustive:
            text = f"All {count} possible pairs were scored."
        else:
            text = f"{count} candidates were scored; --max-pairs widens this."
            if self.backtest:
                share = self.backtest.candidate_recall
                text += f" The candidates held {share:.1%} of the backtest's hidden links."
        if self.left_out:
            text += f" {plural(self.left_out, 'node')} without a link took no part."
        if self.is_typed:
            text += (
                " Unless you name nodes and one relation, a node is asked only about the relations "
                "that nodes like it have."
            )
        return text

    def _precision(self, backtest: "BacktestMetrics") -> str:
        """Say how much of such a list came true and, for the whole graph, the rules' shares."""
        setting = (
            "In a backtest on the last period" if self.horizon else "With the test links hidden"
        )
        if self.tried_on:
            setting += f" (in {self.tried_on})"
        precision = _with_interval(backtest.precision, backtest.precision_interval)
        if self.request and self.request.per_node:
            has_linked = any(not part.audience.newcomers for part in self.prediction.parts)
            nodes = "nodes" if has_linked else "newcomers"
            return f"{setting}, the precision of such lists over all {nodes} was {precision}."
        by_chance = f"{100 * backtest.chance:.2g}% for random guessing"
        baselines = in_prose([*_rules(backtest, "precision"), by_chance])
        return (
            f"{setting}, the precision of such a list of {backtest.proposed:,} pairs was "
            f"{precision}. In the same test, the precision was {baselines}."
        )

    def _recall(self, backtest: "BacktestMetrics", request: "SearchRequest") -> str:
        """Say how many hidden links were found and, for lists by node, whose mean that is."""
        recall = _with_interval(backtest.recall, backtest.recall_interval)
        if not request.per_node:
            return f"Its recall of the {plural(backtest.hidden_links, 'hidden link')} was {recall}."
        audience = next(part.audience for part in self.prediction.parts if part.size)
        nodes = plural(backtest.searches, "newcomer" if audience.newcomers else "linked node")
        if self.is_typed:
            nodes = plural(backtest.searches, "list")
        return (
            f"Recall@{request.count} was {recall}, as a mean over {nodes} with a hidden link. "
            f"In the same test, the recall was {in_prose(_rules(backtest, 'recall'))}."
        )


def _with_interval(share: float, interval: list[float]) -> str:
    """Write a share in percent with its 95% interval."""
    low, high = interval
    return f"{share:.1%} (95% interval {100 * low:.1f} to {100 * high:.1f})"


def _rules(backtest: "BacktestMetrics", measure: str) -> list[str]:
    """Give each simple rule's "precision" or "recall" as a phrase: "8.0% for ranking by …"."""
    rules = {
        "ranking by popularity": getattr(backtest, f"degree_{measure}"),
        f"the best heuristic ({backtest.heuristic})": getattr(backtest, f"heuristic_{measure}"),
        "ranking by recency": getattr(backtest, f"recency_{measure}"),
    }
    return [f"{value:.1%} for {name}" for name, value in rules.items() if value is not None]
