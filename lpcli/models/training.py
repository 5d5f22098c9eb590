"""The one training loop: epochs, validation, early stopping and checkpoints."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from lpcli.arrays import Array
from lpcli.errors import RunError
from lpcli.graph.graph import Features, Graph
from lpcli.kernels.warm_up import timed_without_compiling
from lpcli.models.base import Context, Epoch, Model, Training, Validate, require_like_features
from lpcli.models.checkpoints import TrainingState
from lpcli.models.features import NodeFeatures
from lpcli.models.logged_values import LoggedValues
from lpcli.models.settings import TrainingSettings

SettingsT = TypeVar("SettingsT", bound=TrainingSettings)
Inputs = TypeVar("Inputs")

CHECKPOINT_SECONDS = 2.0  # shorter epochs share a checkpoint, which would cost more than they do


def descend(optimizer: Optimizer, loss: Tensor) -> Tensor:
    """Take one step of gradient descent on a loss, and return the loss without its gradient."""
    return descend_on_sum(optimizer, [loss])


def descend_on_sum(optimizer: Optimizer, losses: Iterable[Tensor]) -> Tensor:
    """Take one step of gradient descent on a sum of losses, and return that sum.

    If the losses come from a generator, only one of them takes memory at a time.
    """
    optimizer.zero_grad()
    values = []
    for loss in losses:
        # By default a GPU's backward pass is handed to another thread, which a short step pays for.
        with torch.autograd.set_multithreading_enabled(False):
            loss.backward()
        values.append(loss.detach())
    optimizer.step()
    return reduce(torch.add, values)


class NeuralModel(Model[SettingsT], Generic[SettingsT, Inputs]):
    """The base of models that train a torch network, with early stopping and checkpoints.

    A subclass supplies its network, its batches and its scorer, and may replace `step`.

    Attributes:
        features: The training graph's features as the network reads them, or None if it does not.
        negatives: What the task says to train against.
        random: The generator for shuffling links and drawing negatives.
    """

    optimizer: Optimizer

    def __init__(self, settings: SettingsT, train: Graph, context: Context) -> None:
        """Prepare the features and the training negatives, and build the network on the device.

        The context's seed first seeds the model's own generator and torch's global one.
        """
        super().__init__(settings, train, context)
        self.device = torch.device(context.device)
        self._reads_features = settings.reads_features and train.features is not None
        self.features: NodeFeatures | None = None
        if self._reads_features:
            self.features = NodeFeatures(self.rescaled(train.features))
        self._other_features: WeakKeyDictionary[Graph, NodeFeatures] = WeakKeyDictionary()
        self.negatives = context.rules.training_negatives(train)
        # A list seeds another stream than the split, which takes the same number on its own.
        self.random = np.random.RandomState([context.seed, 1])
        torch.manual_seed(context.seed)
        self.network = self.build_network().to(self.device).eval()
        self._num_fits = 0  # a model may train in several phases
        self._logged = LoggedValues()

    @property
    def valid_share(self) -> float:
        """The share of the validation pairs that are scored, as the settings give it."""
        return self.settings.valid_share

    def rescaled(self, features: Features) -> Features:
        """Bring any graph's features to the scale on which the network reads them."""
        return features

    def features_of(self, graph: Graph) -> NodeFeatures | None:
        """Return a graph's node features as the network reads them, or None if it reads none.

        Raises:
            InputError: If the graph has nodes that the model cannot score, or other features.
        """
        if graph.num_nodes != self.train.num_nodes:
            self.require_new_nodes()
        if graph.features is self.train.features or not self._reads_features:
            return self.features
        if graph not in self._other_features:
            features = self.rescaled(require_like_features(graph, self.train))
            self._other_features[graph] = NodeFeatures(features)
        return self._other_features[graph]

    @abstractmethod
    def build_network(self) -> nn.Module:
        """Make the module that turns a batch's inputs into one logit per pair."""

    def count_targets(self, total: int) -> int:
        """Say how many of `total` links an epoch trains on, by `target_share` and `max_targets`."""
        by_share = math.ceil(self.settings.target_share * total)
        return min(by_share, self.settings.max_targets or total)

    @abstractmethod
    def pairs_per_epoch(self) -> int:
        """Count the positives and negatives that an epoch trains on, to report its progress."""

    @abstractmethod
    def batches(self) -> Iterator[tuple[Inputs, Tensor]]:
        """Yield one epoch's batches: the network's inputs with their 0/1 labels, on the device."""

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Compute the loss of a batch, which by default is the mean binary cross-entropy."""
        return nn.functional.binary_cross_entropy_with_logits(logits, labels)

    def make_optimizers(self) -> None:
        """Create the optimisers as attributes of the model, which is how checkpoints find them."""
        self.optimizer = self.adam(self.network.parameters(), self.settings.lr)

    def step(self, inputs: Inputs, labels: Tensor) -> Tensor:
        """Update the weights on one batch, and return its loss."""
        logits = self.network(inputs)
        return descend(self.optimizer, self.loss(logits, labels))

    def log(self, name: str, value: Tensor | float) -> None:
        """Log a number in a training step. The run's history keeps its mean over each epoch."""
        self._logged.add(name, value)

    def adam(self, parameters: Iterable[Any], lr: float) -> Optimizer:
        """Make an Adam optimiser with the model's weight decay."""
        return torch.optim.Adam(parameters, lr, weight_decay=self.settings.weight_decay, fused=True)

    def fit(self, validate: Validate) -> Training:
        """Train until validation stops improving, and keep the best epoch's weights.

        If the context has a checkpoint of this fit, training goes on from there.
        """
        self.make_optimizers()
        optimizers = [each for each in vars(self).values() if isinstance(each, Optimizer)]
        state = TrainingState(self.network, optimizers, self.random, self.device, self.counts)
        self._num_fits += 1
        checkpoint = self._checkpoint_path()
        if checkpoint:
            state.load(checkpoint)
        resumed_seconds = state.seconds
        saved_at = state.seconds
        while not Training.from_history(state.history).finished(
            self.settings.epochs, self.settings.patience
        ):
            self._add_epoch(state, validate)
            if checkpoint and state.seconds - saved_at >= CHECKPOINT_SECONDS:
                state.save(checkpoint)
                saved_at = state.seconds
        self.restore(state.best_weights)
        self.network.zero_grad()  # frees memory for scoring
        return Training.from_history(state.history, resumed_seconds)

    def _checkpoint_path(self) -> Path | None:
        """Name the checkpoint file of the current fit, or give None if the run keeps none."""
        if self.context.checkpoints is None:
            return None
        return self.context.checkpoints / f"{type(self).__name__}-{self._num_fits}.safetensors"

    def _add_epoch(self, state: TrainingState, validate: Validate) -> None:
        """Train and validate one more epoch. Record it in `state`, with its weights if the best."""
        epoch = len(state.history) + 1
        activity = f"epoch {epoch}"
        if state.history:
            best_score = max(earlier.valid for earlier in state.history)
            activity += f", best validation {100 * best_score:.2f}"
        started = time.perf_counter()
        train_epoch = partial(self._train_epoch, epoch, activity)
        (loss, num_pairs), training_seconds = timed_without_compiling(train_epoch)
        logged = self._logged.end_epoch()
        score = validate(self.scorer(self.train))
        state.history.append(Epoch(loss, score, num_pairs, training_seconds, logged))
        if Training.from_history(state.history).best_epoch == epoch:
            state.best_weights = self.weights()
        state.seconds += time.perf_counter() - started

    def _train_epoch(self, epoch: int, activity: str) -> tuple[float, int]:
        """Take a step on each of an epoch's batches. Return the mean loss and the number of pairs.

        Args:
            activity: The words that go with the reports of progress.
        """
        self.network.train()
        total_loss = torch.zeros((), device=self.device)
        num_pairs = 0
        num_passes = self.settings.passes_per_epoch
        for _ in range(num_passes):
            for inputs, labels in self.batches():
                self._logged.start_step(len(labels))
                total_loss += self.step(inputs, labels) * len(labels)
                num_pairs += len(labels)
                epochs_done = epoch - 1 + num_pairs / (num_passes * self.pairs_per_epoch())
                self.context.progress(epochs_done / self.settings.epochs, activity)
        self.network.eval()
        mean_loss = total_loss.item() / num_pairs  # the epoch's only wait for the device
        if not math.isfinite(mean_loss):
            raise RunError(f"the loss is not finite in epoch {epoch}. Try a lower --set lr=...")
        return mean_loss, num_pairs

    def weights(self) -> dict[str, Array]:
        """Copy the network's state dict, with its parameters and buffers, into NumPy arrays."""
        return {key: value.cpu().numpy().copy() for key, value in self.network.state_dict().items()}

    def restore(self, weights: dict[str, Array]) -> None:
        """Load into the network the state dict that `weights` returned as arrays."""
        tensors = {key: torch.as_tensor(array) for key, array in weights.items()}
        self.network.load_state_dict(tensors)

    def count_parameters(self) -> int:
        """Count the entries of all of the network's parameters."""
        return sum(parameter.numel() for parameter in self.network.parameters())
