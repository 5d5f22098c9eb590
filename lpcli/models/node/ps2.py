"""PS2 (Tan et al. 2023): a selector picks for each pair how many hops to read around each end."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor, nn
from torch.func import functional_call

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph
from lpcli.models.base import Training, Validate
from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureRows
from lpcli.models.node.clipping import clip_before_each_step
from lpcli.models.node.declarations import Ps2Settings
from lpcli.models.node.decoders import mlp_head
from lpcli.models.node.frame import NodeBatch, NodeModel
from lpcli.models.node.layers import GcnLayer
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import ends

_LabelledBatch: TypeAlias = tuple[NodeBatch, Tensor]

_SELECTOR_PREFIX = "decoder.selector."  # of the names of the selector's parameters
_PROBE_LENGTH = 0.01  # of the finite difference, in weight space


class AllDepthsEncoder(nn.Module):
    """A GCN encoder that keeps the output of every layer, not only that of the last."""

    def __init__(self, dimensions: int, settings: Ps2Settings) -> None:
        """Build the GCN layers on `dimensions` inputs, with a ReLU and dropout between them."""
        super().__init__()
        input_widths = [dimensions] + [settings.hidden] * (settings.layers - 1)
        self.layers = nn.ModuleList(GcnLayer(width, settings.hidden) for width in input_widths)
        self.between = nn.Sequential(nn.ReLU(), Dropout(settings.dropout))

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give [nodes, layers, hidden]: each node's vector after each layer."""
        outputs: list[Tensor] = []
        for layer in self.layers:
            inputs = self.between(outputs[-1]) if outputs else nodes
            outputs.append(layer(inputs, messages))
        return torch.stack(outputs, dim=1)


