"""What the fork server imports once, so that a fresh worker starts in milliseconds.

Nothing here may compute with torch: a process that has started threads or CUDA cannot be forked.
"""

import atexit
import gc
import importlib
import os
import signal

import numpy as np

from lpcli.experiments.execution.hardware import set_environment

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during these imports prints no traceback
atexit.register(os._exit, 0)  # unloading torch would outlast the command by a second
set_environment()
for module in (
    "torch._dynamo",  # which every optimiser imports on first use
    "torch._inductor.config",
    "lpcli.experiments.execution.worker",
    "lpcli.models.node.frame",
    "lpcli.models.subgraph.frame",
):
    importlib.import_module(module)

# numba sets itself up on the first call of any kernel. Every run calls this one.
importlib.import_module("lpcli.kernels.neighbours").common_neighbour_sums(
    np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros((0, 2), np.int64), np.zeros(0)
)
gc.freeze()  # or each worker's first collection would copy the whole heap
