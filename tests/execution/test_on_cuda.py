"""What a user does on a real GPU. Every test here is skipped without one."""

from pathlib import Path

import numpy as np
import pytest
import torch

import lpcli as api
from lpcli.execution.hardware import claim_hardware
from lpcli.models.base import Context
from lpcli.models.rows import take_rows
from lpcli.runs.store import Store
from tests.graphs import build, close, random_digraph, random_graph
from tests.manual import example_file

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"),
    pytest.mark.slow,
]

# Layers that gather their messages in different ways, each of which must repeat on a GPU.
LAYERS = """
from torch import nn
from torch_geometric.nn import GATConv, GCNConv, GINConv, SAGEConv, TransformerConv
from lpcli.models.pyg import PygNodeModel

class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layers = nn.ModuleList([
            GCNConv(width, 16),
            GATConv(16, 8, heads=2),
            SAGEConv(16, 16, aggr=["max", "min", "std", "mean"]),
            GINConv(nn.Linear(16, 16)),
            TransformerConv(16, 16),
        ])

    def forward(self, x, edge_index):
        for layer in self.layers:
            x = layer(x, edge_index).tanh()
        return x

class Layers(PygNodeModel):
    def build_module(self, in_channels):
        return Net(in_channels)
"""


def stored_scores(folder):
    store = Store(Path(folder))
    return {run.spec.seed: store.test_scores(run).scores for run in store.runs()}


@pytest.mark.parametrize(
    "model", ["sieg", "my_gnn.py:MyGnn", "my_subgraphs.py:MySubgraphs", "layers.py:Layers"]
)
def test_runs_that_share_a_gpu_score_as_they_do_alone(model, lpcli):
    for name in ("my_gnn.py", "my_subgraphs.py"):
        Path(name).write_text(example_file("extending", name), "utf-8")
    Path("layers.py").write_text(LAYERS, "utf-8")
    command = f"train {model} --dataset demo --set epochs=2 --seeds 2 --device cuda --threads 2"
    lpcli(command, "--runs", "alone")
    lpcli(command, "--runs", "together", "--jobs", 2)

    alone = stored_scores("alone")
    together = stored_scores("together")
    assert alone.keys() == together.keys() == {0, 1}
    for seed in alone:
        np.testing.assert_array_equal(alone[seed], together[seed])


def test_a_run_takes_the_gpu_by_default_and_predicts_the_same_on_either_device(tmp_path):
    trained = api.train("gcn", "demo", settings={"epochs": 20}, runs=tmp_path)
    [run] = trained.runs
    assert run.provenance["processor"] == torch.cuda.get_device_name(0)

    on_gpu = api.predict(trained.folders[0], top=20, device="cuda")
    on_cpu = api.predict(trained.folders[0], top=20, device="cpu")
    np.testing.assert_allclose(on_gpu["score"], on_cpu["score"], rtol=1e-4, atol=1e-4)


def test_a_call_leaves_the_callers_gpu_random_state_alone(tmp_path):
    [folder] = api.train("gcn", "demo", settings={"epochs": 2}, runs=tmp_path).folders
    torch.cuda.manual_seed(7)
    expected = torch.rand(3, device="cuda"), torch.rand(3, device="cuda")

    torch.cuda.manual_seed(7)
    before = torch.rand(3, device="cuda")
    api.predict(folder, top=3, device="cuda")
    after = torch.rand(3, device="cuda")
    torch.testing.assert_close((before, after), expected, rtol=0, atol=0)


@pytest.fixture
def gpu():
    yield claim_hardware("cuda", threads=3).device
    claim_hardware("cpu", threads=1)


@pytest.mark.parametrize("name", ["sieg", "seal", "ngnn"])
@pytest.mark.parametrize("make_graph", [random_graph, random_digraph])
def test_replayed_steps_train_exactly_the_weights_that_plain_steps_do(
    name, make_graph, gpu, monkeypatch
):
    graph = make_graph(500, 2000, dimensions=4)
    replays = []
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda each: replays.append(replay(each)))

    def trained_weights():
        model = build(name, graph, Context(device=gpu, threads=3), epochs=2, batch_size=64)
        rising_scores = iter([0.5, 0.6])
        model.fit(lambda scorer: next(rising_scores))
        return model.weights()

    replayed = trained_weights()
    assert len(replays) > 100

    replays.clear()
    monkeypatch.setattr("lpcli.models.recorded_steps._MOST_RECORDINGS", 0)
    plain = trained_weights()
    assert replays == []
    for key, weights in plain.items():
        np.testing.assert_array_equal(replayed[key], weights, err_msg=key)


@pytest.mark.parametrize("shape", [(7,), (7, 5), (7, 3, 4)])
@pytest.mark.parametrize("count", [0, 10, 50_000])
def test_taken_rows_have_the_gradient_that_they_have_on_a_cpu(shape, count, gpu):
    tensor = torch.randn(shape, dtype=torch.float64, requires_grad=True)
    rows = torch.randint(7, (count,))
    pull = torch.randn(count, *shape[1:], dtype=torch.float64)
    taken = take_rows(tensor.to(gpu), rows.to(gpu)).cpu()
    close(taken, tensor[rows])
    close(*(torch.autograd.grad(each, tensor, pull) for each in (taken, tensor[rows])))
