"""OGB's layouts, against ogb's own reader and evaluator."""

import gzip
import mmap
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from ogb.linkproppred import Evaluator, LinkPropPredDataset

from lpcli.datasets.catalog import SOURCES, find_source
from lpcli.datasets.sources.torch_files import load_arrays
from lpcli.errors import InputError
from lpcli.models.base import Context
from tests.graphs import as_set, build
from tests.ogb_layout import NODES, SPLIT_FOLDERS, write_ogb_folder


@pytest.fixture
def by_ogb(tmp_path, monkeypatch, capsys):
    """Writes a layout under data/, and gives what ogb reads from a copy of it."""

    def write_and_read(name):
        folder = tmp_path / "data/ogb" / name.replace("-", "_")
        write_ogb_folder(folder, name)
        copy = shutil.copytree(folder, tmp_path / "copy" / folder.name)
        (copy / "processed").mkdir()
        with monkeypatch.context() as patch:  # ogb's loader needs it; the files are the test's own
            patch.setattr(torch, "load", partial(torch.load, weights_only=False))
            dataset = LinkPropPredDataset(name, root=str(copy.parent))
            parts = dataset.get_edge_split()
        capsys.readouterr()  # ogb prints as it reads
        return dataset[0], parts

    return write_and_read


@pytest.mark.parametrize("name", SPLIT_FOLDERS)
def test_the_graph_and_the_official_metric_equal_ogbs(lpcli, by_ogb, name):
    graph, parts = by_ogb(name)
    train = SOURCES[name].load(Path("data")).given[0].train
    assert as_set(train.links) == as_set(graph["edge_index"].T)
    assert train.num_nodes == graph["num_nodes"]
    if graph["node_feat"] is None:
        assert train.features is None
    else:
        np.testing.assert_allclose(train.features, graph["node_feat"], rtol=1e-6)

    adjacency = np.zeros((NODES, NODES))
    adjacency[*graph["edge_index"]] = adjacency[*graph["edge_index"][::-1]] = 1
    common = torch.tensor(adjacency @ adjacency)
    document = lpcli(f"train cn --dataset {name} --data-dir data --json").json
    for part in ("valid", "test"):
        given = {key: torch.as_tensor(array) for key, array in parts[part].items()}
        if "edge" in given:
            scores = common[*given["edge"].T], common[*given["edge_neg"].T]
        else:
            sources = given["source_node"]
            scores = (
                common[sources, given["target_node"]],
                common[sources[:, None], given["target_node_neg"]],
            )
        evaluator = Evaluator(name)
        result = evaluator.eval({"y_pred_pos": scores[0], "y_pred_neg": scores[1]})
        expected = result["mrr_list"].mean() if "mrr_list" in result else result.popitem()[1]
        assert document["protocol"]["metric"] == evaluator.eval_metric.replace("rocauc", "auc")
        measured = document["runs"][0][part][document["protocol"]["metric"]]
        assert measured == pytest.approx(float(expected))


def test_overlap_inside_an_official_split_is_counted(lpcli, by_ogb):
    by_ogb("ogbl-collab")
    document = lpcli("prepare ogbl-collab --data-dir data --json").json
    assert (document["edges"], document["repeats"]) == (400, 25)
    assert (document["split"]["train"], document["split"]["test_in_input"]) == (305, 5)
    assert "links that are also input" in lpcli("prepare ogbl-collab --data-dir data").text


def test_supplied_training_negatives_are_the_ones_trained_on(by_ogb, tmp_path):
    _, parts = by_ogb("ogbl-vessel")
    task = SOURCES["ogbl-vessel"].load(tmp_path / "data").given[0]
    [(batch, labels)] = build("gcn", task.train, Context(rules=task.rules)).batches()
    assert as_set(batch.pairs[labels.numpy() == 0]) <= as_set(parts["train"]["edge_neg"])


