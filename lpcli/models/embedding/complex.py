"""ComplEx (Trouillon et al. 2016), trained with the N3 penalty (Lacroix et al. 2018)."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch_geometric.nn import ComplEx

from lpcli.arrays import chunks
from lpcli.graph.typed_graph import TypedGraph
from lpcli.models.embedding.declarations import ComplexSettings
from lpcli.models.training import descend
from lpcli.models.transfer import on_device
from lpcli.models.typed_frame import QueryBatch, TypedModel

_SCORES_AT_ONCE = 2**22


class ComplexNetwork(ComplEx):  # type: ignore[misc]
    """PyG's ComplEx, which can also score all the nodes of a query by one matrix product."""

    def score_all(self, batch: QueryBatch) -> Tensor:
        """Give [queries, nodes] the real part of ⟨node, relation, conjugate of each answer⟩."""
        real, imaginary = self.node_emb(batch.nodes), self.node_emb_im(batch.nodes)
        turn_real, turn_imaginary = self.rel_emb(batch.relations), self.rel_emb_im(batch.relations)
        query_real = real * turn_real - imaginary * turn_imaginary
        query_imaginary = real * turn_imaginary + imaginary * turn_real
        scores: Tensor = query_real @ self.node_emb.weight.T
        return scores.addmm(query_imaginary, self.node_emb_im.weight.T)

    def cubed_moduli(self, batch: QueryBatch, answers: Tensor) -> Tensor:
        """Sum the cubes of the moduli in the vectors of a batch's nodes, relations and answers."""
        ends = torch.cat([batch.nodes, answers])
        of_ends = self.node_emb(ends) ** 2 + self.node_emb_im(ends) ** 2
        of_relations = self.rel_emb(batch.relations) ** 2 + self.rel_emb_im(batch.relations) ** 2
        total: Tensor = (of_ends**1.5).sum() + (of_relations**1.5).sum()
        return total


class ComplexN3(TypedModel[ComplexSettings, QueryBatch]):
    """Learns a complex vector for each node, each relation and each inverse relation.

    It is trained by Adagrad, with a softmax over all nodes and a penalty on the cubed moduli.
    """

    network: ComplexNetwork

    @property
    def learns_node_vectors(self) -> bool:
        """Always true: it has nothing but a vector for each training node."""
        return True

    def build_network(self) -> ComplexNetwork:
        """Make the four tables of real and imaginary parts, which start as small Gaussian noise."""
        train = self.train
        network = ComplexNetwork(train.num_nodes, 2 * len(train.relations), self.settings.rank)
        for table in network.parameters():
            nn.init.normal_(table, std=self.settings.initial_scale)
        return network

    def make_optimizers(self) -> None:
        """Make the Adagrad optimiser."""
        self.optimizer = torch.optim.Adagrad(
            self.network.parameters(), self.settings.lr, weight_decay=self.settings.weight_decay
        )

    def batches(self) -> Iterator[tuple[QueryBatch, Tensor]]:
        """Yield one epoch's queries, each with its answer as the label."""
        links = self.random.permutation(self.train.links)[: self.pairs_per_epoch() // 2]
        for questions in chunks(self.shuffled_questions(links), self.settings.batch_size):
            batch = self.as_batch(self.train, questions[:, 0], None)
            yield batch, on_device(questions[:, 1], self.device)

    def step(self, inputs: QueryBatch, labels: Tensor) -> Tensor:
        """Descend on the cross-entropy of the answers among all nodes, plus the N3 penalty."""
        fit = nn.functional.cross_entropy(self.network.score_all(inputs), labels)
        penalty = self.settings.n3 * self.network.cubed_moduli(inputs, labels) / len(labels)
        return descend(self.optimizer, fit + penalty)

    def answerer(self, graph: TypedGraph) -> Callable[[QueryBatch], Tensor]:
        """Give the function that scores all nodes. It reads no link of `graph`."""
        return self.network.score_all

    def queries_at_once(self, graph: TypedGraph) -> int:
        """Bound the matrix of scores."""
        return max(_SCORES_AT_ONCE // graph.num_nodes, 1)
