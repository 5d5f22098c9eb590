"""The models of typed links, against their papers' formulas and the contract."""

import numpy as np
import pytest
import torch

import lpcli
from lpcli.errors import InputError
from lpcli.execution.hardware import claim_hardware
from lpcli.execution.single_run import validator
from lpcli.experiments.contract import Contract
from lpcli.models.base import Context
from lpcli.models.boosted.typed_training import avoids_linked_pairs
from lpcli.models.registry import MODELS
from lpcli.models.typed_frame import QueryBatch
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol, with_typed_links
from lpcli.tasks.queries import Queries
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Task
from tests.typed_graphs import as_pairs, random_triples, towns, typed_graph, with_inverses

TRIPLES = random_triples(0)
GRAPH = typed_graph(TRIPLES)
EVERY_QUESTION = as_pairs(GRAPH, np.argwhere(np.ones((14, 6, 14))))
QUICK = {
    "complex": {"epochs": 15, "rank": 16},
    "rotate": {"epochs": 12, "rank": 16, "lr": 0.05, "negatives": 16, "margin": 4.0},
    "nbfnet": {"epochs": 3, "hidden": 12, "layers": 3, "lr": 0.02},
    "stack": {"min_targets": 1},
}

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def build(name, **settings):
    return MODELS[name].build(MODELS[name].resolve("", settings), GRAPH, Context())


def all_scores(model):
    """Give [node, relation or inverse, answer]."""
    return model.scorer(GRAPH)(EVERY_QUESTION).reshape(14, 6, 14)


def test_complex_is_the_real_part_of_a_trilinear_product_with_a_cubic_penalty():
    model = build("complex", rank=5, initial_scale=1.0, n3=0.3, lr=1e-9)
    tables = model.weights()
    nodes = tables["node_emb.weight"] + 1j * tables["node_emb_im.weight"]
    relations = tables["rel_emb.weight"] + 1j * tables["rel_emb_im.weight"]
    expected = np.einsum("hk,rk,tk->hrt", nodes, relations, nodes.conj()).real
    np.testing.assert_allclose(all_scores(model), expected, atol=1e-4)

    h, r, t = np.array(TRIPLES).T
    with torch.no_grad():  # PyG's own scores of single triples
        np.testing.assert_allclose(
            model.network(*map(torch.tensor, (h, r, t))), expected[h, r, t], atol=1e-4
        )
    cross_entropy = np.log(np.exp(expected[h, r]).sum(axis=1)) - expected[h, r, t]
    cubes = sum((np.abs(part) ** 3).sum(axis=1) for part in (nodes[h], relations[r], nodes[t]))
    model.make_optimizers()
    loss = model.step(QueryBatch(torch.tensor(h), torch.tensor(r)), torch.tensor(t))
    assert loss.item() == pytest.approx(np.mean(cross_entropy + 0.3 * cubes), rel=1e-4)


def test_rotate_adds_up_the_moduli_and_weighs_its_negatives_by_their_scores():
    model = build("rotate", rank=5, margin=3.0, negatives=4, adversarial_sharpness=0.5, lr=1e-9)
    real, imaginary = model.weights()["nodes"]
    nodes = real + 1j * imaginary
    rotations = np.exp(1j * model.weights()["angles"] * np.pi / ((3 + 2) / 5))
    turned = nodes[:, None, None] * rotations[None, :, None]
    forward = 3 - np.abs(turned - nodes[None, None]).sum(axis=3)
    expected = np.concatenate([forward, forward.transpose(2, 1, 0)], axis=1)
    np.testing.assert_allclose(all_scores(model), expected, atol=1e-4)

    batch, labels = next(model.batches())
    h, r, partners = (each.numpy() for each in batch.queries)
    true = with_inverses(TRIPLES)
    assert [[(a, b, c) in true for c in row] for a, b, row in zip(h, r, partners, strict=True)] == (
        [[True, False, False, False, False]] * len(h)
    )
    counts = [
        sum(x[:2] == (a, b) or x[:2] == (c, (b + 3) % 6) for x in true) + 6
        for a, b, c in zip(h, r, partners[:, 0], strict=True)
    ]
    scores = expected[h[:, None], r[:, None], partners]
    hardness = np.exp(0.5 * scores[:, 1:])
    hardness /= hardness.sum(axis=1, keepdims=True)
    losses = np.logaddexp(0, -scores[:, 0]) + (hardness * np.logaddexp(0, scores[:, 1:])).sum(
        axis=1
    )
    model.make_optimizers()
    expected_loss = np.average(losses, weights=np.power(counts, -0.5)) / 2
    assert model.step(batch, labels).item() == pytest.approx(expected_loss, rel=1e-4)


@pytest.mark.parametrize("aggregation", ["sum", "pna"])
@pytest.mark.parametrize("dependent", [False, True])
@torch.no_grad()
def test_nbfnet_passes_one_distmult_message_along_each_link_and_its_inverse(aggregation, dependent):
    model = build("nbfnet", hidden=4, layers=2, aggregation=aggregation, query_dependent=dependent)
    network = model.network
    links = with_inverses(TRIPLES)
    log_counts = torch.tensor(
        [1.0 + sum(t == node for _, _, t in links) for node in range(14)]
    ).log()

    def summaries(messages, node):
        if aggregation == "sum":
            return [messages.sum(0)]
        deviation = messages.var(0, correction=0).clamp(min=1e-6).sqrt()
        scale = log_counts[node] / log_counts.mean()
        statistics = messages.mean(0), messages.amax(0), messages.amin(0), deviation
        return [each * factor for each in statistics for factor in (1, scale, 1 / scale)]

    scores = all_scores(model)
    for start, relation in [(0, 0), (5, 4)]:
        query = network.queries.weight[relation]
        boundary = torch.zeros(14, 4)
        boundary[start] = query
        states = boundary
        for step in network.steps:
            vectors = step.relations(query).view(6, 4) if dependent else step.relations.weight
            inputs = []
            for node in range(14):
                messages = [states[h] * vectors[r] for h, r, t in links if t == node]
                messages = torch.stack([*messages, boundary[node]])
                inputs.append(torch.cat([states[node], *summaries(messages, node)]))
            states = step.norm(step.combine(torch.stack(inputs))).relu() + states
        expected = network.head(torch.cat([states, query.expand(14, 4)], dim=1))[:, 0]
        np.testing.assert_allclose(scores[start, relation], expected, atol=1e-3)


