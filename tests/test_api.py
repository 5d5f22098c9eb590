import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import torch
from torch_geometric.data import Data

import lpcli as api

GRAPH = nx.powerlaw_cluster_graph(60, 3, 0.5, seed=0)
FEATURES = np.random.RandomState(0).randn(60, 3).astype(np.float32)
MATRIX = nx.to_scipy_sparse_array(GRAPH)


def test_every_form_of_a_graph_is_the_graph_of_its_file(lpcli):
    nx.write_edgelist(GRAPH, "links.txt", data=False)
    np.save("features.npy", FEATURES)
    expected = lpcli("train gcn --dataset links.txt --features features.npy --set epochs=3 --json")
    backwards = nx.DiGraph()
    backwards.add_nodes_from(reversed(range(60)))
    backwards.add_edges_from(GRAPH.edges)
    pyg = Data(torch.tensor(FEATURES), torch.tensor(np.array(MATRIX.nonzero(), np.int64)))
    forms = [
        api.load(Path("links.txt"), features=Path("features.npy")),
        api.load(GRAPH, features="features.npy"),
        api.load(backwards, features=FEATURES[::-1]),
        api.load(scipy.sparse.csr_matrix(MATRIX), features=scipy.sparse.csr_matrix(FEATURES)),
        api.load(pyg),
    ]
    assert {data.dataset.fingerprint for data in forms} == {
        expected.json["protocol"]["fingerprint"]
    }
    trained = api.train("gcn", pyg, settings={"epochs": 3})
    assert trained.mean == expected.json["mean"]
    assert lpcli("evaluate --json", trained.folders[0]).json["mean"] == trained.mean
    assert api.report().render("json") == lpcli("report --json").out
    assert {cell.dataset for cell in api.report(models=["gcn"]).cells} == {"links.txt", "graph"}


def test_the_options_of_a_column_apply_and_the_callers_graph_is_untouched():
    matrix = scipy.sparse.coo_array(([1.0, 0.0, 5.0, 7.0], ([0, 0, 1, 1], [0, 1, 1, 2])), (2, 3))
    data = api.load(matrix, name="cora", bipartite=True, weight="weight", min_weight=2)
    assert data.dataset.graph.links.tolist() == [[1, 3], [1, 4]]
    assert (data.source.name, matrix.nnz) == ("./cora", 4)


def test_predict_gives_the_commands_rows_and_trust_as_a_data_frame(lpcli):
    [folder] = api.train("ra", GRAPH).folders
    expected = lpcli("predict --node 3 --node 7 --top 4 --explain --json", folder).json
    frame = api.predict(folder.name, nodes=(3, "7"), top=4, explain=True, output="best.csv")
    assert frame.to_dict("records") == expected.pop("predictions")
    assert frame.attrs == expected
    assert len(Path("best.csv").read_text().splitlines()) == 1 + 8
    scores = nx.resource_allocation_index(GRAPH, frame[["source", "target"]].to_numpy(int).tolist())
    assert frame["score"].tolist() == pytest.approx([score for _, _, score in scores])


def test_evaluate_repeats_a_run_and_stores_one_under_other_negatives(lpcli):
    trained = api.train("ra", GRAPH)
    [folder] = trained.folders
    assert api.evaluate(folder).mean == trained.mean
    hard = api.evaluate(str(folder), negatives="hard")
    assert hard.folders[0].parent == folder / "evaluations"
    assert hard.mean == lpcli("evaluate --negatives hard --json", folder).json["mean"]
    assert hard.mean["auc"] < trained.mean["auc"]


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import lpcli\nprint('once', len(lpcli.train('aa', 'lesmis', seeds=2, device='cpu').runs))"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"once 2\n", b"")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.load([(0, 1)]), "cannot load a list"),
        (lambda: api.load(nx.Graph([(1, "1"), (1, 2)])), "same name"),
        (lambda: api.load(GRAPH, features=FEATURES[1:]), "a row for each of the 60"),
        (lambda: api.load(GRAPH, splitt="80/10/10"), "did you mean 'split'"),
        (lambda: api.load(Data(edge_index=torch.tensor([[0], [5]]), num_nodes=3)), "0 to 2"),
        (lambda: api.train("aa", "demo", seeds=0), "from 1 to"),
        (lambda: api.train("aa", "demo", job=2), "did you mean 'jobs'"),
        (lambda: api.train("aa", "demo", tuning={"trials": 2}), "nothing to tune"),
        (lambda: api.predict("run", top=0), "top: should be greater"),
        (lambda: api.predict("run", nodes="Valjean"), "nodes: should be a valid list"),
        (lambda: api.predict("run", node=[1]), "did you mean 'nodes'"),
        (lambda: api.evaluate("run", negatives="easy"), "negatives: should be"),
        (lambda: api.evaluate("run"), "not a run folder"),
    ],
)
def test_bad_input_raises_an_input_error(call, message, lpcli):
    with pytest.raises(api.InputError, match=message):
        call()
