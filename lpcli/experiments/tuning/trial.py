"""The job of a trial. It is never handed a test pair's score, nor does it compute one."""

import statistics
import time
from dataclasses import dataclass
from typing import Any

from lpcli.data.dataset import Dataset
from lpcli.data.splitting import split_dataset
from lpcli.experiments.execution.executor import Job
from lpcli.experiments.execution.hardware import Hardware
from lpcli.experiments.execution.memory import watch_memory
from lpcli.experiments.execution.single_run import build_model, validator
from lpcli.experiments.results.records import Trial
from lpcli.experiments.results.store import Store
from lpcli.models.base import Context, Progress


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialJob(Job):
    study: str
    number: int
    proposal: dict[str, Any]
    seeds: list[tuple[int, int]]  # split seed, model seed
    floors: list[float]  # it is pruned if its mean over the first splits falls under theirs

    @property
    def name(self) -> str:
        return f"{self.study}-{self.number}"

    def __str__(self) -> str:
        return f"{self.spec.setup.model} on {self.spec.setup.dataset}, trial {self.number + 1}"

    def work(self, dataset: Dataset, store: Store, hardware: Hardware, progress: Progress) -> Trial:
        model, protocol = self.model, self.spec.setup.protocol
        started = time.perf_counter()
        scores: list[float] = []

        def report(share: float, activity: str) -> None:
            progress((len(scores) + share) / len(self.seeds), activity)

        with watch_memory(hardware.device):
            for step, (split_seed, seed) in enumerate(self.seeds):
                split = split_dataset(dataset, protocol, split_seed)
                context = Context(seed, hardware.device, hardware.threads, report)
                fitted = build_model(model, self.spec, split.train, context)
                validate = validator(split.valid.sample(fitted.valid_share), protocol.metric)
                fitted.fit(validate)
                scores.append(validate(fitted.scorer(split.train)))
                if step < len(self.floors) and statistics.fmean(scores) < self.floors[step]:
                    break
        return Trial(
            number=self.number,
            proposal=self.proposal,
            state="complete" if len(scores) == len(self.seeds) else "pruned",
            scores=scores,
            seconds=time.perf_counter() - started,
        )
