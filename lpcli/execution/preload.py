"""What every fork server does first, so that a fresh worker starts in milliseconds.

Nothing in a server may compute with threads or CUDA: it could not be forked afterwards.
"""

import atexit
import gc
import importlib
import os
import signal

import numpy as np

from lpcli.execution.hardware import set_environment

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during these imports prints no traceback
atexit.register(os._exit, 0)  # unloading torch would outlast the command by a second
os.register_at_fork(before=gc.freeze)  # or a worker's first collection would copy the whole heap
set_environment()
importlib.import_module("lpcli.execution.worker")

# numba sets itself up on the first call of any kernel. Every run calls this one.
importlib.import_module("lpcli.kernels.neighbours").common_neighbour_sums(
    np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros((0, 2), np.int64), np.zeros(0)
)