class SelectingDecoder(nn.Module):
    """A decoder that selects a depth for each end of a pair, and scores those vectors' product.

    Attributes:
        selector: The MLP that rates the product of each combination of two depths.
        searching: Whether the selector is still being trained, and so selects softly.
    """

    def __init__(self, settings: Ps2Settings) -> None:
        """Build the selector, an MLP that rates each combination of depths, and the scoring MLP.

        The decoder starts outside the search, and so selects only the best-rated combination.
        """
        super().__init__()
        width = settings.selector_hidden
        self.selector = nn.Sequential(
            nn.Linear(settings.hidden, width, bias=False),
            nn.ReLU(),
            nn.Linear(width, width, bias=False),
            nn.ReLU(),
            nn.Linear(width, 1, bias=False),
        )
        self.head = mlp_head(settings.hidden, settings)
        self.temperature = settings.temperature
        self.searching = False

    def selection_weights(self, products: Tensor) -> Tensor:
        """Weigh each pair's combinations of depths: by a softmax in the search, and then one-hot.

        Args:
            products: [pairs, layers², hidden] the product of the ends' vectors in each combination.

        Returns:
            [pairs, layers², 1] weights that sum to 1 for each pair.
        """
        if self.searching:
            weights: Tensor = (self.selector(products) / self.temperature).softmax(1)
            return weights
        with torch.no_grad():
            ratings = self.selector(products)
            best = ratings.argmax(1, keepdim=True)
            return torch.zeros_like(ratings).scatter(1, best, 1.0)

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits from the [nodes, layers, hidden] output of `AllDepthsEncoder`."""
        first, second = ends(vectors, pairs)
        products = (first[:, :, None] * second[:, None]).flatten(1, 2)  # [pairs, layers², hidden]
        selected = (self.selection_weights(products) * products).sum(1)
        logits: Tensor = self.head(selected)
        return logits


class _SearchSplit(NamedTuple):
    """The training links, divided between the two parts of PS2 that learn during its search.

    Attributes:
        graph: The links on which the GCN and the head train, and which carry the messages.
        selector_links: [links, 2] the remaining links, on which the selector trains.
    """

    graph: Graph
    selector_links: Pairs


class Ps2(NodeModel[Ps2Settings]):
    """PS2 is a GCN with a selector, which chooses for each pair the depths at which it is read.

    It trains in two phases. In the search, the selector and the predictor, which is the GCN and the
    head, take steps in turn. The selector learns on a slice of the training links, never on the
    validation links. It is then frozen, and the predictor is fine-tuned on all training links.
    """

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make a GCN that gives each node's vector after every one of its layers."""
        return AllDepthsEncoder(dimensions, self.settings)

    def build_decoder(self) -> nn.Module:
        """Make the decoder that selects a depth for each end of a pair, and keep it."""
        self.decoder = SelectingDecoder(self.settings)
        return self.decoder

    def fit(self, validate: Validate) -> Training:
        """Run the search and then the fine-tuning, and return their joint history."""
        self._search_split  # noqa: B018  # drawn before a checkpoint can move the random stream on
        self.decoder.searching = True
        search = super().fit(validate)
        self.decoder.searching = False
        fine_tuning = super().fit(validate)
        return search.then(fine_tuning)

    def make_optimizers(self) -> None:
        """Make one optimiser for the predictor and one for the selector, at this phase's rate."""
        lr = self.settings.lr if self.decoder.searching else self.settings.finetune_lr
        self.optimizer = self.adam(self._predictor_weights().values(), lr)
        self.selector_optimizer = self.adam(self.decoder.selector.parameters(), lr)
        max_norm = self.settings.max_gradient_norm
        if max_norm is not None:
            clip_before_each_step(self.optimizer, max_norm)
            clip_before_each_step(self.selector_optimizer, max_norm)

    def batches(self) -> Iterator[tuple[NodeBatch, Tensor]]:
        """Yield an epoch's batches for the predictor. The search omits the selector's links."""
        graph = self._search_split.graph if self.decoder.searching else self.train
        return self.epoch_batches(graph)

    def step(self, inputs: NodeBatch, labels: Tensor) -> Tensor:
        """Train the predictor on a batch, after a step of the selector if the search is on."""
        if self.decoder.searching:
            self._selector_step((inputs, labels))
        return super().step(inputs, labels)

    def selector_gradients(
        self, training: _LabelledBatch, held_out: _LabelledBatch
    ) -> list[Tensor]:
        """Differentiate the held-out loss by the selector, through a look-ahead of the predictor.

        The look-ahead is one step of gradient descent on `training`. The selector acts on the
        held-out loss directly, and also by changing that step. A finite difference estimates the
        second part, which would otherwise need second derivatives.

        Returns:
            A gradient for each of the selector's parameters, in their order.
        """
        lr = self.settings.lr
        predictor = list(self._predictor_weights().values())
        selector = list(self.decoder.selector.parameters())

        inputs, labels = training
        training_loss = self.loss(self.network(inputs), labels)
        training_gradients = torch.autograd.grad(training_loss, predictor)
        held_out_loss = self._loss_after_move(held_out, -lr, training_gradients)
        held_out_gradients = torch.autograd.grad(held_out_loss, [*selector, *predictor])
        direct_parts = held_out_gradients[: len(selector)]
        direction = held_out_gradients[len(selector) :]

        probe = _PROBE_LENGTH / (float(torch.nn.utils.get_total_norm(direction)) + 1e-12)
        loss_ahead = self._loss_after_move(training, probe, direction)
        loss_behind = self._loss_after_move(training, -probe, direction)
        indirect_parts = torch.autograd.grad((loss_ahead - loss_behind) / (2 * probe), selector)
        return [
            direct - lr * indirect
            for direct, indirect in zip(direct_parts, indirect_parts, strict=True)
        ]

    def _selector_step(self, training: _LabelledBatch) -> None:
        """Update the selector once, on a batch of its own links, given the predictor's batch."""
        graph, selector_links = self._search_split
        positions = self.random.permutation(len(selector_links))[: self.settings.batch_size]
        held_out = self.labelled_batch(selector_links[positions], self.messages(graph))
        self.network.eval()  # dropout would drown the finite difference
        gradients = self.selector_gradients(training, held_out)
        self.network.train()
        for parameter, gradient in zip(self.decoder.selector.parameters(), gradients, strict=True):
            parameter.grad = gradient
        self.selector_optimizer.step()

    def _loss_after_move(
        self, batch: _LabelledBatch, step_size: float, direction: Sequence[Tensor]
    ) -> Tensor:
        """Compute a batch's loss as if `step_size` times `direction` were added to the predictor.

        The weights themselves stay as they are.
        """
        inputs, labels = batch
        named_weights = self._predictor_weights().items()
        moved_weights = {
            name: weight + step_size * change
            for (name, weight), change in zip(named_weights, direction, strict=True)
        }
        logits = functional_call(self.network, moved_weights, (inputs,))
        return self.loss(logits, labels)

    def _predictor_weights(self) -> dict[str, nn.Parameter]:
        """Give all the network's parameters but the selector's, by name."""
        return {
            name: weight
            for name, weight in self.network.named_parameters()
            if not name.startswith(_SELECTOR_PREFIX)
        }

    @cached_property
    def _search_split(self) -> _SearchSplit:
        """The training graph less a random share of its links, and those links for the selector."""
        links = self.train.links
        num_selector_links = math.ceil(self.settings.search_share * len(links))
        positions = self.random.permutation(len(links))[:num_selector_links]
        return _SearchSplit(self.train.without(positions), links[positions])
