"""What every registered model, and each variant that it declares, must do."""

from contextlib import suppress

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from lpcli.data.catalog import SOURCES
from lpcli.data.dataset import Dataset
from lpcli.data.protocol import Protocol
from lpcli.experiments.evaluator import evaluate, score_pairs
from lpcli.experiments.execution.hardware import claim_hardware
from lpcli.experiments.records import RunSpec, Setup
from lpcli.experiments.saved_run import SavedRun
from lpcli.experiments.single_run import train_run
from lpcli.experiments.store import Store, read_weights
from lpcli.models.base import Context
from lpcli.models.registry import MODELS
from tests.graphs import build, graph_of, random_graph, split_graph

PROTOCOL = Protocol(split="60/10/30")
CHANCE_MARGIN = 0.075  # 3.5 standard errors of an AUC over 360 links and 360 non-links

CASES = {name: (name, {}) for name in MODELS} | {
    f"{name} ({label})": (name, overrides)
    for name, model in MODELS.items()
    for label, overrides in model.variants.items()
    if label not in ("without masking", "without FCT", "patience 10")  # no code of their own
}
CASES["mlp (heuristics)"] = "mlp", {"inputs": "heuristics"}
CASES["gcn (sampled)"] = "gcn", {"fanout": [4, 4], "batch_size": 64}

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def quick(name, overrides, brief=False):
    """The default settings, with less training."""
    model = MODELS[name]
    streams = model.family == "subgraph"  # these take many steps per epoch
    smaller = {
        "epochs": 2 if brief else 5 if streams else 40,
        "walk_epochs": 1,
        "selector_hidden": 16,
    }
    if streams:
        smaller |= {"hops": 1, "batch_size": 32}
    return {key: value for key, value in smaller.items() if model.has_setting(key)} | dict(
        overrides
    )


def planted():
    """Communities, uneven degrees, and features that tell the community."""
    random, size = np.random.RandomState(1), 150
    community, activity = np.arange(size) % 6, random.lognormal(sigma=0.9, size=size)
    a, b = np.triu_indices(size, k=1)
    affinity = activity[a] * activity[b] * np.where(community[a] == community[b], 100, 1)
    chosen = random.choice(len(a), 800, replace=False, p=affinity / affinity.sum())
    features = (np.eye(6)[community] + 0.2 * random.randn(size, 6)).astype(np.float32)
    return Dataset.from_rows("planted", size, np.column_stack([a[chosen], b[chosen]]), features)


def structureless():
    graph = random_graph(200, 1200, dimensions=6)
    return Dataset.from_rows("random", graph.num_nodes, graph.links, graph.features)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def hardware(request):
    yield claim_hardware(request.param, threads=1)
    claim_hardware("cpu", threads=1)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def train(name, settings, dataset, store, hardware, seed=0, progress=lambda share, activity: None):
    resolved = MODELS[name].resolve("", settings).model_dump()
    setup = Setup(
        model=name,
        revision=MODELS[name].revision,
        settings=resolved,
        dataset=dataset.name,
        protocol=PROTOCOL,
    )
    spec = RunSpec(setup=setup, fingerprint=dataset.fingerprint, split_seed=0, seed=seed)
    store.save_graph(dataset)
    return train_run(spec, dataset, store, hardware, progress)


def test_learns_a_planted_graph_and_scores_the_same_after_reloading(case, hardware, tmp_path):
    name, settings = case[0], quick(*case)
    store, dataset = Store(tmp_path), planted()
    run = train(name, settings, dataset, store, hardware)
    # Degrees alone say nothing of the communities.
    assert run.result.test["auc"] > (0.5 + CHANCE_MARGIN if name == "pa" else 0.75)
    assert not run.result.nearly_constant

    again, _ = SavedRun(store.folder(run), None).rescore(
        None, hardware, lambda share, activity: None
    )
    assert (again.result.valid, again.result.test) == (run.result.valid, run.result.test)

    # Reloaded on the CPU: each pair alone and turned round, against its score in the full batch.
    graph = split_graph(dataset.graph, PROTOCOL, 0).train
    model = build(name, graph, **settings)
    model.restore(read_weights(store.folder(run)))
    scorer, stored = model.scorer(graph), store.test_scores(run)
    alone = [score_pairs(scorer, pair[None, ::-1])[0] for pair in stored.pairs[:40]]
    np.testing.assert_allclose(alone, stored.scores[:40], rtol=1e-4, atol=1e-4)


