"""When steps are recorded and replayed. The recordings are mocks, so this needs no GPU."""

from contextlib import contextmanager

import pytest
import torch

from lpcli.models.recorded_steps import RecordedSteps


@pytest.fixture
def events(monkeypatch):
    """Lists each recording and replay, and the steps that the tests add."""
    events = []

    class Graph:
        def replay(self):
            events.append("replay")

    @contextmanager
    def record(graph, pool, capture_error_mode):
        events.append("record")
        yield

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", record)
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    return events


def recorded_steps(events):
    def step(inputs, labels):
        events.append("step")
        return inputs["values"]  # so a replay's "loss" shows what the recording would read

    return RecordedSteps(step, torch.optim.Adam([torch.zeros(1, requires_grad=True)]))


def batch(size, value=0.0, k=1):
    return {"values": torch.full((size,), value), "k": k}, torch.zeros(2)


def test_a_shape_is_recorded_when_it_recurs_and_each_replay_reads_its_own_batch(events):
    steps = recorded_steps(events)
    seen = [steps(*batch(3, value)).tolist() for value in (1.0, 2.0, 3.0)]
    assert seen == [[1, 1, 1], [2, 2, 2], [3, 3, 3]]
    assert events == ["step", "record", "step", "replay", "replay"]

    events.clear()
    steps(*batch(4))
    steps(*batch(3, k=2))
    assert events == ["step", "step"]


@pytest.mark.parametrize(
    ("limit", "value"), [("_MOST_RECORDINGS", 2), ("_MOST_BYTES_OF_BATCHES", 60)]
)
def test_no_more_is_recorded_beyond_a_limit(limit, value, events, monkeypatch):
    monkeypatch.setattr(f"lpcli.models.recorded_steps.{limit}", value)
    steps = recorded_steps(events)
    for size in [10, 11, 12, 13] * 3:
        steps(*batch(size))
    assert events.count("record") == 2
    assert events[-4:] == ["replay", "replay", "step", "step"]
