"""Downloads, from a server of the test's own on loopback."""

import shutil
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch

from lpcli.data.catalog import SOURCES
from lpcli.data.raw_files import LooseFiles
from lpcli.data.sources.attributed import heterophilous
from lpcli.errors import MissingDataError
from tests.ogb_layout import write_ogb_folder


@dataclass
class Publisher:
    folder: Path
    url: str = ""
    stop_after: int | None = None  # bytes, once
    knows_ranges: bool = True
    starts: list = field(default_factory=list)  # of each answer


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    monkeypatch.setenv("LPCLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("lpcli.data.downloads._PIECE_BYTES", 100)
    state = Publisher(tmp_path)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not (file := tmp_path / self.path[1:]).exists():
                return self.send_error(404)
            asked = self.headers.get("Range", "bytes=0-") if state.knows_ranges else "bytes=0-"
            state.starts.append(start := int(asked[6:-1]))
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(file.stat().st_size - start))
            self.end_headers()
            stop, state.stop_after = state.stop_after, None
            return self.wfile.write(file.read_bytes()[start:stop])

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture
def loose_file(publisher):
    """A four-node graph in the heterophilous collection's format."""
    masks = {f"{part}_masks": np.ones((1, 4), bool) for part in ("train", "val", "test")}
    nodes = {"node_features": np.eye(4, dtype=np.float32), "node_labels": np.arange(4)}
    for name in ("questions", "minesweeper"):
        np.savez(publisher.folder / name, edges=np.array([[0, 1], [2, 1]]), **nodes, **masks)
    return lambda name: replace(
        heterophilous(name), raw=LooseFiles(f"pyg/{name}/raw", {publisher.url: [f"{name}.npz"]})
    )


@pytest.fixture
def zipped(publisher, monkeypatch):
    write_ogb_folder(publisher.folder / "packed/ddi", "ogbl-ddi")
    shutil.make_archive(publisher.folder / "ddi", "zip", publisher.folder / "packed")
    monkeypatch.setattr("lpcli.data.sources.ogb._PUBLISHER", publisher.url)
    return SOURCES["ogbl-ddi"].origin


def test_a_download_is_kept_and_a_damaged_cache_entry_is_rebuilt(loose_file, tmp_path):
    files = loose_file("questions")
    assert not files.on_disk(None)
    assert files.load("tiny", None).graph.links.tolist() == [[0, 1], [1, 2]]
    (tmp_path / "questions.npz").unlink()
    for damage in (b"damaged", b""):
        [links] = tmp_path.glob("cache/prepared/*/links.npy")
        links.write_bytes(damage)
        assert files.load("tiny", None).graph.links.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("name", "cause"), [("minesweeper", "checksum"), ("tolokers", "HTTPError")]
)
def test_a_bad_download_is_never_used(loose_file, name, cause):
    with pytest.raises(MissingDataError, match=cause):
        loose_file(name).load(name, None)
    assert not loose_file(name).on_disk(None)


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_broken_download_continues_where_it_stopped(publisher, zipped, knows_ranges):
    publisher.stop_after, publisher.knows_ranges = 1000, knows_ranges
    with pytest.raises(MissingDataError, match=r"ddi\.zip"):
        zipped.load("tiny", None)
    assert zipped.load("tiny", None).graph.num_nodes == 60
    assert publisher.starts == [0, 1000 if knows_ranges else 0]
    assert not list(publisher.folder.glob("cache/downloads/*.zip"))


def test_a_damaged_archive_is_fetched_afresh(publisher, zipped):
    whole = (publisher.folder / "ddi.zip").read_bytes()
    (publisher.folder / "ddi.zip").write_bytes(whole[:2000])
    with pytest.raises(MissingDataError, match="a damaged archive"):
        zipped.load("tiny", None)
    (publisher.folder / "ddi.zip").write_bytes(whole)
    assert zipped.load("tiny", None).graph.num_nodes == 60


def test_preparing_a_suite_lets_it_run_offline(lpcli, publisher, zipped):
    Path("mine.yaml").write_text("columns: [ogbl-ddi, ogbl-collab, lesmis]\nrows: [cn]")
    prepared = lpcli("prepare --suite mine.yaml --json", status=1)
    assert [row["ready"] for row in prepared.json] == [True, False, True]
    assert "collab.zip" in prepared.err
    assert not Path("runs").exists()
    (publisher.folder / "ddi.zip").unlink()
    cells = lpcli("suite run mine.yaml --json", status=1).json["cells"]
    assert [cell["status"] for cell in cells] == ["ok", "no data", "ok"]


def test_one_archive_brings_all_of_hearts_graphs_with_their_own_features(publisher, monkeypatch):
    for name in ("cora", "citeseer", "pubmed"):
        (folder := publisher.folder / "packed/dataset" / name).mkdir(parents=True)
        texts = {"train_pos": "0\t1\n1\t2\n", "valid_pos": "2\t3\n", "test_pos": "4\t4\n3\t4\n"}
        for part, text in (texts | {"valid_neg": "0\t3\n", "test_neg": "0\t4\n"}).items():
            (folder / f"{part}.txt").write_text(text)
        torch.save({"entity_embedding": torch.eye(6)}, folder / "gnn_feature")
    shutil.make_archive(publisher.folder / "all", "gztar", publisher.folder / "packed")
    monkeypatch.setattr("lpcli.data.sources.heart._ARCHIVE", f"{publisher.url}/all.tar.gz")
    for name in ("heart-cora", "heart-pubmed"):
        split = SOURCES[name].origin.load("tiny", None).given[0]
        assert np.array_equal(split.train.features, np.eye(6))
        assert (split.test.positives.tolist(), split.test.negatives.tolist()) == (
            [[3, 4]],
            [[0, 4]],
        )
    assert publisher.starts == [0]
