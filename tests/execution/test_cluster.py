"""Against a real Ray cluster of two nodes on loopback."""

import json
import os
import socket
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from lpcli.errors import InputError
from tests.gpus import CUDA_13, V100, pretend_gpus
from tests.manual import ROOT, blocks, commands
from tests.processes import TROUBLE, marked_process, scores, start

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # keeps Ray to loopback, on any system
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
cluster_utils = pytest.importorskip("ray.cluster_utils", reason="needs the extra lpcli[ray]")

pytestmark = pytest.mark.slow

NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # Even with both off, the process for the dashboard and the usage statistics would ask
        # the clouds' metadata addresses where it runs. Nothing here needs it.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        patch.setenv("LPCLI_CACHE", "/dev/null/none")  # the nodes must need no data of their own
        patch.chdir(tmp_path_factory.mktemp("nodes"))
        started = cluster_utils.Cluster()
        started.add_node(**NODE, include_dashboard=False)
        started.add_node(**NODE)
    yield started
    started.shutdown()


def test_the_manuals_commands_run(lpcli, cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address)
    [text] = [text for *_, text in blocks(ROOT / "docs/execution.md") if "--ray" in text]
    for _, *words in commands(text):
        assert "on Ray" in lpcli("", *words).err


def test_tuning_on_ray_chooses_the_same(lpcli, cluster):
    command = "tune gcn --dataset lesmis --trials 6 --splits 2 --set epochs=5 --json"
    local = lpcli(command, "--runs", "calm").json
    out, err = start(f"{command} --ray {cluster.address}").communicate()
    assert "on Ray" in err, err
    assert [json.loads(out)[key] for key in ("settings", "mean")] == [
        local["settings"],
        local["mean"],
    ]


@pytest.mark.parametrize(
    ("model", "question"),
    [
        ("stack --negatives all --set epochs=1 --set min_targets=1", "--per-node"),
        ("ra", "--top 30 --dataset more.csv"),
        ("gcn --set epochs=3", "--pairs links.csv"),
    ],
)
def test_a_search_on_ray_finds_the_same(lpcli, cluster, model, question):
    rows = [f"{i},{i // 2}\n{i},{i // 3}\n{i},{i - 5}\n" for i in range(6, 720)]
    Path("links.csv").write_text("source,target\n" + "".join(rows[:700]))
    Path("more.csv").write_text("source,target\n" + "".join(rows))
    lpcli(f"train {model} --dataset links.csv")
    [run] = Path("runs").glob(f"{model.split()[0]}-*")
    local = lpcli("predict", run, *question.split(), "--threads", 1, "--json").json
    out, err = start(f"predict {run} {question} --json --ray {cluster.address}").communicate()
    assert "Scoring on Ray" in err, err
    found = pd.DataFrame(json.loads(out)["predictions"])
    pd.testing.assert_frame_equal(found, pd.DataFrame(local["predictions"]), rtol=1e-3)


def test_a_suite_that_loses_a_node_midway_ends_with_the_same_table(lpcli, cluster, tmp_path):
    Path("trouble.py").write_text(TROUBLE)
    Path("links.csv").write_text("".join(f"{i},{i // 2}\n{i},{i // 3}\n" for i in range(1, 90)))
    marks = [tmp_path / "first.pid", tmp_path / "second.pid"]
    hanging = [
        {
            "model": "trouble.py:Trouble",
            "label": m.stem,
            "settings": {"act": "hang", "mark": str(m)},
        }
        for m in marks
    ]
    rows = ["aa", *hanging, {"model": "gcn", "settings": {"epochs": 20}}]
    Path("mine.yaml").write_text(json.dumps({"columns": ["links.csv", "demo"], "rows": rows}))
    process = start(f"suite run mine.yaml --json --ray {cluster.address}")

    workers = [marked_process(mark) for mark in marks]  # both nodes are now in the middle of a run
    Path("trouble.py").rename("moved.py")  # the source travels with the job
    [node] = cluster.worker_nodes
    raylet = node.all_processes["raylet"][0].process.pid
    workers.sort(key=lambda worker: raylet in [parent.pid for parent in worker.parents()])
    cluster.remove_node(node, allow_graceful=False)
    workers[0].parent().parent().kill()  # and the other node loses Ray's worker
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err

    Path("moved.py").rename("trouble.py")
    assert json.loads(out) == lpcli("suite run mine.yaml --json --runs calm").json
    assert scores() == scores("calm")
    assert len(scores()) == 8


def test_an_address_where_nothing_listens_is_refused(lpcli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        err = lpcli(f"suite run quickstart --ray {address}", status=2).err
    assert "cannot join that cluster" in err


def test_a_job_that_runs_out_of_memory_is_not_retried_and_aa_holds_no_gpu(
    lpcli, cluster, monkeypatch
):
    import ray

    asked = []

    def remote(**options):
        def submit(*arguments):
            asked.append(options)
            return ray.put(None)

        return lambda function: SimpleNamespace(remote=submit)

    def get(reference):
        raise ray.exceptions.OutOfMemoryError("killed by the memory monitor")

    monkeypatch.setattr(ray, "remote", remote)
    monkeypatch.setattr(ray, "get", get)
    Path("mine.yaml").write_text("columns: [lesmis]\nrows: [aa, stack, gcn]")
    outcome = lpcli(f"suite run mine.yaml --json --device cuda --ray {cluster.address}", status=1)
    assert {cell["status"] for cell in outcome.json["cells"]} == {"out of memory"}
    assert [(each["num_gpus"], each["max_retries"]) for each in asked] == [(0, 0), (0, 0), (1, 0)]


@pytest.fixture
def cluster_with_a_v100(cluster, monkeypatch):
    """The cluster's address. Its tasks run in this process, where torch pretends to see a V100."""
    import ray

    class Task:
        def __init__(self, function):
            self.function = function

        def options(self, **options):
            return self

        def remote(self, job, dataset, *arguments):
            try:
                return ray.put(self.function(job, ray.get(dataset), *arguments))
            except InputError as error:  # `ray.get` raises an error that it finds in the store
                return ray.put(ray.exceptions.RayTaskError("task", str(error), error))

    pretend_gpus(monkeypatch, CUDA_13, V100)
    monkeypatch.setattr(ray, "remote", lambda **options: Task)
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2, "GPU": 1})
    return cluster.address


def test_a_node_whose_gpu_has_no_kernels_uses_its_cpu_and_warns_once(lpcli, cluster_with_a_v100):
    command = "train gcn --dataset lesmis --set epochs=2 --seeds 2 --json --ray"
    outcome = lpcli(command, cluster_with_a_v100)
    assert len(outcome.json["runs"]) == 2
    assert outcome.err.count("Using the CPU: cuda:0 (Tesla V100)") == 1


def test_a_node_whose_gpu_has_no_kernels_fails_a_job_that_demands_it(lpcli, cluster_with_a_v100):
    command = "train gcn --dataset lesmis --device cuda --ray"
    outcome = lpcli(command, cluster_with_a_v100, status=1)
    assert "whl/cu126" in outcome.err
