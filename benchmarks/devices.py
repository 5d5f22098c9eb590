"""An epoch of training on a GPU, beside the same epoch on the same machine's CPU.

Each model has its default settings and the dataset's preset, and sees all of the dataset's
links. For the models whose steps a GPU replays, the GPU is also timed without replays. The first
epoch of each side is not counted, because it loads kernels and records steps.
"""

import argparse
import statistics
from unittest.mock import patch

import lpcli
from benchmarks.timing import add_data_option
from lpcli.execution.hardware import claim_hardware
from lpcli.models.base import Context
from lpcli.models.registry import MODELS
from lpcli.models.subgraph.dgcnn_model import DgcnnModel

# A model, a dataset, and any settings that shorten a long epoch.
CASES = [
    ("sieg", "cora", {}),
    ("sieg", "pubmed", {"max_targets": 4096}),
    ("seal", "pubmed", {"max_targets": 2048}),
    ("gcn", "pubmed", {}),
    ("graff-lp", "tolokers", {}),
    ("graff-lp", "texas", {}),
]
EPOCHS = 4


def later_epoch_seconds(name, settings, graph, device, threads):
    """The median training pass of the epochs after the first."""
    hardware = claim_hardware(device, threads)
    context = Context(device=hardware.device, threads=hardware.threads)
    model = MODELS[name].build(settings, graph, context)
    history = model.fit(validate=lambda scorer: 0.0).history
    return statistics.median(epoch.seconds for epoch in history[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, help="on either side; by default, all cores")
    add_data_option(parser)
    options = parser.parse_args()

    for device in ("cuda", "cpu"):
        provenance = claim_hardware(device, options.threads).provenance()
        print(f"{provenance['processor']}, {provenance['threads']} threads")
    for name, dataset, overrides in CASES:
        graph = lpcli.load(dataset, data_dir=options.data_dir).dataset.graph
        settings = MODELS[name].resolve(dataset, overrides | {"epochs": EPOCHS})
        on_cpu = later_epoch_seconds(name, settings, graph, "cpu", options.threads)
        on_gpu = later_epoch_seconds(name, settings, graph, "cuda", options.threads)
        line = (
            f"{name} on {dataset}: CPU {on_cpu:.3f} s, GPU {on_gpu:.3f} s, {on_cpu / on_gpu:.1f}×"
        )
        if name in ("sieg", "seal"):
            with patch.object(DgcnnModel, "records_steps", False):
                plain = later_epoch_seconds(name, settings, graph, "cuda", options.threads)
            line += f"; GPU without replays {plain:.3f} s, {plain / on_gpu:.1f}×"
        print(line, flush=True)


if __name__ == "__main__":
    main()
