"""How many runs share the cores, if the user does not say."""

import pytest

TWELVE_RUNS = "train aa --dataset lesmis --seeds 12"


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr("lpcli.execution.hardware.allotted_cores", lambda: 4)
    monkeypatch.setattr("lpcli.experiments.session.free_memory", lambda: 64 * 10**9)


@pytest.mark.parametrize(
    ("command", "hardware"),
    [
        (TWELVE_RUNS, "4 workers of 1 thread"),
        ("train aa --dataset lesmis --seeds 4", "2 workers of 2 threads"),
        ("train aa --dataset lesmis", "4 threads"),
        (f"{TWELVE_RUNS} --jobs 1", "4 threads"),
        (f"{TWELVE_RUNS} --threads 1", "1 thread"),
    ],
)
def test_many_small_runs_share_the_cores_unless_the_user_has_chosen(lpcli, command, hardware):
    assert f"to do on cpu with {hardware}." in lpcli(command).err


def test_runs_share_the_cores_only_as_far_as_memory_allows(lpcli, monkeypatch):
    monkeypatch.setattr("lpcli.experiments.session.free_memory", lambda: 25 * 10**8)
    assert "2 workers of 2 threads" in lpcli(TWELVE_RUNS).err


def test_a_suite_that_is_continued_keeps_its_threads(lpcli):
    lpcli("train aa --dataset lesmis --seeds 11")
    assert "1 run to do on cpu with 4 workers of 1 thread" in lpcli(TWELVE_RUNS).err
