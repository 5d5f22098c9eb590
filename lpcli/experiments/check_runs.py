"""Training one model on generated graphs, for the checks of its contract."""

from dataclasses import dataclass
from functools import cached_property

from lpcli.execution.hardware import Hardware
from lpcli.execution.single_run import build_model, train_run
from lpcli.experiments.check_cases import CheckCases, cases_for
from lpcli.experiments.check_graphs import with_random_features
from lpcli.models.base import Context, Progress, Scorer
from lpcli.models.declaration import Declaration, Overrides
from lpcli.models.viewed import ViewedModel
from lpcli.runs.records import Run, RunSpec, Setup
from lpcli.runs.run_folder import read_weights
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Task


@dataclass
class CheckRuns:
    """Trains one model on generated graphs, and keeps the runs that several checks share.

    Attributes:
        overrides: The settings that differ from the model's defaults.
        store: Where the runs are written, usually a temporary folder.
    """

    model: Declaration
    overrides: Overrides
    hardware: Hardware
    store: Store
    progress: Progress = lambda share, activity: None

    @property
    def cases(self) -> CheckCases:
        """The graphs and protocols that suit the model."""
        return cases_for(self.model)

    def train(self, dataset: Dataset, seed: int = 0, protocol: Protocol | None = None) -> Run:
        """Make one run on a generated graph, by default under the model's usual protocol."""
        dataset = self._with_needed_features(dataset)
        setup = Setup(
            model=self.model.name,
            revision=self.model.revision,
            settings=self.model.resolve("", self.overrides).model_dump(),
            dataset=dataset.name,
            protocol=protocol or self.cases.protocol,
        )
        spec = RunSpec(setup=setup, fingerprint=dataset.fingerprint, split_seed=0, seed=seed)
        return train_run(self.model, spec, dataset, self.store, self.hardware, self.progress)

    def task(self, dataset: Dataset) -> Task:
        """Split a generated graph as `train` does by default."""
        return split_dataset(self._with_needed_features(dataset), self.cases.protocol, 0)

    def reloaded_model(self, run: Run, task: Task) -> ViewedModel:
        """Build a run's model anew, and give it the weights from the run's folder."""
        context = Context(run.spec.seed, self.hardware.device, self.hardware.threads)
        model = build_model(self.model, run.spec, task.valid_part, context)
        model.restore(read_weights(self.store.folder(run)))
        return model

    def reloaded_scorer(self, run: Run, task: Task) -> Scorer:
        """Reload a run's model, and return its scorer on the test's input graph."""
        return self.reloaded_model(run, task).scorer_under_cutoffs(task.test_part.graph)

    @cached_property
    def on_planted(self) -> Run:
        """The model's run on the graph that has a structure to learn."""
        return self.train(self.cases.planted())

    @cached_property
    def planted_task(self) -> Task:
        """The task of the run `on_planted`."""
        return self.task(self.cases.planted())

    @cached_property
    def planted_scorer(self) -> Scorer:
        """The scorer of the run `on_planted`, reloaded from its weights."""
        return self.reloaded_scorer(self.on_planted, self.planted_task)

    @cached_property
    def on_bare(self) -> Run:
        """The model's run on the graph without features."""
        return self.train(self.cases.bare())

    @cached_property
    def under_full_ranking(self) -> Run:
        """The model's run on a random graph, in which all candidates are ranked."""
        return self.train(self.cases.ranking_graph(), protocol=self.cases.ranking_protocol)

    @cached_property
    def ranking_task(self) -> Task:
        """The task of the run `under_full_ranking`."""
        return split_dataset(self.cases.ranking_graph(), self.cases.ranking_protocol, 0)

    @cached_property
    def ranking_model(self) -> ViewedModel:
        """The model of the run `under_full_ranking`, reloaded from its weights."""
        return self.reloaded_model(self.under_full_ranking, self.ranking_task)

    def _with_needed_features(self, dataset: Dataset) -> Dataset:
        """Give a graph random features, if it has none and the model cannot do without."""
        return with_random_features(dataset) if self.model.needs == "features" else dataset