@pytest.mark.parametrize("aggregation", ["sum", "pna"])
def test_nbfnet_has_the_same_gradient_when_its_queries_go_one_at_a_time(aggregation, monkeypatch):
    def loss_and_gradients():
        model = build("nbfnet", hidden=4, layers=2, batch_size=7, aggregation=aggregation)
        model.make_optimizers()
        passes = []
        model.network.register_forward_hook(lambda *_: passes.append(1))
        loss = model.step(*next(iter(model.batches())))
        return len(passes), (loss, [parameter.grad for parameter in model.network.parameters()])

    num_passes, together = loss_and_gradients()
    assert num_passes == 1
    monkeypatch.setattr("lpcli.models.pairwise.typed_nbfnet._TRAINING_VALUES", 1)
    num_passes, one_at_a_time = loss_and_gradients()
    assert num_passes == 7
    torch.testing.assert_close(one_at_a_time, together)


@pytest.mark.parametrize("whole_pairs", [False, True])
def test_nbfnet_hides_the_links_that_it_trains_on(whole_pairs):
    model = build("nbfnet", batch_size=8, hide_whole_pairs=whole_pairs)
    for (messages, queries, _), _ in model.batches():
        asked = zip(queries.nodes.tolist(), queries.partners[:, 0].tolist(), strict=True)
        pairs = set(map(frozenset, asked))
        hidden = sum(frozenset((h, t)) in pairs for h, _, t in TRIPLES)
        visible = (messages.counts.sum().item() - 14) / 2
        assert visible == len(TRIPLES) - (hidden if whole_pairs else len(queries.nodes))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("name", QUICK)
@pytest.mark.slow
def test_a_model_of_typed_links_keeps_the_contract(name, device, tmp_path):
    contract = Contract(MODELS[name], QUICK[name], claim_hardware(device, 1), Store(tmp_path))
    if MODELS[name].needs == "relations":
        assert [finding for finding in contract.findings() if not finding.passed] == []
    else:  # the other tests make its checks on untyped graphs
        assert contract.learns_typed_links()
        assert contract.stays_at_chance_when_typed()
        assert contract.ignores_typed_test_links()
    claim_hardware("cpu", 1)


def test_the_contract_finds_copies_that_are_not_held_out_together(tmp_path, monkeypatch):
    monkeypatch.setattr("lpcli.tasks.typed_splits.copied_relations", lambda graph: [])
    contract = Contract(MODELS["stack"], QUICK["stack"], claim_hardware("cpu", 1), Store(tmp_path))
    with pytest.raises(lpcli.RunError, match="with inverses: held-out links leak"):
        contract.stays_at_chance_when_typed()


def test_a_model_without_relations_cannot_learn_the_planted_typed_graph(tmp_path):
    contract = Contract(MODELS["item-knn"], {}, claim_hardware("cpu", 1), Store(tmp_path))
    with pytest.raises(lpcli.RunError, match="without using the relations"):
        contract.learns_typed_links()


def test_an_embedding_of_relations_refuses_an_untyped_graph():
    with pytest.raises(InputError, match="--relation"):
        MODELS["complex"].build(MODELS["complex"].resolve("", {}), GRAPH.merged(), Context())


@pytest.mark.parametrize("metric", ["mrr", "auc", "recall@10"])
@pytest.mark.parametrize("only_sole", [False, True])
def test_stack_learns_from_validation_whether_held_out_pairs_have_other_links(only_sole, metric):
    pairs = sorted({(h, t) for h, _, t in random_triples(1, 100, count=700) if h < t})
    train = [(h, 0, t) for h, t in pairs[60:]] + [(h, 1, t) for h, t in pairs[60:200]]
    held_out = [(h, 1, t) for h, t in (pairs[:60] if only_sole else pairs[:40] + pairs[200:220])]
    graph = typed_graph(train, 100)
    queries = Queries(as_pairs(graph, held_out))
    dataset = Dataset.from_split(
        "given", Task(graph, queries, Queries(as_pairs(graph, [(0, 2, 1)]))), graph.links
    )
    valid = split_dataset(dataset, with_typed_links(Protocol(split="official")), 0).valid_part
    validate = validator(MODELS["stack"], valid, 1.0, metric)
    assert avoids_linked_pairs(graph, validate) == only_sole


def test_stack_serves_a_graph_with_new_entities_and_the_same_relations(tmp_path):
    [run] = lpcli.train("stack", lpcli.load(towns()[0], relation="relation"), runs=tmp_path).folders
    other, homes = towns(people=120, seed=1)
    other = other[other.relation != "likes"].replace(r"^(\w+\d)$", r"new_\1", regex=True)
    asked = [f"new_{person}" for person in homes]
    found = lpcli.predict(run, dataset=other, nodes=asked, top=1, target_relation="lives_in")
    assert sum(found.target == [f"new_{town}" for town in homes.values()]) >= 9
