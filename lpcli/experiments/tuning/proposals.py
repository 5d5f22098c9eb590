"""Optuna's next settings to try, as a function of the trials so far and of nothing else."""

from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from lpcli.models.space import Range, Space
from lpcli.runs.records import Trial

_RANDOM_TRIALS = 8  # before the sampler's model of the scores takes over


def propose(
    space: Space, start: dict[str, Any], earlier: list[Trial], number: int
) -> dict[str, Any]:
    """`start` has the settings of the first trial, which proposes none."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=number)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    distributions = {key: _distribution(values) for key, values in space.items()}
    for trial in earlier:
        tried = {key: trial.proposal.get(key, start[key]) for key in space}
        if trial.state != "failed" and all(tried[key] in space[key] for key in space):
            complete = trial.state == "complete"
            study.add_trial(
                optuna.create_trial(
                    state=TrialState.COMPLETE if complete else TrialState.PRUNED,
                    value=trial.mean,
                    params=tried,
                    distributions=distributions,
                    intermediate_values={} if complete else {len(trial.scores): trial.mean},
                )
            )
    drawn = study.ask(distributions).params
    return {key: _rounded(drawn[key], values) for key, values in space.items()}


def _distribution(values: Any) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution(values)
    if isinstance(values.low, int) and isinstance(values.high, int):
        return IntDistribution(values.low, values.high, values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _rounded(value: Any, values: object) -> Any:
    """Two digits are all that a search can tell, and all that anyone wants to paste."""
    if isinstance(values, Range) and isinstance(value, float):
        return float(min(max(float(f"{value:.2g}"), values.low), values.high))
    return value
