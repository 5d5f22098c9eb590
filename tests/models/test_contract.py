"""What every registered model, and each variant that it declares, must do."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from lpcli.datasets.catalog import SOURCES
from lpcli.errors import RunError
from lpcli.execution.hardware import claim_hardware
from lpcli.experiments.check_cases import PROTOCOL
from lpcli.experiments.check_graphs import (
    bare,
    planted,
    planted_stream,
    small_structureless,
    typed_planted,
)
from lpcli.experiments.contract import CHANCE_MARGIN, Contract
from lpcli.graph.csr import Csr
from lpcli.models.base import Context, Model
from lpcli.models.declaration import for_hard_negatives
from lpcli.models.ranker import Ranker
from lpcli.models.registry import MODELS
from lpcli.runs.run_folder import read_weights
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.splitting import split_dataset
from tests.graphs import build, random_graph

STATIC = [name for name, model in MODELS.items() if model.needs not in ("time", "relations")]
NEURAL = [name for name, model in MODELS.items() if model.has_setting("weight_decay")]
CASES = {name: (name, {}) for name in STATIC} | {
    f"{name} ({label})": (name, overrides)
    for name, model in MODELS.items()
    for label, overrides in model.variants.items()
    if label not in ("without masking", "without FCT", "patience 10")  # no code of their own
}
CASES["mlp (heuristics)"] = "mlp", {"inputs": "heuristics"}
CASES["gcn (sampled)"] = "gcn", {"fanout": [4, 4], "batch_size": 64}

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def dataset_for(name, plain):
    """A plain dataset, unless the model needs times or relations."""
    makers = {"time": planted_stream, "relations": typed_planted}
    return makers.get(MODELS[name].needs, lambda: plain)()


def quick(name, overrides, brief=False):
    """The default settings, with less training."""
    model = MODELS[name]
    streams = model.family == "subgraph"  # these take many steps per epoch
    smaller = {
        "epochs": 2 if brief else 5 if streams else 40,
        "min_targets": 1 if brief else 12_000,
        "walk_epochs": 1,
        "selector_hidden": 16,
    }
    if name in ("nbfnet", "lpformer"):  # an epoch of theirs has many dear steps
        smaller |= {"epochs": 1 if brief else 4, "hidden": 8, "layers": 2, "batch_size": 64}
    if streams:
        smaller |= {"hops": 1, "batch_size": 32}
    return {key: value for key, value in smaller.items() if model.has_setting(key)} | dict(
        overrides
    )


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def hardware(request):
    yield claim_hardware(request.param, threads=1)
    claim_hardware("cpu", threads=1)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def test_learns_a_planted_graph_and_scores_the_same_after_reloading(case, hardware, tmp_path):
    contract = Contract(MODELS[case[0]], quick(*case), hardware, Store(tmp_path))
    contract.learns()
    # Degrees alone say nothing of the communities.
    assert contract.on_planted.result.test["auc"] > (
        0.5 + CHANCE_MARGIN if case[0] == "pa" else 0.75
    )
    contract.reloads()
    contract.scores_pairs_alone()

    # Weights from any device give the same scores on the CPU.
    stored, train = (
        contract.store.test_scores(contract.on_planted),
        split_dataset(planted(), PROTOCOL, 0).train,
    )
    model = build(case[0], train, **quick(*case))
    model.restore(read_weights(contract.store.folder(contract.on_planted)))
    np.testing.assert_allclose(model.scorer(train)(stored.pairs), stored.scores, 1e-4, 1e-4)


@pytest.mark.slow
def test_stays_at_chance_on_a_random_graph(case, hardware, tmp_path):
    assert Contract(MODELS[case[0]], quick(*case), hardware, Store(tmp_path)).stays_at_chance()


@pytest.mark.parametrize("name", STATIC)
@pytest.mark.slow
def test_stays_at_chance_on_a_sparse_random_graph(name, hardware, tmp_path):
    contract = Contract(MODELS[name], quick(name, {}, brief=True), hardware, Store(tmp_path))
    assert contract.stays_at_chance_when_sparse()


@pytest.mark.parametrize("name", STATIC)
@pytest.mark.slow
def test_stays_at_chance_on_a_directed_weighted_random_graph(name, hardware, tmp_path):
    contract = Contract(MODELS[name], quick(name, {}, brief=True), hardware, Store(tmp_path))
    measured = contract.stays_at_chance_when_directed()
    assert "direction" in MODELS[name].uses or measured.endswith("50.0 against reversed negatives")


@pytest.mark.parametrize("name", STATIC)
@pytest.mark.slow
def test_keeps_the_contract_under_full_ranking_and_for_newcomers(name, hardware, tmp_path):
    contract = Contract(MODELS[name], quick(name, {}, brief=True), hardware, Store(tmp_path))
    contract.stays_at_chance_under_full_ranking()
    contract.rows_agree_with_pairs()
    has_node_vectors = name in ("mf", "node2vec", "lightgcn")
    assert ("refuses" in contract.stays_at_chance_on_newcomers()) == has_node_vectors
    assert ("refuses" in contract.scores_added_nodes()) == has_node_vectors


def contract_of(implementation, folder):
    declaration = replace(MODELS["pa"], implementation=implementation)
    return Contract(declaration, {}, claim_hardware("cpu", 1), Store(folder))


@pytest.mark.parametrize(
    "check", ["stays_at_chance_under_full_ranking", "stays_at_chance_on_newcomers"]
)
def test_a_model_that_knows_the_held_out_links_breaks_the_contract(check, tmp_path):
    class Insider(Model):
        def scorer(self, graph):
            whole = small_structureless().graph
            return lambda pairs: whole.has_links(pairs).astype(float)

    with pytest.raises(RunError, match="held-out links leak"):
        getattr(contract_of(Insider, tmp_path), check)()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows._replace(weights=-rows.weights), "another when it is scored as a pair"),
        (lambda rows: rows.keep_entries(rows.indices % 2 == 0), "leaves out a partner"),
    ],
)
def test_rows_that_differ_from_their_pairs_break_the_contract(spoil, message, tmp_path):
    class TwoFaced(Model):
        def scorer(self, graph):
            scores = np.outer(graph.degrees, graph.degrees).astype(np.float32)
            everyone = range(graph.num_nodes)
            return Ranker.with_rows(
                lambda pairs: scores[*pairs.T],
                lambda nodes: spoil(Csr.from_dense(scores[nodes], everyone)),
                graph.num_nodes,
            )

    with pytest.raises(RunError, match=message):
        contract_of(TwoFaced, tmp_path).rows_agree_with_pairs()


def test_a_table_of_the_training_nodes_breaks_the_contract_unless_it_is_declared(tmp_path):
    class Undeclared(Model):
        def scorer(self, graph):
            return lambda pairs: self.train.degrees[pairs].prod(axis=1)

    class Declared(Undeclared):
        learns_node_vectors = True

    with pytest.raises(RunError, match="learns_node_vectors"):
        contract_of(Undeclared, tmp_path).scores_added_nodes()
    assert "refuses" in contract_of(Declared, tmp_path).scores_added_nodes()


@pytest.mark.parametrize("name", ["stack", "ra", "ease", "graff-lp"])
@pytest.mark.slow
def test_knows_nothing_of_the_future(name, hardware, tmp_path):
    contract = Contract(MODELS[name], quick(name, {}, brief=True), hardware, Store(tmp_path))
    assert contract.stays_at_chance_in_time()
    unchanged_scores = re.search(r"\d+", contract.ignores_later_events())[0]
    assert int(unchanged_scores) > 140


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.needs == "time"])
@pytest.mark.slow
def test_a_temporal_model_keeps_the_whole_contract(name, hardware, tmp_path):
    settings = {"epochs": 3, "hidden": 16, "batch_size": 50, "lr": 0.01} if name == "tgn" else {}
    findings = Contract(MODELS[name], settings, hardware, Store(tmp_path)).findings()
    assert [finding for finding in findings if not finding.passed] == []


@pytest.mark.parametrize("check", ["stays_at_chance_in_time", "ignores_later_events"])
def test_a_model_that_looks_ahead_breaks_the_contract(check, tmp_path):
    class Prophet(Model):
        follows_streams = True

        def scorer(self, graph):
            def score(pairs, visible):  # sees the events of its own time
                ahead = graph.timeline.pairs.take(
                    np.add.outer(visible, range(3)), axis=0, mode="clip"
                )
                return (ahead == pairs[:, None]).all(axis=2).any(axis=1) + ahead.sum(
                    axis=(1, 2)
                ) / 1e3

            return (
                Ranker(score) if self.context.rules.update else lambda pairs: np.zeros(len(pairs))
            )

    declaration = replace(MODELS["edgebank"], implementation=Prophet)
    with pytest.raises(RunError, match=r"leak|changed"):
        getattr(Contract(declaration, {}, claim_hardware("cpu", 1), Store(tmp_path)), check)()


@pytest.mark.slow
def test_keeps_the_rest_of_the_contract_on_two_threads(case, hardware, tmp_path):
    """There, sums can change their order."""
    hardware, store = claim_hardware(hardware.device, threads=2), Store(tmp_path)
    contract = Contract(MODELS[case[0]], quick(*case, brief=True), hardware, store)
    contract.repeats()
    contract.ignores_the_test_links()
    contract.scores_odd_pairs()
    first, other = (
        store.test_scores(run).scores for run in (contract.on_bare, contract.train(bare(), 1))
    )
    assert np.array_equal(first, other) == (not MODELS[case[0]].stochastic)


@pytest.mark.parametrize("name", NEURAL)
@pytest.mark.slow
def test_an_interrupted_run_continues_to_the_same_result(name, hardware, tmp_path, monkeypatch):
    """It is stopped again and again, each time inside the epoch after the next checkpoint."""
    monkeypatch.setattr("lpcli.models.training.CHECKPOINT_SECONDS", 0)
    graph = random_graph(50, 150, dimensions=4)
    dataset = Dataset.from_rows("small", 50, graph.links, graph.features)
    dataset = dataset_for(name, dataset)
    settings = quick(name, {"epochs": 3} | ({"hidden": 8} if name == "tgn" else {}))
    whole, broken = Store(tmp_path / "whole"), Store(tmp_path / "broken")
    expected, epochs_seen = Contract(MODELS[name], settings, hardware, whole).train(dataset), set()

    def interrupt_a_second_epoch(share, activity):
        epochs_seen.add(activity)
        if len(epochs_seen) > 1 and activity.startswith("epoch"):
            raise KeyboardInterrupt

    for attempts in range(1, 10):  # noqa: B007
        epochs_seen.clear()
        with suppress(KeyboardInterrupt):
            run = Contract(
                MODELS[name], settings, hardware, broken, interrupt_a_second_epoch
            ).train(dataset)
            break
    assert attempts >= 3
    np.testing.assert_array_equal(
        broken.test_scores(run).scores, whole.test_scores(expected).scores
    )
    assert (run.result.epochs, run.result.details) == (
        expected.result.epochs,
        expected.result.details,
    )
    assert not broken.workplace(run.spec.name).exists()


class OneDeviceOnly(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t) and t.dim()]
        assert len({tensor.device for tensor in tensors}) <= 1, operation
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    "label",
    # S-VGAE's sampler and PyG's GCN in LPFormer branch on values, which the meta device does not
    # have. LightGCN's network does not take a batch.
    [
        label
        for label, (name, _) in CASES.items()
        if name in NEURAL and name not in ("s-vgae", "lpformer", "lightgcn")
    ],
)
def test_a_training_step_keeps_every_tensor_on_the_chosen_device(label):
    """Without a GPU, torch's meta device stands in for one: it has shapes and no values."""
    name, overrides = CASES[label]
    model = build(name, planted().graph, Context(device="meta"), **quick(name, overrides))
    inputs, labels = next(iter(model.batches()))
    with OneDeviceOnly():
        loss = model.loss(model.network.train()(inputs), labels)
        loss.backward()
    assert loss.device.type == "meta"


class NoSparseProducts(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        layouts = {t.layout for t in tree_leaves((args, kwargs)) if torch.is_tensor(t)}
        assert layouts <= {torch.strided} or "mm" not in str(operation), operation
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", NEURAL)
def test_a_training_step_multiplies_no_sparse_tensor_of_torch(name):
    """On CUDA such a product adds in a changing order, and so the run would not repeat."""
    dataset = dataset_for(name, small_structureless())
    model = build(name, dataset.graph, **quick(name, {}, brief=True))
    model.make_optimizers()
    model.network.train()
    inputs, labels = next(iter(model.batches()))
    with NoSparseProducts():
        assert model.step(inputs, labels).isfinite()


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_declaration_is_complete_and_valid(model):
    assert model.summary
    assert model.citation[-4:].isdigit()
    assert all(field.description for field in model.settings.model_fields.values())
    assert model.presets.keys() <= {*SOURCES, *map(for_hard_negatives, SOURCES)}
    for dataset in model.presets:
        assert model.resolve(dataset, {}) != model.resolve("", {})
    for overrides in model.variants.values():
        assert model.resolve("", overrides) != model.resolve("", {})
        for dataset in model.presets:
            model.resolve(dataset, overrides)