def test_stays_at_chance_on_a_random_graph(case, hardware, tmp_path):
    run = train(case[0], quick(*case), structureless(), Store(tmp_path), hardware)
    assert abs(run.result.test["auc"] - 0.5) < CHANCE_MARGIN


def test_the_chance_check_catches_a_leak():
    graph = structureless().graph
    split = split_graph(graph, PROTOCOL, 0)
    leaking = build("ppr", split.train).scorer(graph)
    assert evaluate(leaking, split.test).metrics["auc"] > 0.5 + CHANCE_MARGIN


def test_a_seed_repeats_exactly_on_a_graph_without_features(case, hardware, tmp_path):
    """On two threads, where sums can change their order, and with a hub and isolated nodes."""
    hardware, store = claim_hardware(hardware.device, threads=2), Store(tmp_path)
    links = [*random_graph(50, 100).links, *((0, node) for node in range(1, 50))]
    dataset = Dataset.from_rows("bare", 53, graph_of(links).links)
    first, other, second = (
        store.test_scores(
            train(case[0], quick(*case, brief=True), dataset, store, hardware, seed)
        ).scores
        for seed in (3, 4, 3)
    )
    np.testing.assert_array_equal(first, second)
    assert np.array_equal(first, other) == (MODELS[case[0]].family == "heuristic")


@pytest.mark.parametrize("name", [name for name in MODELS if MODELS[name].has_setting("lr")])
def test_an_interrupted_run_continues_to_the_same_result(name, hardware, tmp_path, monkeypatch):
    """It is stopped again and again, each time inside the epoch after the next checkpoint."""
    monkeypatch.setattr("lpcli.models.training.CHECKPOINT_SECONDS", 0)
    graph = random_graph(50, 150, dimensions=4)
    dataset = Dataset.from_rows("small", 50, graph.links, graph.features)
    settings = quick(name, {"epochs": 3})
    whole, broken = Store(tmp_path / "whole"), Store(tmp_path / "broken")
    expected, epochs_seen = train(name, settings, dataset, whole, hardware), set()

    def interrupt_a_second_epoch(share, activity):
        epochs_seen.add(activity)
        if len(epochs_seen) > 1 and activity.startswith("epoch"):
            raise KeyboardInterrupt

    for attempts in range(1, 10):  # noqa: B007
        epochs_seen.clear()
        with suppress(KeyboardInterrupt):
            run = train(name, settings, dataset, broken, hardware, 0, interrupt_a_second_epoch)
            break
    assert attempts >= 3
    np.testing.assert_array_equal(
        broken.test_scores(run).scores, whole.test_scores(expected).scores
    )
    assert (run.result.epochs, run.result.details) == (
        expected.result.epochs,
        expected.result.details,
    )
    assert not broken.workplace(run.spec).exists()


@pytest.mark.parametrize("name", MODELS)
def test_odd_pairs_of_official_splits_get_finite_scores(name):
    """A node with itself, a pair that is an input link, and nodes without links."""
    graph = graph_of([*random_graph(12, 30).links], num_nodes=14)
    pairs = np.array([[3, 3], graph.links[0], [12, 13], [13, 13]])
    assert np.isfinite(build(name, graph, **quick(name, {})).scorer(graph)(pairs)).all()


class OneDeviceOnly(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t) and t.dim()]
        assert len({tensor.device for tensor in tensors}) <= 1, operation
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    "label",
    # S-VGAE's sampler branches on values, which the meta device does not have.
    [
        label
        for label, (name, _) in CASES.items()
        if MODELS[name].has_setting("lr") and name != "s-vgae"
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


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_declaration_is_complete_and_valid(model):
    assert model.summary
    assert model.citation[-4:].isdigit()
    assert all(field.description for field in model.settings.model_fields.values())
    assert model.presets.keys() <= SOURCES.keys()
    for dataset in model.presets:
        assert model.resolve(dataset, {}) != model.resolve("", {})
    for overrides in model.variants.values():
        assert model.resolve("", overrides) != model.resolve("", {})
        for dataset in model.presets:
            model.resolve(dataset, overrides)
