from types import SimpleNamespace
from unittest.mock import patch

from lpcli.models.base import Context
from tests.graphs import build, random_graph


def test_the_batches_that_wait_for_a_gpu_do_not_grow_with_the_cores():
    def prepared_ahead(threads):
        model = build(
            "seal", random_graph(200, 1500), Context(threads=threads), batch_size=8, hops=1
        )
        prepared = []
        model.network_inputs = lambda subgraphs, graph: prepared.append(subgraphs)
        model.device = SimpleNamespace(type="cuda")
        batches = model.batches()
        next(batches)
        batches.close()  # which waits for the threads
        return len(prepared)

    with patch("lpcli.models.subgraph.frame.on_device", lambda labels, *_: labels):
        assert prepared_ahead(64) == prepared_ahead(8) < 12
