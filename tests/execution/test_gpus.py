"""GPUs that torch sees but has no kernels for. All of them are mocks."""

import pytest

from lpcli.errors import InputError
from lpcli.execution.hardware import share_out
from tests.gpus import A100, B200, CUDA_12_6, CUDA_13, P100, V100, pretend_gpus


def devices(name, jobs=1):
    return [hardware.device for hardware in share_out(name, threads=1, jobs=jobs)]


@pytest.mark.parametrize(
    ("architectures", "capability", "device"),
    [
        (CUDA_13, (7, 0), "cpu"),
        (CUDA_13, (7, 5), "cuda:0"),
        (CUDA_13, (8, 9), "cuda:0"),  # machine code runs on later GPUs of its major version
        ("sm_86", (8, 0), "cpu"),  # but not on earlier ones
        ("sm_86", (9, 0), "cpu"),  # nor on the next version
        ("sm_80", (8, 7), "cpu"),  # nor on a Jetson
        ("sm_87", (8, 7), "cuda:0"),
        ("sm_80 compute_80", (12, 0), "cuda:0"),  # PTX runs on any later GPU
        ("compute_80", (7, 5), "cpu"),
        ("sm_90a", (9, 0), "cuda:0"),
        ("sm_100a", (10, 3), "cpu"),
        ("compute_90a", (10, 0), "cpu"),
        ("sm_100f", (10, 3), "cuda:0"),
        ("compute_100f", (12, 0), "cpu"),
        ("gfx90a gfx942", (9, 4), "cuda:0"),  # a ROCm build
        ("", (7, 0), "cuda:0"),  # a build that does not list its architectures
    ],
)
def test_auto_takes_a_gpu_only_if_torch_has_kernels_for_it(
    monkeypatch, architectures, capability, device
):
    pretend_gpus(monkeypatch, architectures, ("a card", capability))
    assert devices("auto") == [device]


def test_auto_trains_on_the_cpu_and_names_the_build_to_install(lpcli, monkeypatch):
    pretend_gpus(monkeypatch, CUDA_13, V100)
    outcome = lpcli("train gcn --dataset lesmis --set epochs=2")
    assert "Using the CPU: cuda:0 (Tesla V100) has compute capability 7.0" in outcome.err
    assert "--index-url https://download.pytorch.org/whl/cu126" in outcome.err
    assert "1 run to do on cpu" in outcome.err


@pytest.mark.parametrize(
    ("architectures", "card", "advice"),
    [
        (CUDA_13, P100, "whl/cu126"),
        (CUDA_12_6, B200, "whl/cu130"),
        (CUDA_13, ("Tesla K80", (3, 7)), "No build of torch"),
        (CUDA_13, ("Orin", (8, 7)), "for Jetson"),
    ],
)
def test_cuda_is_refused_with_the_build_to_install(lpcli, monkeypatch, architectures, card, advice):
    pretend_gpus(monkeypatch, architectures, card)
    outcome = lpcli("train gcn --dataset lesmis --device cuda", status=2)
    assert card[0] in outcome.err
    assert advice in outcome.err


def test_of_unlike_gpus_only_those_that_work_get_jobs(monkeypatch, caplog):
    pretend_gpus(monkeypatch, CUDA_13, V100, A100)
    assert devices("cuda:1") == ["cuda:1"]
    assert caplog.messages == []
    for name in ("auto", "cuda"):
        assert devices(name, jobs=2) == ["cuda:1", "cuda:1"]
    assert "Leaving out a GPU: cuda:0 (Tesla V100)" in caplog.text
    with pytest.raises(InputError, match="Tesla V100"):
        devices("cuda:0")
