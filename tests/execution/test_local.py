import json
import os
import random
import re
import resource
import signal
import time
from pathlib import Path

import psutil
import pytest

from lpcli.execution.hardware import share_out
from tests.gpus import A100, CUDA_13, pretend_gpus
from tests.processes import TROUBLE, is_gone, marked_process, scores, start, wait_until

SUITE = """
columns: [lesmis, demo]
rows: [aa, gcn, {model: sieg, settings: {epochs: 2}}, {model: stack, settings: {epochs: 2}}]
seeds: 2
settings: {epochs: 30, hops: 1, min_targets: 1}
"""


@pytest.fixture
def suite(lpcli):
    """Writes mine.yaml, and gives the document of an undisturbed run into `calm`."""
    Path("mine.yaml").write_text(SUITE)
    return lpcli("suite run mine.yaml --json --runs calm").json


def write_trouble(*acts):
    Path("trouble.py").write_text(TROUBLE)
    rows = [{"model": "trouble.py:Trouble", "label": a, "settings": {"act": a}} for a in acts]
    Path("mine.yaml").write_text(json.dumps({"columns": ["lesmis"], "rows": rows}))


@pytest.mark.slow
def test_workers_shards_and_two_copies_give_the_same_numbers(lpcli, suite):
    assert lpcli("suite run mine.yaml --json --jobs 2 --runs jobs").json == suite
    assert scores("jobs") == scores("calm")

    shards = [lpcli(f"suite run mine.yaml --shard {i}/3 --runs shards").err for i in (1, 2, 3)]
    assert [re.search(r"(\d+) runs to do", err)[1] for err in shards] == ["6", "5", "5"]
    assert scores("shards") == scores("calm")

    copies = [start("suite run mine.yaml --json --device cpu") for _ in range(2)]
    assert [json.loads(copy.communicate()[0]) for copy in copies] == [suite, suite]
    assert scores() == scores("calm")
    assert list(Path("runs/partial").iterdir()) == []


@pytest.mark.slow
def test_a_suite_that_is_killed_again_and_again_ends_with_the_same_table(lpcli, suite):
    moments = random.Random(0)
    for _ in range(4):
        process = start("suite run mine.yaml --device cpu --jobs 2")
        while ", seed " not in (line := process.stderr.readline()):
            assert line
        time.sleep(0.3 * moments.random())
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()  # the command alone: its workers must notice
        process.communicate()
        wait_until(lambda family=family: all(map(is_gone, family)))
    assert 4 <= len(scores()) < 16
    assert lpcli("suite run mine.yaml --json").json == suite
    assert scores() == scores("calm")


@pytest.mark.slow
def test_a_worker_that_dies_or_hangs_costs_one_cell_until_the_next_run(lpcli):
    write_trouble("die", "exit", "hang", "nothing")
    outcome = lpcli("suite run mine.yaml --json --jobs 2 --timeout 5", status=1)
    assert {c["label"]: (c["status"], (c["reason"] or "")[:25]) for c in outcome.json["cells"]} == {
        "die": ("failed", "its worker was killed, wh"),
        "exit": ("failed", "its worker exited with st"),
        "hang": ("timed out", "it ran longer than --time"),
        "nothing": ("ok", ""),
    }
    logs = {json.loads(path.read_text())["log"] for path in Path("runs/failures").iterdir()}
    assert logs == {"about to die\n", "about to exit\n", "about to hang\n"}
    assert not psutil.pid_exists(int(Path("hang.pid").read_text()))
    assert "3 runs to do" in lpcli("suite run mine.yaml").err
    assert list(Path("runs/failures").iterdir()) == []


def test_peak_memory_is_each_runs_own(lpcli):
    write_trouble("swell", "nothing")
    lpcli("suite run mine.yaml")
    cells = lpcli("report --suite mine.yaml --metric memory --json").json["cells"]
    assert cells[0]["mean"] - cells[1]["mean"] == pytest.approx(400, abs=40)


@pytest.mark.parametrize(
    ("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)]
)
@pytest.mark.slow
def test_a_signal_stops_everything_and_records_no_failure(lpcli, number, send):
    write_trouble("nothing", "hang")
    process = start(
        "suite run mine.yaml --device cpu",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    worker = marked_process("hang.pid")
    family = psutil.Process(process.pid).children(recursive=True)
    send(process.pid, number)
    _, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err) == (128 + number, False)
    assert worker in family
    wait_until(lambda: all(map(is_gone, family)))
    assert not Path("runs/failures").exists()
    assert "nothing 1 of 1 hang 0 of 1" in lpcli("suite run mine.yaml --dry-run").text


@pytest.mark.slow
def test_a_run_that_cannot_be_written_harms_no_other(lpcli):
    """A limit on the size of files stands in for a full disk."""
    Path("mine.yaml").write_text("columns: [lesmis]\nrows: [aa, mf, cn]\nsettings: {epochs: 1}")
    lpcli("suite run mine.yaml --runs calm")  # so that no kernel is left to be cached
    process = start(
        "suite run mine.yaml --device cpu",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    _, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (1, False)
    assert "mf on lesmis, seed 0: failed: cannot write to runs: File too large" in err
    assert len(scores()) == 2
    assert "1 run to do" in lpcli("suite run mine.yaml").err
    assert scores() == scores("calm")


@pytest.mark.parametrize("file", ["scores.safetensors", "weights.safetensors", "history.json"])
def test_a_damaged_run_folder_is_named_and_repeated(lpcli, file):
    lpcli("suite run quickstart --model aa --add-model cn --seeds 1")
    whole, path = scores(), next(Path("runs").glob(f"aa-demo-*/{file}"))
    path.write_bytes(path.read_bytes()[:-1])
    assert len(lpcli("report --json").json["cells"]) == 4
    err = lpcli("suite run quickstart --model aa --add-model cn --seeds 1").err
    assert f"{path} is missing or damaged" in err
    assert "1 run to do" in err
    assert scores() == whole


def test_one_changed_byte_in_the_cache_is_noticed(lpcli, monkeypatch):
    monkeypatch.setenv("LPCLI_CACHE", "cache")
    Path("links.csv").write_text("".join(f"{i},{i // 2}\n{i},{i // 3}\n" for i in range(1, 60)))
    expected = lpcli("train pa --dataset links.csv --json").json["mean"]
    [links] = Path("cache").glob("prepared/*/links.npy")
    links.write_bytes(links.read_bytes()[:-8] + bytes(8))
    outcome = lpcli("train pa --dataset links.csv --json --force")
    assert "the cached form of links.csv, is damaged" in outcome.err
    assert outcome.json["mean"] == expected


def test_workers_share_out_the_cores_and_the_gpus(monkeypatch):
    def shares(*arguments):
        return [(each.device, each.threads) for each in share_out(*arguments)]

    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("joblib.cpu_count", lambda **_: 16)
    pretend_gpus(monkeypatch, CUDA_13, A100, A100)
    assert shares("auto", None, None) == [("cuda:0", 16)]
    assert shares("auto", None, 3) == [("cuda:0", 5), ("cuda:1", 5), ("cuda:0", 5)]
    assert shares("cuda:1,cuda:0", 2, None) == [("cuda:1", 2), ("cuda:0", 2)]
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert shares("cpu", None, 2) == [("cpu", 2)] * 2