def test_a_prepared_graph_is_memory_mapped(tmp_path):
    write_ogb_folder(tmp_path / "tiny", "ogbl-citation2")
    split = find_source(str(tmp_path / "tiny")).load(None).given[0]
    train = split.train
    for array in (train.links, train.features, *train.adjacency, split.test.negatives.pairs):
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array, mmap.mmap)


def test_a_folder_is_a_dataset_whose_runs_outlive_it(lpcli):
    write_ogb_folder(Path("tiny"), "ogbl-citation2")
    shares = "--set target_share=0.1 --set valid_share=0.5 --set epochs=1 --set hops=1"
    document = lpcli(f"train s3grl --dataset tiny {shares} --set hidden=4 --json").json
    shutil.rmtree("tiny")
    assert lpcli("evaluate --json", document["runs"][0]["path"]).json["mean"] == document["mean"]


def test_other_negatives_make_another_dataset(tmp_path):
    write_ogb_folder(tmp_path / "one", "ogbl-ddi")
    write_ogb_folder(tmp_path / "two", "ogbl-ddi", lambda parts: parts["test"]["edge_neg"].sort())
    one, two = (find_source(str(tmp_path / name)).load(None) for name in ("one", "two"))
    assert one.fingerprint != two.fingerprint


class Touch:
    """Unpickled, it would make a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_split_file_cannot_run_code(tmp_path):
    extra = {"note": Touch(tmp_path / "ran")}
    write_ogb_folder(tmp_path / "tiny", "ogbl-ddi", lambda parts: parts["test"].update(extra))
    with pytest.raises(InputError, match=r"test\.pt is damaged, or holds more than arrays"):
        find_source(str(tmp_path / "tiny")).load(None)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge": np.array([[0, NODES]])}, "test links must be node numbers from 0 to 59"),
        ({"edge_neg": np.array([[-1, 3]])}, "test negatives must be node numbers"),
        ({"edge": np.array([[0.5, 3]])}, "test links must be node numbers"),
        ({"edge": np.zeros((2, 9), int)}, r"test links have the wrong shape, \[2, 9\]"),
        ({"edge_neg": np.zeros((0, 2), int)}, "there are no test negatives"),
    ],
)
def test_a_bad_split_is_refused_with_its_cause(tmp_path, change, message):
    write_ogb_folder(tmp_path / "tiny", "ogbl-ddi", lambda parts: parts["test"].update(change))
    with pytest.raises(InputError, match=message):
        find_source(str(tmp_path / "tiny")).load(None)


def test_a_bad_folder_is_refused_with_its_cause(lpcli):
    Path("empty/raw").mkdir(parents=True)
    assert "not in OGB's layout" in lpcli("prepare empty", status=2).err
    write_ogb_folder(Path("tiny"), "ogbl-ddi")
    Path("tiny/raw/num-node-list.csv.gz").write_bytes(gzip.compress(b"1000000000000\n"))
    assert "the limit is" in lpcli("prepare tiny", status=2).err
    Path("tiny/split/target/valid.pt").unlink()
    assert "valid.pt" in lpcli("prepare tiny", status=2).err


@pytest.mark.parametrize("zipped", [True, False])
def test_either_of_torchs_formats_gives_the_saved_arrays(tmp_path, zipped):
    whole = torch.arange(24).reshape(4, 6)
    saved = {
        "whole": whole,
        "view": whole[1:, ::2].T,
        "floats": torch.nn.Embedding(3, 2).weight.detach(),
        "array": np.arange(6, dtype=np.int32).reshape(2, 3),
        "empty": np.empty((0, 2)),
    }
    torch.save(saved, tmp_path / "arrays.pt", _use_new_zipfile_serialization=zipped)
    loaded = load_arrays(tmp_path / "arrays.pt")
    assert loaded.keys() == saved.keys()
    for key, array in saved.items():
        np.testing.assert_array_equal(loaded[key], np.asarray(array), strict=True)
